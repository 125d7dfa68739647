//! The material of the path tracer: glTF's metallic-roughness model with its layers.

use std::sync::Arc;

use glam::{DAffine3, Vec3};

use super::{Hair, TextureMap};
use crate::scene::Medium;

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
    /// What a solid holds.
    pub interior: Option<Arc<Medium>>,
    /// Whether it is only the edge of that: see [`Self::boundary`].
    pub is_boundary: bool,
    /// The share of the diffuse base that lets light through, and the colour of that.
    pub diffuse_transmission: f32,
    pub diffuse_transmission_color: Vec3,
    /// The share of the rest in which light wanders beneath the surface, and its mean free path there.
    pub subsurface: f32,
    pub subsurface_radius: Vec3,
    /// The share of the surface that has a thin film, and its index, which is at least 1.
    pub iridescence: f32,
    pub iridescence_ior: f32,
    /// In nanometres, where its texture is 0 and where it is 1 or absent.
    pub iridescence_thickness: [f32; 2],
    /// If so, only the base colour, the roughness, the index, the alpha and the emission count besides.
    pub hair: Option<Hair>,
    /// If so, only the alpha, the emission and the interior count besides.
    pub mix: Option<Arc<Mix>>,
    /// A texture with a mapping whose first channel tilts the normal, and the height at which that is 1.
    pub heights: Option<(TextureMap, f32)>,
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

/// Each ray meets one of two materials.
#[derive(Clone, Debug)]
pub struct Mix {
    pub choices: [Pbr; 2],
    /// The share of the second, and what multiplies that.
    pub amount: f32,
    pub map: Option<TextureMap>,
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
    DiffuseTransmission,
    DiffuseTransmissionColor,
    Subsurface,
    Iridescence,
    /// From the first of the two thicknesses to the second.
    IridescenceThickness,
}

impl Slot {
    /// As a TOML scene has them.
    pub const NAMES: [(&'static str, Self); 20] = [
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
        ("diffuse_transmission", Self::DiffuseTransmission),
        ("diffuse_transmission_color", Self::DiffuseTransmissionColor),
        ("subsurface", Self::Subsurface),
        ("iridescence", Self::Iridescence),
        ("iridescence_thickness", Self::IridescenceThickness),
    ];

    pub fn is_color(self) -> bool {
        matches!(
            self,
            Self::BaseColor
                | Self::SpecularColor
                | Self::SheenColor
                | Self::Emission
                | Self::DiffuseTransmissionColor
        )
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
            interior: None,
            is_boundary: false,
            diffuse_transmission: 0.0,
            diffuse_transmission_color: Vec3::ONE,
            subsurface: 0.0,
            subsurface_radius: Vec3::new(0.05, 0.01, 0.005),
            iridescence: 0.0,
            iridescence_ior: 1.3,
            iridescence_thickness: [100.0, 400.0],
            hair: None,
            mix: None,
            heights: None,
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
    /// No surface at all, but the edge of a medium. With none, it makes a hole in the medium around it.
    pub fn boundary(interior: Option<Arc<Medium>>) -> Self {
        let clear = Self {
            transmission: 1.0,
            solid: true,
            roughness: 0.0,
            specular: 0.0,
            ior: 1.0,
            ..Self::default()
        };
        Self { interior, is_boundary: true, has_relative_ior: true, ..clear }
    }

    /// Visits it, and all that it is a mix of.
    pub fn for_each_choice(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        visit(self);
        let choices = self.mix.iter_mut().flat_map(|mix| &mut Arc::make_mut(mix).choices);
        choices.for_each(|choice| choice.for_each_choice(visit));
    }

    /// Whether [`Self::move_by`] could change it.
    pub fn has_place(&self) -> bool {
        let is_mapped = self.textures.iter().any(|(_, map)| map.mapping.is_some());
        is_mapped || self.interior.is_some() || self.mix.is_some() || self.heights.is_some()
    }

    /// Takes its grids and its mappings along with a scene that `transform` moves.
    pub fn move_by(&mut self, transform: &DAffine3) {
        self.for_each_choice(&mut |Self { textures, heights, mix, interior, .. }| {
            let amount = mix.iter_mut().flat_map(|mix| &mut Arc::make_mut(mix).map);
            let maps = textures.iter_mut().map(|(_, map)| map).chain(heights.iter_mut().map(|(map, _)| map));
            maps.chain(amount).for_each(|map| map.move_by(transform));
            interior
                .iter_mut()
                .filter(|medium| !medium.is_volume)
                .for_each(|medium| *medium = medium.moved(transform).into());
        });
    }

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
            Slot::DiffuseTransmission => self.diffuse_transmission,
            Slot::DiffuseTransmissionColor => return self.diffuse_transmission_color,
            Slot::Subsurface => self.subsurface,
            Slot::Iridescence => self.iridescence,
            Slot::Normal | Slot::ClearcoatNormal | Slot::IridescenceThickness => 1.0,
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
            Slot::DiffuseTransmission => self.diffuse_transmission = value.x,
            Slot::DiffuseTransmissionColor => self.diffuse_transmission_color = value,
            Slot::Subsurface => self.subsurface = value.x,
            Slot::Iridescence => self.iridescence = value.x,
            Slot::Normal | Slot::ClearcoatNormal | Slot::IridescenceThickness => {}
        }
    }

    pub fn texture(&self, slot: Slot) -> Option<&TextureMap> {
        self.textures.iter().find(|(own, _)| *own == slot).map(|(_, map)| map)
    }
}
