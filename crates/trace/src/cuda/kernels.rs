//! The kernels that the binary holds, and how one is launched.

use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use cudarc::driver::{
    CudaFunction, CudaSlice, CudaStream, DevicePtr, DeviceRepr, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;
use flate2::bufread::DeflateDecoder;
use louver_kernel::params::KernelParams;
use louver_shaders_cuda::layout::{
    BLOCK_SIZE, Band, Buffer, Counters, GpuWorld, OPEN_TASKS, WHITTED_PARTS_PER_BOUNCE,
};
use louver_shaders_cuda::ptx;

use super::Cuda;
use super::driver::DriverResult;

/// A module of PTX with one function, which takes a `GpuWorld`, `KernelParams` and a `Band`.
pub struct Kernel {
    pub(super) name: &'static str,
    /// Deflated.
    ptx: &'static [u8],
    /// Each thread's scratch memory, in parts of 16 bytes.
    pub(super) parts_per_bounce: u32,
    pub(super) parts_per_channel: u32,
}

/// Only the colour, with no shadow catcher.
pub const WHITTED: Kernel = Kernel {
    name: "render_whitted",
    ptx: ptx::WHITTED,
    parts_per_bounce: WHITTED_PARTS_PER_BOUNCE,
    parts_per_channel: 0,
};

pub const WHITTED_AOVS: Kernel = Kernel { name: "render_whitted_aovs", ptx: ptx::WHITTED_AOVS, ..WHITTED };

pub const PATH: Kernel = Kernel {
    name: "render_path",
    ptx: ptx::PATH,
    parts_per_bounce: 0,
    parts_per_channel: OPEN_TASKS.div_ceil(4),
};

pub struct Loaded {
    function: CudaFunction,
    /// As many as the GPU can run at once.
    pub blocks: u32,
    pub time: Duration,
}

#[repr(transparent)]
struct Argument<T>(T);

// SAFETY: it is plain data, and kernels are compiled from the same `repr(C)` definitions.
unsafe impl<T: Copy> DeviceRepr for Argument<T> {}

impl Loaded {
    /// The driver compiles the PTX, or finds it in its cache.
    pub fn new(cuda: &Cuda, kernel: &Kernel) -> DriverResult<Self> {
        let (start, stream) = (Instant::now(), &cuda.compute);
        let ptx = std::io::read_to_string(DeflateDecoder::new(kernel.ptx)).expect("the build deflated it");
        let function = stream.context().load_module(Ptx::from_src(ptx))?.load_function(kernel.name)?;
        let each = function.occupancy_max_active_blocks_per_multiprocessor(BLOCK_SIZE, 0, None)?;
        let loaded =
            Self { function, blocks: (each * cuda.card.multiprocessors).max(1), time: Duration::ZERO };

        // The driver puts some work off until the first launch, where it would be timed as the kernel's.
        let counters = stream.alloc_zeros::<u8>(size_of::<Counters>())?;
        let nothing = Band { counters: buffer(&counters, stream), ..Band::zeroed() };
        // SAFETY: with no tasks, a kernel touches only the counters.
        unsafe { loaded.launch(stream, 1, &GpuWorld::default(), &KernelParams::zeroed(), &nothing) }?;
        stream.synchronize()?;
        Ok(Self { time: start.elapsed(), ..loaded })
    }

    /// # Safety
    /// The memory that `world` and `band` point to must outlive the launch, and suit `band` and `blocks`.
    pub unsafe fn launch(
        &self,
        stream: &CudaStream,
        blocks: u32,
        world: &GpuWorld,
        params: &KernelParams,
        band: &Band,
    ) -> DriverResult<()> {
        let shape =
            LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (BLOCK_SIZE, 1, 1), shared_mem_bytes: 0 };
        let (world, params, band) = (Argument(*world), Argument(*params), Argument(*band));
        // SAFETY: every kernel takes these three, and the caller vouches for their memory.
        unsafe { stream.launch_builder(&self.function).arg(&world).arg(&params).arg(&band).launch(shape) }
            .map(drop)
    }
}

/// `memory`, as a kernel that writes elements of `T` to it sees it.
pub fn buffer<T, Stored>(memory: &CudaSlice<Stored>, stream: &CudaStream) -> Buffer<T> {
    Buffer::new(memory.device_ptr(stream).0)
}
