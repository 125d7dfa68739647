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
        let scale = if cameras["camera_model"] == "ORTHOPHOTO" { 1.0 } else { depth };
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
        (json!({ "louver_version": 3, "frames": [] }).to_string(), "version 3"),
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
        (with(json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 9, 1]])), "transposed"),
        (
            json!({ "frames": [{ "K": [[9, 0, 0], [0, 9, 0], [4, 4, 1]], "transform_matrix": matrix }] })
                .to_string(),
            "`K` must be",
        ),
        (
            json!({ "fl_x": 9, "camera_model": "FOV", "frames": [{ "transform_matrix": matrix }] })
                .to_string(),
            "`FOV`",
        ),
        (
            json!({ "fl_x": 9, "frames": [{ "transform_matrix": matrix }, {}] }).to_string(),
            "frame 1: `transform_matrix`",
        ),
        (json!({ "camera_path": [{ "camera_to_world": matrix }] }).to_string(), "frame 0: it needs `fov`"),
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

const FRONT: [[i32; 4]; 4] = [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 12], [0, 0, 0, 1]];

#[test]
fn one_camera_is_the_same_in_every_format() {
    let folder = Folder::new();
    let see = |camera: &str| folder.render("box.obj", &format!("--size 48x32 --camera {camera}"));
    let opencv = json!([[1, 0, 0, -1], [0, -1, 0, 1], [0, 0, -1, 12]]);
    let fov = 2.0 * (16f64 / 60.0).atan().to_degrees();
    let path = json!({ "render_width": 48, "render_height": 32, "camera_path": [{ "camera_to_world": FRONT.as_flattened(), "fov": fov }] });
    folder.write("box.obj", box_obj()).write("path.json", path.to_string());
    folder.write("k.json", json!({ "w": 48, "h": 32, "frames": [{ "K": [[60, 0, 23.5], [0, 60, 15.5], [0, 0, 1]], "world_to_camera": opencv }] }).to_string());
    let plain = folder.render("box.obj", &format!("--size 48x32 --eye 1,1,12 --look-at 1,1,0 --fov {fov}"));
    assert!(
        plain.coverage() > 0.1
            && see("path.json").agreement(&plain) == 1.0
            && see("k.json").agreement(&plain) == 1.0
    );

    let radial = json!({ "camera_model": "SIMPLE_RADIAL", "w": 48, "h": 32, "fl_x": 60, "cx": 20, "cy": 17, "k1": 4, "frames": [{ "transform_matrix": FRONT }] });
    let bent = folder
        .write("radial.json", radial.to_string())
        .render("box.obj", "--size 48x32 --camera radial.json");
    assert!(bent.agreement(&plain) < 0.95);
    // Out of order, with a name that has a space, and with a line of points and without.
    folder.write("text/sparse/0/cameras.txt", "# a comment\r\n7 SIMPLE_RADIAL 48 32 60 20 17 4\r\n");
    folder.write(
        "text/sparse/0/images.txt",
        "1 1 0 0 0 0 0 9 7 z.png\n1.5 2 -1\n2 0 1 0 0 -1 1 12 7 a 1.png\n\n3 1 0 0 0 0 0 9 7 y.png\n",
    );
    let doubles = |values: &[f64]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let [one, seven] = [1u64, 7].map(u64::to_le_bytes);
    let cameras = [
        &one[..],
        &seven[..4],
        &2i32.to_le_bytes(),
        &48u64.to_le_bytes(),
        &32u64.to_le_bytes(),
        &doubles(&[60., 20., 17., 4.]),
    ];
    let images = [
        &one[..],
        &one[..4],
        &doubles(&[0., 1., 0., 0., -1., 1., 12.]),
        &seven[..4],
        b"a.png\0",
        &one,
        &[0; 24],
    ]
    .concat();
    folder.write("binary/cameras.bin", cameras.concat()).write("binary/images.bin", &images);
    for camera in ["text", "text/sparse/0/images.txt", "binary"] {
        assert_eq!(see(camera).agreement(&bent), 1.0, "{camera}");
    }
    folder.run("render", "box.obj", "--camera text --view 3").exits(2, &["it has 0 to 2"]);

    folder.write("binary/images.bin", &images[..images.len() - 1]);
    folder
        .run("render", "box.obj", "--camera binary")
        .exits(3, &["images.bin: image 1 of 1: the file ends early"]);
    for (line, saying) in [
        ("7 FOV 48 32 60 60 20 17 1", "cameras.txt:1:3"),
        ("7 PINHOLE 48 32 60 20 17", "cameras.txt:1:"),
        ("8 SIMPLE_PINHOLE 48 32 60 20 17", "no camera 7"),
    ] {
        folder
            .write("text/sparse/0/cameras.txt", line)
            .run("batch", "box.obj", "--camera text --out-dir set")
            .exits(3, &[saying]);
    }
    assert!(!folder.path("set").exists());
}

#[test]
fn each_view_keeps_its_own_lens_and_size_and_only_what_all_share_is_in_the_file() {
    let folder = Folder::new();
    let frame =
        |side: u32, k1: f64| json!({ "w": side, "h": 16, "fl_x": side, "k1": k1, "transform_matrix": FRONT });
    folder
        .write("box.obj", box_obj())
        .write("c.json", json!({ "frames": [frame(16, 0.0), frame(32, 0.1)] }).to_string());
    folder.run("batch", "box.obj", "--camera c.json --out-dir set --spp 1").ok();
    let file = folder.json("set/box.obj/transforms.json");
    assert_eq!(file["camera_model"], "OPENCV");
    assert!(
        ["w", "fl_x", "fl_y", "cx", "camera_angle_x", "k1", "k2", "p1"]
            .iter()
            .all(|key| file.get(key).is_none()),
        "{file}"
    );
    for (frame, side) in file["frames"].as_array().unwrap().iter().zip([16, 32]) {
        let picture = folder.path(&format!("set/box.obj/{}", frame["file_path"].as_str().unwrap()));
        assert_eq!(image::image_dimensions(picture).unwrap(), (side, 16));
        assert!(frame["w"] == side && (frame["K"][0][0].as_f64().unwrap() - f64::from(side)).abs() < 1e-9);
        assert_eq!(frame["K"][0][2], f64::from(side) / 2.0 - 0.5);
    }
}

#[test]
fn a_panorama_has_longitude_across_and_latitude_down() {
    let folder = Folder::new();
    let ball = |color, center| {
        format!(
            "[materials.m{0}]\ntype = 'pbr'\nunlit = true\nbase_color = {color:?}\n[[shapes]]\ntype = 'sphere'\ncenter = {center:?}\nradius = 1\nmaterial = 'm{0}'\n",
            format!("{color:?}").replace(['[', ']', ',', ' '], "")
        )
    };
    let balls =
        [ball([1, 0, 0], [0, 0, -5]), ball([0, 1, 0], [5, 0, 0]), ball([0, 0, 1], [0, 4, 4])].concat();
    let flags = "--size 64x32 --spp 1 --aov depth=d.pfm";
    let seen = folder.render_text(
        "a.toml",
        format!("[camera]\ntype = 'equirectangular'\nposition = [0, 0, 0]\nlook_at = [0, 0, -1]\n{balls}"),
        flags,
    );
    assert_eq!(
        [seen.at(32, 16), seen.at(48, 16), seen.at(0, 8), seen.at(63, 8)],
        [[1., 0., 0.], [0., 1., 0.], [0., 0., 1.], [0., 0., 1.]]
    );
    assert!((Picture::from_pfm(&folder.read("d.pfm")).at(48, 16)[0] - 4.05).abs() < 0.05);
    assert!(
        seen == folder.render_text(
            "b.toml",
            &balls,
            &format!("{flags} --equirectangular --eye 0,0,0 --look-at 0,0,-1")
        )
    );
    folder.run("batch", "a.toml", "--out-dir set --size 64x32 --spp 1").ok();
    assert!(seen == folder.render("b.toml", &format!("{flags} --camera set/a.toml/transforms.json")));

    // pbrt's longitude starts at +X and runs towards +Z.
    let lamp = |color, place| {
        format!(
            "AttributeBegin AreaLightSource \"diffuse\" \"rgb L\" [{color}] Translate {place} Shape \"sphere\" AttributeEnd\n"
        )
    };
    let lamps = [lamp("1 0 0", "-5 0 0"), lamp("0 1 0", "0 0 5"), lamp("0 0 1", "0 4 -4")].concat();
    let scene = format!("Camera \"spherical\" \"string mapping\" \"equirectangular\" WorldBegin\n{lamps}");
    let seen = folder.render_text(
        "a.pbrt",
        scene,
        "--size 64x32 --spp 1 --filter box --bounces 0 --integrator path --strict",
    );
    for (x, y, channel) in [(32, 16, 0), (16, 16, 1), (48, 8, 2)] {
        assert!(seen.at(x, y)[channel] > 0.9, "{x}, {y}");
    }
}
