//! Counters and clocks: plain values that add.

pub mod calibration;
mod usage;
mod work;

use std::ops::AddAssign;
use std::time::{Duration, Instant};

pub use usage::Usage;
pub use work::{LaneUse, RayKind, Shape, Stage, Work};

/// The rays that a render traced, by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RayCounts {
    /// One for each sample.
    pub camera: u64,
    /// Mirror and refracted rays.
    pub bounce: u64,
    /// Rays towards lights.
    pub shadow: u64,
    /// Rays from lights, which find caustics.
    pub photon: u64,
    /// Rays of the paths from which path guiding learns.
    pub training: u64,
}

impl RayCounts {
    /// Rays of every kind.
    pub fn total(&self) -> u64 {
        self.camera + self.bounce + self.shadow + self.photon + self.training
    }
}

impl AddAssign for RayCounts {
    fn add_assign(&mut self, other: Self) {
        self.camera += other.camera;
        self.bounce += other.bounce;
        self.shadow += other.shadow;
        self.photon += other.photon;
        self.training += other.training;
    }
}

/// Which thread rendered a band, and when, counted from the start of the render.
#[derive(Clone, Copy, Debug, Default)]
pub struct BandRecord {
    pub thread: usize,
    pub first_row: u32,
    pub rows: u32,
    pub start: Duration,
    pub end: Duration,
    pub rays: RayCounts,
}

/// Where the time of a render on a GPU went. The first four are paid once, and repeated by later renders.
#[derive(Clone, Copy, Debug, Default)]
pub struct GpuStats {
    /// Finding the driver, starting the GPU and loading the kernel, by the host's clock.
    pub startup: Duration,
    /// Compressing the BVHs, on the host.
    pub layout: Duration,
    pub upload_bytes: u64,
    /// By CUDA events, as are the next two.
    pub upload: Duration,
    pub kernel: Duration,
    pub download: Duration,
    pub launches: u64,
}

/// The share by which the mean of `threads` spent less time in bands than the busiest: 0 is even.
pub fn imbalance(bands: &[BandRecord], threads: usize) -> f64 {
    let mut busy = vec![0.0; threads];
    bands.iter().for_each(|band| busy[band.thread] += (band.end - band.start).as_secs_f64());
    let (most, total) = (busy.iter().copied().fold(0.0, f64::max), busy.iter().sum::<f64>());
    if total > 0.0 { (1.0 - total / threads as f64 / most).max(0.0) } else { 0.0 }
}

/// What `work` returns, and the wall time that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imbalance_counts_idle_threads_too() {
        let band = |thread, start, end| BandRecord {
            thread,
            start: Duration::from_secs(start),
            end: Duration::from_secs(end),
            ..BandRecord::default()
        };
        let bands = [band(0, 0, 1), band(0, 1, 4), band(1, 0, 2)];
        assert_eq!([imbalance(&bands, 2), imbalance(&bands, 3), imbalance(&bands[..2], 1)], [0.25, 0.5, 0.0]);
    }
}
