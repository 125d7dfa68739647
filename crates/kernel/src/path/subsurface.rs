//! Subsurface scattering, as a random walk (Chiang, Kutz and Burley 2016).
//!
//! A path enters and leaves as through a white diffuse sheet. The walk between counts as no bounce, and ends when its
//! next step would hit anything. That step becomes the path's ray.

use bytemuck::Zeroable;

use super::{Paths, Samplers, history};
use crate::data::Globals;
use crate::in_lanes;
use crate::ray::{Hits, OFF, Ray, Rays};
use crate::sampler::Dimension;
use crate::simd::{BATCH, Column, Column3, Float, Lanes, Mask, Uint, Vector, gather};
use crate::volume::{channel_pmfs, channel_weights, free_depth, pick_channel};
use crate::warp;

/// After this many, a walk goes straight on to the surface, so that no light is lost.
const MOST_STEPS: u32 = 1024;
/// A walk with less of its light left than this goes on only by chance.
const FAINT: f32 = 0.25;

/// Those that are under way, packed together.
#[derive(Zeroable)]
pub struct RandomWalks {
    pub rays: Rays,
    pub hits: Hits,
    pub samplers: Samplers,
    /// Since it entered.
    weight: Column3,
    albedo: Column3,
    extinction: Column3,
    path: Column<u32>,
    steps: u32,
}

struct Walk<L: Lanes> {
    ray: Ray<L>,
    weight: Vector<L>,
    albedo: Vector<L>,
    extinction: Vector<L>,
    path: Uint<L>,
}

/// That of one collision, for which a thick slab has this `color` (van de Hulst 1974, as Kulla and Conty invert it).
#[inline(always)]
fn single_scattering_albedo<L: Lanes>(color: Vector<L>) -> Vector<L> {
    let root = (color * (color * 17.7126).plus(41.6808)).plus(9.59217).sqrt();
    let similarity = (color * 4.20863).plus(4.09712) - root;
    (-(similarity * similarity)).plus(1.0).max(0.0)
}

impl RandomWalks {
    /// Of the `paths` that have just gone beneath a surface. Says whether there are any.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn start<L: Lanes>(&mut self, globals: Globals<L>, paths: &mut Paths) -> bool {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            let mut count = 0;
            self.steps = 0;
            for at in paths.rays.packets::<L>() {
                let before = paths.history.load(lanes, at);
                let enters = before.has(history::ENTERS) & paths.rays.t_max.load(lanes, at).ge(0.0);
                if !enters.any() {
                    continue;
                }
                paths.history.store(at, before & !history::ENTERS);
                let extinction = gather(
                    lanes,
                    enters.bits(),
                    #[inline(always)]
                    |lane| data.materials.at(paths.context_cell.get(at + lane)).subsurface_extinction,
                );
                let walk = Walk {
                    ray: paths.rays.load(lanes, at),
                    weight: Vector::splat(lanes, [1.0; 3]),
                    albedo: single_scattering_albedo(paths.context_normal.load(lanes, at)),
                    extinction: Vector::at(&extinction, 0),
                    path: Uint::lane_indices(lanes) + at as u32,
                };
                self.keep(&mut count, walk, paths.samplers.compressed(at, enters), enters);
            }
            self.close(lanes, count)
        })
    }

    /// Once the `rays` have been traced. Says whether any walk goes on.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn step<L: Lanes>(&mut self, lanes: L, paths: &mut Paths) -> bool {
        in_lanes!(lanes, {
            let mut count = 0;
            self.steps += 1;
            for at in self.rays.packets::<L>() {
                let (t, hits) = (self.rays.t_max.load(lanes, at), self.hits.found(lanes, at));
                let mut walk = Walk {
                    ray: self.rays.load(lanes, at),
                    weight: self.weight.load(lanes, at),
                    albedo: self.albedo.load(lanes, at),
                    extinction: self.extinction.load(lanes, at),
                    path: self.path.load(lanes, at),
                };
                let (on, all) = (t.ge(0.0), Mask::splat(lanes, true));
                let weight = walk.weight
                    * channel_weights(walk.extinction, channel_pmfs(walk.weight), hits.select(0.0, 1.0), t);
                let scattered = weight * walk.albedo;
                let survival = (scattered.max_component() * FAINT.recip()).min(1.0);
                let mut random =
                    self.samplers.load(lanes, at).stream(Dimension::Subsurface, 2 * self.steps - 1);
                let survives = random.draw(all).lt(survival);
                let direction = warp::uniform_cone(t.like(2.0), [random.draw(all), random.draw(all)]);
                walk.weight = weight.where_else(hits, scattered * survival.recip());
                walk.ray = Ray {
                    origin: walk.ray.origin.where_else(hits, walk.ray.at(t)),
                    direction: walk.ray.direction.where_else(hits, direction),
                };
                let goes_on = on & !hits & survives & (self.steps < MOST_STEPS);
                for lane in (on & !goes_on).indices() {
                    let path = walk.path.lane(lane) as usize;
                    let (throughput, weight) = (paths.throughput.get(path), walk.weight.lane(lane));
                    paths.rays.origin.set(path, walk.ray.origin.lane(lane));
                    paths.rays.direction.set(path, walk.ray.direction.lane(lane));
                    paths
                        .throughput
                        .set(path, [0, 1, 2].map(|channel| throughput[channel] * weight[channel]));
                    if (hits | survives).bits() >> lane & 1 == 0 {
                        paths.rays.t_max.set(path, OFF);
                    }
                }
                if goes_on.any() {
                    self.keep(&mut count, walk, self.samplers.compressed(at, goes_on), goes_on);
                }
            }
            self.close(lanes, count)
        })
    }

    /// Appends the lanes of `mask`. It overwrites no packet after the one that they come from.
    #[inline(always)]
    fn keep<L: Lanes>(&mut self, count: &mut usize, walk: Walk<L>, samplers: [Uint<L>; 3], mask: Mask<L>) {
        let (at, lanes) = (*count, mask.lanes());
        let (weight, extinction) = (walk.weight.compress(mask), walk.extinction.compress(mask));
        self.samplers.store(at, samplers);
        let mut random = self.samplers.load(lanes, at).stream(Dimension::Subsurface, 2 * self.steps);
        let all = Mask::splat(lanes, true);
        let t_max =
            free_depth(random.draw(all)) / pick_channel(extinction, channel_pmfs(weight), random.draw(all));
        let ray =
            Ray { origin: walk.ray.origin.compress(mask), direction: walk.ray.direction.compress(mask) };
        self.rays.store(at, ray, t_max.max(1e-30));
        self.weight.store(at, weight);
        self.albedo.store(at, walk.albedo.compress(mask));
        self.extinction.store(at, extinction);
        self.path.store(at, walk.path.as_float().compress(mask).to_bits());
        *count += mask.count();
    }

    #[inline(always)]
    fn close<L: Lanes>(&mut self, lanes: L, count: usize) -> bool {
        self.rays.set_len(count);
        if count < BATCH {
            self.rays.t_max.store(count, Float::splat(lanes, OFF));
        }
        count > 0
    }
}
