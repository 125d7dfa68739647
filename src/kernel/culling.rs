//! The triangles that a camera does not see: single-sided ones from behind, and those outside its clipping planes.

use glam::Vec3;

use super::launch::Frame;
use crate::math::NONE;
use crate::world::World;
use crate::world::layout::{Pbr, feature, object};

/// A triangle of an instance.
#[derive(Clone, Copy)]
pub struct Face<'a> {
    pub world: &'a World,
    pub id: u32,
    pub slot: u32,
}

impl<'a> Face<'a> {
    pub fn material(self) -> &'a Pbr {
        let index = match self.world.instances[object::index(self.id)].material {
            NONE => self.world.triangles.material_at(self.slot),
            replacement => replacement,
        };
        &self.world.materials.records[index as usize]
    }

    /// For a camera ray along `direction` that meets it after `distance`.
    #[inline(never)]
    pub fn is_culled(self, frame: &Frame, direction: Vec3, distance: f32) -> bool {
        let depth = distance * direction.dot(frame.lens.forward.into());
        depth < frame.clip[0]
            || depth > frame.clip[1]
            || (self.material().features & feature::CULLS_BACK != 0 && self.is_met_from_behind(direction))
    }

    pub fn is_met_from_behind(self, direction: Vec3) -> bool {
        self.normal().dot(self.in_object(direction)) > 0.0
    }

    /// Whether it is on the camera's side of an open shell, and so absent for every ray.
    pub fn is_cut_away(self, frame: &Frame) -> bool {
        if self.material().shell & frame.open_shells == 0 {
            return false;
        }
        if frame.lens.orthographic != 0 {
            return self.is_met_from_behind(frame.lens.forward.into());
        }
        let translation = self.world.instances[object::index(self.id)].translation;
        let eye = self.in_object(Vec3::from(frame.lens.position) - Vec3::from(translation));
        self.normal().dot(self.world.triangles.vertices_at(self.slot)[0] - eye) > 0.0
    }

    /// In the space of its mesh, and of any length.
    fn normal(self) -> Vec3 {
        let [a, b, c] = self.world.triangles.vertices_at(self.slot);
        (b - a).cross(c - a)
    }

    fn in_object(self, vector: Vec3) -> Vec3 {
        self.world.instances[object::index(self.id)].to_object.map(|row| Vec3::from(row).dot(vector)).into()
    }
}
