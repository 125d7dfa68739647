//! Rays and hits, in packets and in batches.

use bytemuck::Zeroable;

use crate::layout::Instance;
use crate::math::ROUNDING_BOUND;
use crate::shapes::object;
use crate::simd::{BATCH, Column, Column3, Columns, Float, Lanes, Mask, Vector};
use crate::{columns, in_lanes};

/// The `t_max` of a ray that is switched off. No distance is below it.
pub const OFF: f32 = -1.0;
/// The `t_max` of a ray that has no end.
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
pub struct SingleRay {
    pub origin: [f32; 3],
    pub direction: [f32; 3],
}

impl SingleRay {
    #[inline(always)]
    pub fn splat<L: Lanes>(&self, lanes: L) -> Ray<L> {
        Ray { origin: Vector::splat(lanes, self.origin), direction: Vector::splat(lanes, self.direction) }
    }
}

impl<L: Lanes> Ray<L> {
    /// With a `t_max` that stops just short of `end`.
    #[inline(always)]
    pub fn between(origin: Vector<L>, end: Vector<L>) -> (Self, Float<L>) {
        let span = end - origin;
        let squared = span.dot(span).max(1e-30);
        (
            Self { origin, direction: span * squared.recip_sqrt() },
            squared.sqrt() * (1.0 - 4.0 * ROUNDING_BOUND),
        )
    }

    #[inline(always)]
    pub fn at(&self, distance: Float<L>) -> Vector<L> {
        self.direction.scale_add(distance, self.origin)
    }

    #[inline(always)]
    pub fn lane(&self, index: usize) -> SingleRay {
        SingleRay { origin: self.origin.lane(index), direction: self.direction.lane(index) }
    }

    /// The direction is not made a unit vector again, so distances keep their meaning.
    #[inline(always)]
    pub fn into_object(self, instance: &Instance) -> Self {
        let lanes = self.origin.lanes();
        let rows = Vector::splat_rows(lanes, instance.to_object);
        self.transformed(&rows, Vector::splat(lanes, instance.translation))
    }

    #[inline(always)]
    pub fn transformed(self, rows: &[Vector<L>; 3], translation: Vector<L>) -> Self {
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
    pub t_max: Column,
    /// The camera ray that each descends from. Whitted keeps it only when it counts.
    pub source: Column<u32>,
    len: u32,
}

/// The length is left to the caller.
impl Columns for Rays {
    #[inline(always)]
    fn append<L: Lanes>(&mut self, to: usize, other: &Self, at: usize, mask: Mask<L>) {
        let Self { origin, direction, t_max, source, len: _ } = self;
        origin.append(to, &other.origin, at, mask);
        direction.append(to, &other.direction, at, mask);
        t_max.append(to, &other.t_max, at, mask);
        source.append(to, &other.source, at, mask);
    }
}

impl Rays {
    /// A batch of one is never traced empty.
    #[inline(always)]
    pub fn len(&self) -> usize {
        if BATCH == 1 { 1 } else { self.len as usize }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn set_len(&mut self, len: usize) {
        self.len = len as u32;
    }

    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Ray<L> {
        Ray { origin: self.origin.load(lanes, at), direction: self.direction.load(lanes, at) }
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, ray: Ray<L>, t_max: Float<L>) {
        self.origin.store(at, ray.origin);
        self.direction.store(at, ray.direction);
        self.t_max.store(at, t_max);
    }

    /// Makes it `len` rays that are off.
    #[inline(always)]
    pub fn switch_off<L: Lanes>(&mut self, lanes: L, len: usize) {
        self.set_len(len);
        for at in self.packets::<L>() {
            self.t_max.store(at, Float::splat(lanes, OFF));
        }
    }

    /// The number of rays that are on and have any length.
    pub fn count_on<L: Lanes>(&self, lanes: L) -> usize {
        in_lanes!(lanes, {
            let mut count = 0;
            for at in self.packets::<L>() {
                count += self.t_max.load(lanes, at).gt(0.0).count();
            }
            count
        })
    }

    #[inline(always)]
    pub fn span(&self) -> Span {
        Span::new(0, self.len())
    }

    /// The index of the first ray of each packet.
    #[inline(always)]
    pub fn packets<L: Lanes>(&self) -> impl Iterator<Item = usize> + use<L> {
        // The ceiling lets the compiler drop the wrapping of the columns' indices.
        (0..self.len().min(BATCH).div_ceil(L::WIDTH)).map(|packet| packet * L::WIDTH)
    }
}

/// Some neighbouring rays of a batch, from the start of a packet on.
#[derive(Clone, Copy, Zeroable)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        if BATCH == 1 { 0 } else { self.start as usize }
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        if BATCH == 1 { 1 } else { self.end as usize }
    }

    /// The index of the first ray of each packet.
    #[inline(always)]
    pub fn packets<L: Lanes>(self) -> impl Iterator<Item = usize> + use<L> {
        // Many spans are one packet long, and `step_by` costs them more to set up than to run.
        let mut next = self.start();
        core::iter::from_fn(
            #[inline(always)]
            move || {
                let at = next;
                next += L::WIDTH;
                (at < self.end()).then_some(at)
            },
        )
    }
}

columns! {
    /// What a batch of rays hit.
    pub struct Hits {
        /// An id of `shapes::object`.
        pub object: Column<u32>,
        /// Of a triangle, as are the weights of its second and third vertices. See `KernelData::triangle`.
        pub primitive: Column<u32>,
        pub u: Column,
        pub v: Column,
    }
}

impl Hits {
    /// The lanes of the packet at `at` that hit anything.
    #[inline(always)]
    pub fn found<L: Lanes>(&self, lanes: L, at: usize) -> Mask<L> {
        self.object.load(lanes, at).signed_lt(object::MISS)
    }
}

/// What one ray hit.
#[derive(Clone, Copy)]
pub struct Hit {
    pub t: f32,
    pub object: u32,
    pub primitive: u32,
    pub u: f32,
    pub v: f32,
}
