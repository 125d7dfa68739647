//! The machine that a measurement ran on.

use std::fmt;

use serde::Serialize;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::device::usable_cpus;
use crate::simd::Simd;

#[derive(Clone, Debug, Serialize)]
pub struct Machine {
    pub cpu: String,
    pub logical_cpus: usize,
    /// After affinity masks and cgroup quotas.
    pub usable_cpus: usize,
    pub simd: Vec<&'static str>,
    pub memory_bytes: u64,
    pub system: String,
    pub louver: &'static str,
}

impl Machine {
    pub fn this() -> Self {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(wanted);
        let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
        Self {
            cpu: brand.unwrap_or(std::env::consts::ARCH).into(),
            logical_cpus: system.cpus().len(),
            usable_cpus: usable_cpus(),
            simd: Simd::available().map(Simd::name).collect(),
            memory_bytes: system.total_memory(),
            system: System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into()),
            louver: env!("CARGO_PKG_VERSION"),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cpu, usable_cpus, logical_cpus, system, .. } = self;
        write!(
            f,
            "{cpu}, {usable_cpus} of {logical_cpus} CPUs usable, {:.0} GiB, {system}",
            self.memory_bytes as f64 / f64::from(1 << 30)
        )
    }
}
