//! Gives each path its next ray, or ends it.

use super::{MOST_PASSES, Packet, Paths, Shader, history};
use crate::bsdf::{Bsdf, BsdfSample, PickedLobe};
use crate::counting::{self, Stage};
use crate::data::Globals;
use crate::layout::{feature, tier};
use crate::material::MaterialEval;
use crate::math::NONE;
use crate::params::mode;
use crate::ray::{ENDLESS, OFF, Ray};
use crate::sampler::Dimension;
use crate::simd::{Float, Lanes, Mask, Uint, Vector};

/// A path whose throughput falls below this goes on only by Russian roulette, and is then raised to it.
const ROULETTE_LEVEL: f32 = 0.35;
/// The first depth at whose vertex a path may end by chance.
const ROULETTE_DEPTH: u32 = 1;
/// The adjoint of a shading normal grows without bound as a photon grazes the facet.
const MOST_ADJOINT_GAIN: f32 = 4.0;

impl<L: Lanes> Shader<'_, L> {
    #[inline(always)]
    pub(super) fn scatter(
        &self,
        paths: &mut Paths,
        packet: &Packet,
        material: &MaterialEval<L>,
        bsdf: &Bsdf<L>,
        u_roulette: Float<L>,
    ) {
        let Self { globals: Globals { lanes, params, .. }, vertices } = *self;
        let at = packet.at();
        let sampler = paths.samplers.load(lanes, at);
        let solid = material.having(feature::SOLID);
        let u = sampler.get_2d(Dimension::Bsdf);
        let u_fresnel = if solid.is_some() { sampler.get_1d(Dimension::Fresnel) } else { u[0] };
        let has_tiers = params.has(mode::CAUSTICS | mode::PHOTONS);
        let lobe = if has_tiers || params.has(mode::GUIDES) { Some(bsdf.pick(u[0])) } else { None };
        let (mut sample, mut pdf) =
            bsdf.sample(u, u_fresnel, lobe.filter(|_| has_tiers).map(|lobe| lobe.tier));

        let (depth, before) = (paths.depth(lanes, at), paths.history.load(lanes, at));
        let mut history = before & sample.transmits.select_uint(!0, !history::SEES_BACKGROUND);
        let mut context_normal = vertices.context_normal.load(lanes, at);
        let (mut passes, mut passed) = (Mask::splat(lanes, false), Float::splat(lanes, 0.0));
        if packet.features & feature::GLASS != 0 {
            passes = packet.active(lanes) & sample.transmits & sample.delta;
            if let Some(solid) = solid {
                passes = passes & (!solid | vertices.eta.load(lanes, at).eq(1.0));
                let beyond = vertices.beyond.load(lanes, at);
                paths.media.store(at, beyond.where_else(sample.transmits, paths.media.load(lanes, at)));
                let disperses = sample.transmits & Mask::from_bits(lanes, packet.disperses);
                history = history | disperses.select_uint(history::DISPERSED, 0);
            }
            // Shadow rays go through too, so it is still the ray of the vertex before.
            sample.wi = paths.rays.direction.load(lanes, at).where_else(passes, sample.wi);
            sample.valid = sample.valid & (history >> history::PASSES_SHIFT).signed_lt(MOST_PASSES);
            pdf = passes.select(paths.bsdf_pdf.load(lanes, at), pdf);
            context_normal = paths.context_normal.load(lanes, at).where_else(passes, context_normal);
            passed = (paths.passed.load(lanes, at) + paths.rays.t_max.load(lanes, at)).only(passes);
            history = history + passes.select_uint(1 << history::PASSES_SHIFT, 0);
        }
        if let Some(lobe) = &lobe {
            history = after(history, lobe, passes);
            if params.has(mode::PHOTONS) {
                sample.weight = sample.weight * self.adjoint_gain(paths, at, &sample, lobe.normal);
            }
        }

        let throughput = paths.throughput.load(lanes, at) * sample.weight;
        // What refraction takes from radiance on the way in, it gives back on the way out.
        let worth = throughput.max_component() * paths.media.current(lanes, at).eq(NONE).select(1.0, 2.0);
        let survival =
            (passes | depth.signed_lt(ROULETTE_DEPTH)).select(1.0, (worth * ROULETTE_LEVEL.recip()).min(1.0));
        let alive =
            (passes | (packet.scatters(lanes) & u_roulette.lt(survival))) & sample.valid & worth.gt(0.0);
        counting::step(Stage::Scattering, at, alive);
        let ray =
            Ray { origin: vertices.spawn_origin(packet, sample.wi, sample.transmits), direction: sample.wi };
        paths.rays.store(at, ray, alive.select(ENDLESS, OFF));
        paths.throughput.store(at, throughput * survival.recip());
        paths.bsdf_pdf.store(at, pdf);
        paths.context_normal.store(at, context_normal);
        paths.passed.store(at, passed);
        paths.history.store(at, history);
        paths.samplers.depth.store(at, paths.samplers.depth.load(lanes, at) + 1);
    }

    /// Makes a photon agree with a camera's path that goes the other way, where `normal` is not the facet's (Veach
    /// 1996).
    #[inline(always)]
    fn adjoint_gain(&self, paths: &Paths, at: usize, sample: &BsdfSample<L>, normal: Vector<L>) -> Float<L> {
        let lanes = self.globals.lanes;
        let (wo, facet) =
            (paths.rays.direction.load(lanes, at), self.vertices.geometric_normal.load(lanes, at));
        let gain = (wo.dot(normal) * sample.wi.dot(facet)).abs()
            / (wo.dot(facet) * sample.wi.dot(normal)).abs().max(1e-12);
        gain.min(MOST_ADJOINT_GAIN)
    }
}

/// The `history` of a path that `lobe` has scattered, or that `passes` straight through.
#[inline(always)]
fn after<L: Lanes>(history: Uint<L>, lobe: &PickedLobe<L>, passes: Mask<L>) -> Uint<L> {
    let roughest = history & history::TIER;
    let tiers = lobe.tier.signed_lt(roughest).select_uint(roughest | history::CAUSTIC, lobe.tier);
    let scattered = history & !(history::TIER | history::CAUSTIC) | tiers;
    // A highlight on paint is no mirror.
    let is_clear = lobe.tier.signed_lt(tier::CLEAR + 1) & lobe.clear_pmf.gt(0.5);
    passes.select_uint(history, scattered) & is_clear.select_uint(!0, !history::SEEKS_GUIDES)
}
