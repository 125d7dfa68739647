//! Placed copies of meshes.

use glam::{DAffine3, DMat3, DVec3};

use super::{Mesh, limits};
use crate::math::Bounds;

/// What a transform that flattens its mesh keeps of the third dimension, as a share of the other two.
const LEAST_THICKNESS: f64 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub mesh: u32,
    pub transform: DAffine3,
    /// Replaces the mesh's own materials and colours.
    pub material: Option<u32>,
}

/// Instances that move as one. Their BVH is built in their own space, and so outlasts a move.
#[derive(Clone, Debug)]
pub struct Group {
    /// From that space to the scene.
    pub transform: DAffine3,
    /// The index of each instance, and its transform in that space.
    pub parts: Vec<(u32, DAffine3)>,
}

impl Instance {
    pub fn of(mesh: u32) -> Self {
        Self { mesh, transform: DAffine3::IDENTITY, material: None }
    }

    /// From the stored positions of `mesh` to the scene.
    pub fn placement(&self, mesh: &Mesh) -> DAffine3 {
        self.transform * DAffine3::from_translation(mesh.origin)
    }

    pub fn bounds(&self, mesh: &Mesh) -> Bounds {
        if mesh.bounds.is_empty() { Bounds::EMPTY } else { mesh.bounds.transformed(&self.transform) }
    }

    /// Whether the transform can be inverted within the limits.
    pub fn is_invertible(&self) -> bool {
        is_tame(self.transform.matrix3.inverse())
    }

    /// This instance with a transform that can be inverted, or nothing if it has no area: scaling to zero is
    /// how animations hide things. Fails past the limits.
    pub fn tamed(mut self, mesh: &Mesh) -> Result<Option<Self>, String> {
        let limit = limits::COORDINATE;
        if !is_tame(self.transform.matrix3) || !self.transform.is_finite() {
            return Err(format!("the transform is not finite, or scales past the limit of {limit:e}"));
        }
        if mesh.bounds.is_empty() {
            return Ok(None);
        }
        if self.bounds(mesh).reach() > limit {
            return Err(format!("the transform moves the mesh past the limit of ±{limit:e}"));
        }
        let matrix = self.transform.matrix3;
        let (normal, lost) = (widest_cross(matrix), widest_cross(matrix.transpose()));
        let width = normal.length().sqrt();
        if matrix.determinant().abs() <= 1e-9 * width.powi(3) {
            let (normal, lost) =
                (normal.normalize_or_zero() * width * LEAST_THICKNESS, lost.normalize_or_zero());
            let added = DMat3::from_cols(normal * lost.x, normal * lost.y, normal * lost.z);
            let mirrors = (matrix + added).determinant() < 0.0;
            self.transform.matrix3 = if mirrors { matrix - added } else { matrix + added };
        }
        Ok(self.is_invertible().then_some(self))
    }
}

fn is_tame(matrix: DMat3) -> bool {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].into_iter().all(limits::holds)
}

/// The longest cross product of two columns.
fn widest_cross(DMat3 { x_axis: x, y_axis: y, z_axis: z }: DMat3) -> DVec3 {
    let longer = |a: DVec3, b: DVec3| if b.length_squared() > a.length_squared() { b } else { a };
    longer(longer(x.cross(y), y.cross(z)), z.cross(x))
}
