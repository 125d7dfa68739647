//! The values of flags.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use louver::picture::{Format, srgb_to_linear};
use louver::{Region, Settings, ShapeOverrides, Simd, files, limits};

type Parsed<T> = Result<T, String>;

fn list<T: FromStr, const N: usize>(text: &str, separators: &[char], form: &str) -> Parsed<[T; N]> {
    let items: Option<Vec<T>> = text.split(separators).map(|item| item.trim().parse().ok()).collect();
    items.and_then(|items| items.try_into().ok()).ok_or_else(|| format!("expected {form}"))
}

pub fn size(text: &str) -> Parsed<[u32; 2]> {
    let square = text.trim().parse().map(|side| [side; 2]);
    let sides: [u64; 2] = square
        .or_else(|_| list(text, &['x', 'X', '×', ','], "WIDTHxHEIGHT, such as 1280x720, or one side"))?;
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

pub fn vector(text: &str) -> Parsed<[f64; 3]> {
    let values: [f64; 3] = list(text, &[','], "three numbers, X,Y,Z")?;
    values
        .into_iter()
        .try_for_each(|value| within(value, &(-limits::COORDINATE..=limits::COORDINATE)).map(drop))?;
    Ok(values)
}

pub fn plane(text: &str) -> Parsed<[f64; 4]> {
    match list(text, &[','], "four numbers, NX,NY,NZ,D")? {
        [0.0, 0.0, 0.0, _] => Err("the normal is zero".into()),
        values => values
            .iter()
            .try_for_each(|&value| within(value, &(-limits::COORDINATE..=limits::COORDINATE)).map(drop))
            .map(|()| values),
    }
}

/// `clay`, or a colour.
pub fn material(text: &str) -> Parsed<[f32; 3]> {
    if text == "clay" {
        return Ok(ShapeOverrides::CLAY);
    }
    let color = color(text).map_err(|cause| format!("{cause}, or `clay`"))?;
    color.iter().try_for_each(|&value| within(value.into(), &(0.0..=1.0)).map(drop)).map(|()| color)
}

/// An axis, such as `z` or `-y`, or a vector.
pub fn direction(text: &str) -> Parsed<[f64; 3]> {
    let (sign, name) =
        text.strip_prefix('-').map_or((1.0, text.trim_start_matches('+')), |name| (-1.0, name));
    match ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(name)) {
        Some(axis) => Ok([0, 1, 2].map(|own| if own == axis { sign } else { 0.0 })),
        None => vector(text).map_err(|cause| format!("{cause}, or an axis such as z or -y")),
    }
}

/// As CSS has them.
const COLOR_NAMES: [(&str, u32); 16] = [
    ("black", 0x000000),
    ("blue", 0x0000ff),
    ("brown", 0xa52a2a),
    ("cyan", 0x00ffff),
    ("gray", 0x808080),
    ("green", 0x008000),
    ("grey", 0x808080),
    ("magenta", 0xff00ff),
    ("navy", 0x000080),
    ("orange", 0xffa500),
    ("pink", 0xffc0cb),
    ("purple", 0x800080),
    ("red", 0xff0000),
    ("silver", 0xc0c0c0),
    ("white", 0xffffff),
    ("yellow", 0xffff00),
];

/// Linear. Names and hexadecimal levels are sRGB.
pub fn color(text: &str) -> Parsed<[f32; 3]> {
    let named =
        COLOR_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, levels)| levels);
    let digits = text.strip_prefix('#').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let digits = digits.map(|digits| {
        if digits.len() == 3 {
            digits.chars().flat_map(|digit| [digit; 2]).collect()
        } else {
            digits.to_owned()
        }
    });
    match named.or(digits
        .filter(|digits| digits.len() == 6)
        .and_then(|digits| u32::from_str_radix(&digits, 16).ok()))
    {
        Some(levels) => {
            Ok([16, 8, 0].map(|shift| srgb_to_linear(f64::from(levels >> shift & 255) / 255.0) as f32))
        }
        None => list(text, &[','], "three numbers, R,G,B, or #RRGGBB, or a name such as white"),
    }
}

pub fn number(range: RangeInclusive<f64>) -> impl Fn(&str) -> Parsed<f64> + Clone {
    move |text| within(text.parse().map_err(|_| "expected a number")?, &range)
}

pub fn seconds(text: &str) -> Parsed<Duration> {
    number(1e-3..=limits::SECONDS)(text).map(Duration::from_secs_f64)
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

pub fn folder() -> impl TypedValueParser<Value = PathBuf> {
    let check = |path: PathBuf| if path.exists() { Ok(path) } else { Err("there is no such folder") };
    clap::builder::PathBufValueParser::new().try_map(check)
}

/// `auto` is the widest that the machine has.
pub fn simd() -> impl TypedValueParser<Value = Simd> {
    let names = PossibleValuesParser::new(["auto"].into_iter().chain(Simd::ALL.map(Simd::name)));
    names.map(|name| Simd::ALL.into_iter().find(|simd| simd.name() == name).unwrap_or_else(Simd::best))
}

pub fn choice<T: Copy + Send + Sync>(
    names: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let value_of = |chosen: String| names.iter().find(|(name, _)| *name == chosen).map(|&(_, value)| value);
    PossibleValuesParser::new(names.iter().map(|&(name, _)| name))
        .try_map(move |chosen| value_of(chosen).ok_or("not one of the choices"))
}

pub fn path_ending_in(extensions: &'static [&str]) -> impl TypedValueParser<Value = PathBuf> {
    clap::builder::PathBufValueParser::new().try_map(|path| {
        match extensions.contains(&files::extension(&path).as_str()) {
            true => Ok(path),
            false => Err(format!("the name must end in .{}", extensions.join(" or ."))),
        }
    })
}

/// Or the renderer's own choice.
#[derive(Clone, Copy)]
pub struct BandHeight(pub Option<u32>);

pub fn band_height(text: &str) -> Parsed<BandHeight> {
    match text.trim().parse() {
        Ok(rows @ 1..) => Ok(BandHeight(Some(rows))),
        _ if text == "auto" => Ok(BandHeight(None)),
        _ => Err("expected `auto` or at least one row".into()),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Counts(pub Vec<usize>);

/// 1, 2, 4 and so on, ending with `last`.
pub fn doubling_up_to(last: usize) -> Counts {
    Counts((0..).map(|power| 1 << power).take_while(|&count| count < last).chain([last]).collect())
}

/// One number means doubling up to it; `8,` means just 8. An ellipsis continues the steps before it.
pub fn thread_counts(text: &str) -> Parsed<Counts> {
    let count = |item: &str| {
        let count = item.trim().parse().ok().filter(|count| (1..=limits::THREADS).contains(count));
        count.ok_or_else(|| {
            format!("`{item}` is not a number of threads within the limit of 1 to {}", limits::THREADS)
        })
    };
    if !text.contains(',') {
        return count(text).map(doubling_up_to);
    }
    let (mut counts, mut items) = (Vec::new(), text.split_terminator(',').peekable());
    while let Some(item) = items.next() {
        if !matches!(item.trim(), "..." | "…") {
            counts.push(count(item)?);
            continue;
        }
        let end = count(items.peek().ok_or("an ellipsis needs a number after it")?)?;
        let (factor, step) = match counts[..] {
            [.., a, b, c] if a < b && b + b == a + c => (1, c - b),
            [.., b, c] if b < c && c.is_multiple_of(b) => (c / b, 0),
            [.., b, c] if b < c => (1, c - b),
            _ => return Err("an ellipsis needs two rising numbers before it".into()),
        };
        let following = std::iter::successors(counts.last().copied(), |count| Some(count * factor + step));
        counts.extend(following.skip(1).take_while(|&count| count < end));
    }
    Ok(Counts(counts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thread_lists_are_written_out() {
        for (text, expected) in [
            ("8", &[1, 2, 4, 8][..]),
            ("6", &[1, 2, 4, 6]),
            ("1", &[1]),
            ("8,", &[8]),
            ("3, 1,512", &[3, 1, 512]),
            ("1,2,4,…,32", &[1, 2, 4, 8, 16, 32]),
            ("1,2,3,...,6", &[1, 2, 3, 4, 5, 6]),
            ("4,6,...,11", &[4, 6, 8, 10, 11]),
        ] {
            assert_eq!(thread_counts(text).unwrap().0, expected, "{text}");
        }
        assert!(
            ["", ",", "0", "1,,2", "1,5000", "1,...,8", "1,2,...", "4,4,...,8"]
                .iter()
                .all(|text| thread_counts(text).is_err())
        );
    }
}
