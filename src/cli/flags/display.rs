//! The flags that say how the film is finished.

use clap::Args;
use louver::{Denoiser, DisplayOverrides, Exposure, ToneMap, limits};

use crate::cli::parse;

#[derive(Args)]
pub struct DisplayFlags {
    /// Take the noise out; auto prefers Open Image Denoise, whose library LOUVER_OIDN may name
    #[arg(long, value_name = "DENOISER", value_parser = parse::choice(&Denoiser::NAMES), help_heading = "Finish")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "auto")]
    denoise: Option<Denoiser>,
    /// Blur with a Gaussian of this standard deviation, in pixels
    #[arg(long, value_name = "SIGMA", allow_hyphen_values = true, help_heading = "Finish")]
    #[arg(value_parser = parse::number(0.0..=limits::BLUR))]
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

fn exposure(text: &str) -> std::result::Result<Exposure, String> {
    if text == "auto" {
        return Ok(Exposure::Metered);
    }
    let stops = parse::number(-limits::EXPOSURE..=limits::EXPOSURE)(text);
    stops.map(|stops| Exposure::Stops(stops as f32)).map_err(|cause| format!("{cause}, or `auto`"))
}

impl DisplayFlags {
    pub fn overrides(&self) -> DisplayOverrides {
        let mut display = DisplayOverrides::default();
        (display.denoiser, display.exposure, display.tone_map) = (self.denoise, self.exposure, self.tone_map);
        [display.blur, display.bloom] = [self.blur, self.bloom].map(|value| value.map(|value| value as f32));
        display
    }
}
