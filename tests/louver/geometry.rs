//! Ordinary geometry that breaks renderers.

use glam::DVec3;

use crate::support::{Folder, TRIANGLE_OBJ, assert_near, ball_obj, box_obj};

#[test]
fn a_mesh_looks_the_same_at_any_scale_and_anywhere() {
    let folder = Folder::new();
    let render = |scale: f64, shift: DVec3| {
        folder.render_text("ball.obj", ball_obj(12, |p| p * scale + shift), "--size 128x128")
    };
    let plain = render(1.0, DVec3::ZERO);
    assert!(plain.coverage() > 0.5);
    let surveyed = DVec3::new(512_345.0, 310.0, -4_123_456.0);
    for (scale, shift) in [
        (1e-4, DVec3::ZERO),
        (1e4, DVec3::ZERO),
        (1e-9, DVec3::ZERO),
        (1e9, DVec3::ZERO),
        (1.0, surveyed),
        (1e-3, DVec3::ONE),
    ] {
        let share = render(scale, shift).agreement(&plain);
        assert!(share >= 0.998, "scaled by {scale} at {shift}: {share}");
    }
}

#[test]
fn a_scene_far_from_the_origin_keeps_its_picture() {
    let folder = Folder::new();
    folder.write("ball.obj", ball_obj(12, |p| p));
    let render = |at: DVec3| {
        let scene = format!(
            "lights = [{{ type = 'point', position = {}, intensity = 40 }}]
             shapes = [{{ type = 'mesh', file = 'ball.obj', translate = {at} }}, {{ type = 'sphere', center = {}, radius = 1 }},
                       {{ type = 'rectangle', corner = {}, edges = [[6, 0, 0], [0, 0, 6]] }}]",
            at + DVec3::new(2.0, 5.0, 3.0),
            at + DVec3::X * 2.0,
            at - DVec3::new(2.0, 1.0, 3.0),
        );
        folder.render_text("scene.toml", scene, "--size 128x128")
    };
    assert!(render(DVec3::new(3e7, -1e6, 5e8)).agreement(&render(DVec3::ZERO)) >= 0.998);
}

#[test]
fn orthographic_rays_through_edges_leave_no_pinholes() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj()).write(
        "scene.toml",
        "materials.glow = { type = 'phong', emission = 1 }
         shapes = [{ type = 'mesh', file = 'box.obj', material = 'glow' }]",
    );
    // Pixel centres fall on every multiple of 1/8: on the outline, the corners and the diagonals.
    for (eye, target, columns, rows) in
        [("0,0,9", "0,0,0", 17, 25), ("0,9,0", "0,0,0", 17, 33), ("-9,0,0", "0,0,0", 33, 25)]
    {
        let flags =
            format!("--size 129x129 --ortho 16.125 --eye {eye} --look-at {target} --spp 1 --sampler grid");
        let lit = folder.render("scene.toml", &flags).pixels.iter().filter(|pixel| pixel[0] == 1.0).count();
        assert_eq!(lit, columns * rows, "from {eye}");
    }
}

#[test]
fn one_or_two_triangles_render_and_none_is_said_plainly() {
    let folder = Folder::new();
    let flat_in = |order: [usize; 3]| {
        [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]
            .map(|p| format!("v {} {} {}\n", p[order[0]], p[order[1]], p[order[2]]))
    };
    for vertices in [[0, 1, 2], [2, 0, 1], [0, 2, 1]].map(|order| flat_in(order).concat()) {
        assert!(folder.render_text("one.obj", format!("{vertices}f 1 2 3"), "").coverage() > 0.15);
        assert!(folder.render_text("two.obj", format!("{vertices}f 1 2 3\nf 2 4 3"), "").coverage() > 0.3);
    }
    for nothing in ["", "vn 0 0 1\n", "v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n"] {
        folder
            .write("none.obj", nothing)
            .run("render", "none.obj", "")
            .exits(3, &["none.obj", "nothing to render"]);
    }
}

#[test]
fn triangles_without_area_and_stray_vertices_are_as_if_absent() {
    let folder = Folder::new();
    folder.write("glow.mtl", "newmtl glow\nKe 9 9 9\n");
    let more = format!(
        "{TRIANGLE_OBJ}mtllib glow.mtl\nusemtl glow\nv 50 0 0\nv 60 0 0\nv 70 0 0\nv 0 900 0\nf 4 5 6\nf 1 1 2\nf 3 3 3\n"
    );
    assert!(folder.render_text("more.obj", more, "") == folder.render_text("one.obj", TRIANGLE_OBJ, ""));
    assert_eq!(folder.run("info", "more.obj", "--json").json()["scene"]["triangles"], 4);
}

#[test]
fn a_negative_scale_gives_a_true_mirror_image() {
    let folder = Folder::new();
    folder.write("egg.obj", ball_obj(8, |p| p * (1.0 + 0.3 * p.x + 0.2 * p.y) + DVec3::X * 0.4));
    for material in ["diffuse = 1, specular = 1, shininess = 20", "reflect = 1, transmit = 1, ior = 1.5"] {
        let render = |x: i32| {
            let scene = format!(
                "camera = {{ position = [0, 2, 6], look_at = [0, 0, 0] }}
                 world.environment = [0.2, 0.4, 0.8]
                 lights = [{{ type = 'directional', direction = [0, -1, -1] }}]
                 materials.m = {{ type = 'phong', {material} }}
                 shapes = [{{ type = 'mesh', file = 'egg.obj', material = 'm', scale = [{x}, 1, 1] }},
                           {{ type = 'rectangle', corner = [-3, -1.5, -3], edges = [[6, 0, 0], [0, 0, 6]] }}]"
            );
            folder.render_text("scene.toml", scene, "--size 128x128 --sampler grid --spp 4")
        };
        let (plain, flipped) = (render(1), render(-1));
        assert!(flipped.agreement(&plain) < 0.95);
        assert!(flipped.mirrored().agreement(&plain) >= 0.998, "{material}");
    }
}

/// A ball alone, filling a 128-pixel orthographic view from +Z.
fn lone_ball(folder: &Folder, shape: &str, rest: &str) -> crate::support::Picture {
    let scene = format!(
        "camera = {{ position = [0, 0, 5], look_at = [0, 0, 0], height = 2 }}\nshapes = [{{ {shape}, material = 'm' }}]\n{rest}"
    );
    folder.render_text("scene.toml", scene, "--size 128x128 --sampler grid --spp 1")
}

fn pixels_within(radius: f64) -> impl Iterator<Item = (usize, usize)> {
    (0..128 * 128)
        .map(|i| (i % 128, i / 128))
        .filter(move |&(x, y)| (x as f64 - 63.5).hypot(y as f64 - 63.5) < radius * 64.0)
}

#[test]
fn a_coarse_smooth_ball_has_no_saw_tooth_terminator() {
    let folder = Folder::new();
    folder.write("ball.obj", ball_obj(6, |p| p));
    for direction in ["[-1, -0.5, -0.1]", "[0.3, -1, 0.2]", "[1, 0.8, -0.4]"] {
        let render = |shadows: bool| {
            let light = format!(
                "lights = [{{ type = 'directional', direction = {direction}, shadows = {shadows} }}]"
            );
            lone_ball(
                &folder,
                "type = 'mesh', file = 'ball.obj'",
                &format!("{light}\nmaterials.m = {{ type = 'phong', diffuse = 1 }}"),
            )
        };
        // A ball cannot shade its own lit side, so shadows must change nothing that can be seen.
        let (with, without) = (render(true), render(false));
        let worst =
            pixels_within(0.9).map(|(x, y)| without.at(x, y)[0] - with.at(x, y)[0]).fold(0.0, f32::max);
        assert!(worst < 0.03, "{direction}: a step of {worst}");
    }
}

#[test]
fn a_coarse_smooth_mirror_has_no_black_rim() {
    let folder = Folder::new();
    folder.write("ball.obj", ball_obj(5, |p| p));
    let rest = "world.environment = 1\nrender.bounces = 1\nmaterials.m = { type = 'phong', reflect = 1 }";
    let picture = lone_ball(&folder, "type = 'mesh', file = 'ball.obj', rotate = [20, 10, 0]", rest);
    assert!(picture.pixels.iter().all(|&pixel| pixel == [1.0; 3]));
}

#[test]
fn a_fine_smooth_mesh_shades_like_the_sphere() {
    let folder = Folder::new();
    folder.write("ball.obj", ball_obj(96, |p| p));
    let rest = "lights = [{ type = 'directional', direction = [-1, -1, -1] }]\nmaterials.m = { type = 'phong', diffuse = 0.7, specular = 0.3, shininess = 9 }";
    let sphere = lone_ball(&folder, "type = 'sphere', center = [0, 0, 0], radius = 1", rest);
    for normals in ["file", "smooth"] {
        let mesh = lone_ball(
            &folder,
            &format!("type = 'mesh', file = 'ball.obj', rotate = [30, 40, 50], normals = '{normals}'"),
            rest,
        );
        pixels_within(0.9).for_each(|(x, y)| assert_near(mesh.at(x, y), sphere.at(x, y), 0.004));
    }
    assert!(
        lone_ball(&folder, "type = 'mesh', file = 'ball.obj', normals = 'flat'", rest).agreement(&sphere)
            < 0.9
    );
}

#[test]
fn a_camera_straight_above_its_target_gives_a_plan_view() {
    let scene = "materials = { red = { type = 'phong', emission = [1, 0, 0] }, blue = { type = 'phong', emission = [0, 0, 1] } }
        shapes = [{ type = 'sphere', center = [2, 0, 0], radius = 1, material = 'red' },
                  { type = 'sphere', center = [0, 0, -2], radius = 1, material = 'blue' }]";
    let picture = Folder::new().render_text("scene.toml", scene, "--eye 0,9,0 --look-at 0,0,0 --ortho 8");
    assert_eq!([picture.at(48, 32), picture.at(32, 16)], [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
}

#[test]
fn framing_fills_the_picture_without_cutting_the_model() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj());
    for flags in ["--size 200x50", "--size 50x200", "--size 90x90 --fov 100", "--size 90x90 --up 0,0,1"] {
        let picture = folder.render("box.obj", flags);
        let size = [picture.width, picture.pixels.len() / picture.width];
        let covered = || {
            (0..picture.pixels.len())
                .filter(|&i| picture.pixels[i] != picture.pixels[0])
                .map(|i| [i % size[0], i / size[0]])
        };
        let spans = [0, 1].map(|axis| {
            let (first, last) =
                (covered().map(|p| p[axis]).min().unwrap(), covered().map(|p| p[axis]).max().unwrap());
            assert!(first > 0 && last < size[axis] - 1, "{flags}");
            (last - first) as f64 / size[axis] as f64
        });
        assert!(spans[0].max(spans[1]) > 0.85, "{flags}: {spans:?}");
    }
}
