//! A floor that is unseen but for the shadows on it.
//!
//! It lies under every shape, so only camera rays that miss them all can reach it. Each of those darkens what is
//! behind by the share of a matte floor's light that is blocked.

use std::f32::consts::FRAC_1_PI;

use bytemuck::Zeroable;

use super::connect::Connections;
use super::state::Paths;
use super::vertices::Vertices;
use crate::kernel::in_lanes;
use crate::kernel::lights::{Arrival, sky, sun};
use crate::kernel::sampler::purpose;
use crate::kernel::warp::{self, Basis};
use crate::simd::{Column, Float, Lanes, Vector};
use crate::world::World;
use crate::world::layout::object;

/// No path gets this deep, so its dice are free.
pub const DEPTH: u32 = 1 << 10;

#[derive(Zeroable)]
pub struct Ground {
    /// The ray that a matte floor would scatter.
    pub scattered: Connections,
    /// Of all the light that has been sampled, and of the part that arrives.
    total: Column,
    arriving: Column,
}

impl Ground {
    /// Sets `vertices` to where the rays that missed meet the ground.
    #[inline(never)]
    pub fn find<L: Lanes>(&mut self, lanes: L, world: &World, paths: &Paths, vertices: &mut Vertices) {
        in_lanes!(lanes, {
            let (up, zero) = (Vector::splat(lanes, world.sky.up), Float::splat(lanes, 0.0));
            vertices.clear();
            self.scattered.clear(lanes, &paths.rays);
            for at in paths.rays.packets::<L>() {
                self.total.store(at, zero);
                self.arriving.store(at, zero);
                let ray = paths.rays.load(lanes, at);
                let (height, fall) = (ray.origin.dot(up) - world.sky.ground, -ray.direction.dot(up));
                let missed = paths.rays.reach.load(lanes, at).ge(0.0)
                    & paths.hits.object.load(lanes, at).eq(object::MISS);
                let lands = missed & height.gt(0.0) & fall.gt(1e-4);
                if lands.any() {
                    let rough = ray.at(height / fall);
                    vertices.add_plane(at, lands, up.scale_add(-rough.dot(up) + world.sky.ground, rough), up);
                }
            }
            for group in vertices.packets() {
                let (local, active) = (
                    warp::cosine(paths.dice(lanes, group.at).pair(DEPTH, purpose::GROUND)),
                    group.active(lanes),
                );
                let (direction, density) = (Basis::around(up).world(local), local.z * FRAC_1_PI);
                let seen = sky::radiance(world, direction, density, active)
                    + sun::radiance(&world.lights.suns, direction, density);
                // It has been weighed against the lights' samples already.
                let arrival = Arrival {
                    direction,
                    light: seen * density.recip(),
                    density: zero,
                    casts_shadows: active,
                };
                self.scattered.store(vertices, group, &arrival, None);
            }
        });
    }

    /// Adds the light of the `connections` that are on: to the total before they are traced, else to what arrives.
    #[inline(never)]
    pub fn add<L: Lanes>(
        &mut self,
        lanes: L,
        world: &World,
        connections: Option<&Connections>,
        traced: bool,
    ) {
        in_lanes!(lanes, {
            let Connections { rays, light, density } = connections.unwrap_or(&self.scattered);
            let sums = if traced { &mut self.arriving } else { &mut self.total };
            for at in rays.packets::<L>() {
                let cosine = rays.direction.load(lanes, at).dot(Vector::splat(lanes, world.sky.up)).max(0.0)
                    * FRAC_1_PI;
                let light = light.load(lanes, at).mean()
                    * cosine
                    * warp::power_heuristic(density.load(lanes, at), cosine);
                sums.store(at, sums.load(lanes, at) + light.only(rays.reach.load(lanes, at).ge(0.0)));
            }
        });
    }

    pub fn write_shadows(&self, count: usize, shadows: &mut Column) {
        for ray in 0..count {
            let total = self.total.get(ray);
            shadows.set(ray, if total > 0.0 { 1.0 - self.arriving.get(ray) / total } else { 0.0 });
        }
    }
}
