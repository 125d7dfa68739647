//! The primitives that are points or lines.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use glam::{DVec3, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::rig::{Part, Rig};
use louver_scene::scene::{Cloud, Curves, Material, Mesh, limits};

use super::accessor::{Accessor, declared_count};
use super::buffers::Buffers;
use super::json::Json;
use super::{draco, nodes};

const POINTS: usize = 0;
const LINES: usize = 1;
const LOOP: usize = 2;
const STRIP: usize = 3;

/// Nothing, unless it is points or lines that can be read.
pub fn mode(primitive: Json) -> Result<Option<usize>> {
    let has_positions = primitive.get("attributes").is_some_and(|own| own.get("POSITION").is_some());
    let is_readable = has_positions && primitive.extension(draco::EXTENSION).is_none();
    Ok(Some(primitive.whole_or("mode", 4)?).filter(|&mode| mode <= STRIP && is_readable))
}

/// Adds a cloud for each mesh of the `shown` nodes that has points, and curves for each that has lines.
pub fn read(shown: &[(u32, Json)], rig: &mut Rig, meshes: &mut Vec<Mesh>, buffers: &Buffers) -> Result<()> {
    let (mut known, mut counts) = (BTreeMap::new(), [0usize; 2]);
    for &(node, item) in shown {
        let Some((index, json)) = item.optional("mesh", |mesh| mesh.follow("meshes"))? else { continue };
        if let Entry::Vacant(entry) = known.entry(index) {
            let first = meshes.len() as u32;
            meshes.extend(read_mesh(json, &mut counts, buffers)?.into_iter().filter(|mesh| !mesh.is_empty()));
            entry.insert(first..meshes.len() as u32);
        }
        for mesh in known[&index].clone() {
            rig.parts.push(Part { node, mesh, is_skinned: false, copies: nodes::copies(item, buffers)? });
        }
    }
    Ok(())
}

/// `counts` are of the points and the vertices of lines so far.
fn read_mesh(json: Json, counts: &mut [usize; 2], buffers: &Buffers) -> Result<[Mesh; 2]> {
    let (mut cloud, mut curves) = (Cloud::default(), Curves::default());
    for primitive in json.list("primitives")? {
        let Some(mode) = mode(primitive)? else { continue };
        let stored = declared_count(primitive.require("attributes")?.require("POSITION")?)?;
        let count = &mut counts[usize::from(mode != POINTS)];
        *count = count.saturating_add(primitive.optional("indices", declared_count)?.unwrap_or(stored));
        limits::check_points(counts[0])
            .and(limits::check_segments(counts[1]))
            .map_err(|cause| primitive.error(cause))?;
        if mode == POINTS {
            append(primitive, &mut cloud, buffers)?;
            continue;
        }
        let mut own = Cloud::default();
        append(primitive, &mut own, buffers)?;
        if mode == LOOP {
            own.positions.extend(own.positions.first().copied());
            own.colors.extend(own.colors.first().copied());
        }
        let length = if mode == LINES { 2 } else { own.positions.len().max(2) };
        let mut lines = own.positions.chunks_exact(length).zip(own.colors.chunks(length));
        lines
            .try_for_each(|(points, colors)| curves.add_line(points, colors))
            .map_err(|cause| primitive.error(cause))?;
    }
    let mut meshes = [cloud.into_mesh().map_err(|cause| json.error(cause))?, curves.into_mesh()];
    for mesh in &mut meshes {
        if mesh.colors.take_if(|colors| colors.values.iter().all(|&color| color == Vec3::ONE)).is_some() {
            mesh.materials = vec![Material::clay()];
        }
    }
    Ok(meshes)
}

fn append(primitive: Json, cloud: &mut Cloud, buffers: &Buffers) -> Result<()> {
    let attributes = primitive.require("attributes")?;
    let positions = Accessor::new(attributes.require("POSITION")?, 3..=3, buffers)?;
    let attribute = |name| {
        attributes.optional(name, |own| {
            Accessor::new(own, 3..=4, buffers)?.expect_count(positions.count, "vertices")
        })
    };
    let (normals, colors) = (attribute("NORMAL")?, attribute("COLOR_0")?);
    let material = primitive.unless_flawed("material", |index| index.follow("materials"));
    let factors = material.and_then(|(_, material)| material.get("pbrMetallicRoughness"));
    let tint = factors.map_or(Vec3::ONE, |own| {
        Vec3::from_slice(&own.numbers_or("baseColorFactor", [1.0; 4]).map(|x| x as f32))
    });
    let indices = primitive.optional("indices", |own| Accessor::new(own, 1..=1, buffers)?.indices())?;
    let indices = indices.unwrap_or_else(|| (0..positions.count as u32).collect());
    for point in indices.into_iter().map(|index| index as usize).filter(|&index| index < positions.count) {
        let value = |own: &Option<Accessor>| own.as_ref().map(|own| Vec3::from(own.floats(point)));
        cloud.positions.push(DVec3::from(positions.get(point)));
        cloud.normals.push(value(&normals).unwrap_or_default());
        cloud.colors.push((value(&colors).unwrap_or(Vec3::ONE) * tint).map(super::mesh::share));
    }
    Ok(())
}
