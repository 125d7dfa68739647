//! The exact counts of a profile, as tables and as JSON.

use std::cmp::Reverse;

use louver_trace::stats::{RayKind, Shape, Stage};
use serde_json::{Map, Value, json};

use super::Profile;
use crate::measure::figures::{MISSING, exact, percent};
use crate::measure::table::Table;

const MOST_MATERIALS: usize = 12;

fn share(part: u64, whole: u64) -> String {
    if whole == 0 { MISSING.into() } else { percent(part as f64 / whole as f64) }
}

impl Profile<'_> {
    /// The name of each material that was hit, and its shaded points, most first.
    fn materials(&self) -> Vec<(String, u64)> {
        let counted = self
            .job
            .scene
            .contents
            .all_materials()
            .zip(&self.work.materials)
            .enumerate()
            .filter(|(_, (_, count))| **count > 0);
        let name = |index: usize, name: &str| {
            if name.is_empty() { format!("(material {index})") } else { name.into() }
        };
        let mut materials: Vec<_> =
            counted.map(|(index, (material, &count))| (name(index, &material.name), count)).collect();
        materials.sort_by_key(|&(_, count)| Reverse(count));
        materials
    }

    /// Rays, primitives, materials and lanes.
    pub(super) fn count_tables(&self) -> [Table; 4] {
        let work = &self.work;
        let totals = RayKind::ALL.map(|kind| work.rays.iter().map(|counts| counts[kind as usize]).sum());
        let depths = work
            .rays
            .iter()
            .enumerate()
            .map(|(depth, counts)| (depth.to_string(), counts))
            .chain([("all".into(), &totals)]);
        let rays =
            depths.map(|(depth, counts)| [depth].into_iter().chain(counts.map(exact)).collect::<Vec<_>>());

        let per_ray = |count: u64| format!("{:.2}", count as f64 / self.stats.rays.total() as f64);
        let shapes = Shape::ALL.map(|shape| (shape.label(), work.tests(shape), work.hits[shape as usize]));
        let tests = shapes.into_iter().chain([(
            "batch against shape",
            work.batch_tests,
            work.batch_tests - work.batch_culls,
        )]);
        let tests = tests.filter(|&(_, tests, _)| tests > 0).map(|(name, tests, hits)| {
            [name.into(), exact(tests), per_ray(tests), exact(hits), share(hits, tests)]
        });

        let points = work.stage(Stage::Surfaces).useful;
        let materials = self
            .materials()
            .into_iter()
            .take(MOST_MATERIALS)
            .map(|(name, count)| [name, exact(count), share(count, points)]);

        let stages = Stage::ALL
            .map(|stage| (stage.label(), work.stage(stage)))
            .into_iter()
            .chain([("all", work.all_stages())]);
        let stages = stages.filter(|(_, lanes)| lanes.calls > 0).map(|(name, lanes)| {
            [
                name.into(),
                exact(lanes.calls),
                exact(lanes.useful),
                exact(lanes.lanes),
                share(lanes.useful, lanes.lanes),
            ]
        });
        [
            Table::new("Rays", &[&["depth"][..], &RayKind::ALL.map(RayKind::label)].concat(), rays),
            Table::new(
                "Intersection tests",
                &["primitive", "tests", "for each ray", "hits", "hit rate"],
                tests,
            ),
            Table::new("Shaded points", &["material", "points", "share"], materials),
            Table::new(
                "SIMD lanes doing useful work",
                &["stage", "calls", "useful lanes", "lanes", "use"],
                stages,
            ),
        ]
    }

    /// What a profile adds to the JSON of `--stats`.
    pub fn json(&self) -> Value {
        let work = &self.work;
        let by_kind = |counts: &[u64; RayKind::ALL.len()]| {
            RayKind::ALL
                .map(|kind| (kind.key().into(), counts[kind as usize].into()))
                .into_iter()
                .collect::<Map<_, _>>()
        };
        let primitive = |shape: Shape| {
            (shape.key().into(), json!({ "tests": work.tests(shape), "hits": work.hits[shape as usize] }))
        };
        let stage = |stage: Stage| {
            let lanes = work.stage(stage);
            Some((
                stage.key().into(),
                json!({ "calls": lanes.calls, "lanes": lanes.lanes, "useful": lanes.useful, "use": lanes.share()? }),
            ))
        };
        json!({
            "counted_on": self.renderer.cpu.simd.for_counting().name(),
            "samples": self.stacks.total(),
            "samples_per_cpu_s": self.stacks.rate(),
            "sampled_renders": self.sampled_times.count,
            "functions": self.stacks.functions(),
            "rays_by_depth": work.rays.iter().map(by_kind).collect::<Vec<_>>(),
            "node_visits": work.stage(Stage::PacketNodes).calls + work.stage(Stage::SingleNodes).calls,
            "primitives": Shape::ALL.map(primitive).into_iter().collect::<Map<_, _>>(),
            "batch_culling": { "tests": work.batch_tests, "culled": work.batch_culls },
            "shaded_points": work.stage(Stage::Surfaces).useful,
            "shading_calls": work.stage(Stage::Lighting).useful,
            "materials": self.materials().into_iter().map(|(name, points)| json!({ "name": name, "points": points })).collect::<Vec<_>>(),
            "stages": Stage::ALL.into_iter().filter_map(stage).collect::<Map<_, _>>(),
            "imbalance": self.imbalance(),
        })
    }
}
