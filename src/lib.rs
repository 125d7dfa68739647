//! A parallel ray tracer.
//!
//! Load a [`Scene`], build it into a [`World`] once, and render that into your own buffer from as many
//! cameras as you like.
//!
//! ```
//! use louver::{Options, Renderer, Scene};
//!
//! let scene = Scene::load("scenes/classic.toml")?;
//! let renderer = Renderer::new(&Options::default())?;
//! let world = renderer.build(&scene)?;
//!
//! let mut settings = scene.settings();
//! settings.size = [160, 120];
//! let mut pixels = vec![0.0; settings.buffer_len()];
//! let stats = renderer.render(&world, &scene.camera(settings.size), &settings, &mut pixels)?;
//!
//! assert_eq!(pixels[..3], [0.0, 0.1, 0.1]); // the background, at the top left
//! assert_eq!(stats.rays.camera, 160 * 120 * 4);
//! # Ok::<(), louver::Error>(())
//! ```

#![cfg_attr(feature = "internals", allow(missing_docs, reason = "the internals are not part of the API"))]
#![cfg_attr(not(unix), allow(dead_code, unused_imports, reason = "profiles need Unix"))]

mod bvh;
mod cli;
mod device;
mod error;
#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod exact_samples;
mod files;
mod film;
mod import;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod kernel;
mod math;
mod measure;
mod picture;
mod post;
mod render;
mod scene;
mod simd;
mod stats;
mod storage;
mod world;

#[doc(hidden)]
pub use cli::{Allocator as CommandLineAllocator, main as run_command_line};
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use import::LoadOptions;
pub use kernel::query::{Hit, Ray};
pub use render::{Options, RenderStats, Renderer, World};
pub use scene::{Camera, Filter, Integrator, Projection, Region, Sampler, Scene, Settings};
pub use simd::Simd;
pub use stats::RayCounts;
