//! Traces photons, and lists where they land.

use glam::{Vec2, Vec3A};
use louver_kernel::data::KernelData;
use louver_kernel::layout::{Photon, feature, light, tier};
use louver_kernel::params::mode;
use louver_kernel::path::{Paths, Vertices, history};
use louver_kernel::ray::{ENDLESS, OFF};
use louver_kernel::shapes::object;
use louver_kernel::simd::{BATCH, Mask, Scalar, Simd};
use rayon::prelude::*;

use super::beams::Beams;
use super::seeds::{Draw, Seed};
use super::sources::{Emission, Source};
use crate::cpu::Surveyor;
use crate::{Launch, Watch};

/// The photons that a thread takes at a time.
const CHUNK: u32 = 2048;

/// A photon on a surface that has a rougher lobe than those on its way, or in a medium.
#[derive(Clone, Copy)]
pub struct Landing {
    pub position: [f32; 3],
    /// In a medium, it is over the coefficient of scattering.
    pub power: f32,
    pub is_volume: bool,
    pub photon: Photon,
    pub beam: u32,
    pub across: Vec2,
    /// The radiance that a path from here would bring back if it found this light; infinite if none can.
    pub firefly: f32,
}

pub struct Volley<'a> {
    pub simd: Simd,
    pub launch: &'a Launch<'a>,
    pub sources: &'a [Source],
    pub beams: &'a Beams,
    /// Of [`Beams::ends`].
    pub ends: &'a [u32],
    pub ceiling: f32,
    pub seed: u32,
}

/// What a batch knows of each photon, besides its path.
#[derive(Clone, Copy, Default)]
struct Flight {
    emission: Emission,
    beam: u32,
    across: Vec2,
    distance: f32,
    /// As in a landing, but for the throughput. It is known once the photon has scattered.
    firefly: Option<f32>,
}

impl Volley<'_> {
    /// The landings come in chunks, in an order that no thread count changes. Also returns the number of rays. It runs
    /// on the current rayon pool.
    pub fn shoot(&self, watch: Watch) -> (Vec<Vec<Landing>>, u64) {
        let mut launch = Launch { photons: None, ..self.launch.clone() };
        launch.params.flags = mode::PATH | mode::PHOTONS | launch.params.flags & mode::MOTION;
        // The last bounce is that of the path which gathers them.
        launch.params.bounces -= 1;
        let count = self.ends.last().map_or(0, |&end| end);
        let chunks = (0..count.div_ceil(CHUNK)).into_par_iter().filter(|_| !watch.is_cancelled());
        let (landings, rays): (Vec<_>, Vec<_>) = chunks
            .map_init(
                || Surveyor::new(self.simd, &launch),
                |surveyor, chunk| self.chunk(surveyor, chunk * CHUNK..count.min((chunk + 1) * CHUNK)),
            )
            .unzip();
        (landings, rays.into_iter().sum())
    }

    fn chunk(&self, surveyor: &mut Surveyor, photons: std::ops::Range<u32>) -> (Vec<Landing>, u64) {
        let (mut landings, mut rays, data) = (Vec::new(), 0, surveyor.data());
        let mut flights = Vec::with_capacity(BATCH);
        let first_of = |index: usize| index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let mut index = self.ends.partition_point(|&end| end <= photons.start);
        let seed = |photon: u32| {
            index += usize::from(photon == self.ends[index]);
            Seed::new(index as u32, photon - first_of(index))
        };
        let mut seeds: Vec<_> = photons.map(seed).collect();
        let needs_sky =
            seeds.iter().any(|seed| self.sources[self.beams.0[seed.beam as usize].source as usize].has_sky());
        self.simd.dispatch(Draw { seeds: &mut seeds, data: &data, seed: self.seed, needs_sky });

        let mut seeds = seeds.iter();
        while seeds.len() > 0 {
            let paths = surveyor.paths();
            flights.clear();
            while flights.len() < BATCH
                && let Some(seed) = seeds.next()
            {
                let (index, beam) = (seed.beam as usize, self.beams.0[seed.beam as usize]);
                let (source, across) =
                    (&self.sources[beam.source as usize], beam.corner + seed.within_beam * beam.side);
                let Some(mut emission) =
                    source.emit((self.launch, &data), (beam.target as usize, across), seed, self.ceiling)
                else {
                    continue;
                };
                emission.power *= beam.side * beam.side / (self.ends[index] - first_of(index)) as f32;
                let at = flights.len();
                paths.begin(&data, at, seed.sampler(), 0, source.media);
                paths.rays.origin.set(at, emission.origin.into());
                paths.rays.direction.set(at, emission.direction.into());
                paths.rays.t_max.set(at, ENDLESS);
                flights.push(Flight { emission, beam: index as u32, across, ..Flight::default() });
            }
            paths.rays.set_len(flights.len());
            (flights.len()..BATCH).for_each(|at| paths.rays.t_max.set(at, OFF));
            rays += flights.len() as u64;
            rays += surveyor.follow(&mut |paths: &Paths, vertices: &Vertices| {
                for ray in 0..paths.rays.len() {
                    landings.extend(
                        flights[paths.rays.source.get(ray) as usize].land(&data, paths, vertices, ray),
                    );
                }
            });
        }
        landings.shrink_to_fit();
        (landings, rays)
    }
}

impl Flight {
    #[inline]
    fn land(&mut self, data: &KernelData, paths: &Paths, vertices: &Vertices, ray: usize) -> Option<Landing> {
        let (one, emission, before) = (Scalar::default(), &self.emission, self.distance);
        let (depth, roughest) = (paths.depth(one, ray).lane(0), paths.history.get(ray) & history::TIER);
        self.distance += paths.rays.t_max.get(ray);
        if depth == 0 {
            return None;
        }
        let firefly = *self.firefly.get_or_insert_with(|| {
            // A shadow ray finds the light from any lobe but a delta, and brings back at most that lobe's peak.
            let alpha =
                tier::ALPHAS.get((roughest as usize).wrapping_sub(1)).map_or(0.0, |alpha| alpha / 2.0);
            let irradiance = emission.strength / if emission.is_distant { 1.0 } else { before * before };
            emission.radiance.min(irradiance / (4.0 * std::f32::consts::PI * alpha * alpha))
        });
        if data.materials.at(vertices.material.get(ray)).features & (feature::DELTA | feature::UNLIT) != 0 {
            return None;
        }
        let throughput = Vec3A::from(paths.colored_throughput(data, ray, Mask::splat(one, false)).lane(0));
        let mut color = emission.power * throughput;
        if let Some((flags, extent)) = emission.fading {
            let squared = self.distance * self.distance;
            let spread = if flags & light::INVERSE_SQUARE != 0 { 1.0 } else { squared };
            color *= spread * (1.0 - (squared * extent).powi(2)).max(0.0);
        }
        let hit = paths.hit(ray);
        let is_volume = object::is(hit.object, object::COLLISION);
        if is_volume {
            let volume = data.volumes.at(object::index(hit.object));
            color /= (Vec3A::from(volume.extinction) * Vec3A::from(volume.albedo) * hit.u)
                .max(Vec3A::splat(1e-20));
        }
        let power = color.element_sum() / 3.0;
        power.is_normal().then(|| Landing {
            position: vertices.position.get(ray),
            power,
            is_volume,
            photon: Photon {
                wi: (-Vec3A::from(paths.rays.direction.get(ray))).into(),
                normal: vertices.geometric_normal.get(ray),
                color: (color / power).into(),
                history: depth * Photon::DEPTH + roughest,
            },
            beam: self.beam,
            across: self.across,
            firefly: firefly * throughput.element_sum() / 3.0,
        })
    }
}
