//! Which sides of a lamp shine. MTL does not say, and the winding of OBJ faces cannot be trusted, so both do,
//! unless one lies just under another surface. That side would light only the gap, so brightly that every path
//! which strays in there would be a firefly.

use glam::{DVec3, Vec3};
use louver_scene::math::Bounds;
use louver_scene::scene::{AlphaMode, Mesh};
use rayon::prelude::*;

/// Each is tested against every triangle.
const MOST_LAMPS: usize = 32;
/// A lamp is judged by its largest triangles.
const WITNESSES: usize = 4;
/// The widest gap, over the side of a square of the lamp's area.
const GAP: f64 = 0.1;

/// A point of a lamp, and a step from there to the front that is as long as the widest gap.
struct Probe {
    material: usize,
    triangle: usize,
    start: DVec3,
    step: DVec3,
}

pub fn darken_covered_sides(mesh: &mut Mesh) {
    let probes = probes(mesh);
    if probes.is_empty() {
        return;
    }
    // A bit for each probe: whether something covers the front, and the back.
    let [fronts, backs] = (0..mesh.triangles.len())
        .into_par_iter()
        .with_min_len(Mesh::SHARE)
        .map(|triangle| covered_by(mesh, triangle, &probes))
        .reduce(|| [0; 2], |a, b| [a[0] | b[0], a[1] | b[1]]);
    let mut flipped = vec![false; mesh.materials.len()];
    for material in probes.iter().map(|probe| probe.material) {
        let own: u128 = (0..probes.len()).filter(|&i| probes[i].material == material).map(|i| 1 << i).sum();
        let is_only = |covered: u128, other: u128| covered & own == own && other & own == 0;
        flipped[material] = is_only(fronts, backs);
        mesh.materials[material].pbr.double_sided = !(flipped[material] || is_only(backs, fronts));
    }
    for triangle in 0..mesh.triangles.len() {
        if flipped[mesh.material_of(triangle)] {
            mesh.flip(triangle);
        }
    }
}

fn corners(mesh: &Mesh, triangle: usize) -> [DVec3; 3] {
    mesh.vertices(triangle).map(|vertex| vertex.as_dvec3())
}

fn probes(mesh: &Mesh) -> Vec<Probe> {
    let emits = |material: usize| mesh.materials[material].pbr.emission != Vec3::ZERO;
    if !(0..mesh.materials.len()).any(emits) {
        return Vec::new();
    }
    let mut lamps = vec![Vec::new(); mesh.materials.len()];
    for triangle in (0..mesh.triangles.len()).filter(|&i| mesh.has_area(i) && emits(mesh.material_of(i))) {
        let [a, b, c] = corners(mesh, triangle);
        lamps[mesh.material_of(triangle)].push(((b - a).cross(c - a).length() / 2.0, triangle));
    }
    let mut probes = Vec::new();
    for (material, lamp) in lamps.iter_mut().enumerate().filter(|(_, lamp)| !lamp.is_empty()).take(MOST_LAMPS)
    {
        let total: f64 = lamp.iter().map(|(area, _)| area).sum();
        lamp.sort_by(|a, b| b.0.total_cmp(&a.0));
        probes.extend(lamp.iter().take(WITNESSES).map(|&(area, triangle)| {
            let [a, b, c] = corners(mesh, triangle);
            // One material may serve many small lamps.
            let gap = GAP * total.min(64.0 * area).sqrt();
            let step = (b - a).cross(c - a).normalize_or_zero() * gap;
            Probe { material, triangle, start: (a + b + c) / 3.0, step }
        }));
    }
    probes
}

fn covered_by(mesh: &Mesh, triangle: usize, probes: &[Probe]) -> [u128; 2] {
    let (pbr, mut covered) = (&mesh.materials[mesh.material_of(triangle)].pbr, [0; 2]);
    if pbr.transmission > 0.0 || pbr.alpha_mode != AlphaMode::Opaque {
        return covered;
    }
    let [a, b, c] = corners(mesh, triangle);
    let (normal, bounds) = ((b - a).cross(c - a), Bounds::around([a, b, c]));
    for (bit, probe) in probes.iter().enumerate().filter(|(_, probe)| probe.triangle != triangle) {
        let (low, high) = (probe.start - probe.step.abs(), probe.start + probe.step.abs());
        if low.cmpgt(bounds.max).any() || high.cmplt(bounds.min).any() {
            continue;
        }
        let along = normal.dot(a - probe.start) / normal.dot(probe.step);
        let point = probe.start + probe.step * along;
        let is_inside = [(a, b), (b, c), (c, a)]
            .iter()
            .all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0);
        // A face in the lamp's own plane is on neither side.
        if is_inside && (1e-4..=1.0).contains(&along.abs()) {
            covered[usize::from(along < 0.0)] |= 1 << bit;
        }
    }
    covered
}
