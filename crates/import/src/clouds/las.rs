//! LAS 1.0 to 1.4 (ASPRS), and its compressed form, LAZ.

use std::io::Cursor;
use std::path::Path;

use glam::{DVec3, Vec3};
use laz::{LasZipDecompressor, LazVlr};
use louver_scene::error::{Error, Result};
use louver_scene::parallel::tabulate;
use louver_scene::scene::{Cloud, limits};

use crate::assets::Assets;
use crate::formats::Upright;
use crate::guard::guarded;
use crate::vertex_colors;

/// For each format of a point: its least length, and where its colour is.
const FORMATS: [(usize, Option<usize>); 11] = [
    (20, None),
    (28, None),
    (26, Some(20)),
    (34, Some(28)),
    (57, None),
    (63, Some(28)),
    (30, None),
    (36, Some(30)),
    (38, Some(30)),
    (59, None),
    (67, Some(30)),
];
const HEADER_BYTES: usize = 227;
const VLR_HEADER_BYTES: usize = 54;
/// The bytes that are decompressed at a time.
const BATCH: usize = 1 << 21;

struct Header {
    start: usize,
    count: usize,
    length: usize,
    color: Option<usize>,
    is_compressed: bool,
    scale: DVec3,
    offset: DVec3,
}

/// Little-endian. It is 0 past the end.
#[inline]
fn whole<const N: usize>(bytes: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word[..N].copy_from_slice(bytes.get(at..at + N).unwrap_or(&[0; N]));
    u64::from_le_bytes(word)
}

impl Header {
    fn read(bytes: &[u8]) -> std::result::Result<Self, String> {
        if !bytes.starts_with(b"LASF") || bytes.len() < HEADER_BYTES {
            return Err("this is not a LAS file, or its header is cut off".into());
        }
        let (format, length) = (bytes[104] & 0x3f, whole::<2>(bytes, 105) as usize);
        let &(least, color) =
            FORMATS.get(usize::from(format)).ok_or(format!("there is no point format {format}"))?;
        if length < least {
            return Err(format!(
                "a point of format {format} needs {least} bytes, but the header gives it {length}"
            ));
        }
        let long_count =
            if bytes[25] >= 4 && whole::<2>(bytes, 94) >= 375 { whole::<8>(bytes, 247) } else { 0 };
        let count = if long_count > 0 { long_count } else { whole::<4>(bytes, 107) } as usize;
        limits::check_points(count)?;
        let [scale, offset] =
            [131, 155].map(|at| DVec3::from([0, 8, 16].map(|i| f64::from_bits(whole::<8>(bytes, at + i)))));
        if !(scale.is_finite() && offset.is_finite()) {
            return Err("the header's scale or offset is not a number".into());
        }
        let (start, is_compressed) = (whole::<4>(bytes, 96) as usize, bytes[104] & 0xc0 != 0);
        Ok(Self { start, count, length, color, is_compressed, scale, offset })
    }

    fn append(&self, records: &[u8], cloud: &mut Cloud, intensities: &mut Vec<f32>) {
        let (count, record) = (records.len() / self.length, |point: usize| &records[point * self.length..]);
        let steps = |point| DVec3::from([0, 4, 8].map(|at| f64::from(whole::<4>(record(point), at) as i32)));
        extend(&mut cloud.positions, tabulate(count, |point| steps(point) * self.scale + self.offset));
        extend(intensities, tabulate(count, |point| whole::<2>(record(point), 12) as f32));
        if let Some(first) = self.color {
            let color = |point| Vec3::from([0, 2, 4].map(|at| whole::<2>(record(point), first + at) as f32));
            extend(&mut cloud.colors, tabulate(count, color));
        }
    }
}

/// With no copy the first time.
fn extend<T>(all: &mut Vec<T>, more: Vec<T>) {
    if all.is_empty() { *all = more } else { all.extend(more) }
}

/// The variable length record that says how the points are compressed.
fn laszip_record(bytes: &[u8]) -> Option<&[u8]> {
    let mut at = whole::<2>(bytes, 94) as usize;
    for _ in 0..whole::<4>(bytes, 100) {
        let (head, length) = (bytes.get(at..at + VLR_HEADER_BYTES)?, whole::<2>(bytes, at + 20) as usize);
        at += VLR_HEADER_BYTES + length;
        if head[2..].starts_with(LazVlr::USER_ID.as_bytes())
            && whole::<2>(head, 18) == u64::from(LazVlr::RECORD_ID)
        {
            return bytes.get(at - length..at);
        }
    }
    None
}

fn read_points(bytes: &[u8]) -> std::result::Result<(Cloud, Vec<f32>), String> {
    let header @ Header { start, count, length, .. } = &Header::read(bytes)?;
    let (mut cloud, mut intensities) = (Cloud::default(), Vec::new());
    if !header.is_compressed {
        let records = bytes.get(*start..start + count * length);
        let records =
            records.ok_or(format!("the file is truncated: it is too short for its {count} points"))?;
        header.append(records, &mut cloud, &mut intensities);
        return Ok((cloud, intensities));
    }
    let record = laszip_record(bytes).ok_or("it is compressed, but lacks LASzip's record")?;
    let record = LazVlr::from_buffer(record).map_err(|cause| format!("LASzip's record: {cause}"))?;
    if record.items_size() != *length as u64 {
        return Err("LASzip's record and the header disagree on the length of a point".into());
    }
    // The decompressor reserves room for as many chunks as their table claims.
    let table = match whole::<8>(bytes, *start) as usize {
        at if at as i64 <= *start as i64 => whole::<8>(bytes, bytes.len() - 8) as usize,
        at => at,
    };
    if table < bytes.len()
        && whole::<4>(bytes, table) == 0
        && whole::<4>(bytes, table + 4) > bytes.len() as u64
    {
        return Err("its table of chunks is damaged".into());
    }
    let mut source = Cursor::new(bytes);
    source.set_position(*start as u64);
    let mut points =
        LasZipDecompressor::new(source, record).map_err(|cause| format!("cannot decompress it: {cause}"))?;
    let mut records = Vec::new();
    while cloud.positions.len() < *count {
        let done = cloud.positions.len();
        records.resize((count - done).min(BATCH / length) * length, 0);
        points
            .decompress_many(&mut records)
            .map_err(|cause| format!("cannot decompress the points from {done} on: {cause}"))?;
        header.append(&records, &mut cloud, &mut intensities);
    }
    Ok((cloud, intensities))
}

pub fn read(path: &Path, assets: &mut Assets) -> Result<Upright> {
    let bytes = assets.resolver.open(path).read_if(|head| head.starts_with(b"LASF"), "LAS")?;
    let (mut cloud, intensities) =
        guarded(path, move || read_points(&bytes).map_err(|cause| Error::input(path, cause)))?;
    vertex_colors::decode(&mut cloud.colors);
    super::finish(path, cloud, intensities, Some(DVec3::Z))
}
