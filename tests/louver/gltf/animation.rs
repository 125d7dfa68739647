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
