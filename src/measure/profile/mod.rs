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

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use louver_scene::{files, picture};
use louver_trace::stats::{Work, timed};

use self::heatmap::Heatmap;
use self::stacks::Stacks;
use super::figures::{counted, seconds};
use super::report::Report;
use super::summary::Summary;
use crate::render::work;
use crate::{Finished, RenderJob, RenderStats, Renderer, Result, Wanted};

/// What `louver profile` finds.
pub struct Profile<'a> {
    job: &'a RenderJob,
    renderer: &'a Renderer,
    /// Of a plain render, with no sampling and no counting.
    stats: RenderStats,
    /// With its histograms.
    finished: Finished,
    post_time: Duration,
    stacks: Stacks,
    /// Of the renders that were sampled.
    sampled_times: Summary,
    work: Work,
    heatmap: Heatmap,
}

impl<'a> Profile<'a> {
    /// Renders until there are at least `samples` call stacks.
    ///
    /// `begin` gets each step's name and length, and returns what that step reports its progress to.
    pub fn run<Advance: Fn(u64) + Sync>(
        job: &'a RenderJob,
        renderer: &'a Renderer,
        samples: u64,
        begin: impl Fn(&'static str, u64) -> Advance,
    ) -> Result<Self> {
        if renderer.cuda.is_some() || job.settings().shard.count > 1 {
            return Err(crate::Error::usage("a profile needs the CPU, and a whole picture"));
        }
        let (mut film, stats) = job.render_telling(renderer, &begin("rendering", work(job.settings())))?;

        let mut times = Vec::new();
        let render = || {
            let stats = renderer.render(&job.world, &job.camera, job.settings(), &mut film.pixels.values)?;
            times.push(stats.time.as_secs_f64());
            Ok(())
        };
        let stacks = sampler::sample(samples, render, begin("sampling", samples))?;
        let (finished, post_time) = timed(|| film.finish_for(renderer, Wanted::Histograms));
        let finished = finished?;

        let (work, costs) = job.count(renderer, &begin("counting", work(job.settings())))?;
        Ok(Self {
            job,
            renderer,
            stats,
            heatmap: Heatmap::new(finished.size(), costs),
            finished,
            post_time,
            stacks,
            sampled_times: Summary::of(times).expect("sampling renders at least once"),
            work,
        })
    }

    fn setting(&self) -> String {
        let (simd, threads) = (self.renderer.cpu.simd, counted(self.renderer.cpu.threads() as u64, "thread"));
        let counter = Some(simd.for_counting()).filter(|&counter| counter != simd);
        format!(
            "{simd}{}, {threads}",
            counter.map(|counter| format!(" (counted on {counter})")).unwrap_or_default()
        )
    }

    /// Of its plain render. [`Self::json`] adds to that.
    pub fn report(&self) -> Report<'a> {
        let mut report = Report::new(self.job, self.renderer, self.stats.clone());
        report.add_finished(&self.finished, self.post_time);
        report
    }

    /// Writes a flamegraph (`.svg`), a whole report (`.html`), folded stacks (`.folded`) or else a pprof profile.
    pub fn write(&self, path: &Path) -> Result<()> {
        files::write(path, |out| match files::extension(path).as_str() {
            "svg" => self.write_flamegraph(out),
            "html" => self.write_html(out),
            "folded" => out.write_all(self.stacks.folded().as_bytes()),
            _ => out.write_all(&self.stacks.protobuf()),
        })
    }

    /// Writes the cost of each pixel: as numbers to an EXR or a PFM, and otherwise in colours.
    pub fn write_heatmap(&self, path: &Path) -> Result<()> {
        picture::write(
            path,
            &if picture::holds_floats(path) { self.heatmap.raw() } else { self.heatmap.colored() },
        )
    }

    /// Writes which thread ran which band, as JSON for Perfetto.
    pub fn write_trace(&self, path: &Path) -> Result<()> {
        files::write(path, |out| writeln!(out, "{}", self.trace()))
    }

    fn sampling(&self) -> String {
        let (samples, renders) =
            (counted(self.stacks.total(), "sample"), counted(self.sampled_times.count as u64, "render"));
        format!("{samples} over {renders}, at {:.0} a CPU-second", self.stacks.rate())
    }

    /// The tables, for a terminal.
    pub fn text(&self) -> String {
        let head = format!(
            "{}: {}\n{}: {} for a plain render, {} while sampling\n{}",
            self.job.scene.name(),
            super::describe(self.job, self.job.settings().spp),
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
