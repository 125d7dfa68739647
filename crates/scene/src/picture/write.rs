//! Writes image files.

use std::io::{self, Write};
use std::path::Path;

use image::ExtendedColorType::{Rgb8, Rgba8};
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::webp::WebPEncoder;

use super::{Format, Picture, Pixels, over_white, pfm, write_exr, write_npy};
use crate::error::{Error, Result};
use crate::files;

pub const LOOK: &str = "louverLook";
const JPEG_QUALITY: u8 = 95;

/// What a file may hold besides the colour, and how.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// Levels are straight, and linear values premultiplied. JPEG and PPM lay the picture over white; PFM drops it.
    pub alpha: Option<&'a [f32]>,
    /// Only EXR holds these.
    pub channels: &'a [(String, Vec<f32>)],
    /// A text attribute of an EXR, called [`LOOK`].
    pub look: Option<&'a str>,
    /// Leaves an EXR uncompressed, which is many times quicker.
    pub is_hurried: bool,
}

/// RGBA levels from RGB ones.
pub fn with_alpha(levels: &[u8], alpha: &[f32]) -> Vec<u8> {
    let pixels = levels.as_chunks().0.iter().zip(alpha);
    pixels.flat_map(|(&[r, g, b], alpha)| [r, g, b, (alpha * 255.0 + 0.5) as u8]).collect()
}

/// Writes `picture` in the format that `path` names, which must suit its kind of pixels.
pub fn write(path: &Path, picture: &Picture) -> Result<()> {
    write_with(path, picture, Extras::default())
}

pub fn write_with(path: &Path, picture: &Picture, extras: Extras) -> Result<()> {
    let format = Format::of(path).map_err(|cause| Error::output(path, cause))?;
    let [width, height] = picture.size;
    match (&picture.pixels, extras.alpha, format) {
        (Pixels::Linear(values), alpha, Format::Exr) => {
            let plane = |first: usize| values[first..].iter().step_by(3).copied().collect();
            let colors = ["R", "G", "B"].into_iter().zip((0..).map(plane));
            let others = extras.channels.iter().map(|(name, values)| (name.as_str(), values.clone()));
            let channels = colors.chain(alpha.map(|alpha| ("A", alpha.to_vec()))).chain(others);
            write_exr(path, picture.size, channels.collect(), extras)
        }
        (Pixels::Linear(values), Some(alpha), Format::Npy) => {
            let pixels = values.as_chunks().0.iter().zip(alpha).map(|(&[r, g, b], &alpha)| [r, g, b, alpha]);
            write_npy(path, picture.size, 4, "<f4", bytemuck::cast_slice(&Vec::from_iter(pixels)))
        }
        (Pixels::Linear(values), None, Format::Npy) => {
            write_npy(path, picture.size, 3, "<f4", bytemuck::cast_slice(values))
        }
        (Pixels::Levels(levels), Some(alpha), Format::Png | Format::Webp) => files::write(path, |out| {
            let (out, levels): (&mut dyn Write, _) = (out, with_alpha(levels, alpha));
            match format {
                Format::Png => PngEncoder::new(out).write_image(&levels, width, height, Rgba8),
                _ => WebPEncoder::new_lossless(out).write_image(&levels, width, height, Rgba8),
            }
            .map_err(io::Error::other)
        }),
        (Pixels::Levels(levels), Some(alpha), _) => {
            let alphas = alpha.iter().flat_map(|&alpha| [alpha; 3]);
            let levels = levels.iter().zip(alphas).map(|(&level, alpha)| over_white(level, alpha)).collect();
            let flat = Picture { size: picture.size, pixels: Pixels::Levels(levels) };
            files::write(path, |out| encode(out, format, &flat))
        }
        _ => files::write(path, |out| encode(out, format, picture)),
    }
}

pub fn encode(mut out: &mut dyn Write, format: Format, picture: &Picture) -> io::Result<()> {
    let [width, height] = picture.size;
    match (&picture.pixels, format) {
        (Pixels::Levels(levels), Format::Png) => {
            PngEncoder::new(out).write_image(levels, width, height, Rgb8).map_err(io::Error::other)
        }
        (Pixels::Levels(levels), Format::Webp) => {
            WebPEncoder::new_lossless(out).write_image(levels, width, height, Rgb8).map_err(io::Error::other)
        }
        (Pixels::Levels(levels), Format::Jpeg) => {
            let side =
                |pixels| u16::try_from(pixels).map_err(|_| io::Error::other("it is too large for JPEG"));
            jpeg_encoder::Encoder::new(out, JPEG_QUALITY)
                .encode(levels, side(width)?, side(height)?, jpeg_encoder::ColorType::Rgb)
                .map_err(|error| match error {
                    jpeg_encoder::EncodingError::IoError(cause) => cause,
                    other => io::Error::other(other),
                })
        }
        (Pixels::Levels(levels), Format::Ppm) => {
            write!(out, "P6\n{width} {height}\n255\n")?;
            out.write_all(levels)
        }
        (Pixels::Linear(values), Format::Pfm) => pfm::write(&mut out, picture.size, values),
        _ => Err(io::Error::other("the format cannot hold this kind of pixel")),
    }
}
