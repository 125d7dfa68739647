//! Pictures from memory or from files, for materials and environments.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use louver_scene::picture::{self, Encoded, MAX_PIXELS, Texels};
use louver_scene::scene::{self as description, EnvironmentMap, limits};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Error, ErrorKind, Result, Sky, Sources};

/// A picture for a [`Material`](crate::Material) or an [`Environment`]. Its clones share their texels.
#[derive(Clone, Debug)]
pub struct Texture {
    pub(super) picture: Arc<picture::Texture>,
    /// What checkpoints know it by.
    pub(super) sources: Sources,
}

impl Texture {
    /// From grey, RGB or RGBA levels, row by row from the top left; their number tells which. Colours are sRGB.
    pub fn from_levels(size: [u32; 2], levels: &[u8]) -> Result<Self> {
        Ok(Self::of_texels(picture::Texture::new(size, Texels::Levels(rgba(size, levels, u8::MAX)?))))
    }

    /// Likewise from 16 bits.
    pub fn from_levels_16(size: [u32; 2], levels: &[u16]) -> Result<Self> {
        Ok(Self::of_texels(picture::Texture::new(size, Texels::Levels16(rgba(size, levels, u16::MAX)?))))
    }

    /// Likewise from linear values. Those that are negative or not a number count as 0.
    pub fn from_floats(size: [u32; 2], values: &[f32]) -> Result<Self> {
        Ok(Self::of_texels(picture::tamed(picture::Texture::new(
            size,
            Texels::Linear(rgba(size, values, 1.0)?),
        ))))
    }

    /// From the bytes of a picture file, such as a PNG, a JPEG or an EXR.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        Encoded::Bytes(bytes).decode().map(Self::of_texels).map_err(|cause| Error::new(cause.kind(), cause))
    }

    /// Reads a picture file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let sources = Sources::of_file(path.as_ref());
        Ok(Self { picture: picture::read_texture(path.as_ref())?.into(), sources })
    }

    /// Reads an HDRI. A cube map is laid out by latitude and longitude.
    pub fn load_environment_map(path: impl AsRef<Path>) -> Result<Self> {
        let (path, sources) = (path.as_ref(), Sources::of_file(path.as_ref()));
        let picture = Encoded::File(path).decode_environment_map().map_err(|cause| cause.of(path))?;
        Ok(Self { picture: picture.into(), sources })
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.picture.size
    }

    fn of_texels(picture: picture::Texture) -> Self {
        let hash = xxh3_64_with_seed(picture.words().as_flattened(), picture.size[0].into());
        Self { picture: picture.into(), sources: Sources::of_arrays("a texture", hash) }
    }
}

fn rgba<T: Copy>([width, height]: [u32; 2], values: &[T], opaque: T) -> Result<Vec<[T; 4]>> {
    let (pixels, bad) =
        (u64::from(width) * u64::from(height), |cause: String| Error::new(ErrorKind::Input, cause));
    if !(1..=MAX_PIXELS).contains(&pixels) {
        return Err(bad(format!(
            "a texture of {width}x{height} is outside the limit of 1 to {MAX_PIXELS} pixels"
        )));
    }
    match [1, 3, 4].into_iter().find(|channels| channels * pixels == values.len() as u64) {
        Some(1) => Ok(values.iter().map(|&grey| [grey, grey, grey, opaque]).collect()),
        Some(3) => Ok(values.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, opaque]).collect()),
        Some(_) => Ok(values.as_chunks().0.to_vec()),
        None => Err(bad(format!(
            "a texture of {width}x{height} needs 1, 3 or 4 values for each pixel, but has {} in all",
            values.len()
        ))),
    }
}

/// The light around a scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Environment {
    /// The same radiance from every side.
    Uniform([f32; 3]),
    /// Soft lights that suit any model.
    Studio,
    /// By latitude and longitude. Its top row is up; with +Y up, its middle column is −Z.
    Map(Texture),
    /// Likewise, as [`Texture::load_environment_map`] reads it.
    File(PathBuf),
    /// Daylight.
    Sky(Sky),
}

impl Environment {
    pub(super) fn resolve(&self) -> Result<(description::Environment, Sources)> {
        Ok(match self {
            Self::Uniform(color)
                if color.iter().all(|&value| (0.0..=limits::BRIGHTNESS).contains(&value.into())) =>
            {
                (description::Environment::Uniform(*color), Sources::default())
            }
            Self::Uniform(_) => {
                let limit = limits::BRIGHTNESS;
                return Err(Error::usage(format_args!(
                    "the environment must be within the limit of 0 to {limit:e}"
                )));
            }
            Self::Studio => (description::Environment::Studio, Sources::default()),
            Self::Map(Texture { picture, sources }) => {
                (description::Environment::Map(EnvironmentMap::new(picture.clone())), sources.clone())
            }
            Self::Sky(sky) => {
                if !(sky.azimuth.is_finite()
                    && sky.elevation.abs() <= 90.0
                    && (0.0..=100.0).contains(&sky.haze))
                {
                    return Err(Error::usage(
                        "the sun's elevation must be from -90 to 90, and the haze from 0 to 100",
                    ));
                }
                let hash = xxh3_64_with_seed(
                    bytemuck::cast_slice(&[sky.azimuth, sky.elevation, sky.haze.into()]),
                    0,
                );
                (description::Environment::Map(sky.environment_map()), Sources::of_arrays("the sky", hash))
            }
            Self::File(path) => Self::Map(Texture::load_environment_map(path)?).resolve()?,
        })
    }
}
