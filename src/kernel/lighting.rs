//! The light that reaches Phong surfaces straight from one light.

use bytemuck::Zeroable;

use super::mesh_surface::lift_share;
use super::ray::{ENDLESS, Hits, OFF, Rays};
use super::surface::{Patch, Surfaces};
use super::traverse::{Candidates, Geometry};
use super::{in_lanes, tally};
use crate::math::ROUNDING_BOUND;
use crate::simd::{Column, Column3, Float, Lanes, Uint, Vector};
use crate::stats::Stage;
use crate::world::layout::{Light, Material, light, lobe};

/// The way from each surface to a light.
#[derive(Zeroable)]
pub struct Shadows {
    /// Off where the light adds nothing. They get origins and directions only where something may block them.
    pub rays: Rays,
    /// Between the shading normal and the ray.
    cosine: Column,
    /// 1 over the distance to a point light.
    nearness: Column,
}

/// One light on the `surfaces` that `rays` hit.
#[derive(Clone, Copy)]
pub struct Lighting<'a> {
    pub materials: &'a [Material],
    pub rays: &'a Rays,
    pub surfaces: &'a Surfaces,
    pub light: Light,
}

/// The materials of a patch.
struct Phong<L: Lanes> {
    color: Vector<L>,
    ambient: Float<L>,
    diffuse: Float<L>,
    /// Its colour and its shininess.
    highlight: Option<(Vector<L>, Float<L>)>,
}

impl Shadows {
    /// Switches a ray on for each surface to which the light could add anything, and returns how many.
    #[inline(never)]
    pub fn aim<L: Lanes>(&mut self, lanes: L, lighting: &Lighting) -> usize {
        in_lanes!(lanes, {
            let Lighting { materials, surfaces, light, .. } = *lighting;
            let (vector, mut count) = (Vector::splat(lanes, light.vector), 0);
            for patch in surfaces.patches() {
                // A lane is lit if its normal rises towards the light by more than this. From behind, only the ambient
                // term and a highlight can add anything.
                let [least_rise] = surfaces.fetch(lanes, materials, patch, |m| {
                    let from_behind = m.ambient + m.specular[0] + m.specular[1] + m.specular[2];
                    [if from_behind > 0.0 && light.flags & light::SHADOWS != 0 {
                        f32::NEG_INFINITY
                    } else {
                        0.0
                    }]
                });
                let least_rise = patch.hit(lanes).select(least_rise, f32::INFINITY);
                for at in patch.span.packets::<L>() {
                    let normal = surfaces.normal.load(lanes, at);
                    let (rise, cosine, reach);
                    if light.flags & light::POINT != 0 {
                        let to_light = vector - surfaces.position.load(lanes, at);
                        let squared = to_light.dot(to_light).max(f32::MIN_POSITIVE);
                        let nearness = squared.recip_sqrt();
                        self.nearness.store(at, nearness);
                        rise = normal.dot(to_light);
                        // Just short, so that a light in the plane of a ceiling shines.
                        (cosine, reach) = (rise * nearness, squared.sqrt() * (1.0 - 4.0 * ROUNDING_BOUND));
                    } else {
                        rise = normal.dot(vector);
                        (cosine, reach) = (rise, rise.like(ENDLESS));
                    }
                    let wanted = rise.gt(least_rise);
                    self.rays.reach.store(at, wanted.select(reach, OFF));
                    self.cosine.store(at, cosine);
                    tally::step(Stage::ShadowRays, at, patch.hit(lanes));
                    count += wanted.count();
                }
            }
            count
        })
    }

    /// Makes the rays, ready for the trees, and switches off those that hit any of `loose`. `hits` is only scratch space.
    #[inline(never)]
    pub fn trace_loose<L: Lanes>(
        &mut self,
        lanes: L,
        lighting: &Lighting,
        geometry: &Geometry,
        loose: Candidates,
        hits: &mut Hits,
    ) {
        in_lanes!(lanes, {
            let (lighting, has_trees, mut end) = (*lighting, geometry.has_trees(), 0);
            for patch in lighting.surfaces.patches() {
                if has_trees {
                    for missed in (end..patch.span.start).step_by(L::WIDTH) {
                        self.rays.reach.store(missed, Float::splat(lanes, OFF));
                    }
                    end = patch.span.end;
                }
                let loose = loose.leaving(patch.object);
                if has_trees || loose.any() {
                    self.make_rays(lanes, &lighting, patch);
                    loose.trace::<L, true>(lanes, geometry, patch.span, &mut self.rays, hits);
                }
            }
            self.rays.count = end;
        });
    }

    #[inline(always)]
    fn make_rays<L: Lanes>(&mut self, lanes: L, lighting: &Lighting, patch: &Patch) {
        let surfaces = lighting.surfaces;
        for at in patch.span.packets::<L>() {
            let direction = self.direction(lanes, lighting, at);
            // Whether a light reaches a point does not depend on the viewer: start on the light's side. The sign
            // must be the one that the test of a flat shape will find.
            let cosine = surfaces.normal.load(lanes, at).dot(direction);
            let mut origin =
                surfaces.position.load(lanes, at) + surfaces.escape(lanes, patch, at).flip_by(cosine);
            if patch.smooth {
                origin = surfaces.lift.load(lanes, at).scale_add(lift_share(cosine), origin);
            }
            self.rays.origin.store(at, origin);
            self.rays.direction.store(at, direction);
        }
    }

    #[inline(always)]
    fn direction<L: Lanes>(&self, lanes: L, lighting: &Lighting, at: usize) -> Vector<L> {
        let vector = Vector::splat(lanes, lighting.light.vector);
        if lighting.light.flags & light::POINT == 0 {
            return vector;
        }
        (vector - lighting.surfaces.position.load(lanes, at)) * self.nearness.load(lanes, at)
    }

    /// Adds the light to the `radiance` of the surfaces whose rays are still on.
    #[inline(never)]
    pub fn add_light<L: Lanes>(&self, lanes: L, lighting: &Lighting, radiance: &mut Column3) {
        in_lanes!(lanes, {
            let lighting @ Lighting { materials, surfaces, light, .. } = *lighting;
            for patch in surfaces.patches() {
                let [ambient, diffuse] = surfaces.fetch(lanes, materials, patch, |m| [m.ambient, m.diffuse]);
                let mut phong =
                    Phong { color: surfaces.color(lanes, patch), ambient, diffuse, highlight: None };
                if patch.lobes & lobe::HIGHLIGHT != 0 {
                    let [r, g, b, shininess] = surfaces.fetch(lanes, materials, patch, |m| {
                        [m.specular[0], m.specular[1], m.specular[2], m.shininess]
                    });
                    phong.highlight = Some((Vector::new(r, g, b), shininess));
                }
                for at in patch.span.packets::<L>() {
                    let reach = self.rays.reach.load(lanes, at);
                    let lit = reach.ge(0.0);
                    if !lit.any() {
                        continue;
                    }
                    tally::step(Stage::Lighting, at, lit);
                    let mut arriving = Vector::splat(lanes, light.color);
                    if light.flags & light::INVERSE_SQUARE != 0 {
                        // The ceiling keeps a surface that touches the light finite.
                        arriving = (arriving * (reach * reach).max(f32::MIN_POSITIVE).recip()).min(1e24);
                    }
                    if light.flags & light::SHAPED != 0 {
                        let towards = self.direction(lanes, &lighting, at);
                        let along = -Vector::splat(lanes, light.axis).dot(towards) + light.shift;
                        let flags = Uint::splat(lanes, light.flags);
                        arriving = arriving * shaping(along, flags, reach * reach * light.extent);
                    }
                    let before = radiance.load(lanes, at);
                    let after = self.phong(&lighting, patch, at, &phong, arriving, before);
                    radiance.store(at, after.where_else(lit, before));
                }
            }
        });
    }

    #[inline(always)]
    fn phong<L: Lanes>(
        &self,
        lighting: &Lighting,
        patch: &Patch,
        at: usize,
        material: &Phong<L>,
        arriving: Vector<L>,
        before: Vector<L>,
    ) -> Vector<L> {
        let lanes = arriving.lanes();
        let scattered = arriving.scale_add(
            material.diffuse * self.cosine.load(lanes, at).max(0.0),
            Vector::grey(material.ambient),
        );
        let matte = material.color.mul_add(scattered, before);
        let Some((specular, shininess)) = material.highlight else { return matte };
        let alignment = lighting
            .surfaces
            .mirror(lanes, lighting.rays, patch, at)
            .dot(self.direction(lanes, lighting, at));
        if !(alignment.gt(0.0) | shininess.eq(0.0)).any() {
            return matte;
        }
        arriving.mul_add(specular * alignment.min(1.0).pow(shininess), matte)
    }
}

/// The share of a point light that its cone and its range let through. `along` is 0 at the cone's edge and
/// 1 where it is full; `far` is the square of the distance over the range.
#[inline(always)]
pub fn shaping<L: Lanes>(along: Float<L>, flags: Uint<L>, far: Float<L>) -> Float<L> {
    let along = along.max(0.0).min(1.0);
    let rest = flags.has(light::FOURTH_POWER).select(along * along, 1.0);
    along
        * along
        * flags.has(light::SMOOTHSTEP).select(along.mul_add(-2.0, 3.0), rest)
        * (-far).mul_add(far, 1.0).max(0.0)
}
