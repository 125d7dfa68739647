//! The bytes of a model's file, from a disk or from the caller. A large file is read by all threads, onto huge pages.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use louver_scene::error::{Error, Result};
use louver_scene::files::{self, FileId};
use louver_scene::picture::{Encoded, Texture};
use louver_scene::scene::limits;
use louver_scene::storage::Storage;
use rayon::prelude::*;

/// A huge page, so that no two threads wait for the same one.
const PART: usize = 2 << 20;
const HEAD: u64 = 1 << 16;

/// A file that a resolver has found.
#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// If it is on no disk.
    pub bytes: Option<Arc<Vec<u8>>>,
}

pub enum Contents {
    Plain(Vec<u8>),
    Shared(Arc<Vec<u8>>),
    OnHugePages(Storage<u8>),
}

impl Input {
    pub fn id(&self) -> FileId {
        if self.bytes.is_some() { FileId::Place(self.path.clone()) } else { FileId::of(&self.path) }
    }

    pub fn picture(&self) -> Encoded<'_> {
        self.bytes.as_ref().map_or(Encoded::File(&self.path), |bytes| Encoded::Named(&self.path, bytes))
    }

    pub fn read_environment_map(&self) -> Result<Texture> {
        self.picture().decode_environment_map().map_err(|cause| cause.of(&self.path))
    }

    pub fn read(&self) -> Result<Contents> {
        let path = &self.path;
        if let Some(bytes) = &self.bytes {
            return Ok(Contents::Shared(bytes.clone()));
        }
        let len = path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        let Some(len) = len.filter(|&len| len > PART as u64) else {
            return files::read(path).map(Contents::Plain);
        };
        let mut bytes = Storage::zeroed(len as usize)
            .map_err(|error| Error::input(path, &error).of_kind(error.kind()))?;
        let read_part = |(i, part): (usize, &mut [u8])| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start((i * PART) as u64))?;
            file.read_exact(part)
        };
        bytes
            .par_chunks_mut(PART)
            .enumerate()
            .try_for_each(read_part)
            .map_err(|cause| files::cannot_read(path, cause))?;
        Ok(Contents::OnHugePages(bytes))
    }

    /// A large file is read only if `may_start` takes its first bytes for those of a file of this `kind`. The parser
    /// has more to say about a small one.
    pub fn read_if(&self, may_start: impl Fn(&[u8]) -> bool, kind: &str) -> Result<Contents> {
        let path = &self.path;
        if self.bytes.is_none() && files::open(path)?.1 > PART as u64 && !may_start(&files::head(path, HEAD)?)
        {
            return Err(Error::input(path, format_args!("this is not a {kind} file")));
        }
        self.read()
    }

    /// The content of a file, unpacked if it is gzipped. The rest is as for [`Self::read_if`].
    pub fn read_unpacked(&self, may_start: fn(&[u8]) -> bool, kind: &str) -> Result<Contents> {
        let path = &self.path;
        let is_gzip = |head: &[u8]| head.starts_with(&[0x1f, 0x8b]);
        let bytes = self.read_if(|head| is_gzip(head) || may_start(head), kind)?;
        if !is_gzip(&bytes) {
            return Ok(bytes);
        }
        let (mut unpacked, limit) =
            (Vec::new(), limits::UNPACKED_BYTES.max(limits::UNPACKED_RATIO * bytes.len()));
        match flate2::bufread::MultiGzDecoder::new(&bytes[..])
            .take(limit as u64 + 1)
            .read_to_end(&mut unpacked)
        {
            Ok(len) if len <= limit => Ok(Contents::Plain(unpacked)),
            Ok(_) => Err(Error::input(path, unpack_limit())),
            Err(cause) => {
                let fault =
                    if cause.kind() == std::io::ErrorKind::UnexpectedEof { "truncated" } else { "damaged" };
                Err(Error::input(path, format_args!("the gzip data is {fault}: {cause}")))
            }
        }
    }

    pub fn read_text(&self) -> Result<Contents> {
        self.read_if(may_be_text, "text")
    }
}

pub fn unpack_limit() -> String {
    let (least, ratio) = (limits::UNPACKED_BYTES, limits::UNPACKED_RATIO);
    format!("it unpacks past the limit of {least} bytes or {ratio} times its size")
}

/// Random bytes are one part in ten control characters, and exporters leave a few in comments.
pub fn may_be_text(head: &[u8]) -> bool {
    let controls = head.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    encoding_rs::Encoding::for_bom(head).is_some() || controls.count() < head.len() / 20
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Shared(bytes) => bytes,
            Self::OnHugePages(bytes) => bytes,
        }
    }
}
