//! The choice of device, and how a caller follows a render on it.

use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use louver_scene::error::Error;

/// What traces the rays. As text it is `cpu`, `cuda`, `cuda:N` or `auto`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The processor's cores.
    #[default]
    Cpu,
    /// The NVIDIA GPU with this index.
    Cuda(usize),
    /// The first NVIDIA GPU that starts, or the processor if none does.
    Auto,
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(0) => f.write_str("cuda"),
            Self::Cuda(index) => write!(f, "cuda:{index}"),
            Self::Auto => f.write_str("auto"),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim() {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            "auto" => Ok(Self::Auto),
            other => (other.strip_prefix("cuda:").and_then(|index| index.parse().ok()).map(Self::Cuda))
                .ok_or_else(|| Error::usage("expected cpu, cuda, cuda:N or auto")),
        }
    }
}

/// How a caller follows a render, and stops it.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    /// Called, from any thread, with the work that was just done: rows times samples.
    pub on_work: &'a (dyn Fn(u64) + Sync),
    /// Stops it at once. The bands in progress are given up.
    pub cancel: &'a AtomicBool,
    /// From then on, the bands in progress are the last.
    pub pause_at: Option<Instant>,
}

impl<'a> Watch<'a> {
    pub fn telling(on_work: &'a (dyn Fn(u64) + Sync)) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self { on_work, cancel: &NEVER, pause_at: None }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    pub fn is_paused(&self) -> bool {
        self.pause_at.is_some_and(|time| Instant::now() >= time)
    }
}
