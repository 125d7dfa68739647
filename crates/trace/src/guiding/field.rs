//! What kernels read of the training.

use louver_kernel::data::KernelData;
use louver_kernel::layout::{GUIDING_LOBES, GuidingCell, GuidingLobe, RouletteCell, WIDTH};
use louver_kernel::simd::Simd;
use rayon::prelude::*;

use super::cells::{COUNTS, Cell, KINDS, Ray, Sums};
use super::fit::{self, Sample};
use super::light::Light;
use crate::world::Memory;

/// No ray is worth less than this share of `dark`. It bounds the throughput of paths where training found no light.
const LEAST_WORTH: f32 = 0.2;
/// Out of 255, for emitters that training never saw from a cell.
const LEAST_ROOT_WEIGHT: f32 = 16.0;

pub struct GuidingField {
    tree: Vec<u32>,
    cells: Vec<GuidingCell>,
    lobes: Vec<[GuidingLobe; GUIDING_LOBES]>,
    roulette: Vec<RouletteCell>,
    root_weights: Vec<[u32; 2]>,
    /// As in `KernelParams`.
    pub dark: f32,
}

impl GuidingField {
    /// It runs on the current rayon pool.
    pub fn new(simd: Simd, light: Light) -> Self {
        let sample = |ray: &Ray| Sample {
            origin: ray.origin.into(),
            wi: ray.wi.into(),
            cosine_pdf: ray.weight * ray.pdf,
            light: light.brought_by(ray) / light.dark,
            weight: ray.weight * light.brought_by(ray) / light.dark,
        };
        let fit = |cell: &Cell| fit::fit(simd, &Vec::from_iter(cell.rays.iter().map(sample)));
        let (cells, lobes) = light.cells.par_iter().map(fit).unzip();
        let visibilities = visibilities(&light.cells);
        let roulette =
            (0..light.cells.len()).map(|cell| roulette(&light, cell, &visibilities[cell])).collect();
        let root_weights = visibilities.iter().map(root_weights).collect();
        Self { tree: light.tree.entries, cells, lobes, roulette, root_weights, dark: light.dark }
    }

    pub fn added_to<'a>(&'a self, data: KernelData<'a>, memory: &mut impl Memory<'a>) -> KernelData<'a> {
        KernelData {
            guiding_tree: memory.place(&self.tree),
            guiding_cells: memory.place(&self.cells),
            guiding_lobes: memory.place(self.lobes.as_flattened()),
            roulette_cells: memory.place(&self.roulette),
            root_weights: memory.place(&self.root_weights),
            ..data
        }
    }
}

fn roulette(light: &Light, cell: usize, visibilities: &[f32; COUNTS]) -> RouletteCell {
    // The root of the mean square would be best (Rath et al. 2022), but a few rays decide it. The mean steadies it.
    let worth = |sweep: usize| {
        let moments = light.indirect[sweep][cell];
        (moments.mean * moments.mean_square.sqrt()).sqrt().max(LEAST_WORTH * light.dark)
    };
    // Direct light may fall on a part of the cell only, and the rest must not be neglected.
    let indirect = light.all_indirect(cell);
    RouletteCell {
        worths: [0, 1, 2, light.indirect.len() - 1].map(worth),
        radiance: indirect + light.direct[cell].min(indirect),
        visibilities: std::array::from_fn(|kind| visibilities[kind].sqrt()),
    }
}

/// The share of each cell's shadow rays that arrive. The cells next to it in the tree count as two more rays.
fn visibilities(cells: &[Cell]) -> Vec<[f32; COUNTS]> {
    const NEIGHBOURS: usize = 4;
    let own = |index: usize| {
        let (own, mut around) = (&cells[index].sums, Sums::default());
        let near = index.saturating_sub(NEIGHBOURS)..cells.len().min(index + NEIGHBOURS + 1);
        cells[near].iter().for_each(|cell| around.add(&cell.sums));
        std::array::from_fn(|kind| {
            let prior = (around.arrived[kind] as f32 + 0.5) / (around.tried[kind] as f32 + 0.5);
            (own.arrived[kind] as f32 + 2.0 * prior) / (own.tried[kind] as f32 + 2.0)
        })
    };
    (0..cells.len()).map(own).collect()
}

/// The root of its visibility is the weight of least variance for a light that is either seen or not.
fn root_weights(visibilities: &[f32; COUNTS]) -> [u32; 2] {
    let weight = |slot: usize| (255.0 * visibilities[KINDS + slot].sqrt()).max(LEAST_ROOT_WEIGHT) as u8;
    bytemuck::cast::<[u8; WIDTH], [[u8; 4]; 2]>(std::array::from_fn(weight)).map(u32::from_le_bytes)
}
