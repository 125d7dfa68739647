//! The stacks of the rays in flight, which are pushed and popped without branches.

#![allow(unsafe_code, reason = "bounds checks would be a third of a traversal step")]

use bytemuck::Zeroable;

use crate::bvh::{Child, WIDTH};
use crate::kernel::traverse::stack::CAPACITY;
use crate::simd::{Float, Lanes, Mask, Uint, set_bits};

/// Enough rays to cover a wait for memory, and few enough for their nodes to stay in the first cache.
pub const IN_FLIGHT: usize = 48;
/// The top tree and a mesh's, an end mark under each, and room for a whole register. It is an odd number of
/// cache lines, which spreads the stacks over the cache's sets.
const DEPTH: usize = (2 * (CAPACITY + 1) + WIDTH).next_multiple_of(32) + 16;

/// Under the entries of each tree. It looks like a leaf, but no leaf has this bit pattern.
pub const END: u32 = 3 << 30;

/// A ray's `top` is the index of its first free entry. Each method needs a `top` that comes from [`Self::bottom`]
/// and these methods, for at most two nested trees that are no deeper than `MAX_DEPTH`, and never popped past
/// the lowest [`END`]. That keeps it within the ray's own part of the arrays.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Stacks {
    items: [u32; IN_FLIGHT * DEPTH],
    /// No hit below an item is nearer. Not kept for rays that only ask whether they are blocked.
    nears: [f32; IN_FLIGHT * DEPTH],
}

impl Stacks {
    pub const fn bottom(slot: usize) -> u32 {
        (slot * DEPTH) as u32
    }

    #[inline(always)]
    fn at(top: u32) -> usize {
        debug_assert!(top as usize % DEPTH + WIDTH <= DEPTH);
        // SAFETY: see the type.
        unsafe { std::hint::assert_unchecked(top as usize + WIDTH <= IN_FLIGHT * DEPTH) };
        top as usize
    }

    #[inline(always)]
    pub fn push(&mut self, top: u32, item: u32, near: f32) -> u32 {
        (self.items[Self::at(top)], self.nears[Self::at(top)]) = (item, near);
        top + 1
    }

    /// The entry that has just been popped to leave `top`.
    #[inline(always)]
    pub fn popped(&self, top: u32) -> (u32, f32) {
        (self.items[Self::at(top)], self.nears[Self::at(top)])
    }

    /// Pushes the `entered` ones of the children from `first` on. Unless `ANY`, the nearest goes on top.
    #[inline(always)]
    pub fn push_children<L: Lanes, const ANY: bool>(
        &mut self,
        top: u32,
        (children, first): (&[Child; WIDTH], usize),
        near: Float<L>,
        entered: Mask<L>,
    ) -> u32 {
        let (lanes, at) = (near.lanes(), Self::at(top));
        let children = &bytemuck::cast_slice::<_, f32>(children)[first..];
        if L::WIDTH < WIDTH {
            return set_bits(entered.bits()).fold(top, |above, lane| {
                let (item, near) = (children[lane].to_bits(), near.lane(lane));
                self.push(above, item, near);
                let (at, below) = (Self::at(above), Self::at(above - 1));
                // The end mark is nearer than anything, but must stay below.
                if !ANY && (above > top || first > 0) && (0.0..near).contains(&self.nears[below]) {
                    self.items.swap(at, below);
                    self.nears.swap(at, below);
                }
                above + 1
            });
        }
        let (items, count) = (Float::load(lanes, children), entered.count() as u32);
        if ANY {
            items.compress(entered).store(bytemuck::cast_slice_mut(&mut self.items[at..]));
            return top + count;
        }
        let [items, near] = Float::rank(near, entered, [items, near]);
        items.store(bytemuck::cast_slice_mut(&mut self.items[at..]));
        near.store(&mut self.nears[at..]);
        top + count
    }

    /// Drops the entries beyond `reach` from the stack that starts at `bottom`.
    #[inline(always)]
    pub fn cull<L: Lanes>(&mut self, lanes: L, bottom: u32, top: u32, reach: f32) -> u32 {
        let (mut from, mut to) = (bottom, bottom);
        while from < top {
            let (source, target) = (Self::at(from), Self::at(to));
            let nears = Float::load(lanes, &self.nears[source..]);
            let items = Float::load(lanes, bytemuck::cast_slice(&self.items[source..]));
            let kept = nears.le(reach) & Uint::lane_indices(lanes).signed_lt(top - from);
            nears.compress(kept).store(&mut self.nears[target..]);
            items.compress(kept).store(bytemuck::cast_slice_mut(&mut self.items[target..]));
            (from, to) = (from + L::WIDTH as u32, to + kept.count() as u32);
        }
        to
    }
}
