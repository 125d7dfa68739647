//! Paths and shadow rays on their way through media.

use super::{Paths, Vertices};
use crate::data::{Globals, KernelData};
use crate::in_lanes;
use crate::layout::{FogLayer, Volume, feature, medium, volume};
use crate::math::NONE;
use crate::params::mode;
use crate::ray::ENDLESS;
use crate::sampler::{Dimension, Sampler};
use crate::shapes::object;
use crate::simd::{Float, Lanes, Mask, Uint, Vector, gather};
use crate::volume::{self as tracking, Segment};

/// By the roulette of endless fog.
const SPARED_BOUNCES: f32 = 8.0;

/// The volumes that a packet of rays is in, one by one: each ray's own, and those around it that it adds to.
pub(super) struct Layers<'a, L: Lanes> {
    globals: Globals<'a, L>,
    paths: &'a Paths,
    at: usize,
    /// Of the stack of media.
    pub level: u32,
    volumes: Uint<L>,
    /// The lanes that are still to come at this level, and at the next.
    waiting: Mask<L>,
    deeper: Mask<L>,
}

impl<'a, L: Lanes> Layers<'a, L> {
    #[inline(always)]
    pub fn new(globals: Globals<'a, L>, paths: &'a Paths, at: usize, active: Mask<L>) -> Self {
        let (volumes, waiting) = (Uint::splat(globals.lanes, NONE), Mask::splat(globals.lanes, false));
        Self { globals, paths, at, level: u32::MAX, volumes, waiting, deeper: active }
    }

    /// The segment ends at `end`, or sooner.
    #[inline(always)]
    pub fn next(&mut self, end: Float<L>) -> Option<(u32, Segment<L>)> {
        let Globals { lanes, data, params } = self.globals;
        while !self.waiting.any() && self.deeper.any() {
            self.level = self.level.wrapping_add(1);
            let media = self.paths.media.level(lanes, self.at, self.level);
            let (inside, materials) = (self.deeper & !media.eq(NONE), (media & medium::MATERIAL).to_array());
            let [own] = gather(
                lanes,
                inside.bits(),
                #[inline(always)]
                |lane| [f32::from_bits(data.materials.at(materials[lane]).volume)],
            );
            self.volumes = inside.select_uint(own.to_bits(), data.world_volume);
            (self.waiting, self.deeper) = (self.deeper & !self.volumes.eq(NONE), Mask::splat(lanes, false));
        }
        let (index, active) = self.volumes.take_alike(&mut self.waiting)?;
        self.deeper = self.deeper | (active & (data.volumes.at(index).flags & volume::OVERLAPS != 0));
        let mut segment =
            Segment { ray: self.paths.rays.load(lanes, self.at), start: end.like(0.0), end, active };
        if index == data.world_volume {
            clip(&mut segment, &params.fog_layer);
        }
        Some((index, segment))
    }
}

#[inline(always)]
fn clip<L: Lanes>(segment: &mut Segment<L>, layer: &FogLayer) {
    let up = Vector::splat(segment.end.lanes(), layer.up);
    let (height, rise) = (segment.ray.origin.dot(up), segment.ray.direction.dot(up));
    let slowness = rise.abs().max(1e-20).flip_by(rise).recip();
    let (a, b) = ((-height + layer.heights[0]) * slowness, (-height + layer.heights[1]) * slowness);
    segment.start = a.min(b).max(0.0).min(segment.end);
    segment.end = a.max(b).min(segment.end).max(segment.start);
}

/// Along a segment in fog.
#[inline(always)]
pub(super) fn may_sample_lamps<L: Lanes>(segment: &Segment<L>) -> Mask<L> {
    segment.active & segment.start.eq(0.0) & segment.end.gt(0.0)
}

/// What a packet of rays meets in all of its layers.
struct Outcome<L: Lanes> {
    collides: Mask<L>,
    t: Float<L>,
    weight: Vector<L>,
    /// Of the collisions.
    volumes: Uint<L>,
    density: Float<L>,
    /// Of the ray's way through fog, if lamps have been sampled along it; or else 0.
    length: Float<L>,
    /// The lanes that are in more than one.
    is_layered: Mask<L>,
}

impl Paths {
    /// Cuts short the rays that collide with a medium before they reach what they have hit. The collision becomes
    /// their hit, with the density in `u`, and in `v` the length of any segment that lamps were sampled along.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn collide<L: Lanes>(&mut self, globals: Globals<L>) {
        let Globals { lanes, data, params } = globals;
        in_lanes!(lanes, {
            for at in self.rays.packets::<L>() {
                let mut end = self.rays.t_max.load(lanes, at);
                if !end.ge(0.0).any() {
                    continue;
                }
                // Each layer is tracked on its own, and the nearest collision counts. The others' weights are those
                // for getting that far, which a second flight with the same numbers gives.
                let mut is_repeated = false;
                let outcome = loop {
                    let outcome = self.fly(globals, at, end);
                    if is_repeated || !(outcome.is_layered & outcome.collides).any() {
                        break outcome;
                    }
                    end = (outcome.is_layered & outcome.collides)
                        .select(outcome.t * (1.0 + 1e-6), end)
                        .min(end);
                    is_repeated = true;
                };
                self.throughput.store(at, self.throughput.load(lanes, at) * outcome.weight);
                let mut waiting = outcome.collides;
                while let Some((index, collides)) = outcome.volumes.take_alike(&mut waiting) {
                    let volume = data.volumes.at(index);
                    if volume.emission != [0.0; 3] && !params.has(mode::PHOTONS) {
                        let light =
                            emission(data, &volume, self.rays.load(lanes, at).at(outcome.t), collides);
                        let throughput = self.colored_throughput(data, at, Mask::splat(lanes, false));
                        self.add_light(at, collides, light * throughput, params);
                    }
                    let mut scattered = self.throughput.load(lanes, at) * Vector::splat(lanes, volume.albedo);
                    if index == data.world_volume && params.fog_layer.up == [0.0; 3] {
                        scattered = scattered * self.roulette_in_endless_fog(at, collides);
                    }
                    self.throughput.store_where(at, collides, scattered);
                    self.rays.t_max.store_where(at, collides, outcome.t);
                    self.hits.object.store_where(at, collides, Uint::splat(lanes, object::COLLISION + index));
                    self.hits.u.store_where(at, collides, outcome.density);
                    self.hits.v.store_where(at, collides, outcome.length);
                }
            }
        });
    }

    /// The weight of those that `collide`. Nothing else ends a path in white fog that has no end. After n steps, a random
    /// walk is back among the lamps with a chance of n to the power −3/2, and so it survives with such a chance.
    #[inline(always)]
    fn roulette_in_endless_fog<L: Lanes>(&self, at: usize, collide: Mask<L>) -> Float<L> {
        let depth = self.depth(collide.lanes(), at).signed_to_float();
        let survival =
            depth.lt(SPARED_BOUNCES).select(1.0, (depth.max(SPARED_BOUNCES).recip() * 1.5).complement());
        let u = self.samplers.load(collide.lanes(), at).stream(Dimension::Flight, 1).draw(collide);
        survival.recip().only(u.lt(survival))
    }

    #[inline(always)]
    fn fly<L: Lanes>(&self, globals: Globals<L>, at: usize, end: Float<L>) -> Outcome<L> {
        let (Globals { lanes, data, .. }, zero) = (globals, end.like(0.0));
        let mut outcome = Outcome {
            collides: Mask::splat(lanes, false),
            t: end,
            weight: Vector::splat(lanes, [1.0; 3]),
            volumes: Uint::splat(lanes, 0),
            density: zero,
            length: zero,
            is_layered: Mask::splat(lanes, false),
        };
        let mut layers = Layers::new(globals, self, at, end.ge(0.0));
        while let Some((index, segment)) = layers.next(end) {
            let (volume, own) = (data.volumes.at(index), self.samplers.load(lanes, at));
            let sampler = Sampler { key: own.key ^ layers.level << 8, ..own };
            let pmfs = tracking::channel_pmfs(self.throughput.load(lanes, at));
            let (u, random) = (sampler.get_2d(Dimension::Flight), sampler.stream(Dimension::Flight, 0));
            let flight = tracking::fly(data, &volume, &segment, &pmfs, &u, random);
            outcome.weight = (outcome.weight * flight.weight).where_else(segment.active, outcome.weight);
            let is_nearest = flight.collides & flight.t.le(outcome.t);
            outcome.collides = outcome.collides | is_nearest;
            outcome.t = is_nearest.select(flight.t, outcome.t);
            outcome.volumes = is_nearest.select_uint(index, outcome.volumes);
            outcome.density = is_nearest.select(flight.density, outcome.density);
            if layers.level == 0 && volume.flags & volume::FOG != 0 {
                let is_sampled = is_nearest & may_sample_lamps(&segment);
                outcome.length = is_sampled.select(segment.end, outcome.length);
            }
            outcome.is_layered = outcome.is_layered | (segment.active & (layers.level > 0));
        }
        outcome
    }

    /// Dims the walks of shadow rays by the media up to their hits, on their way through the surface of this `turn`.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub(super) fn attenuate<L: Lanes>(&mut self, globals: Globals<L>, at: usize, active: Mask<L>, turn: u32) {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            let (end, mut light) = (self.rays.t_max.load(lanes, at), self.throughput.load(lanes, at));
            let mut layers = Layers::new(globals, self, at, active);
            while let Some((index, segment)) = layers.next(end) {
                let random =
                    self.samplers.load(lanes, at).stream(Dimension::Transmittance, turn << 3 | layers.level);
                tracking::transmit(data, &data.volumes.at(index), &segment, &mut light, random);
            }
            self.throughput.store(at, light);
        });
    }

    /// Gives the rays that have hit the edge of a medium a new start beyond it, and the others their old one. Says
    /// whether there are any such. It is for rays that look for the first surface, and gather no light.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn skip_boundaries<L: Lanes>(&mut self, globals: Globals<L>, vertices: &Vertices) -> bool {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            let mut any = false;
            for packet in vertices.packets().filter(|packet| packet.features & feature::BOUNDARY != 0) {
                let (at, ray) = (packet.at(), self.rays.load(lanes, packet.at()));
                let skips = vertices.untextured(lanes, data, packet).own_features.has(feature::BOUNDARY);
                let passed = self.passed.load(lanes, at) + self.rays.t_max.load(lanes, at);
                self.passed.store_where(at, skips, passed);
                self.rays.origin.store_where(at, skips, vertices.spawn_origin(packet, ray.direction, skips));
                self.samplers.depth.store_where(at, skips, self.samplers.depth.load(lanes, at) + 1);
                any = true;
            }
            for at in self.rays.packets::<L>().filter(|_| any) {
                self.rays.t_max.store_where(at, self.hits.found(lanes, at), Float::splat(lanes, ENDLESS));
            }
            any
        })
    }
}

#[inline(always)]
fn emission<L: Lanes>(data: &KernelData, volume: &Volume, point: Vector<L>, active: Mask<L>) -> Vector<L> {
    let light = Vector::splat(point.lanes(), volume.emission);
    if volume.glow == NONE {
        return light;
    }
    let grid = data.grids.at(volume.glow);
    let values = grid.look_up(data, grid.locate(point), active).to_array();
    let colors = gather(point.lanes(), active.bits(), |lane| {
        data.image(volume.ramp).look_up([values[lane], 0.5]).rgb()
    });
    light * Vector::at(&colors, 0)
}
