//! Adds the samples of a tile to the sums of its pixels.

use louver_kernel::simd::Column;
use louver_kernel::tile::Tile;

/// The most samples of one pixel that lie side by side in a batch. They are the most coherent of rays.
pub const ADJACENT_SAMPLES: u32 = 16;

/// A film from a tile's first pixel on. The lengths are in floats.
pub struct Sums<'a> {
    pub values: &'a mut [f32],
    pub pixel: usize,
    pub row_length: usize,
}

impl Sums<'_> {
    pub fn skip(&mut self, float: usize) -> Sums<'_> {
        Sums { values: &mut self.values[float..], ..*self }
    }

    /// Adds each of `columns` to one float of the pixels.
    pub fn add<const N: usize>(self, tile: Tile, columns: [&Column; N]) {
        match tile.samples {
            1 => self.add_runs::<1, N>(tile, columns),
            2 => self.add_runs::<2, N>(tile, columns),
            4 => self.add_runs::<4, N>(tile, columns),
            8 => self.add_runs::<8, N>(tile, columns),
            _ => self.add_runs::<{ ADJACENT_SAMPLES as usize }, N>(tile, columns),
        }
    }

    fn add_runs<const SAMPLES: usize, const N: usize>(self, tile: Tile, columns: [&Column; N]) {
        let channels = columns.map(|channel| channel.values().as_chunks::<SAMPLES>().0);
        for row in 0..tile.height as usize {
            for column in 0..tile.width as usize {
                let pixel = &mut self.values[row * self.row_length + column * self.pixel..][..N];
                for (sum, runs) in pixel.iter_mut().zip(channels) {
                    // One by one, in the order of their indices, however they were batched.
                    *sum = runs[column * tile.height as usize + row]
                        .iter()
                        .fold(*sum, |sum, sample| sum + sample);
                }
            }
        }
    }
}
