//! Past a budget, emissive triangles are sampled in groups. The light must stay the same.

use super::*;
use crate::support::ball_obj;

/// Balls and panels over a floor: mirrored, stretched and textured, with their own materials and with the scene's.
/// With `crowded`, so many dim copies lie under the floor that all of them are grouped.
pub fn write_scene(folder: &Folder, crowded: bool) -> &'static str {
    let (mut panel, side) = (String::from("mtllib lamp.mtl\nusemtl textured\n"), 24);
    for (x, z) in (0..=side).flat_map(|x| (0..=side).map(move |z| (x, z))) {
        let [u, v] = [x, z].map(|step| (f64::from(step) / f64::from(side)).powi(2));
        panel += &format!("v {u} 0 {v}\nvt {u} {v}\n");
    }
    for first in (0..side).flat_map(|x| (0..side).map(move |z| x * (side + 1) + z + 1)) {
        let corners =
            [first, first + side + 1, first + side + 2, first + 1].map(|index| format!("{index}/{index}"));
        panel += &format!("f {}\n", corners.join(" "));
    }
    folder
        .write("panel.obj", panel)
        .write("lamp.mtl", "newmtl textured\nKd 0 0 0\nKe 6 6 6\nmap_Ke t.ppm\nnewmtl plain\nKe 1 4 9\n");
    folder.write("ball.obj", format!("mtllib lamp.mtl\nusemtl plain\n{}", ball_obj(16, |point| point)));
    folder.write("t.ppm", ppm(2, &[[255, 40, 40], [40, 255, 40], [40, 40, 255], [250, 250, 250]]));
    let crowd = "{ type = 'mesh', file = 'ball.obj', material = 'dim', translate = [0, -9, 0], \
        repeat = [{ count = 3000, translate = [0, -3, 0] }] },";
    let scene = format!(
        "camera = {{ position = [0, 0.5, 0], look_at = [0, 0, 0], type = 'orthographic', height = 8 }}
        shapes = [
            {{ type = 'rectangle', corner = [-50, 0, 50], edges = [[100, 0, 0], [0, 0, -100]], material = 'white' }},
            {{ type = 'mesh', file = 'ball.obj', scale = [0.9, 0.3, 0.2], rotate = [10, 30, 20], translate = [-2, 1.5, -2] }},
            {{ type = 'mesh', file = 'ball.obj', scale = [-0.4, 0.4, 0.4], translate = [2, 1.2, -2], material = 'warm' }},
            {{ type = 'mesh', file = 'panel.obj', scale = [-2, 7, 1], rotate = [15, 0, 0], translate = [-1, 1.3, 1] }},
            {{ type = 'mesh', file = 'panel.obj', scale = [1, 1, -2], translate = [1.5, 1, 3], material = 'painted' }},
            {}
        ]
        [materials]
        white = {{ type = 'pbr', specular = 0 }}
        warm = {{ type = 'pbr', emission = [9, 5, 1], double_sided = false }}
        painted = {{ type = 'pbr', emission = 5, textures.emission = 't.ppm' }}
        dim = {{ type = 'pbr', emission = 1e-6 }}",
        if crowded { crowd } else { "" }
    );
    folder.write("groups.toml", scene);
    "groups.toml"
}

#[test]
fn groups_give_the_light_of_their_triangles_with_little_more_noise() {
    let folder = Folder::new();
    let render = |crowded, flags: &str| {
        folder.render(write_scene(&folder, crowded), &format!("--size 8x8 --bounces 1 {flags}"))
    };
    let [single, grouped] = [false, true].map(|crowded| render(crowded, "--spp 16384"));
    for (single, grouped) in single.pixels.as_flattened().iter().zip(grouped.pixels.as_flattened()) {
        assert_within(*grouped, *single, 0.05);
    }
    (0..3).for_each(|channel| assert_within(mean(&grouped)[channel], mean(&single)[channel], 0.005));

    let [single, grouped] = [false, true].map(|crowded| {
        let noisy = render(crowded, "--spp 64");
        noisy
            .pixels
            .as_flattened()
            .iter()
            .zip(single.pixels.as_flattened())
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f32>()
    });
    assert!(grouped < 3.0 * single, "{grouped} against {single}");
}
