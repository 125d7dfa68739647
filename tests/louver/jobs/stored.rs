//! Files that released versions wrote. tests/stored has one folder for each format version, which never changes.

use super::*;
use crate::support::{Picture, in_project};

fn stored(name: &str) -> String {
    in_project("tests/stored/1").join(name).into_os_string().into_string().unwrap()
}

#[test]
fn the_files_of_version_one_still_open() {
    let (folder, scene) = (Folder::new(), stored("scene.toml"));
    let expected = Picture::from_pfm(&std::fs::read(stored("picture.pfm")).unwrap());
    let written = |name: &str| Picture::from_pfm(&folder.read(name));

    let mut merge = folder.command();
    merge.args([
        "merge",
        &stored("part-0.part"),
        &stored("part-1.part"),
        "-o",
        "merged.pfm",
        "--stats",
        "stats.json",
    ]);
    assert!(merge.args(["-o", "merged.png"]).output().unwrap().status.success());
    assert!(written("merged.pfm") == expected && folder.path("merged.depth.exr").exists());
    assert_eq!(folder.json("stats.json")["tone_map"], "agx");

    folder.write("a.ckpt", std::fs::read(stored("scene.ckpt")).unwrap());
    folder.run("render", &scene, "--resume a.ckpt -o resumed.pfm").ok();
    assert!(written("resumed.pfm") == expected);
    folder.run("render", &scene, "--resume a.ckpt --spp 8").exits(0, &["resuming at 4 of 8"]);

    folder.write("cameras.json", std::fs::read(stored("transforms.json")).unwrap());
    let seen = folder.render(&scene, "--size 8x6 --camera cameras.json --view 1");
    assert!(
        seen.agreement(&folder.render(&scene, "--size 8x6 --eye 0,1,-4")) > 0.95
            && seen.agreement(&expected) < 0.9
    );
}
