//! The primitives that are points.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use glam::{DVec3, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::rig::{Part, Rig};
use louver_scene::scene::{Cloud, Material, Mesh, limits};

use super::accessor::{Accessor, declared_count};
use super::buffers::Buffers;
use super::json::Json;
use super::{draco, nodes};

pub fn are_points(primitive: Json) -> Result<bool> {
    let has_positions = primitive.get("attributes").is_some_and(|own| own.get("POSITION").is_some());
    Ok(primitive.whole_or("mode", 4)? == 0
        && has_positions
        && primitive.extension(draco::EXTENSION).is_none())
}

/// Adds one cloud for each mesh of the `shown` nodes that has points.
pub fn read(shown: &[(u32, Json)], rig: &mut Rig, meshes: &mut Vec<Mesh>, buffers: &Buffers) -> Result<()> {
    let (mut known, mut count) = (BTreeMap::new(), 0usize);
    for &(node, item) in shown {
        let Some((index, json)) = item.optional("mesh", |mesh| mesh.follow("meshes"))? else { continue };
        if let Entry::Vacant(entry) = known.entry(index) {
            let mut cloud = Cloud::default();
            for primitive in json.list("primitives")? {
                if are_points(primitive)? {
                    let stored = declared_count(primitive.require("attributes")?.require("POSITION")?)?;
                    count = count
                        .saturating_add(primitive.optional("indices", declared_count)?.unwrap_or(stored));
                    limits::check_points(count).map_err(|cause| primitive.error(cause))?;
                    append(primitive, &mut cloud, buffers)?;
                }
            }
            let is_bare = cloud.colors.iter().all(|&color| color == Vec3::ONE);
            let mut mesh = cloud.into_mesh().map_err(|cause| json.error(cause))?;
            if is_bare {
                (mesh.colors, mesh.materials) = (None, vec![Material::clay()]);
            }
            entry.insert(mesh.is_cloud().then_some(meshes.len() as u32));
            meshes.extend(Some(mesh).filter(Mesh::is_cloud));
        }
        if let Some(mesh) = known[&index] {
            rig.parts.push(Part { node, mesh, is_skinned: false, copies: nodes::copies(item, buffers)? });
        }
    }
    Ok(())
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
