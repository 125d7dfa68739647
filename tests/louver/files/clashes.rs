//! No output replaces an input or another output.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::*;
use crate::path::pfm;
use crate::support::TRIANGLE_OBJ;

fn contents(folder: &Folder) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(folder.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    entries.map(|path| (path.clone(), std::fs::read(path).ok())).collect()
}

#[track_caller]
fn assert_refused(folder: &Folder, command: &str) {
    let (before, [subcommand, file, flags]) =
        (contents(folder), command.splitn(3, ' ').collect::<Vec<_>>()[..].try_into().unwrap());
    folder.run(subcommand, file, flags).exits(2, &["own"]);
    assert!(contents(folder) == before, "{command}");
}

fn with_model() -> Folder {
    let folder = Folder::new();
    folder.write_quad("m", "map_Kd m.ppm\nmap_Ka unused.ppm").write("m.ppm", RED).write("unused.ppm", GREEN);
    folder.write("e.pfm", pfm(2, &[[1.0; 3]; 2]));
    folder
}

#[test]
fn an_input_is_known_by_its_identity() {
    let folder = with_model();
    folder.link("soft.ppm", "m.ppm").link("here", ".");
    std::fs::hard_link(folder.path("m.ppm"), folder.path("hard.ppm")).unwrap();
    let absolute = folder.path("m.ppm").display().to_string();
    for name in
        ["m.ppm", "./m.ppm", &absolute, "soft.ppm", "hard.ppm", "here/m.ppm", "new/../m.ppm", "unused.ppm"]
    {
        assert_refused(&folder, &format!("render m.obj -o {name}"));
    }
    folder
        .write("t.obj", format!("mtllib t.mtl\n{TRIANGLE_OBJ}"))
        .write("t.mtl", "newmtl m\nmap_Kd 2.ppm\n")
        .write("2.ppm", RED);
    assert_refused(&folder, "render t.obj --turntable 4 -o #.ppm");
}

#[test]
fn no_output_of_any_command_replaces_an_input() {
    let folder = with_model();
    folder.run("render", "m.obj", "--size 4x4 --shard 0/1 -o p.part -o q.part --stats old.json").ok();
    folder.run("batch", "m.obj", "--size 4x4 --out-dir set").ok();
    folder.run("sweep", "m.obj", "--size 4x4 --runs 1 --threads 1 --json sweep.json").ok();
    for command in [
        "render m.obj --stats m.mtl",
        "render m.obj --checkpoint m.obj --overwrite",
        "render m.obj --aov albedo=m.ppm",
        "render m.obj --shard 0/2 -o m.mtl",
        "render m.obj --env e.pfm -o e.pfm",
        "render m.obj --camera set/m.obj/transforms.json --histogram set/m.obj/transforms.json",
        "render m.obj --size 4x4 --resume p.part --stats p.part",
        "render m.obj --stats q.part",
        "merge p.part -o a.png --stats p.part",
        "post e.pfm -o a.png --stats e.pfm",
        "compare m.ppm unused.ppm --diff unused.ppm",
        "sweep m.obj --csv m.mtl",
        "sweep m.obj --baseline sweep.json --csv sweep.json",
        "profile m.obj --heatmap m.ppm",
        "batch m.obj --out-dir set --stats m.obj",
        "batch m.obj --out-dir set --stats m.mtl",
    ] {
        assert_refused(&folder, command);
    }
    let cameras = folder.read("set/m.obj/transforms.json");
    folder.run("batch", "m.obj", "--out-dir set --camera set/m.obj/transforms.json").exits(6, &["own"]);
    assert!(folder.read("set/m.obj/transforms.json") == cameras);

    folder.run("post", "e.pfm", "--blur 1 -o e.pfm").ok();
    folder.run("batch", "m.obj", "--size 4x4 --out-dir set --stats old.json").ok();
}

#[test]
fn two_outputs_never_share_a_file() {
    let folder = with_model();
    folder.link("dangling.png", "y.png");
    for flags in [
        "-o y.png --aov normal=y.png",
        "-o y.png --aov normal=dangling.png",
        "-o y.png --aov normal=a.png --aov albedo=./a.png",
        "-o y.png --aov depth --aov id=y.depth.exr",
        "-o y.png --checkpoint new/../y.png",
        "--histogram a.json --stats a.json",
        "--shard 0/2 -o a.part --stats a.part",
        "--turntable 12 -o #.png -o 1#.png",
    ] {
        assert_refused(&folder, &format!("render m.obj {flags}"));
    }
    // These lose nothing.
    folder
        .run("render", "m.obj", "--size 4x4 -o y.png -o y.png --stats /dev/null --checkpoint /dev/null")
        .ok();
    folder.run("render", "m.obj", "--size 4x4 --turntable 2 --stats last.json").ok();
}
