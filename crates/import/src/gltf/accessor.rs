//! Typed arrays within buffers: interleaved, quantised or sparse.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use louver_scene::error::Result;
use louver_scene::parallel::tabulate;
use louver_scene::scene::limits;

use super::buffers::Buffers;
use super::json::Json;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn of(owner: Json) -> Result<Self> {
        let code = owner.require("componentType")?;
        Ok(match code.whole()? {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(code.must_be("5120, 5121, 5122, 5123, 5125 or 5126")),
        })
    }

    fn of_indices(owner: Json) -> Result<Self> {
        match Self::of(owner)? {
            unsigned @ (Self::U8 | Self::U16 | Self::U32) => Ok(unsigned),
            _ => {
                Err(owner.require("componentType")?.must_be("5121, 5123 or 5125, since indices are unsigned"))
            }
        }
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The value that stands for 1 in a normalised accessor.
    fn full_scale(self) -> f64 {
        match self {
            Self::I8 => i8::MAX.into(),
            Self::U8 => u8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::U32 => u32::MAX.into(),
            Self::F32 => 1.0,
        }
    }

    #[inline(always)]
    fn read(self, bytes: &[u8], i: usize) -> f64 {
        match self {
            Self::I8 => bytes[i].cast_signed().into(),
            Self::U8 => bytes[i].into(),
            Self::I16 => i16::from_le_bytes(bytes.as_chunks().0[i]).into(),
            Self::U16 => u16::from_le_bytes(bytes.as_chunks().0[i]).into(),
            Self::U32 => u32::from_le_bytes(bytes.as_chunks().0[i]).into(),
            Self::F32 => f32::from_le_bytes(bytes.as_chunks().0[i]).into(),
        }
    }
}

pub struct Accessor<'a> {
    pub json: Json<'a>,
    pub count: usize,
    /// The numbers in an element.
    pub width: usize,
    component: Component,
    /// What a normalised value is divided by.
    full_scale: Option<f64>,
    bytes: Cow<'a, [u8]>,
    stride: usize,
    /// The elements that differ from `bytes`, in order.
    sparse: Vec<(usize, &'a [u8])>,
}

impl<'a> Accessor<'a> {
    /// The accessor that `reference` names, whose elements must have one of `widths`.
    pub fn new(reference: Json<'a>, widths: RangeInclusive<usize>, buffers: &'a Buffers) -> Result<Self> {
        let mut accessor = Self::zeros(reference, widths)?;
        let (json, count) = (accessor.json, accessor.count);
        let size = accessor.width * accessor.component.size();
        if let Some(view) = json.get("bufferView") {
            let stride = view.follow("bufferViews")?.1.whole_or("byteStride", 0)?;
            accessor.stride = if stride == 0 { size } else { stride };
            if accessor.stride < size {
                return Err(json.error(format_args!("its {size}-byte elements are {stride} bytes apart")));
            }
            accessor.bytes = elements(json, buffers, count, size, accessor.stride)?.into();
        } else if count > limits::UNSTORED_ELEMENTS {
            let limit = limits::UNSTORED_ELEMENTS;
            return Err(json.error(format_args!("it is past the limit of {limit} elements with no data")));
        }
        if let Some(sparse) = json.get("sparse") {
            let (changed, indices) = (sparse.require("count")?.whole()?, sparse.require("indices")?);
            let index_type = Component::of_indices(indices)?;
            let places = elements(indices, buffers, changed, index_type.size(), index_type.size())?;
            let values = elements(sparse.require("values")?, buffers, changed, size, size)?;
            accessor.sparse =
                (0..changed).map(|i| index_type.read(places, i) as usize).zip(values.chunks(size)).collect();
            accessor.sparse.sort_by_key(|&(place, _)| place);
            if let Some((place, _)) = accessor.sparse.last().filter(|&&(place, _)| place >= count) {
                return Err(indices.error(format_args!("it replaces element {place} of only {count}")));
            }
        }
        Ok(accessor)
    }

    /// With decompressed `values`, `width` to an element, in place of those of a buffer view.
    pub fn holding(mut self, values: &[f32], are_integers: bool) -> Self {
        self.full_scale = self.full_scale.filter(|_| are_integers);
        (self.component, self.count, self.stride) =
            (Component::F32, values.len() / self.width, 4 * self.width);
        self.bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self
    }

    /// Only the description of the accessor that `reference` names.
    pub fn zeros(reference: Json<'a>, widths: RangeInclusive<usize>) -> Result<Self> {
        let json = reference.follow("accessors")?.1;
        let types = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let allowed: Vec<_> = types.into_iter().filter(|(_, width)| widths.contains(width)).collect();
        let component = Component::of(json)?;
        let normalized = json.flag_or("normalized", false) && component != Component::F32;
        Ok(Self {
            json,
            count: json.require("count")?.whole()?,
            width: json.require("type")?.choice(&allowed)?,
            component,
            full_scale: normalized.then(|| component.full_scale()),
            bytes: Cow::Borrowed(&[0; 64]),
            stride: 0,
            sparse: Vec::new(),
        })
    }

    /// For colours and weights, whose integers are always normalised, though some files do not say so.
    pub fn normalized(mut self) -> Self {
        if self.component != Component::F32 {
            self.full_scale = Some(self.component.full_scale());
        }
        self
    }

    pub fn expect_count(self, count: usize, of: &str) -> Result<Self> {
        if self.count < count {
            return Err(self.json.error(format_args!("it has {} elements for {count} {of}", self.count)));
        }
        Ok(self)
    }

    /// Element `i`, filled up with ones if it has fewer than `N` numbers.
    #[inline]
    pub fn get<const N: usize>(&self, i: usize) -> [f64; N] {
        let bytes = match self.sparse.binary_search_by_key(&i, |&(place, _)| place) {
            Ok(found) => self.sparse[found].1,
            Err(_) => &self.bytes[i * self.stride..],
        };
        std::array::from_fn(|k| match self.full_scale {
            _ if k >= self.width => 1.0,
            Some(full_scale) => (self.component.read(bytes, k) / full_scale).max(-1.0),
            None => self.component.read(bytes, k),
        })
    }

    #[inline]
    pub fn floats<const N: usize>(&self, i: usize) -> [f32; N] {
        if self.component == Component::F32
            && self.full_scale.is_none()
            && self.sparse.is_empty()
            && N <= self.width
        {
            let numbers = self.bytes[i * self.stride..][..4 * N].as_chunks().0;
            return std::array::from_fn(|k| f32::from_le_bytes(numbers[k]));
        }
        self.get(i).map(|value| value as f32)
    }

    /// All the elements of a scalar accessor, as indices.
    pub fn indices(mut self) -> Result<Vec<u32>> {
        fn widen<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> u32 + Sync) -> Vec<u32> {
            let indices = bytes.as_chunks().0;
            tabulate(indices.len(), |at| read(indices[at]))
        }
        self.full_scale = None;
        let is_packed = self.sparse.is_empty() && self.stride == self.component.size();
        Ok(match Component::of_indices(self.json)? {
            Component::U32 if is_packed => widen(&self.bytes, u32::from_le_bytes),
            Component::U16 if is_packed => widen(&self.bytes, |pair| u16::from_le_bytes(pair).into()),
            _ => (0..self.count).map(|i| self.get::<1>(i)[0] as u32).collect(),
        })
    }
}

/// The number of elements that the accessor `reference` claims.
pub fn declared_count(reference: Json) -> Result<usize> {
    reference.follow("accessors")?.1.require("count")?.whole()
}

/// The bytes of `count` elements in the view that `owner` names, from its offset on.
fn elements<'a>(
    owner: Json,
    buffers: &'a Buffers,
    count: usize,
    size: usize,
    stride: usize,
) -> Result<&'a [u8]> {
    let view = buffers.view(owner.require("bufferView")?)?;
    let start = owner.whole_or("byteOffset", 0)?;
    let end =
        count.checked_sub(1).map_or(start, |last| last.saturating_mul(stride).saturating_add(start + size));
    view.get(start..end).ok_or_else(|| {
        owner.error(format_args!(
            "its {count} elements need {end} bytes, but its buffer view has {}",
            view.len()
        ))
    })
}
