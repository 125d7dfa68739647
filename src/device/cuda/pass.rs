//! Shares the layers of a film out among the kernels.

use std::ops::Range;

use rayon::prelude::*;

use super::kernels::{Kernel, PATH, WHITTED, WHITTED_LAYERS};
use crate::film::{Layer, Layers};
use crate::kernel::Launch;
use crate::kernel::launch::{Frame, frame};
use crate::kernel::tile::Tile;

/// The pixels that a thread copies at a time.
const GRAIN: usize = 1 << 13;

/// One run of a kernel over the window.
pub struct Pass {
    pub kernel: &'static Kernel,
    /// Its `layers` are only those of this pass, so they may lack the colour.
    pub frame: Frame,
    /// Where they lie in a pixel of the film, which has `pixel` floats.
    floats: Range<usize>,
    pixel: usize,
}

impl Pass {
    /// For the layers that are means over samples.
    pub fn means(launch: &Launch) -> Self {
        let (layers, floats) = choose(launch.layers, Layer::is_mean);
        let kernel = if launch.frame.flags & frame::PATH != 0 {
            &PATH
        } else if layers == Layer::Color.bit() && launch.geometry.world.sky.has_ground == 0 {
            &WHITTED
        } else {
            &WHITTED_LAYERS
        };
        Self { kernel, frame: Frame { layers, ..launch.frame }, floats, pixel: launch.layers.width() }
    }

    /// For those that come from one ray through a pixel's centre, if the film has any.
    pub fn centres(launch: &Launch) -> Option<Self> {
        let ((layers, floats), centred) =
            (choose(launch.layers, |layer| !layer.is_mean()), Tile::centred(&launch.frame));
        // The integrator decides whether there are cut-outs and culling.
        let flags = centred.flags | launch.frame.flags & (frame::PATH | frame::CULLS);
        (layers != 0).then_some(Self {
            kernel: &PATH,
            frame: Frame { layers, flags, ..centred },
            floats,
            pixel: launch.layers.width(),
        })
    }

    /// The floats that it gives each pixel.
    pub fn channels(&self) -> u32 {
        self.floats.len() as u32
    }

    /// Copies its channels out of some pixels of the film.
    pub fn load(&self, pixels: &[f32], channels: &mut [f32]) {
        let pairs = pixels.par_chunks_exact(self.pixel).zip(channels.par_chunks_exact_mut(self.floats.len()));
        pairs.with_min_len(GRAIN).for_each(|(pixel, own)| own.copy_from_slice(&pixel[self.floats.clone()]));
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
                    pixel[self.floats.clone()].copy_from_slice(channels);
                }
            },
        );
    }
}

/// The bits and the floats of the `wanted` layers, which must be neighbours.
fn choose(layers: Layers, wanted: impl Fn(Layer) -> bool) -> (u32, Range<usize>) {
    let chosen = || layers.iter().filter(|&(layer, _)| wanted(layer));
    let start = chosen().next().map_or(0, |(_, first)| first);
    let width: usize = chosen().map(|(layer, _)| layer.width()).sum();
    (chosen().map(|(layer, _)| layer.bit()).sum(), start..start + width)
}
