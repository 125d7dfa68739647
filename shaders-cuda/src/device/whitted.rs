//! Takes each thread's ray through the stages of Whitted's integrator, as a loop over a stack of hits.
//!
//! The model clamps the colour of every hit, so a hit has to wait for its children. There can be hundreds of bounces,
//! and the driver would reserve a stack that deep for every thread that the GPU can hold. So waiting hits go to
//! scratch memory, which the host sizes for the render.

use bytemuck::Zeroable;
use louver_kernel::data::Globals;
use louver_kernel::layout::lobe;
use louver_kernel::path::Paths;
use louver_kernel::ray::{ENDLESS, Hits, Ray, Rays};
use louver_kernel::simd::{Column3, Float, Mask, Thread, Vector};
use louver_kernel::tile::Tile;
use louver_kernel::whitted::{self, Lighting, Scattered, Scatterer, Shadows, Surfaces, Traced};

use super::path::{self, Indexed};
use super::sample::Sample;
use super::warp::{self, parked, parked_zeroed};
use super::{Context, traverse};
use crate::layout::{Band, WHITTED_PARTS_PER_BOUNCE};

/// The floats of all AOVs that are means.
const MEAN_FLOATS: usize = 17;

/// Only the colour, with no shadow catcher.
#[inline]
pub fn render(context: &mut Context) {
    let surfaces = parked_zeroed!(Surfaces);
    context.band.render(
        3,
        parked!([f32; 3]),
        #[inline]
        |tile, values| *values = radiance(context, surfaces, tile).lane(0),
    );
}

#[inline]
pub fn render_with_aovs(context: &mut Context) {
    let (band, surfaces) = (context.band, parked_zeroed!(Surfaces));
    let (mut next_event, mut textured) = (Zeroable::zeroed(), Zeroable::zeroed());
    band.render(
        band.channels,
        parked!([f32; MEAN_FLOATS]),
        #[inline]
        |tile, values| {
            let color = radiance(context, surfaces, tile);
            let mut path = Paths::zeroed();
            path.start(context.globals, tile);
            let sample = Sample { aovs: band.aovs, write: |channel, value| values[channel as usize] = value };
            let indexed = Indexed { next_event: &mut next_event, textured: &mut textured };
            path::advance(context, &mut path, indexed, sample, Some(color));
        },
    );
}

/// A hit that waits for the colour of a child.
struct Waiting {
    radiance: Vector<Thread>,
    /// Of the child that is being traced.
    share: Vector<Thread>,
    /// The refracted ray that is still to come, unless its weight is zero.
    next: Scattered<Thread>,
    next_weight: f32,
}

impl Waiting {
    #[inline]
    fn new(radiance: Vector<Thread>) -> Self {
        let zero = Vector::of([0.0; 3]);
        let next = Scattered { ray: Ray { origin: zero, direction: zero }, share: zero };
        Self { radiance, share: zero, next, next_weight: 0.0 }
    }

    /// A warp's parts are adjacent.
    #[inline]
    fn index(depth: u32, part: u32) -> u32 {
        (WHITTED_PARTS_PER_BOUNCE * depth + part) * warp::threads() + warp::global_thread()
    }

    #[inline]
    fn store(&self, band: &Band, depth: u32) {
        let put = |part, vector: Vector<Thread>, last| {
            let [x, y, z] = vector.lane(0);
            band.scratch.set(Self::index(depth, part), [x, y, z, last]);
        };
        let [red, green, blue] = self.next.share.lane(0);
        put(0, self.radiance, self.next_weight);
        put(1, self.share, red);
        if self.next_weight != 0.0 {
            put(2, self.next.ray.origin, green);
            put(3, self.next.ray.direction, blue);
        }
    }

    #[inline]
    fn load(band: &Band, depth: u32) -> Self {
        let get = |part| {
            let [x, y, z, last] = band.scratch.get(Self::index(depth, part));
            (Vector::of([x, y, z]), last)
        };
        let ((radiance, next_weight), (share, red)) = (get(0), get(1));
        let mut waiting = Self { share, next_weight, ..Self::new(radiance) };
        if next_weight != 0.0 {
            let ((origin, green), (direction, blue)) = (get(2), get(3));
            waiting.next =
                Scattered { ray: Ray { origin, direction }, share: Vector::of([red, green, blue]) };
        }
        waiting
    }
}

/// Traces the ray, and returns the light that its surface gives by itself, or what it sees if it misses.
#[inline]
fn direct_light(
    context: &mut Context,
    surfaces: &mut Surfaces,
    rays: &mut Rays,
    background: [f32; 3],
) -> Vector<Thread> {
    let globals @ Globals { lanes, data, .. } = context.globals;
    let (mut hits, mut radiance) = (Hits::zeroed(), Column3::zeroed());
    traverse::record(traverse::nearest(context, rays, None), rays, &mut hits);
    surfaces.find(
        lanes,
        &Traced { data, lens: &globals.params.lens, rays, hits: &hits, background },
        &mut radiance,
    );
    if let Some(patch) = surfaces.patches().next() {
        for index in 0..data.phong_lights.len() {
            let (lighting, mut shadows) = (Lighting::new(&globals, index, rays, surfaces), Shadows::zeroed());
            if shadows.select(lanes, &lighting) == 0 {
                continue;
            }
            if lighting.casts_shadows() {
                context.counts.shadow += 1;
                shadows.make_rays(lanes, &lighting, patch);
                if traverse::is_blocked(context, &shadows.rays, None) {
                    continue;
                }
            }
            shadows.add_light(lanes, &lighting, &mut radiance);
        }
    }
    radiance.load(lanes, 0)
}

/// Of the camera ray of `tile`.
#[inline]
fn radiance(context: &mut Context, surfaces: &mut Surfaces, tile: Tile) -> Vector<Thread> {
    let Globals { lanes, data, params } = context.globals;
    let (mut rays, mut weight, mut depth) = (Rays::zeroed(), 1.0, 0);
    tile.generate_rays(lanes, params, &mut rays);
    loop {
        let background = Vector::of(params.background)
            .where_else(Mask::splat(lanes, depth == 0), Vector::of(data.phong_environment));
        let mut current = Waiting::new(direct_light(context, surfaces, &mut rays, background.lane(0)));
        let mut is_hit = surfaces.patches().len() > 0;
        let (parent_weight, mut ray) = (Float::splat(lanes, weight), current.next.ray);
        weight = 0.0;
        if let Some(&patch) = surfaces.patches().next().filter(|_| depth < params.bounces) {
            let scatterer = Scatterer::new(lanes, data.phong_materials, &rays, surfaces, patch);
            if patch.lobes & lobe::GLASS != 0 {
                current.next = scatterer.refracted(0);
                current.next_weight = current.next.weight(parent_weight).lane(0);
            }
            if patch.lobes & lobe::MIRROR != 0 {
                let mirror = scatterer.mirror(0);
                (ray, current.share, weight) =
                    (mirror.ray, mirror.share, mirror.weight(parent_weight).lane(0));
            }
        }

        // Hand colours back until a hit has a child left.
        while weight == 0.0 && current.next_weight == 0.0 {
            let color = whitted::clamp(current.radiance, Mask::splat(lanes, is_hit));
            if depth == 0 {
                return color;
            }
            depth -= 1;
            current = Waiting::load(context.band, depth);
            current.radiance = current.share.mul_add(color, current.radiance);
            is_hit = true;
        }
        if weight == 0.0 {
            (ray, current.share) = (current.next.ray, current.next.share);
            weight = core::mem::take(&mut current.next_weight);
        }
        current.store(context.band, depth);
        rays.store(0, ray, Float::splat(lanes, ENDLESS));
        context.counts.bounce += 1;
        depth += 1;
    }
}
