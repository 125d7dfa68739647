//! The flags that `render`, `sweep` and `profile` share.

mod camera;
mod display;
mod machine;
mod picture;
mod source;

use std::path::{Path, PathBuf};

use clap::Args;

use self::camera::CameraFlags;
pub use self::display::DisplayFlags;
pub use self::machine::MachineFlags;
use self::picture::PictureFlags;
pub use self::source::SourceFlags;
use super::{progress, terminal};
use crate::error::{Error, Result, printable};
use crate::files;
use crate::measure::figures::counted;
use crate::render::{Job, Renderer};
use crate::scene::{Environment, Integrator, Scene};
use crate::stats::timed;

#[derive(Args)]
pub struct SceneFlags {
    #[command(flatten)]
    source: SourceFlags,
    /// How progress is shown
    #[arg(long, value_name = "STYLE", default_value = "auto")]
    pub progress: progress::Style,

    #[command(flatten)]
    picture: PictureFlags,
    #[command(flatten)]
    display: DisplayFlags,
    #[command(flatten)]
    camera: CameraFlags,

    /// Fail if anything would be dropped or substituted
    #[arg(long, help_heading = None)]
    strict: bool,
}

impl SceneFlags {
    /// Loads and builds the scene. In between it checks `outputs`, so that bad input leaves no folder behind
    /// and a bad output wastes no time.
    pub fn prepare<'a>(
        &self,
        renderer: &Renderer,
        mut outputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Job> {
        let load = || self.load().map(|scene| (scene.camera(scene.settings.size), scene));
        let (loaded, load_time) = timed(|| renderer.cpu.pool.install(load));
        let (camera, scene) = loaded?;
        camera.check().map_err(Error::usage)?;
        outputs.try_for_each(|path| files::check_writable(path))?;
        let (world, build_time) = timed(|| renderer.build(&scene));
        let name = printable(&self.source.scene.file_name().unwrap_or_default().to_string_lossy());
        let world = world?;
        let in_studio = match scene.settings.integrator {
            Integrator::Path => {
                matches!(scene.environment, Environment::StudioUnlessLit) && world.has_panorama()
            }
            Integrator::Whitted => scene.lights.is_empty() && scene.made_for == Integrator::Path,
        };
        if in_studio {
            terminal::say("note: the file has no lights, so the studio lights are used");
        }
        Ok(Job { name, scene, camera, world, load_time, build_time })
    }

    /// `outputs`, or else one in `out` that is named after the scene.
    pub fn outputs_or_default(&self, outputs: &[PathBuf], extension: &str) -> Vec<PathBuf> {
        if outputs.is_empty() {
            return vec![
                Path::new("out")
                    .join(self.source.scene.file_name().unwrap_or_default())
                    .with_extension(extension),
            ];
        }
        outputs.to_vec()
    }

    /// Reads the scene, applies the flags, and tells the user what was left out or added.
    fn load(&self) -> Result<Scene> {
        let mut scene = self.source.load()?;
        self.camera.apply(&mut scene)?;
        self.picture.apply(&mut scene)?;
        self.display.apply(&mut scene.display, &mut scene.warnings)?;
        scene.settings.layers = scene.display.layers(scene.settings.layers);

        terminal::warn(scene.warnings());
        if self.strict && !scene.warnings().is_empty() {
            let warnings = counted(scene.warnings().len() as u64, "warning");
            return Err(Error::input(
                &self.source.scene,
                format_args!("stopped by --strict after {warnings}"),
            ));
        }
        if scene.view.position.is_none() {
            let up = if scene.view.up.is_none() { ", with +Y up (see --up)" } else { "" };
            terminal::say(format_args!(
                "note: the camera has no position, so the scene is framed automatically{up}"
            ));
        }
        Ok(scene)
    }
}
