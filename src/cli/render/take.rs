//! One picture: traced in passes, saved along the way, and kept however it ends.

use std::time::{Duration, Instant};

use super::record;
use super::saves::Saves;
use crate::cli::outputs::{Delivered, Outputs};
use crate::cli::report::{Finish, Report};
use crate::cli::{signals, terminal};
use crate::error::Result;
use crate::film::Draft;
use crate::render::{Job, Passes, Renderer, Stop};
use crate::stats::timed;

/// By default, the time between saves is that since the start, within these bounds.
const BETWEEN_SAVES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];
/// But at least this many times as long as a save takes.
const TRACING_PER_SAVING: u32 = 50;

pub struct Take<'a> {
    pub renderer: &'a Renderer,
    pub outputs: &'a Outputs,
    pub time_limit: Option<Duration>,
    pub save_every: Option<Duration>,
    /// Whether a picture is written before it is finished. If not, one that exists is whole.
    pub shows_drafts: bool,
    /// For the stats: its number in a sequence, and when the work on it began.
    pub frame: Option<u32>,
    pub start: Instant,
    /// For the records of a frame's files.
    pub made_from: Option<u64>,
}

impl<'a> Take<'a> {
    /// With nothing saved until it is finished.
    pub fn new(renderer: &'a Renderer, outputs: &'a Outputs) -> Self {
        Self {
            renderer,
            outputs,
            time_limit: None,
            save_every: None,
            shows_drafts: false,
            frame: None,
            start: Instant::now(),
            made_from: None,
        }
    }

    /// Calls `on_share` with the share that is done.
    pub fn run(
        &self,
        job: &'a Job,
        mut draft: Draft,
        mut saves: Saves,
        on_share: &(dyn Fn(f64) + Sync),
    ) -> Result<Report<'a>> {
        // A picture with rows that are still black replaces no file of an earlier run.
        let unwritten = self.outputs.only(|path| !path.is_file());
        let outputs_for =
            |draft: &Draft| if draft.least_samples() == Some(0) { &unwritten } else { self.outputs };
        let _deferred = signals::defer();
        let (mut passes, began) = (Passes::new(job, self.renderer, self.time_limit), Instant::now());
        let (mut saving, mut last_save) = (Duration::ZERO, Duration::ZERO);
        let stop = loop {
            let own =
                began.elapsed().clamp(BETWEEN_SAVES[0], BETWEEN_SAVES[1]).max(last_save * TRACING_PER_SAVING);
            let stop = passes.run(&mut draft, Instant::now() + self.save_every.unwrap_or(own), on_share);
            if !matches!(stop, Ok(Stop::Paused)) {
                break stop;
            }
            let ((saved, refreshed), time) =
                timed(|| (saves.save(&draft, false), self.refresh(outputs_for(&draft), job, &draft)));
            (saving, last_save) = (saving + time, time);
            saved?;
            // The finished picture may yet be written, so this is no reason to lose the samples.
            terminal::warn(refreshed.err());
        };

        // Also when a GPU has failed: the rows that it delivered are sound.
        let (saved, time) = timed(|| saves.save(&draft, true));
        let (stop, spp) = (stop?, job.scene.settings.spp);
        let samples = draft.least_samples().unwrap_or(spp);
        match stop {
            Stop::OutOfTime => {
                terminal::note(format_args!("the time limit came at {samples} of {spp} samples"))
            }
            Stop::Cancelled => terminal::note(format_args!("stopped at {samples} of {spp} samples")),
            Stop::Finished | Stop::Paused => {}
        }
        let mut report = Report::new(job, self.renderer, passes.stats);
        (report.samples, report.stop, report.frame, report.write) =
            (samples, stop, self.frame, saving + time);
        let (cpu, mut display) = (&self.renderer.cpu, job.display());
        let is_cut_short =
            stop == Stop::Cancelled || (display.denoiser.is_some() && signals::exit_code().is_some());
        if is_cut_short {
            // It can take longer than a scheduler waits.
            display.denoiser = None;
        }
        let (outputs, is_worth_showing) =
            (outputs_for(&draft), !is_cut_short || (self.shows_drafts && draft.work() > 0));
        if is_worth_showing && outputs.of_the_film().count() < self.outputs.of_the_film().count() {
            terminal::note("some rows have no sample yet, so the pictures that were there are kept");
        }
        if is_worth_showing && outputs.of_the_film().next().is_some() {
            let (film, time) = timed(|| draft.into_film(&cpu.pool));
            let Delivered { finished, post, write } = outputs.deliver(cpu, film, samples, &display)?;
            if let Some(made_from) = self.made_from {
                outputs
                    .of_the_film()
                    .try_for_each(|path| record::write(path, made_from, stop == Stop::Finished))?;
            }
            report.stats.time += time;
            (report.finish, report.post, report.write) = (Finish::of(&finished), post, report.write + write);
        }
        report.total = self.start.elapsed();
        self.outputs.write_stats(|| report.json()).and(saved).map(|()| report)
    }

    fn refresh(&self, outputs: &Outputs, job: &Job, draft: &Draft) -> Result<()> {
        if !self.shows_drafts || outputs.pictures.is_empty() {
            return Ok(());
        }
        let cpu = &self.renderer.cpu;
        let film = draft.copy()?.into_film(&cpu.pool);
        outputs.refresh(cpu, film, &job.display())
    }
}
