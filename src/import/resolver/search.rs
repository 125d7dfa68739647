//! The files that a name in a model may stand for.
//!
//! Models come from other machines, so the name may have backslashes, quotes, the wrong case, or folders that did
//! not travel with it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The entries of each folder by their names in lower case, so that a folder is listed only once.
#[derive(Default)]
pub struct Listings(HashMap<PathBuf, HashMap<OsString, OsString>>);

/// With this system's separators.
pub fn tidied(name: &str) -> String {
    name.trim_matches('"').replace("\\ ", " ").replace('\\', "/")
}

impl Listings {
    /// The likeliest file for a [`tidied`] name that `accept` takes.
    pub fn search(
        &mut self,
        folder: &Path,
        name: &str,
        mut accept: impl FnMut(&Path) -> bool,
    ) -> Option<PathBuf> {
        let mut tails =
            std::iter::once(name).chain(name.rmatch_indices('/').take(2).map(|(i, _)| &name[i + 1..]));
        let mut is_wanted = |path: &PathBuf| path.is_file() && accept(path);
        tails.find_map(|tail| {
            Some(folder.join(tail)).filter(&mut is_wanted).or_else(|| {
                let child = |folder, name| self.child_ignoring_case(folder, name);
                tail.split('/').try_fold(folder.to_owned(), child).filter(&mut is_wanted)
            })
        })
    }

    fn child_ignoring_case(&mut self, folder: PathBuf, name: &str) -> Option<PathBuf> {
        Some(folder.join(name)).filter(|path| path.exists()).or_else(|| {
            let listing =
                self.0.entry(folder.join(".").canonicalize().ok()?).or_insert_with_key(|folder| list(folder));
            listing.get(&OsString::from(name.to_ascii_lowercase())).map(|entry| folder.join(entry))
        })
    }
}

/// Of names that differ only in case, it keeps the least.
fn list(folder: &Path) -> HashMap<OsString, OsString> {
    let mut names: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    names.sort_unstable();
    names.into_iter().rev().map(|name| (name.to_ascii_lowercase(), name)).collect()
}
