//! A hierarchy of nodes that carries meshes, lights and a camera, and can be posed at any time.

mod channel;
mod deform;

use std::sync::Arc;

pub use channel::{Channel, Interpolation, Property};
pub use deform::{Deformer, Influence, Joint, MorphTarget, Pliable};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use rayon::prelude::*;

use super::{Instance, Light, Scene, View, limits};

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
        self.rig.clone().map_or(Ok(()), |rig| rig.place(Some(time), self))
    }

    /// Finds its envelope. That leaves it in any pose.
    pub fn envelop(&mut self) {
        const STEPS: u32 = 32;
        let Some(duration) = self.duration() else { return };
        for step in 0..=STEPS {
            let is_posed = self.pose(f64::from(duration) * f64::from(step) / f64::from(STEPS)).is_ok();
            self.envelope.extend(Some(self.bounds()).filter(|bounds| is_posed && !bounds.is_empty()));
        }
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
        self.parts.iter().map(|part| part.copies.as_ref().map_or(1, Vec::len)).sum()
    }

    /// Replaces the instances and lights of `scene`, and bends its meshes. With no `time`, all is at rest.
    pub fn place(&self, time: Option<f64>, scene: &mut Scene) -> Result<(), String> {
        let mut poses: Vec<_> = self.nodes.iter().map(|node| node.pose.clone()).collect();
        let mut matrices: Vec<_> = self.nodes.iter().map(|node| node.matrix).collect();
        for (channel, time) in self.channels.iter().filter_map(|channel| Some((channel, time?))) {
            let (pose, matrix) = (&mut poses[channel.node as usize], &mut matrices[channel.node as usize]);
            // The specification forbids animating a matrix, but exporters do it.
            if let Some(matrix) = matrix.take_if(|_| channel.property != Property::Weights) {
                (pose.scale, pose.rotation, pose.translation) = matrix.to_scale_rotation_translation();
            }
            channel.apply(time, pose);
        }
        let mut transforms = vec![DAffine3::IDENTITY; poses.len()];
        for i in self.order.iter().map(|&i| i as usize) {
            let own = matrices[i].unwrap_or_else(|| poses[i].transform());
            transforms[i] = self.nodes[i].parent.map_or(own, |parent| transforms[parent as usize] * own);
        }
        let past_limit = |node: u32, cause: &str| format!("node {node}: {cause}");

        let bend = |deformer: &Deformer| deformer.bend(&poses[deformer.node as usize].weights, &transforms);
        for (deformer, bent) in
            self.deformers.iter().zip(self.deformers.par_iter().map(bend).collect::<Vec<_>>())
        {
            bent.map_err(|cause| past_limit(deformer.node, &cause))?
                .replace(Arc::make_mut(&mut scene.meshes[deformer.mesh as usize]));
        }

        scene.instances.clear();
        for part in &self.parts {
            let (node, mesh) = (transforms[part.node as usize], &scene.meshes[part.mesh as usize]);
            let node = if part.is_skinned { handedness(&node) } else { node };
            for copy in part.copies.as_deref().unwrap_or(&[DAffine3::IDENTITY]) {
                let instance = Instance { transform: node * *copy, ..Instance::of(part.mesh) };
                scene.instances.extend(instance.tamed(mesh).map_err(|cause| past_limit(part.node, &cause))?);
            }
        }

        let within_limit = |node: u32| {
            let transform = transforms[node as usize];
            let fits = transform.is_finite() && limits::holds(transform.translation);
            fits.then_some(transform).ok_or_else(|| {
                past_limit(node, &format!("it is past the limit of ±{:e}", limits::COORDINATE))
            })
        };
        let light = |&(node, light): &(u32, Light)| Ok(light.transformed(&within_limit(node)?));
        scene.lights = self.lights.iter().map(light).collect::<Result<_, String>>()?;
        if let Some((node, lens)) = self.camera {
            let DAffine3 { matrix3: DMat3 { y_axis, z_axis, .. }, translation } = within_limit(node)?;
            scene.view = lens.aimed(
                translation,
                -z_axis.normalize_or(DVec3::Z),
                y_axis.normalize_or(DVec3::Y),
                scene.bounds(),
            );
        }
        Ok(())
    }
}
