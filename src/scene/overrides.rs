//! What a caller asks for, over what a file does.

use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;
use louver_import::CameraFile;
use louver_scene::scene::{self as description, Display, View};

use super::{Environment, Scene};
use crate::{Aov, Camera, Denoiser, Error, Filter, Integrator, Region, Result, Sampler, Settings, ToneMap};

/// The flags of `louver render`, for [`Scene::apply`]. What is absent stays as the scene has it; [`Settings`]
/// describes the first few.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// Of the whole frame.
    pub size: Option<[u32; 2]>,
    /// The part of the frame to render.
    pub region: Option<Region>,
    /// It brings its own defaults for the samples and the bounces.
    pub integrator: Option<Integrator>,
    /// Samples for each pixel.
    pub spp: Option<u32>,
    /// The relative error at which a tile stops. It raises the default of the samples to 1024.
    pub noise: Option<f32>,
    /// Where in a pixel they lie.
    pub sampler: Option<Sampler>,
    /// How they are spread around its centre.
    pub filter: Option<Filter>,
    /// Chooses among the sampler's patterns.
    pub seed: Option<u64>,
    /// Scattering events on a path.
    pub bounces: Option<u32>,
    /// The most that indirect light may add to a sample.
    pub clamp: Option<f32>,
    /// The light around the scene.
    pub environment: Option<Environment>,
    /// What camera rays see in place of that.
    pub background: Option<Background>,
    /// Puts a floor under the scene, unseen but for the shadows on it.
    pub shadow_catcher: bool,
    /// Poses the animations at this time, in seconds.
    pub time: Option<f64>,
    /// Renders the whole frame though the file asks for a part.
    pub ignores_crop: bool,
    /// For a shard. The picture is finished on another machine, so this one needs no denoiser.
    pub is_finished_elsewhere: bool,
    /// Where the picture is seen from.
    pub camera: CameraOverrides,
    /// How the film is finished.
    pub display: DisplayOverrides,
}

/// What camera rays see in place of the environment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Background {
    /// Linear red, green and blue.
    Color([f32; 3]),
    /// The picture gets an alpha.
    Transparent,
}

/// Changes to a scene's camera. Framing supplies whatever is still open.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CameraOverrides {
    /// Drops the scene's own camera.
    pub auto_frame: bool,
    /// Takes one of these cameras in its place.
    pub file: Option<Arc<CameraFile>>,
    /// Which of those, from 0. By default, the first.
    pub view: Option<usize>,
    /// Or this one. Then `up` leaves the camera alone.
    pub whole: Option<Camera>,
    /// The position.
    pub eye: Option<[f64; 3]>,
    /// The point in the middle of the picture.
    pub look_at: Option<[f64; 3]>,
    /// Also for the studio, environment maps and the shadow catcher.
    pub up: Option<[f64; 3]>,
    /// A perspective view with this vertical field of view, in degrees.
    pub fov: Option<f64>,
    /// An orthographic view of this full height.
    pub ortho: Option<f64>,
    /// The radius of the lens.
    pub aperture: Option<f64>,
    /// The distance to the plane that is sharp.
    pub focus: Option<f64>,
}

/// Changes to how a film is finished. The stages run in the order of these fields.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DisplayOverrides {
    /// Takes the noise out.
    pub denoiser: Option<Denoiser>,
    /// The standard deviation of a Gaussian blur, in pixels.
    pub blur: Option<f32>,
    /// The share of the light that spreads into a glow, from 0 to 1.
    pub bloom: Option<f32>,
    /// For 8-bit pictures.
    pub exposure: Option<Exposure>,
    /// Likewise.
    pub tone_map: Option<ToneMap>,
}

/// How bright an 8-bit picture is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Exposure {
    /// Each doubles the light.
    Stops(f32),
    /// From the picture's own histogram.
    Metered,
}

impl Scene {
    /// Changes the scene as the command line's flags would. If this fails, some of the changes may have been made.
    pub fn apply(&mut self, overrides: &Overrides) -> Result<()> {
        let (start, before) = (Instant::now(), self.load_time);
        self.apply_unposed(overrides)?;
        overrides.time.map_or(Ok(()), |time| self.pose(time))?;
        let camera = self.camera(self.contents.settings.size);
        camera.check().map_err(Error::usage)?;
        (self.camera, self.load_time) = (Some(camera), before + start.elapsed());
        Ok(())
    }

    /// All but the time. It frames nothing.
    pub(crate) fn apply_unposed(&mut self, overrides: &Overrides) -> Result<()> {
        let (scene, camera) = (&mut self.contents, &overrides.camera);
        self.camera = None;
        let has_other_camera = camera.auto_frame || camera.file.is_some();
        if has_other_camera && scene.view.aspect.is_some() {
            scene.settings.size = Settings::default().size;
        }
        if scene
            .crop
            .take_if(|_| has_other_camera || camera.whole.is_some() || overrides.ignores_crop)
            .is_some()
        {
            scene.settings.region = None;
        }
        if let Some(file) = &camera.file {
            scene.settings.size =
                file.camera(camera.view.unwrap_or(0))?.size()?.unwrap_or(scene.settings.size);
        }
        if let Some(calibration) = camera.whole.and_then(|camera| camera.calibration) {
            scene.settings.size = calibration.size;
        }
        overrides.apply_settings(scene)?;
        if let Some(environment) = &overrides.environment {
            let (environment, sources) = environment.resolve()?;
            (scene.environment, scene.has_borrowed_environment) = (environment, true);
            self.sources.put("environment", &sources);
        }
        scene.has_shadow_catcher |= overrides.shadow_catcher;
        scene.stated.exposure |= overrides.display.exposure.is_some();
        overrides.display.apply(&mut scene.display)?;
        if !overrides.is_finished_elsewhere {
            louver_post::choose_denoiser(&mut scene.display, &mut scene.warnings)?;
        }
        self.aim(camera)
    }

    /// Changes only the camera, also for later poses.
    pub fn aim(&mut self, overrides: &CameraOverrides) -> Result<()> {
        (self.aim, self.camera) = (overrides.over(&self.aim), None);
        overrides.apply(&mut self.contents)
    }
}

impl Overrides {
    fn apply_settings(&self, scene: &mut description::Scene) -> Result<()> {
        if let Some(integrator) = self.integrator {
            scene.use_integrator(integrator);
        }
        self.noise.into_iter().for_each(|noise| scene.use_noise(noise));
        scene.stated.spp |= self.spp.is_some();
        scene.stated.bounces |= self.bounces.is_some();
        scene.crop.take_if(|_| self.region.is_some());
        let settings = &mut scene.settings;
        settings.size = self.size.unwrap_or(settings.size);
        Settings::check_size(settings.size).map_err(Error::usage)?;
        settings.region =
            self.region.or(scene.crop.map_or(settings.region, |crop| crop.region(settings.size)));
        settings.spp = self.spp.unwrap_or(settings.spp);
        settings.sampler = self.sampler.unwrap_or(settings.sampler);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.bounces = self.bounces.unwrap_or(settings.bounces);
        settings.filter = self.filter.unwrap_or(settings.filter);
        settings.clamp = self.clamp.or(settings.clamp);
        match self.background {
            Some(Background::Color(color)) => settings.background = Some(color),
            Some(Background::Transparent) => {
                (settings.background, settings.aovs) = (None, settings.aovs.with(Aov::Alpha))
            }
            None => {}
        }
        if let Some(cause) = settings.sampler_misfit().filter(|_| self.sampler.is_none()) {
            scene.warnings.add(format_args!("{cause}; the Sobol sampler is used"));
            settings.sampler = Sampler::Sobol;
        }
        settings.check().map_err(Error::usage)
    }
}

impl CameraOverrides {
    /// Those that do what `earlier` and then these would.
    fn over(&self, earlier: &Self) -> Self {
        if self.auto_frame || self.file.is_some() || self.whole.is_some() {
            return Self { up: self.up.or(earlier.up), ..self.clone() };
        }
        Self {
            eye: self.eye.or(earlier.eye),
            look_at: self.look_at.or(earlier.look_at),
            up: self.up.or(earlier.up),
            fov: self.fov.or(earlier.fov),
            ortho: self.ortho.or(earlier.ortho.filter(|_| self.fov.is_none())),
            aperture: self.aperture.or(earlier.aperture),
            focus: self.focus.or(earlier.focus),
            ..earlier.clone()
        }
    }

    pub(crate) fn apply(&self, scene: &mut description::Scene) -> Result<()> {
        let [eye, look_at, up] = [self.eye, self.look_at, self.up].map(|point| point.map(DVec3::from));
        if scene.is_up_assumed && eye.is_some() {
            (scene.up, scene.view.up) = (None, None);
        }
        scene.up = up.or(scene.up);
        if let Some(file) = &self.file {
            let camera = file.camera(self.view.unwrap_or(0))?;
            scene.view = camera.view(scene.settings.size, scene.bounds(), &mut scene.warnings)?;
        } else if let Some(camera) = &self.whole {
            scene.view = View::of(camera);
        } else if self.auto_frame {
            scene.view = View { up: scene.up, ..View::default() };
        }
        let view = &mut scene.view;
        view.position = eye.or(view.position);
        view.look_at = look_at.or(view.look_at);
        view.up = up.filter(|_| self.whole.is_none()).or(view.up);
        view.calibration.take_if(|_| self.fov.or(self.ortho).is_some());
        view.fov = self.fov.or(view.fov);
        view.height = self.ortho.or(view.height);
        view.orthographic = self.ortho.is_some() || (view.orthographic && self.fov.is_none());
        view.aperture = self.aperture.unwrap_or(view.aperture);
        view.focus = self.focus.or(view.focus);
        Ok(())
    }
}

impl DisplayOverrides {
    /// If it fails, `display` is as it was.
    pub(crate) fn apply(&self, display: &mut Display) -> Result<()> {
        let (auto_exposure, exposure) = match self.exposure {
            Some(Exposure::Stops(stops)) => (false, stops),
            Some(Exposure::Metered) => (true, 0.0),
            None => (display.auto_exposure, display.exposure),
        };
        let changed = Display {
            denoiser: self.denoiser.or(display.denoiser),
            blur: self.blur.unwrap_or(display.blur),
            bloom: self.bloom.unwrap_or(display.bloom),
            tone_map: self.tone_map.or(display.tone_map),
            auto_exposure,
            exposure,
            ..*display
        };
        changed.check().map(|()| *display = changed).map_err(Error::usage)
    }
}
