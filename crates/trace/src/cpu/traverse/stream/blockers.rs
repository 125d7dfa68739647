//! The triangles that have lately blocked many shadow rays, which are tried before the BVHs (after Haines and
//! Greenberg 1986). A wall in front of a light then costs a few instructions for a whole packet.
//!
//! A ray is stopped here only if it passes so far inside a triangle that the BVHs would stop it too. So what is
//! remembered changes no answer.

use bytemuck::Zeroable;
use glam::{DMat3, DVec3, Mat3, Vec3};
use louver_kernel::in_lanes;
use louver_kernel::math::ROUNDING_BOUND;
use louver_kernel::ray::{OFF, Rays};
use louver_kernel::shapes::object;
use louver_kernel::shapes::triangle::BACK_FACE_STRETCH;
use louver_kernel::simd::{Float, Lanes, Vector};

use crate::cpu::tally;
use crate::cpu::traverse::Geometry;
use crate::stats::{Shape, Stage};

const CAPACITY: usize = 24;
/// A triangle is kept while it stops a ray in this many packets. A walk through the BVHs costs more than that.
const PACKETS_FOR_A_HIT: i32 = 10;
/// The packets that it may fall behind.
const MOST_CREDIT: i32 = 128;
/// For counting the blockers of one batch.
const BUCKETS: usize = 64;
/// Times the bound on the rounding of one test.
const SAFETY: f32 = 4.0 * ROUNDING_BOUND;

/// An instance, and a slot of its mesh.
type Key = [u32; 2];

/// A unit normal, and then the negative of its plane's offset.
type Plane = [f32; 4];

#[derive(Clone, Copy, Zeroable)]
struct Blocker {
    /// In world space.
    plane: Plane,
    /// They face inwards.
    edges: [Plane; 3],
    /// What rounding can move it by, and what that grows by with the coordinates of a ray's origin.
    margin: f32,
    growth: f32,
    key: Key,
    credit: i32,
}

#[derive(Zeroable)]
pub struct Blockers {
    list: [Blocker; CAPACITY],
    len: usize,
    /// The likeliest majority of each bucket, and its lead (Boyer and Moore 1991).
    votes: [(Key, u32); BUCKETS],
    has_votes: bool,
}

impl Blockers {
    pub fn forget(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Switches off the rays that any of them surely blocks.
    #[inline(never)]
    pub fn stop<L: Lanes>(&mut self, lanes: L, rays: &mut Rays) {
        in_lanes!(lanes, {
            let (list, mut packets) = (&mut self.list[..self.len], 0);
            for at in rays.packets::<L>() {
                let (ray, t_max) = (rays.load(lanes, at), rays.t_max.load(lanes, at));
                let (size, reach) = (ray.origin.abs().max_component(), t_max * BACK_FACE_STRETCH.powi(-2));
                let mut on = t_max.gt(0.0);
                packets += i32::from(on.any());
                for blocker in list.iter_mut() {
                    if !on.any() {
                        break;
                    }
                    tally::step(Stage::PacketTriangles, at, on);
                    let [x, y, z, _] = blocker.plane;
                    let slope = Vector::splat(lanes, [x, y, z]).dot(ray.direction);
                    let t = -height(blocker.plane, ray.origin) / slope;
                    let ([a, b, c], point) = (blocker.edges, ray.direction.scale_add(t, ray.origin));
                    let inside = height(a, point).min(height(b, point)).min(height(c, point));
                    let clearance = inside.min(reach - t).min(t) * slope.abs();
                    let margin = size.mul_add(blocker.growth, blocker.margin);
                    let blocked = on & t.gt(0.0) & clearance.gt(margin);
                    tally::hits::<L>(Shape::Triangle, blocked.count());
                    blocker.credit += PACKETS_FOR_A_HIT * blocked.count() as i32;
                    on = on & !blocked;
                }
                rays.t_max.store_where(at, t_max.gt(0.0) & !on, Float::splat(lanes, OFF));
            }
            self.retire(packets);
        });
    }

    /// Drops those that have not earned the tests of `packets`, and moves the others up by what they have.
    fn retire(&mut self, packets: i32) {
        let list = &mut self.list[..self.len];
        list.sort_unstable_by_key(|blocker| -blocker.credit);
        list.iter_mut().for_each(|blocker| blocker.credit = (blocker.credit - packets).min(MOST_CREDIT));
        self.len = list.partition_point(|blocker| blocker.credit > 0);
    }

    /// For a ray that the BVHs have stopped.
    #[inline(always)]
    pub fn vote(&mut self, key @ [id, slot]: Key) {
        let bucket = (slot ^ id << 8).wrapping_mul(0x9e37_79b9) >> (32 - BUCKETS.ilog2());
        let (leader, lead) = &mut self.votes[bucket as usize];
        *leader = std::hint::select_unpredictable(*lead == 0, key, *leader);
        *lead = lead.wrapping_add(if *leader == key { 1 } else { u32::MAX });
        self.has_votes = true;
    }

    /// Takes on the triangles that would have paid in a batch of so many `packets`.
    #[inline(never)]
    pub fn elect(&mut self, geometry: &Geometry, packets: usize) {
        if !std::mem::take(&mut self.has_votes) {
            return;
        }
        let least = 2 + packets as u32 / PACKETS_FOR_A_HIT as u32;
        for (key, lead) in &mut self.votes {
            if std::mem::take(lead) >= least
                && self.len < CAPACITY
                && self.list[..self.len].iter().all(|blocker| blocker.key != *key)
                && let Some(blocker) = Blocker::of(geometry, *key)
            {
                (self.list[self.len], self.len) = (blocker, self.len + 1);
            }
        }
    }
}

#[inline(always)]
fn height<L: Lanes>([x, y, z, offset]: Plane, point: Vector<L>) -> Float<L> {
    point.x.mul_add(x, point.y.mul_add(y, point.z.mul_add(z, offset)))
}

impl Blocker {
    fn of(geometry: &Geometry, key @ [id, slot]: Key) -> Option<Self> {
        let instance = &geometry.instances[object::index(id) as usize];
        // Rays go into the instance by this matrix, so its own inverse says where they meet the triangle.
        let to_object = Mat3::from_cols_array_2d(&instance.to_object).transpose().as_dmat3();
        let (to_world, translation) = (to_object.inverse(), Vec3::from(instance.translation).as_dvec3());
        let local = geometry.world.triangles.vertices_at(slot).map(|vertex| vertex.as_dvec3());
        let corners @ [a, b, c] = local.map(|vertex| to_world * vertex + translation);
        let normal = (b - a).cross(c - a).try_normalize()?;
        let plane = |normal: DVec3, point: DVec3| normal.extend(-normal.dot(point)).as_vec4().to_array();
        let edge = |from: usize| {
            plane(normal.cross(corners[(from + 1) % 3] - corners[from]).normalize(), corners[from])
        };

        let norm = |matrix: DMat3| (matrix.abs() * DVec3::ONE).max_element();
        let [along, across] = [local[1] - local[0], local[2] - local[0]];
        // The triangle test's normal is less exact where these two edges are nearly parallel.
        let skew = along.length() * across.length() / along.cross(across).length();
        let size = DVec3::from(local.map(|vertex| vertex.abs().max_element())).max_element()
            + skew * along.length().max(across.length());
        let growth = f64::from(SAFETY) * norm(to_world) * norm(to_object);
        let margin = growth * (norm(to_world) * size + translation.abs().max_element());
        Some(Self {
            plane: plane(normal, a),
            edges: [0, 1, 2].map(edge),
            margin: margin as f32,
            growth: growth as f32,
            key,
            credit: MOST_CREDIT / 4,
        })
    }
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, DQuat};
    use louver_kernel::ray::{Hits, Ray};
    use louver_kernel::simd::{BATCH, Scalar};
    use louver_scene::scene::{Instance, Mesh, Scene};

    use super::*;
    use crate::World;
    use crate::cpu::traverse::Stream;

    #[test]
    fn a_blocker_stops_rays_that_its_triangle_does_and_no_other() {
        let (mut random, lanes) = (fastrand::Rng::with_seed(3), Scalar::default());
        let (mut hit, mut stopped) = (0, 0);
        for _ in 0..300 {
            let mut point = |size: f64| DVec3::from([(); 3].map(|()| random.f64() - 0.5)) * size;
            let sizes = point(1.0) + 0.5;
            let (start, along) = (point(20.0 * sizes.x.powi(4)), point(2.0));
            let corners = [start, start + along, start + along * sizes.y + point(2.0 * sizes.z.powi(4))];
            let transform = DAffine3::from_scale_rotation_translation(
                (point(3.0)).exp2(),
                DQuat::from_scaled_axis(point(6.0)),
                point(10.0),
            );
            // With a second instance, the transform is not baked in.
            let instances = vec![Instance { transform, ..Instance::of(0) }; 2];
            let meshes = vec![Mesh::new(&corners, vec![[0, 1, 2]; 300]).unwrap().into()];
            let world = World::build(&Scene { meshes, instances, ..Scene::default() }).unwrap();
            let (geometry, corners) =
                (Geometry::new(&world), corners.map(|own| transform.transform_point3(own)));

            // They pass, start and end at all distances from the triangle's edges and its plane.
            let mut rays = bytemuck::zeroed_box::<Rays>();
            rays.set_len(BATCH);
            for at in 0..BATCH {
                let mut near = || random.f64().powi(6) * if random.u8(..4) == 0 { -1.0 } else { 1.0 };
                let [inwards, before, beyond] = [near(), near(), near()];
                let [a, b, c] = [0, 1, 2].map(|corner| corners[(at + corner) % 3] - world.origin);
                let target = a.lerp(b, random.f64()).lerp(c, inwards);
                let direction = DVec3::from([(); 3].map(|()| random.f64() - 0.5)).normalize();
                let [origin, direction] = [target - direction * before * 9.0, direction]
                    .map(|own| Vector::of(own.as_vec3().into()));
                rays.store(
                    at,
                    Ray { origin, direction },
                    Float::splat(lanes, (9.0 * before + beyond).abs() as f32),
                );
            }
            let (mut stream, mut hits) = (bytemuck::zeroed_box::<Stream>(), bytemuck::zeroed_box::<Hits>());
            let mut walked = rays.clone();
            stream.trace::<_, true>(lanes, &geometry, &mut walked, &mut hits, None);
            stream.try_blockers(lanes, &mut rays);
            for at in 0..BATCH {
                let [is_hit, is_stopped] = [&walked, &rays].map(|rays| rays.t_max.get(at) == OFF);
                assert!(is_hit || !is_stopped, "{corners:?}");
                (hit, stopped) = (hit + u32::from(is_hit), stopped + u32::from(is_stopped));
            }
        }
        assert!(stopped > hit / 10 && stopped < hit, "{stopped} of {hit}");
    }
}
