//! glTF 2.0, as JSON and as GLB. docs/formats.md says what is exact and what is not.

mod accessor;
mod animation;
mod buffers;
mod container;
mod draco;
mod extensions;
mod hierarchy;
mod json;
mod material;
mod mesh;
mod meshopt;
mod nodes;
mod pointer;
mod points;
mod primitive;
mod shapes;
mod texture;
mod uri;

use std::path::Path;

use louver_scene::error::{Error, Result};
use louver_scene::scene::rig::{Property, Rig};
use louver_scene::scene::{Mesh, Names, Offer, Scene};

use self::buffers::Buffers;
use self::hierarchy::Hierarchy;
use self::json::{Document, Json};
use self::pointer::Pointers;
use super::assets::Assets;
use super::choices::{Choices, pick};
use super::rigging;

pub fn read(path: &Path, choices: &Choices, assets: &mut Assets) -> Result<Scene> {
    let bytes = assets.resolver.open(path).read()?;
    let chunks = container::split(&bytes).map_err(|cause| Error::input(path, cause))?;
    let document = Document::parse(path, chunks.json)?;
    let root = document.root();
    check_version(root)?;
    extensions::check(root, &mut assets.warnings)?;
    let buffers = Buffers::new(root, chunks.binary, &assets.resolver)?;
    for image in root.list("images")?.filter_map(|image| image.get("uri")?.string().ok()) {
        uri::pass_over(&assets.resolver, path, image);
    }

    let Hierarchy { nodes, order, in_scene, hidden } = Hierarchy::read(root)?;
    let mut shown: Vec<_> = (0..).zip(root.list("nodes")?).filter(|&(i, _)| in_scene[i as usize]).collect();
    let mut cameras = Vec::new();
    for &(index, node) in &shown {
        cameras.extend(node.optional("camera", |camera| Ok((index, node, camera.follow("cameras")?)))?);
    }

    let names = |owner: Option<Json>, key| -> Result<Vec<String>> {
        Ok(owner
            .map(|owner| owner.list(key))
            .transpose()?
            .into_iter()
            .flatten()
            .map(|item| item.name().into())
            .collect())
    };
    let camera_names = |own_first: bool| {
        let name = |&(_, node, (_, camera)): &(u32, Json, (usize, Json))| {
            let [first, second] = if own_first { [camera, node] } else { [node, camera] };
            if first.name().is_empty() { second.name() } else { first.name() }.to_owned()
        };
        cameras.iter().map(name).collect::<Vec<_>>()
    };
    let mut offer = Offer::default();
    offer.cameras = camera_names(false);
    offer.animations = names(Some(root), "animations")?;
    offer.variants = names(root.extension(shapes::VARIANTS), "variants")?;
    let by_own_name = || camera_names(true).iter().position(|name| Some(name) == choices.camera.as_ref());
    let camera = pick(path, "camera", &choices.camera, &offer.cameras)
        .or_else(|error| by_own_name().map(Some).ok_or(error))?;
    let animation = pick(path, "animation", &choices.animation, &offer.animations)?;
    let variant = pick(path, "variant", &choices.variant, &offer.variants)?;

    let mut pointers = Pointers::default();
    let channels = animation::read(root, animation, &mut pointers, &buffers)?;
    if channels.iter().all(|channel| channel.property != Property::Visibility) {
        shown.retain(|&(i, _)| !hidden[i as usize]);
    }
    let mut rig = Rig { nodes, order, channels, ..Rig::default() };
    if let Some(&(node, _, (index, camera))) = cameras.get(camera.unwrap_or(0)) {
        (rig.camera, pointers.camera) =
            (Some((node, nodes::camera(camera, &mut assets.warnings)?)), Some(index));
    }
    for &(node, item) in shown.iter().filter(|_| !choices.drops_lights) {
        if let Some((index, json)) = nodes::light_of(item)?
            && let Some(light) = nodes::light(json)?
        {
            rig.lights.push((node, light));
            pointers.lights.push(index);
        }
    }
    shown.retain(|(_, node)| node.unless_flawed("mesh", |mesh| mesh.follow("meshes")).is_some());
    let mut meshes = shapes::read(&shown, variant, &mut rig, &mut pointers, &buffers, assets)?;
    rig.driver = pointers.into_driver(root);
    points::read(&shown, &mut rig, &mut meshes, &buffers)?;
    let sound = meshes.iter().filter(|mesh| !mesh.bounds.is_empty()).count();
    document.take_flaws().report(sound, &mut assets.warnings)?;
    if meshes.iter().all(Mesh::is_empty) {
        return Err(root.error("there is nothing to render: the scene has no triangles"));
    }

    let generator = root.get("asset").and_then(|asset| asset.get("generator")?.string().ok());
    let has_blender_lights = !rig.lights.is_empty() && generator.is_some_and(|name| name.contains("Blender"));
    let names = names_of(&rig, &shown);
    let mut scene = rigging::into_scene(rig, meshes).map_err(|cause| root.error(cause))?;
    scene.size_lines();
    Ok(Scene { offer, names, has_blender_lights, ..scene })
}

/// That of each part's node, or else of its mesh. `nodes` are in the order of their indices.
fn names_of(rig: &Rig, nodes: &[(u32, Json)]) -> Names {
    let mut next = 1;
    let named = rig.parts.iter().map(|part| {
        let node = nodes[nodes.partition_point(|&(index, _)| index < part.node)].1;
        let mesh =
            node.get("mesh").filter(|_| node.name().is_empty()).and_then(|mesh| mesh.follow("meshes").ok());
        let first = next;
        next += part.count() as u32;
        (first..next, mesh.map_or(node, |(_, mesh)| mesh).name())
    });
    named.collect()
}

fn check_version(root: Json) -> Result<()> {
    let asset =
        root.get("asset").ok_or_else(|| root.error("this is not glTF: the key `asset` is missing"))?;
    // A few exporters write a number.
    let number = |version: Json| {
        version.string().map_or_else(
            |_| version.number().ok(),
            |text| {
                let end = text.match_indices('.').nth(1).map_or(text.len(), |(at, _)| at);
                text[..end].parse().ok()
            },
        )
    };
    // Later minor versions are compatible, unless the file says that it needs one.
    match (asset.require("version")?, asset.get("minVersion")) {
        (version, _) if number(version).map(f64::trunc) != Some(2.0) => Err(version.must_be("version 2.0")),
        (_, Some(least)) if number(least) > Some(2.0) => Err(least.must_be("version 2.0")),
        _ => Ok(()),
    }
}
