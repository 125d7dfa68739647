//! The `louver` command.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exact_samples;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod no_cxx_runtime;

#[global_allocator]
static ALLOCATOR: louver::CommandLineAllocator = louver::CommandLineAllocator;

fn main() -> std::process::ExitCode {
    louver::run_command_line()
}
