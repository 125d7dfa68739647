//! Errors and warnings, with their place in a file.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// The result of anything in louver that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or an argument is wrong.
    Usage,
    /// A file is missing, broken or past a limit.
    Input,
    /// The machine cannot do what was asked.
    Device,
    /// A result could not be written.
    Output,
}

/// A failure. Its text names the file, the place and the cause.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// For a program of your own. Control characters in the message are replaced.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: printable(&message.to_string()) }
    }

    /// From the text of another error, which is printable already and may have several lines.
    pub fn verbatim(kind: ErrorKind, message: String) -> Self {
        Self { kind, message }
    }

    /// A setting or an argument is wrong.
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// `file` is missing, broken or past a limit.
    pub fn input(file: &Path, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Input, format_args!("{}: {cause}", file.display()))
    }

    /// `file` could not be written.
    pub fn output(file: &Path, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Output, format_args!("cannot write {}: {cause}", file.display()))
    }

    /// Bad input at the bytes `span` of `text`, shown with its line.
    #[doc(hidden)]
    pub fn at(file: &Path, text: &str, span: Range<usize>, cause: impl fmt::Display) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind(['\n', '\r']).map_or(0, |i| i + 1);
        let line_end = text[start..].find(['\n', '\r']).map_or(text.len(), |i| start + i);
        let (line, column) = (line_number(text, start), text[line_start..start].chars().count() + 1);
        let mut error =
            Self::new(ErrorKind::Input, format_args!("{}:{line}:{column}: {cause}", file.display()));

        // A garbled file can be one enormous line.
        let from = text.floor_char_boundary(line_start.max(start.saturating_sub(80)));
        let to = text.floor_char_boundary(line_end.min(start + 120));
        let end = text.floor_char_boundary(span.end.clamp(start, to));
        let [before, marked, after] = [from..start, start..end, end..to].map(|part| printable(&text[part]));
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source(format!("{before}{marked}{after}")).line_start(line).annotation(mark);
        let report = [Level::ERROR.no_name().primary_title(&error.message).element(snippet)];
        error.message = Renderer::plain().render(&report);
        error
    }

    #[doc(hidden)]
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Without the name of `file` before it.
    #[doc(hidden)]
    pub fn cause_in(&self, file: &Path) -> &str {
        self.message.strip_prefix(&Self::input(file, "").message).unwrap_or(&self.message)
    }

    /// Without the lines that show its place.
    #[doc(hidden)]
    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// Adds a line that says how the failing file was reached.
    pub fn note(mut self, note: impl fmt::Display) -> Self {
        self.message = format!("{}\n  {}", self.message, printable(&note.to_string()));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `fn main() -> Result` prints the debug form, which should be readable too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// What was dropped or substituted, each thing said once.
#[derive(Clone, Debug, Default)]
pub struct Warnings(Vec<String>);

impl Warnings {
    pub const MOST: usize = 100;

    pub fn add(&mut self, message: impl fmt::Display) {
        if self.0.len() < Self::MOST {
            let message = printable(&message.to_string());
            if !self.0.contains(&message) {
                self.0.push(message);
            }
        } else if self.0.len() == Self::MOST {
            self.0.push(format!("further warnings are left out after the first {}", Self::MOST));
        }
    }

    pub fn as_slice(&self) -> &[String] {
        &self.0
    }
}

/// The line, counted from 1, that holds byte `offset`. Lines end in LF, CRLF or CR.
pub fn line_number(text: &str, offset: usize) -> usize {
    let bytes = text.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', &bytes[..offset]);
    1 + ends.filter(|&i| bytes[i] == b'\n' || bytes.get(i + 1) != Some(&b'\n')).count()
}

/// Replaces control characters, so that text from a file cannot drive the terminal or break XML.
pub fn printable(text: &str) -> String {
    let replace = |c: char| match c {
        '\t' | '\n' => ' ',
        c if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(replace).collect()
}

/// A word from a file in backticks, cut short if it is long.
pub fn quoted(word: &str) -> String {
    match word.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &word[..end]),
        None => format!("`{word}`"),
    }
}
