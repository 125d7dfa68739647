//! What became of each model of a batch.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use louver::measure::{SCHEMA, timed};
use louver::{Result, Shard, files};
use serde_json::{Value, json};

use super::models::Model;

const BETWEEN_WRITES: Duration = Duration::from_secs(1);
/// The file grows with the batch, so it is written less often as that takes longer.
const RENDERING_PER_WRITING: u32 = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Done,
    Skipped,
    Failed,
    Pending,
}

impl Status {
    const ALL: [Self; 4] = [Self::Done, Self::Skipped, Self::Failed, Self::Pending];

    fn name(self) -> &'static str {
        ["done", "skipped", "failed", "pending"][self as usize]
    }
}

pub struct Manifest {
    pub path: PathBuf,
    shard: Shard,
    /// As JSON text, which is several times smaller than its tree.
    entries: Vec<(Status, String)>,
    next_write: Instant,
}

impl Manifest {
    pub fn new<'a>(path: PathBuf, shard: Shard, models: impl Iterator<Item = &'a Model>) -> Self {
        let entries =
            models.map(|model| (Status::Pending, entry(model, Status::Pending, Value::Null))).collect();
        Self { path, shard, entries, next_write: Instant::now() }
    }

    /// What the file says of each model of an earlier run, by its name.
    pub fn earlier(&self) -> HashMap<String, Value> {
        let file =
            files::read(&self.path).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let entries = file.and_then(|mut file| file.get_mut("models")?.as_array_mut().map(std::mem::take));
        entries
            .into_iter()
            .flatten()
            .filter_map(|entry| Some((entry["name"].as_str()?.to_owned(), entry)))
            .collect()
    }

    pub fn set(&mut self, index: usize, model: &Model, status: Status, keys: Value) {
        self.entries[index] = (status, entry(model, status, keys));
    }

    pub fn status(&self, index: usize) -> Status {
        self.entries[index].0
    }

    pub fn count(&self, status: Status) -> usize {
        self.entries.iter().filter(|entry| entry.0 == status).count()
    }

    pub fn counts(&self) -> Value {
        Status::ALL.into_iter().map(|status| (status.name(), self.count(status))).collect()
    }

    pub fn write_if_due(&mut self) -> Result<()> {
        if Instant::now() < self.next_write { Ok(()) } else { self.write() }
    }

    /// With each model on a line of its own, for grep.
    pub fn write(&mut self) -> Result<()> {
        let (written, time) = timed(|| {
            files::write(&self.path, |out| {
                let (shard, counts) = (json!(self.shard), self.counts());
                write!(out, r#"{{"schema":{SCHEMA},"shard":{shard},"counts":{counts},"models":["#)?;
                for (index, (_, entry)) in self.entries.iter().enumerate() {
                    write!(out, "{}\n{entry}", if index == 0 { "" } else { "," })?;
                }
                writeln!(out, "\n]}}")
            })
        });
        self.next_write = Instant::now() + BETWEEN_WRITES.max(time * RENDERING_PER_WRITING);
        written
    }
}

fn entry(model: &Model, status: Status, keys: Value) -> String {
    let mut entry = json!({ "name": model.name.to_string_lossy(), "file": model.file.to_string_lossy(), "status": status.name() });
    for (key, value) in keys.as_object().into_iter().flatten() {
        if entry.get(key).is_none() {
            entry[key] = value.clone();
        }
    }
    entry.to_string()
}
