//! The files that a name in a model may stand for.
//!
//! Models come from other machines, so the name may have backslashes, quotes, the wrong case, another Unicode
//! form, or folders that did not travel with it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::reach::PICTURE_FOLDERS;

/// Download sites change the one ending to the other.
const SAME_FORMATS: [[&str; 2]; 2] = [["jpg", "jpeg"], ["tif", "tiff"]];

/// The entries of each folder by their [`folded`] names, so that a folder is listed only once.
#[derive(Default)]
pub struct Listings(HashMap<PathBuf, HashMap<String, OsString>>);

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
            Some(folder.join(tail))
                .filter(&mut is_wanted)
                .or_else(|| self.follow(folder, tail).filter(&mut is_wanted))
        })
    }

    /// Also in the usual folders for pictures, below `folder` and then beside it.
    pub fn search_for_picture(
        &mut self,
        folder: &Path,
        name: &str,
        mut accept: impl FnMut(&Path) -> bool,
    ) -> Option<PathBuf> {
        self.search(folder, name, &mut accept).or_else(|| {
            let file = name.rsplit('/').next()?;
            let (stem, ending) = file.rsplit_once('.').unwrap_or((file, ""));
            let endings = SAME_FORMATS.iter().filter(|pair| pair.contains(&&*ending.to_ascii_lowercase()));
            let files = [file.to_owned()]
                .into_iter()
                .chain(endings.flatten().map(|ending| format!("{stem}.{ending}")));
            let usual =
                ["", "../"].into_iter().flat_map(|up| PICTURE_FOLDERS.map(|usual| format!("{up}{usual}/")));
            let places: Vec<_> = [String::new()].into_iter().chain(usual).collect();
            let mut names = files.flat_map(|file| places.iter().map(move |place| format!("{place}{file}")));
            names.find_map(|name| self.follow(folder, &name).filter(|path| path.is_file() && accept(path)))
        })
    }

    fn follow(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        name.split('/').try_fold(folder.to_owned(), |folder, name| self.child_ignoring_case(folder, name))
    }

    fn child_ignoring_case(&mut self, folder: PathBuf, name: &str) -> Option<PathBuf> {
        Some(folder.join(name)).filter(|path| path.exists()).or_else(|| {
            let listing =
                self.0.entry(folder.join(".").canonicalize().ok()?).or_insert_with_key(|folder| list(folder));
            listing.get(&folded(name)).map(|entry| folder.join(entry))
        })
    }
}

/// In lower case and decomposed, as macOS may store it.
pub fn folded(name: &str) -> String {
    name.to_lowercase().nfd().collect()
}

/// Of names that differ only in case, it keeps the least.
fn list(folder: &Path) -> HashMap<String, OsString> {
    let mut names: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    names.sort_unstable();
    names.into_iter().rev().map(|name| (folded(&name.to_string_lossy()), name)).collect()
}
