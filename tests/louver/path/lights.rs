//! Each light against its closed form.

use std::f32::consts::PI;

use base64::Engine;
use serde_json::json;

use super::*;

/// On a speck of the floor at the origin.
const SPECK: &str = "--eye 0,0.1,0 --look-at 0,0,0 --ortho 0.001 --size 16x16 --spp 256 --bounces 1";

#[track_caller]
fn assert_irradiance(folder: &Folder, more: &str, expected: f32) {
    assert_within(
        mean(&trace(folder, &format!("{FLOOR}{}", more.replace(';', "\n")), SPECK))[0] * PI,
        expected,
        0.003,
    );
}

#[test]
fn a_convex_emitter_does_not_light_itself() {
    let (folder, material) = (Folder::new(), it("base_color = 0.8; roughness = 1; emission = 1"));
    let off_centre = BALL.replace("[0, 0, 0]", "[0.1, 0.2, -30]").replace("radius = 1", "radius = 29.7");
    for shape in [BALL, &off_centre, CARD] {
        let flags = "--eye 0.3,0.2,5 --look-at 0,0,0 --fov 10 --size 24x24 --spp 16 --env none";
        let picture = trace(&folder, &format!("{material}{shape}"), flags);
        picture.pixels.iter().for_each(|pixel| assert_within(pixel[0], 1.0, 1e-3));
    }
}

#[test]
fn punctual_lights() {
    let (folder, light) = (Folder::new(), "[[lights]]; intensity = 50; type");
    let point = 50.0 / 25.0 * 0.8;
    assert_irradiance(&folder, &format!("{light} = 'point'; position = [3, 4, 0]"), point);
    assert_irradiance(
        &folder,
        &format!("{light} = 'point'; position = [3, 4, 0]; range = 10"),
        point * (1.0 - 0.5f32.powi(4)),
    );
    let spot = format!("{light} = 'spot'; position = [3, 4, 0]; direction = [0, -1, 0]");
    assert_irradiance(&folder, &format!("{spot}; inner_angle = 40; outer_angle = 60"), point);
    assert_irradiance(&folder, &format!("{spot}; inner_angle = 0; outer_angle = 60"), point * 0.6 * 0.6);
    for size in [0.0, 0.5, 40.0] {
        assert_irradiance(
            &folder,
            &format!("{light} = 'directional'; direction = [-3, -4, 0]; angular_size = {size}"),
            40.0,
        );
    }
    let many: String =
        (1..=40).map(|i| format!("{light} = 'point'; position = [{}, {i}, 0];", i as f32 * 0.75)).collect();
    let sum: f32 = (1..=40).map(|i| 50.0 * 0.8 / (i as f32 * 1.25).powi(2)).sum();
    assert_irradiance(&folder, &format!("{many}{light} = 'directional'; direction = [0, -1, 0]"), sum + 50.0);
}

#[test]
fn emissive_shapes() {
    let (folder, lamp) =
        (Folder::new(), it("base_color = 0; specular = 0; emission = 7; double_sided = false"));
    assert_irradiance(
        &folder,
        &format!("{lamp}{}", BALL.replace("[0, 0, 0]", "[3, 4, 0]")),
        7.0 * PI / 25.0 * 0.8,
    );
    // The form factor from a point to a unit square, one above it by a corner.
    let square = 7.0 * PI * 0.138_532;
    let shape = "[[shapes]]; material = 'it'; type";
    assert_irradiance(
        &folder,
        &format!("{lamp}{shape} = 'rectangle'; corner = [0, 1, 0]; edges = [[1, 0, 0], [0, 0, 1]]"),
        square,
    );
    folder.write("square.obj", "v 0 1 0\nv 1 1 0\nv 1 1 1\nv 0 1 1\nf 1 2 3 4\n");
    let mesh = format!("{lamp}{shape} = 'mesh'; file = 'square.obj'");
    assert_irradiance(
        &folder,
        &format!("{mesh}; instances = [{{}}, {{ scale = [-1, 1, 1] }}, {{ scale = [-3, 3, -3] }}]"),
        3.0 * square,
    );
    let facing_away =
        format!("{FLOOR}{}", format!("{mesh}; scale = [1, -1, 1]; translate = [0, 2, 0]").replace(';', "\n"));
    assert_eq!(mean(&trace(&folder, &facing_away, SPECK)), [0.0; 3]);
}

#[test]
fn environments() {
    let folder = Folder::new();
    assert_irradiance(&folder, "[world]; environment = 2", 2.0 * PI);
    // Bright within 45 degrees of the zenith.
    folder.write(
        "cap.pfm",
        pfm(8, &(0..8 * 256).map(|i| [if i / 8 < 64 { 9.0 } else { 1.0 }; 3]).collect::<Vec<_>>()),
    );
    assert_irradiance(&folder, "[world]; environment = 'cap.pfm'", PI * 5.0);
}

#[test]
fn gltf_lights_are_in_lux_and_candela() {
    let corners: [[f32; 3]; 3] = [[-9.0, -9.0, 0.0], [9.0, -9.0, 0.0], [0.0, 9.0, 0.0]];
    let data = base64::engine::general_purpose::STANDARD.encode(bytemuck::cast_slice(&corners));
    for (kind, irradiance) in [("directional", 12.0), ("point", 3.0), ("spot", 3.0)] {
        let document = json!({
            "asset": { "version": "2.0" },
            "extensions": { "KHR_lights_punctual": { "lights": [{ "type": kind, "intensity": 12, "spot": { "innerConeAngle": 0.2 } }] } },
            "scenes": [{ "nodes": [0, 1] }],
            "nodes": [{ "mesh": 0 }, { "translation": [0, 0, 2], "extensions": { "KHR_lights_punctual": { "light": 0 } } }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
            "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0 }, "extensions": { "KHR_materials_specular": { "specularFactor": 0 } } }],
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
            "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
            "buffers": [{ "byteLength": 36, "uri": format!("data:application/octet-stream;base64,{data}") }],
        });
        let flags = "--integrator path --eye 0,0,1 --look-at 0,0,0 --ortho 0.001 --size 4x4";
        assert_within(
            mean(&Folder::new().render_text("lit.gltf", document.to_string(), flags))[0] * PI,
            irradiance,
            0.001,
        );
    }
}

#[test]
fn a_tiny_sun_in_an_hdri_makes_no_fireflies() {
    let folder = Folder::new();
    let sky = |i: usize| {
        if (100..102).contains(&(i / 512)) && (20..22).contains(&(i % 512)) { 40_000.0 } else { 0.5 }
    };
    folder.write("sun.pfm", pfm(512, &(0..512 * 256).map(|i| [sky(i); 3]).collect::<Vec<_>>()));
    let scene = it("specular = 0; base_color = 0.5") + BALL;
    let [noisy, clean] = [16, 1024].map(|spp| {
        trace(&folder, &scene, &format!("{FROM_THE_FRONT} --env sun.pfm --background 0,0,0 --spp {spp}"))
    });
    let brightest = clean.pixels.iter().map(|pixel| pixel[0]).fold(0.0, f32::max);
    assert!(brightest > 3.0, "{brightest}");
    assert!(
        noisy.pixels.iter().zip(&clean.pixels).all(|(noisy, clean)| noisy[0] < clean[0] + 0.3 * brightest)
    );
}

#[test]
fn the_studio_comes_on_unless_emitters_light_the_model() {
    let folder = Folder::new();
    let model = |size: f32| {
        format!(
            "mtllib m.mtl\nusemtl grey\nv -1 0 1\nv 1 0 1\nv 1 0 -1\nv -1 0 -1\nf 1 2 3 4\nusemtl glow\n\
            v -{size} 1 -{size}\nv {size} 1 -{size}\nv 0 1 {size}\nf 5 6 7\n"
        )
    };
    folder
        .write("m.mtl", "newmtl grey\nKd 0.6\nnewmtl glow\nKd 0\nKe 8\n")
        .write("decal.obj", model(0.02))
        .write("lamp.obj", model(0.8));
    for (file, flags, in_studio) in
        [("decal.obj", "", true), ("lamp.obj", "", false), ("decal.obj", "--env none", false)]
    {
        let outcome = folder.run("render", file, &format!("--size 16x16 -o out.pfm {flags}")).ok();
        assert_eq!(outcome.stderr.contains("studio"), in_studio, "{file} {flags}: {}", outcome.stderr);
        assert_eq!(Picture::from_pfm(&folder.read("out.pfm")).at(0, 0)[0] > 0.0, in_studio, "{file} {flags}");
    }
}

#[test]
fn a_light_without_shadows_is_undimmed_by_glass_and_costs_no_rays() {
    let folder = Folder::new();
    // A card and a light in a ball of tinted glass, which halves the light between them.
    let scene = |shadows: bool| {
        format!(
            "{}{CARD}[materials.glass]\ntype = 'pbr'\ntransmission = 1\nroughness = 0\nabsorption = {{ color = 0.5, distance = 2 }}\n\
             [[shapes]]\ntype = 'sphere'\ncenter = [0, 0, 0]\nradius = 4\nmaterial = 'glass'\n\
             [[lights]]\ntype = 'point'\nposition = [0, 0, 2]\nshadows = {shadows}\n",
            it("specular = 0")
        )
    };
    let flags = "--eye 0,0,5 --look-at 0,0,0 --ortho 0.02 --size 8x8 --spp 64 --bounces 2 --stats stats.json";
    let [(dimmed, rays), (undimmed, no_rays)] = [true, false].map(|shadows| {
        (
            mean(&trace(&folder, &scene(shadows), flags))[0],
            folder.json("stats.json")["rays"]["shadow"].clone(),
        )
    });
    assert_within(dimmed / undimmed, 0.5, 0.01);
    assert!(rays.as_u64().unwrap() > 3000 && no_rays == 0, "{rays} {no_rays}");
}

#[test]
fn the_ground_shows_only_shadows() {
    let folder = Folder::new();
    let scene = it("specular = 0") + BALL;
    let from_above = "--eye 0,9,0 --look-at 0,0,0 --ortho 6 --ground --spp 256";
    let picture = trace(&folder, &scene, &format!("{from_above} --env 1,1,1"));
    for radius in [1.2f32, 2.0, 2.8] {
        // A ball that rests on a plane hides this share of an even sky.
        let hidden = (1.0 + radius * radius).powf(-1.5);
        assert_within(
            mean_where(&picture, |x, y| (3.0 * x.hypot(y) - radius).abs() < 0.08)[0],
            1.0 - hidden,
            0.01,
        );
    }
    let sunny = scene + "[[lights]]\ntype = \"directional\"\ndirection = [2, -1, 0]\n";
    let picture = trace(&folder, &sunny, &format!("{from_above} --background 0.5,0.5,0.5"));
    assert_eq!([picture.at(55, 32), picture.at(8, 32)], [[0.0; 3], [0.5; 3]]);
}
