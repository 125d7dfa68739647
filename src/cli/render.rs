//! `louver render`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;

use super::flags::SceneFlags;
use super::progress::{self, Progress};
use super::report::{Report, Timings};
use super::{parse, terminal};
use crate::error::{Error, Result, printable};
use crate::picture::{self, Format, Picture, Pixels};
use crate::render::{Options, Renderer};
use crate::simd::Simd;
use crate::stats::timed;
use crate::storage::Storage;
use crate::{files, post};

/// Render a scene or a mesh to a picture
#[derive(Args)]
#[command(after_help = "Examples:
  louver render scenes/classic.toml
  louver render part.stl --up 0,0,1 --size 1280x720 -o part.png -o part.exr
  louver render scenes/classic.toml --threads 1 --simd scalar --stats out/scalar.json")]
pub struct Render {
    /// A .toml or .nff scene, or an .obj, .ply or .stl mesh
    scene: PathBuf,
    /// A .png, .jpg, .ppm, .pfm or .exr file; may be repeated [default: out/<scene>.png]
    #[arg(short, long, value_name = "FILE", value_parser = parse::picture_path())]
    output: Vec<PathBuf>,
    /// Write times, ray counts and memory as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    /// How progress is shown
    #[arg(long, value_name = "STYLE", default_value = "auto")]
    progress: progress::Style,

    #[command(flatten)]
    flags: SceneFlags,

    /// Worker threads [default: one for each usable CPU]
    #[arg(long, value_name = "N", help_heading = "Machine")]
    threads: Option<usize>,
    /// The rows that a thread takes at a time [default: up to 8]
    #[arg(long, value_name = "N", help_heading = "Machine")]
    band_height: Option<u32>,
    /// The instruction set
    #[arg(long, value_name = "SET", value_parser = parse::simd(), default_value = "auto", help_heading = "Machine")]
    simd: Simd,
    /// What traces the rays
    #[arg(long, value_parser = ["cpu"], default_value = "cpu", help_heading = "Machine")]
    device: String,
}

impl Render {
    pub fn run(&self) -> Result<()> {
        let start = Instant::now();
        let renderer = Renderer::new(&Options {
            threads: self.threads,
            simd: Some(self.simd),
            band_height: self.band_height,
        })?;
        let pool = &renderer.cpu.pool;
        let (loaded, load) = timed(|| {
            pool.install(|| {
                self.flags.load(&self.scene).map(|scene| (scene.camera(scene.settings.size), scene))
            })
        });
        let (camera, scene) = loaded?;
        camera.check().map_err(Error::usage)?;
        let outputs = self.outputs();
        outputs.iter().chain(&self.stats).try_for_each(|path| files::check_writable(path))?;

        let (world, build) = timed(|| renderer.build(&scene));
        let (world, window) = (world?, scene.settings.window());
        let mut radiance = Storage::zeroed(scene.settings.buffer_len())?;
        let progress = Progress::new(self.progress, window.height);
        let stats =
            renderer.render_with_progress(&world, &camera, &scene.settings, &mut radiance, &|rows| {
                progress.add_rows(rows)
            })?;
        drop((progress, world));

        let is_linear = |path: &PathBuf| Format::of(path).is_ok_and(Format::is_linear);
        let picture = |pixels| Picture { size: [window.width, window.height], pixels };
        let ((linear, levels), post) = timed(|| {
            let developed =
                || picture(Pixels::Levels(pool.install(|| post::develop(&radiance, scene.display))));
            let linear = outputs.iter().any(is_linear).then(|| picture(Pixels::Linear(radiance.to_vec())));
            (linear, (!outputs.iter().all(is_linear)).then(developed))
        });
        // One failure must not lose the other pictures.
        let (written, write) = timed(|| {
            let pictures = outputs
                .iter()
                .filter_map(|path| Some((path, if is_linear(path) { &linear } else { &levels }.as_ref()?)));
            pictures.map(|(path, picture)| picture::write(path, picture)).collect::<Vec<_>>()
        });
        written.into_iter().collect::<Result<()>>()?;

        let timings = Timings { load, build, render: stats.time, post, write, total: start.elapsed() };
        let report = Report { scene: &scene, cpu: &renderer.cpu, rays: stats.rays, timings };
        if let Some(path) = &self.stats {
            files::write(path, |out| writeln!(out, "{:#}", report.json()))?;
        }
        terminal::say(report.summary());
        outputs
            .iter()
            .for_each(|path| terminal::say(format_args!("wrote {}", printable(&path.to_string_lossy()))));
        Ok(())
    }

    fn outputs(&self) -> Vec<PathBuf> {
        if self.output.is_empty() {
            return vec![
                Path::new("out").join(self.scene.file_name().unwrap_or_default()).with_extension("png"),
            ];
        }
        self.output.clone()
    }
}
