//! The flags of a sequence.

use std::ops::RangeInclusive;

use clap::Args;
use louver::{Error, Result, limits};

use crate::cli::parse;

const DEFAULT_FPS: f64 = 24.0;

#[derive(Args)]
#[command(next_help_heading = "Sequences")]
pub struct FrameFlags {
    /// Render these frames of the animation or the turntable, counted from 0; #### in a name becomes the number
    #[arg(long, value_name = "A-B", value_parser = frames)]
    frames: Option<RangeInclusive<u32>>,
    /// Frames in a second of the animation; on a turntable it plays only if this is given [default: 24]
    #[arg(long, value_name = "N", value_parser = parse::number(1e-3..=1e6))]
    fps: Option<f64>,
    /// Go once around the scene in this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::FRAMES)))]
    pub turntable: Option<u32>,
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

impl FrameFlags {
    /// Nothing for a single picture.
    pub fn range(&self) -> Result<Option<RangeInclusive<u32>>> {
        let range = self.frames.clone().or(self.turntable.map(|frames| 0..=frames - 1));
        if range.is_none() && (self.fps.is_some() || self.skip_existing) {
            return Err(Error::usage("--fps and --skip-existing need --frames or --turntable"));
        }
        Ok(range)
    }

    /// The seconds that the animation has played by `frame`, if it plays.
    pub fn delay(&self, frame: u32) -> Option<f64> {
        self.fps.or(self.turntable.is_none().then_some(DEFAULT_FPS)).map(|fps| f64::from(frame) / fps)
    }
}
