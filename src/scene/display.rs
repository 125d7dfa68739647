//! How linear radiance becomes a picture for a display.

use crate::picture::color::Transfer;

#[derive(Clone, Copy, Debug, Default)]
pub struct Display {
    /// In stops.
    pub exposure: f32,
    /// If absent, the integrator's own.
    pub tone_map: Option<ToneMap>,
    pub transfer: Transfer,
}

/// How 8-bit pictures show what is brighter than white.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToneMap {
    /// Clips.
    None,
    /// Khronos PBR Neutral.
    Neutral,
}

impl ToneMap {
    pub const NAMES: [(&'static str, Self); 2] = [("none", Self::None), ("neutral", Self::Neutral)];
}
