//! Times one scene under many settings.

mod amdahl;
mod analysis;
mod baseline;
mod export;
mod plot;
mod text;

use std::time::{Duration, Instant};

use louver_kernel::simd::Simd;
use louver_scene::error::Result;
use louver_trace::Device;
use louver_trace::cpu::default_band_height;
use louver_trace::cuda::Card;
use louver_trace::stats::{BandRecord, GpuStats, imbalance};
use xxhash_rust::xxh3::xxh3_64;

pub use self::analysis::Sweep;
pub use self::baseline::Baseline;
use super::counters::{Counters, Counts, HARDWARE};
use super::machine::Machine;
use crate::render::{Options, RenderJob, Renderer};

/// Why a figure is missing.
const ON_THE_GPU: &str = "the GPU traces the rays";
/// For `Plan::least_time`, a round is repeated at most this often, and for at most this long.
const MOST_REPEATS: f64 = 30.0;
const LONGEST_REPEATS: Duration = Duration::from_secs(2);

/// One row's way to use the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    /// What traces.
    pub engine: Engine,
    /// Or the renderer's own choice: on the CPU, that for the most threads of the plan that have a CPU each.
    pub band_height: Option<u32>,
}

/// What traces the rays of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// The processor.
    Cpu {
        /// In its pool.
        threads: usize,
        /// Of its kernels.
        simd: Simd,
    },
    /// The GPU with this index.
    Cuda(usize),
}

impl Setting {
    fn device(self) -> Device {
        match self.engine {
            Engine::Cpu { .. } => Device::Cpu,
            Engine::Cuda(index) => Device::Cuda(index),
        }
    }

    fn threads(self) -> Option<usize> {
        if let Engine::Cpu { threads, .. } = self.engine { Some(threads) } else { None }
    }

    fn simd(self) -> Option<Simd> {
        if let Engine::Cpu { simd, .. } = self.engine { Some(simd) } else { None }
    }

    fn renderer(self) -> Result<Renderer> {
        let (device, threads, simd) = (self.device(), self.threads(), self.simd());
        Renderer::new(&Options {
            uses_calling_thread: false,
            device,
            threads,
            simd,
            band_height: self.band_height,
            cancel: None,
        })
    }
}

/// What `louver sweep` times.
pub struct Plan {
    /// One for each row.
    pub settings: Vec<Setting>,
    /// Untimed renders for each row.
    pub warmup: u32,
    /// Timed renders for each row.
    pub runs: u32,
    /// If those of the quickest row would take less than this, all rows get up to 30 times as many.
    pub least_time: Duration,
    /// Whether cycles, instructions and the like are counted.
    pub hardware_counters: bool,
}

/// One timed render.
#[derive(Clone)]
struct Run {
    seconds: f64,
    rays: u64,
    band_height: u32,
    imbalance: Option<f64>,
    /// The CPU time that the workers could have used.
    wanted_seconds: f64,
    gpu: Option<(Card, GpuStats)>,
    counts: Counts,
    picture_hash: u64,
}

impl Plan {
    /// In all, without those that `least_time` adds.
    pub fn renders(&self) -> u64 {
        self.settings.len() as u64 * u64::from(self.warmup + self.runs)
    }

    /// Calls `on_render` as often as [`Self::renders`] says.
    pub fn run(&self, job: &RenderJob, on_render: impl Fn()) -> Result<Sweep> {
        let count = self.settings.len();
        if count == 0 || self.runs == 0 {
            return Err(crate::Error::usage("a sweep needs at least one row and one run"));
        }
        let mut runs = vec![Vec::new(); count];
        // A GPU is started once, since that can take far longer than a render.
        let start = |setting: &Setting| setting.threads().is_none().then(|| setting.renderer()).transpose();
        let gpus = self.settings.iter().map(start).collect::<Result<Vec<_>>>()?;
        let machine = Machine::this();
        let settings = self.with_one_band_height(job.settings().window().height, machine.usable_cpus);
        let (mut repeats, mut is_forwards) = (None, false);
        for round in 0..self.warmup + self.runs {
            let is_timed = round >= self.warmup;
            for repeat in 0..repeats.filter(|_| is_timed).unwrap_or(1) {
                // Every round times each row once, so that drift in the machine spreads over all of them.
                // Alternating the order gives each row two different predecessors.
                is_forwards = !is_forwards;
                let (start, mut quickest) = (Instant::now(), f64::MAX);
                for step in 0..count {
                    let row = if is_forwards { step } else { count - 1 - step };
                    let run = self.time(job, settings[row], gpus[row].as_ref())?;
                    quickest = quickest.min(run.seconds);
                    runs[row].extend(is_timed.then_some(run));
                    (repeat == 0).then(&on_render);
                }
                repeats.get_or_insert_with(|| self.repeats(quickest, start.elapsed()));
            }
        }
        Ok(Sweep::new(job, machine, self.settings.iter().copied().zip(runs)))
    }

    /// Of each round, from the seconds of the first one's `quickest` row.
    fn repeats(&self, quickest: f64, round: Duration) -> u32 {
        let wanted = (self.least_time.as_secs_f64() / (f64::from(self.runs) * quickest)).ceil();
        (wanted.min(LONGEST_REPEATS.div_duration_f64(round)).min(MOST_REPEATS) as u32).max(1)
    }

    /// The renderer's own choice would change along with the threads.
    fn with_one_band_height(&self, rows: u32, cpus: usize) -> Vec<Setting> {
        let threads = self.settings.iter().filter_map(|setting| setting.threads()).max();
        let height = threads.map(|most| default_band_height(rows, most.min(cpus)));
        let pin = |&setting: &Setting| Setting {
            band_height: setting.band_height.or(setting.threads().and(height)),
            ..setting
        };
        self.settings.iter().map(pin).collect()
    }

    /// As `louver render` would run it: on a new pool or on `gpu`, into a new buffer.
    fn time(&self, job: &RenderJob, setting: Setting, gpu: Option<&Renderer>) -> Result<Run> {
        let mut counters = Counters::open(if self.hardware_counters { &HARDWARE } else { &[] });
        let renderer = match gpu {
            Some(renderer) => renderer,
            None => &setting.renderer()?,
        };
        let (rendered, mut counts) = counters.during(|| job.render(renderer));
        let (film, stats) = rendered?;
        if !self.hardware_counters {
            counts.splice(..0, HARDWARE.map(|name| (name, Err("turned off by --no-counters".into()))));
        }
        if gpu.is_some() {
            counts.iter_mut().for_each(|(_, count)| *count = Err(ON_THE_GPU.into()));
        }
        Ok(Run {
            seconds: stats.time.as_secs_f64(),
            rays: stats.rays.total(),
            band_height: stats.band_height,
            imbalance: setting.threads().map(|threads| imbalance(&stats.bands, threads)),
            wanted_seconds: wanted_time(&stats.bands, renderer.cpu.threads()).as_secs_f64(),
            gpu: renderer.cuda.as_ref().map(|cuda| cuda.card.clone()).zip(stats.gpu),
            counts,
            picture_hash: xxh3_64(bytemuck::cast_slice(&film.pixels.values)),
        })
    }
}

/// The time in `bands`, and that for which bands were left and one of the `threads` had not yet started.
fn wanted_time(bands: &[BandRecord], threads: usize) -> Duration {
    let starts = || bands.iter().map(|band| band.start);
    let (Some(first), Some(last)) = (starts().min(), starts().max()) else { return Duration::ZERO };
    let mut own_firsts = vec![last; threads];
    bands.iter().for_each(|band| own_firsts[band.thread] = own_firsts[band.thread].min(band.start));
    let delays = own_firsts.into_iter().map(|own| own - first);
    bands.iter().map(|band| band.end - band.start).chain(delays).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_rounds_are_repeated_within_bounds() {
        let least_time = Duration::from_millis(500);
        let plan = Plan { settings: Vec::new(), warmup: 1, runs: 7, least_time, hardware_counters: false };
        let repeats = [(0.1, 0.3), (0.01, 0.03), (0.01, 0.9), (1e-5, 1e-3), (0.01, 60.0)]
            .map(|(quickest, round)| plan.repeats(quickest, Duration::from_secs_f64(round)));
        assert_eq!(repeats, [1, 8, 2, 30, 1]);
        assert_eq!(Plan { least_time: Duration::ZERO, ..plan }.repeats(1e-5, least_time), 1);
    }

    #[test]
    fn a_thread_that_never_starts_waits_until_the_last_band_is_taken() {
        let band = |thread, start, end| {
            let [start, end] = [start, end].map(Duration::from_secs);
            BandRecord { thread, start, end, ..BandRecord::default() }
        };
        let bands = [band(0, 1, 3), band(1, 2, 6), band(0, 3, 5), band(0, 5, 7)];
        assert_eq!([2, 3].map(|threads| wanted_time(&bands, threads).as_secs()), [10 + 1, 10 + 1 + 4]);
    }
}
