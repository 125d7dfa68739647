//! Rectangles, and other parallelograms.

use super::{Shape, SurfaceInteraction, object};
use crate::counting::Stage;
use crate::layout::record;
use crate::math::ROUNDING_BOUND;
use crate::ray::Ray;
use crate::simd::{Float, Lanes, Mask, Vector};

record! {
    pub struct Rectangle, RectangleLanes {
        pub normal: [f32; 3],
        /// `normal · point` on the plane.
        pub height: f32,
        pub material: u32,
        /// `axis · point + shift` runs from −1 to 1 between a pair of edges.
        pub axes: [[f32; 3]; 2],
        pub shifts: [f32; 2],
        pub number: u32,
    }
}

impl Rectangle {
    /// Negative if it is behind.
    #[inline(always)]
    pub fn distance_to_plane<L: Lanes>(&self, ray: &Ray<L>) -> Float<L> {
        let lanes = ray.origin.lanes();
        let normal = Vector::splat(lanes, self.normal);
        (Float::splat(lanes, self.height) - normal.dot(ray.origin)) / normal.dot(ray.direction)
    }

    #[inline(always)]
    fn between_edges<L: Lanes>(&self, point: Vector<L>, pair: usize) -> Mask<L> {
        let [x, y, z] = self.axes[pair];
        point.x.mul_add(x, point.y.mul_add(y, point.z.mul_add(z, self.shifts[pair]))).abs().le(1.0)
    }
}

impl Shape for Rectangle {
    const FIRST_ID: u32 = object::first_of(1);
    const STAGE: Stage = Stage::Rectangles;

    #[inline(always)]
    fn intersect<L: Lanes>(&self, ray: &Ray<L>, t_max: Float<L>) -> Option<(Float<L>, Mask<L>)> {
        let t = self.distance_to_plane(ray);
        let ahead = t.gt(0.0) & t.le(t_max);
        if !ahead.any() {
            return None;
        }
        let point = ray.at(t);
        Some((t, ahead & self.between_edges(point, 0) & self.between_edges(point, 1)))
    }

    #[inline(always)]
    fn interaction<L: Lanes>(
        rectangle: &RectangleLanes<L>,
        ray: &Ray<L>,
        t: Float<L>,
    ) -> SurfaceInteraction<L> {
        let RectangleLanes { normal, height, material, .. } = *rectangle;
        let rough = ray.at(t);
        let position = normal.scale_add(height - normal.dot(rough), rough);
        // The second term covers what the correction itself leaves, where the plane passes through zero.
        let error = t.mul_add(1.0 / 1024.0, normal.abs().dot(rough.abs())) * ROUNDING_BOUND;
        SurfaceInteraction { position, normal, error, material }
    }

    #[inline(always)]
    fn material(&self) -> u32 {
        self.material
    }

    #[inline(always)]
    fn number(&self) -> u32 {
        self.number
    }
}
