//! The step through a block of curves.

use louver_kernel::in_lanes;
use louver_kernel::ray::Ray;
use louver_kernel::shapes::{self, curves, object};
use louver_kernel::simd::{Column3, Float, Lanes, MAX_QUADS, Vector};

use super::stacks::END;
use super::{Pass, Stream, offer};
use crate::bvh::{Child, LEAF_SIZE};
use crate::cpu::tally;
use crate::stats::Shape;

/// Each group of four lanes gets the value of its own ray.
#[inline(always)]
fn spread<L: Lanes>(lanes: L, columns: &Column3, rays: [usize; MAX_QUADS]) -> Vector<L> {
    let mut axes = [Float::splat(lanes, 0.0); 3];
    for (axis, column) in axes.iter_mut().zip(&columns.0) {
        *axis = Vector::spread(
            lanes,
            #[inline(always)]
            |quad| column.packet(rays[quad]),
        )
        .x;
    }
    Vector::at(&axes, 0)
}

impl<L: Lanes, const ANY: bool> Pass<'_, L, ANY> {
    /// Moves those of the first `count` of `objects` that come to curves, as many at once as a register holds. Returns
    /// the number of the others, which it leaves there. `ended` must be empty.
    #[inline(never)]
    pub(super) fn visit_curves(&mut self, count: usize) -> usize {
        let (lanes, data) = (self.lanes, &self.geometry.data);
        in_lanes!(lanes, {
            let Stream { objects, ended: visits, crossings, stacks, moved, .. } = &mut *self.stream;
            let mut others = 0;
            for index in 0..count {
                let (walker, item) = objects.get(index);
                visits.set(index - others, walker, Child(item).index());
                objects.set(others, walker, item);
                others += usize::from(item == END || !object::is(Child(item).index(), object::CURVES));
            }

            let count = count - others;
            for at in (0..(LEAF_SIZE * count).div_ceil(L::WIDTH)).map(|packet| packet * L::WIDTH) {
                let own: [_; MAX_QUADS] = std::array::from_fn(|quad| {
                    let (walker, id) = visits.get((at / LEAF_SIZE + quad).min(count - 1));
                    (walker.ray(), data.curves.at(object::index(id)).ends.as_flattened())
                });
                let rays = own.map(|(ray, _)| ray);
                let ray = Ray {
                    origin: spread(lanes, &self.rays.origin, rays),
                    direction: spread(lanes, &self.rays.direction, rays),
                };
                let mut words = [Float::splat(lanes, 0.0); 8];
                for (row, word) in words.iter_mut().enumerate() {
                    *word = Float::join(
                        lanes,
                        #[inline(always)]
                        |quad| &own[quad].1[row][at % LEAF_SIZE..],
                    );
                }
                crossings.distances.store(at, curves::enter(words, &ray));
            }

            for index in 0..count {
                let (mut walker, id) = visits.get(index);
                let (ray, stage) = (walker.ray(), shapes::stage(data, id));
                tally::go_alone::<L>(ray);
                tally::single_step::<L>(stage, LEAF_SIZE, || LEAF_SIZE);
                let distances = &crossings.distances.values()[LEAF_SIZE * index..][..LEAF_SIZE];
                let nearest =
                    distances.iter().fold(f32::INFINITY, |least, &own| if own < least { own } else { least });
                if nearest < f32::INFINITY
                    && offer::<ANY>(
                        self.rays,
                        self.hits,
                        ray,
                        nearest.max(if ANY { 0.0 } else { stacks.near(walker) }),
                        id,
                        0,
                    )
                {
                    tally::hits::<L>(Shape::of(stage), 1);
                    walker = if ANY {
                        walker.emptied()
                    } else {
                        stacks.cull(lanes.oct(), walker, self.rays.t_max.get(ray))
                    };
                }
                let (walker, item) = stacks.pop(walker);
                moved.push(walker, item);
            }
            others
        })
    }
}
