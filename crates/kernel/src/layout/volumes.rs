//! The records of participating media, and of their grids.

use bytemuck::{Pod, Zeroable};

/// Its coefficients are for each unit of length, at a density of 1.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Volume {
    pub extinction: [f32; 3],
    /// The share of that which is scattering.
    pub albedo: [f32; 3],
    /// The radiance that a collision gathers.
    pub emission: [f32; 3],
    /// Of [`volume`].
    pub flags: u32,
    /// Of its collisions.
    pub material: u32,
    /// A grid, or `NONE` for a density of 1 everywhere.
    pub density: u32,
    /// A grid, or `NONE`; and the texture in which its value is the u of what multiplies the emission.
    pub glow: u32,
    pub ramp: u32,
}

pub mod volume {
    /// Its extinction differs among the channels.
    pub const CHROMATIC: u32 = 1;
    /// It adds to the medium around it.
    pub const OVERLAPS: u32 = 2;
    /// It is uniform and only absorbs, so nothing collides with it.
    pub const CLEAR: u32 = 4;
    /// It is uniform and scatters, so lamps are sampled along each ray in it.
    pub const FOG: u32 = 8;
}

/// Its words are those of the scene's `Grid`: an entry for each cell, and then the bricks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Grid {
    /// The rows of the map to voxels, which applies after `origin` is taken off.
    pub to_voxels: [[f32; 3]; 3],
    pub origin: [f32; 3],
    pub cells: [u32; 3],
    /// Among the pictures.
    pub words: u32,
    /// Its majorants, each for a cube of `block_side` voxels.
    pub blocks: [u32; 3],
    pub block_side: f32,
    pub first_majorant: u32,
}

/// The planes across `up` between which the world's medium lies.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct FogLayer {
    /// Zero if the medium has no end.
    pub up: [f32; 3],
    pub heights: [f32; 2],
}
