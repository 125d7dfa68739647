//! The flags that say how radiance is shown.

use clap::Args;

use crate::cli::parse;
use crate::scene::{Scene, ToneMap, limits};

#[derive(Args)]
pub struct DisplayFlags {
    /// Brighten 8-bit pictures by this many stops
    #[arg(long, value_name = "EV", allow_hyphen_values = true, help_heading = "Picture")]
    #[arg(value_parser = parse::number(-limits::EXPOSURE..=limits::EXPOSURE))]
    exposure: Option<f64>,
    /// How 8-bit pictures show what is brighter than white [default: neutral; none for whitted]
    #[arg(long, value_name = "MAP", value_parser = parse::choice(&ToneMap::NAMES), help_heading = "Picture")]
    tone_map: Option<ToneMap>,
}

impl DisplayFlags {
    pub fn apply(&self, scene: &mut Scene) {
        let display = &mut scene.display;
        display.exposure = self.exposure.map_or(display.exposure, |stops| stops as f32);
        display.tone_map = self.tone_map.or(display.tone_map);
    }
}
