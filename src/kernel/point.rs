//! Where on its shape a ray hit, and how sure that is.

use super::mesh_surface::{self, Details};
use super::ray::{Hits, Rays};
use super::traverse::Geometry;
use crate::math::ROUNDING_BOUND;
use crate::simd::{Float, Keys, Lanes, MAX_WIDTH, Mask, Uint, Vector};
use crate::world::layout::object;

/// A point on a shape.
#[derive(Clone, Copy)]
pub struct Point<L: Lanes> {
    pub position: Vector<L>,
    /// The geometric normal, pointing outwards.
    pub normal: Vector<L>,
    /// A bound on the error of `position`, and of a new ray's test against this shape, along `normal`.
    pub error: Float<L>,
    pub material: Uint<L>,
}

impl<L: Lanes> Point<L> {
    #[inline(always)]
    fn where_else(self, mask: Mask<L>, other: Option<Self>) -> Self {
        let Some(other) = other else { return self };
        Self {
            position: self.position.where_else(mask, other.position),
            normal: self.normal.where_else(mask, other.normal),
            error: mask.select(self.error, other.error),
            material: mask.select_uint(self.material, other.material),
        }
    }
}

/// One packet of hits.
pub struct HitPacket<'a, L> {
    pub lanes: L,
    pub geometry: &'a Geometry<'a>,
    pub rays: &'a Rays,
    pub hits: &'a Hits,
    pub at: usize,
}

impl<L: Lanes> HitPacket<'_, L> {
    /// Nothing if no ray hit. With `PHONG`, the tint has the Phong material's texture in it.
    #[inline(always)]
    pub fn on_any<const PHONG: bool>(&self) -> (Option<Point<L>>, Option<Details<L>>) {
        let Self { lanes, geometry, rays, hits, at } = *self;
        let (ids, objects) = (hits.object.packet(at), hits.object.load(lanes, at));
        let (spheres, analytic) = (objects.signed_lt(object::RECTANGLE), objects.signed_lt(object::INSTANCE));
        let (rectangles, triangles) = (analytic & !spheres, objects.signed_lt(object::MISS) & !analytic);
        let (mut point, mut details) = (None, None);
        if triangles.any() {
            let found =
                mesh_surface::find::<L, PHONG>(geometry, hits, at, triangles, rays.direction.load(lanes, at));
            (point, details) = (Some(found.0), Some(found.1));
        }
        if spheres.any() {
            let shapes = Spheres::fetch(lanes, geometry, Keys::new(lanes, ids, spheres), ids);
            point = Some(shapes.point(rays, at).where_else(spheres, point));
        }
        if rectangles.any() {
            let shapes = Rectangles::fetch(lanes, geometry, Keys::new(lanes, ids, rectangles), ids);
            point = Some(shapes.point(rays, at).where_else(rectangles, point));
        }
        (point, details)
    }
}

/// A sphere in each lane.
#[derive(Clone, Copy)]
pub struct Spheres<L: Lanes> {
    center: Vector<L>,
    radius: Float<L>,
    error: Float<L>,
    material: Uint<L>,
}

impl<L: Lanes> Spheres<L> {
    #[inline(always)]
    pub fn fetch(lanes: L, geometry: &Geometry, keys: Keys, ids: &[u32; MAX_WIDTH]) -> Self {
        let [x, y, z, radius, error, material] = keys.fetch(
            lanes,
            ids,
            #[inline(always)]
            |id| {
                let sphere = &geometry.spheres[object::index(id)];
                let [x, y, z] = sphere.center;
                [x, y, z, sphere.radius, sphere.offset, f32::from_bits(sphere.material)]
            },
        );
        Self { center: Vector::new(x, y, z), radius, error, material: material.to_bits() }
    }

    /// Where the packet at `at` of `rays` hit them.
    #[inline(always)]
    pub fn point(&self, rays: &Rays, at: usize) -> Point<L> {
        let (Self { center, radius, error, material }, lanes) = (*self, self.radius.lanes());
        let ray = rays.load(lanes, at);
        let outwards = ray.direction.scale_add(rays.reach.load(lanes, at), ray.origin - center);
        // Far enough away, a sphere is smaller than the error of the distance to it.
        let normal =
            outwards.normalize().where_else(outwards.dot(outwards).ge(f32::MIN_POSITIVE), -ray.direction);
        // Back onto the sphere, so that the error no longer grows with the length of the ray.
        Point { position: normal.scale_add(radius, center), normal, error, material }
    }
}

/// The plane of a rectangle in each lane.
#[derive(Clone, Copy)]
pub struct Rectangles<L: Lanes> {
    normal: Vector<L>,
    height: Float<L>,
    material: Uint<L>,
}

impl<L: Lanes> Rectangles<L> {
    #[inline(always)]
    pub fn fetch(lanes: L, geometry: &Geometry, keys: Keys, ids: &[u32; MAX_WIDTH]) -> Self {
        let [x, y, z, height, material] = keys.fetch(
            lanes,
            ids,
            #[inline(always)]
            |id| {
                let rectangle = &geometry.rectangles[object::index(id)];
                let [x, y, z] = rectangle.normal;
                [x, y, z, rectangle.height, f32::from_bits(rectangle.material)]
            },
        );
        Self { normal: Vector::new(x, y, z), height, material: material.to_bits() }
    }

    /// Where the packet at `at` of `rays` hit them.
    #[inline(always)]
    pub fn point(&self, rays: &Rays, at: usize) -> Point<L> {
        let (Self { normal, height, material }, lanes) = (*self, self.height.lanes());
        let distance = rays.reach.load(lanes, at);
        let rough = rays.load(lanes, at).at(distance);
        let position = normal.scale_add(height - normal.dot(rough), rough);
        // The second term covers what the correction itself leaves, where the plane passes through zero.
        let error = distance.mul_add(1.0 / 1024.0, normal.abs().dot(rough.abs())) * ROUNDING_BOUND;
        Point { position, normal, error, material }
    }
}
