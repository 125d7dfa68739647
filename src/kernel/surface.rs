//! From hits to the points that get shaded.

use bytemuck::Zeroable;

use super::mesh_surface::{self, Details};
use super::ray::{Hits, Rays};
use super::traverse::Geometry;
use super::{in_lanes, tally};
use crate::math::{NONE, ROUNDING_BOUND};
use crate::simd::{BATCH, Column, Column3, Float, Keys, Lanes, Mask, Uint, Vector};
use crate::stats::Stage;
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
                let hit = hits.object.load(lanes, at).signed_lt(object::MISS);
                if !hit.any() {
                    radiance.store(at, Vector::splat(lanes, sky));
                    continue;
                }
                let (ids, packet) = (hits.object.packet(at), HitPacket { lanes, geometry, rays, hits, at });
                let keys = Keys::new(lanes, ids, hit);
                // Most packets lie on one shape, which then needs no masks or gathers.
                let (point, material) = match keys.only() {
                    Some(id @ ..object::RECTANGLE) => {
                        (packet.on_sphere(keys), geometry.spheres[object::index(id)].material)
                    }
                    Some(id @ ..object::INSTANCE) => {
                        (packet.on_rectangle(keys), geometry.rectangles[object::index(id)].material)
                    }
                    _ => {
                        self.find_mixed(lanes, geometry, rays, hits, at, sky, radiance);
                        continue;
                    }
                };
                self.record(&packet, hit, &point, Some(keys.with_only(material)), None, sky, radiance);
            }
        });
    }

    #[inline(never)]
    #[allow(
        clippy::too_many_arguments,
        reason = "a `HitPacket` in memory would slow the caller's common case"
    )]
    fn find_mixed<L: Lanes>(
        &mut self,
        lanes: L,
        geometry: &Geometry,
        rays: &Rays,
        hits: &Hits,
        at: usize,
        sky: [f32; 3],
        radiance: &mut Column3,
    ) {
        in_lanes!(lanes, {
            let packet = HitPacket { lanes, geometry, rays, hits, at };
            let hit = hits.object.load(lanes, at).signed_lt(object::MISS);
            if let (Some(point), details) = &packet.on_any::<true>() {
                self.record(&packet, hit, point, None, details.as_ref(), sky, radiance);
            }
        });
    }

    #[inline(always)]
    #[allow(clippy::too_many_arguments, reason = "always inlined")]
    fn record<L: Lanes>(
        &mut self,
        packet: &HitPacket<L>,
        hit: Mask<L>,
        point: &Point<L>,
        materials: Option<Keys>,
        details: Option<&Details<L>>,
        sky: [f32; 3],
        radiance: &mut Column3,
    ) {
        let HitPacket { lanes, at, .. } = *packet;
        let direction = packet.rays.direction.load(lanes, at);
        let side = point.normal.dot(direction);
        let facing = point.normal.flip_by(-side);
        let (mut normal, mut mirror) = (facing, point.normal.scale_add(side * -2.0, direction));
        let smooth = details.and_then(|details| details.smooth.as_ref());
        if let Some(smooth) = smooth {
            let glancing = smooth.normal.scale_add(smooth.normal.dot(direction) * -2.0, direction);
            // A shading normal can send the mirror ray into the facet, which would show as a black patch.
            let rising = facing.scale_add(glancing.dot(facing).min(0.0) * -2.0, glancing);
            (normal, mirror) =
                (smooth.normal.where_else(smooth.lanes, normal), rising.where_else(smooth.lanes, mirror));
            self.lift.store(at, smooth.lift.where_else(smooth.lanes, Vector::splat(lanes, [0.0; 3])));
        }
        self.position.store(at, point.position);
        self.escape.store(at, facing * point.error);
        self.normal.store(at, normal);
        self.mirror.store(at, mirror);
        self.side.store(at, side);
        self.material.store(at, hit.select_uint(point.material, NONE));
        tally::step(Stage::Surfaces, at, hit);
        tally::materials(self.material.packet(at), hit);

        let keys =
            if let Some(keys) = materials { keys } else { Keys::new(lanes, self.material.packet(at), hit) };
        let materials = &packet.geometry.world.appearance.materials[..];
        let lobes = keys.union(self.material.packet(at), |index| materials[index as usize].lobes);
        let shaded = Shaded { at, materials: keys, lobes, smooth: smooth.is_some() };
        self.packets[self.packet_count % BATCH] = shaded;
        self.packet_count += 1;

        let colors: [_; 6] = self.fetch(lanes, materials, &shaded, |m| bytemuck::cast([m.color, m.emission]));
        let mut color = Vector::at(&colors, 0);
        if let Some(Details { tint: Some(tint), .. }) = details {
            color = color * *tint;
        }
        self.color.store(at, color);
        radiance.store(at, Vector::at(&colors, 3).where_else(hit, Vector::splat(lanes, sky)));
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
            point = Some(self.on_sphere(Keys::new(lanes, ids, spheres)).where_else(spheres, point));
        }
        if rectangles.any() {
            point = Some(self.on_rectangle(Keys::new(lanes, ids, rectangles)).where_else(rectangles, point));
        }
        (point, details)
    }

    #[inline(always)]
    fn on_sphere(&self, keys: Keys) -> Point<L> {
        let Self { lanes, at, .. } = *self;
        let [x, y, z, radius, error, material] = keys.fetch(
            lanes,
            self.hits.object.packet(at),
            #[inline(always)]
            |id| {
                let sphere = &self.geometry.spheres[object::index(id)];
                let [x, y, z] = sphere.center;
                [x, y, z, sphere.radius, sphere.offset, f32::from_bits(sphere.material)]
            },
        );
        let (center, ray) = (Vector::new(x, y, z), self.rays.load(lanes, at));
        let outwards = ray.direction.scale_add(self.rays.reach.load(lanes, at), ray.origin - center);
        // Far enough away, a sphere is smaller than the error of the distance to it.
        let normal =
            outwards.normalize().where_else(outwards.dot(outwards).ge(f32::MIN_POSITIVE), -ray.direction);
        // Back onto the sphere, so that the error no longer grows with the length of the ray.
        Point { position: normal.scale_add(radius, center), normal, error, material: material.to_bits() }
    }

    #[inline(always)]
    fn on_rectangle(&self, keys: Keys) -> Point<L> {
        let Self { lanes, at, .. } = *self;
        let [x, y, z, height, material] = keys.fetch(
            lanes,
            self.hits.object.packet(at),
            #[inline(always)]
            |id| {
                let rectangle = &self.geometry.rectangles[object::index(id)];
                let [x, y, z] = rectangle.normal;
                [x, y, z, rectangle.height, f32::from_bits(rectangle.material)]
            },
        );
        let (normal, distance) = (Vector::new(x, y, z), self.rays.reach.load(lanes, at));
        let rough = self.rays.load(lanes, at).at(distance);
        let position = normal.scale_add(height - normal.dot(rough), rough);
        // The second term covers what the correction itself leaves, where the plane passes through zero.
        let error = distance.mul_add(1.0 / 1024.0, normal.abs().dot(position.abs())) * ROUNDING_BOUND;
        Point { position, normal, error, material: material.to_bits() }
    }
}
