//! Where in its pixel a sample lies: a pure function of the pixel, the sample's index and the seed.

use crate::simd::{Float, Lanes, Uint};

/// The centre of cell `sample` of a `side` × `side` grid.
#[inline(always)]
pub fn grid<L: Lanes>(sample: Uint<L>, side: f32) -> [Float<L>; 2] {
    // Adding this and taking it off again rounds to the nearest integer.
    const ROUNDER: f32 = (3 << 22) as f32;
    let (middle, cell) = (sample.signed_to_float() + 0.5, side.recip());
    let row = middle.mul_add(cell, -0.5) + ROUNDER - ROUNDER;
    [row.mul_add(-side, middle) * cell, (row + 0.5) * cell]
}

/// The first two Sobol dimensions, Owen-scrambled by hashing (Burley 2020). `sample` is below 2¹⁶.
#[inline(always)]
pub fn sobol<L: Lanes>(sample: Uint<L>, x: Uint<L>, y: Uint<L>, seed: u32) -> [Float<L>; 2] {
    let pixel = hash(hash(x | y << 16) ^ seed);
    // With the digits reversed, the first dimension is the index itself. The second multiplies it by
    // Pascal's triangle modulo 2, which factors into one step for each bit of a digit's position.
    let mut second = sample;
    second = second ^ ((second >> 1) & 0x5555);
    second = second ^ ((second >> 2) & 0x3333);
    second = second ^ ((second >> 4) & 0x0f0f);
    second = second ^ (second >> 8);
    [scramble(sample, pixel), scramble(second, hash(pixel + 1))]
}

/// Flips each digit by a function of the digits before it, which here are the lower bits.
#[inline(always)]
fn scramble<L: Lanes>(reversed_digits: Uint<L>, key: Uint<L>) -> Float<L> {
    // The multipliers are those of Laine and Karras (2011).
    let mut x = reversed_digits + key;
    for multiplier in [0x6c50_b47c, 0xb82f_1e52, 0xc7af_e638, 0x8d22_f6e6] {
        x = x ^ (x * multiplier);
    }
    (x.reverse_bits() >> 8).signed_to_float() * (1.0 / (1 << 24) as f32)
}

/// The finaliser of MurmurHash3.
#[inline(always)]
fn hash<L: Lanes>(x: Uint<L>) -> Uint<L> {
    let x = (x ^ (x >> 16)) * 0x85eb_ca6b;
    let x = (x ^ (x >> 13)) * 0xc2b2_ae35;
    x ^ (x >> 16)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::simd::{WithLanes, on_every_lane_type};

    #[derive(Clone, Copy)]
    struct Check;

    impl WithLanes for Check {
        type Output = ();

        fn run<L: Lanes>(self, lanes: L) {
            let uint = |value| Uint::splat(lanes, value);
            for bits in [0, 1, 4, 9, 12] {
                let point = |i| sobol(uint(i), uint(bits), uint(7), 3).map(|x| x.lane(0));
                let points: Vec<_> = (0..1 << bits).map(point).collect();
                // One point in every cell, for every way to cut the square into that many equal cells.
                for x_bits in 0..=bits {
                    let cell = |&[x, y]: &[f32; 2]| {
                        [x * (1 << x_bits) as f32, y * (1 << (bits - x_bits)) as f32].map(|x| x as u32)
                    };
                    assert_eq!(points.iter().map(cell).collect::<HashSet<_>>().len(), points.len());
                }
            }
            for (side, i) in
                [1, 2, 3, 7, 255, 256].into_iter().flat_map(|side| (0..side * side).map(move |i| (side, i)))
            {
                let [x, y] = grid(uint(i), side as f32).map(|x| x.lane(0) * side as f32 - 0.5);
                assert!(
                    (x - (i % side) as f32).abs() < 1e-3 && (y - (i / side) as f32).abs() < 1e-3,
                    "{i} of {side}²"
                );
            }
        }
    }

    #[test]
    fn samples_are_stratified() {
        on_every_lane_type(Check);
    }
}
