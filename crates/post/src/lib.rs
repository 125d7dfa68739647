//! From the film to a finished picture. Everything here runs on the current rayon pool.

mod bloom;
mod chart;
mod denoise;
pub mod exposure;
pub mod gaussian;
pub mod histogram;
pub mod image;
pub mod lanes;
mod shown;
mod tone;

use louver_kernel::simd::Simd;
use louver_scene::error::Result;
use louver_scene::film::{Aov, Film};
use louver_scene::scene::{Display, Look};
use louver_scene::storage::Storage;
use rayon::prelude::*;

use self::denoise::Denoised;
pub use self::denoise::oidn::helper as oidn_helper;
pub use self::denoise::{better_denoiser, choose as choose_denoiser};
use self::gaussian::{Edges, Gaussian};
pub use self::histogram::LuminanceHistogram;
use self::image::Image;
pub use self::shown::Shown;

/// How far a film is finished. Each takes more time than the one before, and includes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub enum Wanted {
    /// Radiance, for EXR and PFM files.
    Linear,
    /// The 8-bit picture.
    Levels,
    /// The histogram of the luminances too.
    Histograms,
}

pub struct Finished {
    pub film: Film,
    /// The colour and any alpha. Absent while the film holds just those.
    changed: Option<Storage<f32>>,
    /// Whether the alpha only tells a backdrop from what lies before it.
    is_opaque: bool,
    pub look: Option<Look>,
    pub denoised: Option<Denoised>,
    pub shown: Option<Shown>,
}

/// Runs the stages that `display` asks for on `film`, whose pixels are means of `samples` samples.
pub fn finish(film: Film, samples: u32, display: &Display, simd: Simd, wanted: Wanted) -> Result<Finished> {
    let mut finished = Finished {
        film,
        changed: None,
        is_opaque: display.backdrop.is_some(),
        look: display.look,
        denoised: None,
        shown: None,
    };
    if let Some(denoiser) = display.denoiser {
        let run =
            |finished: &Finished, out: &mut _| denoise::denoise(&finished.film, samples, denoiser, simd, out);
        finished.denoised = Some(finished.change(run)?);
    } else if finished.film.aovs.width() > finished.channels() {
        finished.change(Finished::copy_color_and_alpha)?;
    }
    if display.blur > 0.0 {
        finished.change(|finished, out| {
            let image = finished.image();
            Gaussian::new(display.blur, Edges::Repeat, image.size).blur(simd, image, out);
            Ok(())
        })?;
    }
    if display.bloom > 0.0 {
        finished.change(|finished, out| bloom::bloom(simd, finished.image(), display.bloom, out))?;
    }
    if wanted >= Wanted::Levels {
        finished.shown = Some(Shown::new(simd, finished.image(), display, wanted == Wanted::Histograms));
    }
    Ok(finished)
}

impl Finished {
    /// Denoised, blurred and bloomed, but with no exposure or tone map. It is premultiplied by any alpha.
    pub fn linear(&self) -> Vec<f32> {
        match self.image() {
            Image { channels: 3, values, .. } => values.to_vec(),
            Image { values, .. } => values.as_chunks().0.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect(),
        }
    }

    pub fn alpha(&self) -> Option<Vec<f32>> {
        (self.channels() == 4 && !self.is_opaque).then(|| {
            self.image().values.iter().skip(3).step_by(4).map(|alpha| alpha.clamp(0.0, 1.0)).collect()
        })
    }

    /// What went wrong or looks wrong, for the user.
    pub fn warnings(&self) -> Vec<String> {
        let failure = self.denoised.as_ref().and_then(|denoised| denoised.failure.as_ref());
        let failure =
            failure.map(|cause| format!("Open Image Denoise failed, so the built-in denoiser ran: {cause}"));
        failure.into_iter().chain(self.shown.as_ref().and_then(Shown::warning)).collect()
    }

    fn channels(&self) -> usize {
        3 + usize::from(self.film.aovs.has(Aov::Alpha))
    }

    fn image(&self) -> Image<'_> {
        let values = self.changed.as_deref().unwrap_or(&self.film.values);
        Image { size: self.film.size.map(|len| len as usize), channels: self.channels(), values }
    }

    fn change<T>(&mut self, stage: impl FnOnce(&Self, &mut [f32]) -> Result<T>) -> Result<T> {
        let mut out = Storage::zeroed(self.film.values.len() / self.film.aovs.width() * self.channels())?;
        let outcome = stage(self, &mut out)?;
        self.changed = Some(out);
        Ok(outcome)
    }

    /// They come first in a pixel of the film.
    fn copy_color_and_alpha(&self, out: &mut [f32]) -> Result<()> {
        (out.par_chunks_mut(self.channels()).zip(self.film.values.par_chunks(self.film.aovs.width())))
            .with_min_len(1 << 12)
            .for_each(|(out, pixel)| out.copy_from_slice(&pixel[..out.len()]));
        Ok(())
    }
}
