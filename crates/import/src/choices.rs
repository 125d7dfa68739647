//! What the user picks among the things that a file offers.

use std::path::Path;

use louver_scene::error::{Error, Result, quoted};

/// What to take of the things that a file offers. Each string is a name, or an index from 0.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Choices {
    /// By default, the first.
    pub camera: Option<String>,
    /// By default, the first, and all that move other things.
    pub animation: Option<String>,
    /// Of glTF's materials, or `set=name` of a USD stage.
    pub variant: Option<String>,
    /// Leaves out its point, spot and directional lights.
    pub drops_lights: bool,
    /// Makes thin glass solid where it encloses a space.
    pub makes_glass_solid: bool,
    /// The diameter of every point of a cloud. By default their spacing gives it.
    pub point_size: Option<f64>,
}

/// The index that `choice` stands for among `names`, which are those of things of one `kind`.
pub fn pick(file: &Path, kind: &str, choice: &Option<String>, names: &[String]) -> Result<Option<usize>> {
    const MOST_LISTED: usize = 20;
    let Some(choice) = choice else { return Ok(None) };
    let found = (names.iter().position(|name| name == choice))
        .or_else(|| choice.parse().ok().filter(|&index| index < names.len()))
        .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(choice)));
    found.map(Some).ok_or_else(|| {
        let entry = |(i, name): (usize, &String)| {
            if name.is_empty() { i.to_string() } else { format!("{i} {}", quoted(name)) }
        };
        let listed = names.iter().enumerate().take(MOST_LISTED).map(entry).collect::<Vec<_>>().join(", ");
        let more = if names.len() > MOST_LISTED { " and more" } else { "" };
        let offered = if names.is_empty() { "none" } else { &listed };
        Error::usage(format_args!(
            "{} has no {kind} {}; it has {offered}{more}",
            file.display(),
            quoted(choice)
        ))
    })
}
