//! What a render did: the summary for people, and the JSON of `--stats`.

use std::time::Duration;

use serde_json::{Value, json};

use super::terminal::{counted, duration};
use crate::device::Cpu;
use crate::scene::Scene;
use crate::stats::{RayCounts, Usage};

pub const SCHEMA: u32 = 1;

pub struct Timings {
    pub load: Duration,
    pub build: Duration,
    pub render: Duration,
    pub post: Duration,
    pub write: Duration,
    pub total: Duration,
}

pub struct Report<'a> {
    pub scene: &'a Scene,
    pub cpu: &'a Cpu,
    pub rays: RayCounts,
    pub timings: Timings,
}

impl Report<'_> {
    fn mrays_per_second(&self) -> f64 {
        self.rays.total() as f64 / self.timings.render.as_secs_f64() / 1e6
    }

    pub fn summary(&self) -> String {
        let (census, window) = (self.scene.census(), self.scene.settings.window());
        let instances = if census.instances > 1 { census.instances } else { 0 };
        let others = [
            (instances, "instance"),
            (census.spheres, "sphere"),
            (census.rectangles, "rectangle"),
            (census.lights, "light"),
        ];
        let contents = [(census.triangles, "triangle")]
            .into_iter()
            .chain(others.map(|(count, noun)| (count as u64, noun)));
        let mut contents: Vec<_> =
            contents.filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
        contents.push(format!("{}x{} at {} spp", window.width, window.height, self.scene.settings.spp));

        let Timings { load, build, render, post, write, total } = self.timings;
        let phases = [
            ("load", load),
            ("build", build),
            ("render", render),
            ("post", post),
            ("write", write),
            ("total", total),
        ];
        format!(
            "{}\n{}\n{} at {:.1} Mrays/s on {} ({})",
            contents.join(", "),
            phases.map(|(name, time)| format!("{name} {}", duration(time))).join(", "),
            counted(self.rays.total(), "ray"),
            self.mrays_per_second(),
            counted(self.cpu.threads() as u64, "thread"),
            self.cpu.simd,
        )
    }

    pub fn json(&self) -> Value {
        let (settings, timings, rays, usage) = (&self.scene.settings, &self.timings, self.rays, Usage::now());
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
            "band_height": self.cpu.band_height(settings.window().height),
            "size": settings.size,
            "region": settings.region.map(|region| [region.x, region.y, region.width, region.height]).unwrap_or([0, 0, settings.size[0], settings.size[1]]),
            "spp": settings.spp,
            "bounces": settings.bounces,
            "seed": settings.seed,
            "peak_rss_bytes": usage.map(|usage| usage.peak_rss_bytes),
            "warnings": self.scene.warnings(),
            "timings": {
                "load_s": timings.load.as_secs_f64(),
                "build_s": timings.build.as_secs_f64(),
                "upload_s": null,
                "render_s": timings.render.as_secs_f64(),
                "download_s": null,
                "post_s": timings.post.as_secs_f64(),
                "write_s": timings.write.as_secs_f64(),
                "total_s": timings.total.as_secs_f64(),
                "cpu_s": usage.map(|usage| usage.cpu.as_secs_f64()),
            },
            "rays": { "camera": rays.camera, "bounce": rays.bounce, "shadow": rays.shadow, "total": rays.total() },
            "scene": self.scene.census(),
            "unavailable": unavailable,
        })
    }
}
