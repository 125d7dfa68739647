//! The format-neutral description of a scene, and the settings for rendering it.

mod backdrops;
mod calibration;
mod camera;
mod cloud;
mod curves;
mod cut;
mod display;
mod framing;
mod grid;
mod instance;
mod light;
pub mod limits;
mod material;
mod medium;
mod mesh;
mod motion;
mod names;
mod normalize;
mod orbit;
mod projector;
pub mod proxies;
mod repaint;
pub mod rig;
mod settings;
mod shutter;
mod sky;
mod smooth;
mod solidify;
mod specks;

use std::collections::BTreeMap;
use std::f32::consts::FRAC_1_PI;
use std::sync::{Arc, OnceLock};

pub use calibration::{Calibration, Distortion};
pub use camera::{Camera, Clip, Projection, View};
pub use cloud::{Cloud, point_scale};
pub use curves::{Basis, Curves, LINE_RADIUS};
pub use cut::Cut;
pub use display::{Denoiser, Display, Look, ToneMap};
use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
pub use grid::{Grid, GridBuilder, Tile};
pub use instance::{Group, Instance};
pub use light::{Cone, Environment, EnvironmentMap, Fade, Light, Source};
pub use material::{AlphaMode, Hair, Mapping, Material, Mix, Pattern, Pbr, Phong, Slot, TextureMap, Wrap};
pub use medium::{Field, Medium};
pub use mesh::{Attribute, Mesh};
pub use motion::Motion;
pub use names::Names;
pub use normalize::Normalization;
pub use orbit::Orbit;
pub use projector::Projector;
pub use settings::{Crop, Filter, Integrator, Region, Sampler, Settings, name_in};
pub use shutter::{CameraMotion, Trajectory, interpolate};
pub use sky::Sky;

use crate::error::Warnings;
use crate::math::Bounds;

/// With a level of noise, by default.
const MOST_ADAPTIVE_SPP: u32 = 1024;

/// Shapes, materials and lights, with the camera and settings that their file asks for.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub spheres: Vec<Sphere>,
    pub rectangles: Vec<Rectangle>,
    /// Copies of a scene share them, and a world's cache knows them by their addresses.
    pub meshes: Vec<Arc<Mesh>>,
    pub instances: Vec<Instance>,
    /// Of the spheres, the rectangles, then the instances. If there are none, they count from 1.
    pub ids: Vec<u32>,
    pub names: Names,
    pub groups: Vec<Group>,
    /// By the index of a mesh: what stands in for each of its materials.
    pub paints: BTreeMap<u32, Arc<Material>>,
    /// Of spheres, rectangles and instances. A mesh carries its own.
    pub materials: Vec<Material>,
    pub lights: Vec<Light>,
    /// Whether Blender exported them, which by default turns each watt into 683 lumens.
    pub has_blender_lights: bool,
    /// The integrator in whose units the lights are. The other one converts them.
    pub made_for: Integrator,
    pub environment: Environment,
    /// What fills the space outside all solids.
    pub medium: Option<Arc<Medium>>,
    /// Whether the environment is the user's choice, and not the file's.
    pub has_borrowed_environment: bool,
    /// Whether `StudioUnlessLit` means the studio, once that is settled for all the frames of a sequence.
    pub needs_studio: Option<bool>,
    /// In degrees about the zenith, anticlockwise from above.
    pub environment_rotation: f64,
    /// Multiplies the environment.
    pub environment_strength: Option<f32>,
    pub shadow_catcher: Option<Floor>,
    /// Whether the edges of faces are drawn.
    pub has_wireframe: bool,
    /// What has been done to the file's shapes: see [`Self::repaint`], [`Self::normalize`] and [`Self::cut_by`].
    pub paint: Option<Vec3>,
    pub normalization: Option<Normalization>,
    pub cut: Option<Arc<Cut>>,
    /// For the studio, environment maps and the shadow catcher. If absent, +Y.
    pub up: Option<DVec3>,
    /// Whether `up` is only the custom of the format.
    pub is_up_assumed: bool,
    pub view: View,
    pub crop: Option<Crop>,
    /// See [`Self::subject`].
    pub subject: OnceLock<Option<Subject>>,
    pub settings: Settings,
    pub stated: Stated,
    pub display: Display,
    pub offer: Offer,
    /// Only where something is animated.
    pub rig: Option<Arc<rig::Rig>>,
    /// Its bounds through an animation. If there are any, they place the camera and the shadow catcher, which then stay still.
    pub envelope: Vec<Bounds>,
    /// How long the shutter stays open around the time of a pose, in seconds.
    pub shutter: f64,
    /// Of the instances that move meanwhile, by id.
    pub trajectories: BTreeMap<u32, Trajectory>,
    pub camera_motion: Option<CameraMotion>,
    pub warnings: Warnings,
}

/// A floor under the shapes, which is unseen but for what they do to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Floor {
    /// It shows their shadows.
    Matte,
    /// It shows their reflections too, which fade with height.
    Glossy,
}

impl Floor {
    /// As the command line takes them.
    pub const NAMES: [(&'static str, Self); 2] = [("matte", Self::Matte), ("glossy", Self::Glossy)];
}

/// The part of a scene that framing and the shadow catcher go by, where that is not all of it.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    pub bounds: Bounds,
    /// What lies outside it, for a note.
    pub left_out: &'static str,
}

/// The names of the things in a file that one can choose among. A name may be empty.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Offer {
    /// In the order of their nodes.
    pub cameras: Vec<String>,
    /// In the order of the file.
    pub animations: Vec<String>,
    /// Of the materials.
    pub variants: Vec<String>,
}

/// Which of the settings whose defaults depend on the integrator or the light the file gives.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stated {
    pub spp: bool,
    pub bounces: bool,
    pub exposure: bool,
    /// By the caller, and so over a camera file's.
    pub size: bool,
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
#[non_exhaustive]
pub struct Census {
    /// Of every instance, degenerate ones too, but not those that stand in for exact shapes.
    pub triangles: u64,
    /// Of every instance of a point cloud.
    pub points: u64,
    /// The straight pieces of every instance of curves.
    pub curve_segments: u64,
    /// Exact ones.
    pub spheres: usize,
    /// Exact ones.
    pub rectangles: usize,
    /// Each counts once, however many instances it has.
    pub meshes: usize,
    /// Of those.
    pub instances: usize,
    /// Of all shapes.
    pub materials: usize,
    /// Point, spot and directional ones.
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

    pub fn camera_for(&self, view: &View) -> Camera {
        framing::complete(view, self, self.settings.size)
    }

    /// What was dropped or substituted in loading.
    pub fn warnings(&self) -> &[String] {
        self.warnings.as_slice()
    }

    /// Also takes its defaults for what the file does not state.
    pub fn use_integrator(&mut self, integrator: Integrator) {
        let (settings, defaults) = (&mut self.settings, Settings::of(integrator));
        settings.integrator = integrator;
        let default_spp = if settings.noise.is_some() { MOST_ADAPTIVE_SPP } else { defaults.spp };
        settings.spp = if self.stated.spp { settings.spp } else { default_spp };
        settings.bounces = if self.stated.bounces { settings.bounces } else { defaults.bounces };
        self.deepen_paths();
    }

    /// Unless the samples are stated, it brings its own default for them.
    pub fn use_noise(&mut self, noise: f32) {
        self.settings.noise = Some(noise);
        self.settings.spp = if self.stated.spp { self.settings.spp } else { MOST_ADAPTIVE_SPP };
    }

    /// For a scene that has no lights. A black environment gives way to the studio, unless emitters light the scene.
    pub fn fall_back_on_studio(&mut self) {
        self.made_for = Integrator::Path;
        if matches!(self.environment, Environment::Uniform([0.0, 0.0, 0.0])) {
            self.environment = Environment::StudioUnlessLit;
        }
    }

    /// The unit vector that points up.
    pub fn zenith(&self) -> DVec3 {
        self.up.map_or(DVec3::Y, |up| up.normalize_or(DVec3::Y))
    }

    /// The rotation from +Y to the zenith.
    pub fn upright(&self) -> DMat3 {
        DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Y, self.zenith()))
    }

    pub fn environment_turn(&self) -> DMat3 {
        DMat3::from_axis_angle(self.zenith(), self.environment_rotation.to_radians())
    }

    /// Its own, and the sun of its sky.
    pub fn all_lights(&self) -> impl Iterator<Item = Light> {
        let map = if let Environment::Map(map) = &self.environment { Some(map) } else { None };
        let sun = map.and_then(|map| {
            let turn = self.environment_turn() * map.orientation.unwrap_or(self.upright());
            let sun = (*map.sun.clone()?).transformed(&DAffine3::from_mat3(turn));
            let unit = if self.made_for == Integrator::Whitted { FRAC_1_PI } else { 1.0 };
            Some(Light {
                color: sun.color * map.color * (self.environment_strength.unwrap_or(1.0) * unit),
                ..sun
            })
        });
        self.lights.iter().cloned().chain(sun)
    }

    pub fn mesh_of(&self, instance: &Instance) -> &Mesh {
        &self.meshes[instance.mesh as usize]
    }

    /// In the order in which a world numbers them.
    pub fn all_materials(&self) -> impl Iterator<Item = &Material> {
        self.materials.iter().chain((0..self.meshes.len()).flat_map(|mesh| self.materials_of(mesh)))
    }

    pub fn materials_of(&self, mesh: usize) -> impl Iterator<Item = &Material> {
        let paint = self.paints.get(&(mesh as u32)).map(Arc::as_ref);
        self.meshes[mesh].materials.iter().map(move |own| paint.unwrap_or(own))
    }

    /// Those of the shapes in order, and then numbers without end.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.ids.iter().copied().chain(1..)
    }

    pub fn bounds(&self) -> Bounds {
        let spheres = self.spheres.iter().map(Sphere::bounds);
        let rectangles = self.rectangles.iter().map(Rectangle::bounds);
        let instances = self.instances.iter().map(|instance| instance.bounds(self.mesh_of(instance)));
        spheres.chain(rectangles).chain(instances).fold(Bounds::EMPTY, Bounds::union)
    }

    /// The shapes must all be there.
    pub fn subject(&self) -> Option<Subject> {
        // No lock is held meanwhile, since a rayon worker that waits could take up a job that needs it.
        self.subject.get().copied().unwrap_or_else(|| {
            let found = backdrops::subject(self).or_else(|| specks::subject(self));
            *self.subject.get_or_init(|| found)
        })
    }

    /// The least `(point - from) · up` over the points of the scene.
    pub fn lowest(&self, from: DVec3, up: DVec3) -> f64 {
        -framing::support(self, from, -up)
    }

    pub fn census(&self) -> Census {
        let meshes = self.instances.iter().map(|instance| self.mesh_of(instance));
        Census {
            points: meshes.clone().filter(|mesh| mesh.is_cloud()).map(|mesh| mesh.radii.len() as u64).sum(),
            curve_segments: meshes.clone().map(|mesh| mesh.segments.len() as u64).sum(),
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
