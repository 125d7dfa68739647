//! NanoVDB's files, of version 32. A grid is an image of its memory, in which each level follows the one above.

use std::io::{self, Cursor, Read};

use glam::{DAffine3, DMat3, DVec3, IVec3};
use louver_scene::scene::{Field, limits};

use super::stream::{Checked, Stream, cause, part};
use super::tree::{LEVELS, ROOT_SIDE, Tree, VOXELS, child_cell, is_set};
use super::{Entry, blosc};

pub const MAGIC: &[u8] = b"NanoVDB";
const VERSION: u32 = 32;
/// The sizes of `FileMetaData`, `GridData` and `TreeData`.
const ENTRY: usize = 176;
const GRID: usize = 672;
const TREE: usize = 64;
/// Of `GridType`: floats, and those that are quantized to 4, 8, 16 and any number of bits.
const FLOAT: u32 = 1;
const FP4: u32 = 13;
const FPN: u32 = 16;
const LEVEL_SET: u32 = 1;

#[derive(Clone, Copy)]
pub struct Place {
    start: u64,
    /// Before it was compressed.
    size: u64,
    codec: u16,
}

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(part(bytes, at))
}

fn long(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(part(bytes, at))
}

fn float(bytes: &[u8], at: usize) -> f32 {
    f32::from_bits(word(bytes, at))
}

/// A file is any number of segments, each a list of grids and then those grids.
pub fn list(stream: &mut Stream) -> Checked<Vec<Entry>> {
    let (mut entries, mut start) = (Vec::new(), 0);
    while start < stream.len {
        stream.seek(start)?;
        let header = stream.array::<16>()?;
        if !header.starts_with(MAGIC) || header[MAGIC.len()] == b'1' {
            return Err("a list of grids was expected: write it with `nanovdb::io::writeGrid`".into());
        }
        let (version, [count, codec]) =
            (word(&header, 8) >> 21, [12, 14].map(|at| u16::from_le_bytes(part(&header, at))));
        if version != VERSION {
            return Err(format!("it is of NanoVDB {version}, and louver reads {VERSION}"));
        }
        let read = |_| {
            let entry = stream.array::<ENTRY>()?;
            Ok((entry, stream.bytes(word(&entry, 136).into())?))
        };
        let listed = (0..count).map(read).collect::<Checked<Vec<_>>>()?;
        start = stream.position()?;
        for (entry, name) in listed {
            let place = super::Place::Nano(Place { start, size: long(&entry, 0), codec });
            let name = String::from_utf8_lossy(&name).trim_end_matches('\0').into();
            entries
                .push(Entry { name, place: matches!(word(&entry, 32), FLOAT | FP4..=FPN).then_some(place) });
            start = start.saturating_add(long(&entry, 8));
        }
    }
    Ok(entries)
}

/// Reads a grid forwards only.
struct Image<'a> {
    source: Box<dyn Read + 'a>,
    position: u64,
    size: u64,
}

impl<'a> Image<'a> {
    fn new(stream: &'a mut Stream, Place { start, size, codec }: Place) -> Checked<Self> {
        // Zlib shrinks nothing by more than this.
        limits::check(size as usize, 1032 * stream.len as usize, "bytes that a file of this size can hold")?;
        stream.seek(start)?;
        let source: Box<dyn Read> = match codec {
            0 => Box::new(&mut stream.source),
            1 => stream.long().map(|_| Box::new(flate2::bufread::ZlibDecoder::new(&mut stream.source)))?,
            2 => {
                let mut all: Box<dyn Read> = Box::new(io::empty());
                // Each chunk but the last has a gibibyte.
                for _ in 0..size.div_ceil(1 << 30) {
                    let chunk = stream.long().and_then(|len| stream.bytes(len))?;
                    all = Box::new(all.chain(Cursor::new(blosc::decompress(&chunk, 1 << 30)?)));
                }
                all
            }
            _ => return Err(format!("its codec {codec} is unknown")),
        };
        Ok(Self { source, position: 0, size })
    }

    fn read(&mut self, at: u64, len: usize) -> Checked<Vec<u8>> {
        let gap = at.checked_sub(self.position).filter(|_| at.saturating_add(len as u64) <= self.size);
        let gap = gap.ok_or("its nodes overlap, or lie outside it")?;
        io::copy(&mut self.source.by_ref().take(gap), &mut io::sink()).map_err(cause)?;
        let mut bytes = vec![0; len];
        self.position = at + len as u64;
        self.source.read_exact(&mut bytes).map(|()| bytes).map_err(cause)
    }
}

pub fn read(stream: &mut Stream, place: Place) -> Checked<Field> {
    let mut image = Image::new(stream, place)?;
    let grid = image.read(0, GRID + TREE)?;
    let double = |at: usize| f64::from_bits(long(&grid, at));
    let linear = DMat3::from_cols_array(&std::array::from_fn(|index| double(384 + 8 * index))).transpose();
    let transform = DAffine3::from_mat3_translation(linear, DVec3::from([528, 536, 544].map(double)));
    let (mut tree, kind) = (Tree::new(transform, word(&grid, 632) == LEVEL_SET), word(&grid, 636));

    // Each with where it starts.
    let mut nodes = Vec::new();
    let root = long(&grid, GRID + 24).wrapping_add(GRID as u64);
    for _ in 0..word(&image.read(root, 64)?, 24) {
        let tile = image.read(image.position, 32)?;
        let cell = IVec3::from([42, 21, 0].map(|shift| ((long(&tile, 0) >> shift) as i32) << 12 >> 3));
        match long(&tile, 8) {
            0 => tree.add_tile(cell, ROOT_SIDE, float(&tile, 20), word(&tile, 16) != 0)?,
            child => nodes.push((root.wrapping_add(child), cell)),
        }
        limits::check(nodes.len(), limits::GRID_CELLS, "nodes in a grid")?;
    }
    for (level, [count, side]) in LEVELS.into_iter().enumerate() {
        let (count, mut below) = (count.pow(3) as usize, Vec::new());
        let table = (48 + count / 4).next_multiple_of(32);
        nodes.sort_unstable_by_key(|&(start, _)| start);
        for (start, cell) in nodes {
            let node = image.read(start, table + 8 * count)?;
            let (active, children) = node[32..].split_at(count / 8);
            for index in 0..count {
                let (cell, at) = (child_cell(cell, level, index), table + 8 * index);
                match is_set(children, index) {
                    true => below.push((start.wrapping_add(long(&node, at)), cell)),
                    false => tree.add_tile(cell, side, float(&node, at), is_set(active, index))?,
                }
            }
            limits::check(below.len(), limits::GRID_CELLS, "nodes in a grid")?;
        }
        nodes = below;
    }

    nodes.sort_unstable_by_key(|&(start, _)| start);
    nodes.iter().try_for_each(|&(_, cell)| tree.add_leaf(cell))?;
    let mut starts = nodes.into_iter().map(|(start, _)| start);
    tree.into_field(&mut |values| {
        let head = image.read(starts.next().unwrap_or(0), 96)?;
        let bits = match kind {
            FPN => 1 << (head[15] >> 5).min(4),
            FP4..FPN => 4 << (kind - FP4),
            _ => 32,
        };
        let codes = image.read(image.position, VOXELS * bits / 8)?;
        for (index, value) in values.iter_mut().enumerate() {
            let at = index * bits / 8;
            let code = match bits {
                32 => None,
                16 => Some(u16::from_le_bytes(part(&codes, at))),
                _ => Some(u16::from(codes[at]) >> (index * bits % 8) & ((1 << bits) - 1)),
            };
            *value = code.map_or_else(
                || float(&codes, at),
                |code| float(&head, 80) + f32::from(code) * float(&head, 84),
            );
        }
        Ok(part(&head, 16))
    })
}
