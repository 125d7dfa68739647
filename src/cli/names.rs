//! `{shard}` and `####` in the names of files.

use std::path::{Path, PathBuf};

use crate::film::Shard;

const SHARD: &str = "{shard}";

pub fn has_shard(path: &Path) -> bool {
    path.to_str().is_some_and(|name| name.contains(SHARD))
}

pub fn has_frame(path: &Path) -> bool {
    path.to_str().is_some_and(|name| name.contains('#'))
}

/// The last run of `#` becomes the frame, with at least as many digits.
pub fn filled(path: &Path, shard: Shard, frame: Option<u32>) -> PathBuf {
    let Some(name) = path.to_str() else { return path.to_owned() };
    let mut name = name.replace(SHARD, &shard.index.to_string());
    if let Some((frame, last)) = frame.zip(name.rfind('#')) {
        let start = name[..last].trim_end_matches('#').len();
        name.replace_range(start..=last, &format!("{frame:0digits$}", digits = last + 1 - start));
    }
    name.into()
}
