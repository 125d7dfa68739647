//! Materials.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::picture::Texture;

/// The Phong material of the Whitted integrator. docs/scene-format.md gives the model.
#[derive(Clone, Debug)]
pub struct Material {
    /// For reports; empty if the file gives none.
    pub name: String,
    pub color: Vec3,
    /// Multiplies `color`.
    pub texture: Option<TextureMap>,
    pub ambient: f32,
    pub diffuse: f32,
    pub specular: Vec3,
    pub shininess: f32,
    pub reflect: Vec3,
    pub transmit: Vec3,
    pub ior: f32,
    pub emission: Vec3,
}

/// A texture, and how texture coordinates map onto it.
#[derive(Clone, Debug)]
pub struct TextureMap {
    pub texture: Arc<Texture>,
    pub scale: Vec2,
    pub offset: Vec2,
    /// Outside the unit square: the edge colour, not a repeat.
    pub clamp: bool,
}

impl TextureMap {
    pub fn new(texture: Arc<Texture>) -> Self {
        Self { texture, scale: Vec2::ONE, offset: Vec2::ZERO, clamp: false }
    }
}

impl Material {
    /// White, with every coefficient zero.
    pub const BLANK: Self = Self {
        name: String::new(),
        color: Vec3::ONE,
        texture: None,
        ambient: 0.0,
        diffuse: 0.0,
        specular: Vec3::ZERO,
        shininess: 0.0,
        reflect: Vec3::ZERO,
        transmit: Vec3::ZERO,
        ior: 1.0,
        emission: Vec3::ZERO,
    };

    /// For a surface whose file gives it no material.
    pub fn clay() -> Self {
        Self {
            color: Vec3::splat(0.7),
            diffuse: 1.0,
            specular: Vec3::splat(0.12),
            shininess: 24.0,
            ..Self::BLANK
        }
    }

    /// For a surface whose file gives it colours but no material.
    pub fn painted() -> Self {
        Self { color: Vec3::ONE, ..Self::clay() }
    }
}
