//! The materials that only version 3 has, and what stands in for unknown ones.

use glam::Vec3;
use louver_scene::error::{Result, quoted};
use louver_scene::scene::{Pbr, Slot};

use super::{Materials, add_transmission, matte, reflectance_at, smooth, translucent};
use crate::pbrt::paint::Paint;
use crate::pbrt::statement::Statement;

impl Materials<'_, '_> {
    pub(super) fn lower_version_3(&mut self, kind: &str, m: &Statement) -> Result<Pbr> {
        let painter = &mut self.painter;
        Ok(match kind {
            "matte" => {
                if m.get("sigma").is_some_and(|sigma| sigma.numbers != [0.0]) {
                    painter
                        .context
                        .warn(&m.place, "rough matte surfaces (`sigma`) are rendered as Lambertian");
                }
                matte(&painter.color(m, "Kd", 0.5)?)
            }
            "plastic" => self.plastic(m)?,
            "uber" => self.uber(m)?,
            "substrate" => {
                let mut pbr = smooth(&painter.color(m, "Kd", 0.5)?);
                let tint = painter.color(m, "Ks", 0.5)?.times(&reflectance_at(pbr.ior).recip().into());
                tint.apply(&mut pbr, Slot::SpecularColor, 100.0);
                self.roughened(pbr, m, "", 0.1)?
            }
            "metal" => self.conductor(m, 0.01)?,
            "mirror" => Pbr { metallic: 1.0, ..smooth(&painter.color(m, "Kr", 0.9)?) },
            "glass" => {
                let [through, tint] = [painter.color(m, "Kt", 1.0)?, painter.color(m, "Kr", 1.0)?];
                let mut pbr = self.glass(m, &["eta", "index"], &through)?;
                tint.apply(&mut pbr, Slot::SpecularColor, 1.0);
                self.roughened(pbr, m, "", 0.0)?
            }
            "translucent" => {
                let color = painter.color(m, "Kd", 0.25)?;
                m.pass_over(&["Ks", "roughness", "remaproughness"]);
                translucent(
                    &color.times(&painter.color(m, "reflect", 0.5)?),
                    &color.times(&painter.color(m, "transmit", 0.5)?),
                )
            }
            "disney" => self.disney(m)?,
            _ => {
                let name = ["reflectance", "Kd", "color"].into_iter().find(|name| m.get(name).is_some());
                let color = name.map_or(Ok(0.5.into()), |name| painter.color(m, name, 0.5))?;
                painter.context.warn(
                    &m.place,
                    format_args!("the material {} is replaced by a diffuse one", quoted(kind)),
                );
                m.pass_over_all();
                matte(&color)
            }
        })
    }

    fn plastic(&mut self, m: &Statement) -> Result<Pbr> {
        let mut pbr = smooth(&self.painter.color(m, "Kd", 0.25)?);
        let gloss = self.painter.color(m, "Ks", 0.25)?;
        gloss.map(|color| Vec3::splat(color.max_element())).apply(&mut pbr, Slot::Specular, 1.0);
        pbr.specular_color = Some(gloss.mean() / gloss.mean().max_element())
            .filter(|tint| tint.is_finite())
            .map_or(Vec3::ONE, |tint| tint.clamp(Vec3::ZERO, Vec3::ONE));
        self.roughened(pbr, m, "", 0.1)
    }

    fn uber(&mut self, m: &Statement) -> Result<Pbr> {
        let mut pbr = Pbr { ior: self.ior(m, &["eta", "index"], 1.5)?, ..self.plastic(m)? };
        let (mirror, clear) =
            (self.painter.color(m, "Kr", 0.0)?.mean().max_element(), self.painter.color(m, "Kt", 0.0)?);
        if mirror > Paint::of(&pbr, Slot::Specular).mean().x {
            Paint::from(mirror).apply(&mut pbr, Slot::Specular, 1.0);
            Paint::from(0.0).apply(&mut pbr, Slot::Roughness, 1.0);
        }
        if clear.constant() != Some(Vec3::ZERO) {
            add_transmission(&mut pbr, &clear);
            Paint::from(0.0).apply(&mut pbr, Slot::Roughness, 1.0);
            pbr.solid = true;
        }
        self.painter.color(m, "opacity", 1.0)?.apply(&mut pbr, Slot::Alpha, 1.0);
        Ok(pbr)
    }

    fn disney(&mut self, m: &Statement) -> Result<Pbr> {
        let mut pbr =
            Pbr { ior: self.ior(m, &["eta"], 1.5)?, ..smooth(&self.painter.color(m, "color", 0.5)?) };
        (pbr.solid, pbr.sheen_roughness) = (!m.flag("thin", false)?, 0.5);
        for (name, slot, default, scale) in [
            ("metallic", Slot::Metallic, 0.0, 1.0),
            ("roughness", Slot::Roughness, 0.5, 1.0),
            ("anisotropic", Slot::Anisotropy, 0.0, 0.5),
            ("spectrans", Slot::Transmission, 0.0, 1.0),
            ("clearcoat", Slot::Clearcoat, 0.0, 0.25),
            ("sheen", Slot::SheenColor, 0.0, 0.25),
        ] {
            self.painter.number(m, name, default)?.times(&Paint::from(scale)).apply(&mut pbr, slot, 1.0);
        }
        let gloss = self.painter.number(m, "clearcoatgloss", 1.0)?;
        gloss.map(|gloss| (0.1 - 0.099 * gloss).map(f32::sqrt)).apply(
            &mut pbr,
            Slot::ClearcoatRoughness,
            1.0,
        );
        m.pass_over(&["speculartint", "sheentint"]);
        Ok(pbr)
    }
}
