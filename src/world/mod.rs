//! A [`Scene`] flattened into the arrays that kernels read.

mod appearance;
pub mod layout;
mod meshes;
mod objects;
mod textures;

use glam::DVec3;

use self::appearance::Appearance;
use self::layout::object;
use self::meshes::Triangles;
use self::textures::TextureList;
pub use self::textures::Textures;
use crate::bvh::{Node, Primitive, Tree};
use crate::error::Result;
use crate::math::Bounds;
use crate::scene::Scene;
use crate::storage::Storage;

/// With no more than this many spheres, or rectangles, testing each is quicker than walking a tree.
const FEW_SHAPES: usize = 12;
/// Likewise for instances, whose own root node does the culling.
const FEW_INSTANCES: usize = 2;

/// A scene made ready for tracing. It serves any number of cameras and settings.
pub struct World {
    /// The point of the scene that is zero here, so that a scene far from zero keeps its detail.
    pub(crate) origin: DVec3,
    pub(crate) spheres: Vec<layout::Sphere>,
    pub(crate) rectangles: Vec<layout::Rectangle>,
    pub(crate) instances: Vec<layout::Instance>,
    /// The tree over objects, one to a leaf. It is empty if all are loose.
    pub(crate) top: Storage<Node>,
    pub(crate) loose: Loose,
    /// The corners of a few convex shapes that together contain the scene.
    pub(crate) hulls: Vec<[DVec3; 8]>,
    pub(crate) triangles: Triangles,
    pub(crate) appearance: Appearance,
    pub(crate) textures: Textures,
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
        let origin = scene.bounds().local_origin();
        let mut textures = TextureList::default();
        let appearance = Appearance::new(scene, origin, &mut textures);
        let first_materials = scene.meshes.iter().scan(scene.materials.len(), |next, mesh| {
            Some(std::mem::replace(next, *next + mesh.materials.len()) as u32)
        });
        let first_materials: Vec<_> = first_materials.collect();
        let (triangles, meshes) = Triangles::build(&scene.meshes, &first_materials)?;

        let few = |count: usize, most: usize| if count <= most { count } else { 0 };
        let loose = Loose {
            spheres: few(scene.spheres.len(), FEW_SHAPES),
            rectangles: few(scene.rectangles.len(), FEW_SHAPES),
            instances: few(scene.instances.len(), FEW_INSTANCES),
        };
        let mut boxes = Vec::new();
        let mut add = |kind: u32, loose: usize, bounds: &mut dyn Iterator<Item = Bounds>| {
            // Padded twice: a ray is rounded once more on its way into an instance.
            let primitive = |(bounds, id): (Bounds, u32)| Primitive::new(bounds.narrow(origin).padded(), id);
            boxes.extend(bounds.zip(kind..).skip(loose).map(primitive));
        };
        add(object::SPHERE, loose.spheres, &mut scene.spheres.iter().map(|sphere| sphere.bounds()));
        add(
            object::RECTANGLE,
            loose.rectangles,
            &mut scene.rectangles.iter().map(|rectangle| rectangle.bounds()),
        );
        add(
            object::INSTANCE,
            loose.instances,
            &mut scene.instances.iter().map(|i| i.bounds(scene.mesh_of(i))),
        );

        let instance = |instance: &crate::scene::Instance| {
            objects::instance(instance, scene.mesh_of(instance), &meshes[instance.mesh as usize], origin)
        };
        Ok(Self {
            origin,
            spheres: scene.spheres.iter().map(|sphere| objects::sphere(sphere, origin)).collect(),
            rectangles: scene
                .rectangles
                .iter()
                .map(|rectangle| objects::rectangle(rectangle, origin))
                .collect(),
            instances: scene.instances.iter().map(instance).collect(),
            top: top_tree(&mut boxes)?,
            loose,
            hulls: hulls(scene, origin),
            triangles,
            appearance,
            textures: textures.finish()?,
        })
    }
}

fn hulls(scene: &Scene, origin: DVec3) -> Vec<[DVec3; 8]> {
    let spheres = scene.spheres.iter().map(|sphere| sphere.bounds().corners());
    let rectangles =
        scene.rectangles.iter().map(|rectangle| std::array::from_fn(|i| rectangle.corners()[i % 4]));
    let instances = scene.instances.iter().map(|instance| {
        scene.mesh_of(instance).bounds.corners().map(|corner| instance.transform.transform_point3(corner))
    });
    let mut hulls: Vec<_> = spheres.chain(rectangles).chain(instances).take(FEW_SHAPES + 1).collect();
    if hulls.len() > FEW_SHAPES {
        hulls = vec![scene.bounds().corners()];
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
