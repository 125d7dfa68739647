//! Floors and walls that are so much larger than what stands before them that framing should leave them out.

use glam::{DVec3, Vec3};

use super::{Instance, Scene, Sphere, Subject};
use crate::math::Bounds;

const MOST_BACKDROPS: usize = 8;
/// How many times as large as the subject one must be. A mesh or a ball is likelier to be meant as part of it.
const RECTANGLE_RATIO: f64 = 3.0;
const MESH_RATIO: f64 = 6.0;
const SPHERE_RATIO: f64 = 20.0;
/// A flat mesh with more triangles is a map or a drawing.
const MOST_TRIANGLES: usize = 512;
/// Of its size: how far the subject may sink into one.
const SINKING: f64 = 0.25;

#[derive(Clone, Copy)]
enum Surface {
    Plane { point: DVec3, normal: DVec3, ratio: f64 },
    Ball(Sphere),
}

/// The scene without its backdrops and its lamps, if it has backdrops.
pub fn subject(scene: &Scene) -> Option<Subject> {
    if scene.rig.is_some() {
        return None;
    }
    let is_dark = |material: u32| scene.materials[material as usize].pbr.emission == Vec3::ZERO;
    let spheres = scene.spheres.iter().filter(|sphere| is_dark(sphere.material));
    let rectangles =
        scene.rectangles.iter().filter(|rectangle| is_dark(rectangle.material)).map(|rectangle| {
            let normal = rectangle.edges[0].cross(rectangle.edges[1]).normalize_or_zero();
            (
                rectangle.bounds(),
                Some(Surface::Plane { point: rectangle.corner, normal, ratio: RECTANGLE_RATIO }),
            )
        });
    let instances = scene.instances.iter().map(|own| (own.bounds(scene.mesh_of(own)), plane_of(own, scene)));
    let shapes =
        spheres.map(|&ball| (ball.bounds(), Some(Surface::Ball(ball)))).chain(rectangles).chain(instances);

    // The largest come first, and all others are only added up.
    let (mut largest, mut rest) = (Vec::<(Bounds, Option<Surface>)>::new(), Bounds::EMPTY);
    for shape in shapes.filter(|(bounds, _)| !bounds.is_empty()) {
        let length = shape.0.size().length();
        largest.insert(largest.partition_point(|(bounds, _)| bounds.size().length() >= length), shape);
        rest = largest.drain(largest.len().min(MOST_BACKDROPS)..).fold(rest, |all, (own, _)| all.union(own));
    }
    while let Some(&(smallest, _)) = largest.last() {
        let is_backdrop = |&(bounds, surface): &(Bounds, Option<Surface>)| {
            surface.is_some_and(|surface| surface.is_behind(bounds, rest, scene.zenith()))
        };
        if !rest.is_empty() && largest.iter().all(is_backdrop) {
            // So that rounding leaves no vertex outside.
            let slack = 1e-6 * rest.size().length() + 1e-12 * rest.reach();
            let bounds = Bounds { min: rest.min - slack, max: rest.max + slack };
            return Some(Subject { bounds, left_out: "its large floor or backdrop" });
        }
        rest = rest.union(smallest);
        largest.pop();
    }
    None
}

fn plane_of(instance: &Instance, scene: &Scene) -> Option<Surface> {
    let mesh = scene.mesh_of(instance);
    let (size, matrix) = (mesh.bounds.size(), instance.transform.matrix3);
    let thinnest = size.min_position();
    ((1..=MOST_TRIANGLES).contains(&mesh.triangles.len()) && size[thinnest] <= 1e-4 * size.length()).then(
        || Surface::Plane {
            point: instance.transform.transform_point3(mesh.bounds.center()),
            normal: matrix.col((thinnest + 1) % 3).cross(matrix.col((thinnest + 2) % 3)).normalize_or_zero(),
            ratio: MESH_RATIO,
        },
    )
}

impl Surface {
    /// `bounds` are its own.
    fn is_behind(self, bounds: Bounds, subject: Bounds, zenith: DVec3) -> bool {
        let length = subject.size().length();
        let (point, normal, ratio) = match self {
            Self::Plane { point, normal, ratio } => (point, normal, ratio),
            Self::Ball(ball) if (subject.center() - ball.center).dot(zenith) < 0.9 * ball.radius => {
                return false;
            }
            Self::Ball(ball) => (ball.center + zenith * ball.radius, zenith, SPHERE_RATIO),
        };
        let heights = subject.corners().map(|corner| (corner - point).dot(normal));
        let is_on = |side: f64| heights.iter().all(|height| height * side > -SINKING * length);
        bounds.size().length() > ratio * length && (is_on(1.0) || is_on(-1.0))
    }
}
