//! The light that reaches Phong surfaces straight from one light.

use bytemuck::Zeroable;

use super::mesh_surface::lift_share;
use super::ray::{ENDLESS, OFF, Ray, Rays};
use super::surface::{Shaded, Surfaces};
use super::{in_lanes, tally};
use crate::math::ROUNDING_BOUND;
use crate::simd::{Column, Column3, Float, Lanes, Mask, Vector};
use crate::stats::Stage;
use crate::world::layout::{Light, Material, light, lobe};

/// Rays from surfaces to a light: one packet for each packet of surfaces that it might reach.
#[derive(Zeroable)]
pub struct Shadows {
    pub rays: Rays,
    /// Between the shading normal and the ray.
    cosine: Column,
    /// At the start of each packet: its index among the surfaces' packets.
    owner: Column<u32>,
}

impl Shadows {
    /// Aims rays at `light` from the `surfaces` that `rays` hit, and returns how many.
    #[inline(never)]
    pub fn aim<L: Lanes>(
        &mut self,
        lanes: L,
        materials: &[Material],
        rays: &Rays,
        surfaces: &Surfaces,
        light: &Light,
    ) -> usize {
        in_lanes!(lanes, {
            tally::follow::<L>(rays);
            let (mut to, mut count) = (0, 0);
            for (packet, owner) in surfaces.packets().iter().zip(0..) {
                let position = surfaces.position.load(lanes, packet.at);
                let (mut direction, mut reach) =
                    (Vector::splat(lanes, light.vector), Float::splat(lanes, ENDLESS));
                if light.flags & light::POINT != 0 {
                    let to_light = direction - position;
                    let squared = to_light.dot(to_light).max(f32::MIN_POSITIVE);
                    // Just short, so that a light in the plane of a ceiling shines.
                    (direction, reach) =
                        (to_light * squared.recip_sqrt(), squared.sqrt() * (1.0 - 4.0 * ROUNDING_BOUND));
                }
                let cosine = surfaces.normal.load(lanes, packet.at).dot(direction);
                let hit = surfaces.hit(lanes, packet);
                let mut wanted = hit & cosine.gt(0.0);
                if wanted.bits() != hit.bits() && light.flags & light::SHADOWS != 0 {
                    // From behind, only the ambient term and a highlight can add anything.
                    let [ambient, r, g, b] = surfaces.fetch(lanes, materials, packet, |m| {
                        [m.ambient, m.specular[0], m.specular[1], m.specular[2]]
                    });
                    wanted = wanted | (hit & (ambient + r + g + b).gt(0.0));
                }
                tally::step(Stage::ShadowRays, packet.at, hit);
                if !wanted.any() {
                    continue;
                }

                // Whether a light reaches a point does not depend on the viewer: start on the light's side.
                let mut origin = position + surfaces.escape.load(lanes, packet.at).flip_by(cosine);
                if packet.smooth {
                    origin = surfaces.lift.load(lanes, packet.at).scale_add(lift_share(cosine), origin);
                }
                self.rays.store(to, Ray { origin, direction }, wanted.select(reach, OFF));
                self.cosine.store(to, cosine);
                self.owner.set(to, owner);
                if L::COUNTING {
                    self.rays.source.store(to, rays.source.load(lanes, packet.at));
                }
                (to, count) = (to + L::WIDTH, count + wanted.count());
            }
            self.rays.count = to;
            count
        })
    }

    /// Adds `light` to the `radiance` of the surfaces whose rays are still on.
    #[inline(never)]
    pub fn add_light<L: Lanes>(
        &self,
        lanes: L,
        materials: &[Material],
        surfaces: &Surfaces,
        light: &Light,
        radiance: &mut Column3,
    ) {
        in_lanes!(lanes, {
            for from in self.rays.packets::<L>() {
                let reach = self.rays.reach.load(lanes, from);
                let lit = reach.ge(0.0);
                if lit.any() {
                    tally::step(Stage::Lighting, from, lit);
                    let packet = &surfaces.packets()[self.owner.get(from) as usize];
                    let mut arriving = Vector::splat(lanes, light.color);
                    if light.flags & light::INVERSE_SQUARE != 0 {
                        // The ceiling keeps a surface that touches the light finite.
                        arriving = (arriving * (reach * reach).max(f32::MIN_POSITIVE).recip()).min(1e24);
                    }
                    if light.flags & light::SHAPED != 0 {
                        let towards = self.rays.direction.load(lanes, from);
                        let along = -Vector::splat(lanes, light.axis).dot(towards) + light.shift;
                        let smoothstep = Mask::splat(lanes, light.flags & light::SMOOTHSTEP != 0);
                        arriving = arriving * shaping(along, smoothstep, reach * reach * light.extent);
                    }
                    let before = radiance.load(lanes, packet.at);
                    let after = self.phong(materials, surfaces, packet, from, arriving, before);
                    radiance.store(packet.at, after.where_else(lit, before));
                }
            }
        });
    }

    #[inline(always)]
    fn phong<L: Lanes>(
        &self,
        materials: &[Material],
        surfaces: &Surfaces,
        packet: &Shaded,
        from: usize,
        arriving: Vector<L>,
        before: Vector<L>,
    ) -> Vector<L> {
        let lanes = arriving.lanes();
        let [ambient, diffuse] = surfaces.fetch(lanes, materials, packet, |m| [m.ambient, m.diffuse]);
        let scattered = arriving.scale_add(
            diffuse * self.cosine.load(lanes, from).max(0.0),
            Vector::new(ambient, ambient, ambient),
        );
        let matte = surfaces.color.load(lanes, packet.at).mul_add(scattered, before);
        if packet.lobes & lobe::HIGHLIGHT == 0 {
            return matte;
        }
        let [r, g, b, shininess] = surfaces
            .fetch(lanes, materials, packet, |m| [m.specular[0], m.specular[1], m.specular[2], m.shininess]);
        let alignment = surfaces.mirror.load(lanes, packet.at).dot(self.rays.direction.load(lanes, from));
        if !(alignment.gt(0.0) | shininess.eq(0.0)).any() {
            return matte;
        }
        arriving.mul_add(Vector::new(r, g, b) * alignment.min(1.0).pow(shininess), matte)
    }
}

/// The share of a point light that its cone and its range let through. `along` is 0 at the cone's edge and
/// 1 where it is full; `far` is the square of the distance over the range.
#[inline(always)]
pub fn shaping<L: Lanes>(along: Float<L>, smoothstep: Mask<L>, far: Float<L>) -> Float<L> {
    let along = along.max(0.0).min(1.0);
    along * along * smoothstep.select(along.mul_add(-2.0, 3.0), 1.0) * (-far).mul_add(far, 1.0).max(0.0)
}
