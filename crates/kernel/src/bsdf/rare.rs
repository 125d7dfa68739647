//! The lobes that few scenes have: diffuse transmission, the way beneath a surface, hair, and a medium's phase function.

use core::f32::consts::FRAC_1_PI;

use super::hair::{Fibre, Hair};
use super::{BsdfEval, BsdfSample, ClosureSetup};
use crate::in_lanes;
use crate::layout::feature;
use crate::sampler::remap;
use crate::simd::{Float, Lanes, Mask, Vector};
use crate::volume::phase::HenyeyGreenstein;
use crate::warp::{self, Frame};

/// All are of `tier::ROUGH`. A lane has hair, a phase function, or any of the others.
pub struct RareLobes<L: Lanes> {
    /// Points away from the view.
    inwards: Vector<L>,
    geometric_normal: Vector<L>,
    translucent: Vector<L>,
    /// The share of the light that goes beneath the surface, and of that the share of the samples.
    subsurface: Float<L>,
    subsurface_pmf: Float<L>,
    hair: Option<(Hair<L>, Mask<L>)>,
    phase: Option<(HenyeyGreenstein<L>, Mask<L>)>,
}

impl<L: Lanes> RareLobes<L> {
    /// Puts them in their `place` with about their albedo, and takes their share of the diffuse `base`.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn set_up(place: &mut Option<(Self, Float<L>)>, setup: &ClosureSetup<L>, base: &mut Float<L>) {
        let ClosureSetup { material, geometry, .. } = *setup;
        in_lanes!(material.lanes, {
            let [translucency, subsurface] =
                material.values(|values| [values.translucency, values.subsurface]);
            let translucent = material.vector(|values| values.translucent_color) * (*base * translucency);
            let subsurface = *base * translucency.complement() * subsurface;
            let mut albedo = translucent.mean() + subsurface;
            *base = *base * translucency.complement() - subsurface;
            let (lobes, pmf) = place.insert((
                Self {
                    inwards: -setup.normal,
                    geometric_normal: geometry.geometric_normal,
                    translucent,
                    subsurface,
                    subsurface_pmf: subsurface / albedo.max(f32::MIN_POSITIVE),
                    hair: None,
                    phase: None,
                },
                albedo,
            ));
            if let Some(mask) = material.having(feature::HAIR) {
                let [along] = material.values(|values| [values.roughness]);
                let [around, tilt, ior] =
                    material.fixed(|record| [record.radial_roughness, record.tilt, record.ior]);
                let fibre = Fibre { color: setup.base_color, roughness: [along, around], tilt, ior };
                let has_tangent = geometry.tangent.dot(geometry.tangent).gt(1e-30);
                let tangent = geometry
                    .tangent
                    .normalize()
                    .where_else(has_tangent, Frame::around(geometry.normal).axes[0]);
                // The tangent of a surface's back is reversed, but its scales point the same way.
                let tangent = (-tangent).where_else(geometry.inside, tangent);
                lobes.hair = Some((Hair::new(&fibre, geometry.wo, tangent, geometry.normal), mask));
            }
            if let Some(mask) = material.having(feature::PHASE) {
                let [g] = material.fixed(|record| [record.mean_cosine]);
                lobes.phase = Some((HenyeyGreenstein { forward: -geometry.wo, g }, mask));
            }
            let is_alone = material.own_features.has(feature::HAIR | feature::PHASE);
            albedo = is_alone.select(1.0, albedo);
            (*pmf, *base) = (albedo, base.only(!is_alone));
        });
    }

    /// Light from beneath the surface is left out, since no shadow ray could bring it.
    #[inline(always)]
    pub fn evaluate(&self, wi: Vector<L>) -> BsdfEval<L> {
        let cosine_pdf = self.inwards.dot(wi).max(0.0) * FRAC_1_PI;
        let mut lobe =
            BsdfEval { f: self.translucent * cosine_pdf, pdf: cosine_pdf * self.subsurface_pmf.complement() };
        if let Some((hair, mask)) = &self.hair {
            let own = hair.evaluate(&{ wi });
            lobe = BsdfEval { f: own.f.where_else(*mask, lobe.f), pdf: mask.select(own.pdf, lobe.pdf) };
        }
        if let Some((phase, mask)) = &self.phase {
            let pdf = phase.evaluate(wi);
            lobe =
                BsdfEval { f: Vector::grey(pdf).where_else(*mask, lobe.f), pdf: mask.select(pdf, lobe.pdf) };
        }
        lobe
    }

    /// The lanes that go beneath the surface. Those count as delta samples.
    #[inline(always)]
    pub fn enters(&self, u: Float<L>) -> Mask<L> {
        u.lt(self.subsurface_pmf)
    }

    #[inline(always)]
    pub fn sample(&self, [u, v]: [Float<L>; 2], w: Float<L>) -> BsdfSample<L> {
        let (enters, share) = (self.enters(u), self.subsurface_pmf);
        let own = remap(u, share.only(!enters), enters.select(share, share.complement()));
        let mut wi = Frame::around(self.inwards).to_world(warp::cosine_hemisphere([own, v]));
        if let Some((hair, mask)) = &self.hair {
            wi = hair.sample([u, v], w).where_else(*mask, wi);
        }
        if let Some((phase, mask)) = &self.phase {
            wi = phase.sample([u, v]).where_else(*mask, wi);
        }
        BsdfSample {
            wi,
            weight: Vector::grey(self.subsurface / share),
            valid: Mask::splat(u.lanes(), true),
            delta: enters,
            transmits: enters | self.geometric_normal.dot(wi).lt(0.0),
        }
    }
}
