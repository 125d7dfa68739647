//! Looks colours up in textures.

use crate::world::Appearance;
use crate::world::layout::Texture;

/// The bilinear blend of four texels, each decoded to linear light first.
pub fn color(appearance: &Appearance, texture: &Texture, [u, v]: [f32; 2]) -> [f32; 3] {
    let (u, v) = (u * texture.scale[0] + texture.offset[0], v * texture.scale[1] + texture.offset[1]);
    let columns = neighbours(u, texture.size[0], texture.clamp != 0);
    let mut color = [0.0; 3];
    // Rows are stored from the top.
    for (row, row_weight) in neighbours(1.0 - v, texture.size[1], texture.clamp != 0) {
        for (column, weight) in columns {
            let texel = appearance.texels[(texture.first_texel + row * texture.size[0] + column) as usize];
            for (sum, level) in color.iter_mut().zip(texel) {
                *sum += row_weight * weight * appearance.levels[usize::from(level)];
            }
        }
    }
    color
}

/// The two texels around `coordinate` on one axis, with their weights.
#[inline]
fn neighbours(coordinate: f32, size: u32, clamp: bool) -> [(u32, f32); 2] {
    let unit = if clamp { coordinate } else { coordinate - coordinate.floor() };
    // Counted from the centre of texel −1. The comparison also catches NaN.
    let position = if unit > 0.0 { unit.min(1.0) } else { 0.0 } * size as f32 + 0.5;
    let (after, last) = ((position as u32).min(size), size - 1);
    let weight = position - after as f32;
    let before = after.checked_sub(1).unwrap_or(if clamp { 0 } else { last });
    let after = if after < size {
        after
    } else if clamp {
        last
    } else {
        0
    };
    [(before, 1.0 - weight), (after, weight)]
}
