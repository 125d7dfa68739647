//! Lays the triangles of each BLAS and their attributes out in the order of the leaves.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use glam::{Vec3, Vec3Swizzles, Vec4};
use louver_kernel::layout::{COLOR_BITS, FLAT, NORMAL_SCALE, TriangleBlock, feature};
use louver_kernel::math::NONE;
use louver_scene::error::Result;
use louver_scene::storage::Storage;
use rayon::prelude::*;

use super::blas::{Blas, Origin, Part, Triangle};
use super::bvhs::{BuiltBvh, build_bvhs};
use super::cache::Cache;
use crate::bvh::{Bvh, LEAF_SIZE, Node};

/// The least work, in leaves or triangles, that is worth handing to another thread.
pub const GRAIN: usize = 1 << 10;
/// The leaves whose vertices are fetched together.
const AHEAD: usize = 32;

/// The BVHs and triangles of all meshes.
pub struct Triangles {
    pub nodes: Storage<Node>,
    pub blocks: Storage<TriangleBlock>,
    /// For each slot, as ray queries report it.
    pub origins: Storage<Origin>,
    /// Packed, for the corners of each slot; as are the tangents and colours.
    pub normals: Storage<[u32; 3]>,
    pub tangents: Storage<[u32; 3]>,
    pub colors: Storage<[u32; 3]>,
    /// Both sets.
    pub uvs: Storage<[[f32; 2]; 3]>,
    /// The three corners' are packed as one colour.
    pub alphas: Storage<u32>,
    /// And the diagonals.
    pub ids: Storage<u32>,
}

/// Where a BLAS starts in each array of [`Triangles`]. An attribute that it lacks is `NONE`.
#[derive(Clone)]
pub struct MeshPlace {
    pub root: u32,
    pub slots: Range<u32>,
    pub normals: u32,
    pub tangents: u32,
    pub colors: u32,
    pub uvs: u32,
    pub second_uvs: u32,
    pub alphas: u32,
    pub ids: u32,
    pub diagonals: u32,
}

impl Triangles {
    pub fn build(blases: &[Blas], cache: Option<&mut Cache>) -> Result<(Arc<Self>, Vec<MeshPlace>)> {
        let Some(cache) = cache else { return Self::lay_out(blases, build_bvhs(blases, |_| None)?) };
        let contents: Vec<_> = blases.iter().map(Blas::contents).collect();
        if let Some((_, triangles, places)) = cache.triangles.as_ref().filter(|kept| kept.0 == contents) {
            return Ok((triangles.clone(), places.clone()));
        }
        cache.triangles = None;
        let bvhs = build_bvhs(blases, |blas| cache.bvhs.get(&blas.shape()).cloned())?;
        cache.bvhs = blases.iter().map(Blas::shape).zip(bvhs.iter().cloned()).collect();
        let (triangles, places) = Self::lay_out(blases, bvhs)?;
        cache.triangles = Some((contents, triangles.clone(), places.clone()));
        Ok((triangles, places))
    }

    fn lay_out(blases: &[Blas], bvhs: Vec<Arc<BuiltBvh>>) -> Result<(Arc<Self>, Vec<MeshPlace>)> {
        let [mut nodes, mut slots, mut normals, mut tangents, mut colors, mut uvs, mut alphas, mut ids] =
            [0; 8];
        let place = |(blas, built): (&Blas, &Arc<BuiltBvh>)| {
            let bvh = &built.bvh;
            let count = bvh.leaves.len() * LEAF_SIZE;
            let take = |end: &mut usize, length: usize| std::mem::replace(end, *end + length) as u32;
            let take_if = |end: &mut usize, has: fn(&Part) -> bool| {
                if blas.parts.iter().any(has) { take(end, count) } else { NONE }
            };
            MeshPlace {
                root: take(&mut nodes, bvh.nodes.len()),
                slots: take(&mut slots, count)..slots as u32,
                normals: take_if(&mut normals, |part| part.mesh.normals.is_some()),
                tangents: take_if(&mut tangents, |part| part.needs & feature::TANGENTS != 0),
                colors: take_if(&mut colors, |part| part.colors().is_some()),
                uvs: take_if(&mut uvs, |part| part.needs & feature::TEXTURED != 0 && part.mesh.uvs.is_some()),
                second_uvs: take_if(&mut uvs, |part| {
                    part.needs & feature::TEXTURED != 0 && part.mesh.second_uvs.is_some()
                }),
                alphas: take_if(&mut alphas, |part| {
                    part.needs & feature::ALPHA_TEST != 0 && part.alphas().is_some()
                }),
                ids: take_if(&mut ids, |part| part.id != 0),
                diagonals: take_if(&mut ids, |part| {
                    part.needs & feature::WIREFRAME != 0 && !part.mesh.diagonals.is_empty()
                }),
            }
        };
        let places: Vec<_> = blases.iter().zip(&bvhs).map(place).collect();
        let mut triangles = Self {
            nodes: Storage::zeroed(nodes)?,
            blocks: Storage::zeroed(slots / LEAF_SIZE)?,
            origins: Storage::zeroed(slots)?,
            normals: Storage::zeroed(normals)?,
            tangents: Storage::zeroed(tangents)?,
            colors: Storage::zeroed(colors)?,
            uvs: Storage::zeroed(uvs)?,
            alphas: Storage::zeroed(alphas)?,
            ids: Storage::zeroed(ids)?,
        };
        for ((blas, built), place) in blases.iter().zip(bvhs).zip(&places) {
            triangles.fill(blas, Arc::unwrap_or_clone(built).bvh, place);
        }
        Ok((triangles.into(), places))
    }

    fn fill(&mut self, blas: &Blas, Bvh { nodes, leaves }: Bvh, place: &MeshPlace) {
        let first_block = place.slots.start / LEAF_SIZE as u32;
        // The nodes are freed here, before the larger arrays are touched, which lowers the peak.
        let stored = self.nodes[place.root as usize..].par_iter_mut().zip(nodes).with_min_len(GRAIN);
        stored.for_each(|(stored, node)| *stored = node.relocated(place.root, |leaf| first_block + leaf));

        let origins = self.origins[place.slots.start as usize..].as_chunks_mut().0.par_chunks_mut(AHEAD);
        let blocks = self.blocks[first_block as usize..].par_chunks_mut(AHEAD).zip(origins);
        blocks.zip(leaves.par_chunks(AHEAD)).with_min_len(GRAIN / AHEAD).for_each(
            |((blocks, origins), leaves)| {
                blas.fetch_ahead(leaves.as_flattened());
                for ((block, origins), leaf) in blocks.iter_mut().zip(origins).zip(leaves) {
                    *block = block_of(blas, leaf, origins);
                }
            },
        );

        let slots = Slots { blas, numbers: leaves.as_flattened() };
        slots.fill_corners(&mut self.normals, place.normals, |triangle| {
            all_or_flat(triangle.normals().map(|normal| pack_unit(normal?)))
        });
        slots.fill_corners(&mut self.tangents, place.tangents, |triangle| {
            all_or_flat(triangle.tangents().map(pack_tangent))
        });
        slots.fill_corners(&mut self.colors, place.colors, |triangle| {
            triangle.values(triangle.part.colors()).map(|color| pack_color(color.unwrap_or(Vec3::ONE)))
        });
        slots.fill_corners(&mut self.uvs, place.uvs, |triangle| {
            triangle.uvs(triangle.part.mesh.uvs.as_ref()).map(Into::into)
        });
        slots.fill_corners(&mut self.uvs, place.second_uvs, |triangle| {
            triangle.uvs(triangle.part.mesh.second_uvs.as_ref()).map(Into::into)
        });
        slots.fill_corners(&mut self.alphas, place.alphas, |triangle| {
            pack_color(triangle.values(triangle.part.alphas()).map(|alpha| alpha.unwrap_or(1.0)).into())
        });
        slots.fill(&mut self.ids, place.ids, |number| blas.locate(number).0.id);
        slots.fill_corners(&mut self.ids, place.diagonals, |triangle| triangle.diagonals());
    }

    #[inline]
    pub fn vertices_at(&self, slot: u32) -> [Vec3; 3] {
        let (block, lane) = (&self.blocks[slot as usize / LEAF_SIZE], slot as usize % LEAF_SIZE);
        block.vertices.map(|axes| axes.map(|values| values[lane]).into())
    }

    /// `NONE` if `slot` is unused.
    #[inline(always)]
    pub fn material_at(&self, slot: u32) -> u32 {
        self.blocks[slot as usize / LEAF_SIZE].materials[slot as usize % LEAF_SIZE]
    }
}

fn block_of(blas: &Blas, leaf: &[u32; LEAF_SIZE], origins: &mut [Origin; LEAF_SIZE]) -> TriangleBlock {
    let mut block = TriangleBlock::EMPTY;
    for (lane, &number) in leaf.iter().enumerate().filter(|&(_, &number)| number != NONE) {
        let triangle = blas.triangle(number);
        for (stored, vertex) in block.vertices.iter_mut().zip(triangle.vertices) {
            (0..3).for_each(|axis| stored[axis][lane] = vertex[axis]);
        }
        block.materials[lane] = triangle.material();
        origins[lane] = triangle.origin();
    }
    block
}

/// The number of the triangle in each slot, or `NONE`.
struct Slots<'a> {
    blas: &'a Blas<'a>,
    numbers: &'a [u32],
}

impl Slots<'_> {
    fn fill<T: Pod + Send>(&self, storage: &mut [T], first: u32, value: impl Fn(u32) -> T + Sync) {
        if first != NONE {
            let slots = storage[first as usize..].par_iter_mut().zip(self.numbers).with_min_len(GRAIN);
            slots
                .filter(|&(_, &number)| number != NONE)
                .for_each(|(stored, &number)| *stored = value(number));
        }
    }

    fn fill_corners<T: Pod + Send>(
        &self,
        storage: &mut [T],
        first: u32,
        pack: impl Fn(Triangle) -> T + Sync,
    ) {
        self.fill(storage, first, |number| pack(self.blas.triangle(number)));
    }
}

fn all_or_flat(corners: [Option<u32>; 3]) -> [u32; 3] {
    match corners {
        [Some(a), Some(b), Some(c)] => [a, b, c],
        _ => [FLAT; 3],
    }
}

pub fn pack_unit(vector: Vec3) -> Option<u32> {
    let unit = Some(vector / vector.abs().element_sum()).filter(|unit| unit.is_finite())?;
    let folded = if unit.z < 0.0 { (1.0 - unit.yx().abs()).copysign(unit.xy()) } else { unit.xy() };
    let [x, y] =
        (folded * NORMAL_SCALE).to_array().map(|x| u32::from((x + 0.5f32.copysign(x)) as i16 as u16));
    Some(x | y << 16)
}

fn pack_tangent(tangent: Vec4) -> Option<u32> {
    Some(pack_unit(tangent.truncate())? & !1 | u32::from(tangent.w < 0.0))
}

pub fn pack_color(color: Vec3) -> u32 {
    let [r, g, b] =
        color.to_array().map(|channel| (channel.sqrt() * ((1 << COLOR_BITS) - 1) as f32 + 0.5) as u32);
    r | g << COLOR_BITS | b << (2 * COLOR_BITS)
}
