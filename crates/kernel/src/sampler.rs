//! The numbers that a sample draws: a pure function of the pixel, the sample's index and the seed.

use crate::math::ROUNDER;
use crate::simd::{Float, Lanes, Mask, Uint};

/// The centre of cell `sample` of a `side` × `side` grid.
#[inline(always)]
pub fn grid<L: Lanes>(sample: Uint<L>, side: f32) -> [Float<L>; 2] {
    let (middle, cell) = (sample.signed_to_float() + 0.5, side.recip());
    let row = middle.mul_add(cell, -0.5) + ROUNDER - ROUNDER;
    [row.mul_add(-side, middle) * cell, (row + 0.5) * cell]
}

/// What tells a pixel's samples from those of other pixels and seeds.
#[inline(always)]
pub fn pixel_key<L: Lanes>(x: Uint<L>, y: Uint<L>, seed: u32) -> Uint<L> {
    hash(hash(x | y << 16) ^ seed)
}

/// The first two Sobol dimensions, Owen-scrambled by hashing (Burley 2020). `sample` is below 2¹⁶.
#[inline(always)]
pub fn sobol<L: Lanes>(sample: Uint<L>, key: Uint<L>) -> [Float<L>; 2] {
    // With the digits reversed, the first dimension is the index itself. The second multiplies it by
    // Pascal's triangle modulo 2, which factors into one step for each bit of a digit's position.
    let mut second = sample;
    second = second ^ ((second >> 1) & 0x5555);
    second = second ^ ((second >> 2) & 0x3333);
    second = second ^ ((second >> 4) & 0x0f0f);
    second = second ^ (second >> 8);
    [fraction(scramble(sample, key)), fraction(scramble(second, hash(key + 1)))]
}

/// What a pair of numbers is drawn for. A new one goes at the end, and changes no other's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Lens,
    Bsdf,
    /// The point on a light.
    Light,
    /// Which emitter; and whether the path goes on.
    LightChoice,
    /// Whether glass reflects or refracts.
    Fresnel,
    RayAlpha,
    ShadowAlpha,
    Time,
    Wavelength,
    /// Which photon.
    Photon,
    /// Whether photons are looked for.
    PhotonRoulette,
    /// Where a glossy shadow catcher sends a ray.
    Floor,
    /// How far a ray gets in a medium, and which channel decides that.
    Flight,
    /// For a shadow ray through a grid.
    Transmittance,
    /// The lamp that is sampled along a ray in fog, and the point of the ray.
    Segment,
    /// The point on that lamp.
    SegmentLight,
    Subsurface,
    /// Which material of a mix.
    Mix,
}

/// One sample in each lane, from which any number of pairs can be drawn.
#[derive(Clone, Copy)]
pub struct Sampler<L: Lanes> {
    pub key: Uint<L>,
    /// The sample's index, with its 16 bits reversed.
    pub reversed: Uint<L>,
}

impl<L: Lanes> Sampler<L> {
    #[inline(always)]
    pub fn new(sample: Uint<L>, key: Uint<L>) -> Self {
        Self { key, reversed: sample.reverse_bits() >> 16 }
    }

    /// The sampler for a path's vertex at `depth`, whose dimensions are apart from those of every other.
    #[inline(always)]
    pub fn at_depth(self, depth: Uint<L>) -> Self {
        Self { key: self.key + depth * DEPTH_STEP, ..self }
    }

    /// Each pair is stratified over a pixel's samples, which it takes in an order of its own.
    #[inline(always)]
    pub fn get_2d(self, dimension: Dimension) -> [Float<L>; 2] {
        let key = hash(self.key + (dimension as u32 + 2).wrapping_mul(GOLDEN));
        sobol(scramble(self.reversed, key).reverse_bits() >> 16, hash(key))
    }

    #[inline(always)]
    pub fn get_1d(self, dimension: Dimension) -> Float<L> {
        self.get_2d(dimension)[0]
    }

    /// For a walk of any length. Each `turn` gets other numbers.
    #[inline(always)]
    pub fn stream(self, dimension: Dimension, turn: u32) -> Random<L> {
        let key = hash(self.key + (dimension as u32 + 2).wrapping_mul(GOLDEN));
        Random(hash(hash(key ^ self.reversed) + turn))
    }
}

/// Numbers that are independent, and not stratified.
#[derive(Clone, Copy)]
pub struct Random<L: Lanes>(Uint<L>);

impl<L: Lanes> Random<L> {
    /// The lanes outside `mask` keep their place, so that no lane's numbers depend on its neighbours.
    #[inline(always)]
    pub fn draw(&mut self, mask: Mask<L>) -> Float<L> {
        self.0 = mask.select_uint(self.0 + GOLDEN, self.0);
        (hash(self.0) >> 8).signed_to_float() * (1.0 / (1 << 24) as f32)
    }
}

/// 2³² over the golden ratio. It is odd, so its multiples are all different.
pub const GOLDEN: u32 = 0x9e37_79b9;
/// Room for 2¹⁶ dimensions at each depth.
const DEPTH_STEP: u32 = GOLDEN << 16;

/// Flips each digit by a function of the digits before it, which here are the lower bits. The construction is
/// that of Laine and Karras (2011), with Vegdahl's (2021) keyed multiplier and constants.
#[inline(always)]
fn scramble<L: Lanes>(reversed_digits: Uint<L>, key: Uint<L>) -> Uint<L> {
    let x = ((reversed_digits ^ (reversed_digits * 0x3d20_adea)) + key) * (key >> 16 | 1);
    let x = x ^ (x * 0x0552_6c56);
    x ^ (x * 0x53a2_2864)
}

#[inline(always)]
fn fraction<L: Lanes>(reversed_digits: Uint<L>) -> Float<L> {
    (reversed_digits.reverse_bits() >> 8).signed_to_float() * (1.0 / (1 << 24) as f32)
}

/// Stretches the part of the unit interval from `start`, `length` long, over all of it, so that a number that
/// has made a choice can be used again.
#[inline(always)]
pub fn remap<L: Lanes>(u: Float<L>, start: Float<L>, length: Float<L>) -> Float<L> {
    ((u - start) / length.max(f32::MIN_POSITIVE)).max(0.0).min(1.0 - f32::EPSILON / 2.0)
}

/// The finaliser of MurmurHash3.
#[inline(always)]
pub fn hash<L: Lanes>(x: Uint<L>) -> Uint<L> {
    let x = (x ^ (x >> 16)) * 0x85eb_ca6b;
    let x = (x ^ (x >> 13)) * 0xc2b2_ae35;
    x ^ (x >> 16)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::vec::Vec;

    use super::*;
    use crate::simd::{WithLanes, on_every_lane_type};

    #[derive(Clone, Copy)]
    struct Check;

    impl WithLanes for Check {
        type Output = ();

        fn run<L: Lanes>(self, lanes: L) {
            let uint = |value| Uint::splat(lanes, value);
            for (bits, shuffled) in
                [0, 1, 4, 9, 12].into_iter().flat_map(|bits| [(bits, false), (bits, true)])
            {
                let key = pixel_key(uint(bits), uint(7), 3);
                let pair = |i| {
                    if shuffled {
                        Sampler::new(i, key).at_depth(uint(2)).get_2d(Dimension::Bsdf)
                    } else {
                        sobol(i, key)
                    }
                };
                let point = |i| pair(uint(i)).map(|x| x.lane(0));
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
