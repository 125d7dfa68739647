//! `louver render`.

mod frames;
mod plan;
mod record;
mod reel;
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
use self::reel::Reel;
use self::shot::Shot;
use super::aov::AovFlags;
use super::flags::{MachineFlags, Purpose, SceneFile, SceneFlags};
use super::given::Given;
use super::outputs::{ReportFlags, read_picture};
use super::progress::Progress;
use super::rank::Rank;
use super::{clashes, parse, signals, terminal};

const NO_FRAME: &str = "no frame is left for this process";

/// Render a scene or a mesh to a picture, or to a sequence of them
#[derive(Args)]
#[command(after_help = "Examples:
  louver render scene.toml
  louver render part.stl --background white --floor glossy --size 1280x720 -o part.png -o part.exr
  louver render model.glb --spp 16 --denoise --exposure auto --tone-map agx --device auto
  louver render model.glb --turntable 120 -o turn/####.png -o turn.mp4
  louver render base.stl lid.stl --clip 0,-1,0,0 --wireframe
  louver render room.glb --spp 4096 --checkpoint room.ckpt --time-limit 3600
  srun louver render room.glb --shard auto -o part-{shard}.part")]
pub struct Render {
    #[command(flatten)]
    file: SceneFile,
    /// A .png, .jpg, .webp, .ppm, .pfm, .exr or .npy file, a .gif, .apng or .mp4 movie, or a shard's part; may
    /// be repeated [default: out/<scene>.png]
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

    fn render(&self, session: &mut Session, start: Instant) -> Result<()> {
        let Some(&first) = session.plan.frames.first() else {
            terminal::note(NO_FRAME);
            return Ok(());
        };
        let (job, mut reel) = (self.prepare(session, first)?, Reel::new(session.plan)?);
        // So that a signal between frames does not lose those before.
        let _deferred = session.plan.collects().then(signals::defer);
        let rendered = self.render_frames(session, job, &mut reel, start);
        let finished = session.renderer.install(|| reel.finish());
        rendered?.into_iter().for_each(terminal::summary);
        finished
    }

    /// Returns the summary, unless it was stopped or had nothing to do.
    fn render_frames(
        &self,
        session: &mut Session,
        mut job: RenderJob,
        reel: &mut Reel,
        mut start: Instant,
    ) -> Result<Option<String>> {
        let Session { plan, given, renderer, .. } = *session;
        let digests =
            plan.is_sequence.then(|| Ok([job.scene().sources().digest()?, given.digest()?])).transpose()?;
        let made_from = |frame: Option<u32>| Some(record::made_from(digests?, frame?));
        let (wanted, depth_scale) = (self.wanted(plan, made_from), shared_depth_scale(plan, &job, renderer)?);

        let (began, mut summary, mut done) = (start, String::new(), 0);
        let progress = Progress::new(self.flags.progress, "rendering", wanted.len() as u64);
        for &frame in &plan.frames {
            let mut files = plan.files(frame);
            if wanted.get(done) != Some(&frame) {
                if let Some((number, path)) =
                    frame.zip(files.outputs.pictures.first()).filter(|_| plan.collects())
                {
                    reel.add(number, &read_picture(renderer, path)?)?;
                }
                continue;
            }
            if frame.is_some() {
                files.written().try_for_each(|path| files::check_writable(path))?;
            }
            if frame != plan.frames[0] {
                job.reset_times();
            }
            plan.timeline.move_to(frame.unwrap_or(0), &mut job, renderer)?;
            let mut options = RunOptions::default();
            (options.checkpoints, options.resume) = (files.checkpoints, files.resume);
            (options.time_limit, options.save_every) = (self.time_limit, self.save_every);
            options.overwrites = self.overwrite || session.saved.contains(&frame);
            options.keeps_spp = self.flags.picture.fixes_samples();
            let begun = job.start(renderer, &options)?;
            session.saved.extend(self.watch.then_some(frame));
            files.outputs.depth_scale = depth_scale;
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
            let (report, finished) = shot.render(begun, &|share| progress.reach(done as f64 + share))?;
            if let Some(picture) = finished.filter(|_| plan.collects()).and_then(|finished| finished.rgba()) {
                reel.add(frame.unwrap_or(0), &picture)?;
            }
            if report.stop == Stop::Cancelled || signals::exit_code().is_some() {
                return Ok(None);
            }
            (summary, start, done) = (report.summary(), Instant::now(), done + 1);
        }
        progress.finish();
        if done == 0 {
            terminal::note(NO_FRAME);
        } else if plan.is_sequence {
            let (frames, time) = (counted(done as u64, "frame"), began.elapsed().as_secs_f64());
            summary = format!("{frames} in {}; the last had {summary}", seconds(time));
        }
        Ok((done > 0).then_some(summary))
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
        // The look and the studio are chosen at frame 0, so that all shards of a sequence choose alike.
        let (delay, is_series, files) = (plan.timeline.delay(0), plan.is_sequence, plan.files(frame));
        let purpose = Purpose { delay, is_series, makes_a_part: plan.makes_a_part, ..Purpose::default() };
        let mut job = self.flags.prepare(&self.file.scene, purpose, renderer, resolver, |sources| {
            clashes::check(sources.files(), plan.outputs())?;
            files.written().chain(&plan.contact_sheet).try_for_each(|path| files::check_writable(path))
        })?;
        if plan.timeline.needs_animation && job.scene().duration().is_none() {
            terminal::warn([format_args!("{} has no animation to play", job.scene().name())]);
        }
        job.add_aovs(files.outputs.aovs.kinds());
        if plan.makes_a_part {
            job.set_shard(plan.shard)?;
        }
        Ok(job)
    }
}

/// For the 16-bit PNGs of a sequence, if it has any. All of its shards agree.
fn shared_depth_scale(plan: &Plan, job: &RenderJob, renderer: &Renderer) -> Result<Option<f64>> {
    const MOST_CAMERAS: u32 = 16;
    let has_pngs = plan.files(plan.frames[0]).outputs.aovs.with_depth_scale().next().is_some();
    let Some(last) = plan.timeline.last_frame().filter(|_| has_pngs) else { return Ok(None) };
    let frames = (0..=last).step_by((last / MOST_CAMERAS + 1) as usize);
    let cameras = frames.map(|frame| Ok(plan.timeline.camera(frame, job.scene())?.0));
    let scale = job.depth_scale(renderer.install(|| cameras.collect::<Result<Vec<_>>>())?);
    terminal::note(format_args!("a level of the 16-bit PNGs is a length of {scale}"));
    Ok(Some(scale))
}
