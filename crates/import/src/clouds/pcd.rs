//! The Point Cloud Library's format: as text, binary, or compressed with LZF.

use std::collections::HashMap;
use std::path::Path;

use glam::{DVec3, Vec3};
use louver_scene::error::{Error, Result};
use louver_scene::parallel::tabulate;
use louver_scene::scene::{Cloud, limits};

use crate::assets::Assets;
use crate::formats::Upright;
use crate::text::{Text, Words};
use crate::vertex_colors;

const MOST_VALUES: usize = 1 << 16;

struct Field {
    name: String,
    /// `F`, `I` or `U`.
    kind: u8,
    size: usize,
    count: usize,
}

struct Header {
    fields: Vec<Field>,
    points: usize,
    encoding: String,
}

impl Header {
    fn read(lines: &mut Words) -> Result<Self> {
        let (path, mut entries) = (lines.text.path, HashMap::new());
        while !entries.contains_key("DATA") {
            let mut line = lines
                .line()
                .ok_or_else(|| Error::input(path, "this is not a PCD file: it has no `DATA` line"))?;
            entries.extend(line.next().map(|key| (key.to_ascii_uppercase(), line)));
        }
        let entry = |key: &str| entries.get(key).cloned();
        let require = |key: &str| {
            entry(key).ok_or_else(|| Error::input(path, format_args!("the header has no `{key}` line")))
        };
        let whole = |line: &mut Words| line.parse("a whole number", |word| word.parse::<usize>().ok());
        let (mut sizes, mut kinds, mut counts) = (require("SIZE")?, require("TYPE")?, entry("COUNT"));
        let (mut fields, mut values) = (Vec::new(), 0usize);
        for name in entry("COLUMNS").map_or_else(|| require("FIELDS"), Ok)? {
            let size = sizes
                .parse("1, 2, 4 or 8", |word| word.parse().ok().filter(|size| [1, 2, 4, 8].contains(size)))?;
            let is_known = |kind: &u8| b"IU".contains(kind) || (*kind == b'F' && size >= 4);
            let kind = kinds.parse("I, U or, for 4 or 8 bytes, F", |word| {
                word.to_ascii_uppercase().bytes().next().filter(is_known)
            })?;
            let count = counts.as_mut().map_or(Ok(1), whole)?;
            values = values.saturating_add(count);
            limits::check(values, MOST_VALUES, "values in a point")
                .map_err(|cause| Error::input(path, cause))?;
            fields.extend((count > 0).then(|| Field { name: name.to_ascii_lowercase(), kind, size, count }));
        }
        let points = match entry("POINTS") {
            Some(mut line) => whole(&mut line)?,
            None => {
                whole(&mut require("WIDTH")?)?.saturating_mul(entry("HEIGHT").as_mut().map_or(Ok(1), whole)?)
            }
        };
        limits::check_points(points).map_err(|cause| Error::input(path, cause))?;
        let known = |word: &str| {
            Some(word.to_ascii_lowercase())
                .filter(|word| ["ascii", "binary", "binary_compressed"].contains(&&**word))
        };
        Ok(Self {
            fields,
            points,
            encoding: require("DATA")?.parse("ascii, binary or binary_compressed", known)?,
        })
    }

    fn row_bytes(&self) -> usize {
        self.fields.iter().map(|field| field.size * field.count).sum()
    }

    /// The rows of a text file, as a binary one has them.
    fn encode(&self, mut words: Words) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for field in (0..self.points * usize::from(!self.fields.is_empty())).flat_map(|_| &self.fields) {
            for _ in 0..field.count {
                let number = words.parse("a number", |word| word.parse::<f64>().ok())?;
                let bits = match (field.kind, field.size) {
                    // Newer writers spell a packed colour as a whole number, whatever its type.
                    (b'F', 4) if field.name.starts_with("rgb") && (1.0..4.3e9).contains(&number) => {
                        number as u64
                    }
                    (b'F', 4) => (number as f32).to_bits().into(),
                    (b'F', _) => number.to_bits(),
                    _ => number as i64 as u64,
                };
                bytes.extend(&bits.to_le_bytes()[..field.size]);
            }
        }
        Ok(bytes)
    }
}

impl Field {
    #[inline]
    fn number(&self, bits: u64) -> f64 {
        let unused = 64 - 8 * self.size;
        match (self.kind, self.size) {
            (b'F', 4) => f32::from_bits(bits as u32).into(),
            (b'F', _) => f64::from_bits(bits),
            (b'I', _) => ((bits << unused) as i64 >> unused) as f64,
            _ => bits as f64,
        }
    }
}

/// Lehmann's LZF. Nothing unless it gives exactly `length` bytes.
fn decompress(mut packed: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(control) =
        packed.split_off_first().map(|&byte| usize::from(byte)).filter(|_| bytes.len() < length)
    {
        if control < 32 {
            bytes.extend(packed.split_off(..control + 1)?);
            continue;
        }
        let more = if control >> 5 == 7 { usize::from(*packed.split_off_first()?) } else { 0 };
        let distance = ((control & 31) << 8) + usize::from(*packed.split_off_first()?) + 1;
        let from = bytes.len().checked_sub(distance)?;
        (from..from + (control >> 5) + more + 2).for_each(|at| bytes.push(bytes[at]));
    }
    (bytes.len() == length).then_some(bytes)
}

fn read_points(path: &Path, bytes: &[u8]) -> Result<(Cloud, Vec<f32>)> {
    let data = memchr::memmem::find(bytes, b"\nDATA binary");
    let end = data.and_then(|at| Some(at + 2 + memchr::memchr(b'\n', &bytes[at + 1..])?));
    let (head, body) = bytes.split_at(end.unwrap_or(bytes.len()));
    let text = Text::decode(path, head);
    let mut words = text.words_outside_comments();
    let header = Header::read(&mut words)?;
    let (points, row, is_by_field) =
        (header.points, header.row_bytes(), header.encoding == "binary_compressed");
    let owned = match &*header.encoding {
        "ascii" => Some(header.encode(words)?),
        "binary" => None,
        _ => Some(body.get(8..).and_then(|packed| decompress(packed, points * row)).unwrap_or_default()),
    };
    let values = owned.as_deref().unwrap_or(body).get(..points * row).ok_or_else(|| {
        Error::input(
            path,
            format_args!("the file is truncated or damaged: it does not hold its {points} points"),
        )
    })?;

    // A field, and the bits that each point has of it.
    let column = |names: &[&str]| {
        let index = header.fields.iter().position(|field| names.contains(&&*field.name))?;
        let (field, before) = (&header.fields[index], &header.fields[..index]);
        let offset: usize = before.iter().map(|field| field.size * field.count).sum();
        let (first, stride) =
            if is_by_field { (offset * points, field.size * field.count) } else { (offset, row) };
        Some((field, move |point: usize| {
            values[first + point * stride..][..field.size]
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        }))
    };
    let vectors = |[x, y, z]: [&str; 3]| {
        let axes = [column(&[x])?, column(&[y])?, column(&[z])?];
        Some(move |point| DVec3::from(axes.map(|(field, bits)| field.number(bits(point)))))
    };
    let positions = vectors(["x", "y", "z"])
        .ok_or_else(|| Error::input(path, "the points lack an `x`, `y` or `z` field"))?;
    let levels = |bits: u64| Vec3::from([16, 8, 0].map(|shift| f32::from((bits >> shift) as u8)));
    let cloud = Cloud {
        positions: tabulate(points, positions),
        normals: vectors(["normal_x", "normal_y", "normal_z"])
            .map_or(Vec::new(), |normal| tabulate(points, |point| normal(point).as_vec3())),
        colors: column(&["rgb", "rgba"])
            .map_or(Vec::new(), |(_, bits)| tabulate(points, |point| levels(bits(point)))),
        radii: Vec::new(),
    };
    let intensities = column(&["intensity"])
        .map(|(field, bits)| tabulate(points, |point| field.number(bits(point)) as f32));
    Ok((cloud, intensities.unwrap_or_default()))
}

pub fn read(path: &Path, assets: &mut Assets) -> Result<Upright> {
    let (mut cloud, intensities) = read_points(path, &assets.resolver.open(path).read()?)?;
    vertex_colors::decode(&mut cloud.colors);
    // A depth camera sees along one way of Z, and Y is down if that is +Z. A lidar sees all round, with Z up.
    let is_seen_along = |way: f64| {
        let mut finite = cloud.positions.iter().filter(|position| position.is_finite());
        finite.all(|position| position.z * way > 0.7 * position.x.abs().max(position.y.abs()))
    };
    let up = [1.0, -1.0]
        .into_iter()
        .find(|&way| is_seen_along(way))
        .map_or(DVec3::Z, |way| DVec3::new(0.0, -way, 0.0));
    super::finish(path, cloud, intensities, Some(up))
}
