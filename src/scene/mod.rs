//! The format-neutral description of a scene, and the settings for rendering it.

mod camera;
mod display;
mod framing;
mod instance;
mod light;
pub mod limits;
mod material;
mod mesh;
mod orbit;
pub mod rig;
mod settings;
mod smooth;
mod specks;

use std::sync::{Arc, OnceLock};

use glam::{DMat3, DQuat, DVec3};

pub use camera::{Camera, Clip, Projection, View};
pub use display::{Denoiser, Display, Look, ToneMap};
pub use instance::Instance;
pub use light::{Cone, Environment, Fade, Light, Panorama, Source};
pub use material::{AlphaMode, Material, Pbr, Phong, Slot, TextureMap, Wrap};
pub use mesh::{Attribute, Mesh};
pub use orbit::Orbit;
pub use settings::{Crop, Filter, Integrator, Region, Sampler, Settings, name_in};

use crate::error::Warnings;
use crate::math::Bounds;

/// Shapes, materials and lights, with the camera and settings that their file asks for.
///
/// ```
/// let scene = louver::Scene::load("scenes/starter.toml")?;
/// assert!(scene.warnings().is_empty());
/// let size = scene.settings().size;
/// assert_eq!((size, scene.camera(size).position), ([800, 500], [0.0, 2.4, 8.0]));
/// # Ok::<(), louver::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub(crate) spheres: Vec<Sphere>,
    pub(crate) rectangles: Vec<Rectangle>,
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) instances: Vec<Instance>,
    /// Of spheres, rectangles and instances. A mesh carries its own.
    pub(crate) materials: Vec<Material>,
    pub(crate) lights: Vec<Light>,
    /// Whether Blender exported them, which by default turns each watt into 683 lumens.
    pub(crate) has_blender_lights: bool,
    /// The integrator in whose units the lights are. The other one converts them.
    pub(crate) made_for: Integrator,
    pub(crate) environment: Environment,
    /// Whether the environment is the user's choice, and not the file's.
    pub(crate) has_borrowed_sky: bool,
    /// Whether `StudioUnlessLit` means the studio, once that is settled for all the frames of a sequence.
    pub(crate) needs_studio: Option<bool>,
    /// Whether a floor lies under the shapes, unseen but for their shadows.
    pub(crate) ground: bool,
    /// Where the sky is, for the studio, panoramas and the ground. If absent, +Y.
    pub(crate) up: Option<DVec3>,
    /// Whether `up` is only the custom of the format.
    pub(crate) is_up_assumed: bool,
    pub(crate) view: View,
    pub(crate) crop: Option<Crop>,
    /// See [`Self::subject`].
    pub(crate) subject: OnceLock<Option<Bounds>>,
    pub(crate) settings: Settings,
    pub(crate) stated: Stated,
    pub(crate) display: Display,
    pub(crate) offer: Offer,
    /// Only where something is animated.
    pub(crate) rig: Option<Arc<rig::Rig>>,
    /// Its bounds through an animation. If there are any, they place the camera and the ground, which then stay still.
    pub(crate) envelope: Vec<Bounds>,
    pub(crate) warnings: Warnings,
}

/// The names of the things in a file that one can choose among. A name may be empty.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    pub cameras: Vec<String>,
    pub animations: Vec<String>,
    pub variants: Vec<String>,
}

/// Which of the settings whose defaults depend on the integrator or the light the file gives.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stated {
    pub spp: bool,
    pub bounces: bool,
    pub exposure: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Sphere {
    pub center: DVec3,
    pub radius: f64,
    pub material: u32,
}

/// The parallelogram `corner + a·edges[0] + b·edges[1]`, for a and b in [0, 1].
#[derive(Clone, Copy, Debug)]
pub struct Rectangle {
    pub corner: DVec3,
    pub edges: [DVec3; 2],
    pub material: u32,
}

impl Sphere {
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.center - self.radius, max: self.center + self.radius }
    }
}

impl Rectangle {
    pub fn corners(&self) -> [DVec3; 4] {
        let [a, b] = self.edges;
        [DVec3::ZERO, a, a + b, b].map(|offset| self.corner + offset)
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.corners())
    }
}

/// How much a scene holds.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Census {
    /// Of every instance, degenerate ones too, but not those that stand in for exact shapes.
    pub triangles: u64,
    pub spheres: usize,
    pub rectangles: usize,
    pub meshes: usize,
    pub instances: usize,
    pub materials: usize,
    pub lights: usize,
}

impl Scene {
    /// The settings that the file asks for, and the defaults where it is silent.
    pub fn settings(&self) -> Settings {
        self.settings.clone()
    }

    /// The file's camera or, if it has none, one that fits the scene into a picture of `size`.
    pub fn camera(&self, size: [u32; 2]) -> Camera {
        framing::complete(&self.view, self, size)
    }

    pub(crate) fn camera_for(&self, view: &View) -> Camera {
        framing::complete(view, self, self.settings.size)
    }

    /// What was dropped or substituted in loading.
    pub fn warnings(&self) -> &[String] {
        self.warnings.as_slice()
    }

    /// Also takes its defaults for what the file does not state.
    pub(crate) fn use_integrator(&mut self, integrator: Integrator) {
        let (settings, defaults) = (&mut self.settings, Settings::of(integrator));
        settings.integrator = integrator;
        settings.spp = if self.stated.spp { settings.spp } else { defaults.spp };
        settings.bounces = if self.stated.bounces { settings.bounces } else { defaults.bounces };
    }

    /// For a scene that has no lights. A black sky gives way to the studio, unless emitters light the scene.
    pub(crate) fn fall_back_on_studio(&mut self) {
        self.made_for = Integrator::Path;
        if matches!(self.environment, Environment::Uniform([0.0, 0.0, 0.0])) {
            self.environment = Environment::StudioUnlessLit;
        }
    }

    /// The unit vector towards the sky.
    pub(crate) fn zenith(&self) -> DVec3 {
        self.up.map_or(DVec3::Y, |up| up.normalize_or(DVec3::Y))
    }

    /// The rotation from +Y to the zenith.
    pub(crate) fn upright(&self) -> DMat3 {
        DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Y, self.zenith()))
    }

    pub(crate) fn mesh_of(&self, instance: &Instance) -> &Mesh {
        &self.meshes[instance.mesh as usize]
    }

    /// In the order in which a world numbers them.
    pub(crate) fn all_materials(&self) -> impl Iterator<Item = &Material> {
        self.materials.iter().chain(self.meshes.iter().flat_map(|mesh| &mesh.materials))
    }

    pub(crate) fn bounds(&self) -> Bounds {
        let spheres = self.spheres.iter().map(Sphere::bounds);
        let rectangles = self.rectangles.iter().map(Rectangle::bounds);
        let instances = self.instances.iter().map(|instance| instance.bounds(self.mesh_of(instance)));
        spheres.chain(rectangles).chain(instances).fold(Bounds::EMPTY, Bounds::union)
    }

    /// What framing and the ground go by, if there are stray specks outside it. The shapes must all be there.
    pub(crate) fn subject(&self) -> Option<Bounds> {
        // No lock is held meanwhile, since a rayon worker that waits could take up a job that needs it.
        self.subject.get().copied().unwrap_or_else(|| {
            let found = specks::subject(self);
            *self.subject.get_or_init(|| found)
        })
    }

    /// The least `(point - from) · up` over the points of the scene.
    pub(crate) fn lowest(&self, from: DVec3, up: DVec3) -> f64 {
        -framing::support(self, from, -up)
    }

    pub(crate) fn census(&self) -> Census {
        let meshes = self.instances.iter().map(|instance| self.mesh_of(instance));
        Census {
            triangles: meshes.filter(|mesh| !mesh.is_analytic).map(|mesh| mesh.triangles.len() as u64).sum(),
            spheres: self.spheres.len(),
            rectangles: self.rectangles.len(),
            meshes: self.meshes.len(),
            instances: self.instances.len(),
            materials: self.all_materials().count(),
            lights: self.lights.len(),
        }
    }
}
