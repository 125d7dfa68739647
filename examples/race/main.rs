//! Races louver against Embree, Mitsuba, Cycles and the classic C program, and prints the tables of
//! docs/performance.md. `make race` runs it; that page says what it needs.

mod adaptive;
mod denoising;
mod jobs;
mod pictures;
mod rays;
mod scaling;

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Race = fn(&Track) -> Result<()>;

const RACES: [(&str, Race); 14] = [
    ("rays", rays::in_benchmark_scenes),
    ("interior-rays", rays::in_interiors),
    ("pictures", pictures::benchmark_scenes),
    ("interiors", pictures::interiors),
    ("models", pictures::real_models),
    ("noise", adaptive::against_uniform),
    ("glass", pictures::sun_through_a_pane),
    ("scattering", pictures::fog_cloud_and_hair),
    ("classic", scaling::classic),
    ("scaling", scaling::threads_and_triangles),
    ("shards", jobs::shards),
    ("batch", jobs::batch),
    ("stopping", jobs::stopping),
    ("denoising", denoising::errors),
];

const INTERIORS: [&str; 4] = ["dining", "staircase2", "bathroom", "ajar"];

#[derive(Parser)]
struct Track {
    /// The folder of the peers' scripts, with the models in ../data/gltf
    #[arg(long)]
    peers: PathBuf,
    /// The C program's binary
    #[arg(long)]
    classic: PathBuf,
    /// Where the peers are installed, and the scenes made
    #[arg(long, default_value = "target/peers")]
    work: PathBuf,
    /// Of the pictures whose efficiency is compared, but for the interiors
    #[arg(long, default_value = "512x512")]
    size: String,
    /// Likewise
    #[arg(long, default_value = "64")]
    spp: String,
    /// How often the shorter races are run
    #[arg(long, default_value = "3")]
    rounds: usize,
    /// Only these races
    #[arg(value_parser = RACES.map(|(name, _)| name))]
    only: Vec<String>,
}

fn main() -> Result<()> {
    let mut track = Track::parse();
    output(Command::new("bash").arg(track.peers.join("install.sh")).arg(&track.work))?;
    track.work = track.work.canonicalize()?;
    for (name, race) in RACES {
        if track.only.is_empty() || track.only.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            race(&track)?;
        }
    }
    Ok(())
}

impl Track {
    fn script(&self, name: &str) -> Command {
        let mut command = Command::new(self.work.join("bin/python"));
        command.arg(self.peers.join(name));
        command
    }

    /// A benchmark scene, made on first use.
    fn scene(&self, name: &str, scale: f64) -> Result<PathBuf> {
        let folder = self.work.join(format!("scenes-{scale}"));
        let file = folder.join(name).with_extension("glb");
        if !file.exists() {
            output(self.script("make_scenes.py").arg(folder).args([
                "--only",
                name,
                "--scale",
                &scale.to_string(),
            ]))?;
        }
        Ok(file)
    }

    fn interior(&self, name: &str) -> PathBuf {
        self.peers.join("../samples/interiors").join(name).with_extension("glb")
    }

    /// The stats of one render.
    fn render(&self, scene: &Path, flags: &str) -> Result<Value> {
        let (picture, stats) = (self.work.join("race.exr"), self.work.join("race.json"));
        let mut command = Command::new(built("louver")?);
        output(
            command
                .arg("render")
                .arg(scene)
                .args(flags.split(' '))
                .arg("-o")
                .arg(picture)
                .arg("--stats")
                .arg(&stats),
        )?;
        Ok(serde_json::from_slice(&std::fs::read(stats)?)?)
    }

    /// Its red, green and blue too.
    fn picture(&self, scene: &Path, flags: &str) -> Result<(Value, Vec<f32>)> {
        let file = self.work.join("race.pfm");
        let (stats, bytes) =
            (self.render(scene, &format!("{flags} -o {}", file.display()))?, std::fs::read(file)?);
        Ok((
            stats,
            bytemuck::pod_collect_to_vec(bytes.splitn(4, |&byte| byte == b'\n').last().unwrap_or_default()),
        ))
    }
}

/// A program of this build.
fn built(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?
        .ancestors()
        .nth(2)
        .ok_or("the race must run from its build folder")?
        .join(name))
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|cause| format!("{command:?}: {cause}"))?;
    if !output.status.success() {
        return Err(
            format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn json_lines(command: &mut Command) -> Result<Vec<Value>> {
    Ok(output(command)?.lines().map(serde_json::from_str).collect::<serde_json::Result<_>>()?)
}

/// Missing figures show as NaN.
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NAN, f64::min)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}
