//! Efficiency, which is 1 over noise times seconds, against Mitsuba and Cycles.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

use crate::{INTERIORS, Result, Track, built, geometric_mean, heading, least, number, output};

const COLUMNS: [&str; 7] =
    ["Scene", "Best peer", "Render, s", "Wall, s", "Relative variance", "Efficiency", "Biased regions"];
const MODELS: [&str; 3] = ["SheenChair/SheenChair.gltf", "ToyCar/ToyCar.gltf", "GlamVelvetSofa.glb"];

/// With the placeholders of the peers' race.py.
fn our_command(flags: &str) -> Result<String> {
    let settings =
        "--size {size} --spp {spp} --bounces {bounces} --filter box --threads {threads} --seed {seed}";
    Ok(format!(
        "'{}' render {{scene}} -o {{out}} --stats {{stats}} {settings} {flags}",
        built("louver")?.display()
    ))
}

/// Prints a row, with louver's figures before the peer's, and returns the ratio.
fn race(track: &Track, scene: &Path, flags: &str, more: &[&str]) -> Result<f64> {
    // It exits with 1 when it sees bias, which the row shows.
    let run = track
        .script("race.py")
        .arg(our_command(flags)?)
        .arg(scene)
        .args(["--size", &track.size, "--spp", &track.spp])
        .args(more)
        .output()?;
    let report: Value =
        serde_json::from_slice(&run.stdout).map_err(|_| String::from_utf8_lossy(&run.stderr).into_owned())?;
    let (peer, ratio) =
        (report["best_peer"].as_str().unwrap_or_default(), number(&report["efficiency_ratio"]));
    let [render, wall, variance] =
        [("render_s", 2), ("wall_s", 2), ("rel_variance", 5)].map(|(key, digits)| {
            ["ours", peer]
                .map(|name| format!("{:.digits$}", number(&report["renderers"][name][key])))
                .join(" / ")
        });
    let (name, biased) = (scene.file_stem().unwrap_or_default().display(), &report["bias"]["biased_regions"]);
    println!("| {name} | {peer} | {render} | {wall} | {variance} | {ratio:.1}× | {biased} |");
    Ok(ratio)
}

pub fn benchmark_scenes(track: &Track) -> Result<()> {
    heading(&COLUMNS);
    let ratios = ["cornell", "knot", "forest", "lamps"]
        .map(|name| race(track, &track.scene(name, 1.0)?, "--env none", &[]));
    println!("\nGeometric mean: {:.1}×", geometric_mean(&ratios.into_iter().collect::<Result<Vec<_>>>()?));
    Ok(())
}

pub fn interiors(track: &Track) -> Result<()> {
    heading(&COLUMNS);
    let more = ["--size", "256x256", "--spp", "256", "--peers", "mitsuba-llvm", "cycles", "ospray"];
    let ratios = INTERIORS.map(|name| race(track, &track.interior(name), "--env none", &more));
    println!("\nGeometric mean: {:.1}×", geometric_mean(&ratios.into_iter().collect::<Result<Vec<_>>>()?));
    Ok(())
}

pub fn sun_through_a_pane(track: &Track) -> Result<()> {
    heading(&COLUMNS);
    race(track, &track.peers.join("../faults/blender/room.glb"), "", &["--peers", "cycles"]).map(drop)
}

pub fn fog_cloud_and_hair(track: &Track) -> Result<()> {
    heading(&[
        "Scene",
        "Best peer",
        "Render, s",
        "Relative variance",
        "Efficiency",
        "Median block from Mitsuba",
    ]);
    let run = |name: &str, louver: String| {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/race/scattering").join(name);
        let mut python = Command::new(track.work.join("bin/python"));
        output(
            python
                .env("PYTHONPATH", &track.peers)
                .arg("-B")
                .arg(script)
                .arg(louver)
                .arg(track.work.join("scattering")),
        )
    };
    println!("{}", run("main.py", our_command("")?)?);
    heading(&["Scene", "Load and build, s", "Peak memory, MB", "Bytes each"]);
    print!("{}", run("sizes.py", built("louver")?.display().to_string())?);
    Ok(())
}

pub fn real_models(track: &Track) -> Result<()> {
    heading(&COLUMNS);
    let mut walls = String::new();
    for model in MODELS.map(|name| track.peers.join("../data/gltf").join(name)) {
        let info: Value = serde_json::from_str(&output(
            Command::new(built("louver")?).arg("info").arg(&model).arg("--json"),
        )?)?;
        let [eye, target] = ["position", "look_at"]
            .map(|key| [0, 1, 2].map(|axis| info["camera"][key][axis].to_string()).join(","));
        let fov = &info["camera"]["fov"];
        let ours = format!("--env 1,1,1 --eye {eye} --look-at {target} --up 0,1,0 --fov {fov}");
        let theirs = format!("--env-color 1,1,1 --camera={eye},{target},{fov}");
        race(track, &model, &ours, &["--peers", "cycles", &format!("--peer-args={theirs}")])?;

        let (mut own, mut other) = (Vec::new(), Vec::new());
        for _ in 0..track.rounds {
            own.push(seconds(|| track.render(&model, &format!("{ours} --size 512x512 --spp 16")))?);
            let mut cycles = track.script("render.py");
            cycles.arg("cycles").arg(&model).arg("-o").arg(track.work.join("race.exr"));
            other.push(seconds(|| {
                output(cycles.args(["--size", "512x512", "--spp", "16"]).args(theirs.split(' ')))
            })?);
        }
        let (name, own, other) = (model.file_stem().unwrap_or_default().display(), least(own), least(other));
        walls += &format!("| {name} | {own:.2} | {other:.2} | {:.1}× |\n", other / own);
    }
    println!();
    heading(&["From start to a 512×512, 16 spp file", "louver, s", "Cycles, s", "Ratio"]);
    print!("{walls}");
    Ok(())
}

fn seconds<T>(run: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    run().map(|_| start.elapsed().as_secs_f64())
}
