//! Sequences in one file, and contact sheets.

use std::io::Cursor;
use std::os::unix::fs::PermissionsExt;

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::{AnimationDecoder, Frame, RgbaImage};

use super::*;
use crate::support::{box_obj, in_project};

const TURN: &str = "--size 33x25 --spp 2 --turntable 4 --background white";

fn frames(folder: &Folder, name: &str) -> Vec<Frame> {
    let bytes = Cursor::new(folder.read(name));
    let frames = match name.ends_with("gif") {
        true => GifDecoder::new(bytes).unwrap().into_frames(),
        false => PngDecoder::new(bytes).unwrap().apng().unwrap().into_frames(),
    };
    frames.collect_frames().unwrap()
}

fn still(folder: &Folder, name: &str) -> RgbaImage {
    image::open(folder.path(name)).unwrap().into_rgba8()
}

#[test]
fn a_movie_has_the_frames_of_its_sequence() {
    let folder = Folder::new();
    let flags = format!(
        "{TURN} --fps 12.5 -o f/#.png -o f/#.webp -o a.apng -o a.gif --contact-sheet sheet.png --skip-existing"
    );
    assert!(
        !folder.write("box.obj", box_obj()).run("render", "box.obj", &flags).ok().stderr.contains("warning")
    );
    let (exact, paletted, sheet) =
        (frames(&folder, "a.apng"), frames(&folder, "a.gif"), still(&folder, "sheet.png"));
    assert_eq!((exact.len(), paletted.len()), (4, 4));
    for (index, (exact, paletted)) in (0..).zip(exact.iter().zip(&paletted)) {
        let expected = still(&folder, &format!("f/{index}.png"));
        assert!(*exact.buffer() == expected && still(&folder, &format!("f/{index}.webp")) == expected);
        assert!(
            [exact, paletted].iter().all(|frame| Duration::from(frame.delay()) == Duration::from_millis(80))
        );
        let errors = paletted.buffer().iter().zip(expected.iter()).map(|(a, b)| a.abs_diff(*b));
        assert!(errors.max().unwrap() < 12 && paletted.buffer().get_pixel(0, 0).0 == [255; 4]);
        let thumbnail = image::imageops::crop_imm(&sheet, 4 + 37 * (index % 2), 4 + 36 * (index / 2), 33, 25);
        assert!(thumbnail.to_image() == expected);
    }
    // The frames that are there are read back.
    let before = folder.read("a.apng");
    ["a.apng", "f/2.png"].iter().for_each(|name| std::fs::remove_file(folder.path(name)).unwrap());
    folder.run("render", "box.obj", &flags).exits(0, &["1 frame in"]);
    assert!(folder.read("a.apng") == before);
    folder
        .run("render", "box.obj", &format!("{TURN} -o a.gif --shard 0/2"))
        .exits(2, &["a shard has only some frames"]);
}

#[test]
fn a_movie_alone_plays_the_animation_or_the_camera_path() {
    let folder = Folder::new();
    folder
        .run("render", in_project("scenes/hop.gltf").to_str().unwrap(), "--size 16 --spp 1 --fps 5 -o a.apng")
        .ok();
    assert_eq!(frames(&folder, "a.apng").len(), 5);
    let camera = |z| {
        format!(r#"{{"camera_to_world": [1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, {z}, 0, 0, 0, 1], "fov": 50}}"#)
    };
    let path = format!(
        r#"{{"render_width": 20, "render_height": 10, "fps": 2, "camera_path": [{}]}}"#,
        [8, 12, 20].map(camera).join(",")
    );
    folder.write("box.obj", box_obj()).write("path.json", path);
    folder.run("render", "box.obj", "--camera path.json --spp 1 -o a.apng").ok();
    folder.run("render", "box.obj", "--camera path.json --spp 1 --view 2 -o a.png").ok();
    let all = frames(&folder, "a.apng");
    assert!(
        all.len() == 3 && *all[2].buffer() == still(&folder, "a.png") && all[0].buffer() != all[2].buffer()
    );
    assert_eq!(Duration::from(all[0].delay()), Duration::from_millis(500));
}

#[test]
fn an_mp4_goes_through_ffmpeg_or_fails_before_any_work() {
    let folder = Folder::new();
    let run = |script: &str| {
        if !script.is_empty() {
            folder.write(
                "bin/ffmpeg",
                format!("#!/bin/sh\nPATH=/usr/bin:/bin\n[ $1 = -version ] && exit\n{script}"),
            );
            std::fs::set_permissions(folder.path("bin/ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let flags = format!("render box.obj {TURN} -o f/#.png --output=-a.mp4");
        Outcome::of(folder.command().env("PATH", folder.path("bin")).args(flags.split(' ')))
    };
    folder.write("box.obj", box_obj());
    run("").exits(4, &["-a.mp4: an MP4 needs ffmpeg"]);
    assert!(!folder.path("f").exists());
    run("echo no such encoder >&2; exit 1").exits(5, &["-a.mp4", "no such encoder"]);
    assert!(!folder.path("-a.mp4").exists());
    run("echo \"$@\" >arguments; for last; do :; done; cat >\"$last\"").ok();
    assert!(String::from_utf8(folder.read("arguments")).unwrap().contains("-s 34x26 -r 24"));
    let (raw, last) = (folder.read("-a.mp4"), still(&folder, "f/3.png"));
    assert_eq!(raw.len(), 4 * 34 * 26 * 3);
    assert_eq!(raw[3 * (3 * 34 * 26 + 12 * 34 + 16)..][..3], last.get_pixel(16, 12).0[..3]);
    assert_eq!(folder.names_in(""), ["-a.mp4", "arguments", "bin", "box.obj", "f"]);
}

#[test]
fn the_contact_sheet_of_a_batch_has_a_row_for_each_model_that_is_there() {
    let folder = Folder::new();
    folder.write("models/a.obj", box_obj()).write("models/b.obj", "broken").write("models/c.obj", box_obj());
    for _ in 0..2 {
        let flags = "--out-dir set --views 3 --size 20 --spp 1 --skip-existing --contact-sheet sheet.png";
        folder.run("batch", "models", flags).exits(6, &["b.obj"]);
        let sheet = still(&folder, "sheet.png");
        assert_eq!(sheet.dimensions(), (4 + 3 * 24, 4 + 2 * 31));
        assert!(
            image::imageops::crop_imm(&sheet, 4 + 2 * 24, 4 + 31, 20, 20).to_image()
                == still(&folder, "set/c.obj/0002.png")
        );
        std::fs::remove_file(folder.path("sheet.png")).unwrap();
    }
}
