//! Gathers the textures of all materials. Their texels stay where the scene has them.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine2, Vec2};
use louver_kernel::array::Array;
use louver_kernel::layout::{self, texture};
use louver_kernel::math::flag;
use louver_kernel::texture::Image;
use louver_scene::picture::{Texels, Texture, color};
use louver_scene::scene::{TextureMap, Wrap};

pub struct Textures {
    pub maps: Vec<layout::Texture>,
    pub pictures: Vec<Arc<Texture>>,
    /// The linear value of each sRGB level.
    pub srgb: [f32; 256],
}

pub struct TextureList {
    textures: Textures,
    indices: HashMap<[u32; 10], u32>,
    places: HashMap<*const Texture, u32>,
}

impl Default for TextureList {
    fn default() -> Self {
        let textures = Textures { maps: Vec::new(), pictures: Vec::new(), srgb: color::srgb_levels() };
        Self { textures, indices: HashMap::new(), places: HashMap::new() }
    }
}

impl TextureList {
    /// The index of `map`. Maps that differ only in their channel share one.
    pub fn add(&mut self, map: &TextureMap) -> u32 {
        let Self { textures, indices, places } = self;
        let place = *places.entry(Arc::as_ptr(&map.texture)).or_insert_with(|| textures.place(&map.texture));
        let record = flatten(map, place);
        *indices.entry(bytemuck::cast(record)).or_insert_with(|| {
            textures.maps.push(record);
            textures.maps.len() as u32 - 1
        })
    }

    pub fn finish(self) -> Textures {
        self.textures
    }
}

impl Textures {
    /// Returns the index of `map`.
    pub fn append(&mut self, map: &TextureMap) -> u32 {
        let place = self.place(&map.texture);
        self.maps.push(flatten(map, place));
        self.maps.len() as u32 - 1
    }

    fn place(&mut self, picture: &Arc<Texture>) -> u32 {
        self.pictures.push(picture.clone());
        self.pictures.len() as u32 - 1
    }

    pub fn image(&self, texture: u32) -> Image<'_> {
        let map = &self.maps[texture as usize];
        Image {
            map,
            words: Array::new(self.pictures[map.picture as usize].words()),
            srgb: Array::new(&self.srgb),
        }
    }

    /// Of each picture.
    pub fn words(&self) -> impl Iterator<Item = &[[u8; 4]]> {
        self.pictures.iter().map(|picture| picture.words())
    }
}

fn flatten(map: &TextureMap, picture: u32) -> layout::Texture {
    let [u, v] = map.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 0,
        Wrap::Clamp => texture::CLAMP,
        Wrap::Mirror => texture::MIRROR,
    });
    let tiles = Vec2::from(map.texture.tiles.map(|tiles| tiles as f32));
    let from_top =
        Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0) / tiles, 0.0, Vec2::Y) * map.transform;
    let columns = from_top.to_cols_array_2d();
    layout::Texture {
        size: map.texture.size,
        flags: u
            | v << texture::V_SHIFT
            | flag(map.nearest, texture::NEAREST)
            | flag(map.srgb, texture::SRGB)
            | flag(map.texture.is_linear(), texture::FLOAT)
            | flag(matches!(map.texture.texels, Texels::Levels16(_)), texture::LEVELS_16)
            | flag(map.second_uvs, texture::SECOND_UVS),
        transform: [0, 1].map(|row| columns.map(|column| column[row])),
        picture,
    }
}
