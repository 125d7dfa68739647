//! The flags of a command line that decide what its pictures hold, for `--skip-existing` to compare.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use louver::{Result, files};
use xxhash_rust::xxh3::Xxh3Default;

/// These choose which pictures are made, where, and how fast. Any other flag counts, so a new one is safe.
const WITHOUT_EFFECT: [&str; 24] = [
    "allow_path",
    "band_height",
    "checkpoint",
    "device",
    "frames",
    "histogram",
    "inputs",
    "max_memory",
    "out_dir",
    "output",
    "overwrite",
    "progress",
    "resume",
    "save_every",
    "scene",
    "shard",
    "simd",
    "skip_existing",
    "stats",
    "strict",
    "threads",
    "time_limit",
    "timeout",
    "watch",
];
/// These count by the bytes of the file, if they name one.
const NAMING_FILES: [&str; 2] = ["camera", "env"];

pub struct Given(BTreeMap<String, Vec<OsString>>);

impl Given {
    pub fn new(command: &Command, matches: &ArgMatches) -> Self {
        let flags =
            command.get_arguments().filter(|flag| !flag.is_hide_set()).map(|flag| flag.get_id().as_str());
        let counts = |id: &&str| {
            !WITHOUT_EFFECT.contains(id)
                && matches.try_contains_id(id).is_ok()
                && matches.value_source(id) == Some(ValueSource::CommandLine)
        };
        let values = |id: &str| matches.get_raw(id).into_iter().flatten().map(OsString::from).collect();
        Self(flags.filter(counts).map(|id| (id.to_owned(), values(id))).collect())
    }

    /// The order of different flags does not count.
    pub fn digest(&self) -> Result<u64> {
        let mut hasher = Xxh3Default::new();
        for (id, values) in &self.0 {
            for value in values {
                let file = Some(Path::new(value))
                    .filter(|path| NAMING_FILES.contains(&id.as_str()) && path.is_file());
                let hash = file.map(files::hash).transpose()?.map(u64::to_le_bytes);
                let value = hash.as_ref().map_or(value.as_encoded_bytes(), |hash| hash);
                [id.as_bytes(), &[0], value, &[0]].iter().for_each(|bytes| hasher.update(bytes));
            }
        }
        Ok(hasher.digest())
    }
}
