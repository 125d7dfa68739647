//! Punctual lights, and the normals that they show.

use std::f32::consts::PI;

use glam::Vec3;
use serde_json::{Value, json};

use super::*;
use crate::support::assert_near;

/// A white matte square, with `light` two units in front of it.
fn lit(light: Value) -> Model {
    let matte = json!({ "pbrMetallicRoughness": { "metallicFactor": 0 }, "extensions": { "KHR_materials_specular": { "specularFactor": 0 } } });
    (Model::square().with("materials/0", matte).with("extensions/KHR_lights_punctual/lights/0", light))
        .with("nodes/1", json!({ "translation": [0, 0, 2], "scale": [3, 3, 3], "extensions": { "KHR_lights_punctual": { "light": 0 } } }))
}

/// At (`x`, 0, 0).
fn irradiance(model: &Model, x: f32) -> [f32; 3] {
    let picture = model.render(&format!(
        "--integrator path --eye {x},0,1 --look-at {x},0,0 --ortho 0.001 --size 1x1 --spp 16 --bounces 1 --env none"
    ));
    picture.middle().map(|radiance| radiance * PI)
}

#[test]
fn lights_are_in_lux_and_candela() {
    assert_near(
        irradiance(&lit(json!({ "type": "directional", "intensity": 2, "color": [1, 0.5, 0] })), 0.0),
        [2.0, 1.0, 0.0],
        1e-3,
    );
    assert_near(irradiance(&lit(json!({ "type": "point", "intensity": 8 })), 0.0), [2.0; 3], 1e-3);
    assert_near(
        irradiance(&lit(json!({ "type": "point", "intensity": 8, "range": 1.9 })), 0.0),
        [0.0; 3],
        0.0,
    );

    let spot = lit(
        json!({ "type": "spot", "intensity": 8, "spot": { "innerConeAngle": 0.1, "outerConeAngle": 0.4 } }),
    );
    let cosine = 2.0 / 4.25f32.sqrt();
    let fade = ((cosine - 0.4f32.cos()) / (0.1f32.cos() - 0.4f32.cos())).powi(2);
    for (x, expected) in [(0.0, 2.0), (0.5, 8.0 * fade * cosine / 4.25), (0.9, 0.0)] {
        assert_near(irradiance(&spot, x), [expected; 3], 2e-3);
    }
}

#[test]
fn a_normal_map_leans_along_given_or_generated_tangents() {
    // The sun stands 30° towards +Y, which is up in the image.
    let turn = (-15f32).to_radians();
    let mut model =
        lit(json!({ "type": "directional" })).with("nodes/1/rotation", json!([turn.sin(), 0, 0, turn.cos()]));
    let (normals, map) = (model.floats(&[[0.0, 0.0, 1.0]; 4]), model.texture(&[[128, 160, 251, 255]]));
    let [along, mirrored] = [1.0, -1.0].map(|sign| model.floats(&[[1.0, 0.0, 0.0, sign]; 4]));
    let upside_down = model.floats(&[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
    let flat = model.with("materials/0/normalTexture", map);
    let smooth = flat.clone().attribute("NORMAL", normals);

    let lean = (Vec3::new(128.0, 160.0, 251.0) / 127.5 - 1.0).normalize();
    for (model, sign) in [
        (flat, 1.0),
        (smooth.clone(), 1.0),
        (smooth.clone().attribute("TANGENT", along), 1.0),
        (smooth.clone().attribute("TANGENT", mirrored), -1.0),
        (smooth.attribute("TEXCOORD_0", upside_down), -1.0),
    ] {
        assert_near(irradiance(&model, 0.3), [lean.dot(Vec3::new(0.0, 0.5 * sign, 0.75f32.sqrt())); 3], 0.04);
    }
}

/// The exposure, the tone map, whether it is in the studio, and the level in the middle.
fn look(model: &Model, flags: &str) -> (Value, Value, Value, u8) {
    let folder = Folder::new();
    let picture = folder.write("a.glb", model.glb()).show("a.glb", &format!("--size 16 {flags}"));
    let stats = folder.json("shown.json");
    (
        stats["exposure"].as_f64().unwrap().round().into(),
        stats["tone_map"].clone(),
        stats["studio"].clone(),
        picture[(8, 8)][1],
    )
}

#[test]
fn blenders_lights_are_exposed_as_blender_shows_them() {
    let exported = |intensity: f64| {
        lit(json!({ "type": "directional", "intensity": intensity }))
            .with("asset/generator", json!("Khronos glTF Blender I/O v4.2"))
    };
    // A sun of strength 3, in the exporter's default units and in its plain ones.
    for (intensity, stops) in [(3.0 * 683.0, -9.0), (3.0, 0.0)] {
        let (exposure, map, studio, level) = look(&exported(intensity), "");
        assert_eq!((exposure, map, studio), (json!(stops), json!("agx"), json!(false)));
        assert!((195..205).contains(&level), "{level}");
    }
    assert_eq!(look(&exported(3.0 * 683.0), "--exposure 0 --tone-map neutral").3, 255);
    assert_eq!(look(&exported(3.0 * 683.0), "--lights none").2, true);
}

#[test]
fn a_lamp_turns_the_studio_off_only_if_it_lights_the_model() {
    let behind =
        lit(json!({ "type": "point", "intensity": 20 })).with("nodes/1/translation", json!([0, 0, -2]));
    let spot = lit(json!({ "type": "spot", "intensity": 20, "spot": { "outerConeAngle": 0.15 } }));
    let composed = (spot.clone().with("nodes/2", json!({ "camera": 0, "translation": [0, 0, 3] })))
        .with("cameras/0", json!({ "type": "perspective", "perspective": { "yfov": 0.6 } }));
    for (model, has_studio) in [
        (lit(json!({ "type": "point", "intensity": 8 })), false),
        (lit(json!({ "type": "point", "intensity": 1e-5 })), true),
        (behind, true),
        (spot, true),
        (composed, false),
    ] {
        let (exposure, _, studio, level) = look(&model, "");
        assert!(studio == has_studio && exposure == 0.0 && level > 100, "{has_studio}: {exposure} {level}");
    }
}

#[test]
fn a_coat_dims_emission_and_specular_scales_what_a_solid_reflects() {
    let flags = "--integrator path --eye 0,0,3 --look-at 0,0,0 --fov 1 --size 4x4 --spp 1024 --env 1,1,1";
    let black = json!({ "baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0 });
    for (specular, expected) in [(1.0, 0.04), (0.5, 0.02), (0.0, 0.0)] {
        let extensions = json!({
            "KHR_materials_transmission": { "transmissionFactor": 1 },
            "KHR_materials_volume": { "thicknessFactor": 1 },
            "KHR_materials_specular": { "specularFactor": specular },
        });
        let model = Model::square()
            .with("materials/0", json!({ "pbrMetallicRoughness": black, "extensions": extensions }));
        assert_near(crate::path::mean(&model.render(flags)), [expected; 3], 1e-3);
    }
    let coat = json!({ "KHR_materials_clearcoat": { "clearcoatFactor": 1 } });
    let lamp =
        Model::square().with("materials/0", json!({ "emissiveFactor": [1, 1, 1], "extensions": coat }));
    assert_eq!(lamp.quarters("")[0], [0.96; 3]);
}
