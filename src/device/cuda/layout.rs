//! The records that only the GPU's kernels read.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::bvh::WIDTH;
use crate::world::layout::{LightNode, cluster};

pub const WARP_SIZE: u32 = 32;
pub const BLOCK_SIZE: u32 = 128;
/// The most tasks that a warp of the path tracer has begun and not finished.
pub const OPEN_TASKS: u32 = 8;
/// After this many cycles of the GPU's clock, some 40 ms, a launch takes no more tasks. A desktop's watchdog
/// allows two seconds.
#[cfg_attr(not(test), expect(dead_code, reason = "kernels get it from the header"))]
pub const LAUNCH_CYCLES: u32 = 1 << 26;

/// The address and the length of an array that kernels read.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Array<T>(pub [u64; 2], pub PhantomData<T>);

/// Likewise, of one that they write.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Buffer<T>(pub [u64; 2], pub PhantomData<T>);

/// The most that a thread loads at once.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Float4([f32; 4]);

/// Three loads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Triangle {
    pub vertices: [[f32; 3]; 3],
    /// Its place in the CPU's blocks, which settles ties and finds its attributes.
    pub slot: u32,
    pub material: u32,
    pub unused: u32,
}

/// One child of a [`LightNode`], in four loads. That in `slot` of `node` is at `WIDTH · node + slot`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cluster {
    pub rows: [f32; cluster::ROWS],
    pub child: u32,
    /// These two are the node's.
    pub parent: u32,
    pub child_count: u32,
}

impl Cluster {
    pub fn all_of(node: &LightNode) -> [Self; WIDTH] {
        std::array::from_fn(|slot| Self {
            rows: node.clusters.map(|row| row[slot]),
            child: node.children[slot].0,
            parent: node.parent,
            child_count: node.child_count,
        })
    }
}

/// Where traversal starts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Roots {
    /// The root of the tree over objects, or `NONE`.
    pub top: u32,
    /// How many are in no tree.
    pub loose_spheres: u32,
    pub loose_rectangles: u32,
    /// The instances that are in no tree, as if they were a node's `items` and `first_item`.
    pub loose_instances: u32,
    pub first_loose_instance: u32,
}

/// One launch's share of a render: some samples of each pixel of some rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Band {
    /// For each channel of each pixel. Sample 0 replaces what is there, and the others add to it.
    pub sums: Buffer<f32>,
    pub scratch: Buffer<Float4>,
    pub counters: Buffer<Counters>,
    /// In the frame: the first pixel of the shard.
    pub corner: [u32; 2],
    /// Among the shard's rows, whose pairs lie `pair_step` rows apart in the frame.
    pub first_row: u32,
    pub pair_step: u32,
    pub size: [u32; 2],
    pub first_sample: u32,
    /// The base-2 logarithms of the number of samples, and of the sides of a tile. A task is a tile's
    /// samples, which fill a warp.
    pub sample_bits: u32,
    pub tile_bits: [u32; 2],
    pub tiles_across: u32,
    pub tasks: u32,
    /// The floats of a pixel.
    pub channels: u32,
    pub unused: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counters {
    pub bounce_rays: u64,
    pub shadow_rays: u64,
    /// Every task before this one is done when a launch ends.
    pub next_task: u32,
    pub unused: u32,
}
