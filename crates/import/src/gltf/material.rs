//! glTF materials and their extensions, lowered to [`Pbr`].

use glam::{DVec3, DVec4, Vec3};
use louver_scene::error::{Result, Warnings, quoted};
use louver_scene::scene::{AlphaMode, Material, Pbr, Slot, TextureMap, limits};

use super::json::Json;
use super::texture::{Images, TextureUse};

/// The reflectance at normal incidence that goes with the default index of refraction.
const DEFAULT_REFLECTANCE: f32 = 0.04;

/// A material whose images have not been decoded yet.
pub struct Draft<'a> {
    name: &'a str,
    is_placeholder: bool,
    pub pbr: Pbr,
    pub textures: Vec<TextureUse<'a>>,
    /// The `TEXCOORD` sets that become a mesh's first and second coordinates.
    pub uv_sets: Vec<usize>,
}

fn share(owner: Json, key: &str, default: f64) -> f32 {
    owner.number_or(key, default).clamp(0.0, 1.0) as f32
}

pub fn color(owner: Json, key: &str, default: f64, most: f64) -> Vec3 {
    // A base colour has an alpha, and some exporters add one to the others.
    let numbers = match owner.list(key).map(|all| all.len()) {
        Ok(4) => DVec4::from(owner.numbers_or(key, [default; 4])).truncate(),
        _ => owner.numbers_or(key, [default; 3]).into(),
    };
    numbers.clamp(DVec3::ZERO, DVec3::splat(most)).as_vec3()
}

impl<'a> Draft<'a> {
    /// Without `json`, the specification's default material. One that `is_animated` may come to need any texture.
    pub fn read(json: Option<Json<'a>>, is_animated: bool, warnings: &mut Warnings) -> Result<Self> {
        let pbr = Pbr { metallic: 1.0, double_sided: false, culls_back: true, ..Pbr::default() };
        let mut draft =
            Self { name: "", is_placeholder: json.is_none(), pbr, textures: Vec::new(), uv_sets: Vec::new() };
        let Some(json) = json else { return Ok(draft) };
        draft.name = json.name();
        draft.pbr.double_sided = json.flag_or("doubleSided", false);
        draft.pbr.culls_back = !draft.pbr.double_sided;
        let mask = AlphaMode::Mask(json.number_or("alphaCutoff", 0.5).clamp(0.0, 2.0) as f32);
        let modes = [("OPAQUE", AlphaMode::Opaque), ("MASK", mask), ("BLEND", AlphaMode::Blend)];
        draft.pbr.alpha_mode =
            json.unless_flawed("alphaMode", |mode| mode.choice(&modes)).unwrap_or(AlphaMode::Opaque);
        draft.pbr.unlit = json.extension("KHR_materials_unlit").is_some();

        // The normal map comes first, since tangents follow the first set of coordinates.
        draft.pbr.normal_scale = draft.normal_map(json, "normalTexture", Slot::Normal);
        if let Some(glossy) = json.extension("KHR_materials_pbrSpecularGlossiness") {
            draft.specular_glossiness(glossy)?;
        } else {
            json.get("pbrMetallicRoughness").into_iter().for_each(|core| draft.metallic_roughness(core));
            draft.reflectance(json);
        }
        draft.emission(json)?;
        draft.glass(json);
        draft.layers(json);
        draft.film(json);
        draft.diffuse_transmission(json);
        if !is_animated || draft.pbr.unlit {
            draft.drop_idle_textures();
        }
        draft.choose_uv_sets(json, warnings);
        Ok(draft)
    }

    pub fn needs_tangents(&self) -> bool {
        let is_normal = |texture: &TextureUse| matches!(texture.slot, Slot::Normal | Slot::ClearcoatNormal);
        self.pbr.anisotropy > 0.0 || self.textures.iter().any(is_normal)
    }

    pub fn finish(&self, images: &Images) -> Material {
        let map = |texture: &TextureUse| {
            let second_uvs = self.uv_sets.get(1) == Some(&texture.uv_set);
            Some((texture.slot, TextureMap { second_uvs, ..texture.map(images)? }))
        };
        let mut pbr = Pbr { textures: self.textures.iter().filter_map(map).collect(), ..self.pbr.clone() };
        let is_lost =
            |slot| pbr.texture(slot).is_none() && self.textures.iter().any(|used| used.slot == slot);
        // These factors are mostly 1 beside a texture, and would turn the whole surface into a lamp or metal.
        let [emission, metallic] = [Slot::Emission, Slot::Metallic].map(|slot| f32::from(!is_lost(slot)));
        pbr.emission *= emission;
        pbr.metallic *= metallic;
        Material { is_placeholder: self.is_placeholder, ..Material::from(pbr).named(self.name) }
    }

    fn texture(&mut self, owner: Json<'a>, key: &str, slot: Slot, channel: u8) {
        self.textures.extend(owner.unless_flawed(key, |info| TextureUse::read(info, slot, channel)));
    }

    /// Returns its scale.
    fn normal_map(&mut self, owner: Json<'a>, key: &str, slot: Slot) -> f32 {
        self.texture(owner, key, slot, 0);
        owner.get(key).map_or(1.0, |info| info.number_or("scale", 1.0)).clamp(-1e6, 1e6) as f32
    }

    fn base(&mut self, owner: Json<'a>, factor: &str, texture: &str) {
        self.pbr.base_color = color(owner, factor, 1.0, 1.0);
        self.pbr.alpha = owner
            .list(factor)
            .ok()
            .and_then(|mut all| all.nth(3)?.number().ok())
            .unwrap_or(1.0)
            .clamp(0.0, 1.0) as f32;
        self.texture(owner, texture, Slot::BaseColor, 0);
        self.texture(owner, texture, Slot::Alpha, 3);
    }

    fn metallic_roughness(&mut self, json: Json<'a>) {
        self.base(json, "baseColorFactor", "baseColorTexture");
        self.pbr.metallic = share(json, "metallicFactor", 1.0);
        self.pbr.roughness = share(json, "roughnessFactor", 1.0);
        self.texture(json, "metallicRoughnessTexture", Slot::Roughness, 1);
        self.texture(json, "metallicRoughnessTexture", Slot::Metallic, 2);
    }

    /// A non-metal whose reflectance is tinted up to the specular colour.
    fn specular_glossiness(&mut self, json: Json<'a>) -> Result<()> {
        self.base(json, "diffuseFactor", "diffuseTexture");
        self.pbr.metallic = 0.0;
        self.pbr.specular_color = color(json, "specularFactor", 1.0, 1.0) / DEFAULT_REFLECTANCE;
        let glossiness = share(json, "glossinessFactor", 1.0);
        self.pbr.roughness = 1.0 - glossiness;
        if let Some(info) = json.get("specularGlossinessTexture") {
            self.pbr.roughness = 1.0;
            for (slot, channel) in [(Slot::SpecularColor, 0), (Slot::Roughness, 3)] {
                self.textures.push(TextureUse::read(info, slot, channel)?.with_glossiness(glossiness));
            }
        }
        Ok(())
    }

    fn reflectance(&mut self, material: Json<'a>) {
        if let Some(json) = material.extension("KHR_materials_ior") {
            // Zero stands for infinity.
            let ior = json.number_or("ior", 1.5);
            self.pbr.ior = if ior == 0.0 { 1000.0 } else { ior.clamp(0.01, 1000.0) as f32 };
        }
        if let Some(json) = material.extension("KHR_materials_specular") {
            self.pbr.specular = share(json, "specularFactor", 1.0);
            self.pbr.specular_color = color(json, "specularColorFactor", 1.0, limits::BRIGHTNESS);
            self.texture(json, "specularTexture", Slot::Specular, 3);
            self.texture(json, "specularColorTexture", Slot::SpecularColor, 0);
        }
    }

    fn emission(&mut self, material: Json<'a>) -> Result<()> {
        let strength = material.extension("KHR_materials_emissive_strength");
        let strength = strength.map_or(1.0, |json| json.number_or("emissiveStrength", 1.0)).max(0.0);
        let emission = color(material, "emissiveFactor", 0.0, limits::BRIGHTNESS).as_dvec3() * strength;
        self.pbr.emission = brightness(material, emission)?;
        self.texture(material, "emissiveTexture", Slot::Emission, 0);
        Ok(())
    }

    fn glass(&mut self, material: Json<'a>) {
        let Some(json) = material.extension("KHR_materials_transmission") else { return };
        self.pbr.transmission = share(json, "transmissionFactor", 0.0);
        self.texture(json, "transmissionTexture", Slot::Transmission, 0);
        // The thickness itself is for rasterisers: rays measure their own way.
        if let Some(json) = material.extension("KHR_materials_volume")
            && json.number_or("thicknessFactor", 0.0) > 0.0
        {
            self.pbr.solid = true;
            let dispersion = material.extension("KHR_materials_dispersion");
            let dispersion = dispersion.map_or(0.0, |json| json.number_or("dispersion", 0.0));
            self.pbr.dispersion = dispersion.clamp(0.0, limits::DISPERSION) as f32;
            if let Some(distance) =
                json.unless_flawed("attenuationDistance", Json::number).filter(|&far| far > 0.0)
            {
                self.pbr.absorption = Pbr::absorption_of(color(json, "attenuationColor", 1.0, 1.0), distance);
            }
        }
    }

    fn layers(&mut self, material: Json<'a>) {
        if let Some(json) = material.extension("KHR_materials_clearcoat") {
            self.pbr.clearcoat = share(json, "clearcoatFactor", 0.0);
            // The coat lies over the emission too.
            self.pbr.emission *= 1.0 - self.pbr.clearcoat * DEFAULT_REFLECTANCE;
            self.pbr.clearcoat_roughness = share(json, "clearcoatRoughnessFactor", 0.0);
            self.pbr.clearcoat_normal_scale =
                self.normal_map(json, "clearcoatNormalTexture", Slot::ClearcoatNormal);
            self.texture(json, "clearcoatTexture", Slot::Clearcoat, 0);
            self.texture(json, "clearcoatRoughnessTexture", Slot::ClearcoatRoughness, 1);
        }
        if let Some(json) = material.extension("KHR_materials_sheen") {
            self.pbr.sheen_color = color(json, "sheenColorFactor", 0.0, 1.0);
            self.pbr.sheen_roughness = share(json, "sheenRoughnessFactor", 0.0);
            self.texture(json, "sheenColorTexture", Slot::SheenColor, 0);
            self.texture(json, "sheenRoughnessTexture", Slot::SheenRoughness, 3);
        }
        if let Some(json) = material.extension("KHR_materials_anisotropy") {
            self.pbr.anisotropy = share(json, "anisotropyStrength", 0.0);
            self.pbr.anisotropy_rotation =
                (json.number_or("anisotropyRotation", 0.0) % std::f64::consts::TAU) as f32;
            self.texture(json, "anisotropyTexture", Slot::Anisotropy, 0);
        }
    }

    fn film(&mut self, material: Json<'a>) {
        let Some(json) = material.extension("KHR_materials_iridescence") else { return };
        let thickness = |key, default| json.number_or(key, default).clamp(0.0, 1e5) as f32;
        self.pbr.iridescence = share(json, "iridescenceFactor", 0.0);
        self.pbr.iridescence_ior = json.number_or("iridescenceIor", 1.3).clamp(1.0, 1000.0) as f32;
        self.pbr.iridescence_thickness = [
            thickness("iridescenceThicknessMinimum", 100.0),
            thickness("iridescenceThicknessMaximum", 400.0),
        ];
        self.texture(json, "iridescenceTexture", Slot::Iridescence, 0);
        self.texture(json, "iridescenceThicknessTexture", Slot::IridescenceThickness, 1);
    }

    fn diffuse_transmission(&mut self, material: Json<'a>) {
        let Some(json) = material.extension("KHR_materials_diffuse_transmission") else { return };
        self.pbr.diffuse_transmission = share(json, "diffuseTransmissionFactor", 0.0);
        self.pbr.diffuse_transmission_color = color(json, "diffuseTransmissionColorFactor", 1.0, 1.0);
        self.texture(json, "diffuseTransmissionTexture", Slot::DiffuseTransmission, 3);
        self.texture(json, "diffuseTransmissionColorTexture", Slot::DiffuseTransmissionColor, 0);
    }

    /// A texture that changes nothing is not worth decoding.
    fn drop_idle_textures(&mut self) {
        let pbr = &self.pbr;
        self.textures.retain(|texture| match texture.slot {
            Slot::BaseColor => true,
            Slot::Alpha => pbr.alpha_mode != AlphaMode::Opaque,
            _ if pbr.unlit => false,
            Slot::Normal => true,
            Slot::Metallic => pbr.metallic > 0.0,
            Slot::Roughness => pbr.roughness > 0.0,
            Slot::Specular | Slot::SpecularColor => pbr.specular > 0.0,
            Slot::Anisotropy => pbr.anisotropy > 0.0,
            Slot::Transmission => pbr.transmission > 0.0,
            Slot::Clearcoat | Slot::ClearcoatRoughness | Slot::ClearcoatNormal => pbr.clearcoat > 0.0,
            Slot::SheenColor | Slot::SheenRoughness => pbr.sheen_color != Vec3::ZERO,
            Slot::Emission => pbr.emission != Vec3::ZERO,
            Slot::DiffuseTransmission | Slot::DiffuseTransmissionColor => pbr.diffuse_transmission > 0.0,
            Slot::Iridescence | Slot::IridescenceThickness => pbr.iridescence > 0.0,
            Slot::Subsurface => pbr.subsurface > 0.0,
        });
        if pbr.unlit {
            self.pbr.emission = Vec3::ZERO;
        }
    }

    fn choose_uv_sets(&mut self, json: Json, warnings: &mut Warnings) {
        for texture in &self.textures {
            if self.uv_sets.len() < 2 && !self.uv_sets.contains(&texture.uv_set) {
                self.uv_sets.push(texture.uv_set);
            } else if !self.uv_sets.contains(&texture.uv_set) {
                warnings.add(format_args!(
                    "{}: the material {} uses more than two sets of texture coordinates; the first stands in for the others",
                    json.path().display(),
                    quoted(self.name)
                ));
            }
        }
        if self.uv_sets.is_empty() && self.pbr.anisotropy > 0.0 {
            self.uv_sets.push(0);
        }
    }
}

/// Refuses light that is past the limit.
pub fn brightness(owner: Json, light: DVec3) -> Result<Vec3> {
    if light.max_element() > limits::BRIGHTNESS {
        return Err(owner.error(format_args!("its brightness is past the limit of {:e}", limits::BRIGHTNESS)));
    }
    Ok(light.as_vec3())
}
