//! What a render leaves, as arrays and files. It is finished only when that is needed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use louver::measure::report::{self, Report};
use louver::measure::timed;
use louver::{Aov, Finished, RenderJob, RenderStats, Renderer, Stop, WriteOptions};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use serde_json::Value as Json;

use crate::arrays::Array;
use crate::error::{Blame, bad, raise};
use crate::shelf::{Loan, Shelf};
use crate::threads::{self, Machine};
use crate::values::{self, Value, optional};

pub struct Traced {
    stage: Stage,
    /// Until the report is written, which a tiny picture would feel.
    unreported: Option<(Arc<RenderJob>, RenderStats, Duration)>,
    pub report: Json,
    /// Those that Python has not heard of.
    warnings: Vec<String>,
    size: [u32; 2],
    samples: u32,
    pub aovs: Vec<Aov>,
    pub camera: louver::Camera,
}

enum Stage {
    Raw(louver::Film),
    Finished(Box<Finished>),
    Failed(louver::Error),
}

impl Traced {
    pub fn new(job: Arc<RenderJob>, film: louver::Film, stats: RenderStats, start: Instant) -> Self {
        let (size, samples, aovs) = (film.size(), film.samples(), film.requested_aovs().to_vec());
        let (camera, unreported) = (job.camera(), Some((job, stats, start.elapsed())));
        Self {
            stage: Stage::Raw(film),
            unreported,
            report: Json::Null,
            warnings: Vec::new(),
            size,
            samples,
            aovs,
            camera,
        }
    }

    /// Does all that needs the scene.
    pub fn settle(&mut self, renderer: &Renderer) {
        let Some((job, stats, time)) = self.unreported.take() else { return };
        let mut report = Report::new(&job, renderer, stats);
        (report.samples, report.total) = (self.samples, job.build_time() + time);
        if let Stage::Raw(film) = &mut self.stage {
            if self.samples < report.spp {
                report.stop = Stop::OutOfTime;
            }
            film.choose_look(renderer);
            self.warnings.extend_from_slice(film.warnings());
        }
        self.report = report.json();
        self.report_warnings(0);
    }

    /// Those from `first` on.
    fn report_warnings(&mut self, first: usize) {
        if let Some(listed) = self.report["warnings"].as_array_mut() {
            listed.extend(self.warnings[first..].iter().map(|warning| warning.as_str().into()));
        }
    }

    fn finish(&mut self, renderer: &Renderer) {
        self.settle(renderer);
        self.stage = match std::mem::replace(
            &mut self.stage,
            Stage::Failed(louver::Error::usage("finishing has failed")),
        ) {
            Stage::Raw(film) => match timed(|| film.finish(renderer)) {
                (Ok(finished), time) => {
                    self.report_finishing(&report::of_finishing(renderer, &finished, &[], &[("post", time)]));
                    let first = self.warnings.len();
                    self.warnings.extend(finished.warnings());
                    self.report_warnings(first);
                    Stage::Finished(finished.into())
                }
                (Err(error), _) => Stage::Failed(error),
            },
            done => done,
        };
    }

    fn report_finishing(&mut self, finishing: &Json) {
        for key in ["denoiser", "exposure", "tone_map", "clipped_share"] {
            self.report[key] = finishing[key].clone();
            self.report["unavailable"].as_object_mut().map(|reasons| reasons.shift_remove(key));
        }
        let (timings, post) = (&mut self.report["timings"], &finishing["timings"]["post_s"]);
        timings["total_s"] =
            timings["total_s"].as_f64().zip(post.as_f64()).map(|(total, post)| total + post).into();
        timings["post_s"] = post.clone();
    }

    pub fn finished(&self) -> louver::Result<&Finished> {
        match &self.stage {
            Stage::Finished(finished) => Ok(finished),
            Stage::Failed(error) => Err(error.clone()),
            Stage::Raw(_) => Err(louver::Error::usage("the film is not finished")),
        }
    }

    /// The film, if finishing would leave its colours as they are.
    fn plain(&self) -> Option<&louver::Film> {
        match &self.stage {
            Stage::Raw(film) if !film.is_filtered() => Some(film),
            _ => None,
        }
    }

    /// It takes the `values` over with no copy.
    fn array<T: Element>(&self, py: Python, values: Vec<T>) -> PyResult<Py<PyAny>> {
        let [width, height] = self.size.map(|side| side as usize);
        let channels = Some(values.len() / (width * height)).filter(|&channels| channels > 1);
        let shape: Vec<_> = [height, width].into_iter().chain(channels).collect();
        Ok(PyArray1::from_vec(py, values).reshape(shape)?.into_any().unbind())
    }
}

#[pyclass(frozen, module = "louver._louver")]
pub struct Film {
    traced: Shelf<Traced>,
    pub machine: Machine,
}

impl Film {
    pub fn new(traced: Traced, machine: Machine) -> Self {
        Self { traced: Shelf::new(traced), machine }
    }

    /// Finished, unless it `is_enough` as it is.
    pub fn take(&self, py: Python, is_enough: fn(&Traced) -> bool) -> PyResult<Loan<Traced>> {
        let mut traced = self.traced.take(py)?;
        if is_enough(&traced) || traced.finished().is_ok() {
            return Ok(traced);
        }
        threads::run(py, self.machine, move |renderer| {
            traced.finish(renderer);
            Ok(traced)
        })
    }
}

#[pymethods]
impl Film {
    fn color(&self, py: Python) -> PyResult<Py<PyAny>> {
        let traced = self.take(py, |traced| traced.plain().is_some())?;
        let plain = traced.plain().and_then(|film| film.aov(Aov::Color));
        traced.array(py, plain.map_or_else(|| traced.finished().map(Finished::linear), Ok).map_err(raise)?)
    }

    fn color_into(&self, out: Value) -> PyResult<()> {
        let traced = self.take(out.py(), |traced| traced.plain().is_some())?;
        let filtered;
        let (values, width) = match traced.plain() {
            Some(film) => (film.values(), film.aovs().width()),
            None => {
                filtered = traced.finished().map_err(raise)?.linear();
                (&filtered[..], 3)
            }
        };
        let pixels = values.chunks_exact(width).map(|pixel| [pixel[0], pixel[1], pixel[2]]);
        Array::fill(out, [1, 0].map(|axis| traced.size[axis] as usize), pixels).blame("out")
    }

    fn image(&self, py: Python) -> PyResult<Py<PyAny>> {
        let traced = self.take(py, |_| false)?;
        let finished = traced.finished().map_err(raise)?;
        traced.array(
            py,
            finished.levels_with_alpha().unwrap_or_else(|| finished.levels().unwrap_or_default().to_vec()),
        )
    }

    fn alpha(&self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        let traced = self.take(py, |_| false)?;
        traced.finished().map_err(raise)?.alpha().map(|alpha| traced.array(py, alpha)).transpose()
    }

    /// Nothing if it was not asked for.
    fn aov(&self, name: Value) -> PyResult<Option<Py<PyAny>>> {
        let (py, aov) = (name.py(), values::choice(name, &Aov::NAMES).blame("aov")?);
        let traced = self.traced.take(py)?;
        let values = match &traced.stage {
            _ if !traced.aovs.contains(&aov) => None,
            Stage::Raw(film) => film.aov(aov),
            _ => traced.finished().map_err(raise)?.aov(aov),
        };
        let array = |values: Vec<f32>| match aov {
            Aov::Id | Aov::Samples => {
                traced.array(py, values.into_iter().map(|count| count as i32).collect())
            }
            Aov::Mask => traced.array(py, values.into_iter().map(|mask| mask > 0.0).collect()),
            _ => traced.array(py, values),
        };
        values.map(array).transpose()
    }

    /// As JSON.
    fn stats(&self, py: Python, finishes: bool) -> PyResult<String> {
        let mut traced = if finishes { self.take(py, |_| false) } else { self.traced.take(py) }?;
        threads::briefly(py, self.machine, |renderer| traced.settle(renderer))?;
        Ok(traced.report.to_string())
    }

    fn save(&self, path: Value, aov: Value) -> PyResult<()> {
        let (py, file) = (path.py(), values::path(path).blame("path")?);
        louver::picture::Format::of(&file).blame("path")?;
        let (aov, traced) = (
            optional(aov, |name| values::choice(name, &Aov::NAMES)).blame("aov")?,
            self.take(py, |_| false)?,
        );
        if let Some(aov) = aov.filter(|aov| !traced.aovs.contains(aov)) {
            return Err(bad("aov", format_args!("{:?} was not among the aovs of the render", aov.name())));
        }
        let mut options = WriteOptions::default();
        options.aovs.clone_from(&traced.aovs);
        threads::run(py, self.machine, move |renderer| {
            let finished = traced.finished()?;
            renderer.install(|| {
                aov.map_or_else(|| finished.write_with(&file, &options), |aov| finished.write_aov(aov, &file))
            })
        })
    }

    /// Each is given once.
    fn take_warnings(&self, py: Python) -> PyResult<Vec<String>> {
        Ok(std::mem::take(&mut self.traced.take(py)?.warnings))
    }
}
