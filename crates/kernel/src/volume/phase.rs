//! The phase function of Henyey and Greenstein (1941).

use core::f32::consts::PI;

use crate::simd::{Float, Lanes, Vector};
use crate::warp::{self, Frame};

#[derive(Clone, Copy)]
pub struct HenyeyGreenstein<L: Lanes> {
    /// The way that the ray was going.
    pub forward: Vector<L>,
    /// The mean cosine, between −1 and 1.
    pub g: Float<L>,
}

impl<L: Lanes> HenyeyGreenstein<L> {
    /// It is its own pdf.
    #[inline(always)]
    pub fn evaluate(&self, wi: Vector<L>) -> Float<L> {
        // 1 + g² − 2g cos θ, without the cancellation at the peak.
        let apart = self.forward.scale_add(-self.g, wi);
        let squared = apart.dot(apart).max(1e-12);
        (self.g * self.g).complement() * (0.25 / PI) / (squared * squared.sqrt())
    }

    #[inline(always)]
    pub fn sample(&self, [u, v]: [Float<L>; 2]) -> Vector<L> {
        // The usual inverse of the cdf, rearranged so that it does not divide by g.
        let (g, even) = (self.g, u.mul_add(2.0, -1.0));
        let inverse = g.mul_add(even, 1.0).recip();
        let sine_squared = (g * g).complement() * (even * even).complement() * inverse * inverse;
        let cosine = (g * 0.5).mul_add(sine_squared, (even + g) * inverse);
        let sine = (cosine * cosine).complement().max(0.0).sqrt();
        Frame::around(self.forward).to_world(warp::on_circle(sine, v, cosine))
    }
}
