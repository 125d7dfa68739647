//! The rays that only glass and media need. They have a search for a hit of their own, so that the others keep their registers.

use bytemuck::Zeroable;
use louver_kernel::alpha::{AlphaTest, RayType};
use louver_kernel::data::Globals;
use louver_kernel::layout::feature;
use louver_kernel::material::TexturedValues;
use louver_kernel::params::mode;
use louver_kernel::path::{Lit, Paths, RandomWalks, Shader, ShadowRays, Vertices};
use louver_kernel::ray::{Hits, OFF, Rays};

use super::{Context, traverse};

/// Finds the media at `vertex`. The scene must have solids.
#[inline]
pub fn find_media(context: &Context, path: &mut Paths, vertex: &mut Vertices) {
    let globals @ Globals { data, params, .. } = context.globals;
    let (mut rays, mut hits) = (Rays::zeroed(), Hits::zeroed());
    if data.features & feature::NESTS != 0 && vertex.aim_at_contacts(globals, path, &mut rays) {
        let test = AlphaTest { data, params, samplers: &path.samplers, ray_type: RayType::Contact };
        let hit = traverse::nearest(context, &rays, Some(test));
        traverse::record(hit, &mut rays, &mut hits);
        vertex.record_contacts(data, &rays, &hits);
    }
    vertex.find_media(globals, path);
}

/// Switches the shadow ray of `path` off if it is blocked, and dims it by the glass on its way.
#[inline]
pub fn walk(
    context: &Context,
    path: &Paths,
    shadow: &mut ShadowRays,
    lit: Lit,
    textured: &mut TexturedValues,
) {
    let globals @ Globals { data, params, .. } = context.globals;
    let mut walk = Paths::zeroed();
    shadow.start_walks(globals, path, &mut walk);
    for passes in 0.. {
        let test = AlphaTest { data, params, samplers: &path.samplers, ray_type: RayType::Shadow };
        let hit = traverse::nearest(context, &walk.rays, AlphaTest::is_needed(data, params).then_some(test));
        traverse::record(hit, &mut walk.rays, &mut walk.hits);
        if !shadow.settle(globals, &mut walk, lit, passes) {
            return;
        }
        let mut vertex = Vertices::zeroed();
        vertex.find(globals, &walk, 0);
        if data.features & feature::SOLID != 0 {
            vertex.find_media(globals, &mut walk);
        }
        Shader { globals, vertices: &vertex }.pass_through(&mut walk, textured, shadow, lit);
        if walk.rays.t_max.get(0) == OFF {
            return;
        }
    }
}

/// Takes `path` through its random walk, if it has just gone beneath a surface.
#[inline]
pub fn walk_beneath(context: &mut Context, path: &mut Paths) {
    let (globals @ Globals { lanes, data, params }, mut walk) = (context.globals, RandomWalks::zeroed());
    let mut goes_on = walk.start(globals, path);
    while goes_on {
        context.counts.bounce += 1;
        let test = AlphaTest { data, params, samplers: &walk.samplers, ray_type: RayType::Subsurface };
        let hit = traverse::nearest(context, &walk.rays, params.has(mode::MOTION).then_some(test));
        traverse::record(hit, &mut walk.rays, &mut walk.hits);
        goes_on = walk.step(lanes, path);
    }
}
