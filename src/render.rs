//! The library's entry point: builds worlds and renders them into the caller's buffer.

use std::time::Duration;

use crate::device::Cpu;
use crate::error::{Error, Result};
use crate::kernel::Launch;
use crate::scene::{Camera, Scene, Settings};
use crate::simd::Simd;
use crate::stats::{RayCounts, timed};
use crate::world::World;

/// How the machine is used. Only `simd` can change a pixel, and only by rounding.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By default, as many as the process may run at once.
    pub threads: Option<usize>,
    /// By default, [`Simd::best`].
    pub simd: Option<Simd>,
    /// The rows that a thread takes at a time. By default, few enough to give each thread many bands.
    pub band_height: Option<u32>,
}

/// What a render did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RenderStats {
    /// The rays that it traced.
    pub rays: RayCounts,
    /// The wall time that it took.
    pub time: Duration,
}

/// A pool of threads that builds and renders.
pub struct Renderer {
    pub(crate) cpu: Cpu,
}

impl Renderer {
    /// Starts the threads.
    pub fn new(options: &Options) -> Result<Self> {
        Cpu::new(options.threads, options.simd, options.band_height).map(|cpu| Self { cpu })
    }

    /// Makes `scene` ready for tracing.
    pub fn build(&self, scene: &Scene) -> Result<World> {
        self.cpu.pool.install(|| World::build(scene))
    }

    /// Fills `pixels` with linear red, green and blue, row by row from the top left.
    /// Its length must be [`Settings::buffer_len`].
    pub fn render(
        &self,
        world: &World,
        camera: &Camera,
        settings: &Settings,
        pixels: &mut [f32],
    ) -> Result<RenderStats> {
        self.render_with_progress(world, camera, settings, pixels, &|_| {})
    }

    /// Calls `on_rows`, from any thread, with the height of each band that is done.
    pub(crate) fn render_with_progress(
        &self,
        world: &World,
        camera: &Camera,
        settings: &Settings,
        pixels: &mut [f32],
        on_rows: &(dyn Fn(u32) + Sync),
    ) -> Result<RenderStats> {
        settings.check().and_then(|()| camera.check()).map_err(Error::usage)?;
        if pixels.len() != settings.buffer_len() {
            let (given, needed) = (pixels.len(), settings.buffer_len());
            return Err(Error::usage(format_args!(
                "the buffer holds {given} floats, but the picture needs {needed}"
            )));
        }
        let (rays, time) = timed(|| {
            self.cpu.render(&Launch::new(world, camera, settings), pixels.as_chunks_mut().0, on_rows)
        });
        Ok(RenderStats { rays, time })
    }
}
