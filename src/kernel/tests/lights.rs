//! Each kind of light draws directions with the density that it reports when a scattered ray finds it.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3, Vec3};

use super::chi_square;
use super::traversal::nearest;
use crate::kernel::in_lanes;
use crate::kernel::lights::tree::{self, Receiver};
use crate::kernel::lights::{emitter, sky, sun};
use crate::kernel::ray::LoneRay;
use crate::picture::{Texels, Texture};
use crate::scene::{Environment, Instance, Light, Mesh, Panorama, Pbr, Rectangle, Scene, Source, Sphere};
use crate::simd::{BATCH, Float, Lanes, Mask, Simd, Vector, WithLanes};
use crate::world::World;
use crate::world::layout::{emitter::SPHERE, object};

/// Tests the one kind of light that the world has, from the origin.
struct Check(World);

/// Undoes the power heuristic, given what is seen with and without it.
fn density_behind(scattered: f32, weighed: f32, plain: f32) -> f32 {
    if plain > 0.0 { scattered * (plain / weighed - 1.0).max(0.0).sqrt() } else { 0.0 }
}

impl WithLanes for Check {
    type Output = Result<(), String>;

    fn run<L: Lanes>(self, lanes: L) -> Self::Output {
        let (world, all) = (&self.0, Mask::splat(lanes, true));
        let lone = Receiver { position: [0.0; 3], normal: Vec3::new(0.2, 0.1, 1.0).normalize().into() };
        let receiver = Receiver {
            position: Vector::splat(lanes, lone.position),
            normal: Vector::splat(lanes, lone.normal),
        };
        let (lights, number) = (&world.lights, |value| Float::splat(lanes, value));
        let draw = |[u, v, choice]: [f32; 3]| {
            let (numbers, choice) = ([number(u), number(v)], number(choice));
            in_lanes!(lanes, {
                let arrival = if !lights.nodes.is_empty() {
                    let pick = tree::pick(world, &receiver, |_| lone, choice, all);
                    pick.found.any().then(|| emitter::sample(world, &pick, receiver.position, numbers))?.0
                } else if !lights.suns.is_empty() {
                    sun::sample(&lights.suns, numbers)
                } else {
                    sky::sample(world, numbers, all)
                };
                arrival.density.gt(0.0).any().then(|| arrival.direction.lane(0).into())
            })
        };
        let far_away = |point: &Vec3| {
            let direction = Vector::splat(lanes, (*point).into());
            let [weighed, plain] = [0.05, 0.0].map(number).map(|density| {
                in_lanes!(lanes, {
                    (sky::radiance(world, direction, density, all)
                        + sun::radiance(&lights.suns, direction, density))
                    .x
                    .lane(0)
                })
            });
            density_behind(0.05, weighed, plain)
        };
        let on_emitters = |points: &[Vec3]| {
            let rays: Vec<_> =
                points.iter().map(|&point| LoneRay { origin: [0.0; 3], direction: point.into() }).collect();
            let densities =
                nearest(lanes, world, &rays, BATCH).into_iter().zip(points).map(|(hit, point)| {
                    let hit = hit?;
                    let slot = if hit.object < object::INSTANCE { 0 } else { hit.slot };
                    let shape = &lights.emitters[lights
                        .sources
                        .iter()
                        .position(|source| (source.object, source.slot) == (hit.object, slot))?];
                    let cosine = -Vec3::from(shape.edges[0])
                        .cross(shape.edges[1].into())
                        .normalize_or_zero()
                        .dot(*point);
                    (cosine > 0.0 || shape.flags & SPHERE != 0).then(|| {
                        emitter::density(lanes, world, [hit.object, hit.slot], lone, [hit.distance, cosine])
                    })
                });
            densities.map(Option::unwrap_or_default).collect()
        };
        match lights.nodes.is_empty() {
            true => chi_square::agree(draw, |points| points.iter().map(far_away).collect()),
            false => chi_square::agree(draw, on_emitters),
        }
    }
}

#[track_caller]
fn check(scene: Scene) {
    let glowing =
        |strength| Pbr { emission: Vec3::splat(strength), double_sided: false, ..Pbr::default() }.into();
    let world = World::build(&Scene { materials: vec![glowing(1.0), glowing(5.0)], ..scene }).unwrap();
    assert_eq!(Simd::best().dispatch(Check(world)), Ok(()));
}

#[test]
fn spheres_and_parallelograms() {
    let spheres = vec![Sphere { center: DVec3::new(1.0, 0.0, 1.0), radius: 0.7, material: 0 }];
    let edges = [DVec3::new(0.3, 2.0, 0.0), DVec3::new(1.5, 0.0, 0.6)];
    let rectangles = vec![Rectangle { corner: DVec3::new(-2.0, -1.0, 0.5), edges, material: 1 }];
    check(Scene { spheres: spheres.clone(), ..Scene::default() });
    check(Scene { rectangles: rectangles.clone(), ..Scene::default() });
    check(Scene { spheres: spheres.clone(), rectangles: rectangles.clone(), ..Scene::default() });
    // Outshone, and so often left out.
    check(Scene { spheres, rectangles, environment: Environment::Uniform([150.0; 3]), ..Scene::default() });
}

#[test]
fn triangles_under_a_deep_tree_in_a_mirrored_instance() {
    // A dome that faces its centre, so that no triangle hides another.
    let mut random = Rng::with_seed(13);
    let mut vertex = |i: u32| {
        let direction = DVec3::new(f64::from(i % 13) / 3.0 - 2.0, f64::from(i / 13) / 3.0 - 2.0, 1.0);
        direction.normalize() * (2.0 + 0.1 * random.f64())
    };
    let positions: Vec<_> = (0..169).map(&mut vertex).collect();
    let triangles =
        (0..156).filter(|i| i % 13 < 12).flat_map(|i| [[i, i + 13, i + 1], [i + 1, i + 13, i + 14]]);
    let mut mesh = Mesh::new(&positions, triangles.collect()).unwrap();
    let glowing =
        |strength| Pbr { emission: Vec3::splat(strength), double_sided: false, ..Pbr::default() }.into();
    (mesh.materials, mesh.triangle_materials) =
        (vec![glowing(1.0), glowing(3.0)], (0..288).map(|i| i / 50 % 2).collect());
    let instance =
        Instance { transform: DAffine3::from_scale(DVec3::new(-1.0, 1.2, 1.0)), ..Instance::of(0) };
    check(Scene { meshes: vec![mesh], instances: vec![instance], ..Scene::default() });
}

#[test]
fn suns() {
    let sun = |towards, radius, strength| Light {
        source: Source::Directional { towards, radius },
        color: Vec3::splat(strength),
        shadows: true,
    };
    check(Scene {
        lights: vec![sun(DVec3::X, 0.5, 1.0), sun(DVec3::new(-1.0, 1.0, 1.0), 0.7, 3.0)],
        ..Scene::default()
    });
}

#[test]
fn a_turned_panorama() {
    let mut random = Rng::with_seed(14);
    let texels = Texels::Linear((0..128).map(|_| [0.01 + random.f32().powi(8); 4]).collect());
    let (picture, orientation) =
        (Texture::new([16, 8], texels).into(), Some(DMat3::from_axis_angle(DVec3::ONE.normalize(), 0.8)));
    check(Scene {
        environment: Environment::Panorama(Panorama { picture, color: Vec3::ONE, orientation }),
        ..Scene::default()
    });
}
