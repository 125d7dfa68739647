//! Wavefront MTL, lowered to Phong materials.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3};

use super::assets::{Assets, file_name};
use super::text::{Text, Words};
use crate::error::{Result, quoted};
use crate::scene::{Material, Phong, TextureMap, Wrap, limits};

pub fn read(text: &Text, assets: &mut Assets) -> Result<HashMap<String, Material>> {
    let mut definitions: Vec<([&str; 2], Definition)> = Vec::new();
    let mut lines = text.words_outside_comments();
    while let Some(mut line) = lines.line() {
        let Some(keyword) = line.next() else { continue };
        if !keyword.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(text.error(keyword, format_args!("{} is not an MTL statement", quoted(keyword))));
        }
        match (keyword.to_ascii_lowercase().as_str(), definitions.last_mut()) {
            ("newmtl", _) => definitions.push((line.name_readings(), Definition::default())),
            (keyword, Some((_, definition))) => definition.set(keyword, &mut line, assets)?,
            (_, None) => return Err(line.expected("`newmtl`", Some(keyword))),
        }
    }
    let mut materials = HashMap::new();
    for ([whole, before_comment], definition) in definitions {
        let material = Material::from(definition.lower()).named(whole);
        materials.entry(before_comment.into()).or_insert_with(|| material.clone());
        materials.insert(whole.into(), material);
    }
    Ok(materials)
}

#[derive(Default)]
struct Definition {
    diffuse: Option<Vec3>,
    specular: Vec3,
    emission: Vec3,
    filter: Option<Vec3>,
    shininess: f32,
    ior: Option<f32>,
    dissolve: Option<f32>,
    transparency: f32,
    illumination: Option<u32>,
    texture: Option<TextureMap>,
}

impl Definition {
    fn set(&mut self, keyword: &str, line: &mut Words, assets: &mut Assets) -> Result<()> {
        let file = line.text.path.display();
        match keyword {
            "kd" | "ks" | "ke" | "tf" if matches!(line.peek(), Some("spectral" | "xyz")) => {
                assets.warnings.add(format_args!("{file}: spectral and XYZ colours are ignored"));
            }
            "kd" => self.diffuse = Some(color(line)?),
            "ks" => self.specular = color(line)?,
            "ke" => self.emission = color(line)?,
            "tf" => self.filter = Some(color(line)?),
            "ns" => self.shininess = amount(line)?,
            "ni" => self.ior = Some(amount(line)?),
            "d" => {
                if line.peek() == Some("-halo") {
                    line.next();
                }
                self.dissolve = Some(amount(line)?);
            }
            "tr" => self.transparency = amount(line)?,
            "illum" => self.illumination = Some(amount(line)? as u32),
            "map_kd" => self.texture = texture_map(line, assets)?,
            // Exporters repeat the diffuse texture here.
            "map_ka" => {}
            _ if keyword.starts_with("map_")
                || matches!(keyword, "bump" | "disp" | "decal" | "refl" | "norm") =>
            {
                assets.warnings.add(format_args!("{file}: {} textures are ignored", quoted(keyword)));
            }
            _ => {}
        }
        Ok(())
    }

    fn lower(self) -> Phong {
        // `Tr 1` would be invisible; the exporters that write it mean `d 1`.
        let opacity = self
            .dissolve
            .unwrap_or(if self.transparency < 1.0 { 1.0 - self.transparency } else { 1.0 })
            .min(1.0);
        let illumination = self.illumination.unwrap_or(2);
        let refracts = matches!(illumination, 6 | 7) || (matches!(illumination, 4 | 9) && opacity < 1.0);
        let mirrors = refracts || matches!(illumination, 3 | 5);
        let unset_color = if self.texture.is_some() { Vec3::ONE } else { Material::clay().phong.color };
        let mut material = Phong {
            color: self.diffuse.unwrap_or(unset_color),
            texture: self.texture,
            diffuse: opacity,
            shininess: self.shininess,
            transmit: Vec3::splat(1.0 - opacity),
            emission: self.emission,
            ..Phong::BLANK
        };
        if illumination >= 2 {
            // Phong's lobe is not normalised, so a broad one at full strength would wash the colour out.
            material.specular = self.specular * (self.shininess / 100.0).min(1.0);
        }
        if mirrors {
            material.reflect = self.specular.min(Vec3::ONE);
        }
        if refracts {
            let filter = self.filter.filter(|filter| filter.max_element() > 0.0).unwrap_or(Vec3::ONE);
            material.transmit = filter.min(Vec3::ONE) * if opacity < 1.0 { 1.0 - opacity } else { 1.0 };
            material.ior = self.ior.filter(|&ior| ior > 0.0).unwrap_or(1.5).clamp(0.01, 100.0);
            material.reflect = Vec3::ONE;
        }
        material
    }
}

fn amount(line: &mut Words) -> Result<f32> {
    Ok(line.number_in(-limits::BRIGHTNESS..=limits::BRIGHTNESS)?.max(0.0) as f32)
}

/// One number stands for grey.
fn color(line: &mut Words) -> Result<Vec3> {
    let red = amount(line)?;
    Ok(if line.peek().is_some() { Vec3::new(red, amount(line)?, amount(line)?) } else { Vec3::splat(red) })
}

/// Options, then a file name that may have spaces.
fn texture_map(line: &mut Words, assets: &mut Assets) -> Result<Option<TextureMap>> {
    let (mut scale, mut offset, mut clamp) = (Vec2::ONE, Vec2::ZERO, false);
    loop {
        let mut rest = line.clone();
        match rest.next() {
            Some("-s") => scale = up_to_three_numbers(&mut rest, 1.0)?,
            Some("-o") => offset = up_to_three_numbers(&mut rest, 0.0)?,
            Some("-t" | "-mm") => _ = up_to_three_numbers(&mut rest, 0.0)?,
            Some("-clamp") => clamp = rest.next() == Some("on"),
            Some(
                "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-colorspace" | "-imfchan" | "-texres"
                | "-type",
            ) => {
                rest.next();
            }
            _ => break,
        }
        *line = rest;
    }
    let name = Some(file_name(line)).filter(|name| !name.is_empty());
    let texture = name.and_then(|name| assets.texture(line.text.path, name));
    let transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    let wrap = [if clamp { Wrap::Clamp } else { Wrap::Repeat }; 2];
    Ok(texture.map(|texture| TextureMap { transform, wrap, ..TextureMap::new(texture) }))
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
