//! `louver profile`.

use louver::Simd;
use serde_json::{Value, json};

use crate::support::{CLASSIC, Folder, HOSTILE_NAMES, Picture, in_project, svg_text};

/// Eight by four rays, one unit apart, down the Z axis: a single batch.
const TINY: &str = "
render = { integrator = 'whitted', size = [8, 4], spp = 1, sampler = 'grid' }
camera = { position = [0, 0, 9], look_at = [0, 0, 0], height = 4 }
";

fn counts(folder: &Folder, scene: &str, flags: &str) -> Value {
    folder.run("profile", scene, &format!("--samples 1 --stats stats.json --heatmap heat.pfm {flags}")).ok();
    folder.json("stats.json")["profile"].clone()
}

fn width(simd: Simd) -> u64 {
    match simd {
        Simd::Scalar => 1,
        Simd::Avx2 => 8,
        Simd::Avx512 => 16,
        _ => 4,
    }
}

#[test]
fn counts_of_analytic_shapes_match_a_hand_calculation() {
    let folder = Folder::new();
    // A mirror covers the right 16 rays. A matte ball in front of it takes 4 of them.
    // Of the 16 that miss, only the 4 next to the mirror's edge are traced at all.
    let scene = "lights = [{ type = 'directional', direction = [0, 0, -1] }]
        materials = { ball = { type = 'phong', diffuse = 1 }, mirror = { type = 'phong', diffuse = 1, reflect = 0.5 } }
        shapes = [{ type = 'sphere', center = [2, 0, 2], radius = 0.9, material = 'ball' },
                  { type = 'rectangle', corner = [0, -3, 0], edges = [[5, 0, 0], [0, 6, 0]], material = 'mirror' }]";
    folder.write("s.toml", format!("{TINY}{scene}"));
    for simd in Simd::available() {
        let counts = counts(&folder, "s.toml", &format!("--simd {simd} --band-height 4"));
        let rays = |camera, mirror, shadow| json!({ "camera": camera, "mirror": mirror, "refracted": 0, "scattered": 0, "shadow": shadow });
        assert_eq!(counts["rays_by_depth"], json!([rays(32, 0, 16), rays(0, 12, 0)]));
        // Mirror rays leave the rectangle's plane, so it is culled for their batch.
        assert_eq!(counts["batch_culling"], json!({ "tests": 6, "culled": 1 }));
        assert_eq!(counts["primitives"]["sphere"], json!({ "tests": 20 + 16 + 12, "hits": 4 }));
        // Shadow rays are tested against it only in the packets that touch the ball.
        let near_ball = match width(simd) {
            1 => 4,
            16 => 12,
            _ => 8,
        };
        assert_eq!(counts["primitives"]["rectangle"], json!({ "tests": 20 + near_ball, "hits": 12 }));
        assert_eq!([&counts["node_visits"], &counts["shaded_points"], &counts["shading_calls"]], [0, 16, 16]);
        assert_eq!(
            counts["materials"],
            json!([{ "name": "mirror", "points": 12 }, { "name": "ball", "points": 4 }])
        );
        let lanes = 20u64.next_multiple_of(width(simd));
        let camera_rays =
            json!({ "calls": lanes / width(simd), "lanes": lanes, "useful": 20, "use": 20.0 / lanes as f64 });
        assert_eq!(counts["stages"]["camera_rays"], camera_rays, "{simd}");

        // A traced miss costs its share of three steps: making the ray and two tests.
        let heat = Picture::from_pfm(&folder.read("heat.pfm"));
        assert_eq!([heat.at(0, 0)[0], heat.at(3, 0)[0]], [0.0, 3.0 / width(simd) as f32]);
        let calls: f64 = counts["stages"]
            .as_object()
            .unwrap()
            .values()
            .map(|stage| stage["calls"].as_f64().unwrap())
            .sum();
        assert!((heat.pixels.iter().map(|pixel| f64::from(pixel[0])).sum::<f64>() - calls).abs() < 1e-3);
        assert!(
            heat.at(4, 0)[0] > heat.at(5, 1)[0] && heat.at(5, 1)[0] > heat.at(3, 0)[0],
            "mirror, ball, miss"
        );
    }
}

#[test]
fn counts_of_a_mesh_match_a_hand_calculation() {
    let folder = Folder::new();
    // Two triangles in one leaf. Their box takes all 32 rays, and each takes 16.
    folder.write("m.obj", "v 0 -9 0\nv 0 9 0\nv 9 0 0\nv -9 0 0\nf 1 2 3\nf 1 2 4\n");
    folder.write(
        "s.toml",
        format!("{TINY}world.environment = 0\nshapes = [{{ type = 'mesh', file = 'm.obj' }}]"),
    );
    for simd in Simd::available() {
        let counts = counts(&folder, "s.toml", &format!("--simd {simd} --band-height 4"));
        assert_eq!(counts["primitives"]["triangle"], json!({ "tests": 64, "hits": 32 }), "{simd}");
        let (stage, packet) =
            if simd == Simd::Scalar { ("lone_nodes", 1) } else { ("packet_nodes", 16.min(2 * width(simd))) };
        assert_eq!(counts["node_visits"], 32 / packet, "{simd}");
        assert_eq!(counts["stages"][stage]["use"], 1.0 / 8.0, "the root has one child");
    }
}

#[test]
fn counts_of_paths_match_a_hand_calculation() {
    let folder = Folder::new();
    // Inside a white ball no path escapes or is cut short, and every vertex but the last sees the light.
    let scene = "render = { size = [8, 4], spp = 2, bounces = 2 }
        camera = { position = [0, 0, 0.5], look_at = [0, 0, 0] }
        lights = [{ type = 'point', position = [0, 0, 0] }]
        materials = { white = { type = 'pbr', specular = 0 } }
        shapes = [{ type = 'sphere', center = [0, 0, 0], radius = 1, material = 'white' }]";
    let counts = counts(folder.write("s.toml", scene), "s.toml", "");
    let rays = |camera, scattered, shadow| json!({ "camera": camera, "mirror": 0, "refracted": 0, "scattered": scattered, "shadow": shadow });
    assert_eq!(counts["rays_by_depth"], json!([rays(64, 0, 64), rays(0, 64, 64), rays(0, 64, 0)]));
    assert_eq!(
        folder.json("stats.json")["rays"],
        json!({ "camera": 64, "bounce": 128, "shadow": 128, "photon": 0, "training": 0, "total": 320 })
    );
    assert_eq!(counts["materials"], json!([{ "name": "white", "points": 192 }]));
    assert_eq!(counts["shading_calls"], 128);
    let calls: f64 =
        counts["stages"].as_object().unwrap().values().map(|stage| stage["calls"].as_f64().unwrap()).sum();
    let heat = Picture::from_pfm(&folder.read("heat.pfm"));
    assert!((heat.pixels.iter().map(|pixel| f64::from(pixel[0])).sum::<f64>() - calls).abs() < 1e-2);
}

#[test]
fn the_counting_kernels_trace_the_rays_of_the_plain_ones() {
    let (folder, scene) = (Folder::new(), in_project("scenes/gems.toml"));
    let count = |threads: u32| {
        counts(
            &folder,
            scene.to_str().unwrap(),
            &format!("--size 60x60 --spp 2 --band-height 4 --threads {threads}"),
        )
    };
    let (one, three, plain) = (count(1), count(3), folder.json("stats.json")["rays"].clone());
    let total = |kind: &str| {
        one["rays_by_depth"]
            .as_array()
            .unwrap()
            .iter()
            .map(|depth| depth[kind].as_u64().unwrap())
            .sum::<u64>()
    };
    assert_eq!(
        [&plain["camera"], &plain["bounce"], &plain["shadow"]],
        [total("camera"), total("mirror") + total("refracted"), total("shadow")]
    );
    ["rays_by_depth", "primitives", "stages", "materials"]
        .iter()
        .for_each(|key| assert_eq!(one[key], three[key], "{key}"));
}

#[test]
fn the_classic_profile_names_our_functions_in_every_format() {
    let folder = Folder::new();
    let flags = "-o a.svg -o a.folded -o a.pb -o a.html --heatmap heat.png --trace trace.json --threads 2 --band-height 32";
    let text = folder.run("profile", CLASSIC, flags).ok().stdout;
    let folded = String::from_utf8(folder.read("a.folded")).unwrap();
    let samples: u64 =
        folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum();
    assert!(samples >= 1000 && folded.lines().all(|line| line.starts_with("louver;")));
    assert!(!["rayon", "core::", "std::", "fearless"].iter().any(|plumbing| folded.contains(plumbing)));
    let (svg, html) = (svg_text(&folder.read("a.svg")), String::from_utf8(folder.read("a.html")).unwrap());
    let protobuf = String::from_utf8_lossy(&folder.read("a.pb")).into_owned();
    for name in
        ["Vector::dot", "Sphere::intersect", "Rectangle::intersect", "Whitted::shade", "Shadows::phong"]
    {
        assert!([&folded, &svg, &html, &protobuf].iter().all(|report| report.contains(name)), "{name}");
    }
    // If pprof merged addresses, each compiled function would leave only a stack or two.
    assert!(folded.lines().count() > 80, "{folded}");
    for heading in [
        "Flat profile",
        "Callers and callees",
        "Hottest source lines",
        "kernel/src/",
        "SIMD lanes doing useful work",
    ] {
        assert!(text.contains(heading) && html.contains(heading), "{heading}");
    }
    assert!(
        html.matches("src=\"data:image/png").count() == 2
            && !html.contains("://")
            && html.contains("Timeline")
    );
    assert_eq!(image::image_dimensions(folder.path("heat.png")).unwrap(), (512, 512));

    let trace = folder.json("trace.json");
    let bands: Vec<_> =
        trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X").collect();
    assert_eq!(
        bands.iter().map(|band| band["args"]["first_row"].as_u64().unwrap()).collect::<Vec<_>>(),
        Vec::from_iter((0..512).step_by(32))
    );
    let mut free_from = [0.0; 2];
    for band in bands {
        let (thread, start) = (band["tid"].as_u64().unwrap() as usize - 1, band["ts"].as_f64().unwrap());
        assert!(start >= free_from[thread] - 1e-3, "a thread runs one band at a time");
        free_from[thread] = start + band["dur"].as_f64().unwrap();
    }
}

#[test]
fn names_stay_text() {
    let (folder, classic) = (Folder::new(), std::fs::read_to_string(CLASSIC).unwrap());
    for name in HOSTILE_NAMES {
        let (file, key) = (format!("{name}.toml"), json!(format!("{name}\u{1b}[2J")).to_string());
        folder.write(&file, classic.replace("jade = ", &format!("{key} = ")).replace("\"jade\"", &key));
        let text = folder
            .run("profile", &file, "--samples 1 --size 32x32 -o a.svg -o a.html --trace a.json")
            .ok()
            .stdout;
        assert!(text.matches(name).count() == 2 && !text.contains('\x1b'));
        assert!(svg_text(&folder.read("a.svg")).contains(&file));
        assert_eq!(folder.json("a.json")["traceEvents"][0]["args"]["name"], format!("louver: {file}"));
        // In the title, the heading and the table of materials.
        let html = String::from_utf8(folder.read("a.html")).unwrap();
        assert_eq!(html_escape::decode_html_entities(&html).matches(name).count(), 3);
        assert!(html.matches("<script").count() == 1 && !html.contains("<!--"));
    }
}

#[test]
fn profiles_end_cleanly_again_and_again() {
    let folder = Folder::new();
    for threads in [1, 2, 7, 64].repeat(5) {
        folder
            .run("profile", CLASSIC, &format!("--size 96x96 --samples 10 --threads {threads}"))
            .exits(0, &["out/classic.svg"]);
    }
}

#[test]
fn mistakes_are_refused_before_any_sampling() {
    let folder = Folder::new();
    folder.write("file", "");
    for (flags, code) in
        [("-o a.txt", 2), ("--heatmap a.svg", 2), ("--samples 0", 2), ("--trace file/a.json", 5)]
    {
        folder.run("profile", CLASSIC, &format!("--size 8000x8000 --spp 65536 {flags}")).exits(code, &[]);
    }
}
