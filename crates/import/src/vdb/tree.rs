//! What the trees of the two formats share: a root, nodes of 32³ and of 16³, and leaves of 8³ voxels.

use glam::{DAffine3, IVec3};
use louver_scene::scene::{Field, GridBuilder, Tile, limits};

use super::stream::Checked;

pub const VOXELS: usize = 512;
/// Of the upper and the lower nodes: the children along a side, and the side of each in cells.
pub const LEVELS: [[i32; 2]; 2] = [[32, 16], [16, 1]];
/// The side of a child of the root, in cells.
pub const ROOT_SIDE: i32 = 512;

pub fn is_set(mask: &[u8], index: usize) -> bool {
    mask[index / 8] >> (index % 8) & 1 != 0
}

/// The first cell of a child of the node that starts at `cell`.
pub fn child_cell(cell: IVec3, level: usize, index: usize) -> IVec3 {
    let ([count, side], index) = (LEVELS[level], index as i32);
    cell + IVec3::new(index / (count * count), index / count % count, index % count) * side
}

pub struct Tree {
    /// From its voxels.
    transform: DAffine3,
    /// The size of a voxel, if its values are distances from a surface.
    level_set: Option<f32>,
    pub leaves: Vec<IVec3>,
    tiles: Vec<Tile>,
}

impl Tree {
    pub fn new(transform: DAffine3, is_level_set: bool) -> Self {
        let level_set = is_level_set.then(|| transform.matrix3.determinant().abs().cbrt() as f32);
        Self { transform, level_set, leaves: Vec::new(), tiles: Vec::new() }
    }

    /// A level set is filled with fog.
    fn density(&self, value: f32, is_active: bool) -> f32 {
        match self.level_set {
            Some(voxel) => (0.5 - value / voxel).clamp(0.0, 1.0),
            None if is_active => value,
            None => 0.0,
        }
    }

    pub fn add_tile(&mut self, cell: IVec3, side: i32, value: f32, is_active: bool) -> Checked {
        let value = self.density(value, is_active);
        self.tiles.extend((value > 0.0).then_some(Tile { cell, side, value }));
        limits::check(self.tiles.len(), limits::GRID_CELLS, "tiles in a grid")
    }

    pub fn add_leaf(&mut self, cell: IVec3) -> Checked {
        self.leaves.push(cell);
        limits::check(self.leaves.len() * VOXELS, limits::VOXELS, "stored voxels in a grid")
    }

    /// `next` gives the values of each leaf in turn, and the mask of those that are active.
    pub fn into_field(self, next: &mut dyn FnMut(&mut [f32; VOXELS]) -> Checked<[u8; 64]>) -> Checked<Field> {
        let (mut builder, mut values) = (GridBuilder::new(&self.leaves, &self.tiles)?, [0.0; VOXELS]);
        for &cell in &self.leaves {
            let active = next(&mut values)?;
            for (index, value) in values.iter_mut().enumerate() {
                *value = self.density(*value, is_set(&active, index));
            }
            builder.fill(cell, &values);
        }
        Field::new(builder.finish(), self.transform)
    }
}
