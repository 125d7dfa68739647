//! Steps rays through the blocks of a grid's majorants (Amanatides and Woo 1987), from one tentative collision to
//! the next.

use super::Segment;
use crate::data::KernelData;
use crate::layout::Grid;
use crate::ray::Ray;
use crate::simd::{Float, Lanes, Mask, Vector, gather};

/// After this many tentative collisions, a ray goes through the rest as if it were empty. Only a grid whose
/// majorants are a million times its usual density needs more.
const MOST_EVENTS: u32 = 1 << 16;

pub struct Tracker<'a, L: Lanes> {
    data: &'a KernelData<'a>,
    grid: &'a Grid,
    /// In voxels, and from where the rays enter the grid, so that a far origin costs no precision.
    ray: Ray<L>,
    entry: Float<L>,
    t: Float<L>,
    end: Float<L>,
    block: Vector<L>,
    /// A ray leaves its block at `block · scale + shift` on each axis, and `steps` leads to the next.
    scale: Vector<L>,
    shift: Vector<L>,
    steps: Vector<L>,
    /// Length times majorant: to the next event, and so far.
    left: Float<L>,
    pub covered: Float<L>,
    events: Float<L>,
    active: Mask<L>,
}

pub struct Event<L: Lanes> {
    pub lanes: Mask<L>,
    pub density: Float<L>,
    pub majorant: Float<L>,
}

impl<'a, L: Lanes> Tracker<'a, L> {
    #[inline(always)]
    pub fn new(data: &'a KernelData<'a>, grid: &'a Grid, segment: &Segment<L>, first: Float<L>) -> Self {
        let (lanes, zero) = (first.lanes(), first.like(0.0));
        let (origin, direction) = (grid.locate(segment.ray.origin), grid.to_voxels(segment.ray.direction));
        let one = zero.like(1.0);
        let steps = Vector::new(one.flip_by(direction.x), one.flip_by(direction.y), one.flip_by(direction.z));
        let speed = direction.abs();
        let slowness = speed.max(speed.max_component() * 1e-12).recip() * steps;
        let (ahead, size) = (steps.max(0.0), grid.size(lanes));
        let entry = ((size - ahead * size - origin) * slowness).max_component().max(segment.start);
        let exit = ((ahead * size - origin) * slowness).min_component().min(segment.end);
        let origin = direction.scale_add(entry, origin);
        Self {
            data,
            grid,
            ray: Ray { origin, direction },
            entry,
            t: zero,
            end: exit - entry,
            block: (origin * grid.block_side.recip()).floor().within(Self::last(lanes, grid)),
            scale: slowness * grid.block_side,
            shift: (ahead * grid.block_side - origin) * slowness,
            steps,
            left: first,
            covered: zero,
            events: zero,
            active: segment.active & entry.lt(exit),
        }
    }

    #[inline(always)]
    fn last(lanes: L, grid: &Grid) -> Vector<L> {
        Vector::splat(lanes, grid.blocks.map(|blocks| (blocks - 1) as f32))
    }

    /// Of the last event.
    #[inline(always)]
    pub fn t(&self) -> Float<L> {
        self.entry + self.t
    }

    /// Each lane gets the same events, whatever the others do meanwhile.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Event<L>> {
        let (lanes, data, grid) = (self.t.lanes(), self.data, self.grid);
        while self.active.any() {
            let Vector { x, y, z } = self.block;
            let row = x.mul_add(grid.blocks[1] as f32, y);
            let indices =
                (row.mul_add(grid.blocks[2] as f32, z).to_integer() + grid.first_majorant).to_array();
            let [majorant] = gather(
                lanes,
                self.active.bits(),
                #[inline(always)]
                |lane| [*data.majorants.at(indices[lane])],
            );
            let exits = self.block.mul_add(self.scale, self.shift);
            let nearest = exits.min_component();
            let exit = nearest.min(self.end).max(self.t);
            let room = ((exit - self.t) * majorant).only(self.active);
            let collides = self.left.lt(room);
            let moves = self.active & !collides;
            self.t = collides.select(self.t + self.left / majorant, moves.select(exit, self.t));
            self.covered = self.covered + self.left.min(room);
            self.left = self.left - room;

            let crosses = [exits.x.eq(nearest), exits.y.eq(nearest), exits.z.eq(nearest)];
            let Vector { x, y, z } = self.steps.only(moves);
            self.block = self.block + Vector::new(x.only(crosses[0]), y.only(crosses[1]), z.only(crosses[2]));
            let room_around =
                self.block.min_component().min((Self::last(lanes, grid) - self.block).min_component());
            self.active = collides | (moves & nearest.lt(self.end) & room_around.ge(0.0));
            if collides.any() {
                let density = grid.look_up(data, self.ray.at(self.t), collides);
                return Some(Event { lanes: collides, density, majorant });
            }
        }
        None
    }

    /// The `lanes` of an event go on to one that is `length` times the majorant further, unless they `stop`.
    #[inline(always)]
    pub fn resume(&mut self, lanes: Mask<L>, stop: Mask<L>, length: Float<L>) {
        self.left = lanes.select(length, self.left);
        self.events = self.events + lanes.select(1.0, 0.0);
        self.active = self.active & !(lanes & stop) & self.events.lt(MOST_EVENTS as f32);
    }
}
