//! The records of textures.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Texture {
    pub size: [u32; 2],
    /// Of [`texture`].
    pub flags: u32,
    /// The rows of an affine map to coordinates that run from the top left.
    pub transform: [[f32; 3]; 2],
    /// Its array of words. A texel is one word of four levels, red lowest; two words if it is `LEVELS_16`; or
    /// four if it is `FLOAT`.
    pub picture: u32,
    /// Takes the place of a surface's own coordinates, unless it is `NONE`.
    pub mapping: u32,
}

pub mod texture {
    /// These two are for u. Shifted by `V_SHIFT`, they are for v. With neither, the texture repeats.
    pub const CLAMP: u32 = 1;
    pub const MIRROR: u32 = 2;
    pub const V_SHIFT: u32 = 2;
    pub const NEAREST: u32 = 16;
    pub const SRGB: u32 = 32;
    pub const FLOAT: u32 = 64;
    pub const SECOND_UVS: u32 = 128;
    pub const LEVELS_16: u32 = 256;
}

/// From points of the world to a texture's coordinates.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Mapping {
    /// Of [`mapping`].
    pub kind: u32,
    /// Into the space in which the kind is defined.
    pub rows: [[f32; 3]; 3],
    pub shift: [f32; 3],
    /// Of noise: the layers, and the share of its strength that each leaves to the next.
    pub octaves: u32,
    pub gain: f32,
    /// How far noise bends the veins of marble.
    pub variation: f32,
    /// The distance in the world over which a slope is measured.
    pub step: f32,
}

/// As the scene's `Pattern` describes them.
pub mod mapping {
    pub const PLANAR: u32 = 0;
    pub const SPHERICAL: u32 = 1;
    pub const CYLINDRICAL: u32 = 2;
    pub const PERSPECTIVE: u32 = 3;
    pub const CHECKER: u32 = 4;
    pub const FACING: u32 = 5;
    pub const FBM: u32 = 6;
    pub const TURBULENCE: u32 = 7;
    pub const WINDY: u32 = 8;
    pub const MARBLE: u32 = 9;
}
