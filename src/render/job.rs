//! A scene that is ready to render, again and again.

use std::sync::Arc;
use std::time::Duration;

use louver_scene::film::Accumulator;
use louver_trace::stats::{Work, timed};
use louver_trace::{Cache, Launch, Rounds, Watch};

use super::views::NextFrame;
use super::{Blank, RenderStats, Renderer, Shot, World};
use crate::{Aov, Aovs, Camera, Denoiser, Error, Film, Integrator, Result, Scene, Settings, Shard};

/// A [`Scene`] with its [`World`], its camera, and all that louver chooses where the scene is silent.
///
/// ```
/// use louver::{Aov, Options, Overrides, RenderJob, Renderer, Scene};
///
/// let (mut scene, mut overrides) = (Scene::load("scenes/meshes/knot.ply")?, Overrides::default());
/// (overrides.size, overrides.spp) = (Some([32, 32]), Some(1));
/// scene.apply(&overrides)?;
///
/// let renderer = Renderer::new(&Options::default())?;
/// let mut job = RenderJob::for_series(&renderer, scene)?;
/// job.add_aovs([Aov::Depth]);
/// for camera in job.views(&renderer, 4, None)? {
///     job.set_camera(camera)?;
///     let depths = job.render(&renderer)?.0.aov(Aov::Depth).unwrap();
///     assert!(depths[0] == 0.0 && depths.iter().any(|&depth| depth > 0.0));
/// }
/// # Ok::<(), louver::Error>(())
/// ```
#[derive(Clone)]
pub struct RenderJob {
    pub(crate) scene: Scene,
    pub(crate) camera: Camera,
    pub(crate) world: World,
    pub(super) requested_aovs: Vec<Aov>,
    pub(super) notes: Vec<String>,
    pub(super) blank: Option<Blank>,
    pub(super) build_time: Duration,
    pub(super) next_frame: Option<Arc<NextFrame>>,
    /// For the next pose.
    cache: Cache,
    /// If so, no hash of its files can vouch for a checkpoint.
    pub(crate) is_editable: bool,
}

impl RenderJob {
    /// Builds the scene, and looks at a small picture of it to choose the light, the exposure and the tone map.
    pub fn new(renderer: &Renderer, scene: Scene) -> Result<Self> {
        Self::prepare(renderer, scene, false)
    }

    /// Likewise, for frames or views that must be exposed alike. A metered exposure is metered now, and only once.
    pub fn for_series(renderer: &Renderer, scene: Scene) -> Result<Self> {
        Self::prepare(renderer, scene, true)
    }

    fn prepare(renderer: &Renderer, mut scene: Scene, is_series: bool) -> Result<Self> {
        Self::settle_settings(&mut scene)?;
        let camera = renderer.install(|| scene.camera(scene.contents.settings.size));
        camera.check().map_err(Error::usage)?;
        let (world, build_time) = timed(|| renderer.build(&scene));
        let mut job = Self::of_world(scene, camera, world?, build_time);
        job.begin(renderer, is_series).map(|()| job)
    }

    pub(crate) fn settle_settings(scene: &mut Scene) -> Result<()> {
        let contents = &mut scene.contents;
        contents.settings.aovs = contents.display.aovs(contents.settings.traced_aovs());
        contents.settings.region =
            contents.crop.map_or(contents.settings.region, |crop| crop.region(contents.settings.size));
        let moves = contents.shutter > 0.0;
        if contents.settings.integrator == Integrator::Whitted && (moves || contents.media().next().is_some())
        {
            contents.warnings.add("media and motion blur are left out: they need --integrator path");
        }
        contents.settings.check().map_err(Error::usage)
    }

    /// Its look is not chosen yet.
    pub(crate) fn of_world(scene: Scene, camera: Camera, world: World, build_time: Duration) -> Self {
        let mut job = Self {
            scene,
            camera,
            world,
            requested_aovs: Vec::new(),
            notes: Vec::new(),
            blank: None,
            build_time,
            next_frame: None,
            cache: Cache::default(),
            is_editable: false,
        };
        let contents = &mut job.scene.contents;
        if *contents.needs_studio.insert(job.world.is_in_studio(contents)) {
            let cause = if contents.lights.is_empty() {
                "the file has no lights"
            } else {
                "the file's lights leave it dark"
            };
            job.notes.push(format!("{cause}, so the studio lights are used"));
        }
        job
    }

    pub(crate) fn begin(&mut self, renderer: &Renderer, is_series: bool) -> Result<()> {
        self.choose_look(renderer, is_series);
        if is_series && self.scene.contents.display.denoiser == Some(Denoiser::Auto) {
            let (denoiser, time) =
                timed(|| renderer.probe_denoisers(&self.scene.contents, &self.world.arrays, &self.camera));
            (self.scene.contents.display.denoiser, self.build_time) =
                (Some(denoiser?), self.build_time + time);
        }
        Ok(())
    }

    /// With any warnings that the job has added.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// For ray queries.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// What it renders.
    pub fn settings(&self) -> &Settings {
        &self.scene.contents.settings
    }

    /// What louver has chosen, for the user to hear.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// If the picture will show nothing. The scene's last warning says so too.
    pub fn blank(&self) -> Option<Blank> {
        self.blank
    }

    /// Whether its films are set to be denoised.
    pub fn denoises(&self) -> bool {
        self.scene.contents.display.denoiser.is_some()
    }

    /// At first, the scene's.
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// For the pictures that follow.
    pub fn set_camera(&mut self, camera: Camera) -> Result<()> {
        camera.check().map(|()| self.camera = camera).map_err(Error::usage)
    }

    /// Its films will hold these too. For an alpha, ask for a transparent background.
    pub fn add_aovs(&mut self, aovs: impl IntoIterator<Item = Aov>) {
        let settings = &mut self.scene.contents.settings;
        for aov in aovs {
            settings.aovs = settings.aovs.with(aov);
            self.requested_aovs.extend((!self.requested_aovs.contains(&aov)).then_some(aov));
        }
    }

    /// It will render only these rows, which a checkpoint keeps for [`Film::merge`].
    pub fn set_shard(&mut self, shard: Shard) -> Result<()> {
        let settings = &mut self.scene.contents.settings;
        settings.shard = Shard::new(shard.index.into(), shard.count.into()).map_err(Error::usage)?;
        // So that the whole can be denoised. They cost the path tracer little.
        if settings.integrator == Integrator::Path {
            settings.aovs = Aov::GUIDES.map(Aov::at_first_hit).into_iter().fold(settings.aovs, Aovs::with);
            if self.world.arrays.has_clear_surfaces() {
                settings.aovs = Aov::GUIDES.into_iter().fold(settings.aovs, Aovs::with);
            }
        }
        Ok(())
    }

    /// Poses the scene, builds what has changed, and goes back to its camera. The light and the exposure stay.
    pub fn pose(&mut self, renderer: &Renderer, time: f64) -> Result<()> {
        let size = self.settings().size;
        let camera = renderer.install(|| self.scene.pose(time).map(|()| self.scene.camera(size)))?;
        let (world, build_time) = timed(|| renderer.build_with(&self.scene.contents, Some(&mut self.cache)));
        (self.world, self.next_frame) = (world?, None);
        self.build_time += build_time;
        self.set_camera(camera)
    }

    /// Spent on reading, changing and posing the scene.
    pub fn load_time(&self) -> Duration {
        self.scene.load_time
    }

    /// Spent on building it, and on choosing its look.
    pub fn build_time(&self) -> Duration {
        self.build_time
    }

    /// Counts both from now on, as for the next frame of a sequence.
    pub fn reset_times(&mut self) {
        (self.scene.load_time, self.build_time) = Default::default();
    }

    /// Renders in one go. For progress, time limits and checkpoints, see [`Self::start`].
    pub fn render(&self, renderer: &Renderer) -> Result<(Film, RenderStats)> {
        self.render_telling(renderer, &|_| {})
    }

    /// Renders only the geometry and the albedos that [`Self::add_aovs`] has asked for. No light is
    /// traced, so the film's colours mean nothing.
    pub fn render_geometry(&self, renderer: &Renderer) -> Result<(Film, RenderStats)> {
        let (mut settings, aovs) = (self.settings().clone(), &self.requested_aovs);
        settings.aovs = aovs.iter().copied().fold(Aovs::default(), Aovs::with);
        (settings.bounces, settings.noise, settings.background) = (0, None, Some([0.0; 3]));
        if aovs.iter().all(|&aov| aov.is_of_centre() || aov == Aov::Flow) {
            (settings.spp, settings.wants_only_centres) = (1, true);
        }
        let (mut sums, watch) = (accumulator(&settings)?, renderer.watch(&|_| {}));
        let stats =
            renderer.trace(self.shot(&settings), settings.spp, sums.rows(), &mut Rounds::default(), watch)?;
        let pixels = sums.into_film(renderer.cpu.pool());
        Ok((Film::new(pixels, self.settings().spp, Default::default(), aovs.clone()), stats))
    }

    /// `on_work` hears of the [`work`] that was just done.
    pub(crate) fn render_telling(
        &self,
        renderer: &Renderer,
        on_work: &(dyn Fn(u64) + Sync),
    ) -> Result<(Film, RenderStats)> {
        let (settings, mut accumulator) = (self.settings(), accumulator(self.settings())?);
        let mut stats = renderer.trace(
            self.shot(settings),
            settings.spp,
            accumulator.rows(),
            &mut Rounds::default(),
            renderer.watch(on_work),
        )?;
        let (film, time) = timed(|| self.film(renderer, accumulator));
        stats.time += time;
        Ok((film, stats))
    }

    pub(super) fn shot<'a>(&'a self, settings: &'a Settings) -> Shot<'a> {
        Shot {
            world: &self.world,
            camera: &self.camera,
            settings,
            flow: self.next_frame.as_ref().map(|next| &next.flow),
        }
    }

    pub(super) fn film(&self, renderer: &Renderer, accumulator: Accumulator) -> Film {
        let (samples, display) = (accumulator.least_samples().unwrap_or(0), self.scene.contents.display);
        let mut film = Film::new(
            accumulator.into_film(renderer.cpu.pool()),
            samples,
            display,
            self.requested_aovs.clone(),
        );
        film.undecided = display.look.is_none().then(|| self.clone().into());
        film
    }

    /// The exact work of a render, and each pixel's share of it in register-wide steps.
    pub(crate) fn count(
        &self,
        renderer: &Renderer,
        on_work: &(dyn Fn(u64) + Sync),
    ) -> Result<(Work, Vec<f32>)> {
        let (settings, mut accumulator) = (self.settings(), accumulator(self.settings())?);
        let launch = Launch::new(&renderer.cpu, &self.world.arrays, &self.camera, settings, settings.spp);
        let mut costs = vec![0.0; accumulator.samples.len() * accumulator.size[0] as usize];
        let (mut rounds, watch) = (Vec::new(), Watch::telling(on_work));
        Rounds::default().trace(
            &renderer.cpu,
            &launch,
            accumulator.rows(),
            watch,
            &mut |launch, rows, watch| {
                // The rest of a tile that a region cuts is no part of the picture.
                let costs = if launch.window() == settings.window() {
                    &mut costs
                } else {
                    &mut vec![0.0; rows.sums.len()]
                };
                rounds.push(renderer.cpu.count(launch, rows, costs, watch));
                Ok(())
            },
        )?;
        Ok((rounds.iter().sum(), costs))
    }
}

/// With no samples yet. Its pages are first touched by the tracing.
pub(super) fn accumulator(settings: &Settings) -> Result<Accumulator> {
    let window = settings.window();
    Accumulator::new([window.width, window.height], settings.shard, settings.aovs)
}

/// Of a whole render: rows times samples.
pub(crate) fn work(settings: &Settings) -> u64 {
    u64::from(settings.shard.rows(settings.window().height)) * u64::from(settings.spp)
}
