//! Takes a batch of paths through the stages of the path tracer, a depth at a time.

use bytemuck::Zeroable;
use louver_kernel::alpha::{AlphaTest, RayType};
use louver_kernel::culling::Face;
use louver_kernel::data::Globals;
use louver_kernel::in_lanes;
use louver_kernel::layout::feature;
use louver_kernel::material::TexturedValues;
use louver_kernel::params::mode;
use louver_kernel::path::shadow_catcher::{self, Shadow};
use louver_kernel::path::{NextEvent, Paths, Shader, ShadowKind, Vertices};
use louver_kernel::ray::{Hits, Rays};
use louver_kernel::shapes::object;
use louver_kernel::simd::{Column3, Lanes, Vector};
use louver_kernel::tile::Tile;
use louver_scene::film::{Aov, Aovs};

use super::regroup::{regroup, retire_all};
use super::samples::Samples;
use super::tally;
use super::traverse::{Choice, Geometry, Stream};
use crate::stats::{RayCounts, RayKind};

/// The working memory of one thread.
#[derive(Zeroable)]
pub struct Workspace {
    pub samples: Samples,
    /// Regrouping copies from one to the other.
    paths: [Paths; 2],
    vertices: Vertices,
    next_event: NextEvent,
    textured: TexturedValues,
    shadow: Shadow,
    caster: Caster,
}

#[derive(Zeroable)]
struct Caster {
    stream: Stream,
    unused_hits: Hits,
    for_camera: Choice,
    /// For the shadow rays from the first vertices, by kind.
    for_shadows: [Choice; ShadowKind::COUNT],
}

impl Workspace {
    /// So that the work on a band does not depend on which thread takes it.
    pub fn start_band(&mut self) {
        self.caster.for_camera = Zeroable::zeroed();
        self.caster.for_shadows = Zeroable::zeroed();
    }
}

pub struct Tracer<'a, L> {
    pub globals: Globals<'a, L>,
    pub geometry: &'a Geometry<'a>,
    pub aovs: Aovs,
    pub counts: RayCounts,
}

impl<L: Lanes> Tracer<'_, L> {
    /// Fills the workspace's samples. Given the colours that `whitted` found, it adds only the other AOVs.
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
        let globals @ Globals { lanes, data, params } = self.globals;
        let Workspace { samples, paths: [paths, spare], vertices, next_event, textured, shadow, caster } =
            workspace;
        let (mut paths, mut spare) = (paths, spare);
        let bounces = if whitted.is_some() { 0 } else { params.bounces };
        let has_catcher = data.shadow_catcher.exists != 0;
        let wants_guides = self.aovs.has(Aov::Albedo) || self.aovs.has(Aov::Normal);
        let is_unchecked = !culling && params.has(mode::CULLS) && !AlphaTest::is_needed(data, params);

        tally::start_batch::<L>(&mut paths.rays);
        paths.start(globals, tile);
        for depth in 0..=bounces {
            self.trace(caster, paths, depth, culling && depth == 0);
            if depth == 0 && self.aovs != Aovs::default() {
                samples.start(lanes, paths);
            }
            if depth == 0 && has_catcher {
                self.catch_shadows(caster, paths, vertices, next_event, shadow);
            }
            paths.add_environment(globals);
            regroup(lanes, self.geometry, spare, paths, &mut samples.color);
            std::mem::swap(&mut paths, &mut spare);
            if paths.rays.is_empty() {
                break;
            }

            tally::follow::<L>(&paths.rays);
            vertices.find(globals, paths, bounces);
            if depth == 0 && is_unchecked && self.meets_culled(paths, vertices) {
                return false;
            }
            next_event.sample_lights(globals, paths, vertices);
            let guides = (depth == 0 && wants_guides).then_some(&mut *samples);
            Shader { globals, vertices }.shade(paths, textured, next_event, guides);
            for kind in next_event.pending() {
                let shadows = next_event.rays(kind);
                self.trace_shadows(caster, paths, &mut shadows.rays, depth, kind);
                paths.add_direct_light(globals, shadows);
            }
        }
        retire_all(paths, &mut samples.color);
        if let Some(colors) = whitted {
            samples.color.clone_from(colors);
        }
        samples.finish(lanes, tile.ray_count() as usize, self.aovs, has_catcher.then_some(shadow));
        true
    }

    /// For camera rays. Only those that come near to being culled are put to the exact test.
    #[inline(never)]
    fn meets_culled(&self, paths: &Paths, vertices: &Vertices) -> bool {
        let Globals { lanes, data, params } = self.globals;
        in_lanes!(lanes, {
            for packet in vertices.packets() {
                let (at, forward) = (packet.at(), Vector::splat(lanes, params.lens.forward));
                let depth =
                    paths.rays.t_max.load(lanes, at) * paths.rays.direction.load(lanes, at).dot(forward);
                let mut doubtful = depth.lt(params.clip[0] * 1.001) | depth.gt(params.clip[1] * 0.999);
                if packet.features & feature::CULLS_BACK != 0 {
                    doubtful = doubtful | vertices.side.load(lanes, at).gt(-0.02);
                }
                for ray in (doubtful & packet.active(lanes)).indices().map(|lane| at + lane) {
                    let hit = paths.hit(ray);
                    let face = Face { data, object: hit.object, primitive: hit.primitive };
                    if object::is_instance(hit.object)
                        && face.is_culled(params, paths.rays.direction.get(ray), hit.t)
                    {
                        return true;
                    }
                }
            }
            false
        })
    }

    /// Fills the depths, distances and ids of the workspace's samples. The parameters must be centred, and `tile`
    /// have one sample to a pixel.
    pub fn probe_centres(&mut self, workspace: &mut Workspace, tile: Tile) {
        let globals @ Globals { data, params, .. } = self.globals;
        let Workspace { samples, paths: [paths, _], vertices, caster, .. } = workspace;
        tally::start_batch::<L>(&mut paths.rays);
        paths.start(globals, tile);
        self.trace(caster, paths, 0, params.has(mode::CULLS));
        vertices.find(globals, paths, 0);
        samples.record_centres(&Globals { lanes: (), data, params }, paths, vertices);
    }

    fn trace(&mut self, caster: &mut Caster, paths: &mut Paths, depth: u32, culling: bool) {
        let Globals { lanes, data, params } = self.globals;
        let Paths { rays, hits, samplers, .. } = paths;
        let alpha_test = AlphaTest { data, params, samplers, ray_type: RayType::Path };
        let alpha_test = (culling || AlphaTest::is_needed(data, params)).then_some(&alpha_test);
        tally::follow::<L>(rays);
        if depth > 0 {
            let count = rays.count_on(lanes);
            self.counts.bounce += count as u64;
            tally::rays::<L>(RayKind::Scattered, depth as usize, count);
        }
        if depth == 0 && alpha_test.is_none() {
            caster.for_camera.trace::<L, false>(lanes, &mut caster.stream, self.geometry, rays, hits);
        } else {
            caster.stream.trace::<L, false>(lanes, self.geometry, rays, hits, alpha_test);
        }
    }

    /// Rays from the first vertices to one `kind` of light may be alike enough for packets.
    fn trace_shadows(
        &mut self,
        caster: &mut Caster,
        paths: &Paths,
        rays: &mut Rays,
        depth: u32,
        kind: usize,
    ) {
        let Globals { lanes, data, params } = self.globals;
        let count = rays.count_on(lanes);
        self.counts.shadow += count as u64;
        tally::rays::<L>(RayKind::Shadow, depth as usize, count);
        let alpha_test = AlphaTest { data, params, samplers: &paths.samplers, ray_type: RayType::Shadow };
        let alpha_test = AlphaTest::is_needed(data, params).then_some(&alpha_test);
        let Caster { stream, unused_hits, for_shadows, .. } = caster;
        if depth == 0 && alpha_test.is_none() && kind != ShadowKind::Scattered as usize {
            for_shadows[kind].trace::<L, true>(lanes, stream, self.geometry, rays, unused_hits);
        } else {
            stream.trace::<L, true>(lanes, self.geometry, rays, unused_hits, alpha_test);
        }
    }

    fn catch_shadows(
        &mut self,
        caster: &mut Caster,
        paths: &Paths,
        vertices: &mut Vertices,
        next_event: &mut NextEvent,
        shadow: &mut Shadow,
    ) {
        let globals = self.globals;
        *shadow = Zeroable::zeroed();
        shadow_catcher::find(globals, paths, vertices);
        next_event.sample_lights(globals, paths, vertices);
        shadow_catcher::scatter(globals, paths, vertices, next_event);
        for kind in next_event.pending() {
            let shadows = next_event.rays(kind);
            shadow.unblocked.add(globals, shadows);
            self.trace_shadows(caster, paths, &mut shadows.rays, 0, kind);
            shadow.arriving.add(globals, shadows);
        }
    }
}
