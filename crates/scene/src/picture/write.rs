//! Writes image files.

use std::io::{self, Cursor, Write};
use std::path::Path;

use exr::prelude::{AnyChannel, AnyChannels, AttributeValue, Encoding, FlatSamples, Image, WritableImage};
use image::ExtendedColorType::{Rgb8, Rgba8};
use image::ImageEncoder;
use image::codecs::png::PngEncoder;

use super::{Format, Picture, Pixels, pfm};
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
    files::write(path, |out| match (&picture.pixels, extras.alpha, format) {
        (Pixels::Linear(values), _, Format::Exr) => write_exr(out, picture.size, values, extras),
        (Pixels::Levels(levels), Some(alpha), Format::Png) => PngEncoder::new(out)
            .write_image(&with_alpha(levels, alpha), picture.size[0], picture.size[1], Rgba8)
            .map_err(io::Error::other),
        (Pixels::Levels(levels), Some(alpha), _) => {
            let over_white =
                |(&level, alpha): (&u8, &f32)| (255.5 - (255.0 - f32::from(level)) * alpha) as u8;
            let levels =
                levels.iter().zip(alpha.iter().flat_map(|alpha| [alpha; 3])).map(over_white).collect();
            encode(out, format, &Picture { size: picture.size, pixels: Pixels::Levels(levels) })
        }
        _ => encode(out, format, picture),
    })
}

pub fn encode(mut out: &mut dyn Write, format: Format, picture: &Picture) -> io::Result<()> {
    let [width, height] = picture.size;
    match (&picture.pixels, format) {
        (Pixels::Levels(levels), Format::Png) => {
            PngEncoder::new(out).write_image(levels, width, height, Rgb8).map_err(io::Error::other)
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

fn write_exr(
    out: &mut impl Write,
    [width, height]: [u32; 2],
    values: &[f32],
    extras: Extras,
) -> io::Result<()> {
    let colors = ["R", "G", "B"]
        .into_iter()
        .zip(0..)
        .map(|(name, i)| (name, values[i..].iter().step_by(3).copied().collect()));
    let alpha = extras.alpha.map(|alpha| ("A", alpha.to_vec()));
    let named = colors
        .chain(alpha)
        .chain(extras.channels.iter().map(|(name, values)| (name.as_str(), values.clone())));
    let channels = AnyChannels::sort(
        named.map(|(name, values)| AnyChannel::new(name, FlatSamples::F32(values))).collect(),
    );
    let encoding = if extras.is_hurried { Encoding::UNCOMPRESSED } else { Encoding::SMALL_LOSSLESS };
    // The encoder seeks, which a pipe cannot.
    let mut bytes = Cursor::new(Vec::new());
    let mut image = Image::from_encoded_channels((width as usize, height as usize), encoding, channels);
    image.attributes.other.extend(extras.look.map(|look| (LOOK.into(), AttributeValue::Text(look.into()))));
    image.write().to_buffered(&mut bytes).map_err(io::Error::other)?;
    out.write_all(bytes.get_ref())
}
