//! The share of light that a smooth boundary between two clear media reflects.

use crate::simd::{Float, Lanes};

/// For unpolarised light. `cos_t` is 0 under total internal reflection, and `eta` is either index of refraction
/// over the other.
#[inline(always)]
pub fn dielectric<L: Lanes>(eta: Float<L>, cos_i: Float<L>, cos_t: Float<L>) -> Float<L> {
    let r_s = (cos_i - eta * cos_t) / eta.mul_add(cos_t, cos_i);
    let r_p = (eta * cos_i - cos_t) / eta.mul_add(cos_i, cos_t);
    cos_t.gt(0.0).select(r_s.mul_add(r_s, r_p * r_p) * 0.5, 1.0)
}

/// By Snell's law, where `eta` is the index beyond the boundary over that before it.
#[inline(always)]
pub fn cos_transmitted<L: Lanes>(eta: Float<L>, cos_i: Float<L>) -> Float<L> {
    ((cos_i * cos_i).complement() / (eta * eta)).complement().max(0.0).sqrt()
}

/// The weights of F0 and of F90 in Schlick's (1994) approximation.
#[inline(always)]
pub fn schlick<L: Lanes>(cosine: Float<L>) -> [Float<L>; 2] {
    let slant = cosine.complement().max(1e-6);
    let weight = (slant * slant) * (slant * slant) * slant;
    [weight.complement(), weight]
}
