//! A hierarchy of nodes that carries meshes, lights and a camera, and can be posed at any time.

mod channel;
mod deform;
mod driver;
mod exposure;

use std::sync::Arc;

pub use channel::{Channel, Interpolation, Property};
pub use deform::{Deformer, Influence, Joint, MorphTarget, Pliable};
pub use driver::{Driven, Driver};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use rayon::prelude::*;

use super::{Instance, Light, Normalization, Scene, View, limits};

#[derive(Debug, Default)]
pub struct Rig {
    pub nodes: Vec<Node>,
    /// Indices of `nodes`, with parents before their children.
    pub order: Vec<u32>,
    pub parts: Vec<Part>,
    pub deformers: Vec<Deformer>,
    /// Each with its node, and in that node's space.
    pub lights: Vec<(u32, Light)>,
    /// A node, which looks along its −Z with +Y up, and its lens.
    pub camera: Option<(u32, View)>,
    pub channels: Vec<Channel>,
    pub driver: Option<Box<dyn Driver>>,
}

#[derive(Debug)]
pub struct Node {
    pub parent: Option<u32>,
    /// Takes the place of the pose's transform.
    pub matrix: Option<DAffine3>,
    pub pose: Pose,
}

#[derive(Clone, Debug)]
pub struct Pose {
    pub translation: DVec3,
    /// Of any length.
    pub rotation: DQuat,
    pub scale: DVec3,
    /// Of the morph targets.
    pub weights: Vec<f64>,
    /// If not, neither is what hangs below it.
    pub is_visible: bool,
}

impl Default for Pose {
    fn default() -> Self {
        Self {
            translation: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
            weights: Vec::new(),
            is_visible: true,
        }
    }
}

/// A mesh on a node.
#[derive(Debug)]
pub struct Part {
    pub node: u32,
    pub mesh: u32,
    /// If so, its joints place it and its node does not.
    pub is_skinned: bool,
    /// Within the node. If absent, there is one copy.
    pub copies: Option<Vec<DAffine3>>,
}

impl Part {
    /// Of its instances.
    pub fn count(&self) -> usize {
        self.copies.as_ref().map_or(1, Vec::len)
    }

    /// Those of its instances, from those of all nodes.
    fn transforms(&self, nodes: &[DAffine3]) -> impl Iterator<Item = DAffine3> {
        let node = nodes[self.node as usize];
        let node = if self.is_skinned { handedness(&node) } else { node };
        self.copies.as_deref().unwrap_or(&[DAffine3::IDENTITY]).iter().map(move |copy| node * *copy)
    }
}

impl Pose {
    pub fn transform(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, unit(self.rotation), self.translation)
    }
}

fn unit(rotation: DQuat) -> DQuat {
    glam::DVec4::from(rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

/// What is left of `transform` for vertices that a skin has placed: only whether it mirrors, which says on
/// which side of a triangle its front is.
fn handedness(transform: &DAffine3) -> DAffine3 {
    DAffine3::from_scale(DVec3::new(if transform.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 }, 1.0, 1.0))
}

impl Scene {
    /// Moves an animated scene to `time`, in seconds: its shapes, its lights and the file's camera. Before
    /// its first key and after its last, an animation stands still.
    pub fn pose(&mut self, time: f64) -> Result<(), String> {
        let Some(rig) = self.rig.clone() else { return Ok(()) };
        let plane = self.mend();
        rig.place(Some(time), self)?;
        plane.map_or(Ok(()), |plane| self.cut_by(plane))
    }

    /// Finds its envelope. That leaves it in any pose, and the next one makes any cut again.
    pub fn envelop(&mut self) {
        const STEPS: u32 = 32;
        let Some(duration) = self.duration() else { return };
        let (cut, shutter) = (self.cut.clone(), std::mem::take(&mut self.shutter));
        self.mend();
        for step in 0..=STEPS {
            let is_posed = self.pose(f64::from(duration) * f64::from(step) / f64::from(STEPS)).is_ok();
            self.envelope.extend(Some(self.bounds()).filter(|bounds| is_posed && !bounds.is_empty()));
        }
        (self.cut, self.shutter) = (cut, shutter);
    }

    /// The time of the last key, if anything moves.
    pub fn duration(&self) -> Option<f32> {
        self.rig
            .as_ref()?
            .channels
            .iter()
            .filter_map(|channel| channel.times.last().copied())
            .reduce(f32::max)
    }
}

impl Rig {
    /// The most that a pose has.
    pub fn instance_count(&self) -> usize {
        self.parts.iter().map(Part::count).sum()
    }

    /// The pose of each node, and its transform to the scene.
    fn at(&self, time: Option<f64>, normalization: Option<Normalization>) -> (Vec<Pose>, Vec<DAffine3>) {
        let mut poses: Vec<_> = self.nodes.iter().map(|node| node.pose.clone()).collect();
        let mut matrices: Vec<_> = self.nodes.iter().map(|node| node.matrix).collect();
        let of_nodes = self.channels.iter().filter(|channel| channel.property != Property::Driven);
        for (channel, time) in of_nodes.filter_map(|channel| Some((channel, time?))) {
            let (pose, matrix) = (&mut poses[channel.node as usize], &mut matrices[channel.node as usize]);
            // The specification forbids animating a matrix, but exporters do it.
            if let Some(matrix) =
                matrix.take_if(|_| !matches!(channel.property, Property::Weights | Property::Visibility))
            {
                (pose.scale, pose.rotation, pose.translation) = matrix.to_scale_rotation_translation();
            }
            channel.apply(time, pose);
        }
        let root = normalization.map(Normalization::affine);
        let mut transforms = vec![DAffine3::IDENTITY; poses.len()];
        for i in self.order.iter().map(|&i| i as usize) {
            let (own, parent) = (matrices[i].unwrap_or_else(|| poses[i].transform()), self.nodes[i].parent);
            let above = parent.map(|parent| transforms[parent as usize]).or(root);
            transforms[i] = above.map_or(own, |above| above * own);
            poses[i].is_visible &= parent.is_none_or(|parent| poses[parent as usize].is_visible);
        }
        (poses, transforms)
    }

    /// Replaces its instances and lights in `scene`, and bends its meshes. With no `time`, all is at rest.
    pub fn place(&self, time: Option<f64>, scene: &mut Scene) -> Result<(), String> {
        let (poses, transforms) = self.at(time, scene.normalization);
        let (lights, camera) = self.drive(time, scene)?;
        let past_limit = |node: u32, cause: &str| format!("node {node}: {cause}");

        let bend = |deformer: &Deformer| deformer.bend(&poses[deformer.node as usize].weights, &transforms);
        for (deformer, bent) in
            self.deformers.iter().zip(self.deformers.par_iter().map(bend).collect::<Vec<_>>())
        {
            bent.map_err(|cause| past_limit(deformer.node, &cause))?
                .replace(Arc::make_mut(&mut scene.meshes[deformer.mesh as usize]));
        }

        // Those of other files come after its own, and stay.
        let (exact, count) = (scene.spheres.len() + scene.rectangles.len(), self.instance_count() as u32);
        let ids = scene.ids().skip(exact);
        let others: Vec<_> = ids.zip(scene.instances.iter().copied()).filter(|&(id, _)| id > count).collect();
        scene.ids.truncate(exact);
        scene.instances.clear();
        let mut id = 0;
        for part in &self.parts {
            for transform in part.transforms(&transforms) {
                let shown = Instance { transform, ..Instance::of(part.mesh) }
                    .tamed(&scene.meshes[part.mesh as usize]);
                let shown = shown.map_err(|cause| past_limit(part.node, &cause))?;
                let shown = shown.filter(|_| poses[part.node as usize].is_visible);
                // One that is hidden keeps its id, so that no other's changes from frame to frame.
                id += 1;
                scene.ids.extend(shown.map(|_| id));
                scene.instances.extend(shown);
            }
        }

        scene.ids.extend(others.iter().map(|(id, _)| id));
        scene.instances.extend(others.iter().map(|(_, instance)| instance));

        let within_limit = |node: u32| {
            let transform = transforms[node as usize];
            let fits = transform.is_finite() && limits::holds(transform.translation);
            fits.then_some(transform).ok_or_else(|| {
                past_limit(node, &format!("it is past the limit of ±{:e}", limits::COORDINATE))
            })
        };
        let normalization = scene.normalization;
        let light = |(node, mut light): (u32, Light)| {
            light.color *= f32::from(poses[node as usize].is_visible);
            let light = normalization
                .into_iter()
                .fold(light, |light, normalization| normalization.resize_light(light));
            Ok(light.transformed(&within_limit(node)?))
        };
        let own = lights.into_iter().map(light).collect::<Result<Vec<_>, String>>()?;
        scene.lights.splice(..own.len().min(scene.lights.len()), own);
        if let Some((node, lens)) = camera {
            let DAffine3 { matrix3: DMat3 { y_axis, z_axis, .. }, translation } = within_limit(node)?;
            scene.view = normalization.map_or(lens, |normalization| normalization.move_view(lens)).aimed(
                translation,
                -z_axis.normalize_or(DVec3::Z),
                y_axis.normalize_or(DVec3::Y),
                scene.bounds(),
            );
        }
        scene.trajectories.retain(|&id, _| id > count);
        scene.camera_motion = None;
        time.filter(|_| scene.shutter > 0.0).map_or(Ok(()), |time| self.expose(time, scene))
    }
}
