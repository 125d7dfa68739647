//! What a render keeps for each pixel.

mod draft;
mod shard;

use serde::{Deserialize, Serialize};

pub use self::draft::{Draft, Rows};
pub use self::shard::Shard;
use crate::error::Result;
use crate::storage::Storage;

/// Each is the mean over a pixel's samples, but for the last three, which come from one ray through its centre.
/// All but the colour are 0 where a ray hits nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    /// Linear radiance. Over a transparent background it is premultiplied.
    Color,
    Alpha,
    /// The square of the mean of a sample's red, green and blue.
    Moment,
    Albedo,
    /// The shading normal, in world space, on the camera's side.
    Normal,
    /// Along the camera's axis.
    Depth,
    /// Along the ray.
    Distance,
    /// The number of the shape or instance, from 1.
    Id,
}

impl Layer {
    pub const ALL: [Self; 8] = [
        Self::Color,
        Self::Alpha,
        Self::Moment,
        Self::Albedo,
        Self::Normal,
        Self::Depth,
        Self::Distance,
        Self::Id,
    ];

    /// Those that a denoiser reads besides the colour.
    pub const GUIDES: [Self; 3] = [Self::Albedo, Self::Normal, Self::Moment];

    pub fn name(self) -> &'static str {
        ["color", "alpha", "moment", "albedo", "normal", "depth", "distance", "id"][self as usize]
    }

    /// In an EXR.
    pub fn channels(self) -> &'static [&'static str] {
        match self {
            Self::Color => &["R", "G", "B"],
            Self::Alpha => &["A"],
            Self::Moment => &["moment.Y"],
            Self::Albedo => &["albedo.R", "albedo.G", "albedo.B"],
            Self::Normal => &["normal.X", "normal.Y", "normal.Z"],
            Self::Depth => &["depth.Z"],
            Self::Distance => &["distance.Z"],
            Self::Id => &["id.Y"],
        }
    }

    /// Its floats in a pixel.
    pub const fn width(self) -> usize {
        match self {
            Self::Color | Self::Albedo | Self::Normal => 3,
            _ => 1,
        }
    }

    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    pub fn is_mean(self) -> bool {
        !matches!(self, Self::Depth | Self::Distance | Self::Id)
    }
}

/// A set of layers, which always has the colour. A pixel holds them in the order of [`Layer::ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layers(u32);

impl Layers {
    pub fn from_bits(bits: u32) -> Self {
        Self(bits & !Layer::Color.bit())
    }

    pub fn bits(self) -> u32 {
        self.0 | Layer::Color.bit()
    }

    pub fn with(self, layer: Layer) -> Self {
        Self::from_bits(self.0 | layer.bit())
    }

    pub fn has(self, layer: Layer) -> bool {
        self.bits() & layer.bit() != 0
    }

    pub fn missing_from(self, other: Self) -> impl Iterator<Item = Layer> {
        self.iter().map(|(layer, _)| layer).filter(move |&layer| !other.has(layer))
    }

    /// Each with the index of its first float in a pixel.
    pub fn iter(self) -> impl Iterator<Item = (Layer, usize)> {
        let present = Layer::ALL.into_iter().filter(move |&layer| self.has(layer));
        present.scan(0, |next, layer| Some((layer, std::mem::replace(next, *next + layer.width()))))
    }

    /// The floats in a pixel.
    pub fn width(self) -> usize {
        self.iter().map(|(layer, _)| layer.width()).sum()
    }
}

/// Pixels, row by row from the top left.
pub struct Film {
    pub size: [u32; 2],
    pub layers: Layers,
    pub values: Storage<f32>,
}

impl Film {
    pub fn new(size: [u32; 2], layers: Layers) -> Result<Self> {
        Ok(Self {
            size,
            layers,
            values: Storage::zeroed(size[0] as usize * size[1] as usize * layers.width())?,
        })
    }

    /// A copy of one layer, if the film has it.
    pub fn layer(&self, wanted: Layer) -> Option<Vec<f32>> {
        let (_, first) = self.layers.iter().find(|&(layer, _)| layer == wanted)?;
        let mut values = Vec::with_capacity(self.values.len() / self.layers.width() * wanted.width());
        for pixel in self.values.chunks_exact(self.layers.width()) {
            values.extend_from_slice(&pixel[first..first + wanted.width()]);
        }
        Some(values)
    }
}
