//! The records of Whitted's materials.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Phong {
    pub color: [f32; 3],
    pub emission: [f32; 3],
    pub ambient: f32,
    pub diffuse: f32,
    pub specular: [f32; 3],
    pub shininess: f32,
    pub reflect: [f32; 3],
    pub transmit: [f32; 3],
    pub ior: f32,
    /// Of [`lobe`].
    pub lobes: u32,
    /// Or `NONE`.
    pub texture: u32,
}

/// What a material has besides its diffuse colour. A packet pays only for those among its lanes.
pub mod lobe {
    pub const HIGHLIGHT: u32 = 1;
    pub const MIRROR: u32 = 2;
    pub const GLASS: u32 = 4;
}
