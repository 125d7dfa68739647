//! Pixel buffers, colour spaces, and image files.

mod channels;
pub mod color;
pub mod compare;
mod levels;
mod pfm;
mod read;
mod write;

use std::path::Path;

pub use channels::read_channels;
pub use read::{Encoded, Undecoded, read, read_texture};
pub use write::{Extras, encode, write, write_with};

use crate::files;

/// The most pixels in a picture or a texture.
pub const MAX_PIXELS: u64 = 1 << 28;

/// RGB pixels, row by row from the top left.
#[derive(Clone, Debug)]
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Pixels,
}

#[derive(Clone, Debug)]
pub enum Pixels {
    /// Encoded for a display.
    Levels(Vec<u8>),
    /// Linear radiance.
    Linear(Vec<f32>),
}

/// RGBA texels, row by row from the top left.
#[derive(Debug)]
pub struct Texture {
    pub size: [u32; 2],
    pub texels: Texels,
}

#[derive(Debug)]
pub enum Texels {
    /// Whoever uses them says whether they are sRGB-encoded.
    Levels(Vec<[u8; 4]>),
    /// Linear, finite and not negative.
    Linear(Vec<[f32; 4]>),
}

impl Texture {
    pub fn bytes(&self) -> usize {
        match &self.texels {
            Texels::Levels(texels) => size_of_val(&texels[..]),
            Texels::Linear(texels) => size_of_val(&texels[..]),
        }
    }

    pub fn is_linear(&self) -> bool {
        matches!(self.texels, Texels::Linear(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Jpeg,
    Ppm,
    Pfm,
    Exr,
}

impl Format {
    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Result<Self, &'static str> {
        match files::extension(path).as_str() {
            "png" => Ok(Self::Png),
            "jpg" | "jpeg" => Ok(Self::Jpeg),
            "ppm" => Ok(Self::Ppm),
            "pfm" => Ok(Self::Pfm),
            "exr" => Ok(Self::Exr),
            _ => Err("the name of a picture must end in .png, .jpg, .jpeg, .ppm, .pfm or .exr"),
        }
    }
}

/// Whether `path` names a format that holds linear floats.
pub fn holds_floats(path: &Path) -> bool {
    matches!(Format::of(path), Ok(Format::Pfm | Format::Exr))
}
