//! Whitted's integrator (1980), a batch at a time.
//!
//! Each generation of rays goes through the same short loops: trace, find the surfaces, add each light.
//! Its mirror rays, and then its refracted ones, are packed into full packets for the next generation.

use bytemuck::Zeroable;

use super::camera::Lens;
use super::lighting::{Lighting, Shadows};
use super::ray::{ENDLESS, Hits, OFF, Rays};
use super::scatter::{Scattered, Scatterer};
use super::surface::{Surfaces, Traced};
use super::traverse::{self, Candidates, Choice, Extent, Geometry, Stream};
use super::{in_lanes, tally};
use crate::simd::{BATCH, Column, Column3, Float, Lanes};
use crate::stats::{RayCounts, RayKind, Stage};
use crate::world::layout::{light, lobe};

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
    /// Only if the world has trees.
    stream: Option<Box<Stream>>,
    /// For the first few depths: for their rays, then for those to the first few lights.
    choices: [[Choice; 4]; 4],
}

impl Shared {
    pub fn new(walks_trees: bool) -> Box<Self> {
        let mut shared: Box<Self> = bytemuck::zeroed_box();
        shared.stream = walks_trees.then(bytemuck::zeroed_box);
        shared
    }

    /// So that the work on a band does not depend on which thread takes it.
    pub fn start_band(&mut self) {
        self.choices = Zeroable::zeroed();
    }
}

/// The last entry serves all later indices.
fn entry<T, const N: usize>(entries: &mut [T; N], index: usize) -> &mut T {
    &mut entries[index.min(N - 1)]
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
        tally::follow::<L>(&current.rays);
        let Shared { hits, stream, choices, .. } = &mut *self.shared;
        traverse::trace_loose::<L, false>(lanes, geometry, &mut current.rays, hits);
        if let Some(stream) = stream {
            entry(choices, depth)[0].trace_trees::<L, false>(
                lanes,
                stream,
                geometry,
                &mut current.rays,
                hits,
            );
        }
        let traced = Traced { geometry, rays: &current.rays, hits: &self.shared.hits, sky };
        current.surfaces.find(lanes, &traced, &mut current.radiance);
        if current.surfaces.patches().is_empty() {
            return;
        }
        self.add_lights(current, depth);
        if let Some((child, deeper)) = deeper.split_first_mut() {
            let lobes = current.surfaces.patches().iter().fold(0, |lobes, patch| lobes | patch.lobes);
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

    #[inline(never)]
    fn add_lights(&mut self, current: &mut Generation, depth: usize) {
        let (lanes, geometry, Generation { rays, surfaces, radiance, .. }) =
            (self.lanes, self.geometry, current);
        in_lanes!(lanes, {
            let (appearance, Shared { hits, shadows, stream, choices }) =
                (&geometry.world.appearance, &mut *self.shared);
            let mut loose = Candidates::all(geometry);
            if let [patch] = surfaces.patches() {
                loose = loose.leaving(patch.object);
            }
            let extent = if loose.any() { surfaces.extent(lanes) } else { Extent::default() };
            for (index, mut light) in appearance.lights.iter().copied().enumerate() {
                if light.flags & light::ON_CAMERA != 0 {
                    light.vector = self.lens.direction_in_world(light.vector);
                }
                let lighting = Lighting { materials: &appearance.materials, rays, surfaces, light };
                let casts_shadows = light.flags & light::SHADOWS != 0;
                // First, so that its long chain of roots and divisions overlaps the aiming.
                let loose = if casts_shadows && loose.any() {
                    loose.between::<L>(geometry, &extent, &light)
                } else {
                    Candidates::default()
                };
                let count = shadows.aim(lanes, &lighting);
                if count == 0 {
                    continue;
                }
                if casts_shadows {
                    if loose.any() || stream.is_some() {
                        shadows.trace_loose(lanes, &lighting, geometry, loose, hits);
                    }
                    if let Some(stream) = stream {
                        let choice = entry(entry(choices, depth), 1 + index);
                        choice.trace_trees::<L, true>(lanes, stream, geometry, &mut shadows.rays, hits);
                    }
                    self.counts.shadow += count as u64;
                    tally::rays::<L>(RayKind::Shadow, depth, count);
                }
                shadows.add_light(lanes, &lighting, radiance);
            }
        });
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
            for patch in self.surfaces.patches().iter().filter(|patch| patch.lobes & LOBE != 0) {
                let (scatterer, hit) =
                    (Scatterer::new(lanes, materials, &self.rays, &self.surfaces, *patch), patch.hit(lanes));
                for at in patch.span.packets::<L>() {
                    let Scattered { mut ray, share } =
                        if LOBE == lobe::MIRROR { scatterer.mirror(at) } else { scatterer.refracted(at) };
                    let mut weight = self.weight.load(lanes, at) * share.max_component();
                    let wanted = hit & weight.gt(LEAST_WEIGHT);
                    self.child_share.store(at, share.only(wanted));
                    if !wanted.all() {
                        (ray.origin, ray.direction) =
                            (ray.origin.compress(wanted), ray.direction.compress(wanted));
                        weight = weight.compress(wanted);
                    }
                    child.rays.store(to, ray, Float::splat(lanes, ENDLESS));
                    child.weight.store(to, weight);
                    tally::step(Stage::Scattering, at, wanted);
                    if L::COUNTING {
                        let sources = self.rays.source.load(lanes, at);
                        child.rays.source.store(to, sources.as_float().compress(wanted).to_bits());
                    }
                    to += wanted.count();
                }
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
            for patch in self.surfaces.patches().iter().filter(|patch| patch.lobes & lobe != 0) {
                for at in patch.span.packets::<L>() {
                    let share = self.child_share.load(lanes, at);
                    let spawned = share.max_component().gt(0.0);
                    let mut arriving = child.radiance.load(lanes, from);
                    if !spawned.all() {
                        arriving = arriving.expand(spawned);
                    }
                    self.radiance.store(at, share.mul_add(arriving, self.radiance.load(lanes, at)));
                    from += spawned.count();
                }
            }
        });
    }

    /// The model clamps the colour of every hit, but not of the sky.
    #[inline(never)]
    fn clamp<L: Lanes>(&mut self, lanes: L) {
        in_lanes!(lanes, {
            for patch in self.surfaces.patches() {
                let ceiling = patch.hit(lanes).select(1.0, f32::INFINITY);
                for at in patch.span.packets::<L>() {
                    self.radiance.store(at, self.radiance.load(lanes, at).min(ceiling));
                }
            }
        });
    }
}
