//! Where the camera goes when the file has none.

use glam::DVec3;
use serde_json::json;

use crate::looks::mean_level;
use crate::support::*;

#[test]
fn stray_specks_are_left_out_but_not_parts_of_the_model() {
    let folder = Folder::new();
    let ball = ball_obj(12, |p| p);
    let eye = |extra: &str| {
        let camera = &folder
            .write("a.obj", format!("{ball}{extra}"))
            .run("info", "a.obj", "--json")
            .ok()
            .json()["camera"];
        DVec3::from([0, 1, 2].map(|axis| camera["position"][axis].as_f64().unwrap()))
    };
    let triangle = |corners: [[f32; 3]; 3]| {
        corners.map(|[x, y, z]| format!("v {x} {y} {z}\n")).concat() + "f -1 -2 -3\n"
    };
    let speck = triangle([[900.0, -500.0, 0.0], [900.3, -500.0, 0.0], [900.0, -500.0, 0.01]]);
    assert!(eye(&speck).distance(eye("")) < 1e-3);
    let mast = triangle([[0.0, 1.0, 0.0], [0.001, 1.0, 0.0], [0.0, 40.0, 0.0]]);
    let moon = triangle([[40.0, 0.0, 0.0], [42.0, 0.0, 0.0], [40.0, 2.0, 0.0]]);
    assert!(eye(&mast).length() > 40.0 && eye(&moon).length() > 40.0);

    // The ground stays under the model.
    let [with, without] = [&speck, ""].map(|extra| {
        mean_level(
            &folder
                .write("a.obj", format!("{ball}{extra}"))
                .show("a.obj", "--size 24 --ground --background white"),
        )
    });
    assert!((with - without).abs() < 1.0, "{with} {without}");
}

#[test]
fn the_ground_shadow_fits_in_the_picture() {
    let folder = Folder::new();
    folder.write("a.obj", box_obj());
    for flags in ["", "--turntable 4 --frames 1"] {
        let picture =
            folder.show("a.obj", &format!("--size 48 --spp 256 --ground --background white {flags}"));
        let edge =
            picture.enumerate_pixels().filter(|(x, y, _)| [x, y].iter().any(|&&at| at == 0 || at == 47));
        let darkest = edge.map(|(.., pixel)| pixel[0]).min().unwrap();
        assert!(darkest > 232, "{flags}: {darkest}");
    }
}

#[test]
fn a_framed_stl_stands_on_z_and_is_set_off_from_the_backdrop() {
    let folder = Folder::new();
    folder.write("a.stl", box_binary_stl("", 0.0));
    assert_eq!(folder.run("info", "a.stl", "--json").json()["camera"]["up"], json!([0.0, 0.0, 1.0]));
    let show = |flags: &str| folder.show("a.stl", &format!("--size 48 {flags}"));
    assert!(show("") == show("--up z") && show("") != show("--up y"));
    assert_eq!(show("--eye 9,9,9"), show("--eye 9,9,9 --up y"));

    let picture = show("");
    let [backdrop, top, front] = [(0, 0), (24, 5), (20, 26)].map(|at| picture[at][1]);
    assert!(backdrop > top + 15 && top > front + 10, "{backdrop} {top} {front}");
}

#[test]
fn the_views_of_a_batch_are_framed_unless_a_camera_is_named() {
    let folder = Folder::new();
    let shape = "shapes = [{ type = 'sphere', center = [0, 0, 0], radius = 1 }]";
    folder
        .write("bare.toml", shape)
        .write("near.toml", format!("camera = {{ position = [0, 0, 2], look_at = [0, 0, 0] }}\n{shape}"));
    let first_view = |model: &str, flags: &str| {
        folder.run("batch", model, &format!("--out-dir set --size 8 --spp 1 {flags}")).ok();
        folder.json(&format!("set/{model}/transforms.json"))["frames"][0]["transform_matrix"].clone()
    };
    assert_eq!(first_view("near.toml", "--views 3"), first_view("bare.toml", "--views 3"));
    for flags in ["--views 3 --camera 0", ""] {
        assert_eq!(first_view("near.toml", flags)[2][3], 2.0, "{flags}");
    }
}
