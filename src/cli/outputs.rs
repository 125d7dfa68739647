//! The files that are made of a film.

use std::cell::LazyCell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};

use super::aov::Aovs;
use super::clashes::{Content, Output};
use super::{parse, signals, terminal};
use crate::device::Cpu;
use crate::error::Result;
use crate::files;
use crate::film::Film;
use crate::measure::SCHEMA;
use crate::picture::{self, Extras};
use crate::post::{self, Finished, LuminanceHistogram, Shown, Wanted};
use crate::scene::{Display, Look};
use crate::stats::timed;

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

    pub fn with(&self, pictures: Vec<PathBuf>, aovs: Aovs) -> Outputs {
        Outputs { pictures, aovs, histograms: self.histogram.clone(), stats: self.stats.clone() }
    }
}

#[derive(Clone, Default)]
pub struct Outputs {
    pub pictures: Vec<PathBuf>,
    pub aovs: Aovs,
    pub histograms: Vec<PathBuf>,
    pub stats: Option<PathBuf>,
}

pub struct Delivered {
    pub finished: Finished,
    pub post: Duration,
    pub write: Duration,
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
        let aovs = self.aovs.with_files().map(|(path, layer)| Content::Aov(layer).at(path));
        let histograms = self.histograms.iter().map(|path| Content::Histogram.at(path));
        pictures.chain(aovs).chain(histograms).chain(self.stats.iter().map(|path| Content::Stats.at(path)))
    }

    /// Without those of the film's files that `is_kept` refuses.
    pub fn only(&self, is_kept: impl Fn(&Path) -> bool) -> Self {
        let kept = |paths: &[PathBuf]| paths.iter().filter(|path| is_kept(path)).cloned().collect();
        let (pictures, histograms) = (kept(&self.pictures), kept(&self.histograms));
        Self { pictures, aovs: self.aovs.only(&is_kept), histograms, stats: self.stats.clone() }
    }

    /// Finishes `film`, whose pixels are means of `samples` samples, and writes all but the stats.
    pub fn deliver(&self, cpu: &Cpu, film: Film, samples: u32, display: &Display) -> Result<Delivered> {
        let denoising = display.denoiser.map(|_| signals::allow());
        let wanted = if self.histograms.is_empty() { self.wanted() } else { Wanted::Histograms };
        let (finished, post) =
            timed(|| cpu.pool.install(|| post::finish(film, samples, display, cpu.simd, wanted)));
        drop(denoising);

        let (finished, _writing) = (finished?, signals::defer());
        terminal::warn(finished.warnings());
        let (written, write) = timed(|| {
            let histograms = self.histograms.iter().filter_map(|path| Some((path, finished.shown.as_ref()?)));
            let is_hurried = signals::exit_code().is_some();
            let write = self.picture_writer(&finished, is_hurried);
            let pictures =
                terminal::write_each(self.pictures.iter().map(|path| (path, ())), |path, ()| write(path));
            pictures
                .and(self.aovs.write_files(&finished.film, is_hurried))
                .and(terminal::write_each(histograms, write_histogram))
        });
        written.map(|()| Delivered { finished, post, write })
    }

    /// Silently writes the pictures of a render that goes on. A pipe gets only the last.
    pub fn refresh(&self, cpu: &Cpu, film: Film, display: &Display) -> Result<()> {
        let display = Display { denoiser: None, ..*display };
        let finished = cpu.pool.install(|| post::finish(film, 1, &display, cpu.simd, self.wanted()))?;
        let write = self.picture_writer(&finished, true);
        self.pictures.iter().filter(|path| !files::is_stream(path)).try_for_each(|path| write(path))
    }

    fn wanted(&self) -> Wanted {
        if self.pictures.iter().all(|path| picture::holds_floats(path)) {
            Wanted::Linear
        } else {
            Wanted::Levels
        }
    }

    fn picture_writer(&self, finished: &Finished, is_hurried: bool) -> impl Fn(&Path) -> Result<()> {
        let (linear, alpha) = (LazyCell::new(|| finished.linear()), finished.alpha());
        let channels = self.aovs.exr_channels(&finished.film);
        let look = finished.look.map(Look::to_text);
        move |path| {
            let shown = finished.shown.as_ref().filter(|_| !picture::holds_floats(path));
            let extras =
                Extras { alpha: alpha.as_deref(), channels: &channels, look: look.as_deref(), is_hurried };
            picture::write_with(path, shown.map_or_else(|| &*linear, |shown| &shown.picture), extras)
        }
    }

    pub fn write_stats(&self, json: impl FnOnce() -> Value) -> Result<()> {
        self.stats.as_ref().map_or(Ok(()), |path| write_json(path, &json()))
    }
}

pub fn write_json(path: &Path, json: &Value) -> Result<()> {
    files::write(path, |out| writeln!(out, "{json:#}"))
}

fn write_histogram(path: &Path, shown: &Shown) -> Result<()> {
    if files::extension(path) == "svg" {
        return files::write(path, |out| out.write_all(shown.chart(false).as_bytes()));
    }
    let [red, green, blue] = shown.levels.0.each_ref().map(|bins| &bins[..]);
    let luminance = shown.luminances.as_ref().map(|histogram| {
        let step = 1.0 / LuminanceHistogram::BINS_IN_A_STOP as f64;
        let used = histogram.counts.iter().rposition(|&count| count > 0).map_or(0, |darkest| darkest + 1);
        let counts: Vec<_> = histogram.counts[..used].iter().rev().collect();
        json!({ "from": histogram.top - used as f64 * step, "step": step, "counts": counts })
    });
    let report = json!({
        "schema": SCHEMA,
        "size": shown.picture.size,
        "exposure": shown.tone.exposure,
        "red": red,
        "green": green,
        "blue": blue,
        "log2_luminance": luminance,
    });
    files::write(path, |out| writeln!(out, "{report}"))
}
