//! Saved work is never replaced by less.

use super::stopping::samples_in;
use super::*;
use crate::files::{GREEN, RED};
use crate::support::STARTER;

const TINY: &str = "--size 16x12";

#[test]
fn a_checkpoint_of_the_same_render_is_continued() {
    let folder = Folder::new();
    folder.run("render", STARTER, &format!("{TINY} --spp 9 -o whole.exr")).ok();
    for saving in ["--checkpoint a.ckpt", "--shard 0/1 -o a.ckpt"] {
        let run = |flags: &str| folder.run("render", STARTER, &format!("{TINY} {saving} {flags}"));
        run("--spp 5").ok();
        let saved = folder.read("a.ckpt");
        run("--spp 2").exits(3, &["a.ckpt", "holds 5 samples"]);
        run("--spp 2 --overwrite").exits(3, &["holds 5 samples"]);
        assert!(folder.read("a.ckpt") == saved);
        // Also where the one to resume has less.
        folder.run("render", STARTER, &format!("{TINY} --spp 2 --shard 0/1 -o less.ckpt")).ok();
        run("--spp 6 --resume less.ckpt").exits(0, &["resuming at 5 of 6"]);
        run("--spp 9").exits(0, &["resuming at 6 of 9"]);
        folder.run("merge", "a.ckpt", "-o merged.exr").ok();
        folder.assert_same("merged.exr", "whole.exr");
        std::fs::remove_file(folder.path("a.ckpt")).unwrap();
    }
}

#[test]
fn other_work_that_is_not_finished_needs_overwrite() {
    let folder = Folder::new();
    let run = |flags: &str| folder.run("render", STARTER, &format!("{TINY} --checkpoint a.ckpt {flags}"));
    let assert_kept = |flags: &str, saying: &str| {
        let saved = folder.read("a.ckpt");
        run(flags).exits(3, &["a.ckpt", "--overwrite", saying]);
        assert!(folder.read("a.ckpt") == saved);
        run(&format!("{flags} --overwrite")).ok();
        assert!(folder.read("a.ckpt") != saved);
    };
    run("--spp 65536 --time-limit 0.001").ok();
    assert_kept("--spp 2 --seed 1", "seed 0, not 1");
    // A finished one of another render may go.
    run("--spp 2 --seed 2").ok();
    assert_kept("--spp 2 --seed 2 --aov depth", "lacks AOVs");
    folder.write("a.ckpt", "my notes");
    assert_kept("--spp 2", "not a checkpoint");
}

#[test]
fn exchanged_textures_make_another_scene() {
    let folder = Folder::new();
    // In the second pair, not even the names tell.
    for [one, other] in [["a.ppm", "b.ppm"], ["x/a.ppm", "y/a.ppm"]] {
        folder.write_quad("m", &format!("map_Kd {one}\nmap_Ke {other}")).write(one, RED).write(other, GREEN);
        folder.run("render", "m.obj", &format!("{TINY} --spp 1 --checkpoint a.ckpt")).ok();
        folder.run("render", "m.obj", &format!("{TINY} --spp 1 --shard 0/2 -o 0.part")).ok();
        folder.write(one, GREEN).write(other, RED);
        folder.run("render", "m.obj", &format!("{TINY} --resume a.ckpt")).exits(3, &["changed places"]);
        folder.run("render", "m.obj", &format!("{TINY} --spp 1 --shard 1/2 -o 1.part")).ok();
        folder.run("merge", "0.part", "1.part -o a.png").exits(3, &["changed places"]);
    }
}

#[test]
fn a_picture_with_black_rows_replaces_nothing() {
    let folder = Folder::new();
    folder.write("a.png", "finished").write("a.depth.exr", "finished");
    let flags = "--size 3000x3000 --spp 64 --threads 1 --checkpoint a.ckpt --save-every 0.01 -o a.png -o new.ppm --aov depth";
    let running = folder.start("render", STARTER, flags);
    folder.wait_for("new.ppm");
    running.signal("INT").exits(130, &["stopped at 0 of 64", "are kept", "wrote new.ppm"]);
    assert!(folder.read("a.png") == b"finished" && folder.read("a.depth.exr") == b"finished");
}

#[test]
fn a_hang_up_saves_the_work_unless_it_is_ignored() {
    let folder = Folder::new();
    let flags = "--size 200x120 --spp 65536 --checkpoint a.ckpt --save-every 0.05";
    let running = folder.start("render", STARTER, flags);
    folder.wait_for("a.ckpt");
    running.signal("HUP").exits(129, &["wrote a.ckpt"]);

    let mut nohup = Command::new("nohup");
    nohup.args([env!("CARGO_BIN_EXE_louver"), "render", STARTER, "-o", "b.png"]).args(flags.split(' '));
    let running = Running(
        nohup.current_dir(folder.path("")).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap(),
    );
    folder.wait_for("b.png");
    running.send("HUP");
    for _ in 0..2 {
        std::fs::remove_file(folder.path("b.png")).unwrap();
        folder.wait_for("b.png");
    }
    running.signal("TERM").exits(143, &[]);
}

#[test]
fn runs_that_share_a_checkpoint_all_live_and_it_only_grows() {
    let folder = Folder::new();
    let flags = "--size 200x120 --checkpoint a.ckpt --save-every 0.001 --threads 1 -o a.png --spp 65536";
    let long = folder.start("render", STARTER, flags);
    folder.wait_for("a.ckpt");
    let (work, mut most) = (|| samples_in(&folder.read("a.ckpt"), 120).into_iter().sum::<u32>(), 0);
    for _ in 0..12 {
        let mut brief =
            folder.start("render", STARTER, &format!("{flags} --band-height 1 --time-limit 0.05"));
        while brief.0.try_wait().unwrap().is_none() {
            let now = work();
            assert!(now >= most, "{now} after {most}");
            most = now;
            std::thread::sleep(Duration::from_millis(1));
        }
        brief.finish().ok();
    }
    let said = long.signal("TERM").exits(143, &[]).stderr;
    assert!(!said.contains("cannot write") && work() >= most, "{said}");
    assert_eq!(folder.names_in(""), ["a.ckpt", "a.png"]);
}

#[test]
fn what_a_killed_writer_leaves_goes_with_the_next() {
    let folder = Folder::new();
    folder.run("render", STARTER, &format!("{TINY} --spp 1 --checkpoint a.ckpt -o a.pfm")).ok();
    let leftover = format!(".louver-{:016x}-AbC123", xxhash_rust::xxh3::xxh3_64(b"b.png"));
    for (command, input) in [("merge", "a.ckpt"), ("post", "a.pfm"), ("render", STARTER)] {
        let flags = if command == "render" { "--size 4x4 -o b.png" } else { "-o b.png" };
        let writer = std::fs::File::create(folder.path(&leftover)).unwrap();
        writer.lock().unwrap();
        folder.run(command, input, flags).ok();
        assert!(folder.path(&leftover).exists(), "{command} took a live writer's file");
        writer.unlock().unwrap();
        folder.run(command, input, flags).ok();
        assert_eq!(folder.names_in(""), ["a.ckpt", "a.pfm", "b.png"]);
    }
}
