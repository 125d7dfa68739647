//! The constants of one render.

use bytemuck::{Pod, Zeroable};

use super::camera::Lens;
use super::traverse::Geometry;
use crate::film::{Layers, Shard};
use crate::math::{NONE, flag};
use crate::scene::{Camera, Filter, Integrator, Region, Sampler, Settings};
use crate::world::World;
use crate::world::layout::feature;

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
    /// What camera rays see where they miss, unless it is the path tracer's sky.
    pub background: [f32; 3],
    /// Infinite for none.
    pub clamp: f32,
    /// The bits of `film::Layers`.
    pub layers: u32,
    /// The least and the greatest depth that camera rays see.
    pub clip: [f32; 2],
    /// The bits of the shells that the camera is outside of. No ray meets their faces that turn away from it.
    pub open_shells: u32,
}

pub mod frame {
    /// The sampler is the grid, not Sobol's.
    pub const GRID: u32 = 1;
    pub const GAUSSIAN: u32 = 2;
    /// The integrator is the path tracer, not Whitted's.
    pub const PATH: u32 = 4;
    /// Camera rays see the sky, not the background.
    pub const SHOWS_SKY: u32 = 8;
    /// Camera rays may have to pass through backs, or through what is clipped.
    pub const CULLS: u32 = 16;
}

pub struct Launch<'a> {
    pub geometry: Geometry<'a>,
    pub frame: Frame,
    pub window: Region,
    pub shard: Shard,
    /// The samples that each pixel is to have afterwards.
    pub goal: u32,
    pub layers: Layers,
    /// Empty if nothing needs them.
    pub albedos: &'a [[f32; 2]],
}

impl<'a> Launch<'a> {
    /// The first launch of the path tracer on a world may make tables, on the current rayon pool.
    pub fn new(world: &'a World, camera: &Camera, settings: &Settings, goal: u32) -> Self {
        let lens = Lens::new(camera, settings.size, world.origin);
        let (is_path, layers) = (settings.integrator == Integrator::Path, settings.layers);
        let chosen = if settings.is_transparent() { Some([0.0; 3]) } else { settings.background };
        let background =
            chosen.unwrap_or(if is_path { world.sky.color } else { world.appearance.environment });
        let shows_sky = is_path
            && chosen.is_none()
            && (world.sky.texture != NONE || world.lights.suns.iter().any(|sun| sun.extent > 0.0));
        let culls = camera.depths().is_some() || world.materials.features & feature::CULLS_BACK != 0;
        let frame = Frame {
            lens,
            spp: settings.spp,
            // Fibonacci hashing, so that all 64 bits count.
            seed: (settings.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32,
            bounces: settings.bounces,
            flags: flag(settings.sampler == Sampler::Grid, frame::GRID)
                | flag(settings.filter == Filter::Gaussian, frame::GAUSSIAN)
                | flag(is_path, frame::PATH)
                | flag(shows_sky, frame::SHOWS_SKY)
                | flag(is_path && culls, frame::CULLS),
            background,
            clamp: settings.clamp.unwrap_or(f32::INFINITY),
            layers: layers.bits(),
            clip: camera
                .depths()
                .map_or([f32::NEG_INFINITY, f32::INFINITY], |depths| depths.map(|depth| depth as f32)),
            open_shells: 0,
        };
        Self {
            geometry: Geometry::new(world),
            frame,
            window: settings.window(),
            shard: settings.shard,
            goal,
            layers,
            albedos: if is_path { world.materials.albedos() } else { &[] },
        }
    }
}
