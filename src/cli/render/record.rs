//! What each file of a frame was made from, for `--skip-existing`. docs/datasets.md has the format.
//!
//! It is an extended attribute, so the file's bytes are those of a single picture and the folder holds only frames.
//! Where a file system has none, as many a cluster's, it is a hidden file.

use std::io::Write;
use std::path::{Path, PathBuf};

use louver::{Result, files};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

const VERSION: u32 = 1;
const ATTRIBUTE: &str = "user.louver";

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    made_from: String,
    complete: bool,
    /// The hash of the file, which another program may have replaced since.
    content: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Complete, and made from the same inputs and settings.
    Current,
    /// Absent, cut short, or made from others.
    Wanted,
    Unrecorded,
}

/// From the digests of a sequence's inputs and flags.
pub fn made_from([inputs, flags]: [u64; 2], frame: u32) -> u64 {
    xxh3_64(bytemuck::bytes_of(&[inputs, flags, frame.into()]))
}

pub fn write(path: &Path, made_from: u64, complete: bool) -> Result<()> {
    if files::is_stream(path) {
        return Ok(());
    }
    let (made_from, content) = (hex(made_from), hex(files::hash(path)?));
    let record = serde_json::json!(Record { version: VERSION, made_from, complete, content }).to_string();
    #[cfg(unix)]
    if xattr::set_deref(path, ATTRIBUTE, record.as_bytes()).is_ok() {
        return Ok(());
    }
    files::write(&hidden_file(path), |out| writeln!(out, "{record}"))
}

pub fn standing(path: &Path, made_from: u64) -> Standing {
    let Ok(content) = files::hash(path) else { return Standing::Wanted };
    #[cfg(unix)]
    let attribute = xattr::get_deref(path, ATTRIBUTE).ok().flatten();
    #[cfg(not(unix))]
    let attribute = None;
    let record = attribute.or_else(|| files::head(&hidden_file(path), 1 << 12).ok());
    match record.and_then(|bytes: Vec<u8>| serde_json::from_slice::<Record>(&bytes).ok()) {
        Some(record) if record.version == VERSION && record.content == hex(content) => {
            if record.complete && record.made_from == hex(made_from) {
                Standing::Current
            } else {
                Standing::Wanted
            }
        }
        _ => Standing::Unrecorded,
    }
}

/// Named by a hash, as the name itself may be too long to add to.
fn hidden_file(path: &Path) -> PathBuf {
    let name = xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes());
    path.with_file_name(format!(".{}.louver", hex(name)))
}

fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}
