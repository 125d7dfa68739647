//! Finds what a batch of rays hits.
//!
//! Packets whose rays head the same way walk the trees together; other rays, and those that a packet
//! leaves behind, walk alone. Where packets would not hold together, rays take turns in a [`Stream`]. Every way, a
//! ray gets the same bits:
//!
//! - Box and primitive tests use the same operations at every width.
//! - A hit is never nearer than the box of its leaf, and so than any box above. Culling boxes beyond the
//!   best hit therefore cannot lose a nearer one or a tie, in whatever order they are visited.
//! - Ties go to the lower object id, then the lower triangle slot.

mod beam;
mod choice;
mod lone;
mod loose;
mod packet;
mod slabs;
mod stack;
mod stream;

pub use self::beam::Extent;
pub use self::choice::Choice;
pub use self::loose::{Candidates, trace as trace_loose};
pub use self::stream::Stream;
use crate::bvh::Node;
use crate::world::World;
use crate::world::layout::{Instance, Rectangle, Sphere, TriangleBlock};

/// The arrays of a [`World`] that traversal reads.
#[derive(Clone, Copy)]
pub struct Geometry<'a> {
    pub world: &'a World,
    top: &'a [Node],
    nodes: &'a [Node],
    pub blocks: &'a [TriangleBlock],
    pub spheres: &'a [Sphere],
    pub rectangles: &'a [Rectangle],
    pub instances: &'a [Instance],
}

impl<'a> Geometry<'a> {
    pub fn new(world: &'a World) -> Self {
        let World { top, triangles, spheres, rectangles, instances, .. } = world;
        Self {
            world,
            top,
            nodes: &triangles.nodes,
            blocks: &triangles.blocks,
            spheres,
            rectangles,
            instances,
        }
    }

    /// Whether any spheres or rectangles are in no tree.
    #[inline(always)]
    pub fn has_loose_shapes(&self) -> bool {
        self.world.loose.spheres + self.world.loose.rectangles > 0
    }

    #[inline(always)]
    pub fn has_trees(&self) -> bool {
        self.world.loose.instances > 0 || !self.top.is_empty()
    }
}

/// Whether a hit at `distance` on an object and a slot beats the `best` so far, which is at `reach`.
#[inline(always)]
fn is_better<const ANY: bool>(
    distance: f32,
    hit: (u32, u32),
    reach: f32,
    best: impl FnOnce() -> (u32, u32),
) -> bool {
    distance < reach || (!ANY && distance == reach && hit < best())
}
