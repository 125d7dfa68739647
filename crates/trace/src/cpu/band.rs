//! Renders a band of rows: cuts it into tiles of camera rays, and adds up what they bring back.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use louver_kernel::data::Globals;
use louver_kernel::params::mode;
use louver_kernel::simd::{BATCH, Lanes};
use louver_kernel::tile::Tile;
use louver_scene::film::{Aov, takes_sample};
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
        let needs_paths = is_path
            || launch.aovs.iter().any(|(aov, _)| aov != Aov::Color && aov < Aov::Samples)
            || launch.has_shadow_catcher();
        Self {
            launch,
            generations: bytemuck::zeroed_slice_box(if is_path { 0 } else { params.bounces as usize + 1 }),
            shared: Shared::new(!is_path && geometry.has_bvhs()),
            paths: needs_paths.then(Workspace::take),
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
        for (aov, first) in aovs.iter().filter(|(aov, _)| aov.is_of_centre()) {
            for (column, at) in workspace.samples.aov(aov).iter().zip(first..) {
                sums.skip(at).add(tile, [column]);
            }
        }
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.paths.take().into_iter().for_each(Workspace::put_back);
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
pub fn render_band<L: Lanes>(lanes: L, scratch: &mut Scratch, mut band: Band) -> Option<RayCounts> {
    let (launch, mut counts) = (scratch.launch, RayCounts::default());
    let (window, pixel) = (launch.window, launch.aovs.width());
    let (row_length, columns) = (window.width as usize * pixel, window.x..window.x + window.width);
    scratch.shared.start_band();
    scratch.paths.iter_mut().for_each(|workspace| workspace.caster.start_band());
    let limit = launch.aovs.offset(Aov::Samples).filter(|_| band.first_sample > 0);
    let tallest = if limit.is_some() { 1 } else { STRIP_HEIGHT };
    for (row, height) in powers_of_two((band.sums.len() / row_length) as u32, tallest) {
        let y = window.y + band.first_row + row;
        let seen = scratch.silhouette.columns(columns.clone(), y..y + height);
        let Some(limit) = limit else {
            counts += render_strip(lanes, scratch, &mut band, row..row + height, columns.clone(), &seen)?;
            continue;
        };
        let goes_on = |band: &Band, x: u32| {
            let first = row as usize * row_length + (x - window.x) as usize * pixel;
            takes_sample(band.sums[first + limit], band.first_sample)
        };
        let mut rest = columns.clone();
        while let Some(start) = rest.find(|&x| goes_on(&band, x)) {
            let end = rest.find(|&x| !goes_on(&band, x)).unwrap_or(columns.end);
            counts += render_strip(lanes, scratch, &mut band, row..row + 1, start..end, &seen)?;
        }
    }
    tally::rays::<L>(RayKind::Camera, 0, counts.camera as usize);
    Some(counts)
}

/// Likewise for some `rows` of the band and `columns` of the frame. Rays are made only for those that are `seen`.
fn render_strip<L: Lanes>(
    lanes: L,
    scratch: &mut Scratch,
    band: &mut Band,
    rows: Range<u32>,
    columns: Range<u32>,
    seen: &Range<u32>,
) -> Option<RayCounts> {
    let (launch, first_sample, mut counts) = (scratch.launch, band.first_sample, RayCounts::default());
    let (Region { x: left, y: top, width, .. }, added) = (launch.window, launch.goal - first_sample);
    let (pixel, y, height) = (launch.aovs.width(), top + band.first_row + rows.start, rows.len() as u32);
    let (row_length, float) = (width as usize * pixel, |x: u32| (x - left) as usize * pixel);
    let strip = &mut band.sums[rows.start as usize * row_length..rows.end as usize * row_length];
    let [start, end] = [seen.start, seen.end].map(|x| x.clamp(columns.start, columns.end));
    let tiles = |first_sample: u32, samples: u32| {
        let step = BATCH as u32 / (height * samples);
        let tile = move |x: u32| Tile { x, y, width: step.min(end - x), height, first_sample, samples };
        (start..end).step_by(step as usize).map(tile).map(|tile| (tile, float(tile.x)))
    };

    for values in strip.chunks_mut(row_length) {
        if first_sample == 0 {
            // Margins with nothing but colours are filled below.
            values[if pixel == 3 { float(start)..float(end) } else { 0..row_length }].fill(0.0);
        }
        for margin in [float(columns.start)..float(start), float(end)..float(columns.end)] {
            fill_colors(&mut values[margin], pixel, scratch.empty_pixel);
        }
    }
    for (tile, at) in powers_of_two(if launch.wants_only_centres { 0 } else { added }, ADJACENT_SAMPLES)
        .flat_map(|(first, samples)| tiles(first_sample + first, samples))
    {
        if band.cancel.load(Ordering::Relaxed) {
            return None;
        }
        counts += scratch.add_tile(lanes, tile, Sums { values: &mut strip[at..], pixel, row_length });
        if L::COUNTING {
            let values = &mut band.costs[(rows.start * width + tile.x - left) as usize..];
            Sums { values, pixel: 1, row_length: width as usize }.add(tile, [&tally::take_costs()]);
        }
    }
    if first_sample == 0 && launch.aovs.iter().any(|(aov, _)| aov.is_of_centre()) {
        for (tile, at) in tiles(0, 1) {
            scratch.add_centres(lanes, tile, Sums { values: &mut strip[at..], pixel, row_length });
        }
    }
    Some(RayCounts { camera: columns.len() as u64 * u64::from(height) * u64::from(added), ..counts })
}

/// Each pixel has `pixel` floats.
fn fill_colors(values: &mut [f32], pixel: usize, color: [f32; 3]) {
    if pixel == color.len() {
        return values.as_chunks_mut().0.fill(color);
    }
    values.chunks_exact_mut(pixel).for_each(|values| values[..color.len()].copy_from_slice(&color));
}

/// Cuts `0..total` into runs, each a start and a length that is a power of two and at most `longest`.
fn powers_of_two(total: u32, longest: u32) -> impl Iterator<Item = (u32, u32)> {
    let run = move |start: u32| Some((start, 1 << (total - start).min(longest).checked_ilog2()?));
    std::iter::successors(run(0), move |(start, length)| run(start + length))
}
