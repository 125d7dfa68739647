//! Traces the rays of the path tracer's stages, each kind in the way that suits it.

use bytemuck::Zeroable;
use louver_kernel::alpha::{AlphaTest, RayType};
use louver_kernel::data::Globals;
use louver_kernel::layout::feature;
use louver_kernel::material::TexturedValues;
use louver_kernel::params::mode;
use louver_kernel::path::{Lit, Paths, RandomWalks, Shader, ShadowKind, ShadowRays, Vertices};
use louver_kernel::ray::Hits;
use louver_kernel::simd::Lanes;

use super::traverse::{Choice, Geometry, Stream};
use super::write_zeroes;

#[derive(Zeroable)]
pub struct Caster {
    stream: Stream,
    unused_hits: Hits,
    for_camera: Choice,
    /// For the shadow rays from the first vertices, by kind.
    for_shadows: [Choice; ShadowKind::COUNT],
}

/// The rays of one step.
#[derive(Clone, Copy)]
pub struct Cast<'a, L> {
    pub globals: Globals<'a, L>,
    pub geometry: &'a Geometry<'a>,
    /// Whether they start where the paths do, or at their first vertices. Those may be alike enough for packets.
    pub is_first: bool,
}

impl<'a, L> Cast<'a, L> {
    /// For the rays of this `step` of their paths. Only a stream knows of time.
    pub fn new(globals: Globals<'a, L>, geometry: &'a Geometry<'a>, step: u32) -> Self {
        Self { is_first: step == 0 && !globals.params.has(mode::MOTION), globals, geometry }
    }
}

/// What a shadow ray's walk through glass may overwrite.
pub struct WalkSpace<'a> {
    pub walks: &'a mut Paths,
    pub vertices: &'a mut Vertices,
    pub textured: &'a mut TexturedValues,
}

impl Caster {
    pub fn clear(&mut self) {
        let Self { stream, unused_hits, for_camera, for_shadows } = self;
        stream.clear();
        write_zeroes!(unused_hits, for_camera, for_shadows);
    }

    /// So that the work on a band does not depend on which thread takes it.
    pub fn start_band(&mut self) {
        (self.for_camera, self.for_shadows) = (Zeroable::zeroed(), Zeroable::zeroed());
        self.stream.forget_blockers();
    }

    pub fn trace_paths<L: Lanes>(&mut self, cast: Cast<L>, paths: &mut Paths, culling: bool) {
        nearest(&mut self.stream, &mut self.for_camera, cast, paths, RayType::Path, culling);
    }

    /// Finds the media at `vertices`, if the scene has any.
    pub fn find_media<L: Lanes>(
        &mut self,
        cast: Cast<L>,
        paths: &mut Paths,
        vertices: &mut Vertices,
        spare: &mut Paths,
    ) {
        let globals @ Globals { lanes, data, params } = cast.globals;
        if data.features & feature::SOLID == 0 || !params.has(mode::PATH) {
            return;
        }
        let Paths { rays, hits, .. } = spare;
        if data.features & feature::NESTS != 0 && vertices.aim_at_contacts(globals, paths, rays) {
            let test = AlphaTest { data, params, samplers: &paths.samplers, ray_type: RayType::Contact };
            self.stream.trace::<L, false>(lanes, cast.geometry, rays, hits, Some(&test));
            vertices.record_contacts(data, rays, hits);
        }
        vertices.find_media(globals, paths);
    }

    /// Takes the `paths` that have just gone beneath a surface through their walks. Returns the number of rays.
    #[inline(never)]
    pub fn walk_beneath<L: Lanes>(
        &mut self,
        cast: Cast<L>,
        paths: &mut Paths,
        walks: &mut RandomWalks,
    ) -> usize {
        let globals @ Globals { lanes, data, params } = cast.globals;
        let (mut goes_on, mut count) = (walks.start(globals, paths), 0);
        while goes_on {
            let RandomWalks { rays, hits, samplers, .. } = walks;
            let test = AlphaTest { data, params, samplers, ray_type: RayType::Subsurface };
            count += rays.len();
            self.stream.trace::<L, false>(
                lanes,
                cast.geometry,
                rays,
                hits,
                params.has(mode::MOTION).then_some(&test),
            );
            goes_on = walks.step(lanes, paths);
        }
        count
    }

    /// Switches off the `shadows` of `paths` that are blocked, and dims those that go through glass.
    pub fn trace_shadows<L: Lanes>(
        &mut self,
        cast: Cast<L>,
        paths: &Paths,
        (shadows, kind): (&mut ShadowRays, usize),
        lit: Lit,
        WalkSpace { walks, vertices, textured }: WalkSpace,
    ) {
        let globals @ Globals { lanes, data, params } = cast.globals;
        let Self { stream, unused_hits, for_shadows, .. } = self;
        let mut cast = Cast { is_first: cast.is_first && kind != ShadowKind::Scattered as usize, ..cast };
        if !shadows.need_walks(globals, lit) {
            let alpha_test = AlphaTest { data, params, samplers: &paths.samplers, ray_type: RayType::Shadow };
            let alpha_test = AlphaTest::is_needed(data, params).then_some(&alpha_test);
            let rays = &mut shadows.rays;
            return match alpha_test {
                None if cast.is_first => {
                    for_shadows[kind].trace::<L, true>(lanes, stream, cast.geometry, rays, unused_hits)
                }
                Some(alpha_test) if cast.is_first => for_shadows[kind].trace_with_alpha::<L, true>(
                    lanes,
                    stream,
                    cast.geometry,
                    (rays, unused_hits),
                    alpha_test,
                ),
                _ => stream.trace::<L, true>(lanes, cast.geometry, rays, unused_hits, alpha_test),
            };
        }
        shadows.start_walks(globals, paths, walks);
        for passes in 0.. {
            nearest(stream, &mut for_shadows[kind], cast, walks, RayType::Shadow, false);
            if !shadows.settle(globals, walks, lit, passes) {
                return;
            }
            vertices.find(globals, walks, 0);
            if data.features & feature::SOLID != 0 {
                vertices.find_media(globals, walks);
            }
            Shader { globals, vertices }.pass_through(walks, textured, shadows, lit);
            cast.is_first = false;
        }
    }
}

#[inline(never)]
fn nearest<L: Lanes>(
    stream: &mut Stream,
    choice: &mut Choice,
    cast: Cast<L>,
    Paths { rays, hits, samplers, .. }: &mut Paths,
    ray_type: RayType,
    culling: bool,
) {
    let Globals { lanes, data, params } = cast.globals;
    let alpha_test = AlphaTest { data, params, samplers, ray_type };
    match (culling || AlphaTest::is_needed(data, params)).then_some(&alpha_test) {
        None if cast.is_first => choice.trace::<L, false>(lanes, stream, cast.geometry, rays, hits),
        Some(alpha_test) if cast.is_first => {
            choice.trace_with_alpha::<L, false>(lanes, stream, cast.geometry, (rays, hits), alpha_test)
        }
        alpha_test => stream.trace::<L, false>(lanes, cast.geometry, rays, hits, alpha_test),
    }
}
