//! MP4, through a pipe to the user's ffmpeg.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempPath;

use crate::error::{Error, ErrorKind, Result};
use crate::files;
use crate::picture::{Rgba, over_white};

const PROGRAM: &str = "ffmpeg";
/// What browsers and phones play. ffmpeg picks H.264 if it has that, and each encoder takes one of the two qualities.
const ENCODING: &str = "-vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 \
    -color_trc iec61966-2-1 -crf 17 -q:v 2 -movflags +faststart -f mp4 -y";

pub struct Ffmpeg {
    process: Child,
    /// It must seek in its output.
    output: TempPath,
    messages: File,
}

pub fn check(path: &Path) -> Result<()> {
    let ran = Command::new(PROGRAM).arg("-version").stdin(Stdio::null()).output();
    ran.map(drop).map_err(|cause| {
        let advice = "install it, or write a .gif or an .apng";
        let path = path.display();
        Error::new(
            ErrorKind::Device,
            format_args!("{path}: an MP4 needs {PROGRAM}, which cannot be run ({cause}); {advice}"),
        )
    })
}

/// Halved chroma needs even sides, so an odd one repeats its last pixels.
fn padded(size: [u32; 2]) -> [u32; 2] {
    size.map(|side| side.next_multiple_of(2))
}

impl Ffmpeg {
    pub fn start(path: &Path, size: [u32; 2], fps: f64) -> io::Result<Self> {
        let output = files::temporary_beside(&std::path::absolute(path)?)?.into_temp_path();
        let ([width, height], messages) = (padded(size), tempfile::tempfile()?);
        let input = format!("-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i -");
        let mut command = Command::new(PROGRAM);
        command.args(input.split(' ')).args(ENCODING.split(' ')).arg(OsString::from(&*output));
        // So that Ctrl-C leaves it to finish the frames that it has.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let process =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(messages.try_clone()?).spawn()?;
        Ok(Self { process, output, messages })
    }

    pub fn add(&mut self, frame: &Rgba) -> io::Result<()> {
        let ([width, height], [across, down]) = (frame.size, padded(frame.size));
        let pixel = |x: u32, y: u32| {
            let [r, g, b, alpha] = frame.pixels[(y.min(height - 1) * width + x.min(width - 1)) as usize];
            [r, g, b].map(|level| over_white(level, f32::from(alpha) / 255.0))
        };
        let pixels: Vec<_> = (0..down).flat_map(|y| (0..across).map(move |x| pixel(x, y))).collect();
        let written =
            self.process.stdin.as_mut().map_or(Ok(()), |pipe| pipe.write_all(pixels.as_flattened()));
        written.or_else(|cause| self.wait().and(Err(cause)))
    }

    pub fn finish(mut self, out: &mut impl Write) -> io::Result<()> {
        self.wait()?;
        io::copy(&mut File::open(&self.output)?, out).map(drop)
    }

    /// Its failure has what it said first.
    fn wait(&mut self) -> io::Result<()> {
        let (status, mut messages) = (self.process.wait()?, Vec::new());
        if status.success() {
            return Ok(());
        }
        self.messages.rewind()?;
        (&self.messages).take(400).read_to_end(&mut messages)?;
        Err(io::Error::other(format!(
            "{PROGRAM} failed ({status}): {}",
            String::from_utf8_lossy(&messages).trim()
        )))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
