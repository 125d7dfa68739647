//! Stray specks: a few small triangles far from the model, as scans and careless edits leave behind.

use glam::DVec3;
use rayon::prelude::*;

use super::{Instance, Mesh, Scene, Subject};
use crate::math::Bounds;

/// The most that specks may have of the area, and that is trimmed from each side to find the model's core.
const SHARE: f64 = 0.01;
/// Specks that make the scene less than this many times as large do little harm.
const LEAST_GROWTH: f64 = 3.0;
const SAMPLES: usize = 1024;
/// Each round is a pass over this many triangles at most.
const MOST_TRIANGLES: usize = 1 << 25;
const MOST_ROUNDS: usize = 6;

/// The scene without its specks, if it has any.
pub fn subject(scene: &Scene) -> Option<Subject> {
    let count: usize = scene.instances.iter().map(|instance| scene.mesh_of(instance).triangles.len()).sum();
    if scene.instances.iter().any(|instance| !scene.mesh_of(instance).radii.is_empty()) {
        let others =
            count + scene.spheres.len() + scene.rectangles.len() + scene.census().curve_segments as usize;
        return (others == 0).then(|| without_strays(scene))?;
    }
    if scene.rig.is_some()
        || !scene.spheres.is_empty()
        || !scene.rectangles.is_empty()
        || count > MOST_TRIANGLES
    {
        return None;
    }
    let (largest, mut subject) = (scene.bounds().size().length() / LEAST_GROWTH, core(scene, count)?);
    // It takes in all that comes within its own length, until the rest lies across a gap.
    for _ in 0..MOST_ROUNDS {
        let length = subject.size().length();
        if length > largest {
            return None;
        }
        let reach = Bounds { min: subject.min - length, max: subject.max + length };
        let (near, [inside, outside]) = split(scene, reach);
        if near.min == subject.min && near.max == subject.max {
            return (outside < SHARE * inside)
                .then_some(Subject { bounds: subject, left_out: "some far, stray specks" });
        }
        subject = Some(near).filter(|near| !near.is_empty())?;
    }
    None
}

/// For a scene of point clouds alone.
fn without_strays(scene: &Scene) -> Option<Subject> {
    /// Of the points, at each end of each axis.
    const STRAYS: usize = 50;
    let step = (scene.census().points as usize).div_ceil(8 * SAMPLES);
    let sample = scene.instances.iter().flat_map(|instance| {
        let (mesh, placement) = (scene.mesh_of(instance), instance.placement(scene.mesh_of(instance)));
        mesh.positions.iter().step_by(step).map(move |&point| placement.transform_point3(point.into()))
    });
    let (mut sample, mut core): (Vec<_>, _) = (sample.collect(), Bounds::EMPTY);
    let trimmed = Some(sample.len() / STRAYS).filter(|&trimmed| trimmed > 0)?;
    for axis in 0..3 {
        sample.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        (core.min[axis], core.max[axis]) = (sample[trimmed][axis], sample[sample.len() - 1 - trimmed][axis]);
    }
    let (length, whole) = (core.size().length(), scene.bounds());
    let bounds =
        Bounds { min: whole.min.max(core.min - 0.1 * length), max: whole.max.min(core.max + 0.1 * length) };
    (length > 0.0 && whole.size().length() > LEAST_GROWTH * length)
        .then_some(Subject { bounds, left_out: "some far, stray points" })
}

fn corners(instance: &Instance, mesh: &Mesh, triangle: usize) -> [DVec3; 3] {
    let placement = instance.placement(mesh);
    mesh.vertices(triangle).map(|vertex| placement.transform_point3(vertex.as_dvec3()))
}

fn area([a, b, c]: [DVec3; 3]) -> f64 {
    (b - a).cross(c - a).length() / 2.0
}

/// Where nearly all of the area is, going by some of the `count` triangles.
fn core(scene: &Scene, count: usize) -> Option<Bounds> {
    let (step, mut next, mut points) = (count.div_ceil(SAMPLES), 0, Vec::new());
    for instance in &scene.instances {
        let mesh = scene.mesh_of(instance);
        while next < mesh.triangles.len() {
            let corners = corners(instance, mesh, next);
            points.extend(corners.map(|corner| (corner, area(corners))));
            next += step;
        }
        next -= mesh.triangles.len();
    }
    let trimmed = SHARE * points.iter().map(|(_, area)| area).sum::<f64>();
    let mut edge = |axis: usize, sign: f64| {
        points.sort_by(|a, b| (sign * a.0[axis]).total_cmp(&(sign * b.0[axis])));
        let mut sum = 0.0;
        let is_past = |(_, area): &&(DVec3, f64)| {
            sum += area;
            sum > trimmed
        };
        points.iter().find(is_past).map(|(point, _)| point[axis])
    };
    let [min, max] = [1.0, -1.0].map(|sign| Some(DVec3::new(edge(0, sign)?, edge(1, sign)?, edge(2, sign)?)));
    Some(Bounds { min: min?, max: max? })
}

/// The bounds of the triangles that touch `reach`, and the areas of those and of the others.
fn split(scene: &Scene, reach: Bounds) -> (Bounds, [f64; 2]) {
    let each = scene.instances.par_iter().flat_map(|instance| {
        let mesh = scene.mesh_of(instance);
        let triangles = (0..mesh.triangles.len()).into_par_iter().with_min_len(Mesh::SHARE);
        triangles
            .filter(|&triangle| mesh.has_area(triangle))
            .map(move |triangle| corners(instance, mesh, triangle))
    });
    let sorted = each.map(|corners| {
        let bounds = Bounds::around(corners);
        match bounds.min.cmple(reach.max).all() && bounds.max.cmpge(reach.min).all() {
            true => (bounds, [area(corners), 0.0]),
            false => (Bounds::EMPTY, [0.0, area(corners)]),
        }
    });
    sorted.reduce(|| (Bounds::EMPTY, [0.0; 2]), |a, b| (a.0.union(b.0), [a.1[0] + b.1[0], a.1[1] + b.1[1]]))
}
