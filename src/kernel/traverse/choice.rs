//! Chooses between packets and a stream, by how well the packets of earlier batches held together. The hits are
//! the same either way.

use bytemuck::Zeroable;

use super::{Geometry, Stream};
use crate::kernel::ray::{Hits, Rays};
use crate::simd::Lanes;

/// The most batches between two tries of packets.
const LONGEST_PAUSE: u32 = 64;

/// For batches that are alike, such as the camera rays of one band. It starts with packets.
#[derive(Clone, Copy, Zeroable)]
pub struct Choice {
    /// The batches that are left of a pause, and its length.
    left: u32,
    pause: u32,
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
        if self.left > 0 {
            self.left -= 1;
            return stream.trace::<L, ANY>(lanes, geometry, rays, hits, None);
        }
        let company = super::trace::<L, ANY>(lanes, geometry, rays, hits);
        // A packet at a leaf costs about as much as this many rays of a stream.
        let break_even = 2 + L::Double::WIDTH / 6;
        self.pause = if company.rays < break_even * company.visits {
            (2 * self.pause + 1).min(LONGEST_PAUSE)
        } else {
            0
        };
        self.left = self.pause;
    }
}
