//! How figures are written for people.

use indicatif::HumanCount;

/// In place of a figure that could not be measured.
pub const MISSING: &str = "-";

/// `0.25 ms`, `412 ms`, `3.07 s`.
pub fn seconds(seconds: f64) -> String {
    match seconds {
        ..0.001 => format!("{:.2} ms", seconds * 1e3),
        ..0.1 => format!("{:.1} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// `12,000`.
pub fn exact(count: u64) -> String {
    HumanCount(count).to_string()
}

/// `1 light`, `12,000 triangles`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", exact(count), if count == 1 { "" } else { "s" })
}

/// `12.3`, `45.6 k`, `7.89 G`.
pub fn rough(value: f64) -> String {
    let (scale, unit) = [(1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")]
        .into_iter()
        .find(|&(scale, _)| value >= scale)
        .unwrap_or((1.0, ""));
    let scaled = value / scale;
    format!("{scaled:.*}{unit}", usize::from(scaled < 100.0) + usize::from(scaled < 10.0))
}

/// Text from a user, as it may stand in XML or HTML, also inside an attribute.
pub fn markup(text: &str) -> String {
    html_escape::encode_quoted_attribute(&louver_scene::error::printable(text)).into_owned()
}
