//! Samples directions towards the path tracer's lights, and gives the pdf of any direction.

pub mod emitter;
pub mod environment;
pub mod group;
pub mod photons;
mod solid_angle;
pub mod sun;
pub mod tree;

use crate::layout::light;
use crate::simd::{Float, Lanes, Mask, Uint, Vector};

/// Light that arrives at a point, unless something is in the way.
#[derive(Clone, Copy)]
pub struct LightSample<L: Lanes> {
    pub wi: Vector<L>,
    /// The radiance over the pdf. It is zero where nothing was found.
    pub weight: Vector<L>,
    /// Over solid angle; 0 for a light that no scattered ray can hit.
    pub pdf: Float<L>,
    pub casts_shadows: Mask<L>,
}

/// A point that is lit from the side of `normal`, or from all sides if that is zero.
#[derive(Clone, Copy)]
pub struct LightSampleContext<V> {
    pub position: V,
    pub normal: V,
}

/// The share of a point light that its cone and its range let through. `along` is 0 at the cone's edge and
/// 1 where it is full; `far` is the square of the distance over the range.
#[inline(always)]
pub fn spot_falloff<L: Lanes>(along: Float<L>, flags: Uint<L>, far: Float<L>) -> Float<L> {
    let along = along.max(0.0).min(1.0);
    let rest = flags.has(light::FOURTH_POWER).select(along * along, 1.0);
    along
        * along
        * flags.has(light::SMOOTHSTEP).select(along.mul_add(-2.0, 3.0), rest)
        * (-far).mul_add(far, 1.0).max(0.0)
}

/// The share of a light's `radiance` that is not above `ceiling`. In a caustic, photons carry the rest.
#[inline(always)]
pub fn share_below<L: Lanes>(radiance: Float<L>, ceiling: Float<L>) -> Float<L> {
    radiance.gt(ceiling).select(ceiling / radiance, 1.0)
}
