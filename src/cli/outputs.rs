//! The files that `render` and `post` make of a finished picture.

use std::cell::LazyCell;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use super::{parse, terminal};
use crate::error::Result;
use crate::files;
use crate::measure::SCHEMA;
use crate::picture::{self, Extras};
use crate::post::{Finished, LuminanceHistogram, Shown, Wanted};

#[derive(Args)]
pub struct ReportFlags {
    /// Write the 8-bit picture's histogram as .svg or .json; may be repeated
    #[arg(long, value_name = "FILE", value_parser = parse::path_ending_in(&["svg", "json"]))]
    histogram: Vec<PathBuf>,
    /// Write times, counts and memory as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
}

pub struct Outputs<'a> {
    pub pictures: &'a [PathBuf],
    pub reports: &'a ReportFlags,
}

impl Outputs<'_> {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.pictures.iter().chain(&self.reports.histogram).chain(&self.reports.stats)
    }

    pub fn wanted(&self) -> Wanted {
        if !self.reports.histogram.is_empty() {
            Wanted::Histograms
        } else if self.pictures.iter().all(|path| picture::holds_floats(path)) {
            Wanted::Linear
        } else {
            Wanted::Levels
        }
    }

    /// The pictures and histograms. `channels` go into each EXR.
    pub fn write(&self, finished: &Finished, channels: &[(String, Vec<f32>)]) -> Result<()> {
        let (linear, alpha) = (LazyCell::new(|| finished.linear()), finished.alpha());
        let extras = Extras { alpha: alpha.as_deref(), channels };
        let shown = |path: &Path| finished.shown.as_ref().filter(|_| !picture::holds_floats(path));
        let pictures =
            terminal::write_each(self.pictures.iter().map(|path| (path, shown(path))), |path, shown| {
                picture::write_with(path, shown.map_or_else(|| &*linear, |shown| &shown.picture), extras)
            });
        let histograms =
            self.reports.histogram.iter().filter_map(|path| Some((path, finished.shown.as_ref()?)));
        pictures.and(terminal::write_each(histograms, write_histogram))
    }

    pub fn write_stats(&self, json: impl FnOnce() -> Value) -> Result<()> {
        let Some(path) = &self.reports.stats else { return Ok(()) };
        files::write(path, |out| writeln!(out, "{:#}", json()))
    }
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
