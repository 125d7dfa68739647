//! A draft with what it takes to go on with it, or to join it to others. A shard's part is a checkpoint too.

mod file;
mod identity;
mod merge;

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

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

    pub fn warning(&self) -> Option<String> {
        let makers = self.makers.iter().map(String::as_str).collect::<Vec<_>>().join(" and ");
        (self.makers.len() > 1).then(|| {
            format!("the samples come from {makers}, which round differently, so the pixels may differ slightly from an unbroken render's")
        })
    }
}

impl Checkpoint {
    /// Reads the one at `path` to go on with `job`, which `about` describes.
    pub fn resume(path: &Path, job: &Job, mut about: About) -> Result<Self> {
        let (Self { about: earlier, draft }, settings) = (Self::read(path)?, &job.scene.settings);
        let mut differences = earlier.identity.differences(&about.identity);
        if draft.shard != settings.shard {
            differences.push(format!("it has shard {}, not {}", draft.shard, settings.shard));
        }
        if differences.is_empty() {
            let window = settings.window();
            if draft.size != [window.width, window.height] {
                differences.push(format!("it holds {}x{} pixels", draft.size[0], draft.size[1]));
            }
            let lacking: Vec<_> = settings.layers.missing_from(draft.layers).map(Layer::name).collect();
            if !lacking.is_empty() {
                differences
                    .push(format!("it lacks layers that --denoise or --aov needs: {}", lacking.join(", ")));
            }
        }
        if !differences.is_empty() {
            return Err(Error::input(
                path,
                format_args!("this is another render: {}", differences.join("; ")),
            ));
        }
        about.makers.extend(earlier.makers);
        Ok(Self { about: About { spp: earlier.spp, ..about }, draft })
    }
}
