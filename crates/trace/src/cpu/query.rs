//! Traces a caller's own rays.

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use louver_kernel::culling::Face;
use louver_kernel::in_lanes;
use louver_kernel::math::ROUNDING_BOUND;
use louver_kernel::ray::{self, ENDLESS, Hits, OFF, Rays};
use louver_kernel::shapes::triangle::BACK_FACE_STRETCH;
use louver_kernel::shapes::{self, object};
use louver_kernel::simd::{
    BATCH, Column, Column3, Lanes, Simd, Uint, Vector, WithLanes, gather_in_place, prefetch,
};

use super::Cpu;
use super::traverse::{Choice, Geometry, Stream};
use crate::World;

/// The rays that a thread takes at a time.
const SHARE: usize = 16 * BATCH;
/// No more rays than this are traced sooner than a stream is set up.
const FEW_RAYS: usize = 16;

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
    /// The number of the sphere, rectangle or instance, as in the `id` AOV of a picture.
    pub id: u32,
}

/// A [`Hit`], with where on its surface it lies.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfaceHit {
    /// Along the ray, whichever side is hit.
    pub distance: f32,
    /// As in [`Hit`].
    pub id: u32,
    /// Its index among the triangles of its mesh, from 0. An exact sphere or rectangle has none.
    pub triangle: Option<u32>,
    /// The weights of the triangle's second and third corners, or zeros.
    pub barycentrics: [f32; 2],
    /// The geometric normal: a unit vector on the front, from which a triangle's corners run anticlockwise.
    pub normal: [f32; 3],
}

impl Cpu {
    pub fn caster<'a>(&self, world: &'a World) -> RayCaster<'a> {
        RayCaster {
            simd: self.simd,
            geometry: Geometry::new(world),
            queries: bytemuck::zeroed_box(),
            stream: None,
        }
    }

    /// Has `cast` fill `answers`, on all threads. There must be as many as `rays`.
    pub fn share_rays<T: Send>(
        &self,
        world: &World,
        rays: &[Ray],
        answers: &mut [T],
        cast: fn(&mut RayCaster, &[Ray], &mut [T]),
    ) {
        if rays.len() <= SHARE {
            return cast(&mut self.caster(world), rays, answers);
        }
        let shares = Mutex::new(rays.chunks(SHARE).zip(answers.chunks_mut(SHARE)));
        let next_share = || shares.lock().expect("taking a share cannot panic").next();
        self.workers.broadcast(&|_| {
            let mut caster = None;
            while let Some((rays, answers)) = next_share() {
                cast(caster.get_or_insert_with(|| self.caster(world)), rays, answers);
            }
        });
    }

    /// Calls `visit` for each of a few rays that hits a triangle, on the calling thread.
    pub(super) fn for_faces(&self, world: &World, rays: &[Ray], mut visit: impl FnMut(Face, &Ray)) {
        let read = |queries: &Queries, geometry: &Geometry, at, ray: &Ray| {
            let (object, primitive) = (queries.hits.object.get(at), queries.hits.primitive.get(at));
            if object::is_instance(object) {
                visit(Face { data: &geometry.data, object, primitive }, ray);
            }
        };
        self.caster(world).answer::<_, false>(rays, &mut vec![(); rays.len()], false, read);
    }
}

/// Traces rays through a world on the calling thread, and keeps its working memory from call to call. It suits a program
/// that makes its rays, a few hundred at a time, on threads of its own. Each method fills as many answers as it has
/// both rays and room for.
pub struct RayCaster<'a> {
    simd: Simd,
    geometry: Geometry<'a>,
    queries: Box<Queries>,
    stream: Option<Box<Stream>>,
}

impl RayCaster<'_> {
    /// Finds the nearest hits.
    pub fn intersect(&mut self, rays: &[Ray], hits: &mut [Option<Hit>]) {
        self.answer::<_, false>(rays, hits, false, Queries::hit);
    }

    /// Likewise, and where on its surface each lies.
    pub fn intersect_surfaces(&mut self, rays: &[Ray], hits: &mut [Option<SurfaceHit>]) {
        self.answer::<_, false>(rays, hits, true, Queries::surface);
    }

    /// Says whether each ray hits anything.
    pub fn occluded(&mut self, rays: &[Ray], blocked: &mut [bool]) {
        self.answer::<_, true>(rays, blocked, false, |queries, _, at, _| {
            queries.valid[at % BATCH] & (queries.rays.t_max.get(at) == OFF)
        });
    }

    /// `read` gives the answer for a ray of a batch that has been traced.
    fn answer<T, const ANY: bool>(
        &mut self,
        rays: &[Ray],
        answers: &mut [T],
        finds_surfaces: bool,
        mut read: impl FnMut(&Queries, &Geometry, usize, &Ray) -> T,
    ) {
        let Self { simd, geometry, queries, stream } = self;
        for (rays, answers) in rays.chunks(BATCH).zip(answers.chunks_mut(BATCH)) {
            let stream =
                (rays.len() > FEW_RAYS).then(|| &mut **stream.get_or_insert_with(bytemuck::zeroed_box));
            simd.dispatch(Batch::<ANY> { queries, stream, geometry, rays, finds_surfaces });
            for (at, (answer, ray)) in answers.iter_mut().zip(rays).enumerate() {
                *answer = read(queries, geometry, at, ray);
            }
        }
    }
}

struct Batch<'a, const ANY: bool> {
    queries: &'a mut Queries,
    /// With none, the rays go in packets.
    stream: Option<&'a mut Stream>,
    geometry: &'a Geometry<'a>,
    rays: &'a [Ray],
    finds_surfaces: bool,
}

impl<const ANY: bool> WithLanes for Batch<'_, ANY> {
    type Output = ();

    fn run<L: Lanes>(self, lanes: L) {
        self.queries.trace::<L, ANY>(lanes, self.stream, self.geometry, self.rays);
        if !ANY && self.finds_surfaces {
            self.queries.find_surfaces(lanes, self.geometry);
        }
    }
}

/// The working memory of one thread.
#[derive(Zeroable)]
struct Queries {
    rays: Rays,
    hits: Hits,
    choice: Choice,
    normals: Column3,
    /// Without the stretch that the backs of triangles get.
    distances: Column,
    /// Whether each ray was traced at all.
    valid: [bool; BATCH],
}

impl Queries {
    #[inline(always)]
    fn hit(&self, geometry: &Geometry, at: usize, ray: &Ray) -> Option<Hit> {
        let (object, distance) = (self.hits.object.get(at), self.rays.t_max.get(at));
        let found = object != object::MISS && distance < ray.reach;
        found.then(|| Hit {
            distance,
            id: shapes::number(&geometry.data, object, self.hits.primitive.get(at)),
        })
    }

    #[inline(always)]
    fn surface(&self, geometry: &Geometry, at: usize, ray: &Ray) -> Option<SurfaceHit> {
        let (id, normal) = (self.hit(geometry, at, ray)?.id, self.normals.get(at));
        let mut hit = SurfaceHit {
            distance: self.distances.get(at),
            id,
            triangle: None,
            barycentrics: [0.0; 2],
            normal,
        };
        if object::is_instance(self.hits.object.get(at)) {
            let origin = geometry.world.triangles.origins[self.hits.primitive.get(at) as usize];
            hit.triangle = Some(origin.index());
            hit.barycentrics = origin.barycentrics([self.hits.u.get(at), self.hits.v.get(at)]);
        }
        Some(hit)
    }

    #[inline(never)]
    fn find_surfaces<L: Lanes>(&mut self, lanes: L, geometry: &Geometry) {
        in_lanes!(lanes, {
            let Self { rays, hits, normals, distances, .. } = self;
            for at in rays.packets::<L>() {
                for &slot in &hits.primitive.packet(at)[..L::WIDTH] {
                    prefetch(geometry.world.triangles.origins.as_ptr().wrapping_add(slot as usize).cast());
                }
                let Some(point) =
                    shapes::interaction::<L, false>(lanes, &geometry.data, rays, hits, at, None).0
                else {
                    continue;
                };
                let is_triangle = object::are(hits.object.load(lanes, at), object::INSTANCE);
                let is_back = is_triangle & point.normal.dot(rays.direction.load(lanes, at)).gt(0.0);
                normals.store(at, point.normal);
                distances.store(at, rays.t_max.load(lanes, at) / is_back.select(BACK_FACE_STRETCH, 1.0));
            }
        });
    }

    #[inline(never)]
    fn trace<L: Lanes, const ANY: bool>(
        &mut self,
        lanes: L,
        stream: Option<&mut Stream>,
        geometry: &Geometry,
        rays: &[Ray],
    ) {
        in_lanes!(lanes, {
            let shift = geometry.world.origin;
            // In two parts, which together keep the precision of the world's origin.
            let (coarse, fine) = (shift.as_vec3(), (shift - shift.as_vec3().as_dvec3()).as_vec3());
            self.rays.set_len(rays.len());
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
                let (direction, t_max) = (Vector::at(&fields, 3), fields[6]);
                let is_unit = (direction.dot(direction) - 1.0).abs().lt(1024.0 * ROUNDING_BOUND);
                let valid = exists & is_unit & origin.abs().mean().lt(1e16) & t_max.gt(0.0);
                self.rays.store(at, ray::Ray { origin, direction }, valid.select(t_max.min(ENDLESS), OFF));
                if ANY {
                    (0..L::WIDTH)
                        .for_each(|lane| self.valid[(at + lane) % BATCH] = valid.bits() >> lane & 1 != 0);
                }
            }
            let Self { rays, hits, choice, .. } = self;
            match stream {
                Some(stream) => choice.trace::<L, ANY>(lanes, stream, geometry, rays, hits),
                None => Choice::trace_in_packets::<L, ANY>(lanes, geometry, rays, hits),
            }
        });
    }
}
