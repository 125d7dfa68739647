//! The points of clouds: balls, or disks where they have normals. Neighbours share a leaf of the TLAS.

use super::mesh::{unpack_color, unpack_normal};
use super::{SurfaceInteraction, object};
use crate::data::KernelData;
use crate::in_lanes;
use crate::layout::FLAT;
use crate::math::ROUNDING_BOUND;
use crate::ray::{Hits, Ray, Rays};
use crate::simd::{Float, Keys, Lanes, Mask, Uint, Vector};

/// The points of one object. The last of a cloud repeats to fill it.
pub const CLUSTER: u32 = 8;

/// The `t` of the first crossing ahead, or infinity; nothing if no lane has one. `normal` is packed, or `FLAT`.
#[inline(always)]
fn cross<L: Lanes>(
    ray: &Ray<L>,
    center: Vector<L>,
    radius: Float<L>,
    normal: impl FnOnce() -> Uint<L>,
) -> Option<Float<L>> {
    let to_center = center - ray.origin;
    let nearest_approach = to_center.dot(ray.direction);
    let across = ray.direction.scale_add(-nearest_approach, to_center);
    let half_chord_squared = radius * radius - across.dot(across);
    let crosses = half_chord_squared.ge(0.0);
    if !crosses.any() {
        return None;
    }
    let (half_chord, packed) = (half_chord_squared.sqrt(), normal());
    let entry = nearest_approach - half_chord;
    let mut t = entry.gt(0.0).select(entry, nearest_approach + half_chord);
    let is_disk = !packed.eq(FLAT);
    if is_disk.any() {
        let normal = unpack_normal(packed);
        let beyond = across.dot(normal) / ray.direction.dot(normal);
        t = is_disk.select(beyond.abs().le(half_chord).select(nearest_approach + beyond, -1.0), t);
    }
    Some((crosses & t.gt(0.0)).select(t, f32::INFINITY))
}

/// As [`Shape::intersect`](super::Shape::intersect).
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn intersect<L: Lanes>(data: &KernelData, cluster: u32, ray: &Ray<L>) -> (Float<L>, Mask<L>) {
    let lanes = ray.origin.lanes();
    in_lanes!(lanes, {
        let mut nearest = Float::splat(lanes, f32::INFINITY);
        for point in cluster * CLUSTER..(cluster + 1) * CLUSTER {
            let [x, y, z, radius] = *data.points.at(point);
            let crossing = cross(
                ray,
                Vector::splat(lanes, [x, y, z]),
                Float::splat(lanes, radius),
                #[inline(always)]
                || Uint::splat(lanes, data.point_attributes.at(point)[0]),
            );
            if let Some(t) = crossing {
                nearest = nearest.min(t);
            }
        }
        (nearest, nearest.lt(f32::INFINITY))
    })
}

/// With the colour of the point. A hit names only the cluster, so its points are tested again.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn interaction<L: Lanes>(
    data: &KernelData,
    rays: &Rays,
    hits: &Hits,
    at: usize,
    active: Mask<L>,
) -> (SurfaceInteraction<L>, Vector<L>) {
    let lanes = active.lanes();
    in_lanes!(lanes, {
        let (ray, ids) = (rays.load(lanes, at), hits.object.packet(at));
        let keys = Keys::new(lanes, ids, active);
        let (mut nearest, mut best) = (Float::splat(lanes, f32::INFINITY), Uint::splat(lanes, 0));
        for slot in 0..CLUSTER {
            let index = |id: u32| object::index(id) * CLUSTER + slot;
            let [x, y, z, radius] = keys.words(lanes, ids, data.points, index);
            let crossing = cross(
                &ray,
                Vector::new(x, y, z),
                radius,
                #[inline(always)]
                || {
                    let [normal, _] = keys.words(lanes, ids, data.point_attributes, index);
                    normal.to_bits()
                },
            );
            if let Some(t) = crossing {
                best = t.lt(nearest).select_uint(Uint::splat(lanes, slot), best);
                nearest = nearest.min(t);
            }
        }
        let [material, _] = keys.words(lanes, ids, data.clusters, object::index);
        let points = ((object::indices(hits.object.load(lanes, at)) << CLUSTER.ilog2()) + best).to_array();
        let keys = Keys::new(lanes, &points, active);
        let [x, y, z, radius] = keys.words(lanes, &points, data.points, |point| point);
        let [packed, color] = keys.words(lanes, &points, data.point_attributes, |point| point);

        let (center, is_disk) = (Vector::new(x, y, z), !packed.to_bits().eq(FLAT));
        let outwards = ray.direction.scale_add(rays.t_max.load(lanes, at), ray.origin - center);
        let radial =
            outwards.normalize().where_else(outwards.dot(outwards).ge(f32::MIN_POSITIVE), -ray.direction);
        let normal = unpack_normal(packed.to_bits()).where_else(is_disk, radial);
        // Back onto the surface, so that the error no longer grows with the length of the ray.
        let offset = normal.scale_add(-outwards.dot(normal), outwards).where_else(is_disk, radial * radius);
        let error = (center.abs().max_component() + radius) * ROUNDING_BOUND;
        let point =
            SurfaceInteraction { position: center + offset, normal, error, material: material.to_bits() };
        (point, unpack_color(color.to_bits()))
    })
}
