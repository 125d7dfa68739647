//! The ids of objects: the leaves of the TLAS.
//!
//! An id is its kind, in the high bits, plus its index. Ties in distance go to the lower id.

use crate::simd::{Lanes, Mask, Uint};

const INDEX_BITS: u32 = 25;

/// The first id of a volume that a ray has collided with. Those of every [`Shape`](super::Shape) are lower.
pub const COLLISION: u32 = first_of(11);
/// The first id of a block of curves.
pub const CURVES: u32 = first_of(12);
/// The first id of a cluster of points.
pub const POINTS: u32 = first_of(13);
/// The first id of an instance.
pub const INSTANCE: u32 = first_of(14);
/// Above every id, also as an `i32`.
pub const MISS: u32 = first_of(15);

pub const fn first_of(kind: u32) -> u32 {
    kind << INDEX_BITS
}

#[inline(always)]
pub fn index(id: u32) -> u32 {
    id % (1 << INDEX_BITS)
}

#[inline(always)]
pub fn indices<L: Lanes>(ids: Uint<L>) -> Uint<L> {
    ids & ((1 << INDEX_BITS) - 1)
}

/// Whether it is of the kind whose ids start at `first`.
#[inline(always)]
pub fn is(id: u32, first: u32) -> bool {
    id >> INDEX_BITS == first >> INDEX_BITS
}

#[inline(always)]
pub fn are<L: Lanes>(ids: Uint<L>, first: u32) -> Mask<L> {
    (ids >> INDEX_BITS).eq(first >> INDEX_BITS)
}

#[inline(always)]
pub fn is_instance(id: u32) -> bool {
    is(id, INSTANCE)
}
