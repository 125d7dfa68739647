//! Polygons as files hold them, and their conversion to a triangle mesh.

use std::path::Path;

use glam::{DVec3, Vec2, Vec3};
use louver_scene::error::{Error, Result, Warnings};
use louver_scene::math::NONE;
use louver_scene::scene::{Attribute, Cloud, Material, Mesh, limits};
use rayon::prelude::*;

use super::clouds;
use super::flaws::Flaws;
use super::formats::Upright;
use super::triangulate::triangulate;

/// Smoothing stops only where a surface folds right back on itself.
const GROUP_CREASE_DEGREES: f32 = 170.0;

#[derive(Default)]
pub struct Polygons {
    pub positions: Vec<DVec3>,
    /// Indices into `positions`, face after face.
    pub corners: Vec<u32>,
    /// The number of corners of each face.
    pub sizes: Vec<u32>,
    pub normals: Aov<Vec3>,
    pub colors: Aov<Vec3>,
    pub uvs: Aov<Vec2>,
    pub materials: Vec<Material>,
    /// For each face; empty if all use the first material.
    pub face_materials: Vec<u32>,
    /// The smoothing group of each face, 0 being none; or empty.
    pub face_groups: Vec<u32>,
    /// For each position, if there are no faces; or empty.
    pub intensities: Vec<f32>,
    /// Of their file.
    pub flaws: Flaws,
}

/// An optional attribute. It is absent while it has no values.
#[derive(Default)]
pub struct Aov<T> {
    pub values: Vec<T>,
    /// An index or `NONE` for each corner. Without them there is a value for each position.
    pub corners: Option<Vec<u32>>,
}

/// Reports the `flaws` of its file too.
pub fn with_area(mesh: Mesh, file: &Path, flaws: Flaws, warnings: &mut Warnings) -> Result<Mesh> {
    flaws.report(usize::from(!mesh.bounds.is_empty()), warnings)?;
    if mesh.bounds.is_empty() {
        return Err(Error::input(file, "there is nothing to render: no face has an area"));
    }
    Ok(mesh)
}

/// Without a copy. Corners that are left over are dropped.
pub fn into_triangles(mut corners: Vec<u32>) -> Vec<[u32; 3]> {
    corners.truncate(corners.len() / 3 * 3);
    corners.shrink_to_fit();
    bytemuck::try_cast_vec(corners).unwrap_or_else(|(_, corners)| corners.as_chunks().0.to_vec())
}

impl Polygons {
    /// Adds a face with vertices of its own.
    pub fn add_face(&mut self, vertices: impl IntoIterator<Item = DVec3>) {
        let first = self.positions.len();
        self.positions.extend(vertices);
        self.corners.extend(first as u32..self.positions.len() as u32);
        self.sizes.push((self.positions.len() - first) as u32);
    }

    /// With no faces at all, the vertices are a point cloud, which has `up`.
    pub fn into_mesh_or_cloud(
        self,
        file: &Path,
        up: Option<DVec3>,
        warnings: &mut Warnings,
    ) -> Result<Upright> {
        if !self.sizes.is_empty() || self.positions.is_empty() {
            return Ok((self.into_mesh(file, warnings)?, None));
        }
        // They may be what is left of the faces.
        self.flaws.report(0, warnings)?;
        let (colors, normals) = (self.colors.values, self.normals.values);
        clouds::finish(
            file,
            Cloud { positions: self.positions, colors, normals, radii: Vec::new() },
            self.intensities,
            up,
        )
    }

    /// Fails if there is nothing to see.
    pub fn into_mesh(self, file: &Path, warnings: &mut Warnings) -> Result<Mesh> {
        let has_faces = self.sizes.iter().any(|&size| size >= 3);
        if self.positions.is_empty() || !has_faces {
            let vertices = self.positions.len();
            let points = if vertices > 0 { format!(", only {vertices} points") } else { String::new() };
            let lack = if has_faces { "vertices" } else { "faces" };
            self.flaws.report(0, warnings)?;
            return Err(Error::input(
                file,
                format_args!("there is nothing to render: the file has no {lack}{points}"),
            ));
        }
        let (mesh, flaws) = self.into_any_mesh(file)?;
        with_area(mesh, file, flaws, warnings)
    }

    pub fn into_any_mesh(mut self, file: &Path) -> Result<(Mesh, Flaws)> {
        self.check().map_err(|cause| Error::input(file, cause))?;
        let sizes = self.sizes.iter().map(|&size| size as usize);
        self.flaws.collapse_broken_faces(
            |cause| Error::input(file, cause),
            &self.positions,
            &mut self.corners,
            sizes,
        );
        // Collapsed faces lie on the first.
        self.positions.extend(self.positions.is_empty().then_some(DVec3::ZERO));
        let all_triangles = self.sizes.iter().all(|&size| size == 3);
        let picks = (!all_triangles).then(|| self.triangle_corners());
        let by_triangle = |corners: Vec<u32>| -> Vec<[u32; 3]> {
            match &picks {
                Some(picks) => picks
                    .par_iter()
                    .with_min_len(Mesh::SHARE)
                    .map(|pick| pick.map(|corner| corners[corner as usize]))
                    .collect(),
                None => into_triangles(corners),
            }
        };
        let for_each_triangle = |faces: Vec<u32>| -> Vec<u32> {
            let repeated =
                |(&value, &size): (&u32, &u32)| std::iter::repeat_n(value, size.saturating_sub(2) as usize);
            if all_triangles { faces } else { faces.iter().zip(&self.sizes).flat_map(repeated).collect() }
        };

        let diagonals = picks.as_deref().map(|picks| diagonals(picks, &self.sizes));
        let mut mesh = Mesh::checked(&self.positions, by_triangle(self.corners))
            .map_err(|cause| Error::input(file, cause))?;
        mesh.diagonals = diagonals.unwrap_or_default();
        mesh.normals = self.normals.into_attribute(by_triangle);
        mesh.colors = self.colors.into_attribute(by_triangle);
        mesh.uvs = self.uvs.into_attribute(by_triangle);
        mesh.triangle_materials = for_each_triangle(self.face_materials);
        if !self.materials.is_empty() {
            mesh.materials = self.materials;
        } else if mesh.colors.is_some() {
            mesh.materials = vec![Material::painted()];
        }
        if self.face_groups.iter().any(|&group| group != 0) {
            let groups = for_each_triangle(self.face_groups);
            mesh.smooth(|triangle| Some(groups[triangle]).filter(|&group| group != 0), GROUP_CREASE_DEGREES);
        }
        Ok((mesh, self.flaws))
    }

    fn check(&self) -> std::result::Result<(), String> {
        let vertices = self.positions.len();
        let triangles: usize = self.sizes.iter().map(|size| size.saturating_sub(2) as usize).sum();
        limits::check_triangles(triangles.max(vertices).max(self.corners.len() / 3))?;
        if let Some(face) = self.sizes.iter().position(|&size| size as usize > limits::POLYGON_CORNERS) {
            return Err(format!("face {face} is past the limit of {} corners", limits::POLYGON_CORNERS));
        }
        Ok(())
    }

    /// The triangles of all faces, as indices into `corners`.
    fn triangle_corners(&self) -> Vec<[u32; 3]> {
        let (mut triangles, mut points) = (Vec::new(), Vec::new());
        let mut first = 0;
        for &size in &self.sizes {
            if size >= 3 {
                let corners = &self.corners[first as usize..][..size as usize];
                points.clear();
                points.extend(corners.iter().map(|&vertex| self.positions[vertex as usize]));
                let done = triangles.len();
                triangulate(&points, &mut triangles);
                triangles[done..].as_flattened_mut().iter_mut().for_each(|corner| *corner += first);
            }
            first += size;
        }
        triangles
    }
}

/// As a mesh has them, for `triangles` of the corners of faces of these `sizes`.
fn diagonals(triangles: &[[u32; 3]], sizes: &[u32]) -> Vec<u8> {
    let sizes = sizes.iter().flat_map(|&size| std::iter::repeat_n(size, size.saturating_sub(2) as usize));
    let bits = |(&[a, b, c], size): (&[u32; 3], u32)| {
        let is_inside = |from: u32, to: u32| u8::from(![1, size - 1].contains(&from.abs_diff(to)));
        is_inside(b, c) | is_inside(c, a) << 1 | is_inside(a, b) << 2
    };
    triangles.iter().zip(sizes).map(bits).collect()
}

impl<T> Aov<T> {
    /// Sets the index of corner number `corner`. Corners that were skipped have no value.
    pub fn set_corner(&mut self, corner: usize, index: u32) {
        let corners = self.corners.get_or_insert_default();
        corners.resize(corner, NONE);
        corners.push(index);
    }

    /// Gives corner number `corner` a value of its own.
    pub fn push_corner(&mut self, corner: usize, value: T) {
        self.set_corner(corner, self.values.len() as u32);
        self.values.push(value);
    }

    /// Ends a layer that is indexed by corner, of which there are `count`.
    pub fn finish_corners(&mut self, count: usize) {
        match &mut self.corners {
            Some(corners) => corners.resize(count, NONE),
            None => self.values.clear(),
        }
    }

    fn into_attribute(self, by_triangle: impl Fn(Vec<u32>) -> Vec<[u32; 3]>) -> Option<Attribute<T>> {
        (!self.values.is_empty())
            .then(|| Attribute { values: self.values, triangles: self.corners.map(by_triangle) })
    }
}
