//! A film in the making, to which samples can still be added.

use rayon::ThreadPool;
use rayon::prelude::*;

use super::{Aov, Aovs, Film, Shard};
use crate::error::Result;
use crate::storage::Storage;

/// The sums of the samples so far, for a shard's rows of a picture.
pub struct Accumulator {
    /// Of the whole picture.
    pub size: [u32; 2],
    pub shard: Shard,
    pub aovs: Aovs,
    pub sums: Storage<f32>,
    /// For each row. Its pixels hold the samples whose indices are below this, and below any [`Aov::Samples`].
    pub samples: Vec<u32>,
}

/// Rows of an accumulator, or of a caller's buffer. Sums mean nothing in a row with no samples.
pub struct Rows<'a> {
    pub sums: &'a mut [f32],
    pub samples: &'a mut [u32],
}

/// Whether a pixel whose [`Aov::Samples`] is `limit` is to have the sample of this index.
#[inline]
pub fn takes_sample(limit: f32, index: u32) -> bool {
    limit == 0.0 || limit > index as f32
}

impl Accumulator {
    pub fn new(size: [u32; 2], shard: Shard, aovs: Aovs) -> Result<Self> {
        let rows = shard.rows(size[1]) as usize;
        let sums = Storage::zeroed(rows * size[0] as usize * aovs.width())?;
        Ok(Self { size, shard, aovs, sums, samples: vec![0; rows] })
    }

    pub fn rows(&mut self) -> Rows<'_> {
        Rows { sums: &mut self.sums, samples: &mut self.samples }
    }

    /// The samples that every row has, unless there are no rows.
    pub fn least_samples(&self) -> Option<u32> {
        self.samples.iter().copied().min()
    }

    /// Its samples, added up over the rows.
    pub fn work(&self) -> u64 {
        self.samples.iter().copied().map(u64::from).sum()
    }

    /// Added up over the rows.
    pub fn samples_short_of(&self, spp: u32) -> u64 {
        self.samples.iter().map(|&samples| u64::from(spp.saturating_sub(samples))).sum()
    }

    /// Copies in the rows of `part`, a shard of this whole picture.
    pub fn insert(&mut self, part: &Self) {
        let length = self.size[0] as usize * self.aovs.width();
        for ((sums, &samples), own) in part.sums.chunks(length).zip(&part.samples).zip(0..) {
            let row = part.shard.row(own) as usize;
            self.sums[row * length..][..length].copy_from_slice(sums);
            self.samples[row] = samples;
        }
    }

    pub fn copy(&self) -> Result<Self> {
        let mut copy = Self::new(self.size, self.shard, self.aovs)?;
        copy.sums.copy_from_slice(&self.sums);
        copy.samples.copy_from_slice(&self.samples);
        Ok(copy)
    }

    pub fn into_film(mut self, pool: &ThreadPool) -> Film {
        let aovs = self.aovs;
        self.rows().average(aovs, pool);
        Film { size: [self.size[0], self.samples.len() as u32], aovs, values: self.sums }
    }
}

impl Rows<'_> {
    /// In floats.
    pub fn row_length(&self) -> usize {
        (self.sums.len() / self.samples.len().max(1)).max(1)
    }

    /// Turns the sums into means.
    pub fn average(self, aovs: Aovs, pool: &ThreadPool) {
        /// Fewer floats are divided sooner than a large pool wakes.
        const WORTH_SHARING: usize = 1 << 21;
        let (length, pixel) = (self.row_length(), aovs.width());
        let means = aovs.iter().find(|(aov, _)| !aov.is_mean()).map_or(pixel, |(_, first)| first);
        let limit = aovs.offset(Aov::Samples);
        let divide = |sums: &mut [f32], samples: f32| sums.iter_mut().for_each(|sum| *sum /= samples);
        let average = |(row, &samples): (&mut [f32], &u32)| match (samples, limit) {
            (0, _) | (1, None) => {}
            (_, None) if means == pixel => divide(row, samples as f32),
            (_, None) => {
                row.chunks_exact_mut(pixel).for_each(|pixel| divide(&mut pixel[..means], samples as f32))
            }
            (_, Some(limit)) => row.chunks_exact_mut(pixel).for_each(|pixel| {
                let own = if takes_sample(pixel[limit], samples) { samples as f32 } else { pixel[limit] };
                divide(&mut pixel[..means], own);
                pixel[limit] = own;
            }),
        };
        if self.sums.len() < WORTH_SHARING {
            return self.sums.chunks_mut(length).zip(&*self.samples).for_each(average);
        }
        pool.install(|| {
            self.sums.par_chunks_mut(length).zip(&*self.samples).with_min_len(16).for_each(average)
        });
    }
}
