//! The library's entry point: builds worlds and renders them into the caller's buffer.

mod blank;
pub(crate) mod checkpoint;
mod editable;
mod job;
mod look;
mod probe;
mod queries;
mod run;
mod studio;
mod views;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use louver_scene::film::Rows;
use louver_scene::scene::{self as description, Environment};
use louver_trace::cpu::{Cpu, Flow};
use louver_trace::cuda::{Copies, Cuda};
use louver_trace::stats::{BandRecord, GpuStats, timed};
use louver_trace::{Cache, Launch, Rounds, Watch};

pub use self::blank::Blank;
pub use self::editable::EditableScene;
pub use self::job::RenderJob;
pub(crate) use self::job::work;
pub use self::run::{Run, RunOptions, Stop};
use crate::{Aov, Camera, Device, Error, Integrator, RayCounts, Result, Scene, Settings, Shard, Simd};

/// How the machine is used. Only `device` and `simd` can change a pixel, and only by rounding.
///
/// ```
/// use std::sync::{Arc, atomic::AtomicBool, atomic::Ordering};
/// use louver::{Options, Renderer, Scene};
///
/// let (mut options, cancel) = (Options::default(), Arc::new(AtomicBool::new(false)));
/// (options.threads, options.cancel) = (Some(2), Some(cancel.clone()));
/// let (renderer, scene) = (Renderer::new(&options)?, Scene::load("scenes/classic.toml")?);
/// let (world, settings) = (renderer.build(&scene)?, scene.settings());
///
/// cancel.store(true, Ordering::Relaxed); // from any thread, at any time
/// let mut pixels = vec![0.0; settings.buffer_len()];
/// let stats = renderer.render(&world, &scene.camera(settings.size), &settings, &mut pixels)?;
/// assert!(stats.cancelled && stats.rays.total() == 0);
/// # Ok::<(), louver::Error>(())
/// ```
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
    /// Lets the calling thread trace a picture of up to 256 samples, which is sooner done than the pool wakes. Profiles
    /// do not see that thread.
    pub uses_calling_thread: bool,
    /// While this is set, renders stop within moments.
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
    /// Whether [`Options::cancel`] stopped it. If so, some rows of the buffer are black, or as they were.
    pub cancelled: bool,
    pub(crate) bands: Vec<BandRecord>,
    pub(crate) band_height: u32,
    pub(crate) gpu: Option<GpuStats>,
}

impl RenderStats {
    fn none() -> Self {
        let (rays, time) = (RayCounts::default(), Duration::ZERO);
        Self { rays, time, cancelled: false, bands: Vec::new(), band_height: 0, gpu: None }
    }

    /// Adds a later pass, without its bands.
    fn add(&mut self, pass: &Self) {
        self.rays += pass.rays;
        self.time += pass.time;
        self.band_height = pass.band_height;
        let before = self.gpu.unwrap_or_default();
        self.gpu = pass.gpu.map(|gpu| GpuStats {
            kernel: before.kernel + gpu.kernel,
            download: before.download + gpu.download,
            launches: before.launches + gpu.launches,
            ..gpu
        });
    }
}

/// A scene made ready for tracing. It serves any number of cameras, settings and renderers, and stays on each
/// GPU that has rendered it until it and its clones, which share it, are dropped.
#[derive(Clone)]
pub struct World {
    arrays: Arc<louver_trace::World>,
    copies: Arc<Copies>,
}

impl World {
    fn new(arrays: louver_trace::World) -> Self {
        Self { arrays: arrays.into(), copies: Arc::default() }
    }

    /// Whether the studio lights it unasked. It was built from `scene`.
    pub(crate) fn is_in_studio(&self, scene: &description::Scene) -> bool {
        if scene.settings.integrator == Integrator::Whitted {
            return scene.lights.is_empty() && scene.made_for == Integrator::Path;
        }
        matches!(scene.environment, Environment::StudioUnlessLit) && self.arrays.has_environment_map()
    }
}

/// A pool of threads, and perhaps a GPU, that builds and renders.
pub struct Renderer {
    pub(crate) cpu: Cpu,
    pub(crate) cuda: Option<Cuda>,
    fallback: Option<Error>,
    cancel: Arc<AtomicBool>,
}

impl Renderer {
    /// Starts the threads and the device.
    pub fn new(options: &Options) -> Result<Self> {
        let mut cpu = Cpu::new(options.threads, options.simd, options.band_height)?;
        cpu.uses_calling_thread = options.uses_calling_thread;
        let (cuda, fallback) = match options.device {
            Device::Cuda(index) => (Some(Cuda::new(Some(index), options.band_height)?), None),
            Device::Auto => match Cuda::new(None, options.band_height) {
                Ok(cuda) => (Some(cuda), None),
                Err(reason) => (None, Some(reason)),
            },
            _ => (None, None),
        };
        Ok(Self { cpu, cuda, fallback, cancel: options.cancel.clone().unwrap_or_default() })
    }

    /// The device that was started; never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.cuda.as_ref().map_or(Device::Cpu, |cuda| Device::Cuda(cuda.card.index))
    }

    /// Those of its pool.
    pub fn threads(&self) -> usize {
        self.cpu.threads()
    }

    /// Why [`Device::Auto`] chose the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.fallback.as_ref()
    }

    /// Runs `work` on its pool. Loading and posing a scene there keeps them to [`Options::threads`].
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.cpu.pool().install(work)
    }

    /// Makes `scene` ready for tracing.
    pub fn build(&self, scene: &Scene) -> Result<World> {
        self.build_with(&scene.contents, None)
    }

    fn build_with(&self, scene: &description::Scene, cache: Option<&mut Cache>) -> Result<World> {
        let mut arrays = self.install(|| match cache {
            Some(cache) => louver_trace::World::rebuild(scene, cache),
            None => louver_trace::World::build(scene),
        })?;
        if matches!(scene.environment, Environment::StudioUnlessLit)
            && scene.needs_studio.unwrap_or_else(|| !self.is_lit(scene, &arrays))
        {
            self.install(|| arrays.light_environment(&Environment::Studio, None));
        }
        Ok(World::new(arrays))
    }

    /// Fills `pixels` with linear red, green and blue and any [`Settings::aovs`], row by row from the top left.
    /// Its length must be [`Settings::buffer_len`].
    pub fn render(
        &self,
        world: &World,
        camera: &Camera,
        settings: &Settings,
        pixels: &mut [f32],
    ) -> Result<RenderStats> {
        settings.check().and_then(|()| camera.check()).map_err(Error::usage)?;
        if pixels.len() != settings.buffer_len() {
            let (given, needed) = (pixels.len(), settings.buffer_len());
            return Err(Error::usage(format_args!(
                "the buffer holds {given} floats, but the picture needs {needed}"
            )));
        }
        if settings.traced_aovs().has(Aov::Samples) {
            return self.render_with_counts(world, camera, settings, pixels);
        }
        let (shot, samples) =
            (Shot { world, camera, settings, flow: None }, &mut vec![0; settings.window().height as usize]);
        let mut stats = self.trace(
            shot,
            settings.spp,
            Rows { sums: pixels, samples },
            &mut Rounds::default(),
            self.watch(&|_| {}),
        )?;
        stats.time += timed(|| Rows { sums: pixels, samples }.average(settings.aovs, self.cpu.pool())).1;
        Ok(stats)
    }

    /// Each pixel's count of samples needs floats that start at zero, which `pixels` may not have.
    fn render_with_counts(
        &self,
        world: &World,
        camera: &Camera,
        asked: &Settings,
        pixels: &mut [f32],
    ) -> Result<RenderStats> {
        let mut settings = asked.clone();
        (settings.aovs, settings.shard) = (asked.traced_aovs(), Shard::WHOLE);
        let (shot, mut accumulator) =
            (Shot { world, camera, settings: &settings, flow: None }, job::accumulator(&settings)?);
        let stats =
            self.trace(shot, settings.spp, accumulator.rows(), &mut Rounds::default(), self.watch(&|_| {}))?;
        let (film, width) = (accumulator.into_film(self.cpu.pool()), asked.aovs.width());
        // Those that were added come last in a pixel.
        let pairs = pixels.chunks_exact_mut(width).zip(film.values.chunks_exact(film.aovs.width()));
        pairs.for_each(|(pixel, traced)| pixel.copy_from_slice(&traced[..width]));
        Ok(stats)
    }

    fn watch<'a>(&'a self, on_work: &'a (dyn Fn(u64) + Sync)) -> Watch<'a> {
        Watch { on_work, cancel: &self.cancel, pause_at: None }
    }

    /// Adds samples to `rows` until each has `goal`, or `watch` stops it. `rounds` must be of this shot alone.
    fn trace(
        &self,
        shot: Shot,
        goal: u32,
        rows: Rows,
        rounds: &mut Rounds,
        watch: Watch,
    ) -> Result<RenderStats> {
        let (Shot { world, camera, settings, flow }, Rows { sums, samples }) = (shot, rows);
        let (start, mut stats, mut untimed) = (Instant::now(), RenderStats::none(), Duration::ZERO);
        let launch = Launch::new(&self.cpu, &world.arrays, camera, settings, goal);
        let height = self.cpu.band_height(&launch, samples.len() as u32);
        let were_empty: Vec<_> = samples.iter().map(|&samples| samples == 0).collect();
        let rays_between =
            rounds.trace(&self.cpu, &launch, Rows { sums, samples }, watch, &mut |launch, rows, watch| {
                let mut round = RenderStats::none();
                if let Some(cuda) = &self.cuda {
                    let (traced, time) =
                        timed(|| self.install(|| cuda.trace(launch, &world.copies, rows, watch)));
                    let traced = traced?;
                    untimed += time.saturating_sub(traced.time);
                    (round.rays, round.band_height, round.gpu) =
                        (traced.rays, traced.band_height, Some(traced.stats));
                } else {
                    let (before, bands) = (start.elapsed(), self.cpu.trace(launch, rows, watch));
                    bands.iter().for_each(|band| round.rays += band.rays);
                    let later = |band: BandRecord| BandRecord {
                        start: band.start + before,
                        end: band.end + before,
                        ..band
                    };
                    stats.bands.extend(bands.into_iter().map(later));
                    round.band_height = height;
                }
                stats.add(&round);
                Ok(())
            });
        if settings.aovs.has(Aov::Flow) {
            let have_begun =
                were_empty.iter().zip(&*samples).map(|(&was_empty, &samples)| was_empty && samples > 0);
            self.cpu.fill_flow(&launch, flow, sums, &Vec::from_iter(have_begun));
        }
        stats.rays += rays_between?;
        stats.time = start.elapsed() - untimed;
        stats.cancelled = watch.is_cancelled() && samples.iter().any(|&samples| samples < goal);
        Ok(stats)
    }
}

/// Everything that decides the pixels of a picture.
#[derive(Clone, Copy)]
struct Shot<'a> {
    world: &'a World,
    camera: &'a Camera,
    settings: &'a Settings,
    flow: Option<&'a Flow>,
}
