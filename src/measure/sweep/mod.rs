//! Times one scene under many settings.

mod analysis;
mod baseline;
mod export;
mod plot;
mod text;

use std::hash::{DefaultHasher, Hasher};

pub use self::analysis::Sweep;
pub use self::baseline::Baseline;
use super::counters::{Counters, Counts, HARDWARE};
use super::machine::Machine;
use crate::error::Result;
use crate::render::{Job, Options, Renderer};
use crate::simd::Simd;
use crate::stats::imbalance;

/// One row's way to use the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    pub threads: usize,
    pub simd: Simd,
    /// Or the renderer's own choice.
    pub band_height: Option<u32>,
}

pub struct Plan {
    pub settings: Vec<Setting>,
    pub warmup: u32,
    pub runs: u32,
    pub hardware_counters: bool,
}

/// One timed render.
#[derive(Clone)]
struct Run {
    seconds: f64,
    rays: u64,
    band_height: u32,
    imbalance: f64,
    counts: Counts,
    picture_hash: u64,
}

impl Plan {
    pub fn renders(&self) -> u64 {
        self.settings.len() as u64 * u64::from(self.warmup + self.runs)
    }

    /// Calls `on_render` after each render, warm-up included.
    pub fn run(&self, job: &Job, on_render: impl Fn()) -> Result<Sweep> {
        let count = self.settings.len();
        let mut runs = vec![Vec::new(); count];
        for round in 0..self.warmup + self.runs {
            // Every round times each row once, so that drift in the machine spreads over all of them.
            // Alternating the order gives each row two different predecessors.
            for step in 0..count {
                let row = if round.is_multiple_of(2) { step } else { count - 1 - step };
                let run = self.time(job, self.settings[row])?;
                runs[row].extend((round >= self.warmup).then_some(run));
                on_render();
            }
        }
        Ok(Sweep::new(job, Machine::this(), self.settings.iter().copied().zip(runs)))
    }

    /// As `louver render` would run it: on a new pool, into a new buffer.
    fn time(&self, job: &Job, Setting { threads, simd, band_height }: Setting) -> Result<Run> {
        let mut counters = Counters::open(if self.hardware_counters { &HARDWARE } else { &[] });
        let renderer = Renderer::new(&Options { threads: Some(threads), simd: Some(simd), band_height })?;
        let (rendered, mut counts) = counters.during(|| job.render(&renderer, &|_| {}));
        let (pixels, stats) = rendered?;
        if !self.hardware_counters {
            counts.splice(..0, HARDWARE.map(|name| (name, Err("turned off by --no-counters".into()))));
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(bytemuck::cast_slice(&pixels));
        Ok(Run {
            seconds: stats.time.as_secs_f64(),
            rays: stats.rays.total(),
            band_height: renderer.cpu.band_height(job.scene.settings.window().height),
            imbalance: imbalance(&stats.bands, threads),
            counts,
            picture_hash: hasher.finish(),
        })
    }
}
