//! How rays get through participating media. docs/media.md describes the method.

pub mod grid;
pub mod phase;
mod tracker;

use self::tracker::Tracker;
use crate::data::KernelData;
use crate::in_lanes;
use crate::layout::{Volume, volume};
use crate::math::NONE;
use crate::ray::Ray;
use crate::sampler::Random;
use crate::simd::{Float, Lanes, Mask, Vector};

/// A shadow ray with less light left than this goes on only by chance.
const FAINT: f32 = 0.1;

/// The part of some rays that lies in one medium.
pub struct Segment<L: Lanes> {
    pub ray: Ray<L>,
    pub start: Float<L>,
    pub end: Float<L>,
    pub active: Mask<L>,
}

/// How far rays get.
pub struct Flight<L: Lanes> {
    pub collides: Mask<L>,
    /// Where they do.
    pub t: Float<L>,
    pub density: Float<L>,
    /// Before the albedo.
    pub weight: Vector<L>,
}

/// The extinction of the channel that `u` picks, by the channels' `pmfs`.
#[inline(always)]
pub fn pick_channel<L: Lanes>(extinction: Vector<L>, pmfs: Vector<L>, u: Float<L>) -> Float<L> {
    let is_blue = u.ge(pmfs.x + pmfs.y) & pmfs.z.gt(0.0);
    is_blue.select(extinction.z, (u.ge(pmfs.x) & pmfs.y.gt(0.0)).select(extinction.y, extinction.x))
}

/// With these, a path keeps the mean of its `throughput`, which amounts to the balance heuristic over its whole length.
#[inline(always)]
pub fn channel_pmfs<L: Lanes>(throughput: Vector<L>) -> Vector<L> {
    let positive = throughput.plus(1e-30);
    positive * (positive.mean() * 3.0).recip()
}

/// Each channel's pdf over the mixture of all three (Miller et al. 2019), for `events` of either kind within `length`
/// times the majorant.
#[inline(always)]
pub fn channel_weights<L: Lanes>(
    extinction: Vector<L>,
    pmfs: Vector<L>,
    events: Float<L>,
    length: Float<L>,
) -> Vector<L> {
    let depths = (extinction * length).min(1e30) - extinction.max(1e-30).ln() * events;
    let pdfs = depths.plus(-depths.min_component()).decay();
    pdfs * pdfs.dot(pmfs).recip()
}

/// The optical depth at which a ray collides.
#[inline(always)]
pub fn free_depth<L: Lanes>(u: Float<L>) -> Float<L> {
    -u.complement().ln()
}

/// Delta tracking (Woodcock et al. 1965). `u` gives the first distance and the channel.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn fly<L: Lanes>(
    data: &KernelData,
    volume: &Volume,
    segment: &Segment<L>,
    pmfs: &Vector<L>,
    &[u, u_channel]: &[Float<L>; 2],
    mut random: Random<L>,
) -> Flight<L> {
    let lanes = u.lanes();
    in_lanes!(lanes, {
        let (extinction, one) = (Vector::splat(lanes, volume.extinction), u.like(1.0));
        let (span, never) = (segment.end - segment.start, Mask::splat(lanes, false));
        let mut flight = Flight { collides: never, t: segment.end, density: one, weight: Vector::grey(one) };
        if volume.flags & volume::CLEAR != 0 {
            return Flight { weight: (extinction * span).decay(), ..flight };
        }
        let mean_path = pick_channel(extinction, *pmfs, u_channel).max(1e-30).recip();
        let (mut events, mut length) = (u.like(0.0), free_depth(u) * mean_path);
        if volume.density == NONE {
            flight.collides = segment.active & length.lt(span) & mean_path.lt(1e29);
            flight.t = flight.collides.select(segment.start + length, segment.end);
            (events, length) = (one.only(flight.collides), flight.collides.select(length, span));
        } else {
            let grid = data.grids.at(volume.density);
            let mut tracker = Tracker::new(data, &grid, segment, length);
            while let Some(event) = tracker.next() {
                let is_real = event.lanes & (random.draw(event.lanes) * event.majorant).lt(event.density);
                events = events + one.only(event.lanes);
                flight.collides = flight.collides | is_real;
                flight.t = is_real.select(tracker.t(), flight.t);
                flight.density = is_real.select(event.density, flight.density);
                tracker.resume(event.lanes, is_real, free_depth(random.draw(event.lanes)) * mean_path);
            }
            length = tracker.covered;
        }
        if volume.flags & volume::CHROMATIC != 0 {
            flight.weight = channel_weights(extinction, *pmfs, events, length);
        }
        flight
    })
}

/// Multiplies `light` by it. Through a grid it is ratio tracking (Novák et al. 2014).
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn transmit<L: Lanes>(
    data: &KernelData,
    volume: &Volume,
    segment: &Segment<L>,
    light: &mut Vector<L>,
    mut random: Random<L>,
) {
    let lanes = light.lanes();
    in_lanes!(lanes, {
        let (extinction, mut left) = (Vector::splat(lanes, volume.extinction), *light);
        if volume.density == NONE {
            left = left * (extinction * (segment.end - segment.start)).decay();
        } else {
            let mean_path = extinction.max_component().max(1e-30).recip();
            let (grid, shares) = (data.grids.at(volume.density), extinction * mean_path);
            let first = free_depth(random.draw(segment.active)) * mean_path;
            let mut tracker = Tracker::new(data, &grid, segment, first);
            while let Some(event) = tracker.next() {
                let dimmed = left * (shares * -(event.density / event.majorant)).plus(1.0).max(0.0);
                let survival = (dimmed.max_component() * FAINT.recip()).min(1.0);
                let survives = random.draw(event.lanes).lt(survival);
                left = (dimmed * survival.recip()).only(survives).where_else(event.lanes, left);
                tracker.resume(event.lanes, !survives, free_depth(random.draw(event.lanes)) * mean_path);
            }
        }
        *light = left.where_else(segment.active, *light);
    });
}
