//! The flags that say how the film is finished.

use clap::Args;

use crate::cli::parse;
use crate::error::{Result, Warnings};
use crate::post;
use crate::scene::{Denoiser, Display, ToneMap, limits};

#[derive(Args)]
pub struct DisplayFlags {
    /// Take the noise out; auto prefers Open Image Denoise, whose library LOUVER_OIDN may name
    #[arg(long, value_name = "DENOISER", value_parser = parse::choice(&Denoiser::NAMES), help_heading = "Finish")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "auto")]
    denoise: Option<Denoiser>,
    /// Blur with a Gaussian of this standard deviation, in pixels
    #[arg(long, value_name = "SIGMA", allow_hyphen_values = true, help_heading = "Finish")]
    #[arg(value_parser = parse::number(0.0..=Display::WIDEST_BLUR))]
    blur: Option<f64>,
    /// Spread this share of the light into a glow, from 0 to 1; 0.05 is subtle
    #[arg(long, value_name = "AMOUNT", allow_hyphen_values = true, help_heading = "Finish")]
    #[arg(value_parser = parse::number(0.0..=1.0))]
    bloom: Option<f64>,
    /// Brighten 8-bit pictures by this many stops, or meter them [default: 0, unless that is blown out or black]
    #[arg(long, value_name = "EV|auto", value_parser = exposure, allow_hyphen_values = true, help_heading = "Finish")]
    exposure: Option<Exposure>,
    /// How 8-bit pictures show what is brighter than white [default: the one that suits the scene]
    #[arg(long, value_name = "MAP", value_parser = parse::choice(&ToneMap::NAMES), help_heading = "Finish")]
    tone_map: Option<ToneMap>,
}

/// In stops, or else metered.
#[derive(Clone, Copy)]
struct Exposure(Option<f32>);

fn exposure(text: &str) -> std::result::Result<Exposure, String> {
    if text == "auto" {
        return Ok(Exposure(None));
    }
    let stops = parse::number(-limits::EXPOSURE..=limits::EXPOSURE)(text);
    stops.map(|stops| Exposure(Some(stops as f32))).map_err(|cause| format!("{cause}, or `auto`"))
}

impl DisplayFlags {
    pub fn has_exposure(&self) -> bool {
        self.exposure.is_some()
    }

    pub fn apply(&self, display: &mut Display) {
        display.denoiser = self.denoise.or(display.denoiser);
        display.blur = self.blur.map_or(display.blur, |sigma| sigma as f32);
        display.bloom = self.bloom.map_or(display.bloom, |amount| amount as f32);
        if let Some(Exposure(stops)) = self.exposure {
            (display.auto_exposure, display.exposure) = (stops.is_none(), stops.unwrap_or(0.0));
        }
        display.tone_map = self.tone_map.or(display.tone_map);
    }
}

/// Settles which one will run.
pub fn choose_denoiser(display: &mut Display, warnings: &mut Warnings) -> Result<()> {
    display.denoiser = display.denoiser.map(|wanted| post::choose_denoiser(wanted, warnings)).transpose()?;
    Ok(())
}
