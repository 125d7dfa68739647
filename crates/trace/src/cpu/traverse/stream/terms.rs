//! What the box and triangle tests need of each ray of a batch, worked out in lanes.

#![allow(unsafe_code, reason = "the rows of a node and a leaf are picked by stored offsets")]

use bytemuck::Zeroable;
use louver_kernel::layout::TriangleBlock;
use louver_kernel::ray::Ray;
use louver_kernel::shapes::slabs::SlabTerms;
use louver_kernel::shapes::triangle::{ShearedRay, main_axes, turn_each};
use louver_kernel::simd::{BATCH, Float, Lanes, MAX_QUADS, Mask, Vector};

use super::stacks::Entered;
use crate::bvh::{LEAF_SIZE, Node, WIDTH};
use crate::cpu::traverse::slabs::exit;

/// The bytes in a row of a node's planes.
const ROW: u32 = size_of::<[f32; WIDTH]>() as u32;

/// Those in a row of a leaf's coordinates.
const LEAF_ROW: u32 = size_of::<[f32; LEAF_SIZE]>() as u32;

/// Makes an offset's bits a normal float: the compiler may multiply them by one, and denormals are slow.
const OFFSET_MARK: u32 = 1 << 30;

/// Three vectors for each ray, each followed by an offset that fits a byte.
#[derive(Zeroable)]
#[repr(C, align(64))]
struct Terms([[[f32; 4]; 3]; BATCH]);

impl Terms {
    #[inline(always)]
    fn store<L: Lanes>(&mut self, at: usize, vectors: [Vector<L>; 3], offsets: Vector<L>) {
        let (rays, offsets) = (&mut self.0[at..][..L::WIDTH], [offsets.x, offsets.y, offsets.z]);
        for (index, Vector { x, y, z }) in vectors.into_iter().enumerate() {
            for (ray, record) in rays.iter_mut().zip(Float::records([x, y, z, offsets[index]])) {
                ray[index] = record;
            }
        }
    }

    #[inline(always)]
    fn copy(&mut self, ray: usize, other: &Self, from: usize) {
        self.0[ray] = other.0[from];
    }

    #[inline(always)]
    fn vector<L: Lanes>(&self, lanes: L, ray: usize, index: usize) -> Vector<L> {
        let [x, y, z, _] = self.0[ray][index];
        Vector::splat(lanes, [x, y, z])
    }

    #[inline(always)]
    fn offset(&self, ray: usize, index: usize) -> usize {
        self.0[ray][index][3].to_bits() as u8 as usize
    }
}

/// The terms of `Slabs`, then the byte offsets of the rows of planes where a ray enters.
#[derive(Zeroable)]
pub struct BoxTerms(Terms);

/// Those of `ShearedRay`, with the byte offsets of the rows of its axes.
#[derive(Zeroable)]
pub struct TriangleTerms(Terms);

#[inline(always)]
fn either<L: Lanes>(mask: Mask<L>, yes: u32, no: u32) -> Float<L> {
    mask.select_uint(yes | OFFSET_MARK, no | OFFSET_MARK).as_float()
}

impl BoxTerms {
    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, ray: &Ray<L>) {
        let (SlabTerms { scale, near_shift, far_shift }, Vector { x, y, z }) =
            (SlabTerms::new(ray), ray.direction);
        let rows = Vector::new(
            either(x.is_negative(), ROW, 0),
            either(y.is_negative(), 3 * ROW, 2 * ROW),
            either(z.is_negative(), 5 * ROW, 4 * ROW),
        );
        self.0.store(at, [scale, near_shift, far_shift], rows);
    }

    #[inline(always)]
    pub fn copy(&mut self, ray: usize, other: &Self, from: usize) {
        self.0.copy(ray, &other.0, from);
    }

    /// Where `ray` enters the children of `node`, within `t_max`.
    #[inline(always)]
    pub fn enter<L: Lanes, const ANY: bool>(
        &self,
        lanes: L,
        ray: usize,
        node: &Node,
        t_max: f32,
        entered: &mut Entered,
    ) {
        let (scale, mut bits) = (self.0.vector(lanes, ray, 0), 0);
        let [x, y, z] = [self.0.offset(ray, 0), self.0.offset(ray, 1), self.0.offset(ray, 2)];
        for part in 0..WIDTH / L::WIDTH {
            let (first, opposite) = (part * L::WIDTH, [x ^ ROW as usize, y ^ ROW as usize, z ^ ROW as usize]);
            let near = planes(lanes, node, [x, y, z], first).mul_add(scale, self.0.vector(lanes, ray, 1));
            let far = planes(lanes, node, opposite, first).mul_add(scale, self.0.vector(lanes, ray, 2));
            let near = near.x.max(near.y).max(near.z.max(0.0));
            // A tie with the reach can be the nearest hit, but cannot block. As in `exit`, `far.z` comes last.
            let enters = if ANY {
                near.le(far.x.min(far.y).min(far.z)) & near.lt(t_max)
            } else {
                near.le(exit(far, Float::splat(lanes, t_max)))
            };
            if !ANY {
                enters.select(near, f32::MAX).store(&mut entered.nears[first..]);
            }
            bits |= enters.bits() << first;
        }
        entered.bits = bits as u8;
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
        let sheared = ShearedRay::turned([0; 3], turn_each(ray.origin, main), turn_each(ray.direction, main));
        let rows = [0, LEAF_ROW, 2 * LEAF_ROW].map(|offset| f32::from_bits(offset | OFFSET_MARK));
        let axes = turn_each(Vector::splat(ray.origin.lanes(), rows), main);
        self.0.store(at, [sheared.origin, sheared.direction, sheared.shear], axes);
    }

    #[inline(always)]
    pub fn copy(&mut self, ray: usize, other: &Self, from: usize) {
        self.0.copy(ray, &other.0, from);
    }

    /// Each group of four lanes gets one of the rays, and the triangles of its leaf from `first` on.
    #[inline(always)]
    pub fn load<L: Lanes>(
        &self,
        lanes: L,
        visits: &[(usize, &TriangleBlock); MAX_QUADS],
        first: usize,
    ) -> (ShearedRay<L>, [Vector<L>; 3]) {
        let (terms, zero) = (&self.0, Float::splat(lanes, 0.0));
        let (mut vectors, mut rows) = ([Vector::grey(zero); 3], [zero; 9]);
        for i in 0..3 {
            vectors[i] = Vector::spread(
                lanes,
                #[inline(always)]
                |quad| &terms.0[visits[quad].0][i],
            );
            for vertex in 0..3 {
                rows[3 * vertex + i] = Float::join(
                    lanes,
                    #[inline(always)]
                    |quad| {
                        let (ray, block) = visits[quad];
                        // SAFETY: `TriangleTerms` holds only the offsets of the three rows.
                        unsafe {
                            &(&*block.vertices[vertex].as_ptr().byte_add(terms.offset(ray, i)))[first..]
                        }
                    },
                );
            }
        }
        let [origin, direction, shear] = vectors;
        (
            ShearedRay { axes: [0; 3], origin, direction, shear },
            [Vector::at(&rows, 0), Vector::at(&rows, 3), Vector::at(&rows, 6)],
        )
    }
}
