//! Writes image files.

use std::io::{self, Cursor, Write};
use std::path::Path;

use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{ExtendedColorType::Rgb8, ImageEncoder};

use super::{Format, Picture, Pixels, pfm};
use crate::error::{Error, Result};
use crate::files;

const JPEG_QUALITY: u8 = 95;

/// Writes `picture` in the format that `path` names, which must suit its kind of pixels.
pub fn write(path: &Path, picture: &Picture) -> Result<()> {
    let format = Format::of(path).map_err(|cause| Error::output(path, cause))?;
    files::write(path, |out| encode(out, format, picture))
}

pub fn encode(out: &mut impl Write, format: Format, picture: &Picture) -> io::Result<()> {
    let [width, height] = picture.size;
    match (&picture.pixels, format) {
        (Pixels::Levels(levels), Format::Png) => {
            PngEncoder::new(out).write_image(levels, width, height, Rgb8).map_err(io::Error::other)
        }
        (Pixels::Levels(levels), Format::Jpeg) => JpegEncoder::new_with_quality(out, JPEG_QUALITY)
            .write_image(levels, width, height, Rgb8)
            .map_err(io::Error::other),
        (Pixels::Levels(levels), Format::Ppm) => {
            write!(out, "P6\n{width} {height}\n255\n")?;
            out.write_all(levels)
        }
        (Pixels::Linear(values), Format::Pfm) => pfm::write(out, picture.size, values),
        (Pixels::Linear(values), Format::Exr) => write_exr(out, picture.size, values),
        _ => Err(io::Error::other("the format cannot hold this kind of pixel")),
    }
}

fn write_exr(out: &mut impl Write, [width, height]: [u32; 2], values: &[f32]) -> io::Result<()> {
    let (width, pixels) = (width as usize, values.as_chunks::<3>().0);
    let channels =
        SpecificChannels::rgb(|Vec2(x, y): Vec2<usize>| <(f32, f32, f32)>::from(pixels[y * width + x]));
    // The encoder seeks, which a pipe cannot.
    let mut bytes = Cursor::new(Vec::new());
    Image::from_encoded_channels((width, height as usize), Encoding::SMALL_LOSSLESS, channels)
        .write()
        .to_buffered(&mut bytes)
        .map_err(io::Error::other)?;
    out.write_all(bytes.get_ref())
}
