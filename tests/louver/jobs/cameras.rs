//! transforms.json: what it says is true, and `--camera` reads it back.

use glam::{DMat4, DVec3};
use serde_json::{Value, json};

use super::*;
use crate::support::{Picture, STARTER, box_obj};

/// The points of a view's depth picture, by the file's own conventions.
fn unproject(cameras: &Value, frame: &Value, depths: &Picture) -> Vec<DVec3> {
    let [fl_x, fl_y, cx, cy] = ["fl_x", "fl_y", "cx", "cy"].map(|key| cameras[key].as_f64().unwrap());
    let to_world =
        DMat4::from_cols_array_2d(&serde_json::from_value(frame["transform_matrix"].clone()).unwrap())
            .transpose();
    let point = |(pixel, &[depth, ..]): (usize, &[f32; 3])| {
        let (x, y, depth) =
            ((pixel % depths.width) as f64 + 0.5, (pixel / depths.width) as f64 + 0.5, f64::from(depth));
        let scale = if cameras["camera_model"] == "ORTHOGRAPHIC" { 1.0 } else { depth };
        (depth > 0.0).then(|| {
            to_world.transform_point3(DVec3::new((x - cx) / fl_x * scale, (cy - y) / fl_y * scale, -depth))
        })
    };
    depths.pixels.iter().enumerate().filter_map(point).collect()
}

#[test]
fn depths_from_every_view_unproject_onto_the_same_surface() {
    let half = DVec3::new(1.0, 1.5, 2.0);
    for flags in ["", "--ortho 6 --elevation -40,80", "--up 0,0,1 --fov 70 --elevation 30", "--eye 9,4,-5"] {
        let folder = Folder::new();
        let flags = format!("--out-dir set --views 4 --size 60x40 --spp 1 --aov depth=d.pfm {flags}");
        folder.write("box.obj", box_obj()).run("batch", "box.obj", &flags).ok();
        let cameras = folder.json("set/box.obj/transforms.json");
        let frames = cameras["frames"].as_array().unwrap();
        assert!(frames.len() == 4 && frames[0]["transform_matrix"] != frames[1]["transform_matrix"]);
        for frame in frames {
            let depths = Picture::from_pfm(
                &folder.read(&format!("set/box.obj/{}", frame["depth_file_path"].as_str().unwrap())),
            );
            let points = unproject(&cameras, frame, &depths);
            assert!(points.len() > 200, "{flags}");
            assert!(
                points.iter().all(|point| ((*point - half).abs() - half).max_element().abs() < 1e-4),
                "{flags}"
            );
        }
    }
}

#[test]
fn a_view_is_rendered_again_from_its_camera_file() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj()).write("scene.toml", std::fs::read(STARTER).unwrap());
    for (scene, lens) in [("box.obj", ""), ("box.obj", "--ortho 7"), ("scene.toml", "--aperture 0.2")] {
        folder
            .run("batch", scene, &format!("--out-dir set --views 3 --size 40x24 --spp 2 --format pfm {lens}"))
            .ok();
        let flags = format!("--camera set/{scene}/transforms.json --spp 2");
        folder.run("render", scene, &format!("{flags} --view 2 -o again.pfm")).ok();
        folder.assert_same("again.pfm", &format!("set/{scene}/0002.pfm"));
        folder.run("batch", scene, &format!("{flags} --out-dir other --format pfm")).ok();
        folder.assert_same(&format!("other/{scene}/0001.pfm"), &format!("set/{scene}/0001.pfm"));
    }
}

#[test]
fn other_programs_camera_files_are_read_or_refused_with_the_cause() {
    let folder = Folder::new();
    let expected =
        folder.render_text("box.obj", box_obj(), "--size 64x32 --eye 1,1.5,12 --look-at 1,1.5,0 --fov 30");
    let matrix = json!([[1, 0, 0, 1], [0, 1, 0, 1.5], [0, 0, 1, 12], [0, 0, 0, 1]]);
    let (slope, flags) = (15f64.to_radians().tan(), "--size 64x32 --camera c.json");
    let nerf = json!({ "camera_angle_x": 2.0 * (2.0 * slope).atan(), "frames": [{ "file_path": "./r_0", "transform_matrix": matrix }] });
    let studio = json!({ "camera_model": "OPENCV", "k1": 1e-4, "frames": [{ "w": 128.0, "h": 64.0, "fl_x": 32.0 / slope, "transform_matrix": matrix }] });
    for file in [format!("\u{feff}{nerf:#}").replace('\n', "\r\n"), studio.to_string()] {
        assert!(folder.write("c.json", file).render("box.obj", flags).agreement(&expected) > 0.998);
    }
    folder.run("render", "box.obj", &format!("{flags} --strict")).ok();
    folder.run("render", "box.obj", &format!("{flags} --view 1")).exits(2, &["has no view 1"]);
    folder.run("render", "box.obj", "--view 1").exits(2, &["--camera"]);

    let with = |matrix: Value| json!({ "fl_x": 50, "frames": [{ "transform_matrix": matrix }] }).to_string();
    for (file, saying) in [
        ("{\n\"frames\": [,".to_owned(), "line 2"),
        (json!({ "frames": [] }).to_string(), "empty"),
        (json!({ "louver_version": 1.0, "frames": [] }).to_string(), "`frames` is empty"),
        (json!({ "louver_version": 2, "frames": [] }).to_string(), "version 2"),
        (json!({ "frames": [{ "transform_matrix": matrix }] }).to_string(), "frame 0: it needs `fl_x`"),
        (json!({ "fl_x": -5, "frames": [{ "transform_matrix": matrix }] }).to_string(), "field of view"),
        (
            json!({ "fl_x": "wide", "frames": [{ "transform_matrix": matrix }] }).to_string(),
            "`fl_x` must be a number",
        ),
        (json!({ "w": 1e9, "h": 2, "frames": [{ "transform_matrix": matrix }] }).to_string(), "limit"),
        (with(json!([[1, 0, 0, 0]])), "four rows"),
        (with(json!([[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])), "no rotation"),
        (with(json!([[-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 9]])), "mirrors"),
        (with(json!([[1, 0, 0, 1e200], [0, 1, 0, 0], [0, 0, 1, 9]])), "limit"),
    ] {
        folder.write("c.json", file).run("render", "box.obj", flags).exits(3, &["c.json", saying]);
    }
}

#[test]
fn a_calibrated_camera_file_is_honoured_and_written_again() {
    let (folder, matrix) =
        (Folder::new(), json!([[1, 0, 0, 1], [0, 1, 0, 1.5], [0, 0, 1, 12], [0, 0, 0, 1]]));
    let plain = json!({ "w": 64, "h": 32, "fl_x": 61, "frames": [{ "transform_matrix": matrix }] });
    let with = |keys: Value| {
        let mut file = plain.clone();
        keys.as_object().unwrap().iter().for_each(|(key, value)| file[key] = value.clone());
        folder.write("c.json", file.to_string()).render(
            "box.obj",
            "--camera c.json --size 64x32 --integrator path --spp 1 --sampler grid --env 1,1,1 --bounces 0",
        )
    };
    folder.write("box.obj", box_obj());
    let (centred, shifted) = (with(json!({})), with(json!({ "cx": 42, "cy": 13 })));
    assert!((0..54).all(|x| (3..32).all(|y| centred.at(x, y) == shifted.at(x + 10, y - 3))));
    for model in ["OPENCV", "OPENCV_FISHEYE"] {
        let bent = with(json!({ "camera_model": model, "fl_y": 50, "cx": 30, "k1": 3, "p1": 0.05 }));
        assert!(bent.agreement(&centred) < 0.99);
        let flags = "--size 64x32 --integrator path --spp 1 --sampler grid --env 1,1,1 --bounces 0";
        folder.run("batch", "box.obj", &format!("--camera c.json --out-dir {model} {flags}")).ok();
        assert!(
            folder.render("box.obj", &format!("--camera {model}/box.obj/transforms.json {flags}")).pixels
                == bent.pixels
        );
    }
}
