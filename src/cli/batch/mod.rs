//! `louver batch`.

mod manifest;
mod models;
mod order;
mod record;
mod sheet;
mod supervisor;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use louver::dataset::{self, CameraFile, Dataset};
use louver::measure::SCHEMA;
use louver::picture::ContactSheet;
use louver::text::{counted, printable, seconds};
use louver::{Error, ErrorKind, Result, Shard, files, limits};
use serde_json::{Value, json};

use self::manifest::{Manifest, Status};
use self::models::Model;
use self::order::Order;
use self::record::Record;
use self::supervisor::{Allowance, Outcome, Worker};
use super::aov::AovFlags;
use super::clashes::{self, Content};
use super::flags::{MachineFlags, SceneFlags};
use super::given::Given;
use super::outputs::{Outputs, write_json};
use super::progress::Progress;
use super::rank::Rank;
use super::{names, parse, signals, terminal};

const PARTLY_FAILED: u8 = 6;

/// Render many models, each from several sides, into a dataset
#[derive(Args)]
#[command(after_help = "Examples:
  louver batch models --out-dir thumbnails --size 256x256 --spp 16 --denoise
  louver batch models --out-dir dataset --views 32 --aov depth --aov normal --background transparent
  louver batch --models-from list.txt --out-dir dataset --views 32 --normalize --random-views --colmap
  srun louver batch models --out-dir dataset --views 32 --shard auto --skip-existing")]
pub struct Batch {
    /// Scenes and meshes, or folders to search for them
    #[arg(required_unless_present = "models_from", value_name = "FILE_OR_FOLDER")]
    inputs: Vec<PathBuf>,
    /// A text file with a model on each line, and perhaps its up axis after it
    #[arg(long, value_name = "LIST")]
    models_from: Option<PathBuf>,
    /// Where manifest.json goes, and a folder for each model
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// Pictures of each model, which is then framed unless --camera or --eye says otherwise [default: 1, or all those of a --camera file]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::FRAMES)))]
    views: Option<u32>,
    /// Draw the views at random, by the model's name and --seed
    #[arg(long)]
    random_views: bool,
    /// Light each model with one of these HDRIs, drawn and turned by its name and --seed
    #[arg(long, value_name = "FILE_OR_FOLDER", num_args = 1.., conflicts_with = "env")]
    random_env: Vec<PathBuf>,
    /// Also write a COLMAP model of each, with seed points
    #[arg(long)]
    colmap: bool,
    /// Also put the pictures side by side in one
    #[arg(long, value_name = "FILE")]
    contact_sheet: Option<PathBuf>,
    /// Of the pictures
    #[arg(long, value_parser = ["png", "jpg", "webp", "ppm", "pfm", "exr", "npy"], default_value = "png")]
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

/// A model that is to be rendered, with its place in the manifest and any reason why it cannot be.
type Wanted = (usize, Model, Option<Error>);

impl Batch {
    pub fn run(mut self, given: &Given) -> Result<ExitCode> {
        if self.worker {
            return worker::serve(self, given).map(|()| ExitCode::SUCCESS);
        }
        self.flags.progress.adopt();
        self.flags.source.keep_cameras()?;
        self.random_env = models::find_environments(&self.random_env)?;
        let (start, views) = (Instant::now(), self.views()?);
        let shard = self.shard.map_or(Ok(Shard::WHOLE), Rank::shard)?;
        let fill = |path: &PathBuf| names::filled(path, shard, None);
        let (folder, stats, sheet) =
            (fill(&self.out_dir), self.stats.as_ref().map(fill), self.contact_sheet.as_ref().map(fill));
        self.check(shard)?;
        let listed =
            self.models_from.as_deref().map(dataset::read_model_list).transpose()?.into_iter().flatten();
        let inputs =
            self.inputs.iter().map(|path| (path.clone(), None)).chain(listed.map(|own| (own.path, own.up)));
        let models = models::find(&Vec::from_iter(inputs), &folder);
        if let Some(first) = self.inputs.iter().chain(&self.models_from).next().filter(|_| models.is_empty())
        {
            return Err(Error::input(first, "there is no scene or mesh here"));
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
            .chain(sheet.iter().map(|path| Content::Of("--contact-sheet").at(path)))
            .chain([Content::Of("--out-dir").at(&manifest.path)]);
        let (of_flags, files) = (self.flags.files(), models.iter().map(|(model, _)| &model.file));
        let files = files.chain(&of_flags).chain(&self.random_env).chain(&self.models_from);
        clashes::prepare(files.map(PathBuf::as_path), reports)?;
        let names: Vec<_> =
            models.iter().filter(|_| sheet.is_some()).map(|(model, _)| model.name.clone()).collect();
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
                    let record = Record::read(&own.join(Dataset::CAMERAS));
                    unrecorded.extend(record.is_none().then_some(own));
                    record.is_none_or(|record| {
                        let options = self.flags.load_options(model.is_found);
                        self.order(model, &folder)
                            .digest(flags)
                            .is_ok_and(|flags| record.is_current(&model.file, &options, flags))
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
        let is_there =
            |&(index, _): &(usize, _)| matches!(manifest.status(index), Status::Done | Status::Skipped);
        let names: Vec<_> =
            names.iter().map(PathBuf::as_path).enumerate().filter(is_there).map(|(_, name)| name).collect();
        sheet.map_or(Ok(()), |path| sheet::write(&self, &path, &folder, &names, views as usize))?;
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

    /// Finds the mistakes in its own flags.
    fn check(&self, shard: Shard) -> Result<()> {
        let (cameras, sheet) = (self.flags.read_cameras()?, self.contact_sheet.as_deref());
        sheet.map_or(Ok(()), ContactSheet::check)?;
        let mistakes = [
            (self.flags.picture.has_region(), "a batch takes no --region"),
            (self.random_views && cameras.is_some(), "--random-views cannot be used with a camera file"),
            (self.colmap && self.flags.camera.is_orthographic(), "COLMAP has no orthographic camera"),
            (sheet.is_some() && self.format == "npy", "a contact sheet needs another --format than npy"),
            (
                shard.count > 1 && sheet.is_some_and(|path| !names::has_shard(path)),
                "every shard would write the contact sheet; put {shard} in its name",
            ),
        ];
        mistakes
            .into_iter()
            .find(|&(is_made, _)| is_made)
            .map_or(Ok(()), |(_, cause)| Err(Error::usage(cause)))
    }

    fn order(&self, model: &Model, folder: &Path) -> Order {
        let name = model.name.to_string_lossy();
        let drawn = dataset::random_environment(&self.random_env, &name, self.flags.picture.seed());
        Order {
            file: model.file.clone().into(),
            folder: folder.join(&model.name).into(),
            is_found: model.is_found,
            up: model.up,
            environment: drawn.map(|(file, rotation)| (file.into(), rotation)),
            random_views: self.random_views.then(|| name.into()),
        }
    }

    fn render(
        &self,
        models: Vec<Wanted>,
        worker: Worker,
        folder: &Path,
        manifest: &mut Manifest,
        totals: &mut Value,
    ) -> Result<()> {
        let bytes = self.max_memory.map_or_else(Allowance::default_bytes, |mebibytes| mebibytes << 20);
        let (allowance, mut idle) = (Allowance { time: self.timeout, bytes }, Some(worker));
        let progress = Progress::new(self.flags.progress, "rendering", models.len() as u64);
        for (done, &(index, ref model, ref problem)) in models.iter().enumerate() {
            manifest.write_if_due()?;
            progress.reach(done as f64);
            let next = models[done + 1..].iter().find(|(.., problem)| problem.is_none());
            let mut next = next.map(|(_, model, _)| self.order(model, folder));
            let outcome = loop {
                if let Some(error) = problem {
                    break Outcome::Failed { reason: "input", cause: error.to_string() };
                }
                let Some(worker) = idle.take().map_or_else(Worker::start, |worker| Ok(Some(worker)))? else {
                    return Ok(());
                };
                let (order, on_share) =
                    (self.order(model, folder), |share| progress.reach(done as f64 + share));
                let (outcome, left) = worker.render(&order, next.take().as_ref(), allowance, on_share);
                idle = left;
                // If the next model may be to blame, this one is tried again alone.
                if let Some(outcome) = outcome {
                    break outcome;
                }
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
                    manifest.set(index, model, Status::Done, entry);
                }
                Outcome::Failed { reason, cause } => {
                    manifest.set(index, model, Status::Failed, json!({ "reason": reason, "error": cause }));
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
        Outputs {
            aovs: self.aovs.apart_from(&picture),
            pictures: vec![picture],
            needs_levels: self.colmap,
            ..Outputs::default()
        }
    }

    fn dataset(&self, views: u32) -> Dataset {
        if self.colmap { Dataset::with_colmap(views as usize) } else { Dataset::default() }
    }

    /// Other views would be spaced otherwise, so their number must be the same.
    fn is_complete(&self, folder: &Path, views: u32) -> bool {
        CameraFile::read(&folder.join(Dataset::CAMERAS))
            .is_ok_and(|cameras| cameras.views() == views as usize)
            && self.dataset(views).files(folder).iter().all(|path| path.is_file())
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
