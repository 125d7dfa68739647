//! The distributions of media and of hair sample what they claim.

use fastrand::Rng;
use glam::Vec3;
use louver_kernel::array::Array;
use louver_kernel::bsdf::{Fibre, Hair};
use louver_kernel::in_lanes;
use louver_kernel::path::Equiangular;
use louver_kernel::ray::Ray;
use louver_kernel::simd::{Float, Lanes, Mask, Vector, WithLanes, baseline, on_every_lane_type};
use louver_kernel::volume::phase::HenyeyGreenstein;

use louver_scene::math::Bounds;
use louver_scene::scene::{Field, Medium, Scene};

use super::chi_square::{self, Cap, SPHERE, by_lane, in_packets};
use crate::World;

lane_test! {
    fn the_phase_function_samples_its_pdf(lanes) {
        let forward = Vec3::new(1.0, -2.0, 0.5).normalize();
        for g in [-0.7, 0.0, 1e-4, 0.3, 0.9] {
            let phase = HenyeyGreenstein { forward: Vector::splat(lanes, forward.into()), g: Float::splat(lanes, g) };
            let sample = |[u, v, _]: [Float<L>; 3]| (in_lanes!(lanes, { phase.sample([u, v]) }), !0);
            let pdfs = |points: &[Vec3]| in_packets(lanes, points, |wi| in_lanes!(lanes, { phase.evaluate(wi) }));
            assert_eq!(chi_square::agree(lanes, Cap { axis: forward, ..SPHERE }, sample, pdfs), Ok(()), "{g}");
        }
    }
}

/// A fibre along +Z, seen from `lean` above its normal plane, and hit at `offset` from its axis.
#[inline(never)]
fn fibre<L: Lanes>(lanes: L, color: [f32; 3], roughness: [f32; 2], lean: f32, offset: f32) -> Hair<L> {
    let (float, vector) = (|value| Float::splat(lanes, value), |own: Vec3| Vector::splat(lanes, own.into()));
    let fibre = Fibre {
        color: vector(color.into()),
        roughness: roughness.map(float),
        tilt: float(2.0 / 360.0),
        ior: float(1.55),
    };
    let (wo, normal) =
        (Vec3::new(lean.cos(), 0.0, lean.sin()), Vec3::new((1.0 - offset * offset).sqrt(), offset, 0.0));
    in_lanes!(lanes, { Hair::new(&fibre, vector(wo), vector(Vec3::Z), vector(normal)) })
}

lane_test! {
    fn hair_samples_its_pdf(lanes) {
        for (roughness, lean, offset) in [([0.3, 0.3], 0.2, 0.4), ([0.8, 0.5], -1.0, -0.9), ([0.2, 0.9], 0.6, 0.0)] {
            let hair = fibre(lanes, [0.6, 0.3, 0.1], roughness, lean, offset);
            let sample = |[u, v, w]: [Float<L>; 3]| (in_lanes!(lanes, { hair.sample([u, v], w) }), !0);
            let pdfs = |points: &[Vec3]| in_packets(lanes, points, |wi| hair.evaluate(&wi).pdf);
            assert_eq!(chi_square::agree(lanes, SPHERE, sample, pdfs), Ok(()), "{roughness:?} {lean} {offset}");
        }
    }
}

#[test]
fn clear_hair_sends_on_all_light() {
    const SIDE: usize = 200;
    let direction = |index: usize| {
        let (z, angle) = ((index as f32 + 0.5) / (SIDE * SIDE) as f32 * 2.0 - 1.0, index as f64 * 2.399_963);
        (glam::DVec2::from_angle(angle).as_vec2() * (1.0 - z * z).sqrt()).extend(z)
    };
    let points: Vec<_> = (0..SIDE * SIDE).map(direction).collect();
    for (roughness, lean, offset) in
        [([0.2, 0.3], 0.0, 0.0), ([0.5, 0.9], 1.2, 0.8), ([1.0, 0.2], -0.5, -0.99)]
    {
        let hair = fibre(baseline(), [1.0; 3], roughness, lean, offset);
        let values = in_packets(baseline(), &points, |wi| hair.evaluate(&wi).f.y);
        let albedo = values.iter().map(|&value| f64::from(value)).sum::<f64>() * 4.0 * std::f64::consts::PI
            / points.len() as f64;
        assert!((albedo - 1.0).abs() < 0.01, "{roughness:?} {lean} {offset}: {albedo}");
    }
}

lane_test! {
    fn equiangular_distances_follow_their_pdf(lanes) {
        const BINS: usize = 50;
        const SAMPLES: usize = 48_000;
        let (float, mut random) = (|value| Float::splat(lanes, value), Rng::with_seed(4));
        let ray = Ray { origin: Vector::splat(lanes, [0.0; 3]), direction: Vector::splat(lanes, [1.0, 0.0, 0.0]) };
        for lamp in [[2.0, 0.5, 0.0], [-1.0, 1.0, 1.0], [9.0, 0.0, 2.0]] {
            let distances = Equiangular::new(&ray, float(5.0), Vector::splat(lanes, lamp), float(0.01));
            let mut observed = [0.0; BINS];
            for _ in 0..SAMPLES / L::WIDTH {
                let t = distances.sample(by_lane(lanes, |_| random.f32()));
                (0..L::WIDTH).for_each(|lane| observed[((t.lane(lane) * 10.0) as usize).min(BINS - 1)] += 1.0);
            }
            let mass = |bin: usize| (0..10).map(|step| distances.pdf(float((bin * 10 + step) as f32 * 0.01 + 0.005)).lane(0) * 0.01).sum::<f32>();
            let expected = (0..BINS).map(|bin| mass(bin) * SAMPLES as f32);
            let statistic: f32 = expected.zip(observed).map(|(due, seen)| (seen - due).powi(2) / due).sum();
            assert!(statistic < 100.0, "χ² is {statistic} over {BINS} bins for {lamp:?}");
        }
    }
}

#[test]
fn kernels_read_the_grids_that_scenes_make() {
    let value = |[x, y, z]: [usize; 3]| if x < 16 { 2.0 } else { (x * y % 7 + z) as f32 * 1e-3 };
    let bounds = Bounds { min: glam::DVec3::ZERO, max: glam::DVec3::new(30.0, 20.0, 17.0) };
    let density = Some(Field::filling(bounds, [30, 20, 17], &value).unwrap());
    let world = World::build(&Scene {
        medium: Some(Medium { absorption: Vec3::ONE, density, ..Medium::default() }.into()),
        ..Scene::default()
    })
    .unwrap();
    let (mut data, pictures) = (world.cpu_data(), Vec::from_iter(world.textures.words().map(Array::new)));
    data.pictures = Array::new(&pictures);
    let (lanes, mut random) = (baseline(), Rng::with_seed(1));
    let grid = data.grids.at(0);
    for _ in 0..500 {
        let ([x, y, z], share) = ([random.usize(..29), random.usize(..20), random.usize(..17)], random.f32());
        let point = Vec3::new(x as f32 + share, y as f32, z as f32) + 0.5 - world.origin.as_vec3();
        let read =
            grid.look_up(&data, grid.locate(Vector::splat(lanes, point.into())), Mask::splat(lanes, true));
        let expected = value([x, y, z]) * (1.0 - share) + value([x + 1, y, z]) * share;
        assert!((read.lane(0) - expected).abs() <= 1e-3 * expected + 1e-5, "{x} {y} {z}: {}", read.lane(0));
    }
}
