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
use crate::{clouds, fbx, gltf, nff, obj, pbrt, ply, stl, three_mf, toml, usd, vdb, zipped};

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

/// With the direction that is up by the custom of its format, where that is not +Y.
pub type Upright<T = Mesh> = (T, Option<DVec3>);

enum Reader {
    Scene(fn(&Path, &mut Assets) -> Result<Scene>),
    /// One that offers choices, and whose shapes a TOML scene may place.
    Model(fn(&Path, &Choices, &mut Assets) -> Result<Scene>),
    Mesh(fn(&Path, &mut Assets) -> Result<Upright>),
    Meshes(fn(&Path, &mut Assets) -> Result<Upright<Vec<Mesh>>>),
    Archive,
}

const fn format(name: &'static str, extensions: &'static [&'static str], reader: Reader) -> Format {
    Format { name, extensions, may_be_gzipped: true, reader }
}

/// Of the models in an archive, the one whose format comes first is shown.
const FORMATS: &[Format] = &[
    Format { may_be_gzipped: false, ..format("TOML", &["toml"], Reader::Scene(read_toml)) },
    format("glTF", &["gltf", "glb"], Reader::Model(gltf::read)),
    format("pbrt", &["pbrt"], Reader::Scene(pbrt::read)),
    format("USD", &["usd", "usda", "usdc", "usdz"], Reader::Model(usd::read)),
    format("FBX", &["fbx"], Reader::Model(fbx::read)),
    format("3MF", &["3mf"], Reader::Model(three_mf::read)),
    format("NFF", &["nff"], Reader::Scene(read_nff)),
    format("OBJ", &["obj"], Reader::Meshes(obj::read)),
    format("PLY", &["ply"], Reader::Mesh(ply::read)),
    format("STL", &["stl"], Reader::Mesh(read_stl)),
    format("E57", &["e57"], Reader::Mesh(clouds::e57::read)),
    format("LAS", &["las", "laz"], Reader::Mesh(clouds::las::read)),
    format("PCD", &["pcd"], Reader::Mesh(clouds::pcd::read)),
    format("XYZ", &["xyz", "pts"], Reader::Mesh(clouds::xyz::read)),
    format("VDB", &["vdb", "nvdb"], Reader::Mesh(vdb::read)),
    Format { may_be_gzipped: false, ..format("zip", &["zip"], Reader::Archive) },
];

/// What to do with a file of a format that louver does not read.
pub fn advice(extension: &str) -> Option<&'static str> {
    Some(match extension {
        "blend" => {
            "export it as glTF: blender -b FILE.blend --python-expr \"import bpy; \
             bpy.ops.export_scene.gltf(filepath='model.glb', export_cameras=True, export_lights=True)\""
        }
        "step" | "stp" | "iges" | "igs" | "brep" | "fcstd" => {
            "open it in FreeCAD, and export it as glTF or STL"
        }
        "dae" | "3ds" | "x3d" | "lwo" | "off" | "dxf" | "ifc" | "amf" => {
            "convert it with Assimp: assimp export FILE model.glb"
        }
        "abc" => "import it into Blender, and export it as USD",
        "max" | "ma" | "mb" | "c4d" | "hip" | "ztl" | "skp" | "3dm" | "rvt" | "dwg" | "sldprt" | "sldasm"
        | "f3d" | "ipt" | "scad" => "export it as glTF, USD, FBX, 3MF or OBJ from the program that made it",
        "rar" | "7z" | "tar" | "tgz" | "xz" | "bz2" => "unpack it first",
        _ => return None,
    })
}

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

    /// Whether a search for models should take `path`. An archive with none in it does not count.
    pub fn holds_model(path: &Path) -> bool {
        Self::of(path)
            .is_some_and(|format| !matches!(format.reader, Reader::Archive) || zipped::may_hold_model(path))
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

/// Also unpacks it, if it is gzipped. `usual` says which names would do.
fn format_of(path: &Path, assets: &Assets, usual: impl Fn() -> String) -> Result<&'static Format> {
    let extension = files::extension(path);
    let format = Format::of(path).ok_or_else(|| match advice(&extension) {
        Some(advice) => Error::input(path, format_args!("louver does not read .{extension} files; {advice}")),
        None => Error::input(path, usual()),
    })?;
    if extension == "gz" {
        assets.resolver.gunzip(path)?;
    }
    Ok(format)
}

pub fn read_scene(path: &Path, choices: &Choices, assets: &mut Assets) -> Result<Scene> {
    let format =
        format_of(path, assets, || format!("the name of a scene must end in {}", Format::listing()))?;
    let mut scene = match format.reader {
        Reader::Archive => return read_scene(&zipped::find_model(path, assets)?, choices, assets),
        Reader::Model(read) => return read(path, choices, assets),
        Reader::Scene(read) => read(path, assets)?,
        Reader::Mesh(read) => read(path, assets).map(|(mesh, up)| shown_alone(path, vec![mesh], up))?,
        Reader::Meshes(read) => read(path, assets).map(|(meshes, up)| shown_alone(path, meshes, up))?,
    };
    if format.name == "STL" && scene.meshes[0].colors.is_none() {
        Arc::make_mut(&mut scene.meshes[0]).materials = vec![Material::part()];
    }
    scene.offer.cameras.extend(scene.view.position.map(|_| String::new()));
    pick(path, "camera", &choices.camera, &scene.offer.cameras)?;
    pick(path, "animation", &choices.animation, &[])?;
    pick(path, "variant", &choices.variant, &[])?;
    Ok(scene)
}

/// For a TOML scene, which takes only the meshes and their instances.
pub fn read_shapes(path: &Path, assets: &mut Assets) -> Result<Scene> {
    let usual = || {
        let placeable = FORMATS.iter().filter(|format| !matches!(format.reader, Reader::Scene(_)));
        format!("the name of a mesh must end in {}", listed(placeable))
    };
    match format_of(path, assets, usual)?.reader {
        Reader::Archive => read_shapes(&zipped::find_model(path, assets)?, assets),
        Reader::Model(read) => read(path, &Choices { drops_lights: true, ..Choices::default() }, assets),
        Reader::Mesh(read) => read(path, assets).map(|(mesh, _)| of_meshes(vec![mesh])),
        Reader::Meshes(read) => read(path, assets).map(|(meshes, _)| of_meshes(meshes)),
        Reader::Scene(_) => Err(Error::input(path, usual())),
    }
}

fn of_meshes(meshes: Vec<Mesh>) -> Scene {
    let instances = (0..meshes.len() as u32).map(Instance::of).collect();
    let mut scene =
        Scene { meshes: meshes.into_iter().map(Into::into).collect(), instances, ..Scene::default() };
    scene.size_lines();
    scene
}

fn shown_alone(path: &Path, meshes: Vec<Mesh>, up: Option<DVec3>) -> Scene {
    let (ids, name) = (1..meshes.len() as u32 + 1, path.file_stem().unwrap_or_default().to_string_lossy());
    let mut scene = Scene { environment: Environment::StudioUnlessLit, ..of_meshes(meshes) };
    scene.names = [(ids, &*name)].into_iter().collect();
    (scene.up, scene.view.up, scene.is_up_assumed) = (up, up, up.is_some());
    scene
}

fn read_toml(path: &Path, assets: &mut Assets) -> Result<Scene> {
    toml::read(&Text::decode(path, &assets.resolver.open(path).read_text()?), assets)
}

fn read_nff(path: &Path, assets: &mut Assets) -> Result<Scene> {
    nff::read(&Text::decode(path, &assets.resolver.open(path).read_text()?), &mut assets.warnings)
}

fn read_stl(path: &Path, assets: &mut Assets) -> Result<Upright> {
    Ok((stl::read(path, &assets.resolver.open(path).read()?, &mut assets.warnings)?, Some(DVec3::Z)))
}
