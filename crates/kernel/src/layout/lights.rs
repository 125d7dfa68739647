//! The records of lights.

use bytemuck::{Pod, Zeroable};

use super::{Child, WIDTH, record};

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

record! {
    /// A light that has a place.
    pub struct Emitter, EmitterLanes {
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
    /// Its instance has keys, and it is stored as it is in the middle of the exposure.
    pub const MOVES: u32 = 1 << 15;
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
    /// The sum of the pmfs of the members before it, and its own pmf.
    pub cdf: f32,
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

record! {
    /// Bounds on what some emitters can send to a point.
    pub struct LightBounds, LightBoundsLanes {
        /// Of the box around them.
        pub center: [f32; 3],
        pub half_size: [f32; 3],
        /// With `d` from the centre to a point, no emitter faces it with a cosine above
        /// `(axis · d + slack) / |d| + spread`.
        pub axis: [f32; 3],
        pub slack: f32,
        pub spread: f32,
        /// The sum of their peak intensities, as a share of the whole tree's. It is 0 in an unused slot.
        pub power: f32,
        /// Added to the squared distance from the centre, which says little from nearby.
        pub softening: f32,
    }
}

/// A node of the light tree, as the CPU keeps it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct LightNode {
    /// By the words of [`LightBounds`], then by child.
    pub bounds: [[f32; WIDTH]; LightBounds::WORDS],
    /// A leaf's index is that of its emitter.
    pub children: [Child; WIDTH],
    /// As an emitter's; `NONE` for the root.
    pub parent: u32,
    pub child_count: u32,
    pub unused: [u32; 6],
}

/// One child of a [`LightNode`], as the GPU keeps it, in four loads. That in `slot` is at `WIDTH · node + slot`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LightChild {
    pub bounds: LightBounds,
    pub child: Child,
    /// These two are the node's.
    pub parent: u32,
    pub child_count: u32,
}

impl LightNode {
    #[inline(always)]
    pub fn child(&self, slot: usize) -> LightChild {
        let mut words = [0.0; LightBounds::WORDS];
        for (word, row) in words.iter_mut().zip(&self.bounds) {
            *word = row[slot];
        }
        LightChild {
            bounds: bytemuck::cast(words),
            child: self.children[slot],
            parent: self.parent,
            child_count: self.child_count,
        }
    }
}

record! {
    /// A light that is infinitely far away in one direction.
    pub struct Sun, SunLanes {
        pub towards: [f32; 3],
        /// 1 minus the cosine of its radius.
        pub extent: f32,
        /// Its radiance times its solid angle.
        pub color: [f32; 3],
        /// `light::SHADOWS`, or 0.
        pub flags: u32,
        /// The sum of the pmfs of the suns before it, and its own pmf.
        pub cdf: f32,
        pub pmf: f32,
    }
}

/// What surrounds the scene.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Environment {
    pub color: [f32; 3],
    /// An environment map that multiplies it, or `NONE`.
    pub texture: u32,
    /// The rows of the turn from the world to the map.
    pub to_map: [[f32; 3]; 3],
    /// The columns and rows of the cells by which it is sampled; zero if it is not.
    pub cells: [u32; 2],
    /// Where the light tree's importance is less than this, its emitters are outshone and often left out.
    pub glare: f32,
}

/// A plane under the scene, where `up · point` is `height`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct ShadowCatcher {
    pub up: [f32; 3],
    pub height: f32,
    /// 1 or 0.
    pub exists: u32,
    /// It reflects what is less than this far above it. A matte one has 0.
    pub fade_height: f32,
}
