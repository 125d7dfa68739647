//! Materials. Each has a form for either integrator; the one that a file does not give is converted.

mod hair;
mod mapping;
mod pbr;
mod phong;
mod texture_map;

use glam::Vec3;
pub use hair::Hair;
pub use mapping::{Mapping, Pattern};
pub use pbr::{AlphaMode, Mix, Pbr, Slot};
pub use phong::Phong;
pub use texture_map::{TextureMap, Wrap};

#[derive(Clone, Debug)]
pub struct Material {
    /// For reports; empty if the file gives none.
    pub name: String,
    pub phong: Phong,
    pub pbr: Pbr,
    /// Whether it only stands in for one that the file lacks.
    pub is_placeholder: bool,
}

impl From<Phong> for Material {
    fn from(phong: Phong) -> Self {
        Self { name: String::new(), pbr: phong.to_pbr(), phong, is_placeholder: false }
    }
}

impl From<Pbr> for Material {
    fn from(pbr: Pbr) -> Self {
        Self { name: String::new(), phong: Phong::like(&pbr), pbr, is_placeholder: false }
    }
}

impl Material {
    pub const CLAY: f32 = 0.7;

    /// For a surface whose file gives it no material.
    pub fn clay() -> Self {
        Self { is_placeholder: true, ..Self::satin(Vec3::splat(Self::CLAY), None) }
    }

    /// For a CAD part. It is darker than the studio and than paper from every side, so its outline shows.
    pub fn part() -> Self {
        let pbr = Pbr { base_color: Vec3::new(0.13, 0.15, 0.18), roughness: 0.45, ..Pbr::default() };
        Self { pbr, ..Self::clay() }
    }

    /// For a surface whose file gives it colours but no material.
    pub fn painted() -> Self {
        Self::satin(Vec3::ONE, None)
    }

    pub fn satin(color: Vec3, texture: Option<TextureMap>) -> Self {
        let textures = texture.iter().map(|map| (Slot::BaseColor, map.clone())).collect();
        let specular = Vec3::splat(0.12);
        Self {
            name: String::new(),
            phong: Phong { color, texture, diffuse: 1.0, specular, shininess: 24.0, ..Phong::BLANK },
            pbr: Pbr { base_color: color, roughness: 0.5, textures, ..Pbr::default() },
            is_placeholder: false,
        }
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}
