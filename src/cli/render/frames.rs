//! The frames of a sequence, and what moves from one to the next.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use louver::picture::Movie;
use louver::{Aov, Camera, Error, RenderJob, Renderer, Resolver, Result, Scene, limits};

use super::Render;
use crate::cli::{parse, terminal};

const DEFAULT_FPS: f64 = 24.0;

#[derive(Args)]
#[command(next_help_heading = "Sequences")]
pub struct FrameFlags {
    /// Render these frames of the animation, the camera path or the turntable, counted from 0; #### in a name becomes the number
    #[arg(long, value_name = "A-B", value_parser = frames)]
    frames: Option<RangeInclusive<u32>>,
    /// Frames in a second of a movie and of the animation; on a turntable that plays only if this is given [default: 24]
    #[arg(long, value_name = "N", value_parser = parse::number(1e-3..=1e6))]
    fps: Option<f64>,
    /// Go once around the scene in this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::FRAMES)))]
    turntable: Option<u32>,
    /// Also put all the frames side by side in one picture
    #[arg(long, value_name = "FILE")]
    pub contact_sheet: Option<PathBuf>,
    /// Leave out the frames that are complete, and were made from the same files and flags
    #[arg(long)]
    pub skip_existing: bool,
}

fn frames(text: &str) -> std::result::Result<RangeInclusive<u32>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(_), Ok(last)) if last >= limits::FRAMES => {
            Err(format!("past the limit of {} frames", limits::FRAMES))
        }
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected FIRST-LAST, such as 0-47, or one frame".into()),
    }
}

pub struct Timeline {
    /// Nothing for a single picture.
    pub range: Option<RangeInclusive<u32>>,
    pub fps: f64,
    /// Whether the animation does, and whether a scene with none is then a mistake.
    plays: bool,
    pub needs_animation: bool,
    path: CameraPath,
    /// The seconds at which frame 0 is posed.
    start: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum CameraPath {
    /// The scene's own.
    Own,
    Turntable(u32),
    /// Frame n has view `first` + n of the camera file, until that ends.
    File {
        first: usize,
        views: usize,
    },
}

impl Timeline {
    pub fn new(command: &Render) -> Result<Self> {
        let Render { frames: flags, flags: scene, .. } = command;
        let collects =
            flags.contact_sheet.is_some() || command.output.iter().any(|path| Movie::is_named_by(path));
        let (cameras, view) = (scene.read_cameras()?, scene.camera.view());
        let fps = flags.fps.or(cameras.as_ref().and_then(|file| file.fps())).unwrap_or(DEFAULT_FPS);
        let mut range = flags.frames.clone().or(flags.turntable.map(|frames| 0..=frames - 1));
        let path = match (flags.turntable, cameras) {
            (Some(frames), _) => CameraPath::Turntable(frames),
            // With --frames, a dataset's camera stands still and watches the animation.
            (_, Some(file))
                if (range.is_none() && !collects)
                    || (view.is_none() && (range.is_none() || !file.is_transforms())) =>
            {
                CameraPath::File { first: view.unwrap_or(0), views: file.views() }
            }
            _ => CameraPath::Own,
        };
        match (path, &range) {
            (CameraPath::File { views, .. }, Some(range)) if *range.end() as usize >= views && views > 1 => {
                return Err(Error::usage(format_args!(
                    "the camera file has only the frames 0 to {}",
                    views - 1
                )));
            }
            (CameraPath::File { views: views @ 2.., .. }, None) if collects => {
                range = Some(0..=views as u32 - 1)
            }
            (_, None) if collects => range = Some(0..=whole_animation(command, fps)? - 1),
            (_, None) if flags.skip_existing || (flags.fps.is_some() && !command.aovs.has(Aov::Flow)) => {
                return Err(Error::usage("--fps and --skip-existing need --frames or --turntable"));
            }
            _ => {}
        }
        let plays = match range {
            Some(_) => flags.fps.is_some() || flags.turntable.is_none(),
            None => command.aovs.has(Aov::Flow),
        };
        let needs_animation = match path {
            CameraPath::Own => flags.frames.is_some() || (plays && range.is_none()),
            CameraPath::Turntable(_) => plays && !collects,
            CameraPath::File { .. } => false,
        };
        Ok(Self { range, fps, plays, needs_animation, path, start: scene.time_after(0.0) })
    }

    /// Of the camera's whole way, whichever frames are rendered. Nothing for a single picture.
    pub fn last_frame(&self) -> Option<u32> {
        self.range.as_ref().map(|_| match self.path {
            CameraPath::Own => 0,
            CameraPath::Turntable(frames) => frames - 1,
            CameraPath::File { views, .. } => views as u32 - 1,
        })
    }

    /// The seconds that the animation has played by `frame`, if it plays.
    pub fn delay(&self, frame: u32) -> Option<f64> {
        self.plays.then(|| f64::from(frame) / self.fps)
    }

    /// That of `frame`, with its size. `scene` is in the frame's pose.
    pub fn camera(&self, frame: u32, scene: &Scene) -> Result<(Camera, [u32; 2])> {
        let size = scene.settings().size;
        match self.path {
            CameraPath::Own => Ok((scene.camera(size), size)),
            CameraPath::Turntable(frames) => Ok((scene.orbit().ring(frame, frames), size)),
            CameraPath::File { first, views } => scene.file_view((first + frame as usize).min(views - 1)),
        }
    }

    /// `job` was made for frame 0, and has since been at earlier frames at most.
    pub fn move_to(&self, frame: u32, job: &mut RenderJob, renderer: &Renderer) -> Result<()> {
        if let Some(delay) = self.delay(frame).filter(|_| frame > 0 && job.scene().duration().is_some()) {
            job.pose(renderer, self.start + delay)?;
        }
        if self.path != CameraPath::Own && self.range.is_some() {
            let (camera, size) = renderer.install(|| self.camera(frame, job.scene()))?;
            job.set_size(size).and_then(|()| job.set_camera(camera))?;
        }
        if job.settings().aovs.has(Aov::Flow) {
            let mut next = job.scene().clone();
            let (camera, size) = renderer.install(|| {
                self.delay(frame + 1).map_or(Ok(()), |delay| next.pose(self.start + delay))?;
                self.camera(frame + 1, &next)
            })?;
            job.set_next_frame(&next, camera, size)?;
        }
        Ok(())
    }
}

/// Its frames. The last key is left out, since in a loop that is the first again.
fn whole_animation(command: &Render, fps: f64) -> Result<u32> {
    let (file, options) = (&command.file.scene[0], command.flags.load_options(false));
    let renderer = command.machine.processor().start()?;
    let Some(duration) =
        renderer.install(|| Scene::load_through(file, &options, &Resolver::default()))?.duration()
    else {
        terminal::note("nothing moves, so there is one frame; --turntable N goes around the scene");
        return Ok(1);
    };
    match ((f64::from(duration) - command.flags.time_after(0.0)) * fps - 1e-3).ceil().max(1.0) {
        frames if frames <= limits::FRAMES.into() => Ok(frames as u32),
        frames => {
            Err(Error::input(file, format_args!("{frames} frames are past the limit of {}", limits::FRAMES)))
        }
    }
}
