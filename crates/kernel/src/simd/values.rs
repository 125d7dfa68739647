//! A number or a truth value in every lane, with operators.

use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use super::{Lanes, MAX_WIDTH};
use crate::math::ROUNDER;

const SIGN: u32 = 1 << 31;

/// An `f32` in every lane.
#[derive(Clone, Copy)]
pub struct Float<L: Lanes>(L::F, L);

/// A `u32` in every lane. Arithmetic wraps.
#[derive(Clone, Copy)]
pub struct Uint<L: Lanes>(L::U, L);

/// A `bool` in every lane.
#[derive(Clone, Copy)]
pub struct Mask<L: Lanes>(L::M, L);

/// Lanes, or a plain number that stands for itself in every lane.
pub trait Operand<L: Lanes, T>: Copy {
    /// The value in every lane.
    fn widen(self, lanes: L) -> T;
}

macro_rules! operands {
    ($type:ident, $scalar:ty: $($trait:ident $method:ident),*) => {
        impl<L: Lanes> Operand<L, $type<L>> for $type<L> {
            #[inline(always)]
            fn widen(self, _: L) -> Self {
                self
            }
        }

        impl<L: Lanes> Operand<L, $type<L>> for $scalar {
            #[inline(always)]
            fn widen(self, lanes: L) -> $type<L> {
                $type::splat(lanes, self)
            }
        }

        $(impl<L: Lanes, T: Operand<L, Self>> $trait<T> for $type<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self(self.0.$method(other.widen(self.1).0), self.1)
            }
        })*
    };
}

operands!(Float, f32: Add add, Sub sub, Mul mul, Div div);
operands!(Uint, u32: Add add, Sub sub, Mul mul, BitAnd bitand, BitOr bitor, BitXor bitxor);
operands!(Mask, bool: BitAnd bitand, BitOr bitor);

impl<L: Lanes> Float<L> {
    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(lanes: L, value: f32) -> Self {
        Self(lanes.splat(value), lanes)
    }

    /// The first `L::WIDTH` of `values`.
    #[inline(always)]
    pub fn load(lanes: L, values: &[f32]) -> Self {
        Self(lanes.load(values), lanes)
    }

    #[cfg(not(target_arch = "nvptx64"))]
    #[inline(always)]
    pub(super) fn from_register(register: L::F, lanes: L) -> Self {
        Self(register, lanes)
    }

    /// Writes the first `L::WIDTH` of `values`.
    #[inline(always)]
    pub fn store(self, values: &mut [f32]) {
        L::store(self.0, values);
    }

    #[inline(always)]
    pub fn lanes(self) -> L {
        self.1
    }

    #[inline(always)]
    pub fn lane(self, index: usize) -> f32 {
        self.to_array()[index % L::WIDTH]
    }

    /// Filled up with zeros.
    #[inline(always)]
    pub fn to_array(self) -> [f32; MAX_WIDTH] {
        let mut values = [0.0; MAX_WIDTH];
        self.store(&mut values);
        values
    }

    /// `value` in each of these lanes.
    #[inline(always)]
    pub fn like(self, value: f32) -> Self {
        Self::splat(self.1, value)
    }

    /// `1 - self`.
    #[inline(always)]
    pub fn complement(self) -> Self {
        self.like(1.0) - self
    }

    /// From `self` at 0 to `other` at 1.
    #[inline(always)]
    pub fn lerp(self, other: Self, share: Self) -> Self {
        (other - self).mul_add(share, self)
    }

    /// Kept from 0 to 1.
    #[inline(always)]
    pub fn saturate(self) -> Self {
        self.max(0.0).min(1.0)
    }

    /// Rounded down, for magnitudes below 2²². A whole number may give the one before it.
    #[inline(always)]
    pub fn floor(self) -> Self {
        self - 0.5 + ROUNDER - ROUNDER
    }

    /// Of a whole number of that size, as an `i32`.
    #[inline(always)]
    pub fn to_integer(self) -> Uint<L> {
        (self + ROUNDER).to_bits() - ROUNDER.to_bits()
    }

    /// Zero, even for NaN, in the lanes outside `mask`.
    #[inline(always)]
    pub fn only(self, mask: Mask<L>) -> Self {
        mask.select(self, 0.0)
    }

    /// `self * factor + term`, fused where the instruction set can.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<L, Self>, term: impl Operand<L, Self>) -> Self {
        Self(L::mul_add(self.0, factor.widen(self.1).0, term.widen(self.1).0), self.1)
    }

    /// On the CPU it is NaN if `other` is, and unspecified if only `self` is. Likewise [`Self::max`].
    #[inline(always)]
    pub fn min(self, other: impl Operand<L, Self>) -> Self {
        Self(L::min(self.0, other.widen(self.1).0), self.1)
    }

    #[inline(always)]
    pub fn max(self, other: impl Operand<L, Self>) -> Self {
        Self(L::max(self.0, other.widen(self.1).0), self.1)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        (self.to_bits() & !SIGN).as_float()
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(L::sqrt(self.0), self.1)
    }

    /// A true division: approximate reciprocals differ between vendors.
    #[inline(always)]
    pub fn recip(self) -> Self {
        Self::splat(self.1, 1.0) / self
    }

    /// The root and the division overlap, where `sqrt().recip()` would wait for one and then the other.
    #[inline(always)]
    pub fn recip_sqrt(self) -> Self {
        self.sqrt() * self.recip()
    }

    /// Negated in the lanes where `sign` has its sign bit set.
    #[inline(always)]
    pub fn flip_by(self, sign: Self) -> Self {
        (self.to_bits() ^ (sign.to_bits() & SIGN)).as_float()
    }

    /// The lanes whose sign bit is set, so also −0.
    #[inline(always)]
    pub fn is_negative(self) -> Mask<L> {
        self.to_bits().signed_lt(0)
    }

    #[inline(always)]
    pub fn reduce_min(self) -> f32 {
        L::reduce_min(self.0)
    }

    #[inline(always)]
    pub fn reduce_max(self) -> f32 {
        L::reduce_max(self.0)
    }

    #[inline(always)]
    pub fn lt(self, other: impl Operand<L, Self>) -> Mask<L> {
        Mask(L::lt(self.0, other.widen(self.1).0), self.1)
    }

    #[inline(always)]
    pub fn le(self, other: impl Operand<L, Self>) -> Mask<L> {
        Mask(L::le(self.0, other.widen(self.1).0), self.1)
    }

    #[inline(always)]
    pub fn gt(self, other: impl Operand<L, Self>) -> Mask<L> {
        other.widen(self.1).lt(self)
    }

    #[inline(always)]
    pub fn ge(self, other: impl Operand<L, Self>) -> Mask<L> {
        other.widen(self.1).le(self)
    }

    #[inline(always)]
    pub fn eq(self, other: impl Operand<L, Self>) -> Mask<L> {
        Mask(L::eq(self.0, other.widen(self.1).0), self.1)
    }

    /// Moves the lanes of `mask` to the front, in order.
    #[inline(always)]
    pub fn compress(self, mask: Mask<L>) -> Self {
        Self(L::compress(self.0, mask.0), self.1)
    }

    /// Undoes [`Self::compress`]. The other lanes are zero.
    #[inline(always)]
    pub fn expand(self, mask: Mask<L>) -> Self {
        Self(L::expand(self.0, mask.0), self.1)
    }

    #[inline(always)]
    pub fn to_bits(self) -> Uint<L> {
        Uint(L::to_bits(self.0), self.1)
    }
}

impl<L: Lanes> Neg for Float<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0, self.1)
    }
}

impl<L: Lanes> Uint<L> {
    #[inline(always)]
    pub fn splat(lanes: L, value: u32) -> Self {
        Float::splat(lanes, f32::from_bits(value)).to_bits()
    }

    #[inline(always)]
    pub fn load(lanes: L, values: &[u32]) -> Self {
        Float::load(lanes, bytemuck::cast_slice(values)).to_bits()
    }

    #[inline(always)]
    pub fn reduce_signed_min(self) -> u32 {
        L::reduce_signed_min(self.0)
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub fn lane_indices(lanes: L) -> Self {
        Self::load(lanes, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    }

    #[inline(always)]
    pub fn lane(self, index: usize) -> u32 {
        self.as_float().lane(index).to_bits()
    }

    /// The same bits, read as floats.
    #[inline(always)]
    pub fn as_float(self) -> Float<L> {
        Float(L::from_bits(self.0), self.1)
    }

    /// The value, read as an `i32`.
    #[inline(always)]
    pub fn signed_to_float(self) -> Float<L> {
        Float(L::signed_to_float(self.0), self.1)
    }

    #[inline(always)]
    pub fn shr_signed(self, count: u32) -> Self {
        Self(L::shr_signed(self.0, count), self.1)
    }

    #[inline(always)]
    pub fn reverse_bits(self) -> Self {
        Self(L::reverse_bits(self.0), self.1)
    }

    #[inline(always)]
    pub fn eq(self, other: impl Operand<L, Self>) -> Mask<L> {
        Mask(L::int_eq(self.0, other.widen(self.1).0), self.1)
    }

    /// The lanes that have any of `flags`.
    #[inline(always)]
    pub fn has(self, flags: u32) -> Mask<L> {
        !(self & flags).eq(0)
    }

    #[inline(always)]
    pub fn to_array(self) -> [u32; MAX_WIDTH] {
        bytemuck::cast(self.as_float().to_array())
    }

    /// Takes the lanes that have the value of the first out of `mask`, and returns that value with them.
    #[inline(always)]
    pub fn take_alike(self, mask: &mut Mask<L>) -> Option<(u32, Mask<L>)> {
        let value = self.lane(mask.indices().next()?);
        let alike = *mask & self.eq(value);
        *mask = *mask & !alike;
        Some((value, alike))
    }

    /// Compares as `i32`, which x86 does in one instruction.
    #[inline(always)]
    pub fn signed_lt(self, other: impl Operand<L, Self>) -> Mask<L> {
        Mask(L::signed_lt(self.0, other.widen(self.1).0), self.1)
    }
}

impl<L: Lanes> Shl<u32> for Uint<L> {
    type Output = Self;

    #[inline(always)]
    fn shl(self, count: u32) -> Self {
        Self(L::shl(self.0, count), self.1)
    }
}

impl<L: Lanes> Shr<u32> for Uint<L> {
    type Output = Self;

    #[inline(always)]
    fn shr(self, count: u32) -> Self {
        Self(L::shr(self.0, count), self.1)
    }
}

impl<L: Lanes> Mask<L> {
    #[inline(always)]
    pub fn splat(lanes: L, value: bool) -> Self {
        Uint::splat(lanes, value.into()).eq(1)
    }

    #[inline(always)]
    pub fn lanes(self) -> L {
        self.1
    }

    /// Undoes [`Self::bits`].
    #[inline(always)]
    pub fn from_bits(lanes: L, bits: u32) -> Self {
        let own = Uint::load(lanes, &core::array::from_fn::<_, MAX_WIDTH, _>(|lane| 1 << lane));
        (own & bits).eq(own)
    }

    /// Bit `i` is lane `i`.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        L::mask_bits(self.0)
    }

    /// The lanes that are set, lowest first.
    #[inline(always)]
    pub fn indices(self) -> impl Iterator<Item = usize> + use<L> {
        set_bits(self.bits()).map(|lane| lane % L::WIDTH)
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.bits() != 0
    }

    #[inline(always)]
    pub fn all(self) -> bool {
        self.bits() == (1 << L::WIDTH) - 1
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.bits().count_ones() as usize
    }

    #[inline(always)]
    pub fn select(self, yes: impl Operand<L, Float<L>>, no: impl Operand<L, Float<L>>) -> Float<L> {
        Float(L::select(self.0, yes.widen(self.1).0, no.widen(self.1).0), self.1)
    }

    #[inline(always)]
    pub fn select_uint(self, yes: impl Operand<L, Uint<L>>, no: impl Operand<L, Uint<L>>) -> Uint<L> {
        self.select(yes.widen(self.1).as_float(), no.widen(self.1).as_float()).to_bits()
    }
}

impl<L: Lanes> Not for Mask<L> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0, self.1)
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(
        #[inline(always)]
        move || {
            let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            lowest
        },
    )
}
