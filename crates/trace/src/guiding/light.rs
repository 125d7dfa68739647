//! The light in each cell.
//!
//! A ray is credited with the mean light of the cell that it hits, not with what its own path went on to find. That is
//! far less noisy, and lets light spread from wherever any path has found it (Dahm and Keller 2017).

use louver_kernel::simd::Simd;
use rayon::prelude::*;

use super::cells::{self, Cell, Ray, Seen};
use super::record::Chunk;
use super::tree::Tree;

/// Light is followed through this many cells.
const SWEEPS: usize = 6;
/// Noise in a pixel that is darker than this share of the picture's mean hardly shows.
const DARK: f32 = 0.5;
/// Glossy surfaces count as this bright.
const LEAST_ALBEDO: f32 = 0.05;

/// Of the radiance that a ray brings.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub mean: f32,
    pub mean_square: f32,
}

/// What one round of training paths has found.
pub struct Light {
    pub tree: Tree,
    pub cells: Vec<Cell>,
    /// What a white surface in each cell reflects of the lights.
    pub direct: Vec<f32>,
    /// For the rays of each cell: with one bounce left, two, and so on.
    pub indirect: Vec<Vec<Moments>>,
    /// As in `KernelParams`.
    pub dark: f32,
    /// That diffuse rays add to a sample, over the square of its pixel's brightness.
    pub variance: f32,
}

impl Light {
    /// Nothing if the camera sees none. It runs on the current rayon pool.
    pub fn of(simd: Simd, chunks: Vec<Chunk>) -> Option<Self> {
        let tree = Tree::new(&chunks);
        let (cells, seen) = cells::sort(simd, &tree, chunks);
        let direct: Vec<_> = cells.iter().map(|cell| cell.sums.mean_direct()).collect();
        let mut indirect: Vec<Vec<Moments>> = Vec::new();
        for _ in 0..SWEEPS {
            let before = indirect.last().map(Vec::as_slice);
            indirect.push(cells.par_iter().with_min_len(16).map(|cell| gather(&cell.rays, before)).collect());
        }

        let all = &indirect[SWEEPS - 1];
        let mean = |value: &dyn Fn(&Seen) -> f32| {
            (seen.iter().map(|seen| f64::from(value(seen))).sum::<f64>() / seen.len() as f64) as f32
        };
        let pixel = |seen: &Seen| seen.albedo.max(LEAST_ALBEDO) * (direct[seen.cell] + all[seen.cell].mean);
        let dark = DARK * mean(&pixel);
        let variance = mean(&|seen| {
            seen.albedo.powi(2) * all[seen.cell].variance() / (pixel(seen).powi(2) + dark * dark)
        });
        ((dark * dark).is_normal() && variance.is_finite()).then_some(Self {
            tree,
            cells,
            direct,
            indirect,
            dark,
            variance,
        })
    }

    /// With many bounces left.
    pub fn all_indirect(&self, cell: usize) -> f32 {
        self.indirect[SWEEPS - 1][cell].mean
    }

    /// Half of the direct light is the ray's own, which is sharp, and half its cell's, which is smooth.
    pub fn brought_by(&self, ray: &Ray) -> f32 {
        let hit = ray.hit as usize;
        ray.emitted + 0.5 * ray.direct + ray.albedo * (0.5 * self.direct[hit] + self.all_indirect(hit))
    }
}

impl Moments {
    fn variance(&self) -> f32 {
        (self.mean_square - self.mean * self.mean).max(0.0)
    }
}

/// With no light from `before`, the rays see only what emits.
fn gather(rays: &[Ray], before: Option<&[Moments]>) -> Moments {
    let (mut sum, mut total) = (Moments::default(), 1.0);
    for ray in rays {
        let (mut radiance, mut variance) = (ray.emitted, 0.0);
        if let Some(before) = before {
            let beyond = before[ray.hit as usize];
            radiance += ray.direct + ray.albedo * beyond.mean;
            variance = ray.albedo * ray.albedo * beyond.variance();
        }
        total += ray.weight;
        sum.mean += ray.weight * radiance;
        // A ray that the last mixture neglected will be sampled better by the next.
        sum.mean_square += ray.weight * ray.weight.min(1.0) * (radiance * radiance + variance);
    }
    Moments { mean: sum.mean / total, mean_square: sum.mean_square / total }
}
