//! The path tracer (Kajiya 1986), a batch at a time.
//!
//! At each depth the paths go through the same short loops: trace, regroup, find the vertices, aim at the lights,
//! shade, trace the shadow rays. Lights are both aimed at and hit by chance, and the two are weighed against each
//! other (Veach and Guibas 1995).

mod connect;
pub mod ground;
mod samples;
pub mod shade;
mod state;
mod vertices;

use bytemuck::Zeroable;

use self::connect::{Connections, Connectors};
use self::ground::Ground;
use self::samples::Samples;
use self::shade::Shader;
use self::state::Paths;
use self::vertices::Vertices;
use super::culling::Face;
use super::cutout::Cutouts;
use super::launch::{Launch, frame};
use super::lights::{sky, sun};
use super::paint::Palette;
use super::ray::{Hits, Rays};
use super::sampler::purpose;
use super::tile::Tile;
use super::traverse::{Choice, Stream};
use super::{in_lanes, tally};
use crate::film::{Layer, Layers};
use crate::simd::{Column3, Lanes, Mask, Vector, set_bits};
use crate::stats::{RayCounts, RayKind};
use crate::world::layout::{feature, object};

/// The working memory of one thread.
#[derive(Zeroable)]
pub struct Workspace {
    pub samples: Samples,
    /// Regrouping copies from one to the other.
    paths: [Paths; 2],
    vertices: Vertices,
    connectors: Connectors,
    palette: Palette,
    ground: Ground,
    caster: Caster,
}

#[derive(Zeroable)]
struct Caster {
    stream: Stream,
    unused_hits: Hits,
    /// For camera rays, then for the shadow rays from their hits to each kind of light.
    choices: [Choice; 4],
}

impl Workspace {
    /// So that the work on a band does not depend on which thread takes it.
    pub fn start_band(&mut self) {
        self.caster.choices = Zeroable::zeroed();
    }
}

pub struct Tracer<'a, L> {
    pub lanes: L,
    pub launch: &'a Launch<'a>,
    pub counts: RayCounts,
}

impl<L: Lanes> Tracer<'_, L> {
    /// Fills the workspace's samples. Given the colours that `whitted` found, it adds only the other layers.
    pub fn sample(&mut self, workspace: &mut Workspace, tile: Tile, whitted: Option<&Column3>) {
        // Most tiles see nothing that is culled, and rays that need not ask can go in packets.
        let (counts, mut culling) = (self.counts, false);
        while !self.try_sample(workspace, tile, whitted, culling) {
            (self.counts, culling) = (counts, true);
        }
    }

    /// It gives up if camera rays that are not `culling` meet something that is culled.
    #[inline(always)]
    fn try_sample(
        &mut self,
        workspace: &mut Workspace,
        tile: Tile,
        whitted: Option<&Column3>,
        culling: bool,
    ) -> bool {
        let (lanes, launch, geometry) = (self.lanes, self.launch, &self.launch.geometry);
        let (world, layers, has_ground) = (geometry.world, launch.layers, geometry.world.sky.has_ground != 0);
        let Workspace { samples, paths: [paths, spare], vertices, connectors, palette, ground, caster } =
            workspace;
        let (mut paths, mut spare) = (paths, spare);
        let bounces = if whitted.is_some() { 0 } else { launch.frame.bounces };
        let wants_surfaces = layers.has(Layer::Albedo) || layers.has(Layer::Normal);

        paths.start(lanes, &launch.frame, tile);
        let count = paths.rays.count;
        let is_unchecked =
            !culling && launch.frame.flags & frame::CULLS != 0 && !Cutouts::are_needed(world, &launch.frame);
        for depth in 0..=bounces {
            self.trace(caster, paths, depth, false, culling && depth == 0);
            if depth == 0 && layers != Layers::default() {
                samples.start(lanes, paths);
            }
            if depth == 0 && has_ground {
                self.shade_ground(caster, paths, vertices, connectors, ground);
                ground.write_shadows(count, &mut samples.shadow);
            }
            self.add_sky(paths, depth);
            spare.regroup(lanes, geometry, paths, &mut samples.color);
            std::mem::swap(&mut paths, &mut spare);
            if paths.rays.count == 0 {
                break;
            }

            tally::follow::<L>(&paths.rays);
            vertices.find(lanes, geometry, paths);
            if depth == 0 && is_unchecked && self.meets_culled(paths, vertices) {
                return false;
            }
            let (shader, surfaces) = (
                Shader { lanes, launch, vertices, depth },
                (depth == 0 && wants_surfaces).then_some(&mut *samples),
            );
            if depth == bounces {
                shader.shade(paths, palette, None, surfaces);
                self.retire_all(paths, &mut samples.color);
                break;
            }
            connectors.aim(lanes, world, paths, vertices, depth);
            shader.shade(paths, palette, Some(connectors), surfaces);
            for (kind, connections) in connectors.in_use().iter_mut().enumerate() {
                self.trace_shadows(caster, paths, &mut connections.rays, depth, kind);
                self.add_connections(paths, connections, depth);
            }
        }
        if let Some(colors) = whitted {
            samples.color.clone_from(colors);
        }
        samples.finish(lanes, count, layers, has_ground);
        true
    }

    /// For camera rays. Only those that come near to being culled are put to the exact test.
    #[inline(never)]
    fn meets_culled(&self, paths: &Paths, vertices: &Vertices) -> bool {
        let (lanes, Launch { geometry, frame, .. }, Paths { rays, hits, .. }) =
            (self.lanes, self.launch, paths);
        in_lanes!(lanes, {
            for group in vertices.packets() {
                let (at, forward) = (group.at, Vector::splat(lanes, frame.lens.forward));
                let depth = rays.reach.load(lanes, at) * rays.direction.load(lanes, at).dot(forward);
                let mut doubtful = depth.lt(frame.clip[0] * 1.001) | depth.gt(frame.clip[1] * 0.999);
                if group.features & feature::CULLS_BACK != 0 {
                    doubtful = doubtful | vertices.side.load(lanes, at).gt(-0.02);
                }
                for ray in set_bits((doubtful & group.active(lanes)).bits()).map(|lane| at + lane) {
                    let face =
                        Face { world: geometry.world, id: hits.object.get(ray), slot: hits.slot.get(ray) };
                    if face.id >= object::INSTANCE
                        && face.is_culled(frame, rays.direction.get(ray).into(), rays.reach.get(ray))
                    {
                        return true;
                    }
                }
            }
            false
        })
    }

    /// Fills the depths, distances and ids of the workspace's samples. `tile` has one sample to a pixel.
    pub fn probe_centres(&mut self, workspace: &mut Workspace, tile: Tile) {
        let Workspace { samples, paths: [paths, _], vertices, caster, .. } = workspace;
        let Launch { geometry, frame, .. } = self.launch;
        paths.start(self.lanes, &Tile::centred(frame), tile);
        self.trace(caster, paths, 0, true, frame.flags & frame::CULLS != 0);
        vertices.find(self.lanes, geometry, paths);
        samples.record_centres(geometry.world, &frame.lens, paths, &vertices.position);
    }

    fn trace(&mut self, caster: &mut Caster, paths: &mut Paths, depth: u32, is_exact: bool, culling: bool) {
        let (lanes, Launch { geometry, frame, .. }) = (self.lanes, self.launch);
        let (rays, hits, mut cutouts) =
            paths.for_tracing(geometry.world, frame, [depth, purpose::RAY_ALPHA], culling);
        cutouts.iter_mut().for_each(|cutouts| cutouts.is_exact = is_exact);
        tally::follow::<L>(rays);
        if depth > 0 {
            let count = rays.count_on(lanes);
            self.counts.bounce += count as u64;
            tally::rays::<L>(RayKind::Scattered, depth as usize, count);
        }
        if depth == 0 && cutouts.is_none() {
            caster.choices[0].trace::<L, false>(lanes, &mut caster.stream, geometry, rays, hits);
        } else {
            caster.stream.trace::<L, false>(lanes, geometry, rays, hits, cutouts.as_ref());
        }
    }

    /// Rays to one `kind` of light, counted from 0, may be alike enough for packets.
    fn trace_shadows(
        &mut self,
        caster: &mut Caster,
        paths: &mut Paths,
        rays: &mut Rays,
        depth: u32,
        kind: usize,
    ) {
        let (lanes, Launch { geometry, frame, .. }) = (self.lanes, self.launch);
        let (count, true_depth) = (rays.count_on(lanes), depth % ground::DEPTH);
        self.counts.shadow += count as u64;
        tally::rays::<L>(RayKind::Shadow, true_depth as usize, count);
        let (.., cutouts) = paths.for_tracing(geometry.world, frame, [depth, purpose::SHADOW_ALPHA], false);
        let Caster { stream, unused_hits, choices: [_, choices @ ..] } = caster;
        match choices.get_mut(kind).filter(|_| true_depth == 0 && cutouts.is_none()) {
            Some(choice) => choice.trace::<L, true>(lanes, stream, geometry, rays, unused_hits),
            None => stream.trace::<L, true>(lanes, geometry, rays, unused_hits, cutouts.as_ref()),
        }
    }

    fn shade_ground(
        &mut self,
        caster: &mut Caster,
        paths: &mut Paths,
        vertices: &mut Vertices,
        connectors: &mut Connectors,
        ground: &mut Ground,
    ) {
        let (lanes, world) = (self.lanes, self.launch.geometry.world);
        ground.find(lanes, world, paths, vertices);
        connectors.aim(lanes, world, paths, vertices, ground::DEPTH);
        for (kind, connections) in connectors.in_use().iter_mut().enumerate() {
            ground.add(lanes, world, Some(connections), false);
            self.trace_shadows(caster, paths, &mut connections.rays, ground::DEPTH, kind);
            ground.add(lanes, world, Some(connections), true);
        }
        ground.add(lanes, world, None, false);
        self.trace_shadows(caster, paths, &mut ground.scattered.rays, ground::DEPTH, usize::MAX);
        ground.add(lanes, world, None, true);
    }

    /// For the rays that hit nothing.
    #[inline(never)]
    fn add_sky(&self, paths: &mut Paths, depth: u32) {
        let (lanes, frame, world) = (self.lanes, &self.launch.frame, self.launch.geometry.world);
        in_lanes!(lanes, {
            for at in paths.rays.packets::<L>() {
                let missed = paths.rays.reach.load(lanes, at).ge(0.0)
                    & paths.hits.object.load(lanes, at).eq(object::MISS);
                if !missed.any() {
                    continue;
                }
                let (direction, density) =
                    (paths.rays.direction.load(lanes, at), paths.density.load(lanes, at));
                let seen = if depth == 0 && frame.flags & frame::SHOWS_SKY == 0 {
                    Vector::splat(lanes, frame.background)
                } else {
                    sky::radiance(world, direction, density, missed)
                        + sun::radiance(&world.lights.suns, direction, density)
                };
                paths.gather_light(at, missed, seen * paths.throughput.load(lanes, at), depth, frame);
            }
        });
    }

    #[inline(never)]
    fn add_connections(&self, paths: &mut Paths, connections: &Connections, depth: u32) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            for at in paths.rays.packets::<L>() {
                let arrives = connections.rays.reach.load(lanes, at).ge(0.0);
                paths.gather_light(
                    at,
                    arrives,
                    connections.light.load(lanes, at),
                    depth + 1,
                    &self.launch.frame,
                );
            }
        });
    }

    #[inline(never)]
    fn retire_all(&self, paths: &Paths, colors: &mut Column3) {
        in_lanes!(self.lanes, {
            for at in paths.rays.packets::<L>() {
                paths.retire(at, Mask::splat(self.lanes, true), colors);
            }
        });
    }
}
