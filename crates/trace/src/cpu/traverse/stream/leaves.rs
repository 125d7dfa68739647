//! The step through the triangles of a leaf.

#![allow(unsafe_code, reason = "unchecked reads of the BVHs")]

use bytemuck::Zeroable;
use louver_kernel::layout::TriangleBlock;
use louver_kernel::ray::Hit;
use louver_kernel::shapes::triangle::Passing;
use louver_kernel::simd::{BATCH, Column, Column3, Lanes, MAX_QUADS, Uint, Vector};

use super::nodes::{are_large, fetch_ahead};
use super::stacks::IN_FLIGHT;
use super::{Pass, Stream, offer};
use crate::bvh::{Child, LEAF_SIZE};
use crate::cpu::tally;
use crate::stats::{Shape, Stage};

/// For each triangle of each entry of the queue of leaves.
#[derive(Zeroable)]
pub struct Crossings {
    /// As in `Passing`.
    weights: Column3,
    pub distances: Column,
    /// The indices of those that are hit within reach.
    found: Column<u32>,
}

const _: () = assert!(LEAF_SIZE == 4 && LEAF_SIZE * IN_FLIGHT <= BATCH);

impl<L: Lanes, const ANY: bool> Pass<'_, L, ANY> {
    /// Moves every ray that comes to a leaf.
    #[inline(always)]
    pub(super) fn visit_leaves(&mut self) {
        let count = self.stream.leaves.take();
        let found = self.cross_triangles(count);
        self.take_hits(found);

        let Stream { leaves, moved, stacks, .. } = &mut *self.stream;
        let (nodes, blocks, len) = (self.geometry.nodes, self.geometry.blocks, moved.len);
        for index in 0..count {
            let (walker, item) = stacks.pop(leaves.get(index).0);
            moved.set(len + index, walker, item);
            if are_large(nodes, blocks) {
                fetch_ahead(nodes, blocks, item);
            }
        }
        moved.len = len + count;
    }

    /// Tests as many leaves at once as a register holds, each with its own ray. Returns the number of hits.
    #[inline(always)]
    fn cross_triangles(&mut self, count: usize) -> usize {
        let Stream { triangles, leaves, crossings, moments, object, .. } = &mut *self.stream;
        if moments.bends {
            moments.bend(self.geometry, leaves, count, object);
        }
        let (lanes, t_max, blocks) = (self.lanes, &self.rays.t_max, self.geometry.blocks);
        let visit = |index: usize| -> (usize, &TriangleBlock) {
            let (walker, item) = leaves.get(index.min(count - 1));
            if moments.bends {
                return (walker.ray(), &moments.blocks[index.min(count - 1) % IN_FLIGHT]);
            }
            // SAFETY: an item of this queue is a leaf of a mesh's BVH.
            (walker.ray(), unsafe { blocks.get_unchecked(Child(item).index() as usize) })
        };
        for (ray, block) in (0..count).map(visit) {
            tally::go_alone::<L>(ray);
            tally::single_step::<L>(Stage::SingleTriangles, LEAF_SIZE, || block.triangle_count());
        }

        let (tests, mut found) = (LEAF_SIZE * count, 0);
        for at in (0..tests.div_ceil(L::WIDTH)).map(|packet| packet * L::WIDTH) {
            let visits: [_; MAX_QUADS] = std::array::from_fn(|quad| visit(at / LEAF_SIZE + quad));
            let (ray, vertices) = triangles.load(lanes, &visits, at % LEAF_SIZE);
            let Passing { inside, weights: [u, v, sum] } = ray.pass(vertices);
            if L::WIDTH == 1 && !inside.any() {
                continue;
            }
            let (distance, indices) = (ray.distance(vertices), Uint::lane_indices(lanes) + at as u32);
            let t_maxes = Vector::spread(
                lanes,
                #[inline(always)]
                |quad| t_max.packet(visits[quad].0),
            );
            let hit = inside & distance.gt(0.0) & distance.le(t_maxes.x) & indices.signed_lt(tests as u32);
            crossings.weights.store(at, Vector::new(u, v, sum));
            crossings.distances.store(at, distance);
            crossings.found.store(found, indices.as_float().compress(hit).to_bits());
            found += hit.count();
        }
        found
    }

    /// Offers the `found` hits to their rays, and then drops from their stacks what is out of reach.
    #[inline(always)]
    fn take_hits(&mut self, found: usize) {
        let Stream { leaves, crossings, stacks, object, floor, blockers, .. } = &mut *self.stream;
        let (lanes, rays, hits, alpha_test) = (self.lanes, &mut *self.rays, &mut *self.hits, self.alpha_test);
        let found = &crossings.found.values()[..found];
        for at in found.iter().map(|&at| at as usize) {
            let (walker, item) = leaves.get(at / LEAF_SIZE);
            let (ray, id) = (walker.ray(), object.get(walker.ray()));
            let slot = Child(item).index() * LEAF_SIZE as u32 + (at % LEAF_SIZE) as u32;
            let near = if ANY { 0.0 } else { larger(stacks.near(walker), floor.get(ray)) };
            let [u, v, sum] = crossings.weights.get(at);
            let [u, v] = [u / sum, v / sum];
            let distance = larger(crossings.distances.get(at), near);
            if !alpha_test.is_some_and(|alpha_test| {
                alpha_test.lets_through(rays, ray, Hit { t: distance, object: id, primitive: slot, u, v })
            }) && offer::<ANY>(rays, hits, ray, distance, id, slot)
            {
                tally::hits::<L>(Shape::Triangle, 1);
                if ANY {
                    leaves.set(at / LEAF_SIZE, walker.emptied(), item);
                    if alpha_test.is_none_or(|alpha_test| alpha_test.is_opaque(id, slot)) {
                        blockers.vote([id, slot]);
                    }
                } else {
                    hits.u.set(ray, u);
                    hits.v.set(ray, v);
                }
            }
        }
        if !ANY {
            for index in found.iter().map(|&at| at as usize / LEAF_SIZE) {
                let (walker, item) = leaves.get(index);
                leaves.set(index, stacks.cull(lanes.oct(), walker, rays.t_max.get(walker.ray())), item);
            }
        }
    }
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
