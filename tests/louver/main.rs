//! Tests through the binary and the public API, in one program so that they link once.

mod bad_input;
#[cfg(unix)]
mod ceilings;
mod command_line;
mod compare;
#[cfg(target_os = "linux")]
mod cuda;
mod data;
mod degenerate;
mod determinism;
mod exporters;
mod faults;
#[cfg(unix)]
mod files;
mod formats;
mod framing;
mod geometry;
mod glass;
mod gltf;
mod imports;
#[cfg(unix)]
mod jobs;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod looks;
mod manuals;
mod model;
mod path;
mod pbrt;
mod post;
#[cfg(unix)]
mod profile;
mod scattering;
mod scene_format;
mod schema;
mod staging;
mod support;
mod sweep;
mod textures;
mod whitted;
