//! What `louver post` reads, and what it refuses.

use image::{Rgba, RgbaImage};

use crate::support::{Folder, TRIANGLE_OBJ, assert_near};

#[test]
fn an_8_bit_picture_passes_through_unchanged() {
    let folder = Folder::new();
    let picture =
        RgbaImage::from_fn(256, 255, |x, y| Rgba([x, 255 - x, x * 7, y + 1].map(|level| level as u8)));
    picture.save(folder.path("a.png")).unwrap();
    folder.run("post", "a.png", "-o b.png --stats b.json").ok();
    assert!(folder.levels("b.png") == picture);
    let stats = folder.json("b.json");
    assert_eq!((&stats["size"], &stats["denoiser"]), (&serde_json::json!([256, 255]), &"none".into()));
    assert!(stats["timings"]["post_s"].as_f64().unwrap() > 0.0);
}

#[test]
fn blur_works_on_light_and_hidden_colours_stay_hidden() {
    let folder = Folder::new();
    let stripes =
        |even, odd| RgbaImage::from_fn(40, 3, move |x, _| Rgba(if x % 2 == 0 { even } else { odd }));
    stripes([255; 4], [0, 0, 0, 255]).save(folder.path("opaque.png")).unwrap();
    stripes([200, 0, 0, 254], [0, 255, 0, 0]).save(folder.path("sheer.png")).unwrap();
    assert_near(folder.post("opaque.png", "--blur 3").middle(), [0.5; 3], 1e-3);
    folder.run("post", "sheer.png", "--blur 3 -o a.png").ok();
    assert_eq!(folder.levels("a.png")[(20, 1)].0, [200, 0, 0, 127]);
}

#[test]
fn an_exrs_alpha_is_kept() {
    let folder = Folder::new();
    folder.write("a.obj", TRIANGLE_OBJ);
    let flags = "--size 40x40 --spp 4 --background transparent";
    folder.run("render", "a.obj", &format!("{flags} --aov depth -o a.exr")).ok();
    folder.run("render", "a.obj", &format!("{flags} --aov normal --blur 1 -o a.png")).ok();
    folder.run("post", "a.exr", "--blur 1 -o b.png").ok();
    let levels = folder.levels("b.png");
    assert!(levels == folder.levels("a.png"));
    assert_eq!((levels[(0, 0)][3], levels[(20, 20)][3]), (0, 255));
}

#[test]
fn values_that_are_not_finite_do_not_spread() {
    let folder = Folder::new();
    folder.write_pfm(
        "a.pfm",
        [9, 9],
        |at| if at == [4, 4] { [f32::NAN, f32::INFINITY, 3e38] } else { [0.5; 3] },
    );
    folder.run("post", "a.pfm", "-o a.png").exits(0, &["warning: a.pfm: replaced 2 values"]);
    for flags in ["--blur 2", "--bloom 1", "--denoise=builtin"] {
        assert!(
            folder.post("a.pfm", flags).pixels.as_flattened().iter().all(|value| value.is_finite()),
            "{flags}"
        );
    }
}

#[test]
fn every_stage_takes_thin_and_black_pictures() {
    let folder = Folder::new();
    for (size, grey) in [([1, 1], 0.3), ([1, 70], 0.3), ([130, 1], 0.3), ([5, 4], 0.0)] {
        folder.write_pfm("a.pfm", size, |_| [grey; 3]);
        let flags = "--denoise=builtin --blur 1000 --bloom 1 --exposure auto --histogram a.svg -o a.png";
        folder.post("a.pfm", flags).pixels.iter().for_each(|&pixel| assert_near(pixel, [grey; 3], 1e-5));
        assert!(!String::from_utf8(folder.read("a.svg")).unwrap().contains("NaN"));
    }
}

#[test]
fn bad_input_is_explained() {
    let folder = Folder::new();
    folder.write_pfm("a.pfm", [2, 2], |_| [1.0; 3]);
    folder.write("cut.pfm", "PF\n9999 9999\n-1.0\n").write("junk.png", "junk").write("junk.exr", "junk");
    for file in ["cut.pfm", "junk.png", "junk.exr", "absent.png"] {
        folder.run("post", file, "-o new/a.png").exits(3, &[file]);
    }
    assert!(!folder.path("new").exists());
    for (flags, words) in [
        ("--blur -1", "0 to 1000"),
        ("--blur nan", "0 to 1000"),
        ("--blur 1e9", "0 to 1000"),
        ("--bloom 2", "0 to 1"),
        ("--exposure bright", "`auto`"),
        ("--tone-map filmic", "agx"),
        ("--denoise=best", "builtin"),
        ("--histogram a.txt", ".svg or .json"),
        ("--threads 0", "limit"),
    ] {
        folder.run("post", "a.pfm", &format!("-o a.png {flags}")).exits(2, &[words]);
    }
    folder.run("post", "a.pfm", "").exits(2, &["--output"]);
    folder.run("post", "a.pfm", "-o a.pfm/b.png").exits(5, &["a.pfm/b.png"]);
}
