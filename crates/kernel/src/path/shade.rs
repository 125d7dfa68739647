//! What happens to a batch of paths at their vertices: they gather emission, weigh their shadow rays, and scatter.

use super::aov::Guides;
use super::{NextEvent, Packet, Paths, Vertices};
use crate::bsdf::{self, Bsdf, ClosureSetup, Closures};
use crate::counting::{self, Stage};
use crate::data::Globals;
use crate::layout::feature;
use crate::lights::{LightSampleContext, emitter};
use crate::material::{MaterialEval, TexturedValues};
use crate::math::{NONE, flag};
use crate::ray::{ENDLESS, OFF, Ray};
use crate::sampler::Dimension;
use crate::simd::{Float, Keys, Lanes, Mask, Uint, Vector, gather};
use crate::{in_lanes, warp};

/// A path whose throughput falls below this goes on only by Russian roulette, and is then raised to it.
const ROULETTE_LEVEL: f32 = 0.35;
/// The first depth at whose vertex a path may end by chance.
const ROULETTE_DEPTH: u32 = 1;

#[derive(Clone, Copy)]
pub struct Shader<'a, L> {
    pub globals: Globals<'a, L>,
    pub vertices: &'a Vertices,
}

impl<L: Lanes> Shader<'_, L> {
    /// Afterwards each path has its next ray, which is off if it has ended. The lights must have been sampled.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn shade(
        &self,
        paths: &mut Paths,
        textured: &mut TexturedValues,
        next_event: &mut NextEvent,
        mut guides: Option<&mut impl Guides>,
    ) {
        let Self { globals: Globals { lanes, data, .. }, vertices } = *self;
        in_lanes!(lanes, {
            let mut closures = Closures::empty(lanes);
            let mut lit_kinds = 0;
            for packet in vertices.packets() {
                let at = packet.at();
                let scatters = packet.scatters(lanes).any();
                let glows = packet.features & (feature::EMITS | feature::UNLIT) != 0;
                if !scatters && !glows && guides.is_none() {
                    paths.rays.t_max.store(at, Float::splat(lanes, OFF));
                    continue;
                }
                let material = vertices.material(lanes, data, packet, textured);
                counting::step(Stage::Materials, at, material.active);
                let mut color = material.vector(|values| values.color);
                if packet.tinted {
                    color = color * vertices.tint.load(lanes, at);
                }
                if data.features & feature::ABSORBS != 0 {
                    self.absorb(paths, &material, at);
                }
                if glows {
                    self.add_emission(paths, &material, at, &color);
                }
                let geometry = vertices.geometry(lanes, paths, at);
                let normal = bsdf::shading_normal(&material, &geometry);
                if let Some(guides) = &mut guides {
                    for lane in (material.active & paths.depth(lanes, at).eq(0)).indices() {
                        guides.record(paths.rays.source.get(at + lane), color.lane(lane), normal.lane(lane));
                    }
                }
                if !scatters {
                    paths.rays.t_max.store(at, Float::splat(lanes, OFF));
                    continue;
                }
                let base_color = color.only(!material.own_features.has(feature::UNLIT));
                let setup = ClosureSetup {
                    material: &material,
                    geometry: &geometry,
                    albedos: data.albedos,
                    base_color,
                    normal,
                };
                let bsdf = Bsdf::new(setup, &mut closures);
                lit_kinds |= self.weigh_shadow_rays(paths, next_event, &bsdf, at);
                self.scatter(paths, packet, &material, &bsdf, next_event.u_roulette.load(lanes, at));
            }
            next_event.retain(lit_kinds);
        });
    }

    /// By Beer and Lambert's law, through `medium` in the lanes that are `inside` one.
    #[inline(always)]
    fn transmittance(&self, medium: Uint<L>, inside: Mask<L>, distance: Float<L>) -> Vector<L> {
        let Globals { lanes, data, .. } = self.globals;
        let media = medium.to_array();
        let [r, g, b] = Keys::new(lanes, &media, inside)
            .fetch(lanes, &media, |index| data.materials.at(index).absorption);
        let left = Vector::new((r * distance).decay(), (g * distance).decay(), (b * distance).decay());
        left.where_else(inside, Vector::grey(distance.like(1.0)))
    }

    /// Dims the paths whose rays ran through a solid.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn absorb(&self, paths: &mut Paths, material: &MaterialEval<L>, at: usize) {
        let lanes = self.globals.lanes;
        in_lanes!(lanes, {
            // A ray that meets the back of a solid was in it, even if it never came in.
            let leaves =
                material.own_features.has(feature::SOLID) & !self.vertices.side.load(lanes, at).is_negative();
            let medium =
                leaves.select_uint(self.vertices.material.load(lanes, at), paths.media.innermost(lanes, at));
            let inside = material.active & !medium.eq(NONE);
            if inside.any() {
                let left = self.transmittance(medium, inside, paths.rays.t_max.load(lanes, at));
                paths.throughput.store(at, paths.throughput.load(lanes, at) * left);
            }
        });
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn add_emission(&self, paths: &mut Paths, material: &MaterialEval<L>, at: usize, color: &Vector<L>) {
        let Self { globals: Globals { lanes, data, params }, vertices } = *self;
        in_lanes!(lanes, {
            let features = material.own_features;
            let bsdf_pdf = paths.bsdf_pdf.load(lanes, at);
            let shines = features.has(feature::EMITS)
                & (vertices.side.load(lanes, at).is_negative() | features.has(feature::DOUBLE_SIDED));
            let [light_pdf] = gather(
                lanes,
                (shines & bsdf_pdf.gt(0.0)).bits(),
                #[inline(always)]
                |lane| {
                    let ray = at + lane;
                    let context = LightSampleContext {
                        position: paths.rays.origin.get(ray),
                        normal: paths.context_normal.get(ray),
                    };
                    [emitter::pdf(lanes, data, paths.hit(ray), context, vertices.side.get(ray))]
                },
            );
            let emitted =
                material.vector(|values| values.emission) * warp::power_heuristic(bsdf_pdf, light_pdf);
            let unlit = features.has(feature::UNLIT);
            let light = color.where_else(unlit, emitted) * paths.throughput.load(lanes, at);
            paths.add_light(at, shines | unlit, light, params);
        });
    }

    /// Returns a bit for each kind that still has a ray on.
    #[inline(always)]
    fn weigh_shadow_rays(&self, paths: &Paths, next_event: &mut NextEvent, bsdf: &Bsdf<L>, at: usize) -> u32 {
        let Globals { lanes, data, .. } = self.globals;
        let mut lit_kinds = 0;
        for kind in next_event.pending() {
            let shadows = next_event.rays(kind);
            let t_max = shadows.rays.t_max.load(lanes, at);
            let on = t_max.ge(0.0);
            if !on.any() {
                continue;
            }
            counting::step(Stage::Lighting, at, on);
            let wi = shadows.rays.direction.load(lanes, at);
            let eval = bsdf.evaluate(wi);
            let mis_weight = warp::power_heuristic(shadows.pdf.load(lanes, at), eval.pdf);
            let mut light =
                shadows.light.load(lanes, at) * (eval.f * mis_weight) * paths.throughput.load(lanes, at);
            if data.features & feature::ABSORBS != 0 {
                let medium = paths.media.innermost(lanes, at);
                let stays =
                    on & t_max.lt(ENDLESS) & !medium.eq(NONE) & !self.vertices.lit_from_behind(at, wi);
                if stays.any() {
                    light = light * self.transmittance(medium, stays, t_max);
                }
            }
            let adds = on & light.mean().gt(0.0);
            shadows.light.store(at, light);
            shadows.rays.t_max.store(at, adds.select(t_max, OFF));
            lit_kinds |= flag(adds.any(), 1 << kind);
        }
        lit_kinds
    }

    #[inline(always)]
    fn scatter(
        &self,
        paths: &mut Paths,
        packet: &Packet,
        material: &MaterialEval<L>,
        bsdf: &Bsdf<L>,
        u_roulette: Float<L>,
    ) {
        let Self { globals: Globals { lanes, .. }, vertices } = *self;
        let at = packet.at();
        let sampler = paths.samplers.load(lanes, at);
        let solid = material.having(feature::SOLID);
        let u_fresnel = if solid.is_some() { sampler.get_1d(Dimension::Fresnel) } else { u_roulette };
        let (sample, pdf) = bsdf.sample(sampler.get_2d(Dimension::Bsdf), u_fresnel);
        if let Some(solid) = solid {
            let from_outside = vertices.side.load(lanes, at).is_negative();
            let medium = vertices.material.load(lanes, at);
            paths.media.enter(at, solid & sample.transmits & from_outside, medium);
            paths.media.leave(at, solid & sample.transmits & !from_outside, medium);
        }

        let depth = paths.depth(lanes, at);
        let throughput = paths.throughput.load(lanes, at) * sample.weight;
        // What refraction takes from radiance on the way in, it gives back on the way out.
        let worth = throughput.max_component() * paths.media.innermost(lanes, at).eq(NONE).select(1.0, 2.0);
        let survival = depth.signed_lt(ROULETTE_DEPTH).select(1.0, (worth * ROULETTE_LEVEL.recip()).min(1.0));
        let alive = packet.scatters(lanes) & sample.valid & worth.gt(0.0) & u_roulette.lt(survival);
        counting::step(Stage::Scattering, at, alive);
        let ray =
            Ray { origin: vertices.spawn_origin(packet, sample.wi, sample.transmits), direction: sample.wi };
        paths.rays.store(at, ray, alive.select(ENDLESS, OFF));
        paths.throughput.store(at, throughput * survival.recip());
        paths.bsdf_pdf.store(at, pdf);
        paths.context_normal.store(at, vertices.context_normal.load(lanes, at));
        paths.samplers.depth.store(at, depth + 1);
    }
}
