//! Which of a world's shells the camera is outside of.

use glam::DVec3;

use super::Renderer;
use crate::kernel::culling::Face;
use crate::kernel::query::Ray;
use crate::scene::{Camera, Projection};
use crate::world::World;
use crate::world::layout::object;

impl Renderer {
    /// The bits of those that show it their backs, for a quarter or more of the rays that reach them. A few faces
    /// that are wound the wrong way do not open a room.
    pub(super) fn open_shells(&self, world: &World, camera: &Camera) -> u32 {
        if world.shell_points.is_empty() {
            return 0;
        }
        let (eye, forward) = (DVec3::from(camera.position), camera.basis().forward);
        let towards = |&point: &DVec3| {
            let origin = match camera.projection {
                Projection::Perspective { .. } => eye,
                Projection::Orthographic { .. } => point - forward * (point - eye).dot(forward),
            };
            let direction = (point - origin).normalize_or_zero().as_vec3().into();
            Ray { origin: origin.as_vec3().into(), direction, reach: f32::INFINITY }
        };
        let rays: Vec<_> = world.shell_points.iter().map(towards).collect();
        let mut votes = [0; u32::BITS as usize];
        for ([id, slot], ray) in self.identify(world, &rays).into_iter().zip(&rays) {
            let face = Face { world, id, slot };
            if (object::INSTANCE..object::MISS).contains(&id) && face.material().shell != 0 {
                votes[face.material().shell.ilog2() as usize] +=
                    if face.is_met_from_behind(ray.direction.into()) { 3 } else { -1 };
            }
        }
        (0..u32::BITS).filter(|&bit| votes[bit as usize] > 0).map(|bit| 1 << bit).sum()
    }
}
