//! Reflection from microfacets, with Schlick's (1994) Fresnel term: metals, the shine of non-metals, and coats.

use super::{BsdfEval, BsdfSample, Ggx};
use crate::fresnel::schlick;
use crate::simd::{Float, Lanes, Mask, Vector};
use crate::warp::Frame;

#[derive(Clone, Copy)]
pub struct Gloss<L: Lanes> {
    pub frame: Frame<L>,
    pub ggx: Ggx<L>,
    /// With every weight of the lobe in them.
    pub f0: Vector<L>,
    pub f90: Vector<L>,
}

impl<L: Lanes> Gloss<L> {
    /// Given the weights of F0 and of F90.
    #[inline(always)]
    pub fn reflectance(&self, weights: [Float<L>; 2]) -> Vector<L> {
        self.f0.scale_add(weights[0], self.f90 * weights[1])
    }

    #[inline(always)]
    pub fn evaluate(&self, wi: Vector<L>) -> BsdfEval<L> {
        let (wi, wo) = (self.frame.to_local(wi), self.ggx.wo);
        let wm = (wi + wo).normalize();
        let counts = wi.z.gt(0.0) & !self.ggx.delta;
        let pdf = self.ggx.d_g1(wm) * 0.25;
        let f = self.reflectance(schlick(wo.dot(wm))) * (pdf * self.ggx.g2_over_g1(wi));
        BsdfEval { f: f.only(counts), pdf: pdf.only(counts) }
    }

    #[inline(always)]
    pub fn sample(&self, u: [Float<L>; 2]) -> BsdfSample<L> {
        let wi = self.ggx.reflect(self.ggx.sample_wm(u));
        BsdfSample {
            wi: self.frame.to_world(wi),
            weight: self.reflectance(schlick(self.ggx.wo.z)),
            valid: wi.z.gt(0.0),
            delta: self.ggx.delta,
            transmits: Mask::splat(wi.lanes(), false),
        }
    }
}
