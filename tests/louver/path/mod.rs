//! The path tracer, through the binary.

pub mod adaptive;
mod colour;
mod determinism;
mod energy;
mod geometry;
pub mod groups;
pub mod guiding;
mod lights;

use crate::support::{Folder, Picture};

/// A white, diffuse floor in the plane y = 0.
pub const FLOOR: &str = r#"
[materials.white]
type = "pbr"
specular = 0
[[shapes]]
type = "rectangle"
corner = [-50, 0, 50]
edges = [[100, 0, 0], [0, 0, -100]]
material = "white"
"#;

pub const BALL: &str = "[[shapes]]\ntype = \"sphere\"\ncenter = [0, 0, 0]\nradius = 1\nmaterial = \"it\"\n";
/// A square from −1 to 1 that faces +Z.
pub const CARD: &str = "[[shapes]]\ntype = \"rectangle\"\ncorner = [-1, -1, 0]\nedges = [[2, 0, 0], [0, 2, 0]]\nmaterial = \"it\"\n";
/// Sees from −1 to 1, square on.
pub const FROM_THE_FRONT: &str = "--eye 0,0,5 --look-at 0,0,0 --ortho 2";

/// The material `it`. The keys are separated by semicolons.
pub fn it(keys: &str) -> String {
    format!("[materials.it]\ntype = \"pbr\"\n{}\n", keys.replace(';', "\n"))
}

#[track_caller]
pub fn trace(folder: &Folder, scene: &str, flags: &str) -> Picture {
    folder.render_text("scene.toml", scene, &format!("--integrator path {flags}"))
}

/// Over the pixels whose centres, from −1 to 1 with y upwards, are `wanted`.
pub fn mean_where(picture: &Picture, wanted: impl Fn(f32, f32) -> bool) -> [f32; 3] {
    let (width, height) = (picture.width, picture.pixels.len() / picture.width);
    let centre = |i: usize, count: usize| (2 * i + 1) as f32 / count as f32 - 1.0;
    let pixels = (0..width * height).filter(|i| wanted(centre(i % width, width), -centre(i / width, height)));
    let pixels: Vec<_> = pixels.map(|i| picture.pixels[i]).collect();
    assert!(!pixels.is_empty());
    [0, 1, 2].map(|channel| {
        (pixels.iter().map(|pixel| f64::from(pixel[channel])).sum::<f64>() / pixels.len() as f64) as f32
    })
}

pub fn mean(picture: &Picture) -> [f32; 3] {
    mean_where(picture, |_, _| true)
}

#[track_caller]
pub fn assert_within(actual: f32, expected: f32, share: f32) {
    assert!((actual / expected - 1.0).abs() <= share, "{actual} is not {expected}");
}

/// By threads, bands, regions, shards, or resuming from each of `stops`, of which the last is the picture's samples.
/// Returns the stats of the whole.
#[track_caller]
pub fn assert_splitting_changes_no_bit(
    folder: &Folder,
    scene: &str,
    flags: &str,
    stops: &[u32],
) -> serde_json::Value {
    let (spp, earlier) = stops.split_last().unwrap();
    let run = |more: String| _ = folder.run("render", scene, &format!("{flags} {more}")).ok();
    let render = |more: &str| folder.render(scene, &format!("{flags} --spp {spp} {more}"));
    let whole = render("--threads 1 --stats stats.json");
    assert!(whole == render("--threads 7 --band-height 3") && whole != render("--seed 1"));

    for (window, checkpoint) in [("", "whole.ckpt"), ("--region 17,11,30,19", "region.ckpt")] {
        earlier
            .iter()
            .for_each(|spp| run(format!("{window} --spp {spp} --checkpoint {checkpoint} -o a.pfm")));
    }
    assert!(whole == render("--resume whole.ckpt"));
    for more in ["", "--resume region.ckpt"] {
        let part = render(&format!("--region 17,11,30,19 {more}"));
        assert!((0..30 * 19).all(|i| part.pixels[i] == whole.at(17 + i % 30, 11 + i / 30)), "{more}");
    }

    (0..3).for_each(|shard| run(format!("--spp {spp} --shard {shard}/3 -o {shard}.part")));
    folder.run("merge", "0.part", "1.part 2.part -o merged.pfm").ok();
    assert!(whole == Picture::from_pfm(&folder.read("merged.pfm")));
    folder.json("stats.json")
}

/// Rows from the top.
pub fn pfm(width: usize, texels: &[[f32; 3]]) -> Vec<u8> {
    let bottom_up: Vec<_> = texels.rchunks(width).flatten().copied().collect();
    [format!("PF\n{width} {}\n-1.0\n", texels.len() / width).as_bytes(), bytemuck::cast_slice(&bottom_up)]
        .concat()
}

pub fn ppm(width: usize, texels: &[[u8; 3]]) -> Vec<u8> {
    [format!("P6\n{width} {}\n255\n", texels.len() / width).as_bytes(), texels.as_flattened()].concat()
}
