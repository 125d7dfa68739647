//! Third-party files, which are not part of the project. docs/architecture.md says where they go.

use std::io::Write;
use std::path::{Path, PathBuf};

use louver::{ErrorKind, Scene, Simd};

use crate::bad_input::rewrite;
use crate::path::mean;
use crate::support::{CLASSIC, Folder, Picture};

pub fn data(test: &str) -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("LOUVER_DATA") else {
        // Straight to stderr, which the test harness does not capture.
        std::io::stderr().write_all(format!("SKIPPED {test}: LOUVER_DATA is not set\n").as_bytes()).unwrap();
        return None;
    };
    Some(std::fs::canonicalize(folder).expect("LOUVER_DATA names a folder"))
}

#[test]
fn the_classic_scene_matches_its_reference_on_every_instruction_set() {
    let Some(data) = data("the classic reference") else { return };
    let (folder, reference) = (Folder::new(), data.join("../classic/reference.ppm"));
    for simd in Simd::available() {
        folder.run("render", CLASSIC, &format!("--simd {simd} -o ours.ppm")).ok();
        let flags = "ours.ppm --tolerance 1 --min-share 0.998 --json";
        let report = folder.run("compare", reference.to_str().unwrap(), flags).ok().json();
        assert!(report["psnr_db"].as_f64().unwrap() >= 49.0, "{simd}: {report}");
    }
}

/// The files that have something which is not rendered, and a word of their one warning.
const WARNED: [(&str, &str); 1] = [("water-caustic", "sppm")];

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn every_listed_file_renders_with_its_triangle_count() {
    let Some(data) = data("the third-party files") else { return };
    let (folder, list) = (Folder::new(), std::fs::read_to_string(data.join("README.md")).unwrap());
    let rows: Vec<_> = list.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | ")).collect();
    assert!(rows.len() >= 101, "{}", rows.len());
    for (name, cells) in rows {
        let (path, listed) = (data.join(name), cells.split('|').next().unwrap().trim().replace(',', ""));
        if name.starts_with("env/") {
            let picture =
                folder.render_text("sky.toml", format!("world.environment = {path:?}"), "--spp 1 --fov 170");
            assert!(picture.coverage() > 0.9 && mean(&picture)[1] > 0.01, "{name}");
            continue;
        }
        let picture = folder.render(text(&path), "--integrator path --size 32x32 --spp 4 --stats stats.json");
        assert!(picture.coverage() > 0.02, "{name}");
        let stats = folder.json("stats.json");
        let expected = match name {
            "nff/balls.nff" => 2,
            "nff/tetra.nff" => 4096,
            _ => listed.parse().unwrap(),
        };
        assert_eq!(stats["scene"]["triangles"], expected, "{name}");
        assert!(name != "nff/balls.nff" || stats["scene"]["spheres"] == 7381);
        let warnings = stats["warnings"].as_array().unwrap();
        match WARNED.iter().find(|(file, _)| name.contains(file)) {
            Some((_, word)) => {
                assert!(warnings.len() == 1 && warnings[0].as_str().unwrap().contains(word), "{name}")
            }
            None => assert_eq!(warnings.is_empty(), !cells.contains("missing on purpose"), "{name}"),
        }
    }
}

#[test]
fn a_compressed_model_gives_the_picture_of_its_plain_twin() {
    let Some(data) = data("the compressed models") else { return };
    let render = |name: &str| {
        Folder::new().render(text(&data.join("gltf").join(name)), "--integrator path --size 32x32 --spp 16")
    };
    let plain = render("Box.glb");
    for twin in ["Box/Box.gltf", "Box-Embedded.gltf", "Box-Draco/Box.gltf", "BoxMeshopt.glb"] {
        let agreement = render(twin).agreement(&plain);
        assert!(agreement > 0.98, "{twin}: {agreement}");
    }
}

#[test]
fn garbled_compressed_data_loads_or_fails_but_never_panics() {
    let Some(data) = data("the garbled compressed models") else { return };
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(3));
    let mut noticed = 0;
    for (model, packed, runs) in [
        ("RiggedFigure-Draco/RiggedFigure.gltf", "RiggedFigure-Draco/RiggedFigure0.bin", 1000),
        ("BoxMeshopt.glb", "BoxMeshopt.glb", 1000),
        ("CesiumBalloonKTX2.glb", "CesiumBalloonKTX2.glb", 100),
    ] {
        let read = |name| std::fs::read(data.join("gltf").join(name)).unwrap();
        let (path, original) = (folder.write(model, read(model)).path(model), read(packed));
        let after = |mark: &[u8]| original.windows(mark.len()).position(|window| window == mark);
        let start = after(b"\xabKTX").or(after(b"DRACO")).or(after(b"BIN\0")).unwrap();
        for _ in 0..runs {
            let mut bytes = original.clone();
            // Headers and tables come first, and have the most to break.
            let reach = (bytes.len() - start).min(1 << random.u32(6..14));
            (0..random.u8(1..4)).for_each(|_| bytes[start + random.usize(..reach)] = random.u8(..));
            rewrite(&folder, packed, bytes);
            noticed += match Scene::load(&path) {
                Ok(scene) => scene.warnings().len(),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Input);
                    1
                }
            };
        }
    }
    assert!(noticed > 500, "{noticed}");
}

const GRID: usize = 16;

/// The mean colour of each block of a grid over the picture.
fn blocks(picture: &Picture) -> Picture {
    let (width, height) = (picture.width, picture.pixels.len() / picture.width);
    let mut members = vec![Vec::new(); GRID * GRID];
    for (i, &pixel) in picture.pixels.iter().enumerate() {
        members
            [(2 * (i / width) + 1) * GRID / (2 * height) * GRID + (2 * (i % width) + 1) * GRID / (2 * width)]
            .push(pixel);
    }
    Picture {
        width: GRID,
        pixels: members.into_iter().map(|pixels| mean(&Picture { width: 1, pixels })).collect(),
    }
}

fn median_error(picture: &Picture, reference: &Picture) -> f32 {
    let error = |(ours, theirs): (&[f32; 3], &[f32; 3])| {
        (ours.iter().sum::<f32>() / theirs.iter().sum::<f32>().max(1e-6) - 1.0).abs()
    };
    let mut errors: Vec<_> = picture.pixels.iter().zip(&reference.pixels).map(error).collect();
    errors.sort_by(f32::total_cmp);
    errors[errors.len() / 2]
}

fn read_exr(path: &Path) -> Picture {
    let image = exr::prelude::read_first_rgba_layer_from_file(
        path,
        |size, _| Picture { width: size.0, pixels: vec![[0.0; 3]; size.area()] },
        |picture, at, (r, g, b, _): (f32, f32, f32, f32)| {
            picture.pixels[at.1 * picture.width + at.0] = [r, g, b]
        },
    );
    image.unwrap().layer_data.channel_data.pixels
}

/// With `--nocapture`, it prints the table of docs/formats.md.
#[test]
fn pbrt_scenes_match_their_tungsten_references() {
    let Some(data) = data("the Tungsten references") else { return };
    // Three of the pbrt files differ from the scenes that Tungsten rendered, so each is put right first.
    let as_it_is = [("", "", 1.0)];
    let (conductor, black) = (r#"[ "conductor" ]"#, r#"[ "diffuse" ] "rgb reflectance" [ 0 0 0 ]"#);
    let (coat, clear_coat) = (r#"[ "coateddiffuse" ]"#, r#"[ "coateddiffuse" ] "float thickness" 0"#);
    for (name, flags, versions, tolerance) in [
        ("cornell-box", "--size 128x128 --spp 128", &as_it_is[..], 0.015),
        // Its reference holds direct light only, which is linear in the brightness of the plates. Theirs was 0.3.
        ("veach-mis", "--size 256x144 --spp 32 --bounces 1", &[("", "", 0.3), (conductor, black, 0.7)], 0.01),
        ("coffee", "--size 128x160 --spp 32", &[(coat, clear_coat, 1.0)], 0.04),
        ("water-caustic", "--size 128x128 --spp 64", &as_it_is, 0.08),
        // Tungsten's limit of 6 counts the way to the camera, and the front of the fog.
        ("volumetric-caustic", "--size 128x128 --spp 32 --bounces 4", &as_it_is, 0.08),
        ("staircase2", "--size 128x128 --spp 32", &as_it_is, 0.04),
        ("dining-room", "--size 256x144 --spp 32 --bounces 65", &[("Rotate -7 0 0 1", "", 1.0)], 0.045),
    ] {
        let (source, folder) = (data.join("pbrt").join(name).canonicalize().unwrap(), Folder::new());
        let original = std::fs::read_to_string(source.join("scene-v4.pbrt")).unwrap();
        let render = |&(from, to, weight): &(&str, &str, f32)| {
            assert!(original.contains(from));
            let moved = |text: String, kind| {
                text.replace(&format!("\"{kind}/"), &format!("\"{}/{kind}/", source.display()))
            };
            let scene = ["models", "textures"].into_iter().fold(original.replace(from, to), moved);
            let flags = format!("--integrator path {flags} --filter box --allow-path {}", source.display());
            let mut picture = blocks(&folder.render_text("scene.pbrt", scene, &flags));
            picture.pixels.as_flattened_mut().iter_mut().for_each(|value| *value *= weight);
            picture
        };
        let add = |mut sum: Picture, other: Picture| {
            sum.pixels
                .as_flattened_mut()
                .iter_mut()
                .zip(other.pixels.as_flattened())
                .for_each(|(sum, value)| *sum += value);
            sum
        };
        let ours = versions.iter().map(render).reduce(add).unwrap();
        let reference = blocks(&read_exr(&source.join("TungstenRender.exr")));
        let (error, ratios) =
            (median_error(&ours, &reference), [0, 1, 2].map(|i| mean(&ours)[i] / mean(&reference)[i]));
        println!("| {name} | `{flags}` | {ratios:.3?} | {:.1}% |", 100.0 * error);
        assert!(error <= tolerance && error < median_error(&ours.mirrored(), &reference), "{name}: {error}");
        assert!(
            name != "cornell-box" || ratios.iter().all(|ratio| (ratio - 1.0).abs() <= 0.01),
            "{ratios:?}"
        );
    }
}
