//! Each lobe draws what it claims, and makes or loses no energy.

use fastrand::Rng;
use glam::Vec3;

use super::chi_square;
use crate::kernel::bsdf::{Bsdf, Meeting};
use crate::kernel::in_lanes;
use crate::kernel::paint::Paint;
use crate::scene::{Pbr, Scene};
use crate::simd::{Float, Keys, Lanes, MAX_WIDTH, Mask, Simd, Uint, Vector, WithLanes};
use crate::world::World;

struct Drawn {
    direction: Vec3,
    weight: Vec3,
}

type Draw<'a> = &'a dyn Fn([f32; 3]) -> Option<Drawn>;
/// The value and the density.
type Evaluate<'a> = &'a dyn Fn(Vec3) -> (Vec3, f32);

/// A material around +Z. A negative cosine views it from inside.
struct Probe<'a> {
    world: &'a World,
    cosine: f32,
    check: &'a mut dyn FnMut(Draw, Evaluate),
}

impl WithLanes for Probe<'_> {
    type Output = ();

    fn run<L: Lanes>(self, lanes: L) {
        let (vector, number) =
            (|vector: Vec3| Vector::splat(lanes, vector.into()), |value| Float::splat(lanes, value));
        let (records, materials, active) =
            (&self.world.materials.records, &[0; MAX_WIDTH], Mask::splat(lanes, true));
        let (keys, features) = (Keys::new(lanes, materials, active), records[0].features);
        let own_features = Uint::splat(lanes, features);
        let paint = Paint { lanes, records, materials, keys, active, own_features, features, palette: None };
        let view = (Vec3::new(0.6, 0.8, 0.0) * (1.0 - self.cosine.powi(2)).sqrt()).with_z(self.cosine.abs());
        let (up, inside) = (vector(Vec3::Z), Mask::splat(lanes, self.cosine < 0.0));
        let meeting = Meeting {
            view: vector(view),
            facet: up,
            normal: up,
            tangent: vector(Vec3::X),
            handedness: number(1.0),
            inside,
        };
        let (color, mut room) = (vector(records[0].values.color.into()), None);
        let bsdf = &Bsdf::new(&paint, &meeting, [color, up], self.world.materials.albedos(), &mut room);
        let draw = |[u, v, choice]: [f32; 3]| {
            in_lanes!(lanes, {
                let (bounce, _) = bsdf
                    .sample([Float::splat(lanes, u), Float::splat(lanes, v)], Float::splat(lanes, choice));
                let drawn = Drawn {
                    direction: bounce.direction.lane(0).into(),
                    weight: bounce.weight.lane(0).into(),
                };
                bounce.valid.any().then_some(drawn)
            })
        };
        let evaluate = |direction: Vec3| {
            in_lanes!(lanes, {
                let scattering = bsdf.evaluate(Vector::splat(lanes, direction.into()));
                (scattering.value.lane(0).into(), scattering.density.lane(0))
            })
        };
        (self.check)(&draw, &evaluate);
    }
}

fn probe(material: &Pbr, cosines: &[f32], mut check: impl FnMut(f32, Draw, Evaluate)) {
    let world =
        World::build(&Scene { materials: vec![material.clone().into()], ..Scene::default() }).unwrap();
    for &cosine in cosines.iter().filter(|&&cosine| cosine > 0.0 || material.solid) {
        Simd::best().dispatch(Probe {
            world: &world,
            cosine,
            check: &mut |draw, evaluate| check(cosine, draw, evaluate),
        });
    }
}

/// White materials, each with one more lobe than a diffuse one; then one with them all.
fn materials(roughness: f32) -> [(&'static str, Pbr); 10] {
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

#[test]
fn lobes_draw_directions_with_their_densities() {
    for (name, material) in [0.5, 0.9].into_iter().flat_map(materials) {
        probe(&material, &[0.95, 0.3, -0.8], |cosine, draw, evaluate| {
            let densities = |points: &[Vec3]| points.iter().map(|&point| evaluate(point).1).collect();
            let outcome = chi_square::agree(|numbers| Some(draw(numbers)?.direction), densities);
            assert_eq!(outcome, Ok(()), "{name} of roughness {} at {cosine}", material.roughness);
        });
    }
}

#[test]
fn white_lobes_send_on_all_light_at_every_angle() {
    const SIDE: usize = 100;
    let (mut random, mut worst) = (Rng::with_seed(12), Vec::new());
    for (name, material) in [0.0, 0.04, 0.1, 0.21, 0.35, 0.5, 0.77, 1.0].into_iter().flat_map(materials) {
        probe(&material, &[1.0, 0.7, 0.3, 0.1, 0.03, -0.95, -0.75, -0.4, -0.05], |cosine, draw, _| {
            let ratio = if cosine < 0.0 { material.ior.recip() } else { material.ior };
            let sample = |index: usize| {
                let [u, v] =
                    [index % SIDE, index / SIDE].map(|cell| (cell as f32 + random.f32()) / SIDE as f32);
                let Drawn { direction, weight } = draw([u, v, (index as f32 * 0.618_034).fract()])?;
                // Refraction scales radiance, but not power.
                Some(weight.y * if direction.z < 0.0 && material.solid { ratio * ratio } else { 1.0 })
            };
            let albedo = (0..SIDE * SIDE).filter_map(sample).sum::<f32>() / (SIDE * SIDE) as f32;
            if !(0.98..=1.02).contains(&albedo) {
                worst.push(format!("{name} of roughness {} at {cosine}: {albedo}", material.roughness));
            }
        });
    }
    assert!(worst.is_empty(), "{worst:#?}");
}

#[test]
fn smooth_glass_follows_snell_and_fresnel() {
    let glass = Pbr { roughness: 0.0, transmission: 1.0, solid: true, ..Pbr::default() };
    // At 60 degrees, glass of index 1.5 reflects 8.919%.
    probe(&glass, &[0.5], |_, draw, _| {
        let [reflected, refracted] =
            [0.0891, 0.0893].map(|choice| draw([0.5, 0.5, choice]).unwrap().direction);
        assert!((reflected.z - 0.5).abs() < 1e-5, "{reflected}");
        assert!(
            refracted.z < 0.0 && (refracted.truncate().length() * 1.5 - 0.75f32.sqrt()).abs() < 1e-5,
            "{refracted}"
        );
    });
    probe(&glass, &[-0.7], |_, draw, _| assert!(draw([0.5, 0.5, 0.999]).unwrap().direction.z > 0.0));
}

#[test]
fn gloss_peaks_as_the_ggx_formula_says() {
    let metal = Pbr { metallic: 1.0, roughness: 0.2, ..Pbr::default() };
    probe(&metal, &[1.0], |_, _, evaluate| {
        // D / 4, where D is 1 / πα² and α is the roughness squared.
        let expected = 0.25 / (std::f32::consts::PI * 0.2f32.powi(4));
        assert!((evaluate(Vec3::Z).0.x / expected - 1.0).abs() < 0.005);
    });
}
