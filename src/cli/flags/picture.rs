//! The flags that decide the radiance of a pixel.

use std::path::{Path, PathBuf};

use clap::Args;
use glam::Vec3;

use crate::cli::parse;
use crate::error::{Error, Result, quoted};
use crate::film::Layer;
use crate::import::Resolver;
use crate::picture;
use crate::scene::{Environment, Filter, Integrator, Panorama, Region, Sampler, Scene, limits};

#[derive(Args)]
#[command(next_help_heading = "Picture")]
pub struct PictureFlags {
    /// The size of the frame; one number gives a square [default: 512x512, or as wide as a glTF camera asks]
    #[arg(long, visible_alias = "resolution", value_name = "WxH|N", value_parser = parse::size)]
    size: Option<[u32; 2]>,
    /// Render only this part of the frame, counted from the top left
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse::region)]
    region: Option<Region>,
    /// How light is simulated [default: path, unless the scene is made for whitted]
    #[arg(long, value_parser = parse::choice(&Integrator::NAMES))]
    integrator: Option<Integrator>,
    /// Samples for each pixel [default: 64; 16 for whitted]
    #[arg(long, visible_alias = "samples", value_name = "N")]
    spp: Option<u32>,
    /// Where in a pixel the samples lie [default: sobol]
    #[arg(long, value_parser = parse::choice(&Sampler::NAMES))]
    sampler: Option<Sampler>,
    /// Chooses among the sampler's patterns [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Scattering events, or for whitted, generations of mirror and refracted rays [default: 8; 5 for whitted]
    #[arg(long, value_name = "N")]
    bounces: Option<u32>,
    /// How samples are spread around a pixel's centre [default: box]
    #[arg(long, value_parser = parse::choice(&Filter::NAMES))]
    filter: Option<Filter>,
    /// The most that light which has bounced twice may add to a sample; it biases the picture [default: none]
    #[arg(long, value_name = "RADIANCE")]
    clamp: Option<f32>,
    /// The light around the scene: a panorama (.hdr, .exr or another picture), R,G,B, studio or none
    #[arg(long, value_name = "FILE|R,G,B|studio|none")]
    env: Option<PathBuf>,
    /// What the camera sees in place of the environment: a name such as white, #RRGGBB, linear R,G,B, or transparent
    #[arg(long, value_name = "COLOUR|transparent", value_parser = background)]
    background: Option<Background>,
    /// Put a floor under the scene, unseen but for the shadows on it
    #[arg(long)]
    ground: bool,
    #[arg(skip)]
    kept_environment: Option<Environment>,
}

#[derive(Clone, Copy)]
enum Background {
    Color([f32; 3]),
    Transparent,
}

fn background(text: &str) -> std::result::Result<Background, String> {
    if text == "transparent" {
        return Ok(Background::Transparent);
    }
    parse::color(text).map(Background::Color).map_err(|cause| format!("{cause}, or `transparent`"))
}

fn environment(value: &Path) -> Result<Environment> {
    let text = value.to_string_lossy();
    Ok(match (&*text, parse::color(&text)) {
        ("studio", _) => Environment::Studio,
        ("none", _) => Environment::default(),
        (_, Ok(color)) if color.iter().all(|&value| (0.0..=limits::BRIGHTNESS).contains(&value.into())) => {
            Environment::Uniform(color)
        }
        (_, Ok(_)) => {
            return Err(Error::usage(format_args!(
                "the environment must be within the limit of 0 to {:e}",
                limits::BRIGHTNESS
            )));
        }
        _ if value
            .extension()
            .is_none_or(|ending| ending.to_string_lossy().contains(',') || text.parse::<f64>().is_ok()) =>
        {
            return Err(Error::usage(format_args!(
                "--env takes a picture file, R,G,B, studio or none, not {}",
                quoted(&text)
            )));
        }
        _ => {
            let picture = picture::read_panorama(value)?.into();
            Environment::Panorama(Panorama { picture, color: Vec3::ONE, orientation: None })
        }
    })
}

impl PictureFlags {
    pub fn fixes_samples(&self) -> bool {
        self.spp.is_some()
    }

    pub fn has_region(&self) -> bool {
        self.region.is_some()
    }

    /// The words and the colours that `--env` takes are no names of files.
    pub fn environment_file(&self) -> Option<&Path> {
        let is_file =
            |path: &&Path| path.extension().is_some() && parse::color(&path.to_string_lossy()).is_err();
        self.env.as_deref().filter(is_file)
    }

    /// As one of the scene's files, unless it serves many scenes.
    pub fn note_environment(&self, resolver: &Resolver) {
        match self.environment_file() {
            Some(path) if self.kept_environment.is_some() => resolver.add_unread(path),
            Some(path) => resolver.add("environment", path),
            None => {}
        }
    }

    /// Reads it once, for many scenes.
    pub fn keep_environment(&mut self) -> Result<()> {
        self.kept_environment = self.env.as_deref().map(environment).transpose()?;
        Ok(())
    }

    pub fn apply(&self, scene: &mut Scene) -> Result<()> {
        if let Some(integrator) = self.integrator {
            scene.use_integrator(integrator);
        }
        let settings = &mut scene.settings;
        settings.size = self.size.unwrap_or(settings.size);
        settings.region = self.region.or(scene.crop.and_then(|crop| crop.region(settings.size)));
        settings.spp = self.spp.unwrap_or(settings.spp);
        settings.sampler = self.sampler.unwrap_or(settings.sampler);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.bounces = self.bounces.unwrap_or(settings.bounces);
        settings.filter = self.filter.unwrap_or(settings.filter);
        settings.clamp = self.clamp.or(settings.clamp);
        match self.background {
            Some(Background::Color(color)) => settings.background = Some(color),
            Some(Background::Transparent) => {
                (settings.background, settings.layers) = (None, settings.layers.with(Layer::Alpha))
            }
            None => {}
        }
        if let Some(value) = &self.env {
            scene.has_borrowed_sky = true;
            scene.environment = self.kept_environment.clone().map_or_else(|| environment(value), Ok)?;
        }
        scene.ground |= self.ground;
        if self.sampler.is_none() && !settings.sampler_fits() {
            let spp = settings.spp;
            scene
                .warnings
                .add(format_args!("{spp} samples do not fill the scene's grid; the Sobol sampler is used"));
            settings.sampler = Sampler::Sobol;
        }
        settings.check().map_err(Error::usage)
    }
}
