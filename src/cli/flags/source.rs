//! The flags that say what is read.

use std::path::PathBuf;

use clap::Args;

use crate::error::Result;
use crate::scene::Scene;

#[derive(Args)]
pub struct SourceFlags {
    /// A .toml or .nff scene, or an .obj, .ply or .stl mesh
    pub scene: PathBuf,
}

impl SourceFlags {
    pub fn load(&self) -> Result<Scene> {
        Scene::load(&self.scene)
    }
}
