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
        "--integrator path --eye {x},0,1 --look-at {x},0,0 --ortho 0.001 --size 1x1 --spp 16 --bounces 1"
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
