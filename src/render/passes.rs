//! Adds samples to a whole picture a few at a time, so that it is worth keeping whenever it stops.
//!
//! The clock chooses how many samples a pass adds. That cannot change a pixel, whose samples are always added in
//! the order of their indices.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::{Job, RenderStats, Renderer};
use crate::device::Watch;
use crate::error::Result;
use crate::film::Draft;
use crate::kernel::tile::ADJACENT_SAMPLES;

/// Long enough for the cost of starting a pass not to count.
const PASS_SECONDS: f64 = 2.0;
/// In a first pass, whose speed is unknown: about a second's work for a thread, and for a GPU.
const FIRST_SAMPLES: [u64; 2] = [1 << 22, 1 << 28];

/// Why [`Passes::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    /// Between two passes, so every row has a sample.
    OutOfTime,
    Cancelled,
    Paused,
}

pub struct Passes<'a> {
    job: &'a Job,
    renderer: &'a Renderer,
    start: Instant,
    time_limit: Option<Duration>,
    /// Of the pass in progress.
    goal: u32,
    /// For one sample in every pixel.
    seconds_per_sample: Option<f64>,
    pub stats: RenderStats,
}

impl<'a> Passes<'a> {
    pub fn new(job: &'a Job, renderer: &'a Renderer, time_limit: Option<Duration>) -> Self {
        let (start, stats) = (Instant::now(), RenderStats::none());
        Self { job, renderer, start, time_limit, goal: 0, seconds_per_sample: None, stats }
    }

    /// Calls `on_share`, from any thread, with the share of the samples or of the time that is used.
    pub fn run(
        &mut self,
        draft: &mut Draft,
        pause_at: Instant,
        on_share: &(dyn Fn(f64) + Sync),
    ) -> Result<Stop> {
        let (spp, all, start, limit) =
            (self.job.scene.settings.spp, self.job.work(), self.start, self.time_limit);
        let done = AtomicU64::new(all - draft.samples_short_of(spp));
        let on_work = |work| {
            let samples = (done.fetch_add(work, Ordering::Relaxed) + work) as f64 / all as f64;
            on_share(
                limit.map_or(samples, |limit| samples.max(start.elapsed().div_duration_f64(limit))).min(1.0),
            );
        };
        let watch = Watch { pause_at: Some(pause_at), ..self.renderer.watch(&on_work) };
        let mut has_traced = false;
        while let Some(least) = draft.least_samples().filter(|&least| least < spp) {
            if watch.is_cancelled() {
                return Ok(Stop::Cancelled);
            }
            if least >= self.goal {
                let Some(goal) = self.next_goal(draft, least) else { return Ok(Stop::OutOfTime) };
                self.goal = goal.min(spp);
            }
            if std::mem::replace(&mut has_traced, true) && watch.is_paused() {
                return Ok(Stop::Paused);
            }
            let before = done.load(Ordering::Relaxed);
            let stats = self.renderer.trace(self.job.shot(), self.goal, draft.rows(), watch)?;
            let samples = (done.load(Ordering::Relaxed) - before) as f64 / draft.samples.len() as f64;
            self.seconds_per_sample = Some(stats.time.as_secs_f64() / samples);
            self.stats.add(&stats);
        }
        Ok(Stop::Finished)
    }

    /// Nothing if one more sample would pass the time limit.
    fn next_goal(&self, draft: &Draft, least: u32) -> Option<u32> {
        let left = self.time_limit.map(|limit| limit.saturating_sub(self.start.elapsed()).as_secs_f64());
        let added = match (self.seconds_per_sample, left) {
            (None, Some(_)) => 1,
            (None, None) => {
                let [on_a_thread, on_a_gpu] = FIRST_SAMPLES;
                let on_the_cpu = on_a_thread * self.renderer.cpu.threads() as u64;
                let pixels = u64::from(draft.size[0]) * draft.samples.len() as u64;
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
