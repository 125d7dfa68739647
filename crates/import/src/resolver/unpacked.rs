//! What has been unpacked for a scene. A file in `a.zip` has a path such as `a.zip/b.obj`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use louver_scene::error::{Error, Result};
use louver_scene::files;
use louver_scene::scene::limits;

use super::Resolver;
use super::archive::Archive;
use crate::input::{Contents, unpack_limit};

#[derive(Default)]
pub struct Unpacked {
    archives: HashMap<PathBuf, Arc<Archive>>,
    gzipped: HashMap<PathBuf, Arc<Vec<u8>>>,
    /// Of the files that are in no archive themselves, and of all that has come out of them.
    packed_bytes: usize,
    bytes: usize,
}

impl Unpacked {
    /// The innermost archive that holds `path`, with its own path and the name within it.
    fn holder<'a>(&'a self, path: &'a Path) -> Option<(&'a Path, &'a Archive, &'a Path)> {
        let found = |root: &'a Path| Some((root, &**self.archives.get(root)?, path.strip_prefix(root).ok()?));
        path.ancestors().skip(1).find_map(found)
    }

    pub fn bytes(&self, path: &Path) -> Option<Arc<Vec<u8>>> {
        self.gzipped.get(path).cloned().or_else(|| {
            let (_, archive, name) = self.holder(path)?;
            Some(archive.find("", &name.to_string_lossy()).map(|file| file.1.clone()).unwrap_or_default())
        })
    }

    /// Nothing unless `owner` is in an archive.
    pub fn find(&self, owner: &Path, name: &str) -> Option<Option<PathBuf>> {
        let (root, archive, own) = self.holder(owner)?;
        Some(archive.find(&own.parent()?.to_string_lossy(), name).map(|file| root.join(&file.0)))
    }

    fn reserve(&mut self, path: &Path, packed: usize, bytes: usize) -> std::result::Result<(), String> {
        self.packed_bytes += if self.holder(path).is_none() { packed } else { 0 };
        self.bytes = self.bytes.saturating_add(bytes);
        let limit = limits::UNPACKED_BYTES.max(limits::UNPACKED_RATIO * self.packed_bytes);
        if self.bytes > limit { Err(unpack_limit()) } else { Ok(()) }
    }
}

impl Resolver {
    /// Makes the files of the zip archive `path` available. If `is_wrapper` says so of their names, archives among
    /// them are unpacked too, as folders.
    pub(crate) fn mount(&self, path: &Path, is_wrapper: impl Fn(&Archive) -> bool) -> Result<Arc<Archive>> {
        if let Some(known) = self.state().unpacked.archives.get(path) {
            return Ok(known.clone());
        }
        let (bytes, mut archive) = (self.open(path).read()?, Archive::default());
        let reserve = |packed| move |unpacked| self.state().unpacked.reserve(path, packed, unpacked);
        archive.unpack("", &bytes, reserve(bytes.len())).map_err(|cause| Error::input(path, cause))?;
        if is_wrapper(&archive) {
            let inner = archive.files.iter().filter(|(name, _)| files::extension(name.as_ref()) == "zip");
            for (name, bytes) in Vec::from_iter(inner.cloned()) {
                let unpacked = archive.unpack(&format!("{name}/"), &bytes, reserve(0));
                unpacked.map_err(|cause| Error::input(&path.join(&name), cause))?;
            }
        }
        Ok(self.state().unpacked.archives.entry(path.to_owned()).or_insert(archive.into()).clone())
    }

    /// From now on, `path` opens as what it holds.
    pub(crate) fn gunzip(&self, path: &Path) -> Result<()> {
        let input = self.open(path);
        if let Contents::Plain(bytes) = input.read_unpacked(|_| true, "gzip")? {
            self.state().unpacked.gzipped.insert(path.to_owned(), bytes.into());
        }
        Ok(())
    }
}
