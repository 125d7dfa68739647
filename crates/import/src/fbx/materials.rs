//! Lambert and Phong, and the physical materials of Maya, 3ds Max and Blender, which ufbx names alike.

use std::path::Path;

use glam::{Affine2, DVec3, Vec3, Vec4};
use louver_scene::error::Result;
use louver_scene::scene::{AlphaMode, Material, Pbr, Slot, TextureMap, Wrap, limits};
use ufbx::{MaterialMap, ShaderType};

use crate::assets::Assets;
use crate::heights;

#[derive(Clone)]
pub struct Dressed {
    pub material: Material,
    /// The name of the coordinates that its textures ask for, or empty.
    pub uv_set: String,
}

fn color(map: &MaterialMap, default: f32, most: f32) -> Vec3 {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let value = if map.value_components == 1 { DVec3::splat(x) } else { DVec3::new(x, y, z) }.as_vec3();
    if map.has_value && value.is_finite() {
        value.clamp(Vec3::ZERO, Vec3::splat(most))
    } else {
        Vec3::splat(default)
    }
}

fn share(map: &MaterialMap, default: f32) -> f32 {
    color(map, default, 1.0).element_sum() / 3.0
}

struct Reader<'a> {
    path: &'a Path,
    assets: &'a mut Assets,
    uv_set: String,
}

pub fn read(path: &Path, source: &ufbx::Material, assets: &mut Assets) -> Result<Dressed> {
    let (maps, mut pbr) = (&source.pbr, factors(source));
    let mut reader = Reader { path, assets, uv_set: String::new() };
    let alpha_maps = [&maps.opacity, &source.fbx.transparency_color, &source.fbx.transparency_factor];
    let slots = [
        (Slot::BaseColor, &maps.base_color),
        (Slot::Metallic, &maps.metalness),
        (Slot::Emission, &maps.emission_color),
        (Slot::Clearcoat, &maps.coat_factor),
        (Slot::Alpha, alpha_maps.into_iter().find(|map| map.texture.is_some()).unwrap_or(&maps.opacity)),
    ];
    for (slot, map) in slots {
        reader.texture(slot, map)?.into_iter().for_each(|map| pbr.set_texture(slot, map));
    }
    if pbr.texture(Slot::Emission).is_some() {
        pbr.emission = color(&maps.emission_factor, 1.0, limits::BRIGHTNESS as f32);
    }
    if pbr.alpha < 1.0 || pbr.texture(Slot::Alpha).is_some() {
        pbr.alpha_mode = AlphaMode::Blend;
    }
    if let Some(gloss) = reader.texture(Slot::Roughness, &maps.glossiness)? {
        pbr.set_texture(Slot::Roughness, reader.assets.remapped(path, &gloss, &|texel| Vec4::ONE - texel)?);
    } else if let Some(map) = reader.texture(Slot::Roughness, &maps.roughness)? {
        pbr.set_texture(Slot::Roughness, map);
    }
    let bump = if maps.normal_map.texture.is_some() { &maps.normal_map } else { &source.fbx.bump };
    if let Some(map) = reader.texture(Slot::Normal, bump)? {
        let (map, scale) = if holds_normals(&map) { (map, 1.0) } else { heights::bumps(&map, 1.0) };
        pbr.normal_scale = scale;
        pbr.set_texture(Slot::Normal, map);
    }
    Ok(Dressed { material: Material::from(pbr).named(&*source.element.name), uv_set: reader.uv_set })
}

/// Exporters put normals and heights in the same places. Normals are blue.
fn holds_normals(map: &TextureMap) -> bool {
    let count = map.texture.size.iter().map(|&side| side as usize).product::<usize>();
    let mean: Vec4 = (0..count).step_by(1 + count / 1021).map(|index| map.texture.texel(index)).sum();
    mean.z > 1.3 * mean.x.max(mean.y)
}

fn factors(source: &ufbx::Material) -> Pbr {
    let (maps, most) = (&source.pbr, limits::BRIGHTNESS.sqrt() as f32);
    let pbr = Pbr {
        base_color: color(&maps.base_color, 0.8, 1.0) * share(&maps.base_factor, 1.0),
        roughness: share(&maps.roughness, 0.5),
        metallic: share(&maps.metalness, 0.0),
        emission: color(&maps.emission_color, 0.0, most) * color(&maps.emission_factor, 1.0, most),
        alpha: share(&maps.opacity, 1.0),
        ..Pbr::default()
    };
    let specular = color(&maps.specular_color, 1.0, 1.0) * share(&maps.specular_factor, 1.0);
    match source.shader_type {
        ShaderType::BlenderPhong => pbr,
        ShaderType::FbxLambert => Pbr { specular: 0.0, alpha: opacity(source), ..pbr },
        ShaderType::FbxPhong | ShaderType::Unknown => {
            Pbr { specular: (2.0 * specular.max_element()).min(1.0), alpha: opacity(source), ..pbr }
        }
        _ => {
            let transmission = share(&maps.transmission_factor, 0.0);
            let tint = color(&maps.transmission_color, 1.0, 1.0);
            Pbr {
                base_color: pbr.base_color.lerp(tint, transmission),
                specular_color: specular,
                ior: color(&maps.specular_ior, 1.5, 100.0).x.max(1.0),
                transmission,
                solid: transmission > 0.0 && !source.features.thin_walled.enabled,
                clearcoat: share(&maps.coat_factor, 0.0),
                clearcoat_roughness: share(&maps.coat_roughness, 0.0),
                sheen_color: color(&maps.sheen_color, 1.0, 1.0) * share(&maps.sheen_factor, 0.0),
                sheen_roughness: share(&maps.sheen_roughness, 0.3),
                ..pbr
            }
        }
    }
}

/// Exporters disagree on the factor and the colour of transparency, and none means a surface to vanish.
fn opacity(source: &ufbx::Material) -> f32 {
    let stated = ufbx::find_prop(&source.element.props, "Opacity").map(|own| own.value_vec4.x as f32);
    let implied =
        1.0 - share(&source.fbx.transparency_factor, 0.0) * share(&source.fbx.transparency_color, 1.0);
    Some(stated.unwrap_or(implied)).filter(|&alpha| alpha > 0.0).map_or(1.0, |alpha| alpha.min(1.0))
}

impl Reader<'_> {
    /// Of layers or of a shader's graph, the first picture.
    fn texture(&mut self, slot: Slot, map: &MaterialMap) -> Result<Option<TextureMap>> {
        let files = map.texture.as_ref().filter(|_| map.texture_enabled).map(|own| &own.file_textures);
        let Some(file) = files.and_then(|files| files.first()) else { return Ok(None) };
        let names = [&file.relative_filename, &file.absolute_filename, &file.filename];
        let name = names.into_iter().find(|name| !name.is_empty()).map_or("", |name| name);
        let texture = match &file.content[..] {
            [] if name.is_empty() => None,
            [] => self.assets.texture(self.path, name)?,
            bytes => {
                let last = name.rsplit(['/', '\\']).next().unwrap_or(name);
                self.assets.embedded_texture(self.path, &format!("{}/{last}", file.file_index), bytes)?
            }
        };
        if self.uv_set.is_empty() {
            self.uv_set = file.uv_set.to_string();
        }
        let m = &file.texture_to_uv;
        let transform =
            Affine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|own| own as f32));
        let wrap = [file.wrap_u, file.wrap_v]
            .map(|own| if own == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
        let transform =
            Some(transform).filter(|own| file.has_uv_transform && own.is_finite()).unwrap_or_default();
        Ok(texture.map(|texture| TextureMap { transform, wrap, ..TextureMap::for_slot(slot, texture) }))
    }
}
