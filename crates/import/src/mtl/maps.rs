//! The statements of MTL that name textures.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec2};
use louver_scene::error::{Error, Result};
use louver_scene::picture::{Texels, Texture};
use louver_scene::scene::{Slot, TextureMap, Wrap};
use rayon::prelude::*;

use super::lower::{Definition, Exporter};
use crate::assets::{Assets, file_name};
use crate::heights;
use crate::resolver::{Kind, Resolver};
use crate::text::{Text, Words, parse_number};

/// What has been worked out from pictures, since many materials share one.
#[derive(Default)]
pub struct Maps {
    /// With the scale of any normals.
    baked: HashMap<Recipe, (TextureMap, f32)>,
    has_holes: HashMap<*const Texture, bool>,
}

#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    picture: *const Texture,
    slot: u8,
    channel: u8,
    wrap: u8,
    /// The bits of the transform, the base and the gain.
    numbers: ([u32; 6], [u32; 2]),
}

impl Maps {
    pub fn add(
        &mut self,
        definition: &mut Definition,
        slot: Slot,
        keyword: &str,
        options: &Options,
        file: &Path,
        assets: &mut Assets,
    ) -> Result<()> {
        let &Options { name, transform, wrap, channel, bump_strength, base_and_gain } = options;
        let Some(texture) = (!name.is_empty()).then(|| assets.texture(file, name)).transpose()?.flatten()
        else {
            return Ok(());
        };
        let map = TextureMap::for_slot(slot, texture);
        let mut map =
            TextureMap { transform, wrap: [wrap; 2], channel: channel.unwrap_or(map.channel), ..map };
        let address = Arc::as_ptr(&map.texture);
        if slot == Slot::BaseColor {
            let has_holes = *self.has_holes.entry(address).or_insert_with(|| has_holes(&map.texture));
            definition.cut_out = has_holes.then(|| TextureMap { channel: 3, ..map.clone() });
        }
        let holds_heights =
            slot == Slot::Normal && !matches!(keyword, "norm" | "map_kn") && !is_normal_map(&map.texture);
        if holds_heights && definition.extras.texture(Slot::Normal).is_some() {
            return Ok(());
        }
        let mut strength = 1.0;
        if holds_heights || (slot != Slot::Normal && base_and_gain != Vec2::Y) {
            let numbers =
                (transform.to_cols_array().map(f32::to_bits), base_and_gain.to_array().map(f32::to_bits));
            let recipe = Recipe {
                picture: address,
                slot: slot as u8,
                channel: map.channel,
                wrap: wrap as u8,
                numbers,
            };
            (map, strength) = match self.baked.entry(recipe) {
                Entry::Occupied(entry) => entry.get().clone(),
                Entry::Vacant(entry) => {
                    let bytes = map.texture.each().len() * if holds_heights { 8 } else { 16 };
                    assets.count_texels(bytes).map_err(|cause| Error::input(file, cause))?;
                    let baked = match holds_heights {
                        true => heights::bumps(&map, base_and_gain.y),
                        false => (rescaled(&map, slot, base_and_gain), 1.0),
                    };
                    entry.insert(baked).clone()
                }
            };
        }
        if slot == Slot::Normal {
            definition.extras.normal_scale = (bump_strength * strength).clamp(-1e6, 1e6);
        }
        definition.extras.set_texture(slot, map);
        Ok(())
    }
}

fn rescaled(map: &TextureMap, slot: Slot, Vec2 { x: base, y: gain }: Vec2) -> TextureMap {
    let most = if slot == Slot::Emission { 1e12 } else { 1.0 };
    let rescaled = Texture::from_fn(map.texture.size, &Texels::Linear(Vec::new()), |index| {
        (map.linear_texel(index) * gain + base).map(|value| value.min(most))
    });
    TextureMap {
        texture: Arc::new(Texture { tiles: map.texture.tiles, ..rescaled }),
        srgb: false,
        ..map.clone()
    }
}

/// Whether its alpha cuts a shape out. One that is mostly neither clear nor opaque holds something else, such as gloss.
fn has_holes(texture: &Texture) -> bool {
    let count = |wanted: fn(f32) -> bool| texture.each().filter(|texel| wanted(texel.w)).count();
    let clear = count(|alpha| alpha < 0.05);
    clear > 0 && {
        let opaque = count(|alpha| alpha > 0.95);
        opaque > 0 && 2 * (clear + opaque) > texture.each().len()
    }
}

/// Exporters put normal maps under `bump` as well as heights. Heights are grey, and normals mostly blue.
fn is_normal_map(texture: &Texture) -> bool {
    2 * texture.each().filter(|texel| texel.z > texel.x.max(texel.y) + 1.0 / 16.0).count()
        > texture.each().len()
}

pub fn names_a_texture(keyword: &str) -> bool {
    keyword.starts_with("map_") || matches!(keyword, "bump" | "disp" | "decal" | "refl" | "norm")
}

pub fn slot_of(keyword: &str, exporter: Exporter) -> Option<Slot> {
    Some(match keyword {
        "map_kd" => Slot::BaseColor,
        "map_ks" => Slot::SpecularColor,
        "map_ke" => Slot::Emission,
        "map_d" => Slot::Alpha,
        "map_pr" => Slot::Roughness,
        "map_pm" => Slot::Metallic,
        "map_ps" => Slot::SheenColor,
        "map_ns" if exporter == Exporter::Blender => Slot::Roughness,
        "map_refl" | "refl" if exporter == Exporter::Blender => Slot::Metallic,
        "norm" | "map_kn" | "bump" | "map_bump" | "disp" | "map_disp" => Slot::Normal,
        _ => return None,
    })
}

/// Of those that have a slot; the others are passed over. Mistakes are left for the reading proper to report.
pub fn names<'a>(text: &'a Text, resolver: &Resolver) -> Vec<&'a str> {
    let (mut lines, mut names) = (text.words_outside_comments(), Vec::new());
    while let Some(mut line) = lines.line() {
        let keyword = line.next().unwrap_or_default().to_ascii_lowercase();
        match names_a_texture(&keyword).then(|| options(&mut line, resolver)) {
            Some(Ok(options)) if slot_of(&keyword, Exporter::Other).is_some() => names.push(options.name),
            Some(Ok(options)) => resolver.pass_over(text.path, options.name),
            _ => {}
        }
    }
    names
}

pub struct Options<'a> {
    name: &'a str,
    transform: Affine2,
    wrap: Wrap,
    channel: Option<u8>,
    bump_strength: f32,
    /// A texel stands for `base + gain · texel`.
    base_and_gain: Vec2,
}

/// Options, then a file name that may have spaces.
pub fn options<'a>(line: &mut Words<'a>, resolver: &Resolver) -> Result<Options<'a>> {
    let (mut scale, mut offset, mut clamp) = (Vec2::ONE, Vec2::ZERO, false);
    let (mut channel, mut bump_strength, mut base_and_gain) = (None, 1.0, Vec2::Y);
    loop {
        let mut rest = line.clone();
        match rest.next() {
            Some("-s") => scale = up_to_three_numbers(&mut rest, 1.0)?,
            Some("-o") => offset = up_to_three_numbers(&mut rest, 0.0)?,
            Some("-mm") => base_and_gain = up_to_three_numbers(&mut rest, 1.0)?,
            Some("-t") => _ = up_to_three_numbers(&mut rest, 0.0)?,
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
    let mut name = file_name(line, resolver, Kind::Texture);
    // Maya puts the strength after the name.
    if let Some((before, strength)) = name.rsplit_once(" -bm ")
        && let Some(strength) = parse_number(strength.trim()).filter(|strength| strength.abs() <= 1e6)
    {
        (name, bump_strength) = (before.trim_end(), strength as f32);
    }
    Ok(Options {
        name,
        transform: Affine2::from_scale_angle_translation(scale, 0.0, offset),
        wrap: if clamp { Wrap::Clamp } else { Wrap::Repeat },
        channel: channel.map(|channel| channel as u8),
        bump_strength,
        base_and_gain,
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
