//! Chooses between packets and a stream, by how well the packets of earlier batches held together. The hits are
//! the same either way.

use bytemuck::Zeroable;
use louver_kernel::alpha::AlphaTest;
use louver_kernel::ray::{Hit, Hits, OFF, Rays};
use louver_kernel::shapes::object;
use louver_kernel::simd::{BATCH, Column, Lanes};

use super::{Geometry, Stream, packet, unaccelerated};

/// Packets win if this many of their rays, on average, come to a leaf together.
const BREAK_EVEN: usize = 2;
/// The most batches between two tries of packets.
const LONGEST_PAUSE: u32 = 64;

/// Of batches of shadow rays whose packets are mostly empty, one in this many is streamed, which finds their blockers.
const LOOSE_PERIOD: u32 = 16;

/// For batches that are alike, such as the camera rays of one band. It starts with packets.
#[derive(Clone, Copy, Zeroable)]
pub struct Choice {
    /// The batches that are left of a pause, and its length.
    left: u32,
    pause: u32,
    /// The batches in a row whose packets were mostly empty.
    loose: u32,
}

impl Choice {
    /// As [`Stream::trace`].
    #[inline(always)]
    pub fn trace<L: Lanes, const ANY: bool>(
        &mut self,
        lanes: L,
        stream: &mut Stream,
        geometry: &Geometry,
        rays: &mut Rays,
        hits: &mut Hits,
    ) {
        unaccelerated::trace::<L, ANY>(lanes, geometry, rays, hits);
        if geometry.has_bvhs() {
            self.trace_bvhs::<L, ANY>(lanes, stream, geometry, rays, hits);
        }
    }

    /// Likewise with no choice.
    #[inline(always)]
    pub fn trace_in_packets<L: Lanes, const ANY: bool>(
        lanes: L,
        geometry: &Geometry,
        rays: &mut Rays,
        hits: &mut Hits,
    ) {
        unaccelerated::trace::<L, ANY>(lanes, geometry, rays, hits);
        packet::trace::<L::Double, ANY>(lanes.double(), geometry, rays, hits);
    }

    /// Likewise where some triangles let rays through. Packets take them all to be opaque, and the rays that they
    /// stopped wrongly are then streamed.
    #[inline(never)]
    pub fn trace_with_alpha<L: Lanes, const ANY: bool>(
        &mut self,
        lanes: L,
        stream: &mut Stream,
        geometry: &Geometry,
        (rays, hits): (&mut Rays, &mut Hits),
        alpha_test: &AlphaTest,
    ) {
        unaccelerated::trace::<L, ANY>(lanes, geometry, rays, hits);
        if self.left > 0 {
            self.left -= 1;
            return stream.trace_bvhs::<L, ANY>(lanes, geometry, rays, hits, Some(alpha_test));
        }
        if ANY {
            (0..rays.len()).for_each(|ray| hits.object.set(ray, object::MISS));
        }
        let (before, pause) = ((rays.t_max.clone(), hits.clone()), self.pause);
        self.trace_bvhs::<L, ANY>(lanes, stream, geometry, rays, hits);
        let settled = rays.t_max.clone();
        let reopened = reopen::<ANY>(rays, hits, &before, alpha_test);
        let doubtful = reopened.iter().filter(|&&is_reopened| is_reopened).count();
        if doubtful > 0 {
            stream.trace_bvhs::<L, ANY>(lanes, geometry, rays, hits, Some(alpha_test));
        }
        (0..rays.len()).filter(|&ray| !reopened[ray]).for_each(|ray| rays.t_max.set(ray, settled.get(ray)));
        if doubtful > rays.len() / 4 {
            self.pause = (2 * pause + 1).min(LONGEST_PAUSE);
            self.left = self.pause;
        }
    }

    /// Without the unaccelerated shapes.
    #[inline(always)]
    pub fn trace_bvhs<L: Lanes, const ANY: bool>(
        &mut self,
        lanes: L,
        stream: &mut Stream,
        geometry: &Geometry,
        rays: &mut Rays,
        hits: &mut Hits,
    ) {
        if self.left > 0 {
            self.left -= 1;
            return stream.trace_bvhs::<L, ANY>(lanes, geometry, rays, hits, None);
        }
        if ANY && self.loose > 0 {
            stream.try_blockers(lanes, rays);
        }
        let company = packet::trace::<L::Double, ANY>(lanes.double(), geometry, rays, hits);
        self.pause = if company.rays < BREAK_EVEN * company.visits {
            (2 * self.pause + 1).min(LONGEST_PAUSE)
        } else {
            0
        };
        self.loose = if ANY && company.rays < L::WIDTH * company.visits { self.loose + 1 } else { 0 };
        self.left = self.pause.max((self.loose % LOOSE_PERIOD == 2).into());
    }
}

/// Puts the rays that may pass the triangle that they hit back as they were `before`, and says which. It switches the
/// others off.
fn reopen<const ANY: bool>(
    rays: &mut Rays,
    hits: &mut Hits,
    (reaches, before): &(Column, Hits),
    alpha_test: &AlphaTest,
) -> [bool; BATCH] {
    let mut reopened = [false; BATCH];
    for (ray, is_reopened) in reopened.iter_mut().enumerate().take(rays.len()) {
        let (object, primitive) = (hits.object.get(ray), hits.primitive.get(ray));
        let hit = Hit { t: rays.t_max.get(ray), object, primitive, u: hits.u.get(ray), v: hits.v.get(ray) };
        *is_reopened = object::is_instance(object)
            && reaches.get(ray) >= 0.0
            && if ANY {
                !alpha_test.is_opaque(object, primitive)
            } else {
                alpha_test.lets_through(rays, ray, hit)
            };
        rays.t_max.set(ray, if *is_reopened { reaches.get(ray) } else { OFF });
        if *is_reopened {
            hits.object.set(ray, before.object.get(ray));
            hits.primitive.set(ray, before.primitive.get(ray));
            hits.u.set(ray, before.u.get(ray));
            hits.v.set(ray, before.v.get(ray));
        }
    }
    reopened
}
