//! Reads scene and mesh files into a [`Scene`].

mod assets;
mod camera_file;
mod choices;
mod contents;
mod gltf;
mod mtl;
mod nff;
mod obj;
mod pbrt;
mod ply;
mod polygons;
mod stl;
mod tangents;
mod text;
mod toml;
mod triangulate;

use std::path::Path;

use self::assets::Assets;
pub use self::camera_file::CameraFile;
pub use self::choices::Choices;
use self::contents::Contents;
use self::text::Text;
pub(crate) use self::toml::scene_schema;
use crate::error::{Error, Result};
use crate::files;
use crate::scene::{Environment, Instance, Mesh, Scene};

impl Scene {
    /// Reads a TOML, glTF, pbrt or NFF scene, or an OBJ, PLY or STL mesh. The extension tells the format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_choosing(path.as_ref(), &Choices::default())
    }

    /// Whether the name of `path` is that of a format that [`Self::load`] reads.
    pub(crate) fn is_named_by(path: &Path) -> bool {
        match files::extension(path).as_str() {
            "gz" => files::extension(&path.with_extension("")) == "pbrt",
            extension => ["toml", "gltf", "glb", "pbrt", "nff", "obj", "ply", "stl"].contains(&extension),
        }
    }

    pub(crate) fn load_choosing(path: &Path, choices: &Choices) -> Result<Self> {
        let mut assets = Assets::default();
        let mut scene = match files::extension(path).as_str() {
            "gltf" | "glb" => gltf::read(path, choices, &mut assets),
            "toml" => toml::read(&Text::decode(path, &Contents::read(path)?), &mut assets),
            "pbrt" => pbrt::read(path, &mut assets),
            "gz" if files::extension(&path.with_extension("")) == "pbrt" => pbrt::read(path, &mut assets),
            "nff" => nff::read(&Text::decode(path, &Contents::read(path)?)),
            "obj" | "ply" | "stl" => read_mesh(path, &mut assets).map(in_studio),
            _ => Err(Error::input(
                path,
                "the name of a scene must end in .toml, .gltf, .glb, .pbrt, .nff, .obj, .ply or .stl",
            )),
        }?;
        if !is_gltf(path) {
            scene.offer.cameras.extend(scene.view.position.map(|_| String::new()));
            choices::pick(path, "camera", &choices.camera, &scene.offer.cameras)?;
            choices::pick(path, "animation", &choices.animation, &[])?;
            choices::pick(path, "variant", &choices.variant, &[])?;
        }
        Ok(Self { warnings: assets.warnings, ..scene })
    }
}

fn is_gltf(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "gltf" | "glb")
}

fn read_mesh(path: &Path, assets: &mut Assets) -> Result<Mesh> {
    let polygons = match files::extension(path).as_str() {
        "obj" => obj::read(&Text::decode(path, &Contents::read(path)?), assets)?,
        "ply" => ply::read(path, &Contents::read(path)?, assets)?,
        "stl" => return stl::read(path, &Contents::read(path)?, &mut assets.warnings),
        _ => {
            return Err(Error::input(path, "the name of a mesh must end in .gltf, .glb, .obj, .ply or .stl"));
        }
    };
    polygons.into_mesh().map_err(|cause| Error::input(path, cause))
}

fn in_studio(mesh: Mesh) -> Scene {
    Scene {
        meshes: vec![mesh],
        instances: vec![Instance::of(0)],
        environment: Environment::StudioUnlessLit,
        ..Scene::default()
    }
}
