//! The library's entry point: builds worlds and renders them into the caller's buffer.

mod gpu;
mod queries;
mod studio;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::device::cuda::{Copies, Cuda};
use crate::device::{Cpu, Device, Watch};
use crate::error::{Error, Result};
use crate::film::Film;
use crate::kernel::Launch;
use crate::math::NONE;
use crate::post::{self, Finished, Wanted};
use crate::scene::{Camera, Environment, Scene, Settings};
use crate::simd::Simd;
use crate::stats::{BandRecord, GpuStats, RayCounts, Work, timed};
use crate::storage::Storage;
use crate::world;

/// How the machine is used. Only `device` and `simd` can change a pixel, and only by rounding.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By default, the CPU. It builds the world in any case.
    pub device: Device,
    /// By default, as many as the process may run at once.
    pub threads: Option<usize>,
    /// By default, [`Simd::best`].
    pub simd: Option<Simd>,
    /// The rows that a thread, or the GPU, takes at a time. By default, few enough to give each thread many
    /// bands, or enough to fill the GPU.
    pub band_height: Option<u32>,
    /// While this is set, renders stop after the bands or launches that they have begun.
    pub cancel: Option<Arc<AtomicBool>>,
}

/// What a render did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RenderStats {
    /// The rays that it traced.
    pub rays: RayCounts,
    /// The wall time that it took, without starting a GPU or copying the world to it.
    pub time: Duration,
    /// Whether [`Options::cancel`] stopped it. If so, some rows of the buffer are as they were.
    pub cancelled: bool,
    pub(crate) bands: Vec<BandRecord>,
    pub(crate) band_height: u32,
    pub(crate) gpu: Option<GpuStats>,
}

/// A scene made ready for tracing. It serves any number of cameras, settings and renderers, and stays on each
/// GPU that has rendered it until it is dropped.
pub struct World {
    arrays: world::World,
    copies: Copies,
}

impl World {
    pub(crate) fn has_panorama(&self) -> bool {
        self.arrays.sky.texture != NONE
    }
}

/// A pool of threads, and perhaps a GPU, that builds and renders.
pub struct Renderer {
    pub(crate) cpu: Cpu,
    pub(crate) cuda: Option<Cuda>,
    fallback: Option<Error>,
    cancel: Option<Arc<AtomicBool>>,
}

impl Renderer {
    /// Starts the threads and the device.
    pub fn new(options: &Options) -> Result<Self> {
        let cpu = Cpu::new(options.threads, options.simd, options.band_height)?;
        let (cuda, fallback) = match options.device {
            Device::Cpu => (None, None),
            Device::Cuda(index) => (Some(Cuda::new(Some(index), options.band_height)?), None),
            Device::Auto => match Cuda::new(None, options.band_height) {
                Ok(cuda) => (Some(cuda), None),
                Err(reason) => (None, Some(reason)),
            },
        };
        Ok(Self { cpu, cuda, fallback, cancel: options.cancel.clone() })
    }

    /// The device that was started; never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.cuda.as_ref().map_or(Device::Cpu, |cuda| Device::Cuda(cuda.card.index))
    }

    /// Why [`Device::Auto`] chose the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.fallback.as_ref()
    }

    /// Makes `scene` ready for tracing.
    pub fn build(&self, scene: &Scene) -> Result<World> {
        let mut arrays = self.cpu.pool.install(|| world::World::build(scene))?;
        if matches!(scene.environment, Environment::StudioUnlessLit) {
            studio::choose(&self.cpu, scene, &mut arrays);
        }
        Ok(World { arrays, copies: Copies::default() })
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

    /// Calls `on_rows`, from any thread, with the rows' worth of work that was just done.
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
        let watch = Watch { on_rows, cancel: self.cancel.as_deref() };
        if let Some(rendered) = self.render_on_gpu(world, camera, settings, pixels, watch) {
            return rendered;
        }
        let (bands, time) =
            timed(|| self.cpu.render(&Launch::new(&world.arrays, camera, settings), pixels, watch));
        let mut rays = RayCounts::default();
        bands.iter().for_each(|band| rays += band.rays);
        let cancelled = bands.iter().any(|band| band.rows == 0);
        let band_height = self.cpu.band_height(settings.window().height);
        Ok(RenderStats { rays, time, cancelled, bands, band_height, gpu: None })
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
    pub fn render(&self, renderer: &Renderer, on_rows: &(dyn Fn(u32) + Sync)) -> Result<(Film, RenderStats)> {
        let (settings, window) = (&self.scene.settings, self.scene.settings.window());
        let mut film = Film::new([window.width, window.height], settings.layers)?;
        let stats =
            renderer.render_with_progress(&self.world, &self.camera, settings, &mut film.values, on_rows)?;
        Ok((film, stats))
    }

    /// Runs the stages that follow the tracing.
    pub fn finish(&self, renderer: &Renderer, film: Film, wanted: Wanted) -> Result<Finished> {
        let (settings, cpu) = (&self.scene.settings, &renderer.cpu);
        let display = self.scene.display.for_integrator(settings.integrator);
        cpu.pool.install(|| post::finish(film, settings.spp, &display, cpu.simd, wanted))
    }

    /// The exact work of a render, and each pixel's share of it in register-wide steps.
    pub fn count(&self, renderer: &Renderer, on_rows: &(dyn Fn(u32) + Sync)) -> Result<(Work, Vec<f32>)> {
        let settings = &self.scene.settings;
        let mut costs = Storage::zeroed(settings.buffer_len())?;
        let work =
            renderer.cpu.count(&Launch::new(&self.world.arrays, &self.camera, settings), &mut costs, on_rows);
        Ok((
            work,
            costs.iter().step_by(settings.layers.width()).map(|mean| mean * settings.spp as f32).collect(),
        ))
    }
}
