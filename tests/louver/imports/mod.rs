//! USD, FBX, 3MF, point clouds and archives.

mod archives;
mod clouds;
mod fbx;
mod samples;
mod three_mf;
mod usd;

use std::io::{Cursor, Write};

use serde_json::Value;

use crate::support::*;

pub fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// One pixel of this colour.
fn png(levels: [u8; 3]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbImage::from_pixel(1, 1, levels.into()).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[track_caller]
fn info(folder: &Folder, file: &str, flags: &str) -> Value {
    folder.run("info", file, &format!("--json {flags}")).ok().json()
}

#[track_caller]
fn assert_bounds(info: &Value, expected: [[f64; 3]; 2], tolerance: f64) {
    let is_near = |side: usize| {
        let own = &info["bounds"][["min", "max"][side]];
        (0..3).all(|axis| (own[axis].as_f64().unwrap() - expected[side][axis]).abs() <= tolerance)
    };
    assert!(is_near(0) && is_near(1), "{} is not {expected:?}", info["bounds"]);
}

/// What an AOV has on the ray down Z through `x` and `y`.
#[track_caller]
fn probe(folder: &Folder, file: &str, aov: &str, [x, y]: [f64; 2], flags: &str) -> [f32; 3] {
    let camera = format!("--eye {x},{y},10 --look-at {x},{y},0 --up y --ortho 1e-5 --size 1 --spp 1");
    folder.render(file, &format!("--integrator path {camera} --aov {aov}=aov.pfm {flags}"));
    Picture::from_pfm(&folder.read("aov.pfm")).middle()
}
