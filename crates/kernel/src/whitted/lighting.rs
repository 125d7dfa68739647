//! The light that reaches Phong surfaces straight from one light.

use bytemuck::Zeroable;

use super::{Patch, Surfaces};
use crate::array::Array;
use crate::counting::{self, Stage};
use crate::data::Globals;
use crate::in_lanes;
use crate::layout::{Light, Phong, light, lobe};
use crate::lights::spot_falloff;
use crate::math::ROUNDING_BOUND;
use crate::ray::{ENDLESS, OFF, Rays};
use crate::shapes::mesh::lift_share;
use crate::simd::{Column, Column3, Float, Lanes, Uint, Vector};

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
    pub materials: Array<'a, Phong>,
    pub rays: &'a Rays,
    pub surfaces: &'a Surfaces,
    pub light: Light,
}

impl<'a> Lighting<'a> {
    /// For the light at `index`.
    #[inline(always)]
    pub fn new<L>(globals: &Globals<'a, L>, index: u32, rays: &'a Rays, surfaces: &'a Surfaces) -> Self {
        let mut light = *globals.data.phong_lights.at(index);
        if light.flags & light::ON_CAMERA != 0 {
            light.vector = globals.params.lens.direction_in_world(light.vector);
        }
        Self { materials: globals.data.phong_materials, rays, surfaces, light }
    }

    #[inline(always)]
    pub fn casts_shadows(&self) -> bool {
        self.light.flags & light::SHADOWS != 0
    }
}

/// The materials of a patch.
struct PhongLanes<L: Lanes> {
    color: Vector<L>,
    ambient: Float<L>,
    diffuse: Float<L>,
    /// Its colour and its shininess.
    highlight: Option<(Vector<L>, Float<L>)>,
}

impl Shadows {
    /// Switches a ray on for each surface to which the light could add anything, and returns how many.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn select<L: Lanes>(&mut self, lanes: L, lighting: &Lighting) -> usize {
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
                count += if light.flags & light::POINT != 0 {
                    self.select_in::<L, true>(surfaces, patch, vector, least_rise)
                } else {
                    self.select_in::<L, false>(surfaces, patch, vector, least_rise)
                };
            }
            count
        })
    }

    /// `vector` is the place of a `POINT` light, or else the way to a distant one.
    #[inline(always)]
    fn select_in<L: Lanes, const POINT: bool>(
        &mut self,
        surfaces: &Surfaces,
        patch: &Patch,
        vector: Vector<L>,
        least_rise: Float<L>,
    ) -> usize {
        let (lanes, mut count) = (vector.lanes(), 0);
        for at in patch.span.packets::<L>() {
            let normal = surfaces.normal.load(lanes, at);
            let (rise, cosine, t_max);
            if POINT {
                let to_light = vector - surfaces.position.load(lanes, at);
                let squared = to_light.dot(to_light).max(f32::MIN_POSITIVE);
                let nearness = squared.recip_sqrt();
                self.nearness.store(at, nearness);
                rise = normal.dot(to_light);
                // Just short, so that a light in the plane of a ceiling shines.
                (cosine, t_max) = (rise * nearness, squared.sqrt() * (1.0 - 4.0 * ROUNDING_BOUND));
            } else {
                rise = normal.dot(vector);
                (cosine, t_max) = (rise, rise.like(ENDLESS));
            }
            let wanted = rise.gt(least_rise);
            self.rays.t_max.store(at, wanted.select(t_max, OFF));
            self.cosine.store(at, cosine);
            counting::step(Stage::ShadowRays, at, patch.hit(lanes));
            count += wanted.count();
        }
        count
    }

    #[inline(always)]
    pub fn make_rays<L: Lanes>(&mut self, lanes: L, lighting: &Lighting, patch: &Patch) {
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
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn add_light<L: Lanes>(&self, lanes: L, lighting: &Lighting, radiance: &mut Column3) {
        in_lanes!(lanes, {
            let lighting @ Lighting { materials, surfaces, light, .. } = *lighting;
            for patch in surfaces.patches() {
                let [ambient, diffuse] = surfaces.fetch(lanes, materials, patch, |m| [m.ambient, m.diffuse]);
                let mut phong =
                    PhongLanes { color: surfaces.color(lanes, patch), ambient, diffuse, highlight: None };
                if patch.lobes & lobe::HIGHLIGHT != 0 {
                    let [r, g, b, shininess] = surfaces.fetch(lanes, materials, patch, |m| {
                        [m.specular[0], m.specular[1], m.specular[2], m.shininess]
                    });
                    phong.highlight = Some((Vector::new(r, g, b), shininess));
                }
                for at in patch.span.packets::<L>() {
                    let t_max = self.rays.t_max.load(lanes, at);
                    let lit = t_max.ge(0.0);
                    if !lit.any() {
                        continue;
                    }
                    counting::step(Stage::Lighting, at, lit);
                    let mut arriving = Vector::splat(lanes, light.color);
                    if light.flags & light::INVERSE_SQUARE != 0 {
                        // The ceiling keeps a surface that touches the light finite.
                        arriving = (arriving * (t_max * t_max).max(f32::MIN_POSITIVE).recip()).min(1e24);
                    }
                    if light.flags & light::SHAPED != 0 {
                        let towards = self.direction(lanes, &lighting, at);
                        let along = -Vector::splat(lanes, light.axis).dot(towards) + light.shift;
                        let flags = Uint::splat(lanes, light.flags);
                        arriving = arriving * spot_falloff(along, flags, t_max * t_max * light.extent);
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
        material: &PhongLanes<L>,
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
