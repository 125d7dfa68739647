//! Histograms. Each thread counts into its own, and integer sums merge alike in any order.

use std::ops::Range;

use bytemuck::Zeroable;
use louver_kernel::simd::{BATCH, Column, Lanes, Simd, WithLanes};
use rayon::prelude::*;

use super::image::{Image, LUMINANCE, straight_color};
use super::lanes::in_lanes;

const PIXELS_IN_A_TASK: usize = 1 << 16;

/// How many pixels of an 8-bit picture have each level of red, green and blue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LevelHistogram(pub [[u64; 256]; 3]);

impl LevelHistogram {
    /// Runs on the current pool.
    pub fn of(levels: &[u8]) -> Self {
        let (tasks, empty) = (levels.as_chunks().0.par_chunks(PIXELS_IN_A_TASK), || Self([[0; 256]; 3]));
        tasks.fold(empty, Self::count).reduce(empty, |mut all, part| {
            add_all(all.0.as_flattened_mut(), part.0.as_flattened());
            all
        })
    }

    fn count(mut self, pixels: &[[u8; 3]]) -> Self {
        // Neighbours are often equal. With a table each, one need not wait for the other's store.
        const TABLES: usize = 4;
        // The padding keeps equal levels from being 4 KiB apart, which the processor takes for one address.
        let mut tables = [[[0u32; 256 + 8]; 3]; TABLES];
        let (groups, rest) = pixels.as_chunks::<TABLES>();
        for group in groups {
            // Three loads in place of twelve.
            let words = bytemuck::cast::<_, [u32; 3]>(*group).map(u32::from_le);
            for (index, bins) in tables.as_flattened_mut().iter_mut().enumerate() {
                bins[usize::from((words[index / 4] >> (index % 4 * 8)) as u8)] += 1;
            }
        }
        for pixel in rest {
            tables[0].iter_mut().zip(pixel).for_each(|(bins, &level)| bins[usize::from(level)] += 1);
        }
        for table in &tables {
            self.0.iter_mut().zip(table).for_each(|(all, part)| add_all(all, part));
        }
        self
    }

    /// The share of the pixels that the most clipped channel has at its top level.
    pub fn share_at_top(&self) -> f64 {
        let at_top = self.0.iter().map(|bins| bins[255]).max().unwrap_or(0);
        at_top as f64 / self.0[0].iter().sum::<u64>() as f64
    }
}

fn add_all(all: &mut [u64], part: &[impl Copy + Into<u64>]) {
    all.iter_mut().zip(part).for_each(|(all, &part)| *all += part.into());
}

/// The logarithms of the luminances of a linear picture, without its black and transparent pixels.
///
/// The bins are counted down from the brightest pixel, so that scaling the picture moves no pixel to another.
#[derive(Clone, Debug, PartialEq)]
pub struct LuminanceHistogram {
    /// The upper end of the first bin, in stops from a luminance of 1.
    pub top: f64,
    pub counts: Vec<u64>,
    /// The sum of how far below `top` each bin's pixels are, in steps.
    depths: Vec<u64>,
}

impl LuminanceHistogram {
    pub const BINS_IN_A_STOP: usize = 8;
    /// What is darker still counts as black.
    const STOPS: usize = 48;
    const STEPS_IN_A_STOP: usize = 1 << 16;

    /// Runs on the current pool.
    pub fn of(simd: Simd, image: Image) -> Self {
        match image.channels {
            4 => Self::of_pixels::<4>(simd, image.values.as_chunks().0),
            _ => Self::of_pixels::<3>(simd, image.values.as_chunks().0),
        }
    }

    fn of_pixels<const N: usize>(simd: Simd, pixels: &[[f32; N]]) -> Self {
        let brightest = (pixels.par_chunks(PIXELS_IN_A_TASK))
            .map(|pixels| pixels.iter().map(|pixel| luminance(pixel).to_bits()).max().unwrap_or(0))
            .max()
            .map_or(0.0, f32::from_bits)
            .max(f32::MIN_POSITIVE);
        let (top, bins) = (f64::from(brightest).log2(), Self::STOPS * Self::BINS_IN_A_STOP);
        let empty = || Self { top, counts: vec![0; bins], depths: vec![0; bins] };
        let count = |mut part: Self, pixels: &[[f32; N]]| {
            let mut column = Column::zeroed();
            for batch in pixels.chunks(BATCH) {
                batch.iter().enumerate().for_each(|(at, pixel)| column.set(at, luminance(pixel)));
                in_lanes(simd, StepsBelow { brightest, column: &mut column });
                for &steps in &column.values()[..batch.len()] {
                    let bin = steps as u32 as usize / (Self::STEPS_IN_A_STOP / Self::BINS_IN_A_STOP);
                    if bin < bins {
                        part.counts[bin] += 1;
                        part.depths[bin] += u64::from(steps as u32);
                    }
                }
            }
            part
        };
        pixels.par_chunks(PIXELS_IN_A_TASK).fold(empty, count).reduce(empty, |mut all, part| {
            add_all(&mut all.counts, &part.counts);
            add_all(&mut all.depths, &part.depths);
            all
        })
    }

    /// The mean in stops and the count of each bin that has pixels, from the darkest up.
    pub fn bins(&self) -> impl Iterator<Item = (f64, u64)> {
        self.depths.iter().zip(&self.counts).rev().filter(|&(_, &count)| count > 0).map(|(&depth, &count)| {
            (self.top - depth as f64 / count as f64 / Self::STEPS_IN_A_STOP as f64, count)
        })
    }

    /// The mean, in stops, of the pixels between two quantiles. A black picture has none.
    pub fn mean(&self, quantiles: Range<f64>) -> Option<f64> {
        let total = self.counts.iter().sum::<u64>() as f64;
        let (first, last) = (quantiles.start * total, quantiles.end * total);
        let (mut darker, mut sum) = (0.0, 0.0);
        for (stops, count) in self.bins() {
            sum += stops * ((darker + count as f64).min(last) - darker.max(first)).max(0.0);
            darker += count as f64;
        }
        (total > 0.0).then(|| sum / (last - first))
    }
}

/// Finite and not negative, so that its bits sort as it does.
#[inline(always)]
fn luminance(pixel: &[f32]) -> f32 {
    let [red, green, blue] = straight_color(pixel);
    let luminance = red * LUMINANCE[0] + green * LUMINANCE[1] + blue * LUMINANCE[2];
    if luminance > 0.0 && luminance < f32::INFINITY { luminance } else { 0.0 }
}

/// Turns luminances into steps below the brightest.
struct StepsBelow<'a> {
    brightest: f32,
    column: &'a mut Column,
}

impl WithLanes for StepsBelow<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        for at in (0..BATCH).step_by(L::WIDTH) {
            let stops = (self.column.load(lanes, at) / self.brightest).max(f32::MIN_POSITIVE).log2();
            self.column.store(at, stops * -(LuminanceHistogram::STEPS_IN_A_STOP as f32));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
    }

    #[test]
    fn levels_equal_a_serial_count_on_any_number_of_threads() {
        let mut random = fastrand::Rng::with_seed(3);
        for pixels in [1, 7, 300_003] {
            let levels: Vec<u8> = (0..3 * pixels).map(|_| random.u8(..).saturating_add(9)).collect();
            let mut serial = [[0; 256]; 3];
            levels.iter().enumerate().for_each(|(at, &level)| serial[at % 3][usize::from(level)] += 1);
            for threads in [1, 2, 3, 7] {
                assert_eq!(on_threads(threads, || LevelHistogram::of(&levels)).0, serial);
            }
        }
    }

    #[test]
    fn luminances_equal_a_serial_count_on_any_number_of_threads() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut serial = vec![0; 384];
        let mut values = vec![[32.0; 3], [0.0; 3], [f32::NAN; 3], [-1.0; 3], [f32::INFINITY; 3], [1e-20; 3]];
        serial[0] += 1;
        for _ in 0..200_000 {
            let bin = random.usize(..384);
            values.push([(5.0 - (bin as f32 + 0.01 + 0.98 * random.f32()) / 8.0).exp2(); 3]);
            serial[bin] += 1;
        }
        let image = Image { size: [values.len(), 1], channels: 3, values: values.as_flattened() };
        for simd in Simd::available() {
            let [one, five] =
                [1, 5].map(|threads| on_threads(threads, || LuminanceHistogram::of(simd, image)));
            assert_eq!(one.counts, serial);
            assert_eq!(one, five);
            assert!((one.mean(0.5..1.0).unwrap() - (5.0 - 12.0)).abs() < 0.1);
        }
    }
}
