//! Files that released versions wrote. tests/stored has one folder for each format version, which never changes.

use super::*;
use crate::support::{Picture, in_project};

fn stored(name: &str) -> String {
    in_project("tests/stored/1").join(name).into_os_string().into_string().unwrap()
}

/// A copy of one of the folders of tests/stored.
fn copy_of(name: &str) -> Folder {
    let (folder, source) = (Folder::new(), in_project("tests/stored").join(name));
    for entry in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        let name = entry.path().strip_prefix(&source).unwrap().to_str().unwrap();
        folder.write(name, std::fs::read(entry.path()).unwrap());
    }
    folder
}

#[test]
fn checkpoints_with_and_without_roles_know_their_textures() {
    let folder = copy_of("records-1");
    let resume = |file: &str| folder.run("render", "m.obj", &format!("--size 4x4 --spp 3 --resume {file}"));
    let files = ["without-roles.ckpt", "with-roles.ckpt"];
    files.iter().for_each(|file| _ = resume(file).exits(0, &["resuming at 2 of 3"]));
    let [a, b] = ["a.ppm", "b.ppm"].map(|name| folder.read(name));
    folder.write("a.ppm", b).write("b.ppm", a);
    files.iter().for_each(|file| _ = resume(file).exits(3, &["`a.ppm`, `b.ppm` have changed places"]));
}

#[test]
fn the_records_of_frames_and_models_still_count() {
    let folder = copy_of("records-1");
    for (command, flags) in
        [("render", "--turntable 1 -o frames/#.ppm"), ("batch", "--out-dir set --format ppm")]
    {
        let run = |spp| {
            folder
                .run(command, "m.obj", &format!("{flags} --size 4x4 --spp {spp} --skip-existing"))
                .ok()
                .stderr
        };
        let [same, other] = [2, 3].map(run);
        assert!(
            !same.contains("warning") && (same.contains("no frame is left") || same.contains("1 skipped")),
            "{same}"
        );
        assert!(other.contains("1 frame in") || other.contains("1 model rendered"), "{other}");
    }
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

#[test]
fn parts_with_guides_and_without_are_denoised() {
    let folder = copy_of("guides-1");
    for parts in ["first-hit.part", "guided.part"] {
        let merged = folder.run("merge", parts, "--denoise=builtin --aov albedo -o a.pfm").ok();
        assert!(!merged.stderr.contains("no guides"), "{}", merged.stderr);
        let resumed = format!("--shard 0/1 --spp 3 --denoise=builtin -o {parts}");
        folder.run("render", "scene.toml", &resumed).exits(0, &["resuming at 2 of 3"]);
    }
}

#[test]
fn a_checkpoint_with_stopped_tiles_goes_on() {
    let folder = copy_of("noise-1");
    let counts =
        |name: &str| Picture::from_pfm(&folder.read(name)).pixels.into_iter().map(|[count, ..]| count);
    folder.run("merge", "scene.ckpt", "-o before.pfm --aov samples=had.pfm").ok();
    let flags = "--spp 64 --resume scene.ckpt -o after.pfm --aov samples=has.pfm";
    folder.run("render", "scene.toml", flags).exits(0, &["resuming at 24 of 64"]);
    let (had, has): (Vec<_>, Vec<_>) = counts("had.pfm").zip(counts("has.pfm")).unzip();
    assert!(had.contains(&16.0) && had.contains(&24.0) && has.contains(&64.0));
    assert!(had.iter().zip(&has).all(|(&had, &has)| (had == 16.0) == (has == 16.0)));
    assert_eq!(Picture::from_pfm(&folder.read("after.pfm")).at(0, 0), [1.0; 3]);
}

#[test]
fn cameras_of_version_2_see_what_they_saw() {
    let (folder, scene) = (copy_of("cameras-2"), stored("scene.toml"));
    for view in 0..2 {
        let flags = format!("--camera transforms.json --view {view} --spp 1 -o a.pfm --aov depth=depth.pfm");
        folder.run("render", &scene, &flags).ok();
        let [now, then] = ["depth.pfm".into(), format!("{view:04}.depth.pfm")]
            .map(|name| Picture::from_pfm(&folder.read(&name)));
        assert!(then.pixels.iter().any(|pixel| pixel[0] > 0.0) && now.agreement(&then) == 1.0);
    }
}
