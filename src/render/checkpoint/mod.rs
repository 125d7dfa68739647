//! An accumulator with what it takes to go on with it, or to join it to others. A shard's part is a checkpoint too.

mod destination;
mod file;
mod identity;
mod merge;
mod saves;

use std::collections::BTreeSet;
use std::path::Path;

use louver_scene::error::{Error, Result};
use louver_scene::film::{Accumulator, Aov};
use louver_scene::scene::Display;
use serde::{Deserialize, Serialize};

pub use self::file::is_checkpoint;
use self::identity::Identity;
pub use self::merge::merge;
pub use self::saves::Saves;
use super::{RenderJob, Renderer};

pub struct Checkpoint {
    pub about: About,
    pub accumulator: Accumulator,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    /// The samples that were asked for.
    pub spp: u32,
    identity: Identity,
    /// Each release, with its device or instruction set, that traced some of the samples.
    makers: BTreeSet<String>,
    /// How the picture is to be finished, and the AOVs to be written with it.
    pub display: Display,
    pub aovs: Vec<Aov>,
}

impl About {
    pub fn new(job: &RenderJob, renderer: &Renderer) -> Result<Self> {
        let tracer = if renderer.cuda.is_some() { "cuda" } else { renderer.cpu.simd.name() };
        let makers = [format!("{tracer} (louver {})", env!("CARGO_PKG_VERSION"))].into();
        Ok(Self {
            spp: job.settings().spp,
            identity: Identity::of(job)?,
            makers,
            display: job.scene.contents.display,
            aovs: job.requested_aovs.clone(),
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
    /// Reads the one at `path` to go on with the render of `about` and `accumulator`.
    pub fn resume(path: &Path, about: &About, accumulator: &Accumulator) -> Result<Self> {
        let stored = Self::read(path)?;
        match &stored.differences(about, accumulator)[..] {
            [] => Ok(stored),
            differences => {
                Err(Error::input(path, format_args!("this is another render: {}", differences.join("; "))))
            }
        }
    }

    fn is_finished(&self) -> bool {
        self.accumulator.samples_short_of(self.about.spp) == 0
    }

    /// Whether it has the samples of that render, though maybe not all of its AOVs.
    fn is_of_job(&self, about: &About, accumulator: &Accumulator) -> bool {
        self.accumulator.shard == accumulator.shard
            && self.about.identity.differences(&about.identity).is_empty()
    }

    /// What keeps that render from going on from this.
    fn differences(&self, about: &About, accumulator: &Accumulator) -> Vec<String> {
        let (mut differences, own) = (self.about.identity.differences(&about.identity), &self.accumulator);
        if own.shard != accumulator.shard {
            differences.push(format!("it has shard {}, not {}", own.shard, accumulator.shard));
        }
        if differences.is_empty() {
            if own.size != accumulator.size {
                differences.push(format!("it holds {}x{} pixels", own.size[0], own.size[1]));
            }
            // Without its alpha, a backdrop only goes through the tone map.
            let is_needed = |&aov: &Aov| aov != Aov::Alpha || about.display.backdrop.is_none();
            let lacking: Vec<_> =
                accumulator.aovs.missing_from(own.aovs).filter(is_needed).map(Aov::name).collect();
            if !lacking.is_empty() {
                differences
                    .push(format!("it lacks AOVs that --denoise or --aov needs: {}", lacking.join(", ")));
            }
        }
        differences
    }
}
