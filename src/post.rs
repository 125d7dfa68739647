//! From linear radiance to a picture for a display.

use rayon::prelude::*;

use crate::picture::color::Quantizer;
use crate::scene::Display;

/// Applies the exposure and the transfer curve. Runs on the current rayon pool.
pub fn develop(radiance: &[f32], display: Display) -> Vec<u8> {
    let (gain, quantizer) = (display.exposure.exp2(), Quantizer::new(display.transfer));
    radiance.par_iter().with_min_len(1 << 14).map(|value| quantizer.level(value * gain)).collect()
}
