//! Takes a batch of paths through the stages of the path tracer, a depth at a time.

use std::cell::Cell;

use bytemuck::Zeroable;
use louver_kernel::alpha::AlphaTest;
use louver_kernel::culling::Face;
use louver_kernel::data::Globals;
use louver_kernel::in_lanes;
use louver_kernel::layout::feature;
use louver_kernel::material::TexturedValues;
use louver_kernel::params::mode;
use louver_kernel::path::shadow_catcher::{self, Shadow};
use louver_kernel::path::{
    Bounces, Lit, MOST_PASSES, NextEvent, Paths, RandomWalks, Shader, ShadowKind, ShadowRays, Vertices,
};
use louver_kernel::shapes::object;
use louver_kernel::simd::{Column3, Lanes, Vector};
use louver_kernel::tile::Tile;
use louver_scene::film::{Aov, Aovs};

use super::caster::{Cast, Caster, WalkSpace};
use super::regroup::{regroup, retire_all};
use super::samples::Samples;
use super::traverse::Geometry;
use super::{tally, write_zeroes};
use crate::stats::{RayCounts, RayKind};

/// The working memory of one thread.
#[derive(Zeroable)]
pub struct Workspace {
    pub samples: Samples,
    /// Paths start in the first. Regrouping copies from one to the other, and between times the other is spare.
    pub paths: [Paths; 2],
    pub vertices: Vertices,
    next_event: NextEvent,
    textured: TexturedValues,
    shadow: Shadow,
    random_walks: RandomWalks,
    pub caster: Caster,
}

thread_local! {
    static SPARE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

impl Workspace {
    /// Clearing the one that this thread has put back is quicker than making one, which a tiny picture feels.
    pub fn take() -> Box<Self> {
        let Some(mut workspace) = SPARE.take() else { return bytemuck::zeroed_box() };
        let Self { samples, paths, vertices, next_event, textured, shadow, caster, random_walks: _ } =
            &mut *workspace;
        write_zeroes!(samples, paths, vertices, next_event, textured, shadow);
        caster.clear();
        workspace
    }

    pub fn put_back(self: Box<Self>) {
        SPARE.set(Some(self));
    }
}

/// Hears of each step of a batch of paths.
pub trait Observer {
    /// All of the paths have hit something.
    fn on_vertices(&mut self, paths: &Paths, vertices: &Vertices);

    /// Where it wants to be told how they scatter.
    fn bounces(&mut self) -> Option<&mut Bounces> {
        None
    }

    /// They have gathered emission, and have their next rays.
    fn on_shaded(&mut self, _: &Paths, _: &NextEvent) {}

    /// Before and after the shadow rays of a kind are traced.
    fn on_shadows(&mut self, _kind: usize, _: &ShadowRays, _are_traced: bool) {}
}

impl<F: FnMut(&Paths, &Vertices)> Observer for F {
    fn on_vertices(&mut self, paths: &Paths, vertices: &Vertices) {
        self(paths, vertices);
    }
}

pub struct Tracer<'a, L> {
    pub globals: Globals<'a, L>,
    pub geometry: &'a Geometry<'a>,
    pub aovs: Aovs,
    pub counts: RayCounts,
    pub observer: Option<&'a mut dyn Observer>,
}

impl<L: Lanes> Tracer<'_, L> {
    /// Fills the workspace's samples. Given the colours that `whitted` found, it adds only the other AOVs.
    pub fn sample(&mut self, workspace: &mut Workspace, tile: Tile, whitted: Option<&Column3>) {
        // Most tiles see nothing that is culled, and rays that need not ask can go in packets.
        let (counts, mut culling) = (self.counts, false);
        loop {
            tally::start_batch::<L>(&mut workspace.paths[0].rays);
            workspace.paths[0].start(self.globals, tile);
            if self.follow(workspace, culling) {
                break;
            }
            (self.counts, culling) = (counts, true);
        }
        let Workspace { samples, shadow, .. } = workspace;
        let shadow = (self.globals.data.shadow_catcher.exists != 0).then_some(&*shadow);
        samples.finish(self.globals.lanes, tile.ray_count() as usize, self.aovs, whitted, shadow);
    }

    /// Takes the paths that have been started to their ends. It gives up if camera rays that are not `culling` meet
    /// something that is culled.
    #[inline(never)]
    pub fn follow(&mut self, workspace: &mut Workspace, culling: bool) -> bool {
        let globals @ Globals { lanes, data, params } = self.globals;
        let Workspace {
            samples,
            paths: [paths, spare],
            vertices,
            next_event,
            textured,
            shadow,
            random_walks,
            caster,
        } = workspace;
        let (mut paths, mut spare) = (paths, spare);
        let bounces = if params.has(mode::PATH) { params.bounces } else { 0 };
        let has_glass = params.has(mode::PATH) && data.features & feature::GLASS != 0;
        let has_subsurface = params.has(mode::PATH) && data.features & feature::SUBSURFACE != 0;
        let has_aovs = self.aovs != Aovs::default();
        let wants_guides = self.aovs.can_supply(Aov::GuideAlbedo) || self.aovs.can_supply(Aov::GuideNormal);

        for step in (0..).take_while(|&step| step <= bounces || has_glass || has_subsurface) {
            let cast = Cast::new(globals, self.geometry, step);
            tally::follow::<L>(&paths.rays);
            if step > 0 {
                let count = paths.rays.count_on(lanes);
                self.counts.bounce += count as u64;
                tally::rays::<L>(RayKind::Scattered, step as usize, count);
            } else if has_aovs {
                samples.start(lanes, paths);
            }
            caster.trace_paths(cast, paths, culling && step == 0);
            if globals.has_volumes() {
                self.cross_media(
                    caster,
                    step,
                    paths,
                    next_event,
                    WalkSpace { walks: spare, vertices, textured },
                );
            }
            if !params.has(mode::PHOTONS) {
                let may_see_background = step == 0 || has_glass;
                let catches = may_see_background && data.shadow_catcher.exists != 0;
                if catches && data.shadow_catcher.fade_height > 0.0 && params.has(mode::PATH) {
                    self.reflect_in_floor(caster, paths, spare);
                }
                if catches {
                    let space = WalkSpace { walks: spare, vertices, textured };
                    *shadow = self.catch_shadows(caster, step, paths, next_event, space);
                }
                let alphas = (may_see_background && self.aovs.has(Aov::Alpha)).then_some(&mut samples.alpha);
                paths.add_environment(globals, catches.then_some(shadow), alphas);
            }
            regroup(lanes, self.geometry, spare, paths, &mut samples.color);
            std::mem::swap(&mut paths, &mut spare);
            if paths.rays.is_empty() {
                break;
            }

            tally::follow::<L>(&paths.rays);
            vertices.find(globals, paths, bounces);
            if step == 0 && !culling && self.meets_culled(paths, vertices) {
                return false;
            }
            caster.find_media(cast, paths, vertices, spare);
            self.tell(|observer| observer.on_vertices(paths, vertices));
            vertices.find_cells(globals, paths);
            next_event.sample_lights(globals, paths, vertices);
            let guides = (wants_guides
                && (step == 0 || params.has(mode::GUIDES) || data.features & feature::BOUNDARY != 0))
                .then_some(&mut *samples);
            let scattered = self.observer.as_mut().and_then(|observer| observer.bounces());
            Shader { globals, vertices }.shade(paths, textured, next_event, guides, scattered);
            self.tell(|observer| observer.on_shaded(paths, next_event));
            for kind in next_event.pending() {
                let shadows = next_event.rays(kind);
                self.tell(|observer| observer.on_shadows(kind, shadows, false));
                if kind != ShadowKind::Photon as usize {
                    self.count_shadows(shadows, step);
                    let space = WalkSpace { walks: spare, vertices, textured };
                    caster.trace_shadows(cast, paths, (shadows, kind), Lit::Shape, space);
                }
                self.tell(|observer| observer.on_shadows(kind, shadows, true));
                paths.add_direct_light(globals, shadows);
            }
            if has_subsurface {
                let count = caster.walk_beneath(cast, paths, random_walks);
                self.counts.bounce += count as u64;
                tally::rays::<L>(RayKind::Scattered, step as usize + 1, count);
            }
        }
        retire_all(paths, &mut samples.color);
        true
    }

    #[inline(always)]
    fn tell(&mut self, tell: impl FnOnce(&mut dyn Observer)) {
        if let Some(observer) = &mut self.observer {
            tell(*observer);
        }
    }

    /// For camera rays that were not culling. Only those that come near to being culled are put to the exact test.
    #[inline(never)]
    fn meets_culled(&self, paths: &Paths, vertices: &Vertices) -> bool {
        let Globals { lanes, data, params } = self.globals;
        if !params.has(mode::CULLS) || AlphaTest::is_needed(data, params) {
            return false;
        }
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

    /// Fills the AOVs of the workspace's samples that come from centres. The parameters must be centred, and `tile`
    /// have one sample to a pixel.
    pub fn probe_centres(&mut self, workspace: &mut Workspace, tile: Tile) {
        let globals @ Globals { data, params, .. } = self.globals;
        let Workspace { samples, paths: [paths, _], vertices, caster, .. } = workspace;
        let cast = Cast { globals, geometry: self.geometry, is_first: true };
        for culling in [false, true] {
            tally::start_batch::<L>(&mut paths.rays);
            paths.start(globals, tile);
            caster.trace_paths(cast, paths, culling);
            vertices.find(globals, paths, 0);
            if culling || !self.meets_culled(paths, vertices) {
                break;
            }
        }
        for _ in (0..MOST_PASSES).take_while(|_| data.features & feature::BOUNDARY != 0) {
            if !paths.skip_boundaries(globals, vertices) {
                break;
            }
            caster.trace_paths(Cast { is_first: false, ..cast }, paths, true);
            vertices.find(globals, paths, 0);
        }
        samples.record_centres(&Globals { lanes: (), data, params }, paths, vertices);
    }

    /// Gathers the light of lamps along the rays of `paths`, which have been traced, and then lets them collide.
    #[inline(never)]
    fn cross_media(
        &mut self,
        caster: &mut Caster,
        step: u32,
        paths: &mut Paths,
        next_event: &mut NextEvent,
        space: WalkSpace,
    ) {
        let (globals, kind) = (self.globals, ShadowKind::Segment as usize);
        if next_event.sample_segments(globals, paths) {
            let (cast, shadows) =
                (Cast { globals, geometry: self.geometry, is_first: false }, next_event.rays(kind));
            self.count_shadows(shadows, step);
            caster.trace_shadows(cast, paths, (shadows, kind), Lit::Shape, space);
            paths.add_direct_light(globals, shadows);
        }
        paths.collide(globals);
    }

    fn count_shadows(&mut self, shadows: &ShadowRays, step: u32) {
        let count = shadows.rays.count_on(self.globals.lanes);
        self.counts.shadow += count as u64;
        tally::rays::<L>(RayKind::Shadow, step as usize, count);
    }

    fn reflect_in_floor(&mut self, caster: &mut Caster, paths: &mut Paths, mirrored: &mut Paths) {
        if shadow_catcher::reflect(self.globals, paths, mirrored) {
            let count = mirrored.rays.count_on(self.globals.lanes);
            self.counts.bounce += count as u64;
            tally::rays::<L>(RayKind::Scattered, 1, count);
            caster.trace_paths(
                Cast { globals: self.globals, geometry: self.geometry, is_first: false },
                mirrored,
                false,
            );
            shadow_catcher::take_reflections(paths, mirrored);
        }
    }

    fn catch_shadows(
        &mut self,
        caster: &mut Caster,
        step: u32,
        paths: &Paths,
        next_event: &mut NextEvent,
        WalkSpace { walks, vertices, textured }: WalkSpace,
    ) -> Shadow {
        let (globals, mut shadow) = (self.globals, Shadow::zeroed());
        let cast = Cast::new(globals, self.geometry, step);
        shadow_catcher::find(globals, paths, vertices);
        next_event.sample_lights(globals, paths, vertices);
        shadow_catcher::scatter(globals, paths, vertices, next_event);
        for kind in next_event.pending() {
            let shadows = next_event.rays(kind);
            shadow.unblocked.add(globals, shadows);
            self.count_shadows(shadows, step);
            let space = WalkSpace { walks, vertices, textured };
            caster.trace_shadows(cast, paths, (shadows, kind), Lit::ShadowCatcher, space);
            shadow.arriving.add(globals, shadows);
        }
        shadow
    }
}
