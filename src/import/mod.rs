//! Reads scene and mesh files into a [`Scene`].

mod assets;
mod camera_file;
mod choices;
mod contents;
mod flaws;
mod gltf;
mod heights;
mod mtl;
mod nff;
mod obj;
mod pbrt;
mod ply;
mod polygons;
mod resolver;
mod stl;
mod tangents;
mod text;
mod toml;
mod triangulate;
mod udim;
mod vertex_colors;

use std::path::{Path, PathBuf};

use glam::DVec3;

use self::assets::Assets;
pub use self::camera_file::CameraFile;
pub use self::choices::Choices;
use self::contents::Contents;
pub use self::resolver::{Lookup, Resolver, Sources};
use self::text::Text;
pub(crate) use self::toml::scene_schema;
use crate::error::{Error, ErrorKind, Result};
use crate::files;
use crate::scene::{Environment, Instance, Material, Mesh, Scene};

/// What a scene may read, besides its own file.
///
/// A model reads only from its own folder and below, judged after links are resolved, and pictures also from a
/// sibling folder with a usual name such as `../textures`. What is refused counts as missing.
///
/// ```
/// use louver::{LoadOptions, Scene};
///
/// let mut options = LoadOptions::default();
/// options.confine_toml = true; // it was uploaded
/// options.allow_paths.push("scenes/textures".into());
/// assert!(Scene::load_with("scenes/materials.toml", &options)?.warnings().is_empty());
/// # Ok::<(), louver::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// More folders to read from, with all that is below them.
    pub allow_paths: Vec<PathBuf>,
    /// Treats a TOML scene like any model. By default it is the caller's own instruction, and may name any file.
    pub confine_toml: bool,
    pub(crate) choices: Choices,
}

impl Scene {
    /// Reads a TOML, glTF, pbrt or NFF scene, or an OBJ, PLY or STL mesh. The extension tells the format.
    /// [`LoadOptions`] says which other files it may read.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// Like [`Self::load`], with a choice of the files that it may read.
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        Self::load_through(path.as_ref(), options, &Resolver::default())
    }

    /// Whether the name of `path` is that of a format that [`Self::load`] reads.
    pub(crate) fn is_named_by(path: &Path) -> bool {
        match files::extension(path).as_str() {
            "gz" => files::extension(&path.with_extension("")) == "pbrt",
            extension => ["toml", "gltf", "glb", "pbrt", "nff", "obj", "ply", "stl"].contains(&extension),
        }
    }

    /// Afterwards `resolver` knows the scene's files, even if it has failed.
    pub(crate) fn load_through(path: &Path, options: &LoadOptions, resolver: &Resolver) -> Result<Self> {
        resolver.begin(path, options)?;
        read(path, &options.choices, Assets::new(resolver.clone())).map_err(|error| {
            // A link among uploaded models can lead to any file, which the message would quote.
            let is_a_model = path.canonicalize().map_or(true, |target| Self::is_named_by(&target));
            if error.kind() != ErrorKind::Input || is_a_model || !resolver.is_link_to_elsewhere(path) {
                return error;
            }
            Error::input(
                path,
                "it links to a file in another folder that does not load; --allow-path DIR shows why",
            )
        })
    }
}

fn read(path: &Path, choices: &Choices, mut assets: Assets) -> Result<Scene> {
    let mut scene = match files::extension(path).as_str() {
        "gltf" | "glb" => gltf::read(path, choices, &mut assets),
        "toml" => toml::read(&Text::decode(path, &Contents::read_text(path)?), &mut assets),
        "pbrt" => pbrt::read(path, &mut assets),
        "gz" if files::extension(&path.with_extension("")) == "pbrt" => pbrt::read(path, &mut assets),
        "nff" => nff::read(&Text::decode(path, &Contents::read_text(path)?), &mut assets.warnings),
        "obj" | "ply" | "stl" => read_mesh(path, &mut assets).map(in_studio),
        _ => Err(Error::input(
            path,
            "the name of a scene must end in .toml, .gltf, .glb, .pbrt, .nff, .obj, .ply or .stl",
        )),
    }?;
    if choices.drops_lights {
        scene.lights.clear();
        scene.fall_back_on_studio();
    }
    if files::extension(path) == "stl" {
        (scene.up, scene.view.up, scene.is_up_assumed) = (Some(DVec3::Z), Some(DVec3::Z), true);
        scene
            .meshes
            .iter_mut()
            .filter(|mesh| mesh.colors.is_none())
            .for_each(|mesh| mesh.materials = vec![Material::part()]);
    }
    if !is_gltf(path) {
        scene.offer.cameras.extend(scene.view.position.map(|_| String::new()));
        choices::pick(path, "camera", &choices.camera, &scene.offer.cameras)?;
        choices::pick(path, "animation", &choices.animation, &[])?;
        choices::pick(path, "variant", &choices.variant, &[])?;
    }
    Ok(Scene { warnings: assets.warnings, ..scene })
}

fn is_gltf(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "gltf" | "glb")
}

fn read_mesh(path: &Path, assets: &mut Assets) -> Result<Mesh> {
    match files::extension(path).as_str() {
        "obj" => obj::read(path, assets),
        "ply" => {
            let polygons = ply::read(path, &Contents::read_if(path, ply::may_start, "PLY")?, assets)?;
            polygons.into_mesh(path, &mut assets.warnings)
        }
        "stl" => stl::read(path, &Contents::read(path)?, &mut assets.warnings),
        _ => Err(Error::input(path, "the name of a mesh must end in .gltf, .glb, .obj, .ply or .stl")),
    }
}

fn in_studio(mesh: Mesh) -> Scene {
    Scene {
        meshes: vec![mesh],
        instances: vec![Instance::of(0)],
        environment: Environment::StudioUnlessLit,
        ..Scene::default()
    }
}
