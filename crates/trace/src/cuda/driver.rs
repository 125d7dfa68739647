//! Finds NVIDIA's driver and its GPUs, and words their errors.

use std::fmt;
use std::time::Duration;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUevent_flags, CUresult};
use cudarc::driver::{CudaContext, CudaEvent, DriverError, result};
use louver_scene::error::{Error, ErrorKind, Result, printable};
use serde::Serialize;

pub type DriverResult<T> = std::result::Result<T, DriverError>;

/// The version of CUDA, and the compute capability, that the PTX is compiled for.
const OLDEST_DRIVER: Version = Version(12, 0);
const OLDEST_CARD: Version = Version(7, 5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(i32, i32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl Serialize for Version {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A driver that is new enough, and has at least one GPU.
pub struct Driver {
    version: Version,
    pub cards: usize,
}

/// An NVIDIA GPU.
#[derive(Clone, Debug, Serialize)]
pub struct Card {
    /// As in `cuda:N`.
    pub index: usize,
    pub name: String,
    pub compute_capability: Version,
    pub multiprocessors: u32,
    pub memory_bytes: u64,
    /// The newest that its driver supports.
    pub cuda_version: Version,
    /// By its compute mode. The driver would call that an unknown error.
    #[serde(skip)]
    is_prohibited: bool,
}

fn unusable(reason: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Device, reason)
}

impl Driver {
    pub fn find() -> Result<Self> {
        // SAFETY: this loads the system's driver library, whose initialisers have no preconditions.
        // Every other call of cudarc panics without it.
        if !unsafe { sys::is_culib_present() } {
            let library = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
            return Err(unusable(format_args!("no NVIDIA driver was found: {library} cannot be loaded")));
        }
        let broken = |cause: DriverError| match cause.0 {
            CUresult::CUDA_ERROR_NO_DEVICE => unusable("the NVIDIA driver found no GPU"),
            _ => unusable(format_args!("the NVIDIA driver cannot start: {}", explain(cause))),
        };
        // This also initialises the driver, which must come first.
        let cards = CudaContext::device_count().map_err(broken)?;
        let mut number = 0;
        // SAFETY: it writes one integer.
        unsafe { sys::cuDriverGetVersion(&raw mut number) }.result().map_err(broken)?;
        let version = Version(number / 1000, number % 1000 / 10);
        if version < OLDEST_DRIVER {
            return Err(unusable(format_args!(
                "the NVIDIA driver is too old: it has CUDA {version}, and louver needs {OLDEST_DRIVER} (driver 525 or newer)"
            )));
        }
        match cards {
            ..=0 => Err(broken(DriverError(CUresult::CUDA_ERROR_NO_DEVICE))),
            cards => Ok(Self { version, cards: cards as usize }),
        }
    }

    /// Describes a GPU without starting it.
    pub fn card(&self, index: usize) -> Result<Card> {
        if index >= self.cards {
            let last = self.cards - 1;
            return Err(unusable(format_args!("there is no cuda:{index}; the last GPU is cuda:{last}")));
        }
        let describe = || {
            let device = result::device::get(index as i32)?;
            // SAFETY: the driver has just given out `device`.
            let attribute = |attribute| unsafe { result::device::get_attribute(device, attribute) };
            Ok(Card {
                index,
                name: printable(&result::device::get_name(device)?),
                compute_capability: Version(
                    attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                    attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
                ),
                multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32,
                // SAFETY: as above.
                memory_bytes: unsafe { result::device::total_mem(device) }? as u64,
                cuda_version: self.version,
                is_prohibited: attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)?
                    == sys::CUcomputemode::CU_COMPUTEMODE_PROHIBITED as i32,
            })
        };
        describe().map_err(|cause| unusable(format_args!("cuda:{index} does not answer: {}", explain(cause))))
    }
}

impl Card {
    /// Whether it can run the kernels.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.is_prohibited {
            return Err(unusable(format_args!("{self} may not be used: its compute mode is \"prohibited\"")));
        }
        if self.compute_capability >= OLDEST_CARD {
            return Ok(());
        }
        Err(unusable(format_args!(
            "{self} is too old: it has compute capability {}, and louver needs {OLDEST_CARD}",
            self.compute_capability
        )))
    }

    pub(super) fn failure(&self, action: impl fmt::Display, cause: DriverError) -> Error {
        unusable(format_args!("{self} cannot {action}: {}", explain(cause)))
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cuda:{} ({})", self.index, self.name)
    }
}

fn explain(cause: DriverError) -> String {
    let text = match cause.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => "out of memory".into(),
        CUresult::CUDA_ERROR_STUB_LIBRARY => "the library is the toolkit's stub, not a driver".into(),
        _ => cause.error_string().map_or("no reason is given".into(), std::ffi::CStr::to_string_lossy),
    };
    format!("{text} (CUDA error {})", cause.0 as u32)
}

/// Two events around some work on a stream.
pub struct Stopwatch {
    pub start: CudaEvent,
    pub end: CudaEvent,
}

impl Stopwatch {
    pub fn new(context: &std::sync::Arc<CudaContext>) -> DriverResult<Self> {
        // cudarc's default has no time, and the driver's keeps a core spinning for as long as the host waits.
        let event = || context.new_event(Some(CUevent_flags::CU_EVENT_BLOCKING_SYNC));
        Ok(Self { start: event()?, end: event()? })
    }

    /// Waits for the work to end.
    pub fn wait(&self) -> DriverResult<Duration> {
        let milliseconds = self.start.elapsed_ms(&self.end)?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}
