//! One picture: traced in passes, saved along the way, and kept however it ends.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::cli::outputs::{Delivered, Outputs};
use crate::cli::report::{Finish, Report};
use crate::cli::{signals, terminal};
use crate::error::{Error, Result};
use crate::files;
use crate::film::Draft;
use crate::render::checkpoint::{About, Checkpoint};
use crate::render::{Job, Passes, Renderer, Stop};
use crate::stats::timed;

/// By default, the time between saves is that since the start, within these bounds.
const BETWEEN_SAVES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];
/// But at least this many times as long as a save takes.
const TRACING_PER_SAVING: u32 = 50;

pub struct Take<'a> {
    pub renderer: &'a Renderer,
    pub outputs: &'a Outputs,
    /// The checkpoint, and a shard's parts.
    pub checkpoints: &'a [PathBuf],
    pub time_limit: Option<Duration>,
    pub save_every: Option<Duration>,
    /// Whether a picture is written before it is finished. If not, one that exists is whole.
    pub shows_drafts: bool,
    /// For the stats: its number in a sequence, and when the work on it began.
    pub frame: Option<u32>,
    pub start: Instant,
}

impl<'a> Take<'a> {
    /// With nothing saved until it is finished.
    pub fn new(renderer: &'a Renderer, outputs: &'a Outputs) -> Self {
        let (checkpoints, start) = (&[], Instant::now());
        Self {
            renderer,
            outputs,
            checkpoints,
            time_limit: None,
            save_every: None,
            shows_drafts: false,
            frame: None,
            start,
        }
    }

    /// Of the checkpoint that is to be resumed, `job` takes the layers, and the samples unless they are fixed.
    pub fn resume(&self, job: &mut Job, path: &Path, has_fixed_samples: bool) -> Result<Checkpoint> {
        let mut checkpoint = Checkpoint::resume(path, job, self.about(job)?)?;
        let (settings, samples) = (&mut job.scene.settings, &checkpoint.draft.samples);
        if !has_fixed_samples {
            settings.spp = settings.spp.max(checkpoint.about.spp);
        }
        if let Some(most) = samples.iter().max().filter(|&&most| most > settings.spp) {
            let spp = settings.spp;
            return Err(Error::input(
                path,
                format_args!("it holds {most} samples a pixel, more than --spp {spp}"),
            ));
        }
        (settings.layers, checkpoint.about.spp) = (checkpoint.draft.layers, settings.spp);
        terminal::warn(checkpoint.about.warning());
        let least = checkpoint.draft.least_samples().unwrap_or(settings.spp);
        terminal::note(format_args!("resuming at {least} of {} samples", settings.spp));
        Ok(checkpoint)
    }

    /// Calls `on_share` with the share that is done.
    pub fn run(
        &self,
        job: &'a Job,
        resumed: Option<Checkpoint>,
        on_share: &(dyn Fn(f64) + Sync),
    ) -> Result<Report<'a>> {
        let (about, mut draft) = match resumed {
            Some(Checkpoint { about, draft }) => (Some(about), draft),
            None => ((!self.checkpoints.is_empty()).then(|| self.about(job)).transpose()?, job.draft()?),
        };
        if !self.checkpoints.is_empty() {
            self.checkpoints
                .iter()
                .chain(&self.outputs.pictures)
                .for_each(|path| files::remove_leftovers(path));
        }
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
                timed(|| (self.save(about.as_ref(), &draft), self.refresh(job, &draft)));
            (saving, last_save) = (saving + time, time);
            saved?;
            // The finished picture may yet be written, so this is no reason to lose the samples.
            terminal::warn(refreshed.err());
        };

        // Also when a GPU has failed: the rows that it delivered are sound.
        let (saved, time) = timed(|| self.save(about.as_ref(), &draft));
        self.checkpoints.iter().filter(|_| saved.is_ok()).for_each(|path| terminal::wrote(path));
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
        let is_worth_showing =
            !is_cut_short || (self.shows_drafts && draft.samples.iter().any(|&samples| samples > 0));
        if is_worth_showing && !self.outputs.pictures.is_empty() {
            let (film, time) = timed(|| draft.into_film(&cpu.pool));
            let Delivered { finished, post, write } = self.outputs.deliver(cpu, film, samples, &display)?;
            report.stats.time += time;
            (report.finish, report.post, report.write) = (Finish::of(&finished), post, report.write + write);
        }
        report.total = self.start.elapsed();
        self.outputs.write_stats(|| report.json()).and(saved).map(|()| report)
    }

    fn about(&self, job: &Job) -> Result<About> {
        About::new(job, self.renderer, self.outputs.aovs.layers().collect())
    }

    fn save(&self, about: Option<&About>, draft: &Draft) -> Result<()> {
        let Some(about) = about else { return Ok(()) };
        self.checkpoints.iter().map(|path| Checkpoint::write(path, about, draft)).fold(Ok(()), Result::and)
    }

    fn refresh(&self, job: &Job, draft: &Draft) -> Result<()> {
        if !self.shows_drafts || self.outputs.pictures.is_empty() {
            return Ok(());
        }
        let cpu = &self.renderer.cpu;
        let film = draft.copy()?.into_film(&cpu.pool);
        self.outputs.refresh(cpu, film, &job.display())
    }
}
