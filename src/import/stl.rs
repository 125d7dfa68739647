//! STL, as text and as binary. Facet normals are often wrong, so only the vertices are used.

use std::path::Path;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::polygons::{Polygons, with_area};
use super::text::Text;
use crate::error::{Error, Result, Warnings};
use crate::scene::{Mesh, limits};

const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;

pub fn read(path: &Path, bytes: &[u8], warnings: &mut Warnings) -> Result<Mesh> {
    let count =
        bytes.get(80..).and_then(|rest| rest.first_chunk()).map(|&count| u32::from_le_bytes(count) as usize);
    // Many binary headers start with `solid` too. Their size, or the zeros in them, gives them away.
    let start = Text::decode(path, &bytes[..bytes.len().min(1024)]);
    let is_text = start.words().next().is_some_and(|word| word.to_ascii_lowercase().starts_with("solid"))
        && !start.content.contains('\0')
        && count.is_none_or(|count| HEADER_BYTES + count * FACET_BYTES != bytes.len());
    match count {
        _ if is_text => {
            read_text(&Text::decode(path, bytes))?.into_mesh().map_err(|cause| Error::input(path, cause))
        }
        Some(count) => read_binary(path, count, &bytes[HEADER_BYTES..], warnings),
        None => Err(Error::input(
            path,
            "the file does not start with `solid`, and is too short for a binary STL header",
        )),
    }
}

fn read_binary(path: &Path, count: usize, body: &[u8], warnings: &mut Warnings) -> Result<Mesh> {
    let facets = body.as_chunks::<FACET_BYTES>().0;
    // Programs that stream their output leave the count at zero.
    let count = if count == 0 { facets.len() } else { count };
    if facets.len() > count {
        warnings
            .add(format_args!("{}: what follows the {count} declared triangles is ignored", path.display()));
    }
    let facets = facets.get(..count).ok_or_else(|| {
        let room = facets.len();
        Error::input(
            path,
            format_args!("the file is truncated or not STL: it declares {count} triangles, but holds {room}"),
        )
    })?;
    mesh_of(facets).map_err(|cause| Error::input(path, cause))
}

fn mesh_of(facets: &[[u8; FACET_BYTES]]) -> std::result::Result<Mesh, String> {
    if facets.is_empty() {
        return Polygons::default().into_mesh();
    }
    limits::check_triangles(3 * facets.len())?;
    let corners = |facet: &[u8; FACET_BYTES]| {
        let [_normal, vertices @ ..] = bytemuck::pod_read_unaligned::<[[[u8; 4]; 3]; 4]>(&facet[..48]);
        vertices.map(|vertex| Vec3::from(vertex.map(f32::from_le_bytes)))
    };
    let positions: Vec<_> = facets.par_iter().with_min_len(Mesh::SHARE).map(corners).collect();
    let indices = (0..facets.len() as u32).into_par_iter().with_min_len(Mesh::SHARE);
    let triangles = indices.map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    with_area(Mesh::of_floats(positions.into_flattened(), triangles)?)
}

fn read_text(text: &Text) -> Result<Polygons> {
    let mut polygons = Polygons::default();
    let mut words = text.words();
    let mut vertices: Vec<DVec3> = Vec::new();
    let starts_with = |word: &str, start: &str| {
        word.get(..start.len()).is_some_and(|word| word.eq_ignore_ascii_case(start))
    };
    while words.peek().is_some() {
        words.parse("`solid`", |word| starts_with(word, "solid").then_some(()))?;
        // The rest of the line is a name.
        words.line();
        while words.parse("`facet` or `endsolid`", |word| {
            (word.eq_ignore_ascii_case("facet") || starts_with(word, "end"))
                .then_some(!starts_with(word, "end"))
        })? {
            if words.peek().is_some_and(|word| word.eq_ignore_ascii_case("normal")) {
                words.next();
                words.normal()?;
            }
            words.keyword("outer")?;
            words.keyword("loop")?;
            while vertices.len() < 3 || words.peek().is_some_and(|word| word.eq_ignore_ascii_case("vertex")) {
                words.keyword("vertex")?;
                vertices.push(words.point()?);
            }
            words.keyword("endloop")?;
            words.keyword("endfacet")?;
            polygons.add_face(vertices.drain(..));
        }
        words.line();
    }
    Ok(polygons)
}
