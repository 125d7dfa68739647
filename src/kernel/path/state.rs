//! A batch of paths, and its regrouping between bounces.

use bytemuck::Zeroable;

use crate::bvh::LEAF_SIZE;
use crate::kernel::cutout::Cutouts;
use crate::kernel::in_lanes;
use crate::kernel::launch::Frame;
use crate::kernel::ray::{Hits, OFF, Rays};
use crate::kernel::sampler::{self, Dice};
use crate::kernel::tile::Tile;
use crate::kernel::traverse::Geometry;
use crate::math::NONE;
use crate::simd::{BATCH, Column, Column3, Float, Lanes, Mask, Uint, Vector, set_bits};
use crate::world::World;
use crate::world::layout::{feature, object};

/// `rays.source` is the sample that each path belongs to.
#[derive(Zeroable)]
pub struct Paths {
    pub rays: Rays,
    pub hits: Hits,
    pub throughput: Column3,
    /// What it has gathered so far.
    pub radiance: Column3,
    /// With which its ray was scattered; 0 if no light could have been sampled that way.
    pub density: Column,
    /// The normal for which an emitter was picked where the ray starts.
    pub receiver: Column3,
    /// The material of the solid that the ray is in, or `NONE`.
    pub medium: Column<u32>,
    key: Column<u32>,
    reversed: Column<u32>,
}

/// Runs `$body` on each pair of columns of two [`Paths`].
macro_rules! each_column {
    ($to:ident, $from:ident => $body:expr) => {
        each_column!(@vectors $to, $from, $body, rays.origin, rays.direction, throughput, radiance, receiver);
        each_column!(@numbers $to, $from, $body, rays.reach, hits.u, hits.v, density);
        each_column!(@numbers $to, $from, $body, rays.source, hits.object, hits.slot, medium, key, reversed);
    };
    (@vectors $to:ident, $from:ident, $body:expr, $($($field:ident).+),*) => {
        $(for ($to, $from) in $to.$($field).+.0.iter_mut().zip(&$from.$($field).+.0) { $body })*
    };
    (@numbers $to:ident, $from:ident, $body:expr, $($($field:ident).+),*) => {
        $({ let ($to, $from) = (&mut $to.$($field).+, &$from.$($field).+); $body })*
    };
}

impl Paths {
    /// From the camera.
    #[inline(never)]
    pub fn start<L: Lanes>(&mut self, lanes: L, frame: &Frame, tile: Tile) {
        tile.aim(lanes, frame, &mut self.rays);
        in_lanes!(lanes, {
            for at in self.rays.packets::<L>() {
                let [x, y, sample] = tile.locate(lanes, at);
                let dice = Dice::new(sample, sampler::pixel_key(x, y, frame.seed));
                self.key.store(at, dice.key);
                self.reversed.store(at, dice.reversed);
                self.rays.source.store(at, Uint::lane_indices(lanes) + at as u32);
                self.throughput.store(at, Vector::splat(lanes, [1.0; 3]));
                self.radiance.store(at, Vector::splat(lanes, [0.0; 3]));
                self.density.store(at, Float::splat(lanes, 0.0));
                self.medium.store(at, Uint::splat(lanes, NONE));
            }
        });
    }

    #[inline(always)]
    pub fn dice<L: Lanes>(&self, lanes: L, at: usize) -> Dice<L> {
        Dice { key: self.key.load(lanes, at), reversed: self.reversed.load(lanes, at) }
    }

    /// The rays and hits, apart from the dice that cut-outs need, if the world has any or the rays are `culling`.
    /// Whitted has none.
    #[inline(always)]
    pub fn for_tracing<'a>(
        &'a mut self,
        world: &'a World,
        frame: &'a Frame,
        [depth, purpose]: [u32; 2],
        culling: bool,
    ) -> (&'a mut Rays, &'a mut Hits, Option<Cutouts<'a>>) {
        let cutouts = Cutouts {
            world,
            frame,
            keys: &self.key,
            reversed: &self.reversed,
            depth,
            purpose,
            is_exact: false,
        };
        let needed = culling || Cutouts::are_needed(world, frame);
        (&mut self.rays, &mut self.hits, needed.then_some(cutouts))
    }

    /// Adds `light`, which has been scattered `bounces` times, in the lanes of `mask`.
    #[inline(always)]
    pub fn gather_light<L: Lanes>(
        &mut self,
        at: usize,
        mask: Mask<L>,
        mut light: Vector<L>,
        bounces: u32,
        frame: &Frame,
    ) {
        if bounces >= 2 && frame.clamp.is_finite() {
            light = light * (light.x.like(frame.clamp) / light.max_component().max(frame.clamp));
        }
        // The comparison also keeps out NaN, which one degenerate triangle could spread over a pixel.
        let light = light.only(mask & light.mean().lt(1e30));
        self.radiance.store(at, self.radiance.load(light.lanes(), at) + light);
    }

    /// Hands the radiance of the lanes of `ended` to their samples.
    #[inline(always)]
    pub fn retire<L: Lanes>(&self, at: usize, ended: Mask<L>, colors: &mut Column3) {
        let exists = Uint::lane_indices(ended.lanes()).signed_lt((self.rays.count - at) as u32);
        for lane in set_bits((ended & exists).bits()) {
            colors.set(self.rays.source.get(at + lane) as usize, self.radiance.get(at + lane));
        }
    }

    /// Takes over the paths of `from` that hit something, in full packets and sorted by the lobes that they need.
    /// The others retire.
    #[inline(never)]
    pub fn regroup<L: Lanes>(&mut self, lanes: L, geometry: &Geometry, from: &Self, colors: &mut Column3) {
        in_lanes!(lanes, {
            let (mut classes, mut present) =
                (Column::<u32>::zeroed(), u32::from(!geometry.world.materials.mixed));
            for at in from.rays.packets::<L>() {
                let hit = from.hits.object.load(lanes, at).signed_lt(object::MISS);
                from.retire(at, !hit, colors);
                classes.store(at, hit.select_uint(0, NONE));
                for ray in set_bits(if geometry.world.materials.mixed { hit.bits() } else { 0 })
                    .map(|lane| at + lane)
                {
                    let class = class_of(geometry, from.hits.object.get(ray), from.hits.slot.get(ray));
                    classes.set(ray, class);
                    present |= 1 << class;
                }
            }
            let (to, mut count) = (self, 0);
            for class in set_bits(present) {
                for at in from.rays.packets::<L>() {
                    let mask = classes.load(lanes, at).eq(class as u32);
                    if mask.any() {
                        each_column!(to, from => to.append(count, from, at, mask));
                        count += mask.count();
                    }
                }
            }
            to.rays.count = count;
            if count < BATCH {
                to.hits.object.store(count, Uint::splat(lanes, object::MISS));
                to.rays.reach.store(count, Float::splat(lanes, OFF));
            }
        });
    }
}

#[inline(always)]
fn class_of(geometry: &Geometry, id: u32, slot: u32) -> u32 {
    let (index, slot) = (object::index(id), slot as usize);
    let material = match id {
        ..object::RECTANGLE => geometry.spheres[index].material,
        object::RECTANGLE..object::INSTANCE => geometry.rectangles[index].material,
        _ => match geometry.instances[index].material {
            NONE => geometry.blocks[slot / LEAF_SIZE].materials[slot % LEAF_SIZE],
            replacement => replacement,
        },
    };
    geometry.world.materials.records[material as usize].features & feature::CLASS
}
