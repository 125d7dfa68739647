//! `louver render`: its flags, outputs, reports and exit codes.

use serde_json::json;

use crate::support::{CLASSIC, Folder, Picture, TRIANGLE_OBJ, assert_near};

/// A flat colour, brighter than white in one channel.
const FLAT: &str = "output.tone_map = 'none'\nworld.environment = [0.216, 0.5, 4]\nshapes = []";

#[test]
fn eight_bit_formats_are_srgb_and_float_formats_linear() {
    let folder = Folder::new();
    folder
        .write("flat.toml", FLAT)
        .run("render", "flat.toml", "--size 16x8 -o a.png -o a.JPG -o a.ppm -o a.pfm -o a.exr")
        .ok();
    for name in ["a.png", "a.JPG", "a.ppm"] {
        let picture = image::open(folder.path(name)).unwrap().into_rgb8();
        assert_eq!(picture.dimensions(), (16, 8));
        assert_near(
            picture[(3, 3)].0.map(f32::from),
            [128.0, 188.0, 255.0],
            if name == "a.JPG" { 2.0 } else { 0.0 },
        );
    }
    assert!(folder.read("a.ppm").starts_with(b"P6\n16 8\n255\n"));
    assert_near(Picture::from_pfm(&folder.read("a.pfm")).middle(), [0.216, 0.5, 4.0], 1e-6);
    folder.run("compare", "a.exr", "a.pfm").ok();

    folder.run("render", "flat.toml", "--size 16x8 --exposure -3 -o b.png -o b.pfm").ok();
    assert_eq!(image::open(folder.path("b.png")).unwrap().into_rgb8()[(0, 0)].0[2], 188);
    assert_eq!(folder.read("b.pfm"), folder.read("a.pfm"));
}

#[test]
fn every_format_is_the_same_way_up() {
    let folder = Folder::new();
    folder
        .write("t.obj", TRIANGLE_OBJ)
        .run("render", "t.obj", "--size 40x30 --tone-map none -o a.png -o a.ppm -o a.pfm -o a.exr")
        .ok();
    ["a.ppm", "a.pfm", "a.exr"].into_iter().for_each(|other| _ = folder.run("compare", "a.png", other).ok());
}

#[test]
fn the_default_output_is_named_after_the_scene() {
    let folder = Folder::new();
    let outcome = folder.write("my part.v2.obj", TRIANGLE_OBJ).run("render", "my part.v2.obj", "");
    let outcome = outcome.exits(0, &["framed automatically", "studio lights", "Mrays/s", "render "]);
    assert_eq!(image::image_dimensions(folder.path("out/my part.v2.png")).unwrap(), (512, 512));
    assert!(outcome.stdout.is_empty() && !outcome.stderr.contains(['\r', '\x1b']));
}

#[test]
fn stats_hold_what_scripts_rely_on() {
    let folder = Folder::new();
    let scene = "camera = { position = [0, 0, 5], look_at = [0, 0, 0], height = 2 }
        lights = [{ type = 'point', position = [0, 0, 3] }, { type = 'point', position = [1, 0, 3] }]
        materials.m = { type = 'phong', diffuse = 1, reflect = 0.5 }
        shapes = [{ type = 'rectangle', corner = [0, -2, 0], edges = [[4, 0, 0], [0, 4, 0]], material = 'm' }]";
    folder.render_text(
        "s.toml",
        scene,
        "--size 10x6 --spp 4 --sampler grid --threads 3 --simd scalar --stats deep/stats.json",
    );
    let stats = folder.json("deep/stats.json");
    // The rectangle covers the right half, and each hit sends one mirror ray and two shadow rays.
    assert_eq!(
        stats["rays"],
        json!({ "camera": 240, "bounce": 120, "shadow": 240, "photon": 0, "training": 0, "total": 600 })
    );
    let expected = json!({ "schema": 1, "device": "cpu", "simd": "scalar", "threads": 3, "size": [10, 6], "spp": 4, "warnings": [] });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&stats[key], value, "{key}"));
    assert_eq!(stats["scene"], folder.run("info", "s.toml", "--json").json()["scene"]);
    assert_eq!(["triangles", "spheres", "instances", "lights"].map(|key| &stats["scene"][key]), [0, 0, 0, 2]);
    assert!(stats["peak_rss_bytes"].as_u64().unwrap() > 1 << 20);
    for key in ["load_s", "build_s", "render_s", "post_s", "write_s", "total_s", "cpu_s"] {
        assert!(stats["timings"][key].as_f64().unwrap() > 0.0, "{key}");
    }
    for key in ["upload_s", "download_s"] {
        assert!(stats["timings"].get(key).unwrap().is_null() && stats["unavailable"][key].is_string());
    }
}

#[test]
fn flags_come_before_the_file() {
    let (folder, classic) = (Folder::new(), std::fs::read_to_string(CLASSIC).unwrap());
    for (flag, from, to) in [
        ("--eye -5,40,30", "position = [40, 40, 40]", "position = [-5, 40, 30]"),
        ("--look-at -1,2,3", "look_at = [0, 0, 0]", "look_at = [-1, 2, 3]"),
        ("--up -1,0,1", "up = [0, 0, 1]", "up = [-1, 0, 1]"),
        ("--fov 20", "fov = 38.61502", "fov = 20"),
        ("--ortho 30", "fov = 38.61502", "height = 30"),
        ("--bounces 0", "bounces = 2", "bounces = 0"),
        ("--spp 9", "spp = 4", "spp = 9"),
        ("--background 1,0,0", "[0.0, 0.1, 0.1]", "[1, 0, 0]"),
    ] {
        let flagged = folder.render(CLASSIC, flag);
        assert!(flagged == folder.render_text("edited.toml", classic.replace(from, to), ""), "{flag}");
        assert!(flagged != folder.render(CLASSIC, ""), "{flag}");
    }
    folder.run("render", CLASSIC, "--size 8x8 --spp 8").exits(0, &["warning", "Sobol"]);
}

#[test]
fn info_gives_the_flags_that_reproduce_its_framing() {
    let folder = Folder::new();
    let table = folder.write("t.obj", TRIANGLE_OBJ).run("info", "t.obj", "").ok().stdout;
    let flags = table.lines().find_map(|line| line.strip_prefix("camera")).unwrap();
    assert!(folder.render("t.obj", flags).agreement(&folder.render("t.obj", "")) >= 0.998);
}

#[test]
fn wrong_flags_are_usage_errors() {
    let folder = Folder::new();
    for (flags, saying) in [
        ("--region 500,0,13,10", "outside the 512x512 frame"),
        ("--region 4294967295,0,2,2", "outside"),
        ("--region 0,0,0,5", "empty"),
        ("--size 0x10", "limit"),
        ("--size 70000x10", "limit"),
        ("--size 60000x60000", "limit"),
        ("--size 512x", "WIDTHxHEIGHT"),
        ("--threads 0", "limit"),
        ("--threads 100000", "limit of 1 to 4096"),
        ("--band-height 0", "at least one row"),
        ("--spp 0", "limit"),
        ("--spp 5 --sampler grid", "square"),
        ("--bounces 1000", "limit"),
        ("--fov 180", "field of view"),
        ("--ortho 0", "height"),
        ("--eye 0,0,0", "own position"),
        ("--eye nan,0,0", "limit"),
        ("--up 0,0,0", "up vector"),
        ("--background inf,0,0", "limit"),
        ("-o a.bmp", ".png"),
    ] {
        folder.run("render", CLASSIC, flags).exits(2, &[saying]);
    }
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_missing_instruction_set_is_a_device_error() {
    let missing = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    Folder::new().run("render", CLASSIC, &format!("--simd {missing}")).exits(4, &[missing, "it has scalar"]);
}

#[test]
fn output_folders_are_made_or_refused_before_tracing() {
    let folder = Folder::new();
    folder.run("render", CLASSIC, "--size 8x8 -o a/b/c.png").ok();
    assert_eq!(folder.path("a/b").read_dir().unwrap().count(), 1);
    // Tracing this would take hours. A file in the way stops root too, as a read-only folder would not.
    let endless = "--size 8000x8000 --spp 65536";
    folder.write("file", "").write("folder.png/x", "");
    for flags in ["-o file/a.png", "-o folder.png", "-o a/b/c.png --stats file/stats.json"] {
        folder.run("render", CLASSIC, &format!("{endless} {flags}")).exits(5, &["cannot write"]);
    }
}

#[cfg(unix)]
#[test]
fn outputs_follow_the_umask_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    folder.write("plain", "").write("real.png", "");
    symlink("real.png", folder.path("link.png")).unwrap();
    let outcome = folder.run("render", CLASSIC, "--size 8x8 -o link.png --stats /dev/stdout").ok();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode();
    assert_eq!(mode("real.png"), mode("plain"));
    assert!(folder.path("link.png").is_symlink() && folder.read("real.png").starts_with(b"\x89PNG"));
    assert_eq!(outcome.json()["schema"], 1);
}

#[test]
fn a_log_gets_whole_lines_of_progress() {
    use std::io::{BufRead, BufReader};
    let folder = Folder::new();
    let arguments = ["render", CLASSIC, "--size", "64x60000", "--spp", "4096", "--threads", "1"];
    let mut child = folder.command().args(arguments).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stderr.take().unwrap()).read_line(&mut line).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(
        line.starts_with("Progress: ") && line.ends_with(" left)\n") && !line.contains(['\r', '\x1b']),
        "{line:?}"
    );
}
