//! From hits to the points that get shaded.

use bytemuck::Zeroable;

use super::ray::{Hits, Ray, Rays};
use super::traverse::Geometry;
use super::{in_lanes, mesh_surface};
use crate::math::ROUNDING_BOUND;
use crate::simd::{BATCH, Column, Column3, Float, Keys, Lanes, Mask, Uint, Vector};
use crate::world::layout::{Material, object};

/// The surfaces that a batch of rays hit. The normals face the rays.
#[derive(Zeroable)]
pub struct Surfaces {
    pub position: Column3,
    /// The step that clears the surface whatever the rounding, on the ray's side.
    pub escape: Column3,
    /// The shading normal.
    pub normal: Column3,
    /// From the facet to the smooth surface that it stands for. Set only in `smooth` packets.
    pub lift: Column3,
    /// The direction of the mirror ray.
    pub mirror: Column3,
    pub color: Column3,
    /// The cosine between the outward normal and the ray: negative where the ray comes from outside.
    pub side: Column,
    pub material: Column<u32>,
    /// The packets in which any ray hit.
    packets: [Shaded; BATCH],
    packet_count: usize,
}

/// What a packet of surfaces has in common.
#[derive(Clone, Copy, Zeroable)]
pub struct Shaded {
    pub at: usize,
    materials: Keys,
    /// The union over its materials.
    pub lobes: u32,
    pub smooth: bool,
}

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

impl Surfaces {
    #[inline(always)]
    pub fn packets(&self) -> &[Shaded] {
        &self.packets[..self.packet_count]
    }

    /// The lanes of `packet` that hit.
    #[inline(always)]
    pub fn hit<L: Lanes>(&self, lanes: L, packet: &Shaded) -> Mask<L> {
        !self.material.load(lanes, packet.at).signed_lt(0)
    }

    /// Some `fields` of the material of each lane that hit.
    #[inline(always)]
    pub fn fetch<L: Lanes, const N: usize>(
        &self,
        lanes: L,
        materials: &[Material],
        packet: &Shaded,
        fields: impl Fn(&Material) -> [f32; N],
    ) -> [Float<L>; N] {
        packet.materials.fetch(
            lanes,
            self.material.packet(packet.at),
            #[inline(always)]
            |index| fields(&materials[index as usize]),
        )
    }

    /// Finds the surfaces, and starts each ray's `radiance` at their emission, or at `sky` for a miss.
    #[inline(never)]
    pub fn find<L: Lanes>(
        &mut self,
        lanes: L,
        geometry: &Geometry,
        rays: &Rays,
        hits: &Hits,
        sky: [f32; 3],
        radiance: &mut Column3,
    ) {
        in_lanes!(lanes, {
            self.packet_count = 0;
            for at in rays.packets::<L>() {
                let emitted = self.find_packet(lanes, geometry, rays, hits, at);
                let sky = Vector::splat(lanes, sky);
                radiance.store(
                    at,
                    if let Some((emission, hit)) = emitted { emission.where_else(hit, sky) } else { sky },
                );
            }
        });
    }

    #[inline(always)]
    fn find_packet<L: Lanes>(
        &mut self,
        lanes: L,
        geometry: &Geometry,
        rays: &Rays,
        hits: &Hits,
        at: usize,
    ) -> Option<(Vector<L>, Mask<L>)> {
        let objects = hits.object.load(lanes, at);
        let hit = objects.signed_lt(object::MISS);
        if !hit.any() {
            return None;
        }
        let (ray, distance) = (rays.load(lanes, at), rays.reach.load(lanes, at));
        let (spheres, analytic) = (objects.signed_lt(object::RECTANGLE), objects.signed_lt(object::INSTANCE));
        let (rectangles, triangles) = (analytic & !spheres, hit & !analytic);
        let mut point = None;
        if spheres.any() {
            point = Some(on_sphere(geometry, hits, at, spheres, &ray, distance));
        }
        if rectangles.any() {
            point = Some(
                on_rectangle(geometry, hits, at, rectangles, &ray, distance).where_else(rectangles, point),
            );
        }
        let mesh = if triangles.any() {
            Some(mesh_surface::find(lanes, geometry, hits, at, &triangles, &ray.direction))
        } else {
            None
        };
        if let Some(mesh) = &mesh {
            point = Some(mesh.point.where_else(triangles, point));
        }
        let point = point?;

        let side = point.normal.dot(ray.direction);
        let facing = (-point.normal).flip_by(side);
        let (mut normal, mut mirror) = (facing, facing.scale_add(side.abs() * 2.0, ray.direction));
        let mut is_smooth = false;
        if let Some(mesh_surface::Details { smooth: Some(smooth), .. }) = &mesh {
            let glancing = smooth.normal.scale_add(smooth.normal.dot(ray.direction) * -2.0, ray.direction);
            // A shading normal can send the mirror ray into the facet, which would show as a black patch.
            let rising = facing.scale_add(glancing.dot(facing).min(0.0) * -2.0, glancing);
            (normal, mirror) =
                (smooth.normal.where_else(smooth.lanes, normal), rising.where_else(smooth.lanes, mirror));
            self.lift.store(at, smooth.lift.where_else(smooth.lanes, Vector::splat(lanes, [0.0; 3])));
            is_smooth = true;
        }
        self.position.store(at, point.position);
        self.escape.store(at, facing * point.error);
        self.normal.store(at, normal);
        self.mirror.store(at, mirror);
        self.side.store(at, side);
        self.material.store(at, hit.select_uint(point.material, u32::MAX));

        let materials = &geometry.world.appearance.materials[..];
        let keys = Keys::new(lanes, self.material.packet(at), hit);
        let lobes = keys.union(self.material.packet(at), |index| materials[index as usize].lobes);
        let packet = Shaded { at, materials: keys, lobes, smooth: is_smooth };
        self.packets[self.packet_count % BATCH] = packet;
        self.packet_count += 1;

        let colors: [_; 6] = self.fetch(lanes, materials, &packet, |m| bytemuck::cast([m.color, m.emission]));
        let mut color = Vector::at(&colors, 0);
        if let Some(mesh_surface::Details { tint: Some(tint), .. }) = &mesh {
            color = (color * *tint).where_else(triangles, color);
        }
        self.color.store(at, color);
        Some((Vector::at(&colors, 3), hit))
    }
}

#[inline(always)]
fn on_sphere<L: Lanes>(
    geometry: &Geometry,
    hits: &Hits,
    at: usize,
    active: Mask<L>,
    ray: &Ray<L>,
    distance: Float<L>,
) -> Point<L> {
    let (lanes, ids) = (distance.lanes(), hits.object.packet(at));
    let [x, y, z, radius, error, material] = Keys::new(lanes, ids, active).fetch(
        lanes,
        ids,
        #[inline(always)]
        |id| {
            let sphere = &geometry.spheres[object::index(id)];
            let [x, y, z] = sphere.center;
            [x, y, z, sphere.radius, sphere.offset, f32::from_bits(sphere.material)]
        },
    );
    let center = Vector::new(x, y, z);
    let outwards = ray.direction.scale_add(distance, ray.origin - center);
    // Far enough away, a sphere is smaller than the error of the distance to it.
    let normal = outwards.where_else(outwards.dot(outwards).gt(0.0), -ray.direction).normalize();
    // Back onto the sphere, so that the error no longer grows with the length of the ray.
    Point { position: normal.scale_add(radius, center), normal, error, material: material.to_bits() }
}

#[inline(always)]
fn on_rectangle<L: Lanes>(
    geometry: &Geometry,
    hits: &Hits,
    at: usize,
    active: Mask<L>,
    ray: &Ray<L>,
    distance: Float<L>,
) -> Point<L> {
    let (lanes, ids) = (distance.lanes(), hits.object.packet(at));
    let [x, y, z, height, material] = Keys::new(lanes, ids, active).fetch(
        lanes,
        ids,
        #[inline(always)]
        |id| {
            let rectangle = &geometry.rectangles[object::index(id)];
            let [x, y, z] = rectangle.normal;
            [x, y, z, rectangle.height, f32::from_bits(rectangle.material)]
        },
    );
    let (normal, rough) = (Vector::new(x, y, z), ray.at(distance));
    let position = normal.scale_add(height - normal.dot(rough), rough);
    // The second term covers what the correction itself leaves, where the plane passes through zero.
    let error = distance.mul_add(1.0 / 1024.0, normal.abs().dot(position.abs())) * ROUNDING_BOUND;
    Point { position, normal, error, material: material.to_bits() }
}
