//! Gathers the textures of all materials, with each picture's texels stored once.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine2, Vec2};

use super::layout::{self, texture};
use crate::error::{Error, ErrorKind, Result};
use crate::math::flag;
use crate::picture::{Texels, Texture, color};
use crate::scene::{TextureMap, Wrap};

pub struct Textures {
    pub maps: Vec<layout::Texture>,
    pub texels: Vec<[u8; 4]>,
    /// The linear value of each sRGB level.
    pub levels: [f32; 256],
}

#[derive(Default)]
pub struct TextureList<'a> {
    maps: Vec<layout::Texture>,
    indices: HashMap<[u32; 10], u32>,
    pictures: Vec<&'a [[u8; 4]]>,
    words: usize,
    first_texels: HashMap<*const Texture, u32>,
}

impl<'a> TextureList<'a> {
    /// The index of `map`. Maps that differ only in their channel share one.
    pub fn add(&mut self, map: &'a TextureMap) -> u32 {
        let first_texel = *self.first_texels.entry(Arc::as_ptr(&map.texture)).or_insert_with(|| {
            let words = words_of(&map.texture);
            self.pictures.push(words);
            self.words += words.len();
            (self.words - words.len()) as u32
        });
        let record = flatten(map, first_texel);
        *self.indices.entry(bytemuck::cast(record)).or_insert_with(|| {
            self.maps.push(record);
            self.maps.len() as u32 - 1
        })
    }

    pub fn finish(self) -> Result<Textures> {
        check_size(self.words)?;
        Ok(Textures { maps: self.maps, texels: self.pictures.concat(), levels: color::srgb_levels() })
    }
}

impl Textures {
    /// Returns the index of `map`.
    pub fn append(&mut self, map: &TextureMap) -> Result<u32> {
        let words = words_of(&map.texture);
        check_size(self.texels.len() + words.len())?;
        self.maps.push(flatten(map, self.texels.len() as u32));
        self.texels.reserve_exact(words.len());
        self.texels.extend_from_slice(words);
        Ok(self.maps.len() as u32 - 1)
    }
}

fn words_of(texture: &Texture) -> &[[u8; 4]] {
    match &texture.texels {
        Texels::Levels(texels) => texels,
        Texels::Linear(texels) => bytemuck::cast_slice(texels),
    }
}

fn check_size(words: usize) -> Result<()> {
    let too_large = |_| Error::new(ErrorKind::Input, "the textures are past the limit of 16 GiB");
    u32::try_from(words).map(drop).map_err(too_large)
}

fn flatten(map: &TextureMap, first_texel: u32) -> layout::Texture {
    let [u, v] = map.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 0,
        Wrap::Clamp => texture::CLAMP,
        Wrap::Mirror => texture::MIRROR,
    });
    let from_top = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y) * map.transform;
    let columns = from_top.to_cols_array_2d();
    layout::Texture {
        first_texel,
        size: map.texture.size,
        flags: u
            | v << texture::V_SHIFT
            | flag(map.nearest, texture::NEAREST)
            | flag(map.srgb, texture::SRGB)
            | flag(map.texture.is_linear(), texture::FLOAT)
            | flag(map.second_uvs, texture::SECOND_UVS),
        transform: [0, 1].map(|row| columns.map(|column| column[row])),
    }
}
