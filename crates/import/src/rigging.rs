//! What the formats that have trees of nodes share.

use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;
use louver_scene::error::{Error, Result};
use louver_scene::scene::rig::{
    Channel, Deformer, Interpolation, Joint, Node, Part, Pliable, Pose, Property, Rig,
};
use louver_scene::scene::{Environment, Mesh, Scene, limits};

/// At rest, in the studio unless it is lit, and in a picture as wide as its camera's view.
pub fn into_scene(rig: Rig, meshes: Vec<Mesh>) -> std::result::Result<Scene, String> {
    let meshes = meshes.into_iter().map(Into::into).collect();
    let mut scene = Scene { meshes, environment: Environment::StudioUnlessLit, ..Scene::default() };
    rig.place(None, &mut scene)?;
    if let Some(aspect) = scene.view.aspect {
        scene.settings.size[0] = (aspect * f64::from(scene.settings.size[1])).round() as u32;
    }
    scene.rig = (!rig.channels.is_empty()).then(|| Arc::new(rig));
    Ok(scene)
}

/// Builds a rig and its meshes within the limits. Its errors are causes.
#[derive(Default)]
pub struct Builder {
    pub rig: Rig,
    pub meshes: Vec<Mesh>,
    /// Of the parts.
    names: Vec<String>,
    triangles: usize,
    instances: usize,
    numbers: usize,
}

type Checked<T = ()> = std::result::Result<T, String>;

impl Builder {
    /// `parent` must have been added.
    pub fn add_node(&mut self, parent: Option<u32>, transform: DAffine3) -> u32 {
        let pose = Pose::default();
        let index = self.rig.nodes.len() as u32;
        self.rig.nodes.push(Node { parent, matrix: Some(transform), pose });
        self.rig.order.push(index);
        index
    }

    /// Before they are made.
    pub fn count_triangles(&mut self, count: usize) -> Checked {
        self.triangles = self.triangles.saturating_add(count);
        limits::check_triangles(self.triangles)
    }

    pub fn count_numbers(&mut self, count: usize) -> Checked {
        self.numbers = self.numbers.saturating_add(count);
        limits::check(self.numbers, limits::ANIMATED_NUMBERS, "animated numbers")
    }

    pub fn add_mesh(&mut self, mesh: Mesh) -> u32 {
        self.meshes.push(mesh);
        self.meshes.len() as u32 - 1
    }

    pub fn add_part(&mut self, name: &str, part: Part) -> Checked {
        self.instances += part.count();
        self.names.push(name.into());
        self.rig.parts.push(part);
        limits::check_objects(self.instances)
    }

    /// `weights` are those of the morph targets at rest.
    pub fn add_deformer(
        &mut self,
        mesh: u32,
        node: u32,
        rest: Pliable,
        joints: Option<Vec<Joint>>,
        weights: Vec<f64>,
    ) -> Checked {
        if let Some(last) =
            rest.last_joint().filter(|&last| joints.as_ref().is_some_and(|all| last >= all.len()))
        {
            return Err(format!("a vertex names joint {last}, which its skeleton lacks"));
        }
        self.rig.nodes[node as usize].pose.weights = weights;
        self.rig.deformers.push(Deformer { mesh, node, rest: rest.into(), joints });
        Ok(())
    }

    /// `keys` are in order of their times.
    pub fn add_channel<V: AsRef<[f64]>>(
        &mut self,
        (node, property): (u32, Property),
        interpolation: Interpolation,
        keys: impl IntoIterator<Item = (f64, V)>,
    ) -> Checked {
        let mut channel = Channel { node, property, interpolation, times: Vec::new(), values: Vec::new() };
        for (time, value) in keys {
            self.count_numbers(value.as_ref().len())?;
            channel.times.push(time as f32);
            channel.values.extend(value.as_ref().iter().map(|&number| number as f32));
        }
        if !channel.times.is_sorted()
            || !channel.times.iter().all(|time| f64::from(time.abs()) <= limits::SECONDS)
        {
            return Err("the times of an animation must be finite and in order".into());
        }
        self.rig.channels.extend(Some(channel).filter(|channel| !channel.values.is_empty()));
        Ok(())
    }

    /// Any shear is lost while it moves.
    pub fn add_motion(&mut self, node: u32, keys: &[(f64, DAffine3)]) -> Checked {
        let keys = || keys.iter().map(|(time, transform)| (*time, transform.to_scale_rotation_translation()));
        let linear = Interpolation::Linear;
        self.add_channel(
            (node, Property::Scale),
            linear,
            keys().map(|(time, own)| (time, own.0.to_array())),
        )?;
        self.add_channel(
            (node, Property::Rotation),
            linear,
            keys().map(|(time, own)| (time, own.1.to_array())),
        )?;
        self.add_channel(
            (node, Property::Translation),
            linear,
            keys().map(|(time, own)| (time, own.2.to_array())),
        )
    }

    /// Fails if there is nothing to see.
    pub fn finish(self, file: &Path) -> Result<Scene> {
        if self.rig.parts.iter().all(|part| self.meshes[part.mesh as usize].bounds.is_empty()) {
            return Err(Error::input(file, "there is nothing to render: the scene has no visible shapes"));
        }
        let mut next = 1;
        let named = self.rig.parts.iter().zip(&self.names).map(|(part, name)| {
            next += part.count() as u32;
            (next - part.count() as u32..next, name.as_str())
        });
        let names = named.collect();
        Ok(Scene { names, ..into_scene(self.rig, self.meshes).map_err(|cause| Error::input(file, cause))? })
    }
}
