//! Samples the workers' call stacks with pprof.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use louver_scene::error::{Error, ErrorKind, Result};
use louver_trace::cpu::WORKER_NAME;
use louver_trace::stats::Usage;

use super::names;
use super::stacks::Stacks;

/// A wish: the kernel delivers at most one signal for each tick of its clock, often 250 a second.
const HERTZ: i32 = 999;
/// Unwinding from inside these can deadlock or crash, so their samples are dropped.
const BLOCKLIST: [&str; 4] = ["libc", "libgcc", "pthread", "vdso"];
/// Counting the samples holds a lock under which new ones are lost.
const BETWEEN_COUNTS: Duration = Duration::from_millis(50);
/// Where the timer does not work, give up after this long with no new sample.
const PATIENCE: Duration = Duration::from_secs(10);

/// Repeats `work` until the worker threads have given at least `wanted` samples.
pub fn sample(wanted: u64, mut work: impl FnMut() -> Result<()>, on_samples: impl Fn(u64)) -> Result<Stacks> {
    let failed = |cause: pprof::Error| {
        Error::new(ErrorKind::Device, format_args!("cannot sample call stacks: {cause}"))
    };
    let guard = pprof::ProfilerGuardBuilder::default()
        .frequency(HERTZ)
        .blocklist(&BLOCKLIST)
        .build()
        .map_err(failed)?;
    let cpu_time = || Usage::now().map_or(Duration::ZERO, |usage| usage.cpu);
    let (start, cpu_before) = (Instant::now(), cpu_time());
    let (mut count, mut last_gain) = (0, start);
    let (samples, all_threads) = loop {
        let round = Instant::now();
        work()?;
        while round.elapsed() < BETWEEN_COUNTS {
            work()?;
        }
        let mut samples = guard.report().build_unresolved().map_err(failed)?.data;
        let all_threads: isize = samples.values().sum();
        samples.retain(|stack, _| stack.thread_name.starts_with(WORKER_NAME.as_bytes()));
        let gained = samples.values().sum::<isize>() as u64 - count;
        on_samples(gained);
        count += gained;
        if count >= wanted {
            break (samples, all_threads);
        }
        if gained > 0 {
            last_gain = Instant::now();
        } else if last_gain.elapsed() > PATIENCE {
            return Err(Error::new(
                ErrorKind::Device,
                "cannot sample call stacks: this system's profiling timer gives no samples",
            ));
        }
    };
    let (wall_time, period) = (start.elapsed(), (cpu_time() - cpu_before).div_f64(all_threads as f64));
    drop(guard);

    let mut stacks = BTreeMap::new();
    for (stack, count) in samples {
        let frames = pprof::Frames::from(stack).frames;
        // pprof lists the innermost frame first, and so the functions inlined at each address.
        *stacks.entry(names::fold(frames.iter().flatten().rev())).or_default() += count as u64;
    }
    Ok(Stacks { stacks, period, wall_time })
}

#[cfg(all(test, target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod tests {
    use std::hint::black_box;

    use louver_trace::stats::calibration;

    use super::*;

    #[test]
    fn inlined_functions_get_their_true_shares() {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(2)
            .thread_name(|i| format!("{WORKER_NAME}{i}"))
            .build()
            .unwrap();
        // With this many samples, six points are over five standard deviations.
        let stacks = sample(
            1500,
            || Ok(_ = pool.broadcast(|_| black_box(calibration::both(black_box(5003))))),
            |_| {},
        )
        .unwrap();
        let functions = stacks.functions();
        let share = |name: &str| {
            functions.iter().find(|function| function.name == name).unwrap().total as f64
                / stacks.total() as f64
        };
        assert!((share("calibration::quarter") - 0.25).abs() < 0.06, "{}", share("calibration::quarter"));
        assert!(
            (share("calibration::three_quarters") - 0.75).abs() < 0.06,
            "{}",
            share("calibration::three_quarters")
        );
    }
}
