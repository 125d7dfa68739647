//! Builds each mesh's tree, and lays its triangles and their attributes out in the order of the leaves.

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};
use rayon::prelude::*;

use super::layout::{COLOR_BITS, FLAT, NORMAL_SCALE, TriangleBlock};
use crate::bvh::{LEAF_SIZE, Node, Primitive, Tree};
use crate::error::{Error, ErrorKind, Result};
use crate::math::{Aabb, NONE};
use crate::scene::{Attribute, Mesh, limits};
use crate::storage::Storage;

/// The least work, in leaves or triangles, that is worth handing to another thread.
const GRAIN: usize = 1 << 10;

/// The trees and triangles of all meshes.
pub struct Triangles {
    pub nodes: Storage<Node>,
    pub blocks: Storage<TriangleBlock>,
    /// Packed, for the corners of each slot; as are the colours.
    pub normals: Storage<[u32; 3]>,
    pub colors: Storage<[u32; 3]>,
    pub uvs: Storage<[[f32; 2]; 3]>,
}

/// Where a mesh starts in each array of [`Triangles`]. An attribute that it lacks is `NONE`.
pub struct MeshPlace {
    pub root: u32,
    pub first_slot: u32,
    pub normals: u32,
    pub colors: u32,
    pub uvs: u32,
}

impl Triangles {
    pub fn build(meshes: &[Mesh], first_materials: &[u32]) -> Result<(Self, Vec<MeshPlace>)> {
        if meshes.iter().map(|mesh| mesh.triangles.len()).sum::<usize>() > limits::TRIANGLES {
            let limit = limits::TRIANGLES;
            return Err(Error::new(
                ErrorKind::Input,
                format_args!("the meshes are past the limit of {limit} triangles"),
            ));
        }
        let mut trees = meshes.par_iter().map(build_tree).collect::<Result<Vec<_>>>()?;

        let mut ends = [0; 5];
        let place = |(mesh, tree): (&Mesh, &Tree)| {
            let slots = tree.leaves.len() * LEAF_SIZE;
            let slots_if = |present: bool| present.then_some(slots);
            let lengths = [
                Some(tree.nodes.len()),
                Some(slots),
                slots_if(mesh.normals.is_some()),
                slots_if(mesh.colors.is_some()),
                slots_if(textured_uvs(mesh).is_some()),
            ];
            let [root, first_slot, normals, colors, uvs] = std::array::from_fn(|i| {
                lengths[i].map_or(NONE, |length| {
                    ends[i] += length;
                    (ends[i] - length) as u32
                })
            });
            MeshPlace { root, first_slot, normals, colors, uvs }
        };
        let places: Vec<_> = meshes.iter().zip(&trees).map(place).collect();
        let mut triangles = Self {
            nodes: Storage::zeroed(ends[0])?,
            blocks: Storage::zeroed(ends[1] / LEAF_SIZE)?,
            normals: Storage::zeroed(ends[2])?,
            colors: Storage::zeroed(ends[3])?,
            uvs: Storage::zeroed(ends[4])?,
        };
        for (((mesh, tree), place), &first_material) in
            meshes.iter().zip(&mut trees).zip(&places).zip(first_materials)
        {
            triangles.fill(mesh, std::mem::take(tree), place, first_material);
        }
        Ok((triangles, places))
    }

    fn fill(&mut self, mesh: &Mesh, Tree { nodes, leaves }: Tree, place: &MeshPlace, first_material: u32) {
        let first_block = place.first_slot / LEAF_SIZE as u32;
        // The nodes are freed here, before the larger arrays are touched, which lowers the peak.
        let stored = self.nodes[place.root as usize..].par_iter_mut().zip(nodes).with_min_len(GRAIN);
        stored.for_each(|(stored, node)| *stored = node.relocated(place.root, |leaf| first_block + leaf));

        let blocks = self.blocks[first_block as usize..].par_iter_mut().zip(&leaves).with_min_len(GRAIN);
        blocks.for_each(|(block, leaf)| *block = block_of(mesh, leaf, first_material));

        let slots = leaves.as_flattened();
        fill_attribute(&mut self.normals, place.normals, slots, mesh, mesh.normals.as_ref(), pack_normals);
        fill_attribute(&mut self.colors, place.colors, slots, mesh, mesh.colors.as_ref(), |colors| {
            colors.map(|color| pack_color(color.unwrap_or(Vec3::ONE)))
        });
        fill_attribute(&mut self.uvs, place.uvs, slots, mesh, textured_uvs(mesh), |uvs| {
            uvs.map(|uv| uv.filter(|uv| uv.is_finite()).unwrap_or_default().into())
        });
    }
}

fn textured_uvs(mesh: &Mesh) -> Option<&Attribute<Vec2>> {
    mesh.uvs.as_ref().filter(|_| mesh.materials.iter().any(|material| material.phong.texture.is_some()))
}

fn build_tree(mesh: &Mesh) -> Result<Tree> {
    let solid: Vec<u32> =
        (0..mesh.triangles.len() as u32).filter(|&triangle| mesh.has_area(triangle as usize)).collect();
    let mut primitives = Storage::zeroed(solid.len())?;
    primitives.par_iter_mut().zip(solid).with_min_len(GRAIN).for_each(|(primitive, triangle)| {
        *primitive =
            Primitive::new(Aabb::around(mesh.vertices(triangle as usize).map(Vec3A::from)), triangle);
    });
    Ok(Tree::build(&mut primitives, LEAF_SIZE))
}

/// The corners of a triangle, turned so that the first faces the longest edge.
#[inline]
fn turned<T: Copy>(corners: [T; 3], [a, b, c]: [Vec3; 3]) -> [T; 3] {
    let facing = [b.distance_squared(c), c.distance_squared(a), a.distance_squared(b)];
    let first = if facing[1] > facing[0] { 1 } else { 0 };
    let first = if facing[2] > facing[first] { 2 } else { first };
    [corners[first], corners[(first + 1) % 3], corners[(first + 2) % 3]]
}

fn block_of(mesh: &Mesh, leaf: &[u32; LEAF_SIZE], first_material: u32) -> TriangleBlock {
    let mut block = TriangleBlock::EMPTY;
    for (lane, &triangle) in leaf.iter().enumerate().filter(|&(_, &triangle)| triangle != NONE) {
        let vertices = mesh.vertices(triangle as usize);
        for (stored, vertex) in block.vertices.iter_mut().zip(turned(vertices, vertices)) {
            (0..3).for_each(|axis| stored[axis][lane] = vertex[axis]);
        }
        block.materials[lane] = first_material + mesh.triangle_materials.get(triangle as usize).unwrap_or(&0);
    }
    block
}

fn fill_attribute<T: Copy + Sync, Packed: Pod + Send>(
    storage: &mut [Packed],
    first: u32,
    slots: &[u32],
    mesh: &Mesh,
    attribute: Option<&Attribute<T>>,
    pack: impl Fn([Option<T>; 3]) -> Packed + Sync,
) {
    let Some(attribute) = attribute else { return };
    storage[first as usize..].par_iter_mut().zip(slots).with_min_len(GRAIN).for_each(
        |(stored, &triangle)| {
            if triangle != NONE {
                *stored = pack(turned(
                    mesh.corner_values(attribute, triangle as usize),
                    mesh.vertices(triangle as usize),
                ));
            }
        },
    );
}

fn pack_normals(normals: [Option<Vec3>; 3]) -> [u32; 3] {
    let pack = |normal: Vec3| {
        let unit = Some(normal / normal.abs().element_sum()).filter(|unit| unit.is_finite())?;
        let folded = if unit.z < 0.0 { (1.0 - unit.yx().abs()).copysign(unit.xy()) } else { unit.xy() };
        let [x, y] =
            (folded * NORMAL_SCALE).to_array().map(|x| u32::from((x + 0.5f32.copysign(x)) as i16 as u16));
        Some(x | y << 16)
    };
    match normals.map(|normal| normal.and_then(pack)) {
        [Some(a), Some(b), Some(c)] => [a, b, c],
        _ => [FLAT; 3],
    }
}

fn pack_color(color: Vec3) -> u32 {
    let [r, g, b] =
        color.to_array().map(|channel| (channel.sqrt() * ((1 << COLOR_BITS) - 1) as f32 + 0.5) as u32);
    r | g << COLOR_BITS | b << (2 * COLOR_BITS)
}
