//! Cuts a render into bands of rows, and each band into runs of samples.

use bytemuck::Zeroable;
use louver_scene::film::Shard;
use louver_scene::scene::Region;
use louver_shaders_cuda::layout::{Band, WARP_SIZE};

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
    shard: Shard,
    /// The samples that each pixel is to have afterwards.
    pub goal: u32,
    pub band_height: u32,
}

/// Up to 32 samples of each pixel of a band. It takes one launch, or more if it is slow.
#[derive(Clone, Copy)]
pub struct Step {
    /// Among the shard's.
    pub first_row: u32,
    pub rows: u32,
    pub first_sample: u32,
    pub samples: u32,
}

impl Plan {
    /// For rows that have `samples` so far.
    pub fn new(window: Region, shard: Shard, samples: &[u32], goal: u32, band_height: Option<u32>) -> Self {
        let added = samples.iter().map(|&samples| goal.saturating_sub(samples)).fold(1, u32::max);
        let pixels = (SAMPLES_PER_STEP / added.min(WARP_SIZE)).min(MOST_DEFAULT_PIXELS);
        let default = pixels.div_ceil(window.width).next_multiple_of(TALLEST_TILE);
        let tallest = (MOST_PIXELS / window.width).min(samples.len().max(1) as u32);
        Self { window, shard, goal, band_height: band_height.unwrap_or(default).min(tallest) }
    }

    /// The first step of each band. The rows of a band have equally many `samples`.
    pub fn bands(&self, samples: &[u32]) -> Vec<Step> {
        let (mut steps, mut first_row) = (Vec::new(), 0);
        for band in samples.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(self.band_height as usize)) {
            let (rows, first_sample) = (band.len() as u32, band[0]);
            if first_sample < self.goal {
                steps.push(Step {
                    first_row,
                    rows,
                    first_sample,
                    samples: run_length(self.goal - first_sample),
                });
            }
            first_row += rows;
        }
        steps
    }

    /// The next step of the same band.
    pub fn after(&self, step: Step) -> Option<Step> {
        let first_sample = step.first_sample + step.samples;
        (first_sample < self.goal).then(|| Step {
            first_sample,
            samples: run_length(self.goal - first_sample),
            ..step
        })
    }

    /// With no memory yet.
    pub fn record(&self, step: Step) -> Band {
        let (Region { x, y, width, .. }, pixel_bits) = (self.window, (WARP_SIZE / step.samples).ilog2());
        let height_bits = (pixel_bits / 2).min(step.rows.ilog2());
        let tile_bits = [pixel_bits - height_bits, height_bits];
        let tiles_across = width.div_ceil(1 << tile_bits[0]);
        Band {
            corner: [x, y + self.shard.row(0)],
            first_row: step.first_row,
            pair_step: 2 * self.shard.count,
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

impl Step {
    /// Rows times samples.
    pub fn work(self) -> u64 {
        u64::from(self.rows) * u64::from(self.samples)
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
            // The lower rows are part of the way there.
            let samples: Vec<_> = (0..height).map(|row| if row < 5 { 0 } else { spp / 3 }).collect();
            let plan =
                Plan::new(Region { x: 0, y: 0, width, height }, Shard::WHOLE, &samples, spp, band_height);
            let after = |first| std::iter::successors(Some(first), |&step| plan.after(step));
            let mut reached = samples.clone();
            for step in plan.bands(&samples).into_iter().flat_map(after) {
                for samples in &mut reached[step.first_row as usize..][..step.rows as usize] {
                    assert_eq!(*samples, step.first_sample);
                    *samples += step.samples;
                }
                let lanes = u64::from(plan.record(step).tasks * WARP_SIZE);
                assert!(lanes >= step.work() * u64::from(width) && step.rows * width <= MOST_PIXELS);
                assert!(band_height.is_some() || lanes <= u64::from(2 * SAMPLES_PER_STEP));
            }
            assert!(reached.iter().all(|&samples| samples == spp));
        }
    }
}
