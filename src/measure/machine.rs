//! The machine that a measurement ran on.

use std::fmt;

use louver_kernel::simd::Simd;
use louver_trace::cpu::usable_cpus;
use serde::Serialize;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// The machine that this runs on, as reports describe it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Machine {
    /// The name of the processor.
    pub cpu: String,
    /// Hardware threads.
    pub logical_cpus: usize,
    /// After affinity masks and cgroup quotas.
    pub usable_cpus: usize,
    /// Its instruction sets, narrowest first.
    pub simd: Vec<&'static str>,
    /// In all.
    pub memory_bytes: u64,
    /// The operating system and its version.
    pub system: String,
    /// The release.
    pub louver: &'static str,
}

impl Machine {
    /// Asks the system.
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
