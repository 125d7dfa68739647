//! Maths across SIMD lanes, one ray to a lane, and the choice of instruction set.
//!
//! Everything here is `#[inline(always)]`, and so must be every function and closure that uses it:
//! code that is not inlined into [`Lanes::enter`] is compiled for the baseline instruction set.

mod angles;
mod column;
mod gather;
#[cfg(not(target_arch = "nvptx64"))]
mod isa;
mod lanes;
mod power;
mod prefetch;
#[cfg(not(target_arch = "nvptx64"))]
mod quads;
#[cfg(not(target_arch = "nvptx64"))]
mod rank;
mod scalar;
#[cfg(not(target_arch = "nvptx64"))]
mod shuffle;
mod values;
mod vector;
#[cfg(not(target_arch = "nvptx64"))]
mod wide;

pub use column::{BATCH, Column, Column3, Columns, MAX_WIDTH};
pub use gather::{Keys, gather, gather_whole, splat_each};
pub use lanes::Lanes;
pub use prefetch::prefetch;
pub use scalar::{Scalar, Thread};
pub use values::{Float, Mask, Uint, set_bits};
pub use vector::Vector;
#[cfg(not(target_arch = "nvptx64"))]
pub use {
    isa::{Simd, WithLanes, baseline, on_every_lane_type},
    quads::{MAX_QUADS, gather_in_place},
    rank::order_of,
};
