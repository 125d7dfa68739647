//! Meshes, points and curves from arrays.

use louver::picture::srgb_to_linear;
use louver::{Basis, Instance, Mesh, SceneBuilder};
use pyo3::prelude::*;

use crate::arrays::{Array, Kind};
use crate::error::{Blame, Checked, bad};
use crate::values::{self, Value, optional};

/// A model is far from zero if its coordinates are this many times its size.
const FAR: f64 = 4.0;

/// Arrays that are copied, but not yet a scene.
pub struct MeshArrays {
    mesh: Mesh,
    /// For each face.
    material_indices: Vec<u32>,
}

fn one_each<T>(values: Vec<T>, count: usize, of: &str) -> Checked<Vec<T>> {
    if values.len() == count {
        Ok(values)
    } else {
        Err(format!("it has {} rows for {count} {of}", values.len()))
    }
}

fn finite<const N: usize>(value: Value, vertices: usize) -> Checked<Vec<[f32; N]>> {
    let rows = one_each(Array::of(value)?.table(N, |row| row.map(|x| x as f32))?, vertices, "vertices")?;
    match rows.iter().position(|row| !row.iter().all(|x| x.is_finite())) {
        Some(row) => Err(format!("row {row} is not finite")),
        None => Ok(rows),
    }
}

/// Integers are sRGB levels, and floats linear. Any alpha is left out.
fn colors(value: Value, count: usize, of: &str) -> Checked<Vec<[f32; 3]>> {
    let array = Array::of(value)?;
    let top = if array.kind == Kind::U16 { 65_535.0 } else { 255.0 };
    let linear = |x: f64| if array.holds_integers() { srgb_to_linear(x / top) } else { x } as f32;
    let rows = one_each(array.table(4, |row| row.map(linear))?, count, of)?;
    match rows.iter().position(|row| !row.iter().all(|x| (0.0..=1.0).contains(x))) {
        Some(row) => Err(format!("row {row} is outside 0 to 1 for floats, or 0 to 255 for integers")),
        None => Ok(rows),
    }
}

fn indices(array: &Array) -> Checked<()> {
    if array.holds_integers() || array.shape().contains(&0) {
        return Ok(());
    }
    match array.numbers(|number| number.fract() == 0.0)?.contains(&false) {
        true => Err("expected whole numbers".into()),
        false => Ok(()),
    }
}

/// Any that is out of range becomes the largest.
fn index(number: f64) -> u32 {
    if number < 0.0 { u32::MAX } else { number as u32 }
}

fn triangles(faces: Value, vertices: usize) -> Checked<Vec<[u32; 3]>> {
    let array = Array::of(faces)?;
    let triangles = indices(&array).and_then(|()| array.table(3, |row| row.map(index)))?;
    match triangles.iter().position(|corners| corners.iter().any(|&corner| corner as usize >= vertices)) {
        Some(row) => {
            let corners: [f64; 3] = array.rows(&[triangles.len()], true).expect("it is a table").get(row);
            Err(format!(
                "row {row} is {:?}, but there are {vertices} vertices",
                corners.map(|index| index as i64)
            ))
        }
        None => Ok(triangles),
    }
}

/// With the point that they are measured from.
fn positions(vertices: Value) -> Checked<(Vec<[f32; 3]>, [f64; 3])> {
    let (array, mut origin) = (Array::of(vertices)?, [0.0; 3]);
    let mut positions = array.table(3, |row| row.map(|x| x as f32))?;
    if let Some(&first) = positions.iter().find(|position| position.iter().all(|x| x.is_finite())) {
        let apart =
            |position: &[f32; 3]| (0..3).map(|axis| (position[axis] - first[axis]).abs()).fold(0.0, f32::max);
        let size = f64::from(positions.iter().map(apart).fold(0.0, f32::max));
        if array.kind != Kind::F32 && first.iter().any(|&x| f64::from(x.abs()) > FAR * size) {
            origin = first.map(f64::from);
            positions =
                array.table(3, |row: [f64; 3]| [0, 1, 2].map(|axis| (row[axis] - origin[axis]) as f32))?;
        }
    }
    Ok((positions, origin))
}

fn material_indices(value: Value, faces: usize, materials: usize) -> Checked<Vec<u32>> {
    let array = Array::of(value)?;
    if array.shape() != [faces] {
        return array.misfit(&format!("({faces},)"));
    }
    let chosen = indices(&array).and_then(|()| array.numbers(index))?;
    match chosen.iter().position(|&index| index as usize >= materials) {
        Some(face) => Err(format!("face {face} names none of the {materials} materials")),
        None => Ok(chosen),
    }
}

impl MeshArrays {
    /// `attributes` are the normals, the uvs, the colours and the indices of the faces' materials.
    pub fn read(
        vertices: Value,
        faces: Value,
        [normals, uvs, own_colors, face_materials]: [Value; 4],
        materials: usize,
    ) -> PyResult<Self> {
        let (positions, origin) = positions(vertices).blame("vertices")?;
        let count = positions.len();
        let mut mesh = Mesh::new(positions, triangles(faces, count).blame("faces")?);
        mesh.origin = origin;
        mesh.normals = optional(normals, |value| finite(value, count)).blame("normals")?.unwrap_or_default();
        mesh.uvs = optional(uvs, |value| finite(value, count)).blame("uvs")?.unwrap_or_default();
        mesh.colors = optional(own_colors, |value| colors(value, count, "vertices"))
            .blame("colors")?
            .unwrap_or_default();
        let chosen =
            optional(face_materials, |value| material_indices(value, mesh.triangles.len(), materials));
        match chosen.blame("face_materials")? {
            None if materials > 1 => Err(bad("face_materials", "it is needed with several materials")),
            chosen => Ok(Self { mesh, material_indices: chosen.unwrap_or(vec![0; materials]) }),
        }
    }

    /// What can still be wrong is a vertex. It runs on the current rayon pool.
    pub fn into_scene(
        mut self,
        materials: &[louver::Material],
        name: String,
    ) -> louver::Result<louver::Scene> {
        let mut builder = SceneBuilder::new();
        let ids = materials
            .iter()
            .map(|material| builder.add_material(material))
            .collect::<louver::Result<Vec<_>>>()?;
        self.mesh.materials = self.material_indices.iter().map(|&index| ids[index as usize]).collect();
        let mesh = builder.add_mesh(self.mesh)?;
        builder.add_instance(Instance::of(mesh).named(name)).map(|()| builder.build())
    }
}

pub struct PointArrays {
    positions: Vec<[f64; 3]>,
    radii: Vec<f64>,
    colors: Vec<[f32; 3]>,
}

impl PointArrays {
    /// Those that `may_taper` may have a radius of 0.
    pub fn read(positions: Value, own_colors: Value, radius: Value, may_taper: bool) -> PyResult<Self> {
        let positions =
            Array::of(positions).and_then(|array| array.table(3, |row| row)).blame("positions")?;
        let count = positions.len();
        let radii = Array::of(radius).and_then(|array| match *array.shape() {
            [] => array.numbers(|radius| radius),
            [rows] if rows == count => array.numbers(|radius| radius),
            _ => array.misfit(&format!("() or ({count},)")),
        });
        let (radii, least) = (radii.blame("radius")?, if may_taper { 0.0 } else { f64::MIN_POSITIVE });
        if let Some(radius) =
            radii.iter().find(|radius| !(least..=louver::limits::COORDINATE).contains(radius))
        {
            return Err(bad("radius", format_args!("it must be positive and finite, not {radius}")));
        }
        let colors = optional(own_colors, |value| match Array::of(value) {
            Ok(array) if array.shape().len() == 2 => colors(value, count, "points"),
            _ => values::color(value).and_then(|color| match color.iter().all(|&x| x <= 1.0) {
                true => Ok(vec![color]),
                false => Err("one colour for all must be from 0 to 1".into()),
            }),
        });
        Ok(Self { positions, radii, colors: colors.blame("colors")?.unwrap_or_default() })
    }

    /// What can still be wrong is a position.
    pub fn into_scene(self) -> louver::Result<louver::Scene> {
        louver::Scene::from_points(&self.positions, &self.radii, &self.colors)
    }

    pub fn into_curves(self, counts: &[u32], basis: Basis) -> louver::Result<louver::Scene> {
        louver::Scene::from_curves(&self.positions, counts, basis, &self.radii, &self.colors)
    }
}
