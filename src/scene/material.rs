//! The materials of a scene that is built in memory.

use glam::Vec3;
use louver_scene::scene::{self as description, AlphaMode, Hair, Pbr, Slot, TextureMap, limits};

use super::{Medium, Texture};

/// glTF's metallic-roughness model with its layers, under the names of a TOML scene's `pbr` material. Colours are
/// linear. Each value is from 0 to 1 unless it says more. The default is white, rough and opaque.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// For profiles and errors.
    pub name: String,
    /// Of diffuse reflection, of a metal, and of what glass lets through.
    pub base_color: [f32; 3],
    /// The share of rays that the surface stops.
    pub alpha: f32,
    /// If given, the surface is whole where the alpha reaches this, and absent elsewhere.
    pub alpha_cutoff: Option<f32>,
    /// The share that is metal.
    pub metallic: f32,
    /// 0 is a mirror.
    pub roughness: f32,
    /// The index of refraction, from 0.01 to 1000.
    pub ior: f32,
    /// Scales the reflection of a non-metal.
    pub specular: f32,
    /// Tints that reflection. It may pass 1.
    pub specular_color: [f32; 3],
    /// Roughens along the tangent.
    pub anisotropy: f32,
    /// In degrees, from the tangent towards the bitangent.
    pub anisotropy_rotation: f32,
    /// The share that is glass.
    pub transmission: f32,
    /// Whether the surface bounds a volume that bends and absorbs light. If not, it is a thin sheet.
    pub solid: bool,
    /// Inside a solid, for each unit of length. It may pass 1.
    pub absorption: [f32; 3],
    /// How far a solid parts colours: 20 over its Abbe number, up to 20.
    pub dispersion: f32,
    /// Where solids overlap, the one with the highest fills the space. It may pass 1.
    pub priority: u32,
    /// What fills it. That makes it a solid.
    pub medium: Option<Medium>,
    /// If so, it is no surface at all, but only the edge of that medium.
    pub is_boundary: bool,
    /// The share of the diffuse base that lets light through.
    pub diffuse_transmission: f32,
    /// The colour of that light.
    pub diffuse_transmission_color: [f32; 3],
    /// The share of the diffuse base in which light wanders beneath the surface.
    pub subsurface: f32,
    /// Its mean free path there, in the scene's units. It may pass 1.
    pub subsurface_radius: [f32; 3],
    /// The share of the surface that has a thin film.
    pub iridescence: f32,
    /// The film's index of refraction, from 1 to 1000.
    pub iridescence_ior: f32,
    /// In nanometres, where its texture is 0, and where that is 1 or absent.
    pub iridescence_thickness: [f32; 2],
    /// If so, it scatters as fibres do: only the base colour, the roughness, the index and the next two count.
    pub is_hair: bool,
    /// Around a fibre.
    pub radial_roughness: f32,
    /// Of a fibre's scales, in degrees within ±45.
    pub tilt: f32,
    /// The strength of a varnish.
    pub clearcoat: f32,
    /// Its roughness.
    pub clearcoat_roughness: f32,
    /// Of cloth's glow at grazing angles.
    pub sheen_color: [f32; 3],
    /// Its roughness.
    pub sheen_roughness: f32,
    /// Radiance. It may pass 1.
    pub emission: [f32; 3],
    /// Whether the back emits too.
    pub double_sided: bool,
    /// Shows the base colour, whatever the light.
    pub unlit: bool,
    /// Multiplies the slopes of a normal map. It may be any number.
    pub normal_scale: f32,
    /// Likewise for the varnish.
    pub clearcoat_normal_scale: f32,
    /// Each multiplies the value of its slot. The last for a slot counts.
    pub textures: Vec<(Slot, Texture)>,
}

impl Default for Material {
    fn default() -> Self {
        let pbr = Pbr::default();
        Self {
            name: String::new(),
            base_color: pbr.base_color.into(),
            alpha: pbr.alpha,
            alpha_cutoff: None,
            metallic: pbr.metallic,
            roughness: pbr.roughness,
            ior: pbr.ior,
            specular: pbr.specular,
            specular_color: pbr.specular_color.into(),
            anisotropy: pbr.anisotropy,
            anisotropy_rotation: pbr.anisotropy_rotation,
            transmission: pbr.transmission,
            solid: pbr.solid,
            absorption: pbr.absorption.into(),
            dispersion: pbr.dispersion,
            priority: pbr.priority,
            medium: None,
            is_boundary: false,
            diffuse_transmission: pbr.diffuse_transmission,
            diffuse_transmission_color: pbr.diffuse_transmission_color.into(),
            subsurface: pbr.subsurface,
            subsurface_radius: pbr.subsurface_radius.into(),
            iridescence: pbr.iridescence,
            iridescence_ior: pbr.iridescence_ior,
            iridescence_thickness: pbr.iridescence_thickness,
            is_hair: false,
            radial_roughness: Hair::default().radial_roughness,
            tilt: Hair::default().tilt,
            clearcoat: pbr.clearcoat,
            clearcoat_roughness: pbr.clearcoat_roughness,
            sheen_color: pbr.sheen_color.into(),
            sheen_roughness: pbr.sheen_roughness,
            emission: pbr.emission.into(),
            double_sided: pbr.double_sided,
            unlit: pbr.unlit,
            normal_scale: pbr.normal_scale,
            clearcoat_normal_scale: pbr.clearcoat_normal_scale,
            textures: Vec::new(),
        }
    }
}

impl Material {
    /// The eumelanin of brown hair.
    pub const BROWN: f32 = Hair::EUMELANIN;

    /// Purely diffuse.
    pub fn matte(base_color: [f32; 3]) -> Self {
        Self { base_color, specular: 0.0, ..Self::default() }
    }

    /// Diffuse under a highlight.
    pub fn plastic(base_color: [f32; 3], roughness: f32) -> Self {
        Self { base_color, roughness, ..Self::default() }
    }

    /// All metal.
    pub fn metal(base_color: [f32; 3], roughness: f32) -> Self {
        Self { base_color, roughness, metallic: 1.0, ..Self::default() }
    }

    /// Clear, smooth and solid.
    pub fn glass(ior: f32) -> Self {
        Self { ior, roughness: 0.0, transmission: 1.0, solid: true, ..Self::default() }
    }

    /// Hair with these concentrations of its dark and its red pigment. Of the first, 0.3 is blond, 1.3 brown and 8 black.
    pub fn hair(eumelanin: f32, pheomelanin: f32) -> Self {
        let (hair, Pbr { roughness, ior, .. }) = (Hair::default(), Hair::default().material());
        let base_color = hair.color_of(Hair::absorption_of(eumelanin, pheomelanin)).into();
        Self { base_color, roughness, ior, is_hair: true, ..Self::default() }
    }

    /// No surface, around a `medium`.
    pub fn boundary(medium: Medium) -> Self {
        Self { medium: Some(medium), is_boundary: true, ..Self::default() }
    }

    /// A lamp that reflects nothing.
    pub fn emitter(emission: [f32; 3]) -> Self {
        Self { emission, ..Self::matte([0.0; 3]) }
    }

    /// The [`Self::absorption`] that turns white into `color` over `distance`.
    pub fn absorption_of(color: [f32; 3], distance: f64) -> [f32; 3] {
        Pbr::absorption_of(color.into(), distance).into()
    }

    /// Says why no scene would take it.
    pub fn check(&self) -> Result<(), String> {
        self.lower().map(drop)
    }

    pub(super) fn lower(&self) -> Result<description::Material, String> {
        let within = |name: &str, value: f32, [least, most]: [f32; 2]| match (least..=most).contains(&value) {
            true => Ok(value),
            false => Err(format!("`{name}` must be from {least} to {most}, not {value}")),
        };
        let color = |name: &str, color: [f32; 3], most: f32| {
            color
                .into_iter()
                .try_for_each(|value| within(name, value, [0.0, most]).map(drop))
                .map(|()| Vec3::from(color))
        };
        let share = |name: &str, value: f32| within(name, value, [0.0, 1.0]);
        let brightest = limits::BRIGHTNESS as f32;

        let interior = self.medium.as_ref().map(Medium::lower).transpose()?;
        if self.is_boundary {
            return Ok(description::Material::from(Pbr {
                priority: self.priority,
                ..Pbr::boundary(interior)
            })
            .named(&self.name));
        }
        let hair = Hair {
            radial_roughness: share("radial_roughness", self.radial_roughness)?,
            tilt: within("tilt", self.tilt, [-Hair::MOST_TILT, Hair::MOST_TILT])?,
        };
        let thickness =
            |end: usize| within("iridescence_thickness", self.iridescence_thickness[end], [0.0, 1e5]);
        let mut textures = Vec::new();
        for (slot, texture) in &self.textures {
            textures.retain(|(own, _)| own != slot);
            textures.push((*slot, TextureMap::for_slot(*slot, texture.picture.clone())));
        }
        let is_blended = self.alpha < 1.0 || textures.iter().any(|(slot, _)| *slot == Slot::Alpha);
        let pbr = Pbr {
            base_color: color("base_color", self.base_color, 1.0)?,
            alpha: share("alpha", self.alpha)?,
            alpha_mode: match self.alpha_cutoff {
                Some(cutoff) => AlphaMode::Mask(share("alpha_cutoff", cutoff)?),
                None if is_blended => AlphaMode::Blend,
                None => AlphaMode::Opaque,
            },
            metallic: share("metallic", self.metallic)?,
            roughness: share("roughness", self.roughness)?,
            ior: within("ior", self.ior, [0.01, 1000.0])?,
            specular: share("specular", self.specular)?,
            specular_color: color("specular_color", self.specular_color, brightest)?,
            anisotropy: share("anisotropy", self.anisotropy)?,
            anisotropy_rotation: within("anisotropy_rotation", self.anisotropy_rotation, [-1e6, 1e6])?
                .to_radians(),
            transmission: share("transmission", self.transmission)?,
            solid: self.solid || interior.is_some(),
            interior,
            diffuse_transmission: share("diffuse_transmission", self.diffuse_transmission)?,
            diffuse_transmission_color: color(
                "diffuse_transmission_color",
                self.diffuse_transmission_color,
                1.0,
            )?,
            subsurface: share("subsurface", self.subsurface)?,
            subsurface_radius: color("subsurface_radius", self.subsurface_radius, limits::COORDINATE as f32)?,
            iridescence: share("iridescence", self.iridescence)?,
            iridescence_ior: within("iridescence_ior", self.iridescence_ior, [1.0, 1000.0])?,
            iridescence_thickness: [thickness(0)?, thickness(1)?],
            hair: self.is_hair.then_some(hair),
            absorption: color("absorption", self.absorption, brightest)?,
            dispersion: within("dispersion", self.dispersion, [0.0, limits::DISPERSION as f32])?,
            priority: self.priority,
            clearcoat: share("clearcoat", self.clearcoat)?,
            clearcoat_roughness: share("clearcoat_roughness", self.clearcoat_roughness)?,
            sheen_color: color("sheen_color", self.sheen_color, 1.0)?,
            sheen_roughness: share("sheen_roughness", self.sheen_roughness)?,
            emission: color("emission", self.emission, brightest)?,
            double_sided: self.double_sided,
            unlit: self.unlit,
            normal_scale: within("normal_scale", self.normal_scale, [-1e6, 1e6])?,
            clearcoat_normal_scale: within(
                "clearcoat_normal_scale",
                self.clearcoat_normal_scale,
                [-1e6, 1e6],
            )?,
            textures,
            ..Pbr::default()
        };
        Ok(description::Material::from(pbr).named(&self.name))
    }
}
