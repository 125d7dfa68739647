//! What bends a mesh: skeletons, blend shapes, and points that change with time.

use std::collections::HashMap;

use glam::{DAffine3, DVec3};
use louver_scene::error::Result;
use louver_scene::scene::rig::{Interpolation, Joint, Property};
use openusd::sdf;

use super::Output;
use super::prim::{Prim, numbers, vectors};
use super::track::Track;
use super::transform::matrix;
use super::walk::Place;
use crate::pliable::{self, Pulls, Shifts};

#[derive(Default)]
pub struct Deformation {
    /// For each position, or empty.
    pub pulls: Vec<Pulls>,
    pub joints: Option<Vec<Joint>>,
    pub targets: Vec<Shifts>,
    /// Of the targets, at rest.
    pub weights: Vec<f64>,
}

pub struct Skeletons<'w, 'a> {
    places: &'w HashMap<sdf::Path, Place<'a>>,
    /// With their names.
    joints: HashMap<sdf::Path, Vec<(String, Joint)>>,
}

fn matrices(prim: &Prim, name: &str) -> Result<Vec<DAffine3>> {
    Ok(prim.numbers(name)?.as_chunks().0.iter().map(matrix).collect())
}

/// The transform of each of an animation's joints.
fn pose([shifts, turns, scales]: &[Track; 3], code: f64) -> Vec<DAffine3> {
    let scales = vectors(&scales.at(code)).into_iter().chain(std::iter::repeat(DVec3::ONE));
    let joints = scales.zip(turns.rotations_at(code)).zip(vectors(&shifts.at(code)));
    joints
        .map(|((scale, turn), shift)| DAffine3::from_scale_rotation_translation(scale, turn, shift))
        .collect()
}

fn by_name(names: Vec<String>) -> HashMap<String, usize> {
    names.into_iter().zip(0..).collect()
}

fn add_joints(skeleton: &Prim, place: &Place, output: &mut Output) -> Result<Vec<(String, Joint)>> {
    let (binds, rests) = (matrices(skeleton, "bindTransforms")?, matrices(skeleton, "restTransforms")?);
    let (mut animated, mut first, mut poses) = (HashMap::new(), Vec::new(), Vec::new());
    if let Some(animation) = &place.animation {
        let track = |name| Track::read(animation, name);
        let tracks = [track("translations")?, track("rotations")?, track("scales")?];
        (animated, first) = (by_name(animation.words("joints")?), pose(&tracks, skeleton.context.start));
        for code in Track::codes(&tracks) {
            skeleton.check(output.builder.count_numbers(first.len()))?;
            poses.push((skeleton.context.seconds(code), pose(&tracks, code)));
        }
    }
    let (mut joints, mut known) = (Vec::new(), HashMap::<String, (u32, DAffine3)>::new());
    for (index, name) in skeleton.words("joints")?.into_iter().enumerate() {
        let parent = name.rmatch_indices('/').find_map(|(end, _)| known.get(&name[..end]));
        let (parent, unbind) = parent.copied().unwrap_or((place.node, DAffine3::IDENTITY));
        let bind = *binds
            .get(index)
            .ok_or_else(|| skeleton.error(format_args!("joint {index} has no bind transform")))?;
        let in_pose = |pose: &[DAffine3]| pose.get(*animated.get(&name)?).copied();
        let node = output
            .builder
            .add_node(Some(parent), in_pose(&first).or(rests.get(index).copied()).unwrap_or(unbind * bind));
        let keys: Vec<_> = poses.iter().filter_map(|(time, pose)| Some((*time, in_pose(pose)?))).collect();
        skeleton.check(output.builder.add_motion(node, &keys))?;
        known.insert(name.clone(), (node, bind.inverse()));
        joints.push((name, Joint { node, inverse_bind: bind.inverse() }));
    }
    Ok(joints)
}

impl<'w, 'a> Skeletons<'w, 'a> {
    pub fn new(places: &'w HashMap<sdf::Path, Place<'a>>) -> Self {
        Self { places, joints: HashMap::new() }
    }

    /// Also adds the channels that drive it.
    pub fn deformation(
        &mut self,
        mesh: &Prim,
        place: &Place,
        positions: &[DVec3],
        output: &mut Output,
    ) -> Result<Deformation> {
        let mut all = Deformation::default();
        if place.copies.is_some() {
            return Ok(all);
        }
        if let Some((skeleton, own)) =
            place.skeleton.as_ref().and_then(|own| Some((own, self.places.get(own.path())?)))
        {
            if !self.joints.contains_key(skeleton.path()) {
                self.joints.insert(skeleton.path().clone(), add_joints(skeleton, own, output)?);
            }
            all.skin(mesh, &self.joints[skeleton.path()], positions.len(), output)?;
            all.blend(mesh, place.node, own.animation.as_ref(), positions.len(), output)?;
        }
        if all.targets.is_empty() {
            all.follow_samples(mesh, place.node, positions, output)?;
        }
        Ok(all)
    }
}

impl Deformation {
    fn skin(
        &mut self,
        mesh: &Prim,
        joints: &[(String, Joint)],
        count: usize,
        output: &mut Output,
    ) -> Result<()> {
        const INDICES: &str = "primvars:skel:jointIndices";
        let (indices, weights) = (mesh.indices(INDICES)?, mesh.numbers("primvars:skel:jointWeights")?);
        if indices.is_empty() {
            return Ok(());
        }
        let size = mesh.metadata(INDICES, "elementSize")?.and_then(|own| numbers(&own)?.first().copied());
        let size = size.map_or(1, |size| size as usize).clamp(1, indices.len());
        if weights.len() != indices.len() || ![size, size * count].contains(&indices.len()) {
            return Err(mesh.error("its joint indices and weights do not match its points"));
        }
        mesh.check(output.builder.count_numbers(size * count + joints.len()))?;
        // With one set for all, the mesh is rigid.
        let of_vertex = |vertex: usize| {
            let own = (vertex * size % indices.len()..).take(size).filter(|&at| weights[at] > 0.0);
            own.map(|at| (indices[at].min(u16::MAX.into()) as u16, weights[at] as f32)).collect()
        };
        self.pulls = (0..count).map(of_vertex).collect();

        let bound = matrices(mesh, "primvars:skel:geomBindTransform")?.pop().unwrap_or_default();
        let (names, known) = (
            mesh.words("skel:joints")?,
            HashMap::<_, _>::from_iter(joints.iter().map(|(name, own)| (name, own))),
        );
        let find = |name: &String| {
            known
                .get(name)
                .copied()
                .ok_or_else(|| mesh.error(format_args!("its skeleton has no joint {name}")))
        };
        let own = match names.is_empty() {
            true => joints.iter().map(|(_, joint)| joint).collect(),
            false => names.iter().map(find).collect::<Result<Vec<_>>>()?,
        };
        self.joints = Some(
            own.into_iter().map(|own| Joint { inverse_bind: own.inverse_bind * bound, ..*own }).collect(),
        );
        Ok(())
    }

    fn blend(
        &mut self,
        mesh: &Prim,
        node: u32,
        animation: Option<&Prim>,
        count: usize,
        output: &mut Output,
    ) -> Result<()> {
        let (names, shapes) = (mesh.words("skel:blendShapes")?, mesh.targets("skel:blendShapeTargets")?);
        let Some(animation) = animation.filter(|_| names.len() == shapes.len() && !names.is_empty()) else {
            return Ok(());
        };
        mesh.check(output.builder.count_numbers(shapes.len() * count))?;
        for shape in shapes {
            let offsets = vectors(&shape.numbers("offsets")?).into_iter().map(|offset| offset.as_vec3());
            self.targets.push(shape.indices("pointIndices")?.into_iter().chain(0..).zip(offsets).collect());
        }
        let (animated, track) =
            (by_name(animation.words("blendShapes")?), Track::read(animation, "blendShapeWeights")?);
        let weights = |code: f64| -> Vec<f64> {
            let all = track.at(code);
            names
                .iter()
                .map(|name| animated.get(name).and_then(|&at| all.get(at).copied()).unwrap_or(0.0))
                .collect()
        };
        self.weights = weights(mesh.context.start);
        let keys = Track::codes([&track]).into_iter().map(|code| (mesh.context.seconds(code), weights(code)));
        mesh.check(output.builder.add_channel((node, Property::Weights), Interpolation::Linear, keys))
    }

    /// Each sample of the points is a morph target, which has all the weight at its time.
    fn follow_samples(
        &mut self,
        mesh: &Prim,
        node: u32,
        positions: &[DVec3],
        output: &mut Output,
    ) -> Result<()> {
        let track = Track::read(mesh, "points")?;
        let codes = Track::codes([&track]);
        mesh.check(output.builder.count_numbers(codes.len() * 3 * positions.len()))?;
        for &code in &codes {
            let moved = vectors(&track.at(code));
            if moved.len() != positions.len() {
                output.dropped.insert("the motion of meshes whose faces change".into());
                self.targets.clear();
                return Ok(());
            }
            self.targets.push(pliable::sparse(
                moved.iter().zip(positions).map(|(moved, own)| (moved - own).as_vec3()),
            ));
        }
        let key = |&code: &f64| {
            (mesh.context.seconds(code), Vec::from_iter(codes.iter().map(|&other| f64::from(other == code))))
        };
        mesh.check(output.builder.add_channel(
            (node, Property::Weights),
            Interpolation::Linear,
            codes.iter().map(key),
        ))
    }
}
