//! How a texture lies on a surface.

use std::sync::Arc;

use glam::{Affine2, DAffine3, Vec4};
use rayon::prelude::*;

use super::{Mapping, Slot};
use crate::picture::Texture;

#[derive(Clone, Debug)]
pub struct TextureMap {
    pub texture: Arc<Texture>,
    /// From a surface's coordinates to the texture's, where (0, 0) is the bottom left.
    pub transform: Affine2,
    /// Along u and v.
    pub wrap: [Wrap; 2],
    /// The nearest texel, in place of a blend of four.
    pub nearest: bool,
    /// Whether red, green and blue are sRGB-encoded. Alpha never is.
    pub srgb: bool,
    /// Whether it reads a mesh's second set of coordinates.
    pub second_uvs: bool,
    /// Where a number is wanted: 0 for red, up to 3 for alpha.
    pub channel: u8,
    /// Takes the place of the surface's coordinates.
    pub mapping: Option<Mapping>,
}

/// What lies outside the unit square.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Clamp,
    Mirror,
}

impl TextureMap {
    /// Only colours are sRGB-encoded. An alpha is that of the picture or, if that is opaque, its grey.
    pub fn for_slot(slot: Slot, texture: Arc<Texture>) -> Self {
        let channel = if slot == Slot::Alpha && !is_opaque(&texture) { 3 } else { 0 };
        Self { channel, srgb: slot.is_color() && !texture.is_linear(), ..Self::new(texture) }
    }

    /// The texel at `index`, decoded if the map is sRGB.
    pub fn linear_texel(&self, index: usize) -> Vec4 {
        if self.srgb { self.texture.color(index) } else { self.texture.texel(index) }
    }

    /// For a colour.
    pub fn new(texture: Arc<Texture>) -> Self {
        Self {
            srgb: !texture.is_linear(),
            texture,
            transform: Affine2::IDENTITY,
            wrap: [Wrap::Repeat; 2],
            nearest: false,
            second_uvs: false,
            channel: 0,
            mapping: None,
        }
    }

    /// Takes its mapping along with a scene that `transform` moves.
    pub fn move_by(&mut self, transform: &DAffine3) {
        self.mapping.iter_mut().for_each(|mapping| mapping.transform *= transform.inverse());
    }
}

fn is_opaque(texture: &Texture) -> bool {
    texture.each().all(|texel| texel.w >= 1.0)
}
