//! The lobes besides the diffuse one, stacked from the top: coat, sheen, gloss, glass.
//!
//! Each layer passes down what its albedo leaves of the view's light, so no energy is made or lost. A lane gets the
//! same bits whether or not the packet pays for a lobe that it lacks: there the lobe weighs exactly nothing.

use super::facets::Facets;
use super::glass::Glass;
use super::gloss::{Gloss, schlick};
use super::normals::Meeting;
use super::sheen::Sheen;
use super::{Bounce, Scattering, albedo};
use crate::kernel::paint::Paint;
use crate::kernel::warp::Basis;
use crate::kernel::{in_lanes, sampler};
use crate::simd::{Float, Lanes, Mask, Uint, Vector};
use crate::world::layout::{self, SMOOTHEST_SHEEN, feature};

/// Of a coat at normal incidence, for an index of 1.5.
pub const COAT_REFLECTANCE: f32 = 0.04;

/// A lobe, and the chance that it is the one to be sampled.
type Chosen<Lobe, L> = Option<(Lobe, Float<L>)>;

pub struct Layers<L: Lanes> {
    /// The gloss, then the coat.
    glosses: [Chosen<Gloss<L>, L>; 2],
    glass: Chosen<Glass<L>, L>,
    sheen: Chosen<Sheen<L>, L>,
    /// What is left for the diffuse lobe, and the chance of sampling that.
    pub diffuse: Vector<L>,
    pub matte_chance: Float<L>,
}

/// What the layers are made from.
pub struct Recipe<'a, L: Lanes> {
    pub paint: &'a Paint<'a, L>,
    pub meeting: &'a Meeting<L>,
    pub albedos: &'a [[f32; 2]],
    pub color: Vector<L>,
    /// With the normal map in it.
    pub normal: Vector<L>,
}

impl<L: Lanes> Recipe<'_, L> {
    #[inline(always)]
    fn table(&self, table: u32, cosine: Float<L>, roughness: Float<L>, mask: Mask<L>) -> [Float<L>; 2] {
        albedo::look_up(self.albedos, Uint::splat(cosine.lanes(), table), cosine, roughness, mask)
    }

    /// The two parts of a gloss's albedo, which for a mirror are exact; and the share that is lost.
    #[inline(always)]
    fn parts(facets: &Facets<L>, [facing, grazing]: [Float<L>; 2]) -> ([Float<L>; 2], Float<L>) {
        let slant = schlick(facets.view.z);
        let parts = [facets.sharp.select(slant.complement(), facing), facets.sharp.select(slant, grazing)];
        (parts, facets.sharp.select(0.0, (facing + grazing).max(0.01).recip() - 1.0))
    }

    /// Also returns its albedo.
    #[inline(always)]
    fn coat(&self, mask: Mask<L>) -> (Gloss<L>, Float<L>) {
        let Self { paint, meeting, .. } = *self;
        let [weight, roughness] = paint.values(|values| [values.coat, values.coat_roughness]);
        let mut normal = meeting.normal;
        if let Some(mapped) = paint.having(feature::COAT_NORMAL_MAP) {
            let [scale] = paint.fixed(|material| [material.coat_normal_scale]);
            normal = meeting.bumped(paint.vector(|values| values.coat_normal), scale, mapped);
        }
        let basis = Basis::around(meeting.safe(normal));
        let facets = Facets::new(meeting.view_in(&basis), roughness * roughness, roughness * roughness);
        let (parts, lost) =
            Self::parts(&facets, self.table(layout::albedo::GLOSS, facets.view.z, roughness, mask));
        let grazing = Vector::grey(weight * lost.mul_add(COAT_REFLECTANCE, 1.0));
        let coat = Gloss { basis, facets, facing: grazing * weight.like(COAT_REFLECTANCE), grazing };
        (coat, coat.reflectance(parts).x)
    }

    /// Also returns its albedo.
    #[inline(always)]
    fn sheen(&self, normal: Vector<L>, light: Float<L>, mask: Mask<L>) -> (Sheen<L>, Vector<L>) {
        let (color, [roughness]) =
            (self.paint.vector(|values| values.sheen), self.paint.values(|values| [values.sheen_roughness]));
        let (view, roughness) = (self.meeting.view, roughness.max(SMOOTHEST_SHEEN));
        let [albedo, _] = self.table(layout::albedo::SHEEN, view.dot(normal), roughness, mask);
        // This visibility term can reflect more than arrives, at grazing angles.
        let weight = color * (light / albedo.max(1.0));
        (Sheen { normal, view, exponent: (roughness * roughness).recip(), weight }, weight * albedo)
    }

    /// The metal and the shine of the non-metal, with `weights` in that order. Also returns their albedo, and the
    /// share of its light that the non-metal reflects.
    #[inline(always)]
    fn gloss(
        &self,
        mut basis: Basis<L>,
        roughness: Float<L>,
        weights: [Float<L>; 2],
        mask: Mask<L>,
    ) -> (Gloss<L>, Vector<L>, Float<L>) {
        let Self { paint, meeting, color, .. } = *self;
        let (across, mut along, mut uneven) = (roughness * roughness, roughness * roughness, None);
        if let Some(mask) = paint.having(feature::ANISOTROPIC) {
            let [x, y, strength] = paint.values(|values| values.anisotropy);
            let ([cosine, sine], x, y) = (paint.fixed(|material| material.rotation), x - 0.5, y - 0.5);
            basis = meeting.aligned(
                basis,
                Vector::new(x * cosine - y * sine, x * sine + y * cosine, x.like(0.0)),
                mask,
            );
            (along, uneven) = (across.lerp(across.like(1.0), strength * strength), Some((strength, mask)));
        }
        let facets = Facets::new(meeting.view_in(&basis), along, across);
        let mut parts = self.table(layout::albedo::GLOSS, facets.view.z, roughness, mask);
        if let Some((strength, mask)) = uneven {
            let [a, b] = albedo::anisotropic(self.albedos, facets.view, roughness, strength, mask);
            parts = [mask.select(a, parts[0]), mask.select(b, parts[1])];
        }
        let (parts, lost) = Self::parts(&facets, parts);

        let ([specular], [grazing]) =
            (paint.values(|values| [values.specular]), paint.fixed(|material| [material.grazing]));
        let (facing, white) =
            (paint.vector(|values| values.reflectance).min(1.0) * specular, Vector::grey(lost.like(1.0)));
        // What is lost comes back in the colour of one more reflection (Turquin 2019).
        let (metal, shine) = (color.scale_add(lost, white), facing.scale_add(lost, white));
        let own = Gloss { basis, facets, facing: facing * shine, grazing: shine * (specular * grazing) };
        let both = Gloss {
            facing: (color * metal).scale_add(weights[0], own.facing * weights[1]),
            grazing: metal.scale_add(weights[0], own.grazing * weights[1]),
            ..own
        };
        (both, both.reflectance(parts), own.reflectance(parts).max_component().min(1.0))
    }

    /// Also returns about its albedo.
    #[inline(always)]
    fn glass(
        &self,
        basis: Basis<L>,
        roughness: Float<L>,
        weight: Float<L>,
        mask: Mask<L>,
    ) -> (Glass<L>, Float<L>) {
        let (solid, inside) = (self.paint.own_features.has(feature::SOLID), self.meeting.inside);
        let [ior, table] = self.paint.fixed(|material| [material.ior, f32::from_bits(material.glass_table)]);
        // A sheet blurs less as its index nears that of air.
        let roughness = solid.select(roughness, roughness * ((ior - 1.0) * 2.0).saturate().sqrt());
        let facets = Facets::new(self.meeting.view_in(&basis), roughness * roughness, roughness * roughness);
        let table = solid.select_uint(table.to_bits(), layout::albedo::GLOSS);
        let [a, b] = albedo::look_up(self.albedos, table, facets.view.z, roughness, mask);
        let kept = facets.sharp.select(1.0, solid.select(inside.select(b, a), a + b).max(0.01));
        let (ratio, reflected) = (inside.select(ior.recip(), ior), Vector::grey(weight / kept));
        let [specular] = self.paint.values(|values| [values.specular]);
        // Radiance is denser in a denser medium.
        let transmitted = self.color * reflected * solid.select((ratio * ratio).recip(), 1.0);
        (
            Glass { basis, facets, solid, ratio, specular, reflected, transmitted },
            weight * solid.select(1.0, self.color.mean()),
        )
    }
}

impl<L: Lanes> Layers<L> {
    #[inline(never)]
    pub fn new(recipe: &Recipe<L>) -> Self {
        let paint = recipe.paint;
        in_lanes!(paint.lanes, {
            let [metallic, roughness, transmission] =
                paint.values(|values| [values.metallic, values.roughness, values.transmission]);
            let basis = Basis::around(recipe.meeting.safe(recipe.normal));
            let (mut light, zero) = (metallic.like(1.0), metallic.like(0.0));
            let mut all = Self {
                glosses: [None; 2],
                glass: None,
                sheen: None,
                diffuse: recipe.color,
                matte_chance: zero,
            };
            if let Some(mask) = paint.having(feature::COAT) {
                let (coat, albedo) = recipe.coat(mask);
                (all.glosses[1], light) = (Some((coat, albedo)), albedo.complement());
            }
            if let Some(mask) = paint.having(feature::SHEEN) {
                let (sheen, albedo) = recipe.sheen(basis.normal(), light, mask);
                (all.sheen, light) = (Some((sheen, albedo.mean())), light - albedo.max_component());
            }
            let (light, is_solid) = (light.max(0.0), paint.own_features.has(feature::SOLID));
            let non_metal = light * metallic.complement();
            // A solid does its own reflecting.
            let solid = non_metal * transmission.only(is_solid);
            let mut under = non_metal - solid;
            if let Some(mask) = paint.having(feature::GLOSS) {
                let (gloss, albedo, reflected) =
                    recipe.gloss(basis, roughness, [light * metallic, under], mask);
                (all.glosses[0], under) = (Some((gloss, albedo.mean())), under * reflected.complement());
            }
            let sheet = under * transmission.only(!is_solid);
            if let Some(mask) = paint.having(feature::GLASS) {
                all.glass = Some(recipe.glass(basis, roughness, solid + sheet, mask));
            }
            all.diffuse = recipe.color * (under - sheet);
            all.matte_chance = all.diffuse.mean();
            all.share_out_chances();
            all
        })
    }

    #[inline(always)]
    fn share_out_chances(&mut self) {
        let [gloss, coat] = &mut self.glosses;
        let mut chances = [
            gloss.as_mut().map(|lobe| &mut lobe.1),
            coat.as_mut().map(|lobe| &mut lobe.1),
            self.sheen.as_mut().map(|lobe| &mut lobe.1),
            self.glass.as_mut().map(|lobe| &mut lobe.1),
            Some(&mut self.matte_chance),
        ];
        let mut total = self.diffuse.x.like(0.0);
        for chance in chances.iter().flatten() {
            total = total + **chance;
        }
        for chance in chances.iter_mut().flatten() {
            **chance = **chance / total.max(f32::MIN_POSITIVE);
        }
    }

    /// Adds these lobes to the diffuse one's `sum`.
    #[inline(never)]
    pub fn add_to(&self, sum: &mut Scattering<L>, direction: &Vector<L>) {
        in_lanes!(direction.lanes(), {
            if let Some((sheen, chance)) = &self.sheen {
                sum.add(sheen.evaluate(*direction), *chance);
            }
            for (gloss, chance) in self.glosses.iter().flatten() {
                sum.add(gloss.evaluate(*direction), *chance);
            }
            if let Some((glass, chance)) = &self.glass {
                sum.add(glass.evaluate(*direction), *chance);
            }
        });
    }

    /// Replaces the diffuse lobe's `bounce` in the lanes where `u` picks another lobe.
    #[inline(never)]
    pub fn sample(&self, bounce: &mut Bounce<L>, [u, v]: [Float<L>; 2], choice: Float<L>) {
        in_lanes!(u.lanes(), {
            let mut start = self.matte_chance;
            for (gloss, chance) in self.glosses.iter().flatten() {
                let picked = u.ge(start) & u.lt(start + *chance);
                if picked.any() {
                    bounce.replace(picked, gloss.sample([sampler::stretch(u, start, *chance), v]), *chance);
                }
                start = start + *chance;
            }
            if let Some((sheen, chance)) = &self.sheen {
                let picked = u.ge(start) & u.lt(start + *chance);
                bounce.replace(picked, sheen.sample([sampler::stretch(u, start, *chance), v]), *chance);
                start = start + *chance;
            }
            if let Some((glass, chance)) = &self.glass {
                let numbers = [sampler::stretch(u, start, *chance), v];
                bounce.replace(u.ge(start) & chance.gt(0.0), glass.sample(numbers, choice), *chance);
            }
        });
    }
}
