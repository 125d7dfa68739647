//! The flags that decide the radiance of a pixel.

use clap::Args;

use crate::cli::parse;
use crate::error::{Error, Result};
use crate::scene::{Filter, Integrator, Region, Sampler, Scene};

#[derive(Args)]
#[command(next_help_heading = "Picture")]
pub struct PictureFlags {
    /// The size of the frame [default: 512x512]
    #[arg(long, value_name = "WxH", value_parser = parse::size)]
    size: Option<[u32; 2]>,
    /// Render only this part of the frame, counted from the top left
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse::region)]
    region: Option<Region>,
    /// How light is simulated [default: path, unless the scene is made for whitted]
    #[arg(long, value_parser = parse::choice(&Integrator::NAMES))]
    integrator: Option<Integrator>,
    /// Samples for each pixel [default: 64; 16 for whitted]
    #[arg(long, value_name = "N")]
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
    /// The linear colour behind the scene
    #[arg(long, value_name = "R,G,B", value_parser = parse::color)]
    background: Option<[f32; 3]>,
}

impl PictureFlags {
    pub fn apply(&self, scene: &mut Scene) -> Result<()> {
        if let Some(integrator) = self.integrator {
            scene.use_integrator(integrator);
        }
        let settings = &mut scene.settings;
        settings.size = self.size.unwrap_or(settings.size);
        settings.region = self.region;
        settings.spp = self.spp.unwrap_or(settings.spp);
        settings.sampler = self.sampler.unwrap_or(settings.sampler);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.bounces = self.bounces.unwrap_or(settings.bounces);
        settings.filter = self.filter.unwrap_or(settings.filter);
        settings.background = self.background.or(settings.background);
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
