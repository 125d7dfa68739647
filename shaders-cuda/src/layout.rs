//! What the host and the GPU's kernels must agree on.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use louver_kernel::array::Array;
use louver_kernel::data::KernelData;

pub const WARP_SIZE: u32 = 32;
pub const BLOCK_SIZE: u32 = 128;
/// The most tasks that a warp of the path tracer has begun and not finished.
pub const OPEN_TASKS: u32 = 8;
/// After this many cycles of the GPU's clock, some 40 ms, a launch takes no more tasks. A desktop's watchdog
/// allows two seconds.
pub const LAUNCH_CYCLES: u32 = 1 << 26;

/// The bits of each sum of a pixel that takes no more samples: a NaN that no arithmetic gives.
pub const STOPPED: u32 = u32::MAX;

/// The [`Part`]s of scratch memory that a thread of Whitted's needs for each bounce.
pub const WHITTED_PARTS_PER_BOUNCE: u32 = 4;

/// The bits of `Band::aovs`. A pixel holds their floats in this order.
pub mod aov {
    pub const COLOR: u32 = 1;
    pub const ALPHA: u32 = 2;
    pub const MOMENT: u32 = 4;
    pub const ALBEDO: u32 = 8;
    pub const NORMAL: u32 = 16;
    pub const GUIDE_ALBEDO: u32 = 32;
    pub const GUIDE_NORMAL: u32 = 64;
    pub const DEPTH: u32 = 128;
    pub const DISTANCE: u32 = 256;
    pub const ID: u32 = 512;
    pub const MASK: u32 = 1024;
    pub const POSITION: u32 = 2048;
    /// Those with three floats. The others have one.
    pub const VECTORS: u32 = COLOR | ALBEDO | NORMAL | GUIDE_ALBEDO | GUIDE_NORMAL | POSITION;
}

/// The address of an array that kernels write.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Buffer<T>(pub u64, PhantomData<T>);

impl<T> Buffer<T> {
    pub fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }
}

/// The most that a thread loads at once.
pub type Part = [f32; 4];

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct GpuWorld<'a> {
    pub data: KernelData<'a>,
    pub bvh: Bvh<'a>,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Bvh<'a> {
    pub nodes: Array<'a, CompressedNode>,
    /// The items of the leaves of the TLAS; then the unaccelerated instances, and shapes.
    pub objects: Array<'a, u32>,
    pub roots: Roots,
}

/// Where traversal starts.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Roots {
    /// Or `NONE`.
    pub tlas: u32,
    /// The unaccelerated instances, as if these two were a node's `items` and `first_item`.
    pub instances: u32,
    pub first_instance: u32,
    /// Among the objects.
    pub first_shape: u32,
}

/// In this `f32`, the second byte counts whole numbers.
pub const PLANE_BIAS: f32 = 32_768.0;

/// Five loads of 16 bytes. Bit 0 of a slot's number is set if its child lies towards +X, and so on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CompressedNode {
    /// A plane is at `origin + (PLANE_BIAS + byte) · cell`.
    pub origin: [f32; 3],
    /// A byte for each axis: the exponent field of `cell`, which is a power of two.
    pub exponents: u32,
    /// Child nodes follow each other in the order of their slots, as do the leaves' items.
    pub first_child: u32,
    pub first_item: u32,
    /// Bit `4 · slot` is set if that slot holds a node.
    pub children: u32,
    /// From bit `4 · slot` up, one is set for each item of that slot's leaf.
    pub items: u32,
    /// As in the CPU's node, with a byte for each slot.
    pub planes: [[u32; 2]; 6],
}

/// One launch's share of a render: some samples of each pixel of some rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Band {
    /// For each channel of each pixel. Sample 0 replaces what is there, and the others add to it.
    pub sums: Buffer<f32>,
    pub scratch: Buffer<Part>,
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
    /// Of [`aov`].
    pub aovs: u32,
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
