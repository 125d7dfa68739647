//! Makes smooth normals for a mesh that has none.

use glam::Vec3;
use rayon::prelude::*;

use super::{Attribute, Mesh};
use crate::math::NONE;

/// Around a vertex with more triangles than this, a spread of them is enough, and keeps the work linear.
const MOST_NEIGHBOURS: usize = 256;

impl Mesh {
    /// Gives each corner that has no normal the angle-weighted mean (Thürmer and Wüthrich 1998) of the
    /// triangles that meet there, share its `group` and face within `crease_degrees` of its own.
    /// Triangles with no group stay flat.
    pub fn smooth(&mut self, group: impl Fn(usize) -> Option<u32>, crease_degrees: f32) {
        let count = self.triangles.len();
        let mut normals = self
            .normals
            .take()
            .unwrap_or(Attribute { values: Vec::new(), triangles: Some(vec![[NONE; 3]; count]) });
        let mut indices = normals.triangles.take().unwrap_or_else(|| self.triangles.clone());

        // Sorting by position joins the copies of a vertex that STL, and UV seams, make.
        let mut corners: Vec<([u32; 4], u32)> = Vec::new();
        for triangle in
            (0..count).filter(|&triangle| self.has_area(triangle) && indices[triangle].contains(&NONE))
        {
            let Some(group) = group(triangle) else { continue };
            for (corner, vertex) in self.vertices(triangle).into_iter().enumerate() {
                // Adding zero turns −0 into +0.
                let [x, y, z] = (vertex + 0.0).to_array().map(f32::to_bits);
                corners.push(([x, y, z, group], (3 * triangle + corner) as u32));
            }
        }
        corners.par_sort_unstable();

        let least_cosine = crease_degrees.to_radians().cos();
        let mut faces = Vec::new();
        for ring in corners.chunk_by(|a, b| a.0 == b.0) {
            faces.clear();
            faces.extend(ring.iter().map(|&(_, corner)| self.normal_and_angle(corner as usize)));
            for (&(_, corner), &(own, _)) in ring.iter().zip(&faces) {
                let neighbours = faces.iter().step_by(faces.len().div_ceil(MOST_NEIGHBOURS));
                let joined = neighbours.filter(|(normal, _)| normal.dot(own) >= least_cosine);
                let mean = joined.map(|&(normal, angle)| normal * angle).sum::<Vec3>().normalize_or(own);
                if normals.values.last() != Some(&mean) {
                    normals.values.push(mean);
                }
                indices.as_flattened_mut()[corner as usize] = normals.values.len() as u32 - 1;
            }
        }
        self.normals =
            (!normals.values.is_empty()).then_some(Attribute { triangles: Some(indices), ..normals });
    }

    fn normal_and_angle(&self, corner: usize) -> (Vec3, f32) {
        let vertices = self.vertices(corner / 3);
        let [a, b] =
            [1, 2].map(|step| (vertices[(corner + step) % 3] - vertices[corner % 3]).normalize_or_zero());
        (a.cross(b).normalize_or_zero(), a.dot(b).clamp(-1.0, 1.0).acos())
    }
}
