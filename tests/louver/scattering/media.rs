//! Uniform media, against closed forms.

use std::f32::consts::PI;

use super::*;
use crate::path::{assert_splitting_changes_no_bit, it, mean};
use crate::support::assert_near;

const FILLED: &str = "material = 'none'; medium = 'it'";

#[test]
fn light_fades_as_beer_and_lambert_say() {
    let expected = [0.2f32, 1.0, 3.0].map(|depth| (-depth).exp());
    let scene = medium("absorption = [0.1, 0.5, 1.5]") + &ball(1.0, FILLED);
    assert_near(through_the_middle(&scene, "--env 1,1,1"), expected, 0.005);
    // What is scattered away counts too.
    let scene = medium("scattering = [0.05, 0.4, 0.5]; absorption = [0.05, 0.1, 1]") + &ball(1.0, FILLED);
    assert_near(through_the_middle(&scene, "--env 1,1,1 --bounces 0"), expected, 0.01);
}

#[test]
fn a_white_medium_vanishes_in_a_furnace() {
    let glass = it("transmission = 1; roughness = 0");
    for (keys, surface) in [
        ("scattering = 4", FILLED),
        ("scattering = [0.5, 2, 5]; anisotropy = 0.8", FILLED),
        ("scattering = 2; anisotropy = -0.5", "material = 'it'; medium = 'it'"),
    ] {
        let picture =
            before_white(&Folder::new(), &(medium(keys) + &glass + &ball(1.0, surface)), "--spp 128");
        assert_near(mean(&picture), [1.0; 3], 0.015);
    }
}

#[test]
fn the_innermost_medium_counts_and_the_camera_may_be_in_it() {
    let nested = medium("absorption = 0.5")
        + "[media.ink]\nabsorption = [0, 1, 2]\n"
        + &ball(1.0, FILLED)
        + &ball(0.5, "medium = 'ink'");
    let expected =
        |outer: f32, inner: f32| [0.0, 1.0, 2.0].map(|ink: f32| (-0.5 * outer - ink * inner).exp());
    assert_near(through_the_middle(&nested, "--env 1,1,1"), expected(1.0, 1.0), 0.01);
    let from_within = "--eye 0,0,0.25 --look-at 0,0,0 --fov 0.1 --env 1,1,1 --size 8 --spp 256";
    assert_near(mean(&trace(&Folder::new(), &nested, from_within)), expected(0.5, 0.75), 0.01);
}

#[test]
fn what_absorbs_emits() {
    let scene = medium("absorption = [0.1, 0.5, 9]; emission = [3, 2, 1]") + &ball(1.0, FILLED);
    let expected =
        [(3.0, 0.2f32), (2.0, 1.0), (1.0, 18.0)].map(|(radiance, depth)| radiance * (1.0 - (-depth).exp()));
    assert_near(through_the_middle(&scene, ""), expected, 0.02);
}

/// Along the Z axis from 5 on, by quadrature.
fn scattered_once(scattering: f32, g: f32, height: f32) -> f32 {
    let steps = (0..40_000).map(|step| (step as f32 + 0.5) * 1e-3);
    let gained = |t: f32| {
        let distance = (5.0 - t).hypot(height);
        let phase = (1.0 - g * g) / (4.0 * PI * (1.0 + g * g - 2.0 * g * (5.0 - t) / distance).powf(1.5));
        scattering * phase * (-scattering * (t + distance)).exp() / (distance * distance) * 1e-3
    };
    steps.map(gained).sum()
}

#[test]
fn a_lamp_in_fog_has_the_halo_of_its_integral_from_few_samples() {
    let point = "[[lights]]\ntype = 'point'\nposition = [0, 0.1, 0]\n".to_owned();
    let bulb = it("base_color = 0; specular = 0; emission = 3183.1")
        + &ball(0.01, "material = 'it'").replace("0, 0, 0", "0, 0.1, 0");
    for (lamp, g) in [(&point, 0.0), (&point, 0.6), (&bulb, 0.3)] {
        let scene =
            format!("world.medium = 'it'\n{}{lamp}", medium(&format!("scattering = 0.2; anisotropy = {g}")));
        let picture = trace(
            &Folder::new(),
            &scene,
            "--eye 0,0,5 --look-at 0,0,0 --fov 0.001 --size 8 --spp 64 --bounces 1",
        );
        let expected = scattered_once(0.2, g, 0.1);
        assert_near(mean(&picture), [expected; 3], 0.02 * expected);
        assert!(picture.pixels.iter().all(|pixel| (pixel[0] / expected - 1.0).abs() < 0.15), "it is noisy");
    }
}

#[test]
fn smoke_casts_a_shadow() {
    let sun = format!("[[lights]]\ntype = 'directional'\ndirection = [0, -1, 0]\nintensity = {PI}\n");
    let scene = medium("absorption = [0, 0.5, 1]")
        + &sun
        + crate::path::FLOOR
        + &ball(1.0, FILLED).replace("0, 0, 0", "0, 3, 0");
    let picture =
        trace(&Folder::new(), &scene, "--eye 0,1,5 --look-at 0,0,0 --fov 0.01 --size 4 --bounces 1");
    assert_near(mean(&picture), [0.0f32, 1.0, 2.0].map(|depth| (-depth).exp()), 0.005);
}

#[test]
fn a_lens_of_air_changes_no_shaft_of_light() {
    // Behind glass, only photons bring the lamp's light to the fog.
    let scene = |glass: &str| {
        let lamp = "[[lights]]\ntype = 'spot'\nposition = [0, 2, 0]\ndirection = [0, -1, 0]\nouter_angle = 12\nintensity = 100\n";
        format!("world.medium = 'it'\n{}{lamp}{}{glass}", medium("scattering = 0.1"), ball(0.01, ""))
    };
    let lens = it("transmission = 1; roughness = 0; solid = true; ior = 1.01")
        + &ball(0.15, "material = 'it'").replace("0, 0, 0", "0, 1.6, 0");
    let flags = "--eye 0,0,5 --look-at 0,0,0 --fov 20 --size 24 --spp 64 --bounces";
    let [plain, behind] = [("", 1), (&lens, 3)].map(|(glass, bounces)| {
        mean(&trace(&Folder::new(), &scene(glass), &format!("{flags} {bounces}")))[0]
    });
    // The lens holds no fog, and so lets 3% more through.
    assert!((behind / plain / 1.03 - 1.0).abs() < 0.05, "{behind} and {plain}");
}

#[test]
fn no_way_of_splitting_the_work_changes_a_bit() {
    let folder = Folder::new();
    folder.write("a.toml", EVERYTHING).write("a.vdb", grids::open());
    assert_splitting_changes_no_bit(&folder, "a.toml", "--size 48x32", &[2, 6]);
}

#[test]
fn mistakes_are_named() {
    for (scene, saying) in [
        (medium("scattering = -1"), "scattering"),
        (medium("anisotropy = 1"), "anisotropy"),
        (medium("emission = 1"), "only what absorbs can emit"),
        (medium("density = 'absent.vdb'"), "absent.vdb"),
        (medium("scattering = 1") + &ball(1.0, "medium = 'fog'"), "fog"),
        (medium("scattering = 1") + "[[shapes]]\ntype = 'volume'\nmedium = 'it'", "needs a density"),
    ] {
        Folder::new().write("a.toml", scene).run("render", "a.toml", "").exits(3, &["a.toml:", saying]);
    }
}

#[test]
fn paths_end_in_fog_that_does_not() {
    let (folder, scene) = (
        Folder::new(),
        format!(
            "world.medium = 'it'\n{}[[lights]]\ntype = 'point'\nposition = [0, 1, 0]",
            medium("scattering = 1")
        ),
    );
    let flags = "--eye 0,0,0 --look-at 1,0,0 --equirectangular --size 16x8 --spp 256 --stats a.json";
    let [shallow, deep] =
        ["--bounces 8", ""].map(|more| mean(&trace(&folder, &scene, &format!("{flags} {more}")))[0]);
    let rays = &folder.json("a.json")["rays"];
    assert!(rays["bounce"].as_f64().unwrap() < 30.0 * rays["camera"].as_f64().unwrap(), "{rays}");
    // After n steps the light has spread as a Gaussian, whose variance along an axis is 2n / 3.
    let expected: f32 =
        (10..=257).map(|n| (0.75 / (PI * n as f32)).powf(1.5) * (-0.75 / n as f32).exp()).sum();
    assert!(((deep - shallow) / expected - 1.0).abs() < 0.25, "{shallow} {deep} {expected}");
}
