//! Finds what a batch of rays hits.
//!
//! Packets whose rays head the same way walk the BVHs together; other rays, and those that a packet
//! leaves behind, walk alone. Where packets would not hold together, rays take turns in a [`Stream`]. Every way, a
//! ray gets the same bits:
//!
//! - Box and primitive tests use the same operations at every width.
//! - A hit is never nearer than the box of its leaf, and so than any box above. Culling boxes beyond the
//!   best hit therefore cannot lose a nearer one or a tie, in whatever order they are visited.
//! - Ties go to the lower object id, then the lower triangle slot.

mod choice;
mod frustum;
mod packet;
mod single;
mod slabs;
mod stack;
mod stream;
mod unaccelerated;

use louver_kernel::array::Array;
use louver_kernel::data::KernelData;
use louver_kernel::layout::{Instance, TriangleBlock};

pub use self::choice::Choice;
pub use self::frustum::Extent;
pub use self::stream::Stream;
pub use self::unaccelerated::{Candidates, trace as trace_unaccelerated};
use crate::Launch;
use crate::bvh::Node;
use crate::world::{InPlace, World};

/// A world as the CPU reads it.
pub struct Geometry<'a> {
    pub world: &'a World,
    pub data: KernelData<'a>,
    tlas: &'a [Node],
    /// Of every BLAS.
    nodes: &'a [Node],
    blocks: &'a [TriangleBlock],
    instances: &'a [Instance],
}

impl<'a> Geometry<'a> {
    /// For tracing rays, but not for shading them.
    pub fn new(world: &'a World) -> Self {
        let World { tlas, triangles, instances, .. } = world;
        Self {
            world,
            data: world.cpu_data(),
            tlas,
            nodes: &triangles.nodes,
            blocks: &triangles.blocks,
            instances,
        }
    }

    pub fn of(launch: &'a Launch) -> Self {
        let mut geometry = Self::new(launch.world);
        geometry.data.pictures = Array::new(&launch.pictures);
        geometry.data.albedos = Array::new(launch.albedos);
        if let Some(photons) = launch.photons {
            geometry.data = photons.added_to(geometry.data, &mut InPlace);
        }
        if let Some(field) = launch.field {
            geometry.data = field.added_to(geometry.data, &mut InPlace);
        }
        geometry
    }

    /// Whether any spheres or rectangles are in no BVH.
    #[inline(always)]
    pub fn has_unaccelerated_shapes(&self) -> bool {
        self.world.unaccelerated.spheres + self.world.unaccelerated.rectangles > 0
    }

    #[inline(always)]
    pub fn has_bvhs(&self) -> bool {
        self.world.unaccelerated.instances > 0 || !self.tlas.is_empty()
    }
}

/// Whether a hit at `distance` on an object and a slot beats the `best` so far, which is at `t_max`.
#[inline(always)]
fn is_better<const ANY: bool>(
    distance: f32,
    hit: (u32, u32),
    t_max: f32,
    best: impl FnOnce() -> (u32, u32),
) -> bool {
    distance < t_max || (!ANY && distance == t_max && hit < best())
}
