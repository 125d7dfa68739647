//! How the film becomes a finished picture.

use super::Integrator;
use crate::film::{Layer, Layers};
use crate::picture::color::Transfer;

/// The stages run in the order of these fields.
#[derive(Clone, Copy, Debug, Default)]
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
        let guides = [Layer::Albedo, Layer::Normal, Layer::Moment];
        guides.into_iter().filter(|_| self.denoiser.is_some()).fold(layers, Layers::with)
    }

    /// With the tone map of `integrator`, unless one was chosen.
    pub fn for_integrator(self, integrator: Integrator) -> Self {
        let own = if integrator == Integrator::Path { ToneMap::Neutral } else { ToneMap::None };
        Self { tone_map: self.tone_map.or(Some(own)), ..self }
    }
}

/// How 8-bit pictures show what is brighter than white.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
