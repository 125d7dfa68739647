//! A world's BVHs, triangles and light tree, laid out for the GPU.

use louver_kernel::layout::{LightChild, Triangle, WIDTH};
use louver_kernel::math::NONE;
use louver_kernel::shapes::object;
use louver_scene::error::Result;
use louver_scene::storage::Storage;
use louver_shaders_cuda::layout::{CompressedNode, Roots};
use rayon::prelude::*;

use crate::World;
use crate::bvh::{CompressedBvhs, LEAF_SIZE};

pub struct Bvhs {
    /// Those of every BLAS, whose roots are where the CPU has them; then those of the TLAS.
    pub nodes: Vec<CompressedNode>,
    /// The items of the BLASes' leaves.
    pub triangles: Storage<Triangle>,
    /// The items of the leaves of the TLAS; then the unaccelerated objects.
    pub objects: Vec<u32>,
    pub roots: Roots,
    pub light_tree: Vec<LightChild>,
}

impl Bvhs {
    /// Runs on the current rayon pool.
    pub fn new(world: &World) -> Result<Self> {
        let used = |&slot: &u32| world.triangles.material_at(slot) != NONE;
        let slots = |block: u32| (block * LEAF_SIZE as u32..).take(LEAF_SIZE).filter(used);
        let CompressedBvhs { mut nodes, items } = CompressedBvhs::new(&world.triangles.nodes, 0, slots);
        let (data, mut triangles) = (world.cpu_data(), Storage::zeroed(items.len())?);
        triangles
            .par_iter_mut()
            .zip(items)
            .with_min_len(1 << 12)
            .for_each(|(triangle, slot)| *triangle = data.triangle(slot));

        let tlas = CompressedBvhs::new(&world.tlas, nodes.len() as u32, std::iter::once);
        let (unaccelerated, mut objects) = (world.unaccelerated, tlas.items);
        let first_instance = objects.len() as u32;
        objects.extend((object::INSTANCE..).take(unaccelerated.instances));
        let first_shape = objects.len() as u32;
        objects.extend((data.spheres.first_id()..).take(unaccelerated.spheres));
        objects.extend((data.rectangles.first_id()..).take(unaccelerated.rectangles));
        let roots = Roots {
            tlas: if tlas.nodes.is_empty() { NONE } else { nodes.len() as u32 },
            instances: (0..unaccelerated.instances).map(|slot| 1 << (LEAF_SIZE * slot)).sum(),
            first_instance,
            first_shape,
        };
        nodes.extend(tlas.nodes);
        let light_tree =
            world.lights.nodes.iter().flat_map(|node| (0..WIDTH).map(|slot| node.child(slot))).collect();
        Ok(Self { nodes, triangles, objects, roots, light_tree })
    }
}
