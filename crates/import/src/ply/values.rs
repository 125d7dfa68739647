//! The numbers in the body of a PLY file, from text or bytes.

use std::fmt::Display;
use std::path::Path;

use louver_scene::error::{Error, Result};

use super::header::{Element, Scalar};
use super::rows::{self, Rows};
use crate::flaws::Flaws;
use crate::text::{Words, parse_number};

const TOO_LONG: &str = "there is more data than the header declares";

pub trait Values {
    fn start_row(&mut self) {}

    fn number(&mut self, scalar: Scalar) -> Result<f64>;

    /// The length of a list.
    fn index(&mut self, scalar: Scalar) -> Result<u32>;

    /// Whether the rest of the file is long enough for all the rows of `element`, at their shortest.
    fn has_room_for(&self, element: &Element) -> bool;

    /// Reads all of `element` with `read`, if its rows are of one length. Without a result, nothing is consumed.
    fn at_once<T>(&mut self, element: &Element, read: impl FnOnce(&Rows) -> Option<T>) -> Option<T>;

    /// Fails if there is data after the last element: the header then does not describe the body.
    fn finish(self) -> Result<Flaws>;

    fn error(&self, cause: impl Display) -> Error;
}

pub struct Ascii<'a> {
    words: Words<'a>,
    /// If each row is to be a line, those after the one in `words`.
    lines: Option<Words<'a>>,
    flaws: Flaws,
}

impl<'a> Ascii<'a> {
    /// The format lets a row span lines, and then a value too few or too many shifts all that follow it. So lines
    /// count if there are just as many whole ones as `rows`.
    pub fn new(words: Words<'a>, rows: usize) -> Self {
        let (mut lines, flaws, content) = (words.clone(), Flaws::default(), &words.text.content);
        let body = content[content.len() - words.len()..].trim().as_bytes();
        let has_a_line_each = content.ends_with('\n') && memchr::memchr_iter(b'\n', body).count() + 1 == rows;
        match lines.line().filter(|_| has_a_line_each) {
            Some(words) => Self { words, lines: Some(lines), flaws },
            None => Self { words, lines: None, flaws },
        }
    }

    fn end_row(&mut self) {
        if let Some(word) = self.words.peek() {
            self.flaws.add(|| self.words.text.error(word, TOO_LONG));
        }
    }
}

impl Values for Ascii<'_> {
    #[inline]
    fn start_row(&mut self) {
        if let Some(mut lines) = self.lines.take() {
            self.end_row();
            if let Some(line) = std::iter::from_fn(|| lines.line()).find(|line| line.peek().is_some()) {
                self.words = line;
            }
            self.lines = Some(lines);
        }
    }

    /// Any other word is not a number.
    #[inline]
    fn number(&mut self, _: Scalar) -> Result<f64> {
        self.words
            .number()
            .or_else(|error| self.flaws.catch(&self.words, Err(error)).map(|none| none.unwrap_or(f64::NAN)))
    }

    #[inline]
    fn index(&mut self, _: Scalar) -> Result<u32> {
        let length = |word: &str| word.parse().ok().or_else(|| whole(parse_number(word)?));
        let read = self.words.parse("a whole number, 0 or more", length);
        if self.lines.is_none() { read } else { Ok(self.flaws.catch(&self.words, read)?.unwrap_or(0)) }
    }

    fn has_room_for(&self, element: &Element) -> bool {
        self.lines.is_some() || element.count.saturating_mul(2 * element.properties.len()) <= self.words.len()
    }

    fn at_once<T>(&mut self, element: &Element, read: impl FnOnce(&Rows) -> Option<T>) -> Option<T> {
        let mut rest = self.lines.clone()?;
        let numbers = rows::parse(element, rest.lines(element.count)?)?;
        read(&Rows::of_numbers(element, &numbers)?).inspect(|_| self.lines = Some(rest))
    }

    fn finish(mut self) -> Result<Flaws> {
        match self.words.peek() {
            _ if self.lines.is_some() => self.end_row(),
            Some(word) if self.words.next_is_number() => return Err(self.words.text.error(word, TOO_LONG)),
            _ => {}
        }
        Ok(self.flaws)
    }

    fn error(&self, cause: impl Display) -> Error {
        Error::input(self.words.text.path, cause)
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

    fn finish(self) -> Result<Flaws> {
        let is_padding = self.rest.iter().all(|byte| byte.is_ascii_whitespace() || matches!(byte, 0 | 0x1a));
        if is_padding { Ok(Flaws::default()) } else { Err(self.error(TOO_LONG)) }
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
