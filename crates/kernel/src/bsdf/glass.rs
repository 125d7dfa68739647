//! Light through microfacets. A solid reflects and refracts (Walter et al. 2007). A thin sheet only transmits,
//! in the mirror image of a reflection; the gloss above it does the reflecting.

use super::{BsdfEval, BsdfSample, Ggx};
use crate::fresnel;
use crate::simd::{Float, Lanes, Mask, Uint, Vector};
use crate::warp::Frame;

#[derive(Clone, Copy)]
pub struct Glass<L: Lanes> {
    pub frame: Frame<L>,
    pub ggx: Ggx<L>,
    pub solid: Mask<L>,
    /// The index of refraction beyond the surface, over that on the side of `wo`.
    pub eta: Float<L>,
    /// Scales what a solid reflects, unless that is all of the light.
    pub specular: Float<L>,
    /// The weights of reflected and of transmitted light.
    pub reflected: Vector<L>,
    pub transmitted: Vector<L>,
    /// The share of the light that comes down to this lobe, times its colour.
    pub tint: Vector<L>,
}

/// Where a solid meets the air or another solid.
#[derive(Clone, Copy)]
pub struct Interface<L: Lanes> {
    /// The index of refraction beyond the surface, over that on the side of `wo`. It is 1, or well apart from it.
    pub eta: Float<L>,
    /// The lanes where the surface lies within a solid that outranks it, or within its own.
    pub is_absent: Mask<L>,
    /// Those where a path comes out from beneath the surface.
    pub is_exit: Mask<L>,
    /// Of albedos, where the material's own is not for this `eta`; or else `NONE`.
    pub table: Uint<L>,
}

impl<L: Lanes> Glass<L> {
    /// Of a microfacet. Also returns the cosine of the refracted ray.
    #[inline(always)]
    fn reflectance(&self, cos_o: Float<L>) -> (Float<L>, Float<L>) {
        let cos_t = fresnel::cos_transmitted(self.eta, cos_o);
        let scale = cos_t.gt(0.0).select(self.specular, 1.0);
        ((fresnel::dielectric(self.eta, cos_o, cos_t) * scale).only(self.solid), cos_t)
    }

    #[inline(always)]
    pub fn evaluate(&self, wi: Vector<L>) -> BsdfEval<L> {
        let (wi, wo) = (self.frame.to_local(wi), self.ggx.wo);
        let transmits = wi.z.lt(0.0);
        let refracts = transmits & self.solid;
        let bent = (wi * self.eta).where_else(refracts, Vector { z: wi.z.abs(), ..wi });
        let sum = bent + wo;
        let squared = sum.dot(sum).max(1e-30);
        let wm = sum * squared.recip_sqrt().flip_by(sum.z);
        let (cos_o, cos_i) = (wo.dot(wm), bent.dot(wm));
        let counts = cos_o.gt(0.0) & (cos_i.lt(0.0) | !refracts) & !self.ggx.delta;

        let reflectance = self.reflectance(cos_o).0;
        let jacobian = cos_i.abs() * refracts.select(self.eta, 1.0) / squared;
        let pdf =
            self.ggx.d_g1(wm) * cos_o * jacobian * transmits.select(reflectance.complement(), reflectance);
        let masking = self.ggx.g2_over_g1(wi) * self.solid.select(1.0, self.ggx.sheet_balance(wi.z.abs()));
        let f = self.transmitted.where_else(transmits, self.reflected) * (pdf * masking);
        BsdfEval { f: f.only(counts), pdf: pdf.only(counts) }
    }

    /// What goes through without being bent.
    #[inline(always)]
    pub fn straight(&self) -> Vector<L> {
        self.transmitted.only(self.ggx.delta & (!self.solid | self.eta.eq(1.0)))
    }

    /// About what goes through in any direction. A ray that is not bent meets both faces of a solid at its angle outside.
    #[inline(always)]
    pub fn bent_or_straight(&self) -> Vector<L> {
        let from_outside = Self { eta: self.eta.max(self.eta.recip()), ..*self };
        self.tint * from_outside.reflectance(self.ggx.wo.z).0.complement()
    }

    /// `u_fresnel` decides between reflection and transmission.
    #[inline(always)]
    pub fn sample(&self, u: [Float<L>; 2], u_fresnel: Float<L>) -> BsdfSample<L> {
        let wm = self.ggx.sample_wm(u);
        let mirrored = self.ggx.reflect(wm);
        let (reflectance, cos_t) = self.reflectance(self.ggx.wo.dot(wm));
        let transmits = u_fresnel.ge(reflectance);
        let through = self
            .ggx
            .refract(wm, self.eta, cos_t)
            .where_else(self.solid, Vector { z: -mirrored.z, ..mirrored });
        let wi = through.where_else(transmits, mirrored);
        BsdfSample {
            wi: self.frame.to_world(wi),
            weight: self.transmitted.where_else(transmits, self.reflected),
            valid: transmits.select(-wi.z, wi.z).gt(0.0),
            delta: self.ggx.delta,
            transmits,
        }
    }
}
