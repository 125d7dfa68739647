//! `{shard}` and `####` in the names of files. Only what the user has typed is a pattern, never a model's name.

use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use louver::Shard;

const SHARD: &str = "{shard}";

pub fn has_shard(path: &Path) -> bool {
    Vec::from_path_lossy(path).contains_str(SHARD)
}

pub fn has_frame(path: &Path) -> bool {
    Vec::from_path_lossy(path).contains(&b'#')
}

/// The last run of `#` becomes the frame, with at least as many digits.
pub fn filled(path: &Path, shard: Shard, frame: Option<u32>) -> PathBuf {
    let mut name = Vec::from_path_lossy(path).replace(SHARD, shard.index.to_string());
    if let Some((frame, last)) = frame.zip(name.rfind_byte(b'#')) {
        let digits = name[..=last].iter().rev().take_while(|&&byte| byte == b'#').count();
        name.replace_range(last + 1 - digits..=last, format!("{frame:0digits$}"));
    }
    name.into_path_buf_lossy()
}
