//! pbrt's animated transforms. glTF's tests have those of `--shutter`.

use super::*;
use crate::support::assert_near;

const START: &str = "Scale -1 1 1\nLookAt 0 0 5  0 0 0  0 1 0\n";
const FILM: &str =
    "PixelFilter \"box\"\nFilm \"rgb\" \"integer xresolution\" 16 \"integer yresolution\" 16\nWorldBegin\n";
const WHITE: &str = "LightSource \"infinite\"\nMaterial \"diffuse\" \"rgb reflectance\" [0 0 0]\n";
/// From x = −1 to −0.5.
const BAR: &str = "Shape \"trianglemesh\" \"point3 P\" [-1 -9 0  -0.5 -9 0  -0.5 9 0  -1 9 0] \"integer indices\" [0 1 2  0 2 3]\n";

fn at_end(transform: &str) -> String {
    format!("ActiveTransform EndTime\n{transform}\nActiveTransform All\n")
}

fn render(before: &str, camera: &str, world: &str, flags: &str) -> Picture {
    let text = format!("{START}{before}Camera \"orthographic\" {camera}\n{FILM}{WHITE}{world}");
    Folder::new().render_text("a.pbrt", text, &format!("--integrator path --strict --spp 256 {flags}"))
}

/// The share of the time for which each quarter of the width is covered.
#[track_caller]
fn assert_covers(picture: &Picture, expected: [f32; 4]) {
    for (quarter, share) in expected.into_iter().enumerate() {
        assert_near(
            mean_where(picture, |x, _| ((x + 1.0) * 2.0) as usize == quarter),
            [1.0 - share; 3],
            0.01,
        );
    }
}

#[test]
fn shapes_instances_and_cameras_leave_even_trails() {
    let (slide, trail) = (at_end("Translate 1 0 0"), [0.25, 0.5, 0.25, 0.0]);
    assert_covers(&render("", "", &format!("{slide}{BAR}"), ""), trail);
    assert_covers(
        &render("", "", &format!("ObjectBegin \"o\" {BAR} ObjectEnd {slide} ObjectInstance \"o\""), ""),
        trail,
    );
    assert_covers(&render(&slide, "", BAR, ""), trail);
    // It moves for the first half of the exposure, or is seen for the second half of its way.
    assert_covers(
        &render("TransformTimes 0 0.5\n", "", &format!("{slide}{BAR}"), ""),
        [0.125, 0.25, 0.625, 0.0],
    );
    assert_covers(&render("TransformTimes -1 1\n", "", &format!("{slide}{BAR}"), ""), [0.0, 0.5, 0.5, 0.0]);
    assert_covers(&render("", "", &format!("{slide}{BAR}"), "--shutter 0"), [0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn what_turns_follows_an_arc() {
    let ball = "ObjectBegin \"o\" Translate 0.7 0 0 Shape \"sphere\" \"float radius\" 0.2 ObjectEnd";
    let world = format!("{ball} {} ObjectInstance \"o\"", at_end("Rotate 170 0 0 1"));
    let picture = render("", "", &world, "");
    let covered = |wanted: fn(f32, f32) -> bool| 1.0 - mean_where(&picture, wanted)[0];
    assert!(
        covered(|x, y| x.hypot(y) < 0.4) == 0.0
            && covered(|x, y| x.abs() < 0.3 && (y - 0.7).abs() < 0.1) > 0.15
    );
    assert!((covered(|_, _| true) * 4.0 / (std::f32::consts::PI * 0.04) - 1.0).abs() < 0.03);
}

#[test]
fn shadows_and_lamps_move_too() {
    let floor = "Material \"diffuse\" \"rgb reflectance\" [1 1 1]\nShape \"disk\" \"float radius\" 99\n";
    let render = |world: String| {
        Folder::new().render_text(
            "a.pbrt",
            format!("{START}Camera \"orthographic\"\n{FILM}{floor}{world}"),
            "--integrator path --strict --spp 256 --bounces 1",
        )
    };
    let sun =
        "LightSource \"distant\" \"point3 from\" [0 0 1] \"point3 to\" [0 0 0] \"float scale\" 3.14159265\n";
    assert_covers(
        &render(format!("{sun}Translate 0 0 9\n{}{BAR}", at_end("Translate 1 0 0"))),
        [0.25, 0.5, 0.25, 0.0],
    );

    let lamp = |place: &str| {
        format!(
            "AreaLightSource \"diffuse\" \"bool twosided\" true \"rgb L\" [99 99 99]\nTranslate 0 0 6\n{place}{BAR}"
        )
    };
    let [moving, near, far] =
        [&at_end("Translate 0 0 6"), "", "Translate 0 0 6\n"].map(|place| render(lamp(place)).middle()[0]);
    assert!(moving < 0.9 * near && moving > 1.2 * far, "{moving} {near} {far}");
}
