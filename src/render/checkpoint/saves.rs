//! The checkpoints of one picture: the one that it starts from, and those that it keeps current.

use std::path::Path;

use louver_scene::files::FileId;
use louver_scene::film::Accumulator;

use super::destination::Destination;
use super::{About, Checkpoint};
use crate::render::job;
use crate::{Error, RenderJob, Renderer, Result, RunOptions, Settings};

#[derive(Default)]
pub struct Saves {
    /// Absent if there are no checkpoints at all, since it takes the hashes of the scene's files.
    about: Option<About>,
    destinations: Vec<Destination>,
    pub resumed_at: Option<u32>,
}

impl Saves {
    /// Also returns the samples to go on with, which are the furthest of those at hand. `settings` take their AOVs,
    /// and the number that they were to reach.
    pub fn open(
        job: &RenderJob,
        renderer: &Renderer,
        options: &RunOptions,
        settings: &mut Settings,
    ) -> Result<(Self, Accumulator)> {
        let fresh = job::accumulator(settings)?;
        if options.checkpoints.is_empty() && options.resume.is_none() {
            return Ok((Self::default(), fresh));
        }
        if job.is_editable {
            return Err(Error::usage("a checkpoint cannot tell one state of an editable scene from another"));
        }
        let mut about = About::new(job, renderer)?;
        let (mut destinations, mut found) = (Vec::new(), Vec::new());
        let is_written =
            |path: &Path| options.checkpoints.iter().any(|own| FileId::of(own) == FileId::of(path));
        if let Some(path) = options.resume.as_deref().filter(|path| !(options.overwrites && is_written(path)))
        {
            found.push((path, Checkpoint::resume(path, &about, &fresh)?));
        }
        for path in &options.checkpoints {
            let (destination, own) = Destination::open(path, options.overwrites, &about, &fresh)?;
            destinations.push(destination);
            found.extend(own.map(|own| (&**path, own)));
        }
        let Some((path, stored)) = found.into_iter().max_by_key(|(_, stored)| stored.accumulator.work())
        else {
            return Ok((Self { about: Some(about), destinations, resumed_at: None }, fresh));
        };

        if !options.keeps_spp {
            settings.spp = settings.spp.max(stored.about.spp);
        }
        let spp = settings.spp;
        if let Some(most) = stored.accumulator.samples.iter().max().filter(|&&most| most > spp) {
            return Err(Error::input(
                path,
                format_args!("it holds {most} samples a pixel, more than --spp {spp}"),
            ));
        }
        (settings.aovs, about.spp) = (stored.accumulator.aovs, spp);
        about.follow(stored.about);
        let resumed_at = Some(stored.accumulator.least_samples().unwrap_or(spp));
        Ok((Self { about: Some(about), destinations, resumed_at }, stored.accumulator))
    }

    pub fn warning(&self) -> Option<String> {
        self.about.as_ref()?.warning()
    }

    /// An accumulator with no samples replaces nothing.
    pub fn save(&mut self, accumulator: &Accumulator, mut on_saved: impl FnMut(&Path, bool)) -> Result<()> {
        let Some(about) = &self.about else { return Ok(()) };
        let is_empty = accumulator.work() == 0 && !accumulator.samples.is_empty();
        let save = |destination: &mut Destination| {
            destination.save(about, accumulator).map(|is_written| on_saved(&destination.path, is_written))
        };
        let wanted = self.destinations.iter_mut().filter(|destination| !(is_empty && destination.is_taken()));
        wanted.map(save).fold(Ok(()), Result::and)
    }
}
