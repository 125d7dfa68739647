//! The process that renders a batch's models. It reads one from each line of stdin, and answers on stdout.

use std::ffi::OsString;
use std::io::stdin;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use louver::dataset::CameraFile;
use louver::measure::report;
use louver::{Error, RayCounts, Renderer, Resolver, Result, RunOptions, files};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::record::{self, Record};
use super::{Batch, CAMERAS};
use crate::cli::clashes::{self, Content};
use crate::cli::flags::Purpose;
use crate::cli::given::Given;
use crate::cli::outputs::{Outputs, write_json};
use crate::cli::render::shot::Shot;
use crate::cli::signals;
use crate::cli::terminal::{self, Voice};

/// Serde's own form of a path cannot hold one that is not UTF-8.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub file: OsString,
    pub folder: OsString,
    pub is_found: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// It has started, with something to say.
    Ready(Option<String>),
    /// The share of the model that is done.
    Progress(f64),
    /// With the keys for the manifest.
    Done(Value),
    Failed {
        exit_code: u8,
        cause: String,
    },
}

pub fn serve(mut batch: Batch, given: &Given) -> Result<()> {
    terminal::speak_in(Voice::Silent);
    let answer = |answer: Answer| terminal::print(json!(answer));
    let failure = |error: Error| Answer::Failed {
        exit_code: crate::cli::exit_code(error.kind()),
        cause: error.to_string(),
    };
    if (batch.views.is_some() || batch.elevation.is_some()) && !batch.flags.source.names_a_camera() {
        batch.flags.camera.prefer_framing();
    }
    let checked = batch.flags.picture.keep_environment().and_then(|()| batch.flags.check());
    let (flags, renderer) = match checked.and_then(|()| Ok((given.digest()?, batch.machine.renderer()?))) {
        Ok(started) => started,
        Err(error) => return answer(failure(error)),
    };
    answer(Answer::Ready(
        renderer.fallback_reason().map(|reason| format!("rendering on the CPU, because {reason}")),
    ))?;

    let (sender, orders) = mpsc::channel::<Order>();
    std::thread::spawn(move || {
        serde_json::Deserializer::from_reader(stdin())
            .into_iter()
            .map_while(|order| sender.send(order.ok()?).ok())
            .count();
        // The batch is over, or was killed. A model in progress must not outlive it.
        std::process::exit(0)
    });
    for order in orders {
        let done = render(&batch, flags, &order, &renderer, |share| _ = answer(Answer::Progress(share)));
        let Some(done) = done.transpose() else { break };
        answer(done.map_or_else(failure, Answer::Done))?;
    }
    Ok(())
}

/// The keys for the manifest, unless a signal stops it. `flags` is the digest of the command line.
fn render(
    batch: &Batch,
    flags: u64,
    order: &Order,
    renderer: &Renderer,
    on_share: impl Fn(f64),
) -> Result<Option<Value>> {
    let (start, Order { file, folder, is_found }) = (Instant::now(), order);
    let (file, folder) = (Path::new(file), Path::new(folder));
    let (index, purpose) = (
        folder.join(CAMERAS),
        Purpose {
            is_found: *is_found,
            is_series: batch.views()? > 1,
            needs_whole_frame: true,
            ..Purpose::default()
        },
    );
    let resolver = Resolver::default();
    let mut job = batch.flags.prepare(file, purpose, renderer, &resolver, |sources| {
        let of_view = |view| batch.outputs(folder, view).listed().collect::<Vec<_>>();
        let pictures = (0..batch.views()? as usize).flat_map(of_view);
        clashes::check(sources.files(), pictures.chain([Content::Of("--out-dir").at(&index)]))
    })?;
    // Now, while the files are most likely to be as they were read.
    let sources = resolver.sources();
    sources.digest()?;
    if job.scene().bounds().is_none() {
        return Err(Error::input(file, "there is nothing to render"));
    }
    let cameras = job.views(renderer, batch.views()?, batch.elevation)?;
    // It is written last, so a folder that has it is complete.
    files::check_writable(&index)?;
    let _ = std::fs::remove_file(&index);

    let (mut views, mut rays, mut least) = (Vec::new(), RayCounts::default(), job.settings().spp);
    let [mut tracing, mut post, mut write] = [Duration::ZERO; 3];
    for (view, &camera) in cameras.iter().enumerate() {
        let outputs = &batch.outputs(folder, view);
        job.add_aovs(outputs.aovs.kinds());
        job.set_camera(camera)?;
        let mut options = RunOptions::default();
        options.time_limit = batch.time_limit;
        let report = Shot::new(&job, renderer, outputs).render(job.start(renderer, &options)?, &|_| {})?;
        if signals::exit_code().is_some() {
            return Ok(None);
        }
        (tracing, post, write) = (tracing + report.stats.time, post + report.post(), write + report.write);
        rays += report.stats.rays;
        least = least.min(report.samples);
        views.push((camera, names_in(outputs)));
        on_share((view + 1) as f64 / cameras.len() as f64);
    }
    let (spp, mut listing) = (job.settings().spp, CameraFile::json(job.settings().size, views));
    listing[record::KEY] = json!(Record::new(&sources, flags, least == spp)?);
    write_json(&index, &listing)?;

    let mut warnings = job.scene().warnings().to_vec();
    warnings.extend((least < spp).then(|| format!("the time limit came at {least} of {spp} samples")));
    Ok(Some(json!({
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
            "total_s": start.elapsed().as_secs_f64(),
        },
        "peak_rss_bytes": report::peak_rss_bytes(),
    })))
}

/// A view's files, as a frame of the camera file names them.
fn names_in(outputs: &Outputs) -> Value {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let keys = outputs.aovs.kinds().map(|aov| format!("{}_file_path", aov.name()));
    let keys = ["file_path".into()].into_iter().chain(keys);
    keys.zip(outputs.of_the_film().map(|path| name(path))).collect()
}
