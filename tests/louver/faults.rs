//! Outside files with the traits of real exporters' files. They lie beside `LOUVER_DATA`, and get no flags but a size.

use image::RgbImage;

use crate::data::data;
use crate::looks::mean_level;
use crate::path::mean;
use crate::support::*;

/// Runs `check` with each device's way to render.
fn on_each_device(check: impl Fn(&Folder, &dyn Fn(&str, &str) -> Outcome)) {
    let folder = Folder::new();
    check(&folder, &|file, flags| folder.run("render", file, flags).ok());
    #[cfg(target_os = "linux")]
    check(&folder, &|file, flags| {
        folder.run_on_standin("", &["render", file, "--device", "cuda"], flags).ok()
    });
}

fn share(picture: &RgbImage, wanted: fn([i32; 3]) -> bool) -> f64 {
    picture.pixels().filter(|pixel| wanted(pixel.0.map(i32::from))).count() as f64
        / picture.pixels().len() as f64
}

#[test]
fn meshes_look_as_their_exporters_meant() {
    let Some(data) = data("the exporters' meshes") else { return };
    let orange: fn(&RgbImage) -> bool = |picture| share(picture, |[r, g, b]| r > g + 25 && g > b + 25) > 0.35;
    let checks: fn(&RgbImage) -> bool =
        |picture| share(picture, |[r, _, b]| r > b + 80).min(share(picture, |[r, _, b]| b > r + 80)) > 0.08;
    let pale: fn(&RgbImage) -> bool = |picture| share(picture, |[r, ..]| r > 155) > 0.3;
    let leaf: fn(&RgbImage) -> bool =
        |picture| share(picture, |[r, g, _]| g > r + 60) > 0.1 && share(picture, |[_, g, _]| g < 40) == 0.0;
    let outlined: fn(&RgbImage) -> bool =
        |picture| share(picture, |[r, _, b]| r > b + 90) > 0.4 && share(picture, |[r, ..]| r < 70) > 0.005;
    let cases = [
        (
            &["maya_kd0/m.obj", "no_usemtl/m.obj", "map_d_is_opaque_colour_map/m.obj", "tiff_texture/m.obj"]
                [..],
            checks,
            0,
        ),
        (&["udim/m.obj", "windows_path_subfolder/m.obj", "mtl_renamed/m.obj"], checks, 0),
        (&["c4d_illum7/m.obj", "ply_float_255/m.ply", "zbrush_mrgb/m.obj", "stl_colour/m.stl"], orange, 0),
        (&["gltf_dark_light/m.gltf", "cesium_rtc/m.glb"], orange, 0),
        (&["mtl_stray_line/m.obj", "gltf_null_matrix/m.gltf"], orange, 1),
        (&["stray_sliver/m.obj", "decimal_comma/m.obj"], pale, 0),
        (&["nan_vertex/m.obj", "obj_two_corners/m.obj", "ply_free_header/m.ply"], pale, 1),
        (&["png_alpha_no_map_d/m.obj"], leaf, 0),
        (&["gltf_outline_hull/m.gltf"], outlined, 0),
    ];
    on_each_device(|folder, render| {
        for (names, is_right, warnings) in cases {
            for name in names {
                let file = data.join("../faults/meshes").join(name);
                let said = render(file.to_str().unwrap(), "--size 40 --spp 8 -o a.png").stderr;
                assert_eq!(said.matches("warning:").count(), warnings, "{said}");
                assert!(is_right(&image::open(folder.path("a.png")).unwrap().into_rgb8()), "{name}");
            }
        }
    });
}

#[test]
fn values_are_those_of_the_specifications() {
    let Some(data) = data("the specifications' cases") else { return };
    let white = "--size 4x4 --spp 256 --env 1,1,1";
    let head_on = &format!("{white} --eye 0,0,3 --look-at 0,0,0 --fov 1");
    on_each_device(|folder, render| {
        for (name, flags, expected) in [
            ("light-alpha0.pbrt", "", [1.0; 3]),
            ("light-interface.pbrt", "", [0.0; 3]),
            ("v3-spot.pbrt", "", [0.0625; 3]),
            ("sky-aces.pbrt", "", [0.2, 0.4, 1.0]),
            ("sky-pfm-scale.pbrt", "", [1.0; 3]),
            ("premult.obj", head_on, [1.0; 3]),
            ("mm.obj", head_on, [0.5, 0.0, 0.0]),
            ("blend-closed.gltf", white, [0.5; 3]),
            ("znear.gltf", white, [1.0, 0.0, 0.0]),
            ("specular-volume.gltf", white, [0.0; 3]),
            ("coat-emission.gltf", "--size 4x4 --env 0,0,0", [0.96; 3]),
        ] {
            render(data.join("../faults/specs").join(name).to_str().unwrap(), &format!("-o a.pfm {flags}"));
            assert_near(mean(&Picture::from_pfm(&folder.read("a.pfm"))), expected, 0.01);
        }
    });
}

#[test]
fn a_sunlit_blender_export_is_as_bright_as_in_cycles() {
    let Some(data) = data("the Blender exports") else { return };
    let cycles = mean_level(&image::open(data.join("../faults/blender/sun-cycles.png")).unwrap().into_rgb8());
    on_each_device(|folder, render| {
        for flags in ["", "--exposure auto"] {
            render(
                data.join("../faults/blender/sun.glb").to_str().unwrap(),
                &format!("--size 64x36 --spp 8 -o a.png {flags}"),
            );
            let ours = mean_level(&image::open(folder.path("a.png")).unwrap().into_rgb8());
            assert!((ours - cycles).abs() < 12.0, "{flags}: {ours} is not {cycles}");
        }
    });
}
