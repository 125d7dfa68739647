//! Incoherent rays, taking turns.
//!
//! A ray on its own spends most of its time on mispredicted branches and on waiting for its next node. Here some
//! dozens are in flight, in one queue for each kind of step. A step is a few short loops over a queue, with no
//! branch in them, so that the processor overlaps several rays. It ends by fetching ahead what each needs next.

mod blockers;
mod curves;
mod leaves;
mod motion;
mod nodes;
mod objects;
mod queue;
mod stacks;
mod terms;

use bytemuck::Zeroable;
use louver_kernel::alpha::AlphaTest;
use louver_kernel::in_lanes;
use louver_kernel::ray::{Hits, OFF, Rays};
use louver_kernel::shapes::object;
use louver_kernel::simd::{Column, Float, Lanes, Uint};

use self::blockers::Blockers;
use self::leaves::Crossings;
use self::motion::Moments;
use self::queue::Queue;
use self::stacks::{END, Entered, IN_FLIGHT, Stacks, Walker};
use self::terms::{BoxTerms, TriangleTerms};
use super::{Geometry, is_better, unaccelerated};
use crate::cpu::write_zeroes;

/// The working memory of one thread.
#[derive(Zeroable)]
pub struct Stream {
    /// In world space, and in that of the instance that each ray is in.
    outer: BoxTerms,
    inner: BoxTerms,
    triangles: TriangleTerms,
    /// For a few rays on their way into instances.
    entering: (BoxTerms, TriangleTerms),
    object: Column<u32>,
    /// Where each ray entered its instance's box.
    floor: Column,

    /// The rays that are on, the next of them to start, and their number.
    waiting: Column<u32>,
    next: usize,
    count: usize,
    /// Those that come to a node of the TLAS; and to one of its objects, or its end.
    tlas_nodes: Queue,
    objects: Queue,
    /// Those that come to a node of a mesh, to a leaf, and to its end.
    nodes: Queue,
    leaves: Queue,
    ended: Queue,
    /// Those that have made a step, before they are dealt out.
    moved: Queue,

    /// For each entry of the queue that is making a step.
    entered: [Entered; IN_FLIGHT],
    crossings: Crossings,
    stacks: Stacks,
    blockers: Blockers,
    moments: Moments,
}

/// One pass of a batch through one BVH.
struct Pass<'a, L, const ANY: bool> {
    lanes: L,
    geometry: &'a Geometry<'a>,
    rays: &'a mut Rays,
    hits: &'a mut Hits,
    alpha_test: Option<&'a AlphaTest<'a>>,
    stream: &'a mut Stream,
}

impl Stream {
    /// As new, but for the stacks and the moments. They are most of its memory, and are written before they are read.
    pub fn clear(&mut self) {
        let Self {
            outer,
            inner,
            triangles,
            entering,
            object,
            floor,
            waiting,
            next,
            count,
            tlas_nodes,
            objects,
            nodes,
            leaves,
            ended,
            moved,
            entered,
            crossings,
            blockers,
            stacks: _,
            moments: _,
        } = self;
        write_zeroes!(
            outer, inner, triangles, entering, object, floor, waiting, next, count, tlas_nodes, objects,
            nodes, leaves, ended, moved, entered, crossings, blockers
        );
    }

    /// Shortens each ray to its nearest hit, and records that in `hits`. With `ANY`, it switches off each ray
    /// that hits anything, and `hits` is only scratch space.
    #[inline(always)]
    pub fn trace<L: Lanes, const ANY: bool>(
        &mut self,
        lanes: L,
        geometry: &Geometry,
        rays: &mut Rays,
        hits: &mut Hits,
        alpha_test: Option<&AlphaTest>,
    ) {
        unaccelerated::trace::<L, ANY>(lanes, geometry, rays, hits);
        self.trace_bvhs::<L, ANY>(lanes, geometry, rays, hits, alpha_test);
    }

    /// Without the unaccelerated shapes.
    #[inline(always)]
    pub(super) fn trace_bvhs<L: Lanes, const ANY: bool>(
        &mut self,
        lanes: L,
        geometry: &Geometry,
        rays: &mut Rays,
        hits: &mut Hits,
        alpha_test: Option<&AlphaTest>,
    ) {
        if ANY {
            self.try_blockers(lanes, rays);
        }
        self.moments.start(lanes, rays, alpha_test);
        let packets = rays.len().div_ceil(L::WIDTH);
        let mut pass = Pass::<L, ANY> { lanes, geometry, rays, hits, alpha_test, stream: self };
        for index in 0..geometry.world.unaccelerated.instances as u32 {
            pass.through_instance(object::INSTANCE + index);
        }
        if !geometry.tlas.is_empty() {
            pass.through_tlas();
        }
        if ANY {
            self.blockers.elect(geometry, packets);
        }
    }

    /// Switches off the shadow rays that are surely stopped by what has stopped many of late.
    #[inline(always)]
    pub(super) fn try_blockers<L: Lanes>(&mut self, lanes: L, rays: &mut Rays) {
        if !self.blockers.is_empty() {
            self.blockers.stop(lanes, rays);
        }
    }

    /// Before it serves another world, and wherever the work should not depend on earlier rays.
    pub fn forget_blockers(&mut self) {
        self.blockers.forget();
    }

    /// Lists the rays that are on, and returns how many can start at once.
    #[inline(always)]
    fn line_up<L: Lanes>(&mut self, lanes: L, rays: &Rays) -> usize {
        let mut count = 0;
        for at in rays.packets::<L>() {
            let (on, indices) = (rays.t_max.load(lanes, at).ge(0.0), Uint::lane_indices(lanes) + at as u32);
            self.waiting.store(count, indices.as_float().compress(on).to_bits());
            count += on.count();
        }
        (self.next, self.count) = (count.min(IN_FLIGHT), count);
        self.next
    }

    /// The next ray that waits, on the stack of one that is through.
    #[inline(always)]
    fn successor(&mut self, walker: Walker) -> Option<Walker> {
        let successor = (self.next < self.count).then_some(walker.succeeded_by(self.waiting.get(self.next)));
        self.next += 1;
        successor
    }
}

impl<L: Lanes, const ANY: bool> Pass<'_, L, ANY> {
    #[inline(never)]
    fn through_instance(&mut self, id: u32) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            let (instance, stream, rays) =
                (&self.geometry.instances[object::index(id) as usize], &mut *self.stream, &*self.rays);
            for at in rays.packets::<L>() {
                let ray = rays.load(lanes, at).into_object(instance);
                stream.inner.store(at, &ray);
                stream.triangles.store(at, &ray);
                stream.floor.store(at, Float::splat(lanes, 0.0));
                stream.object.store(at, Uint::splat(lanes, id));
            }
            for slot in 0..stream.line_up(lanes, rays) {
                stream.nodes.push(stream.stacks.start(slot, stream.waiting.get(slot)), instance.root);
            }
            while self.stream.nodes.len + self.stream.leaves.len > 0 {
                self.step_in_meshes();
                let stream = &mut *self.stream;
                let (fresh, len) = (stream.ended.take().min(stream.count - stream.next), stream.nodes.len);
                for index in 0..fresh {
                    let walker =
                        stream.ended.get(index).0.succeeded_by(stream.waiting.get(stream.next + index));
                    stream.nodes.set(len + index, walker, instance.root);
                }
                (stream.nodes.len, stream.next) = (len + fresh, stream.next + fresh);
            }
        });
    }

    #[inline(never)]
    fn through_tlas(&mut self) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            let (stream, rays) = (&mut *self.stream, &*self.rays);
            for at in rays.packets::<L>() {
                stream.outer.store(at, &rays.load(lanes, at));
            }
            for slot in 0..stream.line_up(lanes, rays) {
                stream.tlas_nodes.push(stream.stacks.start(slot, stream.waiting.get(slot)), 0);
            }
            loop {
                let Stream { tlas_nodes, objects, nodes, leaves, .. } = &*self.stream;
                if tlas_nodes.len + objects.len + nodes.len + leaves.len == 0 {
                    return;
                }
                self.step_in_meshes();
                self.visit_nodes::<false>();
                self.leave_instances();
                self.visit_objects();
                let Stream { moved, tlas_nodes, objects, .. } = &mut *self.stream;
                moved.deal(
                    lanes,
                    [tlas_nodes, objects],
                    #[inline(always)]
                    |items| [!items.signed_lt(0), items.signed_lt(0)],
                );
            }
        });
    }

    #[inline(never)]
    fn step_in_meshes(&mut self) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            self.visit_nodes::<true>();
            self.visit_leaves();
            let Stream { moved, nodes, leaves, ended, .. } = &mut *self.stream;
            moved.deal(
                lanes,
                [nodes, leaves, ended],
                #[inline(always)]
                |items| [!items.signed_lt(0), items.signed_lt(END), items.eq(END)],
            );
        });
    }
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
    let best = || (hits.object.get(ray), hits.primitive.get(ray));
    let better = is_better::<ANY>(distance, (id, slot), rays.t_max.get(ray), best);
    if better {
        rays.t_max.set(ray, if ANY { OFF } else { distance });
        if !ANY {
            hits.object.set(ray, id);
            hits.primitive.set(ray, slot);
        }
    }
    better
}
