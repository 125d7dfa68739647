//! Moves the vertices of a PLY mesh by a texture, once its edges are short enough.

use std::collections::HashMap;

use glam::{DMat3, DVec3, Vec2, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::{Attribute, Mesh, limits};

use super::statement::{ANY, Statement};
use super::textures::Painter;

const NO_CREASE: f32 = 180.0;

#[derive(Clone, Copy, Default)]
struct Vertex {
    position: DVec3,
    normal: Vec3,
    uv: Vec2,
}

/// `matrix` takes it to the scene, in which `edgelength` is measured.
pub fn displace(painter: &mut Painter, shape: &Statement, mut mesh: Mesh, matrix: DMat3) -> Result<Mesh> {
    let (heights, longest) = (
        painter.number(shape, "displacement", 0.0)?,
        shape.number_in("edgelength", 1e-12..=*ANY.end(), 1.0)?,
    );
    if heights.texture().is_some_and(|map| map.mapping.is_some()) {
        painter
            .context
            .warn(&shape.place, "a displacement follows only a mesh's own coordinates; this one is left out");
        return Ok(mesh);
    }
    if mesh.normals.is_none() {
        mesh.smooth(|_| Some(0), NO_CREASE);
    }
    let (mut vertices, mut area) = (vec![Vertex::default(); mesh.positions.len()], 0.0);
    for (triangle, corners) in mesh.triangles.iter().enumerate() {
        let normals =
            mesh.normals.as_ref().map_or([None; 3], |normals| mesh.corner_values(normals, triangle));
        let uvs = mesh.uvs.as_ref().map_or([None; 3], |uvs| mesh.corner_values(uvs, triangle));
        for ((&index, normal), uv) in corners.iter().zip(normals).zip(uvs) {
            let position = mesh.origin + mesh.positions[index as usize].as_dvec3();
            vertices[index as usize] =
                Vertex { position, normal: normal.unwrap_or_default(), uv: uv.unwrap_or_default() };
        }
        let [a, b, c] = corners.map(|index| matrix * vertices[index as usize].position);
        area += (b - a).cross(c - a).length() / 2.0;
    }
    let check = |count| {
        limits::check(count, limits::SUBDIVIDED_TRIANGLES, "displaced triangles")
            .map_err(|cause| shape.place.error(cause))
    };
    check((2.3 * area / (longest * longest)) as usize)?;

    // Whether an edge is cut depends on it alone, so no cracks open.
    let (mut pending, mut triangles, mut middles) = (mesh.triangles, Vec::new(), HashMap::new());
    while let Some(corners) = pending.pop() {
        let length = |[a, b, _]: [u32; 3]| {
            (matrix * (vertices[a as usize].position - vertices[b as usize].position)).length()
        };
        let turns = [0, 1, 2].map(|turn| [0, 1, 2].map(|corner| corners[(corner + turn) % 3]));
        let Some([a, b, c]) = turns
            .into_iter()
            .max_by(|&a, &b| length(a).total_cmp(&length(b)))
            .filter(|&own| length(own) > longest)
        else {
            triangles.push(corners);
            continue;
        };
        let middle = *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
            let [a, b] = [a, b].map(|end| vertices[end as usize]);
            let normal = (a.normal + b.normal).normalize_or_zero();
            vertices.push(Vertex {
                position: a.position.midpoint(b.position),
                normal,
                uv: a.uv.midpoint(b.uv),
            });
            vertices.len() as u32 - 1
        });
        pending.extend([[a, middle, c], [middle, b, c]]);
        check(triangles.len() + pending.len())?;
    }
    let moved =
        |vertex: &Vertex| vertex.position + (vertex.normal * heights.filtered(vertex.uv).x).as_dvec3();
    let mut mesh = Mesh::checked(&vertices.iter().map(moved).collect::<Vec<_>>(), triangles)
        .map_err(|cause| shape.place.error(cause))?;
    mesh.uvs = Attribute::of_vertices(vertices.iter().map(|vertex| vertex.uv).collect());
    mesh.smooth(|_| Some(0), NO_CREASE);
    Ok(mesh)
}
