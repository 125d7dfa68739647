//! Row bands on a rayon pool.

use std::sync::Mutex;
use std::thread::JoinHandle;
use std::time::Instant;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Watch;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Launch, Scratch, render_band, tally};
use crate::scene::limits;
use crate::simd::{Lanes, Simd, WithLanes};
use crate::stats::{BandRecord, RayCounts, Work};

/// Enough for the last band to be a small part of any thread's work.
const BANDS_PER_THREAD: u32 = 32;
const TALLEST_DEFAULT_BAND: u32 = 8;

/// Followed by the worker's index.
pub const WORKER_NAME: &str = "louver-";

/// Respects affinity masks and cgroup quotas.
pub fn usable_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(limits::THREADS)
}

pub struct Cpu {
    pub pool: ThreadPool,
    pub simd: Simd,
    band_height: Option<u32>,
    /// Dropped after the pool, which tells them to stop.
    _workers: Workers,
}

impl Cpu {
    pub fn new(threads: Option<usize>, simd: Option<Simd>, band_height: Option<u32>) -> Result<Self> {
        let threads = threads.unwrap_or_else(usable_cpus);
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
        Self::check_simd(simd)?;
        let mut workers = Workers(Vec::new());
        let spawn = |worker: rayon::ThreadBuilder| {
            let thread = std::thread::Builder::new().name(format!("{WORKER_NAME}{}", worker.index()));
            thread.spawn(|| worker.run()).map(|handle| workers.0.push(handle))
        };
        let pool = (ThreadPoolBuilder::new().num_threads(threads).spawn_handler(spawn).build()).map_err(
            |cause| Error::new(ErrorKind::Device, format_args!("cannot start {threads} threads: {cause}")),
        )?;
        // A thread that is still starting would be charged to the first job.
        pool.broadcast(|_| ());
        Ok(Self { pool, simd, band_height, _workers: workers })
    }

    pub fn check_simd(simd: Simd) -> Result<()> {
        if Simd::available().any(|available| available == simd) {
            return Ok(());
        }
        let available = Simd::available().map(Simd::name).collect::<Vec<_>>().join(", ");
        Err(Error::new(ErrorKind::Device, format_args!("this processor lacks {simd}; it has {available}")))
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// For a window of `rows` rows.
    pub fn band_height(&self, rows: u32) -> u32 {
        let share = rows / (self.threads() as u32 * BANDS_PER_THREAD);
        self.band_height.unwrap_or(1 << share.clamp(1, TALLEST_DEFAULT_BAND).ilog2()).min(rows)
    }

    /// Fills `pixels`. A band that a cancellation left out has no rows in its record.
    pub fn render(&self, launch: &Launch, pixels: &mut [f32], watch: Watch) -> Vec<BandRecord> {
        self.run_bands::<false>(launch, pixels, watch)
    }

    /// Renders with the counting kernels, which put the cost of each pixel's mean sample in place of its red.
    pub fn count(&self, launch: &Launch, costs: &mut [f32], on_rows: &(dyn Fn(u32) + Sync)) -> Work {
        self.run_bands::<true>(launch, costs, Watch { on_rows, cancel: None });
        self.pool.broadcast(|_| tally::take()).iter().sum()
    }

    fn run_bands<const COUNTING: bool>(
        &self,
        launch: &Launch,
        pixels: &mut [f32],
        watch: Watch,
    ) -> Vec<BandRecord> {
        let (width, band_height) =
            (launch.window.width as usize * launch.layers.width(), self.band_height(launch.window.height));
        let bands = (0..).step_by(band_height as usize).zip(pixels.chunks_mut(band_height as usize * width));
        let mut records = vec![BandRecord::default(); launch.window.height.div_ceil(band_height) as usize];
        // Each thread takes the next band when it is free, so a slow band delays no other.
        let queue = Mutex::new(bands.zip(&mut records));
        let next_band = || queue.lock().expect("taking a band cannot panic").next();
        let clock = Instant::now();
        self.pool.broadcast(|worker| {
            let mut scratch = None;
            while !watch.is_cancelled()
                && let Some(((first_row, pixels), record)) = next_band()
            {
                let (start, rows) = (clock.elapsed(), (pixels.len() / width) as u32);
                let scratch = scratch.get_or_insert_with(|| Scratch::new(launch));
                let rays =
                    self.simd.dispatch_variant::<COUNTING, _>(Band { launch, scratch, first_row, pixels });
                let first_row = launch.window.y + first_row;
                *record =
                    BandRecord { thread: worker.index(), first_row, rows, start, end: clock.elapsed(), rays };
                (watch.on_rows)(rows);
            }
        });
        records
    }
}

/// Waits for a pool's threads to end, which rayon does not, so that they cannot disturb a later timing.
struct Workers(Vec<JoinHandle<()>>);

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|worker| _ = worker.join());
    }
}

struct Band<'a> {
    launch: &'a Launch<'a>,
    scratch: &'a mut Scratch,
    first_row: u32,
    pixels: &'a mut [f32],
}

impl WithLanes for Band<'_> {
    type Output = RayCounts;

    fn run<L: Lanes>(self, lanes: L) -> RayCounts {
        render_band(lanes, self.launch, self.scratch, self.first_row, self.pixels)
    }
}
