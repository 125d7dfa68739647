//! What a camera does not see: the backs of single-sided materials, and what lies outside its frustum.

use serde_json::json;

use super::*;
use crate::path::mean;
use crate::support::{BOX_CORNERS, BOX_QUADS, assert_near};

const PATHS: &str = "--integrator path --size 16x16";

/// Adds a node with a single-sided matte cube of this `half` side, whose faces point outwards or `inwards`.
fn with_cube(mut model: Model, half: f32, inwards: bool, color: [f32; 4]) -> Model {
    let corners = BOX_CORNERS.map(|corner| corner.map(|at| if at > 0 { half } else { -half }));
    let wind = |[a, b, c, d]: [usize; 4]| if inwards { [a, c, b, a, d, c] } else { [a, b, c, a, c, d] };
    let indices = BOX_QUADS.map(wind).concat().into_iter().map(|index| [index as u16]).collect::<Vec<_>>();
    let (positions, indices) = (model.floats(&corners), model.accessor(5123, &indices));
    let material = model.add(
        "materials",
        json!({
            "pbrMetallicRoughness": { "baseColorFactor": color, "metallicFactor": 0 },
            "alphaMode": if color[3] < 1.0 { "BLEND" } else { "OPAQUE" },
            "extensions": { "KHR_materials_specular": { "specularFactor": 0 } },
        }),
    );
    let primitive =
        json!({ "attributes": { "POSITION": positions }, "indices": indices, "material": material });
    let mesh = model.add("meshes", json!({ "primitives": [primitive] }));
    model.add("nodes", json!({ "mesh": mesh }));
    model
}

fn empty() -> Model {
    Model::square().with("nodes", json!([]))
}

/// A red cube in a black hull, as toon outlines are made.
fn outlined() -> Model {
    with_cube(with_cube(empty(), 0.5, false, [1.0, 0.0, 0.0, 1.0]), 0.75, true, [0.0, 0.0, 0.0, 1.0])
}

/// An outline, a square that is seen from behind, and a camera that clips both. The two devices must agree on it.
pub fn sample() -> Model {
    let lens = json!({ "yfov": 0.7, "znear": 3.2, "zfar": 4.6 });
    (outlined().with("nodes/2", json!({ "mesh": 0, "translation": [1, 1, 0], "rotation": [0, 1, 0, 0.2] })))
        .with("materials/1/pbrMetallicRoughness/baseColorFactor", json!([0.8, 0.3, 0.1, 1]))
        .with("nodes/3", json!({ "camera": 0, "translation": [1.5, 0.4, 3.6], "rotation": [0, 0.2, 0, 1] }))
        .with("cameras/0", json!({ "type": "perspective", "perspective": lens }))
}

#[test]
fn the_back_of_a_single_sided_surface_is_not_seen_but_casts_a_shadow() {
    let folder = Folder::new();
    let from_behind = format!("{PATHS} --eye 0,0,-5 --look-at 0,0,0 --ortho 2 --env 0,0,1 --aov id=id.pfm");
    let mirrored = Model::square().with("nodes/0/scale", json!([1, 1, -1]));
    let both = Model::square().with("materials/0/doubleSided", json!(true));
    for (model, color, id) in [(Model::square(), BLUE, 0.0), (mirrored, WHITE, 1.0), (both, WHITE, 1.0)] {
        assert_eq!(folder.render_text("a.glb", model.glb(), &from_behind).middle(), color);
        assert_eq!(Picture::from_pfm(&folder.read("id.pfm")).middle()[0], id);
    }
    // Only the front of a closed, half-clear shape dims the sky.
    let veil = with_cube(empty(), 2.0, false, [0.0, 0.0, 0.0, 0.5]);
    assert_near(
        mean(&veil.render(&format!("{PATHS} --eye 0,0,5 --look-at 0,0,0 --ortho 2 --env 1,1,1"))),
        [0.5; 3],
        0.02,
    );

    // A wide square that faces away from the cube, behind the camera.
    let screened = with_cube(Model::square(), 0.5, false, [1.0; 4])
        .with("nodes/0", json!({ "mesh": 0, "translation": [0, 0, 2], "scale": [999, 999, 1] }))
        .with("materials/0/pbrMetallicRoughness/baseColorFactor", json!([0, 0, 0, 1]));
    assert!(
        mean(&screened.render(&format!("{PATHS} --eye 0,0,1 --look-at 0,0,0 --ortho 0.5 --env 1,1,1")))[0]
            < 0.01
    );
}

#[test]
fn light_gets_into_a_hull_or_a_room_only_if_the_camera_is_outside() {
    for lens in ["--ortho 2", "--fov 2.4"] {
        let picture = outlined().render(&format!("{PATHS} --eye 0,0,50 --look-at 0,0,0 {lens} --env 1,1,1"));
        assert!(picture.middle()[0] > 0.5 && picture.middle()[1] == 0.0, "{:?}", picture.middle());
        assert_eq!([picture.at(3, 8), picture.at(0, 8)], [[0.0; 3], WHITE], "{lens}");
    }
    let room = with_cube(with_cube(empty(), 0.5, false, [1.0; 4]), 3.0, true, [1.0; 4]);
    let seen_from = |eye: &str| {
        mean(&room.render(&format!("{PATHS} --eye {eye} --look-at 0,0,0 --fov 20 --env 1,1,1 --bounces 64")))
            [0]
    };
    assert_eq!(seen_from("1,1,2.5"), 0.0);
    // Nothing here absorbs, so once the sky gets in, all is as white as the sky.
    assert_near([seen_from("2,2,6"); 3], WHITE, 0.03);
}

#[test]
fn culling_changes_no_bit_with_the_bands_or_the_threads() {
    let [one, other] = ["--threads 1", "--threads 2 --band-height 3"].map(|flags| {
        let model = sample().with("nodes/1", json!({}));
        model.render(&format!("--integrator path --size 40x30 --spp 5 --aperture 0.2 --ground {flags}"))
    });
    assert!(one == other && one.coverage() > 0.1);
}

#[test]
fn a_camera_has_its_aspect_ratio_and_its_clipping_planes() {
    let walls = |near: f64, far: f64| {
        let lens = json!({ "yfov": 0.1, "aspectRatio": 1.5, "znear": near, "zfar": far });
        with_cube(Model::square(), 1.0, false, [0.0, 0.0, 0.0, 1.0])
            .with("nodes/2", json!({ "camera": 0, "translation": [0, 0, 3] }))
            .with("cameras/0", json!({ "type": "perspective", "perspective": lens }))
    };
    let middle = |model: Model, flags: &str| {
        Folder::new().render_text("a.glb", model.glb(), &format!("{PATHS} --env 0,0,1 {flags}")).middle()
    };
    assert_eq!(middle(walls(0.1, 9.0), ""), [0.0; 3]);
    assert_eq!(middle(walls(2.5, 9.0), ""), WHITE);
    assert_eq!(middle(walls(2.5, 2.9), ""), BLUE);
    assert_eq!(middle(walls(2.5, 2.9), "--eye 0,0,20"), [0.0; 3], "a camera that is moved clips nothing");

    let size = |flags: &str| {
        let folder = Folder::new();
        folder
            .write("a.glb", walls(0.1, 9.0).glb())
            .show("a.glb", &format!("--spp 1 --bounces 0 {flags}"))
            .dimensions()
    };
    assert_eq!([size(""), size("--auto-frame"), size("--size 20x30")], [(768, 512), (512, 512), (20, 30)]);
}
