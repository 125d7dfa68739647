//! A scene that is ready to render, again and again.

use std::time::Duration;

use super::{RenderStats, Renderer, Shot, World};
use crate::device::Watch;
use crate::error::Result;
use crate::film::{Draft, Film};
use crate::import::{Choices, Sources};
use crate::post::{self, Finished, Wanted};
use crate::scene::{Camera, Display, Scene};
use crate::stats::{Work, timed};

pub struct Job {
    /// The file's name, safe to print.
    pub name: String,
    /// The files that the scene was read from, and what was chosen in them.
    pub sources: Sources,
    pub choices: Choices,
    /// Of the pose, in seconds. If absent, the scene is at rest.
    pub time: Option<f64>,
    pub scene: Scene,
    pub camera: Camera,
    pub world: World,
    pub load_time: Duration,
    pub build_time: Duration,
}

impl Job {
    pub(super) fn shot(&self) -> Shot<'_> {
        Shot { world: &self.world, camera: &self.camera, settings: &self.scene.settings }
    }

    /// With no samples yet. Its pages are first touched by the tracing.
    pub fn draft(&self) -> Result<Draft> {
        let (settings, window) = (&self.scene.settings, self.scene.settings.window());
        Draft::new([window.width, window.height], settings.shard, settings.layers)
    }

    /// Of a whole render: rows times samples.
    pub fn work(&self) -> u64 {
        let settings = &self.scene.settings;
        u64::from(settings.shard.rows(settings.window().height)) * u64::from(settings.spp)
    }

    /// In one pass.
    pub fn render(&self, renderer: &Renderer, on_work: &(dyn Fn(u64) + Sync)) -> Result<(Film, RenderStats)> {
        let mut draft = self.draft()?;
        let mut stats =
            renderer.trace(self.shot(), self.scene.settings.spp, draft.rows(), renderer.watch(on_work))?;
        let (film, time) = timed(|| draft.into_film(&renderer.cpu.pool));
        stats.time += time;
        Ok((film, stats))
    }

    pub fn display(&self) -> Display {
        self.scene.display
    }

    /// Runs the stages that follow the tracing.
    pub fn finish(&self, renderer: &Renderer, film: Film, wanted: Wanted) -> Result<Finished> {
        let cpu = &renderer.cpu;
        cpu.pool.install(|| post::finish(film, self.scene.settings.spp, &self.display(), cpu.simd, wanted))
    }

    /// The exact work of a render, and each pixel's share of it in register-wide steps.
    pub fn count(&self, renderer: &Renderer, on_work: &(dyn Fn(u64) + Sync)) -> Result<(Work, Vec<f32>)> {
        let (settings, mut costs) = (&self.scene.settings, self.draft()?);
        let launch = renderer.launch(&self.world.arrays, &self.camera, settings, settings.spp);
        let work = renderer.cpu.count(&launch, costs.rows(), Watch::telling(on_work));
        Ok((work, costs.sums.iter().step_by(settings.layers.width()).copied().collect()))
    }
}
