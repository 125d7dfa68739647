//! Makes thin glass solid where it encloses a space, since many exporters leave the volume out.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec3;

use super::{Material, Mesh, Scene};
use crate::math::Bounds;

/// Vertices that are nearer than this share of the surface's size are one.
const WELDING: f64 = 1e-5;
/// The square of the length of a closed surface's free edges is at most this share of its area.
const MOST_OPEN: f64 = 0.05;
/// The least volume, over that of a cube with all its area on one side. A sheet with two faces has none.
const LEAST_VOLUME: f64 = 1e-6;

impl Scene {
    pub fn make_glass_solid(&mut self) {
        for mesh in self.meshes.iter_mut().map(Arc::make_mut) {
            for index in 0..mesh.materials.len() {
                if !is_thin_glass(&mesh.materials[index]) {
                    continue;
                }
                let own: Vec<_> = (0..mesh.triangles.len())
                    .filter(|&triangle| mesh.material_of(triangle) == index)
                    .collect();
                let Some(volume) = volume_of(&corners(mesh, own.iter().copied())) else { continue };
                mesh.materials[index] = solid(&mesh.materials[index]);
                // Nothing shows which way a sheet faces, but a solid's faces must point out.
                own.into_iter().filter(|_| volume < 0.0).for_each(|triangle| mesh.flip(triangle));
            }
        }

        // A material may also be on shapes that are open, so those that are closed get a copy.
        for thin in 0..self.materials.len() as u32 {
            if !is_thin_glass(&self.materials[thin as usize]) {
                continue;
            }
            let rectangles = self.rectangles.iter().filter(|rectangle| rectangle.material == thin);
            let halves = rectangles
                .map(|rectangle| rectangle.corners())
                .flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
            let is_box = volume_of(&Vec::from_iter(halves)).is_some_and(|volume| volume > 0.0);
            let (meshes, mut known) = (&self.meshes, HashMap::new());
            let mut is_closed = |mesh: u32| {
                let own = &meshes[mesh as usize];
                *known
                    .entry(mesh)
                    .or_insert_with(|| volume_of(&corners(own, 0..own.triangles.len())) > Some(0.0))
            };
            let instances =
                self.instances.iter_mut().filter(|own| own.material == Some(thin) && is_closed(own.mesh));
            let users = (self.spheres.iter_mut().map(|sphere| &mut sphere.material))
                .chain(self.rectangles.iter_mut().filter(|_| is_box).map(|rectangle| &mut rectangle.material))
                .chain(instances.filter_map(|instance| instance.material.as_mut()));
            let copy = self.materials.len() as u32;
            if users.filter(|material| **material == thin).map(|material| *material = copy).count() > 0 {
                self.materials.push(solid(&self.materials[thin as usize]));
            }
        }
    }
}

fn is_thin_glass(material: &Material) -> bool {
    material.pbr.transmission > 0.0 && !material.pbr.solid
}

fn solid(thin: &Material) -> Material {
    let mut material = thin.clone();
    (material.pbr.solid, material.phong.ior) = (true, thin.pbr.ior);
    material
}

fn corners(mesh: &Mesh, triangles: impl Iterator<Item = usize>) -> Vec<[DVec3; 3]> {
    triangles.map(|triangle| mesh.vertices(triangle).map(DVec3::from)).collect()
}

/// Nothing if they are not closed. It is negative if they face inwards.
fn volume_of(triangles: &[[DVec3; 3]]) -> Option<f64> {
    let bounds = Bounds::around(triangles.as_flattened().iter().copied());
    let cell = bounds.size().max_element() * WELDING;
    // Each edge, with how many more triangles run along it one way than the other.
    let (mut edges, mut area, mut volume) = (HashMap::new(), 0.0, 0.0);
    for [a, b, c] in triangles.iter().map(|corners| corners.map(|corner| corner - bounds.min)) {
        area += (b - a).cross(c - a).length() / 2.0;
        volume += a.dot(b.cross(c)) / 6.0;
        for ends in [[a, b], [b, c], [c, a]] {
            let [from, to] = ends.map(|end| (end / cell).round().as_ivec3().to_array());
            *edges.entry([from.min(to), from.max(to)]).or_insert(0i64) += if from < to { 1 } else { -1 };
        }
    }
    let cells = |[from, to]: [[i32; 3]; 2]| {
        (glam::IVec3::from(to) - glam::IVec3::from(from)).as_dvec3().length() as i64
    };
    let free =
        edges.into_iter().map(|(ends, surplus)| cells(ends) * surplus.abs()).sum::<i64>() as f64 * cell;
    (free * free <= MOST_OPEN * area && volume.abs() > LEAST_VOLUME * area * area.sqrt()).then_some(volume)
}
