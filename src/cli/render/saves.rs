//! The checkpoints of one picture: the one that it starts from, and those that it keeps current.

use std::path::{Path, PathBuf};

use crate::cli::terminal;
use crate::error::{Error, Result};
use crate::files::FileId;
use crate::film::{Draft, Layer};
use crate::render::checkpoint::{About, Checkpoint, Destination};
use crate::render::{Job, Renderer};

/// What the flags ask for.
pub struct Request<'a> {
    /// The checkpoint, and a shard's parts.
    pub checkpoints: &'a [PathBuf],
    pub resume: Option<&'a Path>,
    pub overwrites: bool,
    pub has_fixed_samples: bool,
    pub aovs: Vec<Layer>,
}

#[derive(Default)]
pub struct Saves(Option<(About, Vec<Destination>)>);

impl Saves {
    /// Also returns the draft to go on with, which is the furthest of those at hand. `job` takes its layers, and its
    /// samples unless they are fixed.
    pub fn open(request: Request, job: &mut Job, renderer: &Renderer) -> Result<(Self, Draft)> {
        let fresh = job.draft()?;
        if request.checkpoints.is_empty() && request.resume.is_none() {
            return Ok((Self::default(), fresh));
        }
        let mut about = About::new(job, renderer, request.aovs)?;
        let (mut destinations, mut found) = (Vec::new(), Vec::new());
        let is_written =
            |path: &Path| request.checkpoints.iter().any(|own| FileId::of(own) == FileId::of(path));
        if let Some(path) = request.resume.filter(|path| !(request.overwrites && is_written(path))) {
            found.push((path, Checkpoint::resume(path, &about, &fresh)?));
        }
        for path in request.checkpoints {
            let (destination, own) = Destination::open(path, request.overwrites, &about, &fresh)?;
            destinations.push(destination);
            found.extend(own.map(|own| (&**path, own)));
        }
        let Some((path, stored)) = found.into_iter().max_by_key(|(_, stored)| stored.draft.work()) else {
            return Ok((Self(Some((about, destinations))), fresh));
        };

        let settings = &mut job.scene.settings;
        if !request.has_fixed_samples {
            settings.spp = settings.spp.max(stored.about.spp);
        }
        let spp = settings.spp;
        if let Some(most) = stored.draft.samples.iter().max().filter(|&&most| most > spp) {
            return Err(Error::input(
                path,
                format_args!("it holds {most} samples a pixel, more than --spp {spp}"),
            ));
        }
        (settings.layers, about.spp) = (stored.draft.layers, spp);
        about.follow(stored.about);
        terminal::warn(about.warning());
        let least = stored.draft.least_samples().unwrap_or(spp);
        terminal::note(format_args!("resuming at {least} of {spp} samples"));
        Ok((Self(Some((about, destinations))), stored.draft))
    }

    /// One failure does not lose the others. A draft with no samples replaces nothing.
    pub fn save(&mut self, draft: &Draft, is_last: bool) -> Result<()> {
        let Some((about, destinations)) = &mut self.0 else { return Ok(()) };
        let is_empty = draft.work() == 0 && !draft.samples.is_empty();
        let save = |destination: &mut Destination| {
            match destination.save(about, draft)? {
                true if is_last => terminal::wrote(&destination.path),
                false if is_last => terminal::note(format_args!(
                    "{} is left as it is, since another process has saved more samples there",
                    crate::error::printable(&destination.path.to_string_lossy())
                )),
                _ => {}
            }
            Ok(())
        };
        let wanted = destinations.iter_mut().filter(|destination| !(is_empty && destination.is_taken()));
        wanted.map(save).fold(Ok(()), Result::and)
    }
}
