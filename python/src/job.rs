//! A scene as it was when `render` was called, with its settings.

use std::sync::Arc;
use std::time::{Duration, Instant};

use louver::{Aov, EditableScene, RenderJob, Renderer, RunOptions, limits};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::camera::{self, Camera};
use crate::error::{Blame, raise};
use crate::film::{Film, Traced};
use crate::options::Keywords;
use crate::shelf::Loan;
use crate::threads::{self, Machine};
use crate::values::{self, Value, optional};

/// No more samples than this are over before anyone would press Ctrl-C.
const BRIEF: u64 = 1 << 15;
/// From this many, choosing the look at once adds little, and lets the film go of the scene.
const LONG: u64 = 1 << 20;

#[pyclass(frozen, module = "louver._louver")]
pub struct Job {
    job: Arc<RenderJob>,
    machine: Machine,
    time_limit: Option<Duration>,
    /// Whether its AOVs are all geometric, and worth tracing before anyone asks for the colour.
    #[pyo3(get)]
    is_geometric: bool,
}

impl Job {
    /// With the warnings that loading did not give.
    pub fn new(
        py: Python,
        mut scene: Loan<EditableScene>,
        keywords: Keywords,
        is_series: bool,
    ) -> PyResult<(Self, Vec<String>)> {
        let Keywords { overrides, machine, aovs, time_limit } = keywords;
        // A normal is a mean over the samples, which the colour would trace again.
        let is_cheap = |aov: &Aov| match aov {
            Aov::Normal => overrides.spp.is_none_or(|spp| spp == 1),
            _ => matches!(aov, Aov::Depth | Aov::Distance | Aov::Id | Aov::Mask | Aov::Position | Aov::Flow),
        };
        let is_geometric = !aovs.is_empty() && aovs.iter().all(is_cheap) && time_limit.is_none();
        let known = scene.original().warnings().len();
        // A denoiser may take long to load.
        let ready = (!is_series && overrides.display.denoiser.is_none()).then(|| scene.ready_job(&overrides));
        let mut job = match ready.flatten() {
            Some(job) => job,
            None => threads::run(py, machine, move |renderer| scene.job(renderer, &overrides, is_series))?,
        };
        job.add_aovs(aovs);
        let warnings = job.scene().warnings()[known..].to_vec();
        Ok((Self { job: job.into(), machine, time_limit, is_geometric }, warnings))
    }

    fn pixels(&self) -> u64 {
        let window = self.job.settings().window();
        u64::from(window.width) * u64::from(window.height)
    }

    /// `work` traces about so many `samples`.
    fn trace(
        &self,
        progress: Value,
        samples: u64,
        work: impl FnOnce(&Renderer, &(dyn Fn(f64) + Sync)) -> louver::Result<Traced> + Send + 'static,
    ) -> PyResult<Film> {
        let (py, machine) = (progress.py(), self.machine);
        let traced = match progress.is_none() && samples <= BRIEF {
            true => threads::briefly(py, machine, |renderer| work(renderer, &|_| {}))?.map_err(raise),
            false => {
                threads::run_telling(py, machine, Some(progress).filter(|progress| !progress.is_none()), work)
            }
        };
        Ok(Film::new(traced?, machine))
    }
}

#[pymethods]
impl Job {
    fn with_camera(&self, camera: &Camera) -> PyResult<Self> {
        let mut job = RenderJob::clone(&self.job);
        job.set_camera(camera.camera).blame("camera")?;
        job.reset_times();
        Ok(Self { job: job.into(), ..*self })
    }

    /// Its flow leads to the scene of `later`, as `camera` or else that job's own shows it.
    fn with_next_frame(&self, later: &Self, camera: Option<&Camera>) -> PyResult<Self> {
        let mut job = RenderJob::clone(&self.job);
        let camera = camera.map_or(later.job.camera(), |camera| camera.camera);
        job.set_next_frame(later.job.scene(), camera, job.settings().size).blame("next_camera")?;
        Ok(Self { job: job.into(), ..*self })
    }

    /// Those of a batch. With a `name`, they are random.
    fn views(&self, count: Value, elevation: Value, name: Value, up: Value) -> PyResult<Vec<camera::State>> {
        let angle = |value: Value| values::number(value, -90.0..=90.0);
        let zone = |value: Value| match value.extract::<[Bound<PyAny>; 2]>() {
            Ok([low, high]) => Ok([angle(&low)?, angle(&high)?]),
            Err(_) => angle(value).map(|angle| [angle; 2]),
        };
        let (py, count) =
            (count.py(), optional(count, |value| values::count(value, 1..=limits::FRAMES)).blame("count")?);
        let (zone, name) =
            (optional(elevation, zone).blame("elevation")?, optional(name, values::name).blame("random")?);
        let (job, up) = (self.job.clone(), optional(up, values::direction).blame("up")?);
        threads::run(py, self.machine, move |renderer| {
            let count = count.unwrap_or(job.file_views().map_or(1, |views| views as u32));
            let cameras = name.map_or_else(
                || job.views(renderer, count, zone),
                |name| job.random_views(renderer, count, zone, &name),
            );
            let state = |(view, mut camera): (usize, louver::Camera)| {
                // So that it keeps the size that its file gives it.
                if job.file_views().is_some() {
                    camera.calibration = Some(camera.intrinsics(job.view_size(view)?));
                }
                Ok(camera::state(&camera, up))
            };
            cameras?.into_iter().enumerate().map(state).collect()
        })
    }

    /// Fails unless `out` can take its colours, or those of `count` like it.
    fn check_out(&self, out: Value, count: Option<usize>) -> PyResult<()> {
        let window = self.job.settings().window();
        let shape: Vec<_> =
            count.into_iter().chain([window.height as usize, window.width as usize, 3]).collect();
        Array::writable(out, &shape).map(drop).blame("out")
    }

    fn render(&self, progress: Value) -> PyResult<Film> {
        let (job, mut options, start) = (self.job.clone(), RunOptions::default(), Instant::now());
        let samples = self.pixels() * u64::from(job.settings().spp);
        options.time_limit = self.time_limit;
        self.trace(progress, samples, move |renderer, on_share| {
            let (film, stats) = job.start(renderer, &options)?.complete(on_share)?;
            let mut traced = Traced::new(job, film, stats, start);
            if samples >= LONG {
                traced.settle(renderer);
            }
            Ok(traced)
        })
    }

    fn render_geometry(&self, py: Python) -> PyResult<Film> {
        let (job, start) = (self.job.clone(), Instant::now());
        let spp = if job.settings().aovs.has(Aov::Normal) { job.settings().spp } else { 1 };
        // A ray that is not shaded costs a small part of a path.
        self.trace(py.None().bind(py), self.pixels() * u64::from(spp) / 16, move |renderer, _| {
            job.render_geometry(renderer).map(|(film, stats)| Traced::new(job, film, stats, start))
        })
    }
}
