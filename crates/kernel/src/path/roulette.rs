//! Russian roulette, for scattered rays and shadow rays.
//!
//! Once light has been learned, a ray goes on by what it is expected to add to its pixel (Vorba and Křivánek 2016).
//! Until then it goes by its throughput alone.

use super::{Packet, Paths, Shader, ShadowKind};
use crate::data::Globals;
use crate::in_lanes;
use crate::layout::{Record, RouletteCell};
use crate::math::NONE;
use crate::simd::{Float, Keys, Lanes, Vector};

/// A path whose throughput falls below this goes on only by chance, and is then raised to it.
const THROUGHPUT_LEVEL: f32 = 0.35;
/// The first depth at whose vertex that may happen.
const FIRST_DEPTH: u32 = 1;
/// A ray is sure to be traced if it is expected to add 1 over this share of its pixel. Shadow rays are cheaper.
const SCATTERED_GAIN: f32 = 3.5;
const SHADOW_GAIN: f32 = 7.0;
/// This bounds the harm where training has missed some light.
const LEAST_SURVIVAL: f32 = 0.1;

/// What a packet of paths may expect at its vertices, over the least that is sure to be traced.
pub(super) struct Prospect<L: Lanes> {
    /// Of a scattered ray, for each unit of throughput.
    scattered: Float<L>,
    /// Of a shadow ray, for each unit of light that it would add; by kind.
    shadows: Vector<L>,
}

impl<L: Lanes> Shader<'_, L> {
    /// At their first vertices, it also gives the paths their importance.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub(super) fn prospect(&self, paths: &mut Paths, packet: &Packet, color: &Vector<L>) -> Prospect<L> {
        let Self { globals: Globals { lanes, data, params }, vertices } = *self;
        in_lanes!(lanes, {
            let (at, cells) = (packet.at(), vertices.cell.packet(packet.at()));
            let keys = Keys::new(lanes, cells, packet.active(lanes));
            let cell = RouletteCell::load(lanes, keys, cells, data.roulette_cells, |cell| cell);
            let depth = paths.depth(lanes, at);
            let is_first = depth.eq(0);
            let pixel = color.mean() * cell.radiance;
            let own = pixel.mul_add(pixel, params.dark * params.dark).recip_sqrt();
            let importance = is_first.select(own, paths.importance.load(lanes, at));
            paths.importance.store(at, importance);
            let mut worth = cell.worths[3];
            for left in 1..4 {
                worth = (depth + left).eq(params.bounces).select(cell.worths[left as usize - 1], worth);
            }
            // A patch of light too small for training to find would show as noise where the camera sees it.
            let visibilities = Vector::grey(worth.like(1.0)).where_else(is_first, cell.visibilities);
            Prospect {
                scattered: worth * importance * SCATTERED_GAIN,
                shadows: visibilities * (importance * SHADOW_GAIN),
            }
        })
    }
}

impl<L: Lanes> Prospect<L> {
    /// The pmf that a path goes on, with the `throughput` that it would have without guiding.
    #[inline(always)]
    pub fn survival(&self, throughput: Vector<L>) -> Float<L> {
        (throughput.max_component() * self.scattered).max(LEAST_SURVIVAL).min(1.0)
    }

    /// The `light` of a shadow ray after roulette, which is zero if it is not to be traced.
    #[inline(always)]
    pub fn thin(&self, kind: usize, light: Vector<L>, u: Float<L>) -> Vector<L> {
        let gain = match kind {
            _ if kind == ShadowKind::Emitter as usize => self.shadows.x,
            _ if kind == ShadowKind::Sun as usize => self.shadows.y,
            _ if kind == ShadowKind::Environment as usize => self.shadows.z,
            _ => return light,
        };
        let survival = (light.max_component() * gain).max(LEAST_SURVIVAL).min(1.0);
        (light * survival.recip()).only(u.le(survival))
    }
}

/// The pmf that a path goes on with `throughput`, if nothing else is known.
#[inline(always)]
pub(super) fn survival<L: Lanes>(paths: &Paths, at: usize, throughput: Vector<L>) -> Float<L> {
    let lanes = throughput.lanes();
    // What refraction takes from radiance on the way in, it gives back on the way out.
    let worth = throughput.max_component() * paths.media.current(lanes, at).eq(NONE).select(1.0, 2.0);
    paths.depth(lanes, at).signed_lt(FIRST_DEPTH).select(1.0, (worth * THROUGHPUT_LEVEL.recip()).min(1.0))
}
