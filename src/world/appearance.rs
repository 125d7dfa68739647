//! Flattens materials, textures and lights.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::layout::{self, light, lobe};
use crate::error::{Error, ErrorKind, Result};
use crate::math::NONE;
use crate::picture::{Texture, color};
use crate::scene::{Light, Material, Scene, Source};

pub struct Appearance {
    pub materials: Vec<layout::Material>,
    pub textures: Vec<layout::Texture>,
    pub texels: Vec<[u8; 4]>,
    /// The linear value of each level of a texel.
    pub levels: [f32; 256],
    pub lights: Vec<layout::Light>,
    pub environment: [f32; 3],
}

impl Appearance {
    /// Also returns where each mesh's materials start. The scene's own come first.
    pub fn new(scene: &Scene, origin: DVec3) -> Result<(Self, Vec<u32>)> {
        let mut appearance = Self {
            materials: Vec::new(),
            textures: Vec::new(),
            texels: Vec::new(),
            levels: color::srgb_levels(),
            lights: scene.lights.iter().map(|light| flatten_light(light, origin)).collect(),
            environment: scene.environment,
        };
        let mut first_texels = HashMap::new();
        let mut add = |materials: &[Material]| {
            let first = appearance.materials.len() as u32;
            materials.iter().for_each(|material| appearance.add_material(material, &mut first_texels));
            first
        };
        add(&scene.materials);
        let first_materials = scene.meshes.iter().map(|mesh| add(&mesh.materials)).collect();
        if u32::try_from(appearance.texels.len()).is_err() {
            return Err(Error::new(
                ErrorKind::Input,
                format_args!("the textures are past the limit of {} texels", u32::MAX),
            ));
        }
        Ok((appearance, first_materials))
    }

    fn add_material(&mut self, material: &Material, first_texels: &mut HashMap<*const Texture, u32>) {
        let texture = material.texture.as_ref().map_or(NONE, |map| {
            let first_texel = *first_texels.entry(Arc::as_ptr(&map.texture)).or_insert_with(|| {
                self.texels.extend(&map.texture.texels);
                (self.texels.len() - map.texture.texels.len()) as u32
            });
            let (scale, offset) = (map.scale.into(), map.offset.into());
            self.textures.push(layout::Texture {
                first_texel,
                size: map.texture.size,
                scale,
                offset,
                clamp: map.clamp.into(),
            });
            self.textures.len() as u32 - 1
        });
        let lobe_if = |strength: Vec3, lobe: u32| if strength == Vec3::ZERO { 0 } else { lobe };
        self.materials.push(layout::Material {
            color: material.color.into(),
            emission: material.emission.into(),
            ambient: material.ambient,
            diffuse: material.diffuse,
            specular: material.specular.into(),
            shininess: material.shininess,
            reflect: material.reflect.into(),
            transmit: material.transmit.into(),
            ior: material.ior,
            lobes: lobe_if(material.specular, lobe::HIGHLIGHT)
                | lobe_if(material.reflect, lobe::MIRROR)
                | lobe_if(material.transmit, lobe::GLASS),
            texture,
        });
    }
}

fn flatten_light(source: &Light, origin: DVec3) -> layout::Light {
    let (vector, flags) = match source.source {
        Source::Point { position, inverse_square: false } => (position - origin, light::POINT),
        Source::Point { position, inverse_square: true } => {
            (position - origin, light::POINT | light::INVERSE_SQUARE)
        }
        Source::Directional { towards } => (towards.normalize(), 0),
        Source::Studio { towards } => (towards.normalize(), light::ON_CAMERA),
    };
    let shadows = if source.shadows { light::SHADOWS } else { 0 };
    layout::Light { vector: vector.as_vec3().into(), flags: flags | shadows, color: source.color.into() }
}
