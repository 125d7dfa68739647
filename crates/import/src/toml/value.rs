//! Typed access to a parsed TOML value, with errors that show the line and suggest the nearest word.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use ::toml::Spanned;
use ::toml::de::DeValue;
use glam::{DVec3, Vec3};
use louver_scene::error::{Error, Result, quoted};

use super::keys;
use super::table::Table;
use crate::resolver::{Kind, Resolver};
use crate::text::Text;

#[derive(Clone, Copy)]
pub struct Value<'a> {
    text: &'a Text<'a>,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    pub fn new(text: &'a Text<'a>, key: &'a str, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { text, key, value }
    }

    pub fn error(self, cause: impl Display) -> Error {
        self.text.error_at(self.value.span(), cause)
    }

    pub fn must_be(self, what: impl Display) -> Error {
        self.error(format_args!("{} must be {what}", quoted(self.key)))
    }

    /// For a value that may take other forms: an error counts the lines before it, which is slow.
    pub fn as_table(self) -> Option<Table<'a>> {
        Some(Table::new(self.text, self.value.get_ref().as_table()?, self.value.span()))
    }

    pub fn table(self) -> Result<Table<'a>> {
        self.as_table().ok_or_else(|| self.must_be("a table"))
    }

    fn items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        Some(self.value.get_ref().as_array()?.iter().map(move |value| Self { value, ..self }))
    }

    pub fn tables(self) -> Result<Vec<Table<'a>>> {
        let wrong = || self.must_be(format_args!("a list of tables, such as `[[{}]]` sections", self.key));
        self.items().ok_or_else(wrong)?.map(Self::table).collect()
    }

    pub fn list<T>(self, of: &str, read: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        self.items().ok_or_else(|| self.must_be(format_args!("a list of {of}")))?.map(read).collect()
    }

    pub fn array<T, const N: usize>(self, of: &str, read: impl Fn(Self) -> Result<T>) -> Result<[T; N]> {
        let wrong = || self.must_be(format_args!("a list of {N} {of}"));
        let items = self.items().filter(|items| items.len() == N).ok_or_else(wrong)?;
        items.map(read).collect::<Result<Vec<T>>>()?.try_into().map_err(|_| wrong())
    }

    pub fn as_string(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn string(self) -> Result<&'a str> {
        self.as_string().ok_or_else(|| self.must_be("a string in quotes"))
    }

    /// The scene file.
    pub fn file(self) -> &'a Path {
        self.text.path
    }

    /// The file that it names, relative to the scene file.
    pub fn find(self, resolver: &Resolver, kind: Kind) -> Result<PathBuf> {
        let name = self.string()?;
        resolver.find(self.file(), name, kind).map_err(|missing| {
            let path = self.file().with_file_name(name.replace('\\', "/"));
            match path.metadata().err().filter(|_| !missing.is_out_of_reach()) {
                Some(cause) => self.error(format_args!("cannot read {}: {cause}", path.display())),
                None => self.error(format_args!("cannot find {missing}")),
            }
        })
    }

    pub fn boolean(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.must_be("`true` or `false`"))
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.string()?;
        let found = choices.iter().find(|(name, _)| *name == word).map(|&(_, choice)| choice);
        found.ok_or_else(|| self.unknown(choices.iter().map(|&(name, _)| name)))
    }

    /// The error for a string that is none of `known`.
    pub fn unknown<'k>(self, known: impl Iterator<Item = &'k str>) -> Error {
        let word = self.as_string().unwrap_or_default();
        self.error(format_args!(
            "unknown {} {}; {}",
            self.key,
            quoted(word),
            suggest(word, &known.collect::<Vec<_>>())
        ))
    }

    fn as_integer(self) -> Option<i128> {
        let integer = self.value.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    fn as_number(self) -> Option<f64> {
        let float = || self.value.get_ref().as_float()?.as_str().parse().ok();
        self.as_integer().map(|integer| integer as f64).or_else(float)
    }

    pub fn integer<T: TryFrom<i128> + PartialOrd + Display>(self, range: RangeInclusive<T>) -> Result<T> {
        let whole_float =
            || self.as_number().filter(|number| number.fract() == 0.0).map(|number| number as i128);
        let integer = self.as_integer().or_else(whole_float).and_then(|integer| T::try_from(integer).ok());
        (integer.filter(|integer| range.contains(integer))).ok_or_else(|| {
            self.must_be(format_args!(
                "a whole number within the limit of {} to {}",
                range.start(),
                range.end()
            ))
        })
    }

    pub fn number(self, range: RangeInclusive<f64>) -> Result<f64> {
        let short = |limit: f64| {
            if limit.abs() >= 1e6 || (limit != 0.0 && limit.abs() < 1e-3) {
                format!("{limit:e}")
            } else {
                limit.to_string()
            }
        };
        match self.as_number() {
            Some(number) if range.contains(&number) => Ok(number),
            Some(_) => Err(self.must_be(format_args!(
                "within the limit of {} to {}",
                short(*range.start()),
                short(*range.end())
            ))),
            None => Err(self.must_be("a number")),
        }
    }

    pub fn coordinate(self) -> Result<f64> {
        self.number(keys::COORDINATE)
    }

    pub fn length(self) -> Result<f64> {
        self.number(keys::LENGTH)
    }

    pub fn amount(self) -> Result<f32> {
        Ok(self.number(keys::AMOUNT)? as f32)
    }

    pub fn fraction(self) -> Result<f32> {
        Ok(self.number(keys::FRACTION)? as f32)
    }

    /// From degrees to radians.
    pub fn angle(self) -> Result<f64> {
        Ok((self.coordinate()? % 360.0).to_radians())
    }

    /// Two values, or one that stands for both.
    pub fn pair<T: Copy>(self, of: &str, read: impl Fn(Self) -> Result<T>) -> Result<[T; 2]> {
        if self.items().is_some() { self.array(of, read) } else { read(self).map(|value| [value; 2]) }
    }

    pub fn point(self) -> Result<DVec3> {
        self.array("numbers", Self::coordinate).map(DVec3::from)
    }

    pub fn direction(self) -> Result<DVec3> {
        Some(self.point()?)
            .filter(|vector| vector.try_normalize().is_some())
            .ok_or_else(|| self.must_be("a direction, not zero"))
    }

    /// Three numbers, or one that stands for all three.
    pub fn triple(self, range: RangeInclusive<f64>) -> Result<DVec3> {
        match self.as_number() {
            Some(_) => self.number(range).map(DVec3::splat),
            None => self.array("numbers, or one number", |item| item.number(range.clone())).map(DVec3::from),
        }
    }

    pub fn color(self) -> Result<Vec3> {
        Ok(self.triple(keys::AMOUNT)?.as_vec3())
    }

    /// A colour that cannot add light.
    pub fn share(self) -> Result<Vec3> {
        Ok(self.triple(keys::FRACTION)?.as_vec3())
    }
}

pub fn suggest(word: &str, known: &[&str]) -> String {
    let word: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    let likeness = |name: &str| {
        strsim::jaro_winkler(&word, &name.chars().take(64).flat_map(char::to_lowercase).collect::<String>())
    };
    let nearest = known.iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, name)) if likeness >= 0.75 => format!("did you mean {}?", quoted(name)),
        Some(_) => format!(
            "expected one of {}",
            known.iter().take(20).map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
        ),
        None => "none is defined".into(),
    }
}
