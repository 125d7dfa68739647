//! `louver render`.

mod frames;
mod plan;
mod record;
pub mod shot;
mod watch;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use louver::text::{counted, seconds};
use louver::{RenderJob, Renderer, Resolver, Result, RunOptions, Stop, files};

use self::frames::FrameFlags;
use self::plan::Plan;
use self::record::Standing;
use self::shot::Shot;
use super::aov::AovFlags;
use super::flags::{MachineFlags, Purpose, SceneFile, SceneFlags};
use super::given::Given;
use super::outputs::ReportFlags;
use super::progress::Progress;
use super::rank::Rank;
use super::{clashes, parse, signals, terminal};

const NO_FRAME: &str = "no frame is left for this process";

/// Render a scene or a mesh to a picture, or to a sequence of them
#[derive(Args)]
#[command(after_help = "Examples:
  louver render scene.toml
  louver render part.stl --background white --ground --size 1280x720 -o part.png -o part.exr
  louver render model.glb --spp 16 --denoise --exposure auto --tone-map agx --device auto
  louver render model.glb --turntable 120 -o turn/####.png
  louver render room.glb --spp 4096 --checkpoint room.ckpt --time-limit 3600
  srun louver render room.glb --shard auto -o part-{shard}.part")]
pub struct Render {
    #[command(flatten)]
    file: SceneFile,
    /// A .png, .jpg, .ppm, .pfm or .exr file, or a shard's part; may be repeated [default: out/<scene>.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    #[command(flatten)]
    aovs: AovFlags,
    /// Render again whenever a file of the scene changes
    #[arg(long, conflicts_with_all = ["shard", "resume", "skip_existing"])]
    watch: bool,

    #[command(flatten)]
    flags: SceneFlags,
    #[command(flatten)]
    frames: FrameFlags,

    /// Trace each picture for at most this long, but for at least one sample
    #[arg(long, value_name = "SECONDS", value_parser = parse::seconds, help_heading = "Long jobs")]
    time_limit: Option<Duration>,
    /// Save the samples here now and then, at the end, and on a signal; go on from those that it holds
    #[arg(long, value_name = "FILE", help_heading = "Long jobs")]
    checkpoint: Option<PathBuf>,
    /// Go on from a checkpoint or a part, also to a higher --spp. If this run writes it, it need not exist yet
    #[arg(long, value_name = "FILE", help_heading = "Long jobs")]
    resume: Option<PathBuf>,
    /// Let a checkpoint or a part replace an unfinished one of another render, or any other file
    #[arg(long, help_heading = "Long jobs")]
    overwrite: bool,
    /// The time between saves of the checkpoint and the picture so far [default: from 5, growing to 60]
    #[arg(long, value_name = "SECONDS", value_parser = parse::seconds, help_heading = "Long jobs")]
    save_every: Option<Duration>,
    /// Render share I, from 0, of N of the rows or the frames; auto asks Slurm or MPI. {shard} in a name becomes I
    #[arg(long, value_name = "I/N|auto", help_heading = "Long jobs")]
    shard: Option<Rank>,

    #[command(flatten)]
    machine: MachineFlags,
    #[command(flatten)]
    reports: ReportFlags,
}

/// What a command keeps from one render of a watch to the next.
struct Session<'a> {
    plan: &'a Plan<'a>,
    given: &'a Given,
    renderer: &'a Renderer,
    resolver: &'a Resolver,
    /// The frames whose checkpoints it has taken over, and may replace when the scene changes.
    saved: HashSet<Option<u32>>,
}

impl Render {
    pub fn run(&self, given: &Given) -> Result<()> {
        self.flags.progress.adopt();
        let (start, plan) = (Instant::now(), Plan::new(self)?);
        let (renderer, resolver) = (self.machine.renderer()?, Resolver::default());
        let mut session =
            Session { plan: &plan, given, renderer: &renderer, resolver: &resolver, saved: HashSet::new() };
        if !self.watch {
            return self.render(&mut session, start);
        }
        watch::repeat(&resolver, || self.render(&mut session, Instant::now()))
    }

    fn render(&self, session: &mut Session, mut start: Instant) -> Result<()> {
        let Session { plan, given, renderer, .. } = *session;
        let Some(&first) = plan.frames.first() else {
            terminal::note(NO_FRAME);
            return Ok(());
        };
        let mut job = self.prepare(session, first)?;
        let digests =
            plan.is_sequence.then(|| Ok([job.scene().sources().digest()?, given.digest()?])).transpose()?;
        let made_from = |frame: Option<u32>| Some(record::made_from(digests?, frame?));
        let frames = self.wanted(plan, made_from);
        if frames.is_empty() {
            terminal::note(NO_FRAME);
            return Ok(());
        }

        let (began, mut summary) = (start, String::new());
        let progress = Progress::new(self.flags.progress, "rendering", frames.len() as u64);
        for (done, &frame) in frames.iter().enumerate() {
            let mut files = plan.files(frame);
            if let Some(number) = frame {
                files.written().try_for_each(|path| files::check_writable(path))?;
                self.move_to(number, frame == first, &mut job, renderer)?;
            }
            let mut options = RunOptions::default();
            (options.checkpoints, options.resume) = (files.checkpoints, files.resume);
            (options.time_limit, options.save_every) = (self.time_limit, self.save_every);
            options.overwrites = self.overwrite || session.saved.contains(&frame);
            options.keeps_spp = self.flags.picture.fixes_samples();
            let begun = job.start(renderer, &options)?;
            session.saved.extend(self.watch.then_some(frame));
            if let Some(made_from) = made_from(frame).filter(|_| self.frames.skip_existing) {
                files.outputs =
                    files.outputs.only(|path| record::standing(path, made_from) != Standing::Unrecorded);
            }
            let shot = Shot {
                shows_drafts: !plan.is_sequence,
                frame,
                made_from: made_from(frame),
                start,
                ..Shot::new(&job, renderer, &files.outputs)
            };
            let report = shot.render(begun, &|share| progress.reach(done as f64 + share))?;
            if report.stop == Stop::Cancelled || signals::exit_code().is_some() {
                return Ok(());
            }
            (summary, start) = (report.summary(), Instant::now());
        }
        progress.finish();
        if plan.is_sequence {
            let (frames, time) = (counted(frames.len() as u64, "frame"), began.elapsed().as_secs_f64());
            summary = format!("{frames} in {}; the last had {summary}", seconds(time));
        }
        terminal::summary(summary);
        Ok(())
    }

    /// The frames that `--skip-existing` leaves.
    fn wanted(&self, plan: &Plan, made_from: impl Fn(Option<u32>) -> Option<u64>) -> Vec<Option<u32>> {
        let (mut frames, mut unrecorded) = (plan.frames.clone(), Vec::new());
        frames.retain(|&frame| {
            let Some(made_from) = made_from(frame).filter(|_| self.frames.skip_existing) else { return true };
            let mut is_wanted = false;
            for path in plan.files(frame).outputs.of_the_film() {
                match record::standing(path, made_from) {
                    Standing::Current => {}
                    Standing::Wanted => is_wanted = true,
                    Standing::Unrecorded => unrecorded.push(path.clone()),
                }
            }
            is_wanted
        });
        terminal::warn_of_unrecorded(&unrecorded);
        frames
    }

    fn prepare(&self, session: &Session, frame: Option<u32>) -> Result<RenderJob> {
        let Session { plan, renderer, resolver, .. } = *session;
        let (delay, files) = (frame.and_then(|frame| self.frames.delay(frame)), plan.files(frame));
        // The look and the studio are chosen at frame 0, so that all shards of a sequence choose alike.
        let (delay, is_series) = (delay.map(|_| 0.0), plan.is_sequence);
        let purpose = Purpose { delay, is_series, makes_a_part: plan.makes_a_part, ..Purpose::default() };
        let mut job = self.flags.prepare(&self.file.scene, purpose, renderer, resolver, |sources| {
            clashes::check(sources.files(), plan.outputs())?;
            files.written().try_for_each(|path| files::check_writable(path))
        })?;
        if delay.is_some() && job.scene().duration().is_none() {
            terminal::warn([format_args!("{} has no animation to play", job.scene().name())]);
        }
        job.add_aovs(files.outputs.aovs.kinds());
        if plan.makes_a_part {
            job.set_shard(plan.shard)?;
        }
        Ok(job)
    }

    fn move_to(&self, frame: u32, is_first: bool, job: &mut RenderJob, renderer: &Renderer) -> Result<()> {
        if !is_first {
            job.reset_times();
        }
        if let Some(delay) = self.frames.delay(frame).filter(|_| frame > 0) {
            job.pose(renderer, self.flags.time_after(delay))?;
        }
        if let Some(frames) = self.frames.turntable {
            job.set_camera(renderer.install(|| job.scene().orbit()).ring(frame, frames))?;
        }
        Ok(())
    }
}
