//! The flags that the rendering commands share.

mod camera;
mod display;
mod machine;
mod picture;
mod source;

use std::path::Path;

use clap::Args;
use glam::DVec3;

use self::camera::CameraFlags;
pub use self::display::{DisplayFlags, choose_denoiser};
pub use self::machine::{MachineFlags, ProcessorFlags};
use self::picture::PictureFlags;
pub use self::source::{SceneFile, SourceFlags, pose};
use super::{progress, terminal};
use crate::error::{Error, Result, printable};
use crate::import::{CameraFile, LoadOptions, Resolver, Sources};
use crate::measure::figures::counted;
use crate::render::{Blank, Job, Renderer};
use crate::scene::{Scene, Settings, View};
use crate::stats::timed;

#[derive(Args)]
pub struct SceneFlags {
    #[command(flatten)]
    pub picture: PictureFlags,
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
pub struct Purpose {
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
}

impl SceneFlags {
    /// Loads and builds the scene. In between it calls `check_outputs`, so that bad input leaves no folder behind
    /// and a bad output wastes no time.
    pub fn prepare(
        &self,
        file: &Path,
        purpose: Purpose,
        renderer: &Renderer,
        resolver: &Resolver,
        check_outputs: impl FnOnce(&Sources) -> Result<()>,
    ) -> Result<Job> {
        let time = self.time(purpose.delay);
        let load =
            || self.load(file, purpose, resolver).map(|scene| (scene.camera(scene.settings.size), scene));
        let (loaded, load_time) = timed(|| renderer.cpu.pool.install(load));
        let ((camera, scene), sources) = (loaded?, resolver.sources());
        camera.check().map_err(Error::usage)?;
        check_outputs(&sources)?;
        let (world, build_time) = timed(|| renderer.build(&scene));
        let name = printable(&file.file_name().unwrap_or_default().to_string_lossy());
        let choices = self.source.options().choices;
        let mut job =
            Job { name, sources, choices, time, scene, camera, world: world?, load_time, build_time };
        let in_studio = job.world.is_in_studio(&job.scene);
        if in_studio {
            let cause = if job.scene.lights.is_empty() {
                "the file has no lights"
            } else {
                "the file's lights leave it dark"
            };
            terminal::note(format_args!("{cause}, so the studio lights are used"));
        }
        job.scene.needs_studio = Some(in_studio);
        let (findings, probe_time) = timed(|| job.choose_look(renderer, purpose.is_series));
        job.build_time += probe_time;
        findings.note.iter().for_each(terminal::note);
        if let Some(blank) = findings.blank {
            let warning = format!("{}: {blank}", job.name);
            terminal::warn([&warning]);
            job.scene.warnings.add(warning);
            // Like a clipped picture, a black one has lost nothing of the file.
            if let Blank::Empty(_) = blank {
                self.check_strict(file, &job.scene)?;
            }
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

    /// Moves a job on to `delay` seconds after `--time`.
    pub fn repose(&self, file: &Path, job: &mut Job, delay: f64, renderer: &Renderer) -> Result<()> {
        job.time = self.time(Some(delay));
        let scene = &mut job.scene;
        let aim = || self.pose_and_aim(file, scene, job.time, self.read_cameras()?.as_ref());
        let (aimed, load_time) = timed(|| renderer.cpu.pool.install(aim));
        aimed?;
        let (world, build_time) = timed(|| renderer.build(scene));
        (job.camera, job.world) = (scene.camera(scene.settings.size), world?);
        job.load_time += load_time;
        job.build_time += build_time;
        Ok(())
    }

    /// Finds the mistakes that no scene could put right.
    pub fn check(&self) -> Result<()> {
        let mut scene = Scene::default();
        self.apply(Path::new(""), &mut scene, Purpose::default())?;
        scene.camera(scene.settings.size).check().map_err(Error::usage)
    }

    pub fn load_options(&self, is_found: bool) -> LoadOptions {
        LoadOptions { confine_toml: is_found, ..self.source.options() }
    }

    /// Those that the flags name.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.picture.environment_file().into_iter().chain(self.source.camera_file())
    }

    pub fn read_cameras(&self) -> Result<Option<CameraFile>> {
        if self.camera.view().is_some() && self.source.camera_file().is_none() {
            return Err(Error::usage("--view needs --camera FILE.json"));
        }
        self.source.camera_file().map(CameraFile::read).transpose()
    }

    /// The view of this `index` in the camera file.
    pub fn view_in(&self, cameras: &CameraFile, index: usize, scene: &mut Scene) -> Result<View> {
        cameras.camera(index)?.view(scene.settings.size, scene.bounds(), &mut scene.warnings)
    }

    fn time(&self, delay: Option<f64>) -> Option<f64> {
        delay.map(|delay| self.source.time().unwrap_or(0.0) + delay).or(self.source.time())
    }

    /// Reads the scene, applies the flags, and tells the user what was left out or added.
    fn load(&self, file: &Path, purpose: Purpose, resolver: &Resolver) -> Result<Scene> {
        let mut scene = Scene::load_through(file, &self.load_options(purpose.is_found), resolver)?;
        self.picture.note_environment(resolver);
        self.source.camera_file().into_iter().for_each(|path| resolver.add_unread(path));
        self.apply(file, &mut scene, purpose)?;
        terminal::warn(scene.warnings());
        self.check_strict(file, &scene)?;
        if scene.view.position.is_none() {
            let up = match scene.view.up {
                None => ", with +Y up (see --up)",
                Some(DVec3::Z) if scene.is_up_assumed => ", with +Z up (see --up)",
                Some(_) => "",
            };
            let specks = if scene.subject().is_some() { ", and without some far, stray specks" } else { "" };
            terminal::note(format_args!(
                "the camera has no position, so the scene is framed automatically{up}{specks}"
            ));
        }
        Ok(scene)
    }

    fn apply(&self, file: &Path, scene: &mut Scene, purpose: Purpose) -> Result<()> {
        let cameras = self.read_cameras()?;
        let has_other_camera = self.camera.frames() || cameras.is_some();
        if has_other_camera && scene.view.aspect.is_some() {
            scene.settings.size = Settings::default().size;
        }
        scene.crop.take_if(|_| has_other_camera || purpose.needs_whole_frame);
        scene.stated.exposure |= self.display.has_exposure();
        if let Some(cameras) = &cameras {
            let size = cameras.camera(self.camera.view().unwrap_or(0))?.size()?;
            scene.settings.size = size.unwrap_or(scene.settings.size);
        }
        self.picture.apply(scene)?;
        self.display.apply(&mut scene.display);
        if !purpose.makes_a_part {
            choose_denoiser(&mut scene.display, &mut scene.warnings)?;
        }
        scene.settings.layers = scene.display.layers(scene.settings.layers);
        self.pose_and_aim(file, scene, self.time(purpose.delay), cameras.as_ref())
    }

    fn pose_and_aim(
        &self,
        file: &Path,
        scene: &mut Scene,
        time: Option<f64>,
        cameras: Option<&CameraFile>,
    ) -> Result<()> {
        let aim = |scene: &mut Scene| {
            let view = cameras.map(|cameras| self.view_in(cameras, self.camera.view().unwrap_or(0), scene));
            view.transpose().map(|view| self.camera.apply(scene, view))
        };
        aim(scene)?;
        // Again, as a pose puts the file's own camera back.
        time.map_or(Ok(()), |time| pose(file, scene, time).and_then(|()| aim(scene)))
    }
}
