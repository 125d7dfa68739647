//! The records of the path tracer's lights.

use bytemuck::{Pod, Zeroable};

use crate::bvh::{Child, WIDTH};

/// A light that has a place.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Emitter {
    /// Or the centre of a sphere or a point.
    pub corner: [f32; 3],
    /// The front is the side of their cross product. A point has a `Light`'s axis in the first, and its shift
    /// and extent in the second.
    pub edges: [[f32; 3]; 2],
    /// The area of a flat one, or the radius of a sphere.
    pub size: f32,
    /// Radiance, or the intensity of a point.
    pub color: [f32; 3],
    /// How far from the surface a shadow ray must stop.
    pub clearance: f32,
    /// Of `light` and [`emitter`].
    pub flags: u32,
    /// Where it is in the tree: `WIDTH · node + slot`.
    pub parent: u32,
}

/// With none of these shapes, nor `light::POINT`, it is a triangle.
pub mod emitter {
    pub const SPHERE: u32 = 1 << 8;
    pub const PARALLELOGRAM: u32 = 1 << 9;
    pub const DOUBLE_SIDED: u32 = 1 << 10;
    pub const TEXTURED: u32 = 1 << 11;
    /// It stands for several [`Member`](super::Member)s, and has no shape of its own.
    pub const GROUP: u32 = 1 << 12;
    /// Of a group, whose instance turns its triangles inside out.
    pub const MIRRORED: u32 = 1 << 13;
    /// No ray can hit it, so its samples need no weighing against scattered rays.
    pub const UNSEEN: u32 = 1 << 14;
}

/// The shape that an emitter stands for. These are sorted by `object` and `slot`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct EmitterSource {
    /// `object::MISS` for a point.
    pub object: u32,
    /// That of a triangle, or of a group's first; else 0.
    pub slot: u32,
    pub texture: u32,
    pub uvs: [[f32; 2]; 3],
    /// Of a group.
    pub first_member: u32,
    pub members: u32,
}

/// A triangle of a group, in its mesh's space. A group's are sorted by `slot`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Member {
    /// The sum of the pmfs of the members before it, and its own.
    pub before: f32,
    pub pmf: f32,
    pub slot: u32,
    /// These are added to the group's, and the colours multiply.
    pub flags: u32,
    pub color: [f32; 3],
    pub corner: [f32; 3],
    pub edges: [[f32; 3]; 2],
    /// Unless the group has one.
    pub texture: u32,
    pub uvs: [[f32; 2]; 3],
}

/// Bounds on what eight groups of emitters can send to a point.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct LightNode {
    /// By the rows of [`cluster`], then by child.
    pub clusters: [[f32; WIDTH]; cluster::ROWS],
    /// A leaf's index is that of its emitter.
    pub children: [Child; WIDTH],
    /// As an emitter's; `NONE` for the root.
    pub parent: u32,
    pub child_count: u32,
    pub unused: [u32; 6],
}

pub mod cluster {
    /// Three rows each, for the box around the emitters.
    pub const CENTER: usize = 0;
    pub const HALF_SIZE: usize = 3;
    /// With `d` from the centre to a point, no emitter faces it with a cosine above
    /// `(AXIS · d + SLACK) / |d| + SPREAD`. The axis has three rows.
    pub const AXIS: usize = 6;
    pub const SLACK: usize = 9;
    pub const SPREAD: usize = 10;
    /// The sum of their peak intensities, as a share of the whole tree's. It is 0 in an unused slot.
    pub const POWER: usize = 11;
    /// Added to the squared distance from the centre, which says little from nearby.
    pub const SOFTENING: usize = 12;
    pub const ROWS: usize = 13;
}

/// A light that is infinitely far away in one direction.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sun {
    pub towards: [f32; 3],
    /// 1 minus the cosine of its radius.
    pub extent: f32,
    /// Its radiance times its solid angle.
    pub color: [f32; 3],
    /// `light::SHADOWS`, or 0.
    pub flags: u32,
    /// The sum of the chances of the suns before it, and its own chance of being sampled.
    pub before: f32,
    pub chance: f32,
}

/// What surrounds the scene.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sky {
    pub color: [f32; 3],
    /// A panorama that multiplies it, or `NONE`.
    pub texture: u32,
    /// The rows of the turn from the world to the panorama.
    pub to_panorama: [[f32; 3]; 3],
    /// The columns and rows of the cells by which it is sampled; zero if it is not.
    pub cells: [u32; 2],
    /// Where the light tree's importance is less than this, its emitters are outshone and often left out.
    pub glare: f32,
    /// The ground is where `up · point` is `ground`.
    pub up: [f32; 3],
    pub ground: f32,
    /// 1 or 0.
    pub has_ground: u32,
}
