//! Cuts a picture's samples into rounds, before each of which photons or training paths may be traced, and tiles may
//! stop.
//!
//! Rounds are tied to the indices of samples and see the whole frame, so however a job is split, it gets the same bits.

use louver_scene::error::Result;
use louver_scene::film::Rows;

use crate::adaptive::{self, Adaptive};
use crate::cpu::Cpu;
use crate::guiding::Training;
use crate::photons::Photons;
use crate::stats::RayCounts;
use crate::{Launch, Watch};

/// What has been learned for one picture.
#[derive(Default)]
pub struct Rounds {
    photons: Photons,
    training: Training,
    adaptive: Option<Adaptive>,
}

impl Rounds {
    /// Brings `rows` up to the launch's goal by calls of `trace`, unless `watch` stops it first. Returns the rays that
    /// were traced between those calls.
    pub fn trace(
        &mut self,
        cpu: &Cpu,
        launch: &Launch,
        Rows { sums, samples }: Rows,
        watch: Watch,
        trace: &mut dyn FnMut(&Launch, Rows, Watch) -> Result<()>,
    ) -> Result<RayCounts> {
        let mut rays = RayCounts::default();
        if launch.noise.is_some() && self.adaptive.is_none() {
            let (adaptive, pilot_rays) = Adaptive::new(cpu, launch, watch)?;
            rays += pilot_rays;
            if watch.is_cancelled() {
                return Ok(rays);
            }
            self.adaptive = Some(adaptive);
        }
        while let Some(least) = samples.iter().copied().min().filter(|&least| least < launch.goal) {
            let margins = self.adaptive.iter_mut().flat_map(Adaptive::margins);
            let least = margins.flat_map(|(_, rows)| rows.samples.iter().copied()).fold(least, u32::min);
            let mut goal = launch.goal;
            if let Some((adaptive, level)) = self.adaptive.as_mut().zip(launch.noise) {
                if !adaptive.decide(cpu, launch, level, Rows { sums, samples }, least) {
                    let skip = |samples: &mut u32| {
                        goal.saturating_sub(std::mem::replace(samples, goal.max(*samples)))
                    };
                    (watch.on_work)(samples.iter_mut().map(skip).map(u64::from).sum());
                    break;
                }
                goal = goal.min(adaptive::next_stage(least));
            }
            // A render that is taken up again goes through the earlier stages too, each with the photons of its time.
            let due = self.training.due(launch).unwrap_or(u32::MAX);
            let (lit_until, photon_rays) = self.photons.advance(cpu, launch, least.min(due), watch);
            let lit = self.photons.applied_to(launch.clone());
            rays.photon += photon_rays;
            if watch.is_cancelled() {
                break;
            }
            if due <= least {
                rays.training += self.training.train(cpu, &lit, due, watch);
                continue;
            }
            let round = Launch { goal: goal.min(lit_until).min(due), ..self.training.applied_to(lit) };
            for (window, rows) in self.adaptive.iter_mut().flat_map(Adaptive::margins) {
                trace(
                    &Launch { window, ..round.clone() },
                    rows,
                    Watch { on_work: &|_| {}, pause_at: None, ..watch },
                )?;
            }
            trace(&round, Rows { sums, samples }, watch)?;
            if watch.is_cancelled() || watch.is_paused() {
                break;
            }
        }
        Ok(rays)
    }
}
