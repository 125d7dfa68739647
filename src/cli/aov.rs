//! `--aov`: the layers of the film besides the colour, as files or as channels of an EXR.

use std::path::{Path, PathBuf};

use clap::Args;

use super::terminal;
use crate::error::Result;
use crate::film::{Film, Layer, Layers};
use crate::picture::color::{Quantizer, Transfer};
use crate::picture::{self, Format, Picture, Pixels};

/// With the names of their channels in an EXR.
const KINDS: [(&str, Layer, &[&str]); 5] = [
    ("depth", Layer::Depth, &["Z"]),
    ("distance", Layer::Distance, &["Z"]),
    ("normal", Layer::Normal, &["X", "Y", "Z"]),
    ("albedo", Layer::Albedo, &["R", "G", "B"]),
    ("id", Layer::Id, &["Y"]),
];

#[derive(Args)]
pub struct AovFlags {
    /// Also write depth, distance, normal, albedo or id: to FILE, or else into the EXR, or else beside the
    /// picture; may be repeated
    #[arg(long, value_name = "NAME[=FILE]", value_parser = request)]
    aov: Vec<(usize, Option<PathBuf>)>,
}

/// The index in `KINDS`, and the file.
fn request(text: &str) -> std::result::Result<(usize, Option<PathBuf>), &'static str> {
    let (name, file) =
        text.split_once('=').map_or((text, None), |(name, file)| (name, Some(PathBuf::from(file))));
    let kind = KINDS
        .iter()
        .position(|kind| kind.0 == name)
        .ok_or("expected depth, distance, normal, albedo or id")?;
    file.as_deref().map(Format::of).transpose()?;
    Ok((kind, file))
}

/// Where each layer goes: to a file, or else into the EXR outputs.
pub struct Aovs(Vec<(usize, Option<PathBuf>)>);

impl AovFlags {
    pub fn beside(&self, outputs: &[PathBuf]) -> Aovs {
        let has_exr = outputs.iter().any(|path| Format::of(path) == Ok(Format::Exr));
        let own_file = |kind: usize| Some(outputs.first()?.with_extension(format!("{}.exr", KINDS[kind].0)));
        let place = |(kind, file): &(usize, Option<PathBuf>)| {
            (*kind, file.clone().or(own_file(*kind).filter(|_| !has_exr)))
        };
        let mut places: Vec<_> = self.aov.iter().map(place).collect();
        places.sort();
        places.dedup();
        Aovs(places)
    }
}

impl Aovs {
    pub fn added_to(&self, layers: Layers) -> Layers {
        self.0.iter().fold(layers, |layers, &(kind, _)| layers.with(KINDS[kind].1))
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter_map(|(_, file)| file.as_ref())
    }

    pub fn exr_channels(&self, film: &Film) -> Vec<(String, Vec<f32>)> {
        let mut channels = Vec::new();
        for (name, layer, parts) in
            self.0.iter().filter(|(_, file)| file.is_none()).map(|&(kind, _)| KINDS[kind])
        {
            let values = film.layer(layer).unwrap_or_default();
            let channel = |first: usize| values.iter().skip(first).step_by(parts.len()).copied().collect();
            channels.extend(
                parts.iter().zip(0..).map(|(part, first)| (format!("{name}.{part}"), channel(first))),
            );
        }
        channels
    }

    pub fn write_files(&self, film: &Film) -> Result<()> {
        let files = self.0.iter().filter_map(|(kind, file)| Some((file.as_ref()?, KINDS[*kind].1)));
        terminal::write_each(files, |path: &Path, layer| {
            let values = film.layer(layer).unwrap_or_default();
            let values: Vec<_> =
                values.into_iter().flat_map(|value| std::iter::repeat_n(value, 3 / layer.width())).collect();
            let pixels = if picture::holds_floats(path) {
                Pixels::Linear(values)
            } else {
                Pixels::Levels(levels(layer, &values))
            };
            picture::write(path, &Picture { size: film.size, pixels })
        })
    }
}

/// For looking at: 8 bits cannot hold the values themselves.
fn levels(layer: Layer, values: &[f32]) -> Vec<u8> {
    let quantizer = Quantizer::new(if layer == Layer::Albedo { Transfer::Srgb } else { Transfer::Linear });
    let furthest = values.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let level = |(index, &value): (usize, &f32)| match layer {
        // An odd multiplier gives each id below 2²⁴ a colour of its own.
        Layer::Id => (value as u32).wrapping_mul(0x9e_3779).to_le_bytes()[index % 3],
        Layer::Normal => quantizer.level(0.5 + 0.5 * value),
        Layer::Depth | Layer::Distance => quantizer.level(value / furthest),
        _ => quantizer.level(value),
    };
    values.iter().enumerate().map(level).collect()
}
