//! A list of models for a batch: one to a line, each perhaps with its up axis.

use std::path::{Path, PathBuf};

use louver_scene::error::{Error, Result, quoted};
use louver_scene::files;

use crate::Format;
use crate::text::Text;

/// A line of such a list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ListedModel {
    /// A model, which need not exist, or a folder of them.
    pub path: PathBuf,
    /// The direction that points up in it.
    pub up: Option<[f64; 3]>,
}

/// A line has a path, and then perhaps a space, a tab or a comma and an axis such as `z` or `-y`. Those that start
/// with `#` are comments. A path counts from the list's folder or, if nothing is there, from the current one.
pub fn read_model_list(list: &Path) -> Result<Vec<ListedModel>> {
    let bytes = files::read(list)?;
    let text = Text::decode(list, &bytes);
    let lines = text.content.split(['\n', '\r']).map(|line| line.trim_matches(is_gap));
    let model = |line: &str| {
        let split = line.rsplit_once(is_gap).and_then(|(name, last)| Some((name, Some(axis(last)?))));
        let (name, up) = split.unwrap_or((line, None));
        let name = Path::new(name.trim_matches(is_gap).trim_matches('"'));
        let beside = list.with_file_name(name);
        let path = if !beside.exists() && name.exists() { name.to_owned() } else { beside };
        if Format::of(&path).is_none() && !path.is_dir() {
            let expected =
                format!("a folder or a {} file, and then perhaps an axis such as z or -y", Format::listing());
            return Err(text.error(line, format_args!("expected {expected}, found {}", quoted(line))));
        }
        Ok(ListedModel { path, up })
    };
    let models = lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(model)
        .collect::<Result<Vec<_>>>()?;
    if models.is_empty() { Err(Error::input(list, "the list names no model")) } else { Ok(models) }
}

fn is_gap(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | '\u{1a}')
}

fn axis(word: &str) -> Option<[f64; 3]> {
    let word = word.trim_matches('"');
    let (sign, name) =
        word.strip_prefix('-').map_or((1.0, word.trim_start_matches('+')), |name| (-1.0, name));
    let axis = ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(name))?;
    Some([0, 1, 2].map(|own| if own == axis { sign } else { 0.0 }))
}
