//! Spheres.

use super::{Shape, SurfaceInteraction, object};
use crate::counting::Stage;
use crate::layout::record;
use crate::ray::Ray;
use crate::simd::{Float, Lanes, Mask, Vector};

record! {
    pub struct Sphere, SphereLanes {
        pub center: [f32; 3],
        pub radius: f32,
        pub radius_squared: f32,
        /// How far from the surface spawned rays start.
        pub offset: f32,
        pub material: u32,
        pub number: u32,
    }
}

impl Shape for Sphere {
    const FIRST_ID: u32 = object::first_of(0);
    const STAGE: Stage = Stage::Spheres;

    #[inline(always)]
    fn intersect<L: Lanes>(&self, ray: &Ray<L>, _: Float<L>) -> Option<(Float<L>, Mask<L>)> {
        let lanes = ray.origin.lanes();
        let to_center = Vector::splat(lanes, self.center) - ray.origin;
        let nearest_approach = to_center.dot(ray.direction);
        // Measuring from the point of nearest approach avoids the textbook formula's cancellation for small,
        // distant spheres (Haines et al. 2019).
        let across = ray.direction.scale_add(-nearest_approach, to_center);
        let across_squared = across.dot(across);
        let crosses = across_squared.le(self.radius_squared);
        if !crosses.any() {
            return None;
        }
        let half_chord_squared = Float::splat(lanes, self.radius_squared) - across_squared;
        // The sphere that a ray leaves is behind it, which takes no root to see.
        if !(crosses & nearest_approach.mul_add(nearest_approach.abs(), half_chord_squared).ge(0.0)).any() {
            return None;
        }
        let half_chord = half_chord_squared.sqrt();
        let entry = nearest_approach - half_chord;
        let t = entry.gt(0.0).select(entry, nearest_approach + half_chord);
        Some((t, crosses & t.gt(0.0)))
    }

    #[inline(always)]
    fn interaction<L: Lanes>(sphere: &SphereLanes<L>, ray: &Ray<L>, t: Float<L>) -> SurfaceInteraction<L> {
        let outwards = ray.direction.scale_add(t, ray.origin - sphere.center);
        // Far enough away, a sphere is smaller than the error of the distance to it.
        let normal =
            outwards.normalize().where_else(outwards.dot(outwards).ge(f32::MIN_POSITIVE), -ray.direction);
        // Back onto the sphere, so that the error no longer grows with the length of the ray.
        let position = normal.scale_add(sphere.radius, sphere.center);
        SurfaceInteraction { position, normal, error: sphere.offset, material: sphere.material }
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
