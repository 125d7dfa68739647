//! Which pictures a `render` makes, and the names of their files.

use std::path::{Path, PathBuf};

use louver::files::FileId;
use louver::picture::{ContactSheet, Format, Movie};
use louver::{Error, Result, Shard};

use super::Render;
use super::frames::Timeline;
use crate::cli::clashes::{Content, Output};
use crate::cli::outputs::Outputs;
use crate::cli::rank::Rank;
use crate::cli::{names, terminal};

pub struct Plan<'a> {
    command: &'a Render,
    pub shard: Shard,
    pub timeline: Timeline,
    /// Those of `--output` that are no movies, as they were typed.
    pictures: Vec<PathBuf>,
    pub movies: Vec<PathBuf>,
    pub contact_sheet: Option<PathBuf>,
    /// A single picture has no number.
    pub frames: Vec<Option<u32>>,
    pub is_sequence: bool,
    /// Whether the shard is one of rows, and goes to a part.
    pub makes_a_part: bool,
}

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

impl<'a> Plan<'a> {
    pub fn new(command: &'a Render) -> Result<Self> {
        let (shard, timeline) =
            (command.shard.map_or(Ok(Shard::WHOLE), Rank::shard)?, Timeline::new(command)?);
        let (range, (movies, pictures)) = (
            timeline.range.clone(),
            command.output.iter().cloned().partition::<Vec<_>, _>(|path| Movie::is_named_by(path)),
        );
        movies.iter().try_for_each(|path| Movie::check(path))?;
        command.frames.contact_sheet.iter().try_for_each(|path| ContactSheet::check(path))?;
        if let Some(path) = movies
            .iter()
            .chain(&command.frames.contact_sheet)
            .find(|path| shard.count > 1 && !names::has_shard(path))
        {
            return Err(usage(
                path,
                "a shard has only some frames; render them to pictures, and then run this again with --skip-existing",
            ));
        }
        let can_be_read = |path: &PathBuf| Format::of(path) != Ok(Format::Npy);
        if let Some(path) =
            movies.iter().chain(&command.frames.contact_sheet).next().filter(|_| command.frames.skip_existing)
        {
            let has_frames = pictures.first().map_or(movies.is_empty(), can_be_read);
            has_frames.then_some(()).ok_or_else(|| {
                usage(path, "with --skip-existing its frames must be kept too, as with -o frames/####.png")
            })?;
        }
        let is_picture = |path: &PathBuf| Format::of(path).is_ok();
        let is_sequence = range.is_some();
        let makes_a_part = command.shard.is_some()
            && !is_sequence
            && (shard.count > 1 || command.output.is_empty() || !command.output.iter().all(is_picture));
        if let Some(path) = pictures.iter().find(|path| is_picture(path) == makes_a_part) {
            let part =
                "a shard of a picture goes to a part, such as part-{shard}.part, which `louver merge` joins";
            return Err(usage(
                path,
                &Format::of(path).map_or_else(
                    |cause| format!("{cause}, and that of a movie in .gif, .apng or .mp4"),
                    |_| part.into(),
                ),
            ));
        }

        // With only the names that were typed.
        let typed = command.reports.with(pictures.clone(), command.aovs.beside(&[]));
        if makes_a_part && (command.aovs.name_files() || !typed.histograms.is_empty()) {
            terminal::warn([
                "a shard writes only its part; name the files of --aov and --histogram to `merge`",
            ]);
        }
        let shared = command.checkpoint.iter().chain(&command.output).find(|path| !names::has_shard(path));
        if let Some(path) =
            shared.filter(|_| makes_a_part && shard.count > 1 && command.shard == Some(Rank::Auto))
        {
            return Err(usage(path, "every rank would write this file; put {shard} in its name"));
        }
        if range.as_ref().is_some_and(|range| range.start() < range.end()) {
            let mut each = typed.of_the_film().chain(&command.checkpoint).chain(&command.resume);
            if let Some(path) = each.find(|path| !names::has_frame(path)) {
                return Err(usage(path, "every frame would use this file; put #### in its name"));
            }
        }
        let frames = range.map_or(vec![None], |range| shard.share(range).map(Some).collect());
        let fill = |path: &PathBuf| names::filled(path, shard, None);
        let (movies, contact_sheet) =
            (movies.iter().map(fill).collect(), command.frames.contact_sheet.as_ref().map(fill));
        Ok(Self {
            command,
            shard,
            timeline,
            pictures,
            movies,
            contact_sheet,
            frames,
            is_sequence,
            makes_a_part,
        })
    }

    /// Whether any file holds all the frames.
    pub fn collects(&self) -> bool {
        !self.movies.is_empty() || self.contact_sheet.is_some()
    }

    pub fn files(&self, frame: Option<u32>) -> Files {
        let Render { file, aovs, reports, checkpoint, resume, .. } = self.command;
        let fill = |path: &Path| names::filled(path, self.shard, frame);
        let mut named: Vec<_> = self.pictures.iter().map(|path| fill(path)).collect();
        if named.is_empty() && self.movies.is_empty() {
            named.push(file.default_output(&match frame {
                Some(frame) => format!("-{frame:04}.png"),
                None if self.makes_a_part => format!("-{}.part", self.shard.index),
                None => ".png".into(),
            }));
        }
        let mut checkpoints = Vec::from_iter(checkpoint.as_deref().map(fill));
        let of_movie = |movie: &PathBuf| movie.with_extension(format!("{:04}.png", frame.unwrap_or(0)));
        let places = Vec::from_iter(named.iter().cloned().chain(self.movies.first().map(of_movie)));
        let mut outputs = reports.renamed(fill).with(named.clone(), aovs.renamed(fill).beside(&places));
        outputs.needs_levels = self.collects();
        if self.makes_a_part {
            outputs =
                Outputs { aovs: outputs.aovs.without_files(), stats: outputs.stats, ..Outputs::default() };
            checkpoints.extend(named);
        }
        // So that the same command can both begin and go on.
        let may_be_absent = |path: &Path| {
            self.is_sequence || checkpoints.iter().any(|own| FileId::of(own) == FileId::of(path))
        };
        let resume = resume.as_deref().map(fill).filter(|path| path.exists() || !may_be_absent(path));
        Files { outputs, checkpoints, resume }
    }

    /// Of every frame.
    pub fn outputs(&self) -> impl Iterator<Item = Output> {
        let movies = self.movies.iter().map(|path| Content::Of("--output").at(path));
        let collected =
            movies.chain(self.contact_sheet.iter().map(|path| Content::Of("--contact-sheet").at(path)));
        collected.chain(self.frames.iter().flat_map(|&frame| {
            let Files { outputs, checkpoints, resume } = self.files(frame);
            let saved = checkpoints.into_iter().chain(resume).map(|path| Content::Checkpoint.at(path));
            // One file may take each frame's stats in turn.
            let of_frame = |output: Output| Output {
                frame: frame.filter(|_| output.content != Content::Stats),
                ..output
            };
            saved.chain(outputs.listed()).map(of_frame).collect::<Vec<_>>()
        }))
    }
}

fn usage(path: &Path, cause: &str) -> Error {
    Error::usage(format_args!("{}: {cause}", path.display()))
}
