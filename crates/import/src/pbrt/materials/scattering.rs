//! The materials in which light travels: hair and subsurface.

use glam::{DVec3, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::{Hair, Pbr, Slot, limits};

use super::{Materials, smooth, under_coat};
use crate::pbrt::measured;
use crate::pbrt::paint::Paint;
use crate::pbrt::spectrum::Spectrum;
use crate::pbrt::statement::Statement;

impl Materials<'_, '_> {
    pub(super) fn hair(&mut self, m: &Statement) -> Result<Pbr> {
        let ior = self.ior(m, &["eta"], 1.55)?.max(1.0);
        let painter = &mut self.painter;
        let hair = Hair {
            radial_roughness: painter.number(m, "beta_n", 0.3)?.mean().x.clamp(0.0, 1.0),
            tilt: painter.number(m, "alpha", 2.0)?.mean().x.clamp(-Hair::MOST_TILT, Hair::MOST_TILT),
        };
        let mut pbr = Pbr { ior, ..hair.material() };
        let color = match ["sigma_a", "reflectance", "color", "eumelanin", "pheomelanin"]
            .into_iter()
            .find(|name| m.get(name).is_some())
        {
            Some("sigma_a") => {
                painter.color(m, "sigma_a", 0.0)?.map(|own| hair.color_of(own.max(Vec3::ZERO)))
            }
            Some(name @ ("reflectance" | "color")) => painter.color(m, name, 0.0)?,
            Some(_) => Paint::combine(
                [&painter.number(m, "eumelanin", 0.0)?, &painter.number(m, "pheomelanin", 0.0)?],
                |[dark, red]| hair.color_of(Hair::absorption_of(dark.x.max(0.0), red.x.max(0.0))),
            ),
            None => pbr.base_color.into(),
        };
        color.apply(&mut pbr, Slot::BaseColor, 1.0);
        painter.number(m, "beta_m", 0.3)?.apply(&mut pbr, Slot::Roughness, 1.0);
        Ok(pbr)
    }

    pub(super) fn subsurface(&mut self, m: &Statement, kind: &str) -> Result<Pbr> {
        let ior = self.ior(m, &["eta"], 1.33)?;
        let (painter, scale, anisotropy) =
            (&mut self.painter, m.number("scale", 1.0)?, m.number_in("g", -1.0..=1.0, 0.0)?);
        m.pass_over(&["Kr", "Kt"]);
        let name =
            if kind == "kdsubsurface" { Some("Kd") } else { m.get("reflectance").map(|_| "reflectance") };
        let (color, radius) = if let Some(name) = name {
            (
                painter.color(m, name, 0.5)?,
                painter.shared_color(m, "mfp", Spectrum::color)?.unwrap_or(DVec3::ONE) * scale
                    / (1.0 - anisotropy),
            )
        } else {
            let [scattering, absorption] =
                measured::named_by(m, "name")?.unwrap_or_else(measured::whole_milk);
            let reduced = painter
                .shared_color(m, "sigma_s", Spectrum::color)?
                .map_or(scattering, |own| own * (1.0 - anisotropy));
            let absorption =
                painter.shared_color(m, "sigma_a", Spectrum::color)?.unwrap_or(absorption).max(DVec3::ZERO);
            let extinction = (reduced.max(DVec3::ZERO) + absorption).max(DVec3::splat(1e-12));
            // The albedo of a half-space (van de Hulst 1980).
            let s = (absorption / extinction).map(f64::sqrt).as_vec3();
            (
                under_coat(&((1.0 - s) * (1.0 - 0.139 * s) / (1.0 + 1.17 * s)).into(), ior, 0.0),
                (extinction * scale).recip(),
            )
        };
        let subsurface_radius =
            radius.map(|own| if own > 0.0 { own.min(limits::COORDINATE) } else { 0.0 }).as_vec3();
        self.roughened(Pbr { ior, subsurface: 1.0, subsurface_radius, ..smooth(&color) }, m, "", 0.0)
    }
}
