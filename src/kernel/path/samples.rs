//! What each camera ray of a tile brings back, for every layer of the film.

use bytemuck::Zeroable;

use super::state::Paths;
use crate::film::{Layer, Layers};
use crate::kernel::camera::Lens;
use crate::kernel::in_lanes;
use crate::simd::{Column, Column3, Lanes, Mask, Vector, set_bits};
use crate::world::World;
use crate::world::layout::object;

#[derive(Zeroable)]
pub struct Samples {
    pub color: Column3,
    alpha: Column,
    moment: Column,
    albedo: Column3,
    normal: Column3,
    depth: Column,
    distance: Column,
    id: Column,
    /// The share of the ground's light that is blocked, where the ray ends on it.
    pub shadow: Column,
}

impl Samples {
    pub fn layer(&self, layer: Layer) -> &[Column] {
        std::slice::from_ref(match layer {
            Layer::Color => return &self.color.0,
            Layer::Albedo => return &self.albedo.0,
            Layer::Normal => return &self.normal.0,
            Layer::Alpha => &self.alpha,
            Layer::Moment => &self.moment,
            Layer::Depth => &self.depth,
            Layer::Distance => &self.distance,
            Layer::Id => &self.id,
        })
    }

    /// For camera rays that have just been traced.
    #[inline(never)]
    pub fn start<L: Lanes>(&mut self, lanes: L, paths: &Paths) {
        in_lanes!(lanes, {
            for at in paths.rays.packets::<L>() {
                self.alpha
                    .store(at, paths.hits.object.load(lanes, at).signed_lt(object::MISS).select(1.0, 0.0));
                self.albedo.store(at, Vector::splat(lanes, [0.0; 3]));
                self.normal.store(at, Vector::splat(lanes, [0.0; 3]));
            }
        });
    }

    #[inline(always)]
    pub fn record_surface<L: Lanes>(
        &mut self,
        sources: &Column<u32>,
        at: usize,
        active: Mask<L>,
        [albedo, normal]: [Vector<L>; 2],
    ) {
        for lane in set_bits(active.bits()) {
            self.albedo.set(sources.get(at + lane) as usize, albedo.lane(lane));
            self.normal.set(sources.get(at + lane) as usize, normal.lane(lane));
        }
    }

    /// Lays the ground's shadow over the first `count`, and squares them.
    #[inline(never)]
    pub fn finish<L: Lanes>(&mut self, lanes: L, count: usize, layers: Layers, has_ground: bool) {
        in_lanes!(lanes, {
            for at in (0..count).step_by(L::WIDTH) {
                if has_ground {
                    let shadow = self.shadow.load(lanes, at);
                    self.color.store(at, self.color.load(lanes, at) * shadow.complement());
                    self.alpha.store(at, self.alpha.load(lanes, at) + shadow);
                }
                if layers.has(Layer::Moment) {
                    let mean = self.color.load(lanes, at).mean().min(1e16);
                    self.moment.store(at, mean * mean);
                }
            }
        });
    }

    /// From traced rays through the pixels' centres, and the `positions` that they hit.
    pub fn record_centres(&mut self, world: &World, lens: &Lens, paths: &Paths, positions: &Column3) {
        let [eye, forward] = [lens.position, lens.forward].map(glam::Vec3::from);
        for ray in 0..paths.rays.count {
            let (id, position) = (paths.hits.object.get(ray), glam::Vec3::from(positions.get(ray)));
            let [depth, distance, id] = if id < object::MISS {
                let distance = position.distance(paths.rays.origin.get(ray).into());
                [
                    (position - eye).dot(forward),
                    distance,
                    world.number_of(id, paths.hits.slot.get(ray)) as f32,
                ]
            } else {
                [0.0; 3]
            };
            self.depth.set(ray, depth);
            self.distance.set(ray, distance);
            self.id.set(ray, id);
        }
    }
}
