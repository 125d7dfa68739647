//! OpenEXR's cube maps: the faces +X, −X, +Y, −Y, +Z and −Z from the top down, with texels on their edges.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4};

use super::Texture;

/// Twice its square is within the limit on pixels.
const MOST_ROWS: u32 = 8192;

/// In OpenEXR's layout by latitude and longitude, so that both forms of one HDRI agree.
pub fn cube_to_lat_long(cube: &Texture) -> Texture {
    let side = cube.size[0].min(cube.size[1] / 6);
    let rows = (2 * side).clamp(64, MOST_ROWS);
    Texture::from_fn([2 * rows, rows], &cube.texels, |index| {
        let corner = Vec2::new((index as u32 % (2 * rows)) as f32, (index as u32 / (2 * rows)) as f32);
        // A sun is a texel or two, and one sample would misjudge its power.
        let sample = |i: u32| {
            let at = (corner + Vec2::new((i % 2) as f32, (i / 2) as f32) / 2.0 + 0.25) / rows as f32;
            let (longitude, (radius, y)) = ((1.0 - at.x) * TAU / 2.0, (at.y * PI).sin_cos());
            look_up(cube, side, Vec3::new(longitude.sin() * radius, y, longitude.cos() * radius))
        };
        (0..4).map(sample).sum::<Vec4>() / 4.0
    })
}

fn look_up(cube: &Texture, side: u32, direction: Vec3) -> Vec4 {
    let axis = direction.abs().max_position();
    let Vec3 { x, y, z } = direction / direction[axis].abs();
    let face = 2 * axis + usize::from(direction[axis] < 0.0);
    let across = [[z, -y], [-z, -y], [x, -z], [x, z], [-x, -y], [x, -y]][face];
    let [column, row] = across.map(|at| (((at + 1.0) / 2.0 * (side - 1) as f32 + 0.5) as u32).min(side - 1));
    cube.texel((face * side as usize + row as usize) * cube.size[0] as usize + column as usize)
}
