//! Which pictures a `render` makes, and the names of their files.

use std::path::{Path, PathBuf};

use super::Render;
use crate::cli::names;
use crate::cli::outputs::Outputs;
use crate::cli::rank::Rank;
use crate::cli::terminal;
use crate::error::{Error, Result};
use crate::film::Shard;
use crate::picture::Format;

pub struct Plan {
    pub shard: Shard,
    /// A single picture has no number.
    pub frames: Vec<Option<u32>>,
    pub is_sequence: bool,
    /// Whether the shard is one of rows, and goes to a part.
    pub makes_a_part: bool,
    /// With `{shard}` and `####` still in their names.
    files: Files,
}

#[derive(Clone)]
pub struct Files {
    pub outputs: Outputs,
    /// The checkpoint, and a shard's parts.
    pub checkpoints: Vec<PathBuf>,
    pub resume: Option<PathBuf>,
}

impl Files {
    pub fn written(&self) -> impl Iterator<Item = &PathBuf> {
        self.outputs.files().chain(&self.checkpoints)
    }
}

impl Plan {
    pub fn new(command: &Render) -> Result<Self> {
        let (shard, range) = (command.shard.map_or(Ok(Shard::WHOLE), Rank::shard)?, command.frames.range()?);
        let is_picture = |path: &PathBuf| Format::of(path).is_ok();
        let is_sequence = range.is_some();
        let makes_a_part = command.shard.is_some()
            && !is_sequence
            && (shard.count > 1 || command.output.is_empty() || !command.output.iter().all(is_picture));
        let ending = if makes_a_part {
            "-{shard}.part"
        } else if is_sequence {
            "-####.png"
        } else {
            ".png"
        };
        let named = Some(command.output.clone()).filter(|named| !named.is_empty());
        let named = named.unwrap_or_else(|| vec![command.file.default_output(ending)]);
        if let Some(path) = named.iter().find(|path| is_picture(path) == makes_a_part) {
            let part =
                "a shard of a picture goes to a part, such as part-{shard}.part, which `louver merge` joins";
            return Err(usage(path, Format::of(path).err().unwrap_or(part)));
        }

        let mut checkpoints = Vec::from_iter(command.checkpoint.clone());
        let mut outputs = command.reports.with(named.clone(), command.aovs.beside(&named));
        if makes_a_part {
            if command.aovs.name_files() || !outputs.histograms.is_empty() {
                terminal::warn([
                    "a shard writes only its part; name the files of --aov and --histogram to `merge`",
                ]);
            }
            outputs =
                Outputs { aovs: outputs.aovs.without_files(), stats: outputs.stats, ..Outputs::default() };
            checkpoints.extend(named);
        }
        if let Some(path) =
            command.checkpoint.as_ref().filter(|path| outputs.files().any(|other| other == *path))
        {
            return Err(usage(path, "the checkpoint needs a name of its own"));
        }
        let shared =
            checkpoints.iter().find(|path| makes_a_part && shard.count > 1 && !names::has_shard(path));
        if let Some(path) = shared.filter(|_| command.shard == Some(Rank::Auto)) {
            return Err(usage(path, "every rank would write this file; put {shard} in its name"));
        }
        if range.as_ref().is_some_and(|range| range.start() < range.end()) {
            let mut each = outputs.of_the_film().chain(&checkpoints).chain(&command.resume);
            if let Some(path) = each.find(|path| !names::has_frame(path)) {
                return Err(usage(path, "every frame would use this file; put #### in its name"));
            }
        }

        let frames = range.map_or(vec![None], |range| shard.share(range).map(Some).collect());
        let files = Files { outputs, checkpoints, resume: command.resume.clone() };
        let mut plan = Self { shard, frames, is_sequence, makes_a_part, files };
        if command.frames.skip_existing {
            let is_lacking =
                |frame: &Option<u32>| !plan.files(*frame).outputs.of_the_film().all(|path| path.is_file());
            plan.frames = plan.frames.iter().copied().filter(is_lacking).collect();
        }
        Ok(plan)
    }

    pub fn files(&self, frame: Option<u32>) -> Files {
        let fill = |path: &Path| names::filled(path, self.shard, frame);
        let Files { outputs, checkpoints, resume } = &self.files;
        // So that the same command can both begin and go on.
        let may_be_absent =
            self.is_sequence || resume.as_ref().is_some_and(|path| checkpoints.contains(path));
        Files {
            outputs: outputs.clone().renamed(fill),
            checkpoints: checkpoints.iter().map(|path| fill(path)).collect(),
            resume: resume.as_deref().map(fill).filter(|path| !may_be_absent || path.exists()),
        }
    }
}

fn usage(path: &Path, cause: &str) -> Error {
    Error::usage(format_args!("{}: {cause}", path.display()))
}
