//! A [`Scene`] flattened into the arrays that kernels read.

mod albedo;
mod appearance;
mod arrangement;
mod blas;
mod bvhs;
mod cache;
mod curves;
mod data;
mod emitters;
mod environment;
mod fitting;
mod light_tree;
mod materials;
mod meshes;
mod motion;
mod nesting;
mod objects;
mod points;
mod shells;
mod slivers;
mod studio;
mod textures;
mod volumes;

use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec3};
use louver_kernel::layout::{self, feature};
use louver_kernel::math::NONE;
use louver_kernel::shapes::{Rectangle, Shape, Sphere, object};
use louver_scene::error::Result;
use louver_scene::math::Bounds;
use louver_scene::scene::{CameraMotion, Integrator, Scene};
use louver_scene::storage::Storage;
use rayon::prelude::*;

use self::appearance::Appearance;
use self::arrangement::Arrangement;
pub use self::cache::Cache;
use self::curves::Curves;
pub use self::data::{InPlace, Memory};
use self::emitters::Lights;
pub use self::emitters::brightness;
use self::materials::Materials;
pub use self::materials::class_of;
use self::meshes::Triangles;
pub use self::motion::Motions;
use self::points::Points;
use self::textures::{TextureList, Textures};
use crate::bvh::{Aabb, Bvh, Node, Primitive};
use crate::photons::Surveys;

/// With no more than this many spheres, or rectangles, testing each is quicker than walking a BVH.
pub const FEW_SHAPES: usize = 12;
/// Likewise for instances, whose own root node does the culling.
const FEW_INSTANCES: usize = 2;

/// A scene made ready for tracing. It serves any number of cameras and settings.
pub struct World {
    /// The point of the scene that is zero here, so that a scene far from zero keeps its detail.
    pub(crate) origin: DVec3,
    pub(crate) spheres: Vec<Sphere>,
    pub(crate) rectangles: Vec<Rectangle>,
    pub(crate) instances: Vec<layout::Instance>,
    /// One for each instance.
    pub(crate) extras: Vec<layout::Extras>,
    /// Its objects are one to a leaf. It is empty if all are unaccelerated.
    pub(crate) tlas: Storage<Node>,
    pub(crate) unaccelerated: Unaccelerated,
    /// The corners of a few convex shapes that together contain the scene.
    pub(crate) hulls: Vec<[DVec3; 8]>,
    pub(crate) triangles: Arc<Triangles>,
    pub(crate) points: Points,
    pub(crate) curves: Curves,
    pub(crate) motions: Motions,
    pub(crate) camera_motion: Option<CameraMotion>,
    pub(crate) appearance: Appearance,
    pub(crate) textures: Textures,
    pub(crate) materials: Materials,
    /// In the scene's coordinates.
    pub(crate) shell_points: Vec<DVec3>,
    pub(crate) lights: Lights,
    pub(crate) environment: layout::Environment,
    /// Its mean.
    pub environment_radiance: f32,
    /// The most of any texel, if it is sampled.
    pub(crate) brightest_environment: f32,
    pub(crate) environment_cdfs: Vec<f32>,
    environment_strength: f32,
    pub(crate) shadow_catcher: layout::ShadowCatcher,
    pub(crate) bounds: Aabb,
    pub(crate) zenith: Vec3,
    pub(crate) surveys: Surveys,
}

/// How many objects of each kind stay out of the TLAS: all of them or none.
#[derive(Clone, Copy, Debug)]
pub struct Unaccelerated {
    pub(crate) spheres: usize,
    pub(crate) rectangles: usize,
    pub(crate) instances: usize,
}

impl World {
    /// Runs on the current rayon pool.
    pub fn build(scene: &Scene) -> Result<Self> {
        Self::build_with(scene, None)
    }

    /// Likewise, with what an earlier one has left in `cache`.
    pub fn rebuild(scene: &Scene, cache: &mut Cache) -> Result<Self> {
        // After a failure, some entries would outlive their meshes.
        let mut taken = std::mem::take(cache);
        let world = Self::build_with(scene, Some(&mut taken))?;
        *cache = Cache { _meshes: scene.meshes.clone(), ..taken };
        Ok(world)
    }

    fn build_with(scene: &Scene, mut cache: Option<&mut Cache>) -> Result<Self> {
        let scene = &*scene.with_fitted_materials();
        let bounds = scene.bounds();
        let origin = bounds.local_origin();
        let mut textures = TextureList::new(origin);
        let appearance = Appearance::new(scene, origin, &mut textures);
        let mut materials = Materials::new(scene, origin, &mut textures);
        let shell_points = shells::find(scene, &mut materials.records, cache.as_deref_mut());
        let textures = textures.finish();
        if scene.settings.integrator == Integrator::Path {
            materials.albedos();
        }
        let shapes = Arrangement::new(scene, &materials.records, origin);
        let (triangles, places) = Triangles::build(&shapes.blases, cache.as_deref_mut())?;

        let few = |count: usize, most: usize| if count <= most { count } else { 0 };
        let unaccelerated = Unaccelerated {
            spheres: few(shapes.spheres.len(), FEW_SHAPES),
            rectangles: few(shapes.rectangles.len(), FEW_SHAPES),
            // Only the way in from the TLAS asks for the time.
            instances: few(shapes.placed.len(), if shapes.moves() { 0 } else { FEW_INSTANCES }),
        };
        let mut boxes = Vec::new();
        let mut add = |kind: u32, unaccelerated: usize, bounds: &mut dyn Iterator<Item = Bounds>| {
            // Padded twice: a ray is rounded once more on its way into an instance.
            let primitive =
                |(bounds, id): (Bounds, u32)| Primitive::new(Aabb::narrow(bounds, origin).padded(), id);
            boxes.extend(bounds.zip(kind..).skip(unaccelerated).map(primitive));
        };
        add(
            Sphere::FIRST_ID,
            unaccelerated.spheres,
            &mut shapes.spheres.iter().map(|sphere| sphere.bounds()),
        );
        add(
            Rectangle::FIRST_ID,
            unaccelerated.rectangles,
            &mut shapes.rectangles.iter().map(|rectangle| rectangle.bounds()),
        );
        let fitted = fitting::bounds(&shapes.placed, &places, &triangles.nodes);
        let swept = if shapes.moves() { fitted.iter().copied().fold(bounds, Bounds::union) } else { bounds };
        add(object::INSTANCE, unaccelerated.instances, &mut fitted.into_iter());
        let curves = Curves::place(&shapes.curves, origin)?;
        let block = |index| Primitive::new(curves.bounds(index).padded(), object::CURVES + index as u32);
        boxes.extend((0..curves.blocks.len()).map(block));
        let mut points = Points::place(&shapes.clouds, origin)?;
        let cluster = |index| Primitive::new(points.bounds(index).padded(), object::POINTS + index as u32);
        boxes.par_extend((0..points.clusters.len()).into_par_iter().with_min_len(meshes::GRAIN).map(cluster));
        let tlas = build_tlas(boxes)?;
        points.fill_attributes(&shapes.clouds);

        let mut ids = shapes.ids.iter().copied();
        let spheres = shapes
            .spheres
            .iter()
            .zip(&mut ids)
            .map(|(sphere, id)| objects::sphere(sphere, id, origin))
            .collect();
        let rectangles = shapes
            .rectangles
            .iter()
            .zip(&mut ids)
            .map(|(rectangle, id)| objects::rectangle(rectangle, id, origin))
            .collect();
        let (instances, extras) = shapes
            .placed
            .iter()
            .zip(ids)
            .map(|(placed, id)| objects::instance(placed, &places[placed.blas], id, origin))
            .unzip();
        let mut world = Self {
            origin,
            spheres,
            rectangles,
            instances,
            extras,
            tlas,
            unaccelerated,
            hulls: hulls(scene, bounds, origin),
            motions: Motions::new(&shapes, &triangles, &places, origin)?,
            camera_motion: scene.camera_motion,
            triangles,
            points,
            curves,
            appearance,
            textures,
            materials,
            shell_points,
            lights: Lights::default(),
            environment: environment::unlit(scene),
            environment_radiance: 0.0,
            brightest_environment: 0.0,
            environment_cdfs: Vec::new(),
            environment_strength: scene.environment_strength.unwrap_or(1.0),
            bounds: Aabb::narrow(swept, origin),
            zenith: scene.zenith().as_vec3(),
            surveys: Surveys::default(),
            shadow_catcher: objects::shadow_catcher(scene, bounds, origin),
        };
        world.lights = Lights::new(&world, scene, &shapes, &places);
        world.light_environment(&scene.environment, cache);
        Ok(world)
    }

    /// The bytes of its BVHs, with the triangles, points and curves in their leaves.
    pub fn bvh_bytes(&self) -> usize {
        size_of_val(&*self.tlas)
            + size_of_val(&*self.triangles.nodes)
            + size_of_val(&*self.triangles.blocks)
            + size_of_val(&*self.points.balls)
            + size_of_val(&*self.curves.blocks)
    }

    pub fn has_environment_map(&self) -> bool {
        self.environment.texture != NONE
    }

    pub fn has_volumes(&self) -> bool {
        !self.materials.volumes.records.is_empty()
    }

    pub fn has_emitters(&self) -> bool {
        self.materials.features & feature::EMITS != 0
    }

    /// Whether a denoiser's guides may be other than the first hit's.
    pub fn has_clear_surfaces(&self) -> bool {
        self.materials.features & feature::SHARP != 0
    }

    pub fn has_alpha(&self) -> bool {
        self.materials.features & feature::ALPHA_TEST != 0
    }

    /// Of any channel of any material.
    pub fn brightest_emission(&self) -> f32 {
        self.materials.records.iter().flat_map(|material| material.values.emission).fold(0.0, f32::max)
    }
}

/// Unlike `get_or_init`, it holds no lock during `make`: a rayon worker that waits there for its part could take up
/// another job that needs the same value.
pub(crate) fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let made = make();
        cell.get_or_init(|| made)
    })
}

fn hulls(scene: &Scene, bounds: Bounds, origin: DVec3) -> Vec<[DVec3; 8]> {
    let spheres = scene.spheres.iter().map(|sphere| sphere.bounds().corners());
    let rectangles =
        scene.rectangles.iter().map(|rectangle| std::array::from_fn(|i| rectangle.corners()[i % 4]));
    let instances = scene.instances.iter().map(|instance| {
        scene.mesh_of(instance).bounds.corners().map(|corner| instance.transform.transform_point3(corner))
    });
    let mut hulls: Vec<_> = spheres.chain(rectangles).chain(instances).take(FEW_SHAPES + 1).collect();
    if hulls.len() > FEW_SHAPES {
        hulls = vec![bounds.corners()];
    }
    hulls.into_iter().map(|corners| corners.map(|corner| corner - origin)).collect()
}

fn build_tlas(mut boxes: Vec<Primitive>) -> Result<Storage<Node>> {
    let bvh = if boxes.is_empty() { Bvh::default() } else { Bvh::build(&mut boxes, 1) };
    drop(boxes);
    let mut nodes = Storage::zeroed(bvh.nodes.len())?;
    for (stored, node) in nodes.iter_mut().zip(&bvh.nodes) {
        *stored = node.relocated(0, |leaf| bvh.leaves[leaf as usize][0]);
    }
    Ok(nodes)
}
