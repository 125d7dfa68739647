//! The stages of Whitted's integrator (1980): find the surfaces, add each light, and make the mirror and refracted
//! rays. A hit's colour is its own plus a share of each child's, and is then clamped.

mod lighting;
mod scatter;
mod surface;

pub use self::lighting::{Lighting, Shadows};
pub use self::scatter::{Scattered, Scatterer};
pub use self::surface::{Patch, Surfaces, Traced};
use crate::simd::{Lanes, Mask, Vector};

/// The model clamps the colour of every hit, but not that of the environment.
#[inline(always)]
pub fn clamp<L: Lanes>(radiance: Vector<L>, hit: Mask<L>) -> Vector<L> {
    radiance.min(hit.select(1.0, f32::INFINITY))
}
