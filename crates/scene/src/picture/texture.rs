//! Pictures as materials and skies use them.

use std::sync::LazyLock;

use glam::Vec4;
use rayon::prelude::*;

use super::color::{srgb_levels, srgb_to_linear};
use crate::parallel::tabulate;

/// RGBA texels, row by row from the top left. Their colours are not multiplied by their alpha.
#[derive(Debug)]
pub struct Texture {
    pub size: [u32; 2],
    pub texels: Texels,
    /// The squares of texture space that it covers along u and v. Only a set of UDIM tiles has more than one.
    pub tiles: [u32; 2],
}

/// Whoever uses levels says whether they are sRGB-encoded.
#[derive(Debug)]
pub enum Texels {
    Levels(Vec<[u8; 4]>),
    Levels16(Vec<[u16; 4]>),
    /// Linear, finite and not negative.
    Linear(Vec<[f32; 4]>),
}

impl Texture {
    pub fn new(size: [u32; 2], texels: Texels) -> Self {
        Self { size, texels, tiles: [1; 2] }
    }

    /// With `texel` of each index, at the depth of `like`. Levels are clamped.
    pub fn from_fn(size: [u32; 2], like: &Texels, texel: impl Fn(usize) -> Vec4 + Sync) -> Self {
        let count = size[0] as usize * size[1] as usize;
        let levels = |index: usize, most: f32| (texel(index) * most + 0.5).to_array();
        let texels = match like {
            Texels::Levels(_) => {
                Texels::Levels(tabulate(count, |index| levels(index, 255.0).map(|x| x as u8)))
            }
            Texels::Levels16(_) => {
                Texels::Levels16(tabulate(count, |index| levels(index, 65_535.0).map(|x| x as u16)))
            }
            Texels::Linear(_) => Texels::Linear(tabulate(count, |index| texel(index).max(Vec4::ZERO).into())),
        };
        Self::new(size, texels)
    }

    #[inline(always)]
    pub fn words(&self) -> &[[u8; 4]] {
        match &self.texels {
            Texels::Levels(texels) => texels,
            Texels::Levels16(texels) => bytemuck::cast_slice(texels),
            Texels::Linear(texels) => bytemuck::cast_slice(texels),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.words())
    }

    pub fn is_linear(&self) -> bool {
        matches!(self.texels, Texels::Linear(_))
    }

    /// As it is stored, with levels from 0 to 1.
    #[inline]
    pub fn texel(&self, index: usize) -> Vec4 {
        match &self.texels {
            Texels::Levels(texels) => Vec4::from(texels[index].map(f32::from)) / 255.0,
            Texels::Levels16(texels) => Vec4::from(texels[index].map(f32::from)) / 65_535.0,
            Texels::Linear(texels) => texels[index].into(),
        }
    }

    /// In linear light, with levels taken as sRGB.
    #[inline]
    pub fn color(&self, index: usize) -> Vec4 {
        static LEVELS: LazyLock<[f32; 256]> = LazyLock::new(srgb_levels);
        let stored = self.texel(index);
        let decoded = match &self.texels {
            Texels::Levels(texels) => texels[index].map(|level| LEVELS[usize::from(level)]),
            Texels::Levels16(_) => stored.to_array().map(|level| srgb_to_linear(level.into()) as f32),
            Texels::Linear(_) => return stored,
        };
        Vec4::from(decoded).with_w(stored.w)
    }

    /// Each as it is stored.
    pub fn each(&self) -> impl IndexedParallelIterator<Item = Vec4> {
        let count = self.size[0] as usize * self.size[1] as usize;
        (0..count).into_par_iter().with_min_len(1 << 16).map(|index| self.texel(index))
    }
}
