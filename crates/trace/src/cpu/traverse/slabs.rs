//! Rays against boxes.

use louver_kernel::math::ROUNDING_BOUND;
use louver_kernel::ray::Ray;
use louver_kernel::shapes::slabs::SlabTerms;
use louver_kernel::shapes::triangle::main_axes;
use louver_kernel::simd::{Float, Lanes, Mask, Vector};

use crate::bvh::{Node, WIDTH};

/// What the rays of a coherent packet share.
#[derive(Clone, Copy)]
pub struct Heading {
    backwards: [bool; 3],
    /// The axis along which they move fastest.
    pub main_axis: usize,
}

impl Heading {
    /// The heading of the first of the `active` lanes, and whether the others share it.
    #[inline(always)]
    pub fn of<L: Lanes>(direction: Vector<L>, active: u32) -> (Self, bool) {
        let [x_is_main, y_is_main] = main_axes(direction);
        let facts = [
            direction.x.is_negative(),
            direction.y.is_negative(),
            direction.z.is_negative(),
            x_is_main,
            y_is_main,
        ];
        let first = active & active.wrapping_neg();
        let (mut holds, mut shared) = ([false; 5], true);
        for i in 0..5 {
            let bits = facts[i].bits() & active;
            holds[i] = bits & first != 0;
            shared &= bits == 0 || bits == active;
        }
        let main_axis = usize::from(!holds[3]) + usize::from(!holds[3] && !holds[4]);
        (Self { backwards: [holds[0], holds[1], holds[2]], main_axis }, shared)
    }

    /// The planes of `node` where these rays enter, or leave, each axis's slab.
    #[inline(always)]
    fn planes<L: Lanes>(
        &self,
        node: &Node,
        leaving: bool,
        load: &impl Fn(&[f32; WIDTH]) -> Float<L>,
    ) -> Vector<L> {
        let row = |axis: usize| &node.planes[2 * axis + usize::from(self.backwards[axis] != leaving)];
        Vector::new(load(row(0)), load(row(1)), load(row(2)))
    }
}

/// The [`SlabTerms`] of rays with a common heading.
#[derive(Clone, Copy)]
pub struct Slabs<L: Lanes> {
    pub heading: Heading,
    near_scale: Vector<L>,
    near_shift: Vector<L>,
    far_scale: Vector<L>,
    far_shift: Vector<L>,
}

impl<L: Lanes> Slabs<L> {
    #[inline(always)]
    pub fn new(ray: &Ray<L>, heading: Heading) -> Self {
        let SlabTerms { scale, near_shift, far_shift } = SlabTerms::new(ray);
        Self { heading, near_scale: scale, near_shift, far_scale: scale, far_shift }
    }

    /// The lanes whose terms are numbers, and far from overflow.
    #[inline(always)]
    pub fn are_tame(&self) -> Mask<L> {
        (self.near_scale.abs() + self.near_shift.abs()).mean().lt(1e28)
    }

    /// Slabs that pass every box that an `active` lane of these does, no further away: interval
    /// arithmetic over the packet (Wald, Boulos and Shirley 2007).
    #[inline(always)]
    pub fn hull(&self, ray: &Ray<L>, active: Mask<L>) -> Slabs<L::Oct> {
        let pad = active.select(ray.origin.abs().max_component(), 0.0).reduce_max() * (3.0 * ROUNDING_BOUND);
        let origins = [ray.origin.x, ray.origin.y, ray.origin.z];
        let scales = [self.near_scale.x, self.near_scale.y, self.near_scale.z];
        let [mut near_scale, mut near_shift, mut far_scale, mut far_shift] = [[0.0; 3]; 4];
        for axis in 0..3 {
            // Mirrored so that every ray moves forwards.
            let sign = if self.heading.backwards[axis] { -1.0 } else { 1.0 };
            let (behind, ahead) = range(origins[axis] * sign, active);
            let (least, most) = range(scales[axis].abs(), active);
            let (least, most) = (least * (1.0 - ROUNDING_BOUND), most * (1.0 + ROUNDING_BOUND));
            (near_scale[axis], near_shift[axis]) = (sign * least, -(ahead + pad) * least);
            (far_scale[axis], far_shift[axis]) = (sign * most, -(behind - pad) * most);
        }
        let oct = ray.origin.lanes().oct();
        Slabs {
            heading: self.heading,
            near_scale: Vector::splat(oct, near_scale),
            near_shift: Vector::splat(oct, near_shift),
            far_scale: Vector::splat(oct, far_scale),
            far_shift: Vector::splat(oct, far_shift),
        }
    }

    /// Every lane against child `slot`: where each enters, no earlier than `floor`, and which do in `t_max`.
    #[inline(always)]
    pub fn enter_one(
        &self,
        node: &Node,
        slot: usize,
        floor: Float<L>,
        t_max: Float<L>,
    ) -> (Float<L>, Mask<L>) {
        self.enter(
            node,
            floor,
            t_max,
            #[inline(always)]
            |row| Float::splat(floor.lanes(), row[slot % WIDTH]),
        )
    }

    /// One ray against all children: where it enters each, and a bit for each that it does in `t_max`.
    #[inline(always)]
    pub fn enter_each(&self, node: &Node, floor: f32, t_max: f32) -> ([f32; WIDTH], u32) {
        let lanes = self.near_scale.lanes();
        let (floor, t_max) = (Float::splat(lanes, floor), Float::splat(lanes, t_max));
        let (mut nears, mut bits) = ([0.0; WIDTH], 0);
        for part in 0..WIDTH / L::WIDTH {
            let first = part * L::WIDTH;
            let (near, entered) = self.enter(
                node,
                floor,
                t_max,
                #[inline(always)]
                |row| Float::load(lanes, &row[first..]),
            );
            near.store(&mut nears[first..]);
            bits |= entered.bits() << first;
        }
        (nears, bits)
    }

    #[inline(always)]
    fn enter(
        &self,
        node: &Node,
        floor: Float<L>,
        t_max: Float<L>,
        load: impl Fn(&[f32; WIDTH]) -> Float<L>,
    ) -> (Float<L>, Mask<L>) {
        let near = self.heading.planes(node, false, &load).mul_add(self.near_scale, self.near_shift);
        let far = self.heading.planes(node, true, &load).mul_add(self.far_scale, self.far_shift);
        let near = near.x.max(near.y).max(near.z.max(floor));
        (near, near.le(exit(far, t_max)))
    }
}

/// Where a ray leaves a box, or ends.
///
/// In an unused slot `far.z` is −∞ or NaN, whatever the ray. It comes last, where `min` passes NaN on, so that no ray
/// enters such a slot and the BVHs can be read unchecked.
#[inline(always)]
pub fn exit<L: Lanes>(far: Vector<L>, t_max: Float<L>) -> Float<L> {
    far.x.min(far.y).min(t_max.min(far.z))
}

#[inline(always)]
fn range<L: Lanes>(values: Float<L>, active: Mask<L>) -> (f32, f32) {
    (active.select(values, f32::MAX).reduce_min(), active.select(values, f32::MIN).reduce_max())
}
