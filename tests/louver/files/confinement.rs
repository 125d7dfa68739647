//! A model reads only from its own folder.

use louver::{LoadOptions, Scene};
use serde_json::json;

use super::*;
use crate::support::{Outcome, Picture, TRIANGLE_OBJ, box_ply};

const SECRET: &str = "hunter2-is-the-password";

/// Whether the picture is red, and what was said.
#[track_caller]
fn shows_red(folder: &Folder, scene: &str, flags: &str) -> (bool, String) {
    let said = folder.run("render", scene, &format!("{FRONT} -o out.pfm {flags}")).ok().stderr;
    let [red, green, _] = Picture::from_pfm(&folder.read("out.pfm")).middle();
    (red > 2.0 * green, said)
}

#[track_caller]
fn assert_refused(folder: &Folder, scene: &str) {
    let (is_red, said) = shows_red(folder, scene, "");
    assert!(!is_red && said.contains("warning") && said.contains("--allow-path"), "{scene}: {said}");
    let (is_red, said) = shows_red(folder, scene, "--allow-path none --allow-path private");
    assert!(is_red && !said.contains("warning"), "{scene}: {said}");
}

fn with_secrets() -> Folder {
    let folder = Folder::new();
    folder.write("private/red.ppm", RED).write("private/key", format!("{SECRET}\n")).write("none/file", "");
    folder
}

#[test]
fn a_texture_outside_is_missing_however_it_is_named() {
    let folder = with_secrets();
    folder
        .link("up/link.ppm", "../private/red.ppm")
        .link("up/door", "../private")
        .link("textures", "private");
    let absolute = folder.path("private/red.ppm").display().to_string();
    let names =
        ["../private/red.ppm", "..\\PRIVATE\\Red.ppm", &absolute, "link.ppm", "LINK.ppm", "door/red.ppm"];
    for name in
        names.into_iter().chain(["../textures/red.ppm", "C:/art/door/red.ppm", "door/../private/red.ppm"])
    {
        assert_refused(folder.write_quad("up/m", &format!("map_Kd {name}")), "up/m.obj");
    }
    // A folder whose name only starts like the model's.
    assert_refused(folder.write_quad("priv/m", "map_Kd ../private/red.ppm"), "priv/m.obj");
    folder.run("render", "up/m.obj", "--strict").exits(3, &["--allow-path"]);
    folder.run("render", "up/m.obj", "--allow-path absent").exits(2, &["absent"]);
}

#[test]
fn the_pictures_of_every_format_are_confined() {
    let folder = with_secrets();
    let ply = "ply\nformat ascii 1.0\ncomment TextureFile ../private/red.ppm\nelement vertex 3\nproperty float x\n\
        property float y\nproperty float z\nproperty float s\nproperty float t\nelement face 1\n\
        property list uchar int vertex_indices\nend_header\n-9 -9 0 0 0\n9 -9 0 1 0\n0 9 0 0 1\n3 0 1 2\n";
    assert_refused(folder.write("up/m.ply", ply), "up/m.ply");
    let pbrt = r#"WorldBegin LightSource "infinite" Texture "t" "spectrum" "imagemap" "string filename" "../private/red.ppm"
        Material "diffuse" "texture reflectance" "t" Shape "sphere""#;
    assert_refused(folder.write("up/m.pbrt", pbrt), "up/m.pbrt");
    let sky = r#"WorldBegin LightSource "infinite" "string filename" "../private/red.ppm" Shape "sphere""#;
    folder.write("up/sky.pbrt", sky).run("info", "up/sky.pbrt", "").exits(0, &["--allow-path", "uniform"]);

    let corners = [-9.0f32, -9.0, 0.0, 9.0, -9.0, 0.0, 0.0, 9.0, 0.0];
    folder
        .write("up/m.bin", bytemuck::bytes_of(&corners))
        .write("private/m.data", bytemuck::bytes_of(&corners));
    let gltf = |buffer: &str, image: &str| {
        let primitive = json!({ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 });
        let accessor = |kind| json!({ "bufferView": 0, "componentType": 5126, "count": 3, "type": kind });
        json!({
            "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [primitive] }], "accessors": [accessor("VEC3"), accessor("VEC2")],
            "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 }, "metallicFactor": 0 } }],
            "bufferViews": [{ "buffer": 0, "byteLength": 36 }], "buffers": [{ "uri": buffer, "byteLength": 36 }],
            "textures": [{ "source": 0 }], "images": [{ "uri": image }],
        })
        .to_string()
    };
    for image in
        ["%2e%2e/private/red.ppm".into(), format!("file://{}", folder.path("private/red.ppm").display())]
    {
        assert_refused(folder.write("up/m.gltf", gltf("m.bin", &image)), "up/m.gltf");
    }
    folder.write("up/m.gltf", gltf("../private/m.data", "absent.png"));
    folder.run("info", "up/m.gltf", "").exits(3, &["m.data", "--allow-path"]);
    folder.run("info", "up/m.gltf", "--allow-path private").ok();
}

#[test]
fn no_message_quotes_an_outside_file_or_says_whether_it_exists() {
    let folder = with_secrets();
    let models = [
        ("library.obj", format!("mtllib NAME\n{TRIANGLE_OBJ}")),
        ("include.pbrt", "WorldBegin Include \"NAME\"".into()),
        ("import.pbrt", "WorldBegin Import \"NAME\"".into()),
        ("mesh.pbrt", r#"WorldBegin Shape "plymesh" "string filename" "NAME""#.into()),
        ("spectrum.pbrt", r#"WorldBegin LightSource "infinite" "spectrum L" "NAME""#.into()),
    ];
    for (file, text) in &models {
        let [there, absent] = ["../private/key", "../private/kex"].map(|name| {
            let file = format!("up/{file}");
            let Outcome { code, stderr, .. } =
                folder.write(&file, text.replace("NAME", name)).run("info", &file, "");
            (code, stderr.replace(name, "NAME"))
        });
        assert!(there == absent && there.1.contains("--allow-path"), "{there:?} {absent:?}");
        folder.write(&format!("up/{file}"), text.replace("NAME", "../private/key"));
    }
    folder.link("up/link.obj", "../private/key");
    let said = folder.run("batch", "up", "--out-dir set --size 4x4").exits(6, &["5 failed"]).stderr;
    assert!(!(said + str::from_utf8(&folder.read("set/manifest.json")).unwrap()).contains(SECRET));
    folder.run("info", "up/link.obj", "--allow-path private").exits(3, &[SECRET]);
}

#[test]
fn usual_layouts_need_no_flag() {
    let folder = with_secrets();
    folder
        .write("a/Textures/wood/red.ppm", RED)
        .write("a/source/maps/own.ppm", RED)
        .link("linked", "a/source");
    folder.link("a/source/inner.ppm", "maps/own.ppm").write("a/source/red.ppm", RED);
    // The last is refused, and then found beside the model.
    for name in [
        "../textures/wood/red.ppm",
        "maps/own.ppm",
        "inner.ppm",
        "../source/maps/own.ppm",
        "../../private/red.ppm",
    ] {
        folder.write_quad("a/source/m", &format!("map_Kd {name}"));
        for model in ["a/source/m.obj", "linked/m.obj"] {
            let (is_red, said) = shows_red(&folder, model, "");
            assert!(is_red && !said.contains("warning"), "{name}: {said}");
        }
    }
    // As in a cache, where every file is a link into one folder of blobs.
    folder
        .write_quad("blobs/m", "map_Kd red.ppm")
        .write("blobs/1", RED)
        .link("snapshot/red.ppm", "../blobs/1");
    folder.link("snapshot/m.obj", "../blobs/m.obj").link("snapshot/m.mtl", "../blobs/m.mtl");
    assert!(shows_red(&folder, "snapshot/m.obj", "").0);
    folder.run("batch", "snapshot", "--out-dir set --size 4x4 --strict").ok();

    // Only pictures may come from beside.
    folder.write("a/Textures/box.ply", box_ply("ascii"));
    folder.write("a/source/s.pbrt", r#"WorldBegin Shape "plymesh" "string filename" "../Textures/box.ply""#);
    folder.run("info", "a/source/s.pbrt", "").exits(3, &["--allow-path"]);
}

#[test]
fn a_toml_scene_may_name_anything_only_if_the_user_names_it() {
    let folder = with_secrets();
    let shape = |file: &str| format!("[[shapes]]\ntype = 'mesh'\nfile = '{file}'\n");
    folder.write_quad("private/m", "map_Kd red.ppm").write("up/mesh.toml", shape("../private/m.obj"));
    folder
        .write("up/sky.toml", format!("world.environment = '../private/red.ppm'\n{}", shape("t.obj")))
        .write("up/t.obj", TRIANGLE_OBJ);
    let painted = "materials.it = { type = 'pbr', textures.base_color = '../private/red.ppm' }\n";
    folder.write("up/texture.toml", format!("{painted}{}material = 'it'", shape("t.obj")));
    assert!(shows_red(&folder, "up/mesh.toml", "").0);
    let flags = "--out-dir set --size 4x4 --strict";
    folder.run("batch", "up/mesh.toml", &format!("up/sky.toml up/texture.toml {flags}")).ok();
    let said = folder.run("batch", "up", flags).exits(6, &["3 failed"]).stderr;
    assert!(said.matches("--allow-path").count() >= 3, "{said}");
    folder.run("batch", "up", &format!("{flags} --allow-path private")).ok();

    // What it names is confined in turn, and may not even read beside the scene.
    folder
        .write_quad("models/m", "map_Kd ../private/red.ppm")
        .write("private/scene.toml", shape("../models/m.obj"));
    assert_refused(&folder, "private/scene.toml");

    let (scene, mut options) = (folder.path("up/mesh.toml"), LoadOptions::default());
    assert!(
        Scene::load(&scene).is_ok()
            && Scene::load(folder.path("models/m.obj")).unwrap().warnings().len() == 1
    );
    options.confine_toml = true;
    assert!(Scene::load_with(&scene, &options).is_err());
    options.allow_paths.push(folder.path("private"));
    assert!(Scene::load_with(&scene, &options).unwrap().warnings().is_empty());
}
