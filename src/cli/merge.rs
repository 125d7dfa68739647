//! `louver merge`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use louver::measure::{report, timed};
use louver::{Error, Film, Result};

use super::aov::AovFlags;
use super::flags::{DisplayFlags, ProcessorFlags};
use super::outputs::ReportFlags;
use super::{clashes, parse, terminal};

/// Join the parts of a sharded render, and finish the picture as the shards' flags ask, or as these do
#[derive(Args)]
#[command(after_help = "Examples:
  louver merge part-*.part -o room.png -o room.exr
  louver merge part-*.part --denoise --tone-map agx -o room.png
  louver merge room.ckpt --unfinished -o so-far.png")]
pub struct Merge {
    /// Every part of one picture, in any order; or one checkpoint
    #[arg(required = true)]
    parts: Vec<PathBuf>,
    /// A .png, .jpg, .webp, .ppm, .pfm, .exr or .npy file; may be repeated
    #[arg(short, long, value_name = "FILE", value_parser = parse::picture_path(), required = true)]
    output: Vec<PathBuf>,
    #[command(flatten)]
    aovs: AovFlags,
    /// Take parts that were stopped before their last sample too
    #[arg(long)]
    unfinished: bool,
    #[command(flatten)]
    display: DisplayFlags,
    #[command(flatten)]
    processor: ProcessorFlags,
    #[command(flatten)]
    reports: ReportFlags,
}

impl Merge {
    pub fn run(&self) -> Result<()> {
        let (start, renderer) = (Instant::now(), self.processor.start()?);
        let (film, load) =
            timed(|| Film::merge(&renderer, &self.parts, self.unfinished, &self.display.overrides()));
        let film = film?;
        let outputs =
            self.reports.with(self.output.clone(), self.aovs.and(film.requested_aovs()).beside(&self.output));
        if let Some(aov) = outputs.aovs.kinds().find(|&aov| !film.aovs().has(aov)) {
            let cause = format_args!("it has no {0}; render the shards with --aov {0}", aov.name());
            return Err(Error::input(&self.parts[0], cause));
        }
        let (samples, warnings) = (film.samples(), film.warnings().to_vec());
        terminal::warn(&warnings);
        clashes::prepare(self.parts.iter().map(PathBuf::as_path), outputs.listed())?;

        let delivered = outputs.deliver(&renderer, film)?;
        let phases = [
            ("load", load),
            ("post", delivered.post),
            ("write", delivered.write),
            ("total", start.elapsed()),
        ];
        outputs.write_stats(|| {
            let mut json = report::of_finishing(&renderer, &delivered.finished, &warnings, &phases);
            (json["spp"], json["parts"]) = (samples.into(), self.parts.len().into());
            json
        })?;
        terminal::summary(report::list_times(&phases));
        Ok(())
    }
}
