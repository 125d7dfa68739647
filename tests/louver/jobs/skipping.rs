//! `--skip-existing` skips only what is complete, and was made from the same inputs and settings.

use super::*;
use crate::files::{GREEN, RED};
use crate::path::pfm;

fn with_model() -> Folder {
    let folder = Folder::new();
    folder
        .write_quad("m/a", "map_Kd a.ppm\nmap_Ke b.ppm\nmap_d late.ppm")
        .write("m/a.ppm", RED)
        .write("m/b.ppm", GREEN);
    folder.write("e.pfm", pfm(2, &[[1.0; 3]; 2]));
    folder
}

/// `renders` runs with these flags, and says whether it rendered.
fn follows_every_change(folder: &Folder, renders: impl Fn(&str) -> bool) {
    let once = |flags: &str| assert!(renders(flags) && !renders(flags), "{flags}");
    once("--size 8x8 --spp 2");
    assert!(!renders("--spp 2 --threads 1 --size 8x8 --time-limit 900 --progress none"));
    for flags in [
        "--size 8x9 --spp 2",
        "--size 8x9 --spp 3",
        "--size 8x9 --spp 3 --exposure 1",
        "--size 8x9 --spp 3 --fov 20",
    ] {
        once(flags);
    }
    let flags = "--size 8x8 --spp 1 --env e.pfm";
    once(flags);
    for changes in [
        vec![("m/a.ppm", GREEN.to_vec()), ("m/b.ppm", RED.to_vec())],
        vec![("m/late.ppm", RED.to_vec())],
        vec![("m/a.mtl", b"newmtl m\nKd 0 0 1\n".to_vec())],
        vec![("e.pfm", pfm(2, &[[2.0; 3]; 2]))],
    ] {
        changes.into_iter().for_each(|(name, bytes)| _ = folder.write(name, bytes));
        once(flags);
    }
    // The same bytes, written later.
    folder.write("m/a.mtl", folder.read("m/a.mtl"));
    assert!(!renders(flags));

    let cut_short = "--size 64x64 --spp 65536 --time-limit 0.001";
    assert!(renders(cut_short) && renders(cut_short));
}

#[test]
fn frames_follow_every_change() {
    let folder = with_model();
    follows_every_change(&folder, |flags| {
        let said = folder
            .run("render", "m/a.obj", &format!("--turntable 2 -o f/#.png --skip-existing {flags}"))
            .ok()
            .stderr;
        assert!(
            !said.contains("no record") && said.contains("wrote f/0.png") == said.contains("wrote f/1.png"),
            "{said}"
        );
        said.contains("wrote")
    });
    // A frame that has been given another's name.
    let flags = "--turntable 2 -o f/#.png --size 8x8 --skip-existing";
    folder.run("render", "m/a.obj", flags).ok();
    std::fs::rename(folder.path("f/0.png"), folder.path("f/1.png")).unwrap();
    let said = folder.run("render", "m/a.obj", flags).exits(0, &["wrote f/0.png"]).stderr;
    assert!(said.contains("wrote f/1.png") || said.contains("no record"), "{said}");
}

#[test]
fn models_follow_every_change() {
    let folder = with_model();
    follows_every_change(&folder, |flags| {
        let said =
            folder.run("batch", "m", &format!("--out-dir set --views 2 --skip-existing {flags}")).ok().stderr;
        assert!(!said.contains("no record"), "{said}");
        said.contains("1 model rendered")
    });
}

#[test]
fn a_model_that_has_since_failed_is_tried_again() {
    let (folder, flags) = (with_model(), "--out-dir set --size 8x8");
    folder.run("batch", "m", flags).ok();
    folder.run("batch", "m", &format!("{flags} --strict")).exits(6, &["late.ppm"]);
    folder.run("batch", "m", &format!("{flags} --strict --skip-existing")).exits(6, &["late.ppm"]);
    folder.run("batch", "m", flags).ok();
    folder
        .write("m/a.obj", "f 1 2 3")
        .run("batch", "m", &format!("{flags} --skip-existing"))
        .exits(6, &["a.obj"]);
}

#[test]
fn an_output_with_no_record_is_left_alone_with_a_warning() {
    let (folder, flags) = (with_model(), "--size 8x8 --turntable 3 -o f/#.png --aov depth --skip-existing");
    folder.write("f/0.png", "another program's");
    folder
        .run("render", "m/a.obj", flags)
        .exits(0, &["warning: left alone", "f/0.png", "wrote f/0.depth.exr"]);
    folder.write("f/1.png", "retouched");
    folder
        .run("render", "m/a.obj", &format!("{flags} --seed 1"))
        .exits(0, &["f/0.png and 1 more", "wrote f/2.png"]);
    assert!(folder.read("f/0.png") == b"another program's" && folder.read("f/1.png") == b"retouched");

    let cameras = std::fs::read(crate::support::in_project("tests/stored/1/transforms.json")).unwrap();
    folder
        .write("set/a.obj/transforms.json", cameras)
        .write("set/a.obj/0000.png", "old")
        .write("set/a.obj/0001.png", "old");
    folder
        .run("batch", "m", "--out-dir set --views 2 --skip-existing")
        .exits(0, &["warning: left alone", "1 skipped"]);
    assert!(folder.read("set/a.obj/0000.png") == b"old");
}
