//! How the film becomes a finished picture.

use serde::{Deserialize, Serialize};

use super::{Integrator, limits};
use crate::film::{Layer, Layers};
use crate::picture::color::Transfer;

/// The stages run in the order of these fields. Checkpoints store them by these names.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Display {
    pub denoiser: Option<Denoiser>,
    /// The standard deviation of a Gaussian blur, in pixels.
    pub blur: f32,
    /// The share of the light that spreads into a glow.
    pub bloom: f32,
    /// Whether the exposure is metered from the picture. `exposure` adds to it.
    pub auto_exposure: bool,
    /// In stops.
    pub exposure: f32,
    /// If absent, the integrator's own.
    pub tone_map: Option<ToneMap>,
    pub transfer: Transfer,
}

impl Display {
    /// In pixels.
    pub const WIDEST_BLUR: f64 = 1000.0;

    /// `layers`, and those that the stages need.
    pub fn layers(&self, layers: Layers) -> Layers {
        Layer::GUIDES.into_iter().filter(|_| self.denoiser.is_some()).fold(layers, Layers::with)
    }

    pub fn check(&self) -> Result<(), String> {
        let within = (0.0..=Self::WIDEST_BLUR).contains(&self.blur.into())
            && (0.0..=1.0).contains(&self.bloom)
            && f64::from(self.exposure.abs()) <= limits::EXPOSURE;
        within.then_some(()).ok_or_else(|| "the blur, the bloom or the exposure is outside its limit".into())
    }

    /// With the tone map of `integrator`, unless one was chosen.
    pub fn for_integrator(self, integrator: Integrator) -> Self {
        let own = if integrator == Integrator::Path { ToneMap::Neutral } else { ToneMap::None };
        Self { tone_map: self.tone_map.or(Some(own)), ..self }
    }
}

/// How 8-bit pictures show what is brighter than white.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToneMap {
    /// Clips.
    None,
    /// Khronos PBR Neutral.
    Neutral,
    /// Sobotka's AgX, with no look.
    Agx,
    /// The output transform of ACES 1 for an sRGB monitor.
    Aces,
}

impl ToneMap {
    pub const NAMES: [(&'static str, Self); 4] =
        [("none", Self::None), ("neutral", Self::Neutral), ("agx", Self::Agx), ("aces", Self::Aces)];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Denoiser {
    /// Open Image Denoise if it is installed, or else the built-in filter.
    Auto,
    Builtin,
    /// Intel Open Image Denoise.
    Oidn,
}

impl Denoiser {
    pub const NAMES: [(&'static str, Self); 3] =
        [("auto", Self::Auto), ("builtin", Self::Builtin), ("oidn", Self::Oidn)];
}
