//! The bytes of a model's file. A large one is read by all threads, onto huge pages.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Deref;
use std::path::Path;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::files;
use crate::storage::Storage;

/// A huge page, so that no two threads wait for the same one.
const PART: usize = 2 << 20;

pub enum Contents {
    Plain(Vec<u8>),
    OnHugePages(Storage<u8>),
}

impl Contents {
    pub fn read(path: &Path) -> Result<Self> {
        let len = path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        let Some(len) = len.filter(|&len| len > PART as u64) else {
            return files::read(path).map(Self::Plain);
        };
        files::log::add(path);
        let read = || {
            let mut bytes = Storage::zeroed(len as usize).map_err(io::Error::other)?;
            bytes.par_chunks_mut(PART).enumerate().try_for_each(|(i, part)| {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start((i * PART) as u64))?;
                file.read_exact(part)
            })?;
            io::Result::Ok(Self::OnHugePages(bytes))
        };
        read().map_err(|cause| Error::input(path, format_args!("cannot read the file: {cause}")))
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::OnHugePages(bytes) => bytes,
        }
    }
}
