//! Chooses between packets and a stream, by how well the packets of earlier batches held together. The hits are
//! the same either way.

use bytemuck::Zeroable;
use louver_kernel::ray::{Hits, Rays};
use louver_kernel::simd::Lanes;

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
