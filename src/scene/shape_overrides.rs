//! What a caller asks of a scene's shapes.

use glam::{DVec4, Vec3};
use louver_scene::scene::{self as description, limits};

use crate::{Error, Result};

/// Changes to a scene's shapes, which are made in the order of these fields and last through its poses.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShapeOverrides {
    /// Centres the scene in a cube of side 1, with its lights and its camera. What else the caller places is in the
    /// new coordinates. With a time, the whole animation fits the cube.
    pub normalize: bool,
    /// One linear colour for every surface, such as [`Self::CLAY`]. Lamps still shine.
    pub material: Option<[f32; 3]>,
    /// Draws the edges of faces.
    pub wireframe: bool,
    /// n and d of a plane. It removes what has n · p > d.
    pub clip: Option<[f64; 4]>,
}

impl ShapeOverrides {
    /// A light grey.
    pub const CLAY: [f32; 3] = [description::Material::CLAY; 3];

    pub(crate) fn apply(&self, scene: &mut description::Scene) -> Result<()> {
        if self.material.iter().flatten().any(|value| !(0.0..=1.0).contains(value)) {
            return Err(Error::usage("the material's colour must be from 0 to 1"));
        }
        let plane = self.clip.map(DVec4::from);
        if plane.is_some_and(|plane| plane.truncate().try_normalize().is_none() || !plane.is_finite()) {
            return Err(Error::usage("the clipping plane must be finite, with a normal that is not zero"));
        }
        scene.has_wireframe |= self.wireframe;
        if !self.normalize && self.material.is_none() && plane.is_none() {
            return Ok(());
        }
        let earlier = scene.mend();
        if self.normalize {
            scene.normalize();
            if !scene.bounds().is_empty() && scene.bounds().reach() > limits::COORDINATE {
                return Err(Error::usage("the scene is too small beside its stray parts to be normalized"));
            }
        }
        self.material.into_iter().for_each(|color| scene.repaint(Vec3::from(color)));
        let Some(plane) = plane.or(earlier) else { return Ok(()) };
        let had_shapes = !scene.bounds().is_empty();
        scene.cut_by(plane).map_err(Error::usage)?;
        if had_shapes && scene.bounds().is_empty() {
            scene
                .warnings
                .add("the clipping plane removes everything; `louver info` gives the scene's bounds");
        }
        Ok(())
    }
}
