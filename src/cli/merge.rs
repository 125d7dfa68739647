//! `louver merge`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::aov::AovFlags;
use super::flags::{DisplayFlags, ProcessorFlags, choose_denoiser};
use super::outputs::ReportFlags;
use super::{clashes, parse, report, terminal};
use crate::error::{Error, Result, Warnings};
use crate::film::Layer;
use crate::render::checkpoint::{self, Checkpoint};
use crate::stats::timed;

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
    /// A .png, .jpg, .ppm, .pfm or .exr file; may be repeated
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
        let (start, cpu) = (Instant::now(), self.processor.start()?);
        let (merged, load) = timed(|| {
            let Checkpoint { about, draft } =
                checkpoint::merge(&self.parts, self.unfinished, |display| self.display.apply(display))?;
            Ok::<_, Error>((about, draft.least_samples().unwrap_or(0), draft.into_film(&cpu.pool)))
        });
        let ((mut about, samples, film), mut warnings) = (merged?, Warnings::default());
        let outputs = self.reports.with(self.output.clone(), self.aovs.and(&about.aovs).beside(&self.output));
        if let Some(layer) = outputs.aovs.layers().find(|&layer| !film.layers.has(layer)) {
            let cause = format_args!("it has no {0}; render the shards with --aov {0}", layer.name());
            return Err(Error::input(&self.parts[0], cause));
        }
        about.warning().into_iter().for_each(|warning| warnings.add(warning));
        choose_denoiser(&mut about.display, &mut warnings)?;
        if about.display.denoiser.is_some() && !Layer::GUIDES.into_iter().all(|guide| film.layers.has(guide))
        {
            warnings.add("the samples were traced without --denoise, so the denoiser has no guides");
        }
        terminal::warn(warnings.as_slice());
        clashes::prepare(self.parts.iter().map(PathBuf::as_path), outputs.listed())?;

        let delivered = outputs.deliver(&cpu, film, samples.max(1), &about.display)?;
        let phases = [
            ("load", load),
            ("post", delivered.post),
            ("write", delivered.write),
            ("total", start.elapsed()),
        ];
        outputs.write_stats(|| {
            let mut json = report::of_finishing(&cpu, &delivered.finished, &warnings, &phases);
            (json["spp"], json["parts"]) = (samples.into(), self.parts.len().into());
            json
        })?;
        terminal::summary(report::list_times(&phases));
        Ok(())
    }
}
