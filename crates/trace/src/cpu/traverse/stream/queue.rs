//! The rays that wait for one kind of step.

use bytemuck::Zeroable;
use louver_kernel::simd::{Float, Lanes, MAX_WIDTH, Mask, Uint};

use super::stacks::{IN_FLIGHT, Walker};

/// Each entry is a walker, and the node or leaf that it comes to.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Queue {
    walkers: [u32; IN_FLIGHT + MAX_WIDTH],
    items: [u32; IN_FLIGHT + MAX_WIDTH],
    pub len: usize,
}

impl Queue {
    #[inline(always)]
    pub fn get(&self, index: usize) -> (Walker, u32) {
        (Walker(self.walkers[index % IN_FLIGHT]), self.items[index % IN_FLIGHT])
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, walker: Walker, item: u32) {
        (self.walkers[index % IN_FLIGHT], self.items[index % IN_FLIGHT]) = (walker.0, item);
    }

    #[inline(always)]
    pub fn push(&mut self, walker: Walker, item: u32) {
        self.set(self.len, walker, item);
        self.len += 1;
    }

    /// Empties the queue, and returns its length. The entries can still be read.
    #[inline(always)]
    pub fn take(&mut self) -> usize {
        std::mem::take(&mut self.len).min(IN_FLIGHT)
    }

    /// Empties this queue into `others`. `sort` tells from the items which lanes go to each.
    #[inline(always)]
    pub fn deal<L: Lanes, const N: usize>(
        &mut self,
        lanes: L,
        others: [&mut Self; N],
        sort: impl Fn(Uint<L>) -> [Mask<L>; N],
    ) {
        let (count, mut lens) = (self.take(), others.each_ref().map(|other| other.len));
        for at in (0..count.div_ceil(L::WIDTH)).map(|packet| packet * L::WIDTH) {
            let [walkers, items] =
                [&self.walkers, &self.items].map(|values| bytemuck::cast_slice(&values[at..]));
            let (walkers, items) = (Float::load(lanes, walkers), Float::load(lanes, items));
            let (exists, masks) =
                (Uint::lane_indices(lanes).signed_lt((count - at) as u32), sort(items.to_bits()));
            for i in 0..N {
                let (mask, to) = (masks[i] & exists, lens[i].min(IN_FLIGHT));
                walkers.compress(mask).store(bytemuck::cast_slice_mut(&mut others[i].walkers[to..]));
                items.compress(mask).store(bytemuck::cast_slice_mut(&mut others[i].items[to..]));
                lens[i] += mask.count();
            }
        }
        others.into_iter().zip(lens).for_each(|(other, len)| other.len = len);
    }
}
