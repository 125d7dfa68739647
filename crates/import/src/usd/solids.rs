//! The basic shapes, as meshes.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3, Vec2};
use louver_scene::error::Result;
use louver_scene::scene::Mesh;

use super::Output;
use super::prim::Prim;
use crate::polygons::Polygons;

pub const KINDS: [&str; 8] =
    ["Sphere", "Cube", "Cylinder", "Cylinder_1", "Cone", "Capsule", "Capsule_1", "Plane"];
/// Around a round shape.
const SIDES: u32 = 64;

/// A radius and a height, and the normal there.
pub type Ring = (DVec2, DVec2);

pub fn read(prim: &Prim, kind: &str, output: &mut Output) -> Result<Mesh> {
    let is_capsule = kind.starts_with("Capsule");
    let radius = prim.number("radius", if is_capsule { 0.5 } else { 1.0 })?;
    let half = prim.number("height", if is_capsule { 1.0 } else { 2.0 })? / 2.0;
    let radii = [
        prim.number("radiusBottom", radius)?,
        prim.number("radiusTop", if kind == "Cone" { 0.0 } else { radius })?,
    ];
    let mut polygons = match kind {
        "Cube" => cube(prim.number("size", 2.0)? / 2.0),
        "Plane" => rectangle(DVec2::new(prim.number("width", 2.0)?, prim.number("length", 2.0)?)),
        "Sphere" => lathe(&capsule([radius; 2], 0.0)),
        _ if is_capsule => lathe(&capsule(radii, half)),
        _ => {
            let [bottom, top] = [DVec2::new(radii[0], -half), DVec2::new(radii[1], half)];
            let (side, down) = ((bottom - top).perp(), DVec2::NEG_Y);
            lathe(&[
                (bottom * DVec2::Y, down),
                (bottom, down),
                (bottom, side),
                (top, side),
                (top, -down),
                (top * DVec2::Y, -down),
            ])
        }
    };
    let axis = prim.word("axis")?;
    let turn = |DVec3 { x, y, z }| match &*axis {
        "X" => DVec3::new(z, y, -x),
        "Y" => DVec3::new(x, z, -y),
        _ => DVec3::new(x, y, z),
    };
    polygons.positions.iter_mut().for_each(|position| *position = turn(*position));
    polygons.normals.values.iter_mut().for_each(|normal| *normal = turn(normal.as_dvec3()).as_vec3());
    prim.check(output.builder.count_triangles(2 * polygons.sizes.len()))?;
    let (mesh, flaws) = polygons.into_any_mesh(prim.context.path)?;
    flaws.report(1, &mut output.assets.warnings)?;
    Ok(Mesh { is_analytic: true, ..mesh })
}

fn capsule(radii: [f64; 2], half: f64) -> Vec<Ring> {
    let steps = SIDES / 4;
    let ring = |end: usize, step: u32| {
        let normal = DVec2::from_angle(FRAC_PI_2 * (f64::from(step) / f64::from(steps) + end as f64 - 1.0));
        // The poles must close exactly.
        let normal = if normal.x < 1e-9 { DVec2::new(0.0, normal.y) } else { normal };
        (normal * radii[end] + DVec2::Y * [-half, half][end], normal)
    };
    (0..2).flat_map(|end| (0..=steps).map(move |step| ring(end, step))).collect()
}

/// Turns the `rings`, from the bottom up, about Z.
pub fn lathe(rings: &[Ring]) -> Polygons {
    let mut polygons = Polygons::default();
    for (row, &(point, normal)) in rings.iter().enumerate() {
        for side in 0..=SIDES {
            let around = DVec2::from_angle(TAU * f64::from(side % SIDES) / f64::from(SIDES));
            let corner = polygons.positions.len() as u32;
            polygons.positions.push((around * point.x).extend(point.y));
            polygons.normals.values.push((around * normal.x).extend(normal.y).normalize_or_zero().as_vec3());
            polygons
                .uvs
                .values
                .push(Vec2::new(side as f32 / SIDES as f32, row as f32 / (rings.len() - 1) as f32));
            if row > 0 && side > 0 && rings[row - 1].0 != point {
                polygons.corners.extend([
                    corner - SIDES - 2,
                    corner - SIDES - 1,
                    corner,
                    corner - SIDES - 2,
                    corner,
                    corner - 1,
                ]);
                polygons.sizes.extend([3, 3]);
            }
        }
    }
    polygons
}

/// It faces +Z.
pub fn rectangle(size: DVec2) -> Polygons {
    let (mut polygons, uvs) = (Polygons::default(), [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y]);
    polygons.add_face(uvs.map(|uv| ((uv.as_dvec2() - 0.5) * size).extend(0.0)));
    polygons.uvs.values = uvs.into();
    polygons
}

fn cube(half: f64) -> Polygons {
    let (mut polygons, face) = (Polygons::default(), rectangle(DVec2::splat(2.0 * half)));
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
        let [out, across, up] = [0, 1, 2].map(|step| DVec3::AXES[(axis + step) % 3]);
        polygons.add_face(face.positions.iter().map(|own| (out * half + across * own.x) * sign + up * own.y));
        polygons.uvs.values.extend(&face.uvs.values);
    }
    polygons
}
