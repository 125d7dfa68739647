//! A three-component vector or colour in every lane, unrolled over x, y and z.

use core::ops::{Add, Mul, Neg, Sub};

use super::values::Operand;
use super::{Float, Lanes, Mask};

/// One vector to a lane: the x components share a register, and so do y and z.
#[derive(Clone, Copy)]
pub struct Vector<L: Lanes> {
    /// Or red.
    pub x: Float<L>,
    /// Or green.
    pub y: Float<L>,
    /// Or blue.
    pub z: Float<L>,
}

/// A vector whose components are `$body`, with each named vector standing for its own component.
macro_rules! each {
    ($($name:ident = $vector:expr),* => $body:expr) => {
        Vector {
            x: { $(let $name = $vector.x;)* $body },
            y: { $(let $name = $vector.y;)* $body },
            z: { $(let $name = $vector.z;)* $body },
        }
    };
}

impl<L: Lanes> Vector<L> {
    /// From its components.
    #[inline(always)]
    pub fn new(x: Float<L>, y: Float<L>, z: Float<L>) -> Self {
        Self { x, y, z }
    }

    /// The same vector in every lane.
    #[inline(always)]
    pub fn splat(lanes: L, [x, y, z]: [f32; 3]) -> Self {
        Self::new(Float::splat(lanes, x), Float::splat(lanes, y), Float::splat(lanes, z))
    }

    /// In one lane.
    #[inline(always)]
    pub fn of(values: [f32; 3]) -> Self
    where
        L: Default,
    {
        Self::splat(L::default(), values)
    }

    /// The same three vectors in every lane.
    #[inline(always)]
    pub fn splat_rows(lanes: L, [x, y, z]: [[f32; 3]; 3]) -> [Self; 3] {
        [Self::splat(lanes, x), Self::splat(lanes, y), Self::splat(lanes, z)]
    }

    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> Float<L> {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    /// The cross product.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y.mul_add(other.z, -(self.z * other.y)),
            self.z.mul_add(other.x, -(self.x * other.z)),
            self.x.mul_add(other.y, -(self.y * other.x)),
        )
    }

    /// Three consecutive values from `at` on.
    #[inline(always)]
    pub fn at(values: &[Float<L>], at: usize) -> Self {
        Self::new(values[at], values[at + 1], values[at + 2])
    }

    #[inline(always)]
    pub fn lanes(self) -> L {
        self.x.lanes()
    }

    #[inline(always)]
    pub fn lane(self, index: usize) -> [f32; 3] {
        [self.x.lane(index), self.y.lane(index), self.z.lane(index)]
    }

    #[inline(always)]
    pub fn grey(value: Float<L>) -> Self {
        Self::new(value, value, value)
    }

    #[inline(always)]
    pub fn mean(self) -> Float<L> {
        (self.x + self.y + self.z) * (1.0 / 3.0)
    }

    /// Zero, even for NaN, in the lanes outside `mask`.
    #[inline(always)]
    pub fn only(self, mask: Mask<L>) -> Self {
        each!(a = self => a.only(mask))
    }

    /// `self * factor + term`.
    #[inline(always)]
    pub fn scale_add(self, factor: Float<L>, term: Self) -> Self {
        each!(a = self, c = term => a.mul_add(factor, c))
    }

    /// `self * factor + term`, component by component.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        each!(a = self, b = factor, c = term => a.mul_add(b, c))
    }

    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * self.dot(self).recip_sqrt()
    }

    /// One Newton step, which stops a unit vector drifting over many bounces.
    #[inline(always)]
    pub fn renormalize(self) -> Self {
        self * self.dot(self).mul_add(-0.5, 1.5)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        each!(a = self => a.abs())
    }

    #[inline(always)]
    pub fn min(self, ceiling: impl Operand<L, Float<L>>) -> Self {
        each!(a = self => a.min(ceiling))
    }

    #[inline(always)]
    pub fn max(self, floor: impl Operand<L, Float<L>>) -> Self {
        each!(a = self => a.max(floor))
    }

    /// Each component kept from 0 to that of `most`.
    #[inline(always)]
    pub fn within(self, most: Self) -> Self {
        each!(a = self, b = most => a.gt(0.0).select(a.min(b), 0.0))
    }

    /// As [`Float::floor`].
    #[inline(always)]
    pub fn floor(self) -> Self {
        each!(a = self => a.floor())
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        each!(a = self => a.recip())
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each!(a = self => a.sqrt())
    }

    /// As [`Float::decay`].
    #[inline(always)]
    pub fn decay(self) -> Self {
        each!(a = self => a.decay())
    }

    #[inline(always)]
    pub fn ln(self) -> Self {
        each!(a = self => a.ln())
    }

    /// `term` added to each component.
    #[inline(always)]
    pub fn plus(self, term: impl Operand<L, Float<L>>) -> Self {
        each!(a = self => a + term)
    }

    /// From `self` at 0 to `other` at 1.
    #[inline(always)]
    pub fn lerp(self, other: Self, share: Float<L>) -> Self {
        (other - self).scale_add(share, self)
    }

    #[inline(always)]
    pub fn min_component(self) -> Float<L> {
        self.x.min(self.y).min(self.z)
    }

    /// Corners for [`Self::widen`] to start from.
    #[inline(always)]
    pub fn empty_box(lanes: L) -> [Self; 2] {
        [Self::splat(lanes, [f32::MAX; 3]), Self::splat(lanes, [f32::MIN; 3])]
    }

    /// The corners of a box, moved out to take this vector in unless it is NaN.
    #[inline(always)]
    pub fn widen(self, [least, most]: [Self; 2]) -> [Self; 2] {
        if cfg!(target_arch = "x86_64") {
            // There, `min` and `max` give their second operand for a NaN.
            return [each!(a = self, b = least => a.min(b)), each!(a = self, b = most => a.max(b))];
        }
        [
            each!(a = self, b = least => a.lt(b).select(a, b)),
            each!(a = self, b = most => b.lt(a).select(a, b)),
        ]
    }

    #[inline(always)]
    pub fn max_component(self) -> Float<L> {
        self.x.max(self.y).max(self.z)
    }

    /// Reversed in the lanes where `sign` is negative.
    #[inline(always)]
    pub fn flip_by(self, sign: Float<L>) -> Self {
        each!(a = self => a.flip_by(sign))
    }

    /// This vector in the lanes of `mask`, and `other` in the rest.
    #[inline(always)]
    pub fn where_else(self, mask: Mask<L>, other: Self) -> Self {
        each!(a = self, b = other => mask.select(a, b))
    }

    #[inline(always)]
    pub fn compress(self, mask: Mask<L>) -> Self {
        each!(a = self => a.compress(mask))
    }

    #[inline(always)]
    pub fn expand(self, mask: Mask<L>) -> Self {
        each!(a = self => a.expand(mask))
    }

    /// The product of the matrix with these rows and this vector.
    #[inline(always)]
    pub fn by_rows(self, rows: &[Self; 3]) -> Self {
        Self::new(rows[0].dot(self), rows[1].dot(self), rows[2].dot(self))
    }

    /// The product of the matrix with these columns and this vector.
    #[inline(always)]
    pub fn by_columns(self, columns: &[Self; 3]) -> Self {
        columns[0].scale_add(self.x, columns[1].scale_add(self.y, columns[2] * self.z))
    }
}

macro_rules! componentwise {
    ($($trait:ident $method:ident),*) => {
        $(impl<L: Lanes> $trait for Vector<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each!(a = self, b = other => a.$method(b))
            }
        })*
    };
}

componentwise!(Add add, Sub sub, Mul mul);

impl<L: Lanes> Mul<Float<L>> for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Float<L>) -> Self {
        each!(a = self => a * factor)
    }
}

impl<L: Lanes> Mul<f32> for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        each!(a = self => a * factor)
    }
}

impl<L: Lanes> Neg for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        each!(a = self => -a)
    }
}
