//! Rays against rectangles.

use super::ray::Ray;
use crate::simd::{Float, Lanes, Mask, Vector};
use crate::world::layout::Rectangle;

/// The distance to the crossing, and the lanes that have one within `reach`; or nothing if no lane can.
#[inline(always)]
pub fn intersect<L: Lanes>(
    ray: &Ray<L>,
    rectangle: &Rectangle,
    reach: Float<L>,
) -> Option<(Float<L>, Mask<L>)> {
    let distance = distance_to_plane(ray, rectangle);
    let ahead = distance.gt(0.0) & distance.le(reach);
    if !ahead.any() {
        return None;
    }
    let point = ray.at(distance);
    Some((distance, ahead & between_edges(point, rectangle, 0) & between_edges(point, rectangle, 1)))
}

/// Negative if it is behind.
#[inline(always)]
pub fn distance_to_plane<L: Lanes>(ray: &Ray<L>, rectangle: &Rectangle) -> Float<L> {
    let lanes = ray.origin.lanes();
    let normal = Vector::splat(lanes, rectangle.normal);
    (Float::splat(lanes, rectangle.height) - normal.dot(ray.origin)) / normal.dot(ray.direction)
}

#[inline(always)]
fn between_edges<L: Lanes>(point: Vector<L>, rectangle: &Rectangle, pair: usize) -> Mask<L> {
    let [x, y, z] = rectangle.axes[pair];
    point.x.mul_add(x, point.y.mul_add(y, point.z.mul_add(z, rectangle.shifts[pair]))).abs().le(1.0)
}
