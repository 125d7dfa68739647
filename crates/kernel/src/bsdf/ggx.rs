//! The GGX distribution (Walter et al. 2007), with height-correlated masking (Heitz 2014).

use core::f32::consts::PI;

use crate::layout::{MIN_ALPHA, tier};
use crate::simd::{Float, Lanes, Mask, Uint, Vector};
use crate::warp;

/// Microfacets around +Z, seen from one direction above them.
#[derive(Clone, Copy)]
pub struct Ggx<L: Lanes> {
    pub wo: Vector<L>,
    /// The lanes that are perfectly smooth. Only `sample_wm` means anything there.
    pub delta: Mask<L>,
    /// Along x and y.
    alpha: [Float<L>; 2],
    inverse_alpha: [Float<L>; 2],
    /// The length of `wo`, scaled by alpha. It is cos θ (1 + 2 Λ).
    stretch: Float<L>,
}

#[inline(always)]
fn scaled<L: Lanes>(w: Vector<L>, [x, y]: [Float<L>; 2]) -> Vector<L> {
    Vector::new(w.x * x, w.y * y, w.z)
}

impl<L: Lanes> Ggx<L> {
    /// `alpha_x` is at least `alpha_y`.
    #[inline(always)]
    pub fn new(wo: Vector<L>, alpha_x: Float<L>, alpha_y: Float<L>) -> Self {
        let alpha = [alpha_x.max(MIN_ALPHA), alpha_y.max(MIN_ALPHA)];
        let stretched = scaled(wo, alpha);
        Self {
            wo,
            delta: alpha_x.lt(MIN_ALPHA),
            alpha,
            inverse_alpha: [alpha[0].recip(), alpha[1].recip()],
            stretch: stretched.dot(stretched).sqrt(),
        }
    }

    #[inline(always)]
    pub fn tier(&self) -> Uint<L> {
        let squared = self.alpha[0] * self.alpha[1];
        let mut tier = self.delta.select_uint(tier::DELTA, tier::CLEAR);
        for least in tier::ALPHAS {
            tier = squared.ge(least * least).select_uint(tier + 1, tier);
        }
        tier
    }

    /// Scales what a rough sheet sends towards `cos_i`. The light that is lost among microfacets is put back by the
    /// view alone, and with this factor the sum is reciprocal too, within 2% down to 78°. It is a fit to the
    /// symmetric scaling of Sinkhorn (1964), and 1 for sharp lobes.
    #[inline(always)]
    pub fn sheet_balance(&self, cos_i: Float<L>) -> Float<L> {
        let excess = (self.alpha[0] - 0.2).max(0.0);
        let slope = excess.mul_add(3.5, -2.95).mul_add(cos_i, excess.mul_add(-1.25, 3.3));
        (excess * cos_i).mul_add(slope, 1.0)
    }

    /// A visible normal (Dupuy and Benyoub 2023).
    #[inline(always)]
    pub fn sample_wm(&self, u: [Float<L>; 2]) -> Vector<L> {
        let stretched = scaled(self.wo, self.alpha) * self.stretch.recip();
        let wm = scaled(warp::uniform_cone(stretched.z + 1.0, u) + stretched, self.alpha);
        let wm = Vector { z: wm.z.max(1e-10), ..wm }.normalize();
        Vector::splat(wm.lanes(), [0.0, 0.0, 1.0]).where_else(self.delta, wm)
    }

    /// D(wm) G1(wo) / cos θo: the pdf of `sample_wm`, over `wo · wm`.
    #[inline(always)]
    pub fn d_g1(&self, wm: Vector<L>) -> Float<L> {
        let slopes = scaled(wm, self.inverse_alpha);
        let spread = slopes.dot(slopes);
        self.inverse_alpha[0] * self.inverse_alpha[1] * (2.0 / PI)
            / (spread * spread * (self.wo.z + self.stretch))
    }

    /// G2(wo, wi) / G1(wo), for a `wi` on either side.
    #[inline(always)]
    pub fn g2_over_g1(&self, wi: Vector<L>) -> Float<L> {
        let cos_i = wi.z.abs();
        let stretched = scaled(wi, self.alpha);
        let both = cos_i.mul_add(self.stretch, self.wo.z * stretched.dot(stretched).sqrt());
        cos_i * (self.wo.z + self.stretch) / both
    }

    #[inline(always)]
    pub fn reflect(&self, wm: Vector<L>) -> Vector<L> {
        wm.scale_add(self.wo.dot(wm) * 2.0, -self.wo)
    }

    /// `eta` is the index beyond the surface over that on the side of `wo`.
    #[inline(always)]
    pub fn refract(&self, wm: Vector<L>, eta: Float<L>, cos_t: Float<L>) -> Vector<L> {
        let inverse = eta.recip();
        wm.scale_add(self.wo.dot(wm) * inverse - cos_t, self.wo * -inverse)
    }
}
