//! The `louver` command. It uses only the public API of the library.

mod cli;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exact_samples;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod no_cxx_runtime;

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    cli::main(cli::Invocation { launcher: Vec::new(), arguments: std::env::args_os().collect() })
}
