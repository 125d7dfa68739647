//! Four, eight and sixteen lanes, on any instruction set of `fearless_simd`.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, mask32x4, mask32x8, mask32x16, u32x4, u32x8, u32x16};

use super::Lanes;
use super::scalar::inlined;
use crate::counting::Counter;

/// The groups of four lanes with these numbers, combined in pairs.
macro_rules! joined {
    ($simd:expr, $quad:ident, [$low:tt, $high:tt]) => {
        joined!($simd, $quad, $low).combine(joined!($simd, $quad, $high))
    };
    ($simd:expr, $quad:ident, $number:literal) => {
        f32x4::from_slice($simd, &$quad($number)[..4])
    };
}

macro_rules! wide_lanes {
    ($name:ident, $width:literal, $float:ident, $uint:ident, $mask:ident, $oct:ident, $double:ident, $join:tt) => {
        #[doc = concat!($width, " lanes of the instruction set `S`.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name<S, C>(pub S, pub C);

        impl<S: Simd, C: Counter> Lanes for $name<S, C> {
            type Counter = C;
            const WIDTH: usize = $width;
            type F = $float<S>;
            type U = $uint<S>;
            type M = $mask<S>;
            type Oct = $oct<S, C>;
            type Quad = X4<S, C>;
            type Double = $double<S, C>;

            #[inline(always)]
            fn enter<R>(self, body: impl FnOnce() -> R) -> R {
                self.0.vectorize(body)
            }

            #[inline(always)]
            fn join<'a>(self, quad: impl Fn(usize) -> &'a [f32]) -> Self::F {
                joined!(self.0, quad, $join)
            }

            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn level(self) -> Option<fearless_simd::Level> {
                Some(self.0.level())
            }

            inlined! {
                fn double(self) -> Self::Double = $double(self.0, self.1);
                fn oct(self) -> Self::Oct = $oct(self.0, self.1);
                fn quad(self) -> Self::Quad = X4(self.0, self.1);
                fn splat(self, value: f32) -> Self::F = $float::splat(self.0, value);
                fn load(self, values: &[f32]) -> Self::F = $float::from_slice(self.0, &values[..$width]);
                fn store(a: Self::F, values: &mut [f32]) -> () = a.store_slice(&mut values[..$width]);
                fn mul_add(a: Self::F, b: Self::F, c: Self::F) -> Self::F = a.mul_add(b, c);
                fn min(a: Self::F, b: Self::F) -> Self::F = a.min(b);
                fn max(a: Self::F, b: Self::F) -> Self::F = a.max(b);
                fn sqrt(a: Self::F) -> Self::F = a.sqrt();
                fn reduce_min(a: Self::F) -> f32 = a.reduce_min();
                fn reduce_max(a: Self::F) -> f32 = a.reduce_max();
                fn lt(a: Self::F, b: Self::F) -> Self::M = a.simd_lt(b);
                fn le(a: Self::F, b: Self::F) -> Self::M = a.simd_le(b);
                fn eq(a: Self::F, b: Self::F) -> Self::M = a.simd_eq(b);
                fn select(mask: Self::M, a: Self::F, b: Self::F) -> Self::F = mask.select(a, b);
                fn compress(a: Self::F, mask: Self::M) -> Self::F = a.compress(mask);
                fn expand(a: Self::F, mask: Self::M) -> Self::F = a.expand(mask);
                fn to_bits(a: Self::F) -> Self::U = a.to_bits();
                fn from_bits(a: Self::U) -> Self::F = $float::from_bits(a);
                fn signed_to_float(a: Self::U) -> Self::F = a.cast_signed().to_float();
                fn shl(a: Self::U, count: u32) -> Self::U = a << count;
                fn shr(a: Self::U, count: u32) -> Self::U = a >> count;
                fn shr_signed(a: Self::U, count: u32) -> Self::U = (a.cast_signed() >> count).cast_unsigned();
                fn reverse_bits(a: Self::U) -> Self::U = a.reverse_bits();
                fn int_eq(a: Self::U, b: Self::U) -> Self::M = a.simd_eq(b);
                fn signed_lt(a: Self::U, b: Self::U) -> Self::M = a.cast_signed().simd_lt(b.cast_signed());
                fn reduce_signed_min(a: Self::U) -> u32 = a.cast_signed().reduce_min() as u32;
                fn mask_bits(mask: Self::M) -> u32 = mask.to_bitmask() as u32;
            }
        }
    };
}

wide_lanes!(X4, 4, f32x4, u32x4, mask32x4, X4, X8, 0);
wide_lanes!(X8, 8, f32x8, u32x8, mask32x8, X8, X16, [0, 1]);
wide_lanes!(X16, 16, f32x16, u32x16, mask32x16, X8, X16, [[0, 1], [2, 3]]);
