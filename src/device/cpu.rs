//! Row bands on a rayon pool.

use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Launch, Scratch, render_band};
use crate::scene::limits;
use crate::simd::{Lanes, Simd, WithLanes};
use crate::stats::RayCounts;

/// Enough for the last band to be a small part of any thread's work.
const BANDS_PER_THREAD: u32 = 32;
const TALLEST_DEFAULT_BAND: u32 = 8;

pub struct Cpu {
    pub pool: ThreadPool,
    pub simd: Simd,
    band_height: Option<u32>,
}

impl Cpu {
    pub fn new(threads: Option<usize>, simd: Option<Simd>, band_height: Option<u32>) -> Result<Self> {
        // This count respects affinity masks and cgroup quotas.
        let threads = threads.unwrap_or_else(|| {
            std::thread::available_parallelism().map_or(1, usize::from).min(limits::THREADS)
        });
        if !(1..=limits::THREADS).contains(&threads) {
            return Err(Error::usage(format_args!(
                "{threads} threads is outside the limit of 1 to {}",
                limits::THREADS
            )));
        }
        if band_height == Some(0) {
            return Err(Error::usage("a band must be at least one row high"));
        }
        let simd = simd.unwrap_or_else(Simd::best);
        if !Simd::available().any(|available| available == simd) {
            let available = Simd::available().map(Simd::name).collect::<Vec<_>>().join(", ");
            return Err(Error::new(
                ErrorKind::Device,
                format_args!("this processor lacks {simd}; it has {available}"),
            ));
        }
        let pool = (ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("louver-{index}"))
            .build())
        .map_err(|cause| {
            Error::new(ErrorKind::Device, format_args!("cannot start {threads} threads: {cause}"))
        })?;
        Ok(Self { pool, simd, band_height })
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// For a window of `rows` rows.
    pub fn band_height(&self, rows: u32) -> u32 {
        let share = rows / (self.threads() as u32 * BANDS_PER_THREAD);
        self.band_height.unwrap_or(1 << share.clamp(1, TALLEST_DEFAULT_BAND).ilog2()).min(rows)
    }

    /// Fills `pixels`, and calls `on_rows` with the height of each band that is done.
    pub fn render(
        &self,
        launch: &Launch,
        pixels: &mut [[f32; 3]],
        on_rows: &(dyn Fn(u32) + Sync),
    ) -> RayCounts {
        let (width, band_height) = (launch.window.width as usize, self.band_height(launch.window.height));
        // Each thread takes the next band when it is free, so a slow band delays no other.
        let bands = Mutex::new(
            (0..).step_by(band_height as usize).zip(pixels.chunks_mut(band_height as usize * width)),
        );
        let next_band = || bands.lock().expect("taking a band cannot panic").next();
        let workers = self.pool.broadcast(|_| {
            let (mut scratch, mut counts) = (None, RayCounts::default());
            while let Some((first_row, pixels)) = next_band() {
                let rows = (pixels.len() / width) as u32;
                let scratch = scratch.get_or_insert_with(|| Scratch::new(launch));
                counts += self.simd.dispatch(Band { launch, scratch, first_row, pixels });
                on_rows(rows);
            }
            counts
        });
        let mut total = RayCounts::default();
        workers.into_iter().for_each(|counts| total += counts);
        total
    }
}

struct Band<'a> {
    launch: &'a Launch<'a>,
    scratch: &'a mut Scratch,
    first_row: u32,
    pixels: &'a mut [[f32; 3]],
}

impl WithLanes for Band<'_> {
    type Output = RayCounts;

    fn run<L: Lanes>(self, lanes: L) -> RayCounts {
        render_band(lanes, self.launch, self.scratch, self.first_row, self.pixels)
    }
}
