//! Flattens the environment, and tabulates where its light comes from.

use std::f32::consts::PI;

use glam::DVec3;
use rayon::prelude::*;

use super::emitters::brightness;
use super::layout::Sky;
use super::objects::rows;
use super::textures::{TextureList, Textures};
use crate::math::{NONE, ROUNDING_BOUND};
use crate::scene::{Environment, Scene, TextureMap, Wrap};

/// Larger panoramas are sampled by blocks of texels.
const MOST_COLUMNS: u32 = 2048;

/// The scene's panorama as a texture, if it has one.
pub fn panorama(scene: &Scene) -> Option<TextureMap> {
    let picture = match &scene.environment {
        Environment::Uniform(_) => return None,
        Environment::Panorama(panorama) => panorama.picture.clone(),
        Environment::Studio | Environment::StudioUnlessLit => super::studio::panorama().into(),
    };
    Some(TextureMap { wrap: [Wrap::Repeat, Wrap::Clamp], ..TextureMap::new(picture) })
}

pub fn flatten<'a>(
    scene: &Scene,
    origin: DVec3,
    map: Option<&'a TextureMap>,
    textures: &mut TextureList<'a>,
) -> Sky {
    let up = scene.zenith();
    let (color, orientation) = match &scene.environment {
        Environment::Uniform(color) => (*color, None),
        Environment::Panorama(panorama) => (panorama.color.into(), panorama.orientation),
        Environment::Studio | Environment::StudioUnlessLit => ([1.0; 3], None),
    };
    let orientation = orientation.unwrap_or(scene.upright());
    let has_ground = scene.ground && !scene.bounds().is_empty();
    // A little lower still, so that rays from the ground start outside a model's flat underside.
    let ground = || {
        let reach = (scene.bounds().narrow(origin).size().length()
            + (scene.bounds().center() - origin).length() as f32)
            * 4.0;
        scene.lowest(origin, up) as f32 - reach * ROUNDING_BOUND
    };
    Sky {
        color,
        texture: map.map_or(NONE, |map| textures.add(map)),
        to_panorama: rows(orientation.inverse()),
        cells: [0; 2],
        glare: 0.0,
        up: up.as_vec3().into(),
        ground: if has_ground { ground() } else { 0.0 },
        has_ground: has_ground.into(),
    }
}

/// Sets `sky.cells`, and returns the sky's mean radiance and running sums of their chances, each run from 0 to 1: one for each row of
/// cells, then one over the rows.
pub fn tabulate(sky: &mut Sky, textures: &Textures) -> (f32, Vec<f32>) {
    let tint = brightness(sky.color);
    let Some(map) = textures.maps.get(sky.texture as usize) else { return (tint, Vec::new()) };
    let ([width, height], block) = (map.size, map.size[0].div_ceil(MOST_COLUMNS));
    let [columns, rows] = map.size.map(|side| side.div_ceil(block));
    let cell = |index: u32| {
        let span = |i: u32, cells: u32, texels: u32| {
            let edge = |i: u32| (u64::from(i) * u64::from(texels) / u64::from(cells)) as u32;
            edge(i)..edge(i + 1)
        };
        let (xs, ys) = (span(index % columns, columns, width), span(index / columns, rows, height));
        let count = (xs.len() * ys.len()) as f32;
        let texels = ys.flat_map(|y| xs.clone().map(move |x| textures.texel(map, y * width + x)));
        texels.map(|texel| brightness(texel.truncate().into())).sum::<f32>() / count
    };
    let cells: Vec<_> = (0..columns * rows).into_par_iter().map(cell).collect();
    let area = |row: u32| f64::from(((row as f32 + 0.5) / rows as f32 * PI).sin());
    let row_sum = |(cells, row): (&[f32], u32)| cells.iter().copied().map(f64::from).sum::<f64>() * area(row);
    let total: f64 = cells.chunks(columns as usize).zip(0..).map(row_sum).sum();
    let mean = total / (f64::from(columns) * (0..rows).map(area).sum::<f64>());

    let weights = |row: u32| {
        let cells = &cells;
        (0..columns).map(move |column| {
            // Filtering spreads a bright texel into its neighbours, which must be sampled to match.
            let around = [row.saturating_sub(1), row, row, (row + 1).min(rows - 1)].map(|y| {
                [column + columns - 1, column, column, column + 1]
                    .map(|x| cells[(y * columns + x % columns) as usize])
            });
            // Scattered rays find the even part of the light by themselves (Karlík et al. 2019).
            (f64::from(around.as_flattened().iter().sum::<f32>()) / 16.0 - mean).max(0.0) * area(row)
        })
    };
    let by_row: Vec<_> = (0..rows).into_par_iter().map(|row| running_shares(weights(row))).collect();
    let (over_rows, uneven) = running_shares(by_row.iter().map(|(_, sum)| *sum));
    if uneven <= 0.05 * total {
        return (tint * mean as f32, Vec::new());
    }
    sky.cells = [columns, rows];
    (tint * mean as f32, by_row.into_iter().flat_map(|(shares, _)| shares).chain(over_rows).collect())
}

/// Also returns the sum.
fn running_shares(weights: impl Iterator<Item = f64>) -> (Vec<f32>, f64) {
    let mut total = 0.0;
    let sums = weights.map(|weight| {
        total += weight;
        total
    });
    let sums: Vec<_> = [0.0].into_iter().chain(sums).collect();
    (sums.iter().map(|sum| (sum / total.max(f64::MIN_POSITIVE)) as f32).collect(), total)
}
