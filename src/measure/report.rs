//! What a render did: the summary for people, and the JSON of `--stats`.

use std::time::Duration;

use louver_scene::scene::name_in;
use louver_trace::stats::Usage;
use serde_json::{Value, json};

use super::figures::{counted, seconds};
use super::{SCHEMA, describe};
use crate::{Denoiser, Finished, RayCounts, RenderJob, RenderStats, Renderer, Stop, ToneMap};

/// A step of the work, by its name in reports, and its wall time.
pub type Phase = (&'static str, Duration);

/// What one picture took. Its maker fills in what happened after the tracing.
pub struct Report<'a> {
    job: &'a RenderJob,
    renderer: &'a Renderer,
    /// Of the tracing.
    pub stats: RenderStats,
    /// Those that every pixel has.
    pub samples: u32,
    /// Those that it was to have.
    pub spp: u32,
    /// Why the tracing ended.
    pub stop: Stop,
    /// Its number in a sequence.
    pub frame: Option<u32>,
    /// Of any 16-bit PNG of its depths or distances.
    pub depth_scale: Option<f64>,
    finish: Finish,
    post: Duration,
    /// Spent on writing files.
    pub write: Duration,
    /// From the start of the work on it.
    pub total: Duration,
}

/// What the stages after the tracing did.
#[derive(Default)]
struct Finish {
    denoiser: Option<Denoiser>,
    /// Of the 8-bit picture: the exposure, the tone map, and the share that is clipped.
    shown: Option<(f32, ToneMap, f64)>,
}

impl Finish {
    fn of(Finished(finished): &Finished) -> Self {
        let shown = finished
            .shown
            .as_ref()
            .map(|shown| (shown.tone.exposure, shown.tone.map, shown.levels.share_at_top()));
        Self { denoiser: finished.denoised.as_ref().map(|denoised| denoised.by), shown }
    }

    fn add_to(&self, json: &mut Value) {
        json["denoiser"] =
            self.denoiser.map_or("none", |denoiser| name_in(&Denoiser::NAMES, denoiser)).into();
        json["exposure"] = self.shown.map(|(exposure, ..)| exposure).into();
        json["tone_map"] = self.shown.map(|(_, map, _)| name_in(&ToneMap::NAMES, map)).into();
        json["clipped_share"] = self.shown.map(|(.., share)| share).into();
        if self.shown.is_none() {
            for key in ["exposure", "tone_map", "clipped_share"] {
                json["unavailable"][key] = "no 8-bit picture was made".into();
            }
        }
    }
}

impl<'a> Report<'a> {
    /// Of a whole render, before anything was made of it.
    pub fn new(job: &'a RenderJob, renderer: &'a Renderer, stats: RenderStats) -> Self {
        let (spp, finish, [post, write, total]) = (job.settings().spp, Finish::default(), Default::default());
        Self {
            job,
            renderer,
            stats,
            samples: spp,
            spp,
            stop: Stop::Finished,
            frame: None,
            depth_scale: None,
            finish,
            post,
            write,
            total,
        }
    }

    /// Notes what was made of the film, and how long that took.
    pub fn add_finished(&mut self, finished: &Finished, time: Duration) {
        (self.finish, self.post) = (Finish::of(finished), time);
    }

    /// Spent on finishing the film.
    pub fn post(&self) -> Duration {
        self.post
    }

    /// Those that the device has. They follow each other.
    fn phases(&self) -> Vec<Phase> {
        let Self { job, ref stats, post, write, total, .. } = *self;
        let phases = [
            ("startup", stats.gpu.map(|gpu| gpu.startup)),
            ("load", Some(job.load_time())),
            ("build", Some(job.build_time() + stats.gpu.unwrap_or_default().layout)),
            ("upload", stats.gpu.map(|gpu| gpu.upload)),
            ("render", Some(stats.time)),
            ("post", Some(post)),
            ("write", Some(write)),
            ("total", Some(total)),
        ];
        phases.into_iter().filter_map(|(name, time)| Some((name, time?))).collect()
    }

    /// Three lines for people.
    pub fn summary(&self) -> String {
        let rays = self.stats.rays.total();
        let Renderer { cpu, cuda, .. } = self.renderer;
        let device = match cuda.as_ref().zip(self.stats.gpu) {
            Some((cuda, gpu)) => {
                let [kernel, download] = [gpu.kernel, gpu.download].map(|time| seconds(time.as_secs_f64()));
                format!("{}: kernel {kernel}, download {download}", cuda.card)
            }
            None => format!("{} ({})", counted(cpu.threads() as u64, "thread"), cpu.simd),
        };
        let denoiser = match self.finish.denoiser {
            Some(Denoiser::Oidn) => ", denoised by Open Image Denoise",
            Some(_) => ", denoised by the built-in filter",
            None => "",
        };
        format!(
            "{}{denoiser}\n{}\n{} at {:.1} Mrays/s on {device}",
            describe(self.job, self.samples),
            list_times(&self.phases()),
            counted(rays, "ray"),
            rays as f64 / self.stats.time.as_secs_f64().max(1e-9) / 1e6,
        )
    }

    /// As `--stats` writes it.
    pub fn json(&self) -> Value {
        let (scene, mut timings) = (&self.job.scene.contents, json!({}));
        let (settings, window) = (&scene.settings, scene.settings.window());
        let (Renderer { cpu, cuda, .. }, mut unavailable) = (self.renderer, json!({}));
        let mut card = json!(cuda.as_ref().map(|cuda| &cuda.card));
        if let Some(gpu) = cuda.as_ref().map(|_| self.stats.gpu.unwrap_or_default()) {
            timings["kernel_s"] = gpu.kernel.as_secs_f64().into();
            timings["download_s"] = gpu.download.as_secs_f64().into();
            (card["launches"], card["upload_bytes"]) = (gpu.launches.into(), gpu.upload_bytes.into());
            unavailable["simd"] = "the GPU traces the rays".into();
        } else {
            for key in ["startup_s", "upload_s", "kernel_s", "download_s"] {
                (timings[key], unavailable[key]) = (Value::Null, "the CPU renders in place".into());
            }
            unavailable["gpu"] = "the CPU traces the rays".into();
        }
        let mut json = json!({
            "schema": SCHEMA,
            "device": self.renderer.device().to_string(),
            "gpu": card,
            "simd": cuda.is_none().then(|| cpu.simd.name()),
            "threads": cpu.threads(),
            "band_height": self.stats.band_height,
            "size": settings.size,
            "region": [window.x, window.y, window.width, window.height],
            "shard": settings.shard,
            "spp": self.samples,
            "spp_asked": self.spp,
            "noise": settings.noise,
            "stopped_by": match self.stop {
                Stop::OutOfTime => "time-limit",
                Stop::Cancelled => "signal",
                Stop::Finished | Stop::Paused => "spp",
            },
            "bounces": settings.bounces,
            "seed": settings.seed,
            "studio": self.job.world.is_in_studio(scene),
            "warnings": scene.warnings(),
            "timings": timings,
            "rays": rays(self.stats.rays),
            "scene": scene.census(),
            "unavailable": unavailable,
        });
        if let Some(frame) = self.frame {
            json["frame"] = frame.into();
        }
        let camera = self.job.camera;
        json["camera"] = json!({ "K": camera.intrinsics(settings.size).matrix(), "world_to_camera": camera.world_to_camera() });
        if let Some(scale) = self.depth_scale {
            json["depth_scale"] = scale.into();
        }
        self.job.about().as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
        add_times_and_usage(&mut json, &self.phases());
        self.finish.add_to(&mut json);
        json
    }
}

/// `load 12 ms, write 3.4 ms`.
pub fn list_times(phases: &[Phase]) -> String {
    let times: Vec<_> =
        phases.iter().map(|(name, time)| format!("{name} {}", seconds(time.as_secs_f64()))).collect();
    times.join(", ")
}

fn add_times_and_usage(json: &mut Value, phases: &[Phase]) {
    for (name, time) in phases {
        json["timings"][format!("{name}_s")] = time.as_secs_f64().into();
    }
    let usage = Usage::now();
    json["timings"]["cpu_s"] = usage.map(|usage| usage.cpu.as_secs_f64()).into();
    json["peak_rss_bytes"] = usage.map(|usage| usage.peak_rss_bytes).into();
    if usage.is_none() {
        for key in ["cpu_s", "peak_rss_bytes"] {
            json["unavailable"][key] = "this system does not report it".into();
        }
    }
}

/// The most memory that this process has had, if the system tells.
pub fn peak_rss_bytes() -> Option<u64> {
    Usage::now().map(|usage| usage.peak_rss_bytes)
}

/// As the JSON of a report has them.
pub fn rays(rays: RayCounts) -> Value {
    json!({ "camera": rays.camera, "bounce": rays.bounce, "shadow": rays.shadow, "photon": rays.photon, "training": rays.training, "total": rays.total() })
}

/// The stats of a command that traces nothing.
pub fn of_finishing(
    renderer: &Renderer,
    finished: &Finished,
    warnings: &[String],
    phases: &[Phase],
) -> Value {
    let cpu = &renderer.cpu;
    let mut json = json!({
        "schema": SCHEMA,
        "device": "cpu",
        "simd": cpu.simd.name(),
        "threads": cpu.threads(),
        "size": finished.size(),
        "warnings": warnings,
        "unavailable": {},
    });
    add_times_and_usage(&mut json, phases);
    Finish::of(finished).add_to(&mut json);
    json
}
