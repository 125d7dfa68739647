//! `louver post`.

mod source;

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde_json::json;

use self::source::Source;
use super::flags::DisplayFlags;
use super::outputs::{Outputs, ReportFlags};
use super::{parse, report, terminal};
use crate::device::Cpu;
use crate::error::{Result, Warnings};
use crate::measure::SCHEMA;
use crate::scene::{Display, ToneMap};
use crate::simd::Simd;
use crate::stats::timed;
use crate::{files, post};

/// Denoise, blur, expose and tone-map a picture, or chart its histogram
#[derive(Args)]
#[command(after_help = "Examples:
  louver post frame.exr --exposure auto --tone-map agx --bloom 0.05 -o frame.png
  louver post photo.jpg --blur 5 -o soft.png --histogram soft.svg")]
pub struct Post {
    /// An EXR, PFM, HDR, PNG, JPEG, PPM, WebP, BMP or TGA file
    image: PathBuf,
    /// A .png, .jpg, .ppm, .pfm or .exr file; may be repeated
    #[arg(short, long, value_name = "FILE", value_parser = parse::picture_path())]
    #[arg(required_unless_present = "histogram")]
    output: Vec<PathBuf>,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    display: DisplayFlags,

    /// Worker threads [default: one for each usable CPU]
    #[arg(long, value_name = "N", help_heading = "Machine")]
    threads: Option<usize>,
    /// The instruction set
    #[arg(long, value_name = "SET", value_parser = parse::simd(), default_value = "auto", help_heading = "Machine")]
    simd: Simd,
}

impl Post {
    pub fn run(&self) -> Result<()> {
        let (start, cpu) = (Instant::now(), Cpu::new(self.threads, Some(self.simd), None)?);
        let (mut display, mut warnings) = (Display::default(), Warnings::default());
        self.display.apply(&mut display, &mut warnings)?;
        let (source, load) = timed(|| Source::read(&self.image, display.denoiser.is_some(), &mut warnings));
        let Source { film, is_linear } = source?;
        // An 8-bit picture has been through a tone map already.
        display.tone_map.get_or_insert(if is_linear { ToneMap::Neutral } else { ToneMap::None });
        terminal::warn(warnings.as_slice());
        let outputs = Outputs { pictures: &self.output, reports: &self.reports };
        outputs.files().try_for_each(|path| files::check_writable(path))?;

        let (finished, post) =
            timed(|| cpu.pool.install(|| post::finish(film, 1, &display, cpu.simd, outputs.wanted())));
        let finished = finished?;
        terminal::warn(&finished.warnings());
        let (written, write) = timed(|| outputs.write(&finished, &[]));
        written?;

        let phases = [("load", load), ("post", post), ("write", write), ("total", start.elapsed())];
        outputs.write_stats(|| {
            let mut json = json!({
                "schema": SCHEMA,
                "device": "cpu",
                "simd": cpu.simd.name(),
                "threads": cpu.threads(),
                "size": finished.film.size,
                "warnings": warnings.as_slice(),
                "unavailable": {},
            });
            report::add_times_and_usage(&mut json, &phases);
            report::add_finish(&mut json, &finished);
            json
        })?;
        terminal::say(report::list_times(&phases));
        Ok(())
    }
}
