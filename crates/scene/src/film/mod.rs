//! What a render keeps for each pixel.

mod accumulator;
mod shard;

use serde::{Deserialize, Serialize};

pub use self::accumulator::{Accumulator, Rows, takes_sample};
pub use self::shard::Shard;
use crate::error::Result;
use crate::storage::Storage;

/// An arbitrary output variable: one of the things that a film holds for each pixel.
///
/// The first seven are means over a pixel's samples, and the next six come from one ray through its centre. Of
/// those, all but the colour are 0 where a ray hits nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aov {
    /// Linear radiance. Over a transparent background it is premultiplied.
    Color,
    /// The share of the pixel that is covered.
    Alpha,
    /// The square of the mean of a sample's red, green and blue.
    Moment,
    /// The colour of the surface.
    Albedo,
    /// The shading normal, in world space, on the camera's side.
    Normal,
    /// For a denoiser: the albedo of the first rough surface, seen in mirrors and through glass.
    GuideAlbedo,
    /// The normal of that surface.
    GuideNormal,
    /// Along the camera's axis.
    Depth,
    /// Along the ray.
    Distance,
    /// The number of the shape or instance, from 1.
    Id,
    /// 1 on a shape.
    Mask,
    /// In the world.
    Position,
    /// In pixels, right and down, to where the point is in the next frame.
    Flow,
    /// The number of samples that the pixel has. While they are summed it is the most that it may have, or 0 for any.
    Samples,
    /// The sum of the brightnesses of the first half of that most, by which adaptive sampling tells the error.
    #[doc(hidden)]
    HalfSum,
}

impl Aov {
    /// In the order in which a pixel holds them.
    pub const ALL: [Self; 15] = [
        Self::Color,
        Self::Alpha,
        Self::Moment,
        Self::Albedo,
        Self::Normal,
        Self::GuideAlbedo,
        Self::GuideNormal,
        Self::Depth,
        Self::Distance,
        Self::Id,
        Self::Mask,
        Self::Position,
        Self::Flow,
        Self::Samples,
        Self::HalfSum,
    ];

    /// Those that `--aov` takes.
    pub const NAMES: [(&'static str, Self); 9] = [
        ("depth", Self::Depth),
        ("distance", Self::Distance),
        ("normal", Self::Normal),
        ("albedo", Self::Albedo),
        ("id", Self::Id),
        ("mask", Self::Mask),
        ("position", Self::Position),
        ("flow", Self::Flow),
        ("samples", Self::Samples),
    ];

    /// Those that a denoiser reads besides the colour.
    pub const GUIDES: [Self; 3] = [Self::GuideAlbedo, Self::GuideNormal, Self::Moment];

    /// As `--aov` takes it.
    pub fn name(self) -> &'static str {
        [
            "color",
            "alpha",
            "moment",
            "albedo",
            "normal",
            "guide_albedo",
            "guide_normal",
            "depth",
            "distance",
            "id",
            "mask",
            "position",
            "flow",
            "samples",
            "half_sum",
        ][self as usize]
    }

    /// In an EXR.
    pub fn channels(self) -> &'static [&'static str] {
        match self {
            Self::Color => &["R", "G", "B"],
            Self::Alpha => &["A"],
            Self::Moment => &["moment.Y"],
            Self::Albedo => &["albedo.R", "albedo.G", "albedo.B"],
            Self::Normal => &["normal.X", "normal.Y", "normal.Z"],
            Self::GuideAlbedo => &["guide_albedo.R", "guide_albedo.G", "guide_albedo.B"],
            Self::GuideNormal => &["guide_normal.X", "guide_normal.Y", "guide_normal.Z"],
            Self::Depth => &["depth.Z"],
            Self::Distance => &["distance.Z"],
            Self::Id => &["id.Y"],
            Self::Mask => &["mask.Y"],
            Self::Position => &["position.X", "position.Y", "position.Z"],
            Self::Flow => &["flow.X", "flow.Y"],
            Self::Samples => &["samples.Y"],
            Self::HalfSum => &["half_sum.Y"],
        }
    }

    /// Its floats in a pixel.
    pub const fn width(self) -> usize {
        match self {
            Self::Color | Self::Albedo | Self::Normal | Self::GuideAlbedo | Self::GuideNormal => 3,
            Self::Position => 3,
            Self::Flow => 2,
            _ => 1,
        }
    }

    #[doc(hidden)]
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    /// For a guide, the same of the first hit, which a denoiser can do with. Any other is itself.
    #[doc(hidden)]
    pub fn at_first_hit(self) -> Self {
        match self {
            Self::GuideAlbedo => Self::Albedo,
            Self::GuideNormal => Self::Normal,
            other => other,
        }
    }

    #[doc(hidden)]
    pub fn is_mean(self) -> bool {
        self < Self::Depth
    }

    /// Whether a device finds it by the ray through a pixel's centre. The flow is left to the host.
    #[doc(hidden)]
    pub fn is_of_centre(self) -> bool {
        (Self::Depth..=Self::Position).contains(&self)
    }
}

/// A set of AOVs, which always has the colour. A pixel holds them in the order of [`Aov::ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aovs(u32);

impl Aovs {
    #[doc(hidden)]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits & !Aov::Color.bit())
    }

    #[doc(hidden)]
    pub fn bits(self) -> u32 {
        self.0 | Aov::Color.bit()
    }

    /// With one more.
    pub fn with(self, aov: Aov) -> Self {
        Self::from_bits(self.0 | aov.bit())
    }

    /// Whether it has this one.
    pub fn has(self, aov: Aov) -> bool {
        self.bits() & aov.bit() != 0
    }

    #[doc(hidden)]
    pub fn can_supply(self, aov: Aov) -> bool {
        self.has(aov) || self.has(aov.at_first_hit())
    }

    #[doc(hidden)]
    pub fn missing_from(self, other: Self) -> impl Iterator<Item = Aov> {
        self.iter().map(|(aov, _)| aov).filter(move |&aov| !other.can_supply(aov))
    }

    /// Each with the index of its first float in a pixel.
    pub fn iter(self) -> impl Iterator<Item = (Aov, usize)> {
        let present = Aov::ALL.into_iter().filter(move |&aov| self.has(aov));
        present.scan(0, |next, aov| Some((aov, std::mem::replace(next, *next + aov.width()))))
    }

    /// The index of its first float in a pixel.
    pub fn offset(self, wanted: Aov) -> Option<usize> {
        self.iter().find(|&(aov, _)| aov == wanted).map(|(_, first)| first)
    }

    /// The floats in a pixel.
    pub fn width(self) -> usize {
        self.iter().map(|(aov, _)| aov.width()).sum()
    }
}

/// Pixels, row by row from the top left.
pub struct Film {
    pub size: [u32; 2],
    pub aovs: Aovs,
    pub values: Storage<f32>,
}

impl Film {
    pub fn new(size: [u32; 2], aovs: Aovs) -> Result<Self> {
        Ok(Self { size, aovs, values: Storage::zeroed(size[0] as usize * size[1] as usize * aovs.width())? })
    }

    /// A copy of one AOV, if the film has it.
    pub fn aov(&self, wanted: Aov) -> Option<Vec<f32>> {
        let (first, pixels) = (self.aovs.offset(wanted)?, self.values.chunks_exact(self.aovs.width()));
        Some(match wanted.width() {
            1 => pixels.map(|pixel| pixel[first]).collect(),
            2 => pixels.flat_map(|pixel| [pixel[first], pixel[first + 1]]).collect(),
            _ => Vec::from_iter(pixels.map(|pixel| [pixel[first], pixel[first + 1], pixel[first + 2]]))
                .into_flattened(),
        })
    }
}
