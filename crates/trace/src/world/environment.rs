//! Flattens the environment, and tabulates where its light comes from.

use std::f32::consts::PI;
use std::sync::{Arc, LazyLock, OnceLock};

use glam::Vec3;
use louver_kernel::layout;
use louver_kernel::math::NONE;
use louver_kernel::texture::Image;
use louver_scene::picture::Texture;
use louver_scene::scene::{Environment, Scene, TextureMap, Wrap};
use rayon::prelude::*;

use super::emitters::brightness;
use super::objects::rows;
use super::{Cache, World, once, studio};

/// Emitters are outshone where their irradiance is less than this times the environment's mean radiance.
const OUTSHONE: f32 = 0.1;
/// Larger maps are sampled by blocks of texels.
const MOST_COLUMNS: u32 = 2048;

/// Where the light of an environment map comes from.
#[derive(Clone)]
pub struct Survey {
    mean_radiance: f32,
    brightest: f32,
    /// Zero, with no `cdfs`, if the light is too even to be worth aiming at.
    cells: [u32; 2],
    /// Each runs from 0 to 1: one for each row, then one over the rows.
    cdfs: Vec<f32>,
}

/// Black, with the scene's orientation.
pub fn unlit(scene: &Scene) -> layout::Environment {
    let orientation = match &scene.environment {
        Environment::Map(environment_map) => environment_map.orientation,
        _ => None,
    };
    let to_map = rows((scene.environment_turn() * orientation.unwrap_or(scene.upright())).inverse());
    layout::Environment { texture: NONE, to_map, ..Default::default() }
}

impl World {
    /// Lights the [`unlit`] environment, once the lights are there. `StudioUnlessLit` leaves it black, for the caller to decide.
    /// Runs on the current rayon pool.
    pub fn light_environment(&mut self, environment: &Environment, cache: Option<&mut Cache>) {
        static STUDIO: LazyLock<Arc<Texture>> = LazyLock::new(|| studio::environment_map().into());
        static STUDIO_SURVEY: OnceLock<Survey> = OnceLock::new();
        let (color, Survey { mean_radiance, brightest, cells, cdfs }) = match environment {
            Environment::StudioUnlessLit => return,
            Environment::Uniform(color) => (*color, Survey::even(1.0)),
            Environment::Map(environment_map) => {
                let picture = &environment_map.picture;
                let map = self.add_map(picture);
                let known = cache.as_ref().and_then(|cache| cache.environment.as_ref());
                let known = known.filter(|(own, _)| Arc::ptr_eq(own, picture));
                let found =
                    known.map_or_else(|| survey(self.textures.image(map)), |(_, found)| found.clone());
                if let Some(cache) = cache {
                    cache.environment = Some((picture.clone(), found.clone()));
                }
                (environment_map.color.into(), found)
            }
            Environment::Studio => {
                let map = self.add_map(&STUDIO);
                ([1.0; 3], once(&STUDIO_SURVEY, || survey(self.textures.image(map))).clone())
            }
        };
        let color = color.map(|value| value * self.environment_strength);
        self.environment_radiance = brightness(color) * mean_radiance;
        self.brightest_environment = Vec3::from(color).max_element() * brightest;
        self.surveys = Default::default();
        let glare = self.lights.importance_of(OUTSHONE * self.environment_radiance);
        (self.environment, self.environment_cdfs) =
            (layout::Environment { color, cells, glare, ..self.environment }, cdfs);
    }

    fn add_map(&mut self, picture: &Arc<Texture>) -> u32 {
        let map = TextureMap { wrap: [Wrap::Repeat, Wrap::Clamp], ..TextureMap::new(picture.clone()) };
        self.environment.texture = self.textures.append(&map);
        self.environment.texture
    }
}

impl Survey {
    fn even(mean_radiance: f32) -> Self {
        Self { mean_radiance, brightest: 0.0, cells: [0; 2], cdfs: Vec::new() }
    }
}

fn survey(image: Image) -> Survey {
    let map = image.map;
    let ([width, height], block) = (map.size, map.size[0].div_ceil(MOST_COLUMNS));
    let [columns, rows] = map.size.map(|side| side.div_ceil(block));
    let cell = |index: u32| {
        let span = |i: u32, cells: u32, texels: u32| {
            let edge = |i: u32| (u64::from(i) * u64::from(texels) / u64::from(cells)) as u32;
            edge(i)..edge(i + 1)
        };
        let (xs, ys) = (span(index % columns, columns, width), span(index / columns, rows, height));
        let count = (xs.len() * ys.len()) as f32;
        let texels = ys.flat_map(|y| xs.clone().map(move |x| image.texel(y * width + x)));
        let add = |(sum, most): (f32, f32), own: f32| (sum + own, most.max(own));
        let (sum, most) = texels.map(|texel| brightness(texel.rgb())).fold((0.0, 0.0), add);
        (sum / count, most)
    };
    let (cells, peaks): (Vec<_>, Vec<_>) = (0..columns * rows).into_par_iter().map(cell).unzip();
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
    let by_row: Vec<_> = (0..rows).into_par_iter().map(|row| cdf_of(weights(row))).collect();
    let (over_rows, uneven) = cdf_of(by_row.iter().map(|(_, sum)| *sum));
    if uneven <= 0.05 * total {
        return Survey::even(mean as f32);
    }
    let cdfs = by_row.into_iter().flat_map(|(cdfs, _)| cdfs).chain(over_rows).collect();
    Survey {
        mean_radiance: mean as f32,
        brightest: peaks.into_iter().fold(0.0, f32::max),
        cells: [columns, rows],
        cdfs,
    }
}

/// Also returns the sum.
fn cdf_of(weights: impl Iterator<Item = f64>) -> (Vec<f32>, f64) {
    let mut total = 0.0;
    let sums = weights.map(|weight| {
        total += weight;
        total
    });
    let sums: Vec<_> = [0.0].into_iter().chain(sums).collect();
    (sums.iter().map(|sum| (sum / total.max(f64::MIN_POSITIVE)) as f32).collect(), total)
}
