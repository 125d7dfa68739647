//! From the film to a finished picture. Everything here runs on the current rayon pool.

#![allow(dead_code, reason = "the command line does not call `finish` yet")]

mod bloom;
mod exposure;
mod gaussian;
mod histogram;
mod image;
mod lanes;
mod tone;

use rayon::prelude::*;

use self::gaussian::{Edges, Gaussian};
pub use self::histogram::{LevelHistogram, LuminanceHistogram};
use self::image::Image;
use self::tone::Tone;
use crate::error::Result;
use crate::film::{Film, Layer};
use crate::scene::{Display, ToneMap};
use crate::simd::Simd;
use crate::storage::Storage;

/// The results that cost time, and so are made only on request.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub levels: bool,
    /// Implies the levels.
    pub histograms: bool,
}

/// Red, green and blue, and alpha if the film has it.
pub struct Finished<'a> {
    film: &'a Film,
    /// Absent while the film itself holds just these values.
    changed: Option<Storage<f32>>,
    pub shown: Option<Shown>,
}

/// The picture for a display.
pub struct Shown {
    /// With straight alpha.
    pub levels: Vec<u8>,
    /// In stops, the metered part included.
    pub exposure: f32,
    /// The share of the pixels that are burnt out, if it is large enough to warn of.
    pub clipped: Option<f64>,
    pub histograms: Option<(LevelHistogram, LuminanceHistogram)>,
}

impl Finished<'_> {
    pub fn channels(&self) -> usize {
        3 + usize::from(self.film.layers.has(Layer::Alpha))
    }

    /// Denoised, blurred and bloomed, with premultiplied alpha and no exposure or tone map.
    pub fn linear(&self) -> &[f32] {
        self.changed.as_deref().unwrap_or(&self.film.values)
    }

    fn image(&self) -> Image<'_> {
        Image {
            size: self.film.size.map(|len| len as usize),
            channels: self.channels(),
            values: self.linear(),
        }
    }

    fn change(&mut self, stage: impl FnOnce(Image, &mut [f32]) -> Result<()>) -> Result<()> {
        let mut out = Storage::zeroed(self.film.values.len() / self.film.layers.width() * self.channels())?;
        stage(self.image(), &mut out)?;
        self.changed = Some(out);
        Ok(())
    }
}

/// Runs the stages that `display` asks for on `film`, whose pixels are means of `samples` samples.
pub fn finish<'a>(
    film: &'a Film,
    samples: u32,
    display: &Display,
    simd: Simd,
    wanted: Wanted,
) -> Result<Finished<'a>> {
    let _ = samples;
    let mut finished = Finished { film, changed: None, shown: None };
    if film.layers.width() > finished.channels() {
        // The colour and the alpha come first in a pixel.
        finished.change(|image, out| {
            (out.par_chunks_mut(image.channels).zip(film.values.par_chunks(film.layers.width())))
                .with_min_len(1 << 12)
                .for_each(|(out, pixel)| out.copy_from_slice(&pixel[..out.len()]));
            Ok(())
        })?;
    }
    if display.blur > 0.0 {
        finished.change(|image, out| {
            Gaussian::new(display.blur, Edges::Repeat, image.size).blur(simd, image, out);
            Ok(())
        })?;
    }
    if display.bloom > 0.0 {
        finished.change(|image, out| bloom::bloom(simd, image, display.bloom, out))?;
    }
    if wanted.levels || wanted.histograms {
        finished.shown = Some(show(simd, finished.image(), display, wanted.histograms));
    }
    Ok(finished)
}

fn show(simd: Simd, image: Image, display: &Display, keeps_histograms: bool) -> Shown {
    /// Lamps and windows may burn out, but seldom fill this much of a picture.
    const TOLERATED_CLIPPING: f64 = 0.1;

    let luminances = std::cell::LazyCell::new(|| LuminanceHistogram::of(simd, image));
    let exposure = display.exposure + if display.auto_exposure { exposure::meter(&luminances) } else { 0.0 };
    let tone = Tone { exposure, map: display.tone_map.unwrap_or(ToneMap::None), transfer: display.transfer };
    let mut levels = vec![0; image.values.len()];
    tone.apply(simd, image, &mut levels);

    let histogram = LevelHistogram::of(&levels, image.channels);
    let pixels = (image.size[0] * image.size[1]) as f64;
    let clipped = Some(histogram.share_at_top())
        .filter(|&share| share > TOLERATED_CLIPPING)
        .map(|share| share.min(exposure::pixels_past_white(&luminances, exposure) as f64 / pixels))
        .filter(|&share| share > TOLERATED_CLIPPING);
    let histograms = keeps_histograms.then(|| (histogram, LuminanceHistogram::clone(&luminances)));
    Shown { levels, exposure, clipped, histograms }
}

/// Applies the exposure, the tone map and the transfer curve to red, green and blue.
pub fn develop(radiance: &[f32], display: Display) -> Vec<u8> {
    show(
        Simd::best(),
        Image { size: [radiance.len() / 3, 1], channels: 3, values: radiance },
        &display,
        false,
    )
    .levels
}
