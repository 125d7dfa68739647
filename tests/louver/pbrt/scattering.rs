//! Media, curves, hair and subsurface, against the same in a TOML scene or a closed form.

use super::*;
use crate::path::mean;
use crate::support::assert_near;

const WHITE: &str = "LightSource \"infinite\"\n";
const BALL: &str = "Shape \"sphere\" \"float radius\" 3\n";

#[track_caller]
fn through(medium: &str, shape: &str) -> Picture {
    let world = format!("{WHITE}MakeNamedMedium \"m\" {medium}\nMaterial \"interface\"\n{shape}");
    render(&Folder::new(), &world, "--spp 256")
}

#[test]
fn media_lie_where_their_interfaces_say() {
    let ink =
        "\"string type\" \"homogeneous\" \"rgb sigma_a\" [0 1 2] \"rgb sigma_s\" [0 0 0] \"float scale\" 0.1";
    let expected = |length: f32| [0.0, 0.1, 0.2].map(|own: f32| (-own * length).exp());
    for shape in [
        format!("MediumInterface \"m\" \"\" {BALL}"),
        format!("ReverseOrientation MediumInterface \"\" \"m\" {BALL}"),
    ] {
        assert_near(through(ink, &shape).middle(), expected(6.0), 0.01);
    }
    let hollow = format!(
        "MediumInterface \"m\" \"\" {BALL} MediumInterface \"\" \"m\" Shape \"sphere\" \"float radius\" 2"
    );
    assert_near(through(ink, &hollow).middle(), expected(2.0), 0.01);

    let around = format!("MakeNamedMedium \"m\" {ink}\nMediumInterface \"\" \"m\"\n{HEAD_ON}{GLOW}{SQUARE}");
    assert_near(
        mean(&Folder::new().render_text("a.pbrt", around, "--strict --integrator path")),
        expected(5.0),
        0.01,
    );
    let wine = "\"string type\" \"homogeneous\" \"string preset\" \"Merlot\"";
    let depths = [0.11632f32, 0.25191, 0.29434].map(|own| (-6.0 * own).exp());
    assert_near(through(wine, &format!("MediumInterface \"m\" \"\" {BALL}")).middle(), depths, 0.01);
}

#[test]
fn grids_have_x_running_fastest_and_may_glow() {
    let size =
        "\"integer nx\" 2 \"integer ny\" 2 \"integer nz\" 8 \"point3 p0\" [-1 -1 -1] \"point3 p1\" [1 1 1]";
    let (filled, values) = (format!("MediumInterface \"m\" \"\" {BALL}"), "0 0.5 0 0 ".repeat(8));
    let plain = format!(
        "\"string type\" \"uniformgrid\" {size} \"float density\" [{values}] \"rgb sigma_s\" [0 0 0]"
    );
    let colored = format!(
        "\"string type\" \"rgbgrid\" {size} \"rgb sigma_a\" [{}] \"rgb sigma_s\" [{}]",
        "0 0 0 .5 .5 .5 0 0 0 0 0 0 ".repeat(8),
        "0 ".repeat(96)
    );
    for medium in [&plain, &colored] {
        // The middle of a voxel is at a corner of four pixels.
        let picture = through(medium, &filled);
        assert!(
            (picture.at(12, 12)[0] - (-0.88f32).exp()).abs() < 0.05 && picture.at(3, 3)[0] == 1.0,
            "{:?}",
            picture.at(12, 12)
        );
    }
    assert_near(mean(&through(&format!("{plain} \"rgb Le\" [1 1 1]"), &filled)), [1.0; 3], 0.01);
    let [red, _, blue] =
        through(&format!("{plain} \"float temperature\" [{}]", "3000 ".repeat(32)), &filled).at(12, 12);
    assert!(red > blue + 0.1, "{red} {blue}");
    let cloud = through("\"string type\" \"cloud\" \"rgb sigma_s\" [0 0 0]", &filled);
    assert!(cloud.at(12, 7)[0] < 0.5 && cloud.at(12, 0)[0] > 0.8 && cloud.at(3, 12)[0] == 1.0);
}

#[test]
fn curves_join_into_one_mesh_and_have_their_widths() {
    let curve = |y: f32, more: &str| {
        format!(
            "Shape \"curve\" \"point3 P\" [-3 {y} 0  -1 {y} 0  1 {y} 0  3 {y} 0] \"float width\" 0.1 {more}\n"
        )
    };
    let quadratic = "\"string basis\" \"bspline\" \"integer degree\" 2";
    let world = format!(
        "{GLOW}{}{}{}",
        curve(0.5, ""),
        curve(0.0, "\"string basis\" \"bspline\""),
        curve(-0.5, quadratic)
    );
    assert_eq!(info(&format!("{HEAD_ON}{world}"))["scene"]["meshes"], 1);
    assert_near(mean(&render(&Folder::new(), &world, "--spp 64")), [0.15; 3], 0.002);
    let hair = |material: &str| {
        mean(&render(
            &Folder::new(),
            &format!("{WHITE}Material \"hair\" {material}\nScale 9 9 9\n{}", curve(0.0, "")),
            "--spp 16",
        ))
    };
    assert_near(hair("\"rgb sigma_a\" [0 0 0]"), [1.0; 3], 0.01);
    assert_near(hair(""), hair("\"rgb sigma_a\" [0.5447 0.9061 1.781]"), 1e-3);
    assert!(hair("\"float eumelanin\" 8")[0] < hair("")[0] - 0.03);
}

#[test]
fn subsurface_and_leaves_have_their_colours() {
    let shown = |material: &str, shape: &str| {
        mean(&render(&Folder::new(), &format!("{WHITE}Material {material}\n{shape}"), "--spp 32"))
    };
    let skin = shown("\"subsurface\" \"rgb reflectance\" [0.8 0.5 0.2] \"rgb mfp\" [0.01 0.01 0.01]", BALL);
    assert_near(skin, [0.8, 0.5, 0.2], 0.05);
    let [red, green, blue] = shown("\"subsurface\" \"string name\" \"Ketchup\" \"float scale\" 100", BALL);
    assert!(red > 3.0 * green && green > blue, "{red} {green} {blue}");
    let leaf = "\"diffusetransmission\" \"rgb reflectance\" [0.1 0.3 0] \"rgb transmittance\" [0.2 0.6 0.1]";
    assert_near(shown(leaf, SQUARE), [0.3, 0.9, 0.1], 0.01);
}
