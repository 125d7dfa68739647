//! The stacks of the rays in flight, which are pushed and popped without branches.

#![allow(unsafe_code, reason = "bounds checks would be a tenth of a traversal step")]

use bytemuck::Zeroable;
use louver_kernel::simd::{BATCH, Float, Lanes, Uint, order_of, set_bits};

use crate::bvh::{Child, WIDTH};
use crate::cpu::traverse::stack::CAPACITY;

/// Enough rays to cover a wait for memory, and few enough for their nodes to stay in the first cache.
pub const IN_FLIGHT: usize = 64;
/// The TLAS and a mesh's, an end mark under each, and room for a whole register. It is an odd number of
/// cache lines, which spreads the stacks over the cache's sets.
const DEPTH: usize = (2 * (CAPACITY + 1) + WIDTH).next_multiple_of(32) + 16;

/// Under the entries of each BVH. It looks like a leaf, but no leaf has this bit pattern.
pub const END: u32 = 3 << 30;

/// A ray in flight: the index of the first free entry of its stack, times `BATCH`, plus its own index.
///
/// A stack holds at most two nested BVHs that are no deeper than `MAX_DEPTH`, and is never popped past its lowest
/// [`END`]. That keeps the index within the ray's own part of [`Stacks`].
#[derive(Clone, Copy)]
pub struct Walker(pub u32);

impl Walker {
    #[inline(always)]
    pub fn ray(self) -> usize {
        self.0 as usize % BATCH
    }

    #[inline(always)]
    fn top(self) -> usize {
        let top = self.0 as usize / BATCH;
        debug_assert!(top % DEPTH + WIDTH <= DEPTH);
        // SAFETY: see the type.
        unsafe { std::hint::assert_unchecked(top + WIDTH <= IN_FLIGHT * DEPTH) };
        top
    }

    #[inline(always)]
    fn with_top(self, top: usize) -> Self {
        Self((top * BATCH + self.ray()) as u32)
    }

    /// With nothing left but the lowest end mark.
    #[inline(always)]
    pub fn emptied(self) -> Self {
        self.with_top(self.top() / DEPTH * DEPTH + 1)
    }

    /// The walker of `ray`, which takes over the stack of this one, whose lowest end mark has just been popped.
    #[inline(always)]
    pub fn succeeded_by(self, ray: u32) -> Self {
        Self(ray).with_top(self.top() + 1)
    }
}

/// Where a ray enters the children of a node.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(32))]
pub struct Entered {
    /// `f32::MAX` for those that it misses.
    pub nears: [f32; WIDTH],
    pub bits: u8,
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Stacks {
    items: [u32; IN_FLIGHT * DEPTH],
    /// No hit below an item is nearer. Not kept for rays that only ask whether they are blocked.
    nears: [f32; IN_FLIGHT * DEPTH],
}

impl Stacks {
    /// Gives stack number `slot` to `ray`.
    #[inline(always)]
    pub fn start(&mut self, slot: usize, ray: u32) -> Walker {
        self.push_end(Walker(ray).with_top(slot % IN_FLIGHT * DEPTH))
    }

    #[inline(always)]
    pub fn push_end(&mut self, walker: Walker) -> Walker {
        self.push(walker, END, -1.0)
    }

    #[inline(always)]
    fn push(&mut self, walker: Walker, item: u32, near: f32) -> Walker {
        (self.items[walker.top()], self.nears[walker.top()]) = (item, near);
        Walker(walker.0 + BATCH as u32)
    }

    #[inline(always)]
    pub fn pop(&self, walker: Walker) -> (Walker, u32) {
        let walker = Walker(walker.0 - BATCH as u32);
        (walker, self.items[walker.top()])
    }

    /// Where the ray enters what it has just popped.
    #[inline(always)]
    pub fn near(&self, walker: Walker) -> f32 {
        self.nears[walker.top()]
    }

    /// Pushes the children that the ray enters and pops one entry: unless `ANY`, the nearest of them.
    #[inline(always)]
    pub fn descend<L: Lanes, const ANY: bool>(
        &mut self,
        lanes: L,
        walker: Walker,
        children: &[Child; WIDTH],
        entered: &Entered,
    ) -> (Walker, u32) {
        if L::WIDTH < WIDTH {
            let slots = || set_bits(entered.bits.into()).map(|slot| slot % WIDTH);
            let nearer = |a: usize, b: usize| if !ANY && entered.nears[b] < entered.nears[a] { b } else { a };
            let last = slots().reduce(nearer);
            let in_order = slots().filter(|&slot| Some(slot) != last).chain(last);
            let walker = in_order
                .fold(walker, |walker, slot| self.push(walker, children[slot].0, entered.nears[slot]));
            return self.pop(walker);
        }
        let (items, nears) =
            (Float::load(lanes, bytemuck::cast_slice(children)), Float::load(lanes, &entered.nears));
        let (bits, nearest) = (u32::from(entered.bits), if ANY { 0 } else { nears.least_lane() });
        let order = order_of(if ANY { bits } else { bits & !(1 << nearest) });
        items.permute(order).store(bytemuck::cast_slice_mut(&mut self.items[walker.top()..]));
        let (above, count) = (walker.top(), bits.count_ones());
        if !ANY {
            nears.permute(order).store(&mut self.nears[above..]);
            // With no child, this lands above the top.
            let last = above + (count as usize).saturating_sub(1) % WIDTH;
            (self.items[last], self.nears[last]) = (children[nearest].0, entered.nears[nearest]);
        }
        self.pop(Walker(walker.0 + count * BATCH as u32))
    }

    /// Drops the entries beyond `t_max`.
    #[inline(always)]
    pub fn cull<L: Lanes>(&mut self, lanes: L, walker: Walker, t_max: f32) -> Walker {
        let (mut from, mut to) = (walker.emptied(), walker.emptied());
        loop {
            let nears = Float::load(lanes, &self.nears[from.top()..]);
            let items = Float::load(lanes, bytemuck::cast_slice(&self.items[from.top()..]));
            let left = (walker.top() - from.top()) as u32;
            let kept = nears.le(t_max) & Uint::lane_indices(lanes).signed_lt(left);
            nears.compress(kept).store(&mut self.nears[to.top()..]);
            items.compress(kept).store(bytemuck::cast_slice_mut(&mut self.items[to.top()..]));
            to.0 += (kept.count() * BATCH) as u32;
            if left as usize <= L::WIDTH {
                return to;
            }
            from.0 += (L::WIDTH * BATCH) as u32;
        }
    }
}
