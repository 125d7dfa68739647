//! Reads a sparse grid, whose layout the scene's `Grid` describes.

use crate::array::Array;
use crate::data::KernelData;
use crate::layout::Grid;
use crate::simd::{Float, Lanes, Mask, Uint, Vector, gather};

pub const CELL: u32 = 8;
/// A brick repeats the first voxels of its neighbours, so a look-up reads only one.
pub const SIDE: u32 = CELL + 1;
pub const BRICK_WORDS: u32 = (SIDE * SIDE * SIDE).div_ceil(2);
/// In a cell's entry: its low bits are the value of all of it, and not the index of a brick.
pub const UNIFORM: u32 = 1 << 31;
/// A value is the top 16 bits of a float's fraction and exponent, less this.
pub const BIAS: u32 = 95 << 10;

impl Grid {
    #[inline(always)]
    pub fn to_voxels<L: Lanes>(&self, vector: Vector<L>) -> Vector<L> {
        vector.by_rows(&Vector::splat_rows(vector.lanes(), self.to_voxels))
    }

    #[inline(always)]
    pub fn locate<L: Lanes>(&self, point: Vector<L>) -> Vector<L> {
        self.to_voxels(point - Vector::splat(point.lanes(), self.origin))
    }

    /// In voxels.
    #[inline(always)]
    pub fn size<L: Lanes>(&self, lanes: L) -> Vector<L> {
        Vector::splat(lanes, self.cells.map(|cells| (cells * CELL) as f32))
    }

    /// Trilinear. Beyond its edge, it is as at the edge.
    #[inline(always)]
    pub fn look_up<L: Lanes>(&self, data: &KernelData, point: Vector<L>, active: Mask<L>) -> Float<L> {
        let lanes = point.lanes();
        let (size, words) = (self.size(lanes), *data.pictures.at(self.words));
        let point = point.within(size);
        let voxel = point.floor().within(size.plus(-1.0));
        let [x, y, z] = [voxel.x.to_integer(), voxel.y.to_integer(), voxel.z.to_integer()];
        let shift = CELL.ilog2();
        let cells = (((x >> shift) * self.cells[1] + (y >> shift)) * self.cells[2] + (z >> shift)).to_array();
        let places = (((x & (CELL - 1)) * SIDE + (y & (CELL - 1))) * SIDE + (z & (CELL - 1))).to_array();
        let first_brick = self.cells[0] * self.cells[1] * self.cells[2];
        let pairs = gather(
            lanes,
            active.bits(),
            #[inline(always)]
            |lane| corners(words, cells[lane], first_brick, places[lane]),
        );
        let (share, mut rows) = (point - voxel, pairs);
        for row in &mut rows {
            *row = decode(row.to_bits() & 0xffff).lerp(decode(row.to_bits() >> 16), share.z);
        }
        rows[0].lerp(rows[1], share.y).lerp(rows[2].lerp(rows[3], share.y), share.x)
    }
}

#[inline(always)]
fn decode<L: Lanes>(value: Uint<L>) -> Float<L> {
    ((value + BIAS) << 13).as_float()
}

/// The bits of each are two values that are neighbours along z.
#[inline(always)]
fn corners(words: Array<[u8; 4]>, cell: u32, first_brick: u32, place: u32) -> [f32; 4] {
    let entry = u32::from_ne_bytes(*words.at(cell));
    if entry & UNIFORM != 0 {
        return [f32::from_bits((entry & 0xffff) * 0x1_0001); 4];
    }
    let brick = words.slice(first_brick + entry * BRICK_WORDS, BRICK_WORDS + 1);
    let pair = |step: u32| {
        let at = place + step;
        let both: u64 = bytemuck::cast(brick.run::<2>(at as usize / 2));
        f32::from_bits((both >> (at % 2 * 16)) as u32)
    };
    [pair(0), pair(SIDE), pair(SIDE * SIDE), pair(SIDE * SIDE + SIDE)]
}
