//! Flattens media, and bounds their grids by coarse ones of majorants.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, UVec3, Vec3};
use louver_kernel::layout::{self, Volume, volume};
use louver_kernel::math::{NONE, flag};
use louver_kernel::volume::grid::CELL;
use louver_scene::scene::{Field, Grid, Medium};

use super::objects::rows;
use super::textures::TextureList;

/// A look-up in a grid costs as much as this many steps from block to block.
const LOOK_UP_COST: f64 = 2.0;
/// A block's index is worked out in floats.
const MOST_BLOCKS: u32 = 1 << 22;

/// As in `KernelData`.
#[derive(Default)]
pub struct Volumes {
    pub records: Vec<Volume>,
    pub grids: Vec<layout::Grid>,
    pub majorants: Vec<f32>,
    /// Each has a material for its collisions, in this order.
    pub mean_cosines: Vec<f32>,
    indices: HashMap<usize, u32>,
    /// By the address of a grid, so that its instances share them: the first, and the cells along a block's side.
    blocks: HashMap<usize, (u32, u32)>,
}

impl Volumes {
    /// Returns its index. The materials of collisions start at `first_material`.
    pub fn add(
        &mut self,
        medium: &Arc<Medium>,
        first_material: u32,
        origin: DVec3,
        textures: &mut TextureList,
    ) -> u32 {
        let index = self.records.len() as u32;
        let known = *self.indices.entry(Arc::as_ptr(medium).addr()).or_insert(index);
        if known != index {
            return known;
        }
        let extinction = (medium.scattering + medium.absorption).min(Vec3::splat(1e20));
        let share = |part: Vec3| (part / extinction.max(Vec3::splat(1e-30))).min(Vec3::ONE);
        let mut grid = |field: &Field| self.add_grid(field, extinction.max_element(), origin, textures);
        let density = medium.density.as_ref().map_or(NONE, &mut grid);
        let glow = medium.glow.as_ref().map_or(NONE, |(field, _)| grid(field));
        let (is_uniform, scatters) = (density == NONE, medium.scattering != Vec3::ZERO);
        self.records.push(Volume {
            extinction: extinction.into(),
            albedo: share(medium.scattering).into(),
            emission: (medium.emission * share(medium.absorption)).into(),
            flags: flag(extinction.min_element() < extinction.max_element(), volume::CHROMATIC)
                | flag(medium.is_volume, volume::OVERLAPS)
                | flag(is_uniform && !scatters && !medium.emits(), volume::CLEAR)
                | flag(is_uniform && scatters && !medium.is_volume, volume::FOG),
            material: first_material + index,
            density,
            glow,
            ramp: medium.glow.as_ref().map_or(NONE, |(_, ramp)| textures.add(ramp)),
        });
        self.mean_cosines.push(medium.anisotropy);
        index
    }

    fn add_grid(&mut self, field: &Field, extinction: f32, origin: DVec3, textures: &mut TextureList) -> u32 {
        let Field { grid, transform } = field;
        let (first_majorant, side) = *self.blocks.entry(Arc::as_ptr(grid).addr()).or_insert_with(|| {
            let cell = transform.matrix3.determinant().abs().cbrt() * f64::from(CELL);
            let (side, majorants) = majorants(grid, f64::from(extinction) * cell);
            self.majorants.extend(&majorants);
            ((self.majorants.len() - majorants.len()) as u32, side)
        });
        self.grids.push(layout::Grid {
            to_voxels: rows(transform.matrix3.inverse()),
            origin: (transform.translation - origin).as_vec3().into(),
            cells: grid.cells.into(),
            words: textures.add_grid(grid),
            blocks: grid.cells.to_array().map(|cells| cells.div_ceil(side)),
            block_side: (side * CELL) as f32,
            first_majorant,
        });
        self.grids.len() as u32 - 1
    }
}

/// With the cells along a side of each. Large blocks are quick to cross, and small ones spare null collisions. `depth` is
/// the optical depth of a cell at a density of 1.
fn majorants(grid: &Grid, depth: f64) -> (u32, Vec<f32>) {
    let (mut size, mut side, mut level) = (grid.cells, 1, Vec::from_iter(grid.peaks()));
    let mut best = (f64::INFINITY, 1, Vec::new());
    loop {
        let next_size = (size + 1) / 2;
        let mut next = vec![0.0f32; next_size.element_product() as usize];
        for (&peak, index) in level.iter().zip(0..) {
            let UVec3 { x, y, z } =
                UVec3::new(index / size.z / size.y, index / size.z % size.y, index % size.z) / 2;
            let block = &mut next[((x * next_size.y + y) * next_size.z + z) as usize];
            *block = block.max(peak);
        }
        // For each cell that a ray crosses. One that is thick ends a ray, so it counts no more than that.
        let events = level.iter().map(|&peak| (f64::from(peak) * depth).min(4.0 * f64::from(side)));
        let cost = 1.5 / f64::from(side) + LOOK_UP_COST * events.sum::<f64>() / level.len() as f64;
        if size.element_product() < MOST_BLOCKS && cost < best.0 {
            best = (cost, side, level);
        }
        if size == next_size {
            return (best.1, best.2);
        }
        (size, side, level) = (next_size, 2 * side, next);
    }
}
