//! Whole pictures in NEON's lanes, against those of one ray at a time.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use louver_kernel::simd::Simd;
use louver_scene::film::Accumulator;
use louver_scene::scene::{Environment, Instance, Integrator, Light, Mesh, Pbr, Scene, Source, Sphere};

use crate::cpu::Cpu;
use crate::{Launch, Watch, World};

/// A heap of triangles and balls, with every lobe and kind of light.
fn heap() -> Scene {
    let mut random = Rng::with_seed(1);
    let mut point = |size: f64| (DVec3::new(random.f64(), random.f64(), random.f64()) - 0.5) * size;
    let plain = Pbr { base_color: Vec3::new(0.8, 0.5, 0.3), metallic: 0.0, roughness: 0.4, ..Pbr::default() };
    let materials = [
        Pbr { metallic: 1.0, anisotropy: 0.5, ..plain.clone() },
        Pbr { transmission: 1.0, solid: true, ..plain.clone() },
        Pbr { clearcoat: 1.0, sheen_color: Vec3::splat(0.5), ..plain.clone() },
        Pbr { emission: Vec3::splat(2.0), ..plain },
    ];
    let spheres = (0..16).map(|i| Sphere { center: point(2.0), radius: 0.25, material: i % 4 }).collect();
    let positions: Vec<_> = (0..200).flat_map(|_| [point(2.0); 3].map(|at| at + point(0.7))).collect();
    let mesh = Mesh::new(&positions, (0..200).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect()).unwrap();
    let sun = Source::Directional { towards: DVec3::ONE.normalize(), radius: 0.1 };
    Scene {
        spheres,
        meshes: vec![mesh.into()],
        instances: vec![Instance::of(0)],
        materials: materials.map(Into::into).into(),
        lights: vec![Light::new(sun, Vec3::ONE)],
        environment: Environment::Uniform([0.2; 3]),
        ..Scene::default()
    }
}

#[test]
fn neon_renders_the_scalar_picture() {
    for integrator in [Integrator::Whitted, Integrator::Path] {
        let mut scene = heap();
        scene.use_integrator(integrator);
        let (world, mut settings) = (World::build(&scene).unwrap(), scene.settings());
        // Each bounce off a small ball magnifies the differences in rounding.
        (settings.size, settings.spp, settings.bounces) = ([48, 48], 4, 2);
        let [scalar, neon] = [Simd::Scalar, Simd::Neon].map(|simd| {
            let cpu = Cpu::new(Some(2), Some(simd), None).unwrap();
            let mut film = Accumulator::new(settings.size, settings.shard, settings.aovs).unwrap();
            let launch = Launch::new(&cpu, &world, &scene.camera(settings.size), &settings, settings.spp);
            cpu.trace(&launch, film.rows(), Watch::telling(&|_| {}));
            film.sums.to_vec()
        });
        let of_shapes = scalar.iter().filter(|&&value| (value - scalar[0]).abs() > 0.01).count();
        assert!(of_shapes > scalar.len() / 10, "{integrator:?} shows {of_shapes} values");
        // A last bit that differs can send a path another way.
        let alike = scalar.iter().zip(&neon).filter(|&(a, b)| (a - b).abs() < 1e-3 * a.max(1.0)).count();
        assert!(alike * 100 > scalar.len() * 99, "{integrator:?} agrees in {alike} values");
    }
}
