//! What a ray has still to visit. One entry stands for all that is left of a node (Ylitie et al. 2017).

use core::mem::MaybeUninit;

use louver_kernel::layout::MAX_DEPTH;
use louver_kernel::simd::{Float, Thread, Vector};

/// The lowest bit of each slot's four.
const SLOTS: u32 = 0x1111_1111;

/// The nodes, or objects, among the eight slots of a node.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Group {
    first: u32,
    /// Of a slot's four bits, the lowest says that it is still to be visited, and the next that it is in use.
    bits: u32,
}

impl Group {
    #[inline(always)]
    pub fn new(first: u32, used: u32, entered: u32) -> Self {
        Self { first, bits: used & entered | used << 1 }
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.bits & SLOTS != 0
    }

    /// Takes the slot that a ray with this `heading` is likely to meet first, and returns its index.
    #[inline(always)]
    pub fn take(&mut self, heading: Vector<Thread>) -> u32 {
        // Those on the side that the ray comes from, if there are any.
        let prefer = |slots: u32, lower_side: u32, heading: Float<Thread>| {
            let nearer = slots & if heading.is_negative().any() { !lower_side } else { lower_side };
            if nearer != 0 { nearer } else { slots }
        };
        let slot = prefer(self.bits & SLOTS, 0x0000_ffff, heading.z);
        let slot = prefer(prefer(slot, 0x00ff_00ff, heading.y), 0x0f0f_0f0f, heading.x);
        self.bits ^= slot;
        self.first + (self.bits & SLOTS << 1 & (slot - 1)).count_ones()
    }
}

/// An entry for each level of the TLAS and of a BLAS, and two for the step from one to the other.
pub type Space = [MaybeUninit<Group>; 2 * (MAX_DEPTH + 1) + 2];

/// The height is kept apart from the entries, so that it can stay in a register.
pub struct Stack<'a> {
    entries: &'a mut Space,
    pub height: u32,
}

impl<'a> Stack<'a> {
    #[inline(always)]
    pub fn new(entries: &'a mut Space) -> Self {
        Self { entries, height: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, group: Group) {
        // SAFETY: no BVH is deeper than `MAX_DEPTH`.
        unsafe { self.entries.get_unchecked_mut(self.height as usize).write(group) };
        self.height += 1;
    }

    /// It must not be empty.
    #[inline(always)]
    pub fn pop(&mut self) -> Group {
        self.height -= 1;
        // SAFETY: this entry has been pushed.
        unsafe { self.entries.get_unchecked(self.height as usize).assume_init() }
    }
}
