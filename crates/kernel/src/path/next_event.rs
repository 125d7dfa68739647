//! Next-event estimation. Each vertex gets a shadow ray to an emitter, one to a sun and one to the environment.
//!
//! Choosing among the three would need to know which is blocked, as a sun is indoors.

use bytemuck::Zeroable;

use super::{Packet, Paths, Vertices};
use crate::counting::{self, Stage};
use crate::data::{Globals, KernelData};
use crate::in_lanes;
use crate::layout::feature;
use crate::lights::{LightSample, LightSampleContext, emitter, environment, sun, tree};
use crate::math::ROUNDING_BOUND;
use crate::ray::{ENDLESS, OFF, Ray, Rays};
use crate::sampler::Dimension;
use crate::simd::{Column, Column3, Float, Lanes, Mask, Vector, set_bits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ShadowKind {
    Emitter,
    Sun,
    Environment,
    /// The ray that the shadow catcher scatters.
    Scattered,
}

impl ShadowKind {
    pub const COUNT: usize = 4;
}

/// A shadow ray for each path.
#[derive(Zeroable)]
pub struct ShadowRays {
    pub rays: Rays,
    /// At first the radiance over the pdf; after shading, what it adds to the path.
    pub(super) light: Column3,
    pub(super) pdf: Column,
}

#[derive(Zeroable)]
pub struct NextEvent {
    /// By kind.
    all: [ShadowRays; ShadowKind::COUNT],
    /// A bit for each kind that has a ray on. The others mean nothing.
    pending: u32,
    /// Drawn with the choice of emitter: whether each path goes on.
    pub(super) u_roulette: Column,
}

impl NextEvent {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.pending = 0;
    }

    /// The kinds that have rays on, as indices for [`Self::rays`]. A warp needs as many rounds of traversal as its
    /// busiest thread has of these.
    #[inline(always)]
    pub fn pending(&self) -> impl Iterator<Item = usize> + use<> {
        set_bits(self.pending)
    }

    #[inline(always)]
    pub fn rays(&mut self, kind: usize) -> &mut ShadowRays {
        &mut self.all[kind % ShadowKind::COUNT]
    }

    /// Keeps only the kinds whose bits are set.
    #[inline(always)]
    pub(super) fn retain(&mut self, kinds: u32) {
        self.pending &= kinds;
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn sample_lights<L: Lanes>(&mut self, globals: Globals<L>, paths: &Paths, vertices: &Vertices) {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            let has_emitters = data.light_node_count() > 0;
            let has_suns = !data.suns.is_empty();
            let has_environment = data.environment.cells[0] > 0;
            self.clear();
            for packet in vertices.packets() {
                let (at, active) = (packet.at(), packet.scatters(lanes));
                if !active.any() {
                    continue;
                }
                let sampler = paths.samplers.load(lanes, at);
                let [u_emitter, u_roulette] = sampler.get_2d(Dimension::LightChoice);
                self.u_roulette.store(at, u_roulette);
                if !(has_emitters || has_suns || has_environment) {
                    continue;
                }
                counting::step(Stage::ShadowRays, at, active);
                let u = sampler.get_2d(Dimension::Light);
                let from = Origin { paths, vertices, packet };
                if has_emitters && let Some((sample, end)) = sample_emitter(data, &from, u, u_emitter) {
                    self.store(ShadowKind::Emitter, &from, &sample, Some(end));
                }
                if has_suns {
                    self.store(ShadowKind::Sun, &from, &sun::sample(data.suns, u), None);
                }
                if has_environment {
                    self.store(ShadowKind::Environment, &from, &environment::sample(data, u, active), None);
                }
            }
        });
    }

    /// Without an `end`, the light is infinitely far away.
    #[inline(always)]
    pub(super) fn store<L: Lanes>(
        &mut self,
        kind: ShadowKind,
        from: &Origin,
        sample: &LightSample<L>,
        end: Option<Vector<L>>,
    ) {
        let Origin { paths, vertices, packet } = *from;
        let (lanes, at) = (sample.pdf.lanes(), packet.at());
        let wanted = packet.scatters(lanes) & sample.weight.mean().gt(0.0);
        if !wanted.any() {
            return;
        }
        let shadows = &mut self.all[kind as usize];
        if self.pending & 1 << kind as u32 == 0 {
            self.pending |= 1 << kind as u32;
            shadows.rays.set_len(paths.rays.len());
            for at in paths.rays.packets::<L>() {
                shadows.rays.t_max.store(at, Float::splat(lanes, OFF));
            }
        }
        let has_glass = packet.features & feature::GLASS != 0;
        let transmits =
            if has_glass { vertices.lit_from_behind(at, sample.wi) } else { Mask::splat(lanes, false) };
        let mut ray =
            Ray { origin: vertices.spawn_origin(packet, sample.wi, transmits), direction: sample.wi };
        let mut t_max = Float::splat(lanes, ENDLESS);
        if let Some(end) = end {
            let span = end - ray.origin;
            let squared = span.dot(span).max(1e-30);
            ray.direction = span * squared.recip_sqrt();
            t_max = squared.sqrt() * (1.0 - 4.0 * ROUNDING_BOUND);
        }
        // Nothing is nearer than zero, so such a ray is neither blocked nor absorbed.
        shadows.rays.store(at, ray, wanted.select(t_max.only(sample.casts_shadows), OFF));
        shadows.light.store(at, sample.weight);
        shadows.pdf.store(at, sample.pdf);
    }
}

/// Where a packet of shadow rays starts.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub paths: &'a Paths,
    pub vertices: &'a Vertices,
    pub packet: &'a Packet,
}

#[inline(always)]
fn sample_emitter<L: Lanes>(
    data: &KernelData,
    from: &Origin,
    [u, v]: [Float<L>; 2],
    u_emitter: Float<L>,
) -> Option<(LightSample<L>, Vector<L>)> {
    let Origin { vertices, packet, .. } = *from;
    let (lanes, at) = (u.lanes(), packet.at());
    let context = vertices.context(lanes, at);
    // Among a few emitters, one number can pick both the emitter and the point, and stay stratified.
    let is_shallow = data.light_node_count() == 1;
    let light = tree::sample(
        data,
        &context,
        #[inline(always)]
        |lane| LightSampleContext {
            position: vertices.position.get(at + lane),
            normal: vertices.context_normal.get(at + lane),
        },
        if is_shallow { u } else { u_emitter },
        packet.scatters(lanes),
    );
    if !light.found.any() {
        return None;
    }
    Some(emitter::sample(data, &light, context.position, [if is_shallow { light.u } else { u }, v]))
}
