//! Row bands as launches on an NVIDIA GPU. The kernels are in shaders-cuda, and docs/gpu.md has the design.

#![allow(unsafe_code, reason = "calls into the driver")]

mod bands;
mod driver;
#[cfg(test)]
mod header;
mod kernels;
mod layout;
mod pass;
mod plan;
mod trees;
mod upload;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cudarc::driver::{CudaContext, CudaStream};

pub use self::bands::BandSums;
use self::bands::Pipeline;
use self::driver::DriverResult;
pub use self::driver::{Card, Driver};
use self::kernels::{Kernel, Loaded};
use self::pass::Pass;
use self::plan::Plan;
pub use self::upload::Copies;
use super::Watch;
use crate::error::Result;
use crate::kernel::Launch;
use crate::stats::{GpuStats, RayCounts};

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

/// What [`Cuda::render`] did.
pub struct Rendered {
    pub rays: RayCounts,
    /// From the first allocation until the GPU is idle and the last band delivered.
    pub time: Duration,
    pub complete: bool,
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

    /// Calls `deliver` with the sums of the samples of each band, in no fixed order. Kernels are loaded, and
    /// the world added to its `copies`, the first time that they are needed.
    pub fn render(
        &self,
        launch: &Launch,
        copies: &Copies,
        watch: Watch,
        deliver: &mut dyn FnMut(BandSums),
    ) -> Result<Rendered> {
        let load = |pass: Pass| match self.load(pass.kernel) {
            Ok(loaded) => Ok((pass, loaded)),
            Err(cause) => Err(self.card.failure("load its kernel", cause)),
        };
        let (means, centres) = (load(Pass::means(launch))?, Pass::centres(launch).map(load).transpose()?);
        let resident = copies.on(self, launch)?;

        let start = Instant::now();
        let plan = |pass: &Pass| Plan::new(launch.window, pass.frame.spp, self.band_height);
        let mut run = |(pass, loaded): &(Pass, Arc<Loaded>), watch: Watch| {
            Pipeline { cuda: self, pass, loaded, world: &resident.record, plan: plan(pass) }
                .run(watch, deliver)
        };
        let (mut totals, mut startup) = (run(&means, watch)?, self.opening + means.1.time);
        if let Some(centres) = centres.filter(|_| totals.complete) {
            // As on the CPU, these rays count neither as rays nor as progress.
            let more = run(&centres, Watch { on_rows: &|_| {}, ..watch })?;
            totals.kernel += more.kernel;
            totals.download += more.download;
            totals.launches += more.launches;
            totals.complete = more.complete;
            if !Arc::ptr_eq(&centres.1, &means.1) {
                startup += centres.1.time;
            }
        }
        let stats = GpuStats {
            startup,
            layout: resident.layout_time,
            upload: resident.upload_time,
            upload_bytes: resident.bytes,
            kernel: totals.kernel,
            download: totals.download,
            launches: totals.launches,
        };
        Ok(Rendered {
            rays: totals.rays,
            time: start.elapsed(),
            complete: totals.complete,
            band_height: plan(&means.0).band_height,
            stats,
        })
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
