//! `louver batch`.

use serde_json::{Value, json};

use super::*;
use crate::data::data;
use crate::support::{TRIANGLE_OBJ, box_obj, box_ply};

const QUICK: &str = "--out-dir set --size 16x16 --spp 1";

/// Each name with its status, or with the reason for its failure.
fn statuses(manifest: &Value) -> Vec<String> {
    let status = |entry: &Value| {
        format!(
            "{} {}",
            entry["name"].as_str().unwrap(),
            entry.get("reason").unwrap_or(&entry["status"]).as_str().unwrap()
        )
    };
    manifest["models"].as_array().unwrap().iter().map(status).collect()
}

#[test]
fn each_model_gets_a_folder_and_bad_ones_are_recorded() {
    let folder = Folder::new();
    folder
        .write("m/a/box.obj", box_obj())
        .write("m/a/box.PLY", box_ply("ascii"))
        .write("m/b/box.obj", TRIANGLE_OBJ);
    folder.write("m/a/cut.ply", &box_ply("binary_little_endian")[..250]).write("m/empty.glb", "");
    folder.write("m/notes.txt", "").write("m/._box.obj", "\0");
    std::os::unix::fs::symlink("..", folder.path("m/b/loop")).unwrap();
    let flags = format!("m/absent.stl {QUICK} --views 2 --aov depth --aov id=x.png --stats stats.json");
    folder.run("batch", "m", &flags).exits(6, &["cut.ply", "3 models rendered", "3 failed"]);

    let manifest = folder.json("set/manifest.json");
    let expected = [
        "a/box.PLY done",
        "a/box.obj done",
        "a/cut.ply input",
        "absent.stl input",
        "b/box.obj done",
        "empty.glb input",
    ];
    assert_eq!(statuses(&manifest), expected);
    assert!(manifest["models"][2]["error"].as_str().unwrap().contains("m/a/cut.ply"));
    assert_eq!(manifest["counts"], json!({ "done": 3, "skipped": 0, "failed": 3, "pending": 0 }));
    assert_eq!(folder.json("stats.json")["rays"]["camera"], 3 * 2 * 16 * 16);
    assert_eq!(folder.names_in("set"), ["a", "b", "manifest.json"]);
    let names = [
        "0000.depth.exr",
        "0000.id.png",
        "0000.png",
        "0001.depth.exr",
        "0001.id.png",
        "0001.png",
        "transforms.json",
    ];
    assert_eq!(folder.names_in("set/a/box.obj"), names);
    assert_eq!(
        folder.json("set/a/box.obj/transforms.json")["frames"][1]["depth_file_path"],
        "0001.depth.exr"
    );
}

#[test]
fn one_view_is_the_picture_that_render_gives() {
    let folder = Folder::new();
    folder.write("x/box.obj", box_obj()).write("y/box.obj", TRIANGLE_OBJ);
    folder.run("batch", "x/box.obj", &format!("x/../y/box.obj x {QUICK}")).ok();
    assert_eq!(statuses(&folder.json("set/manifest.json")), ["x/box.obj done", "y/box.obj done"]);
    folder.run("render", "y/box.obj", "--size 16x16 --spp 1 -o alone.png").ok();
    folder.assert_same("set/y/box.obj/0000.png", "alone.png");
}

#[test]
fn a_slow_or_huge_model_costs_only_itself() {
    let folder = Folder::new();
    let ball = "[[shapes]]\ntype = \"sphere\"\ncenter = [0, 0, 0]\nradius = 1\n";
    let scene = |settings: &str| format!("[render]\n{settings}\n{ball}");
    let small = scene("size = [8, 8]");
    folder.write("slow/a.toml", scene("size = [900, 900]\nspp = 65536")).write("slow/b.toml", &small);
    folder.run("batch", "slow", "--out-dir set --timeout 3 --threads 1").exits(6, &["a.toml", "--timeout"]);
    assert_eq!(statuses(&folder.json("set/manifest.json")), ["a.toml timeout", "b.toml done"]);
    folder.run("batch", "slow", "--out-dir set --time-limit 0.01").exits(0, &["a.toml: the time limit came"]);

    folder.write("huge/a.toml", scene("size = [8000, 8000]\nspp = 65536")).write("huge/b.toml", &small);
    folder
        .run("batch", "huge", "--out-dir set --max-memory 150 --threads 1")
        .exits(6, &["a.toml", "--max-memory"]);
    assert_eq!(statuses(&folder.json("set/manifest.json")), ["a.toml memory", "b.toml done"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_worker_that_dies_costs_only_its_model() {
    let folder = Folder::new();
    let scene = |spp: u32| {
        format!("[render]\nspp = {spp}\n[[shapes]]\ntype = \"sphere\"\ncenter = [0, 0, 0]\nradius = 1\n")
    };
    folder.write("m/a.toml", scene(65536)).write("m/b.toml", scene(1));
    let mut running = folder.start("batch", "m", "--out-dir set --threads 1");
    folder.wait_for("set/a.toml");
    let is_worker = |stat: &String| stat.split(' ').nth(3) == Some(&running.0.id().to_string());
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let worker = processes
        .filter_map(|entry| std::fs::read_to_string(entry.path().join("stat")).ok())
        .find(is_worker)
        .unwrap();
    Command::new("sh")
        .args(["-c", &format!("kill -TRAP {}", worker.split(' ').next().unwrap())])
        .status()
        .unwrap();
    assert_eq!(running.0.wait().unwrap().code(), Some(6));
    let manifest = folder.json("set/manifest.json");
    assert_eq!(statuses(&manifest), ["a.toml crash", "b.toml done"]);
    assert!(!manifest["models"][0]["error"].as_str().unwrap().contains("memory"));
}

#[test]
fn an_interrupted_batch_goes_on_where_it_stopped() {
    let folder = Folder::new();
    let scene = |spp: u32| {
        format!("[render]\nspp = {spp}\n[[shapes]]\ntype = \"sphere\"\ncenter = [0, 0, 0]\nradius = 1\n")
    };
    folder.write("m/a.toml", scene(1)).write("m/b.toml", scene(65536)).write("m/c.toml", scene(1));
    let flags = "--out-dir m/set --views 2 --size 256x256 --skip-existing";
    let running = folder.start("batch", "m", flags);
    folder.wait_for("m/set/b.toml");
    running.signal("TERM").exits(143, &[]);
    assert_eq!(
        statuses(&folder.json("m/set/manifest.json")),
        ["a.toml done", "b.toml pending", "c.toml pending"]
    );
    assert!(folder.names_in("m/set/b.toml").iter().all(|name| name.starts_with('.')));

    folder.write("m/b.toml", scene(1)).write("m/set/a.toml/0001.png", "kept").run("batch", "m", flags).ok();
    let manifest = folder.json("m/set/manifest.json");
    assert_eq!(statuses(&manifest), ["a.toml skipped", "b.toml done", "c.toml done"]);
    assert!(manifest["models"][0]["views"] == 2 && folder.read("m/set/a.toml/0001.png") == b"kept");
    // What lacks a file that is now asked for is rendered again.
    folder.run("batch", "m", &format!("{flags} --aov id")).exits(0, &["3 models rendered"]);
}

#[test]
fn shards_share_the_models() {
    let folder = Folder::new();
    for name in ["a", "b", "c"] {
        folder.write(&format!("m/{name}.obj"), TRIANGLE_OBJ);
    }
    for (shard, expected) in [(0, &["a.obj done", "c.obj done"][..]), (1, &["b.obj done"])] {
        folder.run("batch", "m", &format!("{QUICK} --shard {shard}/2")).ok();
        assert_eq!(statuses(&folder.json(&format!("set/manifest-{shard}.json"))), expected);
    }
}

#[test]
fn a_mistake_that_would_fail_every_model_stops_the_batch() {
    let folder = Folder::new();
    folder.write("m/a.obj", TRIANGLE_OBJ).write("none/notes.txt", "").write("file", "");
    for (flags, code, saying) in [
        ("--out-dir set --spp 0", 2, "limit"),
        ("--out-dir set --fov 200", 2, "field of view"),
        ("--out-dir set --region 0,0,2,2", 2, "--region"),
        ("--out-dir set --env absent.hdr", 3, "absent.hdr"),
        ("--out-dir set --device cuda:99", 4, "error"),
        ("--out-dir file/set", 5, "cannot write"),
    ] {
        folder.run("batch", "m", flags).exits(code, &[saying]);
    }
    folder.run("batch", "none", QUICK).exits(3, &["no scene or mesh"]);
    assert!(!folder.path("set").exists());
}

#[test]
fn the_third_party_files_make_a_batch_with_three_broken_ones() {
    let Some(data) = data("the batch of third-party files") else { return };
    let (folder, list) = (Folder::new(), std::fs::read_to_string(data.join("README.md")).unwrap());
    std::os::unix::fs::symlink(&data, folder.path("data")).unwrap();
    let listed = list.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let listed: Vec<_> =
        listed.filter(|name| !name.starts_with("env/")).map(|name| format!("data/{name}")).collect();
    folder
        .write("bad/cut.glb", &folder.read("data/gltf/Fox.glb")[..5000])
        .write("bad/index.obj", "v 0 0 0\nf 1 2 9\n");
    folder.write("bad/word.pbrt", "WorldBegin\nShape \"sphere\" \"float radius\" [ oops");

    let output =
        folder.command().args(["batch", "bad"]).args(&listed).args(QUICK.split(' ')).output().unwrap();
    assert_eq!(output.status.code(), Some(6));
    let statuses = statuses(&folder.json("set/manifest.json"));
    let failed: Vec<_> = statuses.iter().filter(|status| !status.ends_with(" done")).collect();
    let expected = ["bad/cut.glb input", "bad/index.obj input", "bad/word.pbrt input"];
    assert_eq!((failed, statuses.len()), (expected.map(String::from).iter().collect(), listed.len() + 3));
}
