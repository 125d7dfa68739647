//! The flags that the rendering commands share.

mod camera;
mod display;
mod machine;
mod picture;
mod shapes;
mod source;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use louver::dataset::CameraFile;
use louver::text::counted;
use louver::{
    Blank, Environment, Error, LoadOptions, Overrides, RenderJob, Renderer, Resolver, Result, Scene, Sources,
};

use self::camera::CameraFlags;
pub use self::display::DisplayFlags;
pub use self::machine::{MachineFlags, ProcessorFlags};
use self::picture::PictureFlags;
use self::shapes::ShapeFlags;
pub use self::source::{SceneFile, SourceFlags};
use super::{progress, terminal};

#[derive(Args)]
pub struct SceneFlags {
    #[command(flatten)]
    pub picture: PictureFlags,
    #[command(flatten)]
    shapes: ShapeFlags,
    #[command(flatten)]
    display: DisplayFlags,
    #[command(flatten)]
    pub camera: CameraFlags,
    #[command(flatten)]
    pub source: SourceFlags,

    /// How progress is shown
    #[arg(long, value_name = "STYLE", default_value = "auto", help_heading = "Messages")]
    pub progress: progress::Style,
    /// Fail if anything would be dropped or substituted
    #[arg(long, help_heading = "Messages")]
    strict: bool,
}

/// What a command wants of a scene, besides its flags.
#[derive(Clone, Copy, Default)]
pub struct Purpose<'a> {
    /// Seconds after `--time`.
    pub delay: Option<f64>,
    /// The picture is finished elsewhere, so this machine needs no denoiser.
    pub makes_a_part: bool,
    /// It was found in a folder, so it is not the user's own instruction.
    pub is_found: bool,
    /// More pictures follow, which must be exposed alike.
    pub is_series: bool,
    /// A camera file will describe the picture, so it must be the whole frame.
    pub needs_whole_frame: bool,
    /// In place of `--up`.
    pub up: Option<[f64; 3]>,
    /// In place of `--env`, with a rotation unless a flag gives one.
    pub environment: Option<(&'a Path, f64)>,
}

impl SceneFlags {
    /// Loads and builds the scene. In between it calls `check_outputs`, so that bad input leaves no folder behind
    /// and a bad output wastes no time.
    pub fn prepare(
        &self,
        files: &[PathBuf],
        purpose: Purpose,
        renderer: &Renderer,
        resolver: &Resolver,
        check_outputs: impl FnOnce(&Sources) -> Result<()>,
    ) -> Result<RenderJob> {
        let scene = renderer.install(|| self.load(files, purpose, resolver))?;
        self.build(&files[0], scene, purpose, renderer, || check_outputs(&resolver.sources()))
    }

    /// The first half of [`Self::prepare`], on the current rayon pool. It prints nothing.
    pub fn load(&self, files: &[PathBuf], purpose: Purpose, resolver: &Resolver) -> Result<Scene> {
        let mut scene = Scene::load_together(files, &self.load_options(purpose.is_found), resolver)?;
        self.files().iter().for_each(|path| resolver.watch(path));
        scene.apply(&self.overrides(purpose)?).map(|()| scene)
    }

    /// The second half.
    pub fn build(
        &self,
        file: &Path,
        scene: Scene,
        purpose: Purpose,
        renderer: &Renderer,
        check_outputs: impl FnOnce() -> Result<()>,
    ) -> Result<RenderJob> {
        let framing = renderer.install(|| scene.framing_note());
        let known = scene.warnings().len();
        terminal::warn(scene.warnings());
        self.check_strict(file, &scene)?;
        framing.iter().for_each(terminal::note);
        check_outputs()?;

        let job = if purpose.is_series {
            RenderJob::for_series(renderer, scene)
        } else {
            RenderJob::new(renderer, scene)
        }?;
        job.notes().iter().for_each(terminal::note);
        terminal::warn(&job.scene().warnings()[known..]);
        // Like a clipped picture, a black one has lost nothing of the file.
        if let Some(Blank::Empty(_)) = job.blank() {
            self.check_strict(file, job.scene())?;
        }
        Ok(job)
    }

    fn check_strict(&self, file: &Path, scene: &Scene) -> Result<()> {
        if self.strict && !scene.warnings().is_empty() {
            let warnings = counted(scene.warnings().len() as u64, "warning");
            return Err(Error::input(file, format_args!("stopped by --strict after {warnings}"))
                .note(&scene.warnings()[0]));
        }
        Ok(())
    }

    /// Finds the mistakes that no scene could put right.
    pub fn check(&self) -> Result<()> {
        Scene::default().apply(&self.overrides(Purpose::default())?)
    }

    pub fn load_options(&self, is_found: bool) -> LoadOptions {
        let mut options = self.source.options();
        options.confine_toml = is_found;
        options
    }

    /// Those that the flags name.
    pub fn files(&self) -> Vec<PathBuf> {
        let cameras = self.source.camera_file().into_iter().flat_map(CameraFile::files);
        cameras.chain(self.picture.environment_file().map(Path::to_owned)).collect()
    }

    pub fn read_cameras(&self) -> Result<Option<Arc<CameraFile>>> {
        if self.camera.view().is_some() && self.source.camera_file().is_none() {
            return Err(Error::usage("--view needs --camera FILE"));
        }
        self.source.read_cameras()
    }

    /// That of the pose `delay` seconds after `--time`.
    pub fn time_after(&self, delay: f64) -> f64 {
        self.source.time().unwrap_or(0.0) + delay
    }

    fn overrides(&self, purpose: Purpose) -> Result<Overrides> {
        let mut overrides = self.picture.overrides()?;
        overrides.camera = self.camera.overrides(self.read_cameras()?)?;
        overrides.camera.up = purpose.up.or(overrides.camera.up);
        if let Some((file, rotation)) = purpose.environment {
            overrides.environment = Some(Environment::File(file.into()));
            overrides.environment_rotation.get_or_insert(rotation);
        }
        overrides.shapes = self.shapes.overrides();
        overrides.display = self.display.overrides();
        overrides.time = purpose.delay.map(|delay| self.time_after(delay)).or(self.source.time());
        overrides.shutter = self.source.shutter;
        overrides.ignores_crop = purpose.needs_whole_frame;
        overrides.is_finished_elsewhere = purpose.makes_a_part;
        Ok(overrides)
    }
}
