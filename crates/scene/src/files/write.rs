//! Writes a file under a temporary name, and renames it when it is whole.
//!
//! A writer holds a lock on its temporary file, which tells that from one that a killed process has left.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use super::{folder_of, resolved};
use crate::error::{Error, Result};

/// On a file system with no locks, a temporary file is taken to be left over after this long.
const LONGEST_WRITE: Duration = Duration::from_secs(3600);
/// For the lock on a folder. A louver holds it for a moment, but another program may hold it for good.
const LONGEST_WAIT: Duration = Duration::from_millis(200);

/// Creates the folder of `path` and checks that a file can be written there.
pub fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::output(path, "it is a folder"));
    }
    if is_stream(path) {
        return Ok(());
    }
    temporary_beside(&resolved(path)).map(drop).map_err(|cause| Error::output(path, cause))
}

/// Replaces the file at `path` in one step, so that a reader never sees a part of it.
pub fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    let Some(file) = stage(path, fill)? else { return Ok(()) };
    persist(file, path)
}

/// Like [`write`], for what must outlive a loss of power. It says whether it was written: `may_replace` is asked at
/// the last moment, while other callers for that folder wait.
pub fn write_durably_if(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    may_replace: impl FnOnce() -> Result<bool>,
) -> Result<bool> {
    let Some(file) = stage(path, fill)? else { return Ok(true) };
    file.as_file().sync_data().map_err(|cause| Error::output(path, cause))?;
    let (folder, start) = (File::open(folder_of(file.path())), Instant::now());
    let is_taken = |folder: &File| matches!(folder.try_lock(), Err(TryLockError::WouldBlock));
    while folder.as_ref().is_ok_and(is_taken) && start.elapsed() < LONGEST_WAIT {
        std::thread::sleep(Duration::from_millis(1));
    }
    if may_replace()? { persist(file, path).map(|()| true) } else { Ok(false) }
}

/// A pipe or a device, such as `/dev/stdout`, is written to and never replaced.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// Removes what processes that were killed while they wrote `paths` have left beside them.
pub fn remove_leftovers(paths: impl Iterator<Item = impl AsRef<Path>>) {
    let mut folders = HashMap::<_, HashSet<_>>::new();
    for target in paths.map(|path| resolved(path.as_ref())) {
        folders.entry(folder_of(&target).to_owned()).or_default().insert(temporary_prefix(&target));
    }
    for (folder, prefixes) in folders {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let prefix = name.to_str().and_then(|name| name.get(..=name.rfind('-')?));
            if prefix.is_some_and(|prefix| prefixes.contains(prefix)) {
                let _ = remove_if_abandoned(&entry.path());
            }
        }
    }
}

fn remove_if_abandoned(temporary: &Path) -> io::Result<()> {
    // NFS gives an exclusive lock only to a writer.
    let file = File::options().read(true).write(true).open(temporary)?;
    let is_abandoned = match file.try_lock() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => {
            file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LONGEST_WRITE)
        }
    };
    if is_abandoned { fs::remove_file(temporary) } else { Ok(()) }
}

/// The temporary file, unless `path` is a stream, which has got the bytes already.
fn stage(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<Option<NamedTempFile>> {
    let fill_file = |file: &File| {
        let mut writer = BufWriter::new(file);
        fill(&mut writer)?;
        writer.flush()
    };
    let staged = if is_stream(path) {
        File::options().append(true).open(path).and_then(|file| fill_file(&file)).map(|()| None)
    } else {
        temporary_beside(&resolved(path)).and_then(|file| fill_file(file.as_file()).map(|()| Some(file)))
    };
    staged.map_err(|cause| Error::output(path, cause))
}

/// Through a link, it replaces the target and not the link.
fn persist(file: NamedTempFile, path: &Path) -> Result<()> {
    file.persist(resolved(path)).map(drop).map_err(|failure| Error::output(path, failure.error))
}

pub fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(target))?;
    // An ordinary `open` follows the umask, where tempfile's own would give mode 0600.
    tempfile::Builder::new().prefix(&temporary_prefix(target)).make_in(folder_of(target), |name| {
        let file = File::create_new(name)?;
        // Until it is locked, another process can take it for a leftover. This error asks for another name.
        let is_lost = matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !name.exists();
        if is_lost { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(file) }
    })
}

/// It has a hash, as the name itself may be too long to add to.
fn temporary_prefix(target: &Path) -> String {
    format!(".louver-{:016x}-", xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes()))
}
