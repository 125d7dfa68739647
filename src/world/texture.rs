//! Looks values up in textures, for the kernels and for weighing textured lights.

use bytemuck::Zeroable;
use glam::Vec4;

use super::layout::{Texture, texture};
use super::textures::Textures;
use crate::simd::prefetch;

/// The four texels around a point, from the top left, and the weights of the right and of the lower ones.
#[derive(Clone, Copy, Zeroable)]
pub struct Footprint {
    texels: [u32; 4],
    across: f32,
    down: f32,
}

impl Footprint {
    #[inline(always)]
    pub fn new(map: &Texture, [u, v]: [f32; 2]) -> Self {
        let [[a, b, c], [d, e, f]] = map.transform;
        let nearest = map.flags & texture::NEAREST != 0;
        let ([left, right], across) = neighbours(a * u + b * v + c, map.size[0], map.flags, nearest);
        let ([above, below], down) =
            neighbours(d * u + e * v + f, map.size[1], map.flags >> texture::V_SHIFT, nearest);
        let (above, below) = (above * map.size[0], below * map.size[0]);
        Self { texels: [above + left, above + right, below + left, below + right], across, down }
    }
}

impl Textures {
    /// The bilinear blend of four texels, each decoded to linear light first.
    #[inline]
    pub fn look_up(&self, map: &Texture, uv: [f32; 2]) -> Vec4 {
        self.blend(map, &Footprint::new(map, uv))
    }

    #[inline(always)]
    pub fn fetch_ahead(&self, map: &Texture, footprint: &Footprint) {
        let words = if map.flags & texture::FLOAT != 0 {
            4
        } else if map.flags & texture::LEVELS_16 != 0 {
            2
        } else {
            1
        };
        let first = self.words_of(map).as_ptr();
        for texel in [footprint.texels[0], footprint.texels[2]] {
            prefetch(first.wrapping_add(words * texel as usize).cast());
        }
    }

    #[inline(always)]
    pub fn blend(
        &self,
        map: &Texture,
        &Footprint { texels: [a, b, c, d], across, down }: &Footprint,
    ) -> Vec4 {
        let words = self.words_of(map);
        let (a, b) = (self.decode(map, words, a), self.decode(map, words, b));
        let (c, d) = (self.decode(map, words, c), self.decode(map, words, d));
        let (above, below) = (a + (b - a) * across, c + (d - c) * across);
        above + (below - above) * down
    }

    #[inline(always)]
    pub fn texel(&self, map: &Texture, index: u32) -> Vec4 {
        self.decode(map, self.words_of(map), index)
    }

    #[inline(always)]
    fn words_of(&self, map: &Texture) -> &[[u8; 4]] {
        self.pictures[map.picture as usize].words()
    }

    #[inline(always)]
    fn decode(&self, map: &Texture, words: &[[u8; 4]], index: u32) -> Vec4 {
        if map.flags & (texture::FLOAT | texture::LEVELS_16) != 0 {
            if map.flags & texture::FLOAT != 0 {
                return bytemuck::cast::<_, [f32; 4]>(words.as_chunks::<4>().0[index as usize]).into();
            }
            return self.decode_16(map, bytemuck::cast(words.as_chunks::<2>().0[index as usize]));
        }
        let levels = words[index as usize];
        let plain = Vec4::from(levels.map(f32::from)) * (1.0 / 255.0);
        if map.flags & texture::SRGB == 0 {
            return plain;
        }
        let [r, g, b, _] = levels.map(|level| self.levels[usize::from(level)]);
        Vec4::new(r, g, b, plain.w)
    }

    /// Between two 8-bit levels the sRGB curve is within half a 16-bit level of a straight line.
    #[inline(never)]
    fn decode_16(&self, map: &Texture, levels: [u16; 4]) -> Vec4 {
        let plain = Vec4::from(levels.map(f32::from)) * (1.0 / 65_535.0);
        if map.flags & texture::SRGB == 0 {
            return plain;
        }
        let [r, g, b, _] = levels.map(|level| {
            let coarse = usize::from(level / 257);
            let (below, above) = (self.levels[coarse], self.levels[255.min(coarse + 1)]);
            below + (above - below) * (f32::from(level % 257) * (1.0 / 257.0))
        });
        Vec4::new(r, g, b, plain.w)
    }
}

/// The two texels around `coordinate` on one axis, and the weight of the second.
#[inline(always)]
fn neighbours(coordinate: f32, size: u32, wrap: u32, nearest: bool) -> ([u32; 2], f32) {
    let (unit, repeats) = if wrap & texture::CLAMP != 0 {
        (coordinate, false)
    } else if wrap & texture::MIRROR != 0 {
        (1.0 - (2.0 * fraction(coordinate * 0.5) - 1.0).abs(), false)
    } else {
        (fraction(coordinate), true)
    };
    // Counted from the centre of texel −1. The comparison also catches NaN.
    let position = if unit > 0.0 { unit.min(1.0) } else { 0.0 } * size as f32 + 0.5;
    let (after, last) = ((position as u32).min(size), size - 1);
    let weight = position - after as f32;
    let (before_first, after_last) = if repeats { (last, 0) } else { (0, last) };
    let pair = [after.checked_sub(1).unwrap_or(before_first), if after < size { after } else { after_last }];
    (pair, if nearest { f32::from(weight >= 0.5) } else { weight })
}

/// Through an integer, since `floor` is a library call on the baseline of x86-64.
#[inline(always)]
fn fraction(value: f32) -> f32 {
    let signed = value - value as i32 as f32;
    signed + f32::from(signed < 0.0)
}
