//! The table of the formats that hold scenes.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;
use louver_scene::error::{Error, Result};
use louver_scene::files;
use louver_scene::scene::{Environment, Instance, Material, Mesh, Scene};

use crate::assets::Assets;
use crate::choices::{Choices, pick};
use crate::text::Text;
use crate::{gltf, nff, obj, pbrt, ply, stl, toml};

/// A format that louver reads scenes from.
pub struct Format {
    /// As people know it.
    pub name: &'static str,
    /// Of the names of its files, in lower case. Any of them may hold this format.
    pub extensions: &'static [&'static str],
    /// Whether `.gz` may follow those.
    pub may_be_gzipped: bool,
    reader: Reader,
}

enum Reader {
    Scene(fn(&Path, &mut Assets) -> Result<Scene>),
    /// One that offers choices, and whose shapes a TOML scene may place.
    Model(fn(&Path, &Choices, &mut Assets) -> Result<Scene>),
    /// With the customs of the format, for a file that stands alone.
    Mesh(fn(&Path, &mut Assets) -> Result<Mesh>, fn(&mut Scene)),
}

const fn format(name: &'static str, extensions: &'static [&'static str], reader: Reader) -> Format {
    Format { name, extensions, may_be_gzipped: false, reader }
}

const FORMATS: &[Format] = &[
    format("TOML", &["toml"], Reader::Scene(read_toml)),
    format("glTF", &["gltf", "glb"], Reader::Model(gltf::read)),
    Format { may_be_gzipped: true, ..format("pbrt", &["pbrt"], Reader::Scene(pbrt::read)) },
    format("NFF", &["nff"], Reader::Scene(read_nff)),
    format("OBJ", &["obj"], Reader::Mesh(obj::read, |_| {})),
    format("PLY", &["ply"], Reader::Mesh(read_ply, |_| {})),
    format("STL", &["stl"], Reader::Mesh(read_stl, treat_as_cad_part)),
];

impl Format {
    /// Every one of them.
    pub fn all() -> &'static [Self] {
        FORMATS
    }

    /// The one that the name of `path` stands for.
    pub fn of(path: &Path) -> Option<&'static Self> {
        let is_gzipped = files::extension(path) == "gz";
        let extension = files::extension(&if is_gzipped { path.with_extension("") } else { path.into() });
        let fits =
            |format: &&Self| format.extensions.contains(&&*extension) && format.may_be_gzipped >= is_gzipped;
        FORMATS.iter().find(fits)
    }

    /// The extensions of them all, as in `.obj, .ply or .stl`.
    pub fn listing() -> String {
        listed(FORMATS.iter())
    }
}

fn listed<'a>(formats: impl Iterator<Item = &'a Format>) -> String {
    let mut names: Vec<_> =
        formats.flat_map(|format| format.extensions).map(|name| format!(".{name}")).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

pub fn read_scene(path: &Path, choices: &Choices, assets: &mut Assets) -> Result<Scene> {
    let unknown =
        || Error::input(path, format_args!("the name of a scene must end in {}", Format::listing()));
    let mut scene = match Format::of(path).ok_or_else(unknown)?.reader {
        Reader::Model(read) => return read(path, choices, assets),
        Reader::Scene(read) => read(path, assets)?,
        Reader::Mesh(read, follow_customs) => {
            let mut scene =
                Scene { environment: Environment::StudioUnlessLit, ..of_mesh(read(path, assets)?) };
            scene.names =
                [(1..2, &*path.file_stem().unwrap_or_default().to_string_lossy())].into_iter().collect();
            follow_customs(&mut scene);
            scene
        }
    };
    scene.offer.cameras.extend(scene.view.position.map(|_| String::new()));
    pick(path, "camera", &choices.camera, &scene.offer.cameras)?;
    pick(path, "animation", &choices.animation, &[])?;
    pick(path, "variant", &choices.variant, &[])?;
    Ok(scene)
}

/// For a TOML scene, which takes only the meshes and their instances.
pub fn read_shapes(path: &Path, assets: &mut Assets) -> Result<Scene> {
    match Format::of(path).map(|format| &format.reader) {
        Some(Reader::Model(read)) => read(path, &Choices::default(), assets),
        Some(Reader::Mesh(read, _)) => read(path, assets).map(of_mesh),
        Some(Reader::Scene(_)) | None => {
            let placeable = FORMATS.iter().filter(|format| !matches!(format.reader, Reader::Scene(_)));
            Err(Error::input(path, format_args!("the name of a mesh must end in {}", listed(placeable))))
        }
    }
}

fn of_mesh(mesh: Mesh) -> Scene {
    Scene { meshes: vec![mesh.into()], instances: vec![Instance::of(0)], ..Scene::default() }
}

fn read_toml(path: &Path, assets: &mut Assets) -> Result<Scene> {
    toml::read(&Text::decode(path, &assets.resolver.open(path).read_text()?), assets)
}

fn read_nff(path: &Path, assets: &mut Assets) -> Result<Scene> {
    nff::read(&Text::decode(path, &assets.resolver.open(path).read_text()?), &mut assets.warnings)
}

fn read_ply(path: &Path, assets: &mut Assets) -> Result<Mesh> {
    let polygons = ply::read(path, &assets.resolver.open(path).read_if(ply::may_start, "PLY")?, assets)?;
    polygons.into_mesh(path, &mut assets.warnings)
}

fn read_stl(path: &Path, assets: &mut Assets) -> Result<Mesh> {
    stl::read(path, &assets.resolver.open(path).read()?, &mut assets.warnings)
}

fn treat_as_cad_part(scene: &mut Scene) {
    (scene.up, scene.view.up, scene.is_up_assumed) = (Some(DVec3::Z), Some(DVec3::Z), true);
    for mesh in scene.meshes.iter_mut().filter(|mesh| mesh.colors.is_none()) {
        Arc::make_mut(mesh).materials = vec![Material::part()];
    }
}
