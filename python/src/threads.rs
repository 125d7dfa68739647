//! Runs work with the GIL released, on renderers that no two calls share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use louver::{Device, Options, Renderer, Simd};
use pyo3::prelude::*;

use crate::error::{Error, raise};

/// Between two looks at Python's signals, and two reports of progress.
const PATIENCE: Duration = Duration::from_millis(50);
const MOST_IDLE: usize = 8;

/// What the keywords say of [`Options`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Machine {
    pub threads: Option<usize>,
    pub device: Device,
    pub simd: Option<Simd>,
    pub band_height: Option<u32>,
}

/// A renderer that one call has to itself.
pub struct Lease {
    machine: Machine,
    pub renderer: Renderer,
    cancel: Arc<AtomicBool>,
}

/// It is locked only under the GIL, and so never while Python forks.
static IDLE: Mutex<Vec<Lease>> = Mutex::new(Vec::new());
/// The forks that have led to this process.
pub static FORKS: AtomicU32 = AtomicU32::new(0);

fn idle(_: Python) -> MutexGuard<'static, Vec<Lease>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a child process, which has none of its parent's threads and must not wait for them.
#[pyfunction]
pub fn forget_threads(py: Python) {
    std::mem::forget(std::mem::take(&mut *idle(py)));
    FORKS.fetch_add(1, Relaxed);
}

impl Lease {
    pub fn take(py: Python, machine: Machine) -> PyResult<Self> {
        let known = {
            let mut idle = idle(py);
            idle.iter().rposition(|lease| lease.machine == machine).map(|at| idle.remove(at))
        };
        if let Some(lease) = known {
            return Ok(lease);
        }
        let (mut options, cancel) = (Options::default(), Arc::<AtomicBool>::default());
        Machine {
            threads: options.threads,
            device: options.device,
            simd: options.simd,
            band_height: options.band_height,
        } = machine;
        (options.cancel, options.uses_calling_thread) = (Some(cancel.clone()), true);
        Ok(Self { machine, renderer: py.detach(|| Renderer::new(&options)).map_err(raise)?, cancel })
    }

    pub fn give_back(self, py: Python) {
        let mut idle = idle(py);
        if idle.len() == MOST_IDLE {
            idle.remove(0);
        }
        idle.push(self);
    }
}

/// For work of a few milliseconds, on the calling thread.
pub fn briefly<T: Send>(
    py: Python,
    machine: Machine,
    work: impl FnOnce(&Renderer) -> T + Send,
) -> PyResult<T> {
    let lease = Lease::take(py, machine)?;
    let outcome = py.detach(|| work(&lease.renderer));
    lease.give_back(py);
    Ok(outcome)
}

pub fn run<T: Send + 'static>(
    py: Python,
    machine: Machine,
    work: impl FnOnce(&Renderer) -> louver::Result<T> + Send + 'static,
) -> PyResult<T> {
    run_telling(py, machine, None, |renderer, _| work(renderer))
}

/// On a thread of its own, while this one waits for signals and calls `progress` with the share that `work` tells of.
/// If either raises, a render is cancelled, and other work is left to end by itself.
pub fn run_telling<T: Send + 'static>(
    py: Python,
    machine: Machine,
    progress: Option<&Bound<PyAny>>,
    work: impl FnOnce(&Renderer, &(dyn Fn(f64) + Sync)) -> louver::Result<T> + Send + 'static,
) -> PyResult<T> {
    let tell = |share: f64| progress.map_or(Ok(()), |progress| progress.call1((share,)).map(drop));
    tell(0.0)?;
    let (lease, share) = (Lease::take(py, machine)?, Arc::new(AtomicU64::new(0)));
    let (cancel, told, (sender, mut receiver)) = (lease.cancel.clone(), share.clone(), mpsc::channel());
    let thread = std::thread::Builder::new().name("louver".into()).stack_size(8 << 20).spawn(move || {
        // The bits of floats that are not negative have their order.
        let outcome = work(&lease.renderer, &|share| _ = told.fetch_max(share.to_bits(), Relaxed));
        let _ = sender.send((lease, outcome));
    });
    thread.map_err(|cause| Error::new_err(format!("cannot start a thread: {cause}")))?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(PATIENCE)) {
            Ok((lease, outcome)) => {
                lease.give_back(py);
                return outcome.map_err(raise).and_then(|outcome| tell(1.0).map(|()| outcome));
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::new_err("louver has panicked, which is a bug in it"));
            }
            Err(RecvTimeoutError::Timeout) => {
                let heard = py.check_signals().and_then(|()| tell(f64::from_bits(share.load(Relaxed))));
                heard.inspect_err(|_| cancel.store(true, Relaxed))?;
            }
        }
    }
}
