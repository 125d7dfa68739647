//! Flattens the environment, and tabulates where its light comes from.

use std::f32::consts::PI;
use std::sync::{Arc, LazyLock, OnceLock};

use glam::DVec3;
use rayon::prelude::*;

use super::emitters::brightness;
use super::layout::{self, Sky};
use super::objects::rows;
use super::textures::Textures;
use super::{World, once, studio};
use crate::error::Result;
use crate::math::{Bounds, NONE, ROUNDING_BOUND};
use crate::picture::Texture;
use crate::scene::{Environment, Scene, TextureMap, Wrap};

/// Emitters are outshone where their irradiance is less than this times the sky's mean radiance.
const OUTSHONE: f32 = 0.1;
/// Larger panoramas are sampled by blocks of texels.
const MOST_COLUMNS: u32 = 2048;

/// Where the light of a panorama comes from.
#[derive(Clone)]
struct Survey {
    mean_radiance: f32,
    /// Zero, with no `shares`, if the light is too even to be worth aiming at.
    cells: [u32; 2],
    /// Running sums of the cells' chances, each run from 0 to 1: one for each row, then one over the rows.
    shares: Vec<f32>,
}

/// A black sky, with the scene's orientation and ground.
pub fn unlit(scene: &Scene, bounds: Bounds, origin: DVec3) -> Sky {
    let up = scene.zenith();
    let orientation = match &scene.environment {
        Environment::Panorama(panorama) => panorama.orientation,
        _ => None,
    };
    let orientation = orientation.unwrap_or(scene.upright());
    let has_ground = scene.ground && !bounds.is_empty();
    // A little lower still, so that rays from the ground start outside a model's flat underside.
    let ground = || {
        let reach =
            (bounds.narrow(origin).size().length() + (bounds.center() - origin).length() as f32) * 4.0;
        scene.lowest(origin, up) as f32 - reach * ROUNDING_BOUND
    };
    Sky {
        color: [0.0; 3],
        texture: NONE,
        to_panorama: rows(orientation.inverse()),
        cells: [0; 2],
        glare: 0.0,
        up: up.as_vec3().into(),
        ground: if has_ground { ground() } else { 0.0 },
        has_ground: has_ground.into(),
    }
}

impl World {
    /// Lights the [`unlit`] sky, once the lights are there. `StudioUnlessLit` leaves it black, for the caller to decide.
    /// Runs on the current rayon pool.
    pub(crate) fn light_sky(&mut self, environment: &Environment) -> Result<()> {
        static STUDIO: LazyLock<Arc<Texture>> = LazyLock::new(|| studio::panorama().into());
        static STUDIO_SURVEY: OnceLock<Survey> = OnceLock::new();
        let (color, Survey { mean_radiance, cells, shares }) = match environment {
            Environment::StudioUnlessLit => return Ok(()),
            Environment::Uniform(color) => (*color, Survey::even(1.0)),
            Environment::Panorama(panorama) => {
                let map = self.add_panorama(&panorama.picture)?;
                (panorama.color.into(), survey(&map, &self.textures))
            }
            Environment::Studio => {
                let map = self.add_panorama(&STUDIO)?;
                ([1.0; 3], once(&STUDIO_SURVEY, || survey(&map, &self.textures)).clone())
            }
        };
        self.sky_radiance = brightness(color) * mean_radiance;
        let glare = self.lights.importance_of(OUTSHONE * self.sky_radiance);
        (self.sky, self.sky_shares) = (Sky { color, cells, glare, ..self.sky }, shares);
        Ok(())
    }

    fn add_panorama(&mut self, picture: &Arc<Texture>) -> Result<layout::Texture> {
        let map = TextureMap { wrap: [Wrap::Repeat, Wrap::Clamp], ..TextureMap::new(picture.clone()) };
        self.sky.texture = self.textures.append(&map)?;
        Ok(self.textures.maps[self.sky.texture as usize])
    }
}

impl Survey {
    fn even(mean_radiance: f32) -> Self {
        Self { mean_radiance, cells: [0; 2], shares: Vec::new() }
    }
}

fn survey(map: &layout::Texture, textures: &Textures) -> Survey {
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
        return Survey::even(mean as f32);
    }
    let shares = by_row.into_iter().flat_map(|(shares, _)| shares).chain(over_rows).collect();
    Survey { mean_radiance: mean as f32, cells: [columns, rows], shares }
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
