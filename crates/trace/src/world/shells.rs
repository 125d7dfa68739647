//! Shells: single-sided surfaces that enclose a space and face into it, such as rooms and the hulls of toon outlines.
//!
//! From outside, the camera sees through their near side, and light must come the same way or all within is black.
//! From inside, they must keep light out. Only the camera's place tells which, so it is left to each render.

use std::sync::Arc;

use glam::DVec3;
use louver_kernel::layout::{Pbr, feature};
use louver_scene::scene::{Mesh, Scene};
use rayon::prelude::*;

use super::cache::{Cache, Key, address};

/// The most that its openings may add up to, as a share of its area. A box with no lid has 0.2.
const MOST_OPEN: f64 = 0.35;
/// The least volume, over that of a cube with all its area on one side. A ball has 0.09.
const LEAST_VOLUME: f64 = 1e-3;
/// The points that stand for one copy of a shell, and for all of them.
const POINTS: usize = 64;
const MOST_POINTS: usize = 1 << 13;

#[derive(Clone, Default)]
struct Sums {
    triangles: usize,
    area: f64,
    /// These three are weighted by area.
    normals: DVec3,
    centres: DVec3,
    heights: f64,
}

impl Sums {
    fn is_shell(&self) -> bool {
        let volume = (self.heights - self.normals.dot(self.centres) / self.area) / 3.0;
        self.normals.length() < MOST_OPEN * self.area && -volume > LEAST_VOLUME * self.area.powf(1.5)
    }
}

/// Gives the materials of shells their bits, and returns points of the scene that lie on them.
pub fn find(scene: &Scene, records: &mut [Pbr], cache: Option<&mut Cache>) -> Vec<DVec3> {
    let mut rest = &mut records[scene.materials.len()..];
    let own =
        scene.meshes.iter().filter_map(|mesh| Some((mesh, rest.split_off_mut(..mesh.materials.len())?)));
    let mut meshes: Vec<_> = own.collect();
    let find = |(mesh, records): &(&Arc<Mesh>, &mut [Pbr])| {
        let key: Key =
            records.iter().map(|record| may_be_one(record).into()).chain([address(mesh)]).collect();
        let known = cache.as_ref().and_then(|cache| cache.shell_points.get(&key).cloned());
        (key, known.unwrap_or_else(|| points_of(mesh, records).into()))
    };
    let (keys, points): (Vec<_>, Vec<_>) = meshes.par_iter().map(find).unzip();
    if let Some(cache) = cache {
        cache.shell_points = keys.into_iter().zip(points.iter().cloned()).collect();
    }
    let mut bits = (0..u32::BITS).cycle();
    for ((_, records), points) in meshes.iter_mut().zip(&points) {
        for (record, _) in records.iter_mut().zip(points.iter()).filter(|(_, points)| !points.is_empty()) {
            record.shell = 1 << bits.next().unwrap_or(0);
        }
    }
    let placed = scene.instances.iter().filter(|instance| instance.material.is_none()).flat_map(|instance| {
        let placement = instance.placement(scene.mesh_of(instance));
        points[instance.mesh as usize].iter().flatten().map(move |&point| placement.transform_point3(point))
    });
    placed.clone().step_by(placed.count().div_ceil(MOST_POINTS).max(1)).collect()
}

/// Lights are aimed at all over, so no part of one may go missing.
fn may_be_one(record: &Pbr) -> bool {
    record.features & (feature::CULLS_BACK | feature::EMITS) == feature::CULLS_BACK
}

/// For each material, and empty unless that makes a shell.
fn points_of(mesh: &Mesh, records: &[Pbr]) -> Vec<Vec<DVec3>> {
    if !records.iter().any(may_be_one) {
        return Vec::new();
    }
    let corners = |triangle| mesh.vertices(triangle).map(|vertex| vertex.as_dvec3());
    let triangles = || (0..mesh.triangles.len()).filter(|&triangle| mesh.has_area(triangle));
    let mut sums = vec![Sums::default(); records.len()];
    for triangle in triangles() {
        let ([a, b, c], sums) = (corners(triangle), &mut sums[mesh.material_of(triangle)]);
        let (normal, centre) = ((b - a).cross(c - a) / 2.0, (a + b + c) / 3.0);
        let area = normal.length();
        sums.triangles += 1;
        sums.area += area;
        sums.normals += normal;
        sums.centres += centre * area;
        sums.heights += normal.dot(centre);
    }
    let is_shell: Vec<_> =
        records.iter().zip(&sums).map(|(record, sums)| may_be_one(record) && sums.is_shell()).collect();
    let (mut points, mut seen) = (vec![Vec::new(); records.len()], vec![0usize; records.len()]);
    if !is_shell.contains(&true) {
        return points;
    }
    for triangle in triangles() {
        let material = mesh.material_of(triangle);
        if is_shell[material] && seen[material].is_multiple_of(sums[material].triangles.div_ceil(POINTS)) {
            points[material].push(corners(triangle).into_iter().sum::<DVec3>() / 3.0);
        }
        seen[material] += 1;
    }
    points
}
