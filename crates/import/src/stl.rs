//! STL, as text and as binary. Facet normals are often wrong, so only the vertices are used.

use std::path::Path;

use glam::{DVec3, Vec3};
use louver_scene::error::{Error, Result, Warnings};
use louver_scene::parallel::tabulate;
use louver_scene::scene::{Attribute, Material, Mesh, limits};
use rayon::prelude::*;

use super::flaws::Flaws;
use super::polygons::{Polygons, with_area};
use super::text::{Text, Words};
use super::vertex_colors;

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
        _ if is_text => read_text(&Text::decode(path, bytes))?.into_mesh(path, warnings),
        Some(_) if !start.content.contains(|c: char| c.is_control() && !c.is_whitespace()) => {
            Err(Error::input(path, "this is not STL: it is text, and does not start with `solid`"))
        }
        Some(count) => read_binary(path, count, bytes, warnings),
        None => Err(Error::input(
            path,
            "the file does not start with `solid`, and is too short for a binary STL header",
        )),
    }
}

fn read_binary(path: &Path, count: usize, bytes: &[u8], warnings: &mut Warnings) -> Result<Mesh> {
    let (header, body) = bytes.split_at(HEADER_BYTES);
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
    if facets.is_empty() {
        return Polygons::default().into_mesh(path, warnings);
    }
    limits::check_triangles(3 * facets.len()).map_err(|cause| Error::input(path, cause))?;
    let corners = |facet: &[u8; FACET_BYTES]| {
        let [_normal, vertices @ ..] = bytemuck::pod_read_unaligned::<[[[u8; 4]; 3]; 4]>(&facet[..48]);
        vertices.map(|vertex| Vec3::from(vertex.map(f32::from_le_bytes)))
    };
    let positions = tabulate(facets.len(), |facet| corners(&facets[facet]));
    let (positions, mut flaws) = (positions.into_flattened(), Flaws::default());
    let indices = (0..facets.len() as u32).into_par_iter().with_min_len(Mesh::SHARE);
    let mut triangles: Vec<_> = indices.map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    flaws.collapse_broken_faces(
        |cause| Error::input(path, cause),
        &positions,
        triangles.as_flattened_mut(),
        std::iter::repeat_n(3, count),
    );
    let mut mesh = Mesh::of_floats(positions, triangles).map_err(|cause| Error::input(path, cause))?;
    mesh.colors = colors(header, facets);
    if mesh.colors.is_some() {
        mesh.materials = vec![Material::painted()];
    }
    with_area(mesh, path, flaws, warnings)
}

/// The two spare bytes of a facet may hold five bits a channel. Magics names a colour in the header, has red lowest,
/// and clears the top bit of a facet with its own. VisCAM and SolidView have blue lowest, and set it.
fn colors(header: &[u8], facets: &[[u8; FACET_BYTES]]) -> Option<Attribute<Vec3>> {
    const MAGICS: &[u8] = b"COLOR=";
    let spare = |facet: &[u8; FACET_BYTES]| u16::from_le_bytes([facet[48], facet[49]]);
    let named =
        memchr::memmem::find(header, MAGICS).and_then(|at| header[at + MAGICS.len()..].first_chunk::<3>());
    // Programs that know no colours leave the same bytes in every facet: zeros, or whatever their memory held.
    let is_blank = [0, 0x2020, 0xcccc, 0xcdcd, 0xffff]
        .iter()
        .any(|&blank| facets.iter().all(|facet| spare(facet) == blank));
    let has_own = |facet: &[u8; FACET_BYTES]| !is_blank && (spare(facet) >> 15 == 0) == named.is_some();
    if named.is_none() && !facets.iter().any(has_own) {
        return None;
    }
    let plain = named.map_or(Vec3::splat(0.6), |levels| Vec3::from(levels.map(f32::from)) / 255.0);
    let shifts = if named.is_some() { [0, 5, 10] } else { [10, 5, 0] };
    let color = |facet| match has_own(facet) {
        true => Vec3::from(shifts.map(|shift| f32::from(spare(facet) >> shift & 31))) / 31.0,
        false => plain,
    };
    let mut values: Vec<_> = facets.iter().map(color).collect();
    // One grey all over is only the exporter's default.
    if values.iter().all(|&color| color == Vec3::splat(values[0].x)) && (0.4..0.8).contains(&values[0].x) {
        return None;
    }
    vertex_colors::decode(&mut values);
    Some(Attribute { values, triangles: Some((0..facets.len() as u32).map(|facet| [facet; 3]).collect()) })
}

fn read_text(text: &Text) -> Result<Polygons> {
    let pieces =
        text.words().pieces(|line| line.peek().is_some_and(|word| word.eq_ignore_ascii_case("facet")));
    let last = pieces.len() - 1;
    let read = |(index, piece)| read_solids(piece, [index > 0, index < last], Flaws::intolerant()).ok();
    let Some(parts) = pieces.into_par_iter().enumerate().map(read).collect::<Option<Vec<_>>>() else {
        return read_solids(text.words(), [false; 2], Flaws::default());
    };
    let mut all = Polygons::default();
    all.positions.reserve_exact(parts.iter().map(|part| part.positions.len()).sum());
    for part in parts {
        all.positions.extend(part.positions);
        all.sizes.extend(part.sizes);
    }
    all.corners = (0..all.positions.len() as u32).collect();
    Ok(all)
}

/// `words` may start and end inside a solid.
fn read_solids(mut words: Words, [mut is_inside, ends_inside]: [bool; 2], flaws: Flaws) -> Result<Polygons> {
    let (mut polygons, mut vertices) = (Polygons { flaws, ..Polygons::default() }, Vec::new());
    let starts_with = |word: &str, start: &str| {
        word.get(..start.len()).is_some_and(|word| word.eq_ignore_ascii_case(start))
    };
    while is_inside != ends_inside || words.peek().is_some() {
        if !is_inside || words.peek().is_some_and(|word| starts_with(word, "end")) {
            words.parse("`solid`", |word| (is_inside || starts_with(word, "solid")).then_some(()))?;
            // The rest of the line is a name.
            words.line();
            is_inside = !is_inside;
            continue;
        }
        vertices.clear();
        let (mut start, read) = (words.clone(), read_facet(&mut words, &mut vertices));
        if polygons.flaws.catch(&words, read)?.is_some() {
            polygons.add_face(vertices.drain(..));
            continue;
        }
        let resumes = |word: &str| word.eq_ignore_ascii_case("facet") || starts_with(word, "endsolid");
        while start.next().is_some() && !start.peek().is_some_and(resumes) {}
        words = start;
    }
    Ok(polygons)
}

fn read_facet(words: &mut Words, vertices: &mut Vec<DVec3>) -> Result<()> {
    words.parse("`facet` or `endsolid`", |word| word.eq_ignore_ascii_case("facet").then_some(()))?;
    if words.peek().is_some_and(|word| word.eq_ignore_ascii_case("normal")) {
        words.next();
        words.any_vector()?;
    }
    words.keyword("outer")?;
    words.keyword("loop")?;
    while vertices.len() < 3 || words.peek().is_some_and(|word| word.eq_ignore_ascii_case("vertex")) {
        words.keyword("vertex")?;
        vertices.push(words.any_vector()?);
    }
    words.keyword("endloop")?;
    words.keyword("endfacet")
}
