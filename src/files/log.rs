//! Which files have been read, so that a scene's can be identified and watched.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

/// The length and the time of the last change, if the file is there.
type Stamp = Option<(u64, SystemTime)>;

/// Importers read on many threads. It stays off in the library, where several scenes may load at once.
static LOG: Mutex<Option<BTreeMap<PathBuf, Stamp>>> = Mutex::new(None);

fn log() -> MutexGuard<'static, Option<BTreeMap<PathBuf, Stamp>>> {
    LOG.lock().unwrap_or_else(PoisonError::into_inner)
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok()
}

pub fn restart() {
    *log() = Some(BTreeMap::new());
}

pub fn add(path: &Path) {
    if let Some(log) = &mut *log() {
        log.entry(path.to_owned()).or_insert_with(|| stamp(path));
    }
}

/// Of those that were there.
pub fn paths() -> Vec<PathBuf> {
    log().iter().flatten().filter(|(_, stamp)| stamp.is_some()).map(|(path, _)| path.clone()).collect()
}

/// Since it was read.
pub fn has_any_changed() -> bool {
    log().iter().flatten().any(|(path, then)| stamp(path) != *then)
}
