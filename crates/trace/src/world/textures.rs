//! Gathers the textures of all materials. Their texels stay where the scene has them.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine2, DVec3, Vec2, Vec3};
use louver_kernel::array::Array;
use louver_kernel::layout::{self, mapping, texture};
use louver_kernel::math::{NONE, flag};
use louver_kernel::texture::Image;
use louver_scene::picture::{Texels, Texture, color};
use louver_scene::scene::{Grid, Mapping, Pattern, TextureMap, Wrap};

use super::objects::rows;

pub struct Textures {
    pub maps: Vec<layout::Texture>,
    pub mappings: Vec<layout::Mapping>,
    pictures: Vec<Picture>,
    /// The linear value of each sRGB level.
    pub srgb: [f32; 256],
}

/// What has an array of words.
enum Picture {
    Texture(Arc<Texture>),
    Grid(Arc<Grid>),
}

pub struct TextureList {
    textures: Textures,
    /// That of the world.
    origin: DVec3,
    indices: HashMap<[u32; 11], u32>,
    /// By address.
    places: HashMap<usize, u32>,
}

impl TextureList {
    pub fn new(origin: DVec3) -> Self {
        let textures = Textures {
            maps: Vec::new(),
            mappings: Vec::new(),
            pictures: Vec::new(),
            srgb: color::srgb_levels(),
        };
        Self { textures, origin, indices: HashMap::new(), places: HashMap::new() }
    }

    /// The index of `map`. Maps that differ only in their channel share one.
    pub fn add(&mut self, map: &TextureMap) -> u32 {
        let Self { textures, indices, places, origin } = self;
        let place = places.entry(Arc::as_ptr(&map.texture).addr());
        let mut record =
            flatten(map, *place.or_insert_with(|| textures.place(Picture::Texture(map.texture.clone()))));
        if let Some(mapping) = &map.mapping {
            record.mapping = textures.mappings.len() as u32;
            textures.mappings.push(flatten_mapping(mapping, map, *origin));
        }
        *indices.entry(bytemuck::cast(record)).or_insert_with(|| {
            textures.maps.push(record);
            textures.maps.len() as u32 - 1
        })
    }

    /// The index of its words.
    pub fn add_grid(&mut self, grid: &Arc<Grid>) -> u32 {
        *self
            .places
            .entry(Arc::as_ptr(grid).addr())
            .or_insert_with(|| self.textures.place(Picture::Grid(grid.clone())))
    }

    pub fn finish(self) -> Textures {
        self.textures
    }
}

impl Picture {
    fn words(&self) -> &[[u8; 4]] {
        match self {
            Self::Texture(texture) => texture.words(),
            Self::Grid(grid) => grid.words(),
        }
    }
}

impl Textures {
    /// Returns the index of `map`, which has no mapping.
    pub fn append(&mut self, map: &TextureMap) -> u32 {
        let place = self.place(Picture::Texture(map.texture.clone()));
        self.maps.push(flatten(map, place));
        self.maps.len() as u32 - 1
    }

    fn place(&mut self, picture: Picture) -> u32 {
        self.pictures.push(picture);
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

    /// Of each picture and grid.
    pub fn words(&self) -> impl Iterator<Item = &[[u8; 4]]> {
        self.pictures.iter().map(Picture::words)
    }
}

fn flatten_mapping(own: &Mapping, map: &TextureMap, origin: DVec3) -> layout::Mapping {
    let rows = rows(own.transform.matrix3);
    let texels = map.texture.size[0] as f32 * map.transform.matrix2.x_axis.length();
    // The size of its finest detail, in its own space.
    let (kind, detail) = match own.pattern {
        Pattern::Planar => (mapping::PLANAR, texels.recip()),
        Pattern::Spherical => (mapping::SPHERICAL, texels.recip()),
        Pattern::Cylindrical => (mapping::CYLINDRICAL, texels.recip()),
        Pattern::Perspective => (mapping::PERSPECTIVE, texels.recip()),
        Pattern::Checker => (mapping::CHECKER, 0.01),
        Pattern::Facing => (mapping::FACING, 1.0),
        Pattern::Fbm => (mapping::FBM, 0.5f32.powi(own.octaves as i32)),
        Pattern::Turbulence => (mapping::TURBULENCE, 0.5f32.powi(own.octaves as i32)),
        Pattern::Windy => (mapping::WINDY, 0.5f32.powi(own.octaves as i32)),
        Pattern::Marble => (mapping::MARBLE, 0.5f32.powi(own.octaves as i32)),
    };
    let stretch = rows.into_iter().map(|row| Vec3::from(row).length()).fold(1e-30, f32::max);
    layout::Mapping {
        kind,
        rows,
        shift: own.transform.transform_point3(origin).as_vec3().into(),
        octaves: own.octaves,
        gain: own.gain,
        variation: own.variation,
        step: detail.clamp(1e-4, 1.0) / 2.0 / stretch,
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
        mapping: NONE,
    }
}
