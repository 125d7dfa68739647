//! Gives each path its next ray, or ends it.

use bytemuck::Zeroable;

use super::roulette::{self, Prospect};
use super::{MOST_PASSES, Packet, Paths, Shader, history};
use crate::bsdf::{Bsdf, BsdfSample, PickedLobe};
use crate::counting::{self, Stage};
use crate::data::Globals;
use crate::layout::{feature, tier};
use crate::material::MaterialEval;
use crate::params::mode;
use crate::ray::{ENDLESS, OFF, Ray};
use crate::sampler::Dimension;
use crate::simd::{Column, Float, Lanes, Mask, Uint, Vector};

/// The adjoint of a shading normal grows without bound as a photon grazes the facet.
const MOST_ADJOINT_GAIN: f32 = 4.0;

/// What training needs to know of how each path has scattered.
#[derive(Zeroable)]
pub struct Bounces {
    /// Of the diffuse lobe.
    pub albedo: Column,
    /// The pdf of its ray if that lobe followed the cosine, times the pmf of that lobe.
    pub cosine_pdf: Column,
    /// The weight that the other lobes have given its ray.
    pub glossy: Column,
}

/// How a packet of paths goes on.
pub(super) struct Scattering<'a, L: Lanes> {
    pub bsdf: &'a Bsdf<'a, L>,
    /// The base colour.
    pub color: Vector<L>,
    pub prospect: Option<&'a Prospect<L>>,
    pub u_roulette: Float<L>,
}

impl<L: Lanes> Shader<'_, L> {
    #[inline(always)]
    pub(super) fn scatter(
        &self,
        paths: &mut Paths,
        packet: &Packet,
        material: &MaterialEval<L>,
        Scattering { bsdf, color, prospect, u_roulette }: Scattering<L>,
        bounces: Option<&mut Bounces>,
    ) {
        let Self { globals: Globals { lanes, params, .. }, vertices } = *self;
        let at = packet.at();
        let sampler = paths.samplers.load(lanes, at);
        let solid = material.having(feature::SOLID);
        let u = sampler.get_2d(Dimension::Bsdf);
        let needs_third = packet.features & (feature::SOLID | feature::HAIR) != 0;
        let u_fresnel = if needs_third { sampler.get_1d(Dimension::Fresnel) } else { u[0] };
        let has_tiers = params.has(mode::CAUSTICS | mode::PHOTONS);
        let lobe = if has_tiers || params.has(mode::GUIDES) { Some(bsdf.pick(u[0])) } else { None };
        let (mut sample, mut pdf) =
            bsdf.sample(u, u_fresnel, lobe.filter(|_| has_tiers).map(|lobe| lobe.tier));

        let before = paths.history.load(lanes, at);
        let mut history = before & sample.transmits.select_uint(!0, !history::SEES_BACKGROUND);
        history = history & material.own_features.has(feature::BOUNDARY).select_uint(!0, !history::UNTOUCHED);
        let mut context_normal = vertices.context_normal.load(lanes, at);
        let (mut passes, mut passed) = (Mask::splat(lanes, false), Float::splat(lanes, 0.0));
        let mut enters = Mask::splat(lanes, false);
        if packet.features & feature::RARE_LOBES != 0 {
            enters = bsdf.enters(u[0]);
            let is_glass = material.own_features.has(feature::GLASS) & !enters;
            history = history & is_glass.select_uint(!0, !history::SEES_BACKGROUND);
            history = history & Mask::from_bits(lanes, packet.exits).select_uint(!history::BENEATH, !0);
            // Going in and coming out are one bounce.
            history = enters.select_uint(
                (history | history::BENEATH | history::ENTERS) + (1 << history::PASSES_SHIFT),
                history,
            );
            context_normal = color.where_else(enters, context_normal);
            paths.context_cell.store_where(at, enters, vertices.material.load(lanes, at));
        }
        if packet.features & feature::GLASS != 0 {
            passes = packet.active(lanes) & sample.transmits & sample.delta & !enters;
            if let Some(solid) = solid {
                passes = passes & (!solid | vertices.eta.load(lanes, at).eq(1.0));
                let beyond = vertices.beyond.load(lanes, at);
                paths
                    .media
                    .store(at, beyond.where_else(sample.transmits & !enters, paths.media.load(lanes, at)));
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
        let (albedo, diffuse_pmf) = bsdf.diffuse();
        let mut survival = roulette::survival(paths, at, throughput);
        if let Some(prospect) = prospect {
            let unguided = paths.throughput.load(lanes, at) * albedo * diffuse_pmf.recip();
            let is_diffuse = u[0].lt(diffuse_pmf);
            let learned = prospect.survival(unguided.where_else(is_diffuse, throughput));
            // What a glossy lobe sees may be nothing like the mean of its cell.
            survival = learned.max(survival.only(!is_diffuse));
        }
        let survival = passes.select(1.0, survival);
        let alive = (passes | (packet.scatters(lanes) & u_roulette.lt(survival)))
            & sample.valid
            & throughput.max_component().gt(0.0);
        if let Some(bounces) = bounces {
            let cosine_pdf = bsdf.cosine_pdf(sample.wi).only(!sample.delta);
            let diffuse = (albedo.mean() * cosine_pdf / pdf).only(cosine_pdf.gt(0.0));
            bounces.albedo.store(at, albedo.mean());
            bounces.cosine_pdf.store(at, (cosine_pdf * diffuse_pmf).only(alive));
            bounces.glossy.store(at, ((sample.weight.mean() - diffuse).max(0.0) / survival).only(alive));
        }
        counting::step(Stage::Scattering, at, alive);
        let ray =
            Ray { origin: vertices.spawn_origin(packet, sample.wi, sample.transmits), direction: sample.wi };
        paths.rays.store(at, ray, alive.select(ENDLESS, OFF));
        paths.throughput.store(at, throughput * survival.recip());
        paths.bsdf_pdf.store(at, pdf);
        paths.context_normal.store(at, context_normal);
        if prospect.is_some() {
            paths.context_cell.store_where(at, !(passes | enters), vertices.cell.load(lanes, at));
        }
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
