//! A parallel ray tracer.
//!
//! # From a file to a picture
//!
//! A [`RenderJob`] does what the `louver render` command does: it frames a model that has no camera, lights one that
//! has no lights, and chooses the exposure.
//!
//! ```
//! use louver::{Options, Overrides, RenderJob, Renderer, Scene};
//!
//! # let folder = std::env::temp_dir().join(format!("louver-doc-{}", std::process::id()));
//! let mut scene = Scene::load("scenes/meshes/knot.ply")?;
//! let mut overrides = Overrides::default();
//! (overrides.size, overrides.spp) = (Some([64, 48]), Some(4));
//! scene.apply(&overrides)?;
//!
//! let renderer = Renderer::new(&Options::default())?;
//! let (film, _) = RenderJob::new(&renderer, scene)?.render(&renderer)?;
//! film.finish(&renderer)?.write(folder.join("knot.png"))?;
//! # std::fs::remove_dir_all(folder).unwrap();
//! # Ok::<(), louver::Error>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | make a scene from arrays, or from bytes | [`SceneBuilder`], [`Scene::from_bytes`] |
//! | change a scene between pictures | [`EditableScene`] |
//! | follow, stop, save, resume or share out a long render | [`RenderJob::start`], [`Options::cancel`], [`Film::merge`] |
//! | get depths, normals and other AOVs | [`RenderJob::add_aovs`], [`Film::aov`] |
//! | render many views | [`dataset`] |
//! | put many pictures in one file | [`picture::Movie`], [`picture::ContactSheet`] |
//! | trace your own rays | [`Renderer::intersect`], [`Renderer::intersect_surfaces`] |
//! | see where the time goes | [`measure`] |
//!
//! # Into your own buffer
//!
//! Build a [`Scene`] into a [`World`] once, and render that from as many cameras as you like.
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

#![warn(missing_docs)]
#![cfg_attr(not(unix), allow(dead_code, unused_imports, reason = "profiles need Unix"))]

pub mod dataset;
pub mod devices;
#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod exact_samples;
mod film;
pub mod measure;
mod render;
mod scene;

pub use louver_import::{
    Choices, Format as SceneFormat, LoadOptions, Lookup, Resolver, Sources, scene_schema,
};
pub use louver_kernel::simd::Simd;
pub use louver_post::Wanted;
pub use louver_scene::error::{Error, ErrorKind, Result};
pub use louver_scene::film::{Aov, Aovs, Shard};
pub use louver_scene::scene::{
    Basis, Calibration, Camera, Census, Denoiser, Distortion, Filter, Floor, Integrator, Normalization,
    Offer, Projection, Projector, Region, Sampler, Settings, Sky, Slot, ToneMap,
};
pub use louver_trace::Device;
pub use louver_trace::cpu::{Hit, Ray, RayCaster, SurfaceHit};
pub use louver_trace::stats::RayCounts;

pub use self::film::{Film, Finished, WriteOptions};
pub use self::render::{
    Blank, EditableScene, Options, RenderJob, RenderStats, Renderer, Run, RunOptions, Stop, World,
};
pub use self::scene::{
    Background, CameraOverrides, DisplayOverrides, Environment, Exposure, Grid, Instance, Light, Material,
    MaterialId, Medium, Mesh, MeshId, Overrides, Scene, SceneBuilder, ShapeOverrides, Texture,
};

/// Writing files whole or not at all, and telling them apart.
pub mod files {
    pub use louver_scene::files::{
        FileId, check_writable, extension, hash, head, is_stream, read, remove_leftovers, write,
    };

    pub use crate::render::checkpoint::is_checkpoint;
}

/// The limits on settings. The manual lists those on files too.
pub mod limits {
    pub use louver_scene::scene::limits::{
        BLUR, BOUNCES, BRIGHTNESS, COORDINATE, EXPOSURE, FRAMES, MARGIN, PICTURE_SIDE, SAMPLES, SECONDS,
        STACK_SAMPLES, STRENGTH, SWEEP_ROWS, SWEEP_RUNS, THREADS,
    };
}

/// Running Open Image Denoise in another process, for a program that has a libstdc++ which is too old for it.
pub mod oidn_helper {
    pub use louver_post::oidn_helper::{serve, set_command};
}

/// Reading, writing and comparing picture files.
pub mod picture {
    pub use louver_scene::picture::color::srgb_to_linear;
    pub use louver_scene::picture::compare::Difference;
    pub use louver_scene::picture::{
        ContactSheet, Format, Movie, Picture, Pixels, Rgba, holds_floats, read, write,
    };
}

/// Words and figures for people.
pub mod text {
    pub use louver_scene::error::{printable, quoted};

    pub use crate::measure::figures::{counted, exact, seconds};
}
