//! The material of the Whitted integrator. docs/scene-format.md gives the model.

use glam::Vec3;

use super::{AlphaMode, Pbr, Slot, TextureMap};

#[derive(Clone, Debug)]
pub struct Phong {
    pub color: Vec3,
    /// Multiplies `color`.
    pub texture: Option<TextureMap>,
    pub ambient: f32,
    pub diffuse: f32,
    pub specular: Vec3,
    pub shininess: f32,
    pub reflect: Vec3,
    pub transmit: Vec3,
    pub ior: f32,
    pub emission: Vec3,
}

impl Phong {
    /// White, with every coefficient zero.
    pub const BLANK: Self = Self {
        color: Vec3::ONE,
        texture: None,
        ambient: 0.0,
        diffuse: 0.0,
        specular: Vec3::ZERO,
        shininess: 0.0,
        reflect: Vec3::ZERO,
        transmit: Vec3::ZERO,
        ior: 1.0,
        emission: Vec3::ZERO,
    };

    /// The roughness whose highlight is as wide as that of Phong's exponent (Walter et al. 2007, with the
    /// angle measured from the mirror direction).
    pub fn roughness_of(shininess: f32) -> f32 {
        (1.0 / (2.0 * shininess + 1.0)).sqrt().sqrt()
    }

    pub fn like(pbr: &Pbr) -> Self {
        // A factor whose texture is dropped would apply in full everywhere.
        let unless_mapped =
            |slot, value: f32, typical| if pbr.texture(slot).is_some() { typical } else { value };
        let metallic = unless_mapped(Slot::Metallic, pbr.metallic, 0.0);
        let roughness = unless_mapped(Slot::Roughness, pbr.roughness, pbr.roughness / 2.0).max(0.05);
        let opacity = if pbr.alpha_mode == AlphaMode::Blend { pbr.alpha } else { 1.0 };
        let (polish, glass) = ((1.0 - 2.0 * roughness).max(0.0), pbr.transmission * (1.0 - metallic));
        let mirror = metallic * polish;
        let gloss =
            Vec3::splat(pbr.specular * 0.5).lerp(pbr.base_color, metallic) * (1.0 - roughness).powi(2);
        Self {
            color: pbr.base_color,
            texture: pbr.texture(Slot::BaseColor).filter(|map| map.mapping.is_none()).cloned(),
            ambient: 0.0,
            diffuse: (1.0 - mirror - glass) * opacity,
            specular: gloss * opacity,
            shininess: (roughness.powi(-4) - 1.0) / 2.0,
            reflect: if glass > 0.0 { Vec3::ONE } else { pbr.base_color * mirror * opacity },
            transmit: pbr.base_color * glass * opacity + (1.0 - opacity),
            ior: if glass > 0.0 && pbr.solid { pbr.ior } else { 1.0 },
            emission: pbr.emission * unless_mapped(Slot::Emission, 1.0, 0.0),
        }
    }

    pub fn to_pbr(&self) -> Pbr {
        let matte = (self.color * self.diffuse).min(Vec3::ONE);
        let (mirror, clear) = (self.reflect.max_element(), self.transmit.max_element());
        let shiny = self.specular != Vec3::ZERO;
        let plain = Pbr {
            base_color: matte,
            roughness: Self::roughness_of(self.shininess),
            specular: f32::from(shiny),
            emission: self.emission,
            textures: self.texture.iter().map(|map| (Slot::BaseColor, map.clone())).collect(),
            ..Pbr::default()
        };
        // The share of the surface that is glass or metal, and the colour that keeps the sum the same.
        let mixed = |strength: f32, color: Vec3| {
            (strength / (strength + matte.max_element()), (matte + color).min(Vec3::ONE))
        };
        if clear > 0.0 {
            let (transmission, base_color) = mixed(clear, self.transmit);
            let (ior, solid) = (self.ior, self.ior != 1.0);
            Pbr { base_color, transmission, ior, solid, roughness: 0.0, specular: 1.0, ..plain }
        } else if mirror > 0.0 {
            let (metallic, base_color) = mixed(mirror, self.reflect);
            Pbr { base_color, metallic, roughness: 0.0, ..plain }
        } else {
            plain
        }
    }
}
