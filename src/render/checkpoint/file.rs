//! The bytes of a checkpoint. docs/long-jobs.md describes them.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use louver_scene::error::{Error, Result};
use louver_scene::files;
use louver_scene::film::{Accumulator, Aov, Aovs, Shard};
use louver_scene::scene::{Settings, limits};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::{About, Checkpoint};

const MAGIC: [u8; 8] = *b"LOUVERCK";
const VERSION: u32 = 1;
/// The magic, the version and the length of the header.
const LEAD_BYTES: u64 = 16;
const LONGEST_HEADER: u32 = 64 << 20;

const _: () = assert!(cfg!(target_endian = "little"), "sums are stored as they lie in memory");

#[derive(Serialize, Deserialize)]
struct Header {
    size: [u32; 2],
    shard: Shard,
    #[serde(rename = "layers")]
    aovs: Vec<Aov>,
    #[serde(flatten)]
    about: About,
}

impl Header {
    fn check(&self) -> std::result::Result<(), String> {
        Settings::check_size(self.size)?;
        Shard::new(self.shard.index.into(), self.shard.count.into())?;
        self.about.display.check()?;
        let has_aovs = self.about.aovs.iter().all(|aov| self.aovs.contains(aov));
        match (1..=limits::SAMPLES).contains(&self.about.spp) && has_aovs {
            true => Ok(()),
            false => Err("its samples or its AOVs are impossible".into()),
        }
    }
}

/// The one that is stored in the file, which tells one save from another.
pub fn checksum(path: &Path) -> Option<u64> {
    let ((mut file, _), mut stored) = (files::open(path).ok()?, [0; 8]);
    file.seek(SeekFrom::End(-8)).and_then(|_| file.read_exact(&mut stored)).ok()?;
    Some(u64::from_le_bytes(stored))
}

/// Whether the file at `path` starts as a checkpoint or a part does.
pub fn is_checkpoint(path: &Path) -> bool {
    files::head(path, MAGIC.len() as u64).is_ok_and(|head| head == MAGIC)
}

impl Checkpoint {
    /// Returns its checksum, unless `may_replace` has refused. It is on the disk, and not only in the system's cache,
    /// before it replaces an earlier one.
    pub(super) fn write(
        path: &Path,
        about: &About,
        accumulator: &Accumulator,
        may_replace: impl FnOnce() -> Result<bool>,
    ) -> Result<Option<u64>> {
        let Accumulator { size, shard, aovs, ref sums, ref samples } = *accumulator;
        let (aovs, mut checksum) = (aovs.iter().map(|(aov, _)| aov).collect(), Xxh3Default::new());
        let fill = |out: &mut io::BufWriter<&std::fs::File>| {
            let header = serde_json::to_vec(&Header { size, shard, aovs, about: about.clone() })?;
            let numbers = [VERSION, header.len() as u32];
            let cast = bytemuck::cast_slice::<u32, u8>;
            for bytes in [&MAGIC, cast(&numbers), &header, cast(samples), bytemuck::cast_slice(sums)] {
                checksum.update(bytes);
                out.write_all(bytes)?;
            }
            out.write_all(&checksum.digest().to_le_bytes())
        };
        Ok(files::write_durably_if(path, fill, may_replace)?.then(|| checksum.digest()))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let (mut source, length) = files::open(path)?;
        let damaged =
            |cause: &dyn std::fmt::Display| Error::input(path, format_args!("the file is damaged: {cause}"));
        let mut checksum = Xxh3Default::new();
        let mut fill = |bytes: &mut [u8]| {
            source.read_exact(bytes).map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => damaged(&"it ends early"),
                _ => Error::input(path, format_args!("cannot read the file: {cause}")),
            })?;
            let before = checksum.digest();
            checksum.update(bytes);
            Ok::<_, Error>(before)
        };

        let (mut magic, mut numbers) = ([0; MAGIC.len()], [0u32; 2]);
        if length < LEAD_BYTES || fill(&mut magic).map(|_| magic)? != MAGIC {
            return Err(Error::input(path, "this is not a checkpoint or a part that louver wrote"));
        }
        fill(bytemuck::cast_slice_mut(&mut numbers))?;
        let [version, header_bytes] = numbers;
        if version != VERSION {
            let cause =
                format_args!("its format is version {version}, and this louver reads version {VERSION}");
            return Err(Error::input(path, cause));
        }
        if header_bytes > LONGEST_HEADER {
            return Err(damaged(&format_args!(
                "its header is past the limit of {} MiB",
                LONGEST_HEADER >> 20
            )));
        }
        if u64::from(header_bytes) > length - LEAD_BYTES {
            return Err(damaged(&format_args!("it cannot hold a header of {header_bytes} bytes")));
        }
        let mut header = vec![0; header_bytes as usize];
        fill(&mut header)?;
        let header: Header = serde_json::from_slice(&header)
            .map_err(|cause| damaged(&format_args!("in its header: {cause}")))?;
        header.check().map_err(|cause| damaged(&cause))?;

        let Header { size, shard, aovs, about } = header;
        let aovs = aovs.into_iter().fold(Aovs::default(), Aovs::with);
        let row_bytes = 4 + 4 * u64::from(size[0]) * aovs.width() as u64;
        let expected = LEAD_BYTES + u64::from(header_bytes) + u64::from(shard.rows(size[1])) * row_bytes + 8;
        if length != expected {
            return Err(damaged(&format_args!("it has {length} bytes, and its header calls for {expected}")));
        }
        let (mut accumulator, mut stored) = (Accumulator::new(size, shard, aovs)?, [0; 8]);
        fill(bytemuck::cast_slice_mut(&mut accumulator.samples))?;
        fill(bytemuck::cast_slice_mut(&mut accumulator.sums))?;
        if fill(&mut stored)? != u64::from_le_bytes(stored) {
            return Err(damaged(&"its checksum is wrong"));
        }
        if accumulator.samples.iter().any(|&samples| samples > about.spp) {
            return Err(damaged(&"a row has more samples than were asked for"));
        }
        Ok(Self { about, accumulator })
    }
}
