//! The step through a node.

#![allow(unsafe_code, reason = "unchecked reads of the BVHs")]

use louver_kernel::layout::TriangleBlock;
use louver_kernel::simd::{Lanes, prefetch};

use super::stacks::END;
use super::{Pass, Stream};
use crate::bvh::{Child, Node, WIDTH};
use crate::cpu::tally;
use crate::stats::Stage;

/// Whether the BVHs are too large to stay in the second cache.
#[inline(always)]
pub fn are_large(nodes: &[Node], blocks: &[TriangleBlock]) -> bool {
    size_of_val(nodes) + size_of_val(blocks) > 512 << 10
}

/// Fetches the node or leaf that `item` names ahead of its use.
#[inline(always)]
pub fn fetch_ahead(nodes: &[Node], leaves: &[TriangleBlock], item: u32) {
    let index = (item & !END) as usize;
    let (node, leaf) = (nodes.as_ptr().wrapping_add(index), leaves.as_ptr().wrapping_add(index));
    let start: *const u8 = std::hint::select_unpredictable(Child(item).is_leaf(), leaf.cast(), node.cast());
    for offset in [0, 64, 128, 192] {
        prefetch(start.wrapping_add(offset));
    }
}

impl<L: Lanes, const ANY: bool> Pass<'_, L, ANY> {
    /// Moves every ray that comes to a node of a mesh, or else of the TLAS. `moved` must be empty.
    #[inline(always)]
    pub(super) fn visit_nodes<const INNER: bool>(&mut self) {
        let Stream { inner, outer, nodes, tlas_nodes, moved, entered, stacks, .. } = &mut *self.stream;
        let (oct, t_max, blocks) = (self.lanes.oct(), &self.rays.t_max, self.geometry.blocks);
        let (bvh, terms, queue) =
            if INNER { (self.geometry.nodes, inner, nodes) } else { (self.geometry.tlas, outer, tlas_nodes) };
        // SAFETY: an item of this queue is a root or a child in this BVH, and not a leaf.
        let node = |item: u32| -> &Node { unsafe { bvh.get_unchecked(item as usize) } };

        let entered = &mut entered[..queue.take()];
        for (index, entered) in entered.iter_mut().enumerate() {
            let (walker, item) = queue.get(index);
            tally::go_alone::<L>(walker.ray());
            tally::single_step::<L>(Stage::SingleNodes, WIDTH, || node(item).child_count());
            terms.enter::<_, ANY>(oct, walker.ray(), node(item), t_max.get(walker.ray()), entered);
        }
        for (index, entered) in entered.iter().enumerate() {
            let (walker, item) = queue.get(index);
            let (walker, item) = stacks.descend::<_, ANY>(oct, walker, &node(item).children, entered);
            moved.set(index, walker, item);
            if INNER && are_large(bvh, blocks) {
                fetch_ahead(bvh, blocks, item);
            }
        }
        moved.len = entered.len();
    }
}
