//! A scene, the scenes that were added to it, and what was done to their shapes.

mod compose;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use glam::DAffine3;
use louver_scene::scene::{self as description, limits};

use super::builder::affine;
use super::shape::{Shape, set_shapes, shapes_of};
use super::{Environment, Light, Material, Medium, Scene};
use crate::{Error, Result};

/// Each change is checked, and does nothing if it fails.
pub struct Assembly {
    /// By their first ids. The scene itself is at 0, and gives all that is not a shape or a light.
    members: BTreeMap<u32, Member>,
    /// That scene in its latest pose.
    posed: Option<Scene>,
    pub time: Option<f64>,
    environment: Option<description::Environment>,
    medium: Option<Arc<description::Medium>>,
    lights: Vec<Option<description::Light>>,
    next_id: u32,
    groups: u64,
}

struct Member {
    scene: Scene,
    /// Its own ids run from 1 to this.
    count: u32,
    placement: Option<Placement>,
    /// By its own ids.
    edits: BTreeMap<u32, Edit>,
}

/// Shapes that were placed by one call are a group.
#[derive(Clone, Copy)]
struct Placement {
    group: u64,
    transform: DAffine3,
}

#[derive(Clone, Default)]
struct Edit {
    placement: Option<Placement>,
    material: Option<Arc<description::Material>>,
    is_removed: bool,
}

impl Member {
    fn new(scene: Scene, placement: Option<Placement>) -> Self {
        let contents = &scene.contents;
        let in_any_pose = contents.rig.as_ref().map_or(0, |rig| rig.instance_count()) as u32;
        let count = shapes_of(contents).map(|(id, _)| id).fold(in_any_pose.max(1), u32::max);
        Self { scene, count, placement, edits: BTreeMap::new() }
    }

    fn has(&self, id: u32) -> bool {
        (1..=self.count).contains(&id) && self.edits.get(&id).is_none_or(|edit| !edit.is_removed)
    }
}

impl Assembly {
    pub fn new(scene: Scene) -> Self {
        let is_empty = shapes_of(&scene.contents).next().is_none() && scene.contents.rig.is_none();
        let (time, mut own) = (scene.time, Member::new(scene, None));
        own.count *= u32::from(!is_empty);
        let next_id = own.count + 1;
        Self {
            members: [(0, own)].into(),
            posed: None,
            time,
            environment: None,
            medium: None,
            lights: Vec::new(),
            next_id,
            groups: 0,
        }
    }

    pub fn own(&self) -> &Scene {
        &self.members[&0].scene
    }

    pub fn add(&mut self, scene: &Scene, transform: [[f64; 4]; 3]) -> Result<Range<u32>> {
        let mut scene = scene.clone();
        scene.contents.rig = None;
        if shapes_of(&scene.contents).all(|(_, mut shape)| shape.material().is_none()) {
            scene.contents.materials.clear();
        }
        let placement = self.placement(transform)?;
        check_placement(&scene.contents, |_| true, placement)?;
        let member = Member::new(scene, Some(placement));
        let ids = self.next_id..self.next_id + member.count;
        // A film holds ids as floats.
        limits::check(ids.end as usize, limits::OBJECTS, "ids, with those of removed shapes")
            .map_err(Error::usage)?;
        self.members.insert(ids.start, member);
        self.next_id = ids.end;
        Ok(ids)
    }

    pub fn add_instance(&mut self, id: u32, transform: [[f64; 4]; 3]) -> Result<u32> {
        let (key, own) = self.locate(id)?;
        let member = &self.members[&key];
        let mut copy = Scene::default();
        let (source, contents) = (&member.scene.contents, &mut copy.contents);
        let shapes = shapes_of(source).filter(|&(other, _)| other == own).map(|(_, mut shape)| {
            if let Shape::Instance(instance) = &mut shape {
                contents.meshes.push(source.meshes[instance.mesh as usize].clone());
                contents.paints.extend(source.paints.get(&instance.mesh).map(|paint| (0, paint.clone())));
                instance.mesh = 0;
            }
            (1, shape)
        });
        let shapes: Vec<_> = shapes.collect();
        contents.materials.clone_from(&source.materials);
        set_shapes(contents, shapes);
        let material = member.edits.get(&own).and_then(|edit| edit.material.clone());
        let id = self.add(&copy, transform)?.start;
        self.edit(&[id], |edit| edit.material.clone_from(&material)).map(|()| id)
    }

    pub fn set_transform(&mut self, ids: &[u32], transform: [[f64; 4]; 3]) -> Result<()> {
        let (placement, mut chosen) = (self.placement(transform)?, BTreeMap::<_, BTreeSet<_>>::new());
        for &id in ids {
            let (key, own) = self.locate(id)?;
            chosen.entry(key).or_default().insert(own);
        }
        for (key, own) in chosen {
            check_placement(&self.members[&key].scene.contents, |id| own.contains(&id), placement)?;
        }
        self.edit(ids, |edit| edit.placement = Some(placement))
    }

    pub fn set_material(&mut self, ids: &[u32], material: &Material) -> Result<()> {
        let material = Arc::new(material.lower().map_err(Error::usage)?);
        self.edit(ids, |edit| edit.material = Some(material.clone()))
    }

    pub fn remove(&mut self, ids: &[u32]) -> Result<()> {
        self.edit(ids, |edit| *edit = Edit { is_removed: true, ..Edit::default() })?;
        self.members.retain(|&key, member| key == 0 || (1..=member.count).any(|id| member.has(id)));
        Ok(())
    }

    pub fn add_light(&mut self, light: Light) -> Result<usize> {
        self.lights.push(Some(light.lower().map_err(Error::usage)?));
        Ok(self.lights.len() - 1)
    }

    pub fn set_light(&mut self, index: usize, light: Option<Light>) -> Result<()> {
        let place = self
            .lights
            .get_mut(index)
            .ok_or_else(|| Error::usage(format_args!("no light {index} was added")))?;
        *place = light.map(Light::lower).transpose().map_err(Error::usage)?;
        Ok(())
    }

    pub fn set_environment(&mut self, environment: Option<&Environment>) -> Result<()> {
        self.environment = environment.map(Environment::resolve).transpose()?.map(|(resolved, _)| resolved);
        Ok(())
    }

    pub fn set_medium(&mut self, medium: Option<&Medium>) -> Result<()> {
        self.medium = medium.map(Medium::lower).transpose().map_err(Error::usage)?;
        Ok(())
    }

    fn placement(&mut self, rows: [[f64; 4]; 3]) -> Result<Placement> {
        let transform = affine(rows);
        let probe = description::Instance { transform, ..description::Instance::of(0) };
        if !transform.is_finite() || !probe.is_invertible() {
            return Err(Error::usage("the transform must be finite and have an inverse"));
        }
        self.groups += 1;
        Ok(Placement { group: self.groups, transform })
    }

    /// The key of its member, and that member's own id for it.
    pub fn locate(&self, id: u32) -> Result<(u32, u32)> {
        let found =
            self.members.range(..=id).next_back().map(|(&key, member)| (key, id - shift(key), member));
        let found = found.filter(|(_, own, member)| member.has(*own)).map(|(key, own, _)| (key, own));
        found.ok_or_else(|| Error::usage(format_args!("no shape has the id {id}")))
    }

    fn edit(&mut self, ids: &[u32], change: impl Fn(&mut Edit)) -> Result<()> {
        for (key, own) in ids.iter().map(|&id| self.locate(id)).collect::<Result<Vec<_>>>()? {
            self.members.entry(key).and_modify(|member| change(member.edits.entry(own).or_default()));
        }
        Ok(())
    }

    /// Of the shapes that are left.
    pub fn names(&self) -> impl Iterator<Item = (u32, &str)> {
        self.members.iter().flat_map(|(&key, member)| {
            let names = member.scene.contents.names.iter().filter(|&(id, _)| member.has(id));
            names.map(move |(id, name)| (id + shift(key), name))
        })
    }
}

/// What the member with this key adds to its own ids.
fn shift(key: u32) -> u32 {
    key.saturating_sub(1)
}

fn check_placement(
    scene: &description::Scene,
    is_chosen: impl Fn(u32) -> bool,
    placement: Placement,
) -> Result<()> {
    let mut chosen = shapes_of(scene).filter(|&(id, _)| is_chosen(id));
    chosen.try_for_each(|(_, shape)| shape.moved(placement.transform, scene).map(drop)).map_err(Error::usage)
}
