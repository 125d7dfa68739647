//! What a render leaves, and the pictures that are made of it.

mod aov_files;
mod finished;
mod read;

use std::path::PathBuf;

use louver_scene::error::Warnings;
use louver_scene::film;
use louver_scene::scene::Display;

pub(crate) use self::aov_files::depth_scale_for;
pub use self::finished::{Finished, WriteOptions};
use crate::render::checkpoint::{self, Checkpoint};
use crate::{Aov, Aovs, Denoiser, DisplayOverrides, RenderJob, Renderer, Result, Wanted};

/// The linear radiance and the AOVs of each pixel, with how they are to be finished.
pub struct Film {
    pub(crate) pixels: film::Film,
    samples: u32,
    display: Display,
    requested: Vec<Aov>,
    warnings: Warnings,
    /// The job that made it, while that has not chosen its look.
    pub(crate) undecided: Option<Box<RenderJob>>,
}

impl Film {
    pub(crate) fn new(pixels: film::Film, samples: u32, display: Display, requested: Vec<Aov>) -> Self {
        Self { pixels, samples, display, requested, warnings: Warnings::default(), undecided: None }
    }

    /// Joins the parts that the shards of one picture have saved, in any order, or reads one checkpoint. Parts that
    /// were stopped early are refused, unless it `takes_unfinished` ones.
    pub fn merge(
        renderer: &Renderer,
        parts: &[PathBuf],
        takes_unfinished: bool,
        overrides: &DisplayOverrides,
    ) -> Result<Self> {
        let Checkpoint { about, accumulator } =
            checkpoint::merge(parts, takes_unfinished, |display| overrides.apply(display))?;
        let samples = accumulator.least_samples().unwrap_or(0);
        let mut film =
            Self::new(accumulator.into_film(renderer.cpu.pool()), samples, about.display, about.aovs.clone());
        about.warning().into_iter().for_each(|warning| film.warnings.add(warning));
        louver_post::choose_denoiser(&mut film.display, &mut film.warnings)?;
        if film.denoises() && !Aov::GUIDES.into_iter().all(|guide| film.aovs().can_supply(guide)) {
            film.warnings.add("the samples were traced without --denoise, so the denoiser has no guides");
        }
        Ok(film)
    }

    /// Its width and height. That of a shard has only the shard's rows.
    pub fn size(&self) -> [u32; 2] {
        self.pixels.size
    }

    /// Those that every pixel has, unless it has reached [`Settings::noise`](crate::Settings::noise) sooner.
    pub fn samples(&self) -> u32 {
        self.samples
    }

    /// All that it holds.
    pub fn aovs(&self) -> Aovs {
        self.pixels.aovs
    }

    /// Those of them that were asked for with [`RenderJob::add_aovs`](crate::RenderJob::add_aovs).
    pub fn requested_aovs(&self) -> &[Aov] {
        &self.requested
    }

    /// A copy of one AOV, row by row from the top left, with [`Aov::width`] floats for each pixel.
    pub fn aov(&self, aov: Aov) -> Option<Vec<f32>> {
        self.pixels.aov(aov)
    }

    /// All of them with no copy: each pixel's floats side by side, as [`Aovs::iter`] lists them.
    pub fn values(&self) -> &[f32] {
        &self.pixels.values
    }

    /// Whether finishing it changes its linear colours.
    pub fn is_filtered(&self) -> bool {
        self.denoises() || self.display.blur > 0.0 || self.display.bloom > 0.0
    }

    /// Does for it what [`RenderJob::choose_look`] has not, and lets go of the scene. Finishing does so too. Any
    /// warning is added to its own.
    pub fn choose_look(&mut self, renderer: &Renderer) {
        let Some(mut job) = self.undecided.take() else { return };
        job.scene.contents.display = self.display;
        let known = job.scene.warnings().len();
        job.choose_look(renderer, false);
        self.display = job.scene.contents.display;
        job.scene.warnings()[known..].iter().for_each(|warning| self.warnings.add(warning));
    }

    /// What was repaired or substituted as it was read.
    pub fn warnings(&self) -> &[String] {
        self.warnings.as_slice()
    }

    /// Whether finishing it runs a denoiser.
    pub fn denoises(&self) -> bool {
        self.display.denoiser.is_some()
    }

    /// For a picture that is needed at once.
    pub fn skip_denoiser(&mut self) {
        self.display.denoiser = None;
    }

    /// Changes how it is finished. A denoiser does best if the scene had asked for it, and so has traced its guides.
    pub fn apply(&mut self, overrides: &DisplayOverrides) -> Result<()> {
        overrides.apply(&mut self.display)?;
        if let Some(job) = &mut self.undecided {
            job.scene.contents.stated.exposure |= overrides.exposure.is_some();
        }
        louver_post::choose_denoiser(&mut self.display, &mut self.warnings)
    }

    /// Denoises, blurs, exposes and tone-maps it, as far as it is set to.
    pub fn finish(self, renderer: &Renderer) -> Result<Finished> {
        self.finish_for(renderer, Wanted::Levels)
    }

    /// Likewise, for files that need less or more than the 8-bit picture.
    pub fn finish_for(mut self, renderer: &Renderer, wanted: Wanted) -> Result<Finished> {
        self.choose_look(renderer);
        if self.display.denoiser == Some(Denoiser::Auto) {
            louver_post::choose_denoiser(&mut self.display, &mut self.warnings)?;
        }
        let (simd, samples) = (renderer.cpu.simd, self.samples.max(1));
        renderer
            .install(|| louver_post::finish(self.pixels, samples, &self.display, simd, wanted))
            .map(Finished)
    }
}
