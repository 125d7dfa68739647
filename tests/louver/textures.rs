//! The formats of textures and HDRIs, and what their metadata says.

use exr::meta::attribute::{Chromaticities, EnvironmentMap};
use exr::prelude::{Image, SpecificChannels, Vec2, WritableImage};
use image::{ImageBuffer, Rgb, Rgba, RgbaImage};

use crate::exporters::QUAD;
use crate::path::mean;
use crate::support::*;

#[test]
fn tiff_gif_and_dds_are_textures() {
    let folder = Folder::new();
    // One block of BC1 whose texels all take its first colour, which is yellow in 5-6-5.
    let mut words = [0u32; 34];
    words[..6].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x8_1007, 4, 4, 8]);
    words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DXT1")]);
    (words[27], words[32]) = (0x1000, 0xffe0);
    folder.write("t.dds", words.map(u32::to_le_bytes).concat());
    for name in ["t.tif", "t.gif"] {
        folder.write_picture(name, RgbaImage::from_pixel(4, 4, Rgba([255, 255, 0, 255])));
    }
    for name in ["t.tif", "t.gif", "t.dds"] {
        assert_near(
            mean(&folder.write_material(&format!("map_Kd {name}")).colors("m.obj")),
            [1.0, 1.0, 0.0],
            0.01,
        );
    }
}

#[test]
fn sixteen_bits_are_kept() {
    let folder = Folder::new();
    // The first two lie within one 8-bit level.
    let levels = [32_800u16, 32_900, 100];
    let expected = levels.map(f32::from).map(|level| level / 65_535.0);
    let expected = expected.map(|x| if x > 0.04045 { ((x + 0.055) / 1.055).powf(2.4) } else { x / 12.92 });
    for name in ["t.png", "t.tif"] {
        ImageBuffer::from_pixel(3, 2, Rgb(levels)).save(folder.path(name)).unwrap();
        let flags = "--integrator path --env none --bounces 0 --size 5 --spp 1";
        assert_near(
            folder.write_material(&format!("map_Ke {name}")).render("m.obj", flags).middle(),
            expected,
            1e-5,
        );
    }
}

#[test]
fn udim_tiles_lie_side_by_side_from_the_bottom_left() {
    let folder = Folder::new();
    let tiles =
        [(1011, 4, [255, 0, 0]), (1012, 8, [0, 255, 0]), (1001, 8, [255, 255, 0]), (1002, 16, [0, 255, 255])];
    for (number, side, [r, g, b]) in tiles {
        folder.write_picture(
            &format!("t.{number}.png"),
            RgbaImage::from_pixel(side, side, Rgba([r, g, b, 255])),
        );
    }
    let quad = QUAD.replace("vt 1 0\nvt 1 1\nvt 0 1", "vt 2 0\nvt 2 2\nvt 0 2");
    folder.write_material("map_Kd t.<UDIM>.png").write("m.obj", format!("mtllib m.mtl\nusemtl m\n{quad}"));
    let picture = folder.colors("m.obj");
    for ((x, y), (.., color)) in [(4, 4), (12, 4), (4, 12), (12, 12)].into_iter().zip(tiles) {
        assert_near(picture.at(x, y), color.map(|level| f32::from(level) / 255.0), 0.01);
    }
}

/// Along `direction`.
fn sky(folder: &Folder, file: &str, direction: [i32; 3]) -> [f32; 3] {
    let [x, y, z] = direction;
    let flags = format!("--env {file} --eye 0,0,0 --look-at {x},{y},{z} --fov 1 --size 1 --spp 4");
    folder.render_text("sky.toml", "shapes = []", &flags).middle()
}

#[test]
fn the_metadata_of_float_pictures_counts() {
    let folder = Folder::new();
    let flat =
        |texel: (f32, f32, f32, f32)| Image::from_channels((4, 2), SpecificChannels::rgba(move |_| texel));
    // ACES 2065-1, in which the colour (0.2, 0.4, 1) of Rec. 709 has these values.
    let mut aces = flat((0.4185, 0.4401, 0.9188, 1.0));
    let [red, green, blue, white] =
        [(0.7347, 0.2653), (0.0, 1.0), (0.0001, -0.077), (0.32168, 0.33767)].map(Vec2::from);
    aces.attributes.chromaticities = Some(Chromaticities { red, green, blue, white });
    aces.write().to_file(folder.path("aces.exr")).unwrap();
    assert_near(sky(&folder, "aces.exr", [1, 0, 0]), [0.2, 0.4, 1.0], 0.002);

    folder.write("scaled.pfm", [&b"Pf\n1 1\n-4.0\n"[..], &0.25f32.to_le_bytes()].concat());
    assert_near(sky(&folder, "scaled.pfm", [1, 0, 0]), [1.0; 3], 1e-6);

    flat((0.5, 0.5, 0.0, 0.5)).write().to_file(folder.path("half.exr")).unwrap();
    let half = folder.write_material("map_Kd half.exr\nmap_d half.exr").colors("m.obj");
    assert_near(mean(&half), [0.5; 3], 0.01);
}

#[test]
fn a_cube_map_agrees_with_the_same_sky_by_latitude_and_longitude() {
    let folder = Folder::new();
    // Each texel holds its direction, as OpenEXR's two layouts define that.
    let color = |[x, y, z]: [f32; 3]| (glam::Vec3::new(x, y, z).normalize() + 1.0).into();
    let on_face = |Vec2(column, row): Vec2<usize>| -> (f32, f32, f32) {
        let [a, b] = [column, row % 64].map(|at| at as f32 / 31.5 - 1.0);
        color(
            [[1.0, -b, a], [-1.0, -b, -a], [a, 1.0, -b], [a, -1.0, b], [-a, -b, 1.0], [a, -b, -1.0]]
                [row / 64],
        )
    };
    let on_globe = |Vec2(column, row): Vec2<usize>| -> (f32, f32, f32) {
        let [longitude, latitude] =
            [1.0 - column as f32 / 127.5, 0.5 - row as f32 / 127.0].map(|x| x * std::f32::consts::PI);
        color([longitude.sin() * latitude.cos(), latitude.sin(), longitude.cos() * latitude.cos()])
    };
    let mut cube = Image::from_channels((64, 6 * 64), SpecificChannels::rgb(on_face));
    cube.layer_data.attributes.environment_map = Some(EnvironmentMap::Cube);
    cube.write().to_file(folder.path("cube.exr")).unwrap();
    Image::from_channels((256, 128), SpecificChannels::rgb(on_globe))
        .write()
        .to_file(folder.path("globe.exr"))
        .unwrap();
    for direction in [[3, 1, 2], [-3, 1, 2], [1, 3, 2], [1, -3, 2], [1, 2, 3], [1, 2, -3]] {
        assert_near(sky(&folder, "cube.exr", direction), sky(&folder, "globe.exr", direction), 0.03);
    }
}
