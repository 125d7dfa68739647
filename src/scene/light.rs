//! Lights.

use glam::{DVec3, Vec3};

#[derive(Clone, Copy, Debug)]
pub struct Light {
    pub source: Source,
    pub color: Vec3,
    pub shadows: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Point {
        position: DVec3,
        inverse_square: bool,
    },
    /// Infinitely far away, in the direction `towards`.
    Directional {
        towards: DVec3,
    },
    /// Directional and fixed to the camera: +X is right, +Y up, and +Z behind it.
    Studio {
        towards: DVec3,
    },
}

impl Light {
    /// Key, fill, rim and head lights for a model that brings none.
    pub fn studio() -> [Self; 4] {
        let light = |towards: [f64; 3], color: [f32; 3], shadows| Self {
            source: Source::Studio { towards: towards.into() },
            color: color.into(),
            shadows,
        };
        [
            light([-0.6, 0.55, 0.75], [0.80, 0.76, 0.69], true),
            light([0.9, -0.1, 0.4], [0.13, 0.15, 0.19], false),
            light([0.35, 0.9, -0.35], [0.20, 0.21, 0.23], false),
            light([0.0, 0.0, 1.0], [0.12, 0.12, 0.12], false),
        ]
    }
}
