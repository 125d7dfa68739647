//! The glow of cloth: the Charlie distribution (Conty and Kulla 2017), with the visibility of Neubelt and
//! Pettineo (2013).

use std::f32::consts::TAU;

use super::{Bounce, Scattering};
use crate::kernel::warp::{self, Basis};
use crate::simd::{Float, Lanes, Mask, Vector};

#[derive(Clone, Copy)]
pub struct Sheen<L: Lanes> {
    pub normal: Vector<L>,
    pub view: Vector<L>,
    /// 1 over the roughness squared.
    pub exponent: Float<L>,
    pub weight: Vector<L>,
}

impl<L: Lanes> Sheen<L> {
    #[inline(always)]
    pub fn evaluate(&self, direction: Vector<L>) -> Scattering<L> {
        let (from, to, sum) = (self.view.dot(self.normal), direction.dot(self.normal), direction + self.view);
        let sine_squared = ((from + to) * (from + to) / sum.dot(sum).max(1e-30)).complement();
        let facets = sine_squared.pow(self.exponent * 0.5) * (self.exponent + 2.0) * (1.0 / TAU);
        let value = self.weight * (facets * to * 0.25 / (from + to - from * to));
        Scattering { value: value.only(to.gt(0.0)), density: to.gt(0.0).select(1.0 / TAU, 0.0) }
    }

    /// Evenly over the hemisphere, since much of the light leaves near the horizon.
    #[inline(always)]
    pub fn sample(&self, numbers: [Float<L>; 2]) -> Bounce<L> {
        let (local, never) =
            (warp::cone(self.exponent.like(1.0), numbers), Mask::splat(self.view.lanes(), false));
        let direction = Basis::around(self.normal).world(local);
        Bounce { direction, weight: self.weight, valid: !never, sharp: never, crosses: never }
    }
}
