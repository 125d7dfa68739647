//! The library's entry point: builds worlds and renders them into the caller's buffer.

use std::time::Duration;

use crate::device::Cpu;
use crate::error::{Error, Result};
use crate::kernel::Launch;
use crate::picture::{Picture, Pixels};
use crate::post;
use crate::scene::{Camera, Scene, Settings};
use crate::simd::Simd;
use crate::stats::{BandRecord, RayCounts, Work, timed};
use crate::storage::Storage;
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
    pub(crate) bands: Vec<BandRecord>,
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
    fn render_with_progress(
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
        let (bands, time) = timed(|| {
            self.cpu.render(&Launch::new(world, camera, settings), pixels.as_chunks_mut().0, on_rows)
        });
        let mut rays = RayCounts::default();
        bands.iter().for_each(|band| rays += band.rays);
        Ok(RenderStats { rays, time, bands })
    }
}

/// A scene that is ready to render, again and again.
pub struct Job {
    /// The file's name, safe to print.
    pub name: String,
    pub scene: Scene,
    pub camera: Camera,
    pub world: World,
    pub load_time: Duration,
    pub build_time: Duration,
}

impl Job {
    /// Into a new buffer, whose pages are first touched inside the timed part.
    pub fn render(
        &self,
        renderer: &Renderer,
        on_rows: &(dyn Fn(u32) + Sync),
    ) -> Result<(Storage<f32>, RenderStats)> {
        let mut pixels = Storage::zeroed(self.scene.settings.buffer_len())?;
        let stats = renderer.render_with_progress(
            &self.world,
            &self.camera,
            &self.scene.settings,
            &mut pixels,
            on_rows,
        )?;
        Ok((pixels, stats))
    }

    /// The 8-bit picture of `radiance`.
    pub fn develop(&self, renderer: &Renderer, radiance: &[f32]) -> Picture {
        let window = self.scene.settings.window();
        let levels = renderer.cpu.pool.install(|| post::develop(radiance, self.scene.display));
        Picture { size: [window.width, window.height], pixels: Pixels::Levels(levels) }
    }

    /// The exact work of a render, and each pixel's share of it in register-wide steps.
    pub fn count(&self, renderer: &Renderer, on_rows: &(dyn Fn(u32) + Sync)) -> Result<(Work, Vec<f32>)> {
        let settings = &self.scene.settings;
        let mut costs = Storage::zeroed(settings.buffer_len() / 3)?;
        let work = renderer.cpu.count(&Launch::new(&self.world, &self.camera, settings), &mut costs, on_rows);
        Ok((work, costs.iter().map(|[mean, ..]| mean * settings.spp as f32).collect()))
    }
}
