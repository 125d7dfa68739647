//! An AOV in a file of its own. docs/datasets.md lists what each format holds.

use std::path::Path;

use louver_scene::picture::color::{Quantizer, Transfer};
use louver_scene::picture::{self, Extras, Format, Picture, Pixels};

use super::{Finished, WriteOptions};
use crate::{Aov, Error, Result};

/// Millimetres of a model in metres, which depth cameras write and Nerfstudio expects.
const USUAL_DEPTH_SCALE: f64 = 1e-3;
/// A smaller model gets a finer scale.
const LEAST_LEVELS: f64 = 250.0;

/// The power of ten with which 16 bits hold depths up to `furthest`.
pub fn depth_scale_for(furthest: f64) -> f64 {
    match furthest / USUAL_DEPTH_SCALE {
        0.0 | LEAST_LEVELS..=65_535.0 => USUAL_DEPTH_SCALE,
        _ => format!("1e{}", (furthest / 65_535.0).log10().ceil()).parse().unwrap_or(1.0),
    }
}

fn furthest(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |most, value| most.max(value.abs()))
}

impl Finished {
    /// Writes one AOV. EXR, PFM and NPY hold its values. A PNG holds a mask, and depths or distances in 16 bits of
    /// [`Self::depth_scale`]. Anything else is a likeness to look at.
    pub fn write_aov(&self, aov: Aov, path: impl AsRef<Path>) -> Result<()> {
        self.write_aov_with(aov, path, &WriteOptions::default())
    }

    /// Likewise, with a choice of how.
    pub fn write_aov_with(&self, aov: Aov, path: impl AsRef<Path>, options: &WriteOptions) -> Result<()> {
        let (path, size, width, values) = (path.as_ref(), self.size(), aov.width(), self.require(aov)?);
        let as_rgb = |pixel: &[f32]| match *pixel {
            [x, y] => [x, y, 0.0],
            _ => [0, 1, 2].map(|channel| pixel[channel % width]),
        };
        let colors = || values.chunks(width).flat_map(as_rgb).collect::<Vec<_>>();
        match (Format::of(path).map_err(|cause| Error::output(path, cause))?, aov) {
            // OpenCV reads a single channel as it is only if it is called Y.
            (Format::Exr, _) if width == 1 => {
                let extras = Extras { is_hurried: options.is_hurried, ..Extras::default() };
                picture::write_exr(path, size, vec![("Y", values)], extras)
            }
            (Format::Exr | Format::Pfm, _) => {
                let extras = Extras { is_hurried: options.is_hurried, ..Extras::default() };
                picture::write_with(path, &Picture { size, pixels: Pixels::Linear(colors()) }, extras)
            }
            (Format::Npy, Aov::Mask) => picture::write_npy(
                path,
                size,
                1,
                "|b1",
                &Vec::from_iter(values.iter().map(|&mask| mask as u8)),
            ),
            (Format::Npy, Aov::Id | Aov::Samples) => {
                let counts = Vec::from_iter(values.iter().map(|&count| count as i32));
                picture::write_npy(path, size, 1, "<i4", bytemuck::cast_slice(&counts))
            }
            (Format::Npy, _) => picture::write_npy(path, size, width, "<f4", bytemuck::cast_slice(&values)),
            (Format::Png, Aov::Mask) => picture::write_grey_png(
                path,
                size,
                &Vec::from_iter(values.iter().map(|mask| (mask * 255.0) as u8)),
                None,
            ),
            (Format::Png, Aov::Depth | Aov::Distance) => {
                let scale = self.depth_scale(aov, options)?;
                // Only a miss is 0.
                let level =
                    |&depth: &f32| ((f64::from(depth) / scale).round() as u16).max((depth > 0.0).into());
                let levels = Vec::from_iter(values.iter().map(level).map(u16::to_be_bytes));
                picture::write_grey_png(
                    path,
                    size,
                    levels.as_flattened(),
                    Some(("depth_scale", scale.to_string())),
                )
            }
            _ => picture::write(path, &Picture { size, pixels: Pixels::Levels(likeness(aov, &colors())) }),
        }
    }

    /// The length that one level of a PNG of its depths or distances stands for, which the file's text `depth_scale`
    /// states too. It is that of `options` or else 0.001, unless the picture needs another power of ten.
    pub fn depth_scale(&self, aov: Aov, options: &WriteOptions) -> Result<f64> {
        let furthest = f64::from(furthest(&self.require(aov)?));
        let given = options.depth_scale.filter(|&scale| scale > 0.0 && furthest / scale < 65_535.5);
        Ok(given.unwrap_or_else(|| depth_scale_for(furthest)))
    }
}

/// From three values for each pixel.
fn likeness(aov: Aov, values: &[f32]) -> Vec<u8> {
    let quantizer = Quantizer::new(if aov == Aov::Albedo { Transfer::Srgb } else { Transfer::Linear });
    let furthest = furthest(values).max(f32::MIN_POSITIVE);
    let level = |(index, &value): (usize, &f32)| match aov {
        // An odd multiplier gives each id below 2²⁴ a colour of its own.
        Aov::Id => (value as u32).wrapping_mul(0x9e_3779).to_le_bytes()[index % 3],
        Aov::Normal => quantizer.level(0.5 + 0.5 * value),
        Aov::Position | Aov::Flow => quantizer.level(0.5 + 0.5 * value / furthest),
        Aov::Depth | Aov::Distance | Aov::Samples => quantizer.level(value / furthest),
        _ => quantizer.level(value),
    };
    values.iter().enumerate().map(level).collect()
}
