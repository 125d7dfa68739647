//! Texture coordinates that follow from a point of the scene.

use glam::DAffine3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    pub pattern: Pattern,
    /// From the scene to the space of the pattern.
    pub transform: DAffine3,
    /// Of noise: the layers, and the share of its strength that each leaves to the next.
    pub octaves: u32,
    pub gain: f32,
    /// How far noise bends the veins of marble.
    pub variation: f32,
}

/// The first four project a picture. The others give only a u, and so their picture is a ramp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// x and y.
    Planar,
    /// The angle from +Z, and that around it from +X, each from 0 to 1.
    Spherical,
    /// The angle around +Z from −X, likewise; and z.
    Cylindrical,
    /// x and y over z.
    Perspective,
    /// 0 or 1, by unit cubes.
    Checker,
    /// The magnitude of the normal's x.
    Facing,
    /// Octaves of noise.
    Fbm,
    /// Octaves of its magnitude.
    Turbulence,
    /// Those of noise, times the magnitude of a coarser one.
    Windy,
    /// From 0 to 1, as the sine of y, with noise added to y.
    Marble,
}

impl Mapping {
    pub const MOST_OCTAVES: u32 = 16;

    pub fn new(pattern: Pattern, transform: DAffine3) -> Self {
        Self { pattern, transform, octaves: 0, gain: 0.5, variation: 0.0 }
    }
}
