//! The camera rays of one batch, and the sums that their samples go to.

use super::camera::{self, Lens};
use super::launch::{Frame, frame};
use super::ray::{ENDLESS, OFF, Rays};
use super::sampler::{self, Dice, purpose};
use super::{in_lanes, tally};
use crate::simd::{Column, Float, Lanes, Uint};
use crate::stats::Stage;

/// The most samples of one pixel that lie side by side in a batch. They are the most coherent of rays.
pub const ADJACENT_SAMPLES: u32 = 16;

/// Some samples of some pixels, column by column. Both `height` and `samples` are powers of two.
#[derive(Clone, Copy)]
pub struct Tile {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
    pub first_sample: u32,
    pub samples: u32,
}

/// A film from a tile's first pixel on. The lengths are in floats.
pub struct Sums<'a> {
    pub values: &'a mut [f32],
    pub pixel: usize,
    pub row_length: usize,
}

impl Sums<'_> {
    pub fn from(&mut self, float: usize) -> Sums<'_> {
        Sums { values: &mut self.values[float..], ..*self }
    }
}

impl Tile {
    /// The column, the row and the sample of the rays from `at` on.
    #[inline(always)]
    pub fn locate<L: Lanes>(self, lanes: L, at: usize) -> [Uint<L>; 3] {
        let index = Uint::lane_indices(lanes) + at as u32;
        let (pixel, sample) =
            (index >> self.samples.ilog2(), (index & (self.samples - 1)) + self.first_sample);
        [(pixel >> self.height.ilog2()) + self.x, (pixel & (self.height - 1)) + self.y, sample]
    }

    /// A frame whose one ray a pixel goes through the centres of the pixel and the lens.
    pub fn centred(frame: &Frame) -> Frame {
        Frame { spp: 1, flags: frame::GRID, lens: Lens { aperture: 0.0, ..frame.lens }, ..*frame }
    }

    #[inline(never)]
    pub fn aim<L: Lanes>(self, lanes: L, frame: &Frame, rays: &mut Rays) {
        in_lanes!(lanes, {
            let count = self.width * self.height * self.samples;
            let grid_side = frame.spp.isqrt() as f32;
            rays.count = count as usize;
            tally::start_batch::<L>(rays);
            for at in rays.packets::<L>() {
                let [x, y, sample] = self.locate(lanes, at);
                let mut within: [Float<L>; 2] = if frame.flags & frame::GRID != 0 {
                    sampler::grid(sample, grid_side)
                } else {
                    sampler::sobol(sample, sampler::pixel_key(x, y, frame.seed))
                };
                if frame.flags & frame::GAUSSIAN != 0 {
                    within = camera::gaussian(within);
                }
                let ray = frame.lens.ray(x.signed_to_float(), y.signed_to_float(), within);
                let used = (Uint::lane_indices(lanes) + at as u32).signed_lt(count);
                rays.store(at, ray, used.select(ENDLESS, OFF));
                tally::step(Stage::CameraRays, at, used);
            }
            // Two short loops overlap better than a long one.
            if frame.lens.orthographic == 0 {
                for at in rays.packets::<L>() {
                    rays.direction.store(at, rays.direction.load(lanes, at).normalize());
                }
            }
            if frame.lens.aperture > 0.0 {
                for at in rays.packets::<L>() {
                    let [x, y, sample] = self.locate(lanes, at);
                    let dice = Dice::new(sample, sampler::pixel_key(x, y, frame.seed));
                    let ray = frame.lens.defocus(rays.load(lanes, at), dice.pair(0, purpose::LENS));
                    rays.store(at, ray, rays.reach.load(lanes, at));
                }
            }
        });
    }

    /// Adds each of `columns` to one float of the pixels.
    pub fn add_samples<const N: usize>(self, columns: [&Column; N], sums: Sums) {
        match self.samples {
            1 => self.add_runs::<1, N>(columns, sums),
            2 => self.add_runs::<2, N>(columns, sums),
            4 => self.add_runs::<4, N>(columns, sums),
            8 => self.add_runs::<8, N>(columns, sums),
            _ => self.add_runs::<{ ADJACENT_SAMPLES as usize }, N>(columns, sums),
        }
    }

    fn add_runs<const SAMPLES: usize, const N: usize>(self, columns: [&Column; N], sums: Sums) {
        let channels = columns.map(|channel| channel.values().as_chunks::<SAMPLES>().0);
        for row in 0..self.height as usize {
            for column in 0..self.width as usize {
                let pixel = &mut sums.values[row * sums.row_length + column * sums.pixel..][..N];
                for (sum, runs) in pixel.iter_mut().zip(channels) {
                    // One by one, in the order of their indices, however they were batched.
                    *sum = runs[column * self.height as usize + row]
                        .iter()
                        .fold(*sum, |sum, sample| sum + sample);
                }
            }
        }
    }
}
