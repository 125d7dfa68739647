//! Incoherent rays, taking turns.
//!
//! A ray on its own spends most of its time on mispredicted branches and on waiting for its next node. Here some
//! dozens are in flight, in one queue for each kind of step. A step has no branch: it ends by fetching ahead what
//! the ray needs next, and putting the ray in the queue for that.

#![allow(unsafe_code, reason = "unchecked reads of the trees")]

mod queue;
mod stacks;
mod walkers;

use bytemuck::Zeroable;

use self::queue::{Queue, Space, Visit};
use self::stacks::{END, IN_FLIGHT, Stacks};
use self::walkers::{BoxTerms, TriangleTerms};
use super::{Geometry, loose};
use crate::bvh::{Child, LEAF_SIZE, Node, WIDTH};
use crate::kernel::cutout::Cutouts;
use crate::kernel::ray::{Hits, LoneRay, OFF, Ray, Rays};
use crate::kernel::{in_lanes, rectangle, sphere, tally};
use crate::simd::{BATCH, Column, Float, Lanes, Uint, Vector, gather, prefetch, set_bits};
use crate::stats::{Shape, Stage};
use crate::world::layout::{TriangleBlock, object};

/// The working memory of one thread.
#[derive(Zeroable)]
pub struct Stream {
    state: State,
    queues: [Space; 6],
}

#[derive(Zeroable)]
struct State {
    /// In world space, and in that of the instance that each ray is in.
    outer: BoxTerms,
    inner: BoxTerms,
    triangles: TriangleTerms,
    /// For a few rays on their way into instances.
    entering: (BoxTerms, TriangleTerms),
    object: Column<u32>,
    /// Where each ray entered its instance's box.
    floor: Column,
    bottom: Column<u32>,
    top: Column<u32>,
    stacks: Stacks,
    /// The rays that are on, in order.
    waiting: Column<u32>,
    crossings: [Crossings; IN_FLIGHT + 1],
}

/// A ray against the triangles of a leaf.
#[derive(Clone, Copy, Zeroable)]
struct Crossings {
    distances: [f32; LEAF_SIZE],
    /// Two weights, and the sum of all three.
    weights: [[f32; LEAF_SIZE]; 3],
    found: u32,
}

/// The queues of a mesh's tree.
struct Inner<'a> {
    nodes: Queue<'a>,
    leaves: Queue<'a>,
    /// Those that are through with it.
    ended: Queue<'a>,
}

/// The queues of the top tree.
struct Outer<'a> {
    nodes: Queue<'a>,
    /// Those that come to an object, or to the end.
    objects: Queue<'a>,
}

/// One pass of a batch through one tree.
struct Pass<'a, L, const ANY: bool> {
    lanes: L,
    geometry: &'a Geometry<'a>,
    rays: &'a mut Rays,
    hits: &'a mut Hits,
    cutouts: Option<&'a Cutouts<'a>>,
    state: &'a mut State,
    /// Of `waiting`: the next ray to start, and their number.
    next: usize,
    count: usize,
}

impl Stream {
    /// Shortens each ray to its nearest hit, and records that in `hits`. With `ANY`, it switches off each ray
    /// that hits anything, and `hits` is only scratch space.
    #[inline(always)]
    pub fn trace<L: Lanes, const ANY: bool>(
        &mut self,
        lanes: L,
        geometry: &Geometry,
        rays: &mut Rays,
        hits: &mut Hits,
        cutouts: Option<&Cutouts>,
    ) {
        loose::trace::<L, ANY>(lanes, geometry, rays, hits);
        let Self { state, queues } = self;
        let mut pass = Pass::<L, ANY> { lanes, geometry, rays, hits, cutouts, state, next: 0, count: 0 };
        for index in 0..geometry.world.loose.instances as u32 {
            pass.through_instance(queues, object::INSTANCE + index);
        }
        if !geometry.top.is_empty() {
            pass.through_top(queues);
        }
    }
}

impl<L: Lanes, const ANY: bool> Pass<'_, L, ANY> {
    #[inline(never)]
    fn through_instance(&mut self, [nodes, leaves, ended, crossed, ..]: &mut [Space; 6], id: u32) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            let instance = &self.geometry.instances[object::index(id)];
            for at in self.rays.packets::<L>() {
                let ray = self.rays.load(lanes, at).into_object(instance);
                self.state.inner.store(at, &ray);
                self.state.triangles.store(at, &ray);
                self.state.floor.store(at, Float::splat(lanes, 0.0));
                self.state.object.store(at, Uint::splat(lanes, id));
            }
            let mut inner =
                Inner { nodes: Queue::new(nodes), leaves: Queue::new(leaves), ended: Queue::new(ended) };
            self.start_first(instance.root, &mut inner.nodes);
            while inner.nodes.len() + inner.leaves.len() > 0 {
                self.step_inner(&mut inner, crossed);
                for index in 0..inner.ended.restart() {
                    let bottom = self.state.bottom.get(inner.ended.get(index).ray.into());
                    self.start_next(bottom, instance.root, &mut inner.nodes);
                }
            }
        });
    }

    #[inline(never)]
    fn through_top(&mut self, [nodes, leaves, ended, crossed, top_nodes, objects]: &mut [Space; 6]) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            for at in self.rays.packets::<L>() {
                self.state.outer.store(at, &self.rays.load(lanes, at));
            }
            let mut inner =
                Inner { nodes: Queue::new(nodes), leaves: Queue::new(leaves), ended: Queue::new(ended) };
            let mut outer = Outer { nodes: Queue::new(top_nodes), objects: Queue::new(objects) };
            self.start_first(0, &mut outer.nodes);
            while outer.nodes.len() + outer.objects.len() + inner.nodes.len() + inner.leaves.len() > 0 {
                for index in 0..outer.nodes.restart() {
                    let visit = outer.nodes.get(index);
                    let top = self.visit_node::<false>(visit);
                    self.go_on_outside(visit.ray, top, &mut outer);
                }
                self.visit_objects(&mut outer, &mut inner.nodes, Queue::new(crossed));
                self.step_inner(&mut inner, crossed);
                for index in 0..inner.ended.restart() {
                    let ray = inner.ended.get(index).ray;
                    self.go_on_outside(ray, self.top_unless_blocked(ray), &mut outer);
                }
            }
        });
    }

    /// Lists the rays that are on, and starts one in each stack.
    #[inline(always)]
    fn start_first(&mut self, root: u32, nodes: &mut Queue) {
        (self.next, self.count) = (0, 0);
        for at in self.rays.packets::<L>() {
            let on = self.rays.reach.load(self.lanes, at).ge(0.0);
            let indices = Uint::lane_indices(self.lanes) + at as u32;
            self.state.waiting.store(self.count, indices.as_float().compress(on).to_bits());
            self.count += on.count();
        }
        for slot in 0..IN_FLIGHT.min(self.count) {
            self.state.stacks.push(Stacks::bottom(slot), END, -1.0);
            self.start_next(Stacks::bottom(slot), root, nodes);
        }
    }

    /// Gives a free stack, whose end mark is still there, to a ray that waits.
    #[inline(always)]
    fn start_next(&mut self, bottom: u32, root: u32, nodes: &mut Queue) {
        if self.next < self.count {
            let ray = self.state.waiting.get(self.next) as usize;
            self.next += 1;
            self.state.bottom.set(ray, bottom);
            self.state.top.set(ray, bottom + 1);
            nodes.push_if(true, Visit { ray: ray as u8, item: root });
        }
    }

    #[inline(always)]
    fn top_unless_blocked(&self, ray: u8) -> u32 {
        let (ray, state) = (usize::from(ray), &self.state);
        let blocked = ANY && self.rays.reach.get(ray) < 0.0;
        std::hint::select_unpredictable(blocked, state.bottom.get(ray) + 1, state.top.get(ray))
    }

    /// Pushes the children that the ray enters, and returns the new top of its stack.
    #[inline(always)]
    fn visit_node<const INNER: bool>(&mut self, Visit { ray, item }: Visit) -> u32 {
        let (ray, state, oct) = (usize::from(ray), &mut *self.state, self.lanes.oct());
        let (nodes, terms) =
            if INNER { (self.geometry.nodes, &state.inner) } else { (self.geometry.top, &state.outer) };
        // SAFETY: the item is a root or the child of a node of this tree, and not a leaf.
        let node: &Node = unsafe { nodes.get_unchecked(item as usize) };
        tally::go_alone::<L>(ray);
        tally::lone_step::<L>(Stage::LoneNodes, WIDTH, || node.child_count());
        let mut top = state.top.get(ray);
        for part in 0..WIDTH / L::Oct::WIDTH {
            let first = part * L::Oct::WIDTH;
            let (near, entered) = terms.enter(oct, ray, node, first, self.rays.reach.get(ray));
            top = state.stacks.push_children::<_, ANY>(top, (&node.children, first), near, entered);
        }
        top
    }

    #[inline(always)]
    fn pop(&mut self, ray: u8, top: u32) -> Visit {
        self.state.top.set(ray.into(), top - 1);
        Visit { ray, item: self.state.stacks.popped(top - 1).0 }
    }

    #[inline(always)]
    fn go_on_outside(&mut self, ray: u8, top: u32, outer: &mut Outer) {
        let visit = self.pop(ray, top);
        let is_leaf = Child(visit.item).is_leaf();
        outer.nodes.push_if(!is_leaf, visit);
        outer.objects.push_if(is_leaf, visit);
    }

    /// Queues the ray for `visit`, if it is `wanted`.
    #[inline(always)]
    fn go_on_inside(&self, wanted: bool, visit: Visit, inner: &mut Inner) {
        let (is_leaf, index) = (Child(visit.item).is_leaf(), (visit.item & !END) as usize);
        let node = self.geometry.nodes.as_ptr().wrapping_add(index).cast::<u8>();
        let block = self.geometry.blocks.as_ptr().wrapping_add(index).cast::<u8>();
        let start = std::hint::select_unpredictable(is_leaf, block, node);
        for offset in [0, 64, 128, 192] {
            prefetch(start.wrapping_add(offset));
        }
        inner.nodes.push_if(wanted & !is_leaf, visit);
        inner.leaves.push_if(wanted & ((visit.item as i32) < END as i32), visit);
        inner.ended.push_if(wanted & (visit.item == END), visit);
    }

    /// One step for each ray that is in a mesh.
    #[inline(always)]
    fn step_inner(&mut self, inner: &mut Inner, crossed: &mut Space) {
        for index in 0..inner.nodes.restart() {
            let visit = inner.nodes.get(index);
            let top = self.visit_node::<true>(visit);
            let next = self.pop(visit.ray, top);
            self.go_on_inside(true, next, inner);
        }
        let mut crossed = Queue::new(crossed);
        for index in 0..inner.leaves.restart() {
            let visit = inner.leaves.get(index);
            let found = self.visit_leaf(visit, crossed.len());
            crossed.push_if(found, visit);
            let top = self.state.top.get(visit.ray.into());
            let next = self.pop(visit.ray, top + u32::from(found));
            self.go_on_inside(!found, next, inner);
        }
        for index in 0..crossed.len() {
            let (visit, ray) = (crossed.get(index), usize::from(crossed.get(index).ray));
            let taken = self.take_nearest(visit, index);
            if ANY && taken {
                inner.ended.push_if(true, visit);
                continue;
            }
            let (bottom, mut top) = (self.state.bottom.get(ray), self.state.top.get(ray));
            if !ANY {
                top = self.state.stacks.cull(self.lanes.oct(), bottom, top, self.rays.reach.get(ray));
            }
            let next = self.pop(visit.ray, top);
            self.go_on_inside(true, next, inner);
        }
    }

    /// Says whether the ray crosses a triangle within its reach, and records where as number `index`.
    #[inline(always)]
    fn visit_leaf(&mut self, Visit { ray, item }: Visit, index: usize) -> bool {
        let (ray, state) = (usize::from(ray), &mut *self.state);
        // SAFETY: the item is a leaf of a mesh's tree.
        let block: &TriangleBlock =
            unsafe { self.geometry.blocks.get_unchecked(Child(item).index() as usize) };
        tally::go_alone::<L>(ray);
        tally::lone_step::<L>(Stage::LoneTriangles, LEAF_SIZE, || block.triangle_count());
        let (sheared, reach) = (state.triangles.load(self.lanes.quad(), ray), self.rays.reach.get(ray));
        let (record, mut found) = (&mut state.crossings[index], 0);
        for part in 0..LEAF_SIZE / L::Quad::WIDTH {
            let first = part * L::Quad::WIDTH;
            let Some(crossing) = sheared.intersect_each::<false>(block, first) else { continue };
            let within = if ANY { crossing.distance.lt(reach) } else { crossing.distance.le(reach) };
            found |= (crossing.found & within).bits() << first;
            crossing.distance.store(&mut record.distances[first..]);
            crossing.weights[0].store(&mut record.weights[0][first..]);
            crossing.weights[1].store(&mut record.weights[1][first..]);
            crossing.sum.store(&mut record.weights[2][first..]);
        }
        record.found = found;
        found != 0
    }

    /// Takes the crossings in record `index` that are the best so far, and says whether any was.
    #[inline(always)]
    fn take_nearest(&mut self, Visit { ray, item }: Visit, index: usize) -> bool {
        let (ray, state, mut taken) = (usize::from(ray), &*self.state, false);
        let (record, id) = (&state.crossings[index], state.object.get(ray));
        let near =
            if ANY { 0.0 } else { larger(state.stacks.popped(state.top.get(ray)).1, state.floor.get(ray)) };
        for lane in set_bits(record.found).map(|lane| lane % LEAF_SIZE) {
            let slot = Child(item).index() * LEAF_SIZE as u32 + lane as u32;
            let [u, v] = [0, 1].map(|corner| record.weights[corner][lane] / record.weights[2][lane]);
            if self.cutouts.is_some_and(|cutouts| cutouts.lets_through(self.lanes, ray, id, slot, [u, v])) {
                continue;
            }
            if offer::<ANY>(self.rays, self.hits, ray, larger(record.distances[lane], near), id, slot) {
                tally::hits::<L>(Shape::Triangle, 1);
                if !ANY {
                    self.hits.u.set(ray, u);
                    self.hits.v.set(ray, v);
                }
                taken = true;
            }
        }
        taken
    }

    #[inline(always)]
    fn visit_objects(&mut self, outer: &mut Outer, inner_nodes: &mut Queue, mut instances: Queue) {
        for index in 0..outer.objects.restart() {
            let visit = outer.objects.get(index);
            let id = Child(visit.item).index();
            if visit.item == END {
                self.start_next(self.state.bottom.get(visit.ray.into()), 0, &mut outer.nodes);
            } else if id >= object::INSTANCE {
                instances.push_if(true, Visit { item: id, ..visit });
            } else {
                let top = self.visit_shape(visit.ray, id);
                self.go_on_outside(visit.ray, top, outer);
            }
        }
        for first in (0..instances.len()).step_by(L::WIDTH) {
            self.enter_instances(&instances, first, inner_nodes);
        }
    }

    /// Tests a sphere or a rectangle, and returns the new top of the ray's stack.
    #[inline(always)]
    fn visit_shape(&mut self, ray: u8, id: u32) -> u32 {
        let (at, quad, index) = (usize::from(ray), self.lanes.quad(), object::index(id));
        let alone =
            LoneRay { origin: self.rays.origin.get(at), direction: self.rays.direction.get(at) }.splat(quad);
        let (shape, stage, crossing) = if id < object::RECTANGLE {
            (Shape::Sphere, Stage::Spheres, sphere::intersect(&alone, &self.geometry.spheres[index]))
        } else {
            let (shape, reach) =
                (&self.geometry.rectangles[index], Float::splat(quad, self.rays.reach.get(at)));
            (Shape::Rectangle, Stage::Rectangles, rectangle::intersect(&alone, shape, reach))
        };
        tally::go_alone::<L>(at);
        tally::lone_step::<L>(stage, L::Quad::WIDTH, || 1);
        let (bottom, top) = (self.state.bottom.get(at), self.state.top.get(at));
        let near = if ANY { 0.0 } else { self.state.stacks.popped(top).1 };
        if let Some((distance, found)) = crossing
            && found.any()
            && offer::<ANY>(self.rays, self.hits, at, distance.max(near).lane(0), id, 0)
        {
            tally::hits::<L>(shape, 1);
            let reach = self.rays.reach.get(at);
            return if ANY {
                bottom + 1
            } else {
                self.state.stacks.cull(self.lanes.oct(), bottom, top, reach)
            };
        }
        top
    }

    /// Takes a register's worth of the `visits`, from `first` on, into the spaces of their instances.
    #[inline(always)]
    fn enter_instances(&mut self, visits: &Queue, first: usize, nodes: &mut Queue) {
        let (lanes, count, state) = (self.lanes, (visits.len() - first).min(L::WIDTH), &mut *self.state);
        let (rays, instances) = (&*self.rays, self.geometry.instances);
        let values: [_; 18] = gather(
            lanes,
            (1 << count) - 1,
            #[inline(always)]
            |lane| {
                let Visit { ray, item } = visits.get(first + lane);
                let (instance, ray) = (&instances[object::index(item)], usize::from(ray));
                let [x, y, z] = instance.to_object;
                bytemuck::cast([x, y, z, instance.translation, rays.origin.get(ray), rays.direction.get(ray)])
            },
        );
        let rows = [Vector::at(&values, 0), Vector::at(&values, 3), Vector::at(&values, 6)];
        let ray = Ray { origin: Vector::at(&values, 12), direction: Vector::at(&values, 15) };
        let local = ray.transformed(&rows, Vector::at(&values, 9));
        state.entering.0.store(0, &local);
        state.entering.1.store(0, &local);
        for lane in 0..count {
            let visit = visits.get(first + lane);
            let (ray, top) = (usize::from(visit.ray), state.top.get(visit.ray.into()));
            state.inner.copy(ray, &state.entering.0, lane);
            state.triangles.copy(ray, &state.entering.1, lane);
            state.object.set(ray, visit.item);
            state.floor.set(ray, state.stacks.popped(top).1);
            state.top.set(ray, state.stacks.push(top, END, -1.0));
            nodes.push_if(true, Visit { item: instances[object::index(visit.item)].root, ..visit });
        }
    }
}

const _: () = assert!(BATCH <= 256, "a ray's index is a byte");

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Takes a hit if it is the best so far, and says whether it was.
#[inline(always)]
fn offer<const ANY: bool>(
    rays: &mut Rays,
    hits: &mut Hits,
    ray: usize,
    distance: f32,
    id: u32,
    slot: u32,
) -> bool {
    let reach = rays.reach.get(ray);
    let wins_tie = || !ANY && distance == reach && (id, slot) < (hits.object.get(ray), hits.slot.get(ray));
    let better = distance < reach || wins_tie();
    if better {
        rays.reach.set(ray, if ANY { OFF } else { distance });
        if !ANY {
            hits.object.set(ray, id);
            hits.slot.set(ray, slot);
        }
    }
    better
}
