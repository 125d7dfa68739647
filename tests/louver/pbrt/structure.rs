//! Cameras, transforms, includes, objects and shapes.

use std::f32::consts::PI;
use std::io::Write;

use serde_json::json;

use super::*;
use crate::path::mean;
use crate::support::box_ply;

#[track_caller]
fn assert_bounds(world: &str, expected: [f64; 6]) {
    let bounds = &info(&format!("{HEAD_ON}{world}"))["bounds"];
    let near = |i: usize| (bounds[["min", "max"][i / 3]][i % 3].as_f64().unwrap() - expected[i]).abs() < 1e-5;
    assert!((0..6).all(near), "{world}: {bounds}");
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn a_ball_on_x_is_on_the_side_where_pbrt_has_it() {
    let ball_is_right = |before: &str| {
        let text = format!(
            "{before}\nCamera \"perspective\" \"float fov\" 45\nWorldBegin\n{GLOW}Translate 1 0 0 Shape \"sphere\" \"float radius\" 0.5"
        );
        let picture = Folder::new().render_text("a.pbrt", text, "--integrator path --size 16x16 --spp 4");
        assert_eq!(picture.at(4, 8)[0] > 0.5, picture.at(12, 8)[0] < 0.5);
        picture.at(12, 8)[0] > 0.5
    };
    // The camera's own +X is to the right, and it looks along its +Z.
    assert!(ball_is_right("Translate 0 0 5"));
    assert!(ball_is_right("LookAt 0 0 -5  0 0 0  0 1 0"));
    assert!(!ball_is_right("LookAt 0 0 5  0 0 0  0 1 0"));
    assert!(ball_is_right("Scale -1 1 1 LookAt 0 0 5  0 0 0  0 1 0"));
    assert!(!ball_is_right("Scale -1 1 1 LookAt 0 0 -5  0 0 0  0 1 0"));
}

#[test]
fn the_field_of_view_spans_the_shorter_side() {
    let with = |options: &str| info(&format!("{options}\nWorldBegin\n{SQUARE}"));
    let fov = |width: u32, height: u32| {
        let film = format!("Film \"rgb\" \"integer xresolution\" {width} \"integer yresolution\" {height}");
        with(&format!("Camera \"perspective\" \"float fov\" 90 {film}"))["camera"]["fov"].as_f64().unwrap()
    };
    assert!(
        (fov(200, 100) - 90.0).abs() < 1e-9 && (fov(100, 200) - 2.0 * 2f64.atan().to_degrees()).abs() < 1e-9
    );
    let camera = &with("Scale -1 1 1 Camera \"orthographic\" \"float screenwindow\" [-8 8 0 9]")["camera"];
    assert_eq!((&camera["height"], &camera["position"][1]), (&json!(9.0), &json!(4.5)));

    let settings = |options| ["size", "spp", "bounces"].map(|key| with(options)[key].clone());
    assert_eq!(settings(""), [json!([1280, 720]), json!(16), json!(5)]);
    let options = "Sampler \"stratified\" \"integer xsamples\" 3 \"integer ysamples\" 2 Integrator \"path\" \"integer maxdepth\" [9]";
    assert_eq!(settings(options)[1..], [6, 9]);
}

#[test]
fn transforms_apply_from_the_last_written_to_the_first() {
    for (before, expected) in [
        ("Translate 5 0 0 Scale 2 3 1", [3.0, -3.0, 0.0, 7.0, 3.0, 0.0]),
        ("Rotate 90 0 0 2 Translate 5 0 0", [-1.0, 4.0, 0.0, 1.0, 6.0, 0.0]),
        ("Scale 9 9 9 Transform [1 0 0 0  0 1 0 0  0 0 1 0  1 2 3 1]", [0.0, 1.0, 3.0, 2.0, 3.0, 3.0]),
        ("Transform [1 0 0 0  0 1 0 0  0 0 1 0  0 0 6 2]", [-0.5, -0.5, 3.0, 0.5, 0.5, 3.0]),
        ("Scale 2 2 2 ConcatTransform [1 0 0 0  0 1 0 0  0 0 1 0  1 2 3 1]", [0.0, 2.0, 6.0, 4.0, 6.0, 6.0]),
        (
            "Translate 0 0 1 AttributeBegin Scale 9 9 9 AttributeEnd TransformBegin Identity TransformEnd",
            [-1.0, -1.0, 1.0, 1.0, 1.0, 1.0],
        ),
        (
            "Translate 0 0 2 CoordinateSystem \"here\" Identity CoordSysTransform \"here\"",
            [-1.0, -1.0, 2.0, 1.0, 1.0, 2.0],
        ),
        ("CoordSysTransform \"camera\" Translate 0 0 2", [-1.0, -1.0, 3.0, 1.0, 1.0, 3.0]),
        ("ActiveTransform EndTime Translate 9 0 0 ActiveTransform All", [3.5, -1.0, 0.0, 5.5, 1.0, 0.0]),
    ] {
        assert_bounds(&format!("{before}\n{SQUARE}"), expected);
    }
}

#[test]
fn an_object_is_stored_once_and_may_be_used_before_it_is_defined() {
    let world = format!(
        "AttributeBegin Translate 0 0 7 ObjectInstance \"o\" AttributeEnd
         ObjectBegin \"o\" Translate 3 0 0 {SQUARE} Shape \"sphere\" ObjectEnd ObjectBegin \"unused\" Scale 99 99 99 {SQUARE} ObjectEnd
         Scale 2 2 2 ObjectInstance \"o\""
    );
    assert_bounds(&world, [2.0, -2.0, -2.0, 8.0, 2.0, 8.0]);
    let scene = &info(&format!("{HEAD_ON}{world}"))["scene"];
    assert_eq!([&scene["meshes"], &scene["triangles"], &scene["spheres"]], [1, 4, 2]);
}

#[test]
fn a_scene_gives_the_same_picture_however_it_is_saved() {
    let (folder, flags) = (Folder::new(), "--integrator path --size 16x16 --strict");
    let scene = |shape: &str| format!("{HEAD_ON}{SUN}Rotate 30 1 1 0 Scale 0.3 0.3 0.3 # the box\n{shape}\n");
    let text = scene("Shape \"plymesh\" \"string filename\" [\"parts/my box.ply\"]");
    folder
        .write("parts/my box.ply", box_ply("ascii"))
        .write("parts/box.ply.gz", gzipped(&box_ply("binary_big_endian")));
    // Names in an included file are relative to the scene, not to that file.
    folder
        .write("parts/box.pbrt", "Shape \"plymesh\" \"string filename\" \"parts/box.ply.gz\"")
        .write("parts/move.pbrt", "Translate 9 9 9");
    let expected = folder.render_text("a.pbrt", &text, flags);
    assert!(expected.coverage() > 0.1);
    for (name, content) in [
        (
            "WINDOWS.PBRT",
            format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n").replace('/', "\\")).into_bytes(),
        ),
        ("tight.pbrt", text.replace(" \"", "\"").replace(" [", "[").into()),
        ("a.pbrt.gz", gzipped(text.as_bytes())),
        ("include.pbrt", scene("Include \"parts/box.pbrt\"").into()),
        ("import.pbrt", scene("Import \"parts/move.pbrt\" Import \"parts/box.pbrt\"").into()),
        (
            "attribute.pbrt",
            scene("Attribute \"shape\" \"string filename\" \"parts/my box.ply\" Shape \"plymesh\"").into(),
        ),
    ] {
        assert!(folder.render_text(name, content, flags) == expected, "{name}");
    }
}

#[test]
fn shapes_cover_their_area_and_emit_outwards() {
    let folder = Folder::new();
    for (shape, area) in [
        ("Shape \"sphere\" \"float radius\" 0.8", PI * 0.64),
        ("Scale 1 0.5 2 Shape \"sphere\"", PI / 2.0),
        ("Shape \"sphere\" \"float zmin\" 0.6", PI * 0.64),
        ("Shape \"disk\" \"float innerradius\" 0.5 \"float phimax\" 270", PI * 0.75 * 0.75),
        ("Rotate 90 1 0 0 Shape \"cylinder\" \"float radius\" 0.5 \"float zmin\" -0.25", 1.25),
        ("Rotate 90 1 0 0 Shape \"cone\"", 1.0),
        ("Rotate 90 1 0 0 Shape \"paraboloid\"", 4.0 / 3.0),
        ("Shape \"bilinearmesh\" \"point3 P\" [0 0 0  1 0 0  0 1 0  1 1 1]", 1.0),
    ] {
        let covered = 4.0 * mean(&render(&folder, &format!("{GLOW}{shape}"), "--spp 64"))[0];
        assert!((covered - area).abs() < 0.01, "{shape}: {covered}");
        assert_eq!(
            mean(&render(&folder, &format!("{GLOW}ReverseOrientation {shape}"), "--spp 1")),
            [0.0; 3],
            "{shape}"
        );
    }
    assert_eq!(info(&format!("{HEAD_ON}{SQUARE}Shape \"disk\""))["scene"]["triangles"], 2);
}

#[test]
fn a_subdivided_octahedron_reaches_its_limit_points() {
    let octahedron = |levels: u32| {
        format!(
            "Shape \"loopsubdiv\" \"integer levels\" {levels} \"point3 P\" [1 0 0  0 1 0  -1 0 0  0 -1 0  0 0 1  0 0 -1]
             \"integer indices\" [0 1 4  1 2 4  2 3 4  3 0 4  1 0 5  2 1 5  3 2 5  0 3 5]"
        )
    };
    // A tip keeps half of itself, and its four neighbours cancel. More levels must not move it.
    for levels in [0, 1, 3] {
        assert_bounds(&octahedron(levels), [-0.5, -0.5, -0.5, 0.5, 0.5, 0.5]);
    }
    assert_eq!(info(&format!("{HEAD_ON}{}", octahedron(3)))["scene"]["triangles"], 8 * 64);
}

#[test]
fn what_is_not_rendered_is_one_warning_with_its_line() {
    for (statement, saying) in [
        ("Shape \"nurbs\" \"point3 P\" [0 0 0 1 1 1 2 2 2 3 3 3]", "`nurbs`"),
        ("Material \"measured\" \"string filename\" \"a.bsdf\"", "`measured`"),
        ("Transform [1 0 0 0.5  0 1 0 0  0 0 1 0  0 0 0 1]", "perspective"),
        (
            "Option \"bool forcediffuse\" true Option \"seed\" 3 Option \"bool wavefront\" [true]",
            "`forcediffuse`",
        ),
        (
            "MakeNamedMedium \"fog\" \"string type\" \"homogeneous\" Material \"thindielectric\" MediumInterface \"fog\" \"\"",
            "holds no medium",
        ),
        ("Texture \"t\" \"spectrum\" \"ptex\" Material \"diffuse\" \"texture reflectance\" \"t\"", "`ptex`"),
        ("Shape \"sphere\" \"float raduis\" 2", "`raduis`"),
    ] {
        let warnings =
            &info(&format!("WorldBegin\n{SUN}{statement} {SQUARE}{statement} {SQUARE}"))["warnings"];
        let warning = warnings[0].as_str().unwrap();
        assert!(
            warning.starts_with("a.pbrt:3: ") && warning.contains(saying) && warnings[1].is_null(),
            "{warnings}"
        );
    }
    let warnings = &info(&format!("\nIntegrator \"sppm\"\nWorldBegin\n{SUN}{SQUARE}"))["warnings"];
    assert_eq!(warnings, &json!(["a.pbrt:2: the integrator `sppm` is replaced by path tracing"]));
}

#[test]
fn the_last_of_two_parameters_counts_and_defaults_come_after_both() {
    let ball = |radius: f64| [-radius, -radius, -radius, radius, radius, radius];
    let defaults = "Attribute \"shape\" \"float radius\" 4 \"float radius\" 5 Shape \"sphere\"";
    assert_bounds(defaults, ball(5.0));
    assert_bounds(&format!("{defaults} \"float radius\" 2 \"float radius\" 3"), ball(3.0));
}

#[test]
fn an_instance_is_of_the_object_as_it_was_last_defined() {
    let define = |z| format!("ObjectBegin \"o\" Translate 0 0 {z} {SQUARE} ObjectEnd ObjectInstance \"o\"\n");
    assert_bounds(&(define(1) + &define(2)), [-1.0, -1.0, 1.0, 1.0, 1.0, 2.0]);
}

#[test]
fn each_sampler_has_its_own_default_count() {
    for (sampler, spp) in [("independent", 4), ("halton", 16), ("stratified", 16)] {
        let folder = Folder::new();
        folder.write("a.pbrt", format!("Sampler \"{sampler}\" {HEAD_ON}{SUN}{SQUARE}"));
        folder.run("render", "a.pbrt", "-o a.pfm --stats stats.json").ok();
        assert_eq!(folder.json("stats.json")["spp"], spp);
    }
}

#[test]
fn a_crop_window_is_the_default_region_at_any_size() {
    let folder = Folder::new();
    for window in ["\"float cropwindow\" [0.25 0.75 0.5 1]", "\"integer pixelbounds\" [4 12 8 16]"] {
        let head = HEAD_ON.replace("\nWorldBegin", &format!(" {window}\nWorldBegin"));
        folder.write("a.pbrt", format!("{head}{SUN}{SQUARE}"));
        for (flags, region) in
            [("", [4, 8, 8, 8]), ("--size 32", [8, 16, 16, 16]), ("--region 0,0,16,16", [0, 0, 16, 16])]
        {
            folder.show("a.pbrt", &format!("--strict {flags}"));
            assert_eq!(folder.json("shown.json")["region"], serde_json::json!(region), "{window} {flags}");
        }
    }
}
