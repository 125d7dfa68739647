//! Makes a mesh of each shape that a walk has found, and shares those of instances.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use glam::{DVec3, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::rig::Part;
use louver_scene::scene::{AlphaMode, Cloud, Material, Mesh, Pbr, Slot, limits};

use super::materials::{Dressed, Materials};
use super::prim::{Prim, vectors};
use super::primvar::{Primvar, Rate};
use super::skeleton::Skeletons;
use super::walk::{Place, Walk};
use super::{Output, curves, mesh, refine, solids};

pub fn read<'a>(walk: &Walk<'a>, output: &mut Output) -> Result<()> {
    let identity = |prim: &Option<Prim>| prim.as_ref().map(Prim::identity).transpose();
    let (mut keys, mut seen, mut corners) = (Vec::new(), HashMap::new(), 0);
    for (index, (prim, place)) in walk.shapes.iter().enumerate() {
        // One that bends is its own.
        let bends =
            prim.kind()? == "Mesh" && (place.skeleton.is_some() || !prim.times(["points"])?.is_empty());
        let key =
            (prim.identity()?, identity(&place.material)?, identity(&place.colored)?, bends.then_some(index));
        keys.push(*seen.entry(key).or_insert(index));
        if keys[index] == index && refine::scheme(prim)?.is_some() {
            corners += prim.numbers("faceVertexIndices")?.len();
        }
    }

    let (levels, mut meshes) = (refine::levels(corners), HashMap::new());
    let (mut materials, mut skeletons) = (Materials::default(), Skeletons::new(&walk.skeletons));
    for ((prim, place), key) in walk.shapes.iter().zip(keys) {
        if let Entry::Vacant(entry) = meshes.entry(key) {
            let dressed = materials.get(place.material.as_ref(), output)?;
            entry.insert(match &*prim.kind()? {
                "Mesh" => mesh::read(prim, place, levels, dressed, &mut materials, &mut skeletons, output)?,
                kind => {
                    let colors = dressed.colors(prim, place)?;
                    let mut mesh = match kind {
                        "Points" => points(prim, colors)?,
                        "BasisCurves" => curves::read(prim, colors, output)?,
                        _ => solids::read(prim, kind, output)?,
                    };
                    mesh.materials = vec![for_plain_shape(&dressed, &mesh, prim, place)?];
                    (output.builder.add_mesh(mesh), false)
                }
            });
        }
        let ((mesh, is_skinned), copies) = (meshes[&key], place.copies.as_deref().cloned());
        prim.check(
            output.builder.add_part(prim.name(), Part { node: place.node, mesh, is_skinned, copies }),
        )?;
    }
    Ok(())
}

/// Where `mesh` has no colours, any display colour is the material's. Points and curves take no more than a colour and a gloss.
fn for_plain_shape(dressed: &Dressed, mesh: &Mesh, prim: &Prim, place: &Place) -> Result<Material> {
    let Material { mut pbr, name, is_placeholder, .. } = dressed.for_colors(mesh.colors.is_some());
    let color =
        dressed.colors(prim, place)?.filter(|_| mesh.colors.is_none()).map(|colors| color(colors.get(0)));
    if let Some(color) = color {
        pbr.set_factor(Slot::BaseColor, color);
    }
    if !mesh.radii.is_empty() {
        pbr = Pbr { textures: Vec::new(), emission: Vec3::ZERO, alpha_mode: AlphaMode::Opaque, ..pbr };
    }
    Ok(Material { name, is_placeholder: is_placeholder && color.is_none(), ..pbr.into() })
}

pub fn color(value: DVec3) -> Vec3 {
    value.as_vec3().map(|level| if level > 0.0 { level.min(1.0) } else { 0.0 })
}

fn points(prim: &Prim, colors: Option<Primvar>) -> Result<Mesh> {
    let positions = vectors(&prim.numbers("points")?);
    let read = |name: &str| {
        Result::Ok(Primvar::read(prim, &format!("primvars:{name}"), Rate::Constant)?.or(Primvar::read(
            prim,
            name,
            Rate::Vertex,
        )?))
    };
    let each = |own: Option<Primvar>| {
        let count = positions.len();
        own.into_iter().flat_map(move |own| (0..count).map(move |point| own.get(point)))
    };
    let radius =
        |width: DVec3| if width.x > 0.0 { (width.x / 2.0).min(limits::COORDINATE) as f32 } else { 0.0 };
    let (radii, colors) = (each(read("widths")?).map(radius).collect(), each(colors).map(color).collect());
    let normals = each(read("normals")?).map(|normal| normal.as_vec3()).collect();
    prim.check(Cloud { positions, radii, colors, normals }.into_mesh())
}
