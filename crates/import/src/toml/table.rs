//! The keys of a parsed TOML table.

use std::fmt::Display;
use std::ops::Range;

use ::toml::de::DeTable;
use louver_scene::error::{Error, Result, quoted};

use super::schema::{Key, Kinds, words};
use super::value::{Value, suggest};
use crate::text::Text;

#[derive(Clone)]
pub struct Table<'a> {
    text: &'a Text<'a>,
    entries: &'a DeTable<'a>,
    span: Range<usize>,
}

impl<'a> Table<'a> {
    pub fn new(text: &'a Text<'a>, entries: &'a DeTable<'a>, span: Range<usize>) -> Self {
        Self { text, entries, span }
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.text.error_at(self.span.clone(), cause)
    }

    /// Refuses any key that is in none of `groups`.
    pub fn allow(&self, groups: &[&[Key]]) -> Result<()> {
        self.allow_names(&groups.iter().copied().flatten().map(|key| key.name).collect::<Vec<_>>())
    }

    pub fn allow_names(&self, keys: &[&str]) -> Result<()> {
        let unknown = self.entries.keys().find(|key| !keys.contains(&key.get_ref().as_ref()));
        unknown.map_or(Ok(()), |key| {
            let (name, hint) = (quoted(key.get_ref()), suggest(key.get_ref(), keys));
            Err(self.text.error_at(key.span(), format_args!("unknown key {name}; {hint}")))
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Value<'a>)> + use<'a> {
        let text = self.text;
        self.entries
            .iter()
            .map(move |(key, value)| (key.get_ref().as_ref(), Value::new(text, key.get_ref(), value)))
    }

    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        self.entries().find_map(|(name, value)| (name == key).then_some(value))
    }

    pub fn require(&self, key: &str) -> Result<Value<'a>> {
        self.get(key).ok_or_else(|| self.error(format_args!("the key `{key}` is missing")))
    }

    pub fn optional<T>(&self, key: &str, read: impl FnOnce(Value<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Overwrites `target` if the key is present.
    pub fn set<T>(&self, key: &str, target: &mut T, read: impl FnOnce(Value<'a>) -> Result<T>) -> Result<()> {
        self.get(key).map_or(Ok(()), |value| read(value).map(|value| *target = value))
    }

    /// The `type` of this table, whose keys must be those of that type.
    pub fn kind(&self, kinds: &Kinds, default: Option<&'static str>) -> Result<&'static str> {
        let names: Vec<_> = kinds.own.iter().map(|&(kind, _)| (kind, kind)).collect();
        let kind = self.optional("type", |value| value.choice(&names))?.or(default);
        // A misspelt `type` is better reported as that than as missing.
        self.allow_names(
            &["type"].into_iter().chain(kinds.keys(kind).map(|key| key.name)).collect::<Vec<_>>(),
        )?;
        kind.ok_or_else(|| {
            self.error(format_args!("the key `type` is missing; {}", suggest("", &words(&names))))
        })
    }
}
