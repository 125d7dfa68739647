//! What a render did: the summary for people, and the JSON of `--stats`.

use std::time::Duration;

use serde_json::{Value, json};

use crate::device::Cpu;
use crate::measure::figures::{counted, seconds};
use crate::measure::{SCHEMA, describe};
use crate::render::{Job, RenderStats};
use crate::stats::Usage;

pub struct Report<'a> {
    pub job: &'a Job,
    pub cpu: &'a Cpu,
    pub stats: &'a RenderStats,
    pub post: Duration,
    pub write: Duration,
    pub total: Duration,
}

impl Report<'_> {
    fn phases(&self) -> [(&'static str, f64); 6] {
        let Self { job, stats, post, write, total, .. } = *self;
        let phases = [
            ("load", job.load_time),
            ("build", job.build_time),
            ("render", stats.time),
            ("post", post),
            ("write", write),
            ("total", total),
        ];
        phases.map(|(name, time)| (name, time.as_secs_f64()))
    }

    pub fn summary(&self) -> String {
        let rays = self.stats.rays.total();
        format!(
            "{}\n{}\n{} at {:.1} Mrays/s on {} ({})",
            describe(self.job),
            self.phases().map(|(name, time)| format!("{name} {}", seconds(time))).join(", "),
            counted(rays, "ray"),
            rays as f64 / self.stats.time.as_secs_f64() / 1e6,
            counted(self.cpu.threads() as u64, "thread"),
            self.cpu.simd,
        )
    }

    pub fn json(&self) -> Value {
        let (scene, rays, usage) = (&self.job.scene, self.stats.rays, Usage::now());
        let (settings, window) = (&scene.settings, scene.settings.window());
        let mut timings: Value =
            self.phases().into_iter().map(|(name, time)| (format!("{name}_s"), time)).collect();
        timings["cpu_s"] = usage.map(|usage| usage.cpu.as_secs_f64()).into();
        (timings["upload_s"], timings["download_s"]) = (Value::Null, Value::Null);
        let no_transfer = "the CPU renders in place";
        let mut unavailable = json!({ "upload_s": no_transfer, "download_s": no_transfer });
        if usage.is_none() {
            for key in ["cpu_s", "peak_rss_bytes"] {
                unavailable[key] = "this system does not report it".into();
            }
        }
        json!({
            "schema": SCHEMA,
            "device": "cpu",
            "simd": self.cpu.simd.name(),
            "threads": self.cpu.threads(),
            "band_height": self.cpu.band_height(window.height),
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
