//! Row bands as launches on an NVIDIA GPU. The kernels are in shaders-cuda, and docs/gpu.md has the design.

#![allow(unsafe_code, reason = "calls into the driver")]

mod bands;
mod bvh;
mod driver;
mod kernels;
mod pass;
mod plan;
mod upload;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cudarc::driver::{CudaContext, CudaStream};
use louver_scene::error::Result;
use louver_scene::film::Rows;

use self::bands::{Pipeline, Totals};
use self::driver::DriverResult;
pub use self::driver::{Card, Driver};
use self::kernels::{Kernel, Loaded};
use self::pass::Pass;
use self::plan::Plan;
pub use self::upload::Copies;
use crate::stats::{GpuStats, RayCounts};
use crate::{Launch, Watch};

/// A GPU that has been started.
pub struct Cuda {
    pub card: Card,
    band_height: Option<u32>,
    /// Kernels run one after another here, so their times add up and they can share scratch memory.
    compute: Arc<CudaStream>,
    /// Downloads run beside them.
    copy: Arc<CudaStream>,
    opening: Duration,
    kernels: Mutex<HashMap<&'static str, Arc<Loaded>>>,
}

/// What [`Cuda::trace`] did.
pub struct Traced {
    pub rays: RayCounts,
    /// From the first allocation until the GPU is idle and the last band delivered.
    pub time: Duration,
    pub band_height: u32,
    pub stats: GpuStats,
}

impl Cuda {
    /// Starts the GPU with this `index`, or the first that will start.
    pub fn new(index: Option<usize>, band_height: Option<u32>) -> Result<Self> {
        let start = Instant::now();
        let driver = Driver::find()?;
        let open = |index| {
            let card = driver.card(index)?;
            card.check()?;
            let [compute, copy] = streams(index).map_err(|cause| card.failure("start", cause))?;
            Ok(Self { card, band_height, compute, copy, opening: start.elapsed(), kernels: Mutex::default() })
        };
        open(index.unwrap_or(0)).or_else(|error| {
            let others = if index.is_none() { 1..driver.cards } else { 0..0 };
            others.map(open).find_map(Result::ok).ok_or(error)
        })
    }

    /// Brings `rows` up to the launch's goal, unless `watch` stops it first. Kernels are loaded, and the world
    /// added to its `copies`, the first time that they are needed. It runs on the current rayon pool.
    pub fn trace(&self, launch: &Launch, copies: &Copies, mut rows: Rows, watch: Watch) -> Result<Traced> {
        let load = |pass: Pass| match self.load(pass.kernel) {
            Ok(loaded) => Ok((pass, loaded)),
            Err(cause) => Err(self.card.failure("load its kernel", cause)),
        };
        let (means, centres) = (load(Pass::means(launch))?, Pass::centres(launch).map(load).transpose()?);
        let resident = copies.on(self, launch)?;

        let start = Instant::now();
        let has_learned = launch.photons.is_some() || launch.field.is_some();
        let with_round = has_learned.then(|| resident.with_round(self, launch)).transpose()?;
        let world = &with_round.as_ref().unwrap_or(&resident).record;
        let plan = |goal| Plan::new(launch.window, launch.shard, rows.samples, goal, self.band_height);
        let (plan, plan_of_centres) = (plan(launch.goal), plan(1));
        let run = |(pass, loaded): &(Pass, Arc<Loaded>), plan, rows: &mut Rows, watch: Watch| {
            Pipeline { cuda: self, pass, loaded, world, plan }.run(rows, watch)
        };
        let (mut first, mut startup) = (Totals::default(), self.opening + means.1.time);
        // These come first, so that a row with any samples has them. As on the CPU, their rays count neither as
        // rays nor as progress.
        if let Some(centres) = centres {
            let mut rows = Rows { sums: rows.sums, samples: &mut rows.samples.to_vec() };
            first = run(
                &centres,
                plan_of_centres,
                &mut rows,
                Watch { on_work: &|_| {}, pause_at: None, ..watch },
            )?;
            if !Arc::ptr_eq(&centres.1, &means.1) {
                startup += centres.1.time;
            }
        }
        let totals = run(&means, plan, &mut rows, watch)?;
        let stats = GpuStats {
            startup,
            layout: resident.layout_time,
            upload: resident.upload_time,
            upload_bytes: resident.bytes,
            kernel: first.kernel + totals.kernel,
            download: first.download + totals.download,
            launches: first.launches + totals.launches,
        };
        Ok(Traced { rays: totals.rays, time: start.elapsed(), band_height: plan.band_height, stats })
    }

    fn load(&self, kernel: &Kernel) -> DriverResult<Arc<Loaded>> {
        Ok(match self.kernels.lock().unwrap_or_else(PoisonError::into_inner).entry(kernel.name) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(Arc::new(Loaded::new(self, kernel)?)).clone(),
        })
    }
}

fn streams(index: usize) -> DriverResult<[Arc<CudaStream>; 2]> {
    let context = CudaContext::new(index)?;
    // SAFETY: `Pipeline` orders the two streams itself, and drains both before it frees anything.
    unsafe { context.disable_event_tracking() };
    Ok([context.new_stream()?, context.new_stream()?])
}
