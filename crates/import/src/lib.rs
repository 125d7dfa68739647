//! Reads scene and mesh files into a [`Scene`].

mod assets;
pub mod cameras;
mod choices;
mod clouds;
mod fbx;
mod flaws;
mod formats;
mod gltf;
mod guard;
mod heights;
mod input;
mod model_list;
mod mtl;
mod nff;
mod obj;
mod pbrt;
mod pliable;
mod ply;
mod polygons;
mod ramp;
mod resolver;
mod rigging;
mod stl;
mod subdivision;
mod tangents;
mod text;
mod three_mf;
mod toml;
mod triangulate;
mod udim;
mod usd;
mod vdb;
mod vertex_colors;
mod zipped;

use std::path::{Path, PathBuf};

use louver_scene::error::{Error, ErrorKind, Result};
use louver_scene::scene::{Scene, limits};

use self::assets::Assets;
pub use self::cameras::CameraFile;
pub use self::choices::Choices;
pub use self::formats::Format;
pub use self::model_list::{ListedModel, read_model_list};
pub use self::resolver::{Fetch, Lookup, Resolver, Sources};
pub use self::toml::scene_schema;
pub use self::vdb::read_density;

/// What a scene may read, besides its own file.
///
/// A model reads only from its own folder and below, judged after links are resolved, and pictures also from a
/// sibling folder with a usual name such as `../textures`. What is refused counts as missing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// More folders to read from, with all that is below them.
    pub allow_paths: Vec<PathBuf>,
    /// Treats a TOML scene like any model. By default it is the caller's own instruction, and may name any file.
    pub confine_toml: bool,
    /// What to take of the things that the file offers.
    pub choices: Choices,
}

/// `resolver` must have begun with `path`. Afterwards it knows the scene's files, even if this has failed.
pub fn load(path: &Path, choices: &Choices, resolver: &Resolver) -> Result<Scene> {
    let mut assets = Assets::new(resolver.clone());
    let read = formats::read_scene(path, choices, &mut assets);
    resolver.close_archives();
    let mut scene = read.map_err(|error| {
        // A link among uploaded models can lead to any file, which the message would quote.
        let is_a_model = path.canonicalize().map_or(true, |target| Format::of(&target).is_some());
        if error.kind() != ErrorKind::Input || is_a_model || !resolver.is_link_to_elsewhere(path) {
            return error;
        }
        Error::input(
            path,
            "it links to a file in another folder that does not load; --allow-path DIR shows why",
        )
    })?;
    if let Some(size) = choices.point_size {
        let limit = limits::COORDINATE;
        if !(limit.recip()..=limit).contains(&size) {
            return Err(Error::usage(format_args!(
                "the size of points must be from 1e-12 to {limit:e}, not {size}"
            )));
        }
        scene.size_points(size);
    }
    if choices.drops_lights {
        scene.lights.clear();
        scene.fall_back_on_studio();
    }
    if choices.makes_glass_solid {
        scene.make_glass_solid();
    }
    scene.deepen_paths();
    Ok(Scene { warnings: assets.warnings, ..scene })
}
