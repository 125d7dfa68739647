//! Aims shadow rays from a batch of vertices: one at an emitter, one at a sun and one at the sky.
//!
//! Choosing among the three would need to know which is blocked, as a sun is indoors.

use bytemuck::Zeroable;

use super::state::Paths;
use super::vertices::{Group, Vertices};
use crate::kernel::lights::tree::{self, Receiver};
use crate::kernel::lights::{Arrival, emitter, sky, sun};
use crate::kernel::ray::{ENDLESS, OFF, Ray, Rays};
use crate::kernel::sampler::purpose;
use crate::kernel::{in_lanes, tally};
use crate::math::ROUNDING_BOUND;
use crate::simd::{Column, Column3, Float, Lanes, Mask, Vector};
use crate::stats::Stage;
use crate::world::World;
use crate::world::layout::feature;

/// A shadow ray for each path.
#[derive(Zeroable)]
pub struct Connections {
    pub rays: Rays,
    /// At first the radiance over the density; after shading, what it adds to the path.
    pub light: Column3,
    pub density: Column,
}

#[derive(Zeroable)]
pub struct Connectors {
    all: [Connections; 3],
    count: usize,
    /// Drawn with the choice of emitter: whether each path goes on.
    pub roulette: Column,
}

impl Connectors {
    #[inline(always)]
    pub fn in_use(&mut self) -> &mut [Connections] {
        &mut self.all[..self.count]
    }

    /// `depth` only tells the dice apart.
    #[inline(never)]
    pub fn aim<L: Lanes>(&mut self, lanes: L, world: &World, paths: &Paths, vertices: &Vertices, depth: u32) {
        in_lanes!(lanes, {
            let lights = &world.lights;
            let present = [!lights.nodes.is_empty(), !lights.suns.is_empty(), world.sky.cells[0] > 0];
            self.count = present.into_iter().map(usize::from).sum();
            self.in_use().iter_mut().for_each(|connections| connections.clear(lanes, &paths.rays));
            for group in vertices.packets() {
                let (at, active, dice) = (group.at, group.active(lanes), paths.dice(lanes, group.at));
                let [choice, roulette] = dice.pair(depth, purpose::CHOICE);
                self.roulette.store(at, roulette);
                if self.count == 0 {
                    continue;
                }
                tally::step(Stage::ShadowRays, at, active);
                let numbers = dice.pair(depth, purpose::LIGHT);
                if present[0] {
                    self.all[0].aim_at_emitter(world, vertices, group, numbers, choice);
                }
                if present[1] {
                    self.all[usize::from(present[0])].store(
                        vertices,
                        group,
                        &sun::sample(&lights.suns, numbers),
                        None,
                    );
                }
                if present[2] {
                    self.all[self.count - 1].store(
                        vertices,
                        group,
                        &sky::sample(world, numbers, active),
                        None,
                    );
                }
            }
        });
    }
}

impl Connections {
    #[inline(always)]
    pub fn clear<L: Lanes>(&mut self, lanes: L, paths: &Rays) {
        self.rays.count = paths.count;
        for at in paths.packets::<L>() {
            self.rays.reach.store(at, Float::splat(lanes, OFF));
        }
    }

    #[inline(always)]
    fn aim_at_emitter<L: Lanes>(
        &mut self,
        world: &World,
        vertices: &Vertices,
        group: &Group,
        [u, v]: [Float<L>; 2],
        choice: Float<L>,
    ) {
        let (lanes, at, nodes) = (u.lanes(), group.at, &world.lights.nodes[..]);
        let receivers = vertices.receivers(lanes, at);
        // Among a few emitters, one number can pick both the emitter and the point, and stay stratified.
        let is_shallow = nodes.len() == 1;
        let pick = tree::pick(
            world,
            &receivers,
            #[inline(always)]
            |lane| Receiver {
                position: vertices.position.get(at + lane),
                normal: vertices.receiver.get(at + lane),
            },
            if is_shallow { u } else { choice },
            group.active(lanes),
        );
        if pick.found.any() {
            let numbers = [if is_shallow { pick.leftover } else { u }, v];
            let (arrival, end) = emitter::sample(world, &pick, receivers.position, numbers);
            self.store(vertices, group, &arrival, Some(end));
        }
    }

    #[inline(always)]
    pub fn store<L: Lanes>(
        &mut self,
        vertices: &Vertices,
        group: &Group,
        arrival: &Arrival<L>,
        end: Option<Vector<L>>,
    ) {
        let (lanes, at, mut direction) = (arrival.density.lanes(), group.at, arrival.direction);
        let has_glass = group.features & feature::GLASS != 0;
        let crosses =
            if has_glass { vertices.lit_from_behind(at, direction) } else { Mask::splat(lanes, false) };
        let (origin, mut reach) = (vertices.origin(group, direction, crosses), Float::splat(lanes, ENDLESS));
        if let Some(end) = end {
            let span = end - origin;
            let squared = span.dot(span).max(1e-30);
            (direction, reach) = (span * squared.recip_sqrt(), squared.sqrt() * (1.0 - 4.0 * ROUNDING_BOUND));
        }
        let wanted = group.active(lanes) & arrival.light.mean().gt(0.0);
        // Nothing is nearer than zero, so such a ray is neither blocked nor absorbed.
        self.rays.store(at, Ray { origin, direction }, wanted.select(reach.only(arrival.casts_shadows), OFF));
        self.light.store(at, arrival.light);
        self.density.store(at, arrival.density);
    }
}
