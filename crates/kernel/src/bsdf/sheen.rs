//! The glow of cloth: the Charlie distribution (Conty and Kulla 2017), with the visibility of Neubelt and
//! Pettineo (2013).

use core::f32::consts::TAU;

use super::{BsdfEval, BsdfSample};
use crate::simd::{Float, Lanes, Mask, Vector};
use crate::warp::{self, Frame};

#[derive(Clone, Copy)]
pub struct Sheen<L: Lanes> {
    pub normal: Vector<L>,
    pub wo: Vector<L>,
    /// 1 over the roughness squared.
    pub inverse_alpha: Float<L>,
    pub weight: Vector<L>,
}

impl<L: Lanes> Sheen<L> {
    #[inline(always)]
    pub fn evaluate(&self, wi: Vector<L>) -> BsdfEval<L> {
        let (cos_o, cos_i) = (self.wo.dot(self.normal), wi.dot(self.normal));
        let sum = wi + self.wo;
        let sin_squared_m = ((cos_o + cos_i) * (cos_o + cos_i) / sum.dot(sum).max(1e-30)).complement();
        let d = sin_squared_m.pow(self.inverse_alpha * 0.5) * (self.inverse_alpha + 2.0) * (1.0 / TAU);
        let f = self.weight * (d * cos_i * 0.25 / (cos_o + cos_i - cos_o * cos_i));
        BsdfEval { f: f.only(cos_i.gt(0.0)), pdf: cos_i.gt(0.0).select(1.0 / TAU, 0.0) }
    }

    /// Evenly over the hemisphere, since much of the light leaves near the horizon.
    #[inline(always)]
    pub fn sample(&self, u: [Float<L>; 2]) -> BsdfSample<L> {
        let never = Mask::splat(self.wo.lanes(), false);
        let wi = Frame::around(self.normal).to_world(warp::uniform_cone(u[0].like(1.0), u));
        BsdfSample { wi, weight: self.weight, valid: !never, delta: never, transmits: never }
    }
}
