//! The files that are made of a film.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use louver::measure::timed;
use louver::picture::Rgba;
use louver::text::printable;
use louver::{Film, Finished, Renderer, Result, Wanted, WriteOptions, files, picture};
use serde_json::Value;

use super::aov::AovFiles;
use super::clashes::{Content, Output};
use super::{parse, signals, terminal};

#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportFlags {
    /// Write the 8-bit picture's histogram as .svg or .json; may be repeated
    #[arg(long, value_name = "FILE", value_parser = parse::path_ending_in(&["svg", "json"]))]
    histogram: Vec<PathBuf>,
    /// Write times, counts and memory as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
}

impl ReportFlags {
    pub fn renamed(&self, rename: impl Fn(&Path) -> PathBuf) -> Self {
        let histogram = self.histogram.iter().map(|path| rename(path)).collect();
        Self { histogram, stats: self.stats.as_deref().map(rename) }
    }

    pub fn with(&self, pictures: Vec<PathBuf>, aovs: AovFiles) -> Outputs {
        Outputs {
            pictures,
            aovs,
            histograms: self.histogram.clone(),
            stats: self.stats.clone(),
            ..Outputs::default()
        }
    }
}

#[derive(Clone, Default)]
pub struct Outputs {
    pub pictures: Vec<PathBuf>,
    pub aovs: AovFiles,
    pub histograms: Vec<PathBuf>,
    pub stats: Option<PathBuf>,
    /// Whether the 8-bit picture is wanted for something else than these.
    pub needs_levels: bool,
    /// As in `WriteOptions`.
    pub depth_scale: Option<f64>,
}

pub struct Delivered {
    pub finished: Finished,
    pub post: Duration,
    pub write: Duration,
    /// Of any 16-bit PNG.
    pub depth_scale: Option<f64>,
}

impl Outputs {
    /// All but the stats.
    pub fn of_the_film(&self) -> impl Iterator<Item = &PathBuf> {
        self.pictures.iter().chain(self.aovs.files()).chain(&self.histograms)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.of_the_film().chain(&self.stats)
    }

    pub fn listed(&self) -> impl Iterator<Item = Output> {
        let pictures = self.pictures.iter().map(|path| Content::Picture.at(path));
        let aovs = self.aovs.with_files().map(|(path, aov)| Content::Aov(aov).at(path));
        let histograms = self.histograms.iter().map(|path| Content::Histogram.at(path));
        pictures.chain(aovs).chain(histograms).chain(self.stats.iter().map(|path| Content::Stats.at(path)))
    }

    /// Without those of the film's files that `is_kept` refuses.
    pub fn only(&self, is_kept: impl Fn(&Path) -> bool) -> Self {
        let kept = |paths: &[PathBuf]| paths.iter().filter(|path| is_kept(path)).cloned().collect();
        let (pictures, histograms) = (kept(&self.pictures), kept(&self.histograms));
        Self { pictures, aovs: self.aovs.only(&is_kept), histograms, stats: self.stats.clone(), ..*self }
    }

    /// Finishes `film`, and writes all but the stats.
    pub fn deliver(&self, renderer: &Renderer, film: Film) -> Result<Delivered> {
        let denoising = film.denoises().then(signals::allow);
        let wanted = if self.histograms.is_empty() { self.wanted() } else { Wanted::Histograms };
        let (finished, post) = timed(|| film.finish_for(renderer, wanted));
        drop(denoising);

        let (finished, _writing) = (finished?, signals::defer());
        terminal::warn(finished.warnings());
        let (written, write) = timed(|| {
            let options = &self.write_options(signals::exit_code().is_some());
            let [pictures, histograms] =
                [&self.pictures, &self.histograms].map(|paths| paths.iter().map(|path| (path, ())));
            terminal::write_each(pictures, |path, ()| finished.write_with(path, options))
                .and(terminal::write_each(self.aovs.with_files(), |path, aov| {
                    finished.write_aov_with(aov, path, options)
                }))
                .and(terminal::write_each(histograms, |path, ()| finished.write_histogram(path)))
        });
        written?;
        let mut depth_scale = None;
        for (path, aov) in self.aovs.with_depth_scale() {
            let scale = *depth_scale.insert(finished.depth_scale(aov, &self.write_options(false))?);
            let stated =
                format_args!("a level of {} is a length of {scale}", printable(&path.to_string_lossy()));
            match self.depth_scale {
                None => terminal::note(stated),
                Some(shared) if shared != scale => terminal::warn([format_args!("{stated}, not {shared}")]),
                Some(_) => {}
            }
        }
        Ok(Delivered { finished, post, write, depth_scale })
    }

    /// Silently writes the pictures of a render that goes on. A pipe gets only the last.
    pub fn refresh(&self, renderer: &Renderer, mut film: Film) -> Result<()> {
        film.skip_denoiser();
        let (finished, options) = (film.finish_for(renderer, self.wanted())?, self.write_options(true));
        let mut paths = self.pictures.iter().filter(|path| !files::is_stream(path));
        paths.try_for_each(|path| finished.write_with(path, &options))
    }

    fn wanted(&self) -> Wanted {
        if !self.needs_levels && self.pictures.iter().all(|path| picture::holds_floats(path)) {
            Wanted::Linear
        } else {
            Wanted::Levels
        }
    }

    fn write_options(&self, is_hurried: bool) -> WriteOptions {
        let mut options = WriteOptions::default();
        (options.aovs, options.is_hurried) = (self.aovs.within_exr(), is_hurried);
        options.depth_scale = self.depth_scale;
        options
    }

    pub fn write_stats(&self, json: impl FnOnce() -> Value) -> Result<()> {
        self.stats.as_ref().map_or(Ok(()), |path| write_json(path, &json()))
    }
}

/// Of a picture that an earlier run or another process has written.
pub fn read_picture(renderer: &Renderer, path: &Path) -> Result<Rgba> {
    let finished = Film::read(renderer, path, &Default::default())?.finish(renderer)?;
    Ok(finished.rgba().expect("levels were asked for"))
}

pub fn write_json(path: &Path, json: &Value) -> Result<()> {
    files::write(path, |out| writeln!(out, "{json:#}"))
}
