//! The node that the GPU traverses: the CPU's BVH with its boxes cut to eight bits a plane, and its
//! children ordered by octant (Ylitie, Karras and Laine 2017).
//!
//! It departs from the paper twice. Masks with four bits to a slot replace the bytes that describe the
//! children, which allows leaves of four. And planes count from [`PLANE_BIAS`], so that a kernel makes a
//! float of one by moving a byte, where a conversion would run at a fraction of the rate.

use bytemuck::Zeroable;
use glam::DVec3;
use louver_scene::math::Bounds;
use louver_shaders_cuda::layout::{CompressedNode, PLANE_BIAS};
use rayon::prelude::*;

use super::{Child, LEAF_SIZE, Node, WIDTH};

/// In cells. The bias costs the box test 2⁻⁹ of a cell in rounding.
const MARGIN: f64 = 1.0 / 128.0;
/// Smaller cells could turn denormal when a ray scales them.
const SMALLEST_CELL: f32 = 1.0 / (1u128 << 100) as f32;

/// BVHs in one array, and the items of their leaves in another.
#[derive(Default)]
pub struct CompressedBvhs {
    pub nodes: Vec<CompressedNode>,
    pub items: Vec<u32>,
}

impl CompressedBvhs {
    /// Compresses BVHs that follow each other in `nodes`, with parents before children. Each root keeps its
    /// index, and child indices count from `base`. `leaf` lists the items of a leaf.
    pub fn new<Items: Iterator<Item = u32>>(
        nodes: &[Node],
        base: u32,
        leaf: impl Fn(u32) -> Items + Sync,
    ) -> Self {
        let compress = |node: &Node| {
            let (mut compressed, children) = compress_boxes(node);
            for (slot, child) in children.iter().enumerate().filter(|(_, child)| **child != Child::UNUSED) {
                match child.is_leaf() {
                    true => {
                        compressed.items |= ((1 << leaf(child.index()).count()) - 1) << (LEAF_SIZE * slot)
                    }
                    false => compressed.children |= 1 << (LEAF_SIZE * slot),
                }
            }
            (compressed, children)
        };
        let unplaced: Vec<_> = nodes.par_iter().with_min_len(1 << 8).map(compress).collect();

        let mut bvhs = Self { nodes: vec![CompressedNode::zeroed(); nodes.len()], items: Vec::new() };
        let (mut places, mut taken) = (vec![0; nodes.len()], 0);
        for (index, (node, children)) in unplaced.into_iter().enumerate() {
            // Only a root has been given no place by the time that its turn comes.
            if taken == index {
                (places[index], taken) = (index, index + 1);
            }
            let (first_child, first_item) = (base + taken as u32, bvhs.items.len() as u32);
            bvhs.nodes[places[index]] = CompressedNode { first_child, first_item, ..node };
            for child in children.into_iter().filter(|&child| child != Child::UNUSED) {
                match child.is_leaf() {
                    true => bvhs.items.extend(leaf(child.index())),
                    false => (places[child.index() as usize], taken) = (taken, taken + 1),
                }
            }
        }
        bvhs
    }
}

/// With only the boxes filled in, and the child that each slot is for.
fn compress_boxes(node: &Node) -> (CompressedNode, [Child; WIDTH]) {
    let (mut compressed, mut children) = (CompressedNode::zeroed(), [Child::UNUSED; WIDTH]);
    let count = node.child_count();
    if count == 0 {
        return (compressed, children);
    }
    let boxes: [_; WIDTH] = std::array::from_fn(|child| node.bounds(child).widen());
    let all = boxes[..count].iter().copied().fold(Bounds::EMPTY, Bounds::union);
    let slots = octant_slots(&boxes[..count], all.center());
    (0..count).for_each(|child| children[slots[child]] = node.children[child]);

    for axis in 0..3 {
        let grid = Grid::over(all.min[axis], all.max[axis]);
        compressed.origin[axis] = grid.origin;
        compressed.exponents |= grid.cell.to_bits() >> (f32::MANTISSA_DIGITS - 1) << (8 * axis);
        for (bounds, slot) in boxes[..count].iter().zip(slots) {
            let bytes = [grid.below(bounds.min[axis]), grid.above(bounds.max[axis])];
            for (side, byte) in bytes.into_iter().enumerate() {
                compressed.planes[2 * axis + side][slot / 4] |= (byte as u32) << (8 * (slot % 4));
            }
        }
    }
    (compressed, children)
}

/// A slot for each box. The box and the free slot that agree best in direction are paired first.
fn octant_slots(boxes: &[Bounds], center: DVec3) -> [usize; WIDTH] {
    let directions = Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE }.corners();
    let mut agreement = [[f64::NEG_INFINITY; WIDTH]; WIDTH];
    for (row, bounds) in agreement.iter_mut().zip(boxes) {
        *row = directions.map(|direction| direction.dot(bounds.center() - center));
    }
    let mut slots = [0; WIDTH];
    for _ in boxes {
        let pairs = &agreement.as_flattened()[..WIDTH * boxes.len()];
        let best = (1..pairs.len()).fold(0, |best, pair| if pairs[pair] > pairs[best] { pair } else { best });
        let (child, slot) = (best / WIDTH, best % WIDTH);
        slots[child] = slot;
        agreement[child] = [f64::NEG_INFINITY; WIDTH];
        agreement.iter_mut().for_each(|row| row[slot] = f64::NEG_INFINITY);
    }
    slots
}

/// The 256 planes that a node has on one axis.
struct Grid {
    origin: f32,
    cell: f32,
}

impl Grid {
    /// The finest that reaches from `least` to `most`.
    fn over(least: f64, most: f64) -> Self {
        const EXPONENT: u32 = f32::INFINITY.to_bits();
        let mut cell =
            f32::from_bits((((most - least) / 128.0) as f32).to_bits() & EXPONENT).max(SMALLEST_CELL);
        loop {
            let nearest = (least - (f64::from(PLANE_BIAS) + MARGIN) * f64::from(cell)) as f32;
            let grid = Self { origin: nearest.next_down(), cell };
            if grid.above(most) <= 255.0 || cell.is_infinite() {
                return grid;
            }
            cell *= 2.0;
        }
    }

    fn cells_to(&self, plane: f64) -> f64 {
        (plane - f64::from(self.origin)) / f64::from(self.cell) - f64::from(PLANE_BIAS)
    }

    fn below(&self, plane: f64) -> f64 {
        (self.cells_to(plane) - MARGIN).floor()
    }

    fn above(&self, plane: f64) -> f64 {
        (self.cells_to(plane) + MARGIN).ceil()
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3A;
    use louver_kernel::math::NONE;

    use super::*;
    use crate::bvh::{Aabb, Bvh, Primitive};

    fn decoded(node: &CompressedNode, slot: usize) -> Bounds {
        let plane = |axis: usize, side: usize| {
            let byte = bytemuck::bytes_of(&node.planes[2 * axis + side])[slot];
            let cell = 2f64.powi(i32::from(node.exponents.to_le_bytes()[axis]) - 127);
            f64::from(node.origin[axis]) + (f64::from(PLANE_BIAS) + f64::from(byte)) * cell
        };
        let corner = |side| DVec3::from([0, 1, 2].map(|axis| plane(axis, side)));
        Bounds { min: corner(0), max: corner(1) }
    }

    /// Checks that each box holds what is below it, and is at most a few cells larger. Returns the true box.
    fn walk(bvhs: &CompressedBvhs, index: u32, boxes: &[Aabb], seen: &mut Vec<u32>) -> Bounds {
        let node = &bvhs.nodes[index as usize];
        let (mut children, mut items) = (node.first_child.., bvhs.items[node.first_item as usize..].iter());
        let mut slots = Vec::new();
        for slot in (0..WIDTH).filter(|slot| (node.children | node.items) >> (4 * slot) & 1 != 0) {
            let mut exact = Bounds::EMPTY;
            if node.children >> (4 * slot) & 1 != 0 {
                exact = walk(bvhs, children.next().unwrap(), boxes, seen);
            }
            for &item in items.by_ref().take((node.items >> (4 * slot) & 15).count_ones() as usize) {
                seen.push(item);
                let Aabb { min, max } = boxes[item as usize].padded();
                exact = exact.with(min.as_dvec3()).with(max.as_dvec3());
            }
            slots.push((decoded(node, slot), exact));
        }
        let all = slots.iter().fold(Bounds::EMPTY, |all, &(_, exact)| all.union(exact));
        for (stored, exact) in slots {
            assert!(stored.min.cmplt(exact.min).all() && stored.max.cmpgt(exact.max).all());
            assert!((stored.size() - exact.size()).cmple(all.size() / 48.0).all());
        }
        all
    }

    #[test]
    fn compressed_bvhs_keep_their_roots_and_bound_every_item_tightly() {
        let mut random = fastrand::Rng::with_seed(4);
        let (mut nodes, mut leaves, mut boxes, mut roots) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (count, scale, shift) in [(5000, 1.0, 0.0), (1, 1.0, 0.0), (700, 1e-9, 0.0), (900, 1e8, -9e11)] {
            let first = boxes.len();
            boxes.extend((0..count).map(|_| {
                let min = Vec3A::new(random.f32(), random.f32(), 0.0) * scale + shift;
                Aabb { min, max: min + Vec3A::new(0.01, 0.02, 0.0) * scale }
            }));
            let mut primitives: Vec<_> =
                (first..boxes.len()).map(|id| Primitive::new(boxes[id], id as u32)).collect();
            let (bvh, root) = (Bvh::build(&mut primitives, LEAF_SIZE), nodes.len() as u32);
            nodes
                .extend(bvh.nodes.iter().map(|node| node.relocated(root, |leaf| leaves.len() as u32 + leaf)));
            leaves.extend(bvh.leaves);
            roots.push((root, first as u32..boxes.len() as u32));
        }
        let leaf = |leaf: u32| leaves[leaf as usize].into_iter().filter(|&id| id != NONE);
        let bvhs = CompressedBvhs::new(&nodes, 0, leaf);
        for (root, ids) in roots {
            let mut seen = Vec::new();
            walk(&bvhs, root, &boxes, &mut seen);
            seen.sort_unstable();
            assert!(seen.into_iter().eq(ids));
        }
    }

    #[test]
    fn children_get_the_slots_of_their_octants() {
        let corners = Bounds { min: DVec3::ZERO, max: DVec3::splat(2.0) }.corners();
        let order = [5, 0, 3, 6, 1, 7, 2, 4];
        let boxes = order.map(|slot| Bounds { min: corners[slot] - 0.5, max: corners[slot] + 0.5 });
        assert_eq!(octant_slots(&boxes, DVec3::ONE), order);
    }
}
