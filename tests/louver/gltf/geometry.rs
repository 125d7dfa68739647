//! Containers, accessors, primitives and nodes.

use std::f64::consts::FRAC_1_SQRT_2;

use serde_json::{Value, json};

use super::*;

/// With its first three buffer views compressed, and a fallback buffer that has no data.
pub fn meshopt_packed(mut model: Model) -> Model {
    // With 8 bits of exponent and 24 of mantissa: 256 · 2⁻⁸ is 1.
    let exponential = CORNERS.map(|corner| corner.map(|x| (-8i32 << 24) | ((x * 256.0) as i32 & 0xff_ffff)));
    let uvs = [[0f32, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
    let streams = [
        (meshopt::encode_vertex_buffer(&exponential), "ATTRIBUTES", "EXPONENTIAL", 4, 12),
        (meshopt::encode_vertex_buffer(&uvs), "ATTRIBUTES", "NONE", 4, 8),
        (meshopt::encode_index_buffer(&[0, 1, 2, 0, 2, 3], 4), "TRIANGLES", "NONE", 6, 2),
    ];
    for (index, (packed, mode, filter, count, stride)) in streams.into_iter().enumerate() {
        let view = model.view(&packed.unwrap());
        let mut extension = model.json["bufferViews"][view].clone();
        (extension["mode"], extension["filter"]) = (mode.into(), filter.into());
        (extension["count"], extension["byteStride"]) = (count.into(), stride.into());
        model.json["bufferViews"][index] = json!({ "buffer": 1, "byteLength": count * stride, "extensions": { "KHR_meshopt_compression": extension } });
    }
    model
        .with("buffers/1", json!({ "byteLength": 48 }))
        .with("extensionsRequired/0", json!("KHR_meshopt_compression"))
}

#[test]
fn a_file_gives_the_same_picture_however_it_is_saved() {
    let (folder, model) = (Folder::new(), Model::square().painted(&QUARTERS));
    assert_eq!(model.quarters(""), [RED, GREEN, BLUE, WHITE]);
    let (expected, text) = (model.render(HEAD_ON), model.gltf());
    let beside =
        |uri: &str| model.text_with(json!({ "byteLength": model.bytes.len(), "uri": uri })).into_bytes();
    for name in ["my data.bin", "100%.bin", "a%20b.bin", "Bin/é.bin"] {
        folder.write(name, &model.bytes);
    }
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for (name, content) in [
        ("embedded.gltf", text.clone().into_bytes()),
        ("WINDOWS.GLTF", format!("\u{feff}{}", text.replace('\n', "\r\n")).into()),
        ("wide.gltf", utf16),
        ("decimals.gltf", text.replace("\"count\": 4", "\"count\": 4.0").into()),
        ("misnamed.gltf", model.glb()),
        ("misnamed.glb", text.clone().into()),
        ("escaped.gltf", beside("my%20data.bin")),
        ("unescaped.gltf", beside("my data.bin")),
        ("percent.gltf", beside("100%.bin")),
        ("literal.gltf", beside("a%20b.bin")),
        ("backslash.gltf", beside(".\\bin\\%C3%A9.bin")),
    ] {
        assert!(folder.render_text(name, content, &format!("{HEAD_ON} --strict")) == expected, "{name}");
    }
    // Where both readings of a name exist, the decoded one is meant.
    folder.write("my%20data.bin", "");
    assert!(folder.render("escaped.gltf", HEAD_ON) == expected);
}

#[test]
fn every_layout_of_the_vertices_gives_the_same_picture() {
    let plain = Model::square().painted(&QUARTERS);
    let mut model = plain.clone();
    let rows = CORNERS.map(|[x, y, z]| [(x + 1.0) / 2.0, (1.0 - y) / 2.0, x, y, z]);
    let view = model.view(bytemuck::cast_slice(&rows));
    let interleaved = (model.clone().with(&format!("bufferViews/{view}/byteStride"), json!(20)))
        .with("accessors/0/bufferView", view.into())
        .with("accessors/0/byteOffset", json!(8))
        .with("accessors/1/bufferView", view.into());

    let shorts = model.accessor(5122, &CORNERS.map(|corner| corner.map(|x| x as i16 * 1000)));
    let bytes = model.accessor(5120, &CORNERS.map(|corner| corner.map(|x| (x * 128.0) as i8)));
    let uvs = model.accessor(5121, &[[0u8, 255], [255, 255], [255, 0], [0, 0]]);
    let places = model.view(&[0, 1, 2, 3]);
    let sparse = json!({ "count": 4, "indices": { "bufferView": places, "componentType": 5121 }, "values": { "bufferView": 0 } });
    let (strip, fan) =
        (model.accessor(5121, &[[0u8], [1], [3], [2]]), model.accessor(5125, &[[1u32], [2], [3], [0]]));
    let normalized =
        |accessor: usize| model.clone().with(&format!("accessors/{accessor}/normalized"), json!(true));
    let drawn = |mode: u32, indices: Value| {
        model
            .clone()
            .with(&format!("{PRIMITIVE}/mode"), mode.into())
            .with(&format!("{PRIMITIVE}/indices"), indices)
    };
    for (name, model) in [
        ("interleaved", interleaved),
        (
            "quantised",
            model.clone().attribute("POSITION", shorts).with("nodes/0/scale", json!([1e-3, 1e-3, 1e-3])),
        ),
        ("normalised", normalized(bytes).attribute("POSITION", bytes)),
        ("normalised coordinates", normalized(uvs).attribute("TEXCOORD_0", uvs)),
        (
            "sparse",
            model.clone().with("accessors/0/bufferView", Value::Null).with("accessors/0/sparse", sparse),
        ),
        ("strip", drawn(5, strip.into())),
        ("fan", drawn(6, fan.into())),
        ("fan without indices", drawn(6, Value::Null)),
        ("meshopt", meshopt_packed(plain.clone())),
    ] {
        // As an emitter, it shows only if its front faces the camera.
        let glowing = json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 0 } });
        assert_eq!(model.with("materials/0", glowing).quarters(""), [RED, GREEN, BLUE, WHITE], "{name}");
    }
}

#[test]
fn the_primitives_of_a_mesh_keep_their_own_attributes_and_materials() {
    let mut model = Model::square().painted(&QUARTERS);
    let (lower, upper) = (model.accessor(5121, &[[0u8], [1], [2]]), model.accessor(5121, &[[0u8], [2], [3]]));
    let colors = model.floats(&[[0.25, 0.5, 0.75]; 4]);
    let model = (model.with(&format!("{PRIMITIVE}/indices"), lower.into()))
        .with(
            "meshes/0/primitives/1",
            json!({ "attributes": { "POSITION": 0, "COLOR_0": colors }, "indices": upper, "material": 1 }),
        )
        .with("materials/1/extensions/KHR_materials_unlit", json!({}));
    let [top_left, _, _, bottom_right] = model.quarters("");
    crate::support::assert_near(top_left, [0.25, 0.5, 0.75], 0.003);
    assert_eq!(bottom_right, WHITE);
}

#[test]
fn nodes_place_one_stored_mesh() {
    let quarter_turn = json!([0, 0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]);
    let model = (Model::square().with("nodes/0/scale", json!([2, 1, 1])))
        .with("nodes/1", json!({ "children": [0], "rotation": quarter_turn, "translation": [10, 0, 0] }))
        .with(
            "nodes/2",
            json!({ "children": [1], "matrix": [1, 0, 0, 0, 0, 3, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1] }),
        );
    model.assert_bounds("", [[9.0, -6.0, 5.0], [11.0, 6.0, 5.0]]);

    let mut model = model
        .with("nodes/3", json!({ "mesh": 0 }))
        .with("scenes", json!([{ "nodes": [2] }, { "nodes": [3] }]))
        .with("scene", json!(1));
    let (places, sizes) = (
        model.floats(&[[0.0; 3], [0.0, 4.0, 0.0], [7.0, 0.0, 0.0]]),
        model.floats(&[[1.0; 3], [1.0; 3], [3.0; 3]]),
    );
    let model = model.with(
        "nodes/3/extensions/EXT_mesh_gpu_instancing/attributes",
        json!({ "TRANSLATION": places, "SCALE": sizes }),
    );
    model.assert_bounds("", [[-1.0, -3.0, 0.0], [10.0, 5.0, 0.0]]);
    let scene = &model.info("")["scene"];
    assert_eq!([&scene["meshes"], &scene["instances"], &scene["triangles"]], [1, 3, 6]);
}

#[test]
fn a_node_may_be_mirrored_flattened_shrunk_away_or_hidden() {
    let glowing = json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 0 } });
    let model = Model::square().painted(&QUARTERS).with("materials/0", glowing);
    let scaled = |scale: Value| model.clone().with("nodes/0/scale", scale);
    assert_eq!(scaled(json!([-1, 1, 1])).quarters(""), [GREEN, RED, WHITE, BLUE]);
    assert_eq!(scaled(json!([1, 1, 0])).quarters(""), [RED, GREEN, BLUE, WHITE]);
    for gone in [
        json!({ "scale": [0, 0, 0] }),
        json!({ "extensions": { "KHR_node_visibility": { "visible": false } } }),
    ] {
        let model = model
            .clone()
            .with("nodes/1", gone)
            .with("nodes/1/children", json!([2]))
            .with("nodes/2/mesh", json!(0));
        assert_eq!(model.info("")["scene"]["instances"], 1);
    }
}

#[test]
fn cameras_count_in_the_order_of_their_nodes() {
    let cameras = json!([
        { "name": "plan", "type": "orthographic", "orthographic": { "xmag": 2, "ymag": 1.5, "znear": 0, "zfar": 9 } },
        { "type": "perspective", "perspective": { "yfov": std::f64::consts::FRAC_PI_2, "znear": 0.1 } },
    ]);
    let model = (Model::square().painted(&QUARTERS).with("cameras", cameras))
        .with(
            "nodes/1",
            json!({ "name": "rolled", "camera": 1, "translation": [0, 0, 1], "rotation": [0, 0, 1, 0] }),
        )
        .with(
            "nodes/2",
            json!({ "name": "above", "camera": 0, "translation": [0, 4, 0], "rotation": [-1, 0, 0, 1] }),
        );
    let picture = model.render("--integrator path --size 16x16 --spp 1");
    assert_eq!([picture.at(1, 1), picture.at(14, 14)], [WHITE, RED]);
    assert_eq!(model.info("")["cameras"], json!(["rolled", "above"]));
    for choice in ["1", "above", "plan"] {
        let camera = &model.info(&format!("--camera {choice}"))["camera"];
        assert_eq!((&camera["position"], &camera["height"]), (&json!([0.0, 4.0, 0.0]), &json!(3.0)));
        assert!(camera["look_at"][1].as_f64().unwrap().abs() < 1e-9);
    }
    model.run("render", "--camera 2").exits(2, &["no camera `2`", "0 `rolled`, 1 `above`"]);
}

#[test]
fn a_scene_file_can_place_a_model() {
    let (folder, model) =
        (Folder::new(), Model::square().painted(&QUARTERS).with("nodes/0/translation", json!([1, 0, 0])));
    folder.write("m.glb", model.glb());
    let scene = "shapes = [{ type = 'mesh', file = 'm.glb', instances = [{ translate = [-1, 0, 0] }, { translate = [9, 0, 0] }] }]";
    assert!(
        folder.render_text("s.toml", scene, HEAD_ON) == Model::square().painted(&QUARTERS).render(HEAD_ON)
    );
}

#[test]
fn a_later_minor_version_is_read() {
    for asset in [
        json!({ "version": "2.7", "minVersion": "2.0" }),
        json!({ "version": "2.0.1" }),
        json!({ "version": 2 }),
    ] {
        assert_eq!(Model::square().with("asset", asset).info("")["scene"]["triangles"], 2);
    }
}

#[test]
fn draco_is_read_unless_it_holds_far_more_than_its_accessors_declare() {
    // A bumpy grid of 6 by 6 vertices with normals and coordinates, from Google's encoder.
    for packed in [&include_bytes!("grid-edgebreaker.drc")[..], include_bytes!("grid-sequential.drc")] {
        let mut model = Model::square().painted(&QUARTERS).attribute("NORMAL", 0);
        let draco = json!({ "bufferView": model.view(packed), "attributes": { "TEXCOORD_0": 0, "NORMAL": 1, "POSITION": 2 } });
        let model = model.with(&format!("{PRIMITIVE}/extensions/KHR_draco_mesh_compression"), draco);
        model.run("info", "").exits(3, &["compressed data", "limit"]);

        let model = model.with("accessors/2/count", 150.into());
        assert_eq!(model.info("")["scene"]["triangles"], 50);
        model.assert_bounds("", [[-1.0, -1.0, 0.0], [1.0, 1.0, 0.2]]);
        assert_eq!(model.quarters(""), [BLUE, WHITE, RED, GREEN]);
    }
}

#[test]
fn a_cesium_centre_moves_the_model() {
    (Model::square().with("extensionsRequired", json!(["CESIUM_RTC"])))
        .with("extensions/CESIUM_RTC/center", json!([4e6, 2e5, 5e6]))
        .assert_bounds("", [[4e6 - 1.0, 5e6 - 1.0, -2e5], [4e6 + 1.0, 5e6 + 1.0, -2e5]]);
}

#[test]
fn lines_loops_and_strips_become_curves() {
    for (mode, segments) in [(1, 3), (2, 6), (3, 5)] {
        let info = Model::square().with(&format!("{PRIMITIVE}/mode"), mode.into()).info("");
        assert_eq!((&info["scene"]["curve_segments"], &info["warnings"]), (&json!(segments), &json!([])));
        // They are as thick as 1/300 of the square's diagonal.
        assert!((info["bounds"]["max"][2].as_f64().unwrap() - 8f64.sqrt() / 600.0).abs() < 1e-5, "{info}");
    }
}
