//! Makes one scene of an assembly. It copies no mesh.

use std::collections::{BTreeMap, HashMap};
use std::f32::consts::PI;
use std::sync::Arc;

use louver_scene::scene::{self as description, Group, limits};

use super::{Assembly, Edit, Member, Placement, shift};
use crate::scene::shape::{Shape, set_shapes, shapes_of};
use crate::{Error, Integrator, Result, Scene};

type Paint = Arc<description::Material>;

/// The scene so far, with its shapes apart.
#[derive(Default)]
struct Composer {
    scene: description::Scene,
    shapes: Vec<(u32, Shape, Option<Paint>)>,
    instances: u32,
    /// The index of each unpainted mesh, so that a model which is added many times is instanced.
    meshes: HashMap<*const description::Mesh, u32>,
    groups: BTreeMap<u64, Group>,
}

impl Assembly {
    /// Posing runs on the current rayon pool.
    pub fn compose(&mut self, time: Option<f64>, shutter: Option<f64>) -> Result<Scene> {
        let mut all = self.pose(time)?;
        if let Some(seconds) = shutter {
            all.set_shutter(seconds)?;
            all.time.or((seconds > 0.0).then_some(0.0)).map_or(Ok(()), |time| all.pose(time))?;
        }
        let own = all.contents.clone();
        let mut composer = Composer { scene: all.contents, ..Composer::default() };
        let description::Scene { meshes, materials, paints, lights, trajectories, .. } = &mut composer.scene;
        (*meshes, *materials, *paints, *lights, *trajectories) = Default::default();
        for (&key, member) in &self.members {
            composer.add(if key == 0 { &own } else { &member.scene.contents }, member, shift(key))?;
        }
        all.contents = composer.finish()?;

        let scene = &mut all.contents;
        let gain = gain(Integrator::Path, scene.made_for);
        let lights = self.lights.iter().flatten();
        scene
            .lights
            .extend(lights.map(|light| description::Light { color: light.color * gain, ..light.clone() }));
        if let Some(environment) = &self.environment {
            (scene.environment, scene.has_borrowed_environment) = (environment.clone(), true);
        }
        if !scene.envelope.is_empty() {
            let bounds = scene.bounds();
            let is_edited = self.members.len() > 1 || !self.members[&0].edits.is_empty();
            scene.envelope.extend(Some(bounds).filter(|bounds| is_edited && !bounds.is_empty()));
        }
        scene.names = self.names().map(|(id, name)| (id..id + 1, name)).collect();
        scene.medium = self.medium.clone().or(scene.medium.take());
        scene.deepen_paths();
        all.camera = None;
        Ok(all)
    }

    fn pose(&mut self, time: Option<f64>) -> Result<Scene> {
        let Some(time) = time.filter(|_| time != self.own().time) else { return Ok(self.own().clone()) };
        let mut posed = self.posed.take().unwrap_or_else(|| self.own().clone());
        if posed.contents.envelope.is_empty() {
            // Any later picture may be framed, or have a shadow catcher.
            posed.contents.envelop();
        }
        if posed.time != Some(time) {
            posed.pose(time)?;
        }
        Ok(self.posed.insert(posed).clone())
    }
}

/// From the unit of light of one integrator to that of another.
fn gain(from: Integrator, to: Integrator) -> f32 {
    let unit = |integrator| if integrator == Integrator::Whitted { PI } else { 1.0 };
    unit(from) / unit(to)
}

impl Composer {
    /// `source` is the scene of `member`, in its pose.
    fn add(&mut self, source: &description::Scene, member: &Member, shift: u32) -> Result<()> {
        let first_material = self.scene.materials.len() as u32;
        self.scene.materials.extend_from_slice(&source.materials);
        if let Some(Placement { transform, .. }) = member.placement {
            let added = self.scene.materials[first_material as usize..].iter_mut();
            added.for_each(|material| material.pbr.move_by(&transform));
        }
        let meshes: Vec<_> = (0..source.meshes.len()).map(|mesh| self.add_mesh(source, mesh)).collect();
        let unedited = Edit::default();
        let edit_of = |id: u32| member.edits.get(&id).unwrap_or(&unedited);
        for (id, at_rest) in shapes_of(source).filter(|&(id, _)| !edit_of(id).is_removed) {
            let placement = edit_of(id).placement.or(member.placement);
            let moved = placement.map_or(Ok(at_rest), |placement| at_rest.moved(placement.transform, source));
            let mut shape =
                moved.map_err(|cause| Error::usage(format_args!("shape {}: {cause}", id + shift)))?;
            shape.material().into_iter().for_each(|material| *material += first_material);
            if let (Shape::Instance(instance), Shape::Instance(at_rest)) = (&mut shape, at_rest) {
                instance.mesh = meshes[instance.mesh as usize];
                if let Some(Placement { group, transform }) = placement {
                    let group = self.groups.entry(group).or_insert(Group { transform, parts: Vec::new() });
                    group.parts.push((self.instances, at_rest.transform));
                }
                self.instances += 1;
                self.scene
                    .trajectories
                    .extend(source.trajectories.get(&id).map(|keys| (id + shift, keys.clone())));
            }
            self.shapes.push((id + shift, shape, edit_of(id).material.clone()));
        }

        // The lights of an added scene go with its first shape.
        let placement = member.placement.map(|placement| edit_of(1).placement.unwrap_or(placement));
        let gain = gain(source.made_for, self.scene.made_for);
        self.scene.lights.extend(source.lights.iter().map(|light| {
            let light = description::Light { color: light.color * gain, ..light.clone() };
            placement.iter().fold(light, |light, placement| light.transformed(&placement.transform))
        }));
        self.scene.has_blender_lights |= source.has_blender_lights;
        Ok(())
    }

    fn add_mesh(&mut self, source: &description::Scene, index: usize) -> u32 {
        let (mesh, next) = (&source.meshes[index], self.scene.meshes.len() as u32);
        let own = match source.paints.get(&(index as u32)) {
            Some(paint) => {
                self.scene.paints.insert(next, paint.clone());
                next
            }
            None => *self.meshes.entry(Arc::as_ptr(mesh)).or_insert(next),
        };
        self.scene.meshes.extend((own == next).then(|| mesh.clone()));
        own
    }

    fn finish(self) -> Result<description::Scene> {
        let Self { mut scene, mut shapes, groups, .. } = self;
        limits::check_objects(shapes.len()).map_err(Error::usage)?;
        let mut uses = vec![0; scene.meshes.len()];
        for (_, shape, _) in &shapes {
            if let Shape::Instance(instance) = shape {
                uses[instance.mesh as usize] += 1;
            }
        }
        let mut added = HashMap::new();
        for (_, shape, paint) in &mut shapes {
            let Some(paint) = paint.take() else { continue };
            if let Shape::Instance(description::Instance { mesh, material: None, .. }) = shape {
                let shared = scene.meshes[*mesh as usize].clone();
                // An instance's own material would hide the colours of the vertices.
                if uses[*mesh as usize] > 1 && shared.colors.is_some() {
                    *mesh = scene.meshes.len() as u32;
                    scene.meshes.push(shared);
                    uses.push(1);
                }
                // That moves no material to another index, so the stored triangles stay as they are.
                if uses[*mesh as usize] == 1 {
                    scene.paints.insert(*mesh, paint);
                    continue;
                }
            }
            let index = *added.entry(Arc::as_ptr(&paint)).or_insert_with(|| {
                scene.materials.push((*paint).clone());
                scene.materials.len() as u32 - 1
            });
            match shape {
                Shape::Instance(instance) => instance.material = Some(index),
                exact => exact.material().into_iter().for_each(|material| *material = index),
            }
        }
        set_shapes(&mut scene, shapes.into_iter().map(|(id, shape, _)| (id, shape)));
        (scene.groups, scene.rig, scene.cut) = (groups.into_values().collect(), None, None);
        Ok(scene)
    }
}
