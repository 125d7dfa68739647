//! The kernels against the CPU's.

use std::fmt::Write;

use fastrand::Rng;
use glam::DVec3;
use louver::Simd;
use serde_json::json;

use super::standin::{data, other_ways};
use crate::support::{CLASSIC, Folder, Picture, ball_obj, box_obj, in_project, tube_obj};

/// Renders on the CPU, and on the stand-in in each of its ways.
#[track_caller]
fn assert_parity(folder: &Folder, scene: &str, flags: &str) -> Picture {
    let flags = format!("--integrator whitted {flags}");
    let cpu = folder.render(scene, &format!("--stats cpu.json {flags}"));
    let gpu = folder.render_on_standin("", scene, &flags);
    for settings in other_ways(gpu.pixels.len()) {
        assert!(gpu == folder.render_on_standin(settings, scene, &flags), "{scene} differs with {settings}");
    }
    assert!(cpu.coverage() > 0.03, "{scene} is blank");
    let share = gpu.agreement(&cpu);
    assert!(share >= 0.998, "{scene} {flags}: {share}");

    // Where the CPU fuses as the GPU does, they differ only in the rare hits that the CPU moves to a box.
    if [Simd::Avx2, Simd::Avx512, Simd::Neon].contains(&Simd::best()) {
        let same = gpu.pixels.iter().zip(&cpu.pixels).filter(|(gpu, cpu)| gpu == cpu).count();
        assert!(
            same as f64 >= 0.998 * cpu.pixels.len() as f64,
            "{scene} {flags}: {same} pixels are the same"
        );
    }
    for kind in ["camera", "bounce", "shadow"] {
        let [cpu, gpu] =
            ["cpu.json", "gpu.json"].map(|file| folder.json(file)["rays"][kind].as_f64().unwrap());
        assert!((cpu - gpu).abs() <= 0.001 * cpu, "{scene}: {gpu} {kind} rays, not {cpu}");
    }
    gpu
}

#[test]
fn the_classic_scene_matches_its_reference() {
    let Some(data) = data("the classic reference") else { return };
    let (folder, reference) = (Folder::new(), data.join("../classic/reference.ppm"));
    folder.render_on_standin("", CLASSIC, "-o ours.ppm");
    let flags = "ours.ppm --tolerance 1 --min-share 0.998 --json";
    let report = folder.run("compare", reference.to_str().unwrap(), flags).ok().json();
    assert!(report["psnr_db"].as_f64().unwrap() >= 49.0, "{report}");
}

#[test]
fn every_scene_of_the_project_matches_the_cpu() {
    let files = in_project("scenes").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let scenes: Vec<_> = files.filter(|path| path.extension().is_some_and(|end| end == "toml")).collect();
    assert!(scenes.len() >= 4);
    for scene in scenes {
        assert_parity(&Folder::new(), scene.to_str().unwrap(), "--size 120x90 --spp 4");
    }
}

#[test]
fn third_party_meshes_match_the_cpu() {
    let Some(data) = data("the third-party meshes") else { return };
    for name in [
        "ply/bun_zipper.ply",
        "nff/balls.nff",
        "nff/tetra.nff",
        "obj/spider/spider.obj",
        "gltf/TextureSettingsTest.glb",
    ] {
        assert_parity(&Folder::new(), data.join(name).to_str().unwrap(), "--size 128x128 --spp 2");
    }
}

/// Glass, mirrors and matte shapes, as many of each kind as `counts` says.
fn random_scene(random: &mut Rng, [spheres, rectangles, instances]: [usize; 3]) -> String {
    let mut text = "world = { environment = [1.5, 0.6, 0.3], background = [0.1, 0.2, 2] }
        lights = [{ type = 'point', position = [1, 7, 3], intensity = 40 }, { type = 'point', position = [-5, 2, 6], falloff = 'none' },
                  { type = 'directional', direction = [1, 1, 0], color = [0, 0.2, 0.1], shadows = false }]
        materials.m0 = { type = 'phong', color = [0.9, 0.4, 0.2], diffuse = 0.7, emission = [0, 0, 0.1] }
        materials.m1 = { type = 'phong', ambient = 0.1, diffuse = 0.2, specular = 2, shininess = 25, reflect = [0.9, 0.6, 0.3] }
        materials.m2 = { type = 'phong', specular = 0.1, reflect = 1, transmit = [0.7, 1, 0.9], ior = 1.5 }
        materials.m3 = { type = 'phong', diffuse = 0.3, transmit = 0.6 }\n"
        .to_owned();
    for index in 0..spheres + rectangles + instances {
        let mut point = |scale: f64| DVec3::from([(); 3].map(|()| (random.f64() * 2.0 - 1.0) * scale));
        let shape = if index < spheres {
            format!("type = 'sphere'\ncenter = {}\nradius = {}", point(3.0), 0.3 + point(1.0).x.abs())
        } else if index < spheres + rectangles {
            format!("type = 'rectangle'\ncorner = {}\nedges = [{}, {}]", point(3.0), point(3.0), point(3.0))
        } else {
            let (file, scale) = (["ball.obj", "box.obj"][index % 2], point(0.5) + point(1.0).signum() * 0.7);
            format!(
                "type = 'mesh'\nfile = '{file}'\nscale = {scale}\nrotate = {}\ntranslate = {}",
                point(180.0),
                point(3.0)
            )
        };
        writeln!(text, "[[shapes]]\n{shape}\nmaterial = 'm{}'", random.usize(0..4)).unwrap();
    }
    text
}

#[test]
fn shapes_match_the_cpu_unaccelerated_and_in_a_bvh() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(11));
    folder.write("ball.obj", ball_obj(10, |p| p)).write("box.obj", box_obj());
    let mixes = [[5, 5, 0], [0, 0, 2], [40, 2, 1], [3, 30, 2], [2, 2, 9], [30, 30, 60]];
    for (index, counts) in mixes.into_iter().enumerate() {
        folder.write("scene.toml", random_scene(&mut random, counts));
        let view = ["--bounces 6 --seed 5", "--bounces 0", "--ortho 9 --bounces 3"][index % 3];
        assert_parity(&folder, "scene.toml", &format!("--size 72x56 --spp 3 {view}"));
    }
}

#[test]
fn filters_and_depth_of_field_match_the_cpu() {
    let folder = Folder::new();
    let classic = std::fs::read_to_string(CLASSIC).unwrap();
    folder.write("blurred.toml", classic.replace("[camera]", "[camera]\naperture = 2\nfocus = 45"));
    let sharp = assert_parity(&folder, CLASSIC, "--size 48x48 --spp 4 --filter gaussian");
    let blurred = assert_parity(&folder, "blurred.toml", "--size 48x48 --spp 4 --filter gaussian");
    assert!(blurred.agreement(&sharp) < 0.9);
}

#[test]
fn the_deepest_rays_match_the_cpu() {
    let scene = "camera = { position = [0.1, 0.2, 0.5], look_at = [1, 0.3, 0], fov = 90 }
        materials.wall = { type = 'phong', reflect = 1, emission = [0.001, 0, 0.002] }
        materials.glass = { type = 'phong', reflect = 1, transmit = 1, ior = 1.02, emission = [0, 0.003, 0] }
        shapes = [{ type = 'sphere', center = [0, 0, 0], radius = 3, material = 'wall' },
                  { type = 'sphere', center = [2, 0, 0], radius = 0.4, material = 'glass' }]";
    let picture =
        assert_parity(Folder::new().write("s.toml", scene), "s.toml", "--size 24x24 --spp 1 --bounces 256");
    assert!(picture.pixels.iter().any(|pixel| (pixel[0] - 0.257).abs() < 1e-4));
}

#[test]
fn textures_and_vertex_colours_match_the_cpu() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(3));
    let texels: Vec<u8> = b"P6 5 3 255\n".iter().copied().chain((0..45).map(|_| random.u8(..))).collect();
    folder.write("noise.ppm", texels).write(
        "quads.mtl",
        "newmtl tiled\nKd 1 1 1\nmap_Kd -s 2 3 1 -o 0.1 0.2 0 noise.ppm\nnewmtl held\nKd 1 1 1\nmap_Kd -clamp on noise.ppm\nnewmtl bare\nKd 1 1 1\n",
    );
    folder.write(
        "quads.obj",
        "mtllib quads.mtl\nv 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 1 1 0 0 0.5 1\nv 0 1 0 1 1 1\nv 2 0 0 1 1 0\nv 2 1 0 1 1 1\nv 1 2 0 0 1 1\n\
         vt -0.6 -0.4\nvt 1.5 -0.3\nvt 1.4 1.7\nvt -0.5 1.2\nusemtl tiled\nf 1/1 2/2 3/3 4/4\nusemtl held\nf 2/1 5/2 6/3 3/4\n\
         usemtl bare\nf 4/1 6/2 7/3\n",
    );
    assert_parity(&folder, "quads.obj", "--size 96x96 --spp 2");
}

#[test]
fn a_spot_light_with_a_range_matches_the_cpu() {
    let scene = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "wall.bin", "byteLength": 36 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-2, -2, 0], "max": [2, 2, 0] }],
        "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0 } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": { "KHR_lights_punctual": { "lights": [
            { "type": "spot", "intensity": 4, "range": 2, "spot": { "innerConeAngle": 0.2, "outerConeAngle": 0.7 } },
        ] } },
        "nodes": [{ "mesh": 0 }, { "translation": [0, -0.5, 1.3], "extensions": { "KHR_lights_punctual": { "light": 0 } } }],
        "scenes": [{ "nodes": [0, 1] }],
    });
    let (folder, wall) = (Folder::new(), [-2f32, -2.0, 0.0, 2.0, -2.0, 0.0, 0.0, 2.0, 0.0]);
    folder.write("wall.bin", bytemuck::bytes_of(&wall)).write("spot.gltf", scene.to_string());
    assert_parity(&folder, "spot.gltf", "--size 64x64 --spp 1");
}

#[test]
fn coincident_surfaces_are_settled_as_on_the_cpu() {
    let folder = Folder::new();
    let colors: String = (0..9).map(|i| format!("newmtl m{i}\nKe 0.{i} 0.5 0\n")).collect();
    // The first faces away, and so gives way.
    let faces: String =
        (0..9).map(|i| format!("usemtl m{i}\nf {}\n", if i == 0 { "1 3 2" } else { "1 2 3" })).collect();
    folder.write("m.mtl", colors).write("m.obj", format!("mtllib m.mtl\nv 0 0 0\nv 2 0 0\nv 0 2 0\n{faces}"));
    let mut scene = "shapes = [{ type = 'mesh', file = 'm.obj', translate = [-3, 0, 0] },\n".to_owned();
    let mut materials = String::new();
    for i in 0..14 {
        writeln!(
            materials,
            "materials.m{i} = {{ type = 'phong', emission = [0, 0.1, {}] }}",
            1.0 / f64::from(i + 1)
        )
        .unwrap();
        writeln!(scene, "{{ type = 'mesh', file = 'm.obj', material = 'm{i}' }}, {{ type = 'sphere', center = [0, -1, 0], radius = 1, material = 'm{i}' }},").unwrap();
    }
    assert_parity(folder.write("s.toml", format!("{scene}]\n{materials}")), "s.toml", "--size 64x64 --spp 1");
}

#[test]
fn meshes_match_the_cpu_at_any_scale_and_depth() {
    let folder = Folder::new();
    for (scale, shift) in [(1e-9, 0.0), (1e9, 0.0), (1.0, 3.0), (1e-3, 5e4)] {
        folder.write("ball.obj", ball_obj(14, |p| p * scale + shift));
        assert_parity(&folder, "ball.obj", "--size 64x64 --spp 2");
    }
    // Nested triangles make the deepest BVHs, and the fullest stacks.
    let nested =
        (0..2000).map(|i| 0.99f64.powi(i)).map(|x| format!("v {x} 0 0\nv 0 {x} 0\nv 0 0 {x}\nf -1 -2 -3\n"));
    let scene = "camera = { position = [-1e-8, -2e-8, -3e-8], look_at = [1, 1, 1], fov = 120 }
        lights = [{ type = 'directional', direction = [1, 2, 1] }]
        shapes = [{ type = 'mesh', file = 'nested.obj', repeat = [{ count = 12, scale = 0.9 }] }]";
    folder.write("nested.obj", nested.collect::<String>()).write("s.toml", scene);
    assert_parity(&folder, "s.toml", "--size 32x32 --spp 1");
}

#[test]
fn no_ray_escapes_through_an_edge_or_a_vertex() {
    let folder = Folder::new();
    // From the middle of a cube whose faces are grids, every sample goes through a corner of a cell.
    let mut cube = String::new();
    for (face, cell) in (0..6).flat_map(|face| (0..32 * 32).map(move |cell| (face, cell))) {
        for [du, dv] in [[0, 0], [1, 0], [1, 1], [0, 1]] {
            let mut corner = [cell % 32 + du - 16, cell / 32 + dv - 16, face % 2 * 32 - 16];
            corner.rotate_left(face as usize / 2);
            writeln!(cube, "v {} {} {}", corner[0], corner[1], corner[2]).unwrap();
        }
        cube += "f -4 -3 -2 -1\n";
    }
    folder.write("cube.obj", cube);
    let fov = 2.0 * (65.0f64 / 64.0).atan().to_degrees();
    for (turn, target) in [("0, 0, 0", "0,0,1"), ("0, 45, 0", "1,0,1")] {
        let scene = format!(
            "materials.glow = {{ type = 'phong', emission = 1 }}
             shapes = [{{ type = 'mesh', file = 'cube.obj', material = 'glow', scale = 0.37, rotate = [{turn}] }}]"
        );
        let flags = format!(
            "--integrator whitted --size 65x65 --spp 1 --sampler grid --eye 0,0,0 --look-at {target} --fov {fov}"
        );
        let picture = folder.write("s.toml", scene).render_on_standin("", "s.toml", &flags);
        assert!(picture.pixels.iter().all(|&pixel| pixel == [1.0; 3]), "turned by {turn}");
    }
}

#[test]
fn a_scene_with_no_shapes_shows_its_background() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        "camera = { position = [0, 0, 1], look_at = [0, 0, 0] }\nworld.background = [0.25, 0.5, 2]",
    );
    let picture = folder.render_on_standin("", "s.toml", "--integrator whitted --size 3x2");
    assert_eq!(picture.pixels, [[0.25, 0.5, 2.0]; 6]);
}

#[test]
fn slivers_in_pieces_match_the_cpu() {
    assert_parity(
        Folder::new().write("tube.obj", tube_obj(300, [1.0, 1.1, -0.8])),
        "tube.obj",
        "--size 32 --spp 1",
    );
}
