//! Packs the paths that go on into full packets between bounces, sorted by the lobes that they need.

use bytemuck::Zeroable;
use louver_kernel::data::KernelData;
use louver_kernel::in_lanes;
use louver_kernel::math::NONE;
use louver_kernel::path::Paths;
use louver_kernel::ray::OFF;
use louver_kernel::shapes::{self, object};
use louver_kernel::simd::{BATCH, Column, Column3, Columns, Float, Lanes, Mask, Uint, set_bits};

use super::traverse::Geometry;
use crate::world::class_of;

/// `to` takes over the paths of `from` that hit something. The others hand their radiance to their samples' `colors`.
#[inline(never)]
pub fn regroup<L: Lanes>(lanes: L, geometry: &Geometry, to: &mut Paths, from: &Paths, colors: &mut Column3) {
    in_lanes!(lanes, {
        let is_mixed = geometry.world.materials.mixed;
        let (mut classes, mut present) = (Column::<u32>::zeroed(), u32::from(!is_mixed));
        for at in from.rays.packets::<L>() {
            let hit = from.hits.found(lanes, at);
            retire(from, at, !hit, colors);
            classes.store(at, hit.select_uint(0, NONE));
            for ray in set_bits(if is_mixed { hit.bits() } else { 0 }).map(|lane| at + lane) {
                let class = class_at(&geometry.data, from.hits.object.get(ray), from.hits.primitive.get(ray));
                classes.set(ray, class);
                present |= 1 << class;
            }
        }
        let mut count = 0;
        for class in set_bits(present) {
            for at in from.rays.packets::<L>() {
                let mask = classes.load(lanes, at).eq(class as u32);
                if mask.any() {
                    to.append(count, from, at, mask);
                    count += mask.count();
                }
            }
        }
        to.rays.set_len(count);
        if count < BATCH {
            to.hits.object.store(count, Uint::splat(lanes, object::MISS));
            to.rays.t_max.store(count, Float::splat(lanes, OFF));
        }
    });
}

pub fn retire_all(paths: &Paths, colors: &mut Column3) {
    for ray in 0..paths.rays.len() {
        colors.set(paths.rays.source.get(ray) as usize, paths.radiance.get(ray));
    }
}

#[inline(always)]
fn retire<L: Lanes>(paths: &Paths, at: usize, ended: Mask<L>, colors: &mut Column3) {
    let exists = Uint::lane_indices(ended.lanes()).signed_lt((paths.rays.len() - at) as u32);
    for lane in (ended & exists).indices() {
        colors.set(paths.rays.source.get(at + lane) as usize, paths.radiance.get(at + lane));
    }
}

#[inline(always)]
fn class_at(data: &KernelData, id: u32, primitive: u32) -> u32 {
    class_of(data.materials.at(shapes::material(data, id, primitive)).features)
}
