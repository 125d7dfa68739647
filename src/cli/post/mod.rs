//! `louver post`.

mod source;

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use self::source::Source;
use super::aov::Aovs;
use super::clashes::{self, Content};
use super::flags::{DisplayFlags, ProcessorFlags, choose_denoiser};
use super::outputs::{Delivered, ReportFlags};
use super::{parse, report, terminal};
use crate::error::{Result, Warnings};
use crate::film::Layer;
use crate::picture;
use crate::post::exposure;
use crate::scene::{Display, Look, ToneMap};
use crate::stats::timed;

/// Denoise, blur, expose and tone-map a picture, or chart its histogram
#[derive(Args)]
#[command(after_help = "Examples:
  louver post frame.exr --exposure auto --tone-map agx --bloom 0.05 -o frame.png
  louver post photo.jpg --blur 5 -o soft.png --histogram soft.svg")]
pub struct Post {
    /// An EXR, PFM, HDR, PNG, JPEG, PPM, WebP, TIFF, GIF, BMP, DDS or TGA file
    image: PathBuf,
    /// A .png, .jpg, .ppm, .pfm or .exr file; may be repeated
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
        let (start, cpu) = (Instant::now(), self.processor.start()?);
        let (mut display, mut warnings) = (Display::default(), Warnings::default());
        self.display.apply(&mut display);
        choose_denoiser(&mut display, &mut warnings)?;
        let (source, load) = timed(|| Source::read(&self.image, display.denoiser.is_some(), &mut warnings));
        let Source { film, is_linear } = source?;
        display.look = picture::read_look(&self.image).as_deref().and_then(Look::from_text);
        // An 8-bit picture has been through a tone map already.
        let plain = if is_linear { ToneMap::Soft } else { ToneMap::None };
        display.tone_map.get_or_insert(display.look.map_or(plain, |look| look.tone_map));
        if is_linear && !self.display.has_exposure() {
            let rescue = || exposure::rescue(cpu.simd, &film.layer(Layer::Color).unwrap_or_default());
            display.exposure = display.look.map_or_else(|| cpu.pool.install(rescue), |look| look.exposure);
        }
        terminal::warn(warnings.as_slice());
        let outputs = self.reports.with(self.output.clone(), Aovs::default());
        // A picture may be finished in place.
        clashes::check([&*self.image], outputs.listed().filter(|output| output.content != Content::Picture))?;
        clashes::prepare([], outputs.listed())?;

        let Delivered { finished, post, write } = outputs.deliver(&cpu, film, 1, &display)?;
        let phases = [("load", load), ("post", post), ("write", write), ("total", start.elapsed())];
        outputs.write_stats(|| report::of_finishing(&cpu, &finished, &warnings, &phases))?;
        terminal::summary(report::list_times(&phases));
        Ok(())
    }
}
