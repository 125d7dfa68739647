//! A file that a render saves to, and the rules that keep it from losing saved work.

use std::path::{Path, PathBuf};

use louver_scene::error::{Error, Result};
use louver_scene::film::Accumulator;

use super::{About, Checkpoint, file};

pub struct Destination {
    pub path: PathBuf,
    /// Whether another job's unfinished work may go.
    overwrites: bool,
    /// The checksum of the file that was last judged or written. Another process may write there too.
    known: Option<u64>,
}

impl Destination {
    /// Also returns what is there, if the render of `about` and `accumulator` can go on from it.
    pub fn open(
        path: &Path,
        overwrites: bool,
        about: &About,
        accumulator: &Accumulator,
    ) -> Result<(Self, Option<Checkpoint>)> {
        let destination = Self { path: path.to_owned(), overwrites, known: file::checksum(path) };
        let own = destination.judge(about, accumulator)?;
        Ok((destination, own))
    }

    /// It says whether it did. It leaves alone a file to which another process has saved more of this render.
    pub fn save(&mut self, about: &About, accumulator: &Accumulator) -> Result<bool> {
        let may_replace = || match file::checksum(&self.path) {
            now if now == self.known => Ok(true),
            _ => Ok(self
                .judge(about, accumulator)?
                .is_none_or(|other| other.accumulator.work() <= accumulator.work())),
        };
        let written = Checkpoint::write(&self.path, about, accumulator, may_replace)?;
        self.known = written.or(self.known);
        Ok(written.is_some())
    }

    /// Whether there is a file that saving would replace.
    pub fn is_taken(&self) -> bool {
        self.path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
    }

    /// The file, if it holds samples of this render. It fails if the file holds anything else that must stay.
    fn judge(&self, about: &About, accumulator: &Accumulator) -> Result<Option<Checkpoint>> {
        if !self.is_taken() {
            return Ok(None);
        }
        let refusal = match Checkpoint::read(&self.path) {
            Ok(stored) => {
                let differences = stored.differences(about, accumulator);
                if differences.is_empty() {
                    return Ok(Some(stored));
                }
                if stored.is_finished() && !stored.is_of_job(about, accumulator) {
                    return Ok(None);
                }
                let what = if stored.is_finished() {
                    "samples that this cannot use"
                } else {
                    "another, unfinished render"
                };
                Error::input(&self.path, format_args!("it holds {what}: {}", differences.join("; ")))
            }
            Err(error) => error,
        };
        if self.overwrites {
            Ok(None)
        } else {
            Err(refusal.note("give another name, or --overwrite to replace it"))
        }
    }
}
