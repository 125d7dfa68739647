//! Rays and hits, in packets and in batches.

use bytemuck::Zeroable;

use super::in_lanes;
use crate::simd::{BATCH, Column, Column3, Float, Lanes, Vector};
use crate::world::layout::Instance;

/// The reach of a ray that is switched off. No distance is below it.
pub const OFF: f32 = -1.0;
/// The reach of a ray that has no end.
pub const ENDLESS: f32 = f32::MAX;

/// A ray in every lane. In world space its direction is a unit vector.
#[derive(Clone, Copy)]
pub struct Ray<L: Lanes> {
    /// Where it starts.
    pub origin: Vector<L>,
    /// Where it is at distance 1, from there.
    pub direction: Vector<L>,
}

/// One ray on its own.
#[derive(Clone, Copy, Debug)]
pub struct LoneRay {
    pub origin: [f32; 3],
    pub direction: [f32; 3],
}

impl LoneRay {
    #[inline(always)]
    pub fn splat<L: Lanes>(&self, lanes: L) -> Ray<L> {
        Ray { origin: Vector::splat(lanes, self.origin), direction: Vector::splat(lanes, self.direction) }
    }
}

impl<L: Lanes> Ray<L> {
    #[inline(always)]
    pub(crate) fn at(&self, distance: Float<L>) -> Vector<L> {
        self.direction.scale_add(distance, self.origin)
    }

    #[inline(always)]
    pub(crate) fn lane(&self, index: usize) -> LoneRay {
        LoneRay { origin: self.origin.lane(index), direction: self.direction.lane(index) }
    }

    /// The direction is not made a unit vector again, so distances keep their meaning.
    #[inline(always)]
    pub(crate) fn into_object(self, instance: &Instance) -> Self {
        let (lanes, [x, y, z]) = (self.origin.lanes(), instance.to_object);
        let rows = [Vector::splat(lanes, x), Vector::splat(lanes, y), Vector::splat(lanes, z)];
        self.transformed(&rows, Vector::splat(lanes, instance.translation))
    }

    #[inline(always)]
    pub(crate) fn transformed(self, rows: &[Vector<L>; 3], translation: Vector<L>) -> Self {
        Self { origin: (self.origin - translation).by_rows(rows), direction: self.direction.by_rows(rows) }
    }
}

/// A batch of rays.
#[derive(Clone, Zeroable)]
pub struct Rays {
    pub origin: Column3,
    pub direction: Column3,
    /// How far each ray goes. Tracing shortens it to the nearest hit. It is [`OFF`] in the lanes that
    /// fill up the last packet.
    pub reach: Column,
    /// The camera ray that each descends from. Whitted keeps it only when it counts.
    pub source: Column<u32>,
    pub count: usize,
}

impl Rays {
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Ray<L> {
        Ray { origin: self.origin.load(lanes, at), direction: self.direction.load(lanes, at) }
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, ray: Ray<L>, reach: Float<L>) {
        self.origin.store(at, ray.origin);
        self.direction.store(at, ray.direction);
        self.reach.store(at, reach);
    }

    /// The number of rays that are on and have any length.
    pub fn count_on<L: Lanes>(&self, lanes: L) -> usize {
        in_lanes!(lanes, {
            let mut count = 0;
            for at in self.packets::<L>() {
                count += self.reach.load(lanes, at).gt(0.0).count();
            }
            count
        })
    }

    #[inline(always)]
    pub fn span(&self) -> Span {
        Span { start: 0, end: self.count }
    }

    /// The index of the first ray of each packet.
    #[inline(always)]
    pub fn packets<L: Lanes>(&self) -> impl Iterator<Item = usize> + use<L> {
        // The ceiling lets the compiler drop the wrapping of the columns' indices.
        (0..self.count.min(BATCH).div_ceil(L::WIDTH)).map(|packet| packet * L::WIDTH)
    }
}

/// Some neighbouring rays of a batch, from the start of a packet on.
#[derive(Clone, Copy, Zeroable)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// The index of the first ray of each packet.
    #[inline(always)]
    pub fn packets<L: Lanes>(self) -> impl Iterator<Item = usize> + use<L> {
        // Many spans are one packet long, and `step_by` costs them more to set up than to run.
        let mut next = self.start;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let at = next;
                next += L::WIDTH;
                (at < self.end).then_some(at)
            },
        )
    }
}

/// What a batch of rays hit.
#[derive(Clone, Zeroable)]
pub struct Hits {
    /// An id of `layout::object`.
    pub object: Column<u32>,
    /// Of a triangle, as are the weights of its second and third vertices.
    pub slot: Column<u32>,
    pub u: Column,
    pub v: Column,
}
