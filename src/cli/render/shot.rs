//! One picture: traced, saved along the way, and kept however it ends.

use std::path::Path;
use std::time::{Duration, Instant};

use louver::measure::report::Report;
use louver::measure::timed;
use louver::text::printable;
use louver::{Finished, RenderJob, Renderer, Result, Run, Stop};

use super::record;
use crate::cli::outputs::{Delivered, Outputs};
use crate::cli::{signals, terminal};

pub struct Shot<'a> {
    pub job: &'a RenderJob,
    pub renderer: &'a Renderer,
    pub outputs: &'a Outputs,
    /// Whether a picture is written before it is finished. If not, one that exists is whole.
    pub shows_drafts: bool,
    /// For the stats: its number in a sequence, and when the work on it began.
    pub frame: Option<u32>,
    pub start: Instant,
    /// For the records of a frame's files.
    pub made_from: Option<u64>,
}

impl<'a> Shot<'a> {
    /// With no picture written until it is finished.
    pub fn new(job: &'a RenderJob, renderer: &'a Renderer, outputs: &'a Outputs) -> Self {
        Self {
            job,
            renderer,
            outputs,
            shows_drafts: false,
            frame: None,
            start: Instant::now(),
            made_from: None,
        }
    }

    /// Calls `on_share` with the share that is done. Also returns the picture, if one was made.
    pub fn render(
        &self,
        mut run: Run,
        on_share: &(dyn Fn(f64) + Sync),
    ) -> Result<(Report<'a>, Option<Finished>)> {
        let spp = run.spp();
        terminal::warn(run.warning());
        if let Some(samples) = run.resumed_at() {
            terminal::note(format_args!("resuming at {samples} of {spp} samples"));
        }
        // A picture with rows that are still black replaces no file of an earlier run.
        let unwritten = self.outputs.only(|path| !path.is_file());
        let outputs_for = |run: &Run| if run.samples() == 0 { &unwritten } else { self.outputs };
        let (_deferred, mut saving) = (signals::defer(), Duration::ZERO);
        let stop = loop {
            let stop = run.advance(on_share);
            if !matches!(stop, Ok(Stop::Paused)) {
                break stop;
            }
            let ((saved, refreshed), time) =
                timed(|| (run.save(|_, _| {}), self.refresh(outputs_for(&run), &run)));
            saving += time;
            saved?;
            // The finished picture may yet be written, so this is no reason to lose the samples.
            terminal::warn(refreshed.err());
        };

        // Also when a GPU has failed: the rows that it delivered are sound.
        let (saved, time) = timed(|| run.save(tell_of_checkpoint));
        let (stop, samples) = (stop?, run.samples());
        match stop {
            Stop::OutOfTime => {
                terminal::note(format_args!("the time limit came at {samples} of {spp} samples"))
            }
            Stop::Cancelled => terminal::note(format_args!("stopped at {samples} of {spp} samples")),
            _ => {}
        }
        let mut report = Report::new(self.job, self.renderer, run.stats().clone());
        (report.samples, report.spp, report.stop) = (samples, spp, stop);
        (report.frame, report.write) = (self.frame, saving + time);
        let is_cut_short = stop == Stop::Cancelled || (self.job.denoises() && signals::exit_code().is_some());
        let (outputs, is_worth_showing) =
            (outputs_for(&run), !is_cut_short || (self.shows_drafts && run.has_begun()));
        if is_worth_showing && outputs.of_the_film().count() < self.outputs.of_the_film().count() {
            terminal::note("some rows have no sample yet, so the pictures that were there are kept");
        }
        let mut picture = None;
        if is_worth_showing && (outputs.needs_levels || outputs.of_the_film().next().is_some()) {
            let mut film;
            (film, report.stats) = run.into_film();
            if is_cut_short {
                // It can take longer than a scheduler waits.
                film.skip_denoiser();
            }
            let Delivered { finished, post, write, depth_scale } = outputs.deliver(self.renderer, film)?;
            if let Some(made_from) = self.made_from {
                outputs
                    .of_the_film()
                    .try_for_each(|path| record::write(path, made_from, stop == Stop::Finished))?;
            }
            report.add_finished(&finished, post);
            report.write += write;
            (report.depth_scale, picture) = (depth_scale, Some(finished));
        }
        report.total = self.start.elapsed();
        self.outputs.write_stats(|| report.json()).and(saved).map(|()| (report, picture))
    }

    fn refresh(&self, outputs: &Outputs, run: &Run) -> Result<()> {
        if !self.shows_drafts || outputs.pictures.is_empty() {
            return Ok(());
        }
        outputs.refresh(self.renderer, run.film()?)
    }
}

fn tell_of_checkpoint(path: &Path, is_written: bool) {
    if is_written {
        return terminal::wrote(path);
    }
    let path = printable(&path.to_string_lossy());
    terminal::note(format_args!(
        "{path} is left as it is, since another process has saved more samples there"
    ));
}
