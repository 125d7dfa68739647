//! `--aov`: the layers of the film besides the colour, as files or as channels of an EXR.

use std::path::{Path, PathBuf};

use clap::Args;

use super::terminal;
use crate::error::Result;
use crate::files;
use crate::film::{Film, Layer};
use crate::picture::color::{Quantizer, Transfer};
use crate::picture::{self, Extras, Format, Picture, Pixels};

const KINDS: [Layer; 5] = [Layer::Depth, Layer::Distance, Layer::Normal, Layer::Albedo, Layer::Id];

/// With its file, if it has one of its own.
type Aov = (Layer, Option<PathBuf>);

#[derive(Args)]
pub struct AovFlags {
    /// Also write depth, distance, normal, albedo or id: to FILE, or else into the EXR, or else beside the
    /// picture; may be repeated
    #[arg(long, value_name = "NAME[=FILE]", value_parser = request)]
    aov: Vec<Aov>,
}

fn request(text: &str) -> std::result::Result<Aov, &'static str> {
    let (name, file) =
        text.split_once('=').map_or((text, None), |(name, file)| (name, Some(PathBuf::from(file))));
    let layer = KINDS.into_iter().find(|layer| layer.name() == name);
    let layer = layer.ok_or("expected depth, distance, normal, albedo or id")?;
    file.as_deref().map(Format::of).transpose()?;
    Ok((layer, file))
}

/// Where each layer goes: to a file, or else into the EXR outputs.
#[derive(Clone, Default)]
pub struct Aovs(Vec<Aov>);

impl AovFlags {
    pub fn name_files(&self) -> bool {
        self.aov.iter().any(|(_, file)| file.is_some())
    }

    pub fn renamed(&self, rename: impl Fn(&Path) -> PathBuf) -> Self {
        Self { aov: self.aov.iter().map(|(layer, file)| (*layer, file.as_deref().map(&rename))).collect() }
    }

    /// With those of `layers` that no flag names.
    pub fn and(&self, layers: &[Layer]) -> Self {
        let others = layers.iter().filter(|&&layer| self.aov.iter().all(|aov| aov.0 != layer));
        Self { aov: self.aov.iter().cloned().chain(others.map(|&layer| (layer, None))).collect() }
    }

    pub fn beside(&self, pictures: &[PathBuf]) -> Aovs {
        let has_exr = pictures.iter().any(|path| Format::of(path) == Ok(Format::Exr));
        let picture = pictures.first().filter(|_| !has_exr);
        self.placed(|layer, file| file.cloned().or(picture.map(|picture| named_after(picture, layer, "exr"))))
    }

    /// Each in a file that is named after `picture`. A flag's file gives only its format.
    pub fn apart_from(&self, picture: &Path) -> Aovs {
        self.placed(|layer, file| {
            Some(named_after(picture, layer, &file.map_or("exr".into(), |file| files::extension(file))))
        })
    }

    fn placed(&self, place: impl Fn(Layer, Option<&PathBuf>) -> Option<PathBuf>) -> Aovs {
        let mut places: Vec<_> =
            self.aov.iter().map(|(layer, file)| (*layer, place(*layer, file.as_ref()))).collect();
        places.sort();
        places.dedup();
        Aovs(places)
    }
}

fn named_after(picture: &Path, layer: Layer, extension: &str) -> PathBuf {
    picture.with_extension(format!("{}.{extension}", layer.name()))
}

impl Aovs {
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        self.0.iter().map(|&(layer, _)| layer)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.with_files().map(|(file, _)| file)
    }

    pub fn with_files(&self) -> impl Iterator<Item = (&PathBuf, Layer)> {
        self.0.iter().filter_map(|(layer, file)| Some((file.as_ref()?, *layer)))
    }

    /// Without the files that `is_kept` refuses.
    pub fn only(&self, is_kept: impl Fn(&Path) -> bool) -> Self {
        Self(self.0.iter().filter(|(_, file)| file.as_deref().is_none_or(&is_kept)).cloned().collect())
    }

    pub fn without_files(self) -> Self {
        Self(self.layers().map(|layer| (layer, None)).collect())
    }

    pub fn exr_channels(&self, film: &Film) -> Vec<(String, Vec<f32>)> {
        let mut channels = Vec::new();
        for &(layer, _) in self.0.iter().filter(|(_, file)| file.is_none()) {
            let values = film.layer(layer).unwrap_or_default();
            let channel = |first: usize| values.iter().skip(first).step_by(layer.width()).copied().collect();
            channels
                .extend(layer.channels().iter().zip(0..).map(|(&name, first)| (name.into(), channel(first))));
        }
        channels
    }

    pub fn write_files(&self, film: &Film, is_hurried: bool) -> Result<()> {
        terminal::write_each(self.with_files(), |path: &Path, layer| {
            let values = film.layer(layer).unwrap_or_default();
            let values: Vec<_> =
                values.into_iter().flat_map(|value| std::iter::repeat_n(value, 3 / layer.width())).collect();
            let pixels = if picture::holds_floats(path) {
                Pixels::Linear(values)
            } else {
                Pixels::Levels(levels(layer, &values))
            };
            picture::write_with(
                path,
                &Picture { size: film.size, pixels },
                Extras { is_hurried, ..Extras::default() },
            )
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
