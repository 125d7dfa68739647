//! OpenVDB's and NanoVDB's files. Most grids here fill the lower half of the cube from −1 to 1, and rise along x.

use std::io::{Read, Write};

use fastrand::Rng;
use louver::{Choices, Grid, Medium, Scene};

use super::*;
use crate::path::mean;
use crate::support::assert_near;

/// Written by OpenVDB 13, with Blosc. Besides such ramps it has a grid of vectors, one of tiles and a level set.
pub fn open() -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(&include_bytes!("grids.vdb.gz")[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

const VOLUME: &str = "[[shapes]]\ntype = 'volume'\nmedium = 'it'\n";

fn ramp(x: usize) -> f32 {
    (x + 1) as f32 / 16.0
}

fn put(bytes: &mut [u8], at: usize, value: impl bytemuck::NoUninit) {
    bytes[at..][..size_of_val(&value)].copy_from_slice(bytemuck::bytes_of(&value));
}

/// With values of this many `bits`. Its leaves are the first four of one node.
pub fn nano(bits: usize, is_zipped: bool) -> Vec<u8> {
    let (kind, leaf_size) = (if bits == 32 { 1 } else { 11 + bits.ilog2() }, 96 + 64 * bits);
    let [root, upper, lower, leaves] =
        [736, 832, 832 + 8256 + 8 * 32768, 832 + 8256 + 8 * 32768 + 1088 + 8 * 4096];
    let mut grid = vec![0; leaves + 4 * leaf_size];
    (0..3).for_each(|axis| put(&mut grid, 384 + 32 * axis, 0.125f64));
    put(&mut grid, 528, [-0.9375f64; 3]);
    put(&mut grid, 636, kind);
    put(&mut grid, 672 + 24, root as u64 - 672);
    put(&mut grid, root + 24, 1u32);
    put(&mut grid, root + 72, (upper - root) as u64);
    put(&mut grid, upper + 32 + 4096, 1u8);
    put(&mut grid, upper + 8256, (lower - upper) as u64);
    for (leaf, child) in [0, 1, 256, 257].into_iter().enumerate() {
        let start = leaves + leaf * leaf_size;
        grid[lower + 32 + 512 + child / 8] |= 1 << (child % 8);
        put(&mut grid, lower + 1088 + 8 * child, (start - lower) as u64);
        put(&mut grid, start + 16, [u64::MAX; 8]);
        put(&mut grid, start + 80, [0.0625f32; 2]);
        for (index, x) in (0..512).map(|index| (index, child / 256 * 8 + index / 64)) {
            match bits {
                32 => put(&mut grid, start + 96 + 4 * index, ramp(x)),
                _ => grid[start + 96 + index * bits / 8] |= (x as u8) << (index * bits % 8),
            }
        }
    }
    let mut stored = grid.clone();
    if is_zipped {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(&grid).unwrap();
        let packed = encoder.finish().unwrap();
        stored = [&(packed.len() as u64).to_le_bytes()[..], &packed].concat();
    }
    let mut head = vec![0; 16 + 176];
    put(&mut head, 0, *b"NanoVDB0");
    put(&mut head, 8, [32 << 21, 1 | u32::from(is_zipped) << 16]);
    put(&mut head, 16, [grid.len() as u64, stored.len() as u64]);
    put(&mut head, 16 + 32, kind);
    put(&mut head, 16 + 136, 8u32);
    [&head[..], b"density\0", &stored].concat()
}

/// The optical depths through the middles of the quarters, in reading order, for an absorption of 1.
#[track_caller]
fn depths(bytes: &[u8], options: &str, shape: &str) -> [f32; 4] {
    let scene = medium(&format!("absorption = 1; density = {{ file = 'a.vdb' {options} }}")) + shape;
    let picture = before_white(Folder::new().write("a.vdb", bytes), &scene, "--spp 512");
    let around = |(x, y): (f32, f32)| mean_where(&picture, |u, v| (u - x).abs().max((v - y).abs()) < 0.25);
    [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(|middle| -around(middle)[0].ln())
}

#[track_caller]
fn assert_depths(actual: [f32; 4], expected: [f32; 4]) {
    assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.05), "{actual:?} is not {expected:?}");
}

/// The ramp is 4.5 and 12.5 sixteenths there, and 2 deep.
const RAMP: [f32; 4] = [0.0, 0.0, 0.5625, 1.5625];

#[test]
fn openvdb_grids_of_each_kind_have_their_densities_in_their_places() {
    for options in ["", ", grid = 'halves'", ", grid = 'doubles'"] {
        assert_depths(depths(&open(), options, VOLUME), RAMP);
    }
    // It shares the tree of another, under a transform that mirrors.
    assert_depths(depths(&open(), ", grid = 'copy'", VOLUME), [0.0, 0.0, RAMP[3], RAMP[2]]);
    assert_depths(depths(&open(), ", grid = 'tiles'", VOLUME), [0.0, 0.0, 1.0, 1.0]);
    assert_depths(
        depths(&open(), "", &format!("{VOLUME}rotate = [0, 0, 180]\nscale = [1, 1, 0.5]")),
        [RAMP[3] / 2.0, RAMP[2] / 2.0, 0.0, 0.0],
    );

    let scene = medium("absorption = 1; density = { file = 'a.vdb', grid = 'ball' }") + VOLUME;
    let picture = trace(
        Folder::new().write("a.vdb", open()),
        &scene,
        "--eye 0,0,5 --look-at 0,0,0 --ortho 0.01 --env 1,1,1 --size 16",
    );
    assert_near(mean(&picture), [(-1.5f32).exp(); 3], 0.01);
}

#[test]
fn so_do_nanovdb_grids() {
    for (bits, is_zipped) in [(32, false), (32, true), (16, true), (8, true), (4, false)] {
        assert_depths(depths(&nano(bits, is_zipped), "", VOLUME), RAMP);
    }
}

#[test]
fn a_white_cloud_vanishes_in_a_furnace_also_where_two_overlap() {
    for shapes in
        [VOLUME.to_owned(), format!("{VOLUME}instances = [{{}}, {{ translate = [0.3, 0.4, 0.2] }}]")]
    {
        let scene = medium("scattering = [2, 5, 9]; anisotropy = 0.5; density = 'a.vdb'") + &shapes;
        assert_near(
            mean(&before_white(Folder::new().write("a.vdb", open()), &scene, "--spp 128")),
            [1.0; 3],
            0.015,
        );
    }
    let twice = format!("{VOLUME}instances = [{{}}, {{ translate = [0, 0, 0.5] }}]");
    assert_depths(depths(&open(), ", grid = 'tiles'", &twice), [0.0, 0.0, 2.0, 2.0]);
}

#[test]
fn a_file_alone_is_framed_and_shaded() {
    for (name, bytes) in [("a.vdb", open()), ("a.nvdb", nano(32, true))] {
        let picture =
            Folder::new().render_text(name, bytes, "--strict --size 32 --spp 16 --background 1,0,0");
        let covered = picture.pixels.iter().filter(|pixel| pixel[1] > 0.5 * pixel[0]).count();
        assert!((150..700).contains(&covered), "{covered}");
    }
}

#[test]
fn broken_and_oversized_grids_are_refused() {
    let refuses = |bytes: &[u8], saying: &str| {
        _ = Folder::new().write("a.vdb", bytes).run("info", "a.vdb", "").exits(3, &["a.vdb", saying])
    };
    refuses(b"P6 1 1 255", "neither an OpenVDB nor a NanoVDB file");
    refuses(&nano(32, false)[..300_000], "truncated");
    refuses(&open()[..100], "truncated");
    let mut huge = nano(32, false);
    // A tile of the upper node, at the far corner from its child.
    put(&mut huge, 200 + 832 + 32 + 4095, 0x80u8);
    put(&mut huge, 200 + 832 + 8256 + 8 * 32767, 1f32);
    refuses(&huge, "past the limit");
    let scene = medium("density = { file = 'a.vdb', grid = 'velocity' }");
    let folder = Folder::new();
    folder
        .write("a.vdb", open())
        .write("a.toml", scene)
        .run("info", "a.toml", "")
        .exits(3, &["no grid of numbers called", "halves"]);

    let error = |size, values: &[f32], far| {
        Grid::from_values(size, values, [[0.0; 3], [far; 3]]).unwrap_err().to_string()
    };
    assert!(error([2, 1, 1], &[1.0], 1.0).contains("cannot have 1 values"));
    assert!(error([1; 3], &[f32::NAN], 1.0).contains("not finite"));
    assert!(error([1; 3], &[1.0], 0.0).contains("flat"));
    assert!(Scene::from_volume(&Medium::default()).is_err());
}

#[test]
fn no_garbled_grid_panics() {
    let mut random = Rng::with_seed(3);
    for whole in [open(), nano(8, false)] {
        let used: Vec<_> = (0..whole.len()).filter(|&at| whole[at] != 0).collect();
        let loads = (0..300).filter(|_| {
            let mut bytes = whole.clone();
            (0..3).for_each(|_| {
                bytes[used[random.usize(..used.len())].saturating_sub(random.usize(..2))] = random.u8(..)
            });
            Scene::from_bytes("a.vdb", bytes, &Choices::default(), |_| None).is_ok()
        });
        assert!((1..300).contains(&loads.count()));
    }
}
