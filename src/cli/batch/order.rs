//! One model, as the worker is asked for it.

use std::ffi::OsString;
use std::path::Path;

use louver::{Result, files};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::cli::flags::Purpose;

/// Serde's own form of a path cannot hold one that is not UTF-8.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub file: OsString,
    pub folder: OsString,
    pub is_found: bool,
    pub up: Option<[f64; 3]>,
    /// The model's name, if its views are random.
    pub random_views: Option<String>,
    /// Drawn for it, with a rotation.
    pub environment: Option<(OsString, f64)>,
}

impl Order {
    pub fn purpose(&self, views: u32) -> Purpose<'_> {
        Purpose {
            is_found: self.is_found,
            is_series: views > 1,
            needs_whole_frame: true,
            up: self.up,
            environment: self.environment.as_ref().map(|(file, rotation)| (Path::new(file), *rotation)),
            ..Purpose::default()
        }
    }

    /// That of the command line, `flags`, with what was chosen for this model alone.
    pub fn digest(&self, flags: u64) -> Result<u64> {
        let hashed = |(file, rotation): &(OsString, f64)| Ok((files::hash(file.as_ref())?, *rotation));
        Ok(match (self.up, &self.random_views, self.environment.as_ref().map(hashed).transpose()?) {
            (None, None, None) => flags,
            chosen => xxh3_64_with_seed(serde_json::json!(chosen).to_string().as_bytes(), flags),
        })
    }
}
