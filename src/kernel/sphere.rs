//! Rays against spheres.

use super::ray::Ray;
use crate::simd::{Float, Lanes, Mask, Vector};
use crate::world::layout::Sphere;

/// The distance to the first crossing ahead, and the lanes that have one; or nothing if no lane can.
#[inline(always)]
pub fn intersect<L: Lanes>(ray: &Ray<L>, sphere: &Sphere) -> Option<(Float<L>, Mask<L>)> {
    let lanes = ray.origin.lanes();
    let to_center = Vector::splat(lanes, sphere.center) - ray.origin;
    let nearest_approach = to_center.dot(ray.direction);
    // Measuring from the point of nearest approach avoids the textbook formula's cancellation for small,
    // distant spheres (Haines et al. 2019).
    let across = ray.direction.scale_add(-nearest_approach, to_center);
    let across_squared = across.dot(across);
    let crosses = across_squared.le(sphere.radius_squared);
    if !crosses.any() {
        return None;
    }
    let half_chord_squared = Float::splat(lanes, sphere.radius_squared) - across_squared;
    // The sphere that a ray leaves is behind it, which takes no root to see.
    if !(crosses & nearest_approach.mul_add(nearest_approach.abs(), half_chord_squared).ge(0.0)).any() {
        return None;
    }
    let half_chord = half_chord_squared.sqrt();
    let entry = nearest_approach - half_chord;
    let distance = entry.gt(0.0).select(entry, nearest_approach + half_chord);
    Some((distance, crosses & distance.gt(0.0)))
}
