//! Whitted's integrator (1980), a batch at a time.
//!
//! Each generation of rays goes through the same short loops: trace, find the surfaces, add each light.
//! Its mirror rays, and then its refracted ones, are packed into full packets for the next generation.

use bytemuck::Zeroable;

use super::camera::Lens;
use super::lighting::Shadows;
use super::ray::{ENDLESS, Hits, OFF, Rays};
use super::scatter::{self, Scattered};
use super::surface::Surfaces;
use super::traverse::{self, Geometry};
use super::{in_lanes, tally};
use crate::simd::{BATCH, Column, Column3, Float, Lanes, Vector};
use crate::stats::{RayCounts, RayKind, Stage};
use crate::world::layout::{Light, light, lobe};

/// A ray that can change its pixel by no more than this is not traced. It bounds the tree of rays in glass,
/// which otherwise doubles with every bounce.
pub const LEAST_WEIGHT: f32 = 1.0 / (1 << 14) as f32;

/// The rays of one depth.
#[derive(Zeroable)]
pub struct Generation {
    pub rays: Rays,
    /// The share of each ray's colour that reaches the pixel.
    weight: Column,
    pub radiance: Column3,
    surfaces: Surfaces,
    /// Of each ray's child, while that is being traced; zero if it has none.
    child_share: Column3,
}

/// What a generation needs only before the next one starts.
#[derive(Zeroable)]
pub struct Shared {
    hits: Hits,
    shadows: Shadows,
}

pub struct Whitted<'a, L> {
    pub lanes: L,
    pub geometry: &'a Geometry<'a>,
    pub lens: &'a Lens,
    pub shared: &'a mut Shared,
    pub counts: RayCounts,
}

impl<L: Lanes> Whitted<'_, L> {
    /// Sets the radiance of `current`, whose misses see `sky`. Each of `deeper` allows one more bounce.
    pub fn shade(
        &mut self,
        current: &mut Generation,
        deeper: &mut [Generation],
        depth: usize,
        sky: [f32; 3],
    ) {
        let (lanes, geometry) = (self.lanes, self.geometry);
        let appearance = &geometry.world.appearance;
        tally::follow::<L>(&current.rays);
        traverse::nearest(lanes, geometry, &mut current.rays, &mut self.shared.hits);
        current.surfaces.find(lanes, geometry, &current.rays, &self.shared.hits, sky, &mut current.radiance);
        if current.surfaces.packets().is_empty() {
            return;
        }
        for light in &appearance.lights {
            self.add_light(current, light, depth);
        }
        if let Some((child, deeper)) = deeper.split_first_mut() {
            let lobes = current.surfaces.packets().iter().fold(0, |lobes, packet| lobes | packet.lobes);
            if lobes & lobe::MIRROR != 0 {
                current.spawn::<L, { lobe::MIRROR }>(lanes, geometry, child);
                self.add_children(current, child, deeper, depth + 1, lobe::MIRROR);
            }
            if lobes & lobe::GLASS != 0 {
                current.spawn::<L, { lobe::GLASS }>(lanes, geometry, child);
                self.add_children(current, child, deeper, depth + 1, lobe::GLASS);
            }
        }
        current.clamp(lanes);
    }

    fn add_light(&mut self, current: &mut Generation, light: &Light, depth: usize) {
        let on_camera = light.flags & light::ON_CAMERA != 0;
        let light = &Light {
            vector: if on_camera { self.lens.direction_in_world(light.vector) } else { light.vector },
            ..*light
        };
        let (materials, Shared { hits, shadows }) =
            (&self.geometry.world.appearance.materials, &mut *self.shared);
        let count = shadows.aim(self.lanes, materials, &current.rays, &current.surfaces, light);
        tally::follow::<L>(&shadows.rays);
        if light.flags & light::SHADOWS != 0 {
            traverse::switch_off_blocked(self.lanes, self.geometry, &mut shadows.rays, hits);
            self.counts.shadow += count as u64;
            tally::rays::<L>(RayKind::Shadow, depth, count);
        }
        shadows.add_light(self.lanes, materials, &current.surfaces, light, &mut current.radiance);
    }

    fn add_children(
        &mut self,
        current: &mut Generation,
        child: &mut Generation,
        deeper: &mut [Generation],
        depth: usize,
        lobe: u32,
    ) {
        if child.rays.count > 0 {
            self.counts.bounce += child.rays.count as u64;
            let kind = if lobe == lobe::MIRROR { RayKind::Mirror } else { RayKind::Refracted };
            tally::rays::<L>(kind, depth, child.rays.count);
            self.shade(child, deeper, depth, self.geometry.world.appearance.environment);
            current.collect(self.lanes, child, lobe);
        }
    }
}

impl Generation {
    /// For camera rays.
    pub fn start<L: Lanes>(&mut self, lanes: L) {
        in_lanes!(lanes, {
            for at in self.rays.packets::<L>() {
                self.weight.store(at, Float::splat(lanes, 1.0));
            }
        });
    }

    /// Packs the rays of one lobe into `child`.
    #[inline(never)]
    fn spawn<L: Lanes, const LOBE: u32>(&mut self, lanes: L, geometry: &Geometry, child: &mut Self) {
        in_lanes!(lanes, {
            let materials = &geometry.world.appearance.materials[..];
            tally::follow::<L>(&self.rays);
            let mut to = 0;
            for packet in self.surfaces.packets() {
                if packet.lobes & LOBE == 0 {
                    continue;
                }
                let Scattered { mut ray, share } = match LOBE {
                    lobe::MIRROR => scatter::mirror(lanes, materials, &self.surfaces, &self.rays, packet),
                    _ => scatter::refracted(lanes, materials, &self.surfaces, &self.rays, packet),
                };
                let mut weight = self.weight.load(lanes, packet.at) * share.max_component();
                let wanted = self.surfaces.hit(lanes, packet) & weight.gt(LEAST_WEIGHT);
                self.child_share.store(packet.at, share.where_else(wanted, Vector::splat(lanes, [0.0; 3])));
                if !wanted.all() {
                    (ray.origin, ray.direction) =
                        (ray.origin.compress(wanted), ray.direction.compress(wanted));
                    weight = weight.compress(wanted);
                }
                child.rays.store(to, ray, Float::splat(lanes, ENDLESS));
                child.weight.store(to, weight);
                tally::step(Stage::Scattering, packet.at, wanted);
                if L::COUNTING {
                    let sources = self.rays.source.load(lanes, packet.at);
                    child.rays.source.store(to, sources.as_float().compress(wanted).to_bits());
                }
                to += wanted.count();
            }
            child.rays.count = to;
            if to < BATCH {
                child.rays.reach.store(to, Float::splat(lanes, OFF));
            }
        });
    }

    /// Adds the radiance of `child`, which was spawned for `lobe`.
    #[inline(never)]
    fn collect<L: Lanes>(&mut self, lanes: L, child: &Self, lobe: u32) {
        in_lanes!(lanes, {
            let mut from = 0;
            for packet in self.surfaces.packets() {
                if packet.lobes & lobe == 0 {
                    continue;
                }
                let share = self.child_share.load(lanes, packet.at);
                let spawned = share.max_component().gt(0.0);
                let mut arriving = child.radiance.load(lanes, from);
                if !spawned.all() {
                    arriving = arriving.expand(spawned);
                }
                self.radiance.store(packet.at, share.mul_add(arriving, self.radiance.load(lanes, packet.at)));
                from += spawned.count();
            }
        });
    }

    /// The model clamps the colour of every hit, but not of the sky.
    #[inline(never)]
    fn clamp<L: Lanes>(&mut self, lanes: L) {
        in_lanes!(lanes, {
            for packet in self.surfaces.packets() {
                let ceiling = self.surfaces.hit(lanes, packet).select(1.0, f32::INFINITY);
                self.radiance.store(packet.at, self.radiance.load(lanes, packet.at).min(ceiling));
            }
        });
    }
}
