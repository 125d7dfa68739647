//! Readies a mesh for a skin and morph targets that are given by position, whatever its normals do.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use louver_scene::scene::rig::{Influence, Pliable};
use louver_scene::scene::{Attribute, Mesh};

/// The joints that pull one position, with their weights.
pub type Pulls = Vec<(u16, f32)>;
/// The positions that a morph target moves, and by how much.
pub type Shifts = Vec<(u32, Vec3)>;

/// The strongest are kept.
const MOST_PULLS: usize = 8;

/// Splits the positions of `mesh` that have several normals. `pulls` are for each position, or empty.
pub fn make(mesh: &mut Mesh, mut pulls: Vec<Pulls>, targets: &[Shifts]) -> Pliable {
    let own = Some(mesh.triangles.clone());
    mesh.colors.iter_mut().for_each(|all| all.triangles = all.triangles.take().or(own.clone()));
    let uvs = mesh.uvs.iter_mut().chain(&mut mesh.second_uvs);
    uvs.for_each(|all| all.triangles = all.triangles.take().or(own.clone()));

    let (mut known, mut sources, mut normals) = (HashMap::new(), Vec::new(), Vec::new());
    let split = |triangle: usize| {
        let own = mesh.normals.as_ref().map_or([None; 3], |all| mesh.corner_values(all, triangle));
        [0, 1, 2].map(|corner| {
            let (source, normal) = (mesh.triangles[triangle][corner], own[corner].unwrap_or_default());
            *known.entry((source, normal.to_array().map(f32::to_bits))).or_insert_with(|| {
                sources.push(source as usize);
                normals.push(normal);
                sources.len() as u32 - 1
            })
        })
    };
    mesh.triangles = (0..mesh.triangles.len()).map(split).collect();
    let (count, has_normals) = (mesh.positions.len(), mesh.normals.is_some());
    mesh.positions = sources.iter().map(|&source| mesh.positions[source]).collect();
    normals.retain(|_| has_normals);
    mesh.normals = Attribute::of_vertices(normals.clone());

    pulls.iter_mut().for_each(|own| own.sort_by(|a, b| b.1.total_cmp(&a.1)));
    let set = |first: usize| {
        let influence = |&source: &usize| {
            let pull = |slot: usize| {
                pulls.get(source).and_then(|own| own.get(first + slot)).copied().unwrap_or_default()
            };
            Influence {
                joints: [0, 1, 2, 3].map(|slot| pull(slot).0),
                weights: [0, 1, 2, 3].map(|slot| pull(slot).1),
            }
        };
        sources.iter().map(influence).collect()
    };
    let most = pulls.iter().map(Vec::len).max().unwrap_or(0).min(MOST_PULLS);

    let at_rest =
        if has_normals && !targets.is_empty() { mean_normals(mesh, |_| Vec3::ZERO) } else { Vec::new() };
    let target = |shifts: &Shifts| {
        let mut dense = vec![Vec3::ZERO; count];
        shifts
            .iter()
            .filter(|(at, _)| (*at as usize) < count)
            .for_each(|&(at, shift)| dense[at as usize] = shift);
        let shift = |vertex: usize| dense[sources[vertex]];
        let moved = if has_normals { mean_normals(mesh, shift) } else { Vec::new() };
        let turns = moved.iter().zip(&at_rest).map(|(moved, at_rest)| moved - at_rest);
        [sparse((0..sources.len()).map(shift)), sparse(turns), Vec::new()]
    };
    Pliable {
        positions: mesh.positions.iter().map(|&position| mesh.origin + DVec3::from(position)).collect(),
        triangles: mesh.triangles.clone(),
        tangents: Vec::new(),
        influences: (0..most).step_by(4).map(set).collect(),
        targets: targets.iter().map(target).collect(),
        normals,
    }
}

pub fn sparse(shifts: impl Iterator<Item = Vec3>) -> Shifts {
    (0..).zip(shifts).filter(|(_, shift)| *shift != Vec3::ZERO).collect()
}

/// Of the triangles at each vertex, once it has moved by its `shift`.
fn mean_normals(mesh: &Mesh, shift: impl Fn(usize) -> Vec3) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
    for corners in mesh.triangles.iter().map(|triangle| triangle.map(|vertex| vertex as usize)) {
        let [a, b, c] = corners.map(|vertex| mesh.positions[vertex] + shift(vertex));
        corners.into_iter().for_each(|vertex| sums[vertex] += (b - a).cross(c - a));
    }
    sums.into_iter().map(Vec3::normalize_or_zero).collect()
}
