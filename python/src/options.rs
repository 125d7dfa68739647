//! The keywords of `load` and `render`, which are the command line's flags.

use std::sync::Arc;
use std::time::Duration;

use louver::dataset::CameraFile;
use louver::{
    Aov, Background, Denoiser, Exposure, Filter, Floor, Integrator, LoadOptions, Overrides, Region, Sampler,
    Simd, ToneMap, limits,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::camera::Camera;
use crate::cli::parse;
use crate::error::{Checked, bad};
use crate::material::environment;
use crate::threads::Machine;
use crate::values::{self, Value, choice, count, flag, number, positive};

const CAMERA_KEYWORDS: [&str; 11] = [
    "eye",
    "look_at",
    "fov",
    "ortho",
    "equirectangular",
    "aperture",
    "focus",
    "auto_frame",
    "azimuth",
    "elevation",
    "margin",
];

#[derive(Default)]
pub struct Keywords {
    pub overrides: Overrides,
    pub machine: Machine,
    pub aovs: Vec<Aov>,
    pub time_limit: Option<Duration>,
}

pub fn threads(value: Value) -> Checked<usize> {
    count(value, 1..=limits::THREADS as u32).map(|threads| threads as usize)
}

/// One, or any number of them.
pub fn several<T>(value: Value, read: impl Fn(Value) -> Checked<T>) -> Checked<Vec<T>> {
    match value.try_iter().ok().filter(|_| values::text(value).is_none()) {
        Some(items) => items.map(|item| read(&item.map_err(|cause| cause.to_string())?)).collect(),
        None => read(value).map(|one| vec![one]),
    }
}

pub fn for_loading(keywords: &Bound<PyDict>) -> PyResult<LoadOptions> {
    let mut options = LoadOptions::default();
    values::for_each(keywords, |key, value| {
        let name = || {
            values::text(value).map_or_else(|| count(value, 0..=u32::MAX).map(|index| index.to_string()), Ok)
        };
        let choices = &mut options.choices;
        match key {
            "camera" => choices.camera = Some(name()?),
            "animation" => choices.animation = Some(name()?),
            "variant" => choices.variant = Some(name()?),
            "lights" => choices.drops_lights = choice(value, &[("file", false), ("none", true)])?,
            "glass" => choices.makes_glass_solid = choice(value, &[("file", false), ("solid", true)])?,
            "point_size" => choices.point_size = Some(values::number(value, 1e-12..=limits::COORDINATE)?),
            "allow_path" => options.allow_paths = several(value, values::path)?,
            _ => return Err("there is no such keyword".into()),
        }
        Ok(())
    })?;
    Ok(options)
}

impl Keywords {
    /// `camera` is one of ours, the path of a camera file, or `None`.
    pub fn read(camera: Value, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let (mut all, own) = (Self::default(), camera.cast::<Camera>().ok().map(Bound::get));
        if let Some(own) = own {
            (all.overrides.camera.whole, all.overrides.camera.up) = (Some(own.camera), own.up);
        } else if !camera.is_none() {
            let path = values::path(camera)
                .map_err(|_| bad("camera", "expected a Camera, a list of them, or a camera file"))?;
            all.overrides.camera.file =
                Some(Arc::new(CameraFile::read(&path).map_err(|cause| bad("camera", cause))?));
        }
        let mut env = None;
        values::for_each(keywords, |key, value| match key {
            _ if own.is_some() && CAMERA_KEYWORDS.contains(&key) => {
                Err("it cannot be given with a Camera".into())
            }
            "env" => {
                env = Some(value.clone().unbind());
                Ok(())
            }
            _ => all.set(key, value),
        })?;
        all.overrides.environment = env.map(|env| environment("env", env.bind(camera.py()))).transpose()?;
        if all.overrides.camera.view.is_some() && all.overrides.camera.file.is_none() {
            return Err(bad("view", "it needs a camera file"));
        }
        Ok(all)
    }

    fn set(&mut self, key: &str, value: Value) -> Checked<()> {
        let Self { overrides: own, machine, .. } = self;
        let length = || positive(value, limits::COORDINATE).map(Some);
        match key {
            "size" => own.size = Some(values::size(value)?),
            "region" => {
                let [x, y, width, height] =
                    value.extract().map_err(|_| "expected (x, y, width, height) in pixels")?;
                own.region = Some(Region { x, y, width, height });
            }
            "integrator" => own.integrator = Some(choice(value, &Integrator::NAMES)?),
            "spp" => own.spp = Some(count(value, 1..=limits::SAMPLES)?),
            "noise" => own.noise = Some(positive(value, 1.0)? as f32),
            "sampler" => own.sampler = Some(choice(value, &Sampler::NAMES)?),
            "seed" => own.seed = Some(values::integer(value, 0..=u64::MAX)?),
            "bounces" => own.bounces = Some(count(value, 0..=limits::BOUNCES)?),
            "filter" => own.filter = Some(choice(value, &Filter::NAMES)?),
            "clamp" => own.clamp = Some(positive(value, f64::INFINITY)? as f32),
            "background" if values::text(value).as_deref() == Some("transparent") => {
                own.background = Some(Background::Transparent)
            }
            "background" => own.background = Some(Background::Color(values::color(value)?)),
            "env_rotation" => own.environment_rotation = Some(number(value, -1e6..=1e6)?),
            "env_strength" => own.environment_strength = Some(number(value, 0.0..=limits::STRENGTH)? as f32),
            "ground" => own.floor = own.floor.or(flag(value)?.then_some(Floor::Matte)),
            "floor" => own.floor = Some(choice(value, &Floor::NAMES)?),
            "normalize" => own.shapes.normalize = flag(value)?,
            "material" => {
                let text = values::text(value).map_or_else(
                    || values::color(value).map(|color| color.map(|own| own.to_string()).join(",")),
                    Ok,
                );
                own.shapes.material = Some(parse::material(&text?)?)
            }
            "wireframe" => own.shapes.wireframe = flag(value)?,
            "clip" => {
                own.shapes.clip =
                    Some(parse::plane(&values::numbers::<4>(value)?.map(|own| own.to_string()).join(","))?)
            }
            "time" => own.time = Some(values::seconds(value)?),
            "shutter" => own.shutter = Some(number(value, 0.0..=limits::SECONDS)?),

            "denoise" => {
                let wanted = flag(value).map(|is_wanted| is_wanted.then_some(Denoiser::Auto));
                own.display.denoiser = wanted.or_else(|_| choice(value, &Denoiser::NAMES).map(Some))?;
            }
            "blur" => own.display.blur = Some(number(value, 0.0..=limits::BLUR)? as f32),
            "bloom" => own.display.bloom = Some(number(value, 0.0..=1.0)? as f32),
            "exposure" if values::text(value).as_deref() == Some("auto") => {
                own.display.exposure = Some(Exposure::Metered)
            }
            "exposure" => {
                own.display.exposure =
                    Some(Exposure::Stops(number(value, -limits::EXPOSURE..=limits::EXPOSURE)? as f32))
            }
            "tone_map" => own.display.tone_map = Some(choice(value, &ToneMap::NAMES)?),

            "eye" => own.camera.eye = Some(values::point(value)?),
            "look_at" => own.camera.look_at = Some(values::point(value)?),
            "up" => own.camera.up = Some(values::direction(value)?),
            "fov" => own.camera.fov = Some(values::fov(value)?),
            "ortho" => own.camera.ortho = length()?,
            "aperture" => own.camera.aperture = Some(number(value, 0.0..=limits::COORDINATE)?),
            "focus" => own.camera.focus = length()?,
            "equirectangular" => own.camera.equirectangular = flag(value)?,
            "azimuth" => own.camera.azimuth = Some(number(value, -1e6..=1e6)?),
            "elevation" => own.camera.elevation = Some(number(value, -90.0..=90.0)?),
            "margin" => own.camera.margin = Some(number(value, 0.0..=limits::MARGIN)?),
            "auto_frame" => own.camera.auto_frame = flag(value)?,
            "view" => own.camera.view = Some(count(value, 0..=u32::MAX)? as usize),

            "threads" => machine.threads = Some(threads(value)?),
            "device" => {
                machine.device =
                    values::name(value)?.parse().map_err(|cause: louver::Error| cause.to_string())?
            }
            "simd" if values::text(value).as_deref() == Some("auto") => {}
            "simd" => machine.simd = Some(choice(value, &Simd::ALL.map(|simd| (simd.name(), simd)))?),
            "band_height" => machine.band_height = Some(count(value, 1..=u32::MAX)?),

            "aovs" => self.aovs = several(value, |name| choice(name, &Aov::NAMES))?,
            "time_limit" => {
                self.time_limit = Some(Duration::from_secs_f64(number(value, 1e-3..=limits::SECONDS)?))
            }
            _ => return Err("there is no such keyword".into()),
        }
        Ok(())
    }
}
