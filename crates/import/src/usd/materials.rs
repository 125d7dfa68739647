//! UsdPreviewSurface, with the textures, transforms and primvar readers that feed it.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3, Vec4};
use louver_scene::error::Result;
use louver_scene::scene::{AlphaMode, Material, Pbr, Slot, TextureMap, Wrap, limits};
use openusd::sdf::{self, Value};

use super::Output;
use super::prim::{Prim, numbers, words};
use super::primvar::{Primvar, Rate};
use super::walk::Place;

/// Of the connections from an input to its source, which may form a cycle.
const MOST_HOPS: usize = 32;
const DISPLAY_COLOR: &str = "displayColor";
/// Each with its slot and its default.
const INPUTS: [(&str, Slot, f32); 7] = [
    ("diffuseColor", Slot::BaseColor, 0.18),
    ("emissiveColor", Slot::Emission, 0.0),
    ("metallic", Slot::Metallic, 0.0),
    ("roughness", Slot::Roughness, 0.5),
    ("clearcoat", Slot::Clearcoat, 0.0),
    ("clearcoatRoughness", Slot::ClearcoatRoughness, 0.01),
    ("opacity", Slot::Alpha, 1.0),
];

#[derive(Clone)]
pub struct Dressed {
    material: Material,
    /// The primvars that its textures read: at most two.
    pub uv_names: Vec<String>,
    /// The primvar that gives its colour.
    pub color_name: Option<String>,
}

impl Dressed {
    pub fn colors(&self, prim: &Prim, place: &Place) -> Result<Option<Primvar>> {
        let Some(name) = &self.color_name else { return Ok(None) };
        let owner = place.colored.as_ref().filter(|_| name == DISPLAY_COLOR).unwrap_or(prim);
        Primvar::read(owner, &format!("primvars:{name}"), Rate::Constant)
    }

    /// For a mesh that has the colours which it asks for, or lacks them.
    pub fn for_colors(&self, has_colors: bool) -> Material {
        let Material { name, pbr, .. } = &self.material;
        match has_colors && self.color_name.is_some() {
            true => Material::from(Pbr { base_color: Vec3::ONE, ..pbr.clone() }).named(name),
            false => self.material.clone(),
        }
    }
}

#[derive(Default)]
pub struct Materials(HashMap<sdf::Path, Dressed>);

impl Materials {
    /// With no material that can be read, a shape shows its display colour.
    pub fn get(&mut self, material: Option<&Prim>, output: &mut Output) -> Result<Dressed> {
        let plain = Dressed {
            material: Material::clay(),
            uv_names: Vec::new(),
            color_name: Some(DISPLAY_COLOR.into()),
        };
        let Some(material) = material else { return Ok(plain) };
        let key = material.identity()?;
        if !self.0.contains_key(&key) {
            let own = match surface_of(material)? {
                Some(shader) => Reader { dressed: Dressed { color_name: None, ..plain }, output }
                    .read(&shader, material.name())?,
                None => {
                    output.dropped.insert("materials with no UsdPreviewSurface".into());
                    plain
                }
            };
            self.0.insert(key.clone(), own);
        }
        Ok(self.0[&key].clone())
    }
}

/// The shader whose output feeds an attribute, with the name of that output; and the last value on the way there.
struct Feed<'a> {
    shader: Option<(Prim<'a>, String)>,
    value: Option<Value>,
}

fn follow<'a>(prim: &Prim<'a>, attribute: &str) -> Result<Feed<'a>> {
    let (mut prim, mut name, mut value) = (prim.clone(), attribute.to_owned(), None);
    for _ in 0..MOST_HOPS {
        if let Some(output) =
            name.strip_prefix("outputs:").filter(|_| prim.kind().is_ok_and(|kind| kind == "Shader"))
        {
            return Ok(Feed { shader: Some((prim, output.into())), value });
        }
        value = prim.value(&name)?.or(value);
        let sources = prim.check(prim.inner.attribute(&*name).connections())?;
        let Some((owner, property)) = sources.first().and_then(sdf::Path::split_property) else { break };
        (prim, name) = (Prim::at(prim.context, owner), property.into());
    }
    Ok(Feed { shader: None, value })
}

fn input<'a>(shader: &Prim<'a>, name: &str) -> Result<Feed<'a>> {
    follow(shader, &format!("inputs:{name}"))
}

impl<'a> Feed<'a> {
    /// A number fills all four.
    fn vector(&self, default: Vec4) -> Vec4 {
        let own = self.value.as_ref().and_then(numbers).unwrap_or_default();
        let part = |at: usize| {
            own.get(if own.len() == 1 { 0 } else { at }).map_or(default[at], |&number| number as f32)
        };
        Some(Vec4::from([0, 1, 2, 3].map(part))).filter(|own| own.is_finite()).unwrap_or(default)
    }

    fn word(self) -> String {
        self.value.and_then(words).unwrap_or_default().concat()
    }

    /// Its shader, if that is of this `kind`, also in MaterialX's spelling.
    fn shader_of(&self, kind: &str) -> Result<Option<&Prim<'a>>> {
        let Some((shader, _)) = &self.shader else { return Ok(None) };
        Ok(shader.word("info:id")?.contains(kind).then_some(shader))
    }
}

fn surface_of<'a>(material: &Prim<'a>) -> Result<Option<Prim<'a>>> {
    for output in ["outputs:surface", "outputs:mtlx:surface", "outputs:glslfx:surface"] {
        if let Some(shader) = follow(material, output)?.shader_of("UsdPreviewSurface")? {
            return Ok(Some(shader.clone()));
        }
    }
    Ok(None)
}

/// The picture that a `value` of an asset names.
pub fn picture(
    prim: &Prim,
    value: Option<Value>,
    slot: Slot,
    output: &mut Output,
) -> Result<Option<TextureMap>> {
    let Some(Value::AssetPath(asset)) = value else { return Ok(None) };
    let Some((owner, name)) = asset.resolved_path().and_then(|own| prim.context.layers.picture(own)) else {
        return Ok(None);
    };
    Ok(output.assets.texture(&owner, name)?.map(|texture| TextureMap::for_slot(slot, texture)))
}

struct Reader<'o, 'a> {
    dressed: Dressed,
    output: &'o mut Output<'a>,
}

impl Reader<'_, '_> {
    fn read(mut self, shader: &Prim, name: &str) -> Result<Dressed> {
        let number = |name, default| Result::Ok(input(shader, name)?.vector(Vec4::splat(default)).x);
        let mut pbr = Pbr { ior: number("ior", 1.5)?.clamp(1.0, 100.0), ..Pbr::default() };
        let is_specular = number("useSpecularWorkflow", 0.0)? != 0.0;
        for (name, slot, default) in
            INPUTS.into_iter().filter(|own| !(is_specular && own.1 == Slot::Metallic))
        {
            self.fill(&mut pbr, slot, &input(shader, name)?, default)?;
        }
        self.fill(&mut pbr, Slot::Normal, &input(shader, "normal")?, 0.0)?;
        if is_specular {
            // It is the reflectance at normal incidence, which an index of 1.5 makes 0.04.
            self.fill(&mut pbr, Slot::SpecularColor, &input(shader, "specularColor")?, 0.0)?;
            (pbr.specular_color, pbr.ior) = (pbr.specular_color / 0.04, 1.5);
        }
        let (threshold, is_mapped) = (number("opacityThreshold", 0.0)?, pbr.texture(Slot::Alpha).is_some());
        if threshold > 0.0 && (is_mapped || pbr.alpha < threshold) {
            pbr.alpha_mode = AlphaMode::Mask(threshold.min(1.0));
        } else if pbr.alpha == 0.0 && !is_mapped && input(shader, "opacityMode")?.word() != "presence" {
            // It still reflects, as a pane of glass does.
            pbr = Pbr { base_color: Vec3::ONE, alpha: 1.0, transmission: 1.0, metallic: 0.0, ..pbr };
        } else if threshold <= 0.0 && (is_mapped || pbr.alpha < 1.0) {
            pbr.alpha_mode = AlphaMode::Blend;
        }
        Ok(Dressed { material: Material::from(pbr).named(name), ..self.dressed })
    }

    fn fill(&mut self, pbr: &mut Pbr, slot: Slot, feed: &Feed, default: f32) -> Result<()> {
        let most = Vec3::splat(if slot == Slot::Emission { limits::BRIGHTNESS as f32 } else { 1.0 });
        let mut factor = feed.vector(Vec4::splat(default));
        if let Some(reader) = feed.shader_of("UsdPrimvarReader")?.filter(|_| slot == Slot::BaseColor) {
            self.dressed.color_name = Some(input(reader, "varname")?.word());
            factor = input(reader, "fallback")?.vector(factor);
        } else if let Some(node) = feed.shader_of("UsdUVTexture")? {
            let output = feed.shader.as_ref().map_or("", |(_, output)| output);
            let channel = ["r", "g", "b", "a"].iter().position(|&own| own == output);
            let (scale, bias) =
                (input(node, "scale")?.vector(Vec4::ONE), input(node, "bias")?.vector(Vec4::ZERO));
            let chosen = |own: Vec4| channel.map_or(own, |channel| Vec4::splat(own[channel]));
            match self.texture(node, slot, channel)? {
                Some(map) => {
                    // Normals are stored from 0 to 1 whether or not the file says so.
                    let is_stated = slot == Slot::Normal && bias.truncate() != Vec3::ZERO;
                    let (scale, bias) =
                        if is_stated { (scale / 2.0, (bias + 1.0) / 2.0) } else { (scale, bias) };
                    let (scale, bias) = (chosen(scale), chosen(bias));
                    let is_product = bias.truncate() == Vec3::ZERO && !(slot.is_color() && channel.is_some());
                    let change = |texel| chosen(texel) * scale + bias;
                    pbr.set_texture(
                        slot,
                        if is_product {
                            map
                        } else {
                            self.output.assets.remapped(node.context.path, &map, &change)?
                        },
                    );
                    factor = if is_product { scale } else { Vec4::ONE };
                }
                None => factor = chosen(input(node, "fallback")?.vector(factor)),
            }
        }
        pbr.set_factor(slot, factor.truncate().clamp(Vec3::ZERO, most));
        Ok(())
    }

    fn texture(&mut self, node: &Prim, slot: Slot, channel: Option<usize>) -> Result<Option<TextureMap>> {
        let Some(mut map) = picture(node, input(node, "file")?.value, slot, self.output)? else {
            return Ok(None);
        };
        map.channel = channel.unwrap_or(0) as u8;
        match &*input(node, "sourceColorSpace")?.word() {
            "raw" => map.srgb = false,
            "sRGB" => map.srgb = !map.texture.is_linear() && slot != Slot::Normal,
            _ => {}
        }
        for (wrap, name) in map.wrap.iter_mut().zip(["wrapS", "wrapT"]) {
            *wrap = match &*input(node, name)?.word() {
                "clamp" | "black" => Wrap::Clamp,
                "mirror" => Wrap::Mirror,
                _ => Wrap::Repeat,
            };
        }
        let mut feed = input(node, "st")?;
        for _ in 0..MOST_HOPS {
            let Some(step) = feed.shader_of("UsdTransform2d")? else { break };
            let pair = |name, default| {
                Result::Ok(Vec2::from_slice(&input(step, name)?.vector(Vec4::splat(default)).to_array()))
            };
            let angle = pair("rotation", 0.0)?.x.to_radians();
            map.transform *=
                Affine2::from_scale_angle_translation(pair("scale", 1.0)?, angle, pair("translation", 0.0)?);
            feed = input(step, "in")?;
        }
        map.transform = Some(map.transform).filter(Affine2::is_finite).unwrap_or_default();
        if let Some(reader) = feed.shader_of("UsdPrimvarReader")? {
            let (name, names) = (input(reader, "varname")?.word(), &mut self.dressed.uv_names);
            names.extend((names.len() < 2 && !names.contains(&name)).then(|| name.clone()));
            map.second_uvs = names.get(1) == Some(&name);
        }
        Ok(Some(map))
    }
}
