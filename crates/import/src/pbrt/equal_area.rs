//! Environment maps in Clarberg's equal-area octahedral layout.

use std::f32::consts::{FRAC_2_PI, PI, TAU};

use glam::{DVec3, Vec2, Vec3};
use louver_scene::picture::{Texels, Texture};
use rayon::prelude::*;

/// Twice its square is within the limit on pixels.
const MOST_ROWS: u32 = 8192;

/// Resamples a square map by latitude, from +Z down, and by longitude, from +X towards +Y.
pub fn to_lat_long(square: &Texture) -> Texture {
    let side = square.size[0] as usize;
    let rows = square.size[0].clamp(64, MOST_ROWS) as usize;
    // A sun in a small map is a texel or two, and few samples would misjudge its power.
    let samples = if rows <= 1024 { 4 } else { 2 };
    let fraction = |i: usize, count: usize| (i as f32 + 0.5) / (count * samples) as f32;
    // For each longitude: the signs of its quadrant, and how far it has turned from x to y.
    let longitudes: Vec<_> = (0..2 * rows * samples)
        .map(|i| Vec2::from_angle(TAU * fraction(i, 2 * rows)))
        .map(|way| (way.signum(), way.y.abs().atan2(way.x.abs()) * FRAC_2_PI))
        .collect();

    let mut texels = vec![[0.0; 4]; 2 * rows * rows];
    texels.par_chunks_mut(2 * rows).enumerate().for_each(|(row, texels)| {
        let latitudes: Vec<_> =
            (0..samples).map(|i| (PI * fraction(row * samples + i, rows)).sin_cos()).collect();
        let total = latitudes.iter().map(|(sine, _)| sine).sum::<f32>() * samples as f32;
        for (stored, longitudes) in texels.iter_mut().zip(longitudes.chunks(samples)) {
            let mut sum = Vec3::ZERO;
            for &(sine, z) in &latitudes {
                let radius = sine / (1.0 + z.abs()).sqrt();
                for &(signs, turn) in longitudes {
                    let upper = radius * Vec2::new(1.0 - turn, turn);
                    let point = signs * if z < 0.0 { 1.0 - Vec2::new(upper.y, upper.x) } else { upper };
                    let [x, y] =
                        ((point + 1.0) / 2.0 * side as f32).to_array().map(|at| (at as usize).min(side - 1));
                    sum += square.color(y * side + x).truncate() * sine;
                }
            }
            *stored = (sum / total).extend(1.0).into();
        }
    });
    Texture::new([2 * rows as u32, rows as u32], Texels::Linear(texels))
}

/// On a surface that faces the top row of `environment map`.
pub fn irradiance_from_above(environment_map: &Texture) -> DVec3 {
    let [width, height] = environment_map.size.map(|side| side as usize);
    let within = |row: usize| (PI * (row as f32 / height as f32).min(0.5)).sin().powi(2);
    let band = |row: usize| {
        let sum: DVec3 =
            (0..width).map(|x| environment_map.color(row * width + x).truncate().as_dvec3()).sum();
        sum * f64::from(PI * (within(row + 1) - within(row))) / width as f64
    };
    (0..height.div_ceil(2)).map(band).sum()
}
