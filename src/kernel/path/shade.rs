//! What happens to a batch of paths at their vertices: they gather emission, weigh their shadow rays, and scatter.

use super::connect::Connectors;
use super::samples::Samples;
use super::state::Paths;
use super::vertices::{Group, Vertices};
use crate::kernel::bsdf::{self, Bsdf};
use crate::kernel::launch::Launch;
use crate::kernel::lights::emitter;
use crate::kernel::lights::tree::Receiver;
use crate::kernel::paint::{Paint, Palette};
use crate::kernel::ray::{ENDLESS, OFF, Ray};
use crate::kernel::sampler::purpose;
use crate::kernel::{in_lanes, tally, warp};
use crate::math::NONE;
use crate::simd::{Float, Keys, Lanes, MAX_WIDTH, Mask, Vector, gather};
use crate::stats::Stage;
use crate::world::layout::feature;

/// A path whose throughput falls below this goes on only by chance, and is then raised to it.
pub const ROULETTE_LEVEL: f32 = 0.35;
/// The first depth at whose vertex a path may end by chance.
pub const ROULETTE_DEPTH: u32 = 1;

pub struct Shader<'a, L> {
    pub lanes: L,
    pub launch: &'a Launch<'a>,
    pub vertices: &'a Vertices,
    pub depth: u32,
}

impl<L: Lanes> Shader<'_, L> {
    /// Without `connectors` the paths end here. With `samples`, it records their albedos and normals.
    #[inline(never)]
    pub fn shade(
        &self,
        paths: &mut Paths,
        palette: &mut Palette,
        mut connectors: Option<&mut Connectors>,
        mut samples: Option<&mut Samples>,
    ) {
        let Self { lanes, launch, vertices, .. } = *self;
        in_lanes!(lanes, {
            let (world, mut room) = (launch.geometry.world, None);
            let goes_on = connectors.is_some() || samples.is_some();
            for group in vertices.packets() {
                if !goes_on && group.features & (feature::EMITS | feature::UNLIT) == 0 {
                    continue;
                }
                let (at, paint) = (group.at, vertices.painted(lanes, world, group, palette));
                tally::step(Stage::Materials, at, paint.active);
                let mut color = paint.vector(|values| values.color);
                if group.tinted {
                    color = color * vertices.tint.load(lanes, at);
                }
                if world.materials.features & feature::ABSORBS != 0 {
                    self.absorb(paths, &paint, at);
                }
                if group.features & (feature::EMITS | feature::UNLIT) != 0 {
                    self.add_emission(paths, &paint, at, &color);
                }
                let meeting = vertices.meeting(lanes, paths, at);
                let normal = bsdf::shading_normal(&paint, &meeting);
                if let Some(samples) = &mut samples {
                    samples.record_surface(&paths.rays.source, at, paint.active, [color, normal]);
                }
                if let Some(connectors) = &mut connectors {
                    let color = color.only(!paint.own_features.has(feature::UNLIT));
                    let bsdf = Bsdf::new(&paint, &meeting, [color, normal], launch.albedos, &mut room);
                    self.weigh_connections(paths, connectors, &bsdf, at);
                    self.scatter(paths, group, &paint, &bsdf, connectors.roulette.load(lanes, at));
                }
            }
        });
    }

    /// The share of light that gets `distance` through `medium`, which may be `NONE`.
    #[inline(always)]
    fn transmittance(&self, medium: &[u32; MAX_WIDTH], inside: Mask<L>, distance: Float<L>) -> Vector<L> {
        let records = &self.launch.geometry.world.materials.records;
        let [r, g, b] = Keys::new(self.lanes, medium, inside)
            .fetch(self.lanes, medium, |index| records[index as usize].absorption);
        let left = Vector::new((r * distance).decay(), (g * distance).decay(), (b * distance).decay());
        left.where_else(inside, Vector::grey(distance.like(1.0)))
    }

    /// Dims the paths whose rays ran through a solid.
    #[inline(never)]
    fn absorb(&self, paths: &mut Paths, paint: &Paint<L>, at: usize) {
        let lanes = self.lanes;
        in_lanes!(lanes, {
            // A ray that meets the back of a solid was in it, even if it never came in.
            let leaves =
                paint.own_features.has(feature::SOLID) & !self.vertices.side.load(lanes, at).is_negative();
            let medium =
                leaves.select_uint(self.vertices.material.load(lanes, at), paths.medium.load(lanes, at));
            let inside = paint.active & !medium.eq(NONE);
            if inside.any() {
                let left = self.transmittance(&medium.to_array(), inside, paths.rays.reach.load(lanes, at));
                paths.throughput.store(at, paths.throughput.load(lanes, at) * left);
            }
        });
    }

    #[inline(never)]
    fn add_emission(&self, paths: &mut Paths, paint: &Paint<L>, at: usize, color: &Vector<L>) {
        let Self { lanes, launch, vertices, depth } = *self;
        in_lanes!(lanes, {
            let (features, density) = (paint.own_features, paths.density.load(lanes, at));
            let shines = features.has(feature::EMITS)
                & (vertices.side.load(lanes, at).is_negative() | features.has(feature::DOUBLE_SIDED));
            let [sampled] = gather(
                lanes,
                (shines & density.gt(0.0)).bits(),
                #[inline(always)]
                |lane| {
                    let (ray, Paths { rays, hits, .. }) = (at + lane, &*paths);
                    let receiver =
                        Receiver { position: rays.origin.get(ray), normal: paths.receiver.get(ray) };
                    let (shape, hit) = (
                        [hits.object.get(ray), hits.slot.get(ray)],
                        [rays.reach.get(ray), vertices.side.get(ray)],
                    );
                    [emitter::density(lanes, launch.geometry.world, shape, receiver, hit)]
                },
            );
            let (emitted, unlit) = (
                paint.vector(|values| values.emission) * warp::power_heuristic(density, sampled),
                features.has(feature::UNLIT),
            );
            let light = color.where_else(unlit, emitted) * paths.throughput.load(lanes, at);
            paths.gather_light(at, shines | unlit, light, depth, &launch.frame);
        });
    }

    #[inline(always)]
    fn weigh_connections(&self, paths: &Paths, connectors: &mut Connectors, bsdf: &Bsdf<L>, at: usize) {
        let lanes = self.lanes;
        for connections in connectors.in_use() {
            let reach = connections.rays.reach.load(lanes, at);
            if !reach.ge(0.0).any() {
                continue;
            }
            tally::step(Stage::Lighting, at, reach.ge(0.0));
            let scattering = bsdf.evaluate(connections.rays.direction.load(lanes, at));
            let weight = warp::power_heuristic(connections.density.load(lanes, at), scattering.density);
            let mut light = connections.light.load(lanes, at)
                * (scattering.value * weight)
                * paths.throughput.load(lanes, at);
            if self.launch.geometry.world.materials.features & feature::ABSORBS != 0 {
                let in_solid = reach.ge(0.0) & reach.lt(ENDLESS) & !paths.medium.load(lanes, at).eq(NONE);
                let stays =
                    in_solid & !self.vertices.lit_from_behind(at, connections.rays.direction.load(lanes, at));
                if stays.any() {
                    light = light * self.transmittance(paths.medium.packet(at), stays, reach);
                }
            }
            connections.light.store(at, light);
            connections.rays.reach.store(at, light.mean().gt(0.0).select(reach, OFF));
        }
    }

    #[inline(always)]
    fn scatter(
        &self,
        paths: &mut Paths,
        group: &Group,
        paint: &Paint<L>,
        bsdf: &Bsdf<L>,
        roulette: Float<L>,
    ) {
        let (&Self { lanes, vertices, depth, .. }, at) = (self, group.at);
        let (dice, solid) = (paths.dice(lanes, at), paint.having(feature::SOLID));
        let choice = if solid.is_some() { dice.pair(depth, purpose::REFRACT)[0] } else { roulette };
        let (bounce, density) = bsdf.sample(dice.pair(depth, purpose::SCATTER), choice);
        if let Some(solid) = solid {
            let beyond = vertices
                .side
                .load(lanes, at)
                .is_negative()
                .select_uint(vertices.material.load(lanes, at), NONE);
            paths.medium.store_where(at, solid & bounce.crosses, beyond);
        }

        let throughput = paths.throughput.load(lanes, at) * bounce.weight;
        // What refraction takes from radiance on the way in, it gives back on the way out.
        let worth = throughput.max_component() * paths.medium.load(lanes, at).eq(NONE).select(1.0, 2.0);
        let chance =
            if depth < ROULETTE_DEPTH { worth.like(1.0) } else { (worth * ROULETTE_LEVEL.recip()).min(1.0) };
        let alive = paint.active & bounce.valid & worth.gt(0.0) & roulette.lt(chance);
        tally::step(Stage::Scattering, at, alive);
        let ray = Ray {
            origin: vertices.origin(group, bounce.direction, bounce.crosses),
            direction: bounce.direction,
        };
        paths.rays.store(at, ray, alive.select(ENDLESS, OFF));
        paths.throughput.store(at, throughput * chance.recip());
        paths.density.store(at, density);
        paths.receiver.store(at, vertices.receiver.load(lanes, at));
    }
}
