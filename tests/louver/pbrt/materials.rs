//! Materials and textures.

use super::*;
use crate::path::mean;
use crate::support::assert_near;

#[test]
fn textures_are_scaled_mixed_and_chequered() {
    let folder = Folder::new();
    image::GrayImage::from_raw(2, 2, vec![255, 128, 0, 255]).unwrap().save(folder.path("t.png")).unwrap();
    let image = "\"imagemap\" \"string filename\" \"t.png\" \"string filter\" \"point\"";
    for (texture, expected) in [
        ("\"constant\" \"rgb value\" [0.3 0.3 0.3]".into(), [0.3; 4]),
        (image.into(), [1.0, 0.216, 0.0, 1.0]),
        (format!("{image} \"string encoding\" \"linear\" \"float scale\" 0.5"), [0.5, 0.251, 0.0, 0.5]),
        (format!("{image} \"string encoding\" \"gamma 3\""), [1.0, 0.126, 0.0, 1.0]),
        (format!("{image} \"bool invert\" true"), [0.0, 0.784, 1.0, 0.0]),
        (format!("{image} \"float udelta\" 0.5"), [0.216, 1.0, 1.0, 0.0]),
        ("\"scale\" \"texture tex\" \"image\" \"float scale\" 2".into(), [1.0, 0.432, 0.0, 1.0]),
        (
            "\"mix\" \"texture tex1\" \"image\" \"rgb tex2\" [1 1 1] \"float amount\" 0.25".into(),
            [1.0, 0.412, 0.25, 1.0],
        ),
        (
            "\"checkerboard\" \"float uscale\" 2 \"float vscale\" 2 \"rgb tex2\" [0.2 0.2 0.2]".into(),
            [0.2, 1.0, 1.0, 0.2],
        ),
        ("\"checkerboard\" \"float uscale\" 2 \"texture tex2\" \"image\"".into(), [1.0, 0.216, 1.0, 1.0]),
    ] {
        let world = format!(
            "{SUN}Texture \"image\" \"spectrum\" {image} Texture \"t\" \"spectrum\" {texture}
             Material \"diffuse\" \"texture reflectance\" \"t\" {SQUARE}"
        );
        let found = quarters(&folder, &world).map(|color| color[1]);
        assert!((0..4).all(|i| (found[i] - expected[i]).abs() < 0.005), "{texture}: {found:?}");
    }
}

#[test]
fn a_coloured_picture_as_a_number_is_the_mean_of_its_channels() {
    let world = format!(
        "{SUN}Texture \"t\" \"float\" \"imagemap\" \"string filename\" \"t.pfm\"
         Texture \"c\" \"spectrum\" \"scale\" \"texture scale\" \"t\"
         Material \"diffuse\" \"texture reflectance\" \"c\" {SQUARE}"
    );
    assert_eq!(quarters(Folder::new().write("t.pfm", pfm(1, &[[0.1, 0.2, 0.9]])), &world), [[0.4; 3]; 4]);
}

#[test]
fn an_area_light_with_no_name_ends_the_emission() {
    assert_eq!(quarters(&Folder::new(), &format!("{SUN}{GLOW}AreaLightSource \"\" {SQUARE}")), [[0.0; 3]; 4]);
}

#[test]
fn alpha_and_interfaces_let_rays_through() {
    let folder = Folder::new();
    let behind = format!(
        "AttributeBegin {GLOW} Translate 0 0 -1 {SQUARE} AttributeEnd Material \"diffuse\" \"rgb reflectance\" [0 0 0]"
    );
    let cut = format!(
        "{behind} Texture \"holes\" \"float\" \"checkerboard\" \"float uscale\" 2 {SQUARE} \"texture alpha\" \"holes\""
    );
    assert_eq!(quarters(&folder, &cut).map(|color| color[0]), [0.0, 1.0, 0.0, 1.0]);
    assert_eq!(quarters(&folder, &format!("{behind} Material \"interface\" {SQUARE}")), [[1.0; 3]; 4]);
}

#[test]
fn materials_reflect_what_their_closed_forms_say() {
    let folder = Folder::new();
    let named = "MakeNamedMaterial \"red\" \"string type\" \"diffuse\" \"rgb reflectance\" [1 0 0]
                 MakeNamedMaterial \"blue\" \"string type\" \"matte\" \"color Kd\" [0 0 1]";
    for (material, expected) in [
        ("", [0.5; 3]),
        ("NamedMaterial \"red\"", [1.0, 0.0, 0.0]),
        ("Material \"mix\" \"string materials\" [\"red\" \"blue\"] \"float amount\" 0.25", [0.75, 0.0, 0.25]),
        (
            "Material \"mix\" \"string namedmaterial1\" \"red\" \"string namedmaterial2\" \"blue\" \"rgb amount\" [.25 .25 .25]",
            [0.25, 0.0, 0.75],
        ),
        ("Material \"conductor\" \"rgb eta\" [1 2 3] \"rgb k\" [2 1 0]", [0.5, 0.2, 0.25]),
        ("Material \"conductor\" \"spectrum eta\" [400 1 700 1] \"spectrum k\" [400 2 700 2]", [0.5; 3]),
        (
            "Material \"conductor\" \"spectrum eta\" \"metal-Au-eta\" \"spectrum k\" \"metal-Au-k\"",
            [1.0, 0.78, 0.34],
        ),
        ("Material \"mirror\"", [0.9; 3]),
        // Saunderson: k + (1 − k)(1 − 0.596) ρ / (1 − 0.596 ρ), with k = 0.04 at normal incidence.
        (
            "Material \"coateddiffuse\" \"rgb reflectance\" [0 0.5 1] \"float thickness\" 0",
            [0.04, 0.316, 1.0],
        ),
    ] {
        let world = format!("LightSource \"infinite\" {material} {SQUARE} {named}");
        assert_near(mean(&render(&folder, &world, "--spp 64")), expected, 0.015);
    }
}

#[test]
fn each_material_is_the_one_that_a_scene_file_spells_out() {
    let (folder, flags) = (
        Folder::new(),
        "--integrator path --env studio --eye 0,1,4 --look-at 0,0,0 --fov 30 --size 12x12 --spp 16 --bounces 5 --strict",
    );
    let metal = "\"rgb reflectance\" [0.9 0.6 0.3]";
    for (material, keys) in [
        (format!("\"conductor\" {metal} \"float roughness\" 0.0016"), "base_color = [0.9, 0.6, 0.3], metallic = 1, roughness = 0.2"),
        (
            format!("\"conductor\" {metal} \"float roughness\" 0.04 \"bool remaproughness\" \"false\""),
            "base_color = [0.9, 0.6, 0.3], metallic = 1, roughness = 0.2",
        ),
        (
            format!("\"coatedconductor\" {metal} \"float thickness\" 0 \"float conductor.roughness\" 0.0625"),
            "base_color = [0.9, 0.6, 0.3], metallic = 1, roughness = 0.5, clearcoat = 1",
        ),
        ("\"dielectric\" \"float eta\" 1.3".into(), "transmission = 1, roughness = 0, solid = true, ior = 1.3"),
        ("\"glass\" \"float index\" 1.3".into(), "transmission = 1, roughness = 0, solid = true, ior = 1.3"),
        ("\"thindielectric\"".into(), "transmission = 1, roughness = 0, specular_color = 1.923"),
        (
            "\"dielectric\" MediumInterface \"ink\" \"\" MakeNamedMedium \"ink\" \"string type\" \"homogeneous\"
             \"rgb sigma_a\" [1 0.5 0] \"rgb sigma_s\" [0 0 0] \"float scale\" 2"
                .into(),
            "transmission = 1, roughness = 0, absorption = [2, 1, 0]",
        ),
        (
            "\"plastic\" \"rgb Kd\" [0.2 0.4 0.6] \"rgb Ks\" [0.5 0.5 0.5] \"float roughness\" 0.09 \"bool remaproughness\" false".into(),
            "base_color = [0.2, 0.4, 0.6], specular = 0.5, roughness = 0.3",
        ),
    ] {
        let picture = folder.render_text("a.pbrt", format!("{HEAD_ON}LightSource \"infinite\" Material {material} Shape \"sphere\""), flags);
        let scene = format!("materials.m = {{ type = 'pbr', {keys} }}\nshapes = [{{ type = 'sphere', center = [0, 0, 0], radius = 1, material = 'm' }}]");
        assert!(picture.agreement(&folder.render_text("s.toml", scene, flags)) > 0.97, "{material}");
    }
}

#[test]
fn a_displacement_tilts_the_normals_by_its_slope_in_the_scene() {
    let folder = Folder::new();
    folder.write("ramp.pfm", pfm(16, &(0..16).map(|x| [x as f32 / 16.0; 3]).collect::<Vec<_>>()));
    let texture = "Texture \"h\" \"float\" \"imagemap\" \"string filename\" \"ramp.pfm\" \"float scale\" 0.5";
    for scale in [1.0, 4.0] {
        let world = format!(
            "{SUN}{texture} Material \"diffuse\" \"texture displacement\" \"h\" Scale {scale} {scale} 1 {SQUARE}"
        );
        render(&folder, &world, "--aov normal=n.pfm");
        let [x, y, z] = crate::support::Picture::from_pfm(&folder.read("n.pfm")).middle();
        assert!((x / z + 0.5 / (2.0 * scale)).abs() < 2e-3 && y.abs() < 1e-3, "{scale}: {x} {y} {z}");
    }
}
