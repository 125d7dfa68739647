//! Grows the BVH from the top: each node splits its largest run until it has eight.

use std::collections::BTreeMap;

use louver_kernel::math::NONE;
use rayon::prelude::*;

use super::split::{BuildRange, Primitive};
use super::{Child, LEAF_SIZE, MAX_DEPTH, Node, WIDTH};

/// Below this depth runs are halved, which bounds the depth whatever the geometry.
/// Eleven more levels of halving exhaust any `u32` count.
const HEURISTIC_DEPTH: usize = MAX_DEPTH - 11;

/// Subtrees smaller than this are built by one thread.
const PARALLEL_SUBTREE: usize = 1 << 13;

/// A box with more than this share of the root's area is entered by so many rays that it should fit closely, even
/// if its leaves are then part empty.
const LARGE_SHARE: f32 = 1.0 / 256.0;

#[derive(Clone, Copy)]
struct Rules {
    leaf_size: usize,
    large_area: f32,
}

/// A hierarchy whose root is its first node.
#[derive(Clone, Default)]
pub struct Bvh {
    pub nodes: Vec<Node>,
    /// The ids in each leaf, ascending and filled up with `NONE`.
    pub leaves: Vec<[u32; LEAF_SIZE]>,
}

impl Bvh {
    /// Builds over `primitives`, which it reorders. `leaf_size` is 1, 2 or 4.
    pub fn build(primitives: &mut [Primitive], leaf_size: usize) -> Self {
        Self::build_subtree(primitives, leaf_size, 0)
    }

    /// Below it, too few levels are left for any number of primitives.
    pub const DEEPEST_SUBTREE: usize = HEURISTIC_DEPTH;

    /// To replace a node that has `depth` others above it.
    pub fn build_subtree(primitives: &mut [Primitive], leaf_size: usize, depth: usize) -> Self {
        assert!(leaf_size.is_power_of_two() && leaf_size <= LEAF_SIZE && depth <= Self::DEEPEST_SUBTREE);
        let mut bvh = Self::default();
        let run = BuildRange::new(primitives);
        let rules = Rules { leaf_size, large_area: run.bounds().half_area() * LARGE_SHARE };
        if run.primitives.len() < PARALLEL_SUBTREE {
            bvh.add_node(run, rules, depth);
        } else {
            let piece = Piece::fork(run, rules, depth);
            let [nodes, leaves] = piece.size();
            (bvh.nodes, bvh.leaves) = (Vec::with_capacity(nodes), Vec::with_capacity(leaves));
            bvh.add_piece(piece);
        }
        bvh
    }

    /// With these `subtrees` in place of the nodes that they are listed by. Their old boxes stay.
    pub fn with_subtrees(&self, mut subtrees: BTreeMap<u32, Self>) -> Self {
        let mut bvh = Self::default();
        bvh.add_copy(self, Child(0), &mut subtrees);
        bvh
    }

    fn add_copy(&mut self, other: &Self, child: Child, subtrees: &mut BTreeMap<u32, Self>) -> Child {
        if child.is_leaf() {
            self.leaves.push(other.leaves[child.index() as usize]);
            return Child::leaf(self.leaves.len() as u32 - 1);
        }
        if let Some(subtree) = subtrees.remove(&child.0) {
            return self.graft(Child(0), subtree);
        }
        let (index, node) = (self.nodes.len(), &other.nodes[child.0 as usize]);
        self.nodes.push(*node);
        for slot in 0..node.child_count() {
            self.nodes[index].children[slot] = self.add_copy(other, node.children[slot], subtrees);
        }
        Child(index as u32)
    }

    fn add_node(&mut self, run: BuildRange, rules: Rules, depth: usize) -> Child {
        let (runs, index) = (divide(run, rules, depth), self.nodes.len());
        self.nodes.push(parent_of(&runs));
        for (slot, run) in runs.into_iter().take_while(BuildRange::exists).enumerate() {
            self.nodes[index].children[slot] = self.add_child(run, rules, depth);
        }
        Child(index as u32)
    }

    #[inline]
    fn add_child(&mut self, run: BuildRange, rules: Rules, depth: usize) -> Child {
        if run.primitives.len() > rules.leaf_size {
            return self.add_node(run, rules, depth + 1);
        }
        let [a, b, c, d] = std::array::from_fn(|i| run.primitives.get(i).map_or(NONE, Primitive::id));
        // A sorting network, which has no branches.
        let sorted = |a: u32, b: u32| (a.min(b), a.max(b));
        let ((a, b), (c, d)) = (sorted(a, b), sorted(c, d));
        let ((a, c), (b, d)) = (sorted(a, c), sorted(b, d));
        self.leaves.push([a, b.min(c), b.max(c), d]);
        Child::leaf(self.leaves.len() as u32 - 1)
    }

    fn add_piece(&mut self, piece: Piece) -> Child {
        match piece {
            Piece::Whole(root, bvh) => self.graft(root, bvh),
            Piece::Fork(node, pieces) => {
                let index = self.nodes.len();
                self.nodes.push(*node);
                for (slot, piece) in pieces.into_iter().enumerate() {
                    self.nodes[index].children[slot] = self.add_piece(piece);
                }
                Child(index as u32)
            }
        }
    }

    fn graft(&mut self, root: Child, subtree: Self) -> Child {
        let (first_node, first_leaf) = (self.nodes.len() as u32, self.leaves.len() as u32);
        self.nodes
            .extend(subtree.nodes.iter().map(|node| node.relocated(first_node, |leaf| first_leaf + leaf)));
        self.leaves.extend(subtree.leaves);
        if root.is_leaf() { Child::leaf(first_leaf) } else { Child(first_node) }
    }
}

/// The work of several threads, which is then copied together once.
enum Piece {
    Fork(Box<Node>, Vec<Piece>),
    Whole(Child, Bvh),
}

impl Piece {
    fn fork(run: BuildRange, rules: Rules, depth: usize) -> Self {
        let piece = |run: BuildRange| {
            if run.primitives.len() >= PARALLEL_SUBTREE {
                return Self::fork(run, rules, depth + 1);
            }
            let mut bvh = Bvh::default();
            Self::Whole(bvh.add_child(run, rules, depth), bvh)
        };
        let runs = divide(run, rules, depth);
        let node = Box::new(parent_of(&runs));
        Self::Fork(node, runs.into_par_iter().with_max_len(1).filter(BuildRange::exists).map(piece).collect())
    }

    /// Its nodes and leaves.
    fn size(&self) -> [usize; 2] {
        match self {
            Self::Fork(_, pieces) => {
                pieces.iter().map(Self::size).fold([1, 0], |a, b| [a[0] + b[0], a[1] + b[1]])
            }
            Self::Whole(_, bvh) => [bvh.nodes.len(), bvh.leaves.len()],
        }
    }
}

/// With their boxes, but no children yet.
#[inline]
fn parent_of(runs: &[BuildRange; WIDTH]) -> Node {
    let mut node = Node::EMPTY;
    runs.iter().enumerate().for_each(|(slot, run)| node.set_bounds(slot, run.bounds()));
    node
}

/// Up to eight runs, followed by empty ones.
fn divide(run: BuildRange, rules: Rules, depth: usize) -> [BuildRange; WIDTH] {
    let (by_heuristic, leaf_size) = (depth < HEURISTIC_DEPTH, rules.leaf_size);
    let is_large = |run: &BuildRange| by_heuristic && run.bounds().half_area() > rules.large_area;
    let urgency = |run: &BuildRange| match run.primitives.len() {
        count if count > 1 && count <= leaf_size && is_large(run) => {
            Some(run.best_division().0).filter(|&saved| saved > rules.large_area / 4.0).unwrap_or(-1.0)
        }
        count if count <= leaf_size => -1.0,
        // A long run fills a node of its own, whereas a short one would leave it part empty.
        count if by_heuristic => run.bounds().half_area() / (count as f32).sqrt().sqrt(),
        count => count as f32,
    };
    let mut urgencies = [-1.0; WIDTH];
    urgencies[0] = urgency(&run);
    let mut runs: [BuildRange; WIDTH] = Default::default();
    runs[0] = run;
    for next in 1..WIDTH {
        let largest = (1..next).fold(0, |best, i| if urgencies[i] > urgencies[best] { i } else { best });
        if urgencies[largest] < 0.0 {
            break;
        }
        let run = std::mem::take(&mut runs[largest]);
        let [left, right] = match run.primitives.len() {
            count if count <= leaf_size => {
                let (_, right) = run.best_division();
                run.divide(right)
            }
            count if !by_heuristic || count == 2 => run.halve(),
            count if count <= 8 * leaf_size && is_large(&run) => run.split(leaf_size.ilog2().min(1)),
            _ => run.split(leaf_size.ilog2()),
        };
        (urgencies[largest], urgencies[next]) = (urgency(&left), urgency(&right));
        (runs[largest], runs[next]) = (left, right);
    }
    runs
}

#[cfg(test)]
mod tests {
    use glam::Vec3A;

    use super::*;
    use crate::bvh::Aabb;

    /// Checks that every box contains what is below it. Returns the box and the depth of `child`.
    fn walk(bvh: &Bvh, child: Child, boxes: &[Aabb], seen: &mut [u32]) -> (Aabb, usize) {
        if child.is_leaf() {
            let ids = bvh.leaves[child.index() as usize].into_iter().filter(|&id| id != NONE);
            let boxes = ids.inspect(|&id| seen[id as usize] += 1).map(|id| boxes[id as usize].padded());
            return (boxes.fold(Aabb::EMPTY, Aabb::union), 0);
        }
        let node = &bvh.nodes[child.index() as usize];
        let (mut all, mut depth) = (Aabb::EMPTY, 0);
        for slot in (0..WIDTH).filter(|&slot| node.children[slot] != Child::UNUSED) {
            let (bounds, below) = walk(bvh, node.children[slot], boxes, seen);
            assert_eq!(node.bounds(slot), bounds);
            (all, depth) = (all.union(bounds), depth.max(below + 1));
        }
        (all, depth)
    }

    fn build(boxes: &[Aabb], leaf_size: usize, threads: usize) -> Bvh {
        let mut primitives: Vec<_> =
            boxes.iter().zip(0..).map(|(&bounds, id)| Primitive::new(bounds, id)).collect();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Bvh::build(&mut primitives, leaf_size))
    }

    #[test]
    fn bvhs_hold_everything_once_and_do_not_depend_on_threads() {
        let mut random = fastrand::Rng::with_seed(2);
        let cube = |min: Vec3A, side: f32| Aabb { min, max: min + side };
        let scattered =
            (0..150_000).map(|_| cube(Vec3A::from([(); 3].map(|()| random.f32())), 0.01)).collect();
        let coincident = vec![cube(Vec3A::ONE, 1.0); 20_000];
        let nested = (0..3000).map(|i| cube(Vec3A::ZERO, 1e12 * 0.98f32.powi(i))).collect();
        for boxes in [scattered, coincident, nested, vec![cube(Vec3A::ZERO, 1.0)]] {
            for leaf_size in [1, LEAF_SIZE] {
                let (bvh, mut seen) = (build(&boxes, leaf_size, 1), vec![0; boxes.len()]);
                let (_, depth) = walk(&bvh, Child(0), &boxes, &mut seen);
                assert!(seen.iter().all(|&count| count == 1));
                assert!(depth <= MAX_DEPTH);
                assert_eq!(bvh.leaves, build(&boxes, leaf_size, 5).leaves);
            }
        }
    }
}
