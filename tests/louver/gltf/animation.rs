//! Keyframes, morph targets and skins, checked by where they put the square.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Mat4, Vec3};
use serde_json::json;

use super::*;

fn animated<const N: usize>(
    mut model: Model,
    node: usize,
    path: &str,
    interpolation: &str,
    values: &[[f32; N]],
) -> Model {
    let (times, values) = (model.floats(&[[1.0], [3.0]]), model.floats(values));
    let animation = json!({
        "name": format!("{path}{}", model.json["animations"].as_array().map_or(0, Vec::len)),
        "samplers": [{ "input": times, "output": values, "interpolation": interpolation }],
        "channels": [{ "sampler": 0, "target": { "node": node, "path": path } }],
    });
    model.add("animations", animation);
    model
}

fn at_x(x: f64) -> [[f64; 3]; 2] {
    [[x - 1.0, -1.0, 0.0], [x + 1.0, 1.0, 0.0]]
}

/// Node 1 holds the bottom edge. Node 2 is its child at the top edge, holds that, and slides 4 along +X. A
/// morph target lifts the top edge by 2.
pub fn skinned_and_morphed() -> Model {
    let mut model = Model::square();
    let joints = model.accessor(5121, &[[0u8; 4], [0; 4], [0, 1, 0, 0], [1, 0, 0, 0]]);
    let weights = model.accessor(5121, &[[255u8, 0, 0, 0], [255, 0, 0, 0], [51, 204, 0, 0], [255, 0, 0, 0]]);
    let binds =
        model.floats(&[Vec3::ZERO, Vec3::NEG_Y].map(|shift| Mat4::from_translation(shift).to_cols_array()));
    let lift = model.floats(&[[0.0; 3], [0.0; 3], [0.0, 2.0, 0.0], [0.0, 2.0, 0.0]]);
    let model = (model.attribute("JOINTS_0", joints).attribute("WEIGHTS_0", weights))
        .with(&format!("{PRIMITIVE}/targets/0/POSITION"), lift.into())
        .with("skins/0", json!({ "joints": [1, 2], "inverseBindMatrices": binds }))
        .with("nodes", json!([{ "mesh": 0, "skin": 0, "translation": [0, 0, 50] }, { "children": [2] }, { "translation": [0, 1, 0] }]));
    animated(
        animated(model, 2, "translation", "LINEAR", &[[0.0, 1.0, 0.0], [4.0, 1.0, 0.0]]),
        0,
        "weights",
        "LINEAR",
        &[[0.0], [1.0]],
    )
}

#[test]
fn keys_are_stepped_blended_or_splined_and_held_at_the_ends() {
    let moving = |interpolation, values: &[f32]| {
        let values: Vec<_> = values.iter().map(|&x| [x, 0.0, 0.0]).collect();
        animated(
            Model::square().with("nodes/0/translation", json!([7, 0, 0])),
            0,
            "translation",
            interpolation,
            &values,
        )
    };
    let linear = moving("LINEAR", &[10.0, 30.0]);
    for (flags, x) in
        [("", 7.0), ("--animation 0", 10.0), ("--time -5", 10.0), ("--time 1.5", 15.0), ("--time 99", 30.0)]
    {
        linear.assert_bounds(flags, at_x(x));
    }
    assert_eq!(linear.info("")["duration_s"], 3.0);
    moving("STEP", &[10.0, 30.0]).assert_bounds("--time 2.9", at_x(10.0));
    moving("STEP", &[10.0, 30.0]).assert_bounds("--time 3", at_x(30.0));
    // A quarter of the way, Hermite's four weights are 27/32, 9/64, 5/32 and −3/64; slopes count for 2 s.
    let expected = 10.0 * 27.0 / 32.0 + 2.0 * 8.0 * 9.0 / 64.0 + 30.0 * 5.0 / 32.0 - 2.0 * 16.0 * 3.0 / 64.0;
    moving("CUBICSPLINE", &[99.0, 10.0, 8.0, 16.0, 30.0, 99.0]).assert_bounds("--time 1.5", at_x(expected));
}

#[test]
fn rotations_take_the_short_way_at_an_even_pace() {
    let arm =
        Model::square().with("nodes/0/translation", json!([10, 0, 0])).with("nodes/1/children", json!([0]));
    let model = animated(
        arm,
        1,
        "rotation",
        "LINEAR",
        &[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -FRAC_1_SQRT_2, -FRAC_1_SQRT_2]],
    );
    let (sin, cos) = 22.5f64.to_radians().sin_cos();
    model.assert_bounds(
        "--time 1.5",
        [-1.0, 1.0].map(|side| [10.0 * cos + side * (sin + cos), 10.0 * sin + side * (sin + cos), 0.0]),
    );
}

#[test]
fn animations_play_together_unless_they_are_alternatives() {
    let model = animated(Model::square(), 0, "translation", "LINEAR", &[[0.0; 3], [5.0, 0.0, 0.0]]);
    let model = animated(model, 0, "translation", "LINEAR", &[[0.0; 3], [-5.0, 0.0, 0.0]]);
    let model = animated(model, 0, "scale", "LINEAR", &[[1.0; 3], [1.0, 2.0, 1.0]]);
    model.assert_bounds("--time 3", [[4.0, -2.0, 0.0], [6.0, 2.0, 0.0]]);
    model.assert_bounds("--time 3 --animation translation1", at_x(-5.0));
    model.run("info", "--animation run").exits(2, &["no animation `run`", "2 `scale2`"]);
}

#[test]
fn joints_and_not_the_node_place_a_morphed_skin() {
    let model = skinned_and_morphed();
    model.assert_bounds("", at_x(0.0));
    model.assert_bounds("--time 3", [[-1.0, -1.0, 0.0], [1.0 + 0.8 * 4.0, 3.0, 0.0]]);
    // Framing follows the pose.
    let camera = |flags| model.info(flags)["camera"]["look_at"][1].as_f64().unwrap();
    assert!(camera("--time 3") > camera("") + 0.5);
}

#[test]
fn each_node_morphs_by_its_own_weights_or_else_the_meshs() {
    let model = skinned_and_morphed().with("animations", json!([])).with("meshes/0/weights", json!([0.5]));
    model
        .clone()
        .with("nodes", json!([{ "mesh": 0 }]))
        .assert_bounds("", [[-1.0, -1.0, 0.0], [1.0, 2.0, 0.0]]);
    let both = json!([{ "mesh": 0, "translation": [5, 0, 0] }, { "mesh": 0, "weights": [-2] }]);
    model.with("nodes", both).assert_bounds("", [[-1.0, -3.0, 0.0], [6.0, 2.0, 0.0]]);
}

#[test]
fn cameras_move_with_their_nodes() {
    let model = (Model::square().with("nodes/1/camera", json!(0)))
        .with("cameras/0", json!({ "type": "perspective", "perspective": { "yfov": 1 } }));
    let model = animated(model, 1, "translation", "LINEAR", &[[0.0, 0.0, 2.0], [0.0, 0.0, 6.0]]);
    assert_eq!(model.info("--time 2")["camera"]["position"], json!([0.0, 0.0, 4.0]));
}

fn pointed<const N: usize>(mut model: Model, pointer: &str, values: &[[f32; N]]) -> Model {
    model = animated(model, 0, "pointer", "LINEAR", values);
    let last = model.json["animations"].as_array().unwrap().len() - 1;
    let target =
        json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    model
        .with(&format!("animations/{last}/channels/0/target"), target)
        .with("extensionsUsed", json!(["KHR_animation_pointer"]))
}

#[test]
fn pointers_animate_nodes_materials_and_textures() {
    pointed(Model::square(), "/nodes/0/translation", &[[0.0; 3], [4.0, 0.0, 0.0]])
        .assert_bounds("--time 2", at_x(2.0));
    let fading = pointed(
        Model::square(),
        "/materials/0/pbrMetallicRoughness/baseColorFactor",
        &[[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]],
    );
    assert_eq!(
        ["", "--time 0", "--time 2"].map(|flags| fading.quarters(flags)[0]),
        [WHITE, RED, [0.5, 0.0, 0.5]]
    );
    let offset = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset";
    assert_eq!(
        pointed(Model::square().painted(&QUARTERS), offset, &[[0.0; 2], [0.5, 0.0]]).quarters("--time 3"),
        [GREEN, RED, WHITE, BLUE]
    );

    let pair = Model::square()
        .with("nodes/1", json!({ "children": [2] }))
        .with("nodes/2", json!({ "mesh": 0, "translation": [4, 0, 0] }));
    let blinking = pointed(pair, "/nodes/1/extensions/KHR_node_visibility/visible", &[[0.0], [1.0]]);
    blinking.assert_bounds("--time 0", at_x(0.0));
    blinking.assert_bounds("--time 3", [[-1.0, -1.0, 0.0], [5.0, 1.0, 0.0]]);
    pointed(Model::square(), "/materials/7/alphaCutoff", &[[0.0], [1.0]])
        .run("info", "")
        .exits(0, &["cannot be animated"]);
}

#[test]
fn pointers_animate_lights_and_cameras() {
    let model = Model::square()
        .with("materials/0", json!({ "pbrMetallicRoughness": { "metallicFactor": 0 }, "extensions": { "KHR_materials_specular": { "specularFactor": 0 } } }))
        .with("extensions/KHR_lights_punctual/lights/0", json!({ "type": "directional" }))
        .with("cameras/0", json!({ "type": "perspective", "perspective": { "yfov": 1 } }))
        .with("nodes/1", json!({ "camera": 0, "translation": [0, 0, 9], "extensions": { "KHR_lights_punctual": { "light": 0 } } }));
    let model = pointed(
        model,
        "/extensions/KHR_lights_punctual/lights/0/intensity",
        &[[0.0], [std::f32::consts::PI]],
    );
    let model = pointed(model, "/cameras/0/perspective/yfov", &[[0.2], [0.6]]);
    assert_eq!(model.quarters("--time 2")[0], [0.5; 3]);
    assert!((model.info("--time 2")["camera"]["fov"].as_f64().unwrap() - 0.4f64.to_degrees()).abs() < 1e-3);
}

#[test]
fn the_shutter_blurs_nodes_skins_morphs_and_cameras() {
    // The share of the time for which each of four columns is covered, in the row at this height.
    let covered = |model: &Model, flags: &str, height: f32| {
        let picture =
            model.render(&format!("--integrator path --env none --size 16 --spp 256 --time 2 {flags}"));
        [0, 1, 2, 3].map(|column| {
            crate::path::mean_where(&picture, |x, y| {
                ((x + 1.0) * 2.0) as usize == column && (y - height).abs() < 0.13
            })[0]
        })
    };
    let assert_trail = |actual: [f32; 4], expected: [f32; 4]| {
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.015), "{actual:?}")
    };
    let (wide, trail) = ("--eye 0,0,5 --look-at 0,0,0 --ortho 4", [0.25, 0.75, 0.75, 0.25]);
    let slide = [[-2.0, 0.0, 0.0], [2.0, 0.0, 0.0]];
    let moving = animated(Model::square(), 0, "translation", "LINEAR", &slide);
    assert_trail(covered(&moving, &format!("{wide} --shutter 1"), 0.0), trail);
    assert_trail(covered(&moving, wide, 0.0), [0.0, 1.0, 1.0, 0.0]);

    let mut morphed = Model::square();
    let shift = morphed.floats(&[[1.0, 0.0, 0.0]; 4]);
    let morphed = animated(
        morphed.with(&format!("{PRIMITIVE}/targets/0/POSITION"), shift.into()),
        0,
        "weights",
        "LINEAR",
        &[[-2.0], [2.0]],
    );
    assert_trail(covered(&morphed, &format!("{wide} --shutter 1"), 0.0), trail);
    let flags = "--eye 2,0,5 --look-at 2,0,0 --ortho 4";
    let [sharp, blurred] =
        ["", "--shutter 1"].map(|more| covered(&skinned_and_morphed(), &format!("{flags} {more}"), 0.75));
    assert!(sharp[1] == 1.0 && blurred[1] < 0.95, "{sharp:?} {blurred:?}");

    let lens =
        json!({ "type": "orthographic", "orthographic": { "xmag": 2, "ymag": 2, "znear": 0, "zfar": 99 } });
    let filmed = Model::square().with("cameras/0", lens).with("nodes/1", json!({ "camera": 0 }));
    let filmed = animated(filmed, 1, "translation", "LINEAR", &slide.map(|[x, ..]| [x, 0.0, 5.0]));
    assert_trail(covered(&filmed, "--shutter 1", 0.0), trail);
}
