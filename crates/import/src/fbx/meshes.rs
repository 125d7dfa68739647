//! Meshes and NURBS surfaces, with their skins and blend shapes.

use std::collections::HashMap;
use std::path::Path;

use glam::{DAffine3, DVec2, DVec3};
use louver_scene::error::{Error, Result, quoted};
use louver_scene::scene::rig::{Joint, Part};
use louver_scene::scene::{Material, Mesh, Slot};

use super::animation::Morph;
use super::materials::{self, Dressed};
use super::{affine, explain, memory, vector};
use crate::assets::Assets;
use crate::pliable::{self, Pulls, Shifts};
use crate::polygons::{Aov, Polygons};
use crate::rigging::Builder;
use crate::vertex_colors;

/// For normals that are made anew.
const CREASE_DEGREES: f32 = 75.0;

pub struct Meshes<'a> {
    path: &'a Path,
    file_bytes: usize,
    /// By the elements of a rigid mesh and of its materials.
    shared: HashMap<Vec<u32>, u32>,
    materials: HashMap<u32, Dressed>,
    pub morphs: Vec<Morph>,
}

impl<'a> Meshes<'a> {
    pub fn new(path: &'a Path, file_bytes: usize) -> Self {
        Self { path, file_bytes, shared: HashMap::new(), materials: HashMap::new(), morphs: Vec::new() }
    }

    pub fn add(&mut self, node: &ufbx::Node, builder: &mut Builder, assets: &mut Assets) -> Result<()> {
        let (path, name) = (self.path, &*node.element.name);
        let fault = |cause: String| Error::input(path, format_args!("{}: {cause}", quoted(name)));
        let options = || ufbx::TessellateSurfaceOpts {
            temp_allocator: memory(self.file_bytes),
            result_allocator: memory(self.file_bytes),
            span_subdivision_u: 8,
            span_subdivision_v: 8,
            skip_mesh_parts: true,
        };
        let surface = node.attrib.as_ref().and_then(|own| ufbx::as_nurbs_surface(own));
        let tessellated = surface
            .map(|own| ufbx::tessellate_nurbs_surface(own, options()).map_err(|error| explain(path, &error)))
            .transpose()?;
        let Some(source) =
            node.mesh.as_deref().or(tessellated.as_deref()).filter(|own| own.num_triangles > 0)
        else {
            return Ok(());
        };

        let skin = source.skin_deformers.first().filter(|skin| !skin.weights.is_empty());
        let blends: Vec<_> = source.blend_deformers.iter().flat_map(|own| &own.channels).collect();
        let bends = skin.is_some() || !blends.is_empty();
        let elements = node
            .attrib
            .iter()
            .map(|own| own.element_id)
            .chain(node.materials.iter().map(|own| own.element.element_id));
        let (key, index) = (elements.collect(), node.element.typed_id);
        let mesh = match self.shared.get(&key).filter(|_| !bends) {
            Some(&known) => known,
            None => {
                builder.count_triangles(source.num_triangles).map_err(fault)?;
                let mut mesh = self.mesh(source, node, assets)?;
                if skin.is_some() && has_posed_normals(&mesh) {
                    mesh.normals = None;
                    mesh.smooth(|_| Some(0), CREASE_DEGREES);
                }
                if bends {
                    builder.count_numbers(blends.len() * source.num_vertices).map_err(fault)?;
                    let targets: Vec<_> = blends.iter().map(|own| shifts(own)).collect();
                    let rest = pliable::make(&mut mesh, skin.map_or(Vec::new(), |own| pulls(own)), &targets);
                    let weights = blends.iter().map(|own| own.weight).collect();
                    let joints = skin.map(|skin| skin.clusters.iter().map(|own| joint(own, node)).collect());
                    builder
                        .add_deformer(builder.meshes.len() as u32, index, rest, joints, weights)
                        .map_err(fault)?;
                    self.morphs.push((
                        index,
                        blends.iter().map(|own| (own.element.element_id, own.weight)).collect(),
                    ));
                }
                *self.shared.entry(key).insert_entry(builder.add_mesh(mesh)).get()
            }
        };
        // It moves the mesh, but not the node's children.
        let pivot =
            Some(affine(&node.geometry_to_node)).filter(|&own| skin.is_none() && own != DAffine3::IDENTITY);
        let part = Part { node: index, mesh, is_skinned: skin.is_some(), copies: pivot.map(|own| vec![own]) };
        builder.add_part(name, part).map_err(fault)
    }

    fn mesh(&mut self, source: &ufbx::Mesh, node: &ufbx::Node, assets: &mut Assets) -> Result<Mesh> {
        let mut dressed = Vec::new();
        for material in &node.materials {
            let id = material.element.element_id;
            if !self.materials.contains_key(&id) {
                self.materials.insert(id, materials::read(self.path, material, assets)?);
            }
            dressed.push(self.materials[&id].clone());
        }
        let corners = |indices: &[u32]| -> Vec<u32> {
            let face = |face: &ufbx::Face| {
                indices.iter().skip(face.index_begin as usize).take(face.num_indices as usize)
            };
            source.faces.iter().flat_map(face).copied().collect()
        };
        let named = source.uv_sets.iter().find(|set| dressed.iter().any(|own| own.uv_set == *set.name));
        let (uvs, normals, colors) = (
            named.map_or(&source.vertex_uv, |set| &set.vertex_uv),
            &source.vertex_normal,
            &source.vertex_color,
        );
        let last = dressed.len().saturating_sub(1) as u32;
        let mut polygons = Polygons {
            positions: source.vertices.iter().copied().map(vector).collect(),
            corners: corners(&source.vertex_indices),
            sizes: source.faces.iter().map(|face| face.num_indices).collect(),
            normals: Aov {
                values: normals.values.iter().map(|&own| vector(own).as_vec3()).collect(),
                corners: Some(corners(&normals.indices)),
            },
            uvs: Aov {
                values: uvs.values.iter().map(|own| DVec2::new(own.x, own.y).as_vec2()).collect(),
                corners: Some(corners(&uvs.indices)),
            },
            face_materials: source.face_material.iter().map(|&own| own.min(last)).collect(),
            materials: dressed.into_iter().map(|own| own.material).collect(),
            ..Polygons::default()
        };
        // Beside a material that has colours of its own, they are masks for a game's shaders.
        let is_blank = |own: &Material| {
            own.pbr.texture(Slot::BaseColor).is_none()
                && own.pbr.base_color == own.pbr.base_color.x * glam::Vec3::ONE
        };
        if polygons.materials.iter().all(is_blank)
            && colors.values.iter().any(|own| own.x + own.y + own.z > 0.0)
        {
            let values = colors.values.iter().map(|own| DVec3::new(own.x, own.y, own.z).as_vec3()).collect();
            polygons.colors = Aov { values, corners: Some(corners(&colors.indices)) };
            vertex_colors::decode(&mut polygons.colors.values);
        }
        let (mesh, flaws) = polygons.into_any_mesh(self.path)?;
        flaws.report(1, &mut assets.warnings)?;
        Ok(mesh)
    }
}

/// Some exporters write the normals of the current pose beside the positions at rest. Many then face inwards.
fn has_posed_normals(mesh: &Mesh) -> bool {
    let faces_inwards = |triangle: &usize| {
        let (normals, [a, b, c]) = (mesh.normals.iter(), mesh.vertices(*triangle));
        let mut corners = normals.flat_map(|all| mesh.corner_values(all, *triangle)).flatten();
        corners.any(|normal| normal.dot((b - a).cross(c - a)) < 0.0)
    };
    (0..mesh.triangles.len()).filter(faces_inwards).count() * 10 > mesh.triangles.len()
}

fn joint(cluster: &ufbx::SkinCluster, owner: &ufbx::Node) -> Joint {
    let node = cluster.bone_node.as_deref().unwrap_or(owner).element.typed_id;
    Joint { node, inverse_bind: affine(&cluster.geometry_to_bone) }
}

fn pulls(skin: &ufbx::SkinDeformer) -> Vec<Pulls> {
    let of_vertex = |vertex: &ufbx::SkinVertex| {
        let own = skin.weights.iter().skip(vertex.weight_begin as usize).take(vertex.num_weights as usize);
        own.filter_map(|pull| Some((pull.cluster_index.try_into().ok()?, pull.weight as f32))).collect()
    };
    skin.vertices.iter().map(of_vertex).collect()
}

/// Those of the full shape. Shapes on the way to it are passed over.
fn shifts(channel: &ufbx::BlendChannel) -> Shifts {
    let offsets = channel
        .target_shape
        .iter()
        .flat_map(|shape| shape.offset_vertices.iter().zip(&shape.position_offsets));
    offsets.map(|(&vertex, &shift)| (vertex, vector(shift).as_vec3())).collect()
}
