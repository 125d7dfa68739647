//! Each kind of light samples directions with the pdf that it reports when a scattered ray finds it.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use louver_kernel::array::Array;
use louver_kernel::in_lanes;
use louver_kernel::layout::emitter::SPHERE;
use louver_kernel::lights::tree::RootWeights;
use louver_kernel::lights::{LightSampleContext, emitter, environment, sun, tree};
use louver_kernel::ray::{Hit, SingleRay};
use louver_kernel::shapes::object;
use louver_kernel::simd::{BATCH, Float, Lanes, Mask, Scalar, Uint, Vector, WithLanes, on_every_lane_type};
use louver_scene::picture::{Texels, Texture};
use louver_scene::scene::{
    Environment, EnvironmentMap, Instance, Light, Mesh, Pbr, Rectangle, Scene, Source, Sphere,
};

use super::chi_square::{self, by_lane, in_packets};
use super::traversal::nearest;
use crate::World;

const ROOT_WEIGHTS: [u32; 2] = [0x40ff_80c0, 0xff30_6090];

/// Tests the one kind of light that the world has, from the origin.
#[derive(Clone, Copy)]
struct Check<'a>(&'a World);

/// Undoes the power heuristic, given what is seen with and without it.
fn pdf_behind(bsdf_pdf: f32, weighed: f32, plain: f32) -> f32 {
    if plain > 0.0 { bsdf_pdf * (plain / weighed - 1.0).max(0.0).sqrt() } else { 0.0 }
}

impl WithLanes for Check<'_> {
    type Output = ();

    fn run<L: Lanes>(self, lanes: L) {
        let (world, lights, all) = (self.0, &self.0.lights, Mask::splat(lanes, true));
        let (mut data, pictures) = (world.cpu_data(), Vec::from_iter(world.textures.words().map(Array::new)));
        data.pictures = Array::new(&pictures);
        let single =
            LightSampleContext { position: [0.0; 3], normal: Vec3::new(0.2, 0.1, 1.0).normalize().into() };
        let context = LightSampleContext {
            position: Vector::splat(lanes, single.position),
            normal: Vector::splat(lanes, single.normal),
        };
        let sample = |[u, v, choice]: [Float<L>; 3]| {
            in_lanes!(lanes, {
                let sample = if !lights.nodes.is_empty() {
                    let light = tree::sample(
                        &data,
                        &context,
                        |_| single,
                        Some(RootWeights(ROOT_WEIGHTS.map(|word| Uint::splat(lanes, word)))),
                        choice,
                        all,
                    );
                    if !light.found.any() {
                        return (context.normal, 0);
                    }
                    emitter::sample(&data, &light, context.position, [u, v], None).0
                } else if !lights.suns.is_empty() {
                    sun::sample(data.suns, [u, v])
                } else {
                    environment::sample(&data, [u, v], all)
                };
                (sample.wi, sample.pdf.gt(0.0).bits())
            })
        };
        let far_away = |wi: Vector<L>| {
            let [weighed, plain] = [0.05, 0.0].map(|bsdf_pdf| {
                in_lanes!(lanes, {
                    let bsdf_pdf = Float::splat(lanes, bsdf_pdf);
                    (environment::radiance(&data, wi, bsdf_pdf, None, all)
                        + sun::radiance(data.suns, wi, bsdf_pdf, None))
                    .x
                })
            });
            by_lane(lanes, |lane| pdf_behind(0.05, weighed.lane(lane), plain.lane(lane)))
        };
        let on_emitters = |points: &[Vec3]| {
            let rays: Vec<_> =
                points.iter().map(|&point| SingleRay { origin: [0.0; 3], direction: point.into() }).collect();
            let pdfs = nearest(lanes, world, &rays, BATCH).into_iter().zip(points).map(|(hit, point)| {
                let hit = hit?;
                let slot = if object::is_instance(hit.object) { hit.slot } else { 0 };
                let index = lights
                    .sources
                    .iter()
                    .position(|source| (source.object, source.slot) == (hit.object, slot))?;
                let shape = &lights.emitters[index];
                let cosine =
                    -Vec3::from(shape.edges[0]).cross(shape.edges[1].into()).normalize_or_zero().dot(*point);
                let hit = Hit { t: hit.distance, object: hit.object, primitive: hit.slot, u: 0.0, v: 0.0 };
                (cosine > 0.0 || shape.flags & SPHERE != 0).then(|| {
                    in_lanes!(lanes, {
                        emitter::pdf(
                            lanes,
                            &data,
                            hit,
                            single,
                            Some(RootWeights(ROOT_WEIGHTS.map(|word| Uint::splat(Scalar::default(), word)))),
                            cosine,
                            None,
                        )
                    })
                })
            });
            pdfs.map(Option::unwrap_or_default).collect()
        };
        let pdfs = |points: &[Vec3]| {
            if lights.nodes.is_empty() { in_packets(lanes, points, far_away) } else { on_emitters(points) }
        };
        assert_eq!(
            chi_square::agree(lanes, chi_square::SPHERE, sample, pdfs),
            Ok(()),
            "in {} lanes",
            L::WIDTH
        );
    }
}

#[track_caller]
fn check(scene: Scene) {
    let glowing =
        |strength| Pbr { emission: Vec3::splat(strength), double_sided: false, ..Pbr::default() }.into();
    let world = World::build(&Scene { materials: vec![glowing(1.0), glowing(5.0)], ..scene }).unwrap();
    on_every_lane_type(Check(&world));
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
fn a_near_triangle() {
    let corners = [[-1.0, -0.8, 0.3], [0.2, 2.0, 0.9], [1.5, -0.5, 0.4]].map(DVec3::from);
    let mut mesh = Mesh::new(&corners, vec![[0, 1, 2]]).unwrap();
    mesh.materials = vec![Pbr { emission: Vec3::ONE, double_sided: false, ..Pbr::default() }.into()];
    check(Scene { meshes: vec![mesh.into()], instances: vec![Instance::of(0)], ..Scene::default() });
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
    check(Scene { meshes: vec![mesh.into()], instances: vec![instance], ..Scene::default() });
}

#[test]
fn suns() {
    let sun = |towards, radius, strength| Light {
        source: Source::Directional { towards, radius },
        color: Vec3::splat(strength),
        profile: None,
        shadows: true,
    };
    check(Scene {
        lights: vec![sun(DVec3::X, 0.5, 1.0), sun(DVec3::new(-1.0, 1.0, 1.0), 0.7, 3.0)],
        ..Scene::default()
    });
}

#[test]
fn a_turned_environment_map() {
    let mut random = Rng::with_seed(14);
    let texels = Texels::Linear((0..128).map(|_| [0.01 + random.f32().powi(8); 4]).collect());
    let (picture, orientation) =
        (Texture::new([16, 8], texels).into(), Some(DMat3::from_axis_angle(DVec3::ONE.normalize(), 0.8)));
    check(Scene {
        environment: Environment::Map(EnvironmentMap { orientation, ..EnvironmentMap::new(picture) }),
        ..Scene::default()
    });
}
