//! The glow of cloth: the Charlie distribution (Conty and Kulla 2017), with the visibility of Neubelt and
//! Pettineo (2013).

use std::f32::consts::TAU;

use crate::simd::{Float, Lanes, Vector};

/// It is sampled together with the diffuse lobe.
#[derive(Clone, Copy)]
pub struct Sheen<L: Lanes> {
    pub normal: Vector<L>,
    pub view: Vector<L>,
    /// 1 over the roughness squared.
    pub exponent: Float<L>,
    pub weight: Vector<L>,
}

impl<L: Lanes> Sheen<L> {
    /// With the cosine in it.
    #[inline(always)]
    pub fn evaluate(&self, direction: Vector<L>) -> Vector<L> {
        let (from, to, sum) = (self.view.dot(self.normal), direction.dot(self.normal), direction + self.view);
        let sine_squared = ((from + to) * (from + to) / sum.dot(sum).max(1e-30)).complement();
        let density = sine_squared.pow(self.exponent * 0.5) * (self.exponent + 2.0) * (1.0 / TAU);
        (self.weight * (density * to * 0.25 / (from + to - from * to))).only(to.gt(0.0))
    }
}
