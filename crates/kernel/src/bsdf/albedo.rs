//! Reads the tables of `layout::albedo`.

use crate::array::Array;
use crate::in_lanes;
use crate::layout::albedo::{ANISOTROPIC, SIDE, STEPS};
use crate::math::ROUNDER;
use crate::simd::{Float, Lanes, Mask, Uint, Vector};

/// The entry before `position`, which runs from 0 to 1 over `count` of them, and the weight of the next.
#[inline(always)]
fn cell<L: Lanes>(position: Float<L>, count: u32) -> (Uint<L>, Float<L>) {
    // The comparison also catches NaN.
    let scaled = position.only(position.gt(0.0)).min(1.0) * (count - 1) as f32;
    let rounded = (scaled - 0.5).max(0.0).min((count - 2) as f32) + ROUNDER;
    (rounded.to_bits() & 0xff, scaled - (rounded - ROUNDER))
}

/// Zero outside `active`.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn look_up<L: Lanes>(
    tables: Array<[f32; 2]>,
    table: Uint<L>,
    cos_o: Float<L>,
    roughness: Float<L>,
    active: Mask<L>,
) -> [Float<L>; 2] {
    in_lanes!(cos_o.lanes(), {
        let ((column, across), (row, down)) = (cell(cos_o.sqrt(), SIDE), cell(roughness, SIDE));
        let firsts = active.select_uint((table * SIDE + row) * SIDE + column, 0).to_array();
        let above: [_; 4] = tables.gather(
            cos_o.lanes(),
            #[inline(always)]
            |lane| firsts[lane],
        );
        let below: [_; 4] = tables.gather(
            cos_o.lanes(),
            #[inline(always)]
            |lane| firsts[lane] + SIDE,
        );
        let mut pair = [across; 2];
        for i in 0..2 {
            let (above, below) = (above[i].lerp(above[i + 2], across), below[i].lerp(below[i + 2], across));
            pair[i] = above.lerp(below, down).only(active);
        }
        pair
    })
}

#[inline(always)]
pub fn anisotropic<L: Lanes>(
    tables: Array<[f32; 2]>,
    wo: Vector<L>,
    roughness: Float<L>,
    strength: Float<L>,
    active: Mask<L>,
) -> [Float<L>; 2] {
    let azimuth = wo.x.abs() * wo.x.mul_add(wo.x, wo.y * wo.y).max(1e-30).recip_sqrt();
    let ((column, across), (row, down)) = (cell(azimuth, STEPS), cell(strength, STEPS));
    let mut sum = [across.like(0.0); 2];
    for corner in 0..4 {
        let table = (row + corner / 2) * STEPS + column + (corner % 2 + ANISOTROPIC);
        let weight = if corner % 2 == 0 { across.complement() } else { across }
            * if corner / 2 == 0 { down.complement() } else { down };
        let [a, b] = look_up(tables, table, wo.z, roughness, active);
        sum = [a.mul_add(weight, sum[0]), b.mul_add(weight, sum[1])];
    }
    sum
}
