//! Sparse grids of densities, laid out as kernels read them.
//!
//! Space is cut into cells of 8³ voxels. The words of a grid are an entry for each cell, and then a brick of 9³ values
//! for each cell that is not uniform. A value is a float of 16 bits with no sign, good to one part in 2,000. Everywhere,
//! z runs fastest.

use std::fmt;

use glam::{DVec3, IVec3, UVec3};

use super::limits;
use crate::math::Bounds;
use crate::storage::Storage;

const CELL: usize = 8;
const SIDE: usize = CELL + 1;
const BRICK_WORDS: usize = (SIDE * SIDE * SIDE).div_ceil(2);
/// In an entry: its low bits are the value of the whole cell, and not the index of a brick.
const UNIFORM: u32 = 1 << 31;
/// While a grid is built: the cell has voxels of its own, or only its neighbours' reach into it.
const LEAF: u32 = 1 << 30;
const FRINGE: u32 = 1 << 29;
const FURTHEST_CELL: i32 = 1 << 27;
/// The exponent of the least value, which is 2⁻³², above ten bits of fraction.
const BIAS: u32 = 95 << 10;

/// Its voxels have whole coordinates, from 0 on.
pub struct Grid {
    pub cells: UVec3,
    words: Storage<u32>,
    /// The greatest value in each cell.
    peaks: Vec<u16>,
    /// Where it is not zero.
    pub bounds: Bounds,
    /// The coordinates that its first voxel was given by.
    pub first: IVec3,
}

/// A cube of cells that have one value.
#[derive(Clone, Copy)]
pub struct Tile {
    pub cell: IVec3,
    pub side: i32,
    pub value: f32,
}

/// Takes the voxels of a [`Grid`] cell by cell, so that no second copy of them is ever whole.
pub struct GridBuilder {
    grid: Grid,
    /// The value of each cell that is no leaf.
    fills: Vec<u16>,
}

/// What is negative, or not a number, is zero.
fn encode(value: f32) -> u16 {
    let bits = if value > 0.0 { value.min(f32::MAX).to_bits() } else { 0 };
    ((bits + (1 << 12)) >> 13).saturating_sub(BIAS).min(u16::MAX.into()) as u16
}

fn decode(value: u16) -> f32 {
    if value == 0 { 0.0 } else { f32::from_bits((u32::from(value) + BIAS) << 13) }
}

/// The points from `least` on, up to but not with `end`.
fn points_between(least: IVec3, end: IVec3) -> impl Iterator<Item = IVec3> {
    let rows = (least.x..end.x).flat_map(move |x| (least.y..end.y).map(move |y| (x, y)));
    rows.flat_map(move |(x, y)| (least.z..end.z).map(move |z| IVec3::new(x, y, z)))
}

impl Grid {
    /// `value` is asked for each voxel of a box of this `size`.
    pub fn dense(size: [usize; 3], value: &dyn Fn([usize; 3]) -> f32) -> Result<Self, String> {
        let cells = size.map(|side| side.div_ceil(CELL));
        check_cells(cells.map(|side| side as u64))?;
        let voxels_of = |cell: IVec3| {
            let (first, mut voxels) =
                (cell.to_array().map(|at| at as usize * CELL), [0.0; CELL * CELL * CELL]);
            for (index, voxel) in voxels.iter_mut().enumerate() {
                let at = [
                    first[0] + index / (CELL * CELL),
                    first[1] + index / CELL % CELL,
                    first[2] + index % CELL,
                ];
                *voxel = if at[0] < size[0] && at[1] < size[1] && at[2] < size[2] { value(at) } else { 0.0 };
            }
            voxels
        };
        let all = points_between(IVec3::ZERO, cells.map(|side| side as i32).into());
        let leaves: Vec<_> = all.filter(|&cell| voxels_of(cell).iter().any(|&voxel| voxel > 0.0)).collect();
        let mut builder = GridBuilder::new(&leaves, &[])?;
        leaves.into_iter().for_each(|cell| builder.fill(cell, &voxels_of(cell)));
        Ok(builder.finish())
    }

    pub fn words(&self) -> &[[u8; 4]] {
        bytemuck::cast_slice(&self.words)
    }

    /// Of each cell.
    pub fn peaks(&self) -> impl Iterator<Item = f32> {
        self.peaks.iter().copied().map(decode)
    }

    pub fn peak(&self) -> f32 {
        decode(self.peaks.iter().copied().max().unwrap_or(0))
    }

    /// Of its values and of their squares, over all voxels.
    pub fn sums(&self) -> [f64; 2] {
        let mut sums = [0.0; 2];
        let mut add = |value: u16, count: f64| {
            let value = f64::from(decode(value));
            sums = [sums[0] + value * count, sums[1] + value * value * count];
        };
        for &entry in &self.words[..self.peaks.len()] {
            if entry & UNIFORM != 0 {
                add(entry as u16, (CELL * CELL * CELL) as f64);
            } else {
                // A seventh of them is enough.
                self.brick(entry).iter().step_by(7).for_each(|&value| add(value, 512.0 / 105.0));
            }
        }
        sums
    }

    fn index(&self, cell: IVec3) -> usize {
        let UVec3 { x, y, z } = cell.as_uvec3();
        ((x * self.cells.y + y) * self.cells.z + z) as usize
    }

    fn brick(&self, entry: u32) -> &[u16] {
        let first = self.peaks.len() + (entry % FRINGE) as usize * BRICK_WORDS;
        bytemuck::cast_slice(&self.words[first..][..BRICK_WORDS])
    }

    fn brick_mut(&mut self, entry: u32) -> &mut [u16] {
        let first = self.peaks.len() + (entry % FRINGE) as usize * BRICK_WORDS;
        bytemuck::cast_slice_mut(&mut self.words[first..][..BRICK_WORDS])
    }
}

fn check_cells(cells: [u64; 3]) -> Result<(), String> {
    let (count, side) = (cells.into_iter().fold(1, u64::saturating_mul), limits::GRID_SIDE / CELL);
    if count > limits::GRID_CELLS as u64 || cells.into_iter().any(|own| own > side as u64) {
        let ([x, y, z], most) =
            (cells.map(|side| side.saturating_mul(CELL as u64)), limits::GRID_CELLS * CELL.pow(3));
        let side = limits::GRID_SIDE;
        return Err(format!(
            "the grid spans {x}x{y}x{z} voxels, past the limit of {side} a side and {most} in all"
        ));
    }
    Ok(())
}

impl GridBuilder {
    /// `leaves` are the cells that will be filled. Fails past the limits.
    pub fn new(leaves: &[IVec3], tiles: &[Tile]) -> Result<Self, String> {
        let tiles = || tiles.iter().filter(|tile| encode(tile.value) > 0);
        let boxes = leaves.iter().map(|&cell| (cell, 1)).chain(tiles().map(|tile| (tile.cell, tile.side)));
        let (least, end) = boxes
            .map(|(cell, side)| (cell, cell + side))
            .reduce(|(a, b), (least, end)| (a.min(least), b.max(end)))
            .unwrap_or_default();
        if least.abs().max(end.abs()).max_element() > FURTHEST_CELL {
            return Err(format!("the grid's voxels lie past the limit of ±{}", FURTHEST_CELL * CELL as i32));
        }
        // A value fades in over the voxel before it.
        let least = least - 1;
        check_cells((end - least).to_array().map(|side| side as u64))?;
        let cells = (end - least).as_uvec3();
        let count = cells.element_product() as usize;
        let covered = tiles().map(|tile| (tile.side as usize).pow(3)).sum();
        limits::check(covered, limits::GRID_CELLS, "cells in a grid's tiles")?;
        let mut grid = Grid {
            cells,
            words: Storage::zeroed(0).map_err(|error| error.to_string())?,
            peaks: vec![0; count],
            bounds: Bounds::EMPTY,
            first: least * CELL as i32,
        };

        let (mut fills, mut entries) = (vec![0; count], vec![0; count]);
        for tile in tiles() {
            let cells = points_between(tile.cell - least, tile.cell - least + tile.side);
            cells.for_each(|cell| fills[grid.index(cell)] = encode(tile.value));
        }
        leaves.iter().for_each(|&cell| entries[grid.index(cell - least)] = LEAF);
        let mut bricks = 0;
        for (index, cell) in points_between(IVec3::ZERO, cells.as_ivec3()).enumerate() {
            let differs = |other: IVec3| match other.as_uvec3().cmplt(cells).all().then(|| grid.index(other))
            {
                Some(other) => entries[other] & LEAF != 0 || fills[other] != fills[index],
                None => fills[index] != 0,
            };
            if points_between(cell, cell + 2).any(differs) {
                entries[index] = entries[index].max(FRINGE) | bricks;
                bricks += 1;
            } else {
                entries[index] = UNIFORM | u32::from(fills[index]);
            }
        }
        limits::check(bricks as usize * CELL.pow(3), limits::VOXELS, "stored voxels in a grid")?;
        // A look-up reads one word past its brick.
        grid.words =
            Storage::zeroed(count + bricks as usize * BRICK_WORDS + 1).map_err(|error| error.to_string())?;
        grid.words[..count].copy_from_slice(&entries);
        Ok(Self { grid, fills })
    }

    /// One of the leaves.
    pub fn fill(&mut self, cell: IVec3, voxels: &[f32; CELL * CELL * CELL]) {
        let entry = self.grid.words[self.grid.index(cell - self.grid.first / CELL as i32)];
        let brick = self.grid.brick_mut(entry);
        for (index, row) in voxels.as_chunks::<CELL>().0.iter().enumerate() {
            brick[(index / CELL * SIDE + index % CELL) * SIDE..][..CELL].copy_from_slice(&row.map(encode));
        }
    }

    pub fn finish(self) -> Grid {
        let Self { mut grid, fills } = self;
        let (mut least, mut most) = (IVec3::MAX, IVec3::MIN);
        // Each cell reads only those after it, whose entries still say whether they are leaves.
        for (index, cell) in points_between(IVec3::ZERO, grid.cells.as_ivec3()).enumerate() {
            let (entry, corner) = (grid.words[index], cell * CELL as i32);
            if entry & UNIFORM != 0 {
                grid.peaks[index] = entry as u16;
                if entry != UNIFORM {
                    (least, most) = (least.min(corner), most.max(corner + CELL as i32));
                }
                continue;
            }
            let mut brick = [0; 2 * BRICK_WORDS];
            for step in points_between(IVec3::ZERO, IVec3::splat(2)) {
                let other = (cell + step).as_uvec3().cmplt(grid.cells).all().then(|| grid.index(cell + step));
                let leaf =
                    other.map(|other| grid.words[other]).filter(|entry| entry & (UNIFORM | LEAF) == LEAF);
                let (source, fill) =
                    (leaf.map(|entry| grid.brick(entry)), other.map_or(0, |other| fills[other]));
                let [first, count] = [step * CELL as i32, CELL as i32 - step * (CELL as i32 - 1)]
                    .map(|vector| vector.to_array().map(|value| value as usize));
                for (x, y) in (0..count[0]).flat_map(|x| (0..count[1]).map(move |y| (x, y))) {
                    let row =
                        &mut brick[((first[0] + x) * SIDE + first[1] + y) * SIDE + first[2]..][..count[2]];
                    match source {
                        Some(source) => row.copy_from_slice(&source[(x * SIDE + y) * SIDE..][..count[2]]),
                        None => row.fill(fill),
                    }
                }
            }
            if !(corner.cmpge(least).all() && (corner + CELL as i32).cmple(most).all()) {
                let voxels =
                    points_between(corner, corner + SIDE as i32).zip(brick).filter(|&(_, value)| value > 0);
                voxels.for_each(|(voxel, _)| (least, most) = (least.min(voxel), most.max(voxel)));
            }
            grid.peaks[index] = brick.into_iter().max().unwrap_or(0);
            grid.brick_mut(entry).copy_from_slice(&brick);
            grid.words[index] = entry % FRINGE;
        }
        if least.cmple(most).all() {
            grid.bounds = Bounds { min: least.as_dvec3() - DVec3::ONE, max: most.as_dvec3() + DVec3::ONE };
        }
        grid
    }
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a grid of {} cells", self.cells)
    }
}
