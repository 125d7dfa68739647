//! The records that kernels read: plain `repr(C)` data with `u32` indices.

mod lights;
mod pbr;

use bytemuck::{Pod, Zeroable};

pub use self::lights::*;
pub use self::pbr::*;
use crate::bvh::LEAF_SIZE;
use crate::math::NONE;

/// An object's id is its kind, in the high bits, plus its index. Ties in distance go to the lower id.
pub mod object {
    pub const SPHERE: u32 = 0;
    pub const RECTANGLE: u32 = 1 << 27;
    pub const INSTANCE: u32 = 2 << 27;
    /// Above every id, also as an `i32`.
    pub const MISS: u32 = 3 << 27;

    #[inline(always)]
    pub fn index(id: u32) -> usize {
        (id % RECTANGLE) as usize
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sphere {
    pub center: [f32; 3],
    pub radius: f32,
    pub radius_squared: f32,
    /// How far from the surface spawned rays start.
    pub offset: f32,
    pub material: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Rectangle {
    pub normal: [f32; 3],
    /// `normal · point` on the plane.
    pub height: f32,
    pub material: u32,
    /// `axis · point + shift` runs from −1 to 1 between a pair of edges.
    pub axes: [[f32; 3]; 2],
    pub shifts: [f32; 2],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// The rows of the linear part of the transform.
    pub to_world: [[f32; 3]; 3],
    /// The rows of its inverse, which applies after the translation is taken off.
    pub to_object: [[f32; 3]; 3],
    pub translation: [f32; 3],
    /// Replaces the triangles' own, unless it is `NONE`.
    pub material: u32,
    /// The root of the mesh's tree.
    pub root: u32,
    /// The mesh's first triangle slot.
    pub first_slot: u32,
    /// Where the mesh's attributes start, slot by slot; or `NONE`.
    pub normals: u32,
    pub colors: u32,
    pub uvs: u32,
}

impl Instance {
    /// `to_object` and then `translation`.
    #[inline(always)]
    pub fn way_in(&self) -> &[f32; 12] {
        let bytes = &bytemuck::bytes_of(self)[std::mem::offset_of!(Self, to_object)..];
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
    /// Of a mesh that joins several of the scene's instances.
    pub ids: u32,
    /// −1 if the transform mirrors, else 1.
    pub handedness: f32,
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

/// A unit vector on the octahedron (Cigolle et al. 2014), as two `i16` of this scale.
pub const NORMAL_SCALE: f32 = 32_767.0;
/// In place of a triangle's three packed normals or tangents: it has none. The lowest bit of a packed
/// tangent is set if its bitangent is reversed.
pub const FLAT: u32 = 0x8000_8000;
/// A packed colour holds the square root of each channel in this many bits, red lowest.
pub const COLOR_BITS: u32 = 10;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Material {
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

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Texture {
    /// In the GPU's one array, counted in words. A texel is one word of four levels, red lowest; two
    /// words if it is `LEVELS_16`; or four if it is `FLOAT`.
    pub first_texel: u32,
    pub size: [u32; 2],
    /// Of [`texture`].
    pub flags: u32,
    /// The rows of an affine map to coordinates that run from the top left.
    pub transform: [[f32; 3]; 2],
    /// Among the CPU's separate pictures.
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

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Light {
    /// The position of a point light, or the unit vector towards any other.
    pub vector: [f32; 3],
    /// Of [`light`].
    pub flags: u32,
    pub color: [f32; 3],
    /// Of a point light, 1 over its range squared. Of any other, 1 minus the cosine of its radius.
    pub extent: f32,
    /// A spot fades as `axis · direction + shift` goes from 1 to 0, for a unit direction away from it.
    pub axis: [f32; 3],
    pub shift: f32,
}

pub mod light {
    pub const POINT: u32 = 1;
    pub const INVERSE_SQUARE: u32 = 2;
    pub const SHADOWS: u32 = 4;
    /// The direction is in the camera's frame.
    pub const ON_CAMERA: u32 = 8;
    /// It has a cone or a range.
    pub const SHAPED: u32 = 16;
    pub const SMOOTHSTEP: u32 = 32;
    pub const FOURTH_POWER: u32 = 64;
}
