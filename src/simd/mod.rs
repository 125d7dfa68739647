//! Maths across SIMD lanes, one ray to a lane, and the choice of instruction set.
//!
//! Everything here is `#[inline(always)]`, and so must be every function and closure that uses it:
//! code that is not inlined into [`Lanes::enter`] is compiled for the baseline instruction set.

mod angles;
mod column;
mod gather;
mod isa;
mod lanes;
mod power;
mod prefetch;
mod quads;
mod rank;
mod scalar;
mod shuffle;
mod values;
mod vector;
mod wide;

pub use column::{BATCH, Column, Column3, MAX_WIDTH};
pub use gather::{Keys, gather, gather_in_place, gather_whole};
pub use isa::{Simd, WithLanes};
pub use lanes::Lanes;
pub use prefetch::prefetch;
pub use quads::MAX_QUADS;
pub use rank::order_of;
pub use values::{Float, Mask, Uint, set_bits};
pub use vector::Vector;

/// Runs `task` at every lane width on every instruction set that this machine has.
#[cfg(test)]
pub fn on_every_lane_type(task: impl WithLanes<Output = ()> + Copy) {
    Simd::available().for_each(|simd| simd.dispatch(task));
    // Sixteen lanes made of narrower registers, so that this width is tested without AVX-512 too.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = fearless_simd::Level::new().as_avx2() {
        task.run(wide::X16::<_, false>(avx2));
    }
}
