//! The process that renders a batch's models. It reads one from each line of stdin, and answers on stdout.

use std::io::stdin;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use louver::dataset::Dataset;
use louver::measure::report;
use louver::{
    Aov, Error, RayCounts, RenderJob, Renderer, Resolver, Result, RunOptions, Scene, Sources, files,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Batch;
use super::order::Order;
use super::record::{self, Record};
use crate::cli::clashes::{self, Content};
use crate::cli::given::Given;
use crate::cli::outputs::Outputs;
use crate::cli::render::shot::Shot;
use crate::cli::signals;
use crate::cli::terminal::{self, Voice};

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// It has started, with something to say.
    Ready(Option<String>),
    /// The share of the model that is done.
    Progress(f64),
    /// It now holds the next model too.
    LoadsNext,
    /// With the keys for the manifest.
    Done(Value),
    Failed {
        exit_code: u8,
        cause: String,
    },
}

/// What all models share.
struct Shop {
    batch: Batch,
    views: u32,
    elevations: Option<[f64; 2]>,
    /// The digest of the command line.
    flags: u64,
    renderer: Renderer,
    /// Threads of its own, since tracing keeps all of the renderer's busy. One thread was asked to stay one.
    loader: Option<Renderer>,
}

struct Loaded {
    scene: Scene,
    sources: Sources,
    /// Of the order.
    digest: u64,
}

fn answer(answer: Answer) -> Result<()> {
    terminal::print(json!(answer))
}

fn failure(error: Error) -> Answer {
    Answer::Failed { exit_code: crate::cli::exit_code(error.kind()), cause: error.to_string() }
}

pub fn serve(batch: Batch, given: &Given) -> Result<()> {
    terminal::speak_in(Voice::Silent);
    let shop = &match Shop::new(batch, given) {
        Ok(shop) => shop,
        Err(error) => return answer(failure(error)),
    };
    answer(Answer::Ready(
        shop.renderer.fallback_reason().map(|reason| format!("rendering on the CPU, because {reason}")),
    ))?;

    let (sender, orders) = mpsc::channel::<(Order, Option<Order>)>();
    thread::spawn(move || {
        serde_json::Deserializer::from_reader(stdin())
            .into_iter()
            .map_while(|order| sender.send(order.ok()?).ok())
            .count();
        // The batch is over, or was killed. A model in progress must not outlive it.
        std::process::exit(0)
    });
    thread::scope(|scope| {
        let mut ahead: Option<(Order, ScopedJoinHandle<_>)> = None;
        for (order, next) in orders {
            let start = Instant::now();
            let loaded = match ahead.take().filter(|(own, _)| *own == order) {
                Some((_, loading)) => loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                None => shop.renderer.install(|| shop.load(&order)),
            };
            let built = loaded.and_then(|loaded| shop.build(&order, loaded));
            if let Some((next, loader)) = next.zip(shop.loader.as_ref()).filter(|_| built.is_ok()) {
                answer(Answer::LoadsNext)?;
                ahead = Some((next.clone(), scope.spawn(move || loader.install(|| shop.load(&next)))));
            }
            let done = built.and_then(|(job, record)| shop.render(&order, job, record, start));
            let Some(done) = done.transpose() else { break };
            answer(done.map_or_else(failure, Answer::Done))?;
        }
        Ok(())
    })
}

impl Shop {
    fn new(mut batch: Batch, given: &Given) -> Result<Self> {
        let elevations = batch.flags.camera.elevation.take();
        if (batch.views.is_some() || elevations.is_some() || batch.random_views)
            && !batch.flags.source.names_a_camera()
        {
            batch.flags.camera.prefer_framing();
        }
        batch.flags.picture.keep_environment()?;
        batch.flags.source.keep_cameras()?;
        batch.flags.check()?;
        let (renderer, others) = (batch.machine.renderer()?, batch.machine.processor().start()?);
        let loader = Some(others).filter(|others| others.threads() > 1);
        Ok(Self { views: batch.views()?, elevations, flags: given.digest()?, renderer, loader, batch })
    }

    fn load(&self, order: &Order) -> Result<Loaded> {
        let resolver = Resolver::default();
        let scene =
            self.batch.flags.load(&[PathBuf::from(&order.file)], order.purpose(self.views), &resolver)?;
        // Now, while the files are most likely to be as they were read.
        let sources = resolver.sources();
        sources.digest()?;
        Ok(Loaded { scene, sources, digest: order.digest(self.flags)? })
    }

    fn build(&self, order: &Order, Loaded { scene, sources, digest }: Loaded) -> Result<(RenderJob, Record)> {
        let (Self { batch, views, renderer, .. }, file, folder) =
            (self, Path::new(&order.file), Path::new(&order.folder));
        let job = batch.flags.build(file, scene, order.purpose(*views), renderer, || {
            let of_view = |view| batch.outputs(folder, view).listed().collect::<Vec<_>>();
            let listings =
                batch.dataset(*views).files(folder).into_iter().map(|path| Content::Of("--out-dir").at(path));
            clashes::check(sources.files(), (0..*views as usize).flat_map(of_view).chain(listings))
        })?;
        if job.scene().bounds().is_none() {
            return Err(Error::input(file, "there is nothing to render"));
        }
        Ok((job, Record::new(&sources, digest)?))
    }

    /// The keys for the manifest, unless a signal stops it.
    fn render(
        &self,
        order: &Order,
        mut job: RenderJob,
        mut record: Record,
        start: Instant,
    ) -> Result<Option<Value>> {
        let (Self { batch, renderer, .. }, folder) = (self, Path::new(&order.folder));
        let cameras = match &order.random_views {
            Some(name) => job.random_views(renderer, self.views, self.elevations, name),
            None => job.views(renderer, self.views, self.elevations),
        }?;
        let sizes = (0..cameras.len()).map(|view| job.view_size(view)).collect::<Result<Vec<_>>>()?;
        let (mut dataset, aovs) = (batch.dataset(self.views), batch.outputs(folder, 0).aovs);
        cameras.iter().zip(&sizes).try_for_each(|(camera, &size)| dataset.check(camera, size))?;
        dataset.depth_scale =
            aovs.with_depth_scale().next().map(|_| job.depth_scale(cameras.iter().copied()));
        job.add_aovs(aovs.kinds().chain(Dataset::AOVS_FOR_COLMAP.into_iter().filter(|_| batch.colmap)));
        // It is written last, so a folder that has it is complete.
        let index = folder.join(Dataset::CAMERAS);
        files::check_writable(&index)?;
        let _ = std::fs::remove_file(&index);

        let (mut rays, mut least, scene) = (RayCounts::default(), job.settings().spp, job.scene().clone());
        let [mut tracing, mut post, mut write] = [Duration::ZERO; 3];
        for (view, &camera) in cameras.iter().enumerate() {
            let outputs = &Outputs { depth_scale: dataset.depth_scale, ..batch.outputs(folder, view) };
            job.set_size(sizes[view]).and_then(|()| job.set_camera(camera))?;
            if batch.aovs.has(Aov::Flow) {
                let next = (view + 1) % cameras.len();
                job.set_next_frame(&scene, cameras[next], sizes[next])?;
            }
            let mut options = RunOptions::default();
            options.time_limit = batch.time_limit;
            let (report, finished) =
                Shot::new(&job, renderer, outputs).render(job.start(renderer, &options)?, &|_| {})?;
            let Some(finished) = finished.filter(|_| signals::exit_code().is_none()) else { return Ok(None) };
            (tracing, post, write) =
                (tracing + report.stats.time, post + report.post(), write + report.write);
            rays += report.stats.rays;
            least = least.min(report.samples);
            dataset.add(camera, &finished, &outputs.pictures[0], outputs.aovs.with_files())?;
            let _ = answer(Answer::Progress((view + 1) as f64 / cameras.len() as f64));
        }
        let (spp, mut warnings) = (job.settings().spp, job.scene().warnings().to_vec());
        warnings.extend((least < spp).then(|| format!("the time limit came at {least} of {spp} samples")));
        let mut entry = json!({
            "views": cameras.len(),
            "spp": least,
            "warnings": warnings,
            "scene": job.scene().census(),
            "rays": report::rays(rays),
            "timings": {
                "load_s": job.load_time().as_secs_f64(),
                "build_s": job.build_time().as_secs_f64(),
                "render_s": tracing.as_secs_f64(),
                "post_s": post.as_secs_f64(),
                "write_s": write.as_secs_f64(),
            },
            "peak_rss_bytes": report::peak_rss_bytes(),
        });

        (record.complete, dataset.keys) = (least == spp, job.about());
        if let Some((file, _)) = &order.environment {
            let drawn =
                json!({ "file": file.to_string_lossy(), "rotation": job.scene().environment_rotation() });
            (entry["environment"], dataset.keys["environment"]) = (drawn.clone(), drawn);
        }
        dataset.keys[record::KEY] = json!(record);
        dataset.write(folder)?;
        entry["timings"]["total_s"] = start.elapsed().as_secs_f64().into();
        Ok(Some(entry))
    }
}
