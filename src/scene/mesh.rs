//! Triangle meshes.

use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{Material, limits};
use crate::math::Bounds;

/// Stands in for a triangle with no area, which keeps its place in the count and in the attributes.
const DEGENERATE: [u32; 3] = [0; 3];

#[derive(Clone, Debug)]
pub struct Mesh {
    /// What `positions` are measured from, so that a model far from zero keeps its detail in `f32`.
    pub origin: DVec3,
    pub positions: Vec<Vec3>,
    /// Of the triangles that have an area.
    pub bounds: Bounds,
    /// Anticlockwise, seen from outside.
    pub triangles: Vec<[u32; 3]>,
    pub normals: Option<Attribute<Vec3>>,
    /// Linear. They multiply the material's colour.
    pub colors: Option<Attribute<Vec3>>,
    /// They multiply the material's alpha.
    pub alphas: Option<Attribute<f32>>,
    /// (0, 0) is the bottom left of a texture.
    pub uvs: Option<Attribute<Vec2>>,
    pub second_uvs: Option<Attribute<Vec2>>,
    /// Along rising u. The bitangent is `w · normal × tangent`. If absent, each triangle's own is used.
    pub tangents: Option<Attribute<Vec4>>,
    pub materials: Vec<Material>,
    /// For each triangle; empty if all use the first material.
    pub triangle_materials: Vec<u32>,
    /// Whether it stands in for an exact shape, such as a disk, whose triangles are not counted.
    pub is_analytic: bool,
}

/// Values at the corners of a mesh's triangles.
#[derive(Clone, Debug)]
pub struct Attribute<T> {
    pub values: Vec<T>,
    /// Indices into `values`, where they are not those of the positions. `NONE` is a corner without one.
    pub triangles: Option<Vec<[u32; 3]>>,
}

impl<T> Attribute<T> {
    /// With a value for each position; absent if there are none.
    pub fn of_vertices(values: Vec<T>) -> Option<Self> {
        (!values.is_empty()).then_some(Self { values, triangles: None })
    }
}

impl Mesh {
    /// Every index must be one of `positions`. Fails if a vertex is out of bounds.
    pub fn checked(positions: &[DVec3], triangles: Vec<[u32; 3]>) -> Result<Self, String> {
        Self::new(positions, triangles).map_err(|vertex| {
            let (position, limit) = (positions[vertex].to_array(), limits::COORDINATE);
            format!("vertex {vertex}, {position:?}, is not finite or is past the limit of ±{limit:e}")
        })
    }

    /// Like [`Self::checked`], but fails with the index of the vertex.
    pub fn new(positions: &[DVec3], mut triangles: Vec<[u32; 3]>) -> Result<Self, usize> {
        triangles.par_iter_mut().with_min_len(1 << 12).for_each(|triangle| {
            let [a, b, c] = triangle.map(|i| positions[i as usize]);
            if (b - a).cross(c - a) == DVec3::ZERO {
                *triangle = DEGENERATE;
            }
        });
        let mut used = vec![false; positions.len()];
        for &i in triangles.iter().filter(|&&triangle| triangle != DEGENERATE).flatten() {
            used[i as usize] = true;
        }
        let used_positions = || positions.iter().copied().enumerate().filter(|&(i, _)| used[i]);
        if let Some((i, _)) =
            used_positions().find(|(_, p)| !p.abs().cmple(DVec3::splat(limits::COORDINATE)).all())
        {
            return Err(i);
        }
        let bounds = Bounds::around(used_positions().map(|(_, position)| position));
        let origin = bounds.local_origin();
        // A stray vertex must not pull the framing, so it moves onto one that counts.
        let anchor = used_positions().next().map_or(DVec3::ZERO, |(_, position)| position);
        let narrow =
            |(&position, &used): (&DVec3, &bool)| (if used { position } else { anchor } - origin).as_vec3();
        Ok(Self {
            origin,
            positions: positions.par_iter().zip(&used).with_min_len(1 << 12).map(narrow).collect(),
            bounds,
            triangles,
            normals: None,
            colors: None,
            alphas: None,
            uvs: None,
            second_uvs: None,
            tangents: None,
            materials: vec![Material::clay()],
            triangle_materials: Vec::new(),
            is_analytic: false,
        })
    }

    pub fn has_area(&self, triangle: usize) -> bool {
        self.triangles[triangle] != DEGENERATE
    }

    #[inline]
    pub fn vertices(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|i| self.positions[i as usize])
    }

    pub fn corner_values<T: Copy>(&self, attribute: &Attribute<T>, triangle: usize) -> [Option<T>; 3] {
        let indices = attribute.triangles.as_ref().unwrap_or(&self.triangles)[triangle];
        indices.map(|i| attribute.values.get(i as usize).copied())
    }
}
