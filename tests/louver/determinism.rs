//! A pixel depends only on the scene, the settings and the seed.

use louver::Simd;

use crate::support::{Folder, in_project};

fn scenes() -> impl Iterator<Item = String> {
    let names = ["classic.toml", "louver.toml", "gems.toml", "stairs.toml", "meshes/knot.ply"];
    names.into_iter().map(|name| in_project(&format!("scenes/{name}")).to_str().unwrap().to_owned())
}

#[test]
fn threads_and_band_height_never_change_a_bit() {
    let folder = Folder::new();
    for (scene, simd) in scenes().flat_map(|scene| Simd::available().map(move |simd| (scene.clone(), simd))) {
        let render = |flags: &str| {
            folder.render(&scene, &format!("--size 101x67 --spp 4 --simd {simd} --stats stats.json {flags}"));
            (folder.read("picture.pfm"), folder.json("stats.json")["rays"].clone())
        };
        let first = render("--threads 1");
        for flags in [
            "--threads 3 --band-height 7",
            "--threads 16 --band-height 2",
            "--threads 512",
            "--threads 2 --band-height 999",
        ] {
            assert!(render(flags) == first, "{scene} on {simd} with {flags}");
        }
    }
}

#[test]
fn a_region_is_exactly_those_pixels_of_the_frame() {
    let folder = Folder::new();
    for scene in scenes() {
        let flags = "--size 101x67 --spp 7 --sampler sobol";
        let whole = folder.render(&scene, flags);
        for [x, y, width, height] in [[33, 10, 41, 29], [100, 66, 1, 1], [0, 31, 101, 1]] {
            let part = folder.render(&scene, &format!("{flags} --region {x},{y},{width},{height}"));
            let expected: Vec<_> =
                (0..width * height).map(|i| whole.at(x + i % width, y + i / width)).collect();
            assert!(part.width == width && part.pixels == expected, "{scene} at {x},{y}");
        }
    }
}

#[test]
fn instruction_sets_differ_only_by_rounding() {
    let folder = Folder::new();
    for scene in scenes() {
        let render =
            |simd: Simd| folder.render(&scene, &format!("--size 160x120 --spp 1 --bounces 2 --simd {simd}"));
        let scalar = render(Simd::Scalar);
        assert!(scalar.coverage() > 0.1);
        Simd::available()
            .for_each(|simd| assert!(render(simd).agreement(&scalar) >= 0.998, "{scene} on {simd}"));
    }
}

#[test]
fn the_seed_moves_the_samples_but_not_the_picture() {
    let (folder, scene) = (Folder::new(), scenes().last().unwrap());
    let render = |flags| folder.render(&scene, flags);
    assert!(render("--seed 1") != render("--seed 2"));
    assert!(render("--seed 1 --spp 1024").agreement(&render("--sampler grid --spp 1024")) > 0.99);
}

/// Programs that use Embree are advised to flush them, and some libraries do so when they are loaded.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_program_that_flushes_denormals_gets_the_same_pictures() {
    let folder = Folder::new();
    folder.write(
        "flush.cpp",
        "#include <cstdio>\n#include <xmmintrin.h>
        int flushing = (_mm_setcsr(_mm_getcsr() | 0x8040), std::puts(\"flushing\"));",
    );
    let mut compiler = std::process::Command::new("g++");
    compiler.current_dir(folder.path("")).args(["-shared", "-fPIC", "flush.cpp", "-o", "flush.so"]);
    assert!(compiler.status().unwrap().success());
    for (scene, simd) in scenes().flat_map(|scene| Simd::available().map(move |simd| (scene.clone(), simd))) {
        for integrator in ["whitted", "path"] {
            let flags = format!("--size 48x32 --spp 4 --simd {simd} --integrator {integrator}");
            let mut louver = folder.command();
            louver.args(["render", &scene, "-o", "flushed.pfm"]).args(flags.split(' '));
            let output = louver.env("LD_PRELOAD", folder.path("flush.so")).output().unwrap();
            assert!(output.status.success() && output.stdout == b"flushing\n");
            let flushed = crate::support::Picture::from_pfm(&folder.read("flushed.pfm"));
            assert_eq!(flushed.agreement(&folder.render(&scene, &flags)), 1.0, "{scene} {flags}");
        }
    }
}
