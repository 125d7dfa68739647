//! What the box and triangle tests need of each ray of a batch, worked out in lanes.

#![allow(unsafe_code, reason = "the rows of a node and a leaf are picked by stored offsets")]

use std::hint::assert_unchecked;

use bytemuck::Zeroable;

use super::stacks::Entered;
use crate::bvh::{Node, WIDTH};
use crate::kernel::ray::Ray;
use crate::kernel::traverse::slabs::{Slabs, main_axes};
use crate::kernel::triangle::ShearedRay;
use crate::simd::{Column, Float, Lanes, Mask, Vector};

/// The bytes in a row of a node's planes.
const ROW: u32 = size_of::<[f32; WIDTH]>() as u32;

/// Twelve numbers for each ray.
#[derive(Zeroable)]
struct Terms([Column; 12]);

impl Terms {
    #[inline(always)]
    fn store<L: Lanes>(&mut self, at: usize, vectors: [Vector<L>; 4]) {
        for (columns, vector) in self.0.as_chunks_mut::<3>().0.iter_mut().zip(vectors) {
            columns[0].store(at, vector.x);
            columns[1].store(at, vector.y);
            columns[2].store(at, vector.z);
        }
    }

    #[inline(always)]
    fn copy(&mut self, ray: usize, other: &Self, from: usize) {
        for i in 0..12 {
            self.0[i].set(ray, other.0[i].get(from));
        }
    }

    #[inline(always)]
    fn vector<L: Lanes>(&self, lanes: L, ray: usize, index: usize) -> Vector<L> {
        Vector::splat(lanes, self.three(ray, index))
    }

    #[inline(always)]
    fn three(&self, ray: usize, index: usize) -> [f32; 3] {
        [self.0[3 * index].get(ray), self.0[3 * index + 1].get(ray), self.0[3 * index + 2].get(ray)]
    }

    #[inline(always)]
    fn offsets(&self, ray: usize) -> [usize; 3] {
        let [x, y, z] = self.three(ray, 3);
        [x.to_bits() as usize, y.to_bits() as usize, z.to_bits() as usize]
    }
}

/// The terms of `Slabs`, then the byte offsets of the rows of planes where a ray enters.
#[derive(Zeroable)]
pub struct BoxTerms(Terms);

/// Those of `ShearedRay`, with its axes last.
#[derive(Zeroable)]
pub struct TriangleTerms(Terms);

#[inline(always)]
fn either<L: Lanes>(mask: Mask<L>, yes: u32, no: u32) -> Float<L> {
    mask.select_uint(yes, no).as_float()
}

impl BoxTerms {
    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, ray: &Ray<L>) {
        let ([scale, near_shift, far_shift], Vector { x, y, z }) = (Slabs::terms(ray), ray.direction);
        let rows = Vector::new(
            either(x.is_negative(), ROW, 0),
            either(y.is_negative(), 3 * ROW, 2 * ROW),
            either(z.is_negative(), 5 * ROW, 4 * ROW),
        );
        self.0.store(at, [scale, near_shift, far_shift, rows]);
    }

    #[inline(always)]
    pub fn copy(&mut self, ray: usize, other: &Self, from: usize) {
        self.0.copy(ray, &other.0, from);
    }

    /// Where `ray` enters the children of `node`, within `reach`.
    #[inline(always)]
    pub fn enter<L: Lanes, const ANY: bool>(
        &self,
        lanes: L,
        ray: usize,
        node: &Node,
        reach: f32,
        entered: &mut Entered,
    ) {
        let (scale, [x, y, z], mut bits) = (self.0.vector(lanes, ray, 0), self.0.offsets(ray), 0);
        for part in 0..WIDTH / L::WIDTH {
            let (first, opposite) = (part * L::WIDTH, [x ^ ROW as usize, y ^ ROW as usize, z ^ ROW as usize]);
            let near = planes(lanes, node, [x, y, z], first).mul_add(scale, self.0.vector(lanes, ray, 1));
            let far = planes(lanes, node, opposite, first).mul_add(scale, self.0.vector(lanes, ray, 2));
            let near = near.x.max(near.y).max(near.z.max(0.0));
            // A tie with the reach can be the nearest hit, but cannot block.
            let enters = if ANY {
                near.le(far.x.min(far.y).min(far.z)) & near.lt(reach)
            } else {
                near.le(far.x.min(far.y).min(far.z.min(reach)))
            };
            if !ANY {
                enters.select(near, f32::MAX).store(&mut entered.nears[first..]);
            }
            bits |= enters.bits() << first;
        }
        entered.bits = bits;
    }
}

#[inline(always)]
fn planes<L: Lanes>(lanes: L, node: &Node, offsets: [usize; 3], first: usize) -> Vector<L> {
    let row = |axis: usize| {
        // SAFETY: `BoxTerms` holds only zeros and the offsets of the six rows, and so does flipping `ROW` in one.
        unsafe { &(&*node.planes.as_ptr().byte_add(offsets[axis]))[first..] }
    };
    Vector::new(Float::load(lanes, row(0)), Float::load(lanes, row(1)), Float::load(lanes, row(2)))
}

impl TriangleTerms {
    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, ray: &Ray<L>) {
        let main = main_axes(ray.direction);
        let sheared = ShearedRay::turned([0; 3], turn(ray.origin, main), turn(ray.direction, main));
        let axes = turn(Vector::splat(ray.origin.lanes(), bytemuck::cast([0u32, 1, 2])), main);
        self.0.store(at, [sheared.origin, sheared.direction, sheared.shear, axes]);
    }

    #[inline(always)]
    pub fn copy(&mut self, ray: usize, other: &Self, from: usize) {
        self.0.copy(ray, &other.0, from);
    }

    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, ray: usize) -> ShearedRay<L> {
        let axes = self.0.offsets(ray);
        // SAFETY: only 0, 1 and 2 are ever stored there.
        unsafe {
            assert_unchecked(axes[0] < 3);
            assert_unchecked(axes[1] < 3);
            assert_unchecked(axes[2] < 3);
        }
        let terms = &self.0;
        let (origin, direction) = (terms.vector(lanes, ray, 0), terms.vector(lanes, ray, 1));
        ShearedRay { axes, origin, direction, shear: terms.vector(lanes, ray, 2) }
    }
}

/// With the main axis last.
#[inline(always)]
fn turn<L: Lanes>(vector: Vector<L>, [x_is_main, y_is_main]: [Mask<L>; 2]) -> Vector<L> {
    let Vector { x, y, z } = vector;
    Vector::new(y, z, x).where_else(x_is_main, Vector::new(z, x, y).where_else(y_is_main, vector))
}
