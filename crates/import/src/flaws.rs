//! Bad lines and values in a whole file. Each costs its own part, and together they cost one warning.

use glam::DVec3;
use louver_scene::error::{Error, Result, Warnings};
use louver_scene::math::NONE;
use louver_scene::scene::{Mesh, limits};
use rayon::prelude::*;

use super::text::Words;

/// Finding the line of an error takes a pass over the file.
const MOST_UNREADABLE_LINES: usize = 100;

#[derive(Default)]
pub struct Flaws {
    first: Option<Error>,
    count: usize,
    unreadable_lines: usize,
}

impl Flaws {
    /// For a piece of a file that is read on several threads. Any flaw has it read again on one, in order.
    pub fn intolerant() -> Self {
        Self { unreadable_lines: MOST_UNREADABLE_LINES, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn add(&mut self, describe: impl FnOnce() -> Error) {
        self.first.get_or_insert_with(describe);
        self.count += 1;
    }

    /// Notes the failure of `read`, which has read from `line`. It fails too if the file has been cut off there,
    /// or is mostly of another kind.
    #[inline]
    pub fn catch<T>(&mut self, line: &Words, read: Result<T>) -> Result<Option<T>> {
        match read {
            Ok(value) => Ok(Some(value)),
            Err(error) if line.is_cut_off() => Err(error),
            Err(error) => self.add_unreadable(error).map(|()| None),
        }
    }

    pub fn add_unreadable(&mut self, error: Error) -> Result<()> {
        self.add(|| error);
        self.unreadable_lines += 1;
        match &self.first {
            Some(first) if self.unreadable_lines > MOST_UNREADABLE_LINES => Err(first.clone()),
            _ => Ok(()),
        }
    }

    pub fn append(&mut self, other: Self) {
        self.first = self.first.take().or(other.first);
        self.count += other.count;
    }

    /// Warns of them, unless they leave nothing of the file. `sound` counts its parts that can be used.
    pub fn report(self, sound: usize, warnings: &mut Warnings) -> Result<()> {
        let Some(first) = self.first else { return Ok(()) };
        if sound == 0 {
            return Err(first);
        }
        let more = if self.count > 1 { format!(", as are {} more", self.count - 1) } else { String::new() };
        warnings.add(format_args!("{}; that part is left out{more}", first.headline()));
        Ok(())
    }

    /// Collapses the faces with a corner that is not among `positions`, or is out of bounds. They lie one after
    /// another in `corners`, and have `sizes`.
    pub fn collapse_broken_faces<P: Copy + Into<DVec3> + Sync>(
        &mut self,
        error: impl Fn(String) -> Error,
        positions: &[P],
        corners: &mut [u32],
        sizes: impl Iterator<Item = usize>,
    ) {
        let is_wild = |position: &P| !limits::holds((*position).into());
        // A maximum is found in vector registers, and a search is not.
        let highest =
            corners.par_chunks(3 * Mesh::SHARE).map(|part| part.iter().fold(0, |a, &b| b.max(a))).max();
        if highest.is_none_or(|highest| (highest as usize) < positions.len())
            && !positions.par_iter().with_min_len(Mesh::SHARE).any(is_wild)
        {
            return;
        }
        let mut first = 0;
        for (face, size) in sizes.enumerate() {
            let own = &mut corners[first..first + size];
            first += size;
            let is_broken = |vertex: &&u32| positions.get(**vertex as usize).is_none_or(is_wild);
            let Some(&vertex) = own.iter().find(is_broken) else { continue };
            own.fill(0);
            self.add(|| {
                let cause = match positions.get(vertex as usize) {
                    Some(&position) => Mesh::out_of_bounds(vertex as usize, position.into()),
                    None if vertex == NONE => "an index is negative or not a whole number".into(),
                    None => format!("it refers to vertex {vertex}, but there are only {}", positions.len()),
                };
                error(format!("face {face}: {cause}"))
            });
        }
    }
}
