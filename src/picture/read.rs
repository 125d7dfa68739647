//! Reads image files.

use std::io::Cursor;
use std::path::Path;

use exr::prelude::{ReadChannels, ReadLayers};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{Format, MAX_PIXELS, Picture, Pixels, Texels, Texture, pfm};
use crate::error::{Error, Result};
use crate::files;

type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn read(path: &Path) -> Result<Picture> {
    let format = Format::of(path).map_err(|cause| Error::input(path, cause))?;
    let bytes = files::read(path)?;
    let picture = match format {
        Format::Pfm => pfm::read(&bytes).map(linear).map_err(Into::into),
        Format::Exr => read_exr(&bytes).map(linear),
        _ => decode(path, &bytes).map(|image| Picture {
            size: [image.width(), image.height()],
            pixels: Pixels::Levels(image.into_rgb8().into_raw()),
        }),
    };
    picture.map_err(|cause| Error::input(path, cause))
}

pub fn read_texture(path: &Path) -> Result<Texture> {
    let image = decode(path, &files::read(path)?).map_err(|cause| Error::input(path, cause))?;
    let size = [image.width(), image.height()];
    Ok(Texture { size, texels: Texels::Levels(bytemuck::pod_collect_to_vec(&image.into_rgba8())) })
}

fn linear((size, values): ([u32; 2], Vec<f32>)) -> Picture {
    Picture { size, pixels: Pixels::Linear(values) }
}

fn check_size(width: u64, height: u64) -> Decoded<()> {
    if (1..=MAX_PIXELS).contains(&width.saturating_mul(height)) {
        return Ok(());
    }
    Err(format!("{width}x{height} is outside the limit of 1 to {MAX_PIXELS} pixels").into())
}

fn decode(path: &Path, bytes: &[u8]) -> Decoded<DynamicImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    // TGA has no signature to guess from.
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    reader.no_limits();
    let decoder = reader.with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    check_size(width.into(), height.into())?;
    Ok(DynamicImage::from_decoder(decoder)?)
}

fn read_exr(bytes: &[u8]) -> Decoded<([u32; 2], Vec<f32>)> {
    for header in exr::meta::MetaData::read_from_buffered(bytes, false)?.headers {
        check_size(header.layer_size.0 as u64, header.layer_size.1 as u64)?;
    }
    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .rgb_channels(
            |size, _| (size.0, vec![[0.0; 3]; size.area()]),
            |(width, pixels), at, (r, g, b): (f32, f32, f32)| pixels[at.1 * *width + at.0] = [r, g, b],
        )
        .first_valid_layer()
        .all_attributes()
        .from_buffered(Cursor::new(bytes))?;
    let layer = image.layer_data;
    Ok(([layer.size.0 as u32, layer.size.1 as u32], layer.channel_data.pixels.1.into_flattened()))
}
