//! Draws directions towards the path tracer's lights, and says how likely any direction was to be drawn.

pub mod emitter;
mod group;
pub mod sky;
pub mod sun;
pub mod tree;

use crate::simd::{Float, Lanes, Mask, Vector};

/// Light that arrives at a point, unless something is in the way.
#[derive(Clone, Copy)]
pub struct Arrival<L: Lanes> {
    /// Towards the light.
    pub direction: Vector<L>,
    /// The radiance over the density. It is zero where nothing was found.
    pub light: Vector<L>,
    /// Over solid angle; 0 for a light that no scattered ray can hit.
    pub density: Float<L>,
    pub casts_shadows: Mask<L>,
}
