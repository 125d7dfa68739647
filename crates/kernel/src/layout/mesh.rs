//! The records of meshes and their instances.

use bytemuck::{Pod, Zeroable};

use super::record;
use crate::math::NONE;

/// The most triangles in a leaf of a BLAS.
pub const LEAF_SIZE: usize = 4;

record! {
    pub struct Instance, InstanceLanes {
        /// The rows of the linear part of the transform.
        pub to_world: [[f32; 3]; 3],
        /// The rows of its inverse, which applies after the translation is taken off.
        pub to_object: [[f32; 3]; 3],
        pub translation: [f32; 3],
        /// Replaces the triangles' own, unless it is `NONE`.
        pub material: u32,
        /// The root of the mesh's BLAS.
        pub root: u32,
        /// The mesh's first triangle slot.
        pub first_slot: u32,
        /// Where the mesh's attributes start, slot by slot; or `NONE`.
        pub normals: u32,
        pub colors: u32,
        pub uvs: u32,
    }
}

impl Instance {
    /// `to_object` and then `translation`.
    #[inline(always)]
    pub fn way_in(&self) -> &[f32; 12] {
        let bytes = &bytemuck::bytes_of(self)[core::mem::offset_of!(Self, to_object)..];
        bytemuck::from_bytes(&bytes[..size_of::<[f32; 12]>()])
    }
}

/// The rest of an instance, which only the path tracer reads.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Extras {
    /// Where these attributes start, slot by slot; or `NONE`.
    pub second_uvs: u32,
    pub tangents: u32,
    pub alphas: u32,
    /// Of a mesh that joins several of the scene's instances, in place of `number`.
    pub numbers: u32,
    /// What the `id` AOV shows.
    pub number: u32,
    /// −1 if the transform mirrors, else 1.
    pub handedness: f32,
    /// Among the numbers. Bit i of each is set if a wireframe leaves out the edge that faces vertex i.
    pub diagonals: u32,
    pub unused: u32,
}

/// The triangles of one leaf. Triangle `i` of block `b` is in slot `LEAF_SIZE · b + i`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct TriangleBlock {
    /// By vertex, then axis, then triangle. Vertex 0 faces the longest edge, so that the normal comes
    /// from the two shortest, with the least cancellation.
    pub vertices: [[[f32; LEAF_SIZE]; 3]; 3],
    /// `NONE` in an unused slot, whose vertices coincide.
    pub materials: [u32; LEAF_SIZE],
}

impl TriangleBlock {
    pub const EMPTY: Self = Self { vertices: [[[0.0; LEAF_SIZE]; 3]; 3], materials: [NONE; LEAF_SIZE] };

    pub fn triangle_count(&self) -> usize {
        self.materials.iter().filter(|&&material| material != NONE).count()
    }
}

record! {
    /// One triangle. The CPU takes it out of its block, and the GPU keeps it so, in three loads.
    pub struct Triangle, TriangleLanes {
        pub vertices: [[f32; 3]; 3],
        /// Its place in the CPU's blocks, which settles ties and finds its attributes.
        pub slot: u32,
        pub material: u32,
        pub unused: u32,
    }
}

/// A unit vector on the octahedron (Cigolle et al. 2014), as two `i16` of this scale.
pub const NORMAL_SCALE: f32 = 32_767.0;
/// In place of a triangle's three packed normals or tangents: it has none. The lowest bit of a packed
/// tangent is set if its bitangent is reversed.
pub const FLAT: u32 = 0x8000_8000;
/// A packed colour holds the square root of each channel in this many bits, red lowest.
pub const COLOR_BITS: u32 = 10;

/// How an instance moves while the shutter is open. Keys are evenly spaced, and linear between.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Motion {
    /// Of its transforms. With no steps between keys, it stays in its place.
    pub first_key: u32,
    pub steps: u32,
    /// Likewise of its vertices, by key and then by slot.
    pub first_bend: u32,
    pub bend_steps: u32,
    pub slots: u32,
}

impl Motion {
    #[inline(always)]
    pub fn moves(&self) -> bool {
        self.steps | self.bend_steps != 0
    }
}

/// How the camera moves from the middle of the exposure to one of its ends.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Sweep {
    pub axis: [f32; 3],
    pub turns: f32,
    pub shift: [f32; 3],
}
