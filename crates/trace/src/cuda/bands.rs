//! Keeps two bands in flight, so that one is traced while the other is downloaded and delivered.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use cudarc::driver::{CudaSlice, DriverError, PinnedHostSlice, sys};
use louver_scene::error::Result;
use louver_scene::film::Rows;
use louver_shaders_cuda::layout::{BLOCK_SIZE, Band, Counters, GpuWorld, Part, WARP_SIZE};

use super::Cuda;
use super::driver::{DriverResult, Stopwatch};
use super::kernels::{Loaded, buffer};
use super::pass::Pass;
use super::plan::{Plan, Step};
use crate::Watch;
use crate::stats::RayCounts;

const IN_FLIGHT: usize = 2;
/// With hundreds of bounces, fewer threads run in order to stay within this.
const MOST_SCRATCH_BYTES: usize = 256 << 20;

pub struct Pipeline<'a> {
    pub cuda: &'a Cuda,
    pub pass: &'a Pass,
    pub loaded: &'a Loaded,
    pub world: &'a GpuWorld<'static>,
    pub plan: Plan,
}

#[derive(Default)]
pub struct Totals {
    pub rays: RayCounts,
    pub kernel: Duration,
    pub download: Duration,
    pub launches: u64,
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
    /// Those of the band that have not stopped.
    pixels: u64,
}

impl Pipeline<'_> {
    /// Brings `rows` up to the plan's goal, unless `watch` stops it first.
    pub fn run(&self, rows: &mut Rows, watch: Watch) -> Result<Totals> {
        let (card, bands) = (&self.cuda.card, self.plan.bands(rows.samples));
        if bands.is_empty() {
            return Ok(Totals::default());
        }
        let mut memory = self
            .allocate(bands.len().min(IN_FLIGHT))
            .map_err(|cause| card.failure("make room for the picture", cause))?;
        self.trace(&mut memory, bands, rows, watch).map_err(|cause| card.failure("run its kernel", cause))
    }

    fn floats(&self, rows: u32) -> usize {
        (rows * self.plan.window.width) as usize * self.pass.channels() as usize
    }

    fn allocate(&self, slots: usize) -> DriverResult<Memory<'_>> {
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
        let slots = (0..slots).map(slot).collect::<DriverResult<_>>()?;
        let Pass { kernel, params, .. } = self.pass;
        let parts = (kernel.parts_per_bounce * params.bounces
            + kernel.parts_per_channel * self.pass.channels())
        .max(1);
        let block_bytes = (parts * BLOCK_SIZE) as usize * size_of::<Part>();
        let blocks = self.loaded.blocks.min((MOST_SCRATCH_BYTES / block_bytes) as u32);
        // SAFETY: a warp reads only the scratch memory that it has written.
        let scratch = unsafe { stream.alloc(blocks as usize * block_bytes) }?;
        Ok(Memory { cuda: self.cuda, slots, scratch, blocks })
    }

    fn trace(
        &self,
        memory: &mut Memory,
        bands: Vec<Step>,
        rows: &mut Rows,
        watch: Watch,
    ) -> DriverResult<Totals> {
        let (plan, mut totals, mut bands) = (&self.plan, Totals::default(), bands.into_iter());
        let first = (0..memory.slots.len()).zip(&mut bands);
        let mut flights = first
            .map(|(slot, step)| self.begin(memory, slot, step, rows))
            .collect::<DriverResult<VecDeque<_>>>()?;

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
            totals.rays += RayCounts {
                camera: flight.pixels * u64::from(step.samples),
                bounce,
                shadow,
                ..RayCounts::default()
            };
            (watch.on_work)(step.work());
            if let Some(step) = plan.after(step) {
                flights.push_back(self.submit(memory, Flight { step, done: 0, ..flight })?);
                continue;
            }
            let span = self.span(step, rows);
            self.pass.store(&slot.host_sums.as_slice()?[..self.floats(step.rows)], &mut rows.sums[span]);
            rows.samples[step.first_row as usize..][..step.rows as usize].fill(plan.goal);
            if let Some(step) = bands.next().filter(|_| !watch.is_paused()) {
                flights.push_back(self.begin(memory, flight.slot, step, rows)?);
            }
        }
        Ok(totals)
    }

    /// Of a band's sums in `rows`.
    fn span(&self, step: Step, rows: &Rows) -> Range<usize> {
        step.first_row as usize * rows.row_length()..(step.first_row + step.rows) as usize * rows.row_length()
    }

    /// Queues a band's first step, after the upload of any sums that it adds to.
    fn begin(&self, memory: &mut Memory, slot: usize, step: Step, rows: &Rows) -> DriverResult<Flight> {
        let mut pixels = u64::from(step.rows * self.plan.window.width);
        if step.first_sample > 0 {
            let (Slot { sums, host_sums, .. }, floats) = (&mut memory.slots[slot], self.floats(step.rows));
            let staged = &mut host_sums.as_mut_slice()?[..floats];
            pixels = self.pass.load(&rows.sums[self.span(step, rows)], step.first_sample, staged);
            self.cuda.compute.memcpy_htod(&*staged, &mut sums.slice_mut(..floats))?;
        }
        self.submit(memory, Flight { slot, step, done: 0, pixels })
    }

    /// Queues a launch and its download. The slot's last download must be over.
    fn submit(&self, memory: &mut Memory, flight: Flight) -> DriverResult<Flight> {
        let (Cuda { compute, copy, .. }, slot) = (self.cuda, &mut memory.slots[flight.slot]);
        let band = Band {
            sums: buffer(&slot.sums, compute),
            scratch: buffer(&memory.scratch, compute),
            counters: buffer(&slot.counters, compute),
            channels: self.pass.channels(),
            aovs: self.pass.aovs,
            ..self.plan.record(flight.step)
        };
        if flight.done == 0 {
            compute.memset_zeros(&mut slot.counters)?;
        }
        let blocks = memory.blocks.min((band.tasks - flight.done).div_ceil(BLOCK_SIZE / WARP_SIZE));
        slot.kernel.start.record(compute)?;
        // SAFETY: `allocate` sized the memory for this plan, `Memory` waits before it frees it, and the
        // world is borrowed for longer still.
        unsafe { self.loaded.launch(compute, blocks, self.world, &self.pass.params, &band) }?;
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
