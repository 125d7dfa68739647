//! Follows a rig while the shutter is open.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DAffine3;

use super::Rig;
use crate::scene::{CameraMotion, Scene, Trajectory, limits};

/// Of a mesh that bends. Each has a copy of its positions.
const MOST_BENT_STEPS: usize = 4;

impl Rig {
    /// `scene` is posed at `time`.
    pub(super) fn expose(&self, time: f64, scene: &mut Scene) -> Result<(), String> {
        let (shutter, normalization) = (scene.shutter, scene.normalization);
        let at = |share: f64| self.at(Some(time + (share - 0.5) * shutter), normalization);
        let steps = Trajectory::steps_for(|share| at(share).1);
        limits::check(steps * self.nodes.len(), limits::KEYS, "keys of motion")?;
        let (poses, keys): (Vec<_>, Vec<_>) = (0..=steps).map(|step| at(step as f64 / steps as f64)).unzip();

        let exact = scene.spheres.len() + scene.rectangles.len();
        let shown: HashMap<_, _> = scene.ids().skip(exact).zip(scene.instances.iter().copied()).collect();
        let (mut first, mut count) = (1, 0);
        for part in &self.parts {
            let ids = first..first + part.count() as u32;
            first = ids.end;
            if keys.iter().all(|key| key[part.node as usize] == keys[0][part.node as usize]) {
                continue;
            }
            count += part.count() * keys.len();
            limits::check(count, limits::KEYS, "keys of motion")?;
            let mut copies: Vec<_> = keys.iter().map(|key| part.transforms(key)).collect();
            for id in ids {
                let own: Vec<DAffine3> = copies.iter_mut().filter_map(Iterator::next).collect();
                let trajectory =
                    shown.get(&id).and_then(|instance| Trajectory::of(instance, own.into_iter()));
                scene.trajectories.extend(trajectory.map(|trajectory| (id, trajectory)));
            }
        }

        for deformer in &self.deformers {
            let mesh = Arc::make_mut(&mut scene.meshes[deformer.mesh as usize]);
            for step in (0..=steps).step_by(steps / MOST_BENT_STEPS) {
                let bent = deformer.bend(&poses[step][deformer.node as usize].weights, &keys[step])?;
                mesh.poses.push(bent.positions(mesh.origin));
            }
            if mesh.poses.iter().all(|pose| *pose == mesh.positions) {
                mesh.poses.clear();
            }
        }
        if let Some(((node, _), position)) = self.camera.zip(scene.view.position) {
            let transforms = [0, steps / 2, steps].map(|step| keys[step][node as usize]);
            scene.camera_motion = CameraMotion::of(transforms, position);
        }
        Ok(())
    }
}
