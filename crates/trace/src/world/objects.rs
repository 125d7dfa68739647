//! Narrows spheres, rectangles and instances to `f32`, measured from the world's origin.

use glam::{DMat3, DVec3};
use louver_kernel::math::{NONE, ROUNDING_BOUND};
use louver_kernel::{layout, shapes};
use louver_scene::math::Bounds;
use louver_scene::scene::{Floor, Rectangle, Scene, Sphere};

use super::arrangement::Placed;
use super::meshes::MeshPlace;
use crate::bvh::Aabb;

fn narrow(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().into()
}

pub fn sphere(sphere: &Sphere, number: u32, origin: DVec3) -> shapes::Sphere {
    let (center, radius) = (sphere.center - origin, sphere.radius as f32);
    // The centre enters only the two sums that place the ray; the radius enters the whole test.
    let offset = ROUNDING_BOUND * (center.length() as f32 / 4.0 + radius / 2.0);
    shapes::Sphere {
        center: narrow(center),
        radius,
        radius_squared: radius * radius,
        offset,
        material: sphere.material,
        number,
    }
}

pub fn rectangle(rectangle: &Rectangle, number: u32, origin: DVec3) -> shapes::Rectangle {
    let [a, b] = rectangle.edges;
    let (center, normal) = (rectangle.corner + (a + b) / 2.0 - origin, a.cross(b).normalize());
    let reach =
        rectangle.corners().into_iter().fold(DVec3::ZERO, |reach, corner| reach.max((corner - origin).abs()));
    let axis = |along: DVec3, other: DVec3| {
        let across = other.cross(normal);
        let exact = 2.0 * across / across.dot(along);
        // Reaching over the edge by a rounding error leaves no crack between rectangles that meet.
        exact / (1.0 + f64::from(ROUNDING_BOUND) / 2.0 * exact.abs().dot(reach))
    };
    let axes = [axis(a, b), axis(b, a)];
    shapes::Rectangle {
        normal: narrow(normal),
        height: normal.dot(center) as f32,
        material: rectangle.material,
        axes: axes.map(narrow),
        shifts: axes.map(|axis| -axis.dot(center) as f32),
        number,
    }
}

pub fn instance(
    placed: &Placed,
    place: &MeshPlace,
    number: u32,
    origin: DVec3,
) -> (layout::Instance, layout::Extras) {
    let Placed { placement, material, .. } = *placed;
    let unless_replaced = |first: u32| if material.is_some() { NONE } else { first };
    let instance = layout::Instance {
        to_world: rows(placement.matrix3),
        to_object: rows(placement.matrix3.inverse()),
        translation: narrow(placement.translation - origin),
        material: material.unwrap_or(NONE),
        root: place.root,
        first_slot: place.slots.start,
        normals: place.normals,
        colors: unless_replaced(place.colors),
        uvs: place.uvs,
    };
    let extras = layout::Extras {
        second_uvs: place.second_uvs,
        tangents: place.tangents,
        alphas: unless_replaced(place.alphas),
        numbers: place.ids,
        number,
        handedness: placement.matrix3.determinant().signum() as f32,
        diagonals: place.diagonals,
        unused: 0,
    };
    (instance, extras)
}

pub fn shadow_catcher(scene: &Scene, bounds: Bounds, origin: DVec3) -> layout::ShadowCatcher {
    if scene.shadow_catcher.is_none() || bounds.is_empty() {
        return layout::ShadowCatcher::default();
    }
    // A little lower still, so that its rays start outside a model's flat underside.
    let magnitude =
        (Aabb::narrow(bounds, origin).size().length() + (bounds.center() - origin).length() as f32) * 4.0;
    let (up, is_glossy) = (scene.zenith(), scene.shadow_catcher == Some(Floor::Glossy));
    let lowest = scene.lowest(origin, up);
    let fade_height = if is_glossy { -scene.lowest(origin, -up) - lowest } else { 0.0 };
    let height = lowest as f32 - magnitude * ROUNDING_BOUND;
    layout::ShadowCatcher { up: narrow(up), height, exists: 1, fade_height: fade_height as f32 }
}

pub fn rows(matrix: DMat3) -> [[f32; 3]; 3] {
    [0, 1, 2].map(|row| narrow(matrix.row(row)))
}
