//! Decides whether a camera needs photons, and learns where to send them, from a few pilot volleys.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use louver_kernel::layout::feature;
use louver_kernel::params::{KernelParams, mode};
use louver_kernel::simd::Simd;
use rayon::prelude::*;

use super::beams::{Beams, Sample};
use super::shoot::{Landing, Volley};
use super::sources::Source;
use super::targets::{self, Target};
use super::view::{self, Importance, View};
use crate::cpu::Cpu;
use crate::world::once;
use crate::{Launch, Watch};

/// Paths carry radiance up to this many times that of the picture, or of the environment. More would be a firefly.
const CEILING: f32 = 32.0;
const PILOT_PHOTONS: [u32; 4] = [8192, 8192, 8192, 16_384];
/// Of the surfaces that photons land on.
const USUAL_ALBEDO: f64 = 0.5;
/// Photons take over if paths would have this much variance from caustics, over the square of the picture's mean.
const WORST_VARIANCE: f64 = 2.0;
/// Photons' rays for each sample, if caustics bring at least `FULL_SHARE` of the light.
const RAYS_FOR_A_SAMPLE: f64 = 1.5;
const FULL_SHARE: f64 = 0.25;

pub struct Survey {
    pub view: View,
    pub sources: Vec<Source>,
    pub beams: Beams,
    /// As in `Caustics`.
    pub ceiling: f32,
    /// Of the picture's light, that which photons bring.
    share: f64,
    rays_of_a_photon: f64,
    pub landings_of_a_photon: f64,
}

/// What a world keeps of them.
#[derive(Default)]
pub struct Surveys {
    targets: OnceLock<Vec<Target>>,
    /// With the parameters of its pilot. A picture's passes, and the probes before it, need the same one.
    last: Mutex<Option<(KernelParams, Option<Arc<Survey>>)>>,
}

/// What the landings of a volley bring to the picture.
#[derive(Default)]
struct Yield {
    radiance: f64,
    /// Of a path's sample, if there were no photons.
    variance: f64,
}

impl Survey {
    /// Nothing if paths do well enough alone.
    pub fn of(cpu: &Cpu, launch: &Launch) -> Option<Arc<Self>> {
        let world = launch.world;
        let has_lights = !(world.lights.emitters.is_empty() && world.lights.suns.is_empty())
            || world.brightest_environment > CEILING * world.environment_radiance;
        let has_caustics =
            has_lights && world.materials.features & feature::SHARP != 0 && launch.params.bounces > 1;
        if !(has_caustics && launch.params.has(mode::PATH)) {
            return None;
        }
        let (pilot, last) =
            (view::pilot(launch), || world.surveys.last.lock().unwrap_or_else(PoisonError::into_inner));
        let is_same = |params: &KernelParams| bytemuck::bytes_of(params) == bytemuck::bytes_of(&pilot.params);
        if let Some((_, survey)) = last().as_ref().filter(|(params, _)| is_same(params)) {
            return survey.clone();
        }
        let survey = cpu.pool().install(|| Self::make(cpu.simd, &pilot)).map(Arc::new);
        *last() = Some((pilot.params, survey.clone()));
        survey
    }

    fn make(simd: Simd, pilot: &Launch) -> Option<Self> {
        let (world, view) = (pilot.world, View::of(simd, pilot)?);
        // Emitters that are not listed send no photons, so paths must carry all of them.
        let ceiling = if world.lights.is_partial {
            f32::MAX
        } else {
            CEILING * view.radiance.max(world.environment_radiance)
        };
        let sources =
            Source::all(pilot, ceiling, || once(&world.surveys.targets, || targets::find(world)).clone());
        let mut beams = Some(Beams::new(&sources, &mut [])).filter(|beams| !beams.0.is_empty())?;
        let importance = view.importance();
        let (mut share, mut rays_of_a_photon, mut landings_of_a_photon) = (0.0, 0.0, 0.0);
        let (mut is_needed, last) = (false, PILOT_PHOTONS.len() - 1);
        for (volley, photons) in PILOT_PHOTONS.into_iter().enumerate() {
            let ends = &beams.ends(photons);
            let (landings, rays) = Volley {
                simd,
                launch: pilot,
                sources: &sources,
                beams: &beams,
                ends,
                ceiling,
                seed: volley as u32,
            }
            .shoot(Watch::telling(&|_| {}));
            let (landings, photons) = (landings.concat(), f64::from(ends[ends.len() - 1]));
            let (mut samples, [seen, around]) = weigh(&landings, &importance, &beams, ends);
            let radiance = f64::from(view.radiance) + seen.radiance;
            let variance = |own: &Yield| own.variance / (radiance * radiance);
            is_needed |= variance(&seen) > WORST_VARIANCE || around.variance.is_infinite();
            // The first volleys may land around what is seen, and not yet on it.
            let is_hopeful = volley < last && 200.0 * variance(&seen).max(variance(&around)) > WORST_VARIANCE;
            if !is_needed && !is_hopeful {
                return None;
            }
            share = seen.radiance / radiance.max(f64::MIN_POSITIVE);
            (rays_of_a_photon, landings_of_a_photon) =
                (rays as f64 / photons, landings.len() as f64 / photons);
            beams = Beams::new(&sources, &mut samples);
        }
        // The beams have become better since.
        landings_of_a_photon = 1.25 * landings_of_a_photon + 0.01;
        Some(Self { view, sources, beams, ceiling, share, rays_of_a_photon, landings_of_a_photon })
    }

    /// From 0 to 1. A small or faint caustic needs far fewer photons than a large one.
    pub fn effort(&self) -> f64 {
        let root = (self.share / FULL_SHARE).sqrt();
        (root * root.sqrt()).clamp(0.01, 1.0)
    }

    pub fn photons_for_a_sample(&self) -> f64 {
        RAYS_FOR_A_SAMPLE / self.rays_of_a_photon.max(1.0) * self.effort()
    }

    /// As in `Caustics`.
    pub fn coarse_pmf(&self) -> f32 {
        (self.share / f64::from(view::INDIRECT_WEIGHT) / FULL_SHARE).clamp(1.0 / 16.0, 1.0) as f32
    }
}

/// Also returns the yields of what is seen, and of the halo around it.
fn weigh(
    landings: &[Landing],
    importance: &Importance,
    beams: &Beams,
    ends: &[u32],
) -> (Vec<Sample>, [Yield; 2]) {
    let weights = |&Landing { position, is_volume, .. }: &Landing| {
        // A path's weight has the albedo of its medium in it already.
        let reflectance = if is_volume { 0.25 / PI } else { USUAL_ALBEDO / PI };
        [importance.at(position, is_volume).into(), importance.halo_at(position, is_volume)]
            .map(|own| own * reflectance)
    };
    let weights: Vec<_> = landings.par_iter().with_min_len(1024).map(weights).collect();
    let (mut samples, mut yields) = (Vec::new(), [(); 2].map(|()| Yield::default()));
    for (landing, weights) in landings.iter().zip(weights) {
        let (beam, radiances) =
            (landing.beam as usize, weights.map(|weight| weight * f64::from(landing.power)));
        let photons = ends[beam] - beam.checked_sub(1).map_or(0, |before| ends[before]);
        let (beam, across) = (beams.0[beam], landing.across);
        let density = f64::from(photons) / f64::from(beam.side * beam.side);
        samples.push(Sample { beam, across, density, radiance: radiances[0] + radiances[1] });
        for (own, radiance) in yields.iter_mut().zip(radiances).filter(|&(_, radiance)| radiance > 0.0) {
            own.radiance += radiance;
            own.variance += radiance * f64::from(landing.firefly) * USUAL_ALBEDO;
        }
    }
    samples.sort_by_key(|sample| (sample.beam.source, sample.beam.target));
    (samples, yields)
}
