//! Points on triangles, parallelograms, spheres and point lights.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::tree::{self, Pick, Receiver};
use super::{Arrival, group};
use crate::kernel::lighting::shaping;
use crate::kernel::warp::{self, Basis};
use crate::math::ROUNDING_BOUND;
use crate::simd::{Float, Keys, Lanes, Mask, Uint, Vector, gather};
use crate::world::World;
use crate::world::layout::{emitter, light, object};

/// An emitter in each lane, seen from `position`.
struct Seen<L: Lanes> {
    position: Vector<L>,
    corner: Vector<L>,
    edges: [Vector<L>; 2],
    size: Float<L>,
    clearance: Float<L>,
    flags: Uint<L>,
}

/// A point on an emitter.
struct Spot<L: Lanes> {
    direction: Vector<L>,
    /// Where a shadow ray stops.
    end: Vector<L>,
    /// The solid angle that it stands for, or the falloff of a point light. Zero if no light leaves it this way.
    share: Float<L>,
}

impl<L: Lanes> Spot<L> {
    #[inline(always)]
    fn where_else(self, mask: Mask<L>, other: Self) -> Self {
        Self {
            direction: self.direction.where_else(mask, other.direction),
            end: self.end.where_else(mask, other.end),
            share: mask.select(self.share, other.share),
        }
    }
}

/// Also returns where the shadow rays stop. At least one lane must have found an emitter.
#[inline(always)]
pub fn sample<L: Lanes>(
    world: &World,
    pick: &Pick<L>,
    position: Vector<L>,
    mut numbers: [Float<L>; 2],
) -> (Arrival<L>, Vector<L>) {
    let (lanes, indices) = (position.lanes(), pick.emitter.to_array());
    let mut record: [_; 16] = Keys::new(lanes, &indices, pick.found).fetch_in_place(
        lanes,
        &indices,
        #[inline(always)]
        |index| bytemuck::cast_ref(&world.lights.emitters[index as usize]),
    );
    let (groups, mut chance, choices) =
        (pick.found & record[14].to_bits().has(emitter::GROUP), pick.chance, numbers[0]);
    let member = |lane: usize| group::sample(world, indices[lane] as usize, choices.lane(lane));
    if groups.any() {
        let sampled: [_; 18] = gather(lanes, groups.bits(), |lane| {
            let (group::Sampled { emitter, pmf, leftover, .. }, mut fields) = (member(lane), [0.0; 18]);
            fields[..16].copy_from_slice(bytemuck::cast_ref::<_, [f32; 16]>(&emitter));
            (fields[16], fields[17]) = (pmf, leftover);
            fields
        });
        for (field, own) in record.iter_mut().zip(sampled) {
            *field = groups.select(own, *field);
        }
        (chance, numbers[0]) =
            (groups.select(chance * sampled[16], chance), groups.select(sampled[17], numbers[0]));
    }
    let (corner, edges, mut color) =
        (Vector::at(&record, 0), [Vector::at(&record, 3), Vector::at(&record, 6)], Vector::at(&record, 10));
    let (size, clearance, flags) = (record[9], record[13], pick.found.select_uint(record[14].to_bits(), 0));
    let seen = Seen { position, corner, edges, size, clearance, flags };

    let weights = seen.weights(numbers);
    let mut spot = seen.on_flat(weights);
    let (spheres, points, textured) =
        (flags.has(emitter::SPHERE), flags.has(light::POINT), flags.has(emitter::TEXTURED));
    if spheres.any() {
        spot = seen.on_sphere(numbers).where_else(spheres, spot);
    }
    if points.any() {
        spot = seen.on_point().where_else(points, spot);
    }
    if textured.any() {
        let (us, vs) = (weights[0].to_array(), weights[1].to_array());
        let texels = gather(lanes, textured.bits(), |lane| {
            let is_member = groups.bits() >> lane & 1 != 0;
            let source =
                if is_member { member(lane).source } else { world.lights.sources[indices[lane] as usize] };
            let [a, b, c] = source.uvs.map(Vec2::from);
            let uv = a + (b - a) * us[lane] + (c - a) * vs[lane];
            world
                .textures
                .look_up(&world.textures.maps[source.texture as usize], uv.into())
                .truncate()
                .to_array()
        });
        color = (color * Vector::at(&texels, 0)).where_else(textured, color);
    }
    let found = pick.found & spot.share.gt(1e-30) & chance.gt(1e-20);
    let arrival = Arrival {
        direction: spot.direction,
        light: (color * (spot.share / chance)).min(1e30).only(found),
        density: (chance / spot.share).only(found & !flags.has(light::POINT | emitter::UNSEEN)),
        casts_shadows: flags.has(light::SHADOWS),
    };
    (arrival, spot.end)
}

impl<L: Lanes> Seen<L> {
    /// Of the two edges. A triangle takes the low-distortion map of Heitz (2019).
    #[inline(always)]
    fn weights(&self, [u, v]: [Float<L>; 2]) -> [Float<L>; 2] {
        let fold = (u.min(v) * 0.5).only(!self.flags.has(emitter::PARALLELOGRAM));
        [u - fold, v - fold]
    }

    #[inline(always)]
    fn on_flat(&self, [a, b]: [Float<L>; 2]) -> Spot<L> {
        let point = self.edges[0].scale_add(a, self.edges[1] * b) + self.corner;
        let towards = point - self.position;
        let squared = towards.dot(towards).max(1e-30);
        let direction = towards * squared.recip_sqrt();
        let twice = self.flags.has(emitter::PARALLELOGRAM).select(1.0, 0.5);
        let normal = self.edges[0].cross(self.edges[1]) * (twice / self.size);
        let cosine = -normal.dot(direction);
        let seen = self.flags.has(emitter::DOUBLE_SIDED).select(cosine.abs(), cosine);
        Spot {
            direction,
            end: normal.scale_add(self.clearance.flip_by(cosine), point),
            share: self.size * seen / squared,
        }
    }

    /// Evenly over the cone that it fills. From inside, only scattered rays find it.
    #[inline(always)]
    fn on_sphere(&self, numbers: [Float<L>; 2]) -> Spot<L> {
        let (towards, radius) = (self.corner - self.position, self.size);
        let squared = towards.dot(towards).max(1e-30);
        let (distance, sine_squared) = (squared.sqrt(), radius * radius / squared);
        let extent = sine_squared / (sine_squared.complement().max(0.0).sqrt() + 1.0);
        let local = warp::cone(extent, numbers);
        let direction = Basis::around(towards * distance.recip()).world(local);
        let half_chord =
            (radius * radius - squared * local.x.mul_add(local.x, local.y * local.y)).max(0.0).sqrt();
        let outwards = direction.scale_add(distance * local.z - half_chord, -towards).normalize();
        let end =
            outwards.scale_add(distance.mul_add(4.0 * ROUNDING_BOUND, radius + self.clearance), self.corner);
        Spot { direction, end, share: (extent * TAU).only(sine_squared.lt(1.0)) }
    }

    #[inline(always)]
    fn on_point(&self) -> Spot<L> {
        let (towards, [axis, Vector { x: shift, y: extent, .. }]) = (self.corner - self.position, self.edges);
        let squared = towards.dot(towards).max(1e-30);
        let direction = towards * squared.recip_sqrt();
        let shaped = shaping(shift - axis.dot(direction), self.flags, squared * extent);
        Spot {
            direction,
            end: self.corner,
            share: shaped / self.flags.has(light::INVERSE_SQUARE).select(squared, 1.0),
        }
    }
}

/// With which [`sample`] would have drawn the point on a shape that a ray from `receiver` hit at `distance`,
/// meeting it at `cosine`.
#[inline(always)]
pub fn density<L: Lanes>(
    lanes: L,
    world: &World,
    [id, slot]: [u32; 2],
    receiver: Receiver<[f32; 3]>,
    [distance, cosine]: [f32; 2],
) -> f32 {
    let (lights, slot) = (&world.lights, if id < object::INSTANCE { 0 } else { slot });
    let after = lights.sources.partition_point(|source| (source.object, source.slot) <= (id, slot));
    let Some(index) = after.checked_sub(1).filter(|&index| lights.sources[index].object == id) else {
        return 0.0;
    };
    let (mut shape, mut pmf) = (lights.emitters[index], 1.0);
    if shape.flags & emitter::GROUP != 0 {
        let Some(member) = group::find(world, index, slot) else { return 0.0 };
        (shape, pmf) = (member.emitter, member.pmf);
    } else if lights.sources[index].slot != slot {
        return 0.0;
    }
    let chance = tree::chance(lanes, world, index, receiver) * pmf;
    if shape.flags & emitter::SPHERE == 0 {
        return chance * distance * distance / (shape.size * cosine.abs()).max(1e-30);
    }
    let sine_squared =
        shape.size * shape.size / Vec3::from(shape.corner).distance_squared(receiver.position.into());
    if sine_squared < 1.0 { chance * (1.0 + (1.0 - sine_squared).sqrt()) / (TAU * sine_squared) } else { 0.0 }
}
