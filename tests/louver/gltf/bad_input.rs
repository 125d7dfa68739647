//! Broken and oversized files.

use serde_json::json;

use super::*;
use crate::bad_input::{assert_flawed, assert_refused};

#[track_caller]
fn refuses(model: Model, saying: &[&str]) {
    assert_refused("a.glb", model.glb(), saying);
}

#[test]
fn a_bad_value_that_the_file_can_do_without_costs_one_warning() {
    for (path, value, saying) in [
        ("nodes/0/scale", json!([1, 1]), &["nodes[0].scale", "3 numbers"][..]),
        ("nodes/0/matrix", json!(vec![Value::Null; 16]), &["nodes[0].matrix", "16 numbers"]),
        ("nodes/0/children", json!([5]), &["nodes[0].children[0]", "item 5"]),
        ("nodes/1", json!({ "mesh": 3 }), &["nodes[1].mesh", "item 3"]),
        ("accessors/0/count", json!(3), &["meshes[0].primitives[0]", "vertex 3, but has only 3"]),
        ("meshes/0/primitives/0/material", json!(7), &["primitives[0].material", "item 7"]),
        ("materials/0/alphaMode", json!("GLASS"), &["materials[0].alphaMode", "`BLEND`"]),
        ("materials/0/emissiveFactor", json!([1, 1, "x"]), &["materials[0].emissiveFactor"]),
        ("materials/0/normalTexture", json!({ "index": -1 }), &["normalTexture.index"]),
    ] {
        assert_flawed("a.glb", Model::square().with(path, value).glb(), saying);
    }
    let mut model = Model::square();
    let broken = model.floats(&[CORNERS[0], [f32::NAN; 3], CORNERS[2], CORNERS[3]]);
    assert_flawed(
        "a.glb",
        model.attribute("POSITION", broken).glb(),
        &["meshes[0]", "vertex 1", "not finite"],
    );
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (path, value, saying) in [
        ("asset/version", json!("1.0"), &["asset.version", "version 2.0"][..]),
        ("asset/minVersion", json!("2.1"), &["asset.minVersion", "version 2.0"]),
        ("accessors/2/componentType", json!(5122), &["accessors[2].componentType", "unsigned"]),
        ("nodes/0/mesh", json!(4), &["nodes[0].mesh", "item 4 of `meshes`, which has 1"]),
        ("nodes/0/mesh", json!("box"), &["nodes[0].mesh", "whole number"]),
        ("nodes/0/scale", json!([1e13, 1, 1]), &["node 0", "limit"]),
        ("nodes/0/children", json!([0]), &["nodes[0]", "cycle"]),
        ("nodes", json!([{ "mesh": 0 }, { "children": [2] }, { "children": [1] }]), &["cycle"]),
        (
            "nodes",
            json!([{ "mesh": 0 }, { "children": [0] }, { "children": [0] }]),
            &["nodes[2].children[0]", "already a child"],
        ),
        ("nodes", json!([]), &["nothing to render"]),
        ("accessors/0/count", json!(5), &["accessors[0]", "need 60 bytes"]),
        ("accessors/0/type", json!("VEC2"), &["accessors[0].type", "`VEC3`"]),
        ("accessors/2/componentType", json!(7), &["accessors[2].componentType"]),
        ("bufferViews/0/byteStride", json!(4), &["accessors[0]", "4 bytes apart"]),
        ("bufferViews/0/byteLength", json!(4000), &["bufferViews[0]", "ends at byte 4000"]),
    ] {
        refuses(Model::square().with(path, value), saying);
    }
    let second_buffer = Model::square().with("buffers/1", json!({ "byteLength": 48 }));
    refuses(second_buffer.with("bufferViews/0/buffer", json!(1)), &["buffers[1]", "only the first buffer"]);
    let mut model = Model::square();
    let broken = model.floats(&[CORNERS[0], CORNERS[1], [f32::NAN; 3], CORNERS[3]]);
    refuses(model.attribute("POSITION", broken), &["meshes[0]", "vertex 2", "not finite"]);
    refuses(
        animation::skinned_and_morphed().with("skins/0/joints", json!([1])),
        &["nodes[0].skin", "joint 1"],
    );
    assert_refused("a.gltf", "{\n  \"asset\": {,\n}", &["a.gltf:2:13", "JSON"]);
    assert_refused("a.gltf", "[]", &["not glTF"]);
    for (uri, saying) in
        [("gone.bin", "cannot find `gone.bin`"), ("https://example.invalid/a.bin", "nothing is ever fetched")]
    {
        assert_refused(
            "a.gltf",
            Model::square().text_with(json!({ "uri": uri })),
            &["buffers[0].uri", saying],
        );
    }
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_made() {
    refuses(Model::square().with("accessors/2/count", json!(1u64 << 40)), &["limit of 536870912"]);

    let unstored = |count: u64| json!({ "componentType": 5126, "type": "VEC3", "count": count });
    refuses(Model::square().with("accessors/0", unstored(1 << 40)), &["accessors[0]", "limit"]);
    let copies =
        Model::square().with("nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION", json!(3));
    refuses(copies.with("accessors/3", unstored(1 << 30)), &["limit of 16777216"]);
    let packed = geometry::meshopt_packed(Model::square());
    refuses(
        packed.with("bufferViews/0/extensions/KHR_meshopt_compression/count", json!(1u64 << 30)),
        &["cannot hold"],
    );

    let mut model = Model::square().painted(&QUARTERS);
    let view = model.view(b"P6 60000 60000 255 ");
    refuses(model.with("images/0/bufferView", view.into()), &["images[0]", "60000x60000", "limit"]);
    assert_refused("a.gltf", "[".repeat(100_000), &["limit"]);
}
