//! A packet of rays at a time, for as long as enough of them go the same way (Benthin et al. 2012).

use louver_kernel::in_lanes;
use louver_kernel::math::NONE;
use louver_kernel::ray::{Hits, OFF, Ray, Rays};
use louver_kernel::shapes::triangle::ShearedRay;
use louver_kernel::shapes::{self, object};
use louver_kernel::simd::{BATCH, Column, Float, Lanes, Mask, Uint, set_bits};

use super::slabs::{Heading, Slabs};
use super::stack::{Entry, Stack};
use super::{Geometry, single};
use crate::bvh::{LEAF_SIZE, Node, WIDTH};
use crate::cpu::tally;
use crate::stats::{Shape, Stage};

/// One packet's part of a batch's results.
struct Packet<'a, L: Lanes, const ANY: bool> {
    lanes: L,
    at: usize,
    t_max: &'a mut Column,
    hits: &'a mut Hits,
    company: &'a mut Company,
}

/// How well packets held together: their visits to leaves, and the rays that made them.
#[derive(Clone, Copy, Default)]
pub struct Company {
    pub visits: usize,
    pub rays: usize,
}

/// Traces a batch against the unaccelerated instances and the TLAS.
#[inline(never)]
pub fn trace<L: Lanes, const ANY: bool>(
    lanes: L,
    geometry: &Geometry,
    rays: &mut Rays,
    hits: &mut Hits,
) -> Company {
    in_lanes!(lanes, {
        let mut company = Company::default();
        if rays.len() < BATCH {
            rays.t_max.store(rays.len(), Float::splat(lanes, OFF));
        }
        for at in rays.packets::<L>() {
            let ray = rays.load(lanes, at);
            let mut packet =
                Packet::<L, ANY> { lanes, at, t_max: &mut rays.t_max, hits, company: &mut company };
            for index in 0..geometry.world.unaccelerated.instances as u32 {
                let active = packet.t_max().ge(0.0);
                if active.any() {
                    let floor = active.select(0.0, f32::INFINITY);
                    packet.instance(geometry, &ray, object::INSTANCE + index, &floor);
                }
            }
            if !geometry.tlas.is_empty() && packet.t_max().ge(0.0).any() {
                packet.objects(geometry, &ray);
            }
        }
        company
    })
}

impl<L: Lanes, const ANY: bool> Packet<'_, L, ANY> {
    /// With no more rays than this, tracing each alone is quicker.
    const FEW_RAYS: usize = 1 + L::WIDTH / 8;

    #[inline(never)]
    fn objects(&mut self, geometry: &Geometry, ray: &Ray<L>) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            self.walk(
                geometry.tlas,
                0,
                ray,
                Float::splat(lanes, 0.0),
                #[inline(always)]
                |_| (),
                #[inline(always)]
                |packet, (), id, near, active| {
                    if object::is_instance(id) {
                        return packet.instance(geometry, ray, id, &active.select(near, f32::INFINITY));
                    }
                    let crossing = shapes::intersect::<_, false>(&geometry.data, id, ray, packet.t_max());
                    let stage = shapes::stage(&geometry.data, id);
                    tally::step(stage, packet.at, active);
                    if let Some((distance, found)) = crossing {
                        tally::hits::<L>(
                            Shape::of(stage),
                            packet.offer(active & found, distance.max(near), id, 0).count(),
                        );
                    }
                },
                #[inline(always)]
                |node, lane, hit| single::objects::<L, ANY>(lanes, geometry, &ray.lane(lane), node, hit),
            );
        });
    }

    /// `floor` is where each ray enters the instance's box, and infinite for those that do not.
    #[inline(never)]
    fn instance(&mut self, geometry: &Geometry, ray: &Ray<L>, id: u32, floor: &Float<L>) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            let instance = &geometry.instances[object::index(id) as usize];
            let ray = ray.into_object(instance);
            self.walk(
                geometry.nodes,
                instance.root,
                &ray,
                *floor,
                #[inline(always)]
                |heading| ShearedRay::new(&ray, heading.main_axis),
                #[inline(always)]
                |packet, sheared, leaf, near, active| {
                    let block = &geometry.blocks[leaf as usize];
                    for index in 0..LEAF_SIZE {
                        if block.materials[index] == NONE {
                            break;
                        }
                        tally::step(Stage::PacketTriangles, packet.at, active & packet.t_max().ge(0.0));
                        let Some(crossing) = sheared.intersect_one(block, index) else { continue };
                        let slot = leaf * LEAF_SIZE as u32 + index as u32;
                        let taken = packet.offer(active & crossing.found, crossing.t.max(near), id, slot);
                        tally::hits::<L>(Shape::Triangle, taken.count());
                        if !ANY && taken.any() {
                            let ([u, v], Packet { hits, at, .. }) = (crossing.barycentrics(), &mut *packet);
                            hits.u.store_where(*at, taken, u);
                            hits.v.store_where(*at, taken, v);
                        }
                    }
                },
                #[inline(always)]
                |node, lane, hit| {
                    single::triangles::<L, ANY>(
                        lanes,
                        geometry,
                        &ray.lane(lane),
                        id,
                        node,
                        floor.lane(lane),
                        hit,
                    )
                },
            );
        });
    }

    /// Visits the leaves that any ray enters. Rays with too little company go on `alone` from a node.
    #[inline(always)]
    #[allow(clippy::too_many_arguments, reason = "the three closures differ between the two levels")]
    fn walk<Prepared>(
        &mut self,
        nodes: &[Node],
        root: u32,
        ray: &Ray<L>,
        floor: Float<L>,
        prepare: impl FnOnce(Heading) -> Prepared,
        visit_leaf: impl Fn(&mut Self, &Prepared, u32, Float<L>, Mask<L>),
        alone: impl Fn(u32, usize, &mut single::Hit),
    ) {
        let active = floor.le(self.t_max());
        let (heading, coherent) = Heading::of(ray.direction, active.bits());
        if L::WIDTH == 1 || !coherent || active.count() <= Self::FEW_RAYS {
            return self.split_up(active, root, &alone);
        }
        let slabs = Slabs::new(ray, heading);
        // One degenerate ray would spoil the hull of all.
        if (active & !slabs.are_tame()).any() {
            return self.split_up(active, root, &alone);
        }
        let hull = slabs.hull(ray, active);
        let prepared = prepare(heading);

        // An entry is a node and one of its slots. The hull picks the children worth stacking; the rays
        // themselves are tested when a child comes off, by which time they may be shorter.
        let mut space = Stack::SPACE;
        let mut stack = Stack::new(&mut space);
        let mut furthest = active.select(self.t_max(), OFF).reduce_max();
        let (mut parent, mut company) = (root, active);
        loop {
            tally::packet_node(&nodes[parent as usize], self.at, company);
            let (nears, entered) = hull.enter_each(&nodes[parent as usize], 0.0, furthest);
            let sorted_from = stack.len();
            for slot in set_bits(entered) {
                let entry = Entry { item: parent * WIDTH as u32 + slot as u32, near: nears[slot % WIDTH] };
                if ANY { stack.push(entry) } else { stack.push_sorted(sorted_from, entry) }
            }
            (parent, company) = loop {
                let Some(Entry { item, near }) = stack.pop() else { return };
                if !ANY && near > furthest {
                    continue;
                }
                let (node, slot) = (&nodes[item as usize / WIDTH], item as usize % WIDTH);
                tally::step(Stage::PacketBoxes, self.at, active & self.t_max().ge(0.0));
                let (near, entered) = slabs.enter_one(node, slot, floor, self.t_max());
                let (entered, child) = (entered & active, node.children[slot]);
                match entered.count() {
                    0 => continue,
                    count if child.is_leaf() => {
                        (self.company.visits, self.company.rays) =
                            (self.company.visits + 1, self.company.rays + count);
                        visit_leaf(self, &prepared, child.index(), near, entered);
                    }
                    count if count <= Self::FEW_RAYS => self.split_up(entered, child.0, &alone),
                    _ => break (child.0, entered),
                }
                if !ANY {
                    furthest = active.select(self.t_max(), OFF).reduce_max();
                } else if !(active & self.t_max().ge(0.0)).any() {
                    return;
                }
            };
        }
    }

    #[inline(always)]
    fn split_up(&mut self, rays: Mask<L>, node: u32, alone: &impl Fn(u32, usize, &mut single::Hit)) {
        (self.company.visits, self.company.rays) =
            (self.company.visits + rays.count(), self.company.rays + rays.count());
        for lane in set_bits(rays.bits()) {
            let (at, Hits { object, primitive: slot, u, v }) = (self.at + lane, &mut *self.hits);
            let mut hit = single::Hit {
                t_max: self.t_max.get(at),
                object: object.get(at),
                slot: slot.get(at),
                u: u.get(at),
                v: v.get(at),
            };
            tally::go_alone::<L>(at);
            alone(node, lane, &mut hit);
            self.t_max.set(at, hit.t_max);
            object.set(at, hit.object);
            slot.set(at, hit.slot);
            if !ANY {
                u.set(at, hit.u);
                v.set(at, hit.v);
            }
        }
    }

    #[inline(always)]
    fn t_max(&self) -> Float<L> {
        self.t_max.load(self.lanes, self.at)
    }

    /// Takes the hits that are the best so far, and says which were.
    #[inline(always)]
    fn offer(&mut self, found: Mask<L>, distance: Float<L>, id: u32, slot: u32) -> Mask<L> {
        let (lanes, at, t_max) = (self.lanes, self.at, self.t_max());
        if ANY {
            let blocked = found & distance.lt(t_max);
            self.t_max.store_where(at, blocked, Float::splat(lanes, OFF));
            self.hits.object.store_where(at, blocked, Uint::splat(lanes, id));
            self.hits.primitive.store_where(at, blocked, Uint::splat(lanes, slot));
            return blocked;
        }
        let (objects, slots) = (self.hits.object.load(lanes, at), self.hits.primitive.load(lanes, at));
        let (id, slot) = (Uint::splat(lanes, id), Uint::splat(lanes, slot));
        let wins_tie = id.signed_lt(objects) | (id.eq(objects) & slot.signed_lt(slots));
        let better = found & (distance.lt(t_max) | (distance.eq(t_max) & wins_tie));
        self.t_max.store_where(at, better, distance);
        self.hits.object.store_where(at, better, id);
        self.hits.primitive.store_where(at, better, slot);
        better
    }
}
