//! The files of a zip archive. A name inside it leads only to another of them.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::sync::Arc;

use louver_scene::error::quoted;
use rayon::prelude::*;
use zip::ZipArchive;

use super::memory::joined;
use super::search::{folded, tidied};

#[derive(Default)]
pub struct Archive {
    /// In the order of the archive.
    pub files: Vec<(String, Arc<Vec<u8>>)>,
    /// By folded names: whole, and without their folders.
    by_path: HashMap<String, usize>,
    by_name: HashMap<String, usize>,
}

/// With no `..`. Nothing for a folder, a hidden file, macOS's notes, or a name that leads outside.
pub fn entry_name(name: &str) -> Option<String> {
    let name = name.replace('\\', "/");
    let clean = joined("", name.trim_start_matches('/')).filter(|_| !name.ends_with('/'))?;
    let is_hidden = |step: &str| step == "__MACOSX" || (step.starts_with('.') && step != ".rels");
    (!clean.split('/').any(is_hidden)).then_some(clean)
}

/// Download sites change the one ending to the other.
fn last_name(name: &str) -> String {
    folded(name.rsplit('/').next().unwrap_or(name)).replace(".jpeg", ".jpg")
}

impl Archive {
    /// Adds the files of `bytes` below `folder`. `reserve` is told their size before any is unpacked.
    pub fn unpack(
        &mut self,
        folder: &str,
        bytes: &[u8],
        reserve: impl FnOnce(usize) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut zip =
            ZipArchive::new(Cursor::new(bytes)).map_err(|cause| format!("cannot unpack it: {cause}"))?;
        let mut entries = Vec::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(|cause| format!("cannot unpack it: {cause}"))?;
            let name = entry_name(entry.name()).filter(|_| !entry.is_symlink());
            entries.extend(name.map(|name| (index, format!("{folder}{name}"), entry.size())));
        }
        reserve(entries.iter().fold(0, |sum: usize, entry| sum.saturating_add(entry.2 as usize)))?;
        let read = |zip: &mut ZipArchive<_>, (index, name, size): (usize, String, u64)| {
            let mut bytes = Vec::with_capacity(size as usize);
            let entry = zip.by_index(index).map_err(std::io::Error::from);
            match entry.and_then(|entry| entry.take(size + 1).read_to_end(&mut bytes)) {
                Ok(length) if length as u64 == size => Ok((name, Arc::new(bytes))),
                Ok(_) => Err(format!("{} does not have the size that the archive gives it", quoted(&name))),
                Err(cause) => Err(format!("cannot unpack {}: {cause}", quoted(&name))),
            }
        };
        for file in entries.into_par_iter().map_with(zip, read).collect::<Vec<_>>() {
            let file = file?;
            // Of two names that differ only in case, each finds itself.
            self.by_path.insert(file.0.clone(), self.files.len());
            self.by_path.entry(folded(&file.0)).or_insert(self.files.len());
            self.by_name.entry(last_name(&file.0)).or_insert(self.files.len());
            self.files.push(file);
        }
        Ok(())
    }

    /// Where the folders of `name` are not those of the archive, its last part is enough.
    pub fn find(&self, folder: &str, name: &str) -> Option<&(String, Arc<Vec<u8>>)> {
        let name = tidied(name);
        let path = name.strip_prefix('/').map_or_else(|| joined(folder, &name), |name| joined("", name));
        let exact =
            path.and_then(|path| self.by_path.get(&path).or_else(|| self.by_path.get(&folded(&path))));
        exact.or_else(|| self.by_name.get(&last_name(&name))).map(|&index| &self.files[index])
    }
}
