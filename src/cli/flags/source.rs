//! The flags that say what is read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use louver::dataset::CameraFile;
use louver::{LoadOptions, Result, SceneFormat, limits};

use crate::cli::parse;

const DROPS_LIGHTS: [(&str, bool); 2] = [("file", false), ("none", true)];
const MAKES_GLASS_SOLID: [(&str, bool); 2] = [("file", false), ("solid", true)];

#[derive(Args)]
pub struct SceneFile {
    #[arg(help = format!("A {} file; several are shown together", SceneFormat::listing()), required = true)]
    pub scene: Vec<PathBuf>,
}

impl SceneFile {
    /// In `out`, named after the first.
    pub fn default_output(&self, ending: &str) -> PathBuf {
        let mut name = self.scene[0].file_stem().unwrap_or_default().to_owned();
        name.push(ending);
        Path::new("out").join(name)
    }
}

#[derive(Args)]
pub struct SourceFlags {
    /// Let a model read from this folder too, besides its own; may be repeated
    #[arg(long, value_name = "DIR", value_parser = parse::folder())]
    allow_path: Vec<PathBuf>,
    /// One of the scene's cameras, which count from 0 in the order of their nodes, or a transforms.json,
    /// a camera path of Nerfstudio's or a COLMAP model [default: 0]
    #[arg(long, value_name = "NAME|INDEX|FILE", help_heading = "Camera")]
    camera: Option<PathBuf>,
    /// Whether the file's point, spot and directional lights shine; without them it gets the studio [default: file]
    #[arg(long, value_parser = parse::choice(&DROPS_LIGHTS), help_heading = "Picture")]
    lights: Option<bool>,
    /// Whether glass is thin or solid as the file says, or solid wherever it encloses a space [default: file]
    #[arg(long, value_parser = parse::choice(&MAKES_GLASS_SOLID), help_heading = "Picture")]
    glass: Option<bool>,
    /// The diameter of the points of a cloud, in the scene's units [default: by their spacing]
    #[arg(long, value_name = "SIZE", help_heading = "Picture")]
    #[arg(value_parser = parse::number(limits::COORDINATE.recip()..=limits::COORDINATE))]
    point_size: Option<f64>,
    /// Pose the animations at this time [default: the scene at rest]
    #[arg(
        long,
        value_name = "SECONDS",
        allow_negative_numbers = true,
        help_heading = "Animations and variants"
    )]
    #[arg(value_parser = parse::number(-limits::SECONDS..=limits::SECONDS))]
    time: Option<f64>,
    /// Blur what moves within this long around that time, such as 0.02 [default: 0, or a pbrt scene's own]
    #[arg(long, value_name = "SECONDS", help_heading = "Animations and variants")]
    #[arg(value_parser = parse::number(0.0..=limits::SECONDS))]
    pub shutter: Option<f64>,
    /// The animation to play [default: the first, and all that move other things]
    #[arg(long, value_name = "NAME|INDEX", help_heading = "Animations and variants")]
    animation: Option<String>,
    /// A variant of glTF's materials, or SET=NAME of USD's
    #[arg(long, value_name = "NAME|INDEX", help_heading = "Animations and variants")]
    variant: Option<String>,
    #[arg(skip)]
    kept_cameras: Option<Arc<CameraFile>>,
}

impl SourceFlags {
    pub fn names_a_camera(&self) -> bool {
        self.camera.is_some()
    }

    pub fn camera_file(&self) -> Option<&Path> {
        self.camera.as_deref().filter(|path| CameraFile::is_named_by(path))
    }

    pub fn options(&self) -> LoadOptions {
        let camera = self.camera.as_ref().filter(|_| self.camera_file().is_none());
        let mut options = LoadOptions::default();
        options.allow_paths.clone_from(&self.allow_path);
        options.choices.camera = camera.map(|name| name.to_string_lossy().into());
        options.choices.animation.clone_from(&self.animation);
        options.choices.variant.clone_from(&self.variant);
        options.choices.point_size = self.point_size;
        options.choices.drops_lights = self.lights == Some(true);
        options.choices.makes_glass_solid = self.glass == Some(true);
        options
    }

    pub fn read_cameras(&self) -> Result<Option<Arc<CameraFile>>> {
        let read = |path| self.kept_cameras.clone().map_or_else(|| CameraFile::read(path).map(Arc::new), Ok);
        self.camera_file().map(read).transpose()
    }

    /// Reads them once, for many scenes.
    pub fn keep_cameras(&mut self) -> Result<()> {
        self.read_cameras().map(|cameras| self.kept_cameras = cameras)
    }

    pub fn time(&self) -> Option<f64> {
        self.time.or(self.animation.as_ref().map(|_| 0.0))
    }
}
