//! Reading inputs, telling files apart, and writing outputs whole or not at all.

mod identity;
mod write;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

pub use self::identity::{FileId, resolved};
pub(crate) use self::write::temporary_beside;
pub use self::write::{check_writable, is_stream, remove_leftovers, write, write_durably_if};
use crate::error::{Error, Result};

/// All the bytes of a regular file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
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

/// The first `bytes` of a file, or all of a shorter one.
pub fn head(path: &Path, bytes: u64) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    open(path)?.0.take(bytes).read_to_end(&mut head).map_err(|cause| cannot_read(path, cause))?;
    Ok(head)
}

/// The XXH3-64 hash of a file's bytes.
pub fn hash(path: &Path) -> Result<u64> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 18, open(path)?.0), Xxh3Default::new());
    while let bytes @ [_, ..] = reader.fill_buf().map_err(|cause| cannot_read(path, cause))? {
        let length = bytes.len();
        hasher.update(bytes);
        reader.consume(length);
    }
    Ok(hasher.digest())
}

pub fn cannot_read(path: &Path, cause: io::Error) -> Error {
    Error::input(path, format_args!("cannot read the file: {cause}"))
}

/// The extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
