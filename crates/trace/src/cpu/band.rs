//! Renders a band of rows: cuts it into tiles of camera rays, and adds up what they bring back.

use std::sync::atomic::{AtomicBool, Ordering};

use louver_kernel::data::Globals;
use louver_kernel::params::mode;
use louver_kernel::simd::{BATCH, Lanes};
use louver_kernel::tile::Tile;
use louver_scene::film::{Aov, Aovs};
use louver_scene::scene::Region;

use super::path::{Tracer, Workspace};
use super::silhouette::Silhouette;
use super::sums::{ADJACENT_SAMPLES, Sums};
use super::tally;
use super::traverse::Geometry;
use super::whitted::{Generation, Shared, Whitted};
use crate::Launch;
use crate::stats::{RayCounts, RayKind};

/// Pixels are taken column by column from strips this high, which makes a packet a compact tile.
const STRIP_HEIGHT: u32 = 4;

/// The working memory of one thread, for one launch.
pub struct Scratch<'a> {
    launch: &'a Launch<'a>,
    geometry: Geometry<'a>,
    /// The camera rays first. Empty for the path tracer.
    generations: Box<[Generation]>,
    shared: Box<Shared>,
    /// Whitted needs it for the shadow catcher, and for AOVs besides the colour.
    paths: Option<Box<Workspace>>,
    silhouette: Silhouette,
    /// The sum of the launch's goal of samples of the background, rounded as if they had been traced.
    empty_pixel: [f32; 3],
}

impl<'a> Scratch<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        let (params, geometry) = (&launch.params, Geometry::of(launch));
        let is_path = params.has(mode::PATH);
        let needs_paths = is_path || launch.aovs != Aovs::default() || launch.has_shadow_catcher();
        Self {
            launch,
            generations: bytemuck::zeroed_slice_box(if is_path { 0 } else { params.bounces as usize + 1 }),
            shared: Shared::new(!is_path && geometry.has_bvhs()),
            paths: needs_paths.then(bytemuck::zeroed_box),
            silhouette: Silhouette::of(launch),
            empty_pixel: params.background.map(|value| (0..launch.goal).fold(0.0, |sum, _| sum + value)),
            geometry,
        }
    }

    /// Adds the samples of `tile` to `sums`.
    fn add_tile<L: Lanes>(&mut self, lanes: L, tile: Tile, mut sums: Sums) -> RayCounts {
        let (Launch { params, aovs, .. }, geometry) = (self.launch, &self.geometry);
        let globals = Globals { lanes, data: &geometry.data, params };
        let (mut color, mut counts) = (None, RayCounts::default());
        if let Some((camera_rays, deeper)) = self.generations.split_first_mut() {
            let mut whitted = Whitted { globals, geometry, shared: &mut self.shared, counts };
            tally::start_batch::<L>(&mut camera_rays.rays);
            tile.generate_rays(lanes, params, &mut camera_rays.rays);
            camera_rays.start(lanes);
            whitted.shade(camera_rays, deeper, 0, params.background);
            (color, counts) = (Some(&camera_rays.radiance), whitted.counts);
        }
        if let Some(workspace) = &mut self.paths {
            let mut tracer = Tracer { globals, geometry, aovs: *aovs, counts, observer: None };
            tracer.sample(workspace, tile, color);
            for (aov, first) in aovs.iter().filter(|(aov, _)| aov.is_mean()) {
                for (column, at) in workspace.samples.aov(aov).iter().zip(first..) {
                    sums.skip(at).add(tile, [column]);
                }
            }
            return tracer.counts;
        }
        if let Some(color) = color {
            sums.add(tile, color.0.each_ref());
        }
        counts
    }

    /// Adds the AOVs that come from one ray through each pixel's centre.
    fn add_centres<L: Lanes>(&mut self, lanes: L, tile: Tile, mut sums: Sums) {
        let (Launch { params, aovs, .. }, geometry) = (self.launch, &self.geometry);
        let Some(workspace) = &mut self.paths else { return };
        let globals = Globals { lanes, data: &geometry.data, params: &params.centred() };
        Tracer { globals, geometry, aovs: *aovs, counts: RayCounts::default(), observer: None }
            .probe_centres(workspace, tile);
        for (aov, first) in aovs.iter().filter(|(aov, _)| !aov.is_mean()) {
            sums.skip(first).add(tile, [&workspace.samples.aov(aov)[0]]);
        }
    }
}

/// Adjacent rows of the window, whose pixels hold the samples before `first_sample`.
pub struct Band<'a> {
    pub first_row: u32,
    pub first_sample: u32,
    pub sums: &'a mut [f32],
    /// One for each pixel, if the lanes count: the steps that its samples took.
    pub costs: &'a mut [f32],
    pub cancel: &'a AtomicBool,
}

/// Adds the samples up to the launch's goal. A cancellation returns nothing, and spoils the sums.
pub fn render_band<L: Lanes>(lanes: L, scratch: &mut Scratch, band: Band) -> Option<RayCounts> {
    let launch = scratch.launch;
    let Band { first_row, first_sample, sums: pixels, costs, cancel } = band;
    let (Region { x: left, y: top, width, .. }, added) = (launch.window, launch.goal - first_sample);
    let (pixel, mut counts) = (launch.aovs.width(), RayCounts::default());
    let row_length = width as usize * pixel;
    scratch.shared.start_band();
    scratch.paths.iter_mut().for_each(|workspace| workspace.caster.start_band());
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
                fill_margin(&mut values[margin], pixel, scratch.empty_pixel);
            }
        }
        for (tile, at) in powers_of_two(added, ADJACENT_SAMPLES)
            .flat_map(|(first, samples)| tiles(first_sample + first, samples))
        {
            if cancel.load(Ordering::Relaxed) {
                return None;
            }
            counts += scratch.add_tile(lanes, tile, Sums { values: &mut strip[at..], pixel, row_length });
            if L::COUNTING {
                let values = &mut costs[(row * width + tile.x - left) as usize..];
                Sums { values, pixel: 1, row_length: width as usize }.add(tile, [&tally::take_costs()]);
            }
        }
        if first_sample == 0 && launch.aovs.iter().any(|(aov, _)| !Aov::is_mean(aov)) {
            for (tile, at) in tiles(0, 1) {
                scratch.add_centres(lanes, tile, Sums { values: &mut strip[at..], pixel, row_length });
            }
        }
    }
    let camera = pixels.len() / pixel * added as usize;
    tally::rays::<L>(RayKind::Camera, 0, camera);
    counts.camera = camera as u64;
    Some(counts)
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
