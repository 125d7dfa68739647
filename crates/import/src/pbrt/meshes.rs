//! Triangle, bilinear, subdivision and PLY meshes, in their own coordinates and without materials.

use std::path::Path;

use glam::{DVec2, DVec3, Vec2, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::{Attribute, Mesh, limits};

use super::quadrics::grid;
use super::statement::Statement;
use super::subdivision::subdivide;
use crate::flaws::Flaws;
use crate::ply;
use crate::resolver::{Kind, Resolver};

/// A twisted patch is cut into up to this many cells along each side.
const PATCH_CELLS: usize = 16;
/// Fewer in a large mesh, whose patches are small.
const MOST_PATCH_CELLS: usize = 1 << 18;

/// The points of a shape, its faces of `N` corners, and its attributes, which are empty if absent.
struct Faces<const N: usize> {
    positions: Vec<DVec3>,
    faces: Vec<[u32; N]>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
}

impl<const N: usize> Faces<N> {
    fn read(shape: &Statement) -> Result<Self> {
        shape.pass_over(&["faceIndices", "S", "scheme", "discarddegenerateUVs"]);
        let positions: Vec<DVec3> = shape.require("P")?.groups()?.iter().map(|&point| point.into()).collect();
        let count = positions.len();
        let faces = if shape.get("indices").is_none() && count == N {
            vec![std::array::from_fn(|i| i as u32)]
        } else {
            let indices = shape.require("indices")?;
            if let Some(index) = indices
                .numbers
                .iter()
                .find(|&index| !(0.0..count as f64).contains(index) || index.fract() != 0.0)
            {
                return Err(indices
                    .place
                    .error(format_args!("a face refers to vertex {index}, but there are {count}")));
            }
            indices.groups::<N>()?.iter().map(|face| face.map(|index| index as u32)).collect()
        };
        Ok(Self {
            positions,
            faces,
            normals: for_each_vertex(shape, "N", count, |normal| DVec3::from(normal).as_vec3())?,
            uvs: for_each_vertex(shape, if shape.get("st").is_some() { "st" } else { "uv" }, count, |uv| {
                DVec2::from(uv).as_vec2()
            })?,
        })
    }
}

fn for_each_vertex<const N: usize, T>(
    shape: &Statement,
    name: &str,
    count: usize,
    convert: impl Fn([f64; N]) -> T,
) -> Result<Vec<T>> {
    let Some(parameter) = shape.get(name) else { return Ok(Vec::new()) };
    let groups = parameter
        .groups()?
        .get(..count)
        .ok_or_else(|| parameter.must_be(format_args!("given for all {count} vertices")))?;
    Ok(groups.iter().copied().map(convert).collect())
}

impl Faces<3> {
    fn into_mesh(self, shape: &Statement) -> Result<Mesh> {
        let mesh = Mesh::checked(&self.positions, self.faces).map_err(|cause| shape.place.error(cause))?;
        Ok(Mesh {
            normals: Attribute::of_vertices(self.normals),
            uvs: Attribute::of_vertices(self.uvs),
            ..mesh
        })
    }
}

pub fn triangles(shape: &Statement) -> Result<Mesh> {
    Faces::<3>::read(shape)?.into_mesh(shape)
}

/// The levels of a subdivision surface, and the triangles that they make.
pub fn subdivision(shape: &Statement) -> Result<(u32, usize)> {
    let levels = shape.number_in("levels", 0.0..=1e3, shape.number_in("nlevels", 0.0..=1e3, 3.0)?)? as u32;
    let faces = shape.get("indices").map_or(0, |indices| indices.numbers.len() / 3).max(1);
    let (triangles, limit) =
        (faces.saturating_mul(4usize.saturating_pow(levels)), limits::SUBDIVIDED_TRIANGLES);
    if triangles > limit {
        return Err(shape
            .place
            .error(format_args!("{levels} levels take the mesh past the limit of {limit} triangles")));
    }
    Ok((levels, triangles))
}

pub fn subdivided(shape: &Statement) -> Result<Mesh> {
    let Faces::<3> { positions, faces, .. } = Faces::read(shape)?;
    let (levels, _) = subdivision(shape)?;
    let (positions, faces, normals) = subdivide(positions, faces, levels);
    Faces { positions, faces, normals, uvs: Vec::new() }.into_mesh(shape)
}

pub fn bilinear(shape: &Statement) -> Result<Mesh> {
    let patches = Faces::<4>::read(shape)?;
    let most_cells = (MOST_PATCH_CELLS / patches.faces.len().max(1)).isqrt().clamp(1, PATCH_CELLS);
    let mut diced =
        Faces::<3> { positions: Vec::new(), faces: Vec::new(), normals: Vec::new(), uvs: Vec::new() };
    for patch in patches.faces.iter().map(|patch| patch.map(|i| i as usize)) {
        let [a, b, c, d] = patch.map(|i| patches.positions[i]);
        let twist = (a - b - c + d).dot((d - a).cross(c - b).normalize_or_zero()).abs();
        let cells = if twist > 1e-4 * a.distance(d) { most_cells } else { 1 };
        diced.faces.extend(grid(cells, cells, diced.positions.len()));
        for (row, column) in (0..=cells).flat_map(|row| (0..=cells).map(move |column| (row, column))) {
            let (u, v) = (column as f64 / cells as f64, row as f64 / cells as f64);
            let weights =
                || patch.into_iter().zip([(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v]);
            diced.positions.push(weights().map(|(i, weight)| patches.positions[i] * weight).sum());
            let normal = weights()
                .map(|(i, weight)| Some(patches.normals.get(i)? * weight as f32))
                .sum::<Option<Vec3>>();
            let own_normal =
                || (b - a).lerp(d - c, v).cross((c - a).lerp(d - b, u)).normalize_or_zero().as_vec3();
            diced.normals.push(normal.unwrap_or_else(own_normal));
            let uv =
                weights().map(|(i, weight)| Some(patches.uvs.get(i)? * weight as f32)).sum::<Option<Vec2>>();
            diced.uvs.push(uv.unwrap_or(Vec2::new(u as f32, v as f32)));
        }
    }
    diced.into_mesh(shape)
}

/// pbrt takes neither colours nor textures from the file.
pub fn ply(path: &Path, resolver: &Resolver) -> Result<(Mesh, Flaws)> {
    let (polygons, textures) =
        ply::read_geometry(path, &resolver.open(path).read_unpacked(ply::may_start, "PLY")?, resolver)?;
    // Checkpoints list them among the scene's files.
    textures.iter().for_each(|name| _ = resolver.find(path, name, Kind::Texture));
    let (mesh, flaws) = polygons.into_any_mesh(path)?;
    Ok((Mesh { colors: None, triangle_materials: Vec::new(), ..mesh }, flaws))
}

/// In pbrt, the front of a triangle is where its normals point, if it has any. `is_reversed` swaps the sides.
pub fn orient(mesh: &mut Mesh, is_reversed: bool) {
    for triangle in 0..mesh.triangles.len() {
        let [a, b, c] = mesh.vertices(triangle).map(|vertex| vertex.as_dvec3());
        let normal =
            |normals| mesh.corner_values(normals, triangle).into_iter().flatten().sum::<Vec3>().as_dvec3();
        let disagrees =
            mesh.normals.as_ref().is_some_and(|normals| normal(normals).dot((b - a).cross(c - a)) < 0.0);
        if disagrees != is_reversed {
            mesh.flip(triangle);
        }
    }
    for normal in mesh.normals.iter_mut().filter(|_| is_reversed).flat_map(|normals| &mut normals.values) {
        *normal = -*normal;
    }
}

/// Those that pbrt gives each triangle of a mesh that has none.
pub fn default_uvs(mesh: &Mesh) -> Attribute<Vec2> {
    Attribute {
        values: vec![Vec2::ZERO, Vec2::X, Vec2::ONE],
        triangles: Some(vec![[0, 1, 2]; mesh.triangles.len()]),
    }
}

/// The mean length in the scene of a unit of its texture coordinates.
pub fn length_of_uvs(mesh: &Mesh, area: f64) -> f64 {
    let doubled = |triangle| match mesh.uvs.as_ref().map(|uvs| mesh.corner_values(uvs, triangle)) {
        Some([Some(a), Some(b), Some(c)]) => f64::from((b - a).perp_dot(c - a).abs()),
        _ => 0.0,
    };
    (2.0 * area / (0..mesh.triangles.len()).map(doubled).sum::<f64>()).sqrt()
}
