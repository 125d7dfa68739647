//! `--frames` and `--turntable`.

use super::*;
use crate::gltf::animation::skinned_and_morphed;
use crate::support::{Picture, box_obj};

const QUICK: &str = "--size 48x32 --spp 1";

#[test]
fn a_frame_is_the_picture_at_its_time() {
    let folder = Folder::new();
    folder.write("m.gltf", skinned_and_morphed().gltf());
    let flags = format!("{QUICK} --ground");
    folder
        .run("render", "m.gltf", &format!("{flags} --frames 2-6 --fps 2 -o f/a-###.pfm --stats f/#.json"))
        .ok();
    assert_eq!(folder.names_in("f")[4..7], ["6.json", "a-002.pfm", "a-003.pfm"]);
    assert_eq!(folder.json("f/5.json")["frame"], 5);
    for frame in [2, 5, 6] {
        folder
            .run("render", "m.gltf", &format!("{flags} --time {} -o still.pfm", f64::from(frame) / 2.0))
            .ok();
        folder.assert_same("still.pfm", &format!("f/a-00{frame}.pfm"));
    }
    assert!(folder.read("f/a-002.pfm") != folder.read("f/a-003.pfm"));
    // The camera stays still while the model moves.
    let camera =
        |time| folder.run("info", "m.gltf", &format!("--time {time} --json")).ok().json()["camera"].take();
    assert_eq!(camera(1), camera(3));
}

#[test]
fn a_turntable_goes_round_and_keeps_the_model_in_the_picture() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj());
    let flags = format!("{QUICK} --env none --background 1,1,1");
    folder.run("render", "box.obj", &format!("{flags} --turntable 8 -o t#.pfm")).ok();
    let frames: Vec<_> =
        (0..8).map(|frame| Picture::from_pfm(&folder.read(&format!("t{frame}.pfm")))).collect();
    for picture in &frames {
        let mut edges =
            (0..48).flat_map(|x| [(x, 0), (x, 31)]).chain((0..32).flat_map(|y| [(0, y), (47, y)]));
        assert!(edges.all(|(x, y)| picture.at(x, y) == [1.0; 3]) && picture.coverage() > 0.15);
    }
    assert!(frames[0].agreement(&frames[4]) > 0.995 && frames[0].agreement(&frames[1]) < 0.98);

    // From a camera of the user's own, anticlockwise from above.
    let flags = format!("{flags} --look-at 0,0,0");
    folder
        .run("render", "box.obj", &format!("{flags} --eye 0,3,12 --turntable 4 --frames 1 -o turned.pfm"))
        .ok();
    let expected = folder.render("box.obj", &format!("{flags} --eye 12,3,0 --integrator path"));
    assert!(Picture::from_pfm(&folder.read("turned.pfm")).agreement(&expected) > 0.995);
}

#[test]
fn shards_share_the_frames_and_existing_ones_are_skipped() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj());
    let flags = format!("{QUICK} --turntable 5");
    folder.run("render", "box.obj", &flags).ok();
    folder.run("render", "box.obj", &format!("{flags} --shard 1/3 -o s/####.png")).ok();
    assert_eq!(folder.names_in("s"), ["0001.png", "0004.png"]);
    folder.run("render", "box.obj", &format!("{flags} --shard 6/7 -o s/####.png")).exits(0, &["no frame"]);
    let rest = folder.run("render", "box.obj", &format!("{flags} --skip-existing -o s/####.png")).ok().stderr;
    assert_eq!(rest.matches("wrote").count(), 3);
    (0..5).for_each(|frame| {
        folder.assert_same(&format!("s/000{frame}.png"), &format!("out/box-000{frame}.png"))
    });
}

#[test]
fn a_stopped_frame_leaves_its_checkpoint_and_no_picture() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj());
    let flags = "--size 400x400 --spp 65536 --turntable 3 --checkpoint #.ckpt --resume #.ckpt --save-every 0.02 -o #.png";
    let running = folder.start("render", "box.obj", flags);
    folder.wait_for("0.ckpt");
    running.signal("TERM").exits(143, &[]);
    assert_eq!(folder.names_in(""), ["0.ckpt", "box.obj"]);
    let rest = folder.run("render", "box.obj", &format!("{flags} --time-limit 0.001")).ok().stderr;
    assert_eq!((rest.matches("resuming").count(), rest.matches(".png").count()), (1, 3));
}

#[test]
fn a_models_name_is_text_and_not_a_pattern() {
    use std::os::unix::ffi::OsStrExt;
    let (folder, path) = (Folder::new(), |name: &[u8]| std::ffi::OsStr::from_bytes(name).to_owned());
    let names: [(&[u8], &str, &[u8]); 5] = [
        (b"{shard}.obj", "", b"out/{shard}.png"),
        (b"{shard}.obj", "--shard 1/2", b"out/{shard}-1.part"),
        (b"#{shard}.obj", "--turntable 2 --aov id", b"out/#{shard}-0001.id.exr"),
        (b"caf\xe9.obj", "--turntable 2", b"out/caf\xe9-0001.png"),
        (b"caf\xe9.obj", "--shard 1/2", b"out/caf\xe9-1.part"),
    ];
    let render = |model: &[u8], flags: &str| {
        std::fs::write(folder.path("").join(path(model)), box_obj()).unwrap();
        let mut command = folder.command();
        command.arg("render").arg(path(model)).args(QUICK.split(' ')).args(flags.split_whitespace());
        command
    };
    // macOS has only names that are UTF-8.
    for (model, flags, output) in &names[..if cfg!(target_os = "linux") { 5 } else { 3 }] {
        Outcome::of(&mut render(model, flags)).ok();
        assert!(folder.path("").join(path(output)).is_file(), "{flags}");
    }
    if cfg!(target_os = "linux") {
        Outcome::of(render(b"a.obj", "--turntable 2 -o").arg(path(b"\xe9-##.png"))).ok();
        assert!(folder.path("").join(path(b"\xe9-01.png")).is_file());
    }
}

#[test]
fn wrong_sequences_are_usage_errors() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj());
    for (flags, saying) in [
        ("--frames 0-3 -o a.png", "put #### in its name"),
        ("--turntable 4 -o a#.png --aov depth=d.exr", "d.exr"),
        ("--frames 5-2", "FIRST-LAST"),
        ("--frames 0-1000000", "limit"),
        ("--turntable 0", "--turntable"),
        ("--frames 0-1 --fps 0", "limit"),
        ("--fps 30", "--frames"),
    ] {
        folder.run("render", "box.obj", flags).exits(2, &[saying]);
    }
    folder.run("render", "box.obj", &format!("{QUICK} --frames 0-1")).exits(0, &["no animation"]);
}
