//! The light for a model that brings none: a grey room with three soft boxes.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use louver_scene::picture::{Texels, Texture};

const SIZE: [u32; 2] = [512, 256];
const FLOOR: Vec3 = Vec3::new(0.17, 0.175, 0.185);
const HORIZON: Vec3 = Vec3::new(0.30, 0.305, 0.32);
const CEILING: Vec3 = Vec3::new(0.40, 0.405, 0.42);

struct SoftBox {
    /// In degrees: from +Z towards +X, and above the horizon.
    place: Vec2,
    /// The tangents of half its width and height.
    half_size: Vec2,
    radiance: Vec3,
}

/// Key, fill and rim, for the automatic camera, which looks from 25 degrees to the right.
const SOFT_BOXES: [SoftBox; 3] = [
    SoftBox {
        place: Vec2::new(-25.0, 48.0),
        half_size: Vec2::new(0.32, 0.24),
        radiance: Vec3::new(7.0, 6.8, 6.4),
    },
    SoftBox {
        place: Vec2::new(85.0, 25.0),
        half_size: Vec2::new(0.22, 0.32),
        radiance: Vec3::new(1.9, 2.0, 2.2),
    },
    SoftBox {
        place: Vec2::new(175.0, 50.0),
        half_size: Vec2::new(0.45, 0.12),
        radiance: Vec3::new(3.5, 3.5, 3.6),
    },
];

pub fn environment_map() -> Texture {
    let boxes = SOFT_BOXES.map(|soft_box| {
        let [around, up] = soft_box.place.to_array().map(|degrees| Vec2::from_angle(degrees.to_radians()));
        let towards = Vec3::new(around.y * up.x, up.y, around.x * up.x);
        let across = Vec3::new(around.x, 0.0, -around.y);
        (towards, across, towards.cross(across), soft_box)
    });
    let [width, height] = SIZE;
    let columns: Vec<_> =
        (0..width).map(|x| Vec2::from_angle(((x as f32 + 0.5) / width as f32 - 0.5) * TAU)).collect();
    let mut texels = Vec::new();
    for y in 0..height {
        let (radius, rise) = ((y as f32 + 0.5) / height as f32 * PI).sin_cos();
        let room = HORIZON.lerp(if rise > 0.0 { CEILING } else { FLOOR }, rise.abs());
        texels.extend(columns.iter().map(|around| {
            let direction = Vec3::new(around.y * radius, rise, -around.x * radius);
            let lit = boxes.iter().filter(|(towards, ..)| towards.dot(direction) > 0.7);
            let lights = lit.map(|(towards, across, upwards, soft_box)| {
                let on_plane =
                    Vec2::new(across.dot(direction), upwards.dot(direction)) / towards.dot(direction);
                let inside =
                    ((soft_box.half_size - on_plane.abs()) * 16.0 + 0.5).clamp(Vec2::ZERO, Vec2::ONE);
                soft_box.radiance * (inside * inside * (3.0 - 2.0 * inside)).element_product()
            });
            (room + lights.sum::<Vec3>()).extend(1.0).to_array()
        }));
    }
    Texture::new(SIZE, Texels::Linear(texels))
}
