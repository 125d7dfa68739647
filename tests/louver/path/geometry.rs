//! Ordinary shapes that break other renderers.

use glam::DVec3;

use super::*;
use crate::support::{TRIANGLE_OBJ, assert_near, ball_obj};

fn mesh(file: &str, keys: &str) -> String {
    format!(
        "[[shapes]]\ntype = \"mesh\"\nfile = \"{file}\"\nmaterial = \"it\"\n{}\n",
        keys.replace(';', "\n")
    )
}

/// The mean difference of two pictures, over the mean of the first.
fn difference(a: &Picture, b: &Picture) -> f32 {
    let (a, b) = (a.pixels.as_flattened(), b.pixels.as_flattened());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f32>() / a.iter().sum::<f32>()
}

#[test]
fn the_picture_does_not_depend_on_scale_or_place() {
    let folder = Folder::new();
    let render = |scale: f64, shift: f64| {
        // Dented, so that it lights and shades itself.
        let model = ball_obj(12, |point| (point * (1.0 - 0.6 * point.z.max(0.0).powi(4))) * scale + shift);
        folder.render_text("model.obj", model, "--integrator path --ground --spp 16")
    };
    let plain = render(1.0, 0.0);
    for (scale, shift) in [(1e-4, 0.0), (1e4, 0.0), (1.0, 1e6)] {
        assert!(difference(&plain, &render(scale, shift)) < 0.002, "{scale} at {shift}");
    }
}

#[test]
fn an_emitter_with_no_area_is_as_if_absent() {
    let folder = Folder::new();
    let scene = format!("{FLOOR}{}{}", it("emission = 5"), mesh("lamp.obj", "translate = [0, 1.5, 0]"));
    let [with, without] = ["v 0 0 1\nv 0 0 2\nv 0 0 3\nf 4 5 6\nf 1 1 2\n", ""].map(|more| {
        trace(
            folder.write("lamp.obj", format!("{TRIANGLE_OBJ}{more}")),
            &scene,
            "--eye 3,3,5 --look-at 0,1,0 --spp 8",
        )
    });
    assert!(with == without && mean(&with)[0] > 0.1);
}

#[test]
fn a_normal_map_tilts_along_u_and_v_unless_they_are_constant() {
    let folder = Folder::new();
    // Tilted by 0.6 towards rising u, and 0.28 towards rising v.
    folder.write("tilt.pfm", pfm(1, &[[0.8, 0.64, 0.875]]));
    let lights = [("[1, 0, 0]", "[-1, 0, -1]"), ("[0, 1, 0]", "[0, -1, -1]"), ("[0, 0, 1]", "[0, 0, -1]")]
        .map(|(color, direction)| format!("[[lights]]\ntype = \"directional\"\ncolor = {color}\ndirection = {direction}\nintensity = 3.14159\n"));
    let lit = |uvs: &str, keys: &str| {
        folder.write("t.obj", TRIANGLE_OBJ.replace("f 1 2 3", &format!("{uvs}\nf 1/1 2/2 3/3")));
        let scene =
            it("specular = 0; textures.normal = 'tilt.pfm'") + &mesh("t.obj", keys) + &lights.concat();
        mean(&trace(&folder, &scene, "--eye 0,0,5 --look-at 0,0,0 --ortho 0.2 --size 16x16 --bounces 1"))
    };
    let expected = |x: f32, y: f32, z: f32| [(x + z) * 0.5f32.sqrt(), (y + z) * 0.5f32.sqrt(), z];
    let upright = "vt 0 0\nvt 1 0\nvt 0.5 1";
    assert_near(lit(upright, ""), expected(0.6, 0.28, 0.75), 0.005);
    assert_near(lit("vt 1 0\nvt 0 0\nvt 0.5 1", ""), expected(-0.6, 0.28, 0.75), 0.005);
    assert_near(lit(upright, "scale = [-1, 1, 1]"), expected(-0.6, 0.28, 0.75), 0.005);
    assert_near(lit("vt 0.3 0.3\nvt 0.3 0.3\nvt 0.3 0.3", ""), expected(0.0, 0.0, 1.0), 0.005);
}

#[test]
fn a_mirrored_instance_is_a_mirror_image() {
    let folder = Folder::new();
    folder.write(
        "egg.obj",
        ball_obj(10, |point| point * DVec3::new(0.5, 0.8, 0.5) + DVec3::X * (0.3 + 0.2 * point.y)),
    );
    folder.write("speck.obj", "v 0 9 0\nv 0.01 9 0\nv 0 9 0.01\nf 1 2 3\n");
    folder.write("sky.pfm", pfm(1, &[[2.0, 1.0, 0.2], [0.1, 0.3, 0.6]]));
    for keys in [
        "emission = 1; double_sided = false",
        "roughness = 0.3",
        "roughness = 0; transmission = 1; absorption = [0, 1, 2]",
    ] {
        // With a second mesh, the two are joined under one BVH.
        for company in [String::new(), mesh("speck.obj", "")] {
            let [plain, mirrored] = ["", "scale = [-1, 1, 1]"].map(|scale| {
                trace(
                    &folder,
                    &(it(keys) + &mesh("egg.obj", scale) + &company),
                    &format!("{FROM_THE_FRONT} --env sky.pfm --size 32x32 --spp 256"),
                )
            });
            assert!(
                difference(&plain, &mirrored.mirrored()) < 0.01 && difference(&plain, &mirrored) > 0.03,
                "{keys}"
            );
        }
    }
}

#[test]
fn a_coarse_ball_has_a_smooth_terminator() {
    let folder = Folder::new();
    folder.write("ball.obj", ball_obj(6, |point| point));
    let scene = it("specular = 0") + &mesh("ball.obj", "");
    let [shadowed, plain] = [true, false].map(|shadows| {
        let sun = format!("[[lights]]\ntype = \"directional\"\ndirection = [-1, -0.4, -0.2]\nintensity = 3\nshadows = {shadows}\n");
        trace(&folder, &(scene.clone() + &sun), &format!("{FROM_THE_FRONT} --bounces 1 --spp 16"))
    });
    assert!(mean(&plain)[0] > 0.1);
    assert!(shadowed.pixels.iter().zip(&plain.pixels).all(|(a, b)| b[0] - a[0] < 0.05));
}

#[test]
fn a_bumpy_mirror_has_no_black_patches_edge_on() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    folder.write("bumps.ppm", ppm(16, &[(); 256].map(|()| [random.u8(30..226), random.u8(30..226), 220])));
    for roughness in [0.0, 0.2] {
        let scene =
            it(&format!("metallic = 1; roughness = {roughness}; textures.normal = 'bumps.ppm'")) + CARD;
        let picture =
            trace(&folder, &scene, "--eye 0,-5,0.3 --look-at 0,0,0 --ortho 0.1 --env 1,1,1 --size 32x32");
        assert!(picture.pixels.iter().all(|pixel| pixel[0] > 0.8), "{roughness}");
    }
}

#[test]
fn coincident_faces_each_show_their_own_side() {
    let folder = Folder::new();
    folder.write("m.mtl", "newmtl red\nKd 1 0 0\nillum 1\nnewmtl blue\nKd 0 0 1\nillum 1\n");
    // Tilted, and cut along different diagonals.
    let corners = "mtllib m.mtl\nv -1 -1 -0.43\nv 1 -1 0.17\nv 1 1 0.43\nv -1 1 -0.17\n";
    folder
        .write("card.obj", format!("{corners}usemtl red\nf 1 2 3\nf 1 3 4\nusemtl blue\nf 2 1 4\nf 2 4 3\n"));
    for (eye, color) in [("1,2,5", [1.0, 0.0, 0.0]), ("1,2,-5", [0.0, 0.0, 1.0])] {
        let picture = folder.render(
            "card.obj",
            &format!("--integrator path --env 1,1,1 --eye {eye} --look-at 0,0,0 --fov 8 --spp 4"),
        );
        picture.pixels.iter().for_each(|&pixel| assert_near(pixel, color, 1e-4));
    }
}

#[test]
fn the_lens_blurs_by_the_distance_from_the_plane_in_focus() {
    let (folder, card) = (Folder::new(), it("unlit = true") + &CARD.replace("[-1, -1, 0]", "[0, -1, 0]"));
    let blurred = |flags: &str| {
        let picture = trace(
            &folder,
            &card,
            &format!("--eye 0,0,4 --look-at 0,0,0 --fov 14.25 --size 100x2 --spp 1024 {flags}"),
        );
        picture.pixels[40..51].iter().filter(|pixel| (0.002..0.998).contains(&pixel[0])).count()
    };
    // A pixel spans half a unit on the card. Focused at half its distance, a point spreads as wide as the lens.
    assert_eq!([blurred(""), blurred("--aperture 1"), blurred("--aperture 1 --focus 2")], [0, 0, 3]);
    assert_eq!(blurred("--filter gaussian"), 2);
}
