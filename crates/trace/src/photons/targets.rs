//! A few spheres that together hold every surface that can cast a caustic. Photons are aimed at them.

use std::collections::BTreeMap;

use glam::{Mat3, Vec3, Vec3A};
use louver_kernel::layout::feature;
use louver_kernel::math::NONE;
use louver_kernel::shapes::Rectangle;

use super::clusters::cluster;
use crate::bvh::{Aabb, LEAF_SIZE};
use crate::world::{Motions, World};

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
    let curves = world.curves.owners.iter().enumerate().filter(|(_, [material, _])| is_sharp(*material));
    let curves = curves.map(|(block, _)| world.curves.bounds(block));
    let mut boxes: Vec<_> = spheres.chain(rectangles).chain(clusters).chain(curves).collect();

    let mut starts: Vec<_> = world.instances.iter().map(|instance| instance.first_slot).collect();
    starts.push((world.triangles.blocks.len() * LEAF_SIZE) as u32);
    starts.sort_unstable();
    let mut of_meshes = BTreeMap::new();
    let instances = world.instances.iter().enumerate();
    for (index, instance) in instances.filter(|(_, own)| own.material == NONE || is_sharp(own.material)) {
        let (start, is_replaced) = (instance.first_slot, instance.material != NONE);
        let own: &Vec<_> = of_meshes.entry((start, is_replaced)).or_insert_with(|| {
            let end = starts.get(starts.partition_point(|&other| other <= start)).map_or(start, |&end| end);
            let parts = parts(world, start..end, |material| is_replaced || is_sharp(material));
            let most = (MOST_BOXES / world.instances.len()).clamp(1, MOST_TARGETS);
            cluster(parts, most).into_iter().map(|cluster| cluster.bounds).collect()
        });
        let (motion, Motions { keys, bends, .. }) = (world.motions.records.get(index), &world.motions);
        let keys = motion
            .filter(|own| own.steps > 0)
            .map_or(&[][..], |own| &keys[own.first_key as usize..][..=own.steps as usize]);
        let swept = |bounds: Aabb| {
            let still = bytemuck::cast([
                instance.to_world[0],
                instance.to_world[1],
                instance.to_world[2],
                instance.translation,
            ]);
            keys.iter().fold(placed(bounds, &still), |all, key| all.union(placed(bounds, key)))
        };
        boxes.extend(own.iter().copied().map(swept));
        if let Some(motion) = motion.filter(|motion| motion.bend_steps > 0 && !own.is_empty()) {
            let poses = bends[motion.first_bend as usize..]
                .chunks(motion.slots as usize)
                .take(motion.bend_steps as usize + 1);
            let used = poses.flatten().filter(|&&vertices| vertices != [0.0; 9]);
            boxes.push(swept(Aabb::around(
                used.flat_map(|vertices| vertices.chunks(3).map(Vec3A::from_slice)),
            )));
        }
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

/// `key` is as in `KernelData`.
fn placed(bounds: Aabb, key: &[f32; 12]) -> Aabb {
    let (linear, translation) = (Mat3::from_cols_slice(key).transpose(), Vec3A::from_slice(&key[9..]));
    Aabb::around(bounds.widen().corners().map(|corner| linear * corner.as_vec3a() + translation))
}

fn bounds_of(rectangle: &Rectangle) -> Aabb {
    let (&Rectangle { axes: [a, b], shifts, normal, height, .. }, wide) =
        (rectangle, |row| Vec3::from(row).as_dvec3());
    let to_world = glam::DMat3::from_cols(wide(a), wide(b), wide(normal)).transpose().inverse();
    let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
    Aabb::around(corners.map(|[u, v]| (to_world * wide([u - shifts[0], v - shifts[1], height])).as_vec3a()))
}
