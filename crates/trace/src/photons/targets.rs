//! A few spheres that together hold every surface that can cast a caustic. Photons are aimed at them.

use std::collections::BTreeMap;

use glam::{Mat3, Vec3, Vec3A};
use louver_kernel::layout::{Instance, feature};
use louver_kernel::math::NONE;
use louver_kernel::shapes::Rectangle;

use super::clusters::cluster;
use crate::World;
use crate::bvh::{Aabb, LEAF_SIZE};

const MOST_TARGETS: usize = 32;
/// A triangle that would widen the box of its material this many times begins another.
const GAP: f32 = 8.0;
/// Instances times boxes. Past this, an instance has one box.
const MOST_BOXES: usize = 1 << 18;

#[derive(Clone, Copy)]
pub struct Target {
    pub center: Vec3A,
    pub radius: f32,
}

/// The smallest first.
pub fn find(world: &World) -> Vec<Target> {
    let is_sharp = |material: u32| world.materials.records[material as usize].features & feature::SHARP != 0;
    let spheres = world.spheres.iter().filter(|sphere| is_sharp(sphere.material));
    let spheres = spheres.map(|sphere| {
        Aabb::around([-sphere.radius, sphere.radius].map(|reach| Vec3A::from(sphere.center) + reach))
    });
    let rectangles = world.rectangles.iter().filter(|rectangle| is_sharp(rectangle.material)).map(bounds_of);
    let clusters = world.points.clusters.iter().enumerate().filter(|(_, [material, _])| is_sharp(*material));
    let clusters = clusters.map(|(cluster, _)| world.points.bounds(cluster));
    let mut boxes: Vec<_> = spheres.chain(rectangles).chain(clusters).collect();

    let mut starts: Vec<_> = world.instances.iter().map(|instance| instance.first_slot).collect();
    starts.push((world.triangles.blocks.len() * LEAF_SIZE) as u32);
    starts.sort_unstable();
    let mut of_meshes = BTreeMap::new();
    for instance in
        world.instances.iter().filter(|instance| instance.material == NONE || is_sharp(instance.material))
    {
        let (start, is_replaced) = (instance.first_slot, instance.material != NONE);
        let own: &Vec<_> = of_meshes.entry((start, is_replaced)).or_insert_with(|| {
            let end = starts.get(starts.partition_point(|&other| other <= start)).map_or(start, |&end| end);
            let parts = parts(world, start..end, |material| is_replaced || is_sharp(material));
            let most = (MOST_BOXES / world.instances.len()).clamp(1, MOST_TARGETS);
            cluster(parts, most).into_iter().map(|cluster| cluster.bounds).collect()
        });
        boxes.extend(own.iter().map(|&bounds| placed(bounds, instance)));
    }

    let clusters = cluster(boxes.into_iter().map(|bounds| (bounds.padded(), ())).collect(), MOST_TARGETS);
    let around = |bounds: Aabb| Target { center: bounds.center(), radius: bounds.size().length() / 2.0 };
    let mut targets: Vec<_> = clusters.into_iter().map(|cluster| around(cluster.bounds)).collect();
    targets.sort_by(|a, b| a.radius.total_cmp(&b.radius));
    targets
}

/// Neighbouring slots lie close together, so a run of one material is mostly one object.
fn parts(world: &World, slots: std::ops::Range<u32>, counts: impl Fn(u32) -> bool) -> Vec<(Aabb, ())> {
    let (mut open, mut parts) = (BTreeMap::new(), Vec::new());
    for slot in slots {
        let material = world.triangles.material_at(slot);
        if material != NONE && counts(material) {
            let own = Aabb::around(world.triangles.vertices_at(slot).map(Vec3A::from));
            let run: &mut Aabb = open.entry(material).or_insert(own);
            let [wider, before, added] =
                [run.union(own), *run, own].map(|bounds| bounds.size().max_element());
            if wider > GAP * before.max(added) {
                parts.push(std::mem::replace(run, own));
            }
            *run = run.union(own);
        }
    }
    parts.into_iter().chain(open.into_values()).map(|bounds| (bounds, ())).collect()
}

fn placed(bounds: Aabb, instance: &Instance) -> Aabb {
    let linear = Mat3::from_cols_array_2d(&instance.to_world).transpose();
    Aabb::around(
        bounds.widen().corners().map(|corner| linear * corner.as_vec3a() + Vec3A::from(instance.translation)),
    )
}

fn bounds_of(rectangle: &Rectangle) -> Aabb {
    let (&Rectangle { axes: [a, b], shifts, normal, height, .. }, wide) =
        (rectangle, |row| Vec3::from(row).as_dvec3());
    let to_world = glam::DMat3::from_cols(wide(a), wide(b), wide(normal)).transpose().inverse();
    let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
    Aabb::around(corners.map(|[u, v]| (to_world * wide([u - shifts[0], v - shifts[1], height])).as_vec3a()))
}
