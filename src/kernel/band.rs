//! Renders a band of rows: cuts it into batches of camera rays, and averages their colours.

use super::launch::{Launch, frame};
use super::ray::{ENDLESS, OFF};
use super::whitted::{Generation, Shared, Whitted};
use super::{in_lanes, sampler, tally};
use crate::scene::Region;
use crate::simd::{BATCH, Float, Lanes, Uint};
use crate::stats::{RayCounts, RayKind, Stage};

/// Pixels are taken column by column from strips this high, which makes a packet a compact tile.
const STRIP_HEIGHT: u32 = 4;
/// The most samples of one pixel that lie side by side in a batch. They are the most coherent of rays.
const ADJACENT_SAMPLES: u32 = 16;

/// The working memory of one thread.
pub struct Scratch {
    camera_rays: Box<Generation>,
    bounces: Box<[Generation]>,
    shared: Box<Shared>,
}

impl Scratch {
    pub fn new(launch: &Launch) -> Self {
        let bounces = bytemuck::zeroed_slice_box(launch.frame.bounces as usize);
        Self { camera_rays: bytemuck::zeroed_box(), bounces, shared: bytemuck::zeroed_box() }
    }
}

/// Some samples of some pixels of a strip. Both `height` and `samples` are powers of two.
#[derive(Clone, Copy)]
struct Tile {
    x: u32,
    y: u32,
    width: u32,
    height: u32,
    first_sample: u32,
    samples: u32,
}

/// Fills `pixels`, which are whole rows of the window from `first_row` on. The counting kernels
/// write the mean cost of a sample in place of its colour.
pub fn render_band<L: Lanes>(
    lanes: L,
    launch: &Launch,
    scratch: &mut Scratch,
    first_row: u32,
    pixels: &mut [[f32; 3]],
) -> RayCounts {
    let Scratch { camera_rays, bounces, shared } = scratch;
    let mut whitted = Whitted {
        lanes,
        geometry: &launch.geometry,
        lens: &launch.frame.lens,
        shared,
        counts: RayCounts::default(),
    };
    let Region { x: left, y: top, width, .. } = launch.window;
    for (row, height) in powers_of_two(pixels.len() as u32 / width, STRIP_HEIGHT) {
        let strip = &mut pixels[row as usize * width as usize..][..height as usize * width as usize];
        let y = top + first_row + row;
        let seen = launch.silhouette.columns(left..left + width, y..y + height);
        let (start, end) = ((seen.start - left) as usize, (seen.end - left) as usize);
        for pixels in strip.chunks_mut(width as usize) {
            let empty = if L::COUNTING { [0.0; 3] } else { launch.empty_pixel };
            pixels[..start].fill(empty);
            pixels[start..end].fill([0.0; 3]);
            pixels[end..].fill(empty);
        }
        for (first_sample, samples) in powers_of_two(launch.frame.spp, ADJACENT_SAMPLES) {
            let step = BATCH as u32 / (height * samples);
            for x in seen.clone().step_by(step as usize) {
                let tile = Tile { x, y, width: step.min(seen.end - x), height, first_sample, samples };
                tile.aim(lanes, launch, camera_rays);
                whitted.shade(camera_rays, bounces, 0, launch.frame.background);
                tally::move_costs::<L>(&mut camera_rays.radiance);
                tile.add_samples(camera_rays, &mut strip[(x - left) as usize..], width as usize);
            }
        }
        for pixels in strip.chunks_mut(width as usize) {
            pixels[start..end].as_flattened_mut().iter_mut().for_each(|sum| *sum /= launch.frame.spp as f32);
        }
    }
    let camera = pixels.len() * launch.frame.spp as usize;
    tally::rays::<L>(RayKind::Camera, 0, camera);
    RayCounts { camera: camera as u64, ..whitted.counts }
}

/// Cuts `0..total` into runs, each a start and a length that is a power of two and at most `longest`.
fn powers_of_two(total: u32, longest: u32) -> impl Iterator<Item = (u32, u32)> {
    let run = move |start: u32| Some((start, 1 << (total - start).min(longest).checked_ilog2()?));
    std::iter::successors(run(0), move |(start, length)| run(start + length))
}

impl Tile {
    #[inline(never)]
    fn aim<L: Lanes>(self, lanes: L, launch: &Launch, generation: &mut Generation) {
        in_lanes!(lanes, {
            let count = self.width * self.height * self.samples;
            let grid_side = launch.frame.spp.isqrt() as f32;
            generation.rays.count = count as usize;
            tally::start_batch::<L>(&mut generation.rays);
            for at in generation.rays.packets::<L>() {
                let index = Uint::lane_indices(lanes) + at as u32;
                let (pixel, sample) =
                    (index >> self.samples.ilog2(), (index & (self.samples - 1)) + self.first_sample);
                let (x, y) = ((pixel >> self.height.ilog2()) + self.x, (pixel & (self.height - 1)) + self.y);
                let within = if launch.frame.flags & frame::GRID != 0 {
                    sampler::grid(sample, grid_side)
                } else {
                    sampler::sobol(sample, x, y, launch.frame.seed)
                };
                let ray = launch.frame.lens.ray(x.signed_to_float(), y.signed_to_float(), within);
                generation.rays.store(at, ray, index.signed_lt(count).select(ENDLESS, OFF));
                tally::step(Stage::CameraRays, at, index.signed_lt(count));
                generation.weight.store(at, Float::splat(lanes, 1.0));
            }
        });
    }

    /// `sums` starts at the tile's first pixel, and has `stride` pixels to a row.
    fn add_samples(self, generation: &Generation, sums: &mut [[f32; 3]], stride: usize) {
        match self.samples {
            1 => self.add_runs::<1>(generation, sums, stride),
            2 => self.add_runs::<2>(generation, sums, stride),
            4 => self.add_runs::<4>(generation, sums, stride),
            8 => self.add_runs::<8>(generation, sums, stride),
            _ => self.add_runs::<{ ADJACENT_SAMPLES as usize }>(generation, sums, stride),
        }
    }

    fn add_runs<const SAMPLES: usize>(self, generation: &Generation, sums: &mut [[f32; 3]], stride: usize) {
        let channels =
            generation.radiance.0.each_ref().map(|channel| channel.values().as_chunks::<SAMPLES>().0);
        for row in 0..self.height as usize {
            for (column, pixel) in sums[row * stride..][..self.width as usize].iter_mut().enumerate() {
                for (sum, runs) in pixel.iter_mut().zip(channels) {
                    // One by one, in the order of their indices, however they were batched.
                    *sum = runs[column * self.height as usize + row]
                        .iter()
                        .fold(*sum, |sum, sample| sum + sample);
                }
            }
        }
    }
}
