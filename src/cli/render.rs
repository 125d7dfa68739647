//! `louver render`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::aov::AovFlags;
use super::flags::{MachineFlags, SceneFlags};
use super::outputs::{Outputs, ReportFlags};
use super::progress::Progress;
use super::report::Report;
use super::{parse, terminal};
use crate::error::Result;
use crate::stats::timed;

/// Render a scene or a mesh to a picture
#[derive(Args)]
#[command(after_help = "Examples:
  louver render scenes/classic.toml
  louver render part.stl --up 0,0,1 --size 1280x720 -o part.png -o part.exr
  louver render scenes/gems.toml --device cuda
  louver render model.glb --spp 16 --denoise --exposure auto --tone-map agx
  louver render scenes/classic.toml --threads 1 --simd scalar --stats out/scalar.json")]
pub struct Render {
    /// A .png, .jpg, .ppm, .pfm or .exr file; may be repeated [default: out/<scene>.png]
    #[arg(short, long, value_name = "FILE", value_parser = parse::picture_path())]
    output: Vec<PathBuf>,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    aovs: AovFlags,

    #[command(flatten)]
    flags: SceneFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

impl Render {
    pub fn run(&self) -> Result<()> {
        let (start, renderer) = (Instant::now(), self.machine.renderer()?);
        let pictures = self.flags.outputs_or_default(&self.output, "png");
        let (outputs, aovs) =
            (Outputs { pictures: &pictures, reports: &self.reports }, self.aovs.beside(&pictures));
        let mut job = self.flags.prepare(&renderer, outputs.files().chain(aovs.files()))?;
        job.scene.settings.layers = aovs.added_to(job.scene.settings.layers);
        let window = job.scene.settings.window();
        let progress = Progress::new(self.flags.progress, "rendering", window.height.into());
        let (film, stats) = job.render(&renderer, &|rows| progress.advance(rows.into()))?;
        drop(progress);

        let (finished, post) = timed(|| job.finish(&renderer, film, outputs.wanted()));
        let finished = &finished?;
        terminal::warn(&finished.warnings());
        let (written, write) = timed(|| {
            outputs.write(finished, &aovs.exr_channels(&finished.film)).and(aovs.write_files(&finished.film))
        });
        written?;

        let total = start.elapsed();
        let report = Report { job: &job, renderer: &renderer, stats: &stats, finished, post, write, total };
        outputs.write_stats(|| report.json())?;
        terminal::say(report.summary());
        Ok(())
    }
}
