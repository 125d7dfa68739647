//! A draft with what it takes to go on with it, or to join it to others. A shard's part is a checkpoint too.

mod destination;
mod file;
mod identity;
mod merge;

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::destination::Destination;
use self::identity::Identity;
pub use self::merge::merge;
use super::{Job, Renderer};
use crate::error::{Error, Result};
use crate::film::{Draft, Layer};
use crate::scene::Display;

pub struct Checkpoint {
    pub about: About,
    pub draft: Draft,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    /// The samples that were asked for.
    pub spp: u32,
    identity: Identity,
    /// Each release, with its device or instruction set, that traced some of the samples.
    makers: BTreeSet<String>,
    /// How the picture is to be finished, and the layers to be written with it.
    pub display: Display,
    pub aovs: Vec<Layer>,
}

impl About {
    pub fn new(job: &Job, renderer: &Renderer, aovs: Vec<Layer>) -> Result<Self> {
        let tracer = if renderer.cuda.is_some() { "cuda" } else { renderer.cpu.simd.name() };
        let makers = [format!("{tracer} (louver {})", env!("CARGO_PKG_VERSION"))].into();
        Ok(Self {
            spp: job.scene.settings.spp,
            identity: Identity::of(job)?,
            makers,
            display: job.display(),
            aovs,
        })
    }

    /// For a render that goes on from the samples of `earlier`.
    pub fn follow(&mut self, earlier: Self) {
        self.makers.extend(earlier.makers);
    }

    pub fn warning(&self) -> Option<String> {
        let makers = self.makers.iter().map(String::as_str).collect::<Vec<_>>().join(" and ");
        (self.makers.len() > 1).then(|| {
            format!("the samples come from {makers}, which round differently, so the pixels may differ slightly from an unbroken render's")
        })
    }
}

impl Checkpoint {
    /// Reads the one at `path` to go on with the render of `about` and `draft`.
    pub fn resume(path: &Path, about: &About, draft: &Draft) -> Result<Self> {
        let stored = Self::read(path)?;
        match &stored.differences(about, draft)[..] {
            [] => Ok(stored),
            differences => {
                Err(Error::input(path, format_args!("this is another render: {}", differences.join("; "))))
            }
        }
    }

    fn is_finished(&self) -> bool {
        self.draft.samples_short_of(self.about.spp) == 0
    }

    /// Whether it has the samples of that render, though maybe not all of its layers.
    fn is_of_job(&self, about: &About, draft: &Draft) -> bool {
        self.draft.shard == draft.shard && self.about.identity.differences(&about.identity).is_empty()
    }

    /// What keeps that render from going on from this.
    fn differences(&self, about: &About, draft: &Draft) -> Vec<String> {
        let (mut differences, own) = (self.about.identity.differences(&about.identity), &self.draft);
        if own.shard != draft.shard {
            differences.push(format!("it has shard {}, not {}", own.shard, draft.shard));
        }
        if differences.is_empty() {
            if own.size != draft.size {
                differences.push(format!("it holds {}x{} pixels", own.size[0], own.size[1]));
            }
            // Without its alpha, a backdrop only goes through the tone map.
            let is_needed = |&layer: &Layer| layer != Layer::Alpha || about.display.backdrop.is_none();
            let lacking: Vec<_> =
                draft.layers.missing_from(own.layers).filter(is_needed).map(Layer::name).collect();
            if !lacking.is_empty() {
                differences
                    .push(format!("it lacks layers that --denoise or --aov needs: {}", lacking.join(", ")));
            }
        }
        differences
    }
}
