//! Reads image files.

use std::fmt;
use std::io::Cursor;
use std::path::Path;

use exr::meta::MetaData;
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel};
use image::codecs::hdr::HdrDecoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{Format, MAX_PIXELS, Picture, Pixels, Texels, Texture, pfm};
use crate::error::{Error, Result};
use crate::files;

type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Sums and products of texels this bright stay finite.
const BRIGHTEST: f32 = 1e12;

/// The fuzzer gets a thousandth, as it does of the limits on scenes.
const MOST_PIXELS: u64 = if cfg!(fuzzing) { MAX_PIXELS >> 10 } else { MAX_PIXELS };

/// The size of a picture that is past the limit.
#[derive(Debug)]
pub struct TooLarge(u64, u64);

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{} is outside the limit of 1 to {MOST_PIXELS} pixels", self.0, self.1)
    }
}

impl std::error::Error for TooLarge {}

pub fn read(path: &Path) -> Result<Picture> {
    let format = Format::of(path).map_err(|cause| Error::input(path, cause))?;
    let bytes = files::read(path)?;
    let picture = match format {
        Format::Pfm => read_pfm(&bytes).map(linear),
        Format::Exr => read_exr(&bytes).map(|(size, texels)| {
            linear((size, texels.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect()))
        }),
        _ => decode(Some(path), &bytes).map(|image| Picture {
            size: [image.width(), image.height()],
            pixels: Pixels::Levels(image.into_rgb8().into_raw()),
        }),
    };
    picture.map_err(|cause| Error::input(path, cause))
}

pub fn read_texture(path: &Path) -> Result<Texture> {
    decode_texture(Some(path), &files::read(path)?).map_err(|cause| Error::input(path, cause))
}

/// The formats that need a reader of their own.
enum Signature {
    Exr,
    Pfm,
    Radiance,
    Ktx,
    Other,
}

impl Signature {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0x76, 0x2f, 0x31, 0x01, ..] => Self::Exr,
            [b'P', b'F' | b'f', b'\t'..=b' ', ..] => Self::Pfm,
            [b'#', b'?', ..] => Self::Radiance,
            [0xab, b'K', b'T', b'X', ..] => Self::Ktx,
            _ => Self::Other,
        }
    }
}

/// The memory that [`decode_texture`] returns, going by the header. Nothing if the header will make it fail.
pub fn texture_bytes(path: Option<&Path>, bytes: &[u8]) -> Option<usize> {
    let (float, level) = (size_of::<[f32; 4]>(), size_of::<[u8; 4]>());
    let ((width, height), texel) = match Signature::of(bytes) {
        Signature::Exr => {
            let headers = MetaData::read_from_buffered(bytes, false).ok()?.headers;
            let size = headers.first()?.layer_size;
            ((size.0 as u32, size.1 as u32), float)
        }
        Signature::Pfm => (pfm::header(bytes).ok()?.size.into(), float),
        Signature::Radiance => (HdrDecoder::new_nonstrict(bytes).ok()?.dimensions(), float),
        Signature::Ktx => (basisu::Transcoder::new(bytes).ok()?.base_dimensions(), level),
        Signature::Other => (decoder(path, bytes).ok()?.dimensions(), level),
    };
    let pixels = u64::from(width) * u64::from(height);
    (pixels <= MOST_PIXELS).then(|| pixels as usize * texel)
}

/// The content tells the format, or else the extension of `path`.
pub fn decode_texture(path: Option<&Path>, bytes: &[u8]) -> Decoded<Texture> {
    let opaque = |(size, values): ([u32; 2], Vec<f32>)| {
        (size, values.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 1.0]).collect())
    };
    let (size, mut texels) = match Signature::of(bytes) {
        Signature::Exr => read_exr(bytes)?,
        Signature::Pfm => opaque(read_pfm(bytes)?),
        Signature::Radiance => {
            // The strict decoder refuses the other signature, `#?RGBE`.
            let image = decode_checked(HdrDecoder::new_nonstrict(bytes)?)?;
            opaque(([image.width(), image.height()], image.into_rgb32f().into_raw()))
        }
        Signature::Ktx => return read_basis(bytes),
        Signature::Other => {
            let image = decode(path, bytes)?;
            return Ok(levels([image.width(), image.height()], image.into_rgba8().into_raw()));
        }
    };
    for value in texels.as_flattened_mut() {
        *value = if *value > 0.0 { value.min(BRIGHTEST) } else { 0.0 };
    }
    Ok(Texture { size, texels: Texels::Linear(texels) })
}

fn levels(size: [u32; 2], bytes: Vec<u8>) -> Texture {
    let texels = bytemuck::try_cast_vec(bytes).unwrap_or_else(|(_, bytes)| bytes.as_chunks().0.to_vec());
    Texture { size, texels: Texels::Levels(texels) }
}

fn linear((size, values): ([u32; 2], Vec<f32>)) -> Picture {
    Picture { size, pixels: Pixels::Linear(values) }
}

fn check_size(width: u64, height: u64) -> Decoded<()> {
    match width.saturating_mul(height) {
        0 => Err("the picture has no pixels".into()),
        1..=MOST_PIXELS => Ok(()),
        _ => Err(TooLarge(width, height).into()),
    }
}

fn decode(path: Option<&Path>, bytes: &[u8]) -> Decoded<DynamicImage> {
    decode_checked(decoder(path, bytes)?)
}

fn decoder<'a>(path: Option<&Path>, bytes: &'a [u8]) -> Decoded<impl ImageDecoder + use<'a>> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    // TGA has no signature to guess from.
    if let Some(Ok(format)) = path.map(ImageFormat::from_path) {
        reader.set_format(format);
    }
    reader.no_limits();
    Ok(reader.with_guessed_format()?.into_decoder()?)
}

fn decode_checked(decoder: impl ImageDecoder) -> Decoded<DynamicImage> {
    let (width, height) = decoder.dimensions();
    check_size(width.into(), height.into())?;
    check_memory(decoder.total_bytes() as usize)?;
    Ok(DynamicImage::from_decoder(decoder)?)
}

/// No length of a compressed file vouches for its header, and the decoders abort if they cannot allocate.
fn check_memory(bytes: usize) -> Decoded<()> {
    let mut trial = Vec::<u8>::new();
    trial
        .try_reserve_exact(bytes)
        .map_err(|_| format!("cannot allocate {} MiB for the picture", bytes >> 20))?;
    // An allocation that nothing sees would be optimised away.
    std::hint::black_box(trial);
    Ok(())
}

fn read_pfm(bytes: &[u8]) -> Decoded<([u32; 2], Vec<f32>)> {
    let [width, height] = pfm::header(bytes)?.size;
    check_size(width.into(), height.into())?;
    Ok(pfm::read(bytes)?)
}

/// The largest level of a KTX2 file with Basis Universal compression.
fn read_basis(bytes: &[u8]) -> Decoded<Texture> {
    let explain =
        |error| format!("the KTX2 file is damaged, or does not hold Basis Universal data ({error:?})");
    let transcoder = basisu::Transcoder::new(bytes).map_err(explain)?;
    let (width, height) = transcoder.base_dimensions();
    check_size(width.into(), height.into())?;
    let texels =
        transcoder.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(explain)?;
    if texels.len() != 4 * width as usize * height as usize {
        return Err(explain(basisu::Error::InvalidData).into());
    }
    Ok(levels([width, height], texels))
}

/// The first layer that has colours or a luminance, with alpha.
fn read_exr(bytes: &[u8]) -> Decoded<([u32; 2], Vec<[f32; 4]>)> {
    let headers = MetaData::read_from_buffered(bytes, false)?.headers;
    for header in &headers {
        check_size(header.layer_size.0 as u64, header.layer_size.1 as u64)?;
        check_memory(header.layer_size.area() * size_of::<[f32; 4]>())?;
    }
    let has =
        |name| headers.iter().flat_map(|header| &header.channels.list).any(|channel| channel.name.eq(name));
    let is_grey = !has("R");
    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels()
        .required(if is_grey && has("Y") { "Y" } else { "R" })
        .optional("G", 0.0)
        .optional("B", 0.0)
        .optional("A", 1.0)
        .collect_pixels(
            |size, _| (size.0, vec![[0.0; 4]; size.area()]),
            move |(width, pixels), at, (r, g, b, a): (f32, f32, f32, f32)| {
                pixels[at.1 * *width + at.0] = if is_grey { [r, r, r, a] } else { [r, g, b, a] };
            },
        )
        .first_valid_layer()
        .all_attributes()
        .from_buffered(Cursor::new(bytes))?;
    let layer = image.layer_data;
    Ok(([layer.size.0 as u32, layer.size.1 as u32], layer.channel_data.pixels.1))
}
