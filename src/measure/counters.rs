//! The processor's performance counters, under the names that `perf stat` gives them.

use louver_trace::stats::Usage;

pub const HARDWARE: [&str; 6] =
    ["cycles", "instructions", "branches", "branch-misses", "cache-references", "cache-misses"];
/// `task-clock` is in milliseconds.
pub const SOFTWARE: [&str; 3] = ["task-clock", "context-switches", "page-faults"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count {
    pub value: f64,
    /// The event shared its register with others, so the value is scaled up from a part of the time.
    pub scaled: bool,
}

/// Each event's count, or why there is none.
pub type Counts = Vec<(&'static str, Result<Count, String>)>;

/// A count, and the nanoseconds for which it was wanted and really counted.
#[derive(Clone, Copy, Default)]
struct Reading {
    count: u64,
    enabled: u64,
    running: u64,
}

impl Reading {
    /// Of one event on each kind of core. It is wanted on all of them all the time, and runs on one at a time.
    #[cfg(any(target_os = "linux", test))]
    fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            enabled: self.enabled.max(other.enabled),
            running: self.running + other.running,
        }
    }

    fn since(self, before: Self) -> Result<Count, String> {
        let (enabled, running) = (self.enabled - before.enabled, self.running - before.running);
        if running == 0 {
            return Err("the event never got a counter; try a longer render".into());
        }
        // The kinds of core are read one after the other, so their times need not add up exactly.
        let scale = Some(enabled as f64 / running as f64).filter(|&scale| scale > 1.005);
        Ok(Count {
            value: (self.count - before.count) as f64 * scale.unwrap_or(1.0),
            scaled: scale.is_some(),
        })
    }
}

/// Counts user-space events of this thread and of the threads that it starts afterwards.
///
/// So a pool must be made after its counters. In return there is one file descriptor for each event and
/// kind of core, however many workers there are.
pub struct Counters(Vec<(&'static str, Result<system::Counter, String>)>);

impl Counters {
    pub fn open(names: &[&'static str]) -> Self {
        Self(names.iter().map(|&name| (name, system::open(name))).collect())
    }

    /// What `work` returns, and the counts during it: those that were opened, then the software ones.
    pub fn during<T>(&mut self, work: impl FnOnce() -> T) -> (T, Counts) {
        let (before, usage_before) = (self.read(), Usage::now());
        let result = work();
        let (usage, after) = (Usage::now().zip(usage_before), self.read());
        let opened = self.0.iter().zip(before.into_iter().zip(after));
        let mut counts: Counts = opened
            .map(|((name, _), (before, after))| (*name, after.and_then(|after| after.since(before?))))
            .collect();

        // From getrusage, which works also where a sandbox forbids perf events.
        let used = usage.map(|(now, then)| {
            [
                (now.cpu - then.cpu).as_secs_f64() * 1e3,
                (now.context_switches - then.context_switches) as f64,
                (now.page_faults - then.page_faults) as f64,
            ]
        });
        let count = |i: usize| {
            used.map(|used| Count { value: used[i], scaled: false })
                .ok_or("this system does not report it".into())
        };
        counts.extend(SOFTWARE.into_iter().enumerate().map(|(i, name)| (name, count(i))));
        (result, counts)
    }

    fn read(&mut self) -> Vec<Result<Reading, String>> {
        self.0
            .iter_mut()
            .map(|(_, counter)| system::read(counter.as_mut().map_err(|reason| reason.clone())?))
            .collect()
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io;

    use perf_event::Builder;
    use perf_event::events::{Hardware, Software};

    /// One for each kind of core.
    pub type Counter = Vec<perf_event::Counter>;

    /// Of linux/perf_event.h: where a hardware event's `config` names its PMU.
    const PMU_TYPE_SHIFT: u32 = 32;

    /// Those of a hybrid Intel processor, where an event that names none counts only on the performance cores.
    fn hybrid_pmus() -> Option<Vec<u64>> {
        let read = |name| std::fs::read_to_string(format!("/sys/bus/event_source/devices/{name}/type")).ok();
        ["cpu_core", "cpu_atom"].into_iter().map(|name| read(name)?.trim().parse().ok()).collect()
    }

    pub fn open(name: &str) -> Result<Counter, String> {
        let mut builder = match name {
            "cycles" => Builder::new(Hardware::CPU_CYCLES),
            "instructions" => Builder::new(Hardware::INSTRUCTIONS),
            "branches" => Builder::new(Hardware::BRANCH_INSTRUCTIONS),
            "branch-misses" => Builder::new(Hardware::BRANCH_MISSES),
            "cache-references" => Builder::new(Hardware::CACHE_REFERENCES),
            "cache-misses" => Builder::new(Hardware::CACHE_MISSES),
            "cpu-clock" => Builder::new(Software::CPU_CLOCK),
            _ => return Err("louver does not know this event".into()),
        };
        builder.inherit(true).exclude_kernel(true).exclude_hv(true).enabled(true);
        let (event, pmus) =
            (builder.attrs().config, hybrid_pmus().filter(|_| super::HARDWARE.contains(&name)));
        let open_on = |pmu: u64| {
            builder.attrs_mut().config = pmu << PMU_TYPE_SHIFT | event;
            builder.build().map_err(explain)
        };
        pmus.unwrap_or(vec![0]).into_iter().map(open_on).collect()
    }

    pub fn read(counters: &mut Counter) -> Result<super::Reading, String> {
        counters.iter_mut().try_fold(super::Reading::default(), |all, counter| {
            let own = counter.read_count_and_time().map_err(explain)?;
            Ok(all.merge(super::Reading {
                count: own.count,
                enabled: own.time_enabled,
                running: own.time_running,
            }))
        })
    }

    fn explain(error: io::Error) -> String {
        match error.raw_os_error() {
            Some(libc::ENOENT | libc::EOPNOTSUPP | libc::ENODEV) => "the processor has no such counter, or a virtual machine hides it".into(),
            Some(libc::EACCES | libc::EPERM) => {
                "permission denied: set kernel.perf_event_paranoid to 2 or less, or give the container CAP_PERFMON".into()
            }
            Some(libc::ENOSYS) => "this kernel has no perf events".into(),
            _ => format!("perf events failed: {error}"),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub enum Counter {}

    pub fn open(_: &str) -> Result<Counter, String> {
        Err("louver reads hardware counters only on Linux".into())
    }

    pub fn read(counter: &mut Counter) -> Result<super::Reading, String> {
        match *counter {}
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_multiplexed_count_is_scaled_up() {
        let before = Reading { count: 100, enabled: 10, running: 10 };
        assert_eq!(
            Reading { count: 400, enabled: 50, running: 20 }.since(before),
            Ok(Count { value: 1200.0, scaled: true })
        );
        assert_eq!(
            Reading { count: 400, enabled: 50, running: 50 }.since(before),
            Ok(Count { value: 300.0, scaled: false })
        );
        assert!(Reading { enabled: 50, ..before }.since(before).is_err());
    }

    #[test]
    fn time_on_another_kind_of_core_is_not_multiplexing() {
        let on = |count, running| Reading { count, enabled: 100, running };
        let both = |core: Reading, atom| core.merge(atom).since(Reading::default());
        assert_eq!(both(on(900, 60), on(200, 40)), Ok(Count { value: 1100.0, scaled: false }));
        assert_eq!(both(on(450, 30), on(100, 20)), Ok(Count { value: 1100.0, scaled: true }));
    }

    /// `cpu-clock` takes the same path as the hardware events, and exists in virtual machines too.
    #[test]
    fn counts_cover_every_worker_of_a_later_pool() {
        let mut counters = Counters::open(&["cpu-clock"]);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(6).build().unwrap();
        let spin = |_: rayon::BroadcastContext| {
            let mut own = Counters::open(&["cpu-clock"]);
            let sum = || (0..20_000_000u64).fold(0, |sum, i| std::hint::black_box(sum ^ i));
            own.during(sum).1.remove(0).1.map_or(0.0, |count| count.value)
        };
        let (each, mut counts) = counters.during(|| pool.broadcast(spin));
        match counts.remove(0).1 {
            Ok(total) => {
                assert!(
                    each.iter().all(|&nanoseconds| nanoseconds > Duration::from_millis(1).as_nanos() as f64)
                );
                assert!(total.value >= 0.99 * each.iter().sum::<f64>(), "{total:?} of {each:?}");
            }
            Err(reason) => {
                std::io::stderr().write_all(format!("SKIPPED perf events: {reason}\n").as_bytes()).unwrap()
            }
        }
    }
}
