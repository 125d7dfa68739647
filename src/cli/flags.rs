//! The flags that `render`, `sweep` and `profile` share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use glam::DVec3;

use super::{parse, progress, terminal};
use crate::error::{Error, Result, printable};
use crate::files;
use crate::measure::figures::counted;
use crate::render::{Job, Options, Renderer};
use crate::scene::{Region, Sampler, Scene, Settings, Source, limits};
use crate::simd::Simd;
use crate::stats::timed;

#[derive(Args)]
pub struct SceneFlags {
    /// A .toml or .nff scene, or an .obj, .ply or .stl mesh
    scene: PathBuf,
    /// How progress is shown
    #[arg(long, value_name = "STYLE", default_value = "auto")]
    pub progress: progress::Style,

    /// The size of the frame [default: 512x512]
    #[arg(long, value_name = "WxH", value_parser = parse::size, help_heading = "Picture")]
    size: Option<[u32; 2]>,
    /// Render only this part of the frame, counted from the top left
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse::region, help_heading = "Picture")]
    region: Option<Region>,
    /// Samples for each pixel [default: 16]
    #[arg(long, value_name = "N", help_heading = "Picture")]
    spp: Option<u32>,
    /// Where in a pixel the samples lie [default: sobol]
    #[arg(long, help_heading = "Picture")]
    sampler: Option<SamplerName>,
    /// Chooses among the sampler's patterns [default: 0]
    #[arg(long, value_name = "N", help_heading = "Picture")]
    seed: Option<u64>,
    /// Generations of mirror and refracted rays [default: 5]
    #[arg(long, value_name = "N", help_heading = "Picture")]
    bounces: Option<u32>,
    /// How light is simulated
    #[arg(long, value_parser = ["whitted"], help_heading = "Picture")]
    integrator: Option<String>,
    /// How samples are weighted
    #[arg(long, value_parser = ["box"], help_heading = "Picture")]
    filter: Option<String>,
    /// The linear colour behind the scene
    #[arg(long, value_name = "R,G,B", value_parser = parse::color, help_heading = "Picture")]
    background: Option<[f32; 3]>,
    /// Brighten 8-bit pictures by this many stops
    #[arg(long, value_name = "EV", allow_hyphen_values = true, help_heading = "Picture")]
    #[arg(value_parser = parse::number(-limits::EXPOSURE..=limits::EXPOSURE))]
    exposure: Option<f64>,
    /// How 8-bit pictures show what is brighter than white
    #[arg(long, value_parser = ["none"], help_heading = "Picture")]
    tone_map: Option<String>,

    /// The position of the camera
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::vector, allow_hyphen_values = true, help_heading = "Camera")]
    eye: Option<DVec3>,
    /// The point in the middle of the picture
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::vector, allow_hyphen_values = true, help_heading = "Camera")]
    look_at: Option<DVec3>,
    /// The direction that points up; 0,0,1 suits most CAD models [default: 0,1,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::vector, allow_hyphen_values = true, help_heading = "Camera")]
    up: Option<DVec3>,
    /// A perspective view with this vertical field of view [default: 35]
    #[arg(long, value_name = "DEG", help_heading = "Camera")]
    fov: Option<f64>,
    /// An orthographic view of this full height
    #[arg(long, value_name = "HEIGHT", conflicts_with = "fov", help_heading = "Camera")]
    ortho: Option<f64>,

    /// Fail if anything would be dropped or substituted
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
pub struct MachineFlags {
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

impl MachineFlags {
    pub fn renderer(&self) -> Result<Renderer> {
        Renderer::new(&Options {
            threads: self.threads,
            simd: Some(self.simd),
            band_height: self.band_height,
        })
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum SamplerName {
    Sobol,
    Grid,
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
        let name = printable(&self.scene.file_name().unwrap_or_default().to_string_lossy());
        Ok(Job { name, scene, camera, world: world?, load_time, build_time })
    }

    /// `outputs`, or else one in `out` that is named after the scene.
    pub fn outputs_or_default(&self, outputs: &[PathBuf], extension: &str) -> Vec<PathBuf> {
        if outputs.is_empty() {
            return vec![
                Path::new("out").join(self.scene.file_name().unwrap_or_default()).with_extension(extension),
            ];
        }
        outputs.to_vec()
    }

    /// Reads the scene, applies the flags, and tells the user what was left out or added.
    fn load(&self) -> Result<Scene> {
        let mut scene = Scene::load(&self.scene)?;
        self.apply_to_view(&mut scene);
        scene.display.exposure = self.exposure.map_or(scene.display.exposure, |stops| stops as f32);
        scene.settings = self.applied_to(&scene.settings);
        if self.sampler.is_none() && !scene.settings.sampler_fits() {
            let spp = scene.settings.spp;
            scene
                .warnings
                .add(format_args!("{spp} samples do not fill the scene's grid; the Sobol sampler is used"));
            scene.settings.sampler = Sampler::Sobol;
        }
        scene.settings.check().map_err(Error::usage)?;

        terminal::warn(scene.warnings());
        if self.strict && !scene.warnings().is_empty() {
            let warnings = counted(scene.warnings().len() as u64, "warning");
            return Err(Error::input(&self.scene, format_args!("stopped by --strict after {warnings}")));
        }
        if scene.view.position.is_none() {
            let up = if scene.view.up.is_none() { ", with +Y up (see --up)" } else { "" };
            terminal::say(format_args!(
                "note: the camera has no position, so the scene is framed automatically{up}"
            ));
        }
        if scene.lights.iter().any(|light| matches!(light.source, Source::Studio { .. })) {
            terminal::say("note: the file has no lights, so the studio lights are used");
        }
        Ok(scene)
    }

    fn applied_to(&self, file: &Settings) -> Settings {
        Settings {
            size: self.size.unwrap_or(file.size),
            region: self.region,
            spp: self.spp.unwrap_or(file.spp),
            sampler: match self.sampler {
                Some(SamplerName::Sobol) => Sampler::Sobol,
                Some(SamplerName::Grid) => Sampler::Grid,
                None => file.sampler,
            },
            seed: self.seed.unwrap_or(file.seed),
            bounces: self.bounces.unwrap_or(file.bounces),
            background: self.background.or(file.background),
        }
    }

    fn apply_to_view(&self, scene: &mut Scene) {
        let view = &mut scene.view;
        view.position = self.eye.or(view.position);
        view.look_at = self.look_at.or(view.look_at);
        view.up = self.up.or(view.up);
        view.fov = self.fov.or(view.fov);
        view.height = self.ortho.or(view.height);
        view.orthographic = self.ortho.is_some() || (view.orthographic && self.fov.is_none());
    }
}
