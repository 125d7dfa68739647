//! Adds samples to a whole picture a few at a time, so that it is worth keeping whenever it stops.
//!
//! The clock chooses how many samples a pass adds. That cannot change a pixel, whose samples are always added in
//! the order of their indices.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use louver_scene::film::Accumulator;
use louver_trace::cpu::ADJACENT_SAMPLES;
use louver_trace::stats::timed;
use louver_trace::{Rounds, Watch};

use super::checkpoint::Saves;
use super::{RenderJob, RenderStats, Renderer, job};
use crate::{Film, Result, Settings};

/// By default, the time between pauses is that since the start, within these bounds.
const BETWEEN_PAUSES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];
/// But at least this many times as long as the last pause.
const TRACING_PER_PAUSE: u32 = 50;
/// Long enough for the cost of starting a pass not to count.
const PASS_SECONDS: f64 = 2.0;
/// In a first pass, whose speed is unknown: about a second's work for a thread, and for a GPU.
const FIRST_SAMPLES: [u64; 2] = [1 << 22, 1 << 28];

/// How a [`Run`] ends and is saved.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// It stops before this has passed, but not before every pixel has a sample.
    pub time_limit: Option<Duration>,
    /// Where [`Run::save`] writes the samples. If one holds samples of this render, the run goes on from them.
    pub checkpoints: Vec<PathBuf>,
    /// Another checkpoint to go on from. It must be of this render.
    pub resume: Option<PathBuf>,
    /// Whether a checkpoint may replace the unfinished one of another render, or any other file.
    pub overwrites: bool,
    /// Keeps to the job's samples, though a checkpoint was begun for more.
    pub keeps_spp: bool,
    /// The time between pauses. By default it grows from 5 to 60 seconds.
    pub save_every: Option<Duration>,
}

/// Why [`Run::advance`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Every pixel has all of its samples.
    Finished,
    /// By the time limit. Every pixel has a sample.
    OutOfTime,
    /// By [`Options::cancel`](crate::Options::cancel).
    Cancelled,
    /// It is time to save, and then to go on.
    Paused,
}

/// A picture in the making. However it is paused, saved and resumed, it ends with the same bits.
///
/// ```
/// use louver::{Options, Overrides, RenderJob, Renderer, RunOptions, Scene};
///
/// # let folder = std::env::temp_dir().join(format!("louver-run-{}", std::process::id()));
/// let (mut scene, mut overrides) = (Scene::load("scenes/starter.toml")?, Overrides::default());
/// (overrides.size, overrides.spp) = (Some([40, 25]), Some(8));
/// scene.apply(&overrides)?;
/// let renderer = Renderer::new(&Options::default())?;
/// let job = RenderJob::new(&renderer, scene)?;
///
/// let mut options = RunOptions::default();
/// options.checkpoints.push(folder.join("starter.ckpt"));
/// let (film, _) = job.start(&renderer, &options)?.complete(&|share| eprintln!("{:.0}%", 100.0 * share))?;
/// assert_eq!(film.samples(), 8);
/// assert_eq!(job.start(&renderer, &options)?.resumed_at(), Some(8));
/// # std::fs::remove_dir_all(folder).unwrap();
/// # Ok::<(), louver::Error>(())
/// ```
pub struct Run<'a> {
    job: &'a RenderJob,
    renderer: &'a Renderer,
    /// The job's, with the samples and the AOVs of a checkpoint that it goes on from.
    settings: Settings,
    accumulator: Accumulator,
    rounds: Rounds,
    saves: Saves,
    start: Instant,
    time_limit: Option<Duration>,
    save_every: Option<Duration>,
    paused_at: Option<Instant>,
    /// Of the pass in progress.
    goal: u32,
    /// For one sample in every pixel.
    seconds_per_sample: Option<f64>,
    stats: RenderStats,
}

impl RenderJob {
    /// Begins a picture, or takes one up from its checkpoint. Nothing is traced yet.
    pub fn start<'a>(&'a self, renderer: &'a Renderer, options: &RunOptions) -> Result<Run<'a>> {
        let mut settings = self.settings().clone();
        let (saves, accumulator) = Saves::open(self, renderer, options, &mut settings)?;
        Ok(Run {
            job: self,
            renderer,
            settings,
            accumulator,
            rounds: Rounds::default(),
            saves,
            start: Instant::now(),
            time_limit: options.time_limit,
            save_every: options.save_every,
            paused_at: None,
            goal: 0,
            seconds_per_sample: None,
            stats: RenderStats::none(),
        })
    }
}

impl Run<'_> {
    /// The samples that it is to reach.
    pub fn spp(&self) -> u32 {
        self.settings.spp
    }

    /// Those that every pixel has.
    pub fn samples(&self) -> u32 {
        self.accumulator.least_samples().unwrap_or(self.spp())
    }

    /// Whether any pixel has one.
    pub fn has_begun(&self) -> bool {
        self.accumulator.work() > 0
    }

    /// Those that every pixel had in the checkpoint that it goes on from.
    pub fn resumed_at(&self) -> Option<u32> {
        self.saves.resumed_at
    }

    /// If that was traced on another device, instruction set or release.
    pub fn warning(&self) -> Option<String> {
        self.saves.warning()
    }

    /// Of the tracing so far.
    pub fn stats(&self) -> &RenderStats {
        &self.stats
    }

    /// Writes the checkpoints. One failure does not lose the others. `on_saved` hears of each, with whether it was
    /// written; one to which another process has saved more of this render is left alone.
    pub fn save(&mut self, on_saved: impl FnMut(&Path, bool)) -> Result<()> {
        self.saves.save(&self.accumulator, on_saved)
    }

    /// A copy of the picture so far. Rows with no sample are black.
    pub fn film(&self) -> Result<Film> {
        Ok(self.job.film(self.renderer, self.accumulator.copy()?))
    }

    /// The picture so far, with no copy.
    pub fn into_film(mut self) -> (Film, RenderStats) {
        let (film, time) = timed(|| self.job.film(self.renderer, self.accumulator));
        self.stats.time += time;
        (film, self.stats)
    }

    /// Advances and saves until it stops for good.
    pub fn complete(mut self, on_share: &(dyn Fn(f64) + Sync)) -> Result<(Film, RenderStats)> {
        loop {
            let stop = self.advance(on_share);
            // Also when a GPU has failed: the rows that it delivered are sound.
            let saved = self.save(|_, _| {});
            if stop.and_then(|stop| saved.map(|()| stop))? != Stop::Paused {
                return Ok(self.into_film());
            }
        }
    }

    /// Traces until it stops or pauses. It calls `on_share`, from any thread, with the share of the samples or of the
    /// time that is used.
    pub fn advance(&mut self, on_share: &(dyn Fn(f64) + Sync)) -> Result<Stop> {
        let last_pause = self.paused_at.map_or(Duration::ZERO, |time| time.elapsed());
        let usual = self
            .start
            .elapsed()
            .clamp(BETWEEN_PAUSES[0], BETWEEN_PAUSES[1])
            .max(last_pause * TRACING_PER_PAUSE);
        let stop = self.trace(Instant::now().checked_add(self.save_every.unwrap_or(usual)), on_share);
        self.paused_at = Some(Instant::now());
        self.stats.cancelled = matches!(stop, Ok(Stop::Cancelled));
        stop
    }

    fn trace(&mut self, pause_at: Option<Instant>, on_share: &(dyn Fn(f64) + Sync)) -> Result<Stop> {
        let (spp, all) = (self.spp(), job::work(&self.settings));
        let (start, limit) = (self.start, self.time_limit);
        let done = AtomicU64::new(all - self.accumulator.samples_short_of(spp));
        let on_work = |work| {
            let samples = (done.fetch_add(work, Ordering::Relaxed) + work) as f64 / all as f64;
            on_share(
                limit.map_or(samples, |limit| samples.max(start.elapsed().div_duration_f64(limit))).min(1.0),
            );
        };
        let watch = Watch { pause_at, ..self.renderer.watch(&on_work) };
        let mut has_traced = false;
        while let Some(least) = self.accumulator.least_samples().filter(|&least| least < spp) {
            if watch.is_cancelled() {
                return Ok(Stop::Cancelled);
            }
            if least >= self.goal {
                let Some(goal) = self.next_goal(least) else { return Ok(Stop::OutOfTime) };
                self.goal = goal.min(spp);
            }
            if std::mem::replace(&mut has_traced, true) && watch.is_paused() {
                return Ok(Stop::Paused);
            }
            let before = done.load(Ordering::Relaxed);
            let stats = self.renderer.trace(
                self.job.shot(&self.settings),
                self.goal,
                self.accumulator.rows(),
                &mut self.rounds,
                watch,
            )?;
            let samples =
                (done.load(Ordering::Relaxed) - before) as f64 / self.accumulator.samples.len() as f64;
            self.seconds_per_sample = Some(stats.time.as_secs_f64() / samples);
            self.stats.add(&stats);
        }
        Ok(Stop::Finished)
    }

    /// Nothing if one more sample would pass the time limit.
    fn next_goal(&self, least: u32) -> Option<u32> {
        let left = self.time_limit.map(|limit| limit.saturating_sub(self.start.elapsed()).as_secs_f64());
        let added = match (self.seconds_per_sample, left) {
            (None, Some(_)) => 1,
            (None, None) => {
                let [on_a_thread, on_a_gpu] = FIRST_SAMPLES;
                let on_the_cpu = on_a_thread * self.renderer.cpu.threads() as u64;
                let pixels = u64::from(self.accumulator.size[0]) * self.accumulator.samples.len() as u64;
                let (budget, most) = match self.renderer.cuda {
                    Some(_) => (on_a_gpu, 1024),
                    None => (on_the_cpu, ADJACENT_SAMPLES),
                };
                1 << (budget / pixels).clamp(1, most.into()).ilog2()
            }
            (Some(seconds), Some(left)) if seconds > left => return None,
            (Some(seconds), left) => {
                // Fewer samples side by side are less coherent, so even slow passes grow to that many.
                let wanted = (PASS_SECONDS / seconds).max(least.min(ADJACENT_SAMPLES).into());
                // Half, so that a pass still ends in time if the machine slows down.
                wanted.min(left.map_or(f64::MAX, |left| left / 2.0 / seconds)) as u32
            }
        };
        let goal = least.saturating_add(added.max(1));
        Some(Some(goal - goal % ADJACENT_SAMPLES).filter(|&round| round > least).unwrap_or(goal))
    }
}
