//! OpenVDB's files, from version 220 of the format on.

use std::io::Read;

use glam::{DAffine3, DMat4, DVec3, IVec3};
use louver_scene::error::quoted;
use louver_scene::scene::Field;

use super::stream::{Checked, Stream, cause, part};
use super::tree::{LEVELS, ROOT_SIDE, Tree, VOXELS, child_cell, is_set};
use super::{Entry, blosc};

pub const MAGIC: [u8; 8] = *b" BDV\0\0\0\0";
const OLDEST: u32 = 220;
/// From this version on, each grid has its own compression, and a node may leave out its inactive values.
const MASKED: u32 = 222;
const ZIP: u32 = 1;
const ACTIVE_ONLY: u32 = 2;
const BLOSC: u32 = 4;
/// A node's first byte, if it stores all of its values.
const ALL_VALUES: u8 = 6;

#[derive(Clone, Copy)]
pub struct Place {
    version: u32,
    /// Of the whole file, before `MASKED`.
    compression: u32,
    /// Of the grid, and of the one whose tree it has.
    starts: [u64; 2],
    /// The bytes of a value by itself, and of one in an array.
    widths: [usize; 2],
}

/// Returns whether it says that a grid is a level set.
fn metadata(stream: &mut Stream) -> Checked<bool> {
    let mut is_level_set = false;
    for _ in 0..stream.word()? {
        let (name, _, value) = (stream.text()?, stream.text()?, stream.text()?);
        is_level_set |= name == "class" && value == "level set";
    }
    Ok(is_level_set)
}

pub fn list(stream: &mut Stream) -> Checked<Vec<Entry>> {
    let version = stream.word()?;
    if version < OLDEST {
        return Err(format!("version {version} of the format is too old: save it with OpenVDB 1.0 or later"));
    }
    let [.., has_offsets] = stream.array::<9>()?;
    let compression = if version < MASKED { stream.array::<1>()?[0].into() } else { 0 };
    stream.array::<36>()?;
    metadata(stream)?;
    let (mut entries, mut starts) = (Vec::new(), std::collections::HashMap::new());
    for _ in 0..stream.word()? {
        let (name, kind, parent) = (stream.text()?, stream.text()?, stream.text()?);
        let [_, _, end] = [stream.long()?, stream.long()?, stream.long()?];
        let (start, whole) = (stream.position()?, kind.strip_suffix("_HalfFloat"));
        let width = match whole.unwrap_or(&kind) {
            "Tree_half_5_4_3" => Some(2),
            "Tree_float_5_4_3" => Some(4),
            "Tree_double_5_4_3" => Some(8),
            _ => None,
        };
        let own = [start, starts.get(&parent).copied().filter(|_| !parent.is_empty()).unwrap_or(start)];
        let place =
            |width| Place { version, compression, starts: own, widths: [width, whole.map_or(width, |_| 2)] };
        // Grids of one name are told apart after this character.
        let plain = name.split('\x1e').next().unwrap_or_default().into();
        entries.push(Entry { name: plain, place: width.map(place).map(super::Place::Open) });
        starts.insert(name, start);
        if has_offsets == 0 || end <= start {
            break;
        }
        stream.seek(end)?;
    }
    Ok(entries)
}

fn transform(stream: &mut Stream) -> Checked<DAffine3> {
    let kind = stream.text()?;
    let mut numbers = |count: usize| {
        (0..count).map(|_| stream.array().map(f64::from_le_bytes)).collect::<Checked<Vec<_>>>()
    };
    Ok(match kind.strip_prefix("Uniform").unwrap_or(&kind) {
        "AffineMap" | "UnitaryMap" => DAffine3::from_mat4(DMat4::from_cols_slice(&numbers(16)?)),
        "TranslationMap" => DAffine3::from_translation(DVec3::from_slice(&numbers(3)?)),
        "ScaleMap" => DAffine3::from_scale(DVec3::from_slice(&numbers(15)?)),
        "ScaleTranslateMap" => {
            let own = numbers(18)?;
            DAffine3::from_translation(DVec3::from_slice(&own))
                * DAffine3::from_scale(DVec3::from_slice(&own[3..]))
        }
        _ => {
            return Err(format!(
                "its transform {} is not supported: resample it to a linear one",
                quoted(&kind)
            ));
        }
    })
}

fn number(bytes: &[u8]) -> f32 {
    match bytes.len() {
        2 => half::f16::from_le_bytes(part(bytes, 0)).to_f32(),
        4 => f32::from_le_bytes(part(bytes, 0)),
        _ => f64::from_le_bytes(part(bytes, 0)) as f32,
    }
}

struct Reader<'a> {
    stream: &'a mut Stream,
    place: Place,
    background: f32,
}

pub fn read(stream: &mut Stream, mut place: Place) -> Checked<Field> {
    let mut tree = None;
    for start in place.starts {
        stream.seek(start)?;
        if place.version >= MASKED {
            place.compression = stream.word()?;
        }
        let is_level_set = metadata(stream)?;
        tree = tree.or(Some(Tree::new(transform(stream)?, is_level_set)));
    }
    let (mut tree, mut reader) = (tree.ok_or("it has no tree")?, Reader { stream, place, background: 0.0 });
    reader.root(&mut tree)?;
    tree.into_field(&mut |values| reader.leaf(values))
}

impl Reader<'_> {
    fn value(&mut self) -> Checked<f32> {
        Ok(number(&self.stream.bytes(self.place.widths[0] as u64)?))
    }

    fn cell(&mut self) -> Checked<IVec3> {
        Ok(IVec3::new(self.stream.word()? as i32, self.stream.word()? as i32, self.stream.word()? as i32)
            >> 3)
    }

    fn root(&mut self, tree: &mut Tree) -> Checked {
        self.stream.word()?;
        self.background = self.value()?;
        let (tiles, children) = (self.stream.word()?, self.stream.word()?);
        for _ in 0..tiles {
            tree.add_tile(self.cell()?, ROOT_SIDE, self.value()?, self.stream.array()? != [0])?;
        }
        (0..children).try_for_each(|_| self.cell().and_then(|cell| self.node(tree, cell, 0)))
    }

    fn node(&mut self, tree: &mut Tree, cell: IVec3, level: usize) -> Checked {
        let Some(&[count, side]) = LEVELS.get(level) else {
            return self.stream.array::<64>().and_then(|_| tree.add_leaf(cell));
        };
        let count = count.pow(3) as usize;
        let (children, active) = (self.stream.bytes(count as u64 / 8)?, self.stream.bytes(count as u64 / 8)?);
        let (tiles, is_old) =
            ((0..count).filter(|&index| !is_set(&children, index)), self.place.version < MASKED);
        let mut values = vec![0.0; if is_old { tiles.clone().count() } else { count }];
        self.values(&active, &mut values)?;
        for (order, index) in tiles.enumerate() {
            let value = values[if is_old { order } else { index }];
            tree.add_tile(child_cell(cell, level, index), side, value, is_set(&active, index))?;
        }
        let mut children = (0..count).filter(|&index| is_set(&children, index));
        children.try_for_each(|index| self.node(tree, child_cell(cell, level, index), level + 1))
    }

    fn leaf(&mut self, values: &mut [f32; VOXELS]) -> Checked<[u8; 64]> {
        let active = self.stream.array()?;
        if self.place.version < MASKED && self.stream.array::<13>()?[12] != 1 {
            return Err("a leaf has several buffers".into());
        }
        self.values(&active, values).map(|()| active)
    }

    fn values(&mut self, active: &[u8], values: &mut [f32]) -> Checked {
        let Place { version, compression, widths: [own_width, width], .. } = self.place;
        let [form] = if version >= MASKED { self.stream.array()? } else { [ALL_VALUES] };
        // A mask may choose between two inactive values, of which none, one or both are stored.
        let mut inactive = [if form == 0 { self.background } else { -self.background }, self.background];
        for value in &mut inactive[..usize::from(matches!(form, 2 | 4 | 5)) + usize::from(form == 5)] {
            *value = self.value()?;
        }
        let choices = self.stream.bytes(if matches!(form, 3..=5) { active.len() as u64 } else { 0 })?;
        let is_sparse = compression & ACTIVE_ONLY != 0 && form != ALL_VALUES;
        let count =
            if is_sparse { active.iter().map(|byte| byte.count_ones() as usize).sum() } else { values.len() };
        let bytes = if count == 0 && width < own_width { Vec::new() } else { self.unpack(count * width)? };
        let mut stored = bytes.chunks(width).map(number);
        for (index, value) in values.iter_mut().enumerate() {
            let own = (!is_sparse || is_set(active, index)).then(|| stored.next()).flatten();
            *value =
                own.unwrap_or_else(|| inactive[usize::from(!choices.is_empty() && is_set(&choices, index))]);
        }
        Ok(())
    }

    fn unpack(&mut self, len: usize) -> Checked<Vec<u8>> {
        let compression = self.place.compression;
        // A negative size says that it was not worth compressing.
        let size = if compression & (ZIP | BLOSC) != 0 { self.stream.long()? as i64 } else { -(len as i64) };
        let mut bytes = self.stream.bytes(size.unsigned_abs())?;
        if size > 0 && compression & BLOSC != 0 {
            bytes = blosc::decompress(&bytes, len)?;
        } else if size > 0 {
            let packed = std::mem::replace(&mut bytes, vec![0; len]);
            flate2::bufread::ZlibDecoder::new(&packed[..]).read_exact(&mut bytes).map_err(cause)?;
        }
        if bytes.len() == len {
            Ok(bytes)
        } else {
            Err(format!("a node has {} bytes of values, and not {len}", bytes.len()))
        }
    }
}
