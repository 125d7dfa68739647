//! Instances and triangles as each ray finds them at its own time.

use bytemuck::Zeroable;
use louver_kernel::alpha::AlphaTest;
use louver_kernel::data::KernelData;
use louver_kernel::layout::TriangleBlock;
use louver_kernel::params::mode;
use louver_kernel::ray::{Ray, Rays};
use louver_kernel::simd::{Column, Float, Lanes, MAX_WIDTH};
use louver_kernel::{in_lanes, motion};

use super::queue::Queue;
use super::stacks::IN_FLIGHT;
use crate::bvh::{Child, LEAF_SIZE};
use crate::cpu::traverse::Geometry;

#[derive(Zeroable)]
pub struct Moments {
    /// If neither, the rest means nothing.
    pub moves: bool,
    pub bends: bool,
    times: Column,
    /// For each entry of the queue of leaves.
    pub blocks: [TriangleBlock; IN_FLIGHT],
}

impl Moments {
    #[inline(always)]
    pub fn start<L: Lanes>(&mut self, lanes: L, rays: &Rays, test: Option<&AlphaTest>) {
        (self.moves, self.bends) = (false, false);
        if let Some(test) = test.filter(|test| test.params.has(mode::MOTION)) {
            (self.moves, self.bends) = (!test.data.keys.is_empty(), !test.data.bends.is_empty());
            self.draw_times(lanes, rays, test);
        }
    }

    #[inline(never)]
    fn draw_times<L: Lanes>(&mut self, lanes: L, rays: &Rays, test: &AlphaTest) {
        in_lanes!(lanes, {
            for at in rays.packets::<L>() {
                self.times.store(at, test.samplers.time(lanes, at));
            }
        });
    }

    /// Corrects the `local` rays of the `visits` to instances from `first` on.
    #[inline(never)]
    pub fn enter<L: Lanes>(
        &self,
        data: &KernelData,
        visits: &Queue,
        [first, count]: [usize; 2],
        ray: &Ray<L>,
        local: &mut Ray<L>,
    ) {
        let lanes = ray.origin.lanes();
        in_lanes!(lanes, {
            let (mut ids, mut times) = ([0; MAX_WIDTH], [0.0; MAX_WIDTH]);
            for lane in 0..L::WIDTH {
                let (walker, id) = visits.get(first + lane.min(count - 1));
                (ids[lane], times[lane]) = (id, self.times.get(walker.ray()));
            }
            *local = motion::into_object(data, &ids, Float::load(lanes, &times), [*ray, *local]);
        });
    }

    /// Fills the blocks for `count` of the `leaves`, whose rays are in these `objects`.
    #[inline(never)]
    pub fn bend(&mut self, geometry: &Geometry, leaves: &Queue, count: usize, objects: &Column<u32>) {
        for (index, block) in self.blocks[..count].iter_mut().enumerate() {
            let (walker, item) = leaves.get(index);
            let (leaf, ray) = (Child(item).index(), walker.ray());
            *block = geometry.blocks[leaf as usize];
            let bent = |lane| {
                motion::bent(
                    &geometry.data,
                    objects.get(ray),
                    leaf * LEAF_SIZE as u32 + lane,
                    self.times.get(ray),
                )
            };
            for (lane, vertices) in (0..LEAF_SIZE as u32).map_while(bent).enumerate() {
                let rows = block.vertices.as_flattened_mut().iter_mut();
                rows.zip(vertices.as_flattened()).for_each(|(row, &value)| row[lane] = value);
            }
        }
    }
}
