//! XYZ and PTS: a point to a line, with perhaps an intensity, a colour and a normal after it.

use std::path::Path;

use glam::{DVec3, Vec3};
use louver_scene::error::{Error, Result};
use louver_scene::scene::{Cloud, limits};
use rayon::prelude::*;

use crate::assets::Assets;
use crate::flaws::Flaws;
use crate::formats::Upright;
use crate::text::{Text, Words};
use crate::vertex_colors;

const MOST_COLUMNS: usize = 12;
/// Of titles and column names, before the first point.
const MOST_HEADER_LINES: usize = 64;
/// The rows from which the columns are told.
const SAMPLE: usize = 1000;

/// The numbers of a line. Commas part them, unless something else does: then they are decimal commas.
fn numbers(line: &str, row: &mut Vec<f64>) -> Option<()> {
    row.clear();
    let is_gap = |letter: char| letter.is_whitespace() || letter == '"';
    let has_decimal_commas = line.contains(',')
        && (line.contains(';')
            || (line.split_whitespace().count() >= 3 && !line.contains(", ") && !line.contains('.')));
    let words =
        line.split(|letter| is_gap(letter) || letter == ';' || (letter == ',' && !has_decimal_commas));
    for word in words.filter(|word| !word.is_empty()).take(MOST_COLUMNS) {
        match if has_decimal_commas { word.replace(',', ".").parse() } else { word.parse() } {
            Ok(number) => row.push(number),
            // A label may follow a point.
            Err(_) => return (row.len() >= 3).then_some(()),
        }
    }
    Some(())
}

#[derive(Clone, Copy, Default)]
struct Columns {
    count: usize,
    intensity: Option<usize>,
    color: Option<usize>,
    normal: Option<usize>,
}

impl Columns {
    /// A normal has length 1, and a colour is from 0 up. A lone column is the intensity.
    fn of(rows: &[Vec<f64>]) -> Self {
        let count = rows[rows.len() / 2].len();
        let triples =
            |at: usize| rows.iter().filter_map(move |row| Some(DVec3::from_slice(row.get(at..at + 3)?)));
        let is_unit =
            |at| triples(at).filter(|own| (own.length() - 1.0).abs() < 0.01).count() * 10 > rows.len() * 9;
        let normal = (3..count.saturating_sub(2)).rfind(|&at| is_unit(at));
        let mut others: Vec<_> =
            (3..count).filter(|at| normal.is_none_or(|first| !(first..first + 3).contains(at))).collect();
        let is_color = |at: &usize| {
            let is_level = |own: DVec3| {
                own.min_element() >= 0.0 && (own.max_element() <= 1.0 || own.fract() == DVec3::ZERO)
            };
            (*at..at + 3).all(|column| others.contains(&column)) && triples(*at).all(is_level)
        };
        // PTS has the intensity first; others write an alpha or a class last.
        let ends_alike =
            others.len() == 4 && rows.iter().all(|row| row.get(others[3]) == rows[0].get(others[3]));
        let starts = if others.len() == 4 && !ends_alike { [1, 0] } else { [0, 1] };
        let color = starts.into_iter().filter_map(|start| others.get(start).copied()).find(is_color);
        others.retain(|at| color.is_none_or(|first| !(first..first + 3).contains(at)));
        Self { count, intensity: others.first().copied().filter(|_| color.is_none()), color, normal }
    }
}

fn read_piece(mut lines: Words, columns: Columns) -> Result<(Cloud, Vec<f32>, Flaws)> {
    let (mut cloud, mut intensities, mut flaws, mut row) =
        (Cloud::default(), Vec::new(), Flaws::default(), Vec::new());
    while let Some(mut line) = lines.line() {
        let content = line.remainder();
        match numbers(content, &mut row).map(|()| row.len()) {
            // PTS gives the number of points before each scan.
            Some(0 | 1) => continue,
            Some(3..) => row.resize(row.len().max(columns.count), f64::NAN),
            _ if content.starts_with("//") => continue,
            _ => {
                flaws.add_unreadable(lines.text.error(content, "expected a point: three numbers or more"))?;
                continue;
            }
        }
        let triple = |at: usize| Vec3::from([0, 1, 2].map(|axis| row[at + axis] as f32));
        cloud.positions.push(DVec3::from_slice(&row));
        cloud.colors.extend(columns.color.map(triple));
        cloud.normals.extend(columns.normal.map(triple));
        intensities.extend(columns.intensity.map(|at| row[at] as f32));
    }
    Ok((cloud, intensities, flaws))
}

fn read_points(text: &Text) -> Result<(Cloud, Vec<f32>, Flaws)> {
    let point = |mut line: Words| {
        let mut row = Vec::new();
        numbers(line.remainder(), &mut row).filter(|()| row.len() >= 3).map(|()| row)
    };
    let (mut lines, mut skipped) = (text.words_outside_comments(), 0);
    while lines.clone().line().and_then(point).is_none() {
        let line = lines.line().filter(|_| skipped < MOST_HEADER_LINES);
        let cause = "this is no point cloud: no line at its start begins with the three numbers x, y and z";
        skipped += usize::from(line.ok_or_else(|| Error::input(text.path, cause))?.peek().is_some());
    }
    let mut ahead = lines.clone();
    let columns =
        Columns::of(&Vec::from_iter(std::iter::from_fn(|| ahead.line()).take(SAMPLE).filter_map(point)));
    let pieces: Vec<_> =
        lines.pieces(|_| true).into_par_iter().map(|piece| read_piece(piece, columns)).collect();
    let (mut cloud, mut intensities, mut flaws) = (Cloud::default(), Vec::new(), Flaws::default());
    for piece in pieces {
        let (own, own_intensities, own_flaws) = piece?;
        cloud.positions.extend(own.positions);
        cloud.colors.extend(own.colors);
        cloud.normals.extend(own.normals);
        intensities.extend(own_intensities);
        flaws.append(own_flaws);
        limits::check_points(cloud.positions.len()).map_err(|cause| Error::input(text.path, cause))?;
    }
    Ok((cloud, intensities, flaws))
}

pub fn read(path: &Path, assets: &mut Assets) -> Result<Upright> {
    let (mut cloud, intensities, flaws) =
        read_points(&Text::decode(path, &assets.resolver.open(path).read_text()?))?;
    flaws.report(cloud.positions.len(), &mut assets.warnings)?;
    vertex_colors::decode(&mut cloud.colors);
    super::finish(path, cloud, intensities, Some(DVec3::Z))
}
