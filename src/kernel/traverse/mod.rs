//! Finds what a batch of rays hits.
//!
//! Packets whose rays head the same way walk the trees together; other rays, and those that a packet
//! leaves behind, walk alone. Either way a ray gets the same bits:
//!
//! - Box and primitive tests use the same operations at every width.
//! - A hit is never nearer than the box of its leaf, and so than any box above. Culling boxes beyond the
//!   best hit therefore cannot lose a nearer one or a tie, in whatever order they are visited.
//! - Ties go to the lower object id, then the lower triangle slot.

mod lone;
mod packet;
mod slabs;
mod stack;

use super::in_lanes;
use super::ray::{Hits, OFF, Rays};
use super::{rectangle, sphere};
use crate::bvh::Node;
use crate::simd::{Float, Lanes, Mask, Uint};
use crate::world::World;
use crate::world::layout::{Instance, Rectangle, Sphere, TriangleBlock, object};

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
}

/// Shortens each ray to its nearest hit, and records that in `hits`.
#[inline(always)]
pub fn nearest<L: Lanes>(lanes: L, geometry: &Geometry, rays: &mut Rays, hits: &mut Hits) {
    trace::<L, false>(lanes, geometry, rays, hits);
}

/// Switches off each ray that hits anything. `hits` is only scratch space.
#[inline(always)]
pub fn switch_off_blocked<L: Lanes>(lanes: L, geometry: &Geometry, rays: &mut Rays, hits: &mut Hits) {
    trace::<L, true>(lanes, geometry, rays, hits);
}

/// With `ANY`, the first hit that is found ends a ray.
#[inline(never)]
fn trace<L: Lanes, const ANY: bool>(lanes: L, geometry: &Geometry, rays: &mut Rays, hits: &mut Hits) {
    in_lanes!(lanes, {
        let loose = geometry.world.loose;
        let (spheres, rectangles) =
            (&geometry.spheres[..loose.spheres], &geometry.rectangles[..loose.rectangles]);
        for at in rays.packets::<L>() {
            let ray = rays.load(lanes, at);
            let mut best = Best::<L, ANY> {
                reach: rays.reach.load(lanes, at),
                object: Uint::splat(lanes, object::MISS),
            };
            for (shape, id) in spheres.iter().zip(object::SPHERE..) {
                if let Some((distance, found)) = sphere::intersect(&ray, shape) {
                    best.offer(found, distance, id);
                }
            }
            for (shape, id) in rectangles.iter().zip(object::RECTANGLE..) {
                if let Some((distance, found)) = rectangle::intersect(&ray, shape, best.reach) {
                    best.offer(found, distance, id);
                }
            }
            rays.reach.store(at, best.reach);
            if !ANY {
                hits.object.store(at, best.object);
            }
        }
        if loose.instances > 0 || !geometry.top.is_empty() {
            for at in rays.packets::<L>() {
                packet::trace::<L, ANY>(lanes, geometry, rays, hits, at);
            }
        }
    });
}

/// The best hits so far among the loose shapes, which are offered in the order of their ids.
struct Best<L: Lanes, const ANY: bool> {
    reach: Float<L>,
    object: Uint<L>,
}

impl<L: Lanes, const ANY: bool> Best<L, ANY> {
    #[inline(always)]
    fn offer(&mut self, found: Mask<L>, distance: Float<L>, id: u32) {
        let nearer = found & distance.lt(self.reach);
        if ANY {
            self.reach = nearer.select(OFF, self.reach);
        } else {
            self.reach = nearer.select(distance, self.reach);
            self.object = nearer.select_uint(id, self.object);
        }
    }
}
