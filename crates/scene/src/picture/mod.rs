//! Pixel buffers, colour spaces, and image files.

mod channels;
pub mod color;
pub mod compare;
mod contact_sheet;
mod envmap;
mod font;
mod levels;
mod movie;
mod openexr;
mod pfm;
mod raster;
mod read;
mod texture;
mod write;

use std::path::Path;

pub use channels::{read_aovs, read_look};
pub use contact_sheet::ContactSheet;
pub use movie::Movie;
pub use raster::{write_exr, write_grey_png, write_npy};
pub use read::{Encoded, Undecoded, read, read_texture, tamed};
pub use texture::{Texels, Texture};
pub use write::{Extras, encode, with_alpha, write, write_with};

use crate::files;

/// The most pixels in a picture or a texture.
pub const MAX_PIXELS: u64 = 1 << 28;

/// RGB pixels, row by row from the top left.
#[derive(Clone, Debug)]
pub struct Picture {
    /// The width and the height.
    pub size: [u32; 2],
    /// Three values for each.
    pub pixels: Pixels,
}

/// What a picture file holds.
#[derive(Clone, Debug)]
pub enum Pixels {
    /// Encoded for a display.
    Levels(Vec<u8>),
    /// Linear radiance.
    Linear(Vec<f32>),
}

/// A picture for a display, with an alpha that its colours are not multiplied by.
#[derive(Clone, Debug)]
pub struct Rgba {
    /// The width and the height.
    pub size: [u32; 2],
    /// Row by row from the top left.
    pub pixels: Vec<[u8; 4]>,
}

/// Of one channel, as formats with no alpha show it.
fn over_white(level: u8, alpha: f32) -> u8 {
    (255.5 - (255.0 - f32::from(level)) * alpha) as u8
}

/// A format that louver writes pictures in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Png,
    Jpeg,
    Webp,
    Ppm,
    Pfm,
    Exr,
    Npy,
}

impl Format {
    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Result<Self, &'static str> {
        match files::extension(path).as_str() {
            "png" => Ok(Self::Png),
            "jpg" | "jpeg" => Ok(Self::Jpeg),
            "webp" => Ok(Self::Webp),
            "npy" => Ok(Self::Npy),
            "ppm" => Ok(Self::Ppm),
            "pfm" => Ok(Self::Pfm),
            "exr" => Ok(Self::Exr),
            _ => Err("the name of a picture must end in .png, .jpg, .jpeg, .webp, .ppm, .pfm, .exr or .npy"),
        }
    }
}

/// Whether `path` names a format that holds linear floats.
pub fn holds_floats(path: &Path) -> bool {
    matches!(Format::of(path), Ok(Format::Pfm | Format::Exr | Format::Npy))
}
