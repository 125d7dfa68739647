//! Signals, kills, full disks and `--watch`.

use super::*;
use crate::support::{Picture, STARTER};

/// It would take hours.
const ENDLESS: &str = "--size 200x120 --spp 65536";

/// The samples of each row, by the layout in the manual.
pub fn samples_in(checkpoint: &[u8], rows: usize) -> Vec<u32> {
    let header = u32::from_le_bytes(checkpoint[12..16].try_into().unwrap()) as usize;
    bytemuck::pod_collect_to_vec(&checkpoint[16 + header..][..4 * rows])
}

/// To a few samples more than any row has.
fn assert_resumes_exactly(folder: &Folder, flags: &str) {
    let spp = samples_in(&folder.read("a.ckpt"), 120).into_iter().max().unwrap() + 3;
    let flags = format!("--size 200x120 --spp {spp} {flags}");
    folder
        .run(
            "render",
            STARTER,
            &format!("{flags} --resume a.ckpt --threads 3 --band-height 5 -o resumed.exr"),
        )
        .ok();
    folder.run("render", STARTER, &format!("{flags} -o whole.exr")).ok();
    folder.assert_same("resumed.exr", "whole.exr");
}

#[test]
fn a_signal_keeps_the_picture_and_the_checkpoint() {
    for (signal, code, flags) in [("TERM", 143, "--denoise=builtin --aov depth"), ("INT", 130, "")] {
        let folder = Folder::new();
        let saved = "--checkpoint a.ckpt --save-every 0.1 --threads 2 -o a.pfm --stats stats.json";
        let running = folder.start("render", STARTER, &format!("{ENDLESS} {flags} {saved}"));
        folder.wait_for("a.pfm");
        std::fs::remove_file(folder.path("a.pfm")).unwrap();
        running.signal(signal).exits(code, &["stopped at", "wrote a.ckpt", "wrote a.pfm"]);
        assert!(Picture::from_pfm(&folder.read("a.pfm")).at(0, 0)[2] > 0.1);
        assert_eq!(folder.json("stats.json")["stopped_by"], "signal");
        assert_resumes_exactly(&folder, flags);
    }
}

#[test]
fn a_hundred_kills_never_tear_a_file() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(100));
    folder.run("render", STARTER, "--size 200x120 --spp 1 --checkpoint a.ckpt -o a.png -o a.exr").ok();
    // It saves after every band, so most kills fall inside a write.
    let flags = format!("{ENDLESS} --resume a.ckpt --checkpoint a.ckpt --save-every 0.001 -o a.png -o a.exr");
    let changed = || folder.path("a.ckpt").metadata().unwrap().modified().unwrap();
    for _ in 0..100 {
        let (before, running) =
            (changed(), folder.start("render", STARTER, &format!("{flags} --band-height 1")));
        wait_until("a save", || changed() != before);
        std::thread::sleep(Duration::from_micros(random.u64(0..30_000)));
        assert_eq!(running.signal("KILL").code, None);
        folder.run("compare", "a.png", "a.exr --tolerance 255 --min-share 0").ok();
    }
    assert_resumes_exactly(&folder, "");
    assert!(folder.names_in("").iter().filter(|name| name.starts_with('.')).count() <= 1);
}

#[test]
fn a_full_disk_is_an_output_error_that_keeps_the_earlier_checkpoint() {
    let folder = Folder::new();
    folder.run("render", STARTER, "--size 200x120 --spp 1 --checkpoint a.ckpt -o a.jpg").ok();
    let earlier = folder.read("a.ckpt");
    for flags in ["--spp 2", "--spp 65536 --save-every 0.01"] {
        std::fs::remove_file(folder.path("a.jpg")).unwrap();
        let mut limited = Command::new("sh");
        limited.current_dir(folder.path("")).args(["-c", "ulimit -f 100; exec \"$@\"", "sh"]);
        limited.args([env!("CARGO_BIN_EXE_louver"), "render", STARTER, "--size", "200x120", "-o", "a.jpg"]);
        let output = limited
            .args(["--resume", "a.ckpt", "--checkpoint", "a.ckpt"])
            .args(flags.split(' '))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(5));
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write a.ckpt"));
        assert!(folder.read("a.ckpt") == earlier);
        assert_eq!(folder.names_in(""), ["a.ckpt", "a.jpg"]);
    }
}

#[test]
fn watching_renders_each_change_and_outlives_a_mistake() {
    let folder = Folder::new();
    let scene = |red: &str| {
        format!(
            "[world]\nenvironment = [{red}, 0, 0]\n[[shapes]]\ntype = \"sphere\"\ncenter = [0, 0, 0]\nradius = 1\n"
        )
    };
    let shows = |red: f32| {
        let corner =
            || std::fs::read(folder.path("a.pfm")).map(|bytes| Picture::from_pfm(&bytes).at(0, 0)[0]);
        wait_until("the new picture", || corner().is_ok_and(|value| value == red));
    };
    let mut running = folder.write("a.toml", scene("0.5")).start(
        "render",
        "a.toml",
        "--size 32x32 --spp 1 --watch -o a.pfm",
    );
    shows(0.5);
    folder.write("a.toml", scene("?"));
    let mut lines = BufReader::new(running.0.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("a.toml:2")));
    folder.write("a.toml", scene("0.25"));
    shows(0.25);
    running.signal("INT").exits(130, &[]);
}
