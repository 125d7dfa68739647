//! Caustics, by progressive photon mapping with a map for each round of samples (Knaus and Zwicker 2011).
//!
//! A [`Survey`] decides whether a camera needs photons, and aims them. Photons are traced on the CPU for either
//! device. docs/glass.md describes the method.

mod beams;
mod clusters;
mod map;
mod schedule;
mod shoot;
mod sources;
mod survey;
mod targets;
mod view;

use louver_kernel::layout::Caustics;
use louver_kernel::params::mode;
use louver_scene::error::Result;
use louver_scene::film::Rows;

pub use self::map::PhotonMap;
use self::schedule::Round;
use self::survey::Survey;
pub use self::survey::Surveys;
use crate::cpu::Cpu;
use crate::{Launch, Watch};

/// The photons of one picture. They are kept from pass to pass, since a pass may end within a round.
#[derive(Default)]
pub struct Rounds(Option<(Round, PhotonMap)>);

impl Rounds {
    /// Brings `rows` up to the launch's goal by calls of `trace`, unless `watch` stops it first. Returns the number
    /// of photons' rays.
    pub fn trace(
        &mut self,
        cpu: &Cpu,
        launch: &Launch,
        Rows { sums, samples }: Rows,
        watch: Watch,
        trace: &mut dyn FnMut(&Launch, Rows) -> Result<()>,
    ) -> Result<u64> {
        let Some(survey) = Survey::of(cpu, launch) else {
            return trace(launch, Rows { sums, samples }).map(|()| 0);
        };
        let mut rays = 0;
        while let Some(least) = samples.iter().copied().min().filter(|&least| least < launch.goal) {
            let round = Round::with(least, &survey, launch.size);
            if self.0.as_ref().is_none_or(|(kept, _)| *kept != round) {
                self.0 = None;
                let (map, traced) =
                    cpu.pool().install(|| PhotonMap::of(cpu.simd, launch, &survey, &round, watch));
                rays += traced;
                self.0 = Some((round, map)).filter(|_| !watch.is_cancelled());
            }
            let Some((_, map)) = &self.0 else { break };
            let mut launch =
                Launch { photons: Some(map), goal: launch.goal.min(round.end), ..launch.clone() };
            launch.params.flags |= mode::CAUSTICS;
            launch.params.caustics =
                Caustics { ceiling: survey.ceiling, roots: map.roots, coarse_pmf: survey.coarse_pmf() };
            trace(&launch, Rows { sums, samples })?;
            if watch.is_cancelled() || watch.is_paused() {
                break;
            }
        }
        Ok(rays)
    }
}
