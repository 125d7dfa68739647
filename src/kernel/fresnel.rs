//! The share of light that a smooth boundary between two clear media reflects.

use crate::simd::{Float, Lanes};

/// For unpolarised light that arrives at `cosine` to the normal and would go on at the cosine `beyond`, which is 0
/// under total internal reflection. `ratio` is either index of refraction over the other.
#[inline(always)]
pub fn reflectance<L: Lanes>(ratio: Float<L>, cosine: Float<L>, beyond: Float<L>) -> Float<L> {
    let across = (cosine - ratio * beyond) / ratio.mul_add(beyond, cosine);
    let along = (ratio * cosine - beyond) / ratio.mul_add(cosine, beyond);
    beyond.gt(0.0).select(across.mul_add(across, along * along) * 0.5, 1.0)
}
