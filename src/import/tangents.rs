//! MikkTSpace tangents, the ones that normal maps are baked against.

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::{Vec2, Vec3, Vec4};

use crate::math::NONE;

struct Surface<'a> {
    triangles: &'a [[u32; 3]],
    positions: &'a [Vec3],
    normals: &'a [Vec3],
    uvs: &'a [Vec2],
    tangents: Vec<[Vec4; 3]>,
}

/// Splits the vertices whose corners need different tangents, and renumbers `triangles` to match. Returns the
/// old index and the tangent of each new vertex; the tangent is zero where there is none.
pub fn generate(
    triangles: &mut [[u32; 3]],
    positions: &[Vec3],
    normals: &[Vec3],
    uvs: &[Vec2],
) -> (Vec<u32>, Vec<Vec4>) {
    let tangents = vec![[Vec4::ZERO; 3]; triangles.len()];
    let mut surface = Surface { triangles, positions, normals, uvs, tangents };
    if bevy_mikktspace::generate_tangents(&mut surface).is_err() {
        surface.tangents.fill([Vec4::ZERO; 3]);
    }
    let corner_tangents = surface.tangents;

    let (mut sources, mut tangents) = (Vec::new(), Vec::new());
    // Comparing with the latest copy alone makes a few too many along seams, and keeps the work linear.
    let mut latest = vec![NONE; positions.len()];
    for (vertex, &tangent) in triangles.as_flattened_mut().iter_mut().zip(corner_tangents.as_flattened()) {
        let copy = &mut latest[*vertex as usize];
        if tangents.get(*copy as usize) != Some(&tangent) {
            *copy = tangents.len() as u32;
            sources.push(*vertex);
            tangents.push(tangent);
        }
        *vertex = *copy;
    }
    (sources, tangents)
}

impl Surface<'_> {
    /// The library sorts values, so they must be finite.
    fn at<T: Copy + Into<[f32; N]>, const N: usize>(
        &self,
        values: &[T],
        face: usize,
        corner: usize,
    ) -> [f32; N] {
        values[self.triangles[face][corner] as usize].into().map(|x| if x.abs() < 1e18 { x } else { 0.0 })
    }
}

impl Geometry for Surface<'_> {
    fn num_faces(&self) -> usize {
        self.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.at(self.positions, face, corner)
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        Vec3::from(self.at(self.normals, face, corner)).normalize_or_zero().into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.at(self.uvs, face, corner)
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let tangent = space.map(|space| Vec4::from(space.tangent_encoded()));
        self.tangents[face][corner] = tangent.filter(|tangent| tangent.is_finite()).unwrap_or_default();
    }
}
