//! The costs of shards, batches and stopping.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{Result, Track, built, heading, median, number, output};

const SHARDS: usize = 64;
/// Few samples are traced. The estimates scale their time to this many.
const SAMPLES: [f64; 2] = [2.0, 4096.0];

fn louver(subcommand: &str, file: &Path, flags: &str, folder: &Path) -> Result<Command> {
    std::fs::create_dir_all(folder)?;
    let mut command = Command::new(built("louver")?);
    command.arg(subcommand).arg(file).args(flags.split(' ')).current_dir(folder);
    Ok(command)
}

fn read_json(file: PathBuf) -> Result<Value> {
    Ok(serde_json::from_slice(&std::fs::read(file)?)?)
}

fn most(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NAN, f64::max)
}

pub fn shards(track: &Track) -> Result<()> {
    let (data, folder) = (track.peers.join("../data").canonicalize()?, track.work.join("shards"));
    heading(&[
        "Scene",
        "Most rays over the mean: 64 shards",
        "1,024",
        "Load and build, s",
        "Render, s",
        "Write a part, s",
        "Merge, s",
        "Estimate: 64 nodes",
        "1,024",
    ]);
    for name in ["pbrt/dining-room/scene-v4.pbrt", "pbrt/staircase2/scene-v4.pbrt", "gltf/ToyCar/ToyCar.gltf"]
    {
        let run = |shard: usize, count: usize| {
            let flags = format!("--size 3840x2160 --spp {} --shard {shard}/{count}", SAMPLES[0]);
            let flags = format!("{flags} -o {count}-{{shard}}.part --stats stats.json");
            output(&mut louver("render", &data.join(name), &flags, &folder)?)?;
            read_json(folder.join("stats.json"))
        };
        let runs = (0..SHARDS).map(|shard| run(shard, SHARDS)).collect::<Result<Vec<_>>>()?;
        let all =
            |pointer: &str| runs.iter().filter_map(|run| run.pointer(pointer)?.as_f64()).collect::<Vec<_>>();
        let rays: f64 = all("/rays/total").iter().sum();
        // Of 1,024, only the first 56 have a second pair of rows. Every eighth of those stands for the slowest.
        let thin = (0..56).step_by(8).map(|shard| Ok(number(&run(shard, 1024)?["rays"]["total"])));
        let slowest =
            [most(all("/rays/total")), most(thin.collect::<Result<Vec<_>>>()?)].map(|most| most / rays);

        let mut merge = Command::new(built("louver")?);
        merge
            .arg("merge")
            .args((0..SHARDS).map(|shard| format!("{SHARDS}-{shard}.part")))
            .current_dir(&folder);
        output(merge.args(["-o", "merged.png", "--stats", "merge.json"]))?;
        let merge = number(&read_json(folder.join("merge.json"))?["timings"]["total_s"]);
        let start = median(all("/timings/load_s")) + median(all("/timings/build_s"));
        let (write, render) = (median(all("/timings/write_s")), all("/timings/render_s").iter().sum::<f64>());
        let scaled = render * SAMPLES[1] / SAMPLES[0];
        let [few, many] = slowest.map(|share| (start + scaled) / (start + scaled * share + write + merge));
        println!(
            "| {name} | {:.3} | {:.2} | {start:.2} | {render:.1} | {write:.3} | {merge:.2} | {few:.0}× | {many:.0}× |",
            slowest[0] * SHARDS as f64,
            slowest[1] * 1024.0,
        );
    }
    Ok(std::fs::remove_dir_all(folder)?)
}

pub fn batch(track: &Track) -> Result<()> {
    let (data, folder) = (track.peers.join("../data").canonicalize()?, track.work.join("batch"));
    let models = [
        "gltf/Fox.glb",
        "gltf/GlamVelvetSofa.glb",
        "ply/lucy.ply",
        "stl/featuretype.STL",
        "gltf/ClearCoatTest.glb",
    ];
    std::fs::create_dir_all(folder.join("models"))?;
    for (index, model) in models.into_iter().cycle().take(1000).enumerate() {
        std::fs::copy(
            data.join(model),
            folder.join(format!("models/{index:04}-{}", model.replace('/', "-"))),
        )?;
    }
    let start = Instant::now();
    output(&mut louver(
        "batch",
        Path::new("models"),
        "--out-dir set --views 2 --size 64x64 --spp 4 --aov depth",
        &folder,
    )?)?;
    let (seconds, manifest) = (start.elapsed().as_secs_f64(), read_json(folder.join("set/manifest.json"))?);
    let [first, second, last] =
        [9, 99, 999].map(|index| number(&manifest["models"][index]["peak_rss_bytes"]) / 1e6);
    heading(&["Peak memory after 10 models, MB", "100", "1,000", "Seconds"]);
    println!("| {first:.0} | {second:.0} | {last:.0} | {seconds:.1} |");
    Ok(std::fs::remove_dir_all(folder)?)
}

pub fn stopping(track: &Track) -> Result<()> {
    let (scene, folder) = (track.scene("knot", 1.0)?, track.work.join("stopping"));
    heading(&["knot, with a checkpoint and a PNG", "From SIGTERM to the end: median, s", "Longest"]);
    for flags in
        ["--size 512x512", "--size 1920x1080", "--size 3840x2160", "--size 3840x2160 --denoise=builtin"]
    {
        let stop = |round: usize| {
            // Or it would go on from the last round's files.
            let _ = std::fs::remove_dir_all(&folder);
            let mut command =
                louver("render", &scene, &format!("{flags} --spp 4096 --checkpoint a.ckpt"), &folder)?;
            let mut render = command.stderr(Stdio::null()).spawn()?;
            std::thread::sleep(Duration::from_millis(3000 + 1100 * round as u64));
            let start = Instant::now();
            output(Command::new("sh").args(["-c", &format!("kill -TERM {}", render.id())]))?;
            render.wait()?;
            Ok(start.elapsed().as_secs_f64())
        };
        let times = (0..track.rounds).map(stop).collect::<Result<Vec<_>>>()?;
        println!("| `{flags}` | {:.2} | {:.2} |", median(times.clone()), most(times));
    }
    Ok(std::fs::remove_dir_all(folder)?)
}
