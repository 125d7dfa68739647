//! Tessellated proxies for spheres and rectangles that are cut, or whose materials need texture coordinates or an alpha
//! test.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec3, Vec2};

use super::{Attribute, Mesh, Rectangle, Sphere};

/// Its outline is within 10⁻⁴ of the radius.
const RINGS: u32 = 128;

/// Of radius 1. u runs eastwards from the −Z side, so that the middle of a texture faces +Z.
pub fn ball() -> Mesh {
    let columns = 2 * RINGS + 1;
    let uv =
        |i: u32| Vec2::new((i % columns) as f32 / (columns - 1) as f32, (i / columns) as f32 / RINGS as f32);
    let uvs: Vec<_> = (0..columns * (RINGS + 1)).map(uv).collect();
    // The seam and the poles must close exactly.
    let around = |uv: &Vec2| (f64::from(uv.x.fract()) * TAU).sin_cos();
    let point = |uv: &Vec2| {
        let ((sine, cosine), radius) = (around(uv), (f64::from(uv.y.fract()) * PI).sin());
        DVec3::new(-radius * sine, -(f64::from(uv.y) * PI).cos(), -radius * cosine)
    };
    let points: Vec<_> = uvs.iter().map(point).collect();
    let corners = (0..columns * RINGS).filter(|i| i % columns < columns - 1);
    let triangles = corners.flat_map(|i| [[i, i + 1, i + columns + 1], [i, i + columns + 1, i + columns]]);
    let tangents =
        uvs.iter().map(around).map(|(sine, cosine)| DVec3::new(-cosine, 0.0, sine).as_vec3().extend(1.0));
    Mesh {
        normals: Attribute::of_vertices(points.iter().map(|point| point.as_vec3()).collect()),
        tangents: Attribute::of_vertices(tangents.collect()),
        uvs: Attribute::of_vertices(uvs),
        ..Mesh::new(&points, triangles.collect()).expect("a unit ball is within the limits")
    }
}

/// The unit square of X and Y, which are its u and v.
pub fn square() -> Mesh {
    let uvs = vec![Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let points: Vec<_> = uvs.iter().map(|uv| uv.as_dvec2().extend(0.0)).collect();
    let mesh = Mesh::new(&points, vec![[0, 1, 2], [0, 2, 3]]).expect("a unit square is within the limits");
    Mesh { uvs: Attribute::of_vertices(uvs), diagonals: vec![2, 4], ..mesh }
}

pub fn ball_to(sphere: &Sphere) -> DAffine3 {
    DAffine3::from_translation(sphere.center) * DAffine3::from_scale(DVec3::splat(sphere.radius))
}

pub fn square_to(rectangle: &Rectangle) -> DAffine3 {
    let [a, b] = rectangle.edges;
    DAffine3::from_cols(a, b, a.cross(b) / a.cross(b).length().sqrt(), rectangle.corner)
}
