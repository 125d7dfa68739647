//! What to render of a scene, and how to show it.

use super::limits;
use crate::picture::{MAX_PIXELS, color::Transfer};

/// Everything besides the scene and the camera that decides the value of a pixel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The width and height of the whole frame.
    pub size: [u32; 2],
    /// The part of the frame to render, or all of it.
    pub region: Option<Region>,
    /// Samples for each pixel.
    pub spp: u32,
    /// Where in a pixel the samples lie.
    pub sampler: Sampler,
    /// Chooses among the sampler's patterns.
    pub seed: u64,
    /// Generations of mirror and refracted rays.
    pub bounces: u32,
    /// What camera rays see in place of the environment.
    pub background: Option<[f32; 3]>,
}

/// A rectangle of pixels, counted from the top left of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first column.
    pub x: u32,
    /// The first row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

/// Where in a pixel the samples lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sampler {
    /// Owen-scrambled Sobol points, for any number of samples.
    Sobol,
    /// The centres of a square grid. The number of samples must be a square.
    Grid,
}

/// How linear radiance becomes an 8-bit picture.
#[derive(Clone, Copy, Debug, Default)]
pub struct Display {
    /// In stops.
    pub exposure: f32,
    pub transfer: Transfer,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            size: [512, 512],
            region: None,
            spp: 16,
            sampler: Sampler::Sobol,
            seed: 0,
            bounces: 5,
            background: None,
        }
    }
}

impl Settings {
    /// The pixels that a render writes: the region, or else the whole frame.
    pub fn window(&self) -> Region {
        self.region.unwrap_or(Region { x: 0, y: 0, width: self.size[0], height: self.size[1] })
    }

    /// The number of floats that a render writes: red, green and blue for each pixel of the window.
    pub fn buffer_len(&self) -> usize {
        let Region { width, height, .. } = self.window();
        (width as usize).saturating_mul(height as usize).saturating_mul(3)
    }

    pub(crate) fn sampler_fits(&self) -> bool {
        self.sampler != Sampler::Grid || self.spp.isqrt().pow(2) == self.spp
    }

    pub(crate) fn check_size([width, height]: [u32; 2]) -> Result<(), String> {
        let side = limits::PICTURE_SIDE;
        if width.min(height) == 0
            || width.max(height) > side
            || u64::from(width) * u64::from(height) > MAX_PIXELS
        {
            return Err(format!(
                "the picture size {width}x{height} is outside the limit: 1 to {side} a side, and {MAX_PIXELS} pixels in all"
            ));
        }
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        Self::check_size(self.size)?;
        let Region { x, y, width, height } = self.window();
        let fits = |start: u32, length: u32, side: u32| length > 0 && start.saturating_add(length) <= side;
        let [frame_width, frame_height] = self.size;
        if !fits(x, width, frame_width) || !fits(y, height, frame_height) {
            return Err(format!(
                "the region {x},{y},{width},{height} is empty or outside the {frame_width}x{frame_height} frame"
            ));
        }
        if !(1..=limits::SAMPLES).contains(&self.spp) {
            return Err(format!(
                "{} samples a pixel is outside the limit of 1 to {}",
                self.spp,
                limits::SAMPLES
            ));
        }
        if !self.sampler_fits() {
            return Err(format!("the grid sampler needs a square number of samples, not {}", self.spp));
        }
        if self.bounces > limits::BOUNCES {
            return Err(format!("{} bounces is past the limit of {}", self.bounces, limits::BOUNCES));
        }
        if !self.background.iter().flatten().all(|&value| (0.0..=limits::BRIGHTNESS).contains(&value.into()))
        {
            return Err(format!("the background must be within the limit of 0 to {:e}", limits::BRIGHTNESS));
        }
        Ok(())
    }
}
