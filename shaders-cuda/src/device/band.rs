//! Adds some samples to every pixel of a band of rows.
//!
//! The threads are persistent (Aila and Laine 2009): a warp takes a task of 32 samples, traces them, and takes
//! another. A pixel's samples lie side by side in the warp, where they are the most coherent of rays.

use core::mem::offset_of;

use louver_kernel::math::NONE;
use louver_kernel::tile::Tile;

use super::warp::{self, lane};
use crate::layout::{Band, Counters, LAUNCH_CYCLES, STOPPED, WARP_SIZE};

/// The rays that one thread traced, besides camera rays.
#[derive(Default)]
pub struct RayCounts {
    pub bounce: u32,
    pub shadow: u32,
}

impl RayCounts {
    /// The whole warp must call it.
    #[inline(always)]
    pub fn add_to(&self, band: &Band) {
        let add = |offset: usize, count: u32| {
            let sum = warp::sum(count);
            if lane() == 0 && sum != 0 {
                warp::atomic_add_wide(band.counters.0 + offset as u64, sum);
            }
        };
        add(offset_of!(Counters, bounce_rays), self.bounce);
        add(offset_of!(Counters, shadow_rays), self.shadow);
    }
}

/// Whether a launch that began at `start` may take more tasks.
#[inline(always)]
pub fn is_in_time(start: u32) -> bool {
    warp::clock().wrapping_sub(start) < LAUNCH_CYCLES
}

/// One of the 32 samples of a task.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// In the band, which may lack it.
    column: u32,
    row: u32,
    sample: u32,
}

impl Band {
    /// `NONE` if the launch is not `in_time`, in which case the host launches again for the rest.
    #[inline(always)]
    pub fn next_task(&self, in_time: bool) -> u32 {
        let counter = self.counters.0 + offset_of!(Counters, next_task) as u64;
        warp::shuffle(if lane() == 0 && in_time { warp::atomic_add(counter, 1) } else { NONE }, 0)
    }

    /// Nothing if the tile of the task overhangs the band there.
    #[inline(always)]
    fn place(&self, task: u32, index: u32) -> Option<Place> {
        let (pixel, [x_bits, y_bits]) = (index >> self.sample_bits, self.tile_bits);
        let tiles_across = self.tiles_across.max(1);
        let place = Place {
            column: ((task % tiles_across) << x_bits) + (pixel & ((1 << x_bits) - 1)),
            row: ((task / tiles_across) << y_bits) + (pixel >> x_bits),
            sample: self.first_sample + (index & ((1 << self.sample_bits) - 1)),
        };
        (place.column < self.size[0] && place.row < self.size[1]).then_some(place)
    }

    /// Nor if its pixel has stopped.
    #[inline(always)]
    pub fn place_to_trace(&self, task: u32, index: u32) -> Option<Place> {
        let first_sum =
            |place: &Place| self.sums.get((place.row * self.size[0] + place.column) * self.channels);
        self.place(task, index)
            .filter(|place| self.first_sample == 0 || first_sum(place).to_bits() != STOPPED)
    }

    /// Of that one sample, in the frame.
    #[inline(always)]
    pub fn tile(&self, place: Place) -> Tile {
        let own = self.first_row + place.row;
        let (x, y) = (self.corner[0] + place.column, self.corner[1] + own / 2 * self.pair_step + own % 2);
        Tile { x, y, width: 1, height: 1, first_sample: place.sample, samples: 1 }
    }

    /// The whole warp adds up a task, whose samples have each `value(index, channel)`.
    #[inline(always)]
    pub fn add_samples(&self, task: u32, channels: u32, value: impl Fn(u32, u32) -> f32) {
        let (channels, mut job) = (channels.max(1), lane());
        warp::synchronize();
        while job < channels * (WARP_SIZE >> self.sample_bits) {
            let (first, channel) = ((job / channels) << self.sample_bits, job % channels);
            if let Some(place) = self.place(task, first) {
                let index = (place.row * self.size[0] + place.column) * channels + channel;
                let mut sum = if self.first_sample == 0 { 0.0 } else { self.sums.get(index) };
                if sum.to_bits() != STOPPED {
                    // One by one, in the order of their indices, however they were batched.
                    for sample in 0..1 << self.sample_bits {
                        sum += value(first + sample, channel);
                    }
                    self.sums.set(index, sum);
                }
            }
            job += WARP_SIZE;
        }
        warp::synchronize();
    }

    /// Takes task after task, each as a whole. `trace` sets the `channels` values of one sample.
    #[inline(always)]
    pub fn render<const MOST_CHANNELS: usize>(
        &self,
        channels: u32,
        values: &mut [f32; MOST_CHANNELS],
        mut trace: impl FnMut(Tile, &mut [f32; MOST_CHANNELS]),
    ) {
        let (start, own) = (warp::clock(), core::ptr::from_mut(values));
        // Other lanes' values are no part of this thread's borrow.
        let first_of_warp =
            own.expose_provenance() - 4 * warp::parked_words::<[f32; MOST_CHANNELS]>() * lane() as usize;
        let mut task = self.next_task(true);
        while task < self.tasks {
            if let Some(place) = self.place_to_trace(task, lane()) {
                // SAFETY: it is `values`.
                trace(self.tile(place), unsafe { &mut *own });
            }
            self.add_samples(task, channels, |index, channel| {
                let word = warp::parked_words::<[f32; MOST_CHANNELS]>() * index as usize + channel as usize;
                // SAFETY: `values` is parked, and the warp has been synchronized.
                unsafe { core::ptr::with_exposed_provenance::<f32>(first_of_warp).add(word).read_volatile() }
            });
            task = self.next_task(is_in_time(start));
        }
    }
}
