//! Wavefront MTL, with its PBR extension.

mod lower;
mod maps;

use std::collections::HashMap;

use glam::Vec3;
use louver_scene::error::{Result, quoted};
use louver_scene::scene::{Material, Slot, limits};

use self::lower::{Definition, Exporter};
use self::maps::{Maps, names_a_texture, slot_of};
use super::assets::Assets;
use super::flaws::Flaws;
use super::text::{Text, Words};

/// MTL has no statement for it.
const SHEEN_ROUGHNESS: f32 = 0.5;

pub fn read(text: &Text, assets: &mut Assets) -> Result<HashMap<String, Material>> {
    let mut definitions: Vec<([&str; 2], Definition)> = Vec::new();
    assets.read_ahead(text.path, maps::names(text, &assets.resolver).into_iter())?;
    let (exporter, mut flaws, mut maps) = (Exporter::of(&text.content), Flaws::default(), Maps::default());
    let mut lines = text.words_outside_comments();
    while let Some(mut line) = lines.line() {
        let Some(word) = line.next() else { continue };
        if !word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            flaws
                .add_unreadable(text.error(word, format_args!("{} is not an MTL statement", quoted(word))))?;
            continue;
        }
        match (word.to_ascii_lowercase().as_str(), definitions.last_mut()) {
            ("newmtl", _) => {
                definitions.push((line.name_readings(), Definition { exporter, ..Definition::default() }))
            }
            (_, None) => flaws.add_unreadable(line.expected("`newmtl`", Some(word)))?,
            // Exporters repeat the diffuse texture here.
            ("map_ka", _) => {}
            (keyword, Some((_, definition))) if names_a_texture(keyword) => {
                let Some(slot) = slot_of(keyword, exporter) else {
                    assets.warnings.add(format_args!(
                        "{}: {} textures are ignored",
                        text.path.display(),
                        quoted(keyword)
                    ));
                    continue;
                };
                let read = maps::options(&mut line, &assets.resolver);
                if let Some(options) = flaws.catch(&line, read)? {
                    maps.add(definition, slot, keyword, &options, text.path, assets)?;
                }
                if slot == Slot::SheenColor {
                    definition.extras.sheen_roughness = SHEEN_ROUGHNESS;
                }
            }
            (keyword, Some((_, definition))) => {
                let read = definition.set(keyword, &mut line, assets);
                flaws.catch(&line, read)?;
            }
        }
    }
    flaws.report(definitions.len(), &mut assets.warnings)?;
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
            "ka" if self.exporter == Exporter::Blender => self.ambient = color(line)?,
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
            _ => {}
        }
        Ok(())
    }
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
