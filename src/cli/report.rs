//! What a render did: the summary for people, and the JSON of `--stats`.

use std::time::Duration;

use serde_json::{Value, json};

use crate::device::Device;
use crate::measure::figures::{counted, seconds};
use crate::measure::{SCHEMA, describe};
use crate::render::{Job, RenderStats, Renderer};
use crate::stats::Usage;

pub struct Report<'a> {
    pub job: &'a Job,
    pub renderer: &'a Renderer,
    pub stats: &'a RenderStats,
    pub post: Duration,
    pub write: Duration,
    pub total: Duration,
}

impl Report<'_> {
    /// Those that the device has. They follow each other.
    fn phases(&self) -> impl Iterator<Item = (&'static str, f64)> {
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
        phases.into_iter().filter_map(|(name, time)| Some((name, time?.as_secs_f64())))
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
        format!(
            "{}\n{}\n{} at {:.1} Mrays/s on {device}",
            describe(self.job),
            self.phases()
                .map(|(name, time)| format!("{name} {}", seconds(time)))
                .collect::<Vec<_>>()
                .join(", "),
            counted(rays, "ray"),
            rays as f64 / self.stats.time.as_secs_f64() / 1e6,
        )
    }

    pub fn json(&self) -> Value {
        let (scene, rays, usage) = (&self.job.scene, self.stats.rays, Usage::now());
        let (settings, window) = (&scene.settings, scene.settings.window());
        let mut timings: Value = self.phases().map(|(name, time)| (format!("{name}_s"), time)).collect();
        timings["cpu_s"] = usage.map(|usage| usage.cpu.as_secs_f64()).into();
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
        if usage.is_none() {
            for key in ["cpu_s", "peak_rss_bytes"] {
                unavailable[key] = "this system does not report it".into();
            }
        }
        json!({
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
            "peak_rss_bytes": usage.map(|usage| usage.peak_rss_bytes),
            "warnings": scene.warnings(),
            "timings": timings,
            "rays": { "camera": rays.camera, "bounce": rays.bounce, "shadow": rays.shadow, "total": rays.total() },
            "scene": scene.census(),
            "unavailable": unavailable,
        })
    }
}
