//! The cost of each pixel, as a picture.

use glam::Vec3;
use louver_scene::picture::{Picture, Pixels};

use crate::measure::figures::rough;

/// From cheap to dear, rising evenly in lightness.
pub const RAMP: [[u8; 3]; 6] =
    [[6, 4, 20], [62, 18, 104], [146, 38, 104], [220, 82, 56], [250, 164, 22], [252, 250, 178]];
/// The dearest pixels are left off the scale, so that a few cannot darken the rest.
const SHARE_ON_SCALE: f64 = 0.998;

pub struct Heatmap {
    size: [u32; 2],
    /// In register-wide steps.
    costs: Vec<f32>,
    /// The cost at the bright end of the ramp. The dark end is zero.
    pub top: f32,
}

impl Heatmap {
    pub fn new(size: [u32; 2], costs: Vec<f32>) -> Self {
        let rank = ((costs.len() - 1) as f64 * SHARE_ON_SCALE).ceil() as usize;
        Self { top: *costs.clone().select_nth_unstable_by(rank, f32::total_cmp).1, size, costs }
    }

    pub fn summary(&self) -> String {
        let mean = self.costs.iter().map(|&cost| f64::from(cost)).sum::<f64>() / self.costs.len() as f64;
        let [mean, most, top] =
            [mean, self.costs.iter().copied().fold(0.0, f32::max).into(), self.top.into()].map(rough);
        format!(
            "A pixel costs {mean} steps on average and {most} at most. The heat map runs from 0 to {top}."
        )
    }

    pub fn colored(&self) -> Picture {
        let color = |cost: &f32| {
            // The square root keeps cheap regions apart when a few are a hundred times dearer.
            let position = (cost / self.top).sqrt().min(1.0) * (RAMP.len() - 1) as f32;
            let below = (position as usize).min(RAMP.len() - 2);
            let [from, to] = [below, below + 1].map(|stop| Vec3::from(RAMP[stop].map(f32::from)));
            from.lerp(to, position - below as f32).round().to_array().map(|level| level as u8)
        };
        Picture { size: self.size, pixels: Pixels::Levels(self.costs.iter().flat_map(color).collect()) }
    }

    /// The costs themselves, in all three channels.
    pub fn raw(&self) -> Picture {
        Picture {
            size: self.size,
            pixels: Pixels::Linear(self.costs.iter().flat_map(|&cost| [cost; 3]).collect()),
        }
    }
}
