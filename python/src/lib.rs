//! `louver._louver`: the native part of the Python package, on the library's public API.

mod arrays;
mod camera;
#[path = "../../src/cli/mod.rs"]
mod cli;
mod error;
mod film;
mod geometry;
mod job;
mod material;
mod medium;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[path = "../../src/no_cxx_runtime.rs"]
mod no_cxx_runtime;
mod options;
mod rays;
mod scene;
mod series;
mod shelf;
mod threads;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

/// It ends the process itself, since Python would raise the signals that the command has dealt with.
#[pyfunction]
fn run_command(launcher: Vec<OsString>, arguments: Vec<OsString>) {
    let code = cli::main(cli::Invocation { launcher, arguments });
    std::process::exit((0..=u8::MAX).find(|&number| ExitCode::from(number) == code).unwrap_or(1).into())
}

#[pyfunction]
fn set_denoiser_command(program: OsString, arguments: Vec<OsString>) {
    louver::oidn_helper::set_command(program, arguments);
}

/// It ends the process itself too.
#[pyfunction]
fn serve_denoiser() {
    std::process::exit(louver::oidn_helper::serve().is_err().into())
}

#[pymodule]
fn _louver(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<camera::Camera>()?;
    module.add_class::<film::Film>()?;
    module.add_class::<job::Job>()?;
    module.add_class::<material::Light>()?;
    module.add_class::<material::Material>()?;
    module.add_class::<medium::Medium>()?;
    module.add_class::<rays::Hits>()?;
    module.add_class::<scene::Scene>()?;
    module.add_function(wrap_pyfunction!(series::save_movie, module)?)?;
    module.add_function(wrap_pyfunction!(series::save_contact_sheet, module)?)?;
    module.add_function(wrap_pyfunction!(series::save_dataset, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(serve_denoiser, module)?)?;
    module.add_function(wrap_pyfunction!(set_denoiser_command, module)?)?;
    module.add_function(wrap_pyfunction!(threads::forget_threads, module)?)
}
