//! Counters and clocks: plain values that add.

use std::ops::AddAssign;
use std::time::{Duration, Instant};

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
}

impl RayCounts {
    /// Rays of every kind.
    pub fn total(&self) -> u64 {
        self.camera + self.bounce + self.shadow
    }
}

impl AddAssign for RayCounts {
    fn add_assign(&mut self, other: Self) {
        self.camera += other.camera;
        self.bounce += other.bounce;
        self.shadow += other.shadow;
    }
}

/// What `work` returns, and the wall time that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// What the whole process has used so far.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// User and system time, summed over threads.
    pub cpu: Duration,
    pub peak_rss_bytes: u64,
}

impl Usage {
    #[cfg(unix)]
    #[allow(unsafe_code, reason = "FFI")]
    pub fn now() -> Option<Self> {
        let mut usage = std::mem::MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: the pointer is valid for one `rusage`, and all zeros is a valid value of it.
        let usage = unsafe {
            (libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr()) == 0).then(|| usage.assume_init())
        }?;
        let time = |t: libc::timeval| Duration::new(t.tv_sec as u64, t.tv_usec as u32 * 1000);
        let rss_unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        Some(Self {
            cpu: time(usage.ru_utime) + time(usage.ru_stime),
            peak_rss_bytes: usage.ru_maxrss as u64 * rss_unit,
        })
    }

    #[cfg(not(unix))]
    pub fn now() -> Option<Self> {
        None
    }
}
