//! An MTL definition, as a material for each integrator.

use glam::Vec3;

use crate::scene::{AlphaMode, Material, Pbr, Phong, Slot, TextureMap};

#[derive(Default)]
pub struct Definition {
    /// Blender gives some statements a meaning of its own.
    pub from_blender: bool,
    pub ambient: Vec3,
    pub diffuse: Option<Vec3>,
    pub specular: Option<Vec3>,
    pub emission: Vec3,
    pub filter: Option<Vec3>,
    pub shininess: Option<f32>,
    pub ior: Option<f32>,
    pub dissolve: Option<f32>,
    pub transparency: f32,
    pub illumination: Option<u32>,
    pub roughness: Option<f32>,
    pub metallic: Option<f32>,
    /// The rest of the PBR extension, and the textures.
    pub extras: Pbr,
}

impl Definition {
    pub fn lower(&self) -> Material {
        Material { name: String::new(), phong: self.phong(), pbr: self.pbr() }
    }

    fn texture(&self) -> Option<&TextureMap> {
        self.extras.texture(Slot::BaseColor)
    }

    fn color(&self) -> Vec3 {
        self.diffuse.unwrap_or(if self.texture().is_some() {
            Vec3::ONE
        } else {
            Material::clay().phong.color
        })
    }

    fn opacity(&self) -> f32 {
        // `Tr 1` would be invisible; the exporters that write it mean `d 1`.
        self.dissolve.unwrap_or(if self.transparency < 1.0 { 1.0 - self.transparency } else { 1.0 }).min(1.0)
    }

    fn has_highlight(&self) -> bool {
        self.illumination.is_none_or(|model| model >= 2)
    }

    fn mirrors(&self) -> bool {
        matches!(self.illumination, Some(3 | 5))
    }

    /// The share that is glass, its colour, and its index of refraction.
    fn glass(&self) -> Option<(f32, Vec3, f32)> {
        let opacity = self.opacity();
        let refracts = matches!(self.illumination, Some(6 | 7))
            || (matches!(self.illumination, Some(4 | 9)) && opacity < 1.0);
        refracts.then_some((
            if opacity < 1.0 { 1.0 - opacity } else { 1.0 },
            self.filter.filter(|filter| filter.max_element() > 0.0).unwrap_or(Vec3::ONE).min(Vec3::ONE),
            self.ior.filter(|&ior| ior > 0.0).unwrap_or(1.5).clamp(0.01, 100.0),
        ))
    }

    fn phong(&self) -> Phong {
        let (specular, shininess) = (self.specular.unwrap_or_default(), self.shininess.unwrap_or(0.0));
        let mut phong = Phong {
            color: self.color(),
            texture: self.texture().cloned(),
            diffuse: self.opacity(),
            shininess,
            transmit: Vec3::splat(1.0 - self.opacity()),
            emission: self.emission,
            ..Phong::BLANK
        };
        if self.has_highlight() {
            // Phong's lobe is not normalised, so a broad one at full strength would wash the colour out.
            phong.specular = specular * (shininess / 100.0).min(1.0);
        }
        if let Some((share, color, ior)) = self.glass() {
            (phong.transmit, phong.ior, phong.reflect) = (color * share, ior, Vec3::ONE);
        } else if self.mirrors() {
            phong.reflect = specular.min(Vec3::ONE);
        }
        phong
    }

    fn pbr(&self) -> Pbr {
        let mut pbr =
            Pbr { base_color: self.color().min(Vec3::ONE), alpha: self.opacity(), ..self.extras.clone() };
        let is_mapped = |slot| self.extras.texture(slot).is_some();
        let is_physical = self.roughness.or(self.metallic).is_some()
            || is_mapped(Slot::Roughness)
            || is_mapped(Slot::Metallic);
        if self.emission != Vec3::ZERO {
            pbr.emission = self.emission;
        }
        // Many exporters write `Ni 1` to say nothing.
        pbr.ior = self.ior.filter(|&ior| ior > 1.0).map_or(pbr.ior, |ior| ior.min(100.0));

        // `Ks 0.5` is what exporters write for a common non-metal.
        let usual = if is_physical || is_mapped(Slot::SpecularColor) { 0.5 } else { 0.0 };
        let specular = self.specular.unwrap_or(Vec3::splat(usual)).min(Vec3::ONE);
        let strength = if self.has_highlight() || is_physical { specular.max_element() } else { 0.0 };
        pbr.specular = (2.0 * strength).min(1.0);
        if strength > 0.0 {
            pbr.specular_color = specular.map(|channel| channel / strength);
        }

        let shininess = self.shininess.unwrap_or(0.0);
        if self.from_blender {
            pbr.roughness = 1.0 - (shininess / 1000.0).min(1.0).sqrt();
            if matches!(self.illumination, Some(3 | 6)) {
                pbr.metallic = self.ambient.x.min(1.0);
            }
            pbr.transmission = self.filter.filter(|_| is_physical).map_or(0.0, |filter| filter.x.min(1.0));
            pbr.solid = pbr.transmission > 0.0;
        } else if let Some((share, color, ior)) = self.glass() {
            let base_color = pbr.base_color.lerp(color, share);
            pbr = Pbr {
                base_color,
                transmission: share,
                ior,
                solid: ior != 1.0,
                alpha: 1.0,
                roughness: 0.0,
                ..pbr
            };
            (pbr.specular, pbr.specular_color) = (1.0, Vec3::ONE);
        } else if self.mirrors() && strength > 0.0 && !is_physical {
            pbr.metallic = strength / (strength + pbr.base_color.max_element());
            (pbr.base_color, pbr.roughness) = ((pbr.base_color + specular).min(Vec3::ONE), 0.0);
        } else {
            pbr.roughness = Phong::roughness_of(shininess);
        }

        // Exporters leave any number, often 0, beside a map that is meant to replace it.
        pbr.roughness =
            if is_mapped(Slot::Roughness) { 1.0 } else { self.roughness.unwrap_or(pbr.roughness) };
        pbr.metallic = if is_mapped(Slot::Metallic) { 1.0 } else { self.metallic.unwrap_or(pbr.metallic) };
        if pbr.alpha < 1.0 || is_mapped(Slot::Alpha) {
            pbr.alpha_mode = AlphaMode::Blend;
        }
        pbr
    }
}
