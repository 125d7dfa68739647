//! Scenes from bytes.

use std::path::Path;
use std::sync::{Arc, Mutex};

use louver::{Choices, Options, Renderer, Scene};

use crate::data::data;
use crate::support::{TRIANGLE_OBJ, in_project};

fn pixels(scene: &Scene) -> Vec<f32> {
    let (renderer, mut settings) = (Renderer::new(&Options::default()).unwrap(), scene.settings());
    (settings.size, settings.spp) = ([24, 24], 4);
    let mut pixels = vec![0.0; settings.buffer_len()];
    renderer
        .render(&renderer.build(scene).unwrap(), &scene.camera(settings.size), &settings, &mut pixels)
        .unwrap();
    pixels
}

/// Its files are served from a folder whose name is on no disk.
#[track_caller]
fn check_against_the_disk(file: &Path) {
    let (folder, name) = (file.parent().unwrap().to_owned(), file.file_name().unwrap().to_str().unwrap());
    let fetch = move |name: &str| std::fs::read(folder.join(name.strip_prefix("served/")?)).ok();
    let served = Scene::from_bytes(
        &format!("served/{name}"),
        std::fs::read(file).unwrap(),
        &Choices::default(),
        fetch,
    );
    let (served, loaded) = (served.unwrap(), Scene::load(file).unwrap());
    assert_eq!(served.warnings().len(), loaded.warnings().len(), "{name}: {:?}", served.warnings());
    assert_eq!(served.sources().digest().unwrap(), loaded.sources().digest().unwrap(), "{name}");
    assert!(pixels(&served) == pixels(&loaded), "{name}");
}

#[test]
fn bytes_give_the_picture_that_their_files_do() {
    for scene in ["materials.toml", "gems.toml", "meshes/knot.ply"] {
        check_against_the_disk(&in_project("scenes").join(scene));
    }
    let Some(data) = data("loading other people's files from bytes") else { return };
    for file in [
        "pbrt/coffee/scene-v4.pbrt",
        "../faults/meshes/udim/m.obj",
        "../faults/specs/sky-aces.pbrt",
        "../faults/meshes/gltf_dark_light/m.gltf",
    ] {
        check_against_the_disk(&data.join(file));
    }
}

#[test]
fn no_disk_is_read_and_no_name_leads_out() {
    let on_disk = in_project("scenes/textures/checker.png");
    let names = [
        on_disk.to_str().unwrap(),
        "scenes/textures/checker.png",
        "../../up.png",
        r"C:\maps\far.png",
        "./a/../near.png",
    ];
    let library: String =
        names.iter().enumerate().map(|(index, name)| format!("newmtl m{index}\nmap_Kd {name}\n")).collect();
    let faces: String = (0..names.len()).map(|index| format!("usemtl m{index}\nf 1/1 2/1 3/1\n")).collect();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let heard = asked.clone();
    let fetch = move |name: &str| {
        heard.lock().unwrap().push(name.to_owned());
        (name == "m.mtl").then(|| library.clone().into())
    };
    let obj = format!("mtllib m.mtl\nvt 0 0\n{TRIANGLE_OBJ}{faces}");
    let scene = Scene::from_bytes("m.obj", obj.into(), &Choices::default(), fetch).unwrap();
    let missing = scene.warnings().iter().filter(|warning| warning.contains("cannot find the texture"));
    assert_eq!(missing.count(), names.len(), "{:?}", scene.warnings());
    let asked = asked.lock().unwrap();
    assert!(
        ["near.png", "far.png", "up.png"].iter().all(|name| asked.contains(&name.to_string())),
        "{asked:?}"
    );
    assert!(
        asked.iter().all(|name| !name.starts_with('/') && !name.contains("..") && !name.contains(':')),
        "{asked:?}"
    );

    let error =
        Scene::from_bytes("broken.toml", "\n[[shapes".into(), &Choices::default(), |_| None).unwrap_err();
    assert!(error.to_string().starts_with("broken.toml:2:"), "{error}");
}
