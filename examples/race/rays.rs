//! Rays a second, build time and memory, against Embree on one thread.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::{INTERIORS, Result, Track, built, geometric_mean, heading, json_lines, least, number, output};

const SETS: [(&str, &str); 3] = [("camera", "intersect"), ("bounce", "intersect"), ("shadow", "occluded")];

pub fn in_benchmark_scenes(track: &Track) -> Result<()> {
    let scenes =
        [("knot", 1.0), ("forest", 0.1), ("lamps", 1.0)].map(|(name, scale)| track.scene(name, scale));
    against_embree(track, &scenes.into_iter().collect::<Result<Vec<_>>>()?)
}

pub fn in_interiors(track: &Track) -> Result<()> {
    against_embree(track, &INTERIORS.map(|name| track.interior(name)))
}

fn against_embree(track: &Track, scenes: &[PathBuf]) -> Result<()> {
    let (work, embree) = (track.work.display(), track.work.join("bin/embree_rays"));
    let paths = [format!("-I{work}/include"), format!("-L{work}/lib"), format!("-Wl,-rpath,{work}/lib")];
    let mut compile = Command::new("cc");
    compile.args(["-std=gnu2x", "-O2"]).arg(track.peers.join("embree_rays.c")).args(paths);
    output(compile.args(["-lembree4", "-lm", "-o"]).arg(&embree))?;

    heading(&["Scene", "Measure", "louver", "Embree", "Ratio", "Hits differ by", "Distances by"]);
    let mut ratios = Vec::new();
    for scene in scenes {
        let name = scene.file_stem().unwrap_or_default().display();
        let file = |ending: &str| track.work.join(format!("rays/{name}.{ending}"));
        let sets = SETS.map(|(set, _)| file(&format!("{set}.rays")));
        if !sets.iter().all(|set| set.exists()) {
            output(track.script("make_rays.py").arg(scene).arg(track.work.join("rays")))?;
        }
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..track.rounds {
            ours.extend(json_lines(Command::new(built("examples/cast")?).arg(file("tris")).args(&sets))?);
            theirs.extend(json_lines(Command::new(&embree).arg(file("tris")).args(&sets))?);
        }
        for (index, (set, query)) in SETS.into_iter().enumerate() {
            let [fastest, best] =
                [&ours, &theirs].map(|lines| best_rate(lines.iter().skip(index).step_by(SETS.len()), query));
            let (own, other) = (&ours[index][query], &theirs[index][format!("{query}1")]);
            let [hits, distances] = ["hits", "t_sum"].map(|key| match own.get(key) {
                Some(value) => format!("{:.4}%", 100.0 * (number(value) / number(&other[key]) - 1.0).abs()),
                None => String::new(),
            });
            ratios.push(fastest / best);
            println!(
                "| {name} | {set}, Mrays/s | {fastest:.2} | {best:.2} | {:.2}× | {hits} | {distances} |",
                fastest / best
            );
        }
        theirs.retain(|line| line["quality"] == "medium");
        for (label, key, unit) in [("build, ms", "build_s", 1e-3), ("memory, MB", "bvh_bytes", 1e6)] {
            let [own, other] =
                [&ours, &theirs].map(|lines| least(lines.iter().map(|line| number(&line[key]) / unit)));
            println!("| {name} | {label} | {own:.2} | {other:.2} | {:.2}× | | |", own / other);
        }
    }
    println!("\nGeometric mean of the rates: {:.2}×", geometric_mean(&ratios));
    Ok(())
}

/// Over every round, build quality and call whose name starts with `query`.
fn best_rate<'a>(lines: impl Iterator<Item = &'a Value>, query: &str) -> f64 {
    let calls = lines.filter_map(Value::as_object).flatten().filter(|(call, _)| call.starts_with(query));
    calls.map(|(_, result)| number(&result["mrays_s"])).fold(f64::NAN, f64::max)
}
