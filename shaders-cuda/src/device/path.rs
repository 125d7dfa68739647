//! Takes each thread's path through the stages of the path tracer, a bounce at a time.
//!
//! The shadow catcher and the rays through pixels' centres take the same steps, so that the code of each stage, and
//! above all that of traversal, is there only once.

use bytemuck::Zeroable;
use louver_kernel::alpha::{AlphaTest, RayType};
use louver_kernel::data::Globals;
use louver_kernel::layout::feature;
use louver_kernel::material::TexturedValues;
use louver_kernel::math::NONE;
use louver_kernel::params::{KernelParams, mode};
use louver_kernel::path::aov::{self, Guides};
use louver_kernel::path::shadow_catcher::{self, Shadow};
use louver_kernel::path::{Lit, MOST_PASSES, NextEvent, Paths, Shader, Vertices};
use louver_kernel::ray::OFF;
use louver_kernel::shapes::object;
use louver_kernel::simd::{Column, Thread, Vector};

use super::regeneration::Regeneration;
use super::sample::Sample;
use super::warp::{parked, parked_zeroed};
use super::{Context, glass, traverse};

/// What is indexed, and so lies on the stack, where it takes no registers from shading or traversal.
pub struct Indexed<'a> {
    pub next_event: &'a mut NextEvent,
    pub textured: &'a mut TexturedValues,
}

/// It also traces the rays through pixels' centres, for either integrator.
#[inline]
pub fn render(context: &mut Context) {
    let band = context.band;
    let (regeneration, path) = (parked!(Regeneration), parked_zeroed!(Paths));
    let (mut next_event, mut textured) = (Zeroable::zeroed(), Zeroable::zeroed());
    *regeneration = Regeneration::begin();
    while !regeneration.is_done() {
        if let Some(place) = regeneration.deal(band) {
            path.start(context.globals, band.tile(place));
        }
        if regeneration.own != NONE {
            let sample =
                Sample { aovs: band.aovs, write: |channel, value| regeneration.set(band, channel, value) };
            let indexed = Indexed { next_event: &mut next_event, textured: &mut textured };
            if !advance(context, path, indexed, sample, None) {
                regeneration.own = NONE;
            }
        }
        regeneration.collect(band);
    }
}

/// Takes `path` one ray further, and says whether it goes on. If not, it has filled its `sample`. Given the colour that
/// `whitted` found, it adds only the shadow catcher and the other AOVs.
#[inline]
pub fn advance(
    context: &mut Context,
    path: &mut Paths,
    Indexed { next_event, textured }: Indexed,
    mut sample: Sample<impl FnMut(u32, f32)>,
    whitted: Option<Vector<Thread>>,
) -> bool {
    let (Globals { lanes, data, params }, is_path) = (context.globals, whitted.is_none());
    // No flag changes, but the compiler then leaves out what this kernel never does.
    let unused = if is_path {
        mode::PHOTONS
    } else {
        mode::PHOTONS | mode::PATH | mode::CAUSTICS | mode::GUIDES | mode::PATH_GUIDING | mode::MOTION
    };
    let params = &KernelParams { flags: params.flags & !unused, ..*params };
    let globals = Globals { lanes, data, params };
    let is_camera_ray = path.samplers.depth.get(0) == 0;
    context.counts.bounce += u32::from(!is_camera_ray && !params.has(mode::CENTRED));
    let alpha_test = AlphaTest { data, params, samplers: &path.samplers, ray_type: RayType::Path };
    let hit = traverse::nearest(context, &path.rays, if_needed(is_path, alpha_test));
    traverse::record(hit, &mut path.rays, &mut path.hits);
    let is_glossy = is_path && data.shadow_catcher.fade_height > 0.0 && !params.has(mode::CENTRED);
    let has_media = globals.has_volumes() && !params.has(mode::CENTRED);
    // Among media, shadow rays leave from along the ray, and then from its end. The loop has their code only once.
    let (mut is_along, mut missed, mut shadow) = (has_media, false, Shadow::zeroed());
    loop {
        if is_along {
            next_event.clear();
            if next_event.sample_segments(globals, path) {
                next_event.include_segments();
            }
        } else {
            if has_media {
                path.collide(globals);
            }
            if is_camera_ray {
                sample.set_first_hit(0, [0.0; 3], [0.0; 3]);
                sample.set_guides(0, [0.0; 3], [0.0; 3]);
            }
            if path.hits.object.get(0) == object::MISS && is_glossy {
                reflect_in_floor(context, path);
            }
            missed = path.hits.object.get(0) == object::MISS;

            let mut vertex = Vertices::zeroed();
            vertex.find(globals, path, if is_path { params.bounces } else { 0 });
            if is_path && params.has(mode::CENTRED) {
                if path.samplers.depth.get(0) < MOST_PASSES && path.skip_boundaries(globals, &vertex) {
                    return true;
                }
                sample.record_centre(aov::geometric(&globals, path, &vertex, 0));
                return false;
            }
            if missed && data.shadow_catcher.exists != 0 {
                shadow_catcher::find(globals, path, &mut vertex);
            }
            if !missed && is_path && data.features & feature::SOLID != 0 {
                glass::find_media(context, path, &mut vertex);
            }
            if !missed {
                vertex.find_cells(globals, path);
            }
            next_event.sample_lights(globals, path, &vertex);
            if missed {
                shadow_catcher::scatter(globals, path, &vertex, next_event);
            } else {
                let guides = sample.wants_guides().then_some(&mut sample);
                Shader { globals, vertices: &vertex }.shade(path, textured, next_event, guides, None);
            }
        }

        for kind in next_event.pending() {
            let shadows = next_event.rays(kind);
            let lit = if missed { Lit::ShadowCatcher } else { Lit::Shape };
            if missed {
                shadow.unblocked.add(globals, shadows);
            }
            if shadows.rays.t_max.get(0) > 0.0 {
                context.counts.shadow += 1;
                let alpha_test =
                    AlphaTest { data, params, samplers: &path.samplers, ray_type: RayType::Shadow };
                if is_path && shadows.need_walks(globals, lit) {
                    glass::walk(context, path, shadows, lit, textured);
                } else if traverse::is_blocked(context, &shadows.rays, if_needed(is_path, alpha_test)) {
                    continue;
                }
            }
            if missed {
                shadow.arriving.add(globals, shadows);
            } else {
                path.add_direct_light(globals, shadows);
            }
        }
        if !is_along {
            break;
        }
        is_along = false;
    }
    if !missed && is_path && data.features & feature::SUBSURFACE != 0 {
        glass::walk_beneath(context, path);
    }
    if !missed && path.rays.t_max.get(0) != OFF {
        return true;
    }

    let mut alpha = Column::zeroed();
    alpha.set(0, 1.0);
    if missed && is_path {
        path.add_environment(globals, Some(&shadow), Some(&mut alpha));
    } else if missed {
        alpha.store(0, shadow.share(lanes, 0));
    }
    let color =
        whitted.map_or(path.radiance.load(lanes, 0), |color| color * shadow.share(lanes, 0).complement());
    sample.finish(color, alpha.load(lanes, 0));
    false
}

#[inline]
fn reflect_in_floor(context: &mut Context, path: &mut Paths) {
    let (globals @ Globals { data, params, .. }, mut mirrored) = (context.globals, Paths::zeroed());
    if shadow_catcher::reflect(globals, path, &mut mirrored) {
        context.counts.bounce += 1;
        let alpha_test = AlphaTest { data, params, samplers: &mirrored.samplers, ray_type: RayType::Path };
        let hit = traverse::nearest(context, &mirrored.rays, if_needed(true, alpha_test));
        traverse::record(hit, &mut mirrored.rays, &mut mirrored.hits);
        shadow_catcher::take_reflections(path, &mirrored);
    }
}

/// Whitted's rays ask no triangle.
#[inline]
fn if_needed(is_path: bool, test: AlphaTest) -> Option<AlphaTest> {
    (is_path && (AlphaTest::is_needed(test.data, test.params) || test.culls(0))).then_some(test)
}
