//! Caustics, by progressive photon mapping with a map for each round of samples (Knaus and Zwicker 2011).
//!
//! A [`Survey`] decides whether a camera needs photons, and aims them. Photons are traced on the CPU for either
//! device. docs/glass.md describes the method.

mod beams;
mod clusters;
mod map;
mod schedule;
mod seeds;
mod shoot;
mod sources;
mod survey;
mod targets;
mod view;

use std::sync::Arc;

use louver_kernel::layout::Caustics;
use louver_kernel::params::mode;

pub use self::map::PhotonMap;
use self::schedule::Round;
use self::survey::Survey;
pub use self::survey::Surveys;
use crate::cpu::Cpu;
use crate::{Launch, Watch};

/// The photons of one picture. They are kept from pass to pass, since a pass may end within a round.
#[derive(Default)]
pub struct Photons(Option<(Arc<Survey>, Round, PhotonMap)>);

impl Photons {
    /// Traces those of `sample`, if it needs any. Returns the sample up to which they serve, and the rays traced.
    pub fn advance(&mut self, cpu: &Cpu, launch: &Launch, sample: u32, watch: Watch) -> (u32, u64) {
        let Some(survey) = Survey::of(cpu, launch) else { return (u32::MAX, 0) };
        let round = Round::with(sample, &survey, launch.size);
        if self.0.as_ref().is_some_and(|(_, kept, _)| *kept == round) {
            return (round.end, 0);
        }
        self.0 = None;
        let (map, rays) = cpu.pool().install(|| PhotonMap::of(cpu.simd, launch, &survey, &round, watch));
        self.0 = Some((survey, round, map)).filter(|_| !watch.is_cancelled());
        (round.end, rays)
    }

    pub fn applied_to<'a>(&'a self, mut launch: Launch<'a>) -> Launch<'a> {
        if let Some((survey, _, map)) = &self.0 {
            launch.photons = Some(map);
            launch.params.flags |= mode::CAUSTICS;
            launch.params.caustics = Caustics {
                ceiling: survey.ceiling,
                roots: map.roots,
                volume_roots: map.volume_roots,
                coarse_pmf: survey.coarse_pmf(),
            };
        }
        launch
    }
}
