//! What a model's pictures were made from, for `--skip-existing`. It is a key of their transforms.json.

use std::path::Path;

use louver::{LoadOptions, Lookup, Resolver, Result, Sources, files};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub const KEY: &str = "louver_record";

#[derive(Serialize, Deserialize)]
pub struct Record {
    made_from: String,
    pub complete: bool,
    /// With these, the model's files can be found again without loading it.
    lookups: Vec<Lookup>,
}

impl Record {
    /// `flags` is the digest of its order.
    pub fn new(sources: &Sources, flags: u64) -> Result<Self> {
        Ok(Self {
            made_from: made_from(sources, flags)?,
            complete: false,
            lookups: sources.lookups().to_vec(),
        })
    }

    pub fn read(cameras: &Path) -> Option<Self> {
        let mut file: serde_json::Value = serde_json::from_slice(&files::read(cameras).ok()?).ok()?;
        serde_json::from_value(file.get_mut(KEY)?.take()).ok()
    }

    /// Whether rendering `model` now would make the same pictures.
    pub fn is_current(&self, model: &Path, options: &LoadOptions, flags: u64) -> bool {
        let now = || made_from(&Resolver::replay(model, options, &self.lookups)?, flags);
        self.complete && now().is_ok_and(|now| now == self.made_from)
    }
}

fn made_from(sources: &Sources, flags: u64) -> Result<String> {
    Ok(format!("{:016x}", xxh3_64(bytemuck::bytes_of(&[sources.digest()?, flags]))))
}
