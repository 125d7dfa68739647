//! Gradient noise (Perlin 2002), with a hash in place of his table.

use crate::in_lanes;
use crate::sampler::hash;
use crate::simd::{Float, Lanes, Vector};

/// From about −1 to 1, and 0 at whole coordinates.
#[inline(always)]
fn noise<L: Lanes>(point: Vector<L>) -> Float<L> {
    let cell = point.min(2e6).max(-2e6).floor();
    let within = (point - cell).within(Vector::splat(point.lanes(), [1.0; 3]));
    let cubes = within * within * within;
    let blend = cubes * (within * (within * 6.0).plus(-15.0)).plus(10.0);
    let [x, y, z] = [cell.x.to_integer(), cell.y.to_integer(), cell.z.to_integer()];
    let mut sum = point.x.like(0.0);
    for corner in 0..8u32 {
        let [i, j, k] = [corner & 1, corner >> 1 & 1, corner >> 2];
        let bits = hash(((x + i) * 0x8da6_b343) ^ ((y + j) * 0xd816_3841) ^ ((z + k) * 0xcb1a_b31f));
        let side = Vector::splat(point.lanes(), [i as f32, j as f32, k as f32]);
        let (offset, weights) = (within - side, (blend + side).plus(-1.0).abs());
        // Along one of the twelve edges of a cube.
        let axis = ((bits & 0xffff) * 3) >> 16;
        let (a, b) = (axis.eq(0).select(offset.y, offset.x), axis.eq(2).select(offset.y, offset.z));
        let slope = a.flip_by(bits.as_float()) + b.flip_by((bits << 1).as_float());
        sum = slope.mul_add(weights.x * weights.y * weights.z, sum);
    }
    sum
}

/// The sum of `octaves` of it, each twice as fine as the last and `gain` times as strong. Turbulence sums their
/// magnitudes.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn fbm<L: Lanes>(&point: &Vector<L>, octaves: u32, gain: f32, is_turbulence: bool) -> Float<L> {
    in_lanes!(point.lanes(), {
        let (mut sum, mut frequency, mut strength) = (point.x.like(0.0), 1.0, 1.0);
        for _ in 0..octaves {
            let value = noise(point * frequency);
            sum = if is_turbulence { value.abs() } else { value }.mul_add(strength, sum);
            // Just short of 2, so that the octaves' zeros do not line up.
            (frequency, strength) = (frequency * 1.99, strength * gain);
        }
        sum
    })
}
