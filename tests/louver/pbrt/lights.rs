//! Lights and spectra, against their closed forms.

use std::f32::consts::PI;

use super::*;
use crate::path::mean;
use crate::support::assert_near;

/// At (`x`, 0, 0) of the square.
fn irradiance(folder: &Folder, light: &str, x: f32) -> [f32; 3] {
    let world = format!(
        "AttributeBegin {light} AttributeEnd Material \"diffuse\" \"rgb reflectance\" [1 1 1] {SQUARE}"
    );
    let flags = format!("--eye {x},0,0.5 --look-at {x},0,0 --ortho 0.001 --spp 16 --bounces 1");
    mean(&render(folder, &world, &flags)).map(|radiance| radiance * PI)
}

#[test]
fn lights_have_pbrts_units() {
    let (folder, above) = (Folder::new(), "\"point3 from\" [0 0 2]");
    let spot = format!(
        "LightSource \"spot\" {above} \"point3 to\" [0 0 0] \"float coneangle\" 20 \"float conedeltaangle\" 10 \"float scale\" 4"
    );
    let cosine = 2.0 / 4.25f32.sqrt();
    let t = (cosine - 20f32.to_radians().cos()) / (10f32.to_radians().cos() - 20f32.to_radians().cos());
    for (light, x, expected) in [
        (format!("LightSource \"point\" {above} \"rgb I\" [2 2 2] \"float scale\" 3"), 0.0, 1.5),
        (format!("Translate 0 0 -1 LightSource \"point\" {above} \"float power\" {}", 4.0 * PI), 0.0, 1.0),
        (spot.clone(), 0.0, 1.0),
        (spot.clone(), 0.5, 4.0 * t * t * (3.0 - 2.0 * t) * cosine / 4.25),
        (spot, 0.9, 0.0),
        ("Rotate 120 1 0 0 LightSource \"distant\" \"rgb L\" [3 3 3]".into(), 0.0, 1.5),
        ("LightSource \"infinite\" \"rgb L\" [0.1 0.1 0.1] LightSource \"infinite\" \"float illuminance\" 1".into(), 0.0, 0.1 * PI + 1.0),
        (format!("{GLOW} Translate 0 0 2 Shape \"sphere\""), 0.0, PI / 4.0),
        (format!("{GLOW} Translate 0 0 1 ReverseOrientation Shape \"disk\""), 0.0, PI / 2.0),
    ] {
        assert_near(irradiance(&folder, &light, x), [expected; 3], 0.01 * expected);
    }
}

#[test]
fn an_area_light_shines_from_the_side_that_pbrt_calls_its_front() {
    let (folder, backwards) = (Folder::new(), "\"normal N\" [0 0 -1  0 0 -1  0 0 -1  0 0 -1]");
    for (world, shines) in [
        (SQUARE.into(), true),
        (format!("ReverseOrientation {SQUARE}"), false),
        (format!("\"bool twosided\" true ReverseOrientation {SQUARE}"), true),
        (format!("Scale -1 1 1 {SQUARE}"), true),
        (format!("Scale 1 1 -1 {SQUARE}"), false),
        (format!("{SQUARE} {backwards}"), false),
        (format!("ReverseOrientation {SQUARE} {backwards}"), true),
    ] {
        assert_eq!(quarters(&folder, &format!("{GLOW}{world}")), [[f32::from(shines); 3]; 4], "{world}");
    }
}

#[test]
fn spectra_become_colours_of_unit_luminance() {
    let folder = Folder::new();
    folder.write("flat.spd", "# equal energy\r\n300 7\r\n900 7");
    // The colours follow from the chromaticities of CIE A, of a black body at 6500 K, and of CIE E.
    for (spectrum, expected) in [
        ("\"blackbody L\" 2856", [1.845, 0.826, 0.233]),
        ("\"spectrum L\" \"stdillum-A\"", [1.845, 0.826, 0.233]),
        ("\"blackbody L\" [6500]", [1.043, 0.984, 1.035]),
        ("\"spectrum L\" [300 2  900 2]", [1.205, 0.948, 0.909]),
        ("\"spectrum L\" \"flat.spd\"", [1.205, 0.948, 0.909]),
    ] {
        assert_near(quarters(&folder, &format!("{GLOW}{spectrum} {SQUARE}"))[0], expected, 0.015);
    }
    let grey = format!("{SUN}Material \"diffuse\" \"spectrum reflectance\" [360 0.3  830 0.3] {SQUARE}");
    assert_eq!(quarters(&folder, &grey)[0], [0.3; 3]);
}

#[test]
fn environment_maps_of_both_versions_point_the_same_way() {
    const SIDE: usize = 64;
    let color = |[x, y, z]: [f32; 3]| [x, y, z].map(|part| (part + 1.0) / 2.0);
    let centre = |i: usize| [i % SIDE, i / SIDE].map(|at| (at as f32 + 0.5) / SIDE as f32);
    let by_longitude = |[u, v]: [f32; 2]| {
        [(2.0 * PI * u).cos() * (PI * v).sin(), (2.0 * PI * u).sin() * (PI * v).sin(), (PI * v).cos()]
    };
    // From the square to the sphere, which is the opposite way to the importer's.
    let equal_area = |at: [f32; 2]| {
        let [u, v] = at.map(|x| 2.0 * x - 1.0);
        let inside = 1.0 - u.abs() - v.abs();
        let r = 1.0 - inside.abs();
        let (angle, out) = (((v.abs() - u.abs()) / r + 1.0) * PI / 4.0, r * (2.0 - r * r).sqrt());
        [(angle.cos() * out).copysign(u), (angle.sin() * out).copysign(v), (1.0 - r * r).copysign(inside)]
    };
    let folder = Folder::new();
    for (key, direction) in [("filename", &equal_area as &dyn Fn(_) -> _), ("mapname", &by_longitude)] {
        folder.write(
            "sky.pfm",
            pfm(SIDE, &(0..SIDE * SIDE).map(|i| color(direction(centre(i)))).collect::<Vec<_>>()),
        );
        for (flip, [x, y, z]) in ["", "Scale -1 1 1"]
            .into_iter()
            .flat_map(|flip| [[0.48, 0.6, 0.64], [-0.8, 0.36, -0.48]].map(|way| (flip, way)))
        {
            let text = format!(
                "{flip} LookAt 0 0 0  {x} {y} {z}  0 0 1 Camera \"perspective\" \"float fov\" 1 WorldBegin
                 Rotate 90 0 0 1 LightSource \"infinite\" \"string {key}\" \"sky.pfm\""
            );
            assert_near(
                folder.render_text("a.pbrt", text, "--integrator path --size 1x1 --spp 1 --strict").middle(),
                color([y, -x, z]),
                0.03,
            );
        }
    }
}

#[test]
fn an_unseen_area_light_shines_but_one_on_an_interface_does_not() {
    let folder = Folder::new();
    let ball = "Translate 0 0 2 Shape \"sphere\"";
    assert_near(irradiance(&folder, &format!("{GLOW}{ball} \"float alpha\" 0"), 0.0), [PI / 4.0; 3], 0.02);
    let behind = format!(
        "LightSource \"infinite\" \"rgb L\" [0 0 1] {GLOW}{SQUARE}\"float alpha\" 0 Translate 9 0 0 {SQUARE}"
    );
    let picture = folder.render_text("a.pbrt", format!("{HEAD_ON}{behind}"), "--integrator path --size 4x4");
    assert_eq!(picture.middle(), [0.0, 0.0, 1.0]);

    let scene = format!("{HEAD_ON}{SQUARE}Material \"interface\" AreaLightSource \"diffuse\" {ball}");
    folder.write("a.pbrt", scene).run("render", "a.pbrt", "-o a.pfm").exits(0, &["`interface` is left out"]);
    assert_eq!(mean(&Picture::from_pfm(&folder.read("a.pfm"))), [0.0; 3]);
}

#[test]
fn a_spot_of_version_3_fades_as_the_fourth_power() {
    let spot = "LightSource \"spot\" \"point from\" [0 0 1] \"point to\" [0 0 0] \"float coneangle\" 60 \"float conedeltaangle\" 60";
    let scene = format!("{HEAD_ON}{spot} Material \"matte\" \"rgb Kd\" [1 1 1] {SQUARE}WorldEnd");
    // The cosine there is halfway between those of the two angles.
    let (x, cosine) = (0.881_917, 0.75f32);
    for integrator in ["path", "whitted"] {
        let flags =
            format!("--integrator {integrator} --eye {x},0,0.5 --look-at {x},0,0 --ortho 0.001 --size 1x1");
        let radiance = Folder::new().render_text("a.pbrt", &scene, &flags).middle();
        assert_near(radiance, [0.0625 * cosine.powi(3) / PI; 3], 1e-4);
    }
}

#[test]
fn a_table_of_reflectances_is_zero_past_its_ends() {
    let red = format!("{SUN}Material \"diffuse\" \"spectrum reflectance\" [600 1  700 1] {SQUARE}");
    let [r, g, b] = quarters(&Folder::new(), &red)[0];
    assert!(r > 0.7 && g < 0.05 && b < 0.05, "{r} {g} {b}");
}
