//! The lights of a scene that is built in memory.

use glam::{DVec3, Vec3};
use louver_scene::scene::{self as description, Cone, Fade, Source, limits};

use super::builder::point;

/// A light with no surface. For one with an area, give a shape a [`Material::emitter`](crate::Material::emitter). Angles are in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Light {
    /// It shines every way.
    Point {
        /// In the scene.
        position: [f64; 3],
        /// The irradiance at a distance of 1.
        intensity: [f32; 3],
    },
    /// It shines in a cone, as in glTF.
    Spot {
        /// In the scene.
        position: [f64; 3],
        /// Where it points.
        direction: [f64; 3],
        /// On its axis.
        intensity: [f32; 3],
        /// From its axis to where it starts to fade, and to where it ends.
        angles: [f64; 2],
    },
    /// Infinitely far away.
    Sun {
        /// Where its light goes.
        direction: [f64; 3],
        /// On a surface that faces it.
        irradiance: [f32; 3],
        /// From the centre of its disk to the edge. With 0, shadows are hard.
        radius: f64,
    },
}

impl Light {
    pub(super) fn lower(self) -> Result<description::Light, String> {
        let axis = |direction: [f64; 3]| {
            DVec3::from(direction).try_normalize().ok_or("its direction is zero or not finite")
        };
        let (source, color) = match self {
            Self::Point { position, intensity } => (Source::point(point(position)?, true), intensity),
            Self::Spot { position, direction, intensity, angles: [inner, outer] } => {
                if !(0.0 <= inner && inner <= outer && 0.0 < outer && outer <= 180.0) {
                    return Err(format!(
                        "its angles must rise from 0 to at most 180, not from {inner} to {outer}"
                    ));
                }
                let cone = Cone {
                    axis: axis(direction)?,
                    inner: inner.to_radians(),
                    outer: outer.to_radians(),
                    fade: Fade::Square,
                };
                (
                    Source::Point {
                        position: point(position)?,
                        inverse_square: true,
                        range: f64::INFINITY,
                        cone: Some(cone),
                    },
                    intensity,
                )
            }
            Self::Sun { direction, irradiance, radius } => {
                if !(0.0..90.0).contains(&radius) {
                    return Err(format!("its radius must be from 0 to below 90, not {radius}"));
                }
                (Source::Directional { towards: -axis(direction)?, radius: radius.to_radians() }, irradiance)
            }
        };
        if !color.iter().all(|&value| (0.0..=limits::BRIGHTNESS).contains(&value.into())) {
            return Err(format!("its strength must be within the limit of 0 to {:e}", limits::BRIGHTNESS));
        }
        Ok(description::Light::new(source, Vec3::from(color)))
    }
}
