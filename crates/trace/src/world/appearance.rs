//! Flattens the materials and lights of the Whitted integrator.

use std::f32::consts::FRAC_1_PI;

use glam::{DVec3, Vec3};
use louver_kernel::layout::{self, light, lobe};
use louver_kernel::math::{NONE, flag};
use louver_scene::scene::{Environment, Fade, Integrator, Light, Phong, Scene, Source};

use super::textures::TextureList;

const STUDIO_BACKDROP: [f32; 3] = [0.055, 0.06, 0.07];

pub struct Appearance {
    pub materials: Vec<layout::Phong>,
    pub lights: Vec<layout::Light>,
    /// For the path tracer: the texture of each of the scene's lights, or `NONE`.
    pub profiles: Vec<u32>,
    pub environment: [f32; 3],
}

impl Appearance {
    pub fn new(scene: &Scene, origin: DVec3, textures: &mut TextureList) -> Self {
        let gain = if scene.made_for == Integrator::Whitted { 1.0 } else { FRAC_1_PI };
        let mut lights: Vec<_> =
            scene.all_lights().map(|light| flatten_light(&light, gain, origin)).collect();
        // Emitters and environments light nothing here, so a scene that relies on them would be black.
        if lights.is_empty() && scene.made_for == Integrator::Path {
            lights.extend(studio_lights());
        }
        Self {
            materials: scene.all_materials().map(|material| flatten(&material.phong, textures)).collect(),
            lights,
            profiles: scene
                .all_lights()
                .map(|light| light.profile.map_or(NONE, |map| textures.add(&map)))
                .collect(),
            environment: match scene.environment {
                Environment::Uniform(color) => {
                    color.map(|value| value * scene.environment_strength.unwrap_or(1.0))
                }
                Environment::StudioUnlessLit if !scene.lights.is_empty() => [0.0; 3],
                _ => STUDIO_BACKDROP,
            },
        }
    }
}

fn flatten(material: &Phong, textures: &mut TextureList) -> layout::Phong {
    layout::Phong {
        color: material.color.into(),
        emission: material.emission.into(),
        ambient: material.ambient,
        diffuse: material.diffuse,
        specular: material.specular.into(),
        shininess: material.shininess,
        reflect: material.reflect.into(),
        transmit: material.transmit.into(),
        ior: material.ior,
        lobes: flag(material.specular != Vec3::ZERO, lobe::HIGHLIGHT)
            | flag(material.reflect != Vec3::ZERO, lobe::MIRROR)
            | flag(material.transmit != Vec3::ZERO, lobe::GLASS),
        texture: material.texture.as_ref().map_or(NONE, |map| textures.add(map)),
    }
}

/// Key, fill, rim and head lights, fixed to the camera: +X is right, +Y up, and +Z behind it.
fn studio_lights() -> [layout::Light; 4] {
    let light = |towards: [f64; 3], color: [f32; 3], shadows| {
        let source = Source::Directional { towards: towards.into(), radius: 0.0 };
        let flat = flatten_light(&Light { shadows, ..Light::new(source, color.into()) }, 1.0, DVec3::ZERO);
        layout::Light { flags: flat.flags | light::ON_CAMERA, ..flat }
    };
    [
        light([-0.6, 0.55, 0.75], [0.80, 0.76, 0.69], true),
        light([0.9, -0.1, 0.4], [0.13, 0.15, 0.19], false),
        light([0.35, 0.9, -0.35], [0.20, 0.21, 0.23], false),
        light([0.0, 0.0, 1.0], [0.12, 0.12, 0.12], false),
    ]
}

pub fn flatten_light(source: &Light, gain: f32, origin: DVec3) -> layout::Light {
    let (mut axis, mut shift) = (DVec3::ZERO, 1.0);
    let (vector, flags, extent) = match source.source {
        Source::Point { position, inverse_square, range, cone } => {
            if let Some(cone) = cone {
                // The floor is the one that glTF's lights have.
                let scale = (cone.inner.cos() - cone.outer.cos()).max(0.001).recip();
                (axis, shift) = (cone.axis.normalize() * scale, -cone.outer.cos() * scale);
            }
            let flags = light::POINT
                | flag(inverse_square, light::INVERSE_SQUARE)
                | flag(cone.is_some() || range.is_finite(), light::SHAPED)
                | flag(cone.is_some_and(|cone| cone.fade == Fade::Smoothstep), light::SMOOTHSTEP)
                | flag(cone.is_some_and(|cone| cone.fade == Fade::FourthPower), light::FOURTH_POWER);
            (position - origin, flags, range.powi(-2).min(1e30))
        }
        Source::Directional { towards, radius } => (towards.normalize(), 0, 1.0 - radius.cos()),
    };
    layout::Light {
        vector: vector.as_vec3().into(),
        flags: flags | flag(source.shadows, light::SHADOWS),
        color: (source.color * gain).into(),
        extent: extent as f32,
        axis: axis.as_vec3().into(),
        shift: shift as f32,
    }
}
