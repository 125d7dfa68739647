//! One lane: `--simd scalar`, and a GPU's thread.

use core::num::Wrapping;

use super::Lanes;
use crate::counting::{Counter, NoCounter};

/// A single lane in ordinary registers. With `GPU` it has a GPU's arithmetic.
#[derive(Clone, Copy, Debug, Default)]
pub struct X1<C, const GPU: bool = false>(C);

/// For work on one ray at a time within a kernel. It rounds alike on every device.
pub type Scalar = X1<NoCounter>;

/// The lane of a GPU's thread.
pub type Thread = X1<NoCounter, true>;

#[cfg(target_arch = "nvptx64")]
use core::f32::math::{mul_add, sqrt};

#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
fn mul_add(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
fn sqrt(a: f32) -> f32 {
    a.sqrt()
}

type U = Wrapping<u32>;

/// Defines each `fn name(arguments) -> Type = body;` as an always-inlined function.
macro_rules! inlined {
    ($(fn $name:ident($($argument:tt)*) -> $output:ty = $body:expr;)*) => {
        $(#[inline(always)]
        fn $name($($argument)*) -> $output {
            $body
        })*
    };
}
#[cfg(not(target_arch = "nvptx64"))]
pub(super) use inlined;

impl<C: Counter, const GPU: bool> Lanes for X1<C, GPU> {
    type Counter = C;
    const WIDTH: usize = 1;
    type F = f32;
    type U = U;
    type M = bool;
    type Oct = Self;
    type Quad = Self;
    type Double = Self;

    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn join<'a>(self, quad: impl Fn(usize) -> &'a [f32]) -> f32 {
        quad(0)[0]
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn level(self) -> Option<fearless_simd::Level> {
        None
    }

    inlined! {
        fn double(self) -> Self = self;
        fn oct(self) -> Self = self;
        fn quad(self) -> Self = self;
        fn splat(self, value: f32) -> f32 = value;
        fn load(self, values: &[f32]) -> f32 = values[0];
        fn store(a: f32, values: &mut [f32]) -> () = values[0] = a;
        // The baseline of x86-64 would call a library function to fuse it.
        fn mul_add(a: f32, b: f32, c: f32) -> f32 = if GPU { mul_add(a, b, c) } else { a * b + c };
        fn min(a: f32, b: f32) -> f32 = if GPU { a.min(b) } else if a < b { a } else { b };
        fn max(a: f32, b: f32) -> f32 = if GPU { a.max(b) } else if a > b { a } else { b };
        fn sqrt(a: f32) -> f32 = sqrt(a);
        fn reduce_min(a: f32) -> f32 = a;
        fn reduce_max(a: f32) -> f32 = a;
        fn lt(a: f32, b: f32) -> bool = a < b;
        fn le(a: f32, b: f32) -> bool = a <= b;
        fn eq(a: f32, b: f32) -> bool = a == b;
        fn select(mask: bool, a: f32, b: f32) -> f32 = if mask { a } else { b };
        fn compress(a: f32, mask: bool) -> f32 = if mask { a } else { 0.0 };
        fn expand(a: f32, mask: bool) -> f32 = if mask { a } else { 0.0 };
        fn to_bits(a: f32) -> U = Wrapping(a.to_bits());
        fn from_bits(a: U) -> f32 = f32::from_bits(a.0);
        fn signed_to_float(a: U) -> f32 = a.0 as i32 as f32;
        fn shl(a: U, count: u32) -> U = Wrapping(a.0 << count);
        fn shr(a: U, count: u32) -> U = Wrapping(a.0 >> count);
        fn shr_signed(a: U, count: u32) -> U = Wrapping((a.0 as i32 >> count) as u32);
        fn reverse_bits(a: U) -> U = a.reverse_bits();
        fn int_eq(a: U, b: U) -> bool = a == b;
        fn signed_lt(a: U, b: U) -> bool = (a.0 as i32) < b.0 as i32;
        fn reduce_signed_min(a: U) -> u32 = a.0;
        fn mask_bits(mask: bool) -> u32 = mask.into();
    }
}
