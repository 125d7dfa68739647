//! The record of a texture.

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
