//! The flags of a command line that decide what its pictures hold, for `--skip-existing` to compare.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use louver::dataset::CameraFile;
use louver::{Result, files};
use xxhash_rust::xxh3::Xxh3Default;

/// These choose which pictures are made, where, and how fast. Any other flag counts, so a new one is safe. A batch
/// counts for each model what it takes from a list of models or of environments.
const WITHOUT_EFFECT: [&str; 27] = [
    "allow_path",
    "band_height",
    "checkpoint",
    "contact_sheet",
    "device",
    "frames",
    "histogram",
    "inputs",
    "max_memory",
    "models_from",
    "out_dir",
    "output",
    "overwrite",
    "progress",
    "random_env",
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
                let named = CameraFile::files(Path::new(value)).into_iter();
                let named = named.filter(|path| NAMING_FILES.contains(&id.as_str()) && path.is_file());
                let hashes =
                    named.map(|path| files::hash(&path).map(u64::to_le_bytes)).collect::<Result<Vec<_>>>()?;
                let value = if hashes.is_empty() { value.as_encoded_bytes() } else { hashes.as_flattened() };
                [id.as_bytes(), &[0], value, &[0]].iter().for_each(|bytes| hasher.update(bytes));
            }
        }
        Ok(hasher.digest())
    }
}
