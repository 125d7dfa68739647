//! Cuts a picture's samples into rounds, before each of which photons or training paths may be traced.
//!
//! Rounds are tied to the indices of samples and see the whole frame, so however a job is split, it gets the same bits.

use louver_scene::error::Result;
use louver_scene::film::Rows;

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
        trace: &mut dyn FnMut(&Launch, Rows) -> Result<()>,
    ) -> Result<RayCounts> {
        let mut rays = RayCounts::default();
        while let Some(least) = samples.iter().copied().min().filter(|&least| least < launch.goal) {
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
            let goal = launch.goal.min(lit_until).min(due);
            trace(&Launch { goal, ..self.training.applied_to(lit) }, Rows { sums, samples })?;
            if watch.is_cancelled() || watch.is_paused() {
                break;
            }
        }
        Ok(rays)
    }
}
