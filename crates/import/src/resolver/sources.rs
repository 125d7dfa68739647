//! The files that a scene was read from, each with its role in it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use louver_scene::error::Result;
use louver_scene::files;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Kind;

/// One file's request for another. It is only for storing, and for [`Resolver::replay`](super::Resolver::replay).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lookup {
    /// The number of the lookup that found the file which asks. The scene itself is 0.
    pub(super) by: usize,
    pub(super) kind: Kind,
    /// As that file spells it.
    pub(super) name: String,
}

/// A path, with the length and the time of the last change of what was there.
#[derive(Clone, Debug)]
pub struct Stamped {
    pub path: PathBuf,
    stamp: Option<(u64, SystemTime)>,
}

impl Stamped {
    pub fn new(path: PathBuf) -> Self {
        let stamp = path.metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok();
        Self { path, stamp }
    }

    pub fn has_changed(&self) -> bool {
        Self::new(self.path.clone()).stamp != self.stamp
    }
}

/// The files that a scene was made from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Each with a hash of the names that lead to it from the scene, which stays when the scene moves.
    pub(super) read: Vec<(u64, Stamped)>,
    /// Likewise for what came from memory: the role, the name, and the hash of the bytes.
    in_memory: Vec<(u64, PathBuf, u64)>,
    /// Files that the scene names and that are not read: unused, refused or missing.
    pub(super) unread: Vec<Stamped>,
    /// From number 1 on.
    pub(super) lookups: Vec<Lookup>,
    hashes: OnceLock<Vec<u64>>,
}

pub fn role(of_owner: u64, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), of_owner)
}

impl Sources {
    pub(super) fn add_bytes(&mut self, role: u64, name: &Path, bytes: &[u8]) {
        self.in_memory.push((role, name.to_owned(), xxh3_64(bytes)));
    }

    /// Adds what a caller has put into the scene, in place of whatever had this `role`.
    #[doc(hidden)]
    pub fn put(&mut self, role: &str, given: &Self) {
        let role = self::role(1, role);
        self.read.retain(|(own, _)| *own != role);
        self.in_memory.retain(|(own, ..)| *own != role);
        self.read.extend(given.read.iter().map(|(_, file)| (role, file.clone())));
        self.in_memory.extend(given.in_memory.iter().map(|(_, name, hash)| (role, name.clone(), *hash)));
        self.hashes = OnceLock::new();
    }

    #[doc(hidden)]
    pub fn of_file(path: &Path) -> Self {
        Self { read: vec![(0, Stamped::new(path.to_owned()))], ..Self::default() }
    }

    /// For arrays with this `hash`, which messages call by `name`.
    #[doc(hidden)]
    pub fn of_arrays(name: &str, hash: u64) -> Self {
        Self { in_memory: vec![(0, name.into(), hash)], ..Self::default() }
    }

    /// All that the scene names and that are there, whether or not they are read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.all().filter(|file| file.stamp.is_some()).map(|file| &*file.path)
    }

    /// What the files asked for, in order.
    pub fn lookups(&self) -> &[Lookup] {
        &self.lookups
    }

    /// Each file that was read, with the hash of its bytes.
    pub fn hashes(&self) -> Result<impl Iterator<Item = (&Path, u64)>> {
        let hashes = match self.hashes.get() {
            Some(hashes) => hashes,
            None => {
                let mut known = std::collections::HashMap::new();
                let mut hash = |file: &Stamped| match known.get(&file.path) {
                    Some(&hash) => Ok(hash),
                    // A file that has changed since it was read must not vouch for the scene.
                    None => files::hash(&file.path).map(|hash| {
                        *known.entry(file.path.clone()).or_insert(hash ^ u64::from(file.has_changed()))
                    }),
                };
                let hashes = self.read.iter().map(|(_, file)| hash(file)).collect::<Result<_>>()?;
                self.hashes.get_or_init(|| hashes)
            }
        };
        let on_disk = self.read.iter().map(|(_, file)| &*file.path).zip(hashes.iter().copied());
        Ok(on_disk.chain(self.in_memory.iter().map(|(_, name, hash)| (&**name, *hash))))
    }

    /// One hash of which bytes play which role.
    pub fn digest(&self) -> Result<u64> {
        let roles =
            self.read.iter().map(|(role, _)| role).chain(self.in_memory.iter().map(|(role, ..)| role));
        let mut pairs: Vec<_> = roles.zip(self.hashes()?).map(|(role, (_, hash))| [*role, hash]).collect();
        pairs.sort_unstable();
        pairs.dedup();
        Ok(xxh3_64(bytemuck::cast_slice(&pairs)))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Stamped> {
        self.read.iter().map(|(_, file)| file).chain(&self.unread)
    }
}
