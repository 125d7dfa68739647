//! Wavefront MTL, with its PBR extension.

mod lower;

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3};

use self::lower::Definition;
use super::assets::{Assets, file_name};
use super::resolver::{Kind, Resolver};
use super::text::{Text, Words};
use crate::error::{Result, quoted};
use crate::picture::{Texels, Texture};
use crate::scene::{Material, Slot, TextureMap, Wrap, limits};

/// MTL has no statement for it.
const SHEEN_ROUGHNESS: f32 = 0.5;

pub fn read(text: &Text, assets: &mut Assets) -> Result<HashMap<String, Material>> {
    let mut definitions: Vec<([&str; 2], Definition)> = Vec::new();
    assets.read_ahead(text.path, texture_names(text, &assets.resolver).into_iter())?;
    let from_blender = text.content.trim_start().starts_with("# Blender");
    let mut lines = text.words_outside_comments();
    while let Some(mut line) = lines.line() {
        let Some(keyword) = line.next() else { continue };
        if !keyword.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(text.error(keyword, format_args!("{} is not an MTL statement", quoted(keyword))));
        }
        match (keyword.to_ascii_lowercase().as_str(), definitions.last_mut()) {
            ("newmtl", _) => {
                definitions.push((line.name_readings(), Definition { from_blender, ..Definition::default() }))
            }
            (keyword, Some((_, definition))) => definition.set(keyword, &mut line, assets)?,
            (_, None) => return Err(line.expected("`newmtl`", Some(keyword))),
        }
    }
    let mut materials = HashMap::new();
    for ([whole, before_comment], definition) in definitions {
        let material = definition.lower().named(whole);
        materials.entry(before_comment.into()).or_insert_with(|| material.clone());
        materials.insert(whole.into(), material);
    }
    Ok(materials)
}

impl Definition {
    fn set(&mut self, keyword: &str, line: &mut Words, assets: &mut Assets) -> Result<()> {
        let file = line.text.path.display();
        match keyword {
            "kd" | "ks" | "ke" | "tf" if matches!(line.peek(), Some("spectral" | "xyz")) => {
                assets.warnings.add(format_args!("{file}: spectral and XYZ colours are ignored"));
            }
            "ka" if self.from_blender => self.ambient = color(line)?,
            "kd" => self.diffuse = Some(color(line)?),
            "ks" => self.specular = Some(color(line)?),
            "ke" => self.emission = color(line)?,
            "tf" => self.filter = Some(color(line)?),
            "ns" => self.shininess = Some(amount(line)?),
            "ni" => self.ior = Some(amount(line)?),
            "d" => {
                if line.peek() == Some("-halo") {
                    line.next();
                }
                self.dissolve = Some(amount(line)?);
            }
            "tr" => self.transparency = amount(line)?,
            "illum" => self.illumination = Some(amount(line)? as u32),
            "pr" => self.roughness = Some(share(line)?),
            "pm" => self.metallic = Some(share(line)?),
            "ps" => {
                (self.extras.sheen_color, self.extras.sheen_roughness) =
                    (color(line)?.min(Vec3::ONE), SHEEN_ROUGHNESS)
            }
            "pc" => self.extras.clearcoat = share(line)?,
            "pcr" => self.extras.clearcoat_roughness = share(line)?,
            "aniso" => self.extras.anisotropy = share(line)?,
            "anisor" => self.extras.anisotropy_rotation = share(line)? * std::f32::consts::TAU,
            // Exporters repeat the diffuse texture here.
            "map_ka" => {}
            _ if names_a_texture(keyword) => match slot_of(keyword, self.from_blender) {
                Some(slot) => self.add_texture(slot, keyword, line, assets)?,
                None => assets.warnings.add(format_args!("{file}: {} textures are ignored", quoted(keyword))),
            },
            _ => {}
        }
        Ok(())
    }

    fn add_texture(
        &mut self,
        slot: Slot,
        keyword: &str,
        line: &mut Words,
        assets: &mut Assets,
    ) -> Result<()> {
        let options = texture_options(line, &assets.resolver)?;
        let name = Some(options.name).filter(|name| !name.is_empty());
        let texture = name.map(|name| assets.texture(line.text.path, name)).transpose()?.flatten();
        let Some(map) = texture.map(|texture| TextureMap::for_slot(slot, texture)) else { return Ok(()) };
        if keyword.ends_with("bump") && !is_normal_map(&map.texture) {
            let file = line.text.path.display();
            assets
                .warnings
                .add(format_args!("{file}: bump textures that hold heights, not normals, are ignored"));
            return Ok(());
        }
        match slot {
            Slot::Normal => self.extras.normal_scale = options.bump_strength,
            Slot::SheenColor => self.extras.sheen_roughness = SHEEN_ROUGHNESS,
            _ => {}
        }
        let (transform, wrap, channel) =
            (options.transform, [options.wrap; 2], options.channel.unwrap_or(map.channel));
        self.extras.set_texture(slot, TextureMap { transform, wrap, channel, ..map });
        Ok(())
    }
}

fn names_a_texture(keyword: &str) -> bool {
    keyword.starts_with("map_") || matches!(keyword, "bump" | "disp" | "decal" | "refl" | "norm")
}

fn slot_of(keyword: &str, from_blender: bool) -> Option<Slot> {
    Some(match keyword {
        "map_kd" => Slot::BaseColor,
        "map_ks" => Slot::SpecularColor,
        "map_ke" => Slot::Emission,
        "map_d" => Slot::Alpha,
        "map_pr" => Slot::Roughness,
        "map_pm" => Slot::Metallic,
        "map_ps" => Slot::SheenColor,
        "map_ns" if from_blender => Slot::Roughness,
        "map_refl" | "refl" if from_blender => Slot::Metallic,
        "norm" | "map_kn" | "bump" | "map_bump" => Slot::Normal,
        _ => return None,
    })
}

/// Exporters put normal maps under `bump` as well as heights. Heights are grey, and normals mostly blue.
fn is_normal_map(texture: &Texture) -> bool {
    let blue = match &texture.texels {
        Texels::Levels(texels) => {
            texels.iter().filter(|&&[r, g, b, _]| b > r.max(g).saturating_add(16)).count()
        }
        Texels::Linear(texels) => texels.iter().filter(|&&[r, g, b, _]| b > r.max(g) + 1.0 / 16.0).count(),
    };
    2 * blue > texture.size[0] as usize * texture.size[1] as usize
}

fn share(line: &mut Words) -> Result<f32> {
    Ok(amount(line)?.min(1.0))
}

fn amount(line: &mut Words) -> Result<f32> {
    Ok(line.number_in(-limits::BRIGHTNESS..=limits::BRIGHTNESS)?.max(0.0) as f32)
}

/// One number stands for grey.
fn color(line: &mut Words) -> Result<Vec3> {
    let red = amount(line)?;
    Ok(if line.peek().is_some() { Vec3::new(red, amount(line)?, amount(line)?) } else { Vec3::splat(red) })
}

/// Of those that have a slot; the others are passed over. Mistakes are left for the reading proper to report.
fn texture_names<'a>(text: &'a Text, resolver: &Resolver) -> Vec<&'a str> {
    let (mut lines, mut names) = (text.words_outside_comments(), Vec::new());
    while let Some(mut line) = lines.line() {
        let keyword = line.next().unwrap_or_default().to_ascii_lowercase();
        match names_a_texture(&keyword).then(|| texture_options(&mut line, resolver)) {
            Some(Ok(options)) if slot_of(&keyword, false).is_some() => names.push(options.name),
            Some(Ok(options)) => resolver.pass_over(text.path, options.name),
            _ => {}
        }
    }
    names
}

struct TextureOptions<'a> {
    name: &'a str,
    transform: Affine2,
    wrap: Wrap,
    channel: Option<u8>,
    bump_strength: f32,
}

/// Options, then a file name that may have spaces.
fn texture_options<'a>(line: &mut Words<'a>, resolver: &Resolver) -> Result<TextureOptions<'a>> {
    let (mut scale, mut offset, mut clamp) = (Vec2::ONE, Vec2::ZERO, false);
    let (mut channel, mut bump_strength) = (None, 1.0);
    loop {
        let mut rest = line.clone();
        match rest.next() {
            Some("-s") => scale = up_to_three_numbers(&mut rest, 1.0)?,
            Some("-o") => offset = up_to_three_numbers(&mut rest, 0.0)?,
            Some("-t" | "-mm") => _ = up_to_three_numbers(&mut rest, 0.0)?,
            Some("-clamp") => clamp = rest.next() == Some("on"),
            Some("-bm") => bump_strength = rest.number_in(-1e6..=1e6)? as f32,
            Some("-imfchan") => {
                let name = rest.next();
                channel = ["r", "g", "b", "m"].iter().position(|&own| Some(own) == name);
            }
            Some("-blendu" | "-blendv" | "-boost" | "-cc" | "-colorspace" | "-texres" | "-type") => {
                rest.next();
            }
            _ => break,
        }
        *line = rest;
    }
    Ok(TextureOptions {
        name: file_name(line, resolver, Kind::Texture),
        transform: Affine2::from_scale_angle_translation(scale, 0.0, offset),
        wrap: if clamp { Wrap::Clamp } else { Wrap::Repeat },
        channel: channel.map(|channel| channel as u8),
        bump_strength,
    })
}

fn up_to_three_numbers(line: &mut Words, unset: f32) -> Result<Vec2> {
    let mut values = [line.coordinate()? as f32, unset, unset];
    for value in &mut values[1..] {
        if line.next_is_number() {
            *value = line.coordinate()? as f32;
        }
    }
    Ok(Vec2::from_slice(&values))
}
