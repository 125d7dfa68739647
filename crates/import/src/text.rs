//! Splits a text file into lines and words that remember their place.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use glam::DVec3;
use louver_scene::error::{Error, Result, line_number, quoted};
use louver_scene::scene::limits;

/// What a thread reads at a time, at least.
const PIECE_BYTES: usize = 1 << 18;

pub struct Text<'a> {
    pub path: &'a Path,
    pub content: Cow<'a, str>,
}

impl<'a> Text<'a> {
    pub fn decode(path: &'a Path, bytes: &'a [u8]) -> Self {
        Self { path, content: encoding_rs::UTF_8.decode(bytes).0 }
    }

    pub fn words(&self) -> Words<'_> {
        Words { text: self, rest: &self.content, comments: false }
    }

    /// Without what follows a `#` that starts a word, to the end of its line.
    pub fn words_outside_comments(&self) -> Words<'_> {
        Words { comments: true, ..self.words() }
    }

    pub fn error_at(&self, span: Range<usize>, cause: impl Display) -> Error {
        Error::at(self.path, &self.content, span, cause)
    }

    /// `part` must be a slice of the content, as it must for [`Self::place`].
    pub fn error(&self, part: &str, cause: impl Display) -> Error {
        let start = self.offset(part);
        self.error_at(start..start + part.len(), cause)
    }

    /// `file:line`, for a warning. It counts lines from the start, so it is not for every line of a file.
    pub fn place(&self, part: &str) -> String {
        format!("{}:{}", self.path.display(), line_number(&self.content, self.offset(part)))
    }

    fn offset(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.content.as_ptr().addr()
    }
}

/// A cursor over the words of a file, or of one of its lines.
#[derive(Clone)]
pub struct Words<'a> {
    pub text: &'a Text<'a>,
    rest: &'a str,
    comments: bool,
}

impl<'a> Words<'a> {
    /// The next line. A backslash at its end joins the following one to it.
    pub fn line(&mut self) -> Option<Self> {
        if self.rest.is_empty() {
            return None;
        }
        let bytes = self.rest.as_bytes();
        let mut start = 0;
        let end = loop {
            let end = memchr::memchr2(b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |i| start + i);
            let part = bytes[start..end].trim_ascii_end();
            if !(self.comments && part.ends_with(b"\\")) || part.contains(&b'#') || end == bytes.len() {
                break end;
            }
            start = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        };
        let line = Self { rest: &self.rest[..end], ..*self };
        self.rest = &self.rest[bytes.len().min(end + 1)..];
        Some(line)
    }

    /// The next `count` lines that a line feed ends, from the next word on.
    pub fn lines(&mut self, count: usize) -> Option<Self> {
        self.skip_gaps();
        let end = memchr::memchr_iter(b'\n', self.rest.as_bytes()).nth(count.checked_sub(1)?)?;
        Some(self.split_off(end + 1))
    }

    /// The rest in pieces, for several threads. Each but the first starts with a line that `may_start`.
    pub fn pieces(mut self, may_start: impl Fn(&Self) -> bool) -> Vec<Self> {
        let mut pieces = Vec::new();
        while let Some(beyond) = self.rest.as_bytes().get(PIECE_BYTES..) {
            let mut starts = memchr::memchr_iter(b'\n', beyond).map(|at| PIECE_BYTES + at + 1);
            let is_start = |&at: &usize| {
                // A few bytes are looked at, so that no run of blank lines is read again and again.
                let (before, line) = (&self.rest.as_bytes()[at - 8..at], self.rest[at..].split('\n').next());
                before.trim_ascii_end().last().is_some_and(|&last| last != b'\\')
                    && may_start(&Self { rest: line.unwrap_or_default(), ..self })
            };
            let Some(at) = starts.find(is_start) else { break };
            pieces.push(self.split_off(at));
        }
        pieces.push(self);
        pieces
    }

    fn split_off(&mut self, length: usize) -> Self {
        let front;
        (front, self.rest) = self.rest.split_at(length);
        Self { rest: front, ..*self }
    }

    /// The length of the space or line continuation that `bytes` starts with.
    #[inline]
    fn gap(&self, bytes: &[u8]) -> usize {
        match bytes {
            // Ctrl-Z marks the end of files from some old programs.
            [b'\t'..=b'\r' | b' ' | 0x1a, ..] => 1,
            // A no-break space, as text pasted from a web page has.
            [0xc2, 0xa0, ..] => 2,
            [b'\\', after @ ..] if self.comments => {
                let next = after.iter().find(|byte| !matches!(byte, b' ' | b'\t'));
                usize::from(matches!(next, None | Some(b'\n' | b'\r')))
            }
            _ => 0,
        }
    }

    #[inline]
    fn skip_gaps(&mut self) {
        let bytes = self.rest.as_bytes();
        let mut at = 0;
        loop {
            match self.gap(&bytes[at..]) {
                0 if self.comments && bytes.get(at) == Some(&b'#') => {
                    at += memchr::memchr2(b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
                }
                0 => break,
                length => at += length,
            }
        }
        self.rest = &self.rest[at..];
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.clone().next()
    }

    /// All the remaining words, with the spaces between them: a name.
    pub fn remainder(&mut self) -> &'a str {
        self.skip_gaps();
        let start = self.rest;
        let mut length = 0;
        while self.next().is_some() {
            length = start.len() - self.rest.len();
        }
        &start[..length]
    }

    /// The two readings of a name in which a word starts with `#`, as in `Material #25`: all of the
    /// line, and then what comes before the comment.
    pub fn name_readings(&mut self) -> [&'a str; 2] {
        [Self { comments: false, ..*self }.remainder(), self.remainder()]
    }

    /// The bytes that are left.
    pub fn len(&self) -> usize {
        self.rest.len()
    }

    /// Whether no word is left, and not even the end of a line follows.
    pub fn is_cut_off(&self) -> bool {
        self.text.offset(self.rest) + self.rest.len() == self.text.content.len() && self.peek().is_none()
    }

    pub fn expected(&self, what: impl Display, found: Option<&str>) -> Error {
        match found {
            Some(word) => self.text.error(word, format_args!("expected {what}, found {}", quoted(word))),
            None => {
                let (at, ends) = match self.is_cut_off() {
                    true => (self.text.content.trim_end().len(), "the file ends: is it truncated?"),
                    false => (self.text.offset(self.rest), "the line ends"),
                };
                self.text.error_at(at..at, format_args!("expected {what}, but {ends}"))
            }
        }
    }

    #[inline]
    pub fn parse<T>(&mut self, what: impl Display, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let word = self.next();
        word.and_then(parse).ok_or_else(|| self.expected(what, word))
    }

    pub fn keyword(&mut self, keyword: &str) -> Result<()> {
        self.parse(format_args!("`{keyword}`"), |word| word.eq_ignore_ascii_case(keyword).then_some(()))
    }

    /// Any number, also one that is not finite.
    #[inline]
    pub fn number(&mut self) -> Result<f64> {
        self.parse("a number", parse_number)
    }

    #[inline]
    pub fn number_in(&mut self, range: RangeInclusive<f64>) -> Result<f64> {
        let word = self.peek_on_failure();
        match self.number()? {
            value if range.contains(&value) => Ok(value),
            _ => Err(self.expected(
                format_args!("a number within the limit of {:?} to {:?}", range.start(), range.end()),
                word(),
            )),
        }
    }

    /// Puts off finding the next word a second time until an error needs it.
    #[inline]
    fn peek_on_failure(&self) -> impl FnOnce() -> Option<&'a str> + use<'a> {
        let mut here = self.clone();
        move || here.next()
    }

    #[inline]
    pub fn coordinate(&mut self) -> Result<f64> {
        self.number_in(-limits::COORDINATE..=limits::COORDINATE)
    }

    #[inline]
    pub fn point(&mut self) -> Result<DVec3> {
        Ok(DVec3::new(self.coordinate()?, self.coordinate()?, self.coordinate()?))
    }

    /// Exporters write NaN where they have no normal, and scanners where they have no point.
    #[inline]
    pub fn any_vector(&mut self) -> Result<DVec3> {
        Ok(DVec3::new(self.number()?, self.number()?, self.number()?))
    }

    pub fn next_is_number(&self) -> bool {
        self.peek().and_then(parse_number).is_some()
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        self.skip_gaps();
        let bytes = self.rest.as_bytes();
        let is_plain = |byte: u8| (b'!'..b'\\').contains(&byte);
        let end = (0..bytes.len()).find(|&i| !is_plain(bytes[i]) && self.gap(&bytes[i..]) > 0);
        let (word, rest) = self.rest.split_at(end.unwrap_or(bytes.len()));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }
}

#[inline]
pub fn parse_number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| parse_unusual_number(word))
}

/// A decimal comma, as programs write it in many locales; and what Microsoft's C library prints for NaN, such as
/// `-1.#IND00` and `-nan(ind)`.
#[cold]
fn parse_unusual_number(word: &str) -> Option<f64> {
    let is_nan = ["1.#", "1,#", "nan("].iter().any(|start| word.trim_start_matches('-').starts_with(start));
    if is_nan { Some(f64::NAN) } else { word.replacen(',', ".", 1).parse().ok() }
}
