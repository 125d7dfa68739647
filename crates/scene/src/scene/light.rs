//! Lights.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec3};

use super::TextureMap;
use crate::picture::Texture;

#[derive(Clone, Debug)]
pub struct Light {
    pub source: Source,
    /// For the path tracer: the intensity of a point, or the irradiance from a direction. For Whitted: what a
    /// white matte surface shows when it faces the light. See [`super::Scene::made_for`].
    pub color: Vec3,
    pub shadows: bool,
    /// Multiplies a point light. Its mapping takes the direction away from the light.
    pub profile: Option<Arc<TextureMap>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Point {
        position: DVec3,
        inverse_square: bool,
        /// The light fades out towards this distance, as glTF recommends. It may be infinite.
        range: f64,
        cone: Option<Cone>,
    },
    /// Infinitely far away, in the direction `towards`.
    Directional {
        towards: DVec3,
        /// The angle from the centre of the disk to its edge, in radians, below a right angle. It may be 0.
        radius: f64,
    },
}

/// The beam of a spot light. The angles are from its axis, in radians.
#[derive(Clone, Copy, Debug)]
pub struct Cone {
    pub axis: DVec3,
    pub inner: f64,
    pub outer: f64,
    pub fade: Fade,
}

/// How a spot fades with the cosine, between its two angles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fade {
    /// As in glTF.
    Square,
    /// As in pbrt's version 4.
    Smoothstep,
    /// As in its version 3.
    FourthPower,
}

impl Light {
    /// It casts shadows.
    pub fn new(source: Source, color: Vec3) -> Self {
        Self { source, color, shadows: true, profile: None }
    }

    /// Moved and turned, but neither brighter nor wider for a scale.
    pub fn transformed(mut self, transform: &DAffine3) -> Self {
        let turn = |vector: &mut DVec3| *vector = transform.transform_vector3(*vector).normalize_or(*vector);
        match &mut self.source {
            Source::Point { position, cone, .. } => {
                *position = transform.transform_point3(*position);
                cone.iter_mut().for_each(|cone| turn(&mut cone.axis));
            }
            Source::Directional { towards, .. } => turn(towards),
        }
        self.profile
            .iter_mut()
            .for_each(|map| Arc::make_mut(map).move_by(&DAffine3::from_mat3(transform.matrix3)));
        self
    }
}

impl Source {
    pub fn point(position: DVec3, inverse_square: bool) -> Self {
        Self::Point { position, inverse_square, range: f64::INFINITY, cone: None }
    }
}

/// What a ray sees when it hits nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Environment {
    Uniform([f32; 3]),
    Map(EnvironmentMap),
    Studio,
    /// The studio, unless the scene's emitters light it; then black.
    StudioUnlessLit,
}

impl Default for Environment {
    fn default() -> Self {
        Self::Uniform([0.0; 3])
    }
}

/// A picture by latitude and longitude. Its top row is +Y; its middle column is −Z, with +X to the right.
#[derive(Clone, Debug)]
pub struct EnvironmentMap {
    pub picture: Arc<Texture>,
    /// Multiplies the picture.
    pub color: Vec3,
    /// From the picture's axes to the scene's; it may mirror. If absent, +Y turns to the scene's up.
    pub orientation: Option<DMat3>,
    /// What is too small and bright to be in the picture, in its axes.
    pub sun: Option<Box<Light>>,
}

impl EnvironmentMap {
    pub fn new(picture: Arc<Texture>) -> Self {
        Self { picture, color: Vec3::ONE, orientation: None, sun: None }
    }
}

/// Pictures are told apart by their addresses.
impl PartialEq for EnvironmentMap {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.picture, &other.picture)
            && (self.color, self.orientation) == (other.color, other.orientation)
    }
}
