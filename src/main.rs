//! The `louver` command.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exact_samples;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod no_cxx_runtime;

fn main() -> std::process::ExitCode {
    louver::run_command_line()
}
