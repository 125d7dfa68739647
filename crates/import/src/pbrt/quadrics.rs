//! Spheres, disks, cylinders and the other surfaces of revolution, as smooth meshes.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3, Vec2};
use louver_scene::error::Result;
use louver_scene::scene::{Attribute, Mesh};

use super::statement::Statement;

/// In a whole turn. The outline is then within 0.03% of its radius.
const SEGMENTS: usize = 128;
/// Along a curved profile.
const RINGS: usize = 64;

/// A surface that a profile sweeps as it turns about Z.
#[derive(Debug)]
pub struct Quadric {
    profile: Profile,
    /// In radians.
    sweep: f64,
    /// What the profile is scaled by. Keeping it apart lets spheres and disks of all sizes share a mesh.
    pub size: f64,
}

#[derive(Debug)]
enum Profile {
    /// On the unit sphere, between two angles from −Z.
    Arc(f64, f64),
    Line(DVec3, DVec3),
    /// Between two heights of the paraboloid that has a radius of 1 at the second.
    Parabola(f64, f64),
}

impl Quadric {
    /// Nothing if `shape` is of another kind.
    pub fn read(shape: &Statement) -> Result<Option<Self>> {
        if !["sphere", "disk", "cylinder", "cone", "paraboloid", "hyperboloid"].contains(&shape.kind.as_str())
        {
            return Ok(None);
        }
        let size = shape.number("radius", 1.0)?.abs();
        let scaled = |name, default: f64| shape.number(name, default).map(|value| value / size.max(1e-30));
        let heights = |low, high| {
            Ok((scaled("zmin", low)?, scaled("zmax", high)?)).map(|(a, b): (f64, f64)| (a.min(b), a.max(b)))
        };
        let line = |from: [f64; 2], to: [f64; 2]| {
            Profile::Line(DVec3::new(from[0], 0.0, from[1]), DVec3::new(to[0], 0.0, to[1]))
        };
        let profile = match shape.kind.as_str() {
            "sphere" => {
                let (low, high) = heights(-size, size)?;
                Profile::Arc((-low).clamp(-1.0, 1.0).acos(), (-high).clamp(-1.0, 1.0).acos())
            }
            "disk" => {
                let height = scaled("height", 0.0)?;
                line([1.0, height], [scaled("innerradius", 0.0)?.clamp(0.0, 1.0), height])
            }
            "cylinder" => heights(-1.0, 1.0).map(|(low, high)| line([1.0, low], [1.0, high]))?,
            "cone" => line([1.0, 0.0], [0.0, scaled("height", 1.0)?]),
            "paraboloid" => {
                heights(0.0, 1.0).map(|(low, high)| Profile::Parabola(low.max(0.0), high.max(1e-30)))?
            }
            _ => Profile::Line(shape.point("p1", DVec3::ZERO)?, shape.point("p2", DVec3::ONE)?),
        };
        Ok(Some(Self { profile, size, sweep: shape.number("phimax", 360.0)?.clamp(0.0, 360.0).to_radians() }))
    }

    pub fn is_whole_sphere(&self) -> bool {
        matches!(self.profile, Profile::Arc(from, to) if from == 0.0 && to == PI) && self.sweep == TAU
    }

    /// Equal for quadrics that differ only in size.
    pub fn form(&self) -> String {
        format!("{:?} {}", self.profile, self.sweep)
    }

    /// The point at `v` and the normal there, before they are turned.
    fn at(&self, v: f64) -> (DVec3, DVec3) {
        match self.profile {
            Profile::Arc(from, to) => {
                let angle = from + (to - from) * v;
                let point = DVec3::new(angle.min(PI - angle).sin(), 0.0, -angle.cos());
                (point, point)
            }
            Profile::Line(from, to) => {
                let (point, inside) = (from.lerp(to, v), from.lerp(to, v.clamp(1e-6, 1.0 - 1e-6)));
                (point, DVec3::Z.cross(inside).cross(to - from))
            }
            Profile::Parabola(low, high) => {
                let z = low + (high - low) * v;
                let radius = (z / high).sqrt();
                (DVec3::new(radius, 0.0, z), DVec3::new(2.0 * radius * high, 0.0, -1.0))
            }
        }
    }

    /// Along the profile, and around the axis.
    fn cells(&self) -> (usize, usize) {
        let is_straight = matches!(self.profile, Profile::Line(from, to) if from.y == 0.0 && to.y == 0.0);
        (if is_straight { 1 } else { RINGS }, (self.sweep / TAU * SEGMENTS as f64).ceil().max(1.0) as usize)
    }

    pub fn triangle_count(&self) -> usize {
        let (rings, segments) = self.cells();
        2 * rings * segments
    }

    pub fn mesh(&self) -> std::result::Result<Mesh, String> {
        let (rings, segments) = self.cells();
        let (mut positions, mut normals, mut uvs) = (Vec::new(), Vec::new(), Vec::new());
        for (ring, step) in (0..=rings).flat_map(|ring| (0..=segments).map(move |step| (ring, step))) {
            let (u, v) = (step as f64 / segments as f64, ring as f64 / rings as f64);
            // The remainder closes the seam exactly.
            let (turn, (point, normal)) = (DQuat::from_rotation_z(u * self.sweep % TAU), self.at(v));
            positions.push(if point.x == 0.0 && point.y == 0.0 {
                point
            } else {
                (turn * point).with_z(point.z)
            });
            normals.push((turn * normal).normalize_or_zero().as_vec3());
            uvs.push(Vec2::new(u as f32, v as f32));
        }
        let is_flat = normals.iter().all(|normal| normal.x == 0.0 && normal.y == 0.0);
        let mesh = Mesh::checked(&positions, grid(segments, rings, 0).collect())?;
        let normals = Attribute::of_vertices(normals).filter(|_| !is_flat);
        Ok(Mesh { normals, uvs: Attribute::of_vertices(uvs), is_analytic: true, ..mesh })
    }
}

/// The triangles of `columns` by `rows` cells, whose vertices are numbered row by row from `first`.
pub fn grid(columns: usize, rows: usize, first: usize) -> impl Iterator<Item = [u32; 3]> {
    (0..rows * columns).flat_map(move |cell| {
        let (corner, above) = ((first + cell + cell / columns) as u32, columns as u32 + 1);
        [[corner, corner + 1, corner + above + 1], [corner, corner + above + 1, corner + above]]
    })
}
