//! Height maps, as the normal maps that shade alike (Blinn 1978).

use std::sync::Arc;

use glam::{Vec2, Vec3};
use louver_scene::picture::{Texels, Texture};
use louver_scene::scene::{TextureMap, Wrap};
use rayon::prelude::*;

/// The slope that the steepest texel gets in the normal map. Flatter ones would waste its levels.
const STEEPEST: f32 = 1.5;
/// Where heights have no unit, from black to white they rise by this share of the picture's width.
const DEPTH: f32 = 0.01;
/// But by less if the slopes would then be steeper than this on the whole, as those of a photograph would.
const USUAL_SLOPE: f32 = 0.3;

pub struct Relief {
    pub normals: TextureMap,
    /// The `normal_scale` at which a height of 1 is as long as a unit of the surface's coordinates.
    pub scale: f32,
    /// The root mean square of the slopes in `normals`.
    pub usual_slope: f32,
}

/// The heights are the `channel` of `map`.
pub fn relief(map: &TextureMap) -> Relief {
    let (texture, [width, height]) = (&*map.texture, map.texture.size.map(|side| side as usize));
    let level = |x: usize, y: usize| map.linear_texel(y * width + x)[map.channel.into()];
    let neighbours = |at: usize, side: usize, wrap: Wrap| match wrap {
        Wrap::Repeat => [(at + side - 1) % side, (at + 1) % side],
        Wrap::Clamp | Wrap::Mirror => [at.saturating_sub(1), (at + 1).min(side - 1)],
    };
    let texels_in_a_unit =
        Vec2::new(width as f32, height as f32) / Vec2::from(texture.tiles.map(|n| n as f32));
    // Along the surface's own coordinates, which its tangents follow.
    let slope = |index: usize| {
        let (x, y) = (index % width, index / width);
        let ([left, right], [above, below]) =
            (neighbours(x, width, map.wrap[0]), neighbours(y, height, map.wrap[1]));
        let rise = Vec2::new(level(right, y) - level(left, y), level(x, above) - level(x, below)) / 2.0;
        map.transform.matrix2.transpose() * (rise * texels_in_a_unit)
    };
    // Row by row, so that the sum does not depend on the threads.
    let row = |y: usize| {
        let squares = (0..width).map(|x| slope(y * width + x).as_dvec2().length_squared());
        squares.fold((0.0, 0.0), |(most, sum), square| (square.max(most), sum + square))
    };
    let rows: Vec<(f64, f64)> = (0..height).into_par_iter().map(row).collect();
    let steepest = rows.iter().map(|row| row.0).fold(0.0, f64::max).sqrt();
    let scale = (steepest as f32 / STEEPEST).clamp(1e-20, 1e20);
    let usual = (rows.iter().map(|row| row.1).sum::<f64>() / (width * height) as f64).sqrt() as f32;

    // At 8 bits no level is flat, and the scale would magnify the tilt.
    let normals = Texture::from_fn(texture.size, &Texels::Levels16(Vec::new()), |index| {
        ((-slope(index) / scale).extend(1.0).normalize_or(Vec3::Z) * 0.5 + 0.5).extend(1.0)
    });
    let texture = Arc::new(Texture { tiles: texture.tiles, ..normals });
    let normals = TextureMap { texture, srgb: false, channel: 0, nearest: false, ..map.clone() };
    Relief { normals, scale, usual_slope: usual / scale }
}

/// The normals of a height map that has no unit, and their scale.
pub fn bumps(map: &TextureMap, gain: f32) -> (TextureMap, f32) {
    let relief = relief(map);
    let repeats = map.transform.matrix2.determinant().abs().sqrt().max(1e-6);
    (relief.normals, gain * (DEPTH * relief.scale / repeats).min(USUAL_SLOPE / relief.usual_slope.max(1e-6)))
}
