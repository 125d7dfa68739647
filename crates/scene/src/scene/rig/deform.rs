//! Bends a mesh by its morph targets and its skin.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec4};

use super::handedness;
use crate::scene::Mesh;

/// The vertices of a mesh at rest, and what moves them. Normals and tangents may be empty.
#[derive(Debug)]
pub struct Pliable {
    pub positions: Vec<DVec3>,
    /// Also those that have no area at rest.
    pub triangles: Vec<[u32; 3]>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec4>,
    /// Sets of four joints for each vertex.
    pub influences: Vec<Vec<Influence>>,
    pub targets: Vec<MorphTarget>,
}

#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
pub struct Influence {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

/// For positions, normals and tangents: the vertices that move, and by how much.
pub type MorphTarget = [Vec<(u32, Vec3)>; 3];

#[derive(Clone, Copy, Debug)]
pub struct Joint {
    pub node: u32,
    pub inverse_bind: DAffine3,
}

#[derive(Debug)]
pub struct Deformer {
    /// The mesh of the scene that takes the result.
    pub mesh: u32,
    /// The node whose weights apply.
    pub node: u32,
    pub rest: Arc<Pliable>,
    pub joints: Option<Vec<Joint>>,
}

pub struct Bent {
    shape: Mesh,
    normals: Vec<Vec3>,
    tangents: Vec<Vec4>,
}

impl Influence {
    fn pulls(self) -> impl Iterator<Item = (usize, f64)> {
        let all = self.joints.into_iter().zip(self.weights);
        all.filter(|&(_, weight)| weight > 0.0).map(|(joint, weight)| (joint.into(), weight.into()))
    }
}

impl Pliable {
    /// The highest joint that moves a vertex.
    pub fn last_joint(&self) -> Option<usize> {
        self.influences.iter().flatten().flat_map(|influence| influence.pulls()).map(|(joint, _)| joint).max()
    }

    /// The mean of the transforms of the joints of `vertex`, if it has any.
    fn blend(&self, vertex: usize, joints: &[DAffine3]) -> Option<DAffine3> {
        let (mut sum, mut total) = (DAffine3::ZERO, 0.0);
        for (joint, weight) in self.influences.iter().flat_map(|set| set[vertex].pulls()) {
            sum.matrix3 += joints[joint].matrix3 * weight;
            sum.translation += joints[joint].translation * weight;
            total += weight;
        }
        (total > 0.0).then(|| DAffine3 { matrix3: sum.matrix3 / total, translation: sum.translation / total })
    }
}

impl Deformer {
    /// `transforms` are those of all nodes.
    pub fn bend(&self, weights: &[f64], transforms: &[DAffine3]) -> Result<Bent, String> {
        let rest = &*self.rest;
        let (mut positions, mut normals, mut tangents) =
            (rest.positions.clone(), rest.normals.clone(), rest.tangents.clone());
        for ([moves, turns, twists], &weight) in
            rest.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0)
        {
            for &(i, shift) in moves {
                positions[i as usize] += shift.as_dvec3() * weight;
            }
            for &(i, shift) in turns {
                if let Some(normal) = normals.get_mut(i as usize) {
                    *normal += shift * weight as f32;
                }
            }
            for &(i, shift) in twists {
                if let Some(tangent) = tangents.get_mut(i as usize) {
                    *tangent += shift.extend(0.0) * weight as f32;
                }
            }
        }

        if let Some(joints) = &self.joints {
            let own = transforms[self.node as usize];
            let unmirror = handedness(&own);
            let joints: Vec<_> = joints
                .iter()
                .map(|joint| unmirror * transforms[joint.node as usize] * joint.inverse_bind)
                .collect();
            for (i, position) in positions.iter_mut().enumerate() {
                let transform = rest.blend(i, &joints).unwrap_or_else(|| unmirror * own);
                let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
                *position = transform.transform_point3(*position);
                if let Some(normal) = normals.get_mut(i) {
                    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
                    *normal = (cofactors * normal.as_dvec3()).normalize_or_zero().as_vec3();
                }
                if let Some(tangent) = tangents.get_mut(i) {
                    let along = transform.matrix3 * tangent.truncate().as_dvec3();
                    *tangent = along.normalize_or_zero().as_vec3().extend(tangent.w);
                }
            }
        }
        Ok(Bent { shape: Mesh::checked(&positions, rest.triangles.clone())?, normals, tangents })
    }
}

impl Bent {
    /// Measured from `origin`.
    pub fn positions(&self, origin: DVec3) -> Vec<Vec3> {
        let shift = (self.shape.origin - origin).as_vec3();
        self.shape.positions.iter().map(|&position| position + shift).collect()
    }

    pub fn replace(self, mesh: &mut Mesh) {
        let Mesh { origin, positions, bounds, triangles, .. } = self.shape;
        (mesh.origin, mesh.positions, mesh.bounds, mesh.triangles) = (origin, positions, bounds, triangles);
        mesh.poses.clear();
        if let Some(normals) = &mut mesh.normals {
            normals.values = self.normals;
        }
        if let Some(tangents) = &mut mesh.tangents {
            tangents.values = self.tangents;
        }
    }
}
