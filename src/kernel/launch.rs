//! The constants of one render.

use bytemuck::{Pod, Zeroable};

use super::camera::Lens;
use super::silhouette::Silhouette;
use super::traverse::Geometry;
use crate::scene::{Camera, Region, Sampler, Settings};
use crate::world::World;

/// The camera and the settings, as the kernels of every device read them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Frame {
    pub lens: Lens,
    pub spp: u32,
    pub seed: u32,
    pub bounces: u32,
    /// Of [`frame`].
    pub flags: u32,
    pub background: [f32; 3],
}

pub mod frame {
    /// The sampler is the grid, not Sobol's.
    pub const GRID: u32 = 1;
}

pub struct Launch<'a> {
    pub geometry: Geometry<'a>,
    pub frame: Frame,
    pub window: Region,
    pub(super) silhouette: Silhouette,
    /// The mean of `spp` samples of the background, rounded as if they had been traced.
    pub(super) empty_pixel: [f32; 3],
}

impl<'a> Launch<'a> {
    pub fn new(world: &'a World, camera: &Camera, settings: &Settings) -> Self {
        let lens = Lens::new(camera, settings.size, world.origin);
        let background = settings.background.unwrap_or(world.appearance.environment);
        let frame = Frame {
            lens,
            spp: settings.spp,
            // Fibonacci hashing, so that all 64 bits count.
            seed: (settings.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32,
            bounces: settings.bounces,
            flags: if settings.sampler == Sampler::Grid { frame::GRID } else { 0 },
            background,
        };
        Self {
            geometry: Geometry::new(world),
            frame,
            window: settings.window(),
            silhouette: Silhouette::new(&lens, &world.hulls),
            empty_pixel: background
                .map(|value| (0..settings.spp).fold(0.0, |sum, _| sum + value) / settings.spp as f32),
        }
    }
}
