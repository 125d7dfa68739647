//! The meshes of a scene that is built in memory.

use glam::{Vec2, Vec3};
use louver_scene::scene::{self as description, Attribute, limits};

use super::MaterialId;
use super::builder::point;

/// An indexed triangle mesh. Each list of attributes is empty, or has a value for each position.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// Of the vertices.
    pub positions: Vec<[f32; 3]>,
    /// What the positions are measured from, so that a model far from zero keeps its detail.
    pub origin: [f64; 3],
    /// Indices of vertices, anticlockwise from the front.
    pub triangles: Vec<[u32; 3]>,
    /// For smooth shading. They need not be unit vectors.
    pub normals: Vec<[f32; 3]>,
    /// (0, 0) is the bottom left of a texture.
    pub uvs: Vec<[f32; 2]>,
    /// Linear, from 0 to 1. They multiply the material's colour.
    pub colors: Vec<[f32; 3]>,
    /// One for the whole mesh, or one for each triangle. With none, it is clay, or shows its `colors`.
    pub materials: Vec<MaterialId>,
}

impl Mesh {
    /// Flat-shaded, with no material yet.
    pub fn new(positions: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }

    /// With `material` for every triangle.
    #[must_use]
    pub fn made_of(self, material: MaterialId) -> Self {
        Self { materials: vec![material], ..self }
    }

    pub(super) fn arrays(&self) -> [&[u8]; 6] {
        use bytemuck::cast_slice;
        let Self { positions, triangles, normals, uvs, colors, materials, .. } = self;
        [
            cast_slice(positions),
            cast_slice(triangles),
            cast_slice(normals),
            cast_slice(uvs),
            cast_slice(colors),
            cast_slice(materials),
        ]
    }

    /// `all_materials` are the scene's.
    pub(super) fn lower(self, all_materials: &[description::Material]) -> Result<description::Mesh, String> {
        let Self { positions, triangles, normals, uvs, colors, materials, origin } = self;
        let vertices = positions.len();
        limits::check_triangles(vertices.max(triangles.len()))?;
        if let Some(at) = triangles.as_flattened().iter().position(|&index| index as usize >= vertices) {
            let index = triangles.as_flattened()[at];
            return Err(format!("triangle {} has vertex {index}, but there are {vertices}", at / 3));
        }
        check_attribute("normals", &normals, vertices, "finite", f32::is_finite)?;
        check_attribute("uvs", &uvs, vertices, "finite", f32::is_finite)?;
        check_attribute("colors", &colors, vertices, "from 0 to 1", |value| (0.0..=1.0).contains(&value))?;
        if materials.len() > 1 && materials.len() != triangles.len() {
            return Err(format!("it has {} materials for {} triangles", materials.len(), triangles.len()));
        }

        let mut mesh = description::Mesh::of_floats(bytemuck::cast_vec(positions), triangles)?;
        let origin = point(origin)?;
        (mesh.origin, mesh.bounds.min, mesh.bounds.max) =
            (mesh.origin + origin, mesh.bounds.min + origin, mesh.bounds.max + origin);
        mesh.normals = Attribute::of_vertices(
            normals.into_iter().map(|normal| Vec3::from(normal).normalize_or_zero()).collect(),
        );
        mesh.uvs = Attribute::of_vertices(uvs.into_iter().map(Vec2::from).collect());
        mesh.colors = Attribute::of_vertices(bytemuck::cast_vec(colors));
        let mut used = materials.clone();
        used.sort_unstable();
        used.dedup();
        if used.len() > 1 {
            mesh.triangle_materials =
                materials.iter().map(|id| used.partition_point(|other| other < id) as u32).collect();
        }
        if !used.is_empty() {
            mesh.materials = used
                .iter()
                .map(|id| id.among(all_materials).map(|at| all_materials[at as usize].clone()))
                .collect::<Result<_, _>>()?;
        } else if mesh.colors.is_some() {
            mesh.materials = vec![description::Material::painted()];
        }
        Ok(mesh)
    }
}

fn check_attribute<const N: usize>(
    name: &str,
    values: &[[f32; N]],
    vertices: usize,
    rule: &str,
    obeys: impl Fn(f32) -> bool,
) -> Result<(), String> {
    if !values.is_empty() && values.len() != vertices {
        return Err(format!("it has {} {name} for {vertices} positions", values.len()));
    }
    match values.iter().position(|value| !value.iter().copied().all(&obeys)) {
        Some(vertex) => {
            Err(format!("its {name} must be {rule}, but vertex {vertex} has {:?}", values[vertex]))
        }
        None => Ok(()),
    }
}
