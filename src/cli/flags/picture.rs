//! The flags that decide the radiance of a pixel.

use std::path::{Path, PathBuf};

use clap::Args;
use louver::text::quoted;
use louver::{
    Background, Environment, Error, Filter, Floor, Integrator, Overrides, Region, Result, Sampler, Sky,
    Texture, limits,
};

use crate::cli::parse;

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
    /// Samples for each pixel [default: 64; 16 for whitted; with --noise, at most 1024]
    #[arg(long, visible_alias = "samples", value_name = "N")]
    spp: Option<u32>,
    /// Stop each small tile at this relative error, such as 0.02; --spp is then the most
    #[arg(long, value_name = "LEVEL")]
    noise: Option<f32>,
    /// Where in a pixel the samples lie [default: sobol]
    #[arg(long, value_parser = parse::choice(&Sampler::NAMES))]
    sampler: Option<Sampler>,
    /// Chooses among the sampler's patterns [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Scattering events, or for whitted, generations of mirror and refracted rays [default: 8; 256 with
    /// media or hair; 5 for whitted]
    #[arg(long, value_name = "N")]
    bounces: Option<u32>,
    /// How samples are spread around a pixel's centre [default: box]
    #[arg(long, value_parser = parse::choice(&Filter::NAMES))]
    filter: Option<Filter>,
    /// The most that light which has bounced twice may add to a sample; it biases the picture [default: none]
    #[arg(long, value_name = "RADIANCE")]
    clamp: Option<f32>,
    /// The light around the scene: an HDRI (.hdr, .exr or another picture), R,G,B, studio, none, or daylight:
    /// sky, sky:HH:MM or sky:AZIMUTH,ELEVATION
    #[arg(long, value_name = "FILE|R,G,B|studio|sky|none")]
    env: Option<PathBuf>,
    /// Turn the environment about the up axis, anticlockwise from above [default: 0]
    #[arg(long, value_name = "DEG", value_parser = parse::number(-1e6..=1e6), allow_hyphen_values = true)]
    env_rotation: Option<f64>,
    /// Multiply the environment's light [default: 1]
    #[arg(long, value_name = "X", value_parser = parse::number(0.0..=limits::STRENGTH), allow_hyphen_values = true)]
    env_strength: Option<f64>,
    /// What the camera sees in place of the environment: a name such as white, #RRGGBB, linear R,G,B, or transparent
    #[arg(long, value_name = "COLOUR|transparent", value_parser = background)]
    background: Option<Background>,
    /// Put a shadow catcher under the scene: a floor, unseen but for the shadows on it and, if glossy, the reflections
    #[arg(long, value_parser = parse::choice(&Floor::NAMES))]
    floor: Option<Floor>,
    /// The same as --floor matte
    #[arg(long)]
    ground: bool,
    #[arg(skip)]
    kept_environment: Option<Environment>,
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
        ("none", _) => Environment::Uniform([0.0; 3]),
        (name, _) if Sky::is_named_by(name) => {
            Environment::Sky(name.parse().map_err(|cause| Error::usage(format_args!("--env: {cause}")))?)
        }
        (_, Ok(color)) => Environment::Uniform(color),
        _ if value
            .extension()
            .is_none_or(|ending| ending.to_string_lossy().contains(',') || text.parse::<f64>().is_ok()) =>
        {
            return Err(Error::usage(format_args!(
                "--env takes a picture file, R,G,B, studio, sky or none, not {}",
                quoted(&text)
            )));
        }
        _ => Environment::File(value.into()),
    })
}

impl PictureFlags {
    pub fn fixes_samples(&self) -> bool {
        self.spp.is_some()
    }

    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    pub fn has_region(&self) -> bool {
        self.region.is_some()
    }

    /// The words and the colours that `--env` takes are no names of files.
    pub fn environment_file(&self) -> Option<&Path> {
        let is_file = |path: &&Path| {
            let text = path.to_string_lossy();
            path.extension().is_some() && parse::color(&text).is_err() && !Sky::is_named_by(&text)
        };
        self.env.as_deref().filter(is_file)
    }

    /// Reads it once, for many scenes.
    pub fn keep_environment(&mut self) -> Result<()> {
        let map = self.environment_file().map(Texture::load_environment_map).transpose()?;
        self.kept_environment = map.map(Environment::Map);
        Ok(())
    }

    pub fn overrides(&self) -> Result<Overrides> {
        let mut overrides = Overrides::default();
        (overrides.size, overrides.region) = (self.size, self.region);
        (overrides.integrator, overrides.bounces, overrides.clamp) =
            (self.integrator, self.bounces, self.clamp);
        (overrides.spp, overrides.noise, overrides.seed) = (self.spp, self.noise, self.seed);
        (overrides.sampler, overrides.filter) = (self.sampler, self.filter);
        (overrides.background, overrides.floor) =
            (self.background, self.floor.or(self.ground.then_some(Floor::Matte)));
        overrides.environment_rotation = self.env_rotation;
        overrides.environment_strength = self.env_strength.map(|strength| strength as f32);
        overrides.environment =
            self.kept_environment.clone().or(self.env.as_deref().map(environment).transpose()?);
        Ok(overrides)
    }
}
