//! Shares the AOVs of a film out among the kernels.

use std::ops::Range;

use louver_kernel::params::{KernelParams, mode};
use louver_scene::film::{Aov, Aovs, takes_sample};
use louver_shaders_cuda::layout::{STOPPED, aov};
use rayon::prelude::*;

use super::kernels::{Kernel, PATH, WHITTED, WHITTED_AOVS};
use crate::Launch;

/// The pixels that a thread copies at a time.
const GRAIN: usize = 1 << 13;

const _: () = assert!(
    aov::COLOR == Aov::Color.bit()
        && aov::ALPHA == Aov::Alpha.bit()
        && aov::MOMENT == Aov::Moment.bit()
        && aov::ALBEDO == Aov::Albedo.bit()
        && aov::NORMAL == Aov::Normal.bit()
        && aov::GUIDE_ALBEDO == Aov::GuideAlbedo.bit()
        && aov::GUIDE_NORMAL == Aov::GuideNormal.bit()
        && aov::DEPTH == Aov::Depth.bit()
        && aov::DISTANCE == Aov::Distance.bit()
        && aov::ID == Aov::Id.bit()
        && aov::MASK == Aov::Mask.bit()
        && aov::POSITION == Aov::Position.bit()
);

/// One run of a kernel over the window.
pub struct Pass {
    pub kernel: &'static Kernel,
    pub params: KernelParams,
    /// The bits of the AOVs of this pass, which may lack the colour.
    pub aovs: u32,
    /// Where they lie in a pixel of the film, which has `pixel` floats.
    floats: Range<usize>,
    pixel: usize,
    /// Of any `Aov::Samples` there.
    limit: Option<usize>,
}

impl Pass {
    /// For the AOVs that are means over samples.
    pub fn means(launch: &Launch) -> Self {
        let (aovs, floats) = choose(launch.aovs, Aov::is_mean);
        let kernel = if launch.params.has(mode::PATH) {
            &PATH
        } else if aovs == Aov::Color.bit() && !launch.has_shadow_catcher() {
            &WHITTED
        } else {
            &WHITTED_AOVS
        };
        Self {
            kernel,
            params: launch.params,
            aovs,
            floats,
            pixel: launch.aovs.width(),
            limit: launch.aovs.offset(Aov::Samples),
        }
    }

    /// For those that come from one ray through a pixel's centre, if the film has any.
    pub fn centres(launch: &Launch) -> Option<Self> {
        let (aovs, floats) = choose(launch.aovs, Aov::is_of_centre);
        (aovs != 0).then_some(Self {
            kernel: &PATH,
            params: launch.params.centred(),
            aovs,
            floats,
            pixel: launch.aovs.width(),
            limit: None,
        })
    }

    /// The floats that it gives each pixel.
    pub fn channels(&self) -> u32 {
        self.floats.len() as u32
    }

    /// Copies its channels out of some pixels of the film. Returns how many of them are to have this `sample`.
    pub fn load(&self, pixels: &[f32], sample: u32, channels: &mut [f32]) -> u64 {
        let pairs = pixels.par_chunks_exact(self.pixel).zip(channels.par_chunks_exact_mut(self.floats.len()));
        let load = |(pixel, own): (&[f32], &mut [f32])| {
            let goes_on = self.limit.is_none_or(|limit| takes_sample(pixel[limit], sample));
            if goes_on {
                own.copy_from_slice(&pixel[self.floats.clone()])
            } else {
                own.fill(f32::from_bits(STOPPED))
            }
            u64::from(goes_on)
        };
        pairs.with_min_len(GRAIN).map(load).sum()
    }

    /// The reverse of [`Self::load`].
    pub fn store(&self, channels: &[f32], pixels: &mut [f32]) {
        let own = self.floats.len();
        pixels.par_chunks_mut(GRAIN * self.pixel).zip(channels.par_chunks(GRAIN * own)).for_each(
            |(pixels, channels)| {
                if own == self.pixel {
                    return pixels.copy_from_slice(channels);
                }
                for (pixel, channels) in pixels.chunks_exact_mut(self.pixel).zip(channels.chunks_exact(own)) {
                    if channels[0].to_bits() != STOPPED {
                        pixel[self.floats.clone()].copy_from_slice(channels);
                    }
                }
            },
        );
    }
}

/// The bits and the floats of the `wanted` AOVs, which must be neighbours.
fn choose(aovs: Aovs, wanted: impl Fn(Aov) -> bool) -> (u32, Range<usize>) {
    let chosen = || aovs.iter().filter(|&(aov, _)| wanted(aov));
    let start = chosen().next().map_or(0, |(_, first)| first);
    let width: usize = chosen().map(|(aov, _)| aov.width()).sum();
    (chosen().map(|(aov, _)| aov.bit()).sum(), start..start + width)
}
