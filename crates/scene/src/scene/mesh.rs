//! Triangle meshes. A point cloud is one with no triangles, and so are curves.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{Material, limits};
use crate::math::Bounds;
use crate::parallel::tabulate;

/// Stands in for a triangle with no area, which keeps its place in the count and in the attributes.
const DEGENERATE: [u32; 3] = [0; 3];

#[derive(Clone, Debug)]
pub struct Mesh {
    /// What `positions` are measured from, so that a model far from zero keeps its detail in `f32`.
    pub origin: DVec3,
    pub positions: Vec<Vec3>,
    /// For each position if it is a point cloud or curves, or else empty.
    pub radii: Vec<f32>,
    /// Of curves: the vertices from which one runs straight to the next vertex.
    pub segments: Vec<u32>,
    /// If it bends while the shutter is open: its positions at evenly spaced times.
    pub poses: Vec<Vec<Vec3>>,
    /// Of the triangles that have an area, or of the points.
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
    /// For each triangle, or empty. Bit i is set if the edge that faces corner i lies inside a face of the file.
    pub diagonals: Vec<u8>,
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

/// What the triangles of a mesh make of its vertices.
struct Extent {
    is_used: Vec<AtomicBool>,
    bounds: Bounds,
    origin: DVec3,
    /// A vertex that is used.
    anchor: DVec3,
}

impl Extent {
    /// Also marks the triangles that have no area. Fails with the index of a vertex that is out of bounds.
    fn of<P: Copy + Into<DVec3> + Sync>(positions: &[P], triangles: &mut [[u32; 3]]) -> Result<Self, usize> {
        let is_used: Vec<_> = positions.iter().map(|_| AtomicBool::new(false)).collect();
        triangles.par_iter_mut().with_min_len(Mesh::SHARE).for_each(|triangle| {
            let [a, b, c] = triangle.map(|i| positions[i as usize].into());
            if (b - a).cross(c - a) == DVec3::ZERO {
                *triangle = DEGENERATE;
            } else if *triangle != DEGENERATE {
                triangle.iter().for_each(|&i| is_used[i as usize].store(true, Relaxed));
            }
        });
        let used = |i: usize| is_used[i].load(Relaxed).then(|| positions[i].into());
        let indices = || (0..positions.len()).into_par_iter().with_min_len(Mesh::SHARE);
        // Not a number would slip through a minimum.
        let tame = |position| if limits::holds(position) { position } else { DVec3::INFINITY };
        let parts = indices().filter_map(used).map(tame).fold(|| Bounds::EMPTY, Bounds::with);
        let bounds = parts.reduce(|| Bounds::EMPTY, Bounds::union);
        if bounds.max == DVec3::INFINITY
            && let Some(wild) =
                indices().find_first(|&i| used(i).is_some_and(|position| !limits::holds(position)))
        {
            return Err(wild);
        }
        let anchor = (0..positions.len()).find_map(used).unwrap_or_default();
        Ok(Self { is_used, bounds, origin: bounds.local_origin(), anchor })
    }

    /// A stray vertex must not pull the framing, so it moves onto one that counts.
    #[inline]
    fn narrow(&self, vertex: usize, position: DVec3) -> Vec3 {
        (if self.is_used[vertex].load(Relaxed) { position } else { self.anchor } - self.origin).as_vec3()
    }
}

impl Mesh {
    /// The fewest vertices or triangles that are worth handing to another thread.
    pub const SHARE: usize = 1 << 13;

    pub fn out_of_bounds(vertex: usize, position: DVec3) -> String {
        let (position, limit) = (position.to_array(), limits::COORDINATE);
        format!("vertex {vertex}, {position:?}, is not finite or is past the limit of ±{limit:e}")
    }

    /// Every index must be one of `positions`. Fails if a vertex is out of bounds.
    pub fn checked(positions: &[DVec3], triangles: Vec<[u32; 3]>) -> Result<Self, String> {
        Self::new(positions, triangles).map_err(|vertex| Self::out_of_bounds(vertex, positions[vertex]))
    }

    /// Like [`Self::checked`], but fails with the index of the vertex.
    pub fn new(positions: &[DVec3], mut triangles: Vec<[u32; 3]>) -> Result<Self, usize> {
        let extent = Extent::of(positions, &mut triangles)?;
        Ok(Self::bare(tabulate(positions.len(), |i| extent.narrow(i, positions[i])), triangles, &extent))
    }

    /// Like [`Self::checked`], but with no second copy of the positions.
    pub fn of_floats(mut positions: Vec<Vec3>, mut triangles: Vec<[u32; 3]>) -> Result<Self, String> {
        let extent = Extent::of(&positions, &mut triangles)
            .map_err(|vertex| Self::out_of_bounds(vertex, positions[vertex].into()))?;
        if extent.origin != DVec3::ZERO || !extent.is_used.iter().all(|is_used| is_used.load(Relaxed)) {
            let vertices = positions.par_iter_mut().enumerate().with_min_len(Self::SHARE);
            vertices.for_each(|(i, position)| *position = extent.narrow(i, position.as_dvec3()));
        }
        Ok(Self::bare(positions, triangles, &extent))
    }

    /// Each triangle has three `corners` of its own.
    pub fn of_corners(corners: Vec<Vec3>) -> Result<Self, String> {
        let triangles = (0..corners.len() as u32 / 3).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        Self::of_floats(corners, triangles)
    }

    pub fn empty() -> Self {
        let extent =
            Extent { is_used: Vec::new(), bounds: Bounds::EMPTY, origin: DVec3::ZERO, anchor: DVec3::ZERO };
        Self::bare(Vec::new(), Vec::new(), &extent)
    }

    /// Whether it has nothing that a ray could hit.
    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty() && self.radii.is_empty()
    }

    fn bare(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>, extent: &Extent) -> Self {
        Self {
            origin: extent.origin,
            positions,
            radii: Vec::new(),
            segments: Vec::new(),
            poses: Vec::new(),
            bounds: extent.bounds,
            triangles,
            normals: None,
            colors: None,
            alphas: None,
            uvs: None,
            second_uvs: None,
            tangents: None,
            materials: vec![Material::clay()],
            triangle_materials: Vec::new(),
            diagonals: Vec::new(),
            is_analytic: false,
        }
    }

    pub fn has_area(&self, triangle: usize) -> bool {
        self.triangles[triangle] != DEGENERATE
    }

    #[inline]
    pub fn vertices(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|i| self.positions[i as usize])
    }

    /// Swaps its front and its back, and leaves its normals as they are.
    pub fn flip(&mut self, triangle: usize) {
        let own_lists = [
            self.normals.as_mut().map(|all| &mut all.triangles),
            self.colors.as_mut().map(|all| &mut all.triangles),
            self.alphas.as_mut().map(|all| &mut all.triangles),
            self.uvs.as_mut().map(|all| &mut all.triangles),
            self.second_uvs.as_mut().map(|all| &mut all.triangles),
            self.tangents.as_mut().map(|all| &mut all.triangles),
        ];
        for list in own_lists.into_iter().flatten().flatten().chain([&mut self.triangles]) {
            list[triangle].swap(1, 2);
        }
        if let Some(bits) = self.diagonals.get_mut(triangle) {
            *bits = *bits & 1 | (*bits & 2) << 1 | (*bits & 4) >> 1;
        }
    }

    /// Among its own materials.
    pub fn material_of(&self, triangle: usize) -> usize {
        self.triangle_materials.get(triangle).map_or(0, |&material| material as usize)
    }

    pub fn corner_values<T: Copy>(&self, attribute: &Attribute<T>, triangle: usize) -> [Option<T>; 3] {
        let indices = attribute.triangles.as_ref().unwrap_or(&self.triangles)[triangle];
        indices.map(|i| attribute.values.get(i as usize).copied())
    }
}
