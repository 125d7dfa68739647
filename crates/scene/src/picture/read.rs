//! Reads image files. A file is streamed, and decoded straight into its texels.

use std::fmt;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use bytemuck::Pod;
use image::codecs::hdr::HdrDecoder;
use image::codecs::{bmp, dds, gif, pnm, tga, tiff, webp};
use image::error::ImageFormatHint;
use image::{ImageDecoder, ImageError, ImageFormat, Limits};

use super::{Format, MAX_PIXELS, Picture, Pixels, Texels, Texture, envmap, levels, openexr, pfm};
use crate::error::{Error, ErrorKind, Result};
use crate::files;
use crate::storage::Storage;

/// Sums and products of texels this bright stay finite.
const BRIGHTEST: f32 = 1e12;
/// The fuzzer gets a thousandth, as it does of the limits on scenes.
const MOST_PIXELS: u64 = if cfg!(fuzzing) { MAX_PIXELS >> 10 } else { MAX_PIXELS };
/// Of the formats whose headers are lines of text.
pub const LONGEST_HEADER: u64 = 1 << 20;

/// The bytes of a picture.
#[derive(Clone, Copy)]
pub enum Encoded<'a> {
    File(&'a Path),
    /// Those of a file of this name.
    Named(&'a Path, &'a [u8]),
    Bytes(&'a [u8]),
}

pub trait Source: BufRead + Seek {}
impl<T: BufRead + Seek> Source for T {}

/// Why a picture was not decoded.
#[derive(Debug)]
pub enum Undecoded {
    Broken(String),
    TooLarge([u64; 2]),
    OutOfMemory(usize),
}

pub type Decoded<T> = std::result::Result<T, Undecoded>;

impl Undecoded {
    /// Whether it would be wrong to go on without the picture.
    pub fn stops_a_load(&self) -> bool {
        !matches!(self, Self::Broken(_))
    }

    pub fn kind(&self) -> ErrorKind {
        if matches!(self, Self::OutOfMemory(_)) { ErrorKind::Device } else { ErrorKind::Input }
    }

    pub fn of(self, path: &Path) -> Error {
        Error::input(path, &self).of_kind(self.kind())
    }
}

impl fmt::Display for Undecoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Broken(cause) => f.write_str(cause),
            Self::TooLarge([width, height]) => {
                write!(f, "{width}x{height} is outside the limit of 1 to {MOST_PIXELS} pixels")
            }
            Self::OutOfMemory(bytes) => {
                write!(f, "out of memory: cannot allocate {} MiB for the picture", bytes >> 20)
            }
        }
    }
}

impl<E: std::error::Error> From<E> for Undecoded {
    fn from(cause: E) -> Self {
        Self::Broken(cause.to_string())
    }
}

pub fn broken(cause: impl fmt::Display) -> Undecoded {
    Undecoded::Broken(cause.to_string())
}

/// Its floats are as they were stored, even if they are negative or not finite.
pub fn read(path: &Path) -> Result<Picture> {
    Format::of(path).map_err(|cause| Error::input(path, cause))?;
    let (Texture { size, texels, .. }, _) =
        Encoded::File(path).decode_as_stored().map_err(|cause| cause.of(path))?;
    let pixels = match texels {
        Texels::Levels(texels) if !super::holds_floats(path) => Pixels::Levels(without_alpha(texels)),
        Texels::Levels16(texels) if !super::holds_floats(path) => Pixels::Levels(
            without_alpha(texels).into_iter().map(|level| ((u32::from(level) + 128) / 257) as u8).collect(),
        ),
        Texels::Linear(texels) if super::holds_floats(path) => Pixels::Linear(without_alpha(texels)),
        _ => return Err(Error::input(path, "its content is not of the format that its name gives")),
    };
    Ok(Picture { size, pixels })
}

pub fn read_texture(path: &Path) -> Result<Texture> {
    Encoded::File(path).decode().map_err(|cause| cause.of(path))
}

/// With floats that are finite and not negative.
pub fn tamed(mut texture: Texture) -> Texture {
    if let Texels::Linear(texels) = &mut texture.texels {
        for value in texels.as_flattened_mut() {
            *value = if *value > 0.0 { value.min(BRIGHTEST) } else { 0.0 };
        }
    }
    texture
}

/// How stored texels differ from those of a texture.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Plain,
    Premultiplied,
    Cube,
}

fn without_alpha<T: Copy>(texels: Vec<[T; 4]>) -> Vec<T> {
    texels.into_iter().map(|[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened()
}

#[derive(Clone, Copy)]
enum Codec {
    Exr,
    Pfm,
    Radiance,
    Ktx,
    Png,
    Jpeg,
    Other(ImageFormat),
}

impl<'a> Encoded<'a> {
    /// The memory that [`Self::decode`] returns, going by the header. Nothing if the header will make it fail.
    pub fn texel_bytes(self) -> Option<usize> {
        let (float, level) = (size_of::<[f32; 4]>(), size_of::<[u8; 4]>());
        let (codec, mut source) = self.open().ok()?;
        let (size, texel) = match codec {
            Codec::Exr => {
                let size = openexr::headers(&mut { source }).ok()?.first()?.layer_size;
                ([size.0 as u32, size.1 as u32], float)
            }
            Codec::Pfm => (pfm::Header::read(&mut source).ok()?.size, float),
            Codec::Radiance => (radiance_size(&mut source).ok()?, float),
            Codec::Ktx => (ktx_size(&mut source).ok()?, level),
            Codec::Png => levels::png_layout(source).ok()?,
            Codec::Jpeg => (levels::jpeg_size(source).ok()?, level),
            Codec::Other(format) => levels::other_layout(&decoder(source, format).ok()?),
        };
        count_pixels(size).ok().map(|pixels| pixels * texel)
    }

    pub fn decode(self) -> Decoded<Texture> {
        let (mut texture, layout) = self.decode_as_stored()?;
        if layout == Layout::Premultiplied {
            openexr::divide_out_alpha(&mut texture);
        }
        Ok(tamed(texture))
    }

    /// By latitude and longitude, also if the file holds a cube map.
    pub fn decode_environment_map(self) -> Decoded<Texture> {
        let (texture, layout) = self.decode_as_stored()?;
        let texture = tamed(texture);
        Ok(if layout == Layout::Cube { envmap::cube_to_lat_long(&texture) } else { texture })
    }

    fn decode_as_stored(self) -> Decoded<(Texture, Layout)> {
        let (codec, source) = self.open()?;
        let texture = match codec {
            Codec::Exr => {
                let (texture, is_cube) = openexr::read(source)?;
                return Ok((texture, if is_cube { Layout::Cube } else { Layout::Premultiplied }));
            }
            Codec::Pfm => pfm::read(source),
            Codec::Radiance => read_radiance(source),
            Codec::Ktx => read_basis(source),
            Codec::Png => levels::read_png(source),
            Codec::Jpeg => levels::read_jpeg(source),
            Codec::Other(format) => levels::read_other(decoder(source, format)?),
        };
        Ok((texture?, Layout::Plain))
    }

    /// The first bytes tell the format, so no more is read of a file that is no picture.
    fn open(self) -> Decoded<(Codec, Box<dyn Source + 'a>)> {
        let (mut source, is_tga): (Box<dyn Source>, _) = match self {
            Self::File(path) => {
                let (file, _) = files::open(path).map_err(|error| broken(error.cause_in(path)))?;
                (Box::new(BufReader::with_capacity(1 << 16, file)), files::extension(path) == "tga")
            }
            Self::Named(path, bytes) => (Box::new(Cursor::new(bytes)), files::extension(path) == "tga"),
            Self::Bytes(bytes) => (Box::new(Cursor::new(bytes)), false),
        };
        let codec = match source.fill_buf()? {
            [0x76, 0x2f, 0x31, 0x01, ..] => Codec::Exr,
            [b'P', b'F' | b'f', b'\t'..=b' ', ..] => Codec::Pfm,
            [b'#', b'?', ..] => Codec::Radiance,
            [0xab, b'K', b'T', b'X', ..] => Codec::Ktx,
            head => match image::guess_format(head) {
                Ok(ImageFormat::Png) => Codec::Png,
                Ok(ImageFormat::Jpeg) => Codec::Jpeg,
                Ok(format) if format.reading_enabled() || !is_tga => Codec::Other(format),
                // TGA has no signature.
                _ if is_tga => Codec::Other(ImageFormat::Tga),
                _ => return Err(broken("this is not a picture in a format that louver reads")),
            },
        };
        Ok((codec, source))
    }
}

fn decoder<'a>(source: Box<dyn Source + 'a>, format: ImageFormat) -> Decoded<impl ImageDecoder + use<'a>> {
    // `ImageReader` would compile a second decoder of each format that is read directly.
    let mut decoder: Box<dyn ImageDecoder> = match format {
        ImageFormat::Bmp => Box::new(bmp::BmpDecoder::new(source)?),
        ImageFormat::Dds => Box::new(dds::DdsDecoder::new(source)?),
        ImageFormat::Gif => Box::new(gif::GifDecoder::new(source)?),
        ImageFormat::Pnm => Box::new(pnm::PnmDecoder::new(source)?),
        ImageFormat::Tga => Box::new(tga::TgaDecoder::new(source)?),
        ImageFormat::Tiff => Box::new(tiff::TiffDecoder::new(source)?),
        ImageFormat::WebP => Box::new(webp::WebPDecoder::new(source)?),
        _ => return Err(ImageError::Unsupported(ImageFormatHint::Exact(format).into()).into()),
    };
    let mut limits = Limits::no_limits();
    // A GIF's frame and a TIFF's strips have sizes of their own, which the limit on pixels does not see.
    limits.max_alloc = Some(decoder.total_bytes().saturating_mul(4).saturating_add(16 << 20));
    decoder.set_limits(limits)?;
    Ok(decoder)
}

pub fn count_pixels(size: [impl Into<u64>; 2]) -> Decoded<usize> {
    let [width, height] = size.map(Into::into);
    match width.saturating_mul(height) {
        0 => Err(broken("the picture has no pixels")),
        pixels @ 1..=MOST_PIXELS => Ok(pixels as usize),
        _ => Err(Undecoded::TooLarge([width, height])),
    }
}

/// Zeroed. Their pages take no memory until they are written.
pub fn allocate<T: Pod>(size: [u32; 2]) -> Decoded<Vec<T>> {
    let pixels = count_pixels(size)?;
    check_memory(pixels * size_of::<T>())?;
    bytemuck::try_zeroed_vec(pixels).map_err(|()| Undecoded::OutOfMemory(pixels * size_of::<T>()))
}

/// No length of a compressed file vouches for its header, and a failed allocation would not name the file.
pub fn check_memory(bytes: usize) -> Decoded<()> {
    Storage::<u8>::zeroed(bytes).map(drop).map_err(|_| Undecoded::OutOfMemory(bytes))
}

/// It leaves `source` at its start. The strict decoder refuses the other signature, `#?RGBE`.
fn radiance_size(source: &mut dyn Source) -> Decoded<[u32; 2]> {
    let size = HdrDecoder::new_nonstrict(Read::take(&mut *source, LONGEST_HEADER))?.dimensions();
    source.rewind()?;
    Ok(size.into())
}

fn read_radiance(mut source: Box<dyn Source + '_>) -> Decoded<Texture> {
    let size = radiance_size(&mut source)?;
    let mut texels = allocate::<[f32; 4]>(size)?;
    let (count, values) = (texels.len(), texels.as_flattened_mut());
    HdrDecoder::new_nonstrict(source)?.read_image(bytemuck::cast_slice_mut(&mut values[..3 * count]))?;
    levels::spread::<_, 3>(values, |[r, g, b]| [r, g, b, 1.0]);
    Ok(Texture::new(size, Texels::Linear(texels)))
}

/// It leaves `source` at its start.
fn ktx_size(source: &mut dyn Source) -> Decoded<[u32; 2]> {
    let mut words = [0u32; 7];
    source.read_exact(bytemuck::cast_slice_mut(&mut words))?;
    source.rewind()?;
    let [.., width, height] = words.map(u32::from_le);
    Ok([width, height.max(1)])
}

/// The largest level of a KTX2 file with Basis Universal compression.
fn read_basis(mut source: Box<dyn Source + '_>) -> Decoded<Texture> {
    let explain = |error| {
        broken(format_args!("the KTX2 file is damaged, or does not hold Basis Universal data ({error:?})"))
    };
    check_memory(4 * count_pixels(ktx_size(&mut source)?)?)?;
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let transcoder = basisu::Transcoder::new(&bytes).map_err(explain)?;
    let size: [u32; 2] = transcoder.base_dimensions().into();
    let pixels = count_pixels(size)?;
    let levels =
        transcoder.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(explain)?;
    if levels.len() != 4 * pixels {
        return Err(explain(basisu::Error::InvalidData));
    }
    let texels = bytemuck::try_cast_vec(levels).unwrap_or_else(|(_, levels)| levels.as_chunks().0.to_vec());
    Ok(Texture::new(size, Texels::Levels(texels)))
}
