//! Adaptive sampling. Whenever its samples have doubled, a tile goes on only if their two halves differ too much
//! (Dammertz et al. 2010).
//!
//! Tiles are fixed in the frame, and all that decides for one is in its own pixels, so a checkpoint keeps it.

use louver_kernel::params::mode;
use louver_scene::error::Result;
use louver_scene::film::{Accumulator, Aov, Aovs, Rows, Shard, takes_sample};
use louver_scene::scene::Region;
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::stats::RayCounts;
use crate::{Launch, Watch};

/// A tile is one row high, because shards and bands part rows.
const TILE_WIDTH: u32 = 16;
/// The samples of the first half. Every tile goes on from there.
const FIRST_STAGE: u32 = 8;
/// With fewer samples than this, a tile must be below the level by the root of their share. An error is then less
/// surely known, and cheaper to lower.
const SURE_SAMPLES: f64 = 256.0;
/// An error counts against its pixel's brightness, or against this share of the picture's median if that is more.
const DARK: f32 = 0.1;
/// For finding that median.
const PILOT_PIXELS: f64 = 1024.0;
const PILOT_SAMPLES: u32 = 16;

pub struct Adaptive {
    dark: f32,
    /// The rest of the tiles that a region cuts, on its left and on its right. They may have no columns.
    margins: [(Region, Accumulator); 2],
}

/// The first number of samples above `samples` at which tiles may stop.
pub fn next_stage(samples: u32) -> u32 {
    (samples + 1).next_power_of_two().max(FIRST_STAGE)
}

impl Adaptive {
    /// Also returns the rays of its pilot. If `watch` cancels that, it is of no use.
    pub fn new(cpu: &Cpu, launch: &Launch, watch: Watch) -> Result<(Self, RayCounts)> {
        let (window, right) = (launch.window, launch.window.x + launch.window.width);
        let margin = |x: u32, end: u32| {
            let accumulator = Accumulator::new([end - x, window.height], launch.shard, launch.aovs)?;
            Result::Ok((Region { x, width: end - x, ..window }, accumulator))
        };
        let margins = [
            margin(window.x - window.x % TILE_WIDTH, window.x)?,
            margin(right, right.next_multiple_of(TILE_WIDTH).min(launch.size[0]))?,
        ];
        let (median, rays) = median_brightness(cpu, launch, watch);
        Ok((Self { dark: DARK * median, margins }, rays))
    }

    /// Those that have columns.
    pub fn margins(&mut self) -> impl Iterator<Item = (Region, Rows<'_>)> {
        let margins = self.margins.iter_mut().filter(|(window, _)| window.width > 0);
        margins.map(|(window, accumulator)| (*window, accumulator.rows()))
    }

    /// Decides for the tiles that are due, if every row has `least` samples. Returns whether any goes on from there.
    /// Deciding twice changes nothing.
    pub fn decide(&mut self, cpu: &Cpu, launch: &Launch, level: f32, rows: Rows, least: u32) -> bool {
        let offset = |aov| launch.aovs.offset(aov).expect("a level of noise brings its AOVs");
        let judge = Judge {
            level,
            dark: self.dark,
            stage: least,
            pixel: launch.aovs.width(),
            alpha: launch.aovs.offset(Aov::Alpha).filter(|_| launch.is_transparent),
            limit: offset(Aov::Samples),
            half_sum: offset(Aov::HalfSum),
        };
        if least >= FIRST_STAGE && least.is_power_of_two() {
            let [mut lefts, mut rights] = self.margins.each_mut().map(|(_, margin)| {
                let length = margin.rows().row_length();
                margin.sums.chunks_mut(length)
            });
            let length = rows.row_length();
            let whole_rows: Vec<_> = (rows.sums.chunks_mut(length).zip(&*rows.samples))
                .map(|(own, &samples)| {
                    ([lefts.next().unwrap_or_default(), own, rights.next().unwrap_or_default()], samples)
                })
                .collect();
            let judge_row = |(parts, samples)| judge.row(parts, samples);
            cpu.pool().install(|| whole_rows.into_par_iter().with_min_len(64).for_each(judge_row));
        }
        rows.sums.chunks_exact(judge.pixel).any(|pixel| takes_sample(pixel[judge.limit], least))
    }
}

/// Of the pixels that are not black, in a small picture of the whole frame.
fn median_brightness(cpu: &Cpu, launch: &Launch, watch: Watch) -> (f32, RayCounts) {
    let mut pilot = launch.resized(PILOT_PIXELS);
    let [width, height] = pilot.size;
    (pilot.window, pilot.shard) = (Region { x: 0, y: 0, width, height }, Shard::WHOLE);
    (pilot.aovs, pilot.goal) = (Aovs::default(), PILOT_SAMPLES);
    pilot.params.flags &= !mode::GUIDES;
    let mut sums = vec![0.0; (3 * width * height) as usize];
    let rows = Rows { sums: &mut sums, samples: &mut vec![0; height as usize] };
    let bands = cpu.trace(&pilot, rows, Watch { on_work: &|_| {}, pause_at: None, ..watch });
    let mut lit: Vec<_> = sums.chunks(3).map(brightness).filter(|&sum| sum > 0.0).collect();
    lit.sort_by(f32::total_cmp);
    let training = bands.iter().map(|band| band.rays.total()).sum();
    (
        lit.get(lit.len() / 2).map_or(1.0, |sum| sum / PILOT_SAMPLES as f32),
        RayCounts { training, ..RayCounts::default() },
    )
}

fn brightness(pixel: &[f32]) -> f32 {
    (pixel[0] + pixel[1] + pixel[2]) / 3.0
}

/// What decides at one stage. The last three are indices into a pixel.
struct Judge {
    level: f32,
    dark: f32,
    stage: u32,
    pixel: usize,
    alpha: Option<usize>,
    limit: usize,
    half_sum: usize,
}

impl Judge {
    /// The window's own part of the row has `samples`. A render that was taken up again is ahead of its margins, which
    /// then follow it.
    fn row(&self, [left, own, right]: [&mut [f32]; 3], samples: u32) {
        let first_own = left.len() / self.pixel;
        let mut pixels: Vec<_> =
            [left, own, right].into_iter().flat_map(|part| part.chunks_exact_mut(self.pixel)).collect();
        let stage = self.stage as f32;
        for (index, tile) in pixels.chunks_mut(TILE_WIDTH as usize).enumerate() {
            let limit = tile[if index == 0 { first_own } else { 0 }][self.limit];
            if takes_sample(limit, self.stage)
                || (limit == stage && samples == self.stage && self.is_noisy(tile))
            {
                for pixel in tile.iter_mut().filter(|pixel| pixel[self.limit] <= stage) {
                    (pixel[self.half_sum], pixel[self.limit]) = (self.sum(pixel), 2.0 * stage);
                }
            }
        }
    }

    /// The alpha counts too, since a shadow on a transparent background has no colour.
    fn sum(&self, pixel: &[f32]) -> f32 {
        brightness(pixel) + self.alpha.map_or(0.0, |alpha| 2.0 * self.dark * pixel[alpha])
    }

    fn is_noisy(&self, tile: &[&mut [f32]]) -> bool {
        let samples = f64::from(self.stage);
        let squared_error = |pixel: &&mut [f32]| {
            let difference = f64::from(self.sum(pixel)) - 2.0 * f64::from(pixel[self.half_sum]);
            difference.powi(2)
                / (f64::from(brightness(pixel)).powi(2) + (f64::from(self.dark) * samples).powi(2))
        };
        let mean = tile.iter().map(squared_error).sum::<f64>() / tile.len() as f64;
        mean > f64::from(self.level).powi(2) * (samples / SURE_SAMPLES).min(1.0)
    }
}
