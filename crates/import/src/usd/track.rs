//! The numbers of an attribute through time.

use glam::DQuat;
use louver_scene::error::Result;

use super::prim::{Prim, numbers};
use super::transform::rotation;

/// By time code, in order; at least one. They are fetched together, since openusd decodes them all for each query.
pub struct Track(Vec<(f64, Vec<f64>)>);

impl Track {
    pub fn read(prim: &Prim, name: &str) -> Result<Self> {
        let codes = prim.times([name])?;
        if codes.is_empty() {
            return Ok(Self(vec![(0.0, prim.numbers(name)?)]));
        }
        let stored = prim.check(prim.inner.attribute(name).time_samples())?.unwrap_or_default();
        // Value clips and layer offsets give other times than those that are stored.
        if stored.iter().map(|(code, _)| code).eq(&codes) {
            return Ok(Self(
                stored.iter().map(|(code, value)| (*code, numbers(value).unwrap_or_default())).collect(),
            ));
        }
        codes
            .into_iter()
            .map(|code| Ok((code, prim.numbers_at(name, code)?)))
            .collect::<Result<_>>()
            .map(Self)
    }

    /// Those at which any of the `tracks` has a sample. Empty if none changes.
    pub fn codes<'a>(tracks: impl IntoIterator<Item = &'a Self>) -> Vec<f64> {
        let samples = tracks.into_iter().filter(|track| track.0.len() > 1).flat_map(|track| &track.0);
        let mut all: Vec<_> = samples.map(|(code, _)| *code).collect();
        all.sort_unstable_by(f64::total_cmp);
        all.dedup();
        all
    }

    /// The samples on either side, and the share of the second. One that has another length is held instead.
    fn around(&self, code: f64) -> (&[f64], &[f64], f64) {
        let next = self.0.partition_point(|(own, _)| *own <= code);
        let ((start, from), (end, to)) =
            (&self.0[next.saturating_sub(1)], &self.0[next.min(self.0.len() - 1)]);
        if start < end && from.len() == to.len() {
            (from, to, (code - start) / (end - start))
        } else {
            (from, from, 0.0)
        }
    }

    pub fn at(&self, code: f64) -> Vec<f64> {
        let (from, to, share) = self.around(code);
        from.iter().zip(to).map(|(from, to)| from + (to - from) * share).collect()
    }

    pub fn rotations_at(&self, code: f64) -> Vec<DQuat> {
        let (from, to, share) = self.around(code);
        let pairs = from.as_chunks().0.iter().zip(to.as_chunks().0);
        pairs.map(|(from, to)| rotation(from).slerp(rotation(to), share)).collect()
    }
}
