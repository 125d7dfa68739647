//! Traces a caller's own rays.

use bytemuck::{Pod, Zeroable};

use super::in_lanes;
use super::ray::{self, ENDLESS, Hits, OFF, Rays};
use super::traverse::{Choice, Geometry, Stream};
use crate::math::ROUNDING_BOUND;
use crate::simd::{BATCH, Lanes, Uint, Vector, gather_in_place};
use crate::world::layout::object;

/// A ray in the coordinates of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// Where it starts.
    pub origin: [f32; 3],
    /// A unit vector. A ray with any other, or with an origin that is not finite, hits nothing.
    pub direction: [f32; 3],
    /// Only hits nearer than this count. It may be infinite.
    pub reach: f32,
}

/// What a [`Ray`] meets first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Along the ray. The back of a triangle counts as 2⁻¹⁶ of it further, so that a front which coincides wins.
    pub distance: f32,
    /// The number of the sphere, rectangle or instance, as in the `id` layer of a picture.
    pub id: u32,
}

/// The working memory of one thread.
#[derive(Zeroable)]
pub struct Queries {
    rays: Rays,
    hits: Hits,
    stream: Stream,
    choice: Choice,
    /// Whether each ray was traced at all.
    valid: [bool; BATCH],
}

impl Queries {
    /// `rays` is one batch.
    pub fn intersect<L: Lanes>(
        &mut self,
        lanes: L,
        geometry: &Geometry,
        rays: &[Ray],
        hits: &mut [Option<Hit>],
    ) {
        self.trace::<L, false>(lanes, geometry, rays);
        for (at, hit) in hits.iter_mut().enumerate() {
            let (id, distance) = (self.hits.object.get(at), self.rays.reach.get(at));
            let found = id != object::MISS && distance < rays[at].reach;
            *hit = found.then(|| Hit { distance, id: geometry.world.number_of(id, self.hits.slot.get(at)) });
        }
    }

    /// Likewise, but finds the object id and the triangle slot.
    pub fn identify<L: Lanes>(&mut self, lanes: L, geometry: &Geometry, rays: &[Ray], hits: &mut [[u32; 2]]) {
        self.trace::<L, false>(lanes, geometry, rays);
        for (at, hit) in hits.iter_mut().enumerate() {
            *hit = [self.hits.object.get(at), self.hits.slot.get(at)];
        }
    }

    pub fn occluded<L: Lanes>(&mut self, lanes: L, geometry: &Geometry, rays: &[Ray], blocked: &mut [bool]) {
        self.trace::<L, true>(lanes, geometry, rays);
        for (at, (blocked, valid)) in blocked.iter_mut().zip(self.valid).enumerate() {
            *blocked = valid & (self.rays.reach.get(at) == OFF);
        }
    }

    #[inline(never)]
    fn trace<L: Lanes, const ANY: bool>(&mut self, lanes: L, geometry: &Geometry, rays: &[Ray]) {
        in_lanes!(lanes, {
            let shift = geometry.world.origin;
            // In two parts, which together keep the precision of the world's origin.
            let (coarse, fine) = (shift.as_vec3(), (shift - shift.as_vec3().as_dvec3()).as_vec3());
            self.rays.count = rays.len();
            for at in self.rays.packets::<L>() {
                let exists = Uint::lane_indices(lanes).signed_lt((rays.len() - at) as u32);
                let fields: [_; 7] = gather_in_place(
                    lanes,
                    #[inline(always)]
                    |lane| bytemuck::cast_ref(&rays[(at + lane).min(rays.len() - 1)]),
                );
                let origin = Vector::at(&fields, 0)
                    - Vector::splat(lanes, coarse.into())
                    - Vector::splat(lanes, fine.into());
                let (direction, reach) = (Vector::at(&fields, 3), fields[6]);
                let is_unit = (direction.dot(direction) - 1.0).abs().lt(1024.0 * ROUNDING_BOUND);
                let valid = exists & is_unit & origin.abs().mean().lt(1e16) & reach.gt(0.0);
                self.rays.store(at, ray::Ray { origin, direction }, valid.select(reach.min(ENDLESS), OFF));
                if ANY {
                    (0..L::WIDTH)
                        .for_each(|lane| self.valid[(at + lane) % BATCH] = valid.bits() >> lane & 1 != 0);
                }
            }
            self.choice.trace::<L, ANY>(lanes, &mut self.stream, geometry, &mut self.rays, &mut self.hits);
        });
    }
}
