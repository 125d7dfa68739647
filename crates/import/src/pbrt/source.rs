//! The text of a pbrt file, cut into tokens that remember their place.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use louver_scene::error::{Error, Result, line_number, quoted};

use crate::input::{Input, may_be_text};
use crate::text::Text;

struct Source {
    path: PathBuf,
    text: String,
}

#[derive(Clone)]
pub struct Place {
    source: Rc<Source>,
    span: Range<usize>,
}

impl Place {
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::at(self.path(), &self.source.text, self.span.clone(), cause)
    }

    /// `file:line`. It counts lines from the start, so it is not for every line of a file.
    pub fn line(&self) -> String {
        format!("{}:{}", self.path().display(), line_number(&self.source.text, self.span.start))
    }
}

/// Words, strings with their quotes, and brackets.
pub struct Tokens {
    source: Rc<Source>,
    /// The next token, which is empty at the end.
    next: Range<usize>,
}

impl Tokens {
    pub fn open(input: &Input) -> Result<Self> {
        let path = &input.path;
        let text = Text::decode(path, &input.read_unpacked(may_be_text, "text")?).content.into_owned();
        let mut tokens = Self { source: Rc::new(Source { path: path.to_owned(), text }), next: 0..0 };
        tokens.advance();
        Ok(tokens)
    }

    /// Of the whole text.
    pub fn bytes(&self) -> usize {
        self.source.text.len()
    }

    #[inline]
    pub fn peek(&self) -> &str {
        &self.source.text[self.next.clone()]
    }

    /// The place of the next token.
    pub fn place(&self) -> Place {
        Place { source: self.source.clone(), span: self.next.clone() }
    }

    pub fn advance(&mut self) {
        let bytes = self.source.text.as_bytes();
        let line_end =
            |at: usize| memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |i| at + i);
        let gap = |at: usize| match bytes[at..] {
            [b'\t'..=b'\r' | b' ' | 0x1a, ..] => 1,
            // A no-break space, as text pasted from a web page has.
            [0xc2, 0xa0, ..] => 2,
            [b'#', ..] => line_end(at) - at,
            _ => 0,
        };
        let mut start = self.next.end;
        while let length @ 1.. = gap(start) {
            start += length;
        }
        let mut end = bytes.len().min(start + 1);
        match bytes.get(start) {
            None | Some(b'[' | b']') => {}
            Some(b'"') => {
                while end < bytes.len() && !matches!(bytes[end], b'"' | b'\n' | b'\r') {
                    end += if matches!(bytes[end..], [b'\\', b'"' | b'\\', ..]) { 2 } else { 1 };
                }
                end += usize::from(bytes.get(end) == Some(&b'"'));
            }
            Some(_) => {
                while end < bytes.len() && !matches!(bytes[end], b'"' | b'[' | b']') && gap(end) == 0 {
                    end += 1;
                }
            }
        }
        self.next = start..end;
    }

    /// Passes the next token if it is `token`.
    pub fn accept(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.advance();
        }
        found
    }

    pub fn expected(&self, what: impl Display) -> Error {
        if self.peek().is_empty() {
            let end = self.source.text.trim_end().len();
            let place = Place { span: end..end, ..self.place() };
            return place.error(format_args!("expected {what}, but the file ends: is it truncated?"));
        }
        self.place().error(format_args!("expected {what}, found {}", quoted(self.peek())))
    }

    #[inline]
    pub fn number(&mut self) -> Result<f64> {
        let number = self.peek().parse().map_err(|_| self.expected("a number"))?;
        self.advance();
        Ok(number)
    }

    /// Finite numbers, with or without brackets around them.
    pub fn numbers<const N: usize>(&mut self) -> Result<[f64; N]> {
        let (bracketed, mut numbers) = (self.accept("["), [0.0; N]);
        for number in &mut numbers {
            if self.peek().parse().is_ok_and(|x: f64| !x.is_finite()) {
                return Err(self.expected("a finite number"));
            }
            *number = self.number()?;
        }
        if bracketed && !self.accept("]") {
            return Err(self.expected(format_args!("`]` after {N} numbers")));
        }
        Ok(numbers)
    }

    pub fn next_is_string(&self) -> bool {
        self.peek().starts_with('"')
    }

    /// Other backslashes stay, since they are those of a Windows path.
    pub fn string(&mut self) -> Result<String> {
        let inner = self.peek().strip_prefix('"').ok_or_else(|| self.expected("a string in quotes"))?;
        let inner =
            inner.strip_suffix('"').ok_or_else(|| self.place().error("the string has no closing quote"))?;
        let string = inner.replace("\\\\", "\\").replace("\\\"", "\"").replace("\\'", "'");
        self.advance();
        Ok(string)
    }
}
