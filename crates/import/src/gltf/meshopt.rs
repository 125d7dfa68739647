//! Buffer views compressed with meshoptimizer.

use bytemuck::{Pod, cast_slice_mut, pod_collect_to_vec};
use louver_scene::error::Result;

use super::json::Json;

pub const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// The bitstream spends at least two bits on one byte of 256 elements.
const BEST_RATIO: usize = 1024;

#[derive(Clone, Copy)]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

pub fn extension(view: Json<'_>) -> Option<Json<'_>> {
    EXTENSIONS.iter().find_map(|name| view.extension(name))
}

pub fn declared_bytes(extension: Json) -> Result<usize> {
    Ok(extension.require("count")?.whole()?.saturating_mul(extension.require("byteStride")?.whole()?))
}

/// `view` is the extension's object. The library asserts its preconditions, so they are all checked here.
pub fn decode(view: Json, packed: &[u8]) -> Result<Vec<u8>> {
    let (count, stride) = (view.require("count")?.whole()?, view.require("byteStride")?.whole()?);
    let modes =
        [("ATTRIBUTES", Mode::Attributes), ("TRIANGLES", Mode::Triangles), ("INDICES", Mode::Indices)];
    let mode = view.require("mode")?.choice(&modes)?;
    if declared_bytes(view)? > packed.len() * BEST_RATIO {
        return Err(view.error(format_args!("{} bytes cannot hold {count} elements", packed.len())));
    }
    let decoded = match (mode, stride) {
        (Mode::Attributes, 4..=256) if stride % 4 == 0 => match attributes(packed, count, stride / 4) {
            Ok(words) => Ok(pod_collect_to_vec(&unfilter(view, words, stride)?)),
            Err(error) => Err(error),
        },
        (Mode::Triangles, 2) if count % 3 == 0 => bytes(meshopt::decode_index_buffer::<u16>(packed, count)),
        (Mode::Triangles, 4) if count % 3 == 0 => bytes(meshopt::decode_index_buffer::<u32>(packed, count)),
        (Mode::Indices, 2) => bytes(meshopt::decode_index_sequence::<u16>(packed, count)),
        (Mode::Indices, 4) => bytes(meshopt::decode_index_sequence::<u32>(packed, count)),
        _ => {
            return Err(
                view.error(format_args!("the mode does not allow {count} elements of {stride} bytes"))
            );
        }
    };
    decoded.map_err(|_| view.error("the compressed data is damaged"))
}

fn bytes<T: Pod>(values: meshopt::Result<Vec<T>>) -> meshopt::Result<Vec<u8>> {
    values.map(|values| pod_collect_to_vec(&values))
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Element<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Element<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

/// The library takes the stride from a type, so there is one for each.
fn attributes(packed: &[u8], count: usize, words: usize) -> meshopt::Result<Vec<u32>> {
    fn with<const WORDS: usize>(packed: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
        let elements = meshopt::decode_vertex_buffer::<Element<WORDS>>(packed, count)?;
        Ok(elements.into_iter().map(|element| element.0).collect::<Vec<_>>().into_flattened())
    }
    macro_rules! for_each_width {
        ($($words:literal)*) => { [$(with::<$words>),*] };
    }
    let decoders = for_each_width!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    decoders[words - 1](packed, count)
}

fn unfilter(view: Json, mut words: Vec<u32>, stride: usize) -> Result<Vec<u32>> {
    let Some(filter) = view.get("filter") else { return Ok(words) };
    match (filter.string()?, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
        _ => return Err(filter.must_be(format_args!("a filter for elements of {stride} bytes"))),
    }
    Ok(words)
}
