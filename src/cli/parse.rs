//! The values of flags.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use glam::DVec3;

use crate::picture::Format;
use crate::scene::{Region, Settings, limits};
use crate::simd::Simd;

type Parsed<T> = Result<T, String>;

fn list<T: FromStr, const N: usize>(text: &str, separators: &[char], form: &str) -> Parsed<[T; N]> {
    let items: Option<Vec<T>> = text.split(separators).map(|item| item.trim().parse().ok()).collect();
    items.and_then(|items| items.try_into().ok()).ok_or_else(|| format!("expected {form}"))
}

pub fn size(text: &str) -> Parsed<[u32; 2]> {
    let sides: [u64; 2] = list(text, &['x', 'X', '×'], "WIDTHxHEIGHT, such as 1280x720")?;
    let size = sides.map(|side| side.try_into().unwrap_or(u32::MAX));
    Settings::check_size(size).map(|()| size)
}

pub fn region(text: &str) -> Parsed<Region> {
    list(text, &[','], "X,Y,WIDTH,HEIGHT in pixels").map(|[x, y, width, height]| Region {
        x,
        y,
        width,
        height,
    })
}

pub fn vector(text: &str) -> Parsed<DVec3> {
    let values: [f64; 3] = list(text, &[','], "three numbers, X,Y,Z")?;
    values
        .into_iter()
        .try_for_each(|value| within(value, &(-limits::COORDINATE..=limits::COORDINATE)).map(drop))?;
    Ok(values.into())
}

pub fn color(text: &str) -> Parsed<[f32; 3]> {
    list(text, &[','], "three numbers, R,G,B")
}

pub fn number(range: RangeInclusive<f64>) -> impl Fn(&str) -> Parsed<f64> + Clone {
    move |text| within(text.parse().map_err(|_| "expected a number")?, &range)
}

fn within(value: f64, range: &RangeInclusive<f64>) -> Parsed<f64> {
    if range.contains(&value) {
        Ok(value)
    } else {
        Err(format!("outside the limit of {} to {}", range.start(), range.end()))
    }
}

pub fn picture_path() -> impl TypedValueParser<Value = PathBuf> {
    clap::builder::PathBufValueParser::new().try_map(|path| Format::of(&path).map(|_| path))
}

/// `auto` is the widest that the machine has.
pub fn simd() -> impl TypedValueParser<Value = Simd> {
    let names = PossibleValuesParser::new(["auto"].into_iter().chain(Simd::ALL.map(Simd::name)));
    names.map(|name| Simd::ALL.into_iter().find(|simd| simd.name() == name).unwrap_or_else(Simd::best))
}
