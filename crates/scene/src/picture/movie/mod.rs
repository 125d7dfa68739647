//! A sequence of pictures in one file.

mod ffmpeg;
mod gif;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use self::ffmpeg::Ffmpeg;
use super::Rgba;
use crate::error::{Error, Result};
use crate::files;

/// A GIF, an APNG or an MP4 in the making. The first two loop. The file appears whole, when it is finished.
pub struct Movie {
    path: PathBuf,
    fps: f64,
    /// That of the first frame.
    size: Option<[u32; 2]>,
    frames: u32,
    sink: Sink,
}

enum Sink {
    /// A palette and a count of frames come first in these formats, so the frames wait in a nameless file.
    Spool(File),
    Pipe(Option<Ffmpeg>),
}

/// Frames that have waited.
struct Spool<'a> {
    file: &'a File,
    size: [u32; 2],
    frames: u32,
}

impl Spool<'_> {
    fn frame(&mut self, index: u32) -> io::Result<Vec<[u8; 4]>> {
        let mut pixels = vec![[0; 4]; self.size[0] as usize * self.size[1] as usize];
        self.file.seek(io::SeekFrom::Start(u64::from(index) * 4 * pixels.len() as u64))?;
        self.file.read_exact(pixels.as_flattened_mut()).map(|()| pixels)
    }
}

impl Movie {
    /// Whether `path` ends in `.gif`, `.apng` or `.mp4`.
    pub fn is_named_by(path: &Path) -> bool {
        matches!(files::extension(path).as_str(), "gif" | "apng" | "mp4")
    }

    /// Fails if its encoder is missing. An MP4 needs the program `ffmpeg`.
    pub fn check(path: &Path) -> Result<()> {
        match files::extension(path).as_str() {
            "mp4" => ffmpeg::check(path),
            _ if Self::is_named_by(path) => Ok(()),
            _ => Err(Error::usage(format_args!(
                "{}: the name of a movie must end in .gif, .apng or .mp4",
                path.display()
            ))),
        }
    }

    /// With `fps` frames in a second. It makes the folder.
    pub fn new(path: &Path, fps: f64) -> Result<Self> {
        if !(1e-3..=1e6).contains(&fps) {
            return Err(Error::usage(format_args!(
                "{fps} frames a second is outside the limit of 0.001 to 1000000"
            )));
        }
        Self::check(path).and_then(|()| files::check_writable(path))?;
        let sink = match files::extension(path).as_str() {
            "mp4" => Sink::Pipe(None),
            _ => Sink::Spool(
                tempfile::tempfile_in(files::folder_of(path)).map_err(|cause| Error::output(path, cause))?,
            ),
        };
        Ok(Self { path: path.to_owned(), fps, size: None, frames: 0, sink })
    }

    /// Where it goes.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Those that were added.
    pub fn frames(&self) -> u32 {
        self.frames
    }

    /// All must have one size.
    pub fn add(&mut self, frame: &Rgba) -> Result<()> {
        let (size @ [width, height], path) = (*self.size.get_or_insert(frame.size), self.path.display());
        if frame.size != size || frame.pixels.len() != width as usize * height as usize {
            return Err(Error::usage(format_args!(
                "{path}: frame {} is not {width}x{height}, as the first is",
                self.frames
            )));
        }
        let added = match &mut self.sink {
            Sink::Spool(file) => file.write_all(frame.pixels.as_flattened()),
            Sink::Pipe(Some(ffmpeg)) => ffmpeg.add(frame),
            Sink::Pipe(place) => {
                Ffmpeg::start(&self.path, size, self.fps).and_then(|own| place.insert(own).add(frame))
            }
        };
        added.map(|()| self.frames += 1).map_err(|cause| Error::output(&self.path, cause))
    }

    /// Writes the file.
    pub fn finish(self) -> Result<()> {
        let Self { path, fps, size, frames, sink } = self;
        match (sink, size) {
            (Sink::Spool(file), Some(size)) => files::write(&path, |out| {
                let write = if files::extension(&path) == "gif" { gif::write } else { write_apng };
                write(out, Spool { file: &file, size, frames }, fps)
            }),
            (Sink::Pipe(Some(ffmpeg)), _) => files::write(&path, |out| ffmpeg.finish(out)),
            _ => Err(Error::usage(format_args!("{}: a movie needs a frame", path.display()))),
        }
    }
}

fn write_apng(out: &mut dyn Write, mut spool: Spool, fps: f64) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, spool.size[0], spool.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_animated(spool.frames, 0)?;
    // The delay is a fraction of two 16-bit numbers.
    let numerator = (f64::from(u16::MAX) / fps).clamp(1.0, 1000.0).floor();
    encoder.set_frame_delay(numerator as u16, (numerator * fps).round().max(1.0) as u16)?;
    let mut writer = encoder.write_header()?;
    for index in 0..spool.frames {
        writer.write_image_data(spool.frame(index)?.as_flattened())?;
    }
    Ok(writer.finish()?)
}
