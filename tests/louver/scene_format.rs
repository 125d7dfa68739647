//! The TOML format: what it means, and what it says of mistakes.

use serde_json::json;

use crate::support::{CLASSIC, Folder, TRIANGLE_OBJ, assert_near, box_obj, in_project};

#[test]
fn mistakes_show_their_line_and_the_nearest_word() {
    let (folder, classic) = (Folder::new(), std::fs::read_to_string(CLASSIC).unwrap());
    for (right, wrong, saying) in [
        ("radius = 3", "raduis = 3", "did you mean `radius`?"),
        ("look_at", "lookAt", "did you mean `look_at`?"),
        ("[camera]", "[camra]", "did you mean `camera`?"),
        ("shininess = 30", "shinyness = 30", "did you mean `shininess`?"),
        ("color = [0.7", "colour = [0.7", "did you mean `color`?"),
        ("type = \"sphere\"", "typ = \"sphere\"", "did you mean `type`?"),
        ("\"rectangle\"", "\"rect\"", "did you mean `rectangle`?"),
        ("material = \"jade\"", "material = \"jdae\"", "did you mean `jade`?"),
        ("falloff = \"none\"", "zzz = 1", "expected one of `type`, `color`"),
        ("radius = 3", "radius = \"3\"", "`radius` must be a number"),
        ("radius = 3", "radius = -3", "`radius` must be within the limit"),
        ("radius = 3", "radius = nan", "`radius` must be within the limit"),
        ("[5, 0, 5]", "[5, 0]", "`center` must be a list of 3 numbers"),
        ("spp = 4", "spp = 5", "square number"),
        ("bounces = 2", "bounces = 2.5", "whole number"),
        ("[512, 512]", "[60000, 60000]", "limit"),
        ("[[0, 0, 20], [20, 0, 0]]", "[[0, 0, 20], [0, 0, 1]]", "parallel"),
        ("fov = 38.61502", "fov = 38,6", ""),
        ("version = 1", "version = 2", "newer louver"),
    ] {
        let line = classic[..classic.find(right).unwrap()].matches('\n').count() + 1;
        folder.write("s.toml", classic.replacen(right, wrong, 1));
        folder.run("render", "s.toml", "").exits(3, &[&format!("s.toml:{line}:"), wrong, saying]);
    }
    folder
        .write("s.toml", classic.replacen("radius = 3", "", 1))
        .run("info", "s.toml", "")
        .exits(3, &["`radius` is missing"]);
    folder
        .write("s.toml", classic.replace("[40, 40, 40]", "[0, 0, 0]"))
        .run("info", "s.toml", "")
        .exits(3, &["own position"]);
}

fn bounds_of(folder: &Folder, keys: &str) -> ([i64; 6], serde_json::Value) {
    folder
        .write("models/box.obj", box_obj())
        .write("scenes/s.toml", format!("[[shapes]]\ntype = 'mesh'\nfile = '../models/box.obj'\n{keys}"));
    let info = folder.run("info", "scenes/s.toml", "--json").ok().json();
    (
        std::array::from_fn(|i| {
            info["bounds"][["min", "max"][i / 3]][i % 3].as_f64().unwrap().round() as i64
        }),
        info["scene"].clone(),
    )
}

#[test]
fn transforms_scale_then_rotate_then_translate() {
    let folder = Folder::new();
    // The box reaches from zero to (2, 3, 4).
    for (keys, expected) in [
        ("translate = [1, 0, 0]\nscale = 2", [1, 0, 0, 5, 6, 8]),
        ("rotate = [0, 0, 90]\nscale = [5, 1, 1]", [-3, 0, 0, 0, 10, 4]),
        ("rotate = [90, 90, 0]", [0, -4, -2, 3, 0, 0]),
        ("matrix = [[1, 1, 0, 10], [0, 1, 0, 20], [0, 0, 1, 30]]", [10, 20, 30, 15, 23, 34]),
        ("translate = [1, 0, 0]\ninstances = [{ scale = 10 }]", [10, 0, 0, 30, 30, 40]),
    ] {
        assert_eq!(bounds_of(&folder, keys).0, expected, "{keys}");
    }
}

#[test]
fn instances_and_repeats_share_one_mesh() {
    let keys = "instances = [{}, { translate = [0, 5, 0] }]\nrepeat = [{ count = 3, translate = [10, 0, 0] }, { count = 4, translate = [0, 0, 10] }]
                [[shapes]]\ntype = 'mesh'\nfile = '../models/box.obj'";
    let (bounds, scene) = bounds_of(&Folder::new(), keys);
    assert_eq!(bounds, [0, 0, 0, 22, 8, 34]);
    assert_eq!([&scene["meshes"], &scene["instances"], &scene["triangles"]], [1, 25, 300]);
}

#[test]
fn an_instance_may_have_its_own_material() {
    let folder = Folder::new();
    folder.write("t.obj", TRIANGLE_OBJ);
    let scene = "materials = { red = { type = 'phong', emission = [1, 0, 0] }, blue = { type = 'phong', emission = [0, 0, 1] } }
        [[shapes]]\ntype = 'mesh'\nfile = 't.obj'\nmaterial = 'red'
        instances = [{ translate = [-2, 0, 0] }, { translate = [2, 0, 0], material = 'blue' }]";
    let picture = folder.render_text("s.toml", scene, "--eye 0,0,9 --look-at 0,0,0 --ortho 8");
    assert_eq!([picture.at(16, 32), picture.at(48, 32)], [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
}

#[test]
fn impossible_meshes_are_refused_at_their_line() {
    let folder = Folder::new();
    folder.write("t.obj", TRIANGLE_OBJ);
    for (keys, saying) in [
        ("file = 'gone.obj'", "cannot read"),
        ("file = 's.toml'", "must end in .gltf, .glb, .usd"),
        ("file = 't.obj'\nscale = [1, 0, 1]", "flat"),
        ("file = 't.obj'\nrepeat = [{ count = 5000, scale = 2 }]", "limit"),
        (
            "file = 't.obj'\nrepeat = [{ count = 9000 }, { count = 9000 }, { count = 9000 }]",
            "limit of 16777216",
        ),
    ] {
        folder
            .write("s.toml", format!("[[shapes]]\ntype = 'mesh'\n{keys}"))
            .run("render", "s.toml", "")
            .exits(3, &["s.toml", saying]);
    }
}

#[test]
fn the_manuals_example_loads() {
    let manual = std::fs::read_to_string(in_project("docs/scene-format.md")).unwrap();
    let example = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::new();
    folder.write("meshes/block.obj", box_obj());
    assert!(folder.render_text("s.toml", example, "--strict").coverage() > 0.2);
    assert_eq!(folder.run("info", "s.toml", "--json").json()["size"], json!([800, 600]));
}

/// A white matte square in the plane z = 0.
const WALL: &str = "materials.m = { type = 'pbr', specular = 0 }
    shapes = [{ type = 'rectangle', corner = [-1, -1, 0], edges = [[2, 0, 0], [0, 2, 0]], material = 'm' }]";

#[test]
fn the_materials_choose_the_integrator_unless_the_scene_does() {
    let folder = Folder::new();
    let defaults = |scene: &str| {
        let info = folder.write("s.toml", scene).run("info", "s.toml", "--json").ok().json();
        [info["spp"].clone(), info["bounces"].clone()]
    };
    assert_eq!(defaults(WALL), [64, 8]);
    assert_eq!(defaults(&format!("{WALL}\nmaterials.old.type = 'phong'")), [16, 5]);
    assert_eq!(
        defaults("materials.old.type = 'phong'\nrender = { integrator = 'path', bounces = 2 }"),
        [64, 2]
    );
    folder.run("render", "s.toml", "--integrator whitted --size 1x1 --stats stats.json").ok();
    assert_eq!(folder.json("stats.json")["spp"], 16);
}

#[test]
fn spots_and_suns_have_their_angles_in_degrees() {
    let spot =
        "type = 'spot', position = [0, 0, 1], direction = [0, 0, -1], inner_angle = 20, outer_angle = 30";
    // The wall's horizon cuts this sun in half.
    let sun = "type = 'directional', direction = [-1, 0, 0], angular_size = 20";
    let sliver = 2.0 * 10f32.to_radians() / (3.0 * std::f32::consts::PI);
    for (light, x, expected) in [(spot, 0.3, 1.09f32.powf(-1.5)), (spot, 0.6, 0.0), (sun, 0.0, sliver)] {
        let flags = format!("--eye {x},0,0.5 --look-at {x},0,0 --ortho 0.001 --size 1x1 --spp 1024");
        let picture =
            Folder::new().render_text("s.toml", format!("{WALL}\nlights = [{{ {light} }}]"), &flags);
        assert_near(
            picture.middle().map(|radiance| radiance * std::f32::consts::PI),
            [expected; 3],
            0.02 * expected,
        );
    }
}

#[test]
fn textures_take_their_options() {
    let folder = Folder::new();
    image::RgbImage::from_raw(2, 1, vec![255, 0, 0, 0, 128, 0]).unwrap().save(folder.path("t.png")).unwrap();
    let (red, green) = ([1.0, 0.0, 0.0], [0.0, 0.216, 0.0]);
    for (options, expected) in [
        ("", [red, green]),
        ("color_space = 'linear'", [red, [0.0, 0.502, 0.0]]),
        ("scale = 0.5", [red, red]),
        ("rotate = 180", [green, red]),
        ("translate = [1, 0], wrap = ['clamp', 'repeat']", [green, green]),
    ] {
        let texture =
            format!("specular = 0, textures.emission = {{ file = 't.png', filter = 'nearest', {options} }}");
        let flags = "--eye 0,0,5 --look-at 0,0,0 --ortho 2 --size 4x4 --spp 1 --strict";
        let picture = folder.render_text("s.toml", WALL.replace("specular = 0", &texture), flags);
        [0, 1].into_iter().for_each(|side| assert_near(picture.at(3 * side, 1), expected[side], 1e-3));
    }
}

#[test]
fn an_hdri_has_a_strength_and_turns_about_the_way_up() {
    let folder = Folder::new();
    // Its middle, which is −Z, is red.
    let texels = (0..64).flat_map(|i| if (6..10).contains(&(i % 16)) { [255, 0, 0] } else { [0, 0, 255] });
    image::RgbImage::from_raw(16, 4, texels.collect()).unwrap().save(folder.path("sky.png")).unwrap();
    for (keys, towards, up) in
        [("", "0,0,-1", "0,1,0"), ("rotation = 90", "-1,0,0", "0,1,0"), ("rotation = 180", "0,-1,0", "0,0,1")]
    {
        let scene = format!(
            "world.environment = {{ file = 'sky.png', strength = 3, {keys} }}
             camera = {{ position = [0, 0, 0], look_at = [{towards}], up = [{up}], fov = 1 }}"
        );
        assert_near(
            folder.render_text("s.toml", scene, "--size 1x1 --spp 1").middle(),
            [3.0, 0.0, 0.0],
            1e-4,
        );
    }
}

#[test]
fn mistakes_in_physical_scenes_are_explained() {
    for (scene, saying) in [
        ("materials.m = { type = 'pbr', metalic = 1 }", "did you mean `metallic`?"),
        ("materials.m = { type = 'pbr', roughness = 2 }", "0 to 1"),
        ("materials.m = { type = 'pbr', textures.normals = 'n.png' }", "did you mean `normal`?"),
        ("materials.m = { type = 'pbr', alpha_mode = 'blend', alpha_cutoff = 0.3 }", "needs `alpha_mode"),
        (
            "lights = [{ type = 'spot', position = [0, 0, 1], direction = [0, 0, 1], inner_angle = 50 }]",
            "0 to 45",
        ),
        ("world.environment = 'studo'", "\"studio\""),
        ("world.environment = 'gone.hdr'", "cannot read"),
    ] {
        Folder::new().write("s.toml", scene).run("info", "s.toml", "").exits(3, &["s.toml:1:", saying]);
    }
}

#[test]
fn output_keys_do_what_their_flags_do() {
    let folder = Folder::new();
    let scene = "render = { size = [24, 24], spp = 4 }\nworld = { environment = 'studio' }\n\
        shapes = [{ type = 'sphere', center = [0, 0, 0], radius = 1 }]\n";
    let picture = |keys: &str, flags: &str| {
        folder
            .write("s.toml", format!("{scene}output = {{ {keys} }}"))
            .run("render", "s.toml", &format!("-o s.ppm {flags}"))
            .ok();
        folder.read("s.ppm")
    };
    let pairs = [
        ("denoise = 'builtin'", "--denoise=builtin"),
        ("blur = 2", "--blur 2"),
        ("bloom = 0.5", "--bloom 0.5"),
        ("exposure = 'auto'", "--exposure auto"),
    ];
    for (key, flag) in pairs {
        assert!(picture(key, "") == picture("", flag) && picture(key, "") != picture("", ""), "{key}");
    }
}
