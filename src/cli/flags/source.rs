//! The flags that say what is read.

use std::path::PathBuf;

use clap::Args;

use crate::cli::parse;
use crate::error::{Error, Result};
use crate::import::Choices;
use crate::scene::Scene;

#[derive(Args)]
pub struct SourceFlags {
    /// A .toml, .gltf, .glb, .pbrt or .nff scene, or an .obj, .ply or .stl mesh
    pub scene: PathBuf,
    /// One of the file's cameras, which count from 0 in the order of their nodes [default: 0]
    #[arg(long, value_name = "NAME|INDEX", help_heading = "Camera")]
    camera: Option<String>,
    /// Pose the animations at this time [default: the scene at rest]
    #[arg(long, value_name = "SECONDS", value_parser = parse::number(-1e9..=1e9), allow_negative_numbers = true, help_heading = "glTF")]
    time: Option<f64>,
    /// The animation to play [default: the first, and all that move other things]
    #[arg(long, value_name = "NAME|INDEX", help_heading = "glTF")]
    animation: Option<String>,
    /// A variant of the materials
    #[arg(long, value_name = "NAME|INDEX", help_heading = "glTF")]
    variant: Option<String>,
}

impl SourceFlags {
    pub fn load(&self) -> Result<Scene> {
        let choices = Choices {
            camera: self.camera.clone(),
            animation: self.animation.clone(),
            variant: self.variant.clone(),
        };
        let mut scene = Scene::load_choosing(&self.scene, &choices)?;
        if let Some(time) = self.time.or(self.animation.as_ref().map(|_| 0.0)) {
            scene
                .pose(time)
                .map_err(|cause| Error::input(&self.scene, format_args!("at {time} s: {cause}")))?;
        }
        Ok(scene)
    }
}
