//! Cameras around a scene, and the files that list them. [`RenderJob::views`] gives those of `louver batch`.
//!
//! ```
//! use louver::dataset::{CameraFile, Dataset};
//! use louver::{Aov, Options, Overrides, RenderJob, Renderer, Scene};
//!
//! # let folder = std::env::temp_dir().join(format!("louver-dataset-{}", std::process::id()));
//! let (mut scene, mut overrides) = (Scene::load("scenes/meshes/knot.ply")?, Overrides::default());
//! (overrides.size, overrides.spp, overrides.shapes.normalize) = (Some([32, 32]), Some(1), true);
//! scene.apply(&overrides)?;
//! let renderer = Renderer::new(&Options::default())?;
//! let mut job = RenderJob::for_series(&renderer, scene)?;
//! job.add_aovs(Dataset::AOVS_FOR_COLMAP);
//!
//! let mut dataset = Dataset::with_colmap(3);
//! for (index, camera) in job.views(&renderer, 3, None)?.into_iter().enumerate() {
//!     job.set_camera(camera)?;
//!     let (finished, picture) = (job.render(&renderer)?.0.finish(&renderer)?, folder.join(format!("{index}.png")));
//!     finished.write(&picture)?;
//!     dataset.add(camera, &finished, &picture, [])?;
//! }
//! dataset.keys = job.about();
//! dataset.write(&folder)?;
//! assert_eq!(CameraFile::read(&folder.join("sparse/0"))?.views(), 3);
//! # std::fs::remove_dir_all(folder).unwrap();
//! # Ok::<(), louver::Error>(())
//! ```
//!
//! [`RenderJob::views`]: crate::RenderJob::views

mod colmap;
mod seeds;

use std::io::Write;
use std::path::{Path, PathBuf};

use louver_import::cameras;
pub use louver_import::{CameraFile, ListedModel, read_model_list};
pub use louver_scene::scene::Orbit;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::seeds::Seeds;
use crate::picture::{Format, holds_floats};
use crate::{Aov, Camera, Error, Finished, Result, files};

/// The views of one scene, for its `transforms.json` and perhaps a COLMAP model.
#[derive(Default)]
pub struct Dataset {
    /// More for the top level of `transforms.json`, such as [`RenderJob::about`](crate::RenderJob::about).
    pub keys: Value,
    /// That of its 16-bit PNGs: see [`WriteOptions::depth_scale`](crate::WriteOptions::depth_scale).
    pub depth_scale: Option<f64>,
    views: Vec<(Camera, [u32; 2], Value)>,
    seeds: Option<Seeds>,
}

impl Dataset {
    /// It is written last.
    pub const CAMERAS: &str = "transforms.json";
    /// The films of a dataset [with a COLMAP model](Self::with_colmap) must have these.
    pub const AOVS_FOR_COLMAP: [Aov; 2] = [Aov::Mask, Aov::Position];

    /// It gets a COLMAP model too, whose seed points are shared out among about so many `views`.
    pub fn with_colmap(views: usize) -> Self {
        Self { seeds: Some(Seeds::new(views)), ..Self::default() }
    }

    /// Those that [`Self::write`] writes.
    pub fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let of_colmap = colmap::FILES.into_iter().filter(|_| self.seeds.is_some());
        of_colmap.chain([Self::CAMERAS]).map(|name| folder.join(name)).collect()
    }

    /// Fails if its files cannot hold such a view.
    pub fn check(&self, camera: &Camera, size: [u32; 2]) -> Result<()> {
        self.seeds
            .as_ref()
            .map_or(Ok(()), |_| cameras::colmap::camera_line(camera, size).map(drop))
            .map_err(Error::usage)
    }

    /// Lists a view of the whole frame. The caller writes its `picture` and the files of its `aovs`, all in one folder.
    pub fn add<'a>(
        &mut self,
        camera: Camera,
        finished: &Finished,
        picture: &Path,
        aovs: impl IntoIterator<Item = (&'a PathBuf, Aov)>,
    ) -> Result<()> {
        self.check(&camera, finished.size())?;
        self.seeds.iter_mut().try_for_each(|seeds| seeds.add(&camera, finished))?;
        let name = |path: &Path| Value::from(path.file_name().unwrap_or_default().to_string_lossy());
        let mut names = json!({ "file_path": name(picture) });
        for (path, aov) in aovs {
            keys_of(aov, path).into_iter().for_each(|key| names[key] = name(path));
        }
        self.views.push((camera, finished.size(), names));
        Ok(())
    }

    /// Writes the camera files.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut file = cameras::transforms::write(&self.views);
        if let Some(seeds) = &self.seeds {
            colmap::write(folder, &self.views, seeds)?;
            file["ply_file_path"] = colmap::POINT_CLOUD.into();
        }
        if let Some(scale) = self.depth_scale {
            file["integer_depth_scale"] = scale.into();
        }
        self.keys.as_object().into_iter().flatten().for_each(|(key, value)| file[key] = value.clone());
        files::write(&folder.join(Self::CAMERAS), |out| writeln!(out, "{file:#}"))
    }
}

/// Besides ours, those of Nerfstudio and of instant-ngp. A likeness must not pass for the values.
fn keys_of(aov: Aov, path: &Path) -> Vec<String> {
    let (name, is_png) = (aov.name(), Format::of(path) == Ok(Format::Png));
    let is_likeness = match aov {
        Aov::Depth | Aov::Distance => !is_png,
        _ => matches!(aov, Aov::Position | Aov::Flow | Aov::Samples),
    };
    match aov {
        _ if is_likeness && !holds_floats(path) => vec![format!("{name}_preview_path")],
        Aov::Depth | Aov::Mask if is_png => vec![format!("{name}_file_path"), format!("{name}_path")],
        _ => vec![format!("{name}_file_path")],
    }
}

/// What [`Orbit::random`] takes for the model with this `name`. It is the same on every machine.
pub fn seed_of(name: &str, seed: u64) -> u64 {
    xxh3_64_with_seed(name.replace('\\', "/").as_bytes(), seed)
}

/// One of the `environments` for the model with this `name`, and a rotation for it in degrees.
pub fn random_environment<'a, T>(environments: &'a [T], name: &str, seed: u64) -> Option<(&'a T, f64)> {
    let hash = xxh3_64_with_seed(b"environment", seed_of(name, seed));
    Some((
        environments.get((hash >> 32) as usize % environments.len().max(1))?,
        f64::from(hash as u32 % 3600) / 10.0,
    ))
}
