//! Finds the solids that may touch, overlap or hold another. Only those pay for it.

use louver_kernel::layout::{Pbr, feature};
use louver_scene::math::Bounds;
use louver_scene::scene::Scene;

/// With more solids than this, all are taken to nest.
const MOST_COMPARED: usize = 2000;

pub fn mark(scene: &Scene, records: &mut [Pbr]) {
    let is_solid = |record: &Pbr| {
        record.features & (feature::SOLID | feature::RELATIVE) == feature::SOLID
            || record.features & feature::BOUNDARY != 0
    };
    if !records.iter().any(is_solid) {
        return;
    }
    let mut next = scene.materials.len();
    let of_meshes: Vec<Vec<_>> = (scene.meshes.iter())
        .map(|mesh| {
            next += mesh.materials.len();
            (next - mesh.materials.len()..next).filter(|&material| is_solid(&records[material])).collect()
        })
        .collect();
    // Rectangles enclose something only together.
    let mut of_rectangles = vec![Bounds::EMPTY; scene.materials.len()];
    for rectangle in &scene.rectangles {
        let all = &mut of_rectangles[rectangle.material as usize];
        *all = all.union(rectangle.bounds());
    }
    let spheres = scene.spheres.iter().map(|sphere| (sphere.material as usize, sphere.bounds()));
    let instances = scene.instances.iter().flat_map(|instance| {
        let own = of_meshes[instance.mesh as usize].iter().copied().filter(|_| instance.material.is_none());
        let materials = own.chain(instance.material.map(|material| material as usize));
        materials.map(|material| (material, instance.bounds(scene.mesh_of(instance))))
    });
    let solids: Vec<_> = (of_rectangles.into_iter().enumerate().chain(spheres).chain(instances))
        .filter(|(material, bounds)| is_solid(&records[*material]) && !bounds.is_empty())
        .take(MOST_COMPARED + 1)
        .collect();
    if solids.len() > MOST_COMPARED {
        return records
            .iter_mut()
            .filter(|record| is_solid(record))
            .for_each(|record| record.features |= feature::NESTS);
    }
    let meet = |a: Bounds, b: Bounds| (a.min.max(b.min) - a.max.min(b.max)).max_element() <= 1e-5 * a.reach();
    for (index, &(material, bounds)) in solids.iter().enumerate() {
        if solids.iter().enumerate().any(|(other, &(_, others))| other != index && meet(bounds, others)) {
            records[material].features |= feature::NESTS;
        }
    }
}
