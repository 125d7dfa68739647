//! Little-endian values from a file.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use louver_scene::error::{Error, Result};
use louver_scene::files;

use crate::input::Input;

/// Its errors are causes.
pub type Checked<T = ()> = std::result::Result<T, String>;

pub trait Source: BufRead + Seek {}

impl<T: BufRead + Seek> Source for T {}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub struct Stream {
    pub source: Box<dyn Source>,
    pub len: u64,
}

pub fn cause(error: io::Error) -> String {
    match error.kind() {
        ErrorKind::UnexpectedEof => "it ends early: is the file truncated?".into(),
        _ => format!("it is damaged: {error}"),
    }
}

/// The `N` bytes from `at` on.
pub fn part<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[at + index])
}

impl Stream {
    pub fn open(input: &Input) -> Result<Self> {
        Ok(match &input.bytes {
            Some(bytes) => {
                Self { source: Box::new(Cursor::new(Shared(bytes.clone()))), len: bytes.len() as u64 }
            }
            None => {
                let (file, len) = files::open(&input.path)?;
                Self { source: Box::new(BufReader::with_capacity(1 << 16, file)), len }
            }
        })
    }

    pub fn error(&mut self, path: &Path, cause: &str) -> Error {
        Error::input(path, format_args!("at byte {}: {cause}", self.position().unwrap_or(0).min(self.len)))
    }

    pub fn position(&mut self) -> Checked<u64> {
        self.source.stream_position().map_err(cause)
    }

    pub fn seek(&mut self, position: u64) -> Checked {
        self.source.seek(SeekFrom::Start(position.min(self.len))).map(drop).map_err(cause)
    }

    pub fn array<const N: usize>(&mut self) -> Checked<[u8; N]> {
        let mut bytes = [0; N];
        self.source.read_exact(&mut bytes).map(|()| bytes).map_err(cause)
    }

    pub fn word(&mut self) -> Checked<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn long(&mut self) -> Checked<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// It takes no more memory than the file has bytes.
    pub fn bytes(&mut self, count: u64) -> Checked<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count.min(1 << 18) as usize);
        self.source.by_ref().take(count).read_to_end(&mut bytes).map_err(cause)?;
        if bytes.len() as u64 == count { Ok(bytes) } else { Err(cause(ErrorKind::UnexpectedEof.into())) }
    }

    /// After its length.
    pub fn text(&mut self) -> Checked<String> {
        let count = self.word()?;
        Ok(String::from_utf8_lossy(&self.bytes(count.into())?).into())
    }
}
