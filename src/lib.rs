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
pub use cli::main as run_command_line;
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use kernel::query::{Hit, Ray};
pub use render::{Options, RenderStats, Renderer, World};
pub use scene::{Camera, Filter, Integrator, Projection, Region, Sampler, Scene, Settings};
pub use simd::Simd;
pub use stats::RayCounts;

/// The parts that benches/ times and fuzz/ feeds. Nothing here is stable.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::bvh::{Primitive, Tree};
    pub use crate::kernel::ray::Ray;
    pub use crate::kernel::triangle::ShearedRay;
    pub use crate::kernel::{rectangle, sphere};
    pub use crate::math::Aabb;
    pub use crate::post::gaussian::{Edges, Gaussian, ROWS};
    pub use crate::post::histogram::LevelHistogram;
    pub use crate::post::image::Image;
    pub use crate::post::lanes::in_lanes;
    pub use crate::simd::{Float, Lanes, Vector, WithLanes};
    pub use crate::world::layout;

    pub fn dispatch<T: WithLanes>(simd: crate::Simd, task: T) -> T::Output {
        simd.dispatch(task)
    }

    pub fn read_texture(path: &std::path::Path) -> crate::Result<()> {
        crate::picture::read_texture(path).map(drop)
    }

    /// What a render does with a file before it traces a ray, but for the studio and the path tracer's tables,
    /// which take a hundred times as long as the rest.
    pub fn prepare(path: &std::path::Path) -> crate::Result<()> {
        use crate::scene::Environment;
        let mut scene = crate::Scene::load(path)?;
        scene.pose(0.4).map_err(|cause| crate::Error::input(path, cause))?;
        scene.camera(scene.settings.size).check().map_err(crate::Error::usage)?;
        scene.use_integrator(crate::Integrator::Whitted);
        if matches!(scene.environment, Environment::Studio | Environment::StudioUnlessLit) {
            scene.environment = Default::default();
        }
        crate::world::World::build(&scene).map(drop)
    }
}
