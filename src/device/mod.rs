//! The machinery that runs kernels over a frame.

mod cpu;

pub use cpu::{Cpu, WORKER_NAME, usable_cpus};
