//! Takes a batch of rays through the stages of Whitted's integrator.
//!
//! Each generation of rays goes through the same short loops: trace, find the surfaces, add each light.
//! Its mirror rays, and then its refracted ones, are packed into full packets for the next generation.

use bytemuck::Zeroable;
use louver_kernel::data::Globals;
use louver_kernel::in_lanes;
use louver_kernel::layout::lobe;
use louver_kernel::ray::{ENDLESS, Hits, OFF, Rays};
use louver_kernel::simd::{BATCH, Column, Column3, Float, Lanes};
use louver_kernel::whitted::{self, Lighting, Scattered, Scatterer, Shadows, Surfaces, Traced};

use super::tally;
use super::traverse::{self, Candidates, Choice, Extent, Geometry, Stream};
use crate::stats::{RayCounts, RayKind, Stage};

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
    /// Only if the world has BVHs.
    stream: Option<Box<Stream>>,
    /// For the first few depths: for their rays, then for those to the first few lights.
    choices: [[Choice; 4]; 4],
}

impl Shared {
    pub fn new(walks_bvhs: bool) -> Box<Self> {
        let mut shared: Box<Self> = bytemuck::zeroed_box();
        shared.stream = walks_bvhs.then(bytemuck::zeroed_box);
        shared
    }

    /// So that the work on a band does not depend on which thread takes it.
    pub fn start_band(&mut self) {
        self.choices = Zeroable::zeroed();
        self.stream.iter_mut().for_each(|stream| stream.forget_blockers());
    }
}

/// The last entry serves all later indices.
fn entry<T, const N: usize>(entries: &mut [T; N], index: usize) -> &mut T {
    &mut entries[index.min(N - 1)]
}

pub struct Whitted<'a, L> {
    pub globals: Globals<'a, L>,
    pub geometry: &'a Geometry<'a>,
    pub shared: &'a mut Shared,
    pub counts: RayCounts,
}

impl<L: Lanes> Whitted<'_, L> {
    /// Sets the radiance of `current`, whose misses see `background`. Each of `deeper` allows one more bounce.
    pub fn shade(
        &mut self,
        current: &mut Generation,
        deeper: &mut [Generation],
        depth: usize,
        background: [f32; 3],
    ) {
        let (lanes, geometry) = (self.globals.lanes, self.geometry);
        tally::follow::<L>(&current.rays);
        let Shared { hits, stream, choices, .. } = &mut *self.shared;
        traverse::trace_unaccelerated::<L, false>(lanes, geometry, &mut current.rays, hits);
        if let Some(stream) = stream {
            entry(choices, depth)[0].trace_bvhs::<L, false>(lanes, stream, geometry, &mut current.rays, hits);
        }
        let traced = Traced {
            data: &geometry.data,
            lens: &self.globals.params.lens,
            rays: &current.rays,
            hits: &self.shared.hits,
            background,
        };
        current.surfaces.find(lanes, &traced, &mut current.radiance);
        if current.surfaces.patches().len() == 0 {
            return;
        }
        self.add_lights(current, depth);
        if let Some((child, deeper)) = deeper.split_first_mut() {
            let lobes = current.surfaces.patches().fold(0, |lobes, patch| lobes | patch.lobes);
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
            (self.globals.lanes, self.geometry, current);
        in_lanes!(lanes, {
            let Shared { hits, shadows, stream, choices } = &mut *self.shared;
            let mut unaccelerated = Candidates::all(geometry);
            if surfaces.patches().len() == 1
                && let Some(patch) = surfaces.patches().next()
            {
                unaccelerated = unaccelerated.leaving(patch.object);
            }
            let extent = if unaccelerated.any() { Extent::of(lanes, surfaces) } else { Extent::default() };
            for index in 0..geometry.data.phong_lights.len() {
                let lighting = Lighting::new(&self.globals, index, rays, surfaces);
                let casts_shadows = lighting.casts_shadows();
                // First, so that its long chain of roots and divisions overlaps the selection.
                let unaccelerated = if casts_shadows && unaccelerated.any() {
                    unaccelerated.between::<L>(geometry, &extent, &lighting.light)
                } else {
                    Candidates::default()
                };
                let count = shadows.select(lanes, &lighting);
                if count == 0 {
                    continue;
                }
                if casts_shadows {
                    if unaccelerated.any() || stream.is_some() {
                        trace_unaccelerated_shadows(lanes, shadows, &lighting, geometry, unaccelerated, hits);
                    }
                    if let Some(stream) = stream {
                        let choice = entry(entry(choices, depth), 1 + index as usize);
                        choice.trace_bvhs::<L, true>(lanes, stream, geometry, &mut shadows.rays, hits);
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
        if !child.rays.is_empty() {
            self.counts.bounce += child.rays.len() as u64;
            let kind = if lobe == lobe::MIRROR { RayKind::Mirror } else { RayKind::Refracted };
            tally::rays::<L>(kind, depth, child.rays.len());
            self.shade(child, deeper, depth, self.geometry.data.phong_environment);
            current.collect(self.globals.lanes, child, lobe);
        }
    }
}

/// Makes the rays, ready for the BVHs, and switches off those that hit any of `shapes`. `hits` is only scratch space.
#[inline(never)]
pub fn trace_unaccelerated_shadows<L: Lanes>(
    lanes: L,
    shadows: &mut Shadows,
    lighting: &Lighting,
    geometry: &Geometry,
    shapes: Candidates,
    hits: &mut Hits,
) {
    in_lanes!(lanes, {
        let (lighting, has_bvhs, mut end) = (*lighting, geometry.has_bvhs(), 0);
        for patch in lighting.surfaces.patches() {
            if has_bvhs {
                for missed in (end..patch.span.start()).step_by(L::WIDTH) {
                    shadows.rays.t_max.store(missed, Float::splat(lanes, OFF));
                }
                end = patch.span.end();
            }
            let shapes = shapes.leaving(patch.object);
            if has_bvhs || shapes.any() {
                shadows.make_rays(lanes, &lighting, patch);
                shapes.trace::<L, true>(lanes, geometry, patch.span, &mut shadows.rays, hits);
            }
        }
        shadows.rays.set_len(end);
    });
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
            let materials = geometry.data.phong_materials;
            tally::follow::<L>(&self.rays);
            let mut to = 0;
            for patch in self.surfaces.patches().filter(|patch| patch.lobes & LOBE != 0) {
                let (scatterer, hit) =
                    (Scatterer::new(lanes, materials, &self.rays, &self.surfaces, *patch), patch.hit(lanes));
                for at in patch.span.packets::<L>() {
                    let scattered @ Scattered { mut ray, share } =
                        if LOBE == lobe::MIRROR { scatterer.mirror(at) } else { scatterer.refracted(at) };
                    let mut weight = scattered.weight(self.weight.load(lanes, at));
                    let wanted = hit & weight.gt(0.0);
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
            child.rays.set_len(to);
            if to < BATCH {
                child.rays.t_max.store(to, Float::splat(lanes, OFF));
            }
        });
    }

    /// Adds the radiance of `child`, which was spawned for `lobe`.
    #[inline(never)]
    fn collect<L: Lanes>(&mut self, lanes: L, child: &Self, lobe: u32) {
        in_lanes!(lanes, {
            let mut from = 0;
            for patch in self.surfaces.patches().filter(|patch| patch.lobes & lobe != 0) {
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

    #[inline(never)]
    fn clamp<L: Lanes>(&mut self, lanes: L) {
        in_lanes!(lanes, {
            for patch in self.surfaces.patches() {
                let hit = patch.hit(lanes);
                for at in patch.span.packets::<L>() {
                    self.radiance.store(at, whitted::clamp(self.radiance.load(lanes, at), hit));
                }
            }
        });
    }
}
