//! Reading inputs, and writing outputs whole or not at all.

pub mod log;

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};

/// Starts the name of a file that is still being written.
const TEMPORARY: &str = ".louver-";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    log::add(path);
    let mut bytes = Vec::new();
    open(path)?.0.read_to_end(&mut bytes).map_err(|cause| cannot_read(path, cause))?;
    Ok(bytes)
}

/// With its length.
pub fn open(path: &Path) -> Result<(File, u64)> {
    let metadata = fs::metadata(path).map_err(|cause| cannot_read(path, cause))?;
    // A device or a pipe might never end.
    if !metadata.is_file() {
        return Err(Error::input(path, "this is not a regular file"));
    }
    let opened = File::open(path).and_then(|file| file.metadata().map(|metadata| (file, metadata.len())));
    opened.map_err(|cause| cannot_read(path, cause))
}

fn cannot_read(path: &Path, cause: io::Error) -> Error {
    Error::input(path, format_args!("cannot read the file: {cause}"))
}

/// The extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Creates the folder of `path` and checks that a file can be written there.
pub fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::output(path, "it is a folder"));
    }
    if is_stream(path) {
        return Ok(());
    }
    temporary_beside(path).map(drop).map_err(|cause| Error::output(path, cause))
}

/// Replaces the file at `path` in one step, so that a reader never sees a part of it.
pub fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    let fill_file = |file: &File| {
        let mut writer = BufWriter::new(file);
        fill(&mut writer)?;
        writer.flush()
    };
    let written = if is_stream(path) {
        File::options().append(true).open(path).and_then(|file| fill_file(&file))
    } else {
        // Writing through a link must replace its target, not the link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        temporary_beside(&target).and_then(|file| {
            fill_file(file.as_file())?;
            file.persist(&target).map(drop).map_err(|failure| failure.error)
        })
    };
    written.map_err(|cause| Error::output(path, cause))
}

/// Like [`write`], for what must outlive a loss of power.
pub fn write_durably(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    write(path, |out| {
        fill(out)?;
        out.flush()?;
        if is_stream(path) { Ok(()) } else { out.get_ref().sync_data() }
    })
}

/// A pipe or a device, such as `/dev/stdout`, is written to and never replaced.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// Removes what a process that was killed while it wrote `path` has left beside it.
pub fn remove_leftovers(path: &Path) {
    let (folder, prefix) = temporary_names(path);
    remove_all_starting_with(folder, &prefix);
}

/// Likewise for every file of a folder that no other process writes to.
pub fn remove_leftovers_in(folder: &Path) {
    remove_all_starting_with(folder, TEMPORARY);
}

fn remove_all_starting_with(folder: &Path, prefix: &str) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let (folder, prefix) = temporary_names(path);
    fs::create_dir_all(folder)?;
    // An ordinary `open` follows the umask, where tempfile's own would give mode 0600.
    tempfile::Builder::new().prefix(&prefix).make_in(folder, |name| File::create_new(name))
}

/// Their folder, and their start. It has a hash, as the name itself may be too long to add to.
fn temporary_names(path: &Path) -> (&Path, String) {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    (folder, format!("{TEMPORARY}{:016x}-", xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes())))
}
