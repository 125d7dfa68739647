//! The files of a scene that is loaded from bytes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::search;

/// Gives the bytes of the file with this name, if there is one.
pub type Fetch = dyn FnMut(&str) -> Option<Vec<u8>> + Send;

pub struct Memory {
    fetch: Box<Fetch>,
    files: HashMap<PathBuf, Option<Arc<Vec<u8>>>>,
}

impl Memory {
    pub fn new(scene: &Path, bytes: Vec<u8>, fetch: Box<Fetch>) -> Self {
        Self { fetch, files: [(scene.to_owned(), Some(bytes.into()))].into() }
    }

    /// As on a disk, a name whose folders did not travel with the model is tried without them.
    pub fn find(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        let name = search::tidied(name);
        let tails = name.rmatch_indices('/').take(2).map(|(slash, _)| &name[slash + 1..]);
        [&*name].into_iter().chain(tails).find_map(|tail| {
            let name = joined(&folder.to_string_lossy(), tail)?;
            let bytes =
                self.files.entry(name.clone().into()).or_insert_with(|| (self.fetch)(&name).map(Arc::new));
            bytes.is_some().then(|| name.into())
        })
    }

    /// Empty unless it has been found.
    pub fn bytes(&self, path: &Path) -> Arc<Vec<u8>> {
        self.files.get(path).cloned().flatten().unwrap_or_default()
    }
}

/// With no `.` and no `..`. Nothing if `name` starts at a root or a drive, or climbs above the top, since a caller
/// may well put the result after a folder of its own.
pub fn joined(folder: &str, name: &str) -> Option<String> {
    if name.starts_with('/') || name.contains(':') {
        return None;
    }
    let mut steps = Vec::new();
    for step in folder.split(['/', '\\']).chain(name.split('/')) {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop()?,
            step => steps.push(step),
        }
    }
    (!steps.is_empty()).then(|| steps.join("/"))
}
