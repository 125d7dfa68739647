//! Cuts a render into bands of rows, and each band into runs of samples.

use bytemuck::Zeroable;

use super::layout::{Band, WARP_SIZE};
use crate::scene::Region;

/// Enough to give each warp of the largest GPUs some tens of tasks, so that few idle at the end.
const SAMPLES_PER_STEP: u32 = 1 << 22;
const MOST_DEFAULT_PIXELS: u32 = 1 << 20;
/// Kernels index a band's sums with 32 bits.
const MOST_PIXELS: u32 = 1 << 24;
/// A band whose height is a multiple of this cuts no tile.
const TALLEST_TILE: u32 = 4;

#[derive(Clone, Copy)]
pub struct Plan {
    pub window: Region,
    spp: u32,
    pub band_height: u32,
}

/// Up to 32 samples of each pixel of a band. It takes one launch, or more if it is slow.
#[derive(Clone, Copy)]
pub struct Step {
    /// In the window.
    pub first_row: u32,
    pub rows: u32,
    first_sample: u32,
    samples: u32,
}

impl Plan {
    pub fn new(window: Region, spp: u32, band_height: Option<u32>) -> Self {
        let pixels = (SAMPLES_PER_STEP / spp.min(WARP_SIZE)).min(MOST_DEFAULT_PIXELS);
        let default = pixels.div_ceil(window.width).next_multiple_of(TALLEST_TILE);
        let band_height = band_height.unwrap_or(default).min(MOST_PIXELS / window.width).min(window.height);
        Self { window, spp, band_height }
    }

    /// The first step of each band.
    pub fn bands(&self) -> impl ExactSizeIterator<Item = Step> {
        (0..self.window.height).step_by(self.band_height as usize).map(|first_row| Step {
            first_row,
            rows: self.band_height.min(self.window.height - first_row),
            first_sample: 0,
            samples: run_length(self.spp),
        })
    }

    /// The next step of the same band.
    pub fn after(&self, step: Step) -> Option<Step> {
        let first_sample = step.first_sample + step.samples;
        (first_sample < self.spp).then(|| Step {
            first_sample,
            samples: run_length(self.spp - first_sample),
            ..step
        })
    }

    /// The shares of a band's steps add up to its rows.
    pub fn rows_worth(&self, step: Step) -> u32 {
        let by = |samples: u32| (u64::from(step.rows) * u64::from(samples) / u64::from(self.spp)) as u32;
        by(step.first_sample + step.samples) - by(step.first_sample)
    }

    pub fn camera_rays(&self, step: Step) -> u64 {
        u64::from(step.rows * self.window.width) * u64::from(step.samples)
    }

    /// With no memory yet.
    pub fn record(&self, step: Step) -> Band {
        let (Region { x, y, width, .. }, pixel_bits) = (self.window, (WARP_SIZE / step.samples).ilog2());
        let height_bits = (pixel_bits / 2).min(step.rows.ilog2());
        let tile_bits = [pixel_bits - height_bits, height_bits];
        let tiles_across = width.div_ceil(1 << tile_bits[0]);
        Band {
            corner: [x, y + step.first_row],
            size: [width, step.rows],
            first_sample: step.first_sample,
            sample_bits: step.samples.ilog2(),
            tile_bits,
            tiles_across,
            tasks: tiles_across * step.rows.div_ceil(1 << tile_bits[1]),
            ..Band::zeroed()
        }
    }
}

/// The largest power of two that fits in both `samples` and a warp.
fn run_length(samples: u32) -> u32 {
    1 << samples.min(WARP_SIZE).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_cover_every_sample_once_and_stay_small() {
        for (width, height, spp, band_height) in [
            (1, 1, 1, None),
            (1920, 1080, 23, None),
            (65_535, 4096, 65_536, None),
            (65_535, 4096, 3, Some(u32::MAX)),
            (7, 50, 100, Some(3)),
        ] {
            let plan = Plan::new(Region { x: 0, y: 0, width, height }, spp, band_height);
            let steps = || {
                plan.bands().flat_map(|first| std::iter::successors(Some(first), |&step| plan.after(step)))
            };
            assert_eq!(steps().map(|step| plan.rows_worth(step)).sum::<u32>(), height);
            let samples = steps().map(|step| plan.camera_rays(step)).sum::<u64>();
            assert_eq!(samples, u64::from(width * height) * u64::from(spp));
            for step in steps() {
                let lanes = u64::from(plan.record(step).tasks * WARP_SIZE);
                assert!(lanes >= plan.camera_rays(step) && step.rows * width <= MOST_PIXELS);
                assert!(band_height.is_some() || lanes <= u64::from(2 * SAMPLES_PER_STEP));
            }
        }
    }
}
