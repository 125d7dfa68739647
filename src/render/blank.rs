//! The likely cause of a picture that shows nothing.

use std::fmt;

use louver_scene::scene::{AlphaMode, Material};

use super::RenderJob;

/// How a picture shows nothing, with the likely cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blank {
    /// No shape is in view.
    Empty(&'static str),
    /// No light comes from those that are.
    Black(&'static str),
}

impl Blank {
    pub(super) fn empty(job: &RenderJob) -> Self {
        let is_hidden = |Material { pbr, .. }: &Material| match pbr.alpha_mode {
            AlphaMode::Opaque => false,
            AlphaMode::Mask(cutoff) => pbr.alpha < cutoff,
            AlphaMode::Blend => pbr.alpha < 0.01,
        };
        Self::Empty(if job.scene.contents.all_materials().any(is_hidden) {
            "a material is fully transparent, as with `d 0` in MTL or an alpha of 0"
        } else if job.scene.contents.view.position.is_some() {
            "it is outside the camera's view or clipping planes, or seen from behind; try --auto-frame"
        } else if job.world.arrays.has_alpha() {
            "the alpha of its textures may hide it"
        } else {
            "its parts are tiny and far apart, or single-sided and seen from behind; try --eye"
        })
    }

    pub(super) fn black(job: &RenderJob, has_colors: bool, has_some_light: bool) -> Self {
        let world = &job.world.arrays;
        Self::Black(if has_some_light {
            "the exposure is too low for its light; try --exposure auto"
        } else if !job.has_own_light() && world.environment_radiance == 0.0 {
            "nothing gives light; try --env studio"
        } else if !has_colors {
            "the surfaces in view are black, or the backs of emitters"
        } else if !job.has_own_light() {
            "the environment's light does not reach what is in view; the camera may be in a closed room"
        } else {
            "no light reaches what is in view; the lamps may be enclosed, or face away"
        })
    }
}

impl fmt::Display for Blank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty(cause) => write!(f, "the picture is empty, or nearly: {cause}"),
            Self::Black(cause) => write!(f, "the picture is black: {cause}"),
        }
    }
}
