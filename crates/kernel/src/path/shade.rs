//! What happens to a batch of paths at their vertices: they gather emission, weigh their shadow rays, and scatter.

use super::aov::Guides;
use super::roulette::Prospect;
use super::scatter::Scattering;
use super::{Bounces, NextEvent, Packet, Paths, Vertices, history};
use crate::bsdf::{self, Bsdf, ClosureSetup, Closures, Tiers};
use crate::counting::{self, Stage};
use crate::data::Globals;
use crate::guiding::Mixture;
use crate::layout::{feature, tier};
use crate::lights::tree::RootWeights;
use crate::lights::{LightSampleContext, emitter, share_below};
use crate::material::{MaterialEval, TexturedValues};
use crate::math::flag;
use crate::params::mode;
use crate::ray::{Hit, OFF};
use crate::simd::{Float, Lanes, Mask, Scalar, Uint, Vector, gather};
use crate::{in_lanes, warp};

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
        mut bounces: Option<&mut Bounces>,
    ) {
        let Self { globals: Globals { lanes, data, params }, vertices } = *self;
        in_lanes!(lanes, {
            let mut closures = Closures::empty(lanes);
            let mut lit_kinds = 0;
            for packet in vertices.packets() {
                let at = packet.at();
                // A path with no bounce left may still go straight through glass.
                let goes_on = packet.scatters(lanes).any()
                    || (packet.features & feature::GLASS != 0 && params.has(mode::PATH));
                let glows =
                    packet.features & (feature::EMITS | feature::UNLIT) != 0 && !params.has(mode::PHOTONS);
                if !goes_on && !glows && guides.is_none() {
                    paths.rays.t_max.store(at, Float::splat(lanes, OFF));
                    continue;
                }
                let material = vertices.material(lanes, data, packet, textured);
                counting::step(Stage::Materials, at, material.active);
                let color = self.base_color(packet, &material);
                if glows {
                    self.add_emission(paths, packet, &material, &color);
                }
                let geometry = vertices.geometry(lanes, paths, at);
                let normal = bsdf::shading_normal(&material, &geometry);
                if let Some(guides) = &mut guides {
                    self.record_guides(*guides, paths, &material, at, [color, normal]);
                }
                if !goes_on {
                    paths.rays.t_max.store(at, Float::splat(lanes, OFF));
                    continue;
                }
                let setup = ClosureSetup {
                    material: &material,
                    geometry: &geometry,
                    albedos: data.albedos,
                    base_color: color.only(!material.own_features.has(feature::UNLIT)),
                    normal,
                    interface: vertices.interface(lanes, data, packet),
                    is_for_photons: params.has(mode::PHOTONS),
                };
                let (mut mixture, mut prospect) = (None, None);
                if params.has(mode::PATH_GUIDING) {
                    prospect = Some(self.prospect(paths, packet, &{ color }));
                    let position = vertices.position.load(lanes, at);
                    mixture = Some(Mixture::new(data, vertices.cell.packet(at), position, material.active));
                }
                let (bsdf, prospect) =
                    (&Bsdf::new(setup, &mut closures, mixture.as_ref()), prospect.as_ref());
                lit_kinds |= self.weigh_shadow_rays(paths, next_event, bsdf, prospect, packet);
                let scattering =
                    Scattering { bsdf, color, prospect, u_roulette: next_event.u_roulette.load(lanes, at) };
                self.scatter(paths, packet, &material, scattering, bounces.as_deref_mut());
            }
            next_event.retain(lit_kinds);
        });
    }

    #[inline(always)]
    pub(super) fn base_color(&self, packet: &Packet, material: &MaterialEval<L>) -> Vector<L> {
        let color = material.vector(|values| values.color);
        if packet.tinted { color * self.vertices.tint.load(self.globals.lanes, packet.at()) } else { color }
    }

    #[inline(always)]
    fn record_guides(
        &self,
        guides: &mut impl Guides,
        paths: &Paths,
        material: &MaterialEval<L>,
        at: usize,
        [color, normal]: [Vector<L>; 2],
    ) {
        let (lanes, is_seen) =
            (self.globals.lanes, material.active & !material.own_features.has(feature::BOUNDARY));
        let is_first = is_seen & paths.history.load(lanes, at).has(history::UNTOUCHED);
        for lane in is_first.indices() {
            guides.set_first_hit(paths.rays.source.get(at + lane), color.lane(lane), normal.lane(lane));
        }
        let seeks = is_seen & paths.history.load(lanes, at).has(history::SEEKS_GUIDES);
        let albedo = color.where_else(is_first, color * paths.throughput.load(lanes, at).min(1.0));
        for lane in (is_first | seeks).indices() {
            guides.set_guides(paths.rays.source.get(at + lane), albedo.lane(lane), normal.lane(lane));
        }
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn add_emission(
        &self,
        paths: &mut Paths,
        packet: &Packet,
        material: &MaterialEval<L>,
        color: &Vector<L>,
    ) {
        let Self { globals: Globals { lanes, data, params }, vertices } = *self;
        in_lanes!(lanes, {
            let (at, features) = (packet.at(), material.own_features);
            let bsdf_pdf = paths.bsdf_pdf.load(lanes, at);
            let shines = features.has(feature::EMITS)
                & (vertices.side.load(lanes, at).is_negative() | features.has(feature::DOUBLE_SIDED))
                & !Mask::from_bits(lanes, packet.exits);
            let time = paths.time(self.globals, at);
            let [light_pdf] = gather(
                lanes,
                (shines & bsdf_pdf.gt(0.0)).bits(),
                #[inline(always)]
                |lane| {
                    let (ray, one) = (at + lane, Scalar::default());
                    let (hit, passed) = (paths.hit(ray), paths.passed.load(one, ray));
                    let context = LightSampleContext {
                        position: paths.rays.load(one, ray).at(-passed).lane(0),
                        normal: paths.context_normal.get(ray),
                    };
                    let hit = Hit { t: hit.t + passed.lane(0), ..hit };
                    let mut root_weights = None;
                    if params.has(mode::PATH_GUIDING) {
                        let [low, high] = *data.root_weights.at(paths.context_cell.get(ray));
                        root_weights = Some(RootWeights([Uint::splat(one, low), Uint::splat(one, high)]));
                    }
                    [emitter::pdf(
                        lanes,
                        data,
                        hit,
                        context,
                        root_weights,
                        vertices.side.get(ray),
                        time.map(|time| time.lane(lane)),
                    )]
                },
            );
            let emission = material.vector(|values| values.emission);
            let mut weight = warp::power_heuristic(bsdf_pdf, light_pdf);
            if let Some(ceiling) = paths.ceiling(lanes, at, params) {
                // No photon leaves an emitter with alpha.
                weight = weight
                    * features.has(feature::ALPHA_TEST).select(1.0, share_below(emission.mean(), ceiling));
            }
            let unlit = features.has(feature::UNLIT);
            let light = color.where_else(unlit, emission * weight)
                * paths.colored_throughput(data, at, Mask::splat(lanes, false));
            paths.add_light(at, shines | unlit, light, params);
        });
    }

    /// Returns a bit for each kind that still has a ray on.
    #[inline(always)]
    fn weigh_shadow_rays(
        &self,
        paths: &Paths,
        next_event: &mut NextEvent,
        bsdf: &Bsdf<L>,
        prospect: Option<&Prospect<L>>,
        packet: &Packet,
    ) -> u32 {
        let (Globals { lanes, data, params }, at) = (self.globals, packet.at());
        // So that a path which ends here is the likelier to get its shadow rays.
        let u_thinning = next_event.u_roulette.load(lanes, at).complement();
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
            let mut tiers = None;
            if params.has(mode::CAUSTICS) {
                tiers = Some(Tiers {
                    least: shadows.least_tier.load(lanes, at),
                    most: Uint::splat(lanes, tier::ROUGH),
                });
            }
            let [all, rougher] = bsdf.evaluate(wi, tiers);
            let mut f = all.f;
            if tiers.is_some() {
                f = (all.f - rougher.f).scale_add(shadows.sharper_share.load(lanes, at), rougher.f);
            }
            let mis_weight = warp::power_heuristic(shadows.pdf.load(lanes, at), all.pdf);
            let mut disperses = Mask::splat(lanes, false);
            if packet.disperses != 0 {
                disperses = Mask::from_bits(lanes, packet.disperses) & self.vertices.lit_from_behind(at, wi);
            }
            let mut light = shadows.light.load(lanes, at)
                * (f * mis_weight)
                * paths.colored_throughput(data, at, disperses);
            if let Some(prospect) = prospect {
                light = prospect.thin(kind, light, u_thinning);
            }
            let adds = on & light.mean().gt(0.0);
            shadows.light.store(at, light);
            shadows.rays.t_max.store(at, adds.select(t_max, OFF));
            lit_kinds |= flag(adds.any(), 1 << kind);
        }
        lit_kinds
    }
}
