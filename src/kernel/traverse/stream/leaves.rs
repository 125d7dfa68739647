//! The step through the triangles of a leaf.

#![allow(unsafe_code, reason = "unchecked reads of the trees")]

use bytemuck::Zeroable;

use super::nodes::{are_large, fetch_ahead};
use super::stacks::IN_FLIGHT;
use super::{Pass, Stream, offer};
use crate::bvh::{Child, LEAF_SIZE};
use crate::kernel::tally;
use crate::simd::{Lanes, set_bits};
use crate::stats::{Shape, Stage};
use crate::world::layout::TriangleBlock;

/// A ray against the triangles of a leaf.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(16))]
pub struct Crossings {
    /// As in `Passing`.
    weights: [[f32; LEAF_SIZE]; 3],
    distances: [f32; LEAF_SIZE],
    found: u32,
}

impl<L: Lanes, const ANY: bool> Pass<'_, L, ANY> {
    /// Moves every ray that comes to a leaf. Each loop keeps only the rays that need the next.
    #[inline(always)]
    pub(super) fn visit_leaves(&mut self) {
        let Stream { triangles, leaves, moved, crossings, stacks, object, floor, .. } = &mut *self.stream;
        let (lanes, quad, rays, hits, cutouts) =
            (self.lanes, self.lanes.quad(), &mut *self.rays, &mut *self.hits, self.cutouts);
        let (nodes, blocks, parts) = (self.geometry.nodes, self.geometry.blocks, LEAF_SIZE / L::Quad::WIDTH);
        let block = |item: u32| -> &TriangleBlock {
            // SAFETY: an item of this queue is a leaf of a mesh's tree.
            unsafe { blocks.get_unchecked(Child(item).index() as usize) }
        };

        let (count, mut kept, mut inside) = (leaves.take(), [0u8; IN_FLIGHT], 0);
        for (index, record) in crossings[..count].iter_mut().enumerate() {
            let (walker, item) = leaves.get(index);
            tally::go_alone::<L>(walker.ray());
            tally::lone_step::<L>(Stage::LoneTriangles, LEAF_SIZE, || block(item).triangle_count());
            let (ray, mut found) = (triangles.load(quad, walker.ray()), 0);
            for first in (0..parts).map(|part| part * L::Quad::WIDTH) {
                let passing = ray.pass(ray.each(block(item), first));
                passing.weights[0].store(&mut record.weights[0][first..]);
                passing.weights[1].store(&mut record.weights[1][first..]);
                passing.weights[2].store(&mut record.weights[2][first..]);
                found |= passing.inside.bits() << first;
            }
            (record.found, kept[inside % IN_FLIGHT]) = (found, index as u8);
            inside += usize::from(found != 0);
        }

        let mut within = 0;
        for at in 0..inside {
            let index = usize::from(kept[at % IN_FLIGHT]) % IN_FLIGHT;
            let ((walker, item), record) = (leaves.get(index), &mut crossings[index]);
            let (ray, reach, mut found) =
                (triangles.load(quad, walker.ray()), rays.reach.get(walker.ray()), 0);
            for first in (0..parts).map(|part| part * L::Quad::WIDTH) {
                let distance = ray.distance(ray.each(block(item), first));
                distance.store(&mut record.distances[first..]);
                found |= (distance.gt(0.0) & distance.le(reach)).bits() << first;
            }
            (record.found, kept[within % IN_FLIGHT]) = (found & record.found, index as u8);
            within += usize::from(record.found != 0);
        }

        for &index in &kept[..within] {
            let index = usize::from(index) % IN_FLIGHT;
            let ((walker, item), record) = (leaves.get(index), &crossings[index]);
            let (ray, id, mut taken) = (walker.ray(), object.get(walker.ray()), false);
            let near = if ANY { 0.0 } else { larger(stacks.near(walker), floor.get(ray)) };
            for lane in set_bits(record.found).map(|lane| lane % LEAF_SIZE) {
                let slot = Child(item).index() * LEAF_SIZE as u32 + lane as u32;
                let [u, v] = [0, 1].map(|corner| record.weights[corner][lane] / record.weights[2][lane]);
                if !cutouts.is_some_and(|cutouts| cutouts.lets_through(lanes, ray, id, slot, [u, v]))
                    && offer::<ANY>(rays, hits, ray, larger(record.distances[lane], near), id, slot)
                {
                    tally::hits::<L>(Shape::Triangle, 1);
                    taken = true;
                    if ANY {
                        break;
                    }
                    hits.u.set(ray, u);
                    hits.v.set(ray, v);
                }
            }
            if taken {
                let rest = if ANY {
                    walker.emptied()
                } else {
                    stacks.cull(lanes.oct(), walker, rays.reach.get(ray))
                };
                leaves.set(index, rest, item);
            }
        }

        let len = moved.len;
        for index in 0..count {
            let (walker, item) = stacks.pop(leaves.get(index).0);
            moved.set(len + index, walker, item);
            if are_large(nodes, blocks) {
                fetch_ahead(nodes, blocks, item);
            }
        }
        moved.len = len + count;
    }
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
