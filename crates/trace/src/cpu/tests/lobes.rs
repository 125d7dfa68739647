//! Each lobe samples what it claims, and makes or loses no energy.

use fastrand::Rng;
use glam::Vec3;
use louver_kernel::array::Array;
use louver_kernel::bsdf::{Bsdf, BsdfEval, BsdfSample, ClosureSetup, Closures, Interface, ShadingGeometry};
use louver_kernel::in_lanes;
use louver_kernel::material::MaterialEval;
use louver_kernel::math::NONE;
use louver_kernel::simd::{
    Float, Keys, Lanes, MAX_WIDTH, Mask, Uint, Vector, WithLanes, baseline, on_every_lane_type,
};
use louver_scene::scene::{Pbr, Scene};

use super::chi_square::{self, Cap, SPHERE, by_lane, in_packets};
use crate::World;

/// A material around +Z, seen along `wo`.
struct Probe<'a, L: Lanes> {
    lanes: L,
    wo: Vec3,
    bsdf: Bsdf<'a, L>,
}

impl<L: Lanes> Probe<'_, L> {
    #[inline(never)]
    fn sample(&self, [u, v, u_fresnel]: [Float<L>; 3]) -> BsdfSample<L> {
        in_lanes!(self.lanes, { self.bsdf.sample([u, v], u_fresnel, None).0 })
    }

    #[inline(never)]
    fn evaluate(&self, wi: Vector<L>) -> BsdfEval<L> {
        in_lanes!(self.lanes, { self.bsdf.evaluate(wi, None)[0] })
    }

    fn direction(&self, numbers: [f32; 3]) -> Vec3 {
        let sample = self.sample(numbers.map(|number| Float::splat(self.lanes, number)));
        assert!(sample.valid.any());
        sample.wi.lane(0).into()
    }

    fn chi_square(&self, cap: Cap) -> Result<(), String> {
        let sample = |numbers| {
            let sample = self.sample(numbers);
            (sample.wi, sample.valid.bits())
        };
        chi_square::agree(self.lanes, cap, sample, |points| {
            in_packets(self.lanes, points, |wi| self.evaluate(wi).pdf)
        })
    }
}

/// A negative cosine views a solid from inside.
fn probe<L: Lanes>(lanes: L, material: &Pbr, cosines: &[f32], check: &mut dyn FnMut(f32, &Probe<L>)) {
    let world =
        World::build(&Scene { materials: vec![material.clone().into()], ..Scene::default() }).unwrap();
    let vector = |vector: Vec3| Vector::splat(lanes, vector.into());
    let (records, materials, active) = (&world.materials.records, &[0; MAX_WIDTH], Mask::splat(lanes, true));
    let (keys, features) = (Keys::new(lanes, materials, active), records[0].features);
    let own_features = Uint::splat(lanes, features);
    let evaluated = MaterialEval {
        lanes,
        records: Array::new(records),
        materials,
        keys,
        active,
        own_features,
        features,
        textured: None,
    };
    for &cosine in cosines.iter().filter(|&&cosine| cosine > 0.0 || material.solid) {
        let wo = (Vec3::new(0.6, 0.8, 0.0) * (1.0 - cosine.powi(2)).sqrt()).with_z(cosine.abs());
        let geometry = ShadingGeometry {
            wo: vector(wo),
            geometric_normal: vector(Vec3::Z),
            normal: vector(Vec3::Z),
            tangent: vector(Vec3::X),
            handedness: Float::splat(lanes, 1.0),
            inside: Mask::splat(lanes, cosine < 0.0),
        };
        let setup = ClosureSetup {
            material: &evaluated,
            geometry: &geometry,
            albedos: Array::new(world.materials.albedos()),
            base_color: vector(material.base_color),
            normal: geometry.normal,
            interface: Interface {
                eta: Float::splat(lanes, if cosine < 0.0 { material.ior.recip() } else { material.ior }),
                is_absent: !active,
                is_exit: !active,
                table: Uint::splat(lanes, NONE),
            },
            is_for_photons: false,
        };
        check(cosine, &Probe { lanes, wo, bsdf: Bsdf::new(setup, &mut Closures::empty(lanes), None) });
    }
}

/// White materials, each with one more lobe than a diffuse one; then one with them all.
fn materials(roughness: f32) -> [(&'static str, Pbr); 12] {
    let shiny =
        Pbr { roughness, clearcoat_roughness: roughness, sheen_roughness: roughness, ..Pbr::default() };
    let matte = Pbr { specular: 0.0, ..shiny.clone() };
    let (anisotropy, anisotropy_rotation, sheen_color) = (0.7, 0.4, Vec3::ONE);
    [
        ("diffuse", matte.clone()),
        ("plastic", shiny.clone()),
        ("metal", Pbr { metallic: 1.0, ..shiny.clone() }),
        ("brushed metal", Pbr { metallic: 1.0, anisotropy, anisotropy_rotation, ..shiny.clone() }),
        ("thin glass", Pbr { transmission: 1.0, ..shiny.clone() }),
        ("solid glass", Pbr { transmission: 1.0, solid: true, ..shiny.clone() }),
        ("diamond", Pbr { transmission: 1.0, solid: true, ior: 2.42, ..shiny.clone() }),
        ("coat", Pbr { clearcoat: 1.0, ..matte.clone() }),
        ("leaf", Pbr { diffuse_transmission: 0.4, ..shiny.clone() }),
        ("film", Pbr { iridescence: 1.0, ..shiny.clone() }),
        ("sheen", Pbr { sheen_color, ..matte }),
        (
            "all",
            Pbr {
                metallic: 0.3,
                transmission: 0.5,
                solid: true,
                clearcoat: 0.8,
                anisotropy,
                sheen_color,
                ..shiny
            },
        ),
    ]
}

lane_test! {
    fn rough_lobes_sample_directions_with_their_pdfs(lanes) {
        for (name, material) in [0.5, 0.9].into_iter().flat_map(materials) {
            probe(lanes, &material, &[0.95, 0.3, -0.8], &mut |cosine, probe| {
                let roughness = material.roughness;
                assert_eq!(probe.chi_square(SPHERE), Ok(()), "{name} of roughness {roughness} at {cosine}, in {} lanes", L::WIDTH);
            });
        }
    }
}

lane_test! {
    fn so_do_those_that_are_nearly_smooth(lanes) {
        let has_peak = |(name, _): &(&str, Pbr)| !["diffuse", "sheen"].contains(name);
        for (name, material) in [0.05, 0.16].into_iter().flat_map(materials).filter(has_peak) {
            probe(lanes, &material, &[0.95, 0.3, -0.93], &mut |cosine, probe| {
                let eta = if !material.solid { 1.0 } else if cosine < 0.0 { material.ior.recip() } else { material.ior };
                let (mirror, angle) = ((-probe.wo).reflect(Vec3::Z), 10.0 * material.roughness.powi(2));
                let through = (material.transmission > 0.0).then(|| (-probe.wo).refract(Vec3::Z, eta.recip()));
                for axis in [mirror].into_iter().chain(through) {
                    let (outcome, roughness) = (probe.chi_square(Cap { axis, angle }), material.roughness);
                    assert_eq!(outcome, Ok(()), "{name} of roughness {roughness} at {cosine} around {axis}, in {} lanes", L::WIDTH);
                }
            });
        }
    }
}

#[test]
fn white_lobes_send_on_all_light_at_every_angle() {
    const SIDE: usize = 100;
    fn albedo<L: Lanes>(probe: &Probe<L>, random: &mut Rng, transmitted_gain: f32) -> f32 {
        let mut sum = 0.0;
        for first in (0..SIDE * SIDE).step_by(L::WIDTH) {
            let mut stratified = |cell: fn(usize) -> usize| {
                by_lane(probe.lanes, |lane| (cell(first + lane) as f32 + random.f32()) / SIDE as f32)
            };
            let (u, v) = (stratified(|index| index % SIDE), stratified(|index| index / SIDE));
            let sample = probe.sample([
                u,
                v,
                by_lane(probe.lanes, |lane| ((first + lane) as f32 * 0.618_034).fract()),
            ]);
            let power =
                (sample.weight.y * sample.wi.z.lt(0.0).select(transmitted_gain, 1.0)).only(sample.valid);
            sum += (0..L::WIDTH).map(|lane| power.lane(lane)).sum::<f32>();
        }
        sum / (SIDE * SIDE) as f32
    }
    let (mut random, mut worst) = (Rng::with_seed(12), Vec::new());
    for (name, material) in [0.0, 0.04, 0.1, 0.21, 0.35, 0.5, 0.77, 1.0].into_iter().flat_map(materials) {
        probe(
            baseline(),
            &material,
            &[1.0, 0.7, 0.3, 0.1, 0.03, -0.95, -0.75, -0.4, -0.05],
            &mut |cosine, probe| {
                let eta = if cosine < 0.0 { material.ior.recip() } else { material.ior };
                // Refraction scales radiance, but not power.
                let albedo = albedo(probe, &mut random, if material.solid { eta * eta } else { 1.0 });
                // As glTF has it, the base gets what a film leaves of its brightest channel.
                let least = if material.iridescence > 0.0 { 0.0 } else { 0.98 };
                if !(least..=1.02).contains(&albedo) {
                    worst.push(format!("{name} of roughness {} at {cosine}: {albedo}", material.roughness));
                }
            },
        );
    }
    assert!(worst.is_empty(), "{worst:#?}");
}

#[test]
fn smooth_glass_follows_snell_and_fresnel() {
    let glass = Pbr { roughness: 0.0, transmission: 1.0, solid: true, ..Pbr::default() };
    // At 60 degrees, glass of index 1.5 reflects 8.919%.
    probe(baseline(), &glass, &[0.5], &mut |_, probe| {
        let [reflected, refracted] = [0.0891, 0.0893].map(|u_fresnel| probe.direction([0.5, 0.5, u_fresnel]));
        assert!((reflected.z - 0.5).abs() < 1e-5, "{reflected}");
        assert!(
            refracted.z < 0.0 && (refracted.truncate().length() * 1.5 - 0.75f32.sqrt()).abs() < 1e-5,
            "{refracted}"
        );
    });
    probe(baseline(), &glass, &[-0.7], &mut |_, probe| assert!(probe.direction([0.5, 0.5, 0.999]).z > 0.0));
}

#[test]
fn gloss_peaks_as_the_ggx_formula_says() {
    let metal = Pbr { metallic: 1.0, roughness: 0.2, ..Pbr::default() };
    probe(baseline(), &metal, &[1.0], &mut |_, probe| {
        // D / 4, where D is 1 / πα² and α is the roughness squared.
        let expected = 0.25 / (std::f32::consts::PI * 0.2f32.powi(4));
        let peak = probe.evaluate(Vector::splat(probe.lanes, [0.0, 0.0, 1.0])).f.x.lane(0);
        assert!((peak / expected - 1.0).abs() < 0.005);
    });
}
