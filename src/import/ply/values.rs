//! The numbers in the body of a PLY file, from text or bytes.

use std::fmt::Display;
use std::path::Path;

use super::header::{Element, Scalar};
use super::rows::Rows;
use crate::error::{Error, Result};
use crate::import::text::Words;

const TOO_LONG: &str = "there is more data than the header declares";

pub trait Values {
    fn number(&mut self, scalar: Scalar) -> Result<f64>;

    /// A vertex index or the length of a list.
    fn index(&mut self, scalar: Scalar) -> Result<u32>;

    /// Whether the rest of the file is long enough for all the rows of `element`, at their shortest.
    fn has_room_for(&self, element: &Element) -> bool;

    /// Reads all of `element` with `read`, if its rows are of one length. Without a result, nothing is consumed.
    fn at_once<T>(&mut self, _: &Element, _read: impl FnOnce(&Rows) -> Option<T>) -> Option<T> {
        None
    }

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

/// The number that `bytes` start with.
#[inline(always)]
pub fn decode(bytes: &[u8], scalar: Scalar, is_big_endian: bool) -> Option<f64> {
    macro_rules! read {
        ($type:ty) => {
            if is_big_endian {
                <$type>::from_be_bytes(*bytes.first_chunk()?)
            } else {
                <$type>::from_le_bytes(*bytes.first_chunk()?)
            }
        };
    }
    Some(match scalar {
        Scalar::I8 => read!(i8).into(),
        Scalar::U8 => read!(u8).into(),
        Scalar::I16 => read!(i16).into(),
        Scalar::U16 => read!(u16).into(),
        Scalar::I32 => read!(i32).into(),
        Scalar::U32 => read!(u32).into(),
        Scalar::I64 => read!(i64) as f64,
        Scalar::U64 => read!(u64) as f64,
        Scalar::F32 => read!(f32).into(),
        Scalar::F64 => read!(f64),
    })
}

impl<const BIG_ENDIAN: bool> Values for Bytes<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn number(&mut self, scalar: Scalar) -> Result<f64> {
        let number =
            decode(self.rest, scalar, BIG_ENDIAN).ok_or_else(|| self.error("the file is truncated"))?;
        self.rest = &self.rest[scalar.bytes()..];
        Ok(number)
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

    fn at_once<T>(&mut self, element: &Element, read: impl FnOnce(&Rows) -> Option<T>) -> Option<T> {
        let rows = Rows::new(element, self.rest, BIG_ENDIAN)?;
        read(&rows).inspect(|_| self.rest = &self.rest[rows.bytes.len()..])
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
pub fn whole(value: f64) -> Option<u32> {
    Some(value as u32).filter(|&index| f64::from(index) == value)
}
