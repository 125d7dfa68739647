//! Renders a band of rows: cuts it into tiles of camera rays, and adds up what they bring back.

use std::sync::atomic::{AtomicBool, Ordering};

use super::launch::{Launch, frame};
use super::path::{Tracer, Workspace};
use super::silhouette::Silhouette;
use super::tally;
use super::tile::{ADJACENT_SAMPLES, Sums, Tile};
use super::whitted::{Generation, Shared, Whitted};
use crate::film::{Layer, Layers};
use crate::scene::Region;
use crate::simd::{BATCH, Lanes};
use crate::stats::{RayCounts, RayKind};

/// Pixels are taken column by column from strips this high, which makes a packet a compact tile.
const STRIP_HEIGHT: u32 = 4;

/// The working memory of one thread, for one launch.
pub struct Scratch {
    /// The camera rays first. Empty for the path tracer.
    generations: Box<[Generation]>,
    shared: Box<Shared>,
    /// Whitted needs it for the ground, and for layers besides the colour.
    paths: Option<Box<Workspace>>,
    silhouette: Silhouette,
    /// The sum of the launch's goal of samples of the background, rounded as if they had been traced.
    empty_pixel: [f32; 3],
}

impl Scratch {
    pub fn new(launch: &Launch) -> Self {
        let is_path = launch.frame.flags & frame::PATH != 0;
        let needs_paths =
            is_path || launch.layers != Layers::default() || launch.geometry.world.sky.has_ground != 0;
        Self {
            generations: bytemuck::zeroed_slice_box(if is_path {
                0
            } else {
                launch.frame.bounces as usize + 1
            }),
            shared: Shared::new(!is_path && launch.geometry.has_trees()),
            paths: needs_paths.then(bytemuck::zeroed_box),
            silhouette: Silhouette::of(launch),
            empty_pixel: launch
                .frame
                .background
                .map(|value| (0..launch.goal).fold(0.0, |sum, _| sum + value)),
        }
    }

    /// Adds the samples of `tile` to `sums`.
    fn add_tile<L: Lanes>(&mut self, lanes: L, launch: &Launch, tile: Tile, mut sums: Sums) -> RayCounts {
        let (frame, mut counts) = (&launch.frame, RayCounts::default());
        let mut color = None;
        if let Some((camera_rays, deeper)) = self.generations.split_first_mut() {
            let (geometry, shared) = (&launch.geometry, &mut *self.shared);
            let mut whitted = Whitted { lanes, geometry, lens: &frame.lens, shared, counts };
            tile.aim(lanes, frame, &mut camera_rays.rays);
            camera_rays.start(lanes);
            whitted.shade(camera_rays, deeper, 0, frame.background);
            (color, counts) = (Some(&mut camera_rays.radiance), whitted.counts);
        }
        if let Some(workspace) = &mut self.paths {
            let mut tracer = Tracer { lanes, launch, counts };
            tracer.sample(workspace, tile, color.as_deref());
            tally::move_costs::<L>(&mut workspace.samples.color);
            for (layer, first) in launch.layers.iter().filter(|(layer, _)| layer.is_mean()) {
                for (column, at) in workspace.samples.layer(layer).iter().zip(first..) {
                    tile.add_samples([column], sums.from(at));
                }
            }
            return tracer.counts;
        }
        if let Some(color) = color {
            tally::move_costs::<L>(color);
            tile.add_samples(color.0.each_ref(), sums);
        }
        counts
    }
}

/// Adjacent rows of the window, whose pixels hold the samples before `first_sample`.
pub struct Band<'a> {
    pub first_row: u32,
    pub first_sample: u32,
    pub sums: &'a mut [f32],
    pub cancel: &'a AtomicBool,
}

/// Adds the samples up to the launch's goal. The counting kernels add the cost of a sample in place of its red.
/// A cancellation returns nothing, and spoils the sums.
pub fn render_band<L: Lanes>(
    lanes: L,
    launch: &Launch,
    scratch: &mut Scratch,
    band: Band,
) -> Option<RayCounts> {
    let Band { first_row, first_sample, sums: pixels, cancel } = band;
    let (Region { x: left, y: top, width, .. }, added) = (launch.window, launch.goal - first_sample);
    let (pixel, mut counts) = (launch.layers.width(), RayCounts::default());
    let row_length = width as usize * pixel;
    scratch.shared.start_band();
    scratch.paths.iter_mut().for_each(|workspace| workspace.start_band());
    for (row, height) in powers_of_two((pixels.len() / row_length) as u32, STRIP_HEIGHT) {
        let strip = &mut pixels[row as usize * row_length..][..height as usize * row_length];
        let y = top + first_row + row;
        let seen = scratch.silhouette.columns(left..left + width, y..y + height);
        let [start, end] = [seen.start, seen.end].map(|x| (x - left) as usize * pixel);
        let tiles = |first_sample: u32, samples: u32| {
            let (step, end) = (BATCH as u32 / (height * samples), seen.end);
            let tile = move |x: u32| Tile { x, y, width: step.min(end - x), height, first_sample, samples };
            seen.clone().step_by(step as usize).map(tile).map(|tile| (tile, (tile.x - left) as usize * pixel))
        };

        for values in strip.chunks_mut(row_length) {
            if first_sample == 0 {
                values[start..end].fill(0.0);
            }
            for margin in [0..start, end..row_length] {
                fill_margin(
                    &mut values[margin],
                    pixel,
                    if L::COUNTING { [0.0; 3] } else { scratch.empty_pixel },
                );
            }
        }
        for (tile, at) in powers_of_two(added, ADJACENT_SAMPLES)
            .flat_map(|(first, samples)| tiles(first_sample + first, samples))
        {
            if cancel.load(Ordering::Relaxed) {
                return None;
            }
            counts +=
                scratch.add_tile(lanes, launch, tile, Sums { values: &mut strip[at..], pixel, row_length });
        }

        let centred = || launch.layers.iter().filter(|(layer, _)| !Layer::is_mean(*layer));
        if let Some(workspace) =
            scratch.paths.as_mut().filter(|_| first_sample == 0 && centred().next().is_some())
        {
            for (tile, at) in tiles(0, 1) {
                Tracer { lanes, launch, counts }.probe_centres(workspace, tile);
                for (layer, first) in centred() {
                    let sums = Sums { values: &mut strip[at + first..], pixel, row_length };
                    tile.add_samples([&workspace.samples.layer(layer)[0]], sums);
                }
            }
        }
    }
    let camera = pixels.len() / pixel * added as usize;
    tally::rays::<L>(RayKind::Camera, 0, camera);
    Some(RayCounts { camera: camera as u64, ..counts })
}

/// Each pixel has `pixel` floats, of which those after the colour become zero.
fn fill_margin(values: &mut [f32], pixel: usize, color: [f32; 3]) {
    if pixel == color.len() {
        return values.as_chunks_mut().0.fill(color);
    }
    values.fill(0.0);
    values.chunks_exact_mut(pixel).for_each(|values| values[..color.len()].copy_from_slice(&color));
}

/// Cuts `0..total` into runs, each a start and a length that is a power of two and at most `longest`.
fn powers_of_two(total: u32, longest: u32) -> impl Iterator<Item = (u32, u32)> {
    let run = move |start: u32| Some((start, 1 << (total - start).min(longest).checked_ilog2()?));
    std::iter::successors(run(0), move |(start, length)| run(start + length))
}
