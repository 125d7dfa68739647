//! The values of arguments.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use louver::{Settings, limits};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::arrays::Array;
use crate::cli::parse;
use crate::error::{Blame, Checked};

pub type Value<'a, 'py> = &'a Bound<'py, PyAny>;

pub const IDENTITY: [[f64; 4]; 3] = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

pub fn type_of(value: Value) -> String {
    value.get_type().name().map_or("an object".into(), |name| name.to_string())
}

fn unexpected(expected: &str, value: Value) -> String {
    format!("expected {expected}, not {}", type_of(value))
}

/// Calls `read` for each of `keywords` that is not `None`.
pub fn for_each(keywords: &Bound<PyDict>, mut read: impl FnMut(&str, Value) -> Checked<()>) -> PyResult<()> {
    for (key, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
        let key = key.str()?;
        let key = key.to_cow()?;
        read(&key, &value).blame(&key)?;
    }
    Ok(())
}

pub fn optional<T>(value: Value, read: impl FnOnce(Value) -> Checked<T>) -> Checked<Option<T>> {
    (!value.is_none()).then(|| read(value)).transpose()
}

pub fn text(value: Value) -> Option<String> {
    value.cast::<PyString>().ok().map(|text| text.to_string_lossy().into())
}

pub fn name(value: Value) -> Checked<String> {
    text(value).ok_or_else(|| unexpected("a string", value))
}

pub fn path(value: Value) -> Checked<PathBuf> {
    value.extract().map_err(|_| unexpected("a path", value))
}

pub fn flag(value: Value) -> Checked<bool> {
    value.extract().map_err(|_| unexpected("True or False", value))
}

pub fn float(value: Value) -> Checked<f64> {
    value.extract().map_err(|_| unexpected("a number", value))
}

fn within<T: PartialOrd + std::fmt::Display>(number: T, range: RangeInclusive<T>) -> Checked<T> {
    match range.contains(&number) {
        true => Ok(number),
        false => Err(format!("{number} is outside the limit of {} to {}", range.start(), range.end())),
    }
}

pub fn number(value: Value, range: RangeInclusive<f64>) -> Checked<f64> {
    within(float(value)?, range)
}

/// Above 0, and at most `most`.
pub fn positive(value: Value, most: f64) -> Checked<f64> {
    match float(value)? {
        number if number > 0.0 && number <= most => Ok(number),
        number => Err(format!("it must be above 0 and at most {most}, not {number}")),
    }
}

pub fn fov(value: Value) -> Checked<f64> {
    match float(value)? {
        degrees if degrees > 0.0 && degrees < 180.0 => Ok(degrees),
        degrees => Err(format!("it must be between 0 and 180 degrees, not {degrees}")),
    }
}

pub fn seconds(value: Value) -> Checked<f64> {
    number(value, -limits::SECONDS..=limits::SECONDS)
}

pub fn integer(value: Value, range: RangeInclusive<u64>) -> Checked<u64> {
    let number: i128 = value.extract().map_err(|_| unexpected("an integer", value))?;
    within(number, i128::from(*range.start())..=i128::from(*range.end())).map(|number| number as u64)
}

pub fn count(value: Value, range: RangeInclusive<u32>) -> Checked<u32> {
    integer(value, u64::from(*range.start())..=u64::from(*range.end())).map(|number| number as u32)
}

pub fn choice<T: Copy>(value: Value, names: &[(&str, T)]) -> Checked<T> {
    let given = text(value);
    names.iter().find(|(name, _)| Some(*name) == given.as_deref()).map(|&(_, chosen)| chosen).ok_or_else(
        || {
            let names: Vec<_> = names.iter().map(|(name, _)| format!("{name:?}")).collect();
            format!(
                "expected one of {}, not {}",
                names.join(", "),
                given.map_or(type_of(value), |given| format!("{given:?}"))
            )
        },
    )
}

/// A width and a height, or one side of a square.
pub fn size(value: Value) -> Checked<[u32; 2]> {
    let size = match value.extract::<[u32; 2]>() {
        Ok(size) => size,
        Err(_) => {
            [value.extract().map_err(|_| "expected (width, height) or one side, as positive integers")?; 2]
        }
    };
    Settings::check_size(size).map(|()| size)
}

pub fn numbers<const N: usize>(value: Value) -> Checked<[f64; N]> {
    let array = Array::of(value)?;
    match array.rows(&[], true).filter(|_| array.shape() == [N]) {
        Some(row) => Ok(row.get(0)),
        None => array.misfit(&format!("({N},)")),
    }
}

pub fn point(value: Value) -> Checked<[f64; 3]> {
    let point = numbers(value)?;
    point
        .iter()
        .try_for_each(|&x| within(x, -limits::COORDINATE..=limits::COORDINATE).map(drop))
        .map(|()| point)
}

/// A vector, or an axis such as "z" or "-y".
pub fn direction(value: Value) -> Checked<[f64; 3]> {
    let vector = text(value).map_or_else(|| point(value), |axis| parse::direction(&axis))?;
    if vector == [0.0; 3] { Err("it is zero".into()) } else { Ok(vector) }
}

/// Three linear values, one for all three, or a name or "#RRGGBB".
pub fn color(value: Value) -> Checked<[f32; 3]> {
    let color = match text(value) {
        Some(text) => parse::color(&text)?,
        None if Array::of(value)?.shape().is_empty() => [float(value)? as f32; 3],
        None => numbers(value)?.map(|channel| channel as f32),
    };
    color.iter().try_for_each(|&x| within(x.into(), 0.0..=limits::BRIGHTNESS).map(drop)).map(|()| color)
}

/// The first three rows of an affine matrix, for column vectors.
pub fn transform(value: Value) -> Checked<[[f64; 4]; 3]> {
    let array = Array::of(value)?;
    if !matches!(array.shape(), [3 | 4, 4]) {
        return array.misfit("(4, 4) or (3, 4)");
    }
    let rows = array.table(4, |row: [f64; 4]| row)?;
    if !rows.as_flattened().iter().all(|number| number.is_finite()) {
        return Err("it is not finite".into());
    }
    match rows.get(3) {
        Some(last)
            if last.iter().zip([0.0, 0.0, 0.0, 1.0]).any(|(own, affine)| (own - affine).abs() > 1e-5) =>
        {
            Err(format!("its last row must be 0, 0, 0, 1, not {last:?}; it may be transposed"))
        }
        _ => Ok([rows[0], rows[1], rows[2]]),
    }
}
