//! A world's trees and triangles, laid out for the GPU.

use rayon::prelude::*;

use super::layout::{Cluster, Roots, Triangle};
use crate::bvh::{CompressedNode, CompressedTrees, LEAF_SIZE};
use crate::error::Result;
use crate::math::NONE;
use crate::storage::Storage;
use crate::world::World;
use crate::world::layout::object;

pub struct Trees {
    /// Those of the meshes, whose roots are where the CPU has them; then those of the top tree.
    pub nodes: Vec<CompressedNode>,
    /// The items of the meshes' leaves.
    pub triangles: Storage<Triangle>,
    /// The items of the top tree's leaves; then the loose instances.
    pub objects: Vec<u32>,
    pub roots: Roots,
    /// The light tree.
    pub clusters: Vec<Cluster>,
}

impl Trees {
    /// Runs on the current rayon pool.
    pub fn new(world: &World) -> Result<Self> {
        let used = |&slot: &u32| world.triangles.material_at(slot) != NONE;
        let slots = |block: u32| (block * LEAF_SIZE as u32..).take(LEAF_SIZE).filter(used);
        let CompressedTrees { mut nodes, items } = CompressedTrees::new(&world.triangles.nodes, 0, slots);
        let mut triangles = Storage::zeroed(items.len())?;
        triangles.par_iter_mut().zip(items).with_min_len(1 << 12).for_each(|(triangle, slot)| {
            let (vertices, material) = (world.triangles.vertices_at(slot), world.triangles.material_at(slot));
            *triangle = Triangle { vertices: vertices.map(Into::into), slot, material, unused: 0 };
        });

        let top = CompressedTrees::new(&world.top, nodes.len() as u32, std::iter::once);
        let (loose, mut objects) = (world.loose, top.items);
        let roots = Roots {
            top: if top.nodes.is_empty() { NONE } else { nodes.len() as u32 },
            loose_spheres: loose.spheres as u32,
            loose_rectangles: loose.rectangles as u32,
            loose_instances: (0..loose.instances).map(|slot| 1 << (LEAF_SIZE * slot)).sum(),
            first_loose_instance: objects.len() as u32,
        };
        nodes.extend(top.nodes);
        objects.extend((object::INSTANCE..).take(loose.instances));
        let clusters = world.lights.nodes.iter().flat_map(Cluster::all_of).collect();
        Ok(Self { nodes, triangles, objects, roots, clusters })
    }
}
