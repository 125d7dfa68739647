//! What a caller asks for, over what a file does.

use std::time::Instant;

use louver_scene::scene::{self as description, Display, limits};

use super::{CameraOverrides, Environment, Scene, ShapeOverrides};
use crate::{
    Aov, Denoiser, Error, Filter, Floor, Integrator, Projection, Region, Result, Sampler, Settings, ToneMap,
};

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
    /// Turns that about the up axis, in degrees, anticlockwise from above.
    pub environment_rotation: Option<f64>,
    /// Multiplies it.
    pub environment_strength: Option<f32>,
    /// What camera rays see in place of it.
    pub background: Option<Background>,
    /// Puts a floor under the scene, unseen but for what the shapes do to it.
    pub floor: Option<Floor>,
    /// Poses the animations at this time, in seconds.
    pub time: Option<f64>,
    /// Blurs what moves within this many seconds around that time, which is then 0 by default. With 0, a pbrt scene
    /// is sharp.
    pub shutter: Option<f64>,
    /// Renders the whole frame though the file asks for a part.
    pub ignores_crop: bool,
    /// For a shard. The picture is finished on another machine, so this one needs no denoiser.
    pub is_finished_elsewhere: bool,
    /// What is done to the shapes.
    pub shapes: ShapeOverrides,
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
        let blurs = overrides.shutter.is_some_and(|seconds| seconds > 0.0) && self.contents.rig.is_some();
        let time = overrides.time.or(overrides.shutter.and(self.time)).or(blurs.then_some(0.0));
        if overrides.shapes.normalize && time.is_some() && self.contents.envelope.is_empty() {
            self.contents.envelop();
        }
        overrides.shapes.apply(&mut self.contents)?;
        self.apply_unposed(overrides)?;
        overrides.shutter.map_or(Ok(()), |seconds| self.set_shutter(seconds))?;
        time.map_or(Ok(()), |time| self.pose(time))?;
        let camera = self.camera(self.contents.settings.size);
        camera.check().map_err(Error::usage)?;
        (self.camera, self.load_time) = (Some(camera), before + start.elapsed());
        Ok(())
    }

    /// It takes effect with the next pose.
    pub(crate) fn set_shutter(&mut self, seconds: f64) -> Result<()> {
        if !(0.0..=limits::SECONDS).contains(&seconds) {
            return Err(Error::usage(format_args!(
                "the shutter must be open from 0 to {:e} s, not {seconds}",
                limits::SECONDS
            )));
        }
        let scene = &mut self.contents;
        scene.shutter = seconds;
        if seconds == 0.0 {
            (scene.trajectories, scene.camera_motion) = Default::default();
        }
        Ok(())
    }

    /// All but the shapes, the time and the shutter. It frames nothing.
    pub(crate) fn apply_unposed(&mut self, overrides: &Overrides) -> Result<()> {
        let (scene, camera) = (&mut self.contents, &overrides.camera);
        self.camera = None;
        if camera.replaces_camera() && camera.whole.is_none() && scene.view.aspect.is_some() {
            scene.settings.size = Settings::default().size;
        }
        if scene.crop.take_if(|_| camera.replaces_camera() || overrides.ignores_crop).is_some() {
            scene.settings.region = None;
        }
        let is_panorama =
            camera.whole.map_or(camera.equirectangular, |own| own.projection == Projection::Equirectangular);
        if is_panorama && !scene.view.equirectangular && !scene.stated.size {
            scene.settings.size = Settings::PANORAMA;
        }
        if let Some(file) = camera.file.as_ref().filter(|_| !is_panorama) {
            scene.settings.size = file.size(camera.view.unwrap_or(0))?.unwrap_or(scene.settings.size);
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
        overrides.apply_surroundings(scene)?;
        scene.stated.exposure |= overrides.display.exposure.is_some();
        overrides.display.apply(&mut scene.display)?;
        if !overrides.is_finished_elsewhere {
            louver_post::choose_denoiser(&mut scene.display, &mut scene.warnings)?;
        }
        self.aim(camera)
    }
}

impl Overrides {
    fn apply_surroundings(&self, scene: &mut description::Scene) -> Result<()> {
        if self.environment_rotation.is_some_and(|degrees| !degrees.is_finite()) {
            return Err(Error::usage("the environment's rotation must be finite"));
        }
        if self
            .environment_strength
            .is_some_and(|strength| !(0.0..=limits::STRENGTH).contains(&strength.into()))
        {
            return Err(Error::usage(format_args!(
                "the environment's strength is outside the limit of 0 to {}",
                limits::STRENGTH
            )));
        }
        scene.environment_rotation = self.environment_rotation.unwrap_or(scene.environment_rotation);
        scene.environment_strength = self.environment_strength.or(scene.environment_strength);
        scene.shadow_catcher = self.floor.or(scene.shadow_catcher);
        if scene.shadow_catcher == Some(Floor::Glossy) && scene.settings.integrator == Integrator::Whitted {
            scene.warnings.add("the floor is matte: its reflections need --integrator path");
        }
        Ok(())
    }

    fn apply_settings(&self, scene: &mut description::Scene) -> Result<()> {
        if let Some(integrator) = self.integrator {
            scene.use_integrator(integrator);
        }
        self.noise.into_iter().for_each(|noise| scene.use_noise(noise));
        scene.stated.size |= self.size.is_some();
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
