//! STL, as text and as binary. Facet normals are often wrong, so only the vertices are used.

use std::path::Path;

use glam::{DVec3, Vec3};

use super::polygons::Polygons;
use super::text::Text;
use crate::error::{Error, Result, Warnings};

const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;

pub fn read(path: &Path, bytes: &[u8], warnings: &mut Warnings) -> Result<Polygons> {
    let count =
        bytes.get(80..).and_then(|rest| rest.first_chunk()).map(|&count| u32::from_le_bytes(count) as usize);
    // Many binary headers start with `solid` too. Their size, or the zeros in them, gives them away.
    let start = Text::decode(path, &bytes[..bytes.len().min(1024)]);
    let is_text = start.words().next().is_some_and(|word| word.to_ascii_lowercase().starts_with("solid"))
        && !start.content.contains('\0')
        && count.is_none_or(|count| HEADER_BYTES + count * FACET_BYTES != bytes.len());
    match count {
        _ if is_text => read_text(&Text::decode(path, bytes)),
        Some(count) => read_binary(path, count, &bytes[HEADER_BYTES..], warnings),
        None => Err(Error::input(
            path,
            "the file does not start with `solid`, and is too short for a binary STL header",
        )),
    }
}

fn read_binary(path: &Path, count: usize, body: &[u8], warnings: &mut Warnings) -> Result<Polygons> {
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
    let mut polygons = Polygons::default();
    polygons.positions.reserve_exact(3 * count);
    polygons.corners.reserve_exact(3 * count);
    for facet in facets {
        let [_normal, vertices @ ..] = bytemuck::pod_read_unaligned::<[[[u8; 4]; 3]; 4]>(&facet[..48]);
        polygons.add_face(vertices.map(|vertex| Vec3::from(vertex.map(f32::from_le_bytes)).as_dvec3()));
    }
    Ok(polygons)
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
