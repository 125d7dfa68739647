//! Which of a world's shells the camera is outside of.

use glam::DVec3;
use louver_scene::scene::Camera;

use super::{Cpu, Ray};
use crate::World;

impl Cpu {
    /// The bits of those that show it their backs, for a quarter or more of the rays that reach them. A few faces
    /// that are wound the wrong way do not open a room.
    pub(crate) fn open_shells(&self, world: &World, camera: &Camera) -> u32 {
        if world.shell_points.is_empty() {
            return 0;
        }
        let (eye, forward) = (DVec3::from(camera.position), camera.frame().forward);
        let towards = |&point: &DVec3| {
            let origin = if camera.projection.is_orthographic() {
                point - forward * (point - eye).dot(forward)
            } else {
                eye
            };
            let direction = (point - origin).normalize_or_zero().as_vec3().into();
            Ray { origin: origin.as_vec3().into(), direction, reach: f32::INFINITY }
        };
        let rays: Vec<_> = world.shell_points.iter().map(towards).collect();
        let mut votes = [0; u32::BITS as usize];
        self.for_faces(world, &rays, |face, ray| {
            if face.material().shell != 0 {
                votes[face.material().shell.ilog2() as usize] +=
                    if face.is_met_from_behind(ray.direction) { 3 } else { -1 };
            }
        });
        (0..u32::BITS).filter(|&bit| votes[bit as usize] > 0).map(|bit| 1 << bit).sum()
    }
}
