//! Row bands on a rayon pool.

use std::sync::Mutex;
use std::time::Instant;

use louver_kernel::counting::{Counter, NoCounter};
use louver_kernel::simd::{Lanes, Simd, WithLanes};
use louver_scene::error::{Error, ErrorKind, Result};
use louver_scene::film::Rows;
use louver_scene::scene::limits;
use rayon::ThreadPool;

use super::band::{Band, Scratch, render_band};
use super::tally::{self, ThreadTally};
use super::workers::Workers;
use crate::stats::{BandRecord, RayCounts, Work};
use crate::{Launch, Watch};

/// Enough for the last band to be a small part of any thread's work.
const BANDS_PER_THREAD: u32 = 32;
const TALLEST_DEFAULT_BAND: u32 = 8;
/// No more samples than this are traced sooner than a pool wakes.
const FEW_SAMPLES: u64 = 256;

/// For a window of `rows` rows.
pub fn default_band_height(rows: u32, threads: usize) -> u32 {
    1 << (rows / (threads as u32 * BANDS_PER_THREAD)).clamp(1, TALLEST_DEFAULT_BAND).ilog2()
}

/// Respects affinity masks and cgroup quotas.
pub fn usable_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(limits::THREADS)
}

pub struct Cpu {
    pub(super) workers: Workers,
    pub simd: Simd,
    band_height: Option<u32>,
    /// Whether the calling thread traces a tiny picture itself.
    pub uses_calling_thread: bool,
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
        let workers = Workers::new(threads).map_err(|cause| {
            Error::new(ErrorKind::Device, format_args!("cannot start {threads} threads: {cause}"))
        })?;
        Ok(Self { workers, simd, band_height, uses_calling_thread: false })
    }

    pub fn check_simd(simd: Simd) -> Result<()> {
        if Simd::available().any(|available| available == simd) {
            return Ok(());
        }
        let available = Simd::available().map(Simd::name).collect::<Vec<_>>().join(", ");
        Err(Error::new(ErrorKind::Device, format_args!("this processor lacks {simd}; it has {available}")))
    }

    pub fn threads(&self) -> usize {
        self.workers.count()
    }

    pub fn pool(&self) -> &ThreadPool {
        self.workers.pool()
    }

    /// For `rows` rows of the launch's window.
    pub fn band_height(&self, launch: &Launch, rows: u32) -> u32 {
        let usual = if self.is_tiny(launch) { rows } else { default_band_height(rows, self.threads()) };
        self.band_height.unwrap_or(usual).min(rows).max(1)
    }

    fn is_tiny(&self, Launch { window, goal, .. }: &Launch) -> bool {
        self.uses_calling_thread
            && u64::from(window.width) * u64::from(window.height) * u64::from(*goal) <= FEW_SAMPLES
    }

    /// Brings `rows` up to the launch's goal, unless `watch` stops it first.
    pub fn trace(&self, launch: &Launch, rows: Rows, watch: Watch) -> Vec<BandRecord> {
        self.run_bands::<NoCounter>(launch, rows, &mut [], watch)
    }

    /// Likewise with the counting kernels. They also add each pixel's share of the work to `costs`, in register-wide
    /// steps.
    pub fn count(&self, launch: &Launch, rows: Rows, costs: &mut [f32], watch: Watch) -> Work {
        self.run_bands::<ThreadTally>(launch, rows, costs, watch);
        let tallies = Mutex::new(Vec::new());
        self.workers.broadcast(&|_| tallies.lock().expect("adding one cannot panic").push(tally::take()));
        tallies.into_inner().expect("adding one cannot panic").iter().sum()
    }

    fn run_bands<C: Counter>(
        &self,
        launch: &Launch,
        rows: Rows,
        costs: &mut [f32],
        watch: Watch,
    ) -> Vec<BandRecord> {
        let (length, height) =
            (rows.row_length(), self.band_height(launch, rows.samples.len() as u32) as usize);
        let mut records = vec![BandRecord::default(); rows.samples.len().div_ceil(height)];
        let bands = rows.sums.chunks_mut(height * length).zip(rows.samples.chunks_mut(height));
        let bands = (0..).step_by(height).zip(bands.map(|(sums, samples)| Rows { sums, samples }));
        let mut costs = costs.chunks_mut(height * launch.window.width as usize);
        let bands = bands.map(|(own_row, rows)| (own_row, rows, costs.next().unwrap_or_default()));
        let unfinished =
            bands.filter(|(_, rows, _)| rows.samples.iter().any(|&samples| samples < launch.goal));
        // Each thread takes the next band when it is free, so a slow band delays no other.
        let queue = Mutex::new(unfinished.zip(&mut records));
        let next_band = || queue.lock().expect("taking a band cannot panic").next();
        let clock = Instant::now();
        let work = |thread| {
            let mut worker = None;
            while !watch.is_cancelled()
                && let Some(((own_row, rows, costs), record)) = next_band()
            {
                let (start, height) = (clock.elapsed(), rows.samples.len() as u32);
                let worker = worker.get_or_insert_with(|| Worker::new(self.simd, launch, watch));
                *record = BandRecord {
                    thread,
                    first_row: launch.window.y + launch.shard.row(own_row),
                    rows: height,
                    rays: worker.trace::<C>(own_row, rows, costs),
                    start,
                    end: clock.elapsed(),
                };
                if watch.is_paused() {
                    break;
                }
            }
        };
        // Tallies are gathered from the workers.
        if self.is_tiny(launch) && !C::COUNTS {
            work(0);
        } else {
            self.workers.broadcast(&work);
        }
        records.retain(|record| record.rows > 0);
        records
    }
}

/// What one thread keeps from band to band.
struct Worker<'a> {
    simd: Simd,
    launch: &'a Launch<'a>,
    watch: Watch<'a>,
    scratch: Scratch<'a>,
    /// The sums to go back to after a cancellation.
    earlier: Vec<f32>,
}

impl<'a> Worker<'a> {
    fn new(simd: Simd, launch: &'a Launch<'a>, watch: Watch<'a>) -> Self {
        Self { simd, launch, watch, scratch: Scratch::new(launch), earlier: Vec::new() }
    }

    /// `rows` start at the shard's `own_row`. The kernel takes those together that are adjacent and equally far.
    fn trace<C: Counter>(&mut self, own_row: u32, rows: Rows, costs: &mut [f32]) -> RayCounts {
        let (launch, length, mut rays) = (self.launch, rows.row_length(), RayCounts::default());
        let in_window = |row: usize| launch.shard.row(own_row + row as u32);
        let mut end = 0;
        while let Some(start) = (end..rows.samples.len()).find(|&row| rows.samples[row] < launch.goal) {
            let (first_row, first_sample) = (in_window(start), rows.samples[start]);
            let follows = |&row: &usize| {
                rows.samples[row] == first_sample && in_window(row) == first_row + (row - start) as u32
            };
            end = start + (start..rows.samples.len()).take_while(follows).count();
            let sums = &mut rows.sums[start * length..end * length];
            if first_sample > 0 {
                sums.clone_into(&mut self.earlier);
            }
            let costs = costs.get_mut(start * launch.window.width as usize..).unwrap_or_default();
            let band = Band { first_row, first_sample, sums, costs, cancel: self.watch.cancel };
            match self.simd.dispatch_with(C::default(), Task { scratch: &mut self.scratch, band }) {
                Some(traced) => {
                    rays += traced;
                    rows.samples[start..end].fill(launch.goal);
                    (self.watch.on_work)((end - start) as u64 * u64::from(launch.goal - first_sample));
                }
                None if first_sample > 0 => sums.copy_from_slice(&self.earlier),
                None => sums.fill(0.0),
            }
        }
        rays
    }
}

struct Task<'a, 'b> {
    scratch: &'a mut Scratch<'b>,
    band: Band<'a>,
}

impl WithLanes for Task<'_, '_> {
    type Output = Option<RayCounts>;

    fn run<L: Lanes>(self, lanes: L) -> Option<RayCounts> {
        render_band(lanes, self.scratch, self.band)
    }
}
