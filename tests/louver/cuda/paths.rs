//! The path tracer, the shadow catcher and the AOVs, against the CPU's.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use louver::Simd;
use serde_json::json;

use super::standin::{data, other_ways};
use crate::path::{FLOOR, adaptive, groups, guiding, it, pfm, ppm};
use crate::support::{CLASSIC, Folder, ball_obj, box_obj, in_project};
use crate::{glass, scattering};

const AOVS: &str = "--aov albedo --aov normal --aov depth --aov distance --aov id";

/// The values of each channel of an EXR, by its name.
type Channels = BTreeMap<String, Vec<f32>>;

fn channels(folder: &Folder, file: &str) -> Channels {
    let image = exr::prelude::read_first_flat_layer_from_file(folder.path(file)).unwrap();
    let all = image.layer_data.channel_data.list.into_iter();
    all.map(|channel| (channel.name.to_string(), channel.sample_data.values_as_f32().collect())).collect()
}

#[track_caller]
fn on_standin(folder: &Folder, settings: &str, scene: &str, flags: &str) -> Channels {
    let flags = format!("--device cuda -o gpu.exr --stats gpu.json {flags}");
    let stderr = folder.run_on_standin(settings, &["render", scene], &flags).exits(0, &["not a GPU"]).stderr;
    assert!(!stderr.contains("stand-in:"), "{stderr}");
    channels(folder, "gpu.exr")
}

/// Renders on the CPU, and on the stand-in in each of its ways. Both draw the same numbers, so a pixel
/// differs only where rounding has sent one of its paths another way.
#[track_caller]
fn assert_parity(folder: &Folder, scene: &str, flags: &str) -> Channels {
    folder.run("render", scene, &format!("-o cpu.exr --stats cpu.json {flags}")).ok();
    let (cpu, gpu) = (channels(folder, "cpu.exr"), on_standin(folder, "", scene, flags));
    for settings in other_ways(gpu["R"].len()) {
        assert!(gpu == on_standin(folder, settings, scene, flags), "{scene} {flags} differs with {settings}");
    }
    assert!(gpu.keys().eq(cpu.keys()));
    let fuses_alike = [Simd::Avx2, Simd::Avx512, Simd::Neon].contains(&Simd::best());
    let (tolerance, least) = if fuses_alike { (0.0, 0.998) } else { (0.01, 0.98) };
    for (name, expected) in &cpu {
        assert!(expected.iter().any(|&value| value != expected[0]), "{scene} {flags}: {name} is blank");
        let agrees = |&(a, b): &(&f32, &f32)| (a - b).abs() <= tolerance * b.abs().max(0.1);
        let share = gpu[name].iter().zip(expected).filter(agrees).count() as f64 / expected.len() as f64;
        assert!(share >= least, "{scene} {flags}: {share} of {name} agrees");
    }
    for kind in ["camera", "bounce", "shadow"] {
        let [cpu, gpu] =
            ["cpu.json", "gpu.json"].map(|file| folder.json(file)["rays"][kind].as_f64().unwrap());
        assert!((cpu - gpu).abs() <= 0.001 * cpu, "{scene} {flags}: {gpu} {kind} rays, not {cpu}");
    }
    gpu
}

fn materials() -> String {
    in_project("scenes/materials.toml").display().to_string()
}

/// With a ball, a box, a small picture of noise, and an HDRI that has one bright texel.
fn folder_with_assets() -> Folder {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(5));
    let noise = [(); 35].map(|()| [(); 3].map(|()| random.u8(..)));
    let mut sky = [(); 16 * 8].map(|()| [(); 3].map(|()| random.f32()));
    sky[2 * 16 + 5] = [300.0, 250.0, 200.0];
    folder.write("noise.ppm", ppm(7, &noise)).write("sky.pfm", pfm(16, &sky));
    folder.write("ball.obj", ball_obj(6, |p| p)).write("box.obj", box_obj());
    folder
}

#[test]
fn groups_of_emissive_triangles_match_the_cpu() {
    let folder = Folder::new();
    assert_parity(&folder, groups::write_scene(&folder, true), "--size 24x24 --spp 4 --bounces 2");
}

#[test]
fn every_lobe_and_light_matches_the_cpu() {
    let (folder, scene, size) = (Folder::new(), materials(), "--size 96x40 --spp 3");
    let plain = assert_parity(&folder, &scene, &format!("{size} {AOVS}"));
    let clamped = assert_parity(&folder, &scene, &format!("{size} --clamp 0.3"));
    assert!(plain["R"] != clamped["R"]);
    for flags in ["--bounces 0 --env none --aov normal", "--bounces 1 --env none --filter gaussian --seed 9"]
    {
        assert_parity(&folder, &scene, &format!("{size} {flags}"));
    }
}

#[test]
fn every_lobe_at_once_matches_the_cpu_with_every_value_textured() {
    let folder = folder_with_assets();
    let slots = "base_color metallic roughness specular specular_color anisotropy transmission clearcoat \
        clearcoat_roughness sheen_color sheen_roughness emission normal clearcoat_normal";
    let mut keys = "base_color = [0.9, 0.8, 0.7]; metallic = 0.5; roughness = 0.7; specular_color = [3, 1, 0.5]
        anisotropy = 0.9; anisotropy_rotation = 25; transmission = 0.9; clearcoat = 0.8; clearcoat_roughness = 0.4
        sheen_color = 0.5; sheen_roughness = 0.8; emission = 0.2; normal_scale = 0.6; clearcoat_normal_scale = 0.3;"
        .to_owned();
    for (index, slot) in slots.split_whitespace().enumerate() {
        writeln!(keys, "textures.{slot} = {{ file = 'noise.ppm', scale = {} }}", 1 + index / 2).unwrap();
    }
    let shapes = "[world]\nenvironment = { file = 'sky.pfm', rotation = 40, strength = [1, 0.5, 0.7] }
        [[shapes]]\ntype = 'sphere'\ncenter = [0, 0, 0]\nradius = 1\nmaterial = 'it'
        [[lights]]\ntype = 'point'\nposition = [0.2, 0.3, 0]";
    for body in ["ior = 1.2", "absorption = [0.1, 0.7, 2]", "solid = true; ior = 0.8"] {
        folder.write("s.toml", format!("{}{shapes}", it(&format!("{keys}{body}"))));
        assert_parity(&folder, "s.toml", "--size 32x32 --spp 4 --aov albedo --aov normal");
    }
}

#[test]
fn emissive_meshes_under_a_deep_light_tree_match_the_cpu() {
    let scene = "camera = { position = [0, 5, 9], look_at = [0, 0.5, 0] }
        lights = [{ type = 'point', position = [2, 3, 1], falloff = 'none', color = 0.1, shadows = false },
                  { type = 'spot', position = [-2, 4, 2], direction = [0, -1, 0], range = 6, intensity = 20 },
                  { type = 'directional', direction = [1, -1, 0], color = 0.2, shadows = false },
                  { type = 'directional', direction = [-1, -2, 0], color = 0.3 },
                  { type = 'directional', direction = [0, -1, 2], color = 0.4, angular_size = 30 }]
        [materials]
        lamp = { type = 'pbr', emission = [3, 2, 1], double_sided = false }
        panel = { type = 'pbr', emission = 2, double_sided = true, textures.emission = 'noise.ppm' }
        glass = { type = 'pbr', transmission = 1, roughness = 0.3, solid = true }
        sticker = { type = 'pbr', unlit = true, base_color = [0.1, 0.9, 0.3] }
        [[shapes]]\ntype = 'mesh'\nfile = 'ball.obj'\nmaterial = 'lamp'\nscale = [0.3, 0.5, -0.3]\ntranslate = [3, 1, 0]
        repeat = [{ count = 5, rotate = [0, 72, 0] }]
        [[shapes]]\ntype = 'mesh'\nfile = 'box.obj'\nmaterial = 'glass'\nscale = 0.4\ntranslate = [0, 0.1, 0]
        [[shapes]]\ntype = 'rectangle'\ncorner = [-2, 0, -2]\nedges = [[1, 0, 0], [0, 2, 0]]\nmaterial = 'panel'
        [[shapes]]\ntype = 'rectangle'\ncorner = [1, 0, -2]\nedges = [[1, 0, 0], [0, 2, 0]]\nmaterial = 'lamp'
        [[shapes]]\ntype = 'sphere'\ncenter = [-1, 0.4, 1]\nradius = 0.3\nmaterial = 'lamp'
        [[shapes]]\ntype = 'sphere'\ncenter = [1, 0.4, 3]\nradius = 0.3\nmaterial = 'sticker'";
    let folder = folder_with_assets();
    folder.write("s.toml", format!("{scene}{FLOOR}"));
    assert_parity(&folder, "s.toml", &format!("--size 48x36 --spp 4 {AOVS}"));
    assert!(folder.json("gpu.json")["scene"]["triangles"].as_u64().unwrap() > 8 * 8 * 8);
}

#[test]
fn the_ground_and_transparency_match_the_cpu_with_either_integrator() {
    let scene = "camera = { position = [1, 4, 9], look_at = [0, 0, 0] }
        lights = [{ type = 'point', position = [2, 5, 1], intensity = 20 },
                  { type = 'directional', direction = [1, -2, 0], angular_size = 20 }]
        materials.veil = { type = 'pbr', base_color = [0.9, 0.3, 0.1], alpha = 0.6, textures.alpha = { file = 'noise.ppm', channel = 'g' } }
        shapes = [{ type = 'mesh', file = 'ball.obj', repeat = [{ count = 3, translate = [-1.5, 0, -1] }] },
                  { type = 'mesh', file = 'box.obj', scale = 0.3, translate = [-2, -1, 2] },
                  { type = 'sphere', center = [2, 0, 1], radius = 1, material = 'veil' }]";
    let folder = folder_with_assets();
    folder.write("s.toml", scene);
    for integrator in ["path", "whitted"] {
        let flags = format!("--integrator {integrator} --size 40x30 --spp 3");
        let render = |more: &str| assert_parity(&folder, "s.toml", &format!("{flags} {more}"));
        let floating = render("--env 0.3,0.4,0.5 --background transparent");
        let standing = render(&format!("--ground --env sky.pfm --background transparent {AOVS}"));
        let [floating, standing] = [floating, standing].map(|film| film["A"].iter().sum::<f32>());
        assert!(standing > 1.05 * floating, "{integrator}: the ground has no shadows");
        render("--ground --env 0.3,0.4,0.5");
        render("--aov id --ortho 8 --env sky.pfm --background 0.1,0.2,0.3");
    }
}

/// Quads with vertex colours and alpha, two sets of UVs and tangents; alone, instanced and mirrored.
#[test]
fn the_attributes_of_a_gltf_match_the_cpu() {
    let attributes: [(&str, &str, &[f32]); 6] = [
        ("POSITION", "VEC3", &[-1., -1., 0., 1., -1., 0., -1., 1., 0., 1., 1., 0.3]),
        ("NORMAL", "VEC3", &[-0.6, 0., 0.8, 0.6, 0., 0.8, 0., 0.6, 0.8, 0., 0., 1.]),
        ("TANGENT", "VEC4", &[0.8, 0., 0.6, -1., 0.8, 0., -0.6, -1., 1., 0., 0., -1., 0., 1., 0., -1.]),
        ("TEXCOORD_0", "VEC2", &[0., 0., 1., 0., 0., 1., 1., 1.]),
        ("TEXCOORD_1", "VEC2", &[0.3, 2., -0.4, 0.1, 1.7, 1.2, 0.9, -0.8]),
        ("COLOR_0", "VEC4", &[1., 0.2, 0.2, 1., 0.2, 1., 0.2, 0.4, 0.3, 0.3, 1., 0.9, 1., 1., 1., 1.]),
    ];
    let (mut floats, mut accessors, mut named) = (Vec::new(), Vec::new(), serde_json::Map::new());
    for (name, kind, values) in attributes {
        named.insert(name.into(), accessors.len().into());
        accessors.push(json!({ "bufferView": 0, "byteOffset": 4 * floats.len(), "componentType": 5126, "count": 4, "type": kind }));
        floats.extend_from_slice(values);
    }
    let material = |mode: &str, set: u32| {
        json!({
            "alphaMode": mode, "alphaCutoff": 0.35, "doubleSided": true, "emissiveFactor": [0.3, 0.2, 0.1],
            "pbrMetallicRoughness": {
                "baseColorTexture": { "index": 0, "texCoord": set }, "metallicRoughnessTexture": { "index": 0, "texCoord": 1 - set },
            },
            "normalTexture": { "index": 0, "scale": 0.5 }, "emissiveTexture": { "index": 0, "texCoord": set },
        })
    };
    let meshes = [0, 1, 2, 3]
        .map(|index| json!({ "primitives": [{ "attributes": named, "mode": 5, "material": index }] }));
    let scene = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "quad.bin", "byteLength": 4 * floats.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": 4 * floats.len() }],
        "accessors": accessors,
        "images": [{ "uri": "noise.png" }],
        "textures": [{ "source": 0 }],
        "materials": [material("BLEND", 1), material("MASK", 0), material("OPAQUE", 1), material("BLEND", 0)],
        "meshes": meshes,
        "nodes": [
            { "mesh": 0, "translation": [-1, 1, 0.5] },
            { "mesh": 0, "translation": [1, 1, 0], "scale": [-1, 1, 1] },
            { "mesh": 1, "translation": [-1, -1, 0.5], "rotation": [0, 1, 0, 0] },
            { "mesh": 2, "translation": [0, 0, -1], "scale": [1.5, 1.5, 1] },
            { "mesh": 3, "translation": [1, -1, 0], "scale": [1, -1, 1] },
        ],
        "scenes": [{ "nodes": [0, 1, 2, 3, 4] }],
    });
    let (folder, mut random) = (folder_with_assets(), Rng::with_seed(8));
    let noise = image::RgbaImage::from_fn(4, 4, |_, _| image::Rgba([(); 4].map(|()| random.u8(60..))));
    noise.save(folder.path("noise.png")).unwrap();
    folder.write("quad.bin", bytemuck::cast_slice(&floats)).write("s.gltf", scene.to_string());
    let flags = format!("--size 48x48 --spp 4 --eye 1,1,8 --look-at 0,0,0 --env sky.pfm {AOVS}");
    for more in ["", "--background transparent --ground", "--integrator whitted"] {
        assert_parity(&folder, "s.gltf", &format!("{flags} {more}"));
    }
}

#[test]
fn third_party_models_match_the_cpu() {
    let Some(data) = data("the third-party models") else { return };
    let hdri = data.join("env/rooitou_park_1k.hdr");
    for name in ["AlphaBlendModeTest", "AttenuationTest"] {
        let (folder, model) = (Folder::new(), data.join(format!("gltf/{name}.glb")));
        folder.write("park.hdr", std::fs::read(&hdri).unwrap());
        assert_parity(&folder, model.to_str().unwrap(), "--size 48x36 --spp 2 --env park.hdr --aov id");
    }
}

/// Among white walls no path ends by chance, but those that meet the dark ball soon do. So lanes fall idle at
/// very different times, and a warp fills all of its slots.
#[test]
fn the_longest_paths_match_the_cpu_in_launches_of_any_length() {
    let scene = "camera = { position = [0.1, 0.2, 0.5], look_at = [1, 0.3, 0], fov = 90 }
        lights = [{ type = 'point', position = [0, 1, 0] }]
        materials.wall = { type = 'pbr', specular = 0 }
        materials.soot = { type = 'pbr', specular = 0, base_color = 0.01 }
        shapes = [{ type = 'sphere', center = [0, 0, 0], radius = 3, material = 'wall' },
                  { type = 'sphere', center = [0.6, 0.25, 0.25], radius = 0.5, material = 'soot' }]";
    let (folder, flags) = (Folder::new(), "--size 12x8 --spp 32 --bounces 256");
    let whole = assert_parity(folder.write("s.toml", scene), "s.toml", flags);
    assert_eq!(folder.json("gpu.json")["gpu"]["launches"], 1);
    // So slow a GPU that each of its 16 warps has time for one task.
    assert!(whole == on_standin(&folder, "CYCLES_PER_READING=100000000", "s.toml", flags));
    assert_eq!(folder.json("gpu.json")["gpu"]["launches"], 12 * 8 / 16);
}

#[test]
fn bands_and_regions_change_no_bit_of_any_layer() {
    let folder = Folder::new();
    for integrator in ["path", "whitted"] {
        // Runs of 32, 4, 2 and 1.
        let flags = format!(
            "--integrator {integrator} --size 19x13 --spp 39 --sampler sobol --ground --background transparent {AOVS}"
        );
        let whole = assert_parity(&folder, CLASSIC, &flags);
        assert!(whole == on_standin(&folder, "", CLASSIC, &format!("{flags} --band-height 3")));
        for (name, part) in on_standin(&folder, "", CLASSIC, &format!("{flags} --region 5,2,9,7")) {
            assert!((0..9 * 7).all(|i| part[i] == whole[&name][(2 + i / 9) * 19 + 5 + i % 9]), "{name}");
        }
    }
}

#[test]
fn culling_clipping_and_open_shells_match_the_cpu() {
    let folder = Folder::new();
    let model = crate::gltf::culling::sample();
    folder.write("hull.glb", model.glb()).write("plain.glb", model.with("nodes/1", json!({})).glb());
    assert_parity(&folder, "hull.glb", &format!("--size 32x24 --spp 3 {AOVS}"));
    assert_parity(&folder, "hull.glb", "--size 32x24 --spp 3 --ortho 3 --eye 2,1,4 --look-at 0,0,0");
    assert_parity(&folder, "plain.glb", "--size 32x24 --spp 3 --aperture 0.1 --ground --background white");
}

#[test]
fn deep_textures_unseen_lights_and_dull_glass_match_the_cpu() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(6));
    image::ImageBuffer::from_fn(5, 3, |_, _| image::Rgb([(); 3].map(|()| random.u16(..))))
        .save(folder.path("t.png"))
        .unwrap();
    let pbrt = r#"LookAt 0 0 5  0 0 0  0 1 0 Camera "perspective" "float fov" 30 WorldBegin
        LightSource "spot" "point from" [1 0 2] "point to" [0 0 0] "float coneangle" 40 "float conedeltaangle" 30
        Texture "t" "spectrum" "imagemap" "string filename" "t.png"
        Texture "h" "float" "imagemap" "string filename" "t.png" "float scale" 0.1
        Material "matte" "texture Kd" "t" "texture bumpmap" "h" Shape "disk"
        AreaLightSource "diffuse" Translate -1 0 1 Shape "disk" "float alpha" 0 "float phimax" 40 "float radius" 2
        Rotate 180 1 0 0 Shape "disk" "float alpha" 0 "float phimax" 40 WorldEnd"#;
    assert_parity(folder.write("a.pbrt", pbrt), "a.pbrt", "--size 32x24 --spp 3");
    assert_parity(&folder, "a.pbrt", "--size 32x24 --spp 1 --integrator whitted");
    let glass = it("roughness = 0.2; transmission = 1; solid = true; specular = 0.3") + crate::path::BALL;
    assert_parity(folder.write("glass.toml", glass), "glass.toml", "--size 32x24 --spp 3");
}

#[test]
fn sheets_nested_solids_dispersion_and_caustics_match_the_cpu() {
    let (folder, clear) = (glass::with_box(), "transmission = 1; roughness = 0");
    let scene = "camera = { position = [0, 3, 6], look_at = [0, 0.6, 0] }
        lights = [{ type = 'point', position = [2, 4, 1], intensity = 30 },
                  { type = 'directional', direction = [1, -2, 0], angular_size = 1 }]\n"
        .to_owned()
        + &glass::material("pane", &format!("{clear}; base_color = [0.9, 0.7, 0.5]"))
        + &glass::material("water", &format!("{clear}; ior = 1.33; absorption = [0.5, 0.1, 0]"))
        + &glass::material("flint", &format!("{clear}; ior = 1.7; dispersion = 2; priority = 1"))
        + &glass::material("steel", "metallic = 1; roughness = 0.1")
        + &glass::block("pane", [1.0, 1.5, -0.5], [2.0, 1.6, 0.5])
        + &glass::block("water", [-1.5, 0.1, -0.5], [-0.5, 1.0, 0.5])
        + &glass::block("flint", [-0.5, 0.1, -0.5], [0.0, 1.0, 0.5])
        + &glass::ball("flint", [-1.0, 1.0, 0.0], 0.3)
        + &glass::ball("steel", [1.0, 0.5, 0.0], 0.5);
    folder.write("floor.toml", scene.clone() + FLOOR).write("ground.toml", scene);
    assert_parity(&folder, "floor.toml", "--size 32x24 --spp 5 --denoise=builtin");
    let [cpu, gpu] =
        ["cpu.json", "gpu.json"].map(|file| folder.json(file)["rays"]["photon"].as_u64().unwrap());
    assert!(cpu > 0 && cpu == gpu);
    assert_parity(
        &folder,
        "ground.toml",
        "--size 32x24 --spp 2 --env 0.3,0.3,0.3 --ground --background transparent",
    );
    assert_parity(
        &folder,
        "floor.toml",
        "--size 16x12 --spp 2 --eye -1,0.5,0 --look-at 1,0,0 --fov 90 --background 0,0,1",
    );
}

#[test]
fn guided_paths_match_the_cpu() {
    let folder = Folder::new();
    let lamp = glass::material("lamp", "emission = 2")
        + "[[shapes]]\ntype = 'rectangle'\ncorner = [0, -0.4, -0.7]\nedges = [[0.3, 0, 0], [0, 0, 0.3]]\nmaterial = 'lamp'\n";
    folder.write("s.toml", guiding::integrating_sphere() + &lamp);
    assert_parity(&folder, "s.toml", "--size 128 --region 60,90,32,16 --spp 4");
    let [cpu, gpu] =
        ["cpu.json", "gpu.json"].map(|file| folder.json(file)["rays"]["training"].as_u64().unwrap());
    assert!(cpu > 50_000 && cpu == gpu, "{cpu}");
}

#[test]
fn tiles_stop_where_they_do_on_the_cpu() {
    let folder = Folder::new();
    folder.write("s.toml", adaptive::ball_with_a_soft_shadow());
    for more in ["--aov depth", "--integrator whitted --region 3,0,20,12"] {
        assert_parity(&folder, "s.toml", &format!("--size 24x12 --noise 0.05 --spp 70 --aov samples {more}"));
    }
}

#[test]
fn calibrated_cameras_agree() {
    let (folder, matrix) = (Folder::new(), json!([[1, 0, 0, 0], [0, 1, 0, 2], [0, 0, 1, 5], [0, 0, 0, 1]]));
    let starter = in_project("scenes/starter.toml").into_os_string().into_string().unwrap();
    // Both fold back within the frame.
    for (model, focal, integrator) in [("OPENCV", 14, "path"), ("OPENCV_FISHEYE", 9, "whitted")] {
        let file = json!({
            "camera_model": model, "w": 32, "h": 20, "fl_x": focal, "fl_y": focal + 2, "cx": 14.2, "k1": -0.1, "p2": 0.01,
            "frames": [{ "transform_matrix": matrix }],
        });
        let flags = format!("--camera c.json --spp 2 --bounces 2 --integrator {integrator} --aov depth");
        assert_parity(folder.write("c.json", file.to_string()), &starter, &flags);
    }
}

#[test]
fn panoramas_glossy_floors_wireframes_and_positions_are_the_cpus() {
    let folder = Folder::new();
    let aovs = "--aov normal --aov depth --aov mask --aov position";
    folder.write("box.obj", box_obj());
    assert_parity(
        &folder,
        "box.obj",
        &format!("--size 16x8 --spp 2 --equirectangular --eye 3,4,5 --wireframe {aovs}"),
    );
    assert_parity(&folder, "box.obj", "--size 12 --spp 1 --integrator whitted --wireframe");
    let flags =
        format!("--size 12 --spp 4 --floor glossy --background transparent --time 0.9 --aov flow {aovs}");
    assert_parity(&folder, in_project("scenes/hop.gltf").to_str().unwrap(), &flags);
}

#[test]
fn points_match_the_cpu() {
    let (folder, mut random, mut cloud) = (Folder::new(), Rng::with_seed(4), String::new());
    for point in 0..300 {
        let [x, y, z] = [0; 3].map(|_| random.f32());
        // A point with no normal is a ball.
        let normal = if point % 20 == 0 { "0 0 0" } else { "0.6 0 0.8" };
        writeln!(cloud, "{x} {y} {z} {} 200 {} {normal}", random.u8(..), random.u8(..)).unwrap();
    }
    folder.write("a.xyz", cloud).write("box.obj", box_obj());
    let shapes = "[[shapes]]\ntype = 'points'\nfile = 'a.xyz'\npoint_size = 0.15\nscale = 4\n\
        [[shapes]]\ntype = 'mesh'\nfile = 'box.obj'";
    for integrator in ["path", "whitted"] {
        let flags = format!("--size 16 --spp 2 --integrator {integrator} {AOVS}");
        let channels = assert_parity(folder.write("a.toml", shapes), "a.toml", &flags);
        assert!([1.0, 2.0].iter().all(|id| channels["id.Y"].contains(id)));
    }
}

#[test]
fn media_skin_hair_and_films() {
    let folder = Folder::new();
    folder.write("a.toml", scattering::EVERYTHING).write("a.vdb", scattering::grids::open());
    assert_parity(&folder, "a.toml", &format!("--size 24x16 --spp 2 {AOVS}"));
    assert_parity(&folder, "a.toml", "--size 24x16 --spp 1 --integrator whitted");
}

#[test]
fn motion_mixes_and_patterns() {
    let folder = folder_with_assets();
    let moving = "ActiveTransform EndTime Rotate 9 0 1 0 ActiveTransform All";
    let light = "Translate 0 0 -3 LightSource \"projection\" \"string filename\" \"noise.ppm\" \"float scale\" 9 Identity";
    let sample =
        crate::pbrt::sample().replace("t.png", "noise.ppm").replace("Camera", &format!("{moving} Camera"));
    folder.write("a.pbrt", sample.replace("WorldBegin", &format!("WorldBegin {light}")));
    assert_parity(&folder, "a.pbrt", &format!("--spp 4 {AOVS}"));
    folder.write("a.glb", crate::gltf::sample().glb());
    assert_parity(&folder, "a.glb", "--size 24x16 --spp 2 --time 2 --shutter 1 --env studio");
}
