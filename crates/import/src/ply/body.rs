//! Turns the elements of a PLY file into polygons.

use glam::{DVec2, DVec3, Vec2, Vec3};
use louver_scene::error::{Error, Result, quoted};
use louver_scene::math::NONE;
use louver_scene::scene::limits;

use super::header::{Element, Header, Scalar};
use super::values::{Values, whole};
use crate::polygons::Polygons;
use crate::vertex_colors;

const POSITION: &[[&str; 3]] = &[["x", "y", "z"]];
const NORMAL: &[[&str; 3]] = &[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
const COLOR: &[[&str; 3]] =
    &[["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];
/// The constant term of a Gaussian splat's spherical harmonics (Kerbl et al. 2023), and its basis function.
const SPLAT_COLOR: &[[&str; 3]] = &[["f_dc_0", "f_dc_1", "f_dc_2"]];
const HARMONIC: f64 = 0.282_094_8;
/// The logit of the opacity below which a splat is only haze.
const FAINT: f64 = -1.5;
const INTENSITY: &[[&str; 1]] = &[["intensity"], ["scalar_intensity"], ["scalar_Intensity"]];
const UV: &[[&str; 2]] = &[["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const INDICES: [&str; 2] = ["vertex_indices", "vertex_index"];

pub fn read(header: &Header, mut values: impl Values) -> Result<Polygons> {
    let (mut polygons, mut faces) = (Polygons::default(), Polygons::default());
    let mut seen = Vec::new();
    let is_cloud =
        !header.elements.iter().any(|own| own.count > 0 && ["face", "tristrips"].contains(&&*own.name));
    for element in
        header.elements.iter().filter(|element| element.count > 0 && !element.properties.is_empty())
    {
        let (count, name) = (element.count, element.name.as_str());
        if !values.has_room_for(element) {
            let name = quoted(name);
            return Err(values.error(format_args!(
                "the file is truncated: it is too short for its {count} {name} elements"
            )));
        }
        let kind = ["vertex", "face", "tristrips"].iter().position(|&known| known == name);
        if let Some(is_vertex) = kind.map(|kind| kind == 0) {
            if seen.contains(&is_vertex) {
                return Err(values.error(format_args!("the file has more than one list of {name} elements")));
            }
            seen.push(is_vertex);
            limits::check_triangles(count).map_err(|cause| values.error(cause))?;
        }
        match name {
            "vertex" => read_vertices(element, is_cloud, &mut values, &mut polygons),
            "face" | "tristrips" => read_faces(element, &mut values, &mut faces),
            _ => read_rows(element, &mut values, skip_list, |_| {}),
        }?;
    }
    let flaws = values.finish()?;
    // What is given for a corner or a face comes before what is given for a vertex, except for colours.
    let uvs = if faces.uvs.values.is_empty() { polygons.uvs } else { faces.uvs };
    let mut colors = if polygons.colors.values.is_empty() { faces.colors } else { polygons.colors };
    vertex_colors::decode(&mut colors.values);
    let Polygons { positions, normals, intensities, .. } = polygons;
    Ok(Polygons { positions, normals, intensities, uvs, colors, flaws, ..faces })
}

/// Reads every row. `list` must read the items of the property that it is given; `row` gets the scalars.
#[inline(always)]
fn read_rows<V: Values>(
    element: &Element,
    values: &mut V,
    mut list: impl FnMut(&mut V, &Element, usize, u32) -> Result<()>,
    mut row: impl FnMut(&[f64]),
) -> Result<()> {
    let mut scalars = vec![0.0; element.properties.len()];
    for index in 0..element.count {
        values.start_row();
        let mut read_row = || {
            for (column, (property, scalar)) in element.properties.iter().zip(&mut scalars).enumerate() {
                match property.length {
                    None => *scalar = values.number(property.value)?,
                    Some(length) => {
                        let length = values.index(length)?;
                        *scalar = length.into();
                        list(values, element, column, length)?;
                    }
                }
            }
            Ok(())
        };
        read_row().map_err(|error: Error| {
            error.note(format_args!(
                "in {} element {} of {}",
                quoted(&element.name),
                index + 1,
                element.count
            ))
        })?;
        row(&scalars);
    }
    Ok(())
}

fn skip_list(values: &mut impl Values, element: &Element, column: usize, length: u32) -> Result<()> {
    (0..length).try_for_each(|_| values.number(element.properties[column].value).map(drop))
}

/// The columns of the first of `spellings` whose scalar properties are all present.
fn columns<const N: usize>(element: &Element, spellings: &[[&str; N]]) -> Option<[usize; N]> {
    let column = |name: &str| element.properties.iter().position(|p| p.name == name && p.length.is_none());
    spellings
        .iter()
        .find_map(|names| names.iter().map(|name| column(name)).collect::<Option<Vec<_>>>()?.try_into().ok())
}

/// The columns of a colour, and what reads it. Some exporters store levels up to 255 as signed bytes.
fn color_reader(element: &Element) -> Option<([usize; 3], impl Fn([f64; 3]) -> Vec3)> {
    let (columns, is_splat) = columns(element, COLOR)
        .map(|own| (own, false))
        .or_else(|| Some((columns(element, SPLAT_COLOR)?, true)))?;
    let wrap = if element.properties[columns[0]].value == Scalar::I8 { 256.0 } else { 0.0 };
    Some((columns, move |values: [f64; 3]| {
        let level = |value: f64| match is_splat {
            true => (0.5 + HARMONIC * value).clamp(0.0, 1.0),
            false => value + if value < 0.0 { wrap } else { 0.0 },
        };
        values.map(|value| level(value) as f32).into()
    }))
}

fn pick<const N: usize>(row: &[f64], columns: [usize; N]) -> [f64; N] {
    columns.map(|column| row[column])
}

fn read_vertices(
    element: &Element,
    is_cloud: bool,
    values: &mut impl Values,
    polygons: &mut Polygons,
) -> Result<()> {
    let position = columns(element, POSITION)
        .ok_or_else(|| values.error("the vertices lack an `x`, `y` or `z` property"))?;
    let (normal, color, uv) = (columns(element, NORMAL), color_reader(element), columns(element, UV));
    let (to_normal, to_uv) = (|xyz| DVec3::from_array(xyz).as_vec3(), |uv| DVec2::from_array(uv).as_vec2());
    let intensity = columns(element, INTENSITY).filter(|_| is_cloud && color.is_none());
    let opacity = columns(element, SPLAT_COLOR).and(columns(element, &[["opacity"]])).filter(|_| is_cloud);
    let Polygons { positions, normals, colors, uvs, intensities, .. } = polygons;
    let read = values.at_once(element, |rows| {
        *positions = rows.gather(position, DVec3::from_array);
        *intensities = intensity.map(|column| rows.gather(column, |[own]| own as f32)).unwrap_or_default();
        let faint = opacity.map(|column| rows.gather(column, |[own]| own < FAINT)).unwrap_or_default();
        positions
            .iter_mut()
            .zip(faint)
            .filter(|(_, is_faint)| *is_faint)
            .for_each(|(own, _)| *own = DVec3::NAN);
        normals.values = normal.map(|normal| rows.gather(normal, to_normal)).unwrap_or_default();
        colors.values = color.as_ref().map(|(color, decode)| rows.gather(*color, decode)).unwrap_or_default();
        uvs.values = uv.map(|uv| rows.gather(uv, to_uv)).unwrap_or_default();
        Some(())
    });
    if read.is_some() {
        return Ok(());
    }
    read_rows(element, values, skip_list, |row| {
        let is_faint = opacity.is_some_and(|[column]| row[column] < FAINT);
        positions.push(if is_faint { DVec3::NAN } else { pick(row, position).into() });
        intensities.extend(intensity.map(|[column]| row[column] as f32));
        normals.values.extend(normal.map(|normal| to_normal(pick(row, normal))));
        colors.values.extend(color.as_ref().map(|(color, decode)| decode(pick(row, *color))));
        uvs.values.extend(uv.map(|uv| to_uv(pick(row, uv))));
    })
}

fn read_faces<V: Values>(element: &Element, values: &mut V, faces: &mut Polygons) -> Result<()> {
    let list_column = |names: &[&str]| {
        element.properties.iter().position(|p| names.contains(&&*p.name) && p.length.is_some())
    };
    let indices =
        list_column(&INDICES).ok_or_else(|| values.error("the faces lack a `vertex_indices` list"))?;
    if element.name == "tristrips" {
        let list = |values: &mut V, element: &Element, column, length| {
            if column == indices {
                read_strips(values, element, column, length, faces)
            } else {
                skip_list(values, element, column, length)
            }
        };
        return read_rows(element, values, list, |_| {});
    }

    let (texcoord, texnumber, color) =
        (list_column(&["texcoord"]), columns(element, &[["texnumber"]]), color_reader(element));
    let is_plain = texcoord.is_none() && texnumber.is_none() && color.is_none();
    if is_plain && let Some(corners) = values.at_once(element, |rows| rows.indices(indices)) {
        (faces.corners, faces.sizes) = (corners, vec![3; element.count]);
        return Ok(());
    }
    let Polygons { corners, sizes, uvs, colors, face_materials, .. } = faces;
    let (uv_values, mut uv_corners, mut uv_count, mut color_corners) =
        (&mut uvs.values, Vec::new(), 0, Vec::new());
    let list = |values: &mut V, element: &Element, column: usize, length: u32| {
        let scalar = element.properties[column].value;
        if column == indices {
            for _ in 0..length {
                corners.push(whole(values.number(scalar)?).unwrap_or(NONE));
            }
        } else if Some(column) == texcoord && length.is_multiple_of(2) {
            for _ in 0..length / 2 {
                uv_values.push(Vec2::new(values.number(scalar)? as f32, values.number(scalar)? as f32));
            }
        } else {
            skip_list(values, element, column, length)?;
        }
        Ok(())
    };
    read_rows(element, values, list, |row| {
        let size = row[indices] as u32;
        if let Some(column) = texcoord {
            let pairs = Some(row[column] as u32).filter(|length| length.is_multiple_of(2)).unwrap_or(0) / 2;
            uv_corners.extend((0..size).map(|corner| if corner < pairs { uv_count + corner } else { NONE }));
            uv_count += pairs;
        }
        if let Some((color, decode)) = &color {
            color_corners.extend(std::iter::repeat_n(sizes.len() as u32, size as usize));
            colors.values.push(decode(pick(row, *color)));
        }
        face_materials.extend(texnumber.map(|[column]| row[column] as u32));
        sizes.push(size);
    })?;
    uvs.corners = Some(uv_corners);
    colors.corners = Some(color_corners);
    Ok(())
}

/// Triangle strips, each ended by −1.
fn read_strips(
    values: &mut impl Values,
    element: &Element,
    column: usize,
    length: u32,
    faces: &mut Polygons,
) -> Result<()> {
    let (mut window, mut run) = ([0; 3], 0);
    for _ in 0..length {
        let index = values.number(element.properties[column].value)?;
        run = if index >= 0.0 { run + 1 } else { 0 };
        window = [window[1], window[2], index as u32];
        if run >= 3 {
            faces.corners.extend(if run % 2 == 1 { window } else { [window[1], window[0], window[2]] });
            faces.sizes.push(3);
        }
    }
    Ok(())
}
