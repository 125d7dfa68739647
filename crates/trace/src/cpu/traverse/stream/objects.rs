//! The steps at the leaves of the TLAS: shapes, and the way into and out of instances.

use louver_kernel::ray::{Ray, SingleRay};
use louver_kernel::shapes::{self, object};
use louver_kernel::simd::{Float, Lanes, Vector, gather, gather_in_place};

use super::stacks::{END, Walker};
use super::{Pass, Stream, offer};
use crate::bvh::Child;
use crate::cpu::tally;
use crate::stats::Shape;

impl<L: Lanes, const ANY: bool> Pass<'_, L, ANY> {
    #[inline(always)]
    pub(super) fn leave_instances(&mut self) {
        let Stream { ended, moved, stacks, .. } = &mut *self.stream;
        let (count, len, t_max) = (ended.take(), moved.len, &self.rays.t_max);
        for index in 0..count {
            let walker = ended.get(index).0;
            let blocked = ANY && t_max.get(walker.ray()) < 0.0;
            let (walker, item) =
                stacks.pop(std::hint::select_unpredictable(blocked, walker.emptied(), walker));
            moved.set(len + index, walker, item);
        }
        moved.len = len + count;
    }

    /// `ended` must be empty; it lists the rays that enter instances meanwhile.
    #[inline(always)]
    pub(super) fn visit_objects(&mut self) {
        let Stream { objects, ended: entering, .. } = &mut *self.stream;
        let (count, mut others) = (objects.take(), 0);
        for index in 0..count {
            let (walker, item) = objects.get(index);
            let is_instance = object::is_instance(Child(item).index());
            entering.set(index - others, walker, Child(item).index());
            objects.set(others, walker, item);
            others += usize::from(!is_instance);
        }
        for first in (0..count - others).step_by(L::Oct::WIDTH) {
            self.enter_instances(first, (count - others - first).min(L::Oct::WIDTH));
        }
        if !self.geometry.data.curves.is_empty() {
            others = self.visit_curves(others);
        }
        for index in 0..others {
            let (walker, item) = self.stream.objects.get(index);
            if item != END {
                let walker = self.visit_shape(walker, Child(item).index());
                let (walker, item) = self.stream.stacks.pop(walker);
                self.stream.moved.push(walker, item);
            } else if let Some(walker) = self.stream.successor(walker) {
                self.stream.moved.push(walker, 0);
            }
        }
    }

    #[inline(always)]
    fn visit_shape(&mut self, walker: Walker, id: u32) -> Walker {
        let (at, quad, stacks) = (walker.ray(), self.lanes.quad(), &mut self.stream.stacks);
        let ray = SingleRay { origin: self.rays.origin.get(at), direction: self.rays.direction.get(at) }
            .splat(quad);
        let crossing = shapes::intersect::<_, true>(
            &self.geometry.data,
            id,
            &ray,
            Float::splat(quad, self.rays.t_max.get(at)),
        );
        let stage = shapes::stage(&self.geometry.data, id);
        tally::go_alone::<L>(at);
        tally::single_step::<L>(stage, L::Quad::WIDTH, || 1);
        let near = if ANY { 0.0 } else { stacks.near(walker) };
        if let Some((distance, found)) = crossing
            && found.any()
            && offer::<ANY>(self.rays, self.hits, at, distance.max(near).lane(0), id, 0)
        {
            tally::hits::<L>(Shape::of(stage), 1);
            return if ANY {
                walker.emptied()
            } else {
                stacks.cull(self.lanes.oct(), walker, self.rays.t_max.get(at))
            };
        }
        walker
    }

    /// Takes `count` rays, from entry `first` on, into the spaces of their instances.
    #[inline(always)]
    fn enter_instances(&mut self, first: usize, count: usize) {
        let Stream {
            ended: visits,
            entering,
            inner,
            triangles,
            object: objects,
            floor,
            stacks,
            nodes,
            moments,
            ..
        } = &mut *self.stream;
        // So few rays come here at a time that sixteen lanes would be mostly empty.
        let (lanes, rays, instances) = (self.lanes.oct(), &*self.rays, self.geometry.instances);
        let visit = |lane: usize| visits.get(first + lane.min(count - 1));
        let transform: [_; 12] = gather_in_place(
            lanes,
            #[inline(always)]
            |lane| instances[object::index(visit(lane).1) as usize].way_in(),
        );
        let ray: [_; 6] = gather(
            lanes,
            (1 << L::Oct::WIDTH) - 1,
            #[inline(always)]
            |lane| {
                let ray = visit(lane).0.ray();
                bytemuck::cast([rays.origin.get(ray), rays.direction.get(ray)])
            },
        );
        let rows = [Vector::at(&transform, 0), Vector::at(&transform, 3), Vector::at(&transform, 6)];
        let ray = Ray { origin: Vector::at(&ray, 0), direction: Vector::at(&ray, 3) };
        let mut local = ray.transformed(&rows, Vector::at(&transform, 9));
        if moments.moves {
            let mut moved = local;
            moments.enter(&self.geometry.data, visits, [first, count], &{ ray }, &mut moved);
            local = moved;
        }
        entering.0.store(0, &local);
        entering.1.store(0, &local);
        for lane in 0..count {
            let (walker, id) = visits.get(first + lane);
            inner.copy(walker.ray(), &entering.0, lane);
            triangles.copy(walker.ray(), &entering.1, lane);
            objects.set(walker.ray(), id);
            floor.set(walker.ray(), stacks.near(walker));
            nodes.push(stacks.push_end(walker), instances[object::index(id) as usize].root);
        }
    }
}
