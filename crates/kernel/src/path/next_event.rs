//! Next-event estimation. Each vertex gets a shadow ray to an emitter, one to a sun and one to the environment.
//!
//! Choosing among the three would need to know which is blocked, as a sun is indoors. Where there are photons, one
//! of them is a fourth sample, whose ray has no length.

use bytemuck::Zeroable;

use super::equiangular::collision_weight;
use super::media::MediumStack;
use super::{Packet, Paths, Vertices, history};
use crate::counting::{self, Stage};
use crate::data::Globals;
use crate::layout::{feature, tier};
use crate::lights::photons::{self, Receiver};
use crate::lights::tree::RootWeights;
use crate::lights::{LightSample, LightSampleContext, emitter, environment, share_below, sun, tree};
use crate::math::NONE;
use crate::params::mode;
use crate::ray::{ENDLESS, OFF, Ray, Rays};
use crate::sampler::Dimension;
use crate::simd::{Column, Column3, Float, Lanes, Mask, Uint, Vector, gather, set_bits};
use crate::{ON_GPU, in_lanes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ShadowKind {
    Emitter,
    Sun,
    Environment,
    /// The ray that the shadow catcher scatters.
    Scattered,
    Photon,
    /// To an emitter, from a point along the path's ray.
    Segment,
}

impl ShadowKind {
    pub const COUNT: usize = 6;
}

/// A shadow ray for each path.
#[derive(Zeroable)]
pub struct ShadowRays {
    pub rays: Rays,
    /// At first the radiance over the pdf; after shading, what it adds to the path.
    pub light: Column3,
    pub(super) pdf: Column,
    /// Those that it starts in, if the scene has solids.
    pub(super) media: MediumStack,
    /// Where there are photons: the least tier that takes all of the light, and the share that sharper ones take.
    pub(super) least_tier: Column<u32>,
    pub(super) sharper_share: Column,
}

#[derive(Zeroable)]
pub struct NextEvent {
    /// By kind.
    all: [ShadowRays; ShadowKind::COUNT],
    /// A bit for each kind that has a ray on. The others mean nothing.
    pending: u32,
    /// Drawn with the choice of emitter: whether each path goes on.
    pub(super) u_roulette: Column,
    /// As in `SampledLight`. Only training reads it.
    pub branch: Column<u32>,
}

impl NextEvent {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.pending = 0;
    }

    /// The kinds that have rays on, as indices for [`Self::rays`]. A warp needs as many rounds of traversal as its
    /// busiest thread has of these.
    #[inline(always)]
    pub fn pending(&self) -> impl Iterator<Item = usize> + use<> {
        set_bits(self.pending)
    }

    /// Adds the rays that [`Self::sample_segments`] has made to those, for a device that traces all in one place.
    #[inline(always)]
    pub fn include_segments(&mut self) {
        self.pending |= 1 << ShadowKind::Segment as u32;
    }

    #[inline(always)]
    pub fn rays(&mut self, kind: usize) -> &mut ShadowRays {
        &mut self.all[kind % ShadowKind::COUNT]
    }

    /// Keeps only the kinds whose bits are set.
    #[inline(always)]
    pub(super) fn retain(&mut self, kinds: u32) {
        self.pending &= kinds;
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn sample_lights<L: Lanes>(&mut self, globals: Globals<L>, paths: &Paths, vertices: &Vertices) {
        let Globals { lanes, data, params } = globals;
        in_lanes!(lanes, {
            let has_emitters = data.light_node_count() > 0;
            let has_suns = !data.suns.is_empty();
            let has_environment = data.environment.cells[0] > 0;
            self.clear();
            for packet in vertices.packets() {
                let (at, active) = (packet.at(), packet.scatters(lanes));
                if !active.any() {
                    continue;
                }
                let sampler = paths.samplers.load(lanes, at);
                let [u_emitter, u_roulette] = sampler.get_2d(Dimension::LightChoice);
                self.u_roulette.store(at, u_roulette);
                let is_unlit =
                    packet.features & feature::BOUNDARY != 0 && vertices.are_boundaries(lanes, data, packet);
                if !(has_emitters || has_suns || has_environment) || params.has(mode::PHOTONS) || is_unlit {
                    continue;
                }
                counting::step(Stage::ShadowRays, at, active);
                let u = sampler.get_2d(Dimension::Light);
                let from = Origin { globals, paths, vertices, packet };
                if has_emitters
                    && let Some((sample, end)) = sample_emitter(&from, u, u_emitter, &mut self.branch)
                {
                    self.store(ShadowKind::Emitter, &from, &sample, Some(end));
                }
                if has_suns {
                    self.store(ShadowKind::Sun, &from, &sun::sample(data.suns, u), None);
                }
                if has_environment {
                    self.store(ShadowKind::Environment, &from, &environment::sample(data, u, active), None);
                }
                if params.has(mode::CAUSTICS) && !packet.is_catcher {
                    self.sample_photons(&from);
                }
            }
        });
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn sample_photons<L: Lanes>(&mut self, from: &Origin<L>) {
        let Origin { globals: Globals { lanes, data, params }, paths, vertices, packet } = *from;
        in_lanes!(lanes, {
            let (at, features) = (packet.at(), vertices.untextured(lanes, data, packet).own_features);
            let (sampler, caustics) = (paths.samplers.load(lanes, at), &params.caustics);
            let own_tier = paths.history.load(lanes, at) & history::TIER;
            let is_diffused = own_tier.eq(tier::ROUGH);
            let is_volume = features.has(feature::PHASE);
            let roots = is_volume.select_uint(
                is_diffused.select_uint(caustics.volume_roots[1], caustics.volume_roots[0]),
                is_diffused.select_uint(caustics.roots[1], caustics.roots[0]),
            );
            let pmf = is_diffused.select(caustics.coarse_pmf, 1.0);
            let depth_left = Uint::splat(lanes, params.bounces) - paths.depth(lanes, at) - 1;
            let active = packet.scatters(lanes)
                & !features.has(feature::DELTA | feature::UNLIT)
                & !roots.eq(NONE)
                & !depth_left.eq(0)
                & sampler.get_1d(Dimension::PhotonRoulette).lt(pmf);
            if !active.any() {
                return;
            }
            let receiver = Receiver {
                position: vertices.position.load(lanes, at),
                geometric_normal: vertices.geometric_normal.load(lanes, at),
                error: vertices.clearance.load(lanes, at),
                transmits: features.has(feature::TRANSMITS),
                is_volume,
                depth_left,
            };
            let (sample, photon_tier) =
                photons::sample(data, &receiver, roots, sampler.get_2d(Dimension::Photon), active);
            self.store(
                ShadowKind::Photon,
                from,
                &LightSample { weight: sample.weight * pmf.recip(), ..sample },
                None,
            );
            let shadows = &mut self.all[ShadowKind::Photon as usize];
            shadows
                .least_tier
                .store(at, photon_tier.signed_lt(own_tier).select_uint(own_tier, photon_tier + 1));
            shadows.sharper_share.store(at, Float::splat(lanes, 0.0));
        });
    }

    /// Without an `end`, the light is infinitely far away.
    #[inline(always)]
    pub(super) fn store<L: Lanes>(
        &mut self,
        kind: ShadowKind,
        from: &Origin<L>,
        sample: &LightSample<L>,
        end: Option<Vector<L>>,
    ) {
        let Origin { globals: Globals { lanes, data, params }, paths, vertices, packet } = *from;
        let at = packet.at();
        let mut wanted = packet.scatters(lanes) & sample.weight.mean().gt(0.0);
        let mut transmits = Mask::splat(lanes, false);
        if packet.features & feature::TRANSMITS != 0 {
            transmits = vertices.lit_from_behind(at, sample.wi);
            if kind == ShadowKind::Environment && !params.has(mode::SHOWS_ENVIRONMENT) {
                let is_glass = vertices.untextured(lanes, data, packet).own_features.has(feature::GLASS);
                wanted = wanted
                    & !(transmits & is_glass & paths.history.load(lanes, at).has(history::SEES_BACKGROUND));
            }
        }
        if !wanted.any() {
            return;
        }
        let shadows = &mut self.all[kind as usize];
        if self.pending & 1 << kind as u32 == 0 {
            self.pending |= 1 << kind as u32;
            shadows.rays.switch_off(lanes, paths.rays.len());
        }
        let mut ray =
            Ray { origin: vertices.spawn_origin(packet, sample.wi, transmits), direction: sample.wi };
        let mut t_max = Float::splat(lanes, ENDLESS);
        if let Some(end) = end {
            (ray, t_max) = Ray::between(ray.origin, end);
        }
        // Nothing is nearer than zero, so such a ray is neither blocked nor absorbed.
        shadows.rays.store(at, ray, wanted.select(t_max.only(sample.casts_shadows), OFF));
        shadows.light.store(at, sample.weight);
        shadows.pdf.store(at, sample.pdf);
        if data.features & feature::SOLID != 0 {
            let mut media = paths.media.load(lanes, at);
            if packet.features & feature::SOLID != 0 {
                media = vertices.beyond.load(lanes, at).where_else(transmits, media);
            }
            shadows.media.store(at, media);
        }
        if params.has(mode::CAUSTICS) {
            // A light that no ray can hit is above any ceiling. One that casts no shadows casts no caustics.
            let share =
                share_below(sample.weight.mean() * sample.pdf, sample.pdf.like(params.caustics.ceiling));
            shadows.sharper_share.store(at, sample.casts_shadows.select(share.only(sample.pdf.gt(0.0)), 1.0));
            shadows.least_tier.store(at, paths.history.load(lanes, at) & history::TIER);
        }
    }
}

/// Where a packet of shadow rays starts.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a, L> {
    pub globals: Globals<'a, L>,
    pub paths: &'a Paths,
    pub vertices: &'a Vertices,
    pub packet: &'a Packet,
}

#[inline(always)]
fn sample_emitter<L: Lanes>(
    from: &Origin<L>,
    [u, v]: [Float<L>; 2],
    u_emitter: Float<L>,
    branch: &mut Column<u32>,
) -> Option<(LightSample<L>, Vector<L>)> {
    let Origin { globals: globals @ Globals { lanes, data, params }, paths, vertices, packet } = *from;
    let (at, mut root_weights) = (packet.at(), None);
    if params.has(mode::PATH_GUIDING) && !packet.is_catcher {
        let [low, high] = gather(
            lanes,
            (1 << L::WIDTH) - 1,
            #[inline(always)]
            |lane| data.root_weights.at(vertices.cell.get(at + lane)).map(f32::from_bits),
        );
        root_weights = Some(RootWeights([low.to_bits(), high.to_bits()]));
    }
    let context = vertices.context(lanes, at);
    // Among a few emitters, one number can pick both the emitter and the point, and stay stratified.
    let is_shallow = data.light_node_count() == 1;
    let light = tree::sample(
        data,
        &context,
        #[inline(always)]
        |lane| LightSampleContext {
            position: vertices.position.get(at + lane),
            normal: vertices.context_normal.get(at + lane),
        },
        root_weights,
        if is_shallow { u } else { u_emitter },
        packet.scatters(lanes),
    );
    if !ON_GPU {
        branch.store(at, light.branch);
    }
    if !light.found.any() {
        return None;
    }
    let u = [if is_shallow { light.u } else { u }, v];
    let (mut sample, end) = emitter::sample(data, &light, context.position, u, paths.time(globals, at));
    if packet.features & feature::PHASE != 0 {
        sample.weight = sample.weight * collision_weight(data, paths, at, &{ light.emitter }, light.found);
    }
    Some((sample, end))
}
