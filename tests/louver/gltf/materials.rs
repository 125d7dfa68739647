//! Materials, textures and variants.

use serde_json::{Value, json};

use super::*;
use crate::path;
use crate::path::mean;
use crate::support::assert_near;

const BASE: &str = "materials/0/pbrMetallicRoughness";

#[test]
fn a_texel_is_srgb_as_a_colour_and_linear_as_a_number() {
    let model = Model::square().painted(&[[128; 4]]);
    assert_eq!(model.quarters("")[0], [0.216; 3]);
    let blended = model
        .with("materials/0/alphaMode", json!("BLEND"))
        .with(&format!("{BASE}/baseColorFactor"), json!([0, 0, 0, 1]));
    let picture = blended
        .render("--integrator path --eye 0,0,5 --look-at 0,0,0 --ortho 2 --size 16x16 --spp 256 --env 1,1,1");
    assert_near(mean(&picture), [1.0 - 0.502; 3], 0.01);
}

#[test]
fn a_mask_takes_the_alpha_of_factor_texture_and_vertices() {
    let mut model = Model::square().painted(&[255, 200, 100, 0].map(|alpha| [255, 255, 255, alpha]));
    let shown = |model: &Model| model.quarters("").map(|color| color == WHITE);
    assert_eq!(shown(&model), [true; 4]);
    let colors = model.accessor(5121, &[[255u8, 255, 255, 150]; 4]);
    let masked = model.with("materials/0/alphaMode", json!("MASK"));
    assert_eq!(shown(&masked), [true, true, false, false]);
    assert_eq!(shown(&masked.clone().with("materials/0/alphaCutoff", json!(0.3))), [true, true, true, false]);
    assert_eq!(
        shown(&masked.clone().with(&format!("{BASE}/baseColorFactor"), json!([1, 1, 1, 0.6]))),
        [true, false, false, false]
    );
    assert_eq!(shown(&masked.attribute("COLOR_0", colors)), [true, false, false, false]);
}

#[test]
fn textures_are_transformed_from_their_top_left_and_wrapped() {
    let moved = |transform: Value, wrap: u32| {
        (Model::square()
            .painted(&QUARTERS)
            .with(&format!("{BASE}/baseColorTexture/extensions/KHR_texture_transform"), transform))
        .with("samplers/0/wrapS", wrap.into())
        .quarters("")
    };
    let (repeat, clamp, mirror) = (10497, 33071, 33648);
    assert_eq!(moved(json!({ "scale": [0.5, 0.5] }), repeat), [RED; 4]);
    assert_eq!(moved(json!({ "scale": [0.5, 0.5], "offset": [0, 0.5] }), repeat), [BLUE; 4]);
    // The coordinates turn anticlockwise, so the image turns clockwise.
    assert_eq!(moved(json!({ "rotation": std::f64::consts::FRAC_PI_2 }), repeat), [BLUE, RED, WHITE, GREEN]);
    assert_eq!(moved(json!({ "offset": [1, 0] }), repeat), [RED, GREEN, BLUE, WHITE]);
    assert_eq!(moved(json!({ "offset": [1, 0] }), clamp), [GREEN, GREEN, WHITE, WHITE]);
    assert_eq!(moved(json!({ "offset": [1, 0] }), mirror), [GREEN, RED, WHITE, BLUE]);
}

#[test]
fn any_two_sets_of_coordinates_can_be_used() {
    let mut model = Model::square().painted(&QUARTERS);
    let (mirrored, mask) = (
        model.floats(&[[1.0, 1.0], [0.0, 1.0], [0.0, 0.0], [1.0, 0.0]]),
        model.texture(&[255, 0, 255, 255].map(|alpha| [0, 0, 0, alpha])),
    );
    let model = model.attribute("TEXCOORD_3", mirrored).with(
        "materials/0",
        json!({
            "emissiveFactor": [1, 1, 1],
            "emissiveTexture": { "index": 0, "texCoord": 3 },
            "alphaMode": "MASK",
            "pbrMetallicRoughness": { "baseColorTexture": mask },
        }),
    );
    assert_eq!(model.quarters(""), [GREEN, [0.0; 3], WHITE, BLUE]);
}

#[test]
fn a_webp_image_replaces_its_fallback() {
    let mut model = Model::square().painted(&[[0, 0, 0, 255]]);
    let view = model.view(&encode(&QUARTERS, image::ImageFormat::WebP));
    let model = model
        .with("images/1/bufferView", view.into())
        .with("textures/0/extensions/EXT_texture_webp/source", json!(1));
    assert_eq!(
        model.with("extensionsRequired/0", json!("EXT_texture_webp")).quarters(""),
        [RED, GREEN, BLUE, WHITE]
    );
}

#[test]
fn a_variant_is_chosen_by_name_or_index() {
    let unlit = |color: Value| json!({ "pbrMetallicRoughness": { "baseColorFactor": color }, "extensions": { "KHR_materials_unlit": {} } });
    let mappings = json!([{ "material": 1, "variants": [1] }, { "material": 2, "variants": [0] }]);
    let model = (Model::square()
        .with("materials/1", unlit(json!([1, 0, 0, 1])))
        .with("materials/2", unlit(json!([0, 0, 1, 1]))))
    .with(
        "extensions/KHR_materials_variants/variants",
        json!([{ "name": "Navy" }, { "name": "Ruby" }, { "name": "Plain" }]),
    )
    .with(&format!("{PRIMITIVE}/extensions/KHR_materials_variants/mappings"), mappings);
    for (flags, color) in [
        ("", WHITE),
        ("--variant Ruby", RED),
        ("--variant navy", BLUE),
        ("--variant 1", RED),
        ("--variant Plain", WHITE),
    ] {
        assert_eq!(model.quarters(flags)[0], color, "{flags}");
    }
    model.run("info", "--variant Jade").exits(2, &["no variant `Jade`", "`Navy`"]);
}

/// The studio, seen at a slant, shows a difference in any lobe.
const SHOWCASE: &str = "--integrator path --eye 2,1,3 --look-at 0,0,0 --size 12x12 --spp 16 --env studio";

#[test]
fn each_extension_means_what_the_same_keys_of_a_scene_file_mean() {
    let (folder, core) = (
        Folder::new(),
        json!({ "baseColorFactor": [0.8, 0.5, 0.2, 1], "metallicFactor": 0.25, "roughnessFactor": 0.5 }),
    );
    let mut model = Model::square().with("materials/0", json!({ "pbrMetallicRoughness": core }));
    let data = model.texture(&[[51, 102, 153, 204]]);
    folder.write("square.glb", model.glb());
    let plain = model.render(SHOWCASE);
    let glass = json!({ "transmissionFactor": 1, "transmissionTexture": data });
    let volume = json!({ "thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [0.5, 0.5, 1] });
    for (extensions, keys) in [
        (json!({ "ior": { "ior": 2.5 } }), "ior = 2.5"),
        (
            json!({ "specular": { "specularColorFactor": [9, 1, 0], "specularTexture": data } }),
            "specular = 0.8, specular_color = [9, 1, 0]",
        ),
        (json!({ "transmission": glass }), "transmission = 0.2"),
        (
            json!({ "transmission": glass, "volume": volume }),
            "transmission = 0.2, absorption = { color = [0.5, 0.5, 1], distance = 2 }",
        ),
        (
            json!({ "transmission": glass, "volume": { "thicknessFactor": 1 }, "dispersion": { "dispersion": 5 } }),
            "transmission = 0.2, dispersion = 5",
        ),
        (
            json!({ "clearcoat": { "clearcoatFactor": 1, "clearcoatTexture": data, "clearcoatRoughnessFactor": 1, "clearcoatRoughnessTexture": data } }),
            "clearcoat = 0.2, clearcoat_roughness = 0.4",
        ),
        (
            json!({ "sheen": { "sheenColorFactor": [0, 1, 1], "sheenRoughnessFactor": 0.5, "sheenRoughnessTexture": data } }),
            "sheen_color = [0, 1, 1], sheen_roughness = 0.4",
        ),
        (
            json!({ "anisotropy": { "anisotropyStrength": 0.9, "anisotropyRotation": 0.5 } }),
            "anisotropy = 0.9, anisotropy_rotation = 28.64789",
        ),
    ] {
        let named = extensions
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| (format!("KHR_materials_{name}"), value.clone()));
        let extended = model.clone().with("materials/0/extensions", named.collect());
        let scene = format!(
            "materials.m = {{ type = 'pbr', base_color = [0.8, 0.5, 0.2], metallic = 0.25, roughness = 0.5, {keys} }}
             shapes = [{{ type = 'mesh', file = 'square.glb', material = 'm' }}]"
        );
        let (picture, twin) = (
            extended.render(SHOWCASE),
            folder.write("square.glb", extended.glb()).render_text("s.toml", scene, SHOWCASE),
        );
        assert!(picture.agreement(&twin) > 0.97 && picture.agreement(&plain) < 0.9, "{keys}");
    }
}

#[test]
fn glossiness_is_the_opposite_of_roughness() {
    let mut model = Model::square();
    let (glossy, rough) = (model.texture(&[[255, 255, 255, 204]]), model.texture(&[[255, 153, 0, 255]]));
    let old = json!({ "diffuseFactor": [0.2, 0.4, 0.6, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.5, "specularGlossinessTexture": glossy });
    let new = json!({ "baseColorFactor": [0.2, 0.4, 0.6, 1], "metallicRoughnessTexture": rough });
    let old =
        model.clone().with("materials/0/extensions", json!({ "KHR_materials_pbrSpecularGlossiness": old }));
    assert!(
        old.render(SHOWCASE)
            .agreement(&model.with("materials/0", json!({ "pbrMetallicRoughness": new })).render(SHOWCASE))
            > 0.97
    );
}

#[test]
fn what_is_dropped_is_one_warning() {
    let model = Model::square().painted(&QUARTERS);
    let twice = |name: &str| {
        model.clone().with("extensionsUsed/0", name.into()).with("extensionsRequired/0", name.into())
    };
    for (model, saying) in [
        (twice("ACME_materials_glitter"), "`ACME_materials_glitter` is ignored"),
        (
            model.clone().with("extensionsUsed/0", json!("ACME_mesh_origami")),
            "`ACME_mesh_origami` is ignored",
        ),
        (model.clone().with("images/0", json!({ "uri": "gone.png" })), "images[0]: cannot find `gone.png`"),
        (
            model.clone().with("images/0", json!({ "uri": "https://example.invalid/a.png" })),
            "nothing is ever fetched",
        ),
        (
            model
                .clone()
                .with("nodes/1", json!({ "camera": 0, "translation": [0, 0, 3] }))
                .with("cameras/0", json!({ "type": "perspective", "perspective": { "yfov": 45 } })),
            "cameras[0]: the extent",
        ),
        (model.clone().with("images/0/bufferView", json!(0)), "the plain colour is used"),
    ] {
        assert_eq!(
            model.run("render", "--size 4x4").exits(0, &[saying]).stderr.matches("warning:").count(),
            1
        );
        model.run("render", "--size 4x4 --strict").exits(3, &["--strict"]);
    }
    twice("ACME_mesh_origami").run("render", "").exits(3, &["requires the extension `ACME_mesh_origami`"]);
    // An image that nothing shows is never opened.
    assert_eq!(model.with("images/1/uri", json!("gone.png")).quarters("")[0], RED);
}

#[test]
fn films_and_leaves_are_those_of_a_toml_scene() {
    let extensions = json!({
        "KHR_materials_iridescence": { "iridescenceFactor": 0.8, "iridescenceIor": 1.8, "iridescenceThicknessMaximum": 300 },
        "KHR_materials_diffuse_transmission": { "diffuseTransmissionFactor": 0.4, "diffuseTransmissionColorFactor": [1, 0.5, 0] },
    });
    let core = json!({ "metallicFactor": 0, "roughnessFactor": 0.3, "baseColorFactor": [0.2, 0.2, 0.2, 1] });
    let model = Model::square()
        .with("materials/0", json!({ "pbrMetallicRoughness": core, "extensions": extensions }));
    let keys = "base_color = 0.2; roughness = 0.3; iridescence = 0.8; iridescence_ior = 1.8; iridescence_thickness = 300
        diffuse_transmission = 0.4; diffuse_transmission_color = [1, 0.5, 0]";
    let flags = format!("{} --size 8 --env 1,1,1", path::FROM_THE_FRONT);
    let expected = path::mean(&path::trace(&Folder::new(), &(path::it(keys) + path::CARD), &flags));
    crate::support::assert_near(
        path::mean(&model.render(&format!("--integrator path {flags}"))),
        expected,
        0.005,
    );
}
