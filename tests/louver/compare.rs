//! `louver compare`.

use crate::support::Folder;

/// Ten grey pixels; in `b.ppm` one is off by 1 and one by 20.
fn pictures() -> Folder {
    let (folder, mut levels) = (Folder::new(), [100; 30]);
    folder.write("a.ppm", [b"P6\n5 2\n255\n".as_slice(), &levels].concat());
    (levels[3], levels[29]) = (101, 80);
    folder.write("b.ppm", [b"P6\n# a comment\n5 2\n255\n".as_slice(), &levels].concat());
    folder
}

#[test]
fn figures_match_a_hand_calculation() {
    let report = pictures().run("compare", "a.ppm", "b.ppm --tolerance 1 --json").exits(1, &[]).json();
    assert_eq!([&report["share_within"], &report["max_difference"]], [0.9, 20.0]);
    assert!((report["psnr_db"].as_f64().unwrap() - 10.0 * (65_025.0f64 * 30.0 / 401.0).log10()).abs() < 1e-9);
}

#[test]
fn the_exit_code_follows_the_thresholds() {
    let folder = pictures();
    for (flags, code) in [
        ("", 1),
        ("--min-share 0.8", 0),
        ("--tolerance 1 --min-share 0.9", 0),
        ("--tolerance 19", 1),
        ("--tolerance 20", 0),
    ] {
        folder.run("compare", "a.ppm", &format!("b.ppm {flags}")).exits(code, &[]);
    }
    let same = folder.run("compare", "a.ppm", "a.ppm --json").ok().json();
    assert!(same["psnr_db"].is_null() && same["unavailable"]["psnr_db"].is_string());
}

#[test]
fn the_difference_picture_marks_what_is_outside() {
    let folder = pictures();
    folder.run("compare", "a.ppm", "b.ppm --tolerance 1 --diff d.png").exits(1, &[]);
    let marks = image::open(folder.path("d.png")).unwrap().into_rgb8();
    assert_eq!([marks[(0, 0)].0[0], marks[(1, 0)].0[0], marks[(4, 1)].0[0]], [0, 48, 255]);
}

#[test]
fn a_nan_never_agrees() {
    let folder = Folder::new();
    folder.write("a.pfm", [b"Pf\n1 1\n1.0\n".as_slice(), &f32::NAN.to_be_bytes()].concat());
    folder.run("compare", "a.pfm", "a.pfm --tolerance 255").exits(1, &[]);
}

#[test]
fn unreadable_or_unlike_pictures_are_bad_input() {
    let folder = pictures();
    for (name, content, saying) in [
        ("small.ppm", b"P6\n1 1\n255\nabc".as_slice(), "5x2"),
        ("short.ppm", b"P6\n5 2\n255\nabc", ""),
        ("huge.ppm", b"P6\n90000 90000\n255\n", "limit"),
        ("huge.pfm", b"PF\n4000000000 4000000000\n-1\n", "limit"),
        ("short.pfm", b"PF\n4000 4000\n-1\n", "truncated"),
        ("noise.exr", b"not a picture", ""),
    ] {
        folder.write(name, content).run("compare", "a.ppm", name).exits(3, &[name, saying]);
    }
}
