//! The `[materials]` of a scene file.

use glam::{Affine2, Vec2, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::{AlphaMode, Hair, Material, Pbr, Phong, Slot, TextureMap};

use super::keys;
use super::schema::words;
use super::table::Table;
use super::value::Value;
use crate::assets::Assets;

/// The material, and whether it is a Phong one.
pub fn read(table: &Table, assets: &mut Assets) -> Result<(Material, bool)> {
    Ok(match table.kind(&keys::MATERIAL, None)? {
        "phong" => (phong(table)?.into(), true),
        "hair" => (hair(table)?.into(), false),
        _ => (pbr(table, assets)?.into(), false),
    })
}

/// Mistakes are left for [`read`] to report.
pub fn texture_names(material: Value<'_>) -> impl Iterator<Item = &str> {
    let textures = material.as_table().and_then(|table| table.get("textures")?.as_table());
    let values = textures.into_iter().flat_map(|table| table.entries());
    values
        .filter_map(|(_, value)| value.as_table().map_or(Some(value), |table| table.get("file"))?.as_string())
}

fn phong(table: &Table) -> Result<Phong> {
    let mut material = Phong::BLANK;
    table.set("color", &mut material.color, Value::color)?;
    table.set("ambient", &mut material.ambient, Value::amount)?;
    table.set("diffuse", &mut material.diffuse, Value::amount)?;
    table.set("specular", &mut material.specular, Value::color)?;
    table.set("shininess", &mut material.shininess, Value::amount)?;
    table.set("reflect", &mut material.reflect, Value::share)?;
    table.set("transmit", &mut material.transmit, Value::share)?;
    table.set("ior", &mut material.ior, |value| Ok(value.number(keys::PHONG_IOR)? as f32))?;
    table.set("emission", &mut material.emission, Value::color)?;
    Ok(material)
}

fn hair(table: &Table) -> Result<Pbr> {
    let mut hair = Hair::default();
    table.set("radial_roughness", &mut hair.radial_roughness, Value::fraction)?;
    table.set("tilt", &mut hair.tilt, |value| Ok(value.number(keys::TILT)? as f32))?;
    let (dark, red) =
        (table.optional("eumelanin", Value::amount)?, table.optional("pheomelanin", Value::amount)?);
    let pigments = dark.or(red).map(|_| Hair::absorption_of(dark.unwrap_or(0.0), red.unwrap_or(0.0)));
    let absorptions = [pigments, table.optional("absorption", Value::color)?].into_iter().flatten();
    let mut colors =
        absorptions.map(|own| hair.color_of(own)).chain(table.optional("base_color", Value::share)?);
    let mut pbr = hair.material();
    pbr.base_color = colors.next().unwrap_or(pbr.base_color);
    if colors.next().is_some() {
        return Err(
            table.error("hair takes its colour from only one of `base_color`, `absorption` and the pigments")
        );
    }
    table.set("roughness", &mut pbr.roughness, Value::fraction)?;
    table.set("ior", &mut pbr.ior, |value| Ok(value.number(keys::FILM_IOR)? as f32))?;
    Ok(pbr)
}

fn pbr(table: &Table, assets: &mut Assets) -> Result<Pbr> {
    let mut pbr = Pbr::default();
    if let Some(textures) = table.optional("textures", Value::table)? {
        textures.allow_names(&words(&keys::SLOTS))?;
        for (key, slot) in keys::SLOTS {
            if let Some(map) = textures.optional(key, |value| texture(value, slot, assets))?.flatten() {
                pbr.set_texture(slot, map);
            }
        }
    }
    for (key, number) in [
        ("alpha", &mut pbr.alpha),
        ("metallic", &mut pbr.metallic),
        ("roughness", &mut pbr.roughness),
        ("specular", &mut pbr.specular),
        ("anisotropy", &mut pbr.anisotropy),
        ("transmission", &mut pbr.transmission),
        ("clearcoat", &mut pbr.clearcoat),
        ("clearcoat_roughness", &mut pbr.clearcoat_roughness),
        ("sheen_roughness", &mut pbr.sheen_roughness),
        ("diffuse_transmission", &mut pbr.diffuse_transmission),
        ("subsurface", &mut pbr.subsurface),
        ("iridescence", &mut pbr.iridescence),
    ] {
        table.set(key, number, Value::fraction)?;
    }
    table.set("base_color", &mut pbr.base_color, Value::share)?;
    table.set("specular_color", &mut pbr.specular_color, Value::color)?;
    table.set("sheen_color", &mut pbr.sheen_color, Value::share)?;
    table.set("diffuse_transmission_color", &mut pbr.diffuse_transmission_color, Value::share)?;
    table.set("subsurface_radius", &mut pbr.subsurface_radius, |value| {
        Ok(value.triple(keys::APERTURE)?.as_vec3())
    })?;
    table
        .set("iridescence_ior", &mut pbr.iridescence_ior, |value| Ok(value.number(keys::FILM_IOR)? as f32))?;
    table.set("iridescence_thickness", &mut pbr.iridescence_thickness, |value| {
        value.pair("numbers", |value| Ok(value.number(keys::FILM_THICKNESS)? as f32))
    })?;
    table.set("emission", &mut pbr.emission, Value::color)?;
    table.set("ior", &mut pbr.ior, |value| Ok(value.number(keys::PBR_IOR)? as f32))?;
    table.set("anisotropy_rotation", &mut pbr.anisotropy_rotation, |value| Ok(value.angle()? as f32))?;
    for (key, scale) in
        [("normal_scale", &mut pbr.normal_scale), ("clearcoat_normal_scale", &mut pbr.clearcoat_normal_scale)]
    {
        table.set(key, scale, |value| Ok(value.number(keys::NORMAL_SCALE)? as f32))?;
    }
    table.set("double_sided", &mut pbr.double_sided, Value::boolean)?;
    table.set("unlit", &mut pbr.unlit, Value::boolean)?;
    table.set("absorption", &mut pbr.absorption, absorption)?;
    table.set("dispersion", &mut pbr.dispersion, |value| Ok(value.number(keys::DISPERSION)? as f32))?;
    table.set("priority", &mut pbr.priority, |value| value.integer(0..=u32::MAX))?;
    pbr.solid = pbr.absorption != Vec3::ZERO || pbr.dispersion > 0.0 || pbr.priority > 0;
    table.set("solid", &mut pbr.solid, Value::boolean)?;
    pbr.alpha_mode = alpha_mode(table, &pbr)?;
    Ok(pbr)
}

fn absorption(value: Value) -> Result<Vec3> {
    let Some(table) = value.as_table() else { return value.color() };
    table.allow(&[keys::ABSORPTION])?;
    Ok(Pbr::absorption_of(table.require("color")?.share()?, table.require("distance")?.length()?))
}

fn alpha_mode(table: &Table, pbr: &Pbr) -> Result<AlphaMode> {
    let mode = table.optional("alpha_mode", |value| value.choice(&keys::ALPHA_MODES))?;
    match (mode, table.get("alpha_cutoff")) {
        (None | Some(AlphaMode::Mask(_)), Some(cutoff)) => cutoff.fraction().map(AlphaMode::Mask),
        (Some(_), Some(cutoff)) => Err(cutoff.error("`alpha_cutoff` needs `alpha_mode = \"mask\"`")),
        (Some(mode), None) => Ok(mode),
        (None, None) if pbr.alpha < 1.0 || pbr.texture(Slot::Alpha).is_some() => Ok(AlphaMode::Blend),
        (None, None) => Ok(AlphaMode::Opaque),
    }
}

/// The name of a file, or a table with that name and options.
fn texture(value: Value, slot: Slot, assets: &mut Assets) -> Result<Option<TextureMap>> {
    let options = value.as_table();
    if let Some(table) = &options {
        table.allow(&[keys::TEXTURE])?;
    }
    let name = options.as_ref().map_or(Ok(value), |table| table.require("file"))?.string()?;
    let Some(texture) = assets.texture(value.file(), name)? else { return Ok(None) };
    let mut map = TextureMap::for_slot(slot, texture);
    let Some(table) = options else { return Ok(Some(map)) };

    table.set("channel", &mut map.channel, |value| value.choice(&keys::CHANNELS))?;
    table.set("color_space", &mut map.srgb, |value| value.choice(&keys::IS_SRGB))?;
    map.srgb &= !map.texture.is_linear();
    table.set("filter", &mut map.nearest, |value| value.choice(&keys::IS_NEAREST))?;
    table.set("uv_set", &mut map.second_uvs, |value| Ok(value.integer(0..=1)? == 1))?;
    table.set("wrap", &mut map.wrap, |value| value.pair("words", |value| value.choice(&keys::WRAPS)))?;
    let pair = |key, default| {
        let numbers = table.optional(key, |value| value.pair("numbers", Value::coordinate));
        numbers.map(|pair| pair.map_or(Vec2::splat(default), |[u, v]| Vec2::new(u as f32, v as f32)))
    };
    let angle = table.optional("rotate", Value::angle)?.unwrap_or(0.0) as f32;
    map.transform =
        Affine2::from_scale_angle_translation(pair("scale", 1.0)?, angle, pair("translate", 0.0)?);
    Ok(Some(map))
}
