//! What a render did: the summary for people, and the JSON of `--stats`.

use std::time::Duration;

use serde_json::{Value, json};

use crate::device::Device;
use crate::measure::figures::{counted, seconds};
use crate::measure::{SCHEMA, describe};
use crate::post::Finished;
use crate::render::{Job, RenderStats, Renderer};
use crate::scene::{Denoiser, ToneMap};
use crate::stats::Usage;

type Phase = (&'static str, Duration);

pub struct Report<'a> {
    pub job: &'a Job,
    pub renderer: &'a Renderer,
    pub stats: &'a RenderStats,
    pub finished: &'a Finished,
    pub post: Duration,
    pub write: Duration,
    pub total: Duration,
}

impl Report<'_> {
    /// Those that the device has. They follow each other.
    fn phases(&self) -> Vec<Phase> {
        let Self { job, stats, post, write, total, .. } = *self;
        let phases = [
            ("startup", stats.gpu.map(|gpu| gpu.startup)),
            ("load", Some(job.load_time)),
            ("build", Some(job.build_time + stats.gpu.unwrap_or_default().layout)),
            ("upload", stats.gpu.map(|gpu| gpu.upload)),
            ("render", Some(stats.time)),
            ("post", Some(post)),
            ("write", Some(write)),
            ("total", Some(total)),
        ];
        phases.into_iter().filter_map(|(name, time)| Some((name, time?))).collect()
    }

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
        let denoiser = match self.finished.denoised.as_ref().map(|denoised| denoised.by) {
            Some(Denoiser::Oidn) => ", denoised by Open Image Denoise",
            Some(_) => ", denoised by the built-in filter",
            None => "",
        };
        format!(
            "{}{denoiser}\n{}\n{} at {:.1} Mrays/s on {device}",
            describe(self.job),
            list_times(&self.phases()),
            counted(rays, "ray"),
            rays as f64 / self.stats.time.as_secs_f64() / 1e6,
        )
    }

    pub fn json(&self) -> Value {
        let (scene, rays, mut timings) = (&self.job.scene, self.stats.rays, json!({}));
        let (settings, window) = (&scene.settings, scene.settings.window());
        let (Renderer { cpu, cuda, .. }, mut unavailable) = (self.renderer, json!({}));
        let cuda = cuda.as_ref().filter(|_| self.stats.gpu.is_some());
        let mut card = json!(cuda.map(|cuda| &cuda.card));
        if let Some(gpu) = self.stats.gpu {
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
            "device": cuda.map_or(Device::Cpu, |_| self.renderer.device()).to_string(),
            "gpu": card,
            "simd": cuda.is_none().then(|| cpu.simd.name()),
            "threads": cpu.threads(),
            "band_height": self.stats.band_height,
            "size": settings.size,
            "region": [window.x, window.y, window.width, window.height],
            "spp": settings.spp,
            "bounces": settings.bounces,
            "seed": settings.seed,
            "warnings": scene.warnings(),
            "timings": timings,
            "rays": { "camera": rays.camera, "bounce": rays.bounce, "shadow": rays.shadow, "total": rays.total() },
            "scene": scene.census(),
            "unavailable": unavailable,
        });
        add_times_and_usage(&mut json, &self.phases());
        add_finish(&mut json, self.finished);
        json
    }
}

pub fn list_times(phases: &[Phase]) -> String {
    let times: Vec<_> =
        phases.iter().map(|(name, time)| format!("{name} {}", seconds(time.as_secs_f64()))).collect();
    times.join(", ")
}

pub fn add_times_and_usage(json: &mut Value, phases: &[Phase]) {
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

/// What the stages after the tracing did.
pub fn add_finish(json: &mut Value, finished: &Finished) {
    fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: Option<T>) -> Option<&'static str> {
        names.iter().find(|(_, named)| Some(named) == value.as_ref()).map(|(name, _)| *name)
    }
    let (denoiser, shown) = (finished.denoised.as_ref().map(|denoised| denoised.by), finished.shown.as_ref());
    json["denoiser"] = name_of(&Denoiser::NAMES, denoiser).unwrap_or("none").into();
    json["exposure"] = shown.map(|shown| shown.tone.exposure).into();
    json["tone_map"] = name_of(&ToneMap::NAMES, shown.map(|shown| shown.tone.map)).into();
    json["clipped_share"] = shown.map(|shown| shown.levels.share_at_top()).into();
    if shown.is_none() {
        for key in ["exposure", "tone_map", "clipped_share"] {
            json["unavailable"][key] = "no 8-bit picture was made".into();
        }
    }
}
