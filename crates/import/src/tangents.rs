//! MikkTSpace tangents, the ones that normal maps are baked against.

use std::collections::HashMap;

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::{Vec2, Vec3, Vec4};
use louver_scene::math::NONE;

/// Around one vertex, the library takes quadratic time and recurses once for each triangle.
const MOST_AROUND_VERTEX: u32 = 512;

struct Surface<'a> {
    triangles: &'a [[u32; 3]],
    /// Those of `triangles` that the library is given.
    faces: Vec<usize>,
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
    let mut surface = Surface { triangles, faces: Vec::new(), positions, normals, uvs, tangents };
    surface.faces = surface.tractable_faces();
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

/// The library sorts values, so they must be finite. Adding zero turns −0 into +0.
fn finite<const N: usize>(value: impl Into<[f32; N]>) -> [f32; N] {
    value.into().map(|x| if x.abs() < 1e18 { x + 0.0 } else { 0.0 })
}

impl Surface<'_> {
    /// Leaves out the triangles around a crowded vertex, and those with two corners at one point, for each of
    /// which the library would search all the others.
    fn tractable_faces(&self) -> Vec<usize> {
        let position = |i: u32| finite(self.positions[i as usize]);
        // The library joins vertices by their values.
        let mut joined = HashMap::new();
        let firsts: Vec<u32> = (0..self.positions.len() as u32)
            .map(|i| {
                let key = (position(i).map(f32::to_bits), finite(self.uvs[i as usize]).map(f32::to_bits));
                *joined.entry(key).or_insert(i)
            })
            .collect();
        let mut around = vec![0; firsts.len()];
        self.triangles.as_flattened().iter().for_each(|&i| around[firsts[i as usize] as usize] += 1);
        let is_tractable = |&face: &usize| {
            let (triangle, [a, b, c]) = (self.triangles[face], self.triangles[face].map(position));
            a != b
                && b != c
                && c != a
                && triangle.iter().all(|&i| around[firsts[i as usize] as usize] <= MOST_AROUND_VERTEX)
        };
        (0..self.triangles.len()).filter(is_tractable).collect()
    }

    fn at<T: Copy + Into<[f32; N]>, const N: usize>(
        &self,
        values: &[T],
        face: usize,
        corner: usize,
    ) -> [f32; N] {
        finite(values[self.triangles[self.faces[face]][corner] as usize])
    }
}

impl Geometry for Surface<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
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
        self.tangents[self.faces[face]][corner] =
            tangent.filter(|tangent| tangent.is_finite()).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With the library left to itself, the fan overflows the stack and the others take quadratic time.
    #[test]
    fn crowded_and_degenerate_triangles_get_no_tangent_and_the_rest_do() {
        const COUNT: u32 = 100_000;
        let rim = (0..=COUNT).map(|i| Vec2::from_angle(6.0 * i as f32 / COUNT as f32));
        let uvs: Vec<_> = [Vec2::ZERO].into_iter().chain(rim).collect();
        let positions: Vec<_> = uvs.iter().map(|uv| uv.extend(0.0)).collect();
        let fan: fn(u32) -> [u32; 3] = |i| [0, i, i + 1];
        for hard in [fan, |_| [0, 1, 2], |i| [i, i, i + 1]] {
            let mut triangles: Vec<_> =
                [[10, 30_000, 60_000]].into_iter().chain((1..=COUNT).map(hard)).collect();
            let (_, tangents) = generate(&mut triangles, &positions, &vec![Vec3::Z; uvs.len()], &uvs);
            let of = |triangle: &[u32; 3]| triangle.map(|i| tangents[i as usize]);
            assert!(of(&triangles[0]).iter().all(|tangent| tangent.abs_diff_eq(Vec3::X.extend(1.0), 1e-4)));
            assert!(triangles[1..].iter().all(|triangle| of(triangle) == [Vec4::ZERO; 3]));
        }
    }
}
