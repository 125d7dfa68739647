//! The colours that mesh files give their vertices or faces.

use glam::Vec3;
use louver_scene::picture::color::{srgb_levels, srgb_to_linear};
use louver_scene::scene::Mesh;
use rayon::prelude::*;

/// Makes sRGB colours linear. One that is not a number becomes white.
///
/// Exporters write any scale under any type, so the values tell whether white is 1, 255 or 65,535.
pub fn decode(colors: &mut [Vec3]) {
    let count_above = |least: f32| {
        colors.par_iter().with_min_len(Mesh::SHARE).filter(|color| color.max_element() > least).count()
    };
    // A few wild values must not darken all the others.
    let few = count_above(0.0) / 100;
    let white = [1.0, 255.0].into_iter().find(|white| count_above(2.0 * white) <= few).unwrap_or(65_535.0);
    let levels = srgb_levels();
    let linear = |value: f32| match value {
        _ if white == 255.0 && f32::from(value as u8) == value => levels[usize::from(value as u8)],
        _ if value.is_nan() => 1.0,
        _ => srgb_to_linear((value / white).clamp(0.0, 1.0).into()) as f32,
    };
    colors.par_iter_mut().with_min_len(Mesh::SHARE).for_each(|color| *color = color.map(linear));
}
