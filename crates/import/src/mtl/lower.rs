//! An MTL definition, as a material for each integrator.

use std::sync::Arc;

use glam::Vec3;
use louver_scene::scene::{AlphaMode, Material, Pbr, Phong, Slot, TextureMap};

/// Those that give some statements a meaning of their own, and say who they are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Exporter {
    Blender,
    Max,
    #[default]
    Other,
}

impl Exporter {
    pub fn of(library: &str) -> Self {
        let known = [("# Blender", Self::Blender), ("# 3ds Max", Self::Max)];
        known
            .into_iter()
            .find(|(start, _)| library.trim_start().starts_with(start))
            .map_or(Self::Other, |(_, own)| own)
    }
}

#[derive(Default)]
pub struct Definition {
    pub exporter: Exporter,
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
    /// The alpha of the colour map, if that has holes.
    pub cut_out: Option<TextureMap>,
    /// The rest of the PBR extension, and the textures.
    pub extras: Pbr,
}

impl Definition {
    pub fn lower(&self) -> Material {
        Material { name: String::new(), phong: self.phong(), pbr: self.pbr(), is_placeholder: false }
    }

    fn texture(&self) -> Option<&TextureMap> {
        self.extras.texture(Slot::BaseColor)
    }

    fn color(&self) -> Vec3 {
        if self.texture().is_none() {
            return self.diffuse.unwrap_or(Material::clay().phong.color);
        }
        // In these programs a map takes the place of the colour, which Maya then writes as black.
        self.diffuse
            .filter(|&color| color != Vec3::ZERO && self.exporter == Exporter::Other)
            .unwrap_or(Vec3::ONE)
    }

    /// Exporters name the colour map here too, whether or not it has an alpha.
    fn alpha_map(&self) -> Option<&TextureMap> {
        let is_color_map =
            |map: &TextureMap| self.texture().is_some_and(|color| Arc::ptr_eq(&color.texture, &map.texture));
        self.extras.texture(Slot::Alpha).filter(|map| map.channel == 3 || !is_color_map(map))
    }

    fn opacity(&self) -> f32 {
        match (self.dissolve, self.filter) {
            (Some(0.0), _) if self.extras.texture(Slot::Alpha).is_some() => 1.0,
            (Some(dissolve), _) => dissolve.min(1.0),
            // `Tr 1` would be invisible; the exporters that write it mean `d 1`.
            (None, _) if self.transparency > 0.0 && self.transparency < 1.0 => 1.0 - self.transparency,
            // Maya writes no `d`, and its opacity as the filter.
            (None, Some(filter)) if self.illumination == Some(4) && filter != Vec3::ZERO => {
                (filter.element_sum() / 3.0).min(1.0)
            }
            _ => 1.0,
        }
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
        // Cinema 4D writes `illum 7` for every material.
        let looks_clear = self.ior.is_some_and(|ior| ior > 0.0 && ior != 1.0)
            || self.filter.is_some_and(|filter| filter != Vec3::ZERO && filter != Vec3::ONE)
            || (self.texture().is_none() && self.diffuse.is_none_or(|color| color == Vec3::ZERO));
        let refracts = (matches!(self.illumination, Some(6 | 7)) && looks_clear)
            || (matches!(self.illumination, Some(4 | 6 | 7 | 9)) && opacity < 1.0);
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
        let stated = self.specular.filter(|&color| color != Vec3::ZERO || !is_mapped(Slot::SpecularColor));
        let specular = stated.unwrap_or(Vec3::splat(usual)).min(Vec3::ONE);
        let strength = if self.has_highlight() || is_physical { specular.max_element() } else { 0.0 };
        pbr.specular = (2.0 * strength).min(1.0);
        if strength > 0.0 {
            pbr.specular_color = specular.map(|channel| channel / strength);
        }

        let shininess = self.shininess.unwrap_or(0.0);
        if self.exporter == Exporter::Blender {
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
        pbr.textures.retain(|(slot, _)| *slot != Slot::Alpha);
        pbr.textures.extend(self.alpha_map().or(self.cut_out.as_ref()).map(|map| (Slot::Alpha, map.clone())));
        if pbr.alpha < 1.0 || self.alpha_map().is_some() {
            pbr.alpha_mode = AlphaMode::Blend;
        } else if self.cut_out.is_some() {
            // Blending would open the seams of an atlas whose unused parts are clear.
            pbr.alpha_mode = AlphaMode::Mask(0.5);
        }
        pbr
    }
}
