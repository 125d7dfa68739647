//! The numbers in the body of a PLY file, from text or bytes.

use std::fmt::Display;
use std::path::Path;

use super::header::{Element, Scalar};
use crate::error::{Error, Result};
use crate::import::text::Words;

const TOO_LONG: &str = "there is more data than the header declares";

pub trait Values {
    fn number(&mut self, scalar: Scalar) -> Result<f64>;

    /// A vertex index or the length of a list.
    fn index(&mut self, scalar: Scalar) -> Result<u32>;

    /// Whether the rest of the file is long enough for all the rows of `element`, at their shortest.
    fn has_room_for(&self, element: &Element) -> bool;

    /// Fails if there is data after the last element: the header then does not describe the body.
    fn finish(&mut self) -> Result<()>;

    fn error(&self, cause: impl Display) -> Error;
}

impl Values for Words<'_> {
    #[inline]
    fn number(&mut self, _: Scalar) -> Result<f64> {
        Words::number(self)
    }

    #[inline]
    fn index(&mut self, _: Scalar) -> Result<u32> {
        self.parse("a whole number, 0 or more", |word| {
            word.parse().ok().or_else(|| whole(word.parse().ok()?))
        })
    }

    fn has_room_for(&self, element: &Element) -> bool {
        element.count.saturating_mul(2 * element.properties.len()) <= self.len()
    }

    fn finish(&mut self) -> Result<()> {
        match self.peek() {
            Some(word) if self.next_is_number() => Err(self.text.error(word, TOO_LONG)),
            _ => Ok(()),
        }
    }

    fn error(&self, cause: impl Display) -> Error {
        Error::input(self.text.path, cause)
    }
}

pub struct Bytes<'a, const BIG_ENDIAN: bool> {
    pub path: &'a Path,
    pub file_len: usize,
    pub rest: &'a [u8],
}

impl<const BIG_ENDIAN: bool> Bytes<'_, BIG_ENDIAN> {
    /// The next `N` bytes, least significant first.
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk::<N>()?;
        self.rest = rest;
        if BIG_ENDIAN {
            bytes.reverse();
        }
        Some(bytes)
    }

    #[inline(always)]
    fn next(&mut self, scalar: Scalar) -> Option<f64> {
        Some(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.take()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.take()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.take()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.take()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.take()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.take()?).into(),
            Scalar::I64 => i64::from_le_bytes(self.take()?) as f64,
            Scalar::U64 => u64::from_le_bytes(self.take()?) as f64,
            Scalar::F32 => f32::from_le_bytes(self.take()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.take()?),
        })
    }
}

impl<const BIG_ENDIAN: bool> Values for Bytes<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn number(&mut self, scalar: Scalar) -> Result<f64> {
        self.next(scalar).ok_or_else(|| self.error("the file is truncated"))
    }

    #[inline(always)]
    fn index(&mut self, scalar: Scalar) -> Result<u32> {
        let value = self.number(scalar)?;
        whole(value)
            .ok_or_else(|| self.error(format_args!("expected a whole number, 0 or more, found {value}")))
    }

    fn has_room_for(&self, element: &Element) -> bool {
        let row: usize =
            element.properties.iter().map(|property| property.length.unwrap_or(property.value).bytes()).sum();
        element.count.saturating_mul(row) <= self.rest.len()
    }

    fn finish(&mut self) -> Result<()> {
        let is_padding = self.rest.iter().all(|byte| byte.is_ascii_whitespace() || matches!(byte, 0 | 0x1a));
        if is_padding { Ok(()) } else { Err(self.error(TOO_LONG)) }
    }

    #[cold]
    fn error(&self, cause: impl Display) -> Error {
        Error::input(self.path, format_args!("at byte {}: {cause}", self.file_len - self.rest.len()))
    }
}

#[inline(always)]
fn whole(value: f64) -> Option<u32> {
    Some(value as u32).filter(|&index| f64::from(index) == value)
}
