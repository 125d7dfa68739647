//! The node that the CPU traverses.

use bytemuck::{Pod, Zeroable};
use glam::Vec3A;

use super::{Aabb, Child, WIDTH};

/// 224 bytes, which at this alignment never span more than four cache lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Node {
    /// The children's least x, greatest x, least y and so on. An unused slot is inside out.
    pub planes: [[f32; WIDTH]; 6],
    pub children: [Child; WIDTH],
}

impl Node {
    pub const EMPTY: Self = {
        let (least, greatest) = ([f32::INFINITY; WIDTH], [f32::NEG_INFINITY; WIDTH]);
        Self { planes: [least, greatest, least, greatest, least, greatest], children: [Child::UNUSED; WIDTH] }
    };

    pub fn child_count(&self) -> usize {
        self.children.iter().filter(|&&child| child != Child::UNUSED).count()
    }

    pub fn bounds(&self, slot: usize) -> Aabb {
        let corner = |side: usize| Vec3A::from([0, 2, 4].map(|plane| self.planes[plane + side][slot]));
        Aabb { min: corner(0), max: corner(1) }
    }

    /// The children that it has, with their boxes.
    pub fn used(&self) -> impl Iterator<Item = (Child, Aabb)> {
        (0..self.child_count()).map(|slot| (self.children[slot], self.bounds(slot)))
    }

    pub fn set_bounds(&mut self, slot: usize, bounds: Aabb) {
        for axis in 0..3 {
            self.planes[2 * axis][slot] = bounds.min[axis];
            self.planes[2 * axis + 1][slot] = bounds.max[axis];
        }
    }

    /// This node in an array where its BVH starts at `first_node`, with its leaves renumbered.
    pub fn relocated(mut self, first_node: u32, leaf: impl Fn(u32) -> u32) -> Self {
        for child in self.children.iter_mut().filter(|child| **child != Child::UNUSED) {
            *child =
                if child.is_leaf() { Child::leaf(leaf(child.index())) } else { Child(child.0 + first_node) };
        }
        self
    }
}
