//! What the slab test of a ray against a box needs of the ray.

use crate::math::ROUNDING_BOUND;
use crate::ray::Ray;
use crate::simd::{Lanes, Vector};

/// Rays reduced to `t = plane · scale + shift` on each axis.
///
/// The shifts move the origin by a bound on the rounding errors that come from it; the boxes are padded
/// for those that come from their planes. So the test never misses a box around something that the ray hits.
#[derive(Clone, Copy)]
pub struct SlabTerms<L: Lanes> {
    pub scale: Vector<L>,
    pub near_shift: Vector<L>,
    pub far_shift: Vector<L>,
}

impl<L: Lanes> SlabTerms<L> {
    #[inline(always)]
    pub fn new(ray: &Ray<L>) -> Self {
        let speed = ray.direction.abs();
        // A ray parallel to a slab gets a tiny speed across it, since infinities would make NaN.
        let crawl = speed.max_component() * 1e-18;
        let Vector { x, y, z } = ray.direction;
        let scale = Vector::new(
            speed.x.max(crawl).flip_by(x).recip(),
            speed.y.max(crawl).flip_by(y).recip(),
            speed.z.max(crawl).flip_by(z).recip(),
        );
        let pad = ray.origin.abs().max_component() * ROUNDING_BOUND;
        let forwards = Vector::new(pad.flip_by(x), pad.flip_by(y), pad.flip_by(z));
        Self {
            scale,
            near_shift: -((ray.origin + forwards) * scale),
            far_shift: -((ray.origin - forwards) * scale),
        }
    }
}
