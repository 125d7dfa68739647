//! How the film becomes a finished picture.

use serde::{Deserialize, Serialize};

use super::{limits, name_in};
use crate::film::{Aov, Aovs};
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
    /// If absent, it is yet to be chosen.
    pub tone_map: Option<ToneMap>,
    /// What the film shows where its alpha is 0, if it is not transparent there. It stays clear of the exposure and
    /// the tone map.
    #[serde(default)]
    pub backdrop: Option<[f32; 3]>,
    pub transfer: Transfer,
    /// It changes no pixel. EXR files carry it, for `post`.
    #[serde(default)]
    pub look: Option<Look>,
}

/// The exposure and the tone map that suit a scene, whatever its file and the flags ask for.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Look {
    pub exposure: f32,
    pub tone_map: ToneMap,
}

impl Look {
    /// As the flags that give it.
    pub fn to_text(self) -> String {
        format!("--exposure {} --tone-map {}", self.exposure, name_in(&ToneMap::NAMES, self.tone_map))
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let (stops, name) = text.strip_prefix("--exposure ")?.split_once(" --tone-map ")?;
        let exposure = stops.parse().ok().filter(|stops: &f32| f64::from(stops.abs()) <= limits::EXPOSURE)?;
        Some(Self { exposure, tone_map: ToneMap::NAMES.iter().find(|(own, _)| *own == name)?.1 })
    }
}

impl Display {
    /// `aovs`, and those that the stages need.
    pub fn aovs(&self, aovs: Aovs) -> Aovs {
        Aov::GUIDES.into_iter().filter(|_| self.denoiser.is_some()).fold(aovs, Aovs::with)
    }

    pub fn check(&self) -> Result<(), String> {
        let within = (0.0..=limits::BLUR).contains(&self.blur.into())
            && (0.0..=1.0).contains(&self.bloom)
            && f64::from(self.exposure.abs()) <= limits::EXPOSURE;
        within.then_some(()).ok_or_else(|| "the blur, the bloom or the exposure is outside its limit".into())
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
    /// The same shoulder, with shadows and midtones left as they are.
    Soft,
    /// Sobotka's AgX, with no look.
    Agx,
    /// The output transform of ACES 1 for an sRGB monitor.
    Aces,
}

impl ToneMap {
    /// As the command line takes them.
    pub const NAMES: [(&'static str, Self); 5] = [
        ("none", Self::None),
        ("neutral", Self::Neutral),
        ("soft", Self::Soft),
        ("agx", Self::Agx),
        ("aces", Self::Aces),
    ];
}

/// What takes the noise out of a film.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Denoiser {
    /// Open Image Denoise if it is installed, or else the built-in filter.
    Auto,
    /// louver's own filter.
    Builtin,
    /// Intel Open Image Denoise.
    Oidn,
}

impl Denoiser {
    /// As the command line takes them.
    pub const NAMES: [(&'static str, Self); 3] =
        [("auto", Self::Auto), ("builtin", Self::Builtin), ("oidn", Self::Oidn)];
}
