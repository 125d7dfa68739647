//! Finds the files that a model names, and collects what had to be left out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::text::Words;
use crate::error::{Warnings, quoted};
use crate::picture::{self, Texture};

#[derive(Default)]
pub struct Assets {
    pub warnings: Warnings,
    textures: HashMap<(PathBuf, String), Option<Arc<Texture>>>,
}

impl Assets {
    /// The texture that the file `owner` calls `name`, read once. One that cannot be had is a warning.
    pub fn texture(&mut self, owner: &Path, name: &str) -> Option<Arc<Texture>> {
        let read = || {
            let path = locate(owner, name)
                .ok_or_else(|| format!("{}: cannot find the texture {}", owner.display(), quoted(name)));
            let texture =
                path.and_then(|path| picture::read_texture(&path).map_err(|error| error.to_string()));
            texture
                .map(Arc::new)
                .map_err(|cause| self.warnings.add(format_args!("{cause}; the plain colour is used")))
                .ok()
        };
        self.textures.entry((owner.to_owned(), name.to_owned())).or_insert_with(read).clone()
    }
}

/// The file that `owner` calls `name`.
///
/// Models come from other machines, so the name may have backslashes, quotes, the wrong case, or folders
/// that did not travel with it.
pub fn locate(owner: &Path, name: &str) -> Option<PathBuf> {
    let folder = owner.parent().unwrap_or(Path::new(""));
    let name = name.trim_matches('"').replace("\\ ", " ").replace('\\', "/");
    let mut tails =
        std::iter::once(name.as_str()).chain(name.rmatch_indices('/').take(2).map(|(i, _)| &name[i + 1..]));
    tails.find_map(|tail| {
        let exact = Some(folder.join(tail)).filter(|path| path.is_file());
        exact.or_else(|| {
            tail.split('/').try_fold(folder.to_owned(), child_ignoring_case).filter(|path| path.is_file())
        })
    })
}

/// The rest of `line` as a file name, with a `#` and what follows if that file exists.
pub fn file_name<'a>(line: &mut Words<'a>) -> &'a str {
    let [whole, before_comment] = line.name_readings();
    if whole != before_comment && locate(line.text.path, whole).is_some() { whole } else { before_comment }
}

fn child_ignoring_case(folder: PathBuf, name: &str) -> Option<PathBuf> {
    Some(folder.join(name)).filter(|path| path.exists()).or_else(|| {
        let names = folder.join(".").read_dir().ok()?.flatten().map(|entry| entry.file_name());
        names.filter(|entry| entry.eq_ignore_ascii_case(name)).min().map(|entry| folder.join(entry))
    })
}
