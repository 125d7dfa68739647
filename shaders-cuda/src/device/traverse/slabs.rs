//! A ray against the boxes of a compressed node.

use core::arch::asm;

use louver_kernel::shapes::slabs::SlabTerms;
use louver_kernel::simd::{Float, Thread, Vector};

use crate::layout::{CompressedNode, PLANE_BIAS};

/// Sets the four bits of each slot whose box the ray enters within `t_max`.
#[inline(always)]
pub fn enter_each(slabs: &SlabTerms<Thread>, node: &CompressedNode, t_max: f32) -> u32 {
    let cell = |axis: u32| f32::from_bits((node.exponents >> (8 * axis) & 255) << 23);
    let step = Vector::of([cell(0), cell(1), cell(2)]) * slabs.scale;
    let near_start = Vector::of(node.origin).mul_add(slabs.scale, slabs.near_shift);
    let far_start = Vector::of(node.origin).mul_add(slabs.scale, slabs.far_shift);
    let mut entered = 0;
    // Written out, since a loop that stayed one would put the node on the stack.
    macro_rules! enter {
        ($($slot:literal)*) => {$(
            let near = planes::<$slot>(node, slabs.scale, false).mul_add(step, near_start);
            let far = planes::<$slot>(node, slabs.scale, true).mul_add(step, far_start);
            if near.max_component().max(0.0).le(far.x.min(far.y).min(far.z).min(t_max)).any() {
                entered |= 15 << (4 * $slot);
            }
        )*};
    }
    enter!(0 1 2 3 4 5 6 7);
    entered
}

/// Where a ray enters, or leaves, each slab of a slot, in cells from the node's origin.
#[inline(always)]
fn planes<const SLOT: usize>(
    node: &CompressedNode,
    heading: Vector<Thread>,
    leaving: bool,
) -> Vector<Thread> {
    let plane = |axis: usize, heading: Float<Thread>| {
        let (least, greatest) = (node.planes[2 * axis][SLOT / 4], node.planes[2 * axis + 1][SLOT / 4]);
        let bytes = if heading.is_negative().any() != leaving { greatest } else { least };
        let plane: f32;
        // SAFETY: it touches only registers. The slot's byte replaces the second byte of the bias.
        unsafe {
            asm!(
                "prmt.b32 {}, {}, {}, {};",
                out(reg32) plane, const PLANE_BIAS.to_bits(), in(reg32) bytes, const 0x3240 | (SLOT % 4) << 4,
                options(pure, nomem, nostack),
            );
        }
        plane
    };
    Vector::of([plane(0, heading.x), plane(1, heading.y), plane(2, heading.z)])
}
