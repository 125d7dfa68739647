//! One ray at a time, against eight boxes or four triangles at once.

use louver_kernel::in_lanes;
use louver_kernel::ray::{OFF, SingleRay};
use louver_kernel::shapes::triangle::ShearedRay;
use louver_kernel::shapes::{self, object};
use louver_kernel::simd::{Float, Lanes, set_bits};

use super::slabs::{Heading, Slabs};
use super::stack::{Entry, Stack};
use super::{Geometry, is_better};
use crate::bvh::{Child, LEAF_SIZE, Node, WIDTH};
use crate::cpu::tally;
use crate::stats::{Shape, Stage};

/// The best hit so far.
#[derive(Clone, Copy)]
pub struct Hit {
    pub t_max: f32,
    pub object: u32,
    pub slot: u32,
    pub u: f32,
    pub v: f32,
}

impl Hit {
    /// Takes a hit if it is the best so far, and says whether it was.
    #[inline(always)]
    fn offer<const ANY: bool>(&mut self, distance: f32, object: u32, slot: u32) -> bool {
        let better = is_better::<ANY>(distance, (object, slot), self.t_max, || (self.object, self.slot));
        if better {
            *self = Self { t_max: if ANY { OFF } else { distance }, object, slot, ..*self };
        }
        better
    }
}

/// Traces the objects below node `root` of the TLAS.
#[inline(never)]
pub fn objects<L: Lanes, const ANY: bool>(
    lanes: L,
    geometry: &Geometry,
    ray: &SingleRay,
    root: u32,
    hit: &mut Hit,
) {
    in_lanes!(lanes, {
        let slabs = slabs(lanes.oct(), ray);
        walk::<_, ANY>(
            geometry.tlas,
            root,
            &slabs,
            0.0,
            hit,
            #[inline(always)]
            |id, near, hit| {
                let quad = lanes.quad();
                if object::is_instance(id) {
                    let instance = &geometry.instances[object::index(id) as usize];
                    let local = ray.splat(quad).into_object(instance).lane(0);
                    return triangles::<L, ANY>(lanes, geometry, &local, id, instance.root, near, hit);
                }
                let crossing = shapes::intersect::<_, true>(
                    &geometry.data,
                    id,
                    &ray.splat(quad),
                    Float::splat(quad, hit.t_max),
                );
                let stage = shapes::stage(&geometry.data, id);
                tally::single_step::<L>(stage, L::Quad::WIDTH, || 1);
                if let Some((distance, found)) = crossing
                    && found.any()
                {
                    tally::hits::<L>(
                        Shape::of(stage),
                        hit.offer::<ANY>(distance.max(near).lane(0), id, 0).into(),
                    );
                }
            },
        );
    });
}

/// Traces the triangles below node `root` of instance `id`, with a `ray` in that instance's space.
#[inline(never)]
pub fn triangles<L: Lanes, const ANY: bool>(
    lanes: L,
    geometry: &Geometry,
    ray: &SingleRay,
    id: u32,
    root: u32,
    floor: f32,
    hit: &mut Hit,
) {
    in_lanes!(lanes, {
        let slabs = slabs(lanes.oct(), ray);
        let sheared = ShearedRay::new(&ray.splat(lanes.quad()), slabs.heading.main_axis);
        walk::<_, ANY>(
            geometry.nodes,
            root,
            &slabs,
            floor,
            hit,
            #[inline(always)]
            |block, near, hit| {
                let used = || geometry.blocks[block as usize].triangle_count();
                tally::single_step::<L>(Stage::SingleTriangles, LEAF_SIZE, used);
                for part in 0..LEAF_SIZE / L::Quad::WIDTH {
                    let first = part * L::Quad::WIDTH;
                    let Some(crossing) = sheared.intersect_each(&geometry.blocks[block as usize], first)
                    else {
                        continue;
                    };
                    let distance = crossing.t.max(near);
                    for lane in set_bits((crossing.found & distance.le(hit.t_max)).bits()) {
                        let slot = block * LEAF_SIZE as u32 + (first + lane) as u32;
                        let taken = hit.offer::<ANY>(distance.lane(lane), id, slot);
                        tally::hits::<L>(Shape::Triangle, taken.into());
                        if taken && !ANY {
                            let [u, v] = crossing.barycentrics();
                            (hit.u, hit.v) = (u.lane(lane), v.lane(lane));
                        }
                    }
                }
            },
        );
    });
}

#[inline(always)]
fn slabs<L: Lanes>(lanes: L, ray: &SingleRay) -> Slabs<L> {
    let ray = ray.splat(lanes);
    Slabs::new(&ray, Heading::of(ray.direction, 1).0)
}

/// Visits the leaves that the ray enters, nearest first unless `ANY`.
#[inline(always)]
fn walk<L: Lanes, const ANY: bool>(
    nodes: &[Node],
    root: u32,
    slabs: &Slabs<L>,
    floor: f32,
    result: &mut Hit,
    mut visit_leaf: impl FnMut(u32, f32, &mut Hit),
) {
    let mut space = Stack::SPACE;
    let mut stack = Stack::new(&mut space);
    let mut hit = *result;
    let mut next = Entry { item: root, near: floor };
    'walk: loop {
        let child = Child(next.item);
        if child.is_leaf() {
            visit_leaf(child.index(), next.near, &mut hit);
            if ANY && hit.t_max == OFF {
                break;
            }
        } else {
            let node = &nodes[child.0 as usize];
            tally::single_step::<L>(Stage::SingleNodes, WIDTH, || node.child_count());
            let (nears, entered) = slabs.enter_each(node, floor, hit.t_max);
            let entry =
                |slot: usize| Entry { item: node.children[slot % WIDTH].0, near: nears[slot % WIDTH] };
            let mut slots = set_bits(entered);
            if let Some(first) = slots.next() {
                next = entry(first);
                if ANY {
                    slots.for_each(|slot| stack.push(entry(slot)));
                    continue;
                }
                // One or two children are by far the commonest, and need no sorting on the stack.
                let Some(second) = slots.next() else { continue };
                let other = entry(second);
                let (nearer, further) =
                    std::hint::select_unpredictable(other.near < next.near, (other, next), (next, other));
                stack.push(further);
                next = nearer;
                let Some(third) = slots.next() else { continue };
                let sorted_from = stack.len() - 1;
                stack.push(nearer);
                stack.push_sorted(sorted_from, entry(third));
                slots.for_each(|slot| stack.push_sorted(sorted_from, entry(slot)));
            }
        }
        loop {
            let Some(entry) = stack.pop() else { break 'walk };
            if ANY || entry.near <= hit.t_max {
                next = entry;
                break;
            }
        }
    }
    *result = hit;
}
