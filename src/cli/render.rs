//! `louver render`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::aov::AovFlags;
use super::flags::{MachineFlags, SceneFlags};
use super::progress::Progress;
use super::report::Report;
use super::{parse, terminal};
use crate::error::Result;
use crate::files;
use crate::film::Layer;
use crate::picture::{self, Extras, Picture, Pixels};
use crate::stats::timed;

/// Render a scene or a mesh to a picture
#[derive(Args)]
#[command(after_help = "Examples:
  louver render scenes/classic.toml
  louver render part.stl --up 0,0,1 --size 1280x720 -o part.png -o part.exr
  louver render scenes/gems.toml --device cuda
  louver render scenes/classic.toml --threads 1 --simd scalar --stats out/scalar.json")]
pub struct Render {
    /// A .png, .jpg, .ppm, .pfm or .exr file; may be repeated [default: out/<scene>.png]
    #[arg(short, long, value_name = "FILE", value_parser = parse::picture_path())]
    output: Vec<PathBuf>,
    /// Write times, ray counts and memory as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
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
        let outputs = self.flags.outputs_or_default(&self.output, "png");
        let aovs = self.aovs.beside(&outputs);
        let mut job = self.flags.prepare(&renderer, outputs.iter().chain(&self.stats).chain(aovs.files()))?;
        job.scene.settings.layers = aovs.added_to(job.scene.settings.layers);
        let window = job.scene.settings.window();
        let progress = Progress::new(self.flags.progress, "rendering", window.height.into());
        let (film, stats) = job.render(&renderer, &|rows| progress.advance(rows.into()))?;
        drop(progress);

        let wanted = |floats: bool| outputs.iter().any(|path| picture::holds_floats(path) == floats);
        let ((linear, levels), post) = timed(|| {
            let linear = || Picture {
                size: film.size,
                pixels: Pixels::Linear(film.layer(Layer::Color).unwrap_or_default()),
            };
            (wanted(true).then(linear), wanted(false).then(|| job.develop(&renderer, &film)))
        });
        let pictures = outputs.iter().filter_map(|path| {
            Some((path, if picture::holds_floats(path) { &linear } else { &levels }.as_ref()?))
        });
        let (written, write) = timed(|| {
            let (alpha, channels) = (film.layer(Layer::Alpha), aovs.exr_channels(&film));
            let extras = Extras { alpha: alpha.as_deref(), channels: &channels };
            let written =
                terminal::write_each(pictures, |path, picture| picture::write_with(path, picture, extras));
            written.and(aovs.write_files(&film))
        });
        written?;

        let report =
            Report { job: &job, renderer: &renderer, stats: &stats, post, write, total: start.elapsed() };
        if let Some(path) = &self.stats {
            files::write(path, |out| writeln!(out, "{:#}", report.json()))?;
        }
        terminal::say(report.summary());
        Ok(())
    }
}
