//! A [`Scene`] flattened into the arrays that kernels read.

mod albedo;
mod appearance;
mod arrangement;
mod assembly;
mod emitters;
mod fitting;
pub mod layout;
mod light_tree;
mod materials;
mod meshes;
mod objects;
mod shells;
mod sky;
mod stand_ins;
mod studio;
mod texture;
mod textures;

use std::sync::OnceLock;

use glam::DVec3;

use self::appearance::Appearance;
use self::arrangement::{Arrangement, StandIns};
use self::emitters::Lights;
use self::layout::object;
use self::materials::Materials;
use self::meshes::Triangles;
pub use self::texture::Footprint;
use self::textures::{TextureList, Textures};
use crate::bvh::{Node, Primitive, Tree};
use crate::error::Result;
use crate::math::{Bounds, NONE};
use crate::scene::{Integrator, Scene};
use crate::storage::Storage;

/// With no more than this many spheres, or rectangles, testing each is quicker than walking a tree.
pub const FEW_SHAPES: usize = 12;
/// Likewise for instances, whose own root node does the culling.
const FEW_INSTANCES: usize = 2;

/// A scene made ready for tracing. It serves any number of cameras and settings.
pub struct World {
    /// The point of the scene that is zero here, so that a scene far from zero keeps its detail.
    pub(crate) origin: DVec3,
    pub(crate) spheres: Vec<layout::Sphere>,
    pub(crate) rectangles: Vec<layout::Rectangle>,
    pub(crate) instances: Vec<layout::Instance>,
    /// One for each instance.
    pub(crate) extras: Vec<layout::Extras>,
    /// Of the spheres, the rectangles, then the instances: what the `id` layer shows.
    pub(crate) ids: Vec<u32>,
    /// The tree over objects, one to a leaf. It is empty if all are loose.
    pub(crate) top: Storage<Node>,
    pub(crate) loose: Loose,
    /// The corners of a few convex shapes that together contain the scene.
    pub(crate) hulls: Vec<[DVec3; 8]>,
    pub(crate) triangles: Triangles,
    pub(crate) appearance: Appearance,
    pub(crate) textures: Textures,
    pub(crate) materials: Materials,
    /// In the scene's coordinates.
    pub(crate) shell_points: Vec<DVec3>,
    pub(crate) lights: Lights,
    pub(crate) sky: layout::Sky,
    /// Its mean.
    pub(crate) sky_radiance: f32,
    /// See `sky::Survey`.
    pub(crate) sky_shares: Vec<f32>,
}

/// How many objects of each kind stay out of the tree: all of them or none.
#[derive(Clone, Copy, Debug)]
pub struct Loose {
    pub spheres: usize,
    pub rectangles: usize,
    pub instances: usize,
}

impl World {
    /// Runs on the current rayon pool.
    pub(crate) fn build(scene: &Scene) -> Result<Self> {
        let bounds = scene.bounds();
        let (origin, stand_ins) = (bounds.local_origin(), StandIns::default());
        let mut textures = TextureList::default();
        let appearance = Appearance::new(scene, origin, &mut textures);
        let mut materials = Materials::new(scene, &mut textures);
        let shell_points = shells::find(scene, &mut materials.records);
        let textures = textures.finish()?;
        if scene.settings.integrator == Integrator::Path {
            materials.albedos();
        }
        let shapes = Arrangement::new(scene, origin, &stand_ins);
        let (triangles, places) = Triangles::build(&shapes.assemblies)?;

        let few = |count: usize, most: usize| if count <= most { count } else { 0 };
        let loose = Loose {
            spheres: few(shapes.spheres.len(), FEW_SHAPES),
            rectangles: few(shapes.rectangles.len(), FEW_SHAPES),
            instances: few(shapes.placed.len(), FEW_INSTANCES),
        };
        let mut boxes = Vec::new();
        let mut add = |kind: u32, loose: usize, bounds: &mut dyn Iterator<Item = Bounds>| {
            // Padded twice: a ray is rounded once more on its way into an instance.
            let primitive = |(bounds, id): (Bounds, u32)| Primitive::new(bounds.narrow(origin).padded(), id);
            boxes.extend(bounds.zip(kind..).skip(loose).map(primitive));
        };
        add(object::SPHERE, loose.spheres, &mut shapes.spheres.iter().map(|sphere| sphere.bounds()));
        add(
            object::RECTANGLE,
            loose.rectangles,
            &mut shapes.rectangles.iter().map(|rectangle| rectangle.bounds()),
        );
        add(
            object::INSTANCE,
            loose.instances,
            &mut fitting::bounds(&shapes.placed, &places, &triangles.nodes).into_iter(),
        );

        let (instances, extras) = shapes
            .placed
            .iter()
            .map(|placed| objects::instance(placed, &places[placed.assembly], origin))
            .unzip();
        let mut world = Self {
            origin,
            spheres: shapes.spheres.iter().map(|sphere| objects::sphere(sphere, origin)).collect(),
            rectangles: shapes
                .rectangles
                .iter()
                .map(|rectangle| objects::rectangle(rectangle, origin))
                .collect(),
            instances,
            extras,
            ids: shapes.ids.clone(),
            top: top_tree(&mut boxes)?,
            loose,
            hulls: hulls(scene, bounds, origin),
            triangles,
            appearance,
            textures,
            materials,
            shell_points,
            lights: Lights::default(),
            sky: sky::unlit(scene, bounds, origin),
            sky_radiance: 0.0,
            sky_shares: Vec::new(),
        };
        world.lights = Lights::new(&world, scene, &shapes, &places);
        world.light_sky(&scene.environment)?;
        Ok(world)
    }

    /// The number in the scene, from 1, of the shape or instance that has this object id and triangle slot.
    #[inline]
    pub(crate) fn number_of(&self, id: u32, slot: u32) -> u32 {
        let index = object::index(id);
        match id {
            ..object::RECTANGLE => self.ids[index],
            object::RECTANGLE..object::INSTANCE => self.ids[self.spheres.len() + index],
            _ => match self.extras[index].ids {
                NONE => self.ids[self.spheres.len() + self.rectangles.len() + index],
                first => self.triangles.ids[(first + slot - self.instances[index].first_slot) as usize],
            },
        }
    }
}

/// Unlike `get_or_init`, it holds no lock during `make`: a rayon worker that waits there for its part could take up
/// another job that needs the same value.
fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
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

fn top_tree(boxes: &mut [Primitive]) -> Result<Storage<Node>> {
    let tree = if boxes.is_empty() { Tree::default() } else { Tree::build(boxes, 1) };
    let mut nodes = Storage::zeroed(tree.nodes.len())?;
    for (stored, node) in nodes.iter_mut().zip(&tree.nodes) {
        *stored = node.relocated(0, |leaf| tree.leaves[leaf as usize][0]);
    }
    Ok(nodes)
}
