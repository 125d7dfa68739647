//! The constants of one render.

use bytemuck::{Pod, Zeroable};

use crate::camera::Lens;
use crate::layout::{Caustics, FogLayer, Sweep, medium};

/// The camera and the settings.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct KernelParams {
    pub lens: Lens,
    /// The samples along a side of a pixel, for the grid sampler.
    pub grid_side: f32,
    pub seed: u32,
    pub bounces: u32,
    /// Of [`mode`].
    pub flags: u32,
    /// What camera rays see where they miss, unless it is the path tracer's environment.
    pub background: [f32; 3],
    /// Glass shows the background as far as it is clear. Its tint shows this.
    pub behind_tint: [f32; 3],
    /// Infinite for none.
    pub clamp: f32,
    /// The least and the greatest depth that camera rays see.
    pub clip: [f32; 2],
    /// The bits of the shells that the camera is outside of. No ray meets their faces that turn away from it.
    pub open_shells: u32,
    /// Those that the camera is in, as a path's stack holds them.
    pub media: [u32; medium::DEPTH],
    pub caustics: Caustics,
    /// For learned roulette. Noise counts against a pixel's brightness, or against this if the pixel is darker.
    pub dark: f32,
    pub fog_layer: FogLayer,
    /// Towards the opening of the shutter, and its closing.
    pub sweeps: [Sweep; 2],
}

pub mod mode {
    /// The sampler is the grid, not Sobol's.
    pub const GRID: u32 = 1;
    pub const GAUSSIAN: u32 = 2;
    /// The integrator is the path tracer, not Whitted's.
    pub const PATH: u32 = 4;
    /// Camera rays see the environment, not the background.
    pub const SHOWS_ENVIRONMENT: u32 = 8;
    /// Camera rays may have to pass through backs, or through what is clipped.
    pub const CULLS: u32 = 16;
    /// There is one ray a pixel, which draws no random numbers.
    pub const CENTRED: u32 = 32;
    /// Photons carry the caustics of bright lights.
    pub const CAUSTICS: u32 = 64;
    /// The paths are those of photons.
    pub const PHOTONS: u32 = 128;
    /// Paths look for the first rough surface, which guides a denoiser.
    pub const GUIDES: u32 = 256;
    /// What training paths have found steers diffuse rays, the choice of emitters and Russian roulette.
    pub const PATH_GUIDING: u32 = 512;
    /// Each path sees the instances as they are at its own time.
    pub const MOTION: u32 = 1024;
    /// And the camera.
    pub const CAMERA_MOTION: u32 = 2048;
}

impl KernelParams {
    #[inline(always)]
    pub fn has(&self, mode: u32) -> bool {
        self.flags & mode != 0
    }

    /// For one ray a pixel, through the centres of the pixel and the lens.
    pub fn centred(&self) -> Self {
        let flags = mode::CENTRED | mode::GRID | self.flags & (mode::PATH | mode::CULLS);
        Self { grid_side: 1.0, flags, lens: Lens { aperture: 0.0, ..self.lens }, ..*self }
    }
}
