//! Cuts away what lies beyond a plane. The triangles themselves are cut, so no ray of any kind pays for it.

use std::collections::HashMap;
use std::iter::Sum;
use std::ops::Mul;
use std::sync::Arc;

use glam::{DVec3, DVec4, Vec3};
use rayon::prelude::*;

use super::{Attribute, Instance, Mesh, Scene, limits, proxies};
use crate::math::{Bounds, NONE};

#[derive(Clone, Debug)]
pub struct Cut {
    /// n and d. What has n · p > d is gone.
    pub plane: DVec4,
    /// The scene before it.
    pub(super) whole: Scene,
    /// By id. A triangle keeps its index, but may leave a second piece: these are the sources of those.
    pub(super) sources: HashMap<u32, Vec<u32>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Kept,
    Both,
    Gone,
}

fn side_of(points: impl IntoIterator<Item = DVec3>, plane: DVec4) -> Side {
    let heights = points.into_iter().map(|point| plane.truncate().dot(point) - plane.w);
    match heights.fold((f64::MAX, f64::MIN), |(low, high), height| (low.min(height), high.max(height))) {
        (_, ..=0.0) => Side::Kept,
        (0.0.., _) => Side::Gone,
        _ => Side::Both,
    }
}

impl Scene {
    /// Undoes any cut, and returns its plane.
    pub fn mend(&mut self) -> Option<DVec4> {
        let Cut { plane, whole, .. } = Arc::unwrap_or_clone(self.cut.take()?);
        (self.spheres, self.rectangles, self.instances) = (whole.spheres, whole.rectangles, whole.instances);
        (self.meshes, self.paints, self.groups, self.ids) =
            (whole.meshes, whole.paints, whole.groups, whole.ids);
        self.subject = Default::default();
        Some(plane)
    }

    /// It takes the place of any earlier cut, and lasts through poses. Shapes keep their ids, and lights stay.
    pub fn cut_by(&mut self, plane: DVec4) -> Result<(), String> {
        self.mend();
        let whole = self.clone();
        (self.spheres, self.rectangles, self.instances, self.ids, self.groups) = Default::default();
        self.subject = Default::default();
        let (mut ids, mut crossing) = (whole.ids(), Vec::new());
        let mut proxies = [None, None];
        let mut proxy = |scene: &mut Self, kind: usize, transform, material| {
            let mesh = *proxies[kind].get_or_insert_with(|| {
                scene
                    .meshes
                    .push(Mesh { is_analytic: true, ..[proxies::ball, proxies::square][kind]() }.into());
                scene.meshes.len() as u32 - 1
            });
            Instance { mesh, transform, material: Some(material) }
        };
        for (sphere, id) in whole.spheres.iter().zip(&mut ids) {
            let reach = plane.truncate().normalize() * sphere.radius;
            match side_of([sphere.center - reach, sphere.center + reach], plane) {
                Side::Kept => _ = (self.spheres.push(*sphere), self.ids.push(id)),
                Side::Both => crossing.push((id, proxy(self, 0, proxies::ball_to(sphere), sphere.material))),
                Side::Gone => {}
            }
        }
        for (own, id) in whole.rectangles.iter().zip(&mut ids) {
            match side_of(own.corners(), plane) {
                Side::Kept => _ = (self.rectangles.push(*own), self.ids.push(id)),
                Side::Both => crossing.push((id, proxy(self, 1, proxies::square_to(own), own.material))),
                Side::Gone => {}
            }
        }
        for (own, id) in whole.instances.iter().zip(ids) {
            let corners = whole.mesh_of(own).bounds.corners();
            match side_of(corners.map(|corner| own.transform.transform_point3(corner)), plane) {
                Side::Kept => _ = (self.instances.push(*own), self.ids.push(id)),
                Side::Both => crossing.push((id, *own)),
                Side::Gone => {}
            }
        }

        // Each instance that the plane crosses needs a mesh of its own.
        let copied = crossing
            .iter()
            .map(|(_, instance)| self.mesh_of(instance))
            .map(|mesh| mesh.triangles.len() + mesh.radii.len())
            .sum();
        let outcome = limits::check_triangles(copied).and_then(|()| self.add_remains(&crossing, plane));
        self.cut = Some(Cut { plane, whole, sources: outcome.clone().unwrap_or_default() }.into());
        outcome.map(drop)
    }

    fn add_remains(
        &mut self,
        crossing: &[(u32, Instance)],
        plane: DVec4,
    ) -> Result<HashMap<u32, Vec<u32>>, String> {
        let cut = |(_, instance): &(u32, Instance)| {
            let mesh = self.mesh_of(instance);
            let (placement, normal) = (instance.placement(mesh), plane.truncate());
            remains(
                mesh,
                (placement.matrix3.transpose() * normal).extend(plane.w - normal.dot(placement.translation)),
            )
        };
        let (all, mut sources) =
            (crossing.par_iter().map(cut).collect::<Result<Vec<_>, _>>()?, HashMap::new());
        for (&(id, instance), (mesh, own)) in
            crossing.iter().zip(all).filter(|(_, own)| !own.0.bounds.is_empty())
        {
            let index = self.meshes.len() as u32;
            if let Some(paint) = self.paints.get(&instance.mesh).cloned() {
                self.paints.insert(index, paint);
            }
            self.meshes.push(mesh.into());
            self.instances.push(Instance { mesh: index, ..instance });
            self.ids.push(id);
            sources.insert(id, own);
        }
        Ok(sources)
    }
}

/// What is left of a triangle, or half of that.
struct Piece {
    source: usize,
    /// Among the new triangles.
    index: usize,
    /// The barycentrics of its corners in the source.
    corners: [Vec3; 3],
    /// As in a mesh.
    diagonals: u8,
}

/// With the sources of the triangles that were added. `plane` is in the space of the stored positions.
fn remains(mesh: &Mesh, plane: DVec4) -> Result<(Mesh, Vec<u32>), String> {
    if mesh.has_curves() {
        return Ok((mesh.curves_below(|point| plane.truncate().dot(point.into()) - plane.w)?, Vec::new()));
    }
    if mesh.is_cloud() {
        return Ok((mesh.points_where(|point| plane.truncate().dot(point.into()) <= plane.w)?, Vec::new()));
    }
    let (mut triangles, mut pieces, mut sources) = (mesh.triangles.clone(), Vec::new(), Vec::new());
    for (source, triangle) in triangles.iter_mut().enumerate().filter(|&(source, _)| mesh.has_area(source)) {
        let heights = mesh.vertices(source).map(|vertex| plane.truncate().dot(vertex.as_dvec3()) - plane.w);
        if heights.iter().all(|&height| height <= 0.0) {
            continue;
        }
        *triangle = [0; 3];
        let (polygon, hidden) = (clip(heights), mesh.diagonals.get(source).copied().unwrap_or(0));
        for fan in 2..polygon.len() {
            let corners = [polygon[0], polygon[fan - 1], polygon[fan]];
            let lies_on_diagonal = |edge: usize| {
                let ends = corners[(edge + 1) % 3] + corners[(edge + 2) % 3];
                (0..3).any(|corner| hidden >> corner & 1 != 0 && ends[corner] == 0.0)
            };
            let inner = if polygon.len() < 4 { 0 } else { 1 << (fan - 1) };
            let diagonals = (0..3).fold(inner, |bits, edge| bits | u8::from(lies_on_diagonal(edge)) << edge);
            let index = if fan == 2 { source } else { mesh.triangles.len() + sources.len() };
            sources.extend((fan == 3).then_some(source as u32));
            pieces.push(Piece { source, index, corners, diagonals });
        }
    }

    let count = triangles.len() + sources.len();
    let positions = Attribute { values: mesh.positions.clone(), triangles: Some(triangles) };
    let Attribute { values, triangles } = with_pieces(positions, &mesh.triangles, &pieces, count);
    let shape = Mesh::of_floats(values, triangles.unwrap_or_default())?;
    let mut diagonals = mesh.diagonals.clone();
    diagonals.resize(count, 0);
    pieces.iter().for_each(|piece| diagonals[piece.index] = piece.diagonals);
    let mut triangle_materials = mesh.triangle_materials.clone();
    triangle_materials
        .extend(sources.iter().filter_map(|&source| mesh.triangle_materials.get(source as usize)));
    let mut materials = mesh.materials.clone();
    // The inside now shows.
    materials.iter_mut().for_each(|material| material.pbr.culls_back = false);
    let left = Mesh {
        origin: mesh.origin + shape.origin,
        bounds: Bounds { min: shape.bounds.min + mesh.origin, max: shape.bounds.max + mesh.origin },
        normals: attribute(mesh, &mesh.normals, &pieces, count),
        colors: attribute(mesh, &mesh.colors, &pieces, count),
        alphas: attribute(mesh, &mesh.alphas, &pieces, count),
        uvs: attribute(mesh, &mesh.uvs, &pieces, count),
        second_uvs: attribute(mesh, &mesh.second_uvs, &pieces, count),
        tangents: attribute(mesh, &mesh.tangents, &pieces, count),
        materials,
        triangle_materials,
        diagonals,
        is_analytic: mesh.is_analytic,
        ..shape
    };
    Ok((left, sources))
}

/// The barycentrics of the corners of the part that is no higher than 0 (Sutherland and Hodgman 1974).
fn clip(heights: [f64; 3]) -> Vec<Vec3> {
    let mut polygon = Vec::new();
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        polygon.extend((heights[from] <= 0.0).then_some(Vec3::AXES[from]));
        // Always from below, so that the neighbour across the edge gets the very same point.
        let (low, high) = if heights[from] < heights[to] { (from, to) } else { (to, from) };
        if heights[low] < 0.0 && heights[high] > 0.0 {
            let share = (heights[low] / (heights[low] - heights[high])) as f32;
            polygon.push(Vec3::AXES[low] * (1.0 - share) + Vec3::AXES[high] * share);
        }
    }
    polygon
}

fn attribute<T: Copy + Mul<f32, Output = T> + Sum>(
    mesh: &Mesh,
    own: &Option<Attribute<T>>,
    pieces: &[Piece],
    count: usize,
) -> Option<Attribute<T>> {
    let own = own.as_ref()?;
    Some(with_pieces(own.clone(), own.triangles.as_ref().unwrap_or(&mesh.triangles), pieces, count))
}

/// `indices` are those of the sources. Afterwards there are `count` triangles.
fn with_pieces<T: Copy + Mul<f32, Output = T> + Sum>(
    Attribute { mut values, triangles }: Attribute<T>,
    indices: &[[u32; 3]],
    pieces: &[Piece],
    count: usize,
) -> Attribute<T> {
    let mut triangles = triangles.unwrap_or_else(|| indices.to_vec());
    triangles.resize(count, [NONE; 3]);
    let known = values.len();
    for piece in pieces {
        let sources = indices[piece.source].map(|index| index as usize);
        triangles[piece.index] = piece.corners.map(|weights| {
            if sources.iter().any(|&index| index >= known) {
                return NONE;
            }
            values.push((0..3).map(|corner| values[sources[corner]] * weights[corner]).sum());
            values.len() as u32 - 1
        });
    }
    Attribute { values, triangles: Some(triangles) }
}
