//! Reads the meshes that the scene's nodes use, with their materials and images.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use louver_scene::error::Result;
use louver_scene::scene::rig::{Deformer, Joint, Part, Pliable, Property, Rig};
use louver_scene::scene::{Mesh, limits};
use rayon::prelude::*;

use super::buffers::Buffers;
use super::json::Json;
use super::material::Draft;
use super::mesh::{self, Needs};
use super::pointer::Pointers;
use super::texture::Images;
use super::{nodes, points, primitive};
use crate::assets::Assets;

pub const VARIANTS: &str = "KHR_materials_variants";

/// A mesh that at least one node uses.
struct Wanted<'a> {
    json: Json<'a>,
    needs: Needs,
    /// Those that are surfaces, each with the index of its material.
    primitives: Vec<(Json<'a>, Option<usize>)>,
    /// Nodes that can share one copy of it.
    sharers: Vec<u32>,
    /// Nodes that bend it in their own way.
    benders: Vec<u32>,
}

/// Adds parts and deformers to `rig` for `shown`, which are nodes by index, and returns their meshes.
pub fn read(
    shown: &[(u32, Json)],
    variant: Option<usize>,
    rig: &mut Rig,
    pointers: &mut Pointers,
    buffers: &Buffers,
    assets: &mut Assets,
) -> Result<Vec<Mesh>> {
    check_counts(shown)?;
    let mut wanted = survey(shown, rig)?;
    let (mut drafts, mut size) = (BTreeMap::new(), 0usize);
    for mesh in &mut wanted {
        for json in mesh.json.list("primitives")? {
            if !primitive::is_surface(json)? {
                if points::mode(json)?.is_none() {
                    assets.warnings.add(format_args!(
                        "{}: compressed points and lines are ignored",
                        json.path().display()
                    ));
                }
                continue;
            }
            let copies = mesh.benders.len() + mesh.sharers.len().min(1);
            size = size.saturating_add(primitive::declared_size(json)?.saturating_mul(copies));
            limits::check_triangles(size).map_err(|cause| json.error(cause))?;
            let (index, material) = material_of(json, variant)?.unzip();
            if let Entry::Vacant(entry) = drafts.entry(index) {
                entry.insert(Draft::read(
                    material,
                    index.is_some_and(|index| pointers.animates_material(index)),
                    &mut assets.warnings,
                )?);
            }
            mesh.primitives.push((json, index));
        }
    }
    wanted.retain(|mesh| !mesh.primitives.is_empty());

    let read_mesh = |mesh: &Wanted| {
        let primitives: Vec<_> =
            mesh.primitives.iter().map(|(json, index)| (*json, &drafts[index])).collect();
        mesh::read(mesh.json, &primitives, mesh.needs, buffers)
    };
    let (images, meshes) = rayon::join(
        || Images::decode(drafts.values().flat_map(|draft| &draft.textures), buffers, assets),
        || wanted.par_iter().map(read_mesh).collect::<Vec<_>>(),
    );
    let images = images?;
    let materials: HashMap<_, _> =
        drafts.iter().map(|(index, draft)| (index, draft.finish(&images))).collect();

    let mut placer = Placer { nodes: shown.iter().copied().collect(), rig, buffers, meshes: Vec::new() };
    for (wanted, read) in wanted.iter().zip(meshes) {
        let (mut mesh, pliable, flaws) = read?;
        wanted.json.flaws().append(flaws);
        mesh.materials = wanted.primitives.iter().map(|(_, index)| materials[index].clone()).collect();
        let first = placer.meshes.len();
        placer.place(wanted, mesh, pliable.map(Arc::new))?;
        for (own, (_, index)) in (0..).zip(&wanted.primitives) {
            let uses = (first..placer.meshes.len()).map(|mesh| [mesh as u32, own]);
            index.iter().for_each(|&index| pointers.add_uses(index, uses.clone()));
        }
    }
    pointers.images = images;
    Ok(placer.meshes)
}

/// Many nodes can share one long list of copies or joints, so these are counted before any is made.
fn check_counts(shown: &[(u32, Json)]) -> Result<()> {
    let (mut instances, mut joints) = (0, 0);
    for &(_, node) in shown.iter().filter(|(_, node)| node.get("mesh").is_some()) {
        instances += nodes::instancing(node)?.map_or(1, |(_, count)| count);
        joints +=
            node.optional("skin", |skin| Ok(skin.follow("skins")?.1.list("joints")?.len()))?.unwrap_or(0);
        let checked = limits::check_objects(instances).and(limits::check(joints, limits::JOINTS, "joints"));
        checked.map_err(|cause| node.error(cause))?;
    }
    Ok(())
}

fn survey<'a>(shown: &[(u32, Json<'a>)], rig: &Rig) -> Result<Vec<Wanted<'a>>> {
    let morphing = rig.channels.iter().filter(|channel| channel.property == Property::Weights);
    let morphing: HashSet<_> = morphing.map(|channel| channel.node).collect();
    let mut wanted = BTreeMap::new();
    for &(node, item) in shown {
        let Some((index, json)) = item.optional("mesh", |mesh| mesh.follow("meshes"))? else { continue };
        let mesh = wanted.entry(index).or_insert_with(|| Wanted {
            json,
            needs: Needs::default(),
            primitives: Vec::new(),
            sharers: Vec::new(),
            benders: Vec::new(),
        });
        let (skinned, animated) = (item.get("skin").is_some(), morphing.contains(&node));
        mesh.needs.skin |= skinned;
        mesh.needs.morph |=
            animated || rig.nodes[node as usize].pose.weights.iter().any(|&weight| weight != 0.0);
        let bends = skinned || animated || item.get("weights").is_some();
        if bends { &mut mesh.benders } else { &mut mesh.sharers }.push(node);
    }
    Ok(wanted.into_values().collect())
}

fn material_of(primitive: Json<'_>, variant: Option<usize>) -> Result<Option<(usize, Json<'_>)>> {
    let mut owner = primitive;
    if let Some((json, variant)) = primitive.extension(VARIANTS).zip(variant) {
        for mapping in json.list("mappings")? {
            if mapping.list("variants")?.map(Json::whole).collect::<Result<Vec<_>>>()?.contains(&variant) {
                owner = mapping;
            }
        }
    }
    Ok(owner.unless_flawed("material", |index| index.follow("materials")))
}

struct Placer<'a> {
    nodes: HashMap<u32, Json<'a>>,
    rig: &'a mut Rig,
    buffers: &'a Buffers<'a>,
    meshes: Vec<Mesh>,
}

impl Placer<'_> {
    fn place(&mut self, wanted: &Wanted, mesh: Mesh, rest: Option<Arc<Pliable>>) -> Result<()> {
        let shared = Some(&wanted.sharers[..]).filter(|nodes| !nodes.is_empty());
        let groups: Vec<_> = shared.into_iter().chain(wanted.benders.chunks(1)).collect();
        let first = self.meshes.len() as u32;
        self.meshes.extend(std::iter::repeat_n(mesh, groups.len()));
        for (group, mesh) in groups.into_iter().zip(first..) {
            let mut is_skinned = false;
            if let Some(rest) = &rest {
                let node = group[0];
                let skin = self.nodes[&node].get("skin").filter(|_| !rest.influences.is_empty());
                let joints = skin.map(|skin| self.joints(skin, rest)).transpose()?;
                is_skinned = joints.is_some();
                self.rig.deformers.push(Deformer { mesh, node, rest: rest.clone(), joints });
            }
            for &node in group {
                let copies = nodes::copies(self.nodes[&node], self.buffers)?;
                self.rig.parts.push(Part { node, mesh, is_skinned, copies });
            }
        }
        Ok(())
    }

    fn joints(&self, skin: Json, rest: &Pliable) -> Result<Vec<Joint>> {
        let joints = nodes::skin(skin.follow("skins")?.1, self.buffers)?;
        match rest.last_joint().filter(|&last| last >= joints.len()) {
            Some(last) => {
                Err(skin.error(format_args!("the mesh uses joint {last}, but the skin has {}", joints.len())))
            }
            None => Ok(joints),
        }
    }
}
