//! Mixes, mappings, solid textures, displacement, and lights with pictures.

use super::*;
use crate::path::{mean, mean_where};
use crate::support::assert_near;

const RED: [f32; 3] = [1.0, 0.0, 0.0];
const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 1.0];
const WHITE: [f32; 3] = [1.0; 3];

/// With red and green above blue and white, as `a.pfm`.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("a.pfm", pfm(2, &[RED, GREEN, BLUE, WHITE]));
    folder
}

fn painted(before: &str, texture: &str) -> String {
    format!(
        "{SUN}AttributeBegin {before} Texture \"t\" \"spectrum\" {texture} AttributeEnd Material \"diffuse\" \"texture reflectance\" \"t\"\n{SQUARE}"
    )
}

#[test]
fn a_mix_is_the_mean_of_its_parts_pictures() {
    let parts = "LightSource \"infinite\" \"float scale\" 0.3
        MakeNamedMaterial \"a\" \"string type\" \"conductor\" \"rgb reflectance\" [1 0.2 0.1] \"float roughness\" 0.05
        MakeNamedMaterial \"b\" \"string type\" \"diffuse\" \"rgb reflectance\" [0 0.3 0.9]
        MakeNamedMaterial \"c\" \"string type\" \"mix\" \"string materials\" [\"a\" \"b\"] \"float amount\" 0.6
        Texture \"t\" \"float\" \"checkerboard\" \"float uscale\" 2 \"float vscale\" 2\n";
    let shown = |material: &str| render(&folder(), &format!("{SUN}{parts}{material}\n{SQUARE}"), "--spp 64");
    let [a, b] = ["a", "b"].map(|name| mean(&shown(&format!("NamedMaterial \"{name}\""))));
    let between = |share: f32| [0, 1, 2].map(|channel| a[channel] + (b[channel] - a[channel]) * share);
    assert_near(mean(&shown("NamedMaterial \"c\"")), between(0.6), 0.03);
    assert_near(mean(&shown("Material \"mix\" \"string materials\" [\"c\" \"b\"]")), between(0.8), 0.03);
    let checked = shown("Material \"mix\" \"string materials\" [\"a\" \"b\"] \"texture amount\" \"t\"");
    assert_near(mean_where(&checked, |x, y| x * y > 0.0), b, 0.02);
}

#[test]
fn pictures_are_projected() {
    let picture = |mapping: &str| {
        format!(
            "\"imagemap\" \"string filename\" \"a.pfm\" \"string filter\" \"point\" \"string mapping\" {mapping}"
        )
    };
    let shown = |before: &str, mapping: &str| quarters(&folder(), &painted(before, &picture(mapping)));
    assert_eq!(shown("Translate -1 -1 0 Scale 2 2 2", "\"planar\""), [RED, GREEN, BLUE, WHITE]);
    let turned = "\"planar\" \"vector3 v1\" [0 0.5 0] \"vector3 v2\" [0.5 0 0] \"float udelta\" 0.5 \"float vdelta\" 0.5";
    assert_eq!(shown("", turned), [WHITE, GREEN, BLUE, RED]);
    // From below the square, u is the angle from the pole and v the longitude.
    assert_eq!(shown("Translate 0 0 -1", "\"spherical\""), [BLUE, BLUE, RED, RED]);
    assert_eq!(shown("Translate 0 0 -0.75", "\"cylindrical\""), [GREEN, GREEN, RED, RED]);
}

#[test]
fn solid_textures_fill_space() {
    let checks = "\"checkerboard\" \"integer dimension\" 3 \"rgb tex1\" [1 0 0] \"rgb tex2\" [0 1 0]";
    assert_eq!(quarters(&folder(), &painted("Translate 0 0 -0.5", checks)), [GREEN, RED, RED, GREEN]);
    assert_eq!(quarters(&folder(), &painted("Translate 0 0 0.5", checks)), [RED, GREEN, GREEN, RED]);
    let facing = "\"directionmix\" \"rgb tex1\" [1 0 0] \"rgb tex2\" [0 1 0] \"vector3 dir\" [0 4 3]";
    assert_near(quarters(&folder(), &painted("", facing))[0], [0.6, 0.4, 0.0], 0.005);
    for (kind, least, most) in [
        ("fbm", 0.05, 0.25),
        ("wrinkled", 0.25, 0.6),
        ("windy", 0.003, 0.1),
        ("marble", 0.6, 0.9),
        ("dots", 0.6, 0.95),
    ] {
        let cells = if kind == "dots" { "\"float uscale\" 8 \"float vscale\" 8" } else { "" };
        let picture = render(
            &folder(),
            &painted("Rotate 30 1 2 3 Scale 0.2 0.2 0.2", &format!("\"{kind}\" {cells}")),
            "--spp 4",
        );
        assert!(
            (least..most).contains(&mean(&picture)[0]) && picture.coverage() > 0.2,
            "{kind}: {:?}",
            mean(&picture)
        );
    }
}

#[test]
fn heights_tilt_normals_and_displace_meshes() {
    let folder = folder();
    folder.write("ramp.pfm", pfm(64, &Vec::from_iter((0..64).map(|x| [(x as f32 + 0.5) / 64.0; 3]))));
    let ramp = |more: &str| {
        format!(
            "{SUN}Texture \"t\" \"float\" \"imagemap\" \"string filename\" \"ramp.pfm\" \"string wrap\" \"clamp\" {more}\nMaterial \"diffuse\" \"rgb reflectance\" [1 1 1] "
        )
    };
    let planar = "\"string mapping\" \"planar\" \"vector3 v1\" [0.5 0 0] \"float udelta\" 0.5";
    // It rises by a half.
    let cosine = [0.8f32.sqrt(); 3];
    assert_near(
        render(&folder, &format!("{} \"texture displacement\" \"t\"\n{SQUARE}", ramp(planar)), "--bounces 1")
            .middle(),
        cosine,
        0.02,
    );

    let header = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\nproperty float u\nproperty float v";
    folder.write("a.ply", format!("{header}\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n-1 -1 0 0 0\n1 -1 0 1 0\n1 1 0 1 1\n-1 1 0 0 1\n4 0 1 2 3\n"));
    let mesh = |length: f32| {
        format!(
            "{}\nShape \"plymesh\" \"string filename\" \"a.ply\" \"texture displacement\" \"t\" \"float edgelength\" {length}",
            ramp("")
        )
    };
    assert_near(render(&folder, &mesh(0.2), "--bounces 1").middle(), cosine, 0.005);
    let info = folder.run("info", "a.pbrt", "--json").ok().json();
    assert!(
        info["scene"]["triangles"].as_u64() > Some(200) && info["bounds"]["max"][2].as_f64() > Some(0.98),
        "{info}"
    );
    folder
        .write("a.pbrt", HEAD_ON.to_owned() + &mesh(1e-6))
        .run("info", "a.pbrt", "")
        .exits(3, &["a.pbrt:", "past the limit"]);
}

#[test]
fn lights_shine_through_their_pictures() {
    let wall = format!("Material \"diffuse\" \"rgb reflectance\" [1 1 1]\n{SQUARE}");
    let hues = |light: &str| {
        let picture = render(
            &folder(),
            &format!("{wall}Translate 0 0 2 Rotate 180 0 1 0\nLightSource {light} \"float scale\" 15"),
            "--spp 1",
        );
        [(4, 4), (12, 4), (4, 12), (12, 12), (0, 8)].map(|(x, y)| picture.at(x, y).map(f32::round))
    };
    assert_eq!(
        hues("\"projection\" \"string filename\" \"a.pfm\" \"float fov\" 40"),
        [GREEN, RED, WHITE, BLUE, [0.0; 3]]
    );
    // The quadrants of the square are those of the light's x and z.
    assert_eq!(hues("\"goniometric\" \"string filename\" \"a.pfm\"")[..4], [WHITE, BLUE, WHITE, BLUE]);
}
