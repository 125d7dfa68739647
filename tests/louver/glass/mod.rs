//! Light through glass, and off mirrors.

pub mod caustics;
mod determinism;
mod dispersion;
mod film;
mod nesting;
mod sheets;

use crate::path::{BALL, CARD, FLOOR, FROM_THE_FRONT, assert_within, it, mean, mean_where, trace};
use crate::support::{Folder, Picture, assert_near, box_obj};

/// A white surface that faces it has a radiance of 1.
const SUN: &str = "[[lights]]\ntype = 'directional'\ndirection = [0, -1, 0]\nintensity = 3.14159265\n";
/// Looks down at the floor from under whatever hangs above it.
const FROM_BELOW_THE_GLASS: &str = "--eye 0,0.5,0 --look-at 0,0,0 --ortho 1";
const CLEAR: &str = "transmission = 1; roughness = 0; solid = true";

pub fn material(name: &str, keys: &str) -> String {
    it(keys).replace("materials.it", &format!("materials.{name}"))
}

/// Of `box.obj`, which [`with_box`] writes.
pub fn block(material: &str, low: [f64; 3], high: [f64; 3]) -> String {
    let scale = [0, 1, 2].map(|axis| (high[axis] - low[axis]) / [2.0, 3.0, 4.0][axis]);
    format!(
        "[[shapes]]\ntype = 'mesh'\nfile = 'box.obj'\nmaterial = '{material}'\nscale = {scale:?}\ntranslate = {low:?}\n"
    )
}

pub fn ball(material: &str, center: [f64; 3], radius: f64) -> String {
    format!("[[shapes]]\ntype = 'sphere'\ncenter = {center:?}\nradius = {radius}\nmaterial = '{material}'\n")
}

fn lamp(position: [f64; 3], intensity: f64) -> String {
    format!("[[lights]]\ntype = 'point'\nposition = {position:?}\nintensity = {intensity}\n")
}

pub fn with_box() -> Folder {
    let folder = Folder::new();
    folder.write("box.obj", box_obj());
    folder
}

/// Square on, between two indices.
fn reflectance(near: f32, far: f32) -> f32 {
    ((far - near) / (far + near)).powi(2)
}

/// Of a pile of faces that absorb nothing, with all reflections among them (Stokes 1862).
fn transmittance(reflectances: &[f32]) -> f32 {
    1.0 / (1.0 + reflectances.iter().map(|r| r / (1.0 - r)).sum::<f32>())
}

/// The root mean square of the relative differences of the pixels.
fn noise(picture: &Picture, expected: impl Fn(usize) -> f32) -> f32 {
    let squares =
        picture.pixels.iter().enumerate().map(|(at, pixel)| (pixel[1] / expected(at) - 1.0).powi(2));
    (squares.sum::<f32>() / picture.pixels.len() as f32).sqrt()
}

/// It reflects too little to light itself by way of the glass. Its radiance is 1 in `SUN`, once times `DARK`.
fn dark_floor() -> String {
    FLOOR.replace("specular = 0", "specular = 0\nbase_color = 0.01")
}
const DARK: f32 = 0.01;
