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
use crate::post::{Finished, Wanted};
use crate::render::{Job, RenderStats, Renderer};
use crate::stats::{Work, timed};

pub struct Profile<'a> {
    pub job: &'a Job,
    pub renderer: &'a Renderer,
    /// Of a plain render, with no sampling and no counting.
    pub stats: RenderStats,
    /// With its histograms.
    pub finished: Finished,
    pub post_time: Duration,
    pub stacks: Stacks,
    /// Of the renders that were sampled.
    pub sampled_times: Summary,
    pub work: Work,
    pub heatmap: Heatmap,
}

impl<'a> Profile<'a> {
    /// Renders until there are at least `samples` call stacks.
    ///
    /// `begin` gets each step's name and length, and returns what that step reports its progress to.
    pub fn run<Advance: Fn(u64) + Sync>(
        job: &'a Job,
        renderer: &'a Renderer,
        samples: u64,
        begin: impl Fn(&'static str, u64) -> Advance,
    ) -> Result<Self> {
        let (mut film, stats) = job.render(renderer, &begin("rendering", job.work()))?;

        let mut times = Vec::new();
        let render = || {
            let stats = renderer.render(&job.world, &job.camera, &job.scene.settings, &mut film.values)?;
            times.push(stats.time.as_secs_f64());
            Ok(())
        };
        let stacks = sampler::sample(samples, render, begin("sampling", samples))?;
        let (finished, post_time) = timed(|| job.finish(renderer, film, Wanted::Histograms));
        let finished = finished?;

        let (work, costs) = job.count(renderer, &begin("counting", job.work()))?;
        Ok(Self {
            job,
            renderer,
            stats,
            heatmap: Heatmap::new(finished.film.size, costs),
            finished,
            post_time,
            stacks,
            sampled_times: Summary::of(times).expect("sampling renders at least once"),
            work,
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
            super::describe(self.job, self.job.scene.settings.spp),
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
