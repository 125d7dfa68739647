//! Samples lamps along rays in fog, at points that crowd towards the lamp (Kulla and Fajardo 2012).
//!
//! A collision samples lamps too, and the two are weighed by the pdfs of their distances. The lamp's pmf is left out of
//! that, since neither knows the other's.

use core::f32::consts::TAU;

use super::boundary::transmittance;
use super::flight::{Layers, may_sample_lamps};
use super::{NextEvent, Paths, ShadowKind};
use crate::data::{Globals, KernelData};
use crate::in_lanes;
use crate::layout::{WIDTH, feature, volume};
use crate::lights::{LightSampleContext, emitter, tree};
use crate::params::mode;
use crate::ray::{OFF, Ray};
use crate::sampler::Dimension;
use crate::shapes::object;
use crate::simd::{Float, Lanes, Mask, Uint, Vector, gather};
use crate::volume::phase::HenyeyGreenstein;
use crate::warp;

/// In mean free paths. Further along a ray, lamps are sampled only where it collides.
const REACH: f32 = 8.0;

/// Distances along a ray that are even in the angle seen from a lamp.
#[derive(Clone, Copy)]
pub struct Equiangular<L: Lanes> {
    /// Where the ray is nearest to the lamp, and how far away it is then.
    along: Float<L>,
    height: Float<L>,
    length: Float<L>,
    /// In turns.
    angle: Float<L>,
}

impl<L: Lanes> Equiangular<L> {
    /// The square of the lamp's size, `softening`, keeps it from seeming nearer than that.
    #[inline(always)]
    pub fn new(ray: &Ray<L>, length: Float<L>, center: Vector<L>, softening: Float<L>) -> Self {
        let towards = center - ray.origin;
        let along = towards.dot(ray.direction);
        let across = ray.direction.scale_add(-along, towards);
        let squared = (across.dot(across) + softening).max(along.mul_add(along * 1e-10, 1e-24));
        let height = squared.sqrt();
        Self {
            along,
            height,
            length,
            angle: (height * length).angle_over(along.mul_add(along - length, squared)),
        }
    }

    #[inline(always)]
    pub fn sample(&self, u: Float<L>) -> Float<L> {
        let (Self { along, height, .. }, [cosine, sine]) = (*self, (u * self.angle).cos_sin());
        let t = height.mul_add(height, along * along) * sine / height.mul_add(cosine, along * sine);
        t.gt(0.0).select(t.min(self.length), 0.0)
    }

    #[inline(always)]
    pub fn pdf(&self, t: Float<L>) -> Float<L> {
        let squared = (t - self.along).mul_add(t - self.along, self.height * self.height);
        (self.height / (self.angle * TAU * squared).max(1e-30)).only(t.le(self.length))
    }

    /// Towards these `emitters`, for a ray that is `length` long.
    #[inline(always)]
    fn towards(
        data: &KernelData,
        emitters: Uint<L>,
        active: Mask<L>,
        ray: &Ray<L>,
        length: Float<L>,
    ) -> Self {
        let emitters = emitters.to_array();
        let lamp = gather(
            length.lanes(),
            active.bits(),
            #[inline(always)]
            |lane| {
                let place = data.emitters.at(emitters[lane]).parent;
                let bounds = data.light_child(place / WIDTH as u32, place as usize % WIDTH).bounds;
                [bounds.center[0], bounds.center[1], bounds.center[2], bounds.softening]
            },
        );
        Self::new(ray, length, Vector::at(&lamp, 0), lamp[3])
    }
}

#[inline(always)]
fn reach<L: Lanes>(length: Float<L>, extinction: Float<L>) -> Float<L> {
    length.min(extinction.recip() * REACH).min(1e15)
}

/// About that of a collision.
#[inline(always)]
fn flight_pdf<L: Lanes>(t: Float<L>, extinction: Float<L>) -> Float<L> {
    extinction * (extinction * t).decay()
}

/// The MIS weight of the `emitters` that the vertices at `at` have picked. It is 1 but for collisions in fog.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub(super) fn collision_weight<L: Lanes>(
    data: &KernelData,
    paths: &Paths,
    at: usize,
    &emitters: &Uint<L>,
    found: Mask<L>,
) -> Float<L> {
    let lanes = found.lanes();
    in_lanes!(lanes, {
        let (ids, length) = (paths.hits.object.load(lanes, at), paths.hits.v.load(lanes, at));
        let (shared, volumes) =
            (found & object::are(ids, object::COLLISION) & length.gt(0.0), paths.hits.object.packet(at));
        if !shared.any() {
            return length.like(1.0);
        }
        let extinction = gather(
            lanes,
            shared.bits(),
            #[inline(always)]
            |lane| data.volumes.at(object::index(volumes[lane])).extinction,
        );
        let (extinction, t) = (Vector::at(&extinction, 0).mean(), paths.rays.t_max.load(lanes, at));
        let other = Equiangular::towards(
            data,
            emitters,
            shared,
            &paths.rays.load(lanes, at),
            reach(length, extinction),
        );
        shared.select(warp::power_heuristic(flight_pdf(t, extinction), other.pdf(t)), 1.0)
    })
}

impl NextEvent {
    /// Makes the shadow rays of the kind `Segment`, with their whole weight, and says whether any is on. The rays of
    /// `paths` must have been traced, and not yet have collided.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn sample_segments<L: Lanes>(&mut self, globals: Globals<L>, paths: &Paths) -> bool {
        let Globals { lanes, data, params } = globals;
        if data.light_node_count() == 0 || params.has(mode::PHOTONS | mode::CENTRED) {
            return false;
        }
        in_lanes!(lanes, {
            let (shadows, mut any) = (self.rays(ShadowKind::Segment as usize), false);
            shadows.rays.switch_off(lanes, paths.rays.len());
            for at in paths.rays.packets::<L>() {
                let t_max = paths.rays.t_max.load(lanes, at);
                let on = t_max.ge(0.0) & paths.depth(lanes, at).signed_lt(params.bounces);
                let mut layers = Layers::new(globals, paths, at, on);
                while let Some((index, segment)) = layers.next(t_max) {
                    let (fog, active) = (data.volumes.at(index), may_sample_lamps(&segment));
                    if layers.level > 0 || fog.flags & volume::FOG == 0 || !active.any() {
                        continue;
                    }
                    let (sampler, ray) = (paths.samplers.load(lanes, at), segment.ray);
                    let (extinction, [u_lamp, u]) =
                        (Vector::splat(lanes, fog.extinction), sampler.get_2d(Dimension::Segment));
                    let length = reach(segment.end, extinction.mean());
                    let lamp =
                        tree::sample_along(data, &ray, length.min(extinction.mean().recip()), u_lamp, active);
                    if !lamp.found.any() {
                        continue;
                    }
                    let distances = Equiangular::towards(data, lamp.emitter, lamp.found, &ray, length);
                    let t = distances.sample(u);
                    let (origin, pdf) = (ray.at(t), distances.pdf(t));
                    let time = paths.time(globals, at);
                    let (sample, end) =
                        emitter::sample(data, &lamp, origin, sampler.get_2d(Dimension::SegmentLight), time);

                    // A scattered ray that hits the lamp is weighed against the pmf at its own origin.
                    let emitters = lamp.emitter.to_array();
                    let [pmf] = gather(
                        lanes,
                        sample.pdf.gt(0.0).bits(),
                        #[inline(always)]
                        |lane| {
                            let context =
                                LightSampleContext { position: origin.lane(lane), normal: [0.0; 3] };
                            [tree::pmf(lanes, data, emitters[lane], context, None)]
                        },
                    );
                    let g = t.like(data.materials.at(fog.material).mean_cosine);
                    let phase = HenyeyGreenstein { forward: ray.direction, g }.evaluate(sample.wi);
                    let weight = warp::power_heuristic(sample.pdf * pmf / lamp.pmf, phase)
                        * warp::power_heuristic(pdf, flight_pdf(t, extinction.mean()));
                    let mut light = sample.weight
                        * paths.colored_throughput(data, at, Mask::splat(lanes, false))
                        * (extinction * Vector::splat(lanes, fog.albedo) * (extinction * t).decay())
                        * (phase * weight / pdf);
                    if data.features & feature::ABSORBS != 0 {
                        light = light * transmittance(data, paths.media.current(lanes, at), t, active);
                    }
                    let (adds, (towards, t_max)) =
                        (lamp.found & light.mean().gt(0.0), Ray::between(origin, end));
                    shadows.rays.origin.store_where(at, active, origin);
                    shadows.rays.direction.store_where(at, active, towards.direction);
                    shadows.rays.t_max.store_where(
                        at,
                        active,
                        adds.select(t_max.only(sample.casts_shadows), OFF),
                    );
                    shadows.light.store_where(at, active, light);
                    any |= adds.any();
                }
                if data.features & feature::SOLID != 0 {
                    shadows.media.store(at, paths.media.load(lanes, at));
                }
            }
            any
        })
    }
}
