//! A scene, with where it came from.

mod arrays;
mod assembly;
mod builder;
mod camera_overrides;
mod light;
mod material;
mod medium;
mod mesh;
mod overrides;
mod shape;
mod shape_overrides;
mod texture;
mod together;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use glam::DVec3;
use louver_scene::error::printable;
use louver_scene::scene::{self as description, Orbit};

pub(crate) use self::assembly::Assembly;
pub use self::builder::{Instance, MaterialId, MeshId, SceneBuilder};
pub use self::camera_overrides::CameraOverrides;
pub use self::light::Light;
pub use self::material::Material;
pub use self::medium::{Grid, Medium};
pub use self::mesh::Mesh;
pub use self::overrides::{Background, DisplayOverrides, Exposure, Overrides};
use self::shape::Shape;
pub use self::shape_overrides::ShapeOverrides;
pub use self::texture::{Environment, Texture};
use crate::{
    Camera, Census, Choices, Error, LoadOptions, Normalization, Offer, Resolver, Result, Settings, Sources,
};

/// Shapes, materials and lights, with the camera and settings that their file asks for.
///
/// Making and changing one uses the current rayon pool; see [`Renderer::install`](crate::Renderer::install).
///
/// ```
/// let scene = louver::Scene::load("scenes/starter.toml")?;
/// assert!(scene.warnings().is_empty());
/// let size = scene.settings().size;
/// assert_eq!((size, scene.camera(size).position), ([800, 500], [0.0, 2.4, 8.0]));
///
/// let error = louver::Scene::load("absent.glb").unwrap_err();
/// assert_eq!(error.kind(), louver::ErrorKind::Input);
/// assert!(error.to_string().starts_with("absent.glb: cannot read the file"));
/// # Ok::<(), louver::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub(crate) contents: description::Scene,
    pub(crate) sources: Sources,
    pub(crate) choices: Choices,
    /// Of the pose, in seconds. If absent, the scene is at rest.
    pub(crate) time: Option<f64>,
    pub(crate) load_time: Duration,
    /// They outlast a pose, which puts the file's own camera back.
    pub(crate) aim: CameraOverrides,
    /// For the size in the settings. Framing reads every vertex, so it is done once.
    camera: Option<Camera>,
    file: PathBuf,
}

impl Scene {
    /// Reads a file of any [`SceneFormat`](crate::SceneFormat), which its extension tells. [`LoadOptions`] says
    /// which other files it may read.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// Like [`Self::load`], with a choice of the files that it may read, and of what it takes from them.
    ///
    /// ```
    /// use louver::{LoadOptions, Scene};
    ///
    /// let mut options = LoadOptions::default();
    /// options.confine_toml = true; // it was uploaded
    /// options.allow_paths.push("scenes/textures".into());
    /// assert!(Scene::load_with("scenes/materials.toml", &options)?.warnings().is_empty());
    /// # Ok::<(), louver::Error>(())
    /// ```
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        Self::load_through(path, options, &Resolver::default())
    }

    /// Like [`Self::load_with`]. Afterwards `resolver` knows the scene's files, even if this has failed.
    pub fn load_through(path: impl AsRef<Path>, options: &LoadOptions, resolver: &Resolver) -> Result<Self> {
        resolver.begin(path.as_ref(), options)?;
        Self::read(path.as_ref(), &options.choices, resolver)
    }

    /// Reads the `bytes` of a file called `name`, and touches no disk.
    ///
    /// `fetch` gives the bytes of the files that it names in turn, or nothing for one that is missing. It gets paths
    /// with `/` that start where `name` does. They are never absolute, and hold no `..`.
    ///
    /// ```
    /// use louver::{Choices, Scene};
    ///
    /// let obj = "mtllib red.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
    /// let fetch = |name: &str| (name == "toy/red.mtl").then(|| "newmtl red\nKd 1 0 0".into());
    /// let scene = Scene::from_bytes("toy/flag.obj", obj.into(), &Choices::default(), fetch)?;
    /// assert!(scene.census().triangles == 1 && scene.warnings().is_empty());
    /// # Ok::<(), louver::Error>(())
    /// ```
    pub fn from_bytes(
        name: &str,
        bytes: Vec<u8>,
        choices: &Choices,
        fetch: impl FnMut(&str) -> Option<Vec<u8>> + Send + 'static,
    ) -> Result<Self> {
        let resolver = Resolver::default();
        resolver.begin_in_memory(name.as_ref(), bytes, Box::new(fetch));
        Self::read(name.as_ref(), choices, &resolver)
    }

    fn read(path: &Path, choices: &Choices, resolver: &Resolver) -> Result<Self> {
        let start = Instant::now();
        Ok(Self {
            contents: louver_import::load(path, choices, resolver)?,
            sources: resolver.sources(),
            choices: choices.clone(),
            file: path.to_owned(),
            load_time: start.elapsed(),
            ..Self::default()
        })
    }

    /// The settings that the file and any [`Overrides`] ask for, and the defaults where they are silent.
    pub fn settings(&self) -> Settings {
        self.contents.settings.clone()
    }

    pub(crate) fn set_settings(&mut self, settings: Settings) {
        self.camera.take_if(|_| settings.size != self.contents.settings.size);
        self.contents.settings = settings;
    }

    /// The file's camera or, if it has none, one that fits the scene into a picture of `size`.
    pub fn camera(&self, size: [u32; 2]) -> Camera {
        self.camera
            .filter(|_| size == self.contents.settings.size)
            .unwrap_or_else(|| self.contents.camera(size))
    }

    /// Cameras around it.
    pub fn orbit(&self) -> Orbit {
        Orbit::new(&self.contents)
    }

    /// What was dropped or substituted.
    pub fn warnings(&self) -> &[String] {
        self.contents.warnings()
    }

    /// Whether louver places the camera, since nothing else does.
    pub fn is_framed(&self) -> bool {
        self.contents.view.position.is_none()
    }

    /// What the user should hear of that.
    pub fn framing_note(&self) -> Option<String> {
        let scene = &self.contents;
        self.is_framed().then(|| {
            let up = match scene.view.up {
                None => ", with +Y up (see --up)",
                Some(DVec3::Z) if scene.is_up_assumed => ", with +Z up (see --up)",
                Some(DVec3::NEG_Y) if scene.is_up_assumed => ", with -Y up (see --up)",
                Some(_) => "",
            };
            let others = scene
                .subject()
                .map_or(String::new(), |subject| format!(", and without {}", subject.left_out));
            format!("the camera has no position, so the scene is framed automatically{up}{others}")
        })
    }

    /// That of its file, safe to print.
    pub fn name(&self) -> String {
        printable(&self.file.file_name().map_or("the scene".into(), |name| name.to_string_lossy()))
    }

    /// The name of the shape with this [`Hit::id`](crate::Hit::id): from a [`SceneBuilder`], a node, or a mesh's file.
    pub fn name_of(&self, id: u32) -> Option<&str> {
        self.contents.names.get(id)
    }

    /// The id of the first shape with this name.
    pub fn id_of(&self, name: &str) -> Option<u32> {
        self.contents.names.iter().find(|&(_, own)| own == name).map(|(id, _)| id)
    }

    /// The id of every shape with its name, or else with that of its material. That may be empty.
    pub fn id_table(&self) -> BTreeMap<u32, &str> {
        let scene = &self.contents;
        let entry = |(id, mut shape): (u32, Shape)| {
            let material = match (shape.material().copied(), shape) {
                (None, Shape::Instance(instance)) => scene.materials_of(instance.mesh as usize).next(),
                (index, _) => index.map(|index| &scene.materials[index as usize]),
            };
            (id, self.name_of(id).or(material.map(|material| &*material.name)).unwrap_or_default())
        };
        // A shape may be hidden in this pose only.
        shape::shapes_of(scene).map(entry).chain(scene.names.iter()).collect()
    }

    /// In degrees, as [`Overrides::environment_rotation`] has set it.
    pub fn environment_rotation(&self) -> f64 {
        self.contents.environment_rotation
    }

    /// What [`ShapeOverrides::normalize`] has done to it.
    pub fn normalization(&self) -> Option<Normalization> {
        self.contents.normalization
    }

    /// The files that it was made from.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// How much it holds.
    pub fn census(&self) -> Census {
        self.contents.census()
    }

    /// The least and the greatest corner of a box around its shapes, if it has any.
    pub fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        let bounds = self.contents.bounds();
        (!bounds.is_empty()).then(|| [bounds.min.into(), bounds.max.into()])
    }

    /// What [`Choices`] can name.
    pub fn offer(&self) -> &Offer {
        &self.contents.offer
    }

    /// The time of the last key in seconds, if anything moves.
    pub fn duration(&self) -> Option<f32> {
        self.contents.duration()
    }

    /// Moves an animated scene to `time`, in seconds: its shapes, its lights and the file's camera. Before its first
    /// key and after its last, an animation stands still. A framed camera stays where it sees the whole animation.
    pub fn pose(&mut self, time: f64) -> Result<()> {
        if !time.is_finite() {
            return Err(Error::usage(format_args!("the time must be finite, not {time}")));
        }
        let (start, scene) = (Instant::now(), &mut self.contents);
        if scene.envelope.is_empty() && (scene.shadow_catcher.is_some() || scene.view.placed().is_none()) {
            scene.envelop();
        }
        (self.time, self.camera) = (Some(time), None);
        scene.pose(time).map_err(|cause| Error::input(&self.file, format_args!("at {time} s: {cause}")))?;
        self.aim.apply(scene)?;
        self.load_time += start.elapsed();
        Ok(())
    }
}
