//! Looks values up in textures, one lane at a time.

use bytemuck::Zeroable;

use crate::array::{Array, Element};
use crate::data::KernelData;
use crate::layout::{Texture, texture};

/// Linear red, green, blue and alpha.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub struct Texel(pub [f32; 4]);

impl Texel {
    #[inline(always)]
    pub fn rgb(self) -> [f32; 3] {
        [self.0[0], self.0[1], self.0[2]]
    }

    /// By selection, since indexing would move it out of a GPU's registers.
    #[inline(always)]
    pub fn channel(self, index: u32) -> f32 {
        let [r, g, b, a] = self.0;
        let (even, odd) = if index & 2 == 0 { (r, g) } else { (b, a) };
        if index & 1 == 0 { even } else { odd }
    }

    #[inline(always)]
    fn lerp(self, other: Self, share: f32) -> Self {
        let channel = |i: usize| self.0[i] + (other.0[i] - self.0[i]) * share;
        Self([channel(0), channel(1), channel(2), channel(3)])
    }
}

/// The four texels around a point, from the top left, and the weights of the right and of the lower ones.
#[derive(Clone, Copy, Zeroable)]
pub struct Footprint {
    pub texels: [u32; 4],
    pub across: f32,
    pub down: f32,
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

/// A texture with its texels.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub map: Element<'a, Texture>,
    pub words: Array<'a, [u8; 4]>,
    /// The linear value of each sRGB level.
    pub srgb: Array<'a, f32>,
}

impl<'a> KernelData<'a> {
    #[inline(always)]
    pub fn image(&self, texture: u32) -> Image<'a> {
        let map = self.textures.at(texture);
        Image { map, words: *self.pictures.at(map.picture), srgb: self.srgb }
    }
}

impl Image<'_> {
    /// The bilinear blend of four texels, each decoded to linear light first.
    #[inline(always)]
    pub fn look_up(&self, uv: [f32; 2]) -> Texel {
        self.blend(&Footprint::new(&self.map, uv))
    }

    #[inline(always)]
    pub fn prefetch(&self, footprint: &Footprint) {
        let words = if self.map.flags & texture::FLOAT != 0 {
            4
        } else if self.map.flags & texture::LEVELS_16 != 0 {
            2
        } else {
            1
        };
        self.words.prefetch(words * footprint.texels[0] as usize);
        self.words.prefetch(words * footprint.texels[2] as usize);
    }

    #[inline(always)]
    pub fn blend(&self, &Footprint { texels: [a, b, c, d], across, down }: &Footprint) -> Texel {
        // A known length leaves no level to check.
        let image = Self { srgb: self.srgb.slice(0, 256), ..*self };
        let above = image.texel(a).lerp(image.texel(b), across);
        above.lerp(image.texel(c).lerp(image.texel(d), across), down)
    }

    /// For a picture of floats.
    #[inline(always)]
    pub fn blend_floats(&self, &Footprint { texels: [a, b, c, d], across, down }: &Footprint) -> Texel {
        let above = self.float_texel(a).lerp(self.float_texel(b), across);
        above.lerp(self.float_texel(c).lerp(self.float_texel(d), across), down)
    }

    #[inline(always)]
    fn float_texel(&self, index: u32) -> Texel {
        Texel(bytemuck::cast(self.words.run::<4>(4 * index as usize)))
    }

    #[inline(always)]
    pub fn texel(&self, index: u32) -> Texel {
        let flags = self.map.flags;
        if flags & (texture::FLOAT | texture::LEVELS_16) != 0 {
            if flags & texture::FLOAT != 0 {
                return self.float_texel(index);
            }
            return decode_16(bytemuck::cast(self.words.run::<2>(2 * index as usize)), flags, self.srgb);
        }
        let [r, g, b, a] = *self.words.at(index);
        let plain = |level: u8| f32::from(level) * (1.0 / 255.0);
        if flags & texture::SRGB == 0 {
            return Texel([plain(r), plain(g), plain(b), plain(a)]);
        }
        let linear = |level: u8| *self.srgb.at(level.into());
        Texel([linear(r), linear(g), linear(b), plain(a)])
    }
}

/// Between two 8-bit levels the sRGB curve is within half a 16-bit level of a straight line.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
fn decode_16([r, g, b, a]: [u16; 4], flags: u32, srgb: Array<f32>) -> Texel {
    let plain = |level: u16| f32::from(level) * (1.0 / 65_535.0);
    if flags & texture::SRGB == 0 {
        return Texel([plain(r), plain(g), plain(b), plain(a)]);
    }
    let linear = |level: u16| {
        let coarse = u32::from(level) / 257;
        let (below, above) = (*srgb.at(coarse), *srgb.at(255.min(coarse + 1)));
        below + (above - below) * ((u32::from(level) % 257) as f32 * (1.0 / 257.0))
    };
    Texel([linear(r), linear(g), linear(b), plain(a)])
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

/// The value at the barycentrics `u` and `v` of a triangle whose corners have `a`, `b` and `c`.
#[inline(always)]
pub fn interpolate([a, b, c]: [f32; 3], [u, v]: [f32; 2]) -> f32 {
    a + (b - a) * u + (c - a) * v
}

#[inline(always)]
pub fn interpolate_uvs([a, b, c]: [[f32; 2]; 3], barycentrics: [f32; 2]) -> [f32; 2] {
    [interpolate([a[0], b[0], c[0]], barycentrics), interpolate([a[1], b[1], c[1]], barycentrics)]
}
