//! Times one scene under many settings.

mod analysis;
mod baseline;
mod export;
mod plot;
mod text;

use louver_kernel::simd::Simd;
use louver_scene::error::Result;
use louver_trace::Device;
use louver_trace::cuda::Card;
use louver_trace::stats::{GpuStats, imbalance};
use xxhash_rust::xxh3::xxh3_64;

pub use self::analysis::Sweep;
pub use self::baseline::Baseline;
use super::counters::{Counters, Counts, HARDWARE};
use super::machine::Machine;
use crate::render::{Options, RenderJob, Renderer};

/// Why a figure is missing.
const ON_THE_GPU: &str = "the GPU traces the rays";

/// One row's way to use the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    /// What traces.
    pub engine: Engine,
    /// Or the renderer's own choice.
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
        Renderer::new(&Options { device, threads, simd, band_height: self.band_height, cancel: None })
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
    gpu: Option<(Card, GpuStats)>,
    counts: Counts,
    picture_hash: u64,
}

impl Plan {
    /// In all.
    pub fn renders(&self) -> u64 {
        self.settings.len() as u64 * u64::from(self.warmup + self.runs)
    }

    /// Calls `on_render` after each render, warm-up included.
    pub fn run(&self, job: &RenderJob, on_render: impl Fn()) -> Result<Sweep> {
        let count = self.settings.len();
        if count == 0 || self.runs == 0 {
            return Err(crate::Error::usage("a sweep needs at least one row and one run"));
        }
        let mut runs = vec![Vec::new(); count];
        // A GPU is started once, since that can take far longer than a render.
        let start = |setting: &Setting| setting.threads().is_none().then(|| setting.renderer()).transpose();
        let gpus = self.settings.iter().map(start).collect::<Result<Vec<_>>>()?;
        for round in 0..self.warmup + self.runs {
            // Every round times each row once, so that drift in the machine spreads over all of them.
            // Alternating the order gives each row two different predecessors.
            for step in 0..count {
                let row = if round.is_multiple_of(2) { step } else { count - 1 - step };
                let run = self.time(job, self.settings[row], gpus[row].as_ref())?;
                runs[row].extend((round >= self.warmup).then_some(run));
                on_render();
            }
        }
        Ok(Sweep::new(job, Machine::this(), self.settings.iter().copied().zip(runs)))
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
            gpu: renderer.cuda.as_ref().map(|cuda| cuda.card.clone()).zip(stats.gpu),
            counts,
            picture_hash: xxh3_64(bytemuck::cast_slice(&film.pixels.values)),
        })
    }
}
