//! Reading inputs, and writing outputs whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let cannot_read = |cause: io::Error| Error::input(path, format_args!("cannot read the file: {cause}"));
    // A device or a pipe might never end.
    if !fs::metadata(path).map_err(cannot_read)?.is_file() {
        return Err(Error::input(path, "this is not a regular file"));
    }
    fs::read(path).map_err(cannot_read)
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

/// A pipe or a device, such as `/dev/stdout`, is written to and never replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // An ordinary `open` follows the umask, where tempfile's own would give mode 0600.
    tempfile::Builder::new().prefix(".louver-").make_in(folder, |name| File::create_new(name))
}
