//! Textures, HDRIs, alpha and AOVs.

use super::*;
use crate::support::assert_near;

#[test]
fn a_texel_is_decoded_as_colour_or_as_data_before_filtering() {
    let folder = Folder::new();
    folder.write("grey.ppm", ppm(1, &[[128; 3]])).write("halves.ppm", ppm(2, &[[0; 3], [255; 3]]));
    let seen = |keys: &str| {
        mean(&trace(&folder, &(it(keys) + CARD), "--eye 0,0,5 --look-at 0,0,0 --ortho 0.001 --env 1,1,1"))
    };
    assert_near(seen("specular = 0; textures.base_color = 'grey.ppm'"), [0.216; 3], 0.001);
    assert_near(seen("specular = 0; textures.base_color = 'halves.ppm'"), [0.5; 3], 0.001);
    assert_near(
        seen("specular = 0; base_color = 0; textures.alpha = { file = 'grey.ppm', channel = 'r' }"),
        [1.0 - 0.502; 3],
        0.001,
    );
}

#[test]
fn textures_wrap_as_asked() {
    let folder = Folder::new();
    folder.write("halves.ppm", ppm(2, &[[0; 3], [255; 3]]));
    for (wrap, expected) in
        [("repeat", [0, 1, 0, 1, 0, 1]), ("clamp", [0, 0, 0, 1, 1, 1]), ("mirror", [1, 0, 0, 1, 1, 0])]
    {
        let texture = format!(
            "{{ file = 'halves.ppm', wrap = '{wrap}', filter = 'nearest', scale = 3, translate = -1 }}"
        );
        let picture = trace(
            &folder,
            &(it(&format!("unlit = true; textures.base_color = {texture}")) + CARD),
            &format!("{FROM_THE_FRONT} --size 6x6"),
        );
        assert_eq!(std::array::from_fn(|x| picture.at(x, 3)[0].round() as u8), expected, "{wrap}");
    }
}

#[test]
fn an_hdri_has_minus_z_in_its_middle_and_plus_x_to_the_right() {
    let folder = Folder::new();
    folder.write(
        "compass.pfm",
        pfm(
            64,
            &(0..64 * 32)
                .map(|i| [((i % 64) as f32 + 0.5) / 64.0, ((i / 64) as f32 + 0.5) / 32.0, 0.0])
                .collect::<Vec<_>>(),
        ),
    );
    let speck = it("") + &BALL.replace("[0, 0, 0]", "[0, -99, 0]");
    for (towards, [u, v]) in [("0,0,-1", [0.5, 0.5]), ("1,0,0", [0.75, 0.5]), ("-1,1,0", [0.25, 0.25])] {
        let picture = trace(
            &folder,
            &speck,
            &format!("--env compass.pfm --eye 0,0,0 --look-at {towards} --fov 1 --spp 1"),
        );
        assert_near(mean(&picture), [u, v, 0.0], 0.001);
    }
    // With Z up, +Y is ahead.
    let picture =
        trace(&folder, &speck, "--env compass.pfm --up 0,0,1 --eye 0,0,0 --look-at 0,1,1 --fov 1 --spp 1");
    assert_near(mean(&picture), [0.5, 0.25, 0.0], 0.001);
}

fn exr_channel(folder: &Folder, file: &str, name: &str) -> Vec<f32> {
    let image = exr::prelude::read_first_flat_layer_from_file(folder.path(file)).unwrap();
    let channel = image.layer_data.channel_data.list.iter().find(|channel| channel.name == *name);
    channel.unwrap_or_else(|| panic!("no channel {name}")).sample_data.values_as_f32().collect()
}

#[test]
fn a_white_disc_has_no_dark_fringe() {
    let folder = Folder::new();
    folder.write("disc.toml", it("unlit = true; emission = 1") + BALL);
    for flags in ["--filter box", "--filter gaussian", "--integrator whitted"] {
        let flags = format!(
            "--eye 0,0,5 --look-at 0,0,0 --ortho 3 --size 32x32 --env 0.3,0,0 --background transparent --tone-map none {flags}"
        );
        folder.run("render", "disc.toml", &format!("{flags} -o disc.png -o disc.exr -o disc.jpg")).ok();
        let png = image::open(folder.path("disc.png")).unwrap().into_rgba8();
        assert!(png.pixels().all(|pixel| pixel[3] == 0 || pixel.0[..3] == [255; 3]));
        assert!(png.pixels().filter(|pixel| (1..255).contains(&pixel[3])).count() > 40);
        let alpha = exr_channel(&folder, "disc.exr", "A");
        assert_eq!(alpha, exr_channel(&folder, "disc.exr", "G"));
        assert_within(alpha.iter().sum::<f32>() / 1024.0, std::f32::consts::PI / 9.0, 0.003);
        assert!(image::open(folder.path("disc.jpg")).unwrap().into_rgb8().iter().all(|&level| level > 250));
    }
}

#[test]
fn depth_and_id_are_not_filtered() {
    let folder = Folder::new();
    folder
        .write("box.obj", crate::support::box_obj())
        .write("wall.obj", "v -9 -9 0\nv 9 -9 0\nv 9 9 0\nv -9 9 0\nf 1 2 3 4\n");
    let shapes = ["wall.obj", "box.obj"]
        .map(|file| format!("[[shapes]]\ntype = \"mesh\"\nfile = \"{file}\"\nmaterial = \"it\"\n"));
    folder.write("scene.toml", it("base_color = [0.2, 0.4, 0.6]") + &shapes.concat());
    for integrator in ["path", "whitted"] {
        let aovs = "--aov depth --aov distance=distance.pfm --aov id --aov normal --aov albedo=albedo.pfm --aov id=id.png";
        let view =
            "--eye 1,1.5,14 --look-at 1,1.5,0 --fov 40 --size 45x45 --filter gaussian --aperture 0.2 --spp 4";
        folder
            .run("render", "scene.toml", &format!("--integrator {integrator} {view} {aovs} -o all.exr"))
            .ok();
        let (depths, ids) =
            (exr_channel(&folder, "all.exr", "depth.Z"), exr_channel(&folder, "all.exr", "id.Y"));
        assert!(depths.iter().zip(&ids).all(|pair| pair == (&14.0, &1.0) || pair == (&10.0, &2.0)));
        assert!(ids.contains(&1.0) && ids.contains(&2.0));
        assert!(exr_channel(&folder, "all.exr", "normal.Z").iter().all(|&z| z == 1.0));
        let [distance, albedo] =
            ["distance.pfm", "albedo.pfm"].map(|file| Picture::from_pfm(&folder.read(file)));
        let slope = 20f32.to_radians().tan() * 44.0 / 45.0;
        assert_near(
            [distance.middle()[0], distance.at(0, 22)[0], 0.0],
            [10.0, 14.0 * slope.hypot(1.0), 0.0],
            1e-4,
        );
        assert_near(albedo.middle(), [0.2, 0.4, 0.6], 1e-6);
        let colours: std::collections::HashSet<_> =
            image::open(folder.path("id.png")).unwrap().into_rgb8().pixels().copied().collect();
        assert_eq!(colours.len(), 2);
    }
    // With no EXR to hold it, a layer gets a file beside the picture. A miss is 0.
    folder.run("render", "scene.toml", "--eye 0,0,5 --look-at 0,0,9 --size 4x4 --aov depth -o away.png").ok();
    assert_eq!(exr_channel(&folder, "away.depth.exr", "Y"), [0.0; 16]);
}
