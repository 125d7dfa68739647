//! One scene in depth: sampled call stacks, exact counts, a heat map and a timeline.

mod counts;
mod flamegraph;
mod heatmap;
mod html;
mod names;
mod protobuf;
mod sampler;
mod stacks;
mod timeline;

use std::time::Duration;

pub use self::heatmap::Heatmap;
pub use self::stacks::Stacks;
use super::figures::{counted, seconds};
use super::summary::Summary;
use crate::error::Result;
use crate::picture::{Picture, Pixels};
use crate::post;
use crate::render::{Job, RenderStats, Renderer};
use crate::stats::{Work, timed};

/// The parts of a profile, in the order in which they are made.
#[derive(Clone, Copy)]
pub enum Step {
    Rendering,
    Sampling,
    Counting,
}

/// Told how far each step has come.
pub trait Observer: Sync {
    fn begin(&mut self, step: Step, length: u64);
    fn advance(&self, amount: u64);
}

pub struct Profile<'a> {
    pub job: &'a Job,
    pub renderer: &'a Renderer,
    /// Of a plain render, with no sampling and no counting.
    pub stats: RenderStats,
    pub picture: Picture,
    pub post_time: Duration,
    pub stacks: Stacks,
    /// Of the renders that were sampled.
    pub sampled_times: Summary,
    pub work: Work,
    pub heatmap: Heatmap,
}

impl<'a> Profile<'a> {
    /// Renders until there are at least `samples` call stacks.
    pub fn run(
        job: &'a Job,
        renderer: &'a Renderer,
        samples: u64,
        observer: &mut impl Observer,
    ) -> Result<Self> {
        let window = job.scene.settings.window();
        let size = [window.width, window.height];
        observer.begin(Step::Rendering, window.height.into());
        let (mut radiance, stats) = job.render(renderer, &|rows| observer.advance(rows.into()))?;
        let (levels, post_time) =
            timed(|| renderer.cpu.pool.install(|| post::develop(&radiance, job.scene.display)));

        observer.begin(Step::Sampling, samples);
        let mut times = Vec::new();
        let render = || {
            let stats = renderer.render(&job.world, &job.camera, &job.scene.settings, &mut radiance)?;
            times.push(stats.time.as_secs_f64());
            Ok(())
        };
        let stacks = sampler::sample(samples, render, |more| observer.advance(more))?;
        drop(radiance);

        observer.begin(Step::Counting, window.height.into());
        let (work, costs) = job.count(renderer, &|rows| observer.advance(rows.into()))?;
        Ok(Self {
            job,
            renderer,
            stats,
            picture: Picture { size, pixels: Pixels::Levels(levels) },
            post_time,
            stacks,
            sampled_times: Summary::of(times).expect("sampling renders at least once"),
            work,
            heatmap: Heatmap::new(size, costs),
        })
    }

    fn setting(&self) -> String {
        format!("{}, {}", self.renderer.cpu.simd, counted(self.renderer.cpu.threads() as u64, "thread"))
    }

    fn sampling(&self) -> String {
        let (samples, renders) =
            (counted(self.stacks.total(), "sample"), counted(self.sampled_times.count as u64, "render"));
        format!("{samples} over {renders}, at {:.0} a CPU-second", self.stacks.rate())
    }

    pub fn text(&self) -> String {
        let head = format!(
            "{}: {}\n{}: {} for a plain render, {} while sampling\n{}",
            self.job.name,
            super::describe(self.job),
            self.setting(),
            seconds(self.stats.time.as_secs_f64()),
            seconds(self.sampled_times.median),
            self.sampling(),
        );
        let tables = [self.stacks.flat_table(20), self.stacks.callers_table(5), self.stacks.lines_table(12)];
        let tables = tables.into_iter().chain(self.count_tables()).map(|table| table.to_string());
        [head]
            .into_iter()
            .chain(tables)
            .chain([self.heatmap.summary(), self.balance()])
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}
