//! The material of the path tracer: glTF's metallic-roughness model with its layers.

use glam::Vec3;

use super::TextureMap;

/// Importers keep each value within the range given here; colours are within [0, 1] unless it says more.
#[derive(Clone, Debug)]
pub struct Pbr {
    pub base_color: Vec3,
    pub alpha: f32,
    pub alpha_mode: AlphaMode,
    pub metallic: f32,
    /// Perceptual: its square is the width of the GGX distribution.
    pub roughness: f32,
    /// From 0.01 to 1000.
    pub ior: f32,
    /// Scales the reflection of a non-metal, also of glass. With 0, an opaque one is purely diffuse.
    pub specular: f32,
    /// Tints that reflection at normal incidence. It may pass 1.
    pub specular_color: Vec3,
    /// Roughens along the tangent: the width there goes from `roughness²` at 0 to 1 at 1, by its square.
    pub anisotropy: f32,
    /// In radians, from the tangent towards the bitangent.
    pub anisotropy_rotation: f32,
    pub transmission: f32,
    /// Whether the surface bounds a volume that bends and absorbs light. If not, it is a thin sheet.
    pub solid: bool,
    /// Inside a solid, for each unit of length in the scene. Finite, and not negative.
    pub absorption: Vec3,
    /// Of a solid: 20 over its Abbe number, up to `limits::DISPERSION`.
    pub dispersion: f32,
    /// Where solids overlap, the one with the highest fills the space.
    pub priority: u32,
    /// Whether the index of a solid is over that of whatever lies outside it, and not over that of air.
    pub has_relative_ior: bool,
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    pub sheen_color: Vec3,
    pub sheen_roughness: f32,
    /// Radiance, up to `limits::BRIGHTNESS`.
    pub emission: Vec3,
    /// Whether the back emits too. Both sides always reflect.
    pub double_sided: bool,
    /// Whether the camera sees through the back, as glTF's viewers do.
    pub culls_back: bool,
    /// Whether it emits in full though its alpha is 0.
    pub shines_unseen: bool,
    /// Shows the base colour, whatever the light.
    pub unlit: bool,
    /// These scale the x and y of their normal maps.
    pub normal_scale: f32,
    pub clearcoat_normal_scale: f32,
    /// At most one for each slot.
    pub textures: Vec<(Slot, TextureMap)>,
}

/// What the product of `alpha`, its texture and the vertices' alpha does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    Opaque,
    /// The surface is absent where the product is below this.
    Mask(f32),
    /// The product is the share of rays that the surface stops.
    Blend,
}

/// What a texture multiplies. Colours take red, green and blue; numbers take the map's `channel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    BaseColor,
    Alpha,
    Metallic,
    Roughness,
    Specular,
    SpecularColor,
    /// As in glTF: red and green are a direction in tangent space, and blue multiplies the strength.
    Anisotropy,
    Transmission,
    Clearcoat,
    ClearcoatRoughness,
    SheenColor,
    SheenRoughness,
    Emission,
    /// In tangent space: +X is along rising u, and +Y along rising v.
    Normal,
    ClearcoatNormal,
}

impl Slot {
    /// As a TOML scene has them.
    pub const NAMES: [(&'static str, Self); 15] = [
        ("base_color", Self::BaseColor),
        ("alpha", Self::Alpha),
        ("metallic", Self::Metallic),
        ("roughness", Self::Roughness),
        ("specular", Self::Specular),
        ("specular_color", Self::SpecularColor),
        ("anisotropy", Self::Anisotropy),
        ("transmission", Self::Transmission),
        ("clearcoat", Self::Clearcoat),
        ("clearcoat_roughness", Self::ClearcoatRoughness),
        ("sheen_color", Self::SheenColor),
        ("sheen_roughness", Self::SheenRoughness),
        ("emission", Self::Emission),
        ("normal", Self::Normal),
        ("clearcoat_normal", Self::ClearcoatNormal),
    ];

    pub fn is_color(self) -> bool {
        matches!(self, Self::BaseColor | Self::SpecularColor | Self::SheenColor | Self::Emission)
    }
}

impl Default for Pbr {
    /// White, rough, opaque and not a metal.
    fn default() -> Self {
        Self {
            base_color: Vec3::ONE,
            alpha: 1.0,
            alpha_mode: AlphaMode::Opaque,
            metallic: 0.0,
            roughness: 1.0,
            ior: 1.5,
            specular: 1.0,
            specular_color: Vec3::ONE,
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            transmission: 0.0,
            solid: false,
            absorption: Vec3::ZERO,
            dispersion: 0.0,
            priority: 0,
            has_relative_ior: false,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            sheen_color: Vec3::ZERO,
            sheen_roughness: 0.0,
            emission: Vec3::ZERO,
            double_sided: true,
            culls_back: false,
            shines_unseen: false,
            unlit: false,
            normal_scale: 1.0,
            clearcoat_normal_scale: 1.0,
            textures: Vec::new(),
        }
    }
}

impl Pbr {
    /// The absorption that turns white light into `color` over `distance`.
    pub fn absorption_of(color: Vec3, distance: f64) -> Vec3 {
        color.map(|share| (f64::from(share.max(1e-30)).ln().abs() / distance).min(1e30) as f32)
    }

    /// Also sets the factor of the slot to 1, so that the texture alone gives the value.
    pub fn set_texture(&mut self, slot: Slot, map: TextureMap) {
        self.textures.retain(|(own, _)| *own != slot);
        self.textures.push((slot, map));
        self.set_factor(slot, Vec3::ONE);
    }

    /// A number fills all three components.
    pub fn factor(&self, slot: Slot) -> Vec3 {
        Vec3::splat(match slot {
            Slot::BaseColor => return self.base_color,
            Slot::SpecularColor => return self.specular_color,
            Slot::SheenColor => return self.sheen_color,
            Slot::Emission => return self.emission,
            Slot::Alpha => self.alpha,
            Slot::Metallic => self.metallic,
            Slot::Roughness => self.roughness,
            Slot::Specular => self.specular,
            Slot::Anisotropy => self.anisotropy,
            Slot::Transmission => self.transmission,
            Slot::Clearcoat => self.clearcoat,
            Slot::ClearcoatRoughness => self.clearcoat_roughness,
            Slot::SheenRoughness => self.sheen_roughness,
            Slot::Normal | Slot::ClearcoatNormal => 1.0,
        })
    }

    /// A number takes the first component.
    pub fn set_factor(&mut self, slot: Slot, value: Vec3) {
        match slot {
            Slot::BaseColor => self.base_color = value,
            Slot::Alpha => self.alpha = value.x,
            Slot::Metallic => self.metallic = value.x,
            Slot::Roughness => self.roughness = value.x,
            Slot::Specular => self.specular = value.x,
            Slot::SpecularColor => self.specular_color = value,
            Slot::Anisotropy => self.anisotropy = value.x,
            Slot::Transmission => self.transmission = value.x,
            Slot::Clearcoat => self.clearcoat = value.x,
            Slot::ClearcoatRoughness => self.clearcoat_roughness = value.x,
            Slot::SheenColor => self.sheen_color = value,
            Slot::SheenRoughness => self.sheen_roughness = value.x,
            Slot::Emission => self.emission = value,
            Slot::Normal | Slot::ClearcoatNormal => {}
        }
    }

    pub fn texture(&self, slot: Slot) -> Option<&TextureMap> {
        self.textures.iter().find(|(own, _)| *own == slot).map(|(_, map)| map)
    }
}
