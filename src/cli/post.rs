//! `louver post`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use louver::measure::{report, timed};
use louver::{Film, Result};

use super::aov::AovFiles;
use super::clashes::{self, Content};
use super::flags::{DisplayFlags, ProcessorFlags};
use super::outputs::{Delivered, ReportFlags};
use super::{parse, terminal};

/// Denoise, blur, expose and tone-map a picture, or chart its histogram
#[derive(Args)]
#[command(after_help = "Examples:
  louver post frame.exr --exposure auto --tone-map agx --bloom 0.05 -o frame.png
  louver post photo.jpg --blur 5 -o soft.png --histogram soft.svg")]
pub struct Post {
    /// An EXR, PFM, HDR, PNG, JPEG, PPM, WebP, TIFF, GIF, BMP, DDS or TGA file
    image: PathBuf,
    /// A .png, .jpg, .webp, .ppm, .pfm, .exr or .npy file; may be repeated
    #[arg(short, long, value_name = "FILE", value_parser = parse::picture_path())]
    #[arg(required_unless_present = "histogram")]
    output: Vec<PathBuf>,
    #[command(flatten)]
    display: DisplayFlags,
    #[command(flatten)]
    processor: ProcessorFlags,
    #[command(flatten)]
    reports: ReportFlags,
}

impl Post {
    pub fn run(&self) -> Result<()> {
        let (start, renderer) = (Instant::now(), self.processor.start()?);
        let (film, load) = timed(|| Film::read(&renderer, &self.image, &self.display.overrides()));
        let film = film?;
        let warnings = film.warnings().to_vec();
        terminal::warn(&warnings);
        let outputs = self.reports.with(self.output.clone(), AovFiles::default());
        // A picture may be finished in place.
        clashes::check([&*self.image], outputs.listed().filter(|output| output.content != Content::Picture))?;
        clashes::prepare([], outputs.listed())?;

        let Delivered { finished, post, write, .. } = outputs.deliver(&renderer, film)?;
        let phases = [("load", load), ("post", post), ("write", write), ("total", start.elapsed())];
        outputs.write_stats(|| report::of_finishing(&renderer, &finished, &warnings, &phases))?;
        terminal::summary(report::list_times(&phases));
        Ok(())
    }
}
