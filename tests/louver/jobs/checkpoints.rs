//! `--checkpoint`, `--resume`, `--time-limit` and `--progress`.

use serde_json::Value;

use super::*;
use crate::support::{CLASSIC, STARTER, TRIANGLE_OBJ, in_project};

#[test]
fn a_render_resumed_to_more_samples_is_the_unbroken_one() {
    let gear = in_project("scenes/meshes/gear.stl");
    for (scene, flags) in [
        (STARTER, ""),
        (STARTER, "--denoise=builtin --aov depth --aov id"),
        (gear.to_str().unwrap(), "--env 0.3,0.4,0.7"),
        (CLASSIC, "--sampler sobol"),
    ] {
        let (folder, flags) = (Folder::new(), format!("{SMALL} {flags}"));
        folder.run("render", scene, &format!("{flags} --spp 64 -o whole.exr")).ok();
        for first in [7, 16] {
            folder
                .run("render", scene, &format!("{flags} --spp {first} --checkpoint a.ckpt --threads 1"))
                .ok();
            let more = format!("{flags} --spp 64 --resume a.ckpt --threads 3 -o more.exr --stats stats.json");
            folder.run("render", scene, &more).exits(0, &[&format!("resuming at {first} of 64")]);
            folder.assert_same("more.exr", "whole.exr");
            assert_eq!(folder.json("stats.json")["rays"]["camera"], 61 * 43 * (64 - first));
        }
    }
}

#[test]
fn a_finished_checkpoint_is_finished_again_with_no_tracing() {
    let (folder, flags) = (Folder::new(), "--size 16x16 --tone-map agx");
    folder.run("render", STARTER, &format!("{flags} --spp 70 -o whole.png")).ok();
    folder.run("render", STARTER, "--size 16x16 --spp 70 --checkpoint a.ckpt").ok();
    // With no --spp, the checkpoint's own counts.
    folder.run("render", STARTER, &format!("{flags} --resume a.ckpt -o again.png --stats stats.json")).ok();
    assert_eq!(folder.json("stats.json")["rays"]["total"], 0);
    folder.assert_same("again.png", "whole.png");
    folder.run("merge", "a.ckpt", "--tone-map agx -o merged.png").ok();
    folder.assert_same("merged.png", "whole.png");
}

#[test]
fn resuming_another_render_is_refused_with_the_difference() {
    let folder = Folder::new();
    folder
        .write("a/t.obj", format!("mtllib t.mtl\nusemtl m\n{TRIANGLE_OBJ}"))
        .write("a/t.mtl", "newmtl m\nKd 1 0 0\n");
    folder.run("render", "a/t.obj", "--size 8x8 --spp 4 --checkpoint a.ckpt").ok();
    let resume = |scene, flags| folder.run("render", scene, &format!("--resume a.ckpt {flags}"));
    for (flags, saying) in [
        ("--size 8x9", "size 8x8, not 8x9"),
        ("--size 8x8 --seed 1 --bounces 2", "bounces 8, not 2; it has seed 0, not 1"),
        ("--size 8x8 --filter gaussian", "filter box, not gaussian"),
        ("--size 8x8 --integrator whitted", "integrator path, not whitted"),
        ("--size 8x8 --env 1,1,1", "env automatic, not 1,1,1"),
        ("--size 8x8 --ground", "ground unset, not on"),
        ("--size 8x8 --background transparent", "background unset, not transparent"),
        ("--size 8x8 --fov 50", "camera fov 35, not 50"),
        ("--size 8x8 --region 0,0,4,4", "region"),
        ("--size 8x8 --shard 0/2", "shard 0/1, not 0/2"),
        ("--size 8x8 --denoise=builtin", "lacks AOVs"),
        ("--size 8x8 --spp 2", "holds 4 samples"),
    ] {
        resume("a/t.obj", flags).exits(3, &["a.ckpt", saying]);
    }
    std::fs::rename(folder.path("a"), folder.path("moved")).unwrap();
    resume("moved/t.obj", "--size 8x8").ok();
    folder.write("moved/t.mtl", "newmtl m\nKd 0 1 0\n");
    resume("moved/t.obj", "--size 8x8").exits(3, &["the scene differs: `t.mtl` has changed"]);

    // A large file is read another way.
    let large = |last: char| format!("{TRIANGLE_OBJ}#{}{last}", " ".repeat(3 << 20));
    folder.write("large.obj", large('a')).run("render", "large.obj", "--size 8x8 --checkpoint a.ckpt").ok();
    folder.write("large.obj", large('b'));
    resume("large.obj", "--size 8x8").exits(3, &["`large.obj` has changed"]);

    folder.run("render", CLASSIC, "--size 8x8 --checkpoint a.ckpt").ok();
    resume(CLASSIC, "--size 8x8 --spp 16").exits(3, &["grid spp 4, not 16"]);
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(9));
    folder.run("render", STARTER, "--size 8x8 --spp 1 --checkpoint a.ckpt").ok();
    let sound = folder.read("a.ckpt");
    let refused = |bytes: &[u8], saying: &str| {
        folder.write("bad.ckpt", bytes).run("merge", "bad.ckpt", "-o a.png").exits(3, &["bad.ckpt", saying]);
    };
    let with = |at: usize, change: u8| [&sound[..at], &[sound[at] ^ change], &sound[at + 1..]].concat();
    refused(b"", "not a checkpoint");
    refused(&folder.read("out/starter.png"), "not a checkpoint");
    refused(&with(8, 3), "version 2");
    refused(&with(sound.len() - 20, 1), "checksum");
    refused(&[&sound[..], b"\n"].concat(), "calls for");
    for _ in 0..40 {
        refused(&sound[..random.usize(16..sound.len())], "damaged");
        refused(&with(random.usize(12..sound.len()), 1 << random.u8(0..8)), "damaged");
    }
    folder.run("render", STARTER, "--resume absent.ckpt").exits(3, &["absent.ckpt"]);
}

#[test]
fn a_time_limit_gives_the_picture_of_the_samples_that_it_reports() {
    let folder = Folder::new();
    for limit in [0.001, 0.3] {
        let flags =
            format!("--size 256x128 --spp 65536 --time-limit {limit} -o short.pfm --stats stats.json");
        folder.run("render", STARTER, &flags).exits(0, &["the time limit came"]);
        let stats = folder.json("stats.json");
        assert_eq!((&stats["stopped_by"], &stats["spp_asked"]), (&"time-limit".into(), &65536.into()));
        folder.render(STARTER, &format!("--size 256x128 --spp {}", stats["spp"]));
        folder.assert_same("short.pfm", "picture.pfm");
    }
}

#[test]
fn progress_is_for_logs_and_for_programs() {
    let folder = Folder::new();
    folder.write("t.obj", TRIANGLE_OBJ);
    let plain = folder.run("render", "t.obj", "--size 64x64 --progress plain").ok().stderr;
    let percents =
        plain.lines().filter_map(|line| line.strip_prefix("Progress: ")?.split_once('%')?.0.parse().ok());
    let percents: Vec<u32> = percents.collect();
    assert!(percents.len() >= 2 && percents.is_sorted() && percents.last() == Some(&100), "{plain}");

    let lines =
        |outcome: Outcome| outcome.stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let events: Vec<Value> = lines(folder.run("render", "t.obj", "--size 64x64 --progress json").ok());
    let last = |name: &str| events.iter().rfind(|event| event["event"] == name).unwrap();
    assert!(events.iter().all(|event| event["schema"] == 1));
    assert_eq!((&last("progress")["percent"], &last("wrote")["file"]), (&100.into(), &"out/t.png".into()));
    let events: Vec<Value> = lines(folder.run("render", "absent.obj", "--progress json").exits(3, &[]));
    assert_eq!(events[0]["event"], "error");
}
