//! Closure set-up: from a material and a point to each of its lobes.

use super::film::Film;
use super::glass::{Glass, Interface};
use super::gloss::Gloss;
use super::sheen::Sheen;
use super::{Ggx, ShadingGeometry, albedo};
use crate::array::Array;
use crate::fresnel::schlick;
use crate::in_lanes;
use crate::layout::{self, MIN_SHEEN_ROUGHNESS, feature};
use crate::material::MaterialEval;
use crate::math::NONE;
use crate::simd::{Float, Lanes, Mask, Uint, Vector};
use crate::warp::Frame;

/// For an index of 1.5.
const COAT_F0: f32 = 0.04;

pub struct ClosureSetup<'a, L: Lanes> {
    pub material: &'a MaterialEval<'a, L>,
    pub geometry: &'a ShadingGeometry<L>,
    pub albedos: Array<'a, [f32; 2]>,
    pub base_color: Vector<L>,
    /// With the normal map in it.
    pub normal: Vector<L>,
    /// It means something only in the lanes of solids.
    pub interface: Interface<L>,
    /// Photons have no use for rough lobes.
    pub is_for_photons: bool,
}

/// The parts of a gloss's albedo that go with F0 and F90, which for a mirror are exact; and the share that a single
/// scattering loses.
#[inline(always)]
fn gloss_albedo<L: Lanes>(ggx: &Ggx<L>, [of_f0, of_f90]: [Float<L>; 2]) -> ([Float<L>; 2], Float<L>) {
    let exact = schlick(ggx.wo.z);
    let parts = [ggx.delta.select(exact[0], of_f0), ggx.delta.select(exact[1], of_f90)];
    (parts, ggx.delta.select(0.0, (of_f0 + of_f90).max(0.01).recip() - 1.0))
}

impl<L: Lanes> ClosureSetup<'_, L> {
    #[inline(always)]
    fn table(&self, table: u32, cos_o: Float<L>, roughness: Float<L>, mask: Mask<L>) -> [Float<L>; 2] {
        albedo::look_up(self.albedos, Uint::splat(cos_o.lanes(), table), cos_o, roughness, mask)
    }

    /// Also returns its albedo.
    #[inline(always)]
    pub(super) fn coat(&self, mask: Mask<L>) -> (Gloss<L>, Float<L>) {
        let Self { material, geometry, .. } = *self;
        let [weight, roughness] = material.values(|values| [values.coat, values.coat_roughness]);
        let mut normal = geometry.normal;
        if let Some(mapped) = material.having(feature::COAT_NORMAL_MAP) {
            let [scale] = material.fixed(|record| [record.coat_normal_scale]);
            normal = geometry.bumped(material.vector(|values| values.coat_normal), scale, mapped);
        }
        let frame = Frame::around(geometry.safe(normal));
        let alpha = roughness * roughness;
        let ggx = Ggx::new(geometry.wo_in(&frame), alpha, alpha);
        let (parts, lost) = gloss_albedo(&ggx, self.table(layout::albedo::GLOSS, ggx.wo.z, roughness, mask));
        let f90 = Vector::grey(weight * lost.mul_add(COAT_F0, 1.0));
        let coat = Gloss { frame, ggx, f0: f90 * weight.like(COAT_F0), f90 };
        (coat, coat.reflectance(parts).x)
    }

    /// Also returns its albedo.
    #[inline(always)]
    pub(super) fn sheen(&self, normal: Vector<L>, light: Float<L>, mask: Mask<L>) -> (Sheen<L>, Vector<L>) {
        let color = self.material.vector(|values| values.sheen);
        let [roughness] = self.material.values(|values| [values.sheen_roughness]);
        let roughness = roughness.max(MIN_SHEEN_ROUGHNESS);
        let wo = self.geometry.wo;
        let [albedo, _] = self.table(layout::albedo::SHEEN, wo.dot(normal), roughness, mask);
        // This visibility term can reflect more than arrives, at grazing angles.
        let weight = color * (light / albedo.max(1.0));
        (Sheen { normal, wo, inverse_alpha: (roughness * roughness).recip(), weight }, weight * albedo)
    }

    /// The metal and the shine of the non-metal, with `weights` in that order. Also returns their albedo, and the
    /// share of its light that the non-metal reflects.
    #[inline(always)]
    pub(super) fn gloss(
        &self,
        mut frame: Frame<L>,
        roughness: Float<L>,
        weights: [Float<L>; 2],
        mask: Mask<L>,
    ) -> (Gloss<L>, Vector<L>, Float<L>) {
        let Self { material, geometry, base_color, .. } = *self;
        let alpha_y = roughness * roughness;
        let mut alpha_x = alpha_y;
        let mut anisotropy = None;
        if let Some(mask) = material.having(feature::ANISOTROPIC) {
            let [x, y, strength] = material.values(|values| values.anisotropy);
            let [cosine, sine] = material.fixed(|record| record.rotation);
            let (x, y) = (x - 0.5, y - 0.5);
            frame = geometry.aligned(
                frame,
                Vector::new(x * cosine - y * sine, x * sine + y * cosine, x.like(0.0)),
                mask,
            );
            alpha_x = alpha_y.lerp(alpha_y.like(1.0), strength * strength);
            anisotropy = Some((strength, mask));
        }
        let ggx = Ggx::new(geometry.wo_in(&frame), alpha_x, alpha_y);
        let mut parts = self.table(layout::albedo::GLOSS, ggx.wo.z, roughness, mask);
        if let Some((strength, mask)) = anisotropy {
            let [a, b] = albedo::anisotropic(self.albedos, ggx.wo, roughness, strength, mask);
            parts = [mask.select(a, parts[0]), mask.select(b, parts[1])];
        }
        let (parts, lost) = gloss_albedo(&ggx, parts);

        let [specular] = material.values(|values| [values.specular]);
        let [f90] = material.fixed(|record| [record.f90]);
        let f0 = material.vector(|values| values.f0).min(1.0) * specular;
        // What is lost comes back in the colour of one more reflection (Turquin 2019).
        let white = Vector::grey(lost.like(1.0));
        let (metal, shine) = (base_color.scale_add(lost, white), f0.scale_add(lost, white));
        let mut ends = [[base_color, white], [f0, Vector::grey(specular * f90)]];
        if let Some(filmed) = material.having(feature::IRIDESCENT) {
            let mut copy = ends;
            self.add_film(&mut copy, &{ ggx.wo.z }, filmed);
            ends = copy;
        }
        let dielectric = Gloss { frame, ggx, f0: ends[1][0] * shine, f90: shine * ends[1][1] };
        let both = Gloss {
            f0: (ends[0][0] * metal).scale_add(weights[0], dielectric.f0 * weights[1]),
            f90: (ends[0][1] * metal).scale_add(weights[0], dielectric.f90 * weights[1]),
            ..dielectric
        };
        (both, both.reflectance(parts), dielectric.reflectance(parts).max_component().min(1.0))
    }

    /// The share of the surface that has a thin film.
    #[inline(always)]
    pub(super) fn iridescence(&self) -> Float<L> {
        if self.material.features & feature::IRIDESCENT == 0 {
            return self.normal.x.like(0.0);
        }
        self.material.values(|values| [values.iridescence])[0]
    }

    /// To F0 and F90 of the metal and of the non-metal. All microfacets take the colour that the view's angle gives.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn add_film(&self, ends: &mut [[Vector<L>; 2]; 2], cos_o: &Float<L>, filmed: Mask<L>) {
        in_lanes!(filmed.lanes(), {
            let [ior, least, most] = self
                .material
                .fixed(|record| [record.film_ior, record.film_thicknesses[0], record.film_thicknesses[1]]);
            let thickness = least.lerp(most, self.material.values(|values| [values.film_thickness])[0]);
            let (film, share) = (Film::new(ior, thickness, *cos_o), self.iridescence());
            for [f0, f90] in ends {
                let (color, filmed) = (film.over(*f0), filmed & thickness.gt(0.0));
                *f0 = f0.lerp(color, share).where_else(filmed, *f0);
                *f90 = f90.lerp(color, share).where_else(filmed, *f90);
            }
        });
    }

    /// Also returns about its albedo.
    #[inline(always)]
    pub(super) fn glass(
        &self,
        frame: Frame<L>,
        roughness: Float<L>,
        weight: Float<L>,
        mask: Mask<L>,
    ) -> (Glass<L>, Float<L>) {
        let solid = self.material.own_features.has(feature::SOLID);
        let Interface { eta, is_absent, table: nested_table, .. } = self.interface;
        let eta = solid.select(eta, 1.0);
        let [ior, table] = self.material.fixed(|record| [record.ior, f32::from_bits(record.glass_table)]);
        // A sheet blurs less as its index nears that of air.
        let of_sheet = roughness * ((ior - 1.0) * 2.0).saturate().sqrt();
        let roughness = solid.select(roughness.only(!eta.eq(1.0)), of_sheet);
        let alpha = roughness * roughness;
        let ggx = Ggx::new(self.geometry.wo_in(&frame), alpha, alpha);
        let is_nested = !nested_table.eq(NONE);
        let table = is_nested.select_uint(nested_table, table.to_bits());
        let table = solid.select_uint(table, layout::albedo::SHEET);
        let [a, b] = albedo::look_up(self.albedos, table, ggx.wo.z, roughness, mask);
        let inside = (is_nested & eta.lt(1.0)) | (!is_nested & self.geometry.inside);
        let kept = ggx.delta.select(1.0, (solid & inside).select(b, a).max(0.01));
        let weight = is_absent.select(1.0, weight);
        let tint = Vector::grey(weight).where_else(is_absent, self.base_color * weight);
        // Radiance is denser in a denser medium. A photon's power stays as it is.
        let transmitted = tint * if self.is_for_photons { kept } else { kept * eta * eta }.recip();
        // A film does its own reflecting.
        let specular = self.material.values(|values| [values.specular])[0] * self.iridescence().complement();
        (
            Glass {
                frame,
                ggx,
                solid,
                eta,
                specular,
                reflected: Vector::grey(weight / kept),
                transmitted,
                tint,
            },
            solid.select(weight, tint.mean()),
        )
    }
}
