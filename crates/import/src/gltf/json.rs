//! Typed access to parsed JSON, with errors that name the place, such as `meshes[2].primitives[0]`.

use std::fmt::Display;
use std::ops::DerefMut;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use louver_scene::error::{Error, Result, quoted};
use serde_json::Value;

use crate::flaws::Flaws;
use crate::text::Text;

const MOST_PLACED_ERRORS: usize = 200;

pub struct Document<'a> {
    path: &'a Path,
    root: Value,
    flaws: Mutex<Flaws>,
    /// Only the first flaw is shown, and the search for each one's place would take quadratic time.
    errors: AtomicUsize,
}

#[derive(Clone, Copy)]
pub struct Json<'a> {
    document: &'a Document<'a>,
    value: &'a Value,
}

impl<'a> Document<'a> {
    pub fn parse(path: &'a Path, bytes: &[u8]) -> Result<Self> {
        let text = Text::decode(path, bytes);
        // Some exporters pad the chunk of a GLB with zeros.
        let content = text.content.trim_end_matches('\0');
        let root = serde_json::from_str(content).map_err(|error| {
            let lines = content.split_inclusive('\n').take(error.line().saturating_sub(1));
            let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            let message = error.to_string();
            let cause = match message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause) {
                _ if error.is_eof() => "it ends early: is the file truncated?",
                "recursion limit exceeded" => "its nesting is past the limit of 127 levels",
                cause => cause,
            };
            text.error_at(at..at + 1, format_args!("the JSON is broken: {cause}"))
        })?;
        Ok(Self::new(path, root))
    }

    pub fn new(path: &'a Path, root: Value) -> Self {
        Self { path, root, flaws: Mutex::default(), errors: AtomicUsize::new(0) }
    }

    pub fn take_flaws(&self) -> Flaws {
        std::mem::take(&mut self.flaws.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn root(&'a self) -> Json<'a> {
        Json { document: self, value: &self.root }
    }
}

impl<'a> Json<'a> {
    pub fn path(self) -> &'a Path {
        self.document.path
    }

    pub fn value(self) -> &'a Value {
        self.value
    }

    pub fn root(self) -> Self {
        self.document.root()
    }

    pub fn error(self, cause: impl Display) -> Error {
        let is_early = self.document.errors.fetch_add(1, Ordering::Relaxed) < MOST_PLACED_ERRORS;
        match is_early
            .then(|| route(&self.document.root, self.value))
            .flatten()
            .filter(|route| !route.is_empty())
        {
            Some(route) => Error::input(self.path(), format_args!("{}: {cause}", &route[1..])),
            None => Error::input(self.path(), cause),
        }
    }

    pub fn must_be(self, what: impl Display) -> Error {
        self.error(format_args!("expected {what}, found {}", quoted(&self.value.to_string())))
    }

    /// `null` counts as absent.
    pub fn get(self, key: &str) -> Option<Self> {
        self.value.get(key).filter(|value| !value.is_null()).map(|value| Self { value, ..self })
    }

    pub fn require(self, key: &str) -> Result<Self> {
        self.get(key).ok_or_else(|| self.error(format_args!("the key `{key}` is missing")))
    }

    pub fn optional<T>(self, key: &str, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// For a value that the file can do without.
    pub fn unless_flawed<T>(self, key: &str, read: impl FnOnce(Self) -> Result<T>) -> Option<T> {
        read(self.get(key)?).map_err(|error| self.flaws().add(|| error)).ok()
    }

    /// Those of the whole file.
    pub fn flaws(self) -> impl DerefMut<Target = Flaws> {
        self.document.flaws.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn extension(self, name: &str) -> Option<Self> {
        self.get("extensions")?.get(name)
    }

    pub fn keys(self) -> impl Iterator<Item = &'a str> {
        self.value.as_object().into_iter().flat_map(|object| object.keys().map(String::as_str))
    }

    /// The items of the list under `key`; none if it is absent.
    pub fn list(self, key: &str) -> Result<impl ExactSizeIterator<Item = Self> + use<'a>> {
        let items = self.optional(key, |list| list.value.as_array().ok_or_else(|| list.must_be("a list")))?;
        Ok(items.map_or(&[][..], Vec::as_slice).iter().map(move |value| Self { value, ..self }))
    }

    /// Follows this index into the list `key` of `owner`.
    pub fn index_into(self, owner: Self, key: &str) -> Result<(usize, Self)> {
        let items = owner.value.get(key).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let index = self.whole()?;
        let item = items.get(index).map(|value| Self { value, ..self }).ok_or_else(|| {
            self.error(format_args!("it refers to item {index} of `{key}`, which has {}", items.len()))
        })?;
        if item.value.is_object() { Ok((index, item)) } else { Err(item.must_be("an object")) }
    }

    /// Follows this index into one of the file's top-level lists.
    pub fn follow(self, key: &str) -> Result<(usize, Self)> {
        self.index_into(self.root(), key)
    }

    pub fn string(self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.must_be("a string"))
    }

    /// Empty if it has none.
    pub fn name(self) -> &'a str {
        self.value.get("name").and_then(Value::as_str).unwrap_or_default()
    }

    pub fn number(self) -> Result<f64> {
        self.value.as_f64().ok_or_else(|| self.must_be("a number"))
    }

    /// The specification lets whole numbers be written as `3.0` or `3e0`.
    pub fn whole(self) -> Result<usize> {
        let number = self.value.as_f64().filter(|x| x.fract() == 0.0 && (0.0..=2f64.powi(48)).contains(x));
        number.map(|number| number as usize).ok_or_else(|| self.must_be("a whole number from 0 to 2^48"))
    }

    pub fn whole_or(self, key: &str, default: usize) -> Result<usize> {
        self.get(key).map_or(Ok(default), Self::whole)
    }

    pub fn number_or(self, key: &str, default: f64) -> f64 {
        self.unless_flawed(key, Self::number).unwrap_or(default)
    }

    /// JavaScript writes NaN as `null`.
    pub fn numbers_or<const N: usize>(self, key: &str, default: [f64; N]) -> [f64; N] {
        let read = |list: Self| {
            let numbers = list
                .value
                .as_array()
                .and_then(|items| items.iter().map(Value::as_f64).collect::<Option<Vec<_>>>());
            numbers
                .and_then(|numbers| numbers.try_into().ok())
                .ok_or_else(|| list.must_be(format_args!("a list of {N} numbers")))
        };
        self.unless_flawed(key, read).unwrap_or(default)
    }

    pub fn flag_or(self, key: &str, default: bool) -> bool {
        let read = |flag: Self| flag.value.as_bool().ok_or_else(|| flag.must_be("`true` or `false`"));
        self.unless_flawed(key, read).unwrap_or(default)
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.string()?;
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| quoted(name)).collect();
            self.must_be(format_args!("one of {}", names.join(", ")))
        })
    }
}

/// Searching for the place only when an error needs it keeps a [`Json`] two pointers wide.
fn route(from: &Value, to: &Value) -> Option<String> {
    match from {
        _ if std::ptr::eq(from, to) => Some(String::new()),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(i, item)| Some(format!("[{i}]{}", route(item, to)?)))
        }
        Value::Object(entries) => {
            entries.iter().find_map(|(key, item)| Some(format!(".{key}{}", route(item, to)?)))
        }
        _ => None,
    }
}
