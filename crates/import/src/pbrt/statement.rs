//! A directive with its list of parameters, such as `Shape "sphere" "float radius" 2`.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use glam::DVec3;
use louver_scene::error::{Error, Result, quoted};
use louver_scene::scene::limits;

use super::source::{Place, Tokens};

const TYPES: [&str; 18] = [
    "integer",
    "float",
    "point2",
    "vector2",
    "point3",
    "vector3",
    "normal3",
    "point",
    "vector",
    "normal",
    "rgb",
    "color",
    "xyz",
    "blackbody",
    "spectrum",
    "bool",
    "string",
    "texture",
];

pub struct Statement {
    /// That of the directive.
    pub place: Place,
    /// The string before the parameters.
    pub kind: String,
    /// Of two with one name, the first counts.
    pub parameters: Vec<Rc<Parameter>>,
    /// Statements are numbered in the order in which they are read.
    pub serial: usize,
}

pub struct Parameter {
    pub place: Place,
    pub kind: String,
    pub name: String,
    pub numbers: Vec<f64>,
    pub strings: Vec<String>,
    pub is_used: Cell<bool>,
}

impl Parameter {
    pub fn read(tokens: &mut Tokens) -> Result<Self> {
        let (place, declaration) = (tokens.place(), tokens.string()?);
        let [kind, name] = declaration.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(
                place.error("expected the type and the name of a parameter, such as \"float radius\"")
            );
        };
        if !TYPES.contains(&kind) {
            return Err(place.error(format_args!("{} is not a type of parameter", quoted(kind))));
        }
        let (mut numbers, mut strings, bracketed) = (Vec::new(), Vec::new(), tokens.accept("["));
        while !(bracketed && tokens.accept("]")) {
            match kind {
                "bool" => {
                    let value =
                        ["false", "true"].iter().position(|&word| tokens.peek().trim_matches('"') == word);
                    numbers.push(value.ok_or_else(|| tokens.expected("`true` or `false`"))? as f64);
                    tokens.advance();
                }
                "string" | "texture" => strings.push(tokens.string()?),
                "spectrum" if tokens.next_is_string() => strings.push(tokens.string()?),
                _ => numbers.push(tokens.number()?),
            }
            if !bracketed {
                break;
            }
        }
        Ok(Self { place, kind: kind.into(), name: name.into(), numbers, strings, is_used: Cell::new(false) })
    }

    pub fn must_be(&self, what: impl std::fmt::Display) -> Error {
        self.place.error(format_args!("{} must be {what}", quoted(&self.name)))
    }

    /// Exactly `N` numbers within `range`.
    pub fn exactly<const N: usize>(&self, range: RangeInclusive<f64>) -> Result<[f64; N]> {
        let count = if N == 1 { "one number".into() } else { format!("{N} numbers") };
        let numbers = <[f64; N]>::try_from(&self.numbers[..]).map_err(|_| self.must_be(count))?;
        if !numbers.iter().all(|number| range.contains(number)) {
            return Err(self.must_be(format_args!(
                "within the limit of {:?} to {:?}",
                range.start(),
                range.end()
            )));
        }
        Ok(numbers)
    }

    /// Any number of groups of `N` numbers.
    pub fn groups<const N: usize>(&self) -> Result<&[[f64; N]]> {
        match self.numbers.as_chunks() {
            (groups, []) if self.strings.is_empty() => Ok(groups),
            _ => Err(self.must_be(format_args!("a list of numbers in groups of {N}"))),
        }
    }

    pub fn string(&self) -> Result<&str> {
        match &self.strings[..] {
            [string] => Ok(string),
            _ => Err(self.must_be("one string")),
        }
    }
}

pub const ANY: RangeInclusive<f64> = -limits::COORDINATE..=limits::COORDINATE;

impl Statement {
    /// Also notes that the parameter has been taken into account.
    pub fn get(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name).map(|parameter| {
            parameter.is_used.set(true);
            &**parameter
        })
    }

    pub fn require(&self, name: &str) -> Result<&Parameter> {
        self.get(name).ok_or_else(|| self.place.error(format_args!("the parameter `{name}` is missing")))
    }

    /// For parameters that do not change the picture.
    pub fn pass_over(&self, names: &[&str]) {
        names.iter().for_each(|name| _ = self.get(name));
    }

    /// For a statement that already has a warning of its own.
    pub fn pass_over_all(&self) {
        self.parameters.iter().for_each(|parameter| parameter.is_used.set(true));
    }

    pub fn number_in(&self, name: &str, range: RangeInclusive<f64>, default: f64) -> Result<f64> {
        self.get(name).map_or(Ok(default), |parameter| Ok(parameter.exactly::<1>(range)?[0]))
    }

    pub fn number(&self, name: &str, default: f64) -> Result<f64> {
        self.number_in(name, ANY, default)
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.number(name, default.into())? != 0.0)
    }

    pub fn point(&self, name: &str, default: DVec3) -> Result<DVec3> {
        self.get(name).map_or(Ok(default), |parameter| parameter.exactly(ANY).map(DVec3::from))
    }

    pub fn string(&self, name: &str) -> Result<Option<&str>> {
        Ok(self.get(name).map(Parameter::string).transpose()?.filter(|string| !string.is_empty()))
    }
}
