//! What a batch adds for training. python/tests/test_datasets.py reads its files with OpenCV and COLMAP.

use serde_json::{Value, json};

use super::*;
use crate::path::pfm;
use crate::support::{Picture, box_obj};

const TINY: &str = "--size 12 --spp 1";

fn poses(folder: &Folder, model: &str) -> Vec<Value> {
    let file = folder.json(&format!("{model}/transforms.json"));
    file["frames"].as_array().unwrap().iter().map(|frame| frame["transform_matrix"].clone()).collect()
}

#[test]
fn random_views_and_environments_follow_the_name_and_the_seed() {
    let folder = Folder::new();
    let names = ["a", "b", "c", "d", "e", "f"].map(|name| format!("{name}.obj"));
    names.iter().for_each(|name| _ = folder.write(&format!("models/{name}"), box_obj()));
    folder
        .write("skies/red.pfm", pfm(2, &[[1.0, 0.0, 0.0]; 2]))
        .write("skies/green.pfm", pfm(2, &[[0.0, 1.0, 0.0]; 2]));
    let run = |flags: &str| {
        let flags = format!(
            "{TINY} --views 3 --elevation 10,40 --format pfm --random-views --random-env skies {flags}"
        );
        folder.run("batch", "models", &flags).ok()
    };
    for flags in [
        "--out-dir all",
        "--out-dir shards --shard 0/2",
        "--out-dir shards --shard 1/2",
        "--out-dir other --seed 1",
    ] {
        run(flags);
    }
    let mut skies = Vec::new();
    for name in &names {
        let [all, shards, other] =
            ["all", "shards", "other"].map(|set| poses(&folder, &format!("{set}/{name}")));
        assert!(all == shards && all != other && (*name == names[0] || all != poses(&folder, "all/a.obj")));
        assert!(
            all.iter().all(|pose| (10.0..=40.0).contains(&pose[1][2].as_f64().unwrap().asin().to_degrees()))
        );
        folder.assert_same(&format!("all/{name}/0002.pfm"), &format!("shards/{name}/0002.pfm"));
        let is_red =
            folder.json(&format!("all/{name}/transforms.json"))["environment"]["file"] == "skies/red.pfm";
        assert_eq!(
            Picture::from_pfm(&folder.read(&format!("all/{name}/0000.pfm"))).at(0, 0)[0],
            f32::from(is_red)
        );
        skies.push(is_red);
    }
    let reds = skies.iter().filter(|&&is_red| is_red).count();
    assert!((1..names.len()).contains(&reds));
    folder.write("skies/red.pfm", pfm(2, &[[2.0, 0.0, 0.0]; 2]));
    run("--out-dir all --skip-existing");
    assert_eq!(folder.json("all/manifest.json")["counts"]["done"], reds);
}

#[test]
fn a_list_gives_each_model_its_up_axis() {
    let folder = Folder::new();
    ["a.obj", "b c.obj", "d.obj"]
        .iter()
        .for_each(|name| _ = folder.write(&format!("models/{name}"), box_obj()));
    let run = |list: &str| {
        let flags = format!("list.txt --out-dir set {TINY} --views 2 --elevation 0 --skip-existing");
        folder.write("list.txt", list).run("batch", "--models-from", &flags)
    };
    run("models/a.obj\nmodels/d.obj w\n").exits(3, &["list.txt:2:1", "an axis"]);
    run("# nothing\n").exits(3, &["names no model"]);
    assert!(!folder.path("set").exists());
    run("\u{feff}# parts\r\nmodels/a.obj\r\n\r\nmodels/b c.obj\tZ\r\n\"models/d.obj\",-x\r\nmodels/gone.obj")
        .exits(6, &["gone.obj"]);
    let up = |name: &str| {
        [0, 1, 2].map(|row| poses(&folder, &format!("set/{name}"))[0][row][1].as_f64().unwrap().round())
    };
    assert_eq!(["a.obj", "b c.obj", "d.obj"].map(up), [[0., 1., 0.], [0., 0., 1.], [-1., 0., 0.]]);
    run("models/a.obj\nmodels/d.obj y").exits(0, &["1 model rendered", "1 skipped"]);
}

#[test]
fn a_normalized_model_fills_the_cube_and_looks_the_same() {
    let folder = Folder::new();
    let flags = "--out-dir set --size 40 --spp 1 --views 6 --elevation -60,60 --normalize --aov position=p.pfm --aov id";
    folder.write("box.obj", box_obj()).run("batch", "box.obj", flags).ok();
    let file = folder.json("set/box.obj/transforms.json");
    assert_eq!(file["normalization"], json!({ "scale": 0.25, "offset": [-0.25, -0.375, -0.5] }));
    assert_eq!(file["ids"], json!({ "1": "box" }));
    let positions = (0..6).flat_map(|view| {
        Picture::from_pfm(&folder.read(&format!("set/box.obj/000{view}.position.pfm"))).pixels
    });
    let reach =
        positions.fold([0.0f32; 3], |most, point| [0, 1, 2].map(|axis| most[axis].max(point[axis].abs())));
    crate::support::assert_near(reach, [0.25, 0.375, 0.5], 1e-6);

    // With a camera, lamps, absorbing glass and an animation.
    for (scene, flags) in [
        ("scenes/starter.toml", ""),
        ("scenes/gems.toml", "--bounces 2"),
        ("scenes/hop.gltf", "--time 0.3 --ground"),
    ] {
        let scene = crate::support::in_project(scene);
        let see = |more| {
            folder.render(
                scene.to_str().unwrap(),
                &format!("--size 24 --spp 2 --integrator path {flags} {more}"),
            )
        };
        assert!(see("").agreement(&see("--normalize")) > 0.9, "{scene:?}");
    }
}

#[test]
fn a_png_of_depths_has_sixteen_bits_of_a_stated_scale() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj());
    let middle =
        |name: &str| image::open(folder.path(name)).unwrap().as_luma16().unwrap().get_pixel(6, 6).0[0];
    for (z, scale, level) in [(7.0, 0.001, 3000), (704.0, 0.1, 7000), (4.01, 1e-6, 10_000)] {
        let flags =
            format!("{TINY} --eye 1,1,{z} --look-at 1,1,0 --ortho 1 --aov depth=d.png --stats s.json");
        folder.run("render", "box.obj", &flags).exits(0, &["a level of d.png"]);
        let png = png::Decoder::new(std::io::Cursor::new(folder.read("d.png"))).read_info().unwrap();
        assert_eq!(png.info().uncompressed_latin1_text[0].text.parse(), Ok(scale));
        assert_eq!((middle("d.png"), &folder.json("s.json")["depth_scale"]), (level, &json!(scale)));
    }
    folder
        .run(
            "batch",
            "box.obj",
            &format!("{TINY} --out-dir set --views 2 --aov depth=d.png --aov distance=d.jpg --aov mask"),
        )
        .ok();
    let file = folder.json("set/box.obj/transforms.json");
    let frame = &file["frames"][1];
    assert!(
        file["integer_depth_scale"] == 0.001
            && frame["depth_path"] == "0001.depth.png"
            && frame["mask_path"] == "0001.mask.png"
    );
    assert!(frame.get("distance_file_path").is_none() && frame["distance_preview_path"].is_string());
}
