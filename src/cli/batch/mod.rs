//! `louver batch`.

mod manifest;
mod models;
mod record;
mod supervisor;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use louver::dataset::CameraFile;
use louver::measure::SCHEMA;
use louver::text::{counted, printable, seconds};
use louver::{Error, ErrorKind, Result, Shard, files, limits};
use serde_json::{Value, json};

use self::manifest::{Manifest, Status};
use self::models::Model;
use self::record::Record;
use self::supervisor::{Allowance, Outcome, Worker};
use self::worker::Order;
use super::aov::AovFlags;
use super::clashes::{self, Content};
use super::flags::{MachineFlags, SceneFlags};
use super::given::Given;
use super::outputs::{Outputs, write_json};
use super::progress::Progress;
use super::rank::Rank;
use super::{names, parse, signals, terminal};

const CAMERAS: &str = "transforms.json";
const PARTLY_FAILED: u8 = 6;

/// Render many models, each from several sides, into a dataset
#[derive(Args)]
#[command(after_help = "Examples:
  louver batch models --out-dir thumbnails --size 256x256 --spp 16 --denoise
  louver batch models --out-dir dataset --views 32 --aov depth --aov normal --background transparent
  srun louver batch models --out-dir dataset --views 32 --shard auto --skip-existing")]
pub struct Batch {
    /// Scenes and meshes, or folders to search for them
    #[arg(required = true, value_name = "FILE_OR_FOLDER")]
    inputs: Vec<PathBuf>,
    /// Where manifest.json goes, and a folder for each model
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// Pictures of each model, which is then framed unless --camera or --eye says otherwise [default: 1, or all those of a --camera file]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::FRAMES)))]
    views: Option<u32>,
    /// The views' angles above the horizon, in degrees; one angle gives a ring [default: 0,60]
    #[arg(long, value_name = "LOW[,HIGH]", value_parser = elevation, allow_hyphen_values = true)]
    elevation: Option<[f64; 2]>,
    /// Of the pictures
    #[arg(long, value_parser = ["png", "jpg", "ppm", "pfm", "exr"], default_value = "png")]
    format: String,
    #[command(flatten)]
    aovs: AovFlags,

    /// Leave out the models that are complete, and were made from the same files and flags
    #[arg(long, help_heading = "Long jobs")]
    skip_existing: bool,
    /// Render share I, from 0, of N of the models; auto asks Slurm or MPI
    #[arg(long, value_name = "I/N|auto", help_heading = "Long jobs")]
    shard: Option<Rank>,
    /// Trace each picture for at most this long, but for at least one sample
    #[arg(long, value_name = "SECONDS", value_parser = parse::seconds, help_heading = "Long jobs")]
    time_limit: Option<Duration>,
    /// Give up on a model after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse::seconds, default_value = "3600", help_heading = "Long jobs")]
    timeout: Duration,
    /// Give up on a model that takes more [default: 90% of what is free]
    #[arg(long, value_name = "MiB", value_parser = clap::value_parser!(u64).range(1..1 << 40), help_heading = "Long jobs")]
    max_memory: Option<u64>,

    #[command(flatten)]
    flags: SceneFlags,
    #[command(flatten)]
    machine: MachineFlags,
    /// Write the batch's totals as JSON
    #[arg(long, value_name = "FILE.json", help_heading = "Reports")]
    stats: Option<PathBuf>,
    #[arg(long, hide = true)]
    worker: bool,
}

fn elevation(text: &str) -> std::result::Result<[f64; 2], String> {
    let (low, high) = text.split_once(',').unwrap_or((text, text));
    let [low, high] = [low, high].map(|angle| parse::number(-90.0..=90.0)(angle.trim()));
    Ok([low?, high?])
}

impl Batch {
    pub fn run(self, given: &Given) -> Result<ExitCode> {
        if self.worker {
            return worker::serve(self, given).map(|()| ExitCode::SUCCESS);
        }
        self.flags.progress.adopt();
        if self.flags.picture.has_region() {
            return Err(Error::usage("a batch takes no --region"));
        }
        let (start, views) = (Instant::now(), self.views()?);
        let shard = self.shard.map_or(Ok(Shard::WHOLE), Rank::shard)?;
        let (folder, stats) = (
            names::filled(&self.out_dir, shard, None),
            self.stats.as_ref().map(|path| names::filled(path, shard, None)),
        );
        let models = models::find(&self.inputs, &folder);
        if models.is_empty() {
            return Err(Error::input(&self.inputs[0], "there is no scene or mesh here"));
        }
        let models: Vec<_> = shard.share(models).collect();
        let name =
            if shard.count == 1 { "manifest.json".into() } else { format!("manifest-{}.json", shard.index) };
        let mut manifest = Manifest::new(folder.join(name), shard, models.iter().map(|(model, _)| model));

        let Some(worker) = Worker::start()? else { return Ok(ExitCode::SUCCESS) };
        worker.note.iter().for_each(terminal::note);
        let reports = stats
            .iter()
            .map(|path| Content::Stats.at(path))
            .chain([Content::Of("--out-dir").at(&manifest.path)]);
        clashes::prepare(models.iter().map(|(model, _)| &*model.file).chain(self.flags.files()), reports)?;
        stats.as_deref().map_or(Ok(()), check_is_a_report)?;
        let mut wanted: Vec<_> =
            models.into_iter().enumerate().map(|(index, (model, problem))| (index, model, problem)).collect();
        if self.skip_existing {
            let (flags, mut earlier, mut unrecorded) = (given.digest()?, manifest.earlier(), Vec::new());
            wanted.retain(|(index, model, _)| {
                let (own, keys) = (
                    folder.join(&model.name),
                    earlier.remove(&*model.name.to_string_lossy()).unwrap_or_default(),
                );
                let is_skipped = keys.get("error").is_none() && self.is_complete(&own, views) && {
                    let record = Record::read(&own.join(CAMERAS));
                    unrecorded.extend(record.is_none().then_some(own));
                    record.is_none_or(|record| {
                        record.is_current(&model.file, &self.flags.load_options(model.is_found), flags)
                    })
                };
                if is_skipped {
                    manifest.set(*index, model, Status::Skipped, keys);
                }
                !is_skipped
            });
            terminal::warn_of_unrecorded(&unrecorded);
        }

        let _deferred = signals::defer();
        let mut totals =
            json!({ "schema": SCHEMA, "timings": {}, "rays": {}, "peak_rss_bytes": null, "unavailable": {} });
        let rendered = self.render(wanted, worker, &folder, &mut manifest, &mut totals);
        rendered.and(manifest.write())?;
        terminal::wrote(&manifest.path);
        (totals["models"], totals["timings"]["total_s"]) =
            (manifest.counts(), start.elapsed().as_secs_f64().into());
        if totals["peak_rss_bytes"].is_null() {
            totals["unavailable"]["peak_rss_bytes"] = "no worker reported it".into();
        }
        stats.map_or(Ok(()), |path| write_json(&path, &totals))?;

        let [done, skipped, failed] =
            [Status::Done, Status::Skipped, Status::Failed].map(|status| manifest.count(status));
        let (done, time) = (counted(done as u64, "model"), seconds(start.elapsed().as_secs_f64()));
        terminal::summary(format_args!("{done} rendered in {time}, {skipped} skipped, {failed} failed"));
        Ok(ExitCode::from(if failed > 0 { PARTLY_FAILED } else { 0 }))
    }

    fn render(
        &self,
        models: Vec<(usize, Model, Option<Error>)>,
        worker: Worker,
        folder: &Path,
        manifest: &mut Manifest,
        totals: &mut Value,
    ) -> Result<()> {
        let bytes = self.max_memory.map_or_else(Allowance::default_bytes, |mebibytes| mebibytes << 20);
        let (allowance, mut idle) = (Allowance { time: self.timeout, bytes }, Some(worker));
        let progress = Progress::new(self.flags.progress, "rendering", models.len() as u64);
        for (done, (index, model, problem)) in models.into_iter().enumerate() {
            manifest.write_if_due()?;
            progress.reach(done as f64);
            let order = Order {
                file: model.file.clone().into(),
                folder: folder.join(&model.name).into(),
                is_found: model.is_found,
            };
            let outcome = if let Some(error) = problem {
                Outcome::Failed { reason: "input", cause: error.to_string() }
            } else {
                let Some(worker) = idle.take().map_or_else(Worker::start, |worker| Ok(Some(worker)))? else {
                    return Ok(());
                };
                let outcome;
                (outcome, idle) =
                    worker.render(&order, allowance, |share| progress.reach(done as f64 + share));
                outcome
            };
            match outcome {
                Outcome::Stopped => return Ok(()),
                Outcome::Done(entry) => {
                    let warnings =
                        entry["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str);
                    let name = printable(&model.name.to_string_lossy());
                    terminal::warn(warnings.map(|warning| {
                        if warning.contains(&name) { warning.into() } else { format!("{name}: {warning}") }
                    }));
                    add(totals, &entry);
                    manifest.set(index, &model, Status::Done, entry);
                }
                Outcome::Failed { reason, cause } => {
                    manifest.set(index, &model, Status::Failed, json!({ "reason": reason, "error": cause }));
                    // A full disk would fail all the rest too.
                    if reason == "output" {
                        return Err(Error::verbatim(ErrorKind::Output, cause));
                    }
                    terminal::error(cause);
                }
            }
        }
        progress.finish();
        Ok(())
    }

    fn views(&self) -> Result<u32> {
        let listed = self.flags.read_cameras()?.filter(|_| self.flags.camera.view().is_none());
        let listed = listed.map(|cameras| cameras.views() as u32);
        match (self.views, listed) {
            (Some(views), Some(listed)) if views > listed => {
                Err(Error::usage(format_args!("the camera file has only {}", counted(listed.into(), "view"))))
            }
            _ => Ok(self.views.or(listed).unwrap_or(1)),
        }
    }

    fn outputs(&self, folder: &Path, view: usize) -> Outputs {
        let picture = folder.join(format!("{view:04}.{}", self.format));
        Outputs { aovs: self.aovs.apart_from(&picture), pictures: vec![picture], ..Outputs::default() }
    }

    /// Other views would be spaced otherwise, so their number must be the same.
    fn is_complete(&self, folder: &Path, views: u32) -> bool {
        CameraFile::read(&folder.join(CAMERAS)).is_ok_and(|cameras| cameras.views() == views as usize)
            && (0..views as usize).all(|view| self.outputs(folder, view).files().all(|path| path.is_file()))
    }
}

/// Which files the models read is known only as each is loaded, so the stats replace nothing but a report.
fn check_is_a_report(stats: &Path) -> Result<()> {
    let head = files::head(stats, 64).unwrap_or_default();
    if head.is_empty()
        || head.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\"schema\""))
    {
        return Ok(());
    }
    let cause = "the stats need a name of their own; this file is no report, and a model may read it";
    Err(Error::usage(format_args!("{}: {cause}", stats.display())))
}

/// Adds a model's figures to those of the batch.
fn add(totals: &mut Value, entry: &Value) {
    let keys = |group: &str| entry[group].as_object().into_iter().flatten();
    for (key, seconds) in keys("timings") {
        totals["timings"][key] =
            (totals["timings"][key].as_f64().unwrap_or(0.0) + seconds.as_f64().unwrap_or(0.0)).into();
    }
    for (key, rays) in keys("rays") {
        totals["rays"][key] = (totals["rays"][key].as_u64().unwrap_or(0) + rays.as_u64().unwrap_or(0)).into();
    }
    totals["peak_rss_bytes"] = totals["peak_rss_bytes"].as_u64().max(entry["peak_rss_bytes"].as_u64()).into();
}
