//! Finds the solids that a camera or a lamp is inside of.

use glam::Vec3;
use louver_kernel::data::Globals;
use louver_kernel::layout::{feature, medium};
use louver_kernel::math::NONE;
use louver_kernel::params::{KernelParams, mode};
use louver_kernel::path::Media;
use louver_kernel::ray::ENDLESS;
use louver_kernel::sampler::Sampler;
use louver_kernel::simd::{Scalar, Uint, Vector};

use super::caster::Cast;
use super::path::Workspace;
use super::traverse::Geometry;
use crate::Launch;

/// A ray that meets more surfaces than this tells nothing.
const MOST_SURFACES: usize = 256;

/// Those that a ray from `point` leaves more often than it enters. It goes upwards, so that it is enough to be under
/// the surface of water.
pub fn media_around(launch: &Launch, point: [f32; 3]) -> [u32; medium::DEPTH] {
    left_behind(launch, point, launch.world.zenith, ENDLESS, [NONE; medium::DEPTH])
}

/// Those that a path from the camera is in when it gets to a lamp at `point`. Walls need not bound a medium as its edge
/// does, so in a room that is full of fog, no ray upwards would tell.
pub fn media_at_lamp(launch: &Launch, point: [f32; 3]) -> [u32; medium::DEPTH] {
    let (direction, length) =
        (Vec3::from(launch.params.lens.position) - Vec3::from(point)).normalize_and_length();
    if launch.world.has_volumes() && length > 0.0 {
        left_behind(launch, point, direction, length, launch.params.media)
    } else {
        media_around(launch, point)
    }
}

/// For a ray from `point` that is in `at_end` after `length`.
fn left_behind(
    launch: &Launch,
    point: [f32; 3],
    direction: Vec3,
    mut length: f32,
    at_end: [u32; medium::DEPTH],
) -> [u32; medium::DEPTH] {
    let (world, lanes) = (launch.world, Scalar::default());
    if world.materials.features & feature::SOLID == 0 {
        return [NONE; medium::DEPTH];
    }
    let (geometry, mut workspace) = (&Geometry::of(launch), bytemuck::zeroed_box::<Workspace>());
    let params = &KernelParams { flags: mode::PATH | mode::CENTRED, ..launch.params };
    let globals = Globals { lanes, data: &geometry.data, params };
    let cast = Cast { globals, geometry, is_first: false };
    let Workspace { paths: [paths, spare], vertices, caster, .. } = &mut *workspace;
    let zero = Uint::splat(lanes, 0);
    paths.begin(globals.data, 0, Sampler::new(zero, zero), 0, [NONE; medium::DEPTH]);
    paths.rays.set_len(1);
    paths.rays.origin.set(0, point);
    paths.rays.direction.set(0, direction.into());

    // Each medium with its exits less its entries, the innermost first.
    let mut balances: Vec<(u32, i32)> = Vec::new();
    let count =
        |balances: &mut Vec<(u32, i32)>, medium, exits| match balances.iter_mut().find(|own| own.0 == medium)
        {
            Some(balance) => balance.1 += exits,
            None => balances.push((medium, exits)),
        };
    for _ in 0..MOST_SURFACES {
        paths.rays.t_max.set(0, length);
        caster.trace_paths(cast, paths, false);
        if !paths.hits.found(lanes, 0).any() {
            at_end.into_iter().for_each(|medium| count(&mut balances, medium, 1));
            let inside = balances.iter().rev().filter(|&&(medium, exits)| medium != NONE && exits > 0);
            let air = Media::splat(lanes, [NONE; medium::DEPTH]);
            let media = inside.fold(air, |media, &(medium, _)| media.entering(Uint::splat(lanes, medium)));
            return media.0.map(|medium| medium.lane(0));
        }
        vertices.find(globals, paths, 0);
        caster.find_media(cast, paths, vertices, spare);
        let exits = if vertices.side.get(0) < 0.0 { -1 } else { 1 };
        let own = world.materials.records[vertices.material.get(0) as usize].medium;
        let contact =
            if world.materials.features & feature::NESTS != 0 { vertices.contact.get(0) } else { NONE };
        count(&mut balances, own, exits);
        count(&mut balances, contact, -exits);
        length = (length - paths.rays.t_max.get(0)).max(0.0);
        let (normal, position): (Vector<Scalar>, _) =
            (vertices.geometric_normal.load(lanes, 0), vertices.position.load(lanes, 0));
        paths.rays.origin.store(0, normal.scale_add(-vertices.clearance.load(lanes, 0), position));
    }
    [NONE; medium::DEPTH]
}
