//! Keeps two bands in flight, so that one is traced while the other is downloaded and delivered.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use cudarc::driver::{CudaSlice, DriverError, PinnedHostSlice, sys};

use super::Cuda;
use super::driver::{DriverResult, Stopwatch};
use super::kernels::{Loaded, buffer};
use super::layout::{BLOCK_SIZE, Band, Counters, Float4, WARP_SIZE};
use super::pass::Pass;
use super::plan::{Plan, Step};
use super::upload::WorldRecord;
use crate::device::Watch;
use crate::error::Result;
use crate::stats::RayCounts;

const IN_FLIGHT: usize = 2;
/// With hundreds of bounces, fewer threads run in order to stay within this.
const MOST_SCRATCH_BYTES: usize = 256 << 20;

/// Whole rows of the window, with the sum of the samples for each channel of each pixel.
pub struct BandSums<'a> {
    pub first_row: u32,
    pub sums: &'a [f32],
    pub samples: u32,
    /// Where the channels lie in a pixel of the film.
    pub floats: Range<usize>,
}

pub struct Pipeline<'a> {
    pub cuda: &'a Cuda,
    pub pass: &'a Pass,
    pub loaded: &'a Loaded,
    pub world: &'a WorldRecord,
    pub plan: Plan,
}

#[derive(Default)]
pub struct Totals {
    pub rays: RayCounts,
    pub kernel: Duration,
    pub download: Duration,
    pub launches: u64,
    pub complete: bool,
}

/// What one band in flight needs.
struct Slot {
    sums: CudaSlice<f32>,
    counters: CudaSlice<u8>,
    /// Pinned, or a download would make the host wait.
    host_sums: PinnedHostSlice<f32>,
    host_counters: PinnedHostSlice<u8>,
    kernel: Stopwatch,
    download: Stopwatch,
}

struct Memory<'a> {
    cuda: &'a Cuda,
    slots: Vec<Slot>,
    /// For this many blocks.
    scratch: CudaSlice<u8>,
    blocks: u32,
}

impl Drop for Memory<'_> {
    /// After an error or a cancellation, work that uses this memory can still be queued.
    fn drop(&mut self) {
        let _ = (self.cuda.compute.synchronize(), self.cuda.copy.synchronize());
    }
}

/// A launch that has been queued.
#[derive(Clone, Copy)]
struct Flight {
    slot: usize,
    step: Step,
    /// The tasks that earlier launches of this step did.
    done: u32,
}

impl Pipeline<'_> {
    pub fn run(&self, watch: Watch, deliver: &mut dyn FnMut(BandSums)) -> Result<Totals> {
        let card = &self.cuda.card;
        let mut memory = self.allocate().map_err(|cause| card.failure("make room for the picture", cause))?;
        self.trace(&mut memory, watch, deliver).map_err(|cause| card.failure("run its kernel", cause))
    }

    fn floats(&self, rows: u32) -> usize {
        (rows * self.plan.window.width) as usize * self.pass.floats.len()
    }

    fn allocate(&self) -> DriverResult<Memory<'_>> {
        let (stream, floats) = (&self.cuda.compute, self.floats(self.plan.band_height));
        let context = stream.context();
        let slot = |_| {
            // SAFETY: nothing is read before a kernel or a download has written it. Flags of 0 avoid
            // write-combined memory, which is slow to read.
            unsafe {
                Ok(Slot {
                    sums: stream.alloc(floats)?,
                    counters: stream.alloc(size_of::<Counters>())?,
                    host_sums: context.alloc_pinned_with_flags(floats, 0)?,
                    host_counters: context.alloc_pinned_with_flags(size_of::<Counters>(), 0)?,
                    kernel: Stopwatch::new(context)?,
                    download: Stopwatch::new(context)?,
                })
            }
        };
        let slots = self.plan.bands().take(IN_FLIGHT).map(slot).collect::<DriverResult<_>>()?;
        let Pass { kernel, frame, .. } = self.pass;
        let parts = (kernel.parts_per_bounce * frame.bounces
            + kernel.parts_per_channel * self.pass.channels())
        .max(1);
        let block_bytes = (parts * BLOCK_SIZE) as usize * size_of::<Float4>();
        let blocks = self.loaded.blocks.min((MOST_SCRATCH_BYTES / block_bytes) as u32);
        // SAFETY: a warp reads only the scratch memory that it has written.
        let scratch = unsafe { stream.alloc(blocks as usize * block_bytes) }?;
        Ok(Memory { cuda: self.cuda, slots, scratch, blocks })
    }

    fn trace(
        &self,
        memory: &mut Memory,
        watch: Watch,
        deliver: &mut dyn FnMut(BandSums),
    ) -> DriverResult<Totals> {
        let (plan, mut totals) = (&self.plan, Totals::default());
        let mut bands = plan.bands();
        let first =
            (0..memory.slots.len()).zip(&mut bands).map(|(slot, step)| Flight { slot, step, done: 0 });
        let mut flights =
            first.map(|flight| self.submit(memory, flight)).collect::<DriverResult<VecDeque<_>>>()?;

        while let Some(flight @ Flight { step, .. }) = flights.pop_front() {
            if watch.is_cancelled() {
                return Ok(totals);
            }
            let slot = &memory.slots[flight.slot];
            totals.download += slot.download.wait()?;
            totals.kernel += slot.kernel.wait()?;
            totals.launches += 1;
            let counters: Counters = bytemuck::pod_read_unaligned(slot.host_counters.as_slice()?);
            // Every warp takes at least one task, so this can only be a fault. Going on would never end.
            if counters.next_task <= flight.done {
                return Err(DriverError(sys::CUresult::CUDA_ERROR_LAUNCH_FAILED));
            }
            if counters.next_task < plan.record(step).tasks {
                flights.push_back(self.submit(memory, Flight { done: counters.next_task, ..flight })?);
                continue;
            }

            let (bounce, shadow) = (counters.bounce_rays, counters.shadow_rays);
            totals.rays += RayCounts { camera: plan.camera_rays(step), bounce, shadow };
            if plan.after(step).is_none() {
                let sums = &slot.host_sums.as_slice()?[..self.floats(step.rows)];
                let (samples, floats) = (self.pass.frame.spp, self.pass.floats.clone());
                deliver(BandSums { first_row: step.first_row, sums, samples, floats });
            }
            if let Some(step) = plan.after(step).or_else(|| bands.next()) {
                flights.push_back(self.submit(memory, Flight { step, done: 0, ..flight })?);
            }
            (watch.on_rows)(plan.rows_worth(step));
        }
        Ok(Totals { complete: true, ..totals })
    }

    /// Queues a launch and its download. The slot's last download must be over.
    fn submit(&self, memory: &mut Memory, flight: Flight) -> DriverResult<Flight> {
        let (Cuda { compute, copy, .. }, slot) = (self.cuda, &mut memory.slots[flight.slot]);
        let band = Band {
            sums: buffer(&slot.sums, compute),
            scratch: buffer(&memory.scratch, compute),
            counters: buffer(&slot.counters, compute),
            channels: self.pass.channels(),
            ..self.plan.record(flight.step)
        };
        if flight.done == 0 {
            compute.memset_zeros(&mut slot.counters)?;
        }
        let blocks = memory.blocks.min((band.tasks - flight.done).div_ceil(BLOCK_SIZE / WARP_SIZE));
        slot.kernel.start.record(compute)?;
        // SAFETY: `allocate` sized the memory for this plan, `Memory` waits before it frees it, and the
        // world is borrowed for longer still.
        unsafe { self.loaded.launch(compute, blocks, self.world, &self.pass.frame, &band) }?;
        slot.kernel.end.record(compute)?;

        copy.wait(&slot.kernel.end)?;
        slot.download.start.record(copy)?;
        copy.memcpy_dtoh(&slot.counters, slot.host_counters.as_mut_slice()?)?;
        // Before it is known whether the launch will finish its step. One that does not is slow enough
        // for the waste not to count.
        if self.plan.after(flight.step).is_none() {
            let floats = self.floats(flight.step.rows);
            copy.memcpy_dtoh(&slot.sums.slice(..floats), &mut slot.host_sums.as_mut_slice()?[..floats])?;
        }
        slot.download.end.record(copy)?;
        Ok(flight)
    }
}
