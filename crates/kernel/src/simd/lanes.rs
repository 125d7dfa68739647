//! The operations that an instruction set provides at one width.

use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use crate::counting::Counter;

/// Proof that an instruction set is present, with a lane count.
///
/// Kernels use it through [`Float`](super::Float), [`Uint`](super::Uint) and [`Mask`](super::Mask).
/// Within one instruction set, every width gives the same bits.
pub trait Lanes: Copy + Send + Sync + 'static {
    const WIDTH: usize;
    /// Whether kernels on these lanes count their work. If not, the counting is not compiled at all.
    const COUNTING: bool = Self::Counter::COUNTS;
    type Counter: Counter;

    type F: Copy
        + Add<Output = Self::F>
        + Sub<Output = Self::F>
        + Mul<Output = Self::F>
        + Div<Output = Self::F>
        + Neg<Output = Self::F>;
    type U: Copy
        + Add<Output = Self::U>
        + Sub<Output = Self::U>
        + Mul<Output = Self::U>
        + BitAnd<Output = Self::U>
        + BitOr<Output = Self::U>
        + BitXor<Output = Self::U>;
    type M: Copy + BitAnd<Output = Self::M> + BitOr<Output = Self::M> + Not<Output = Self::M>;

    /// At most eight lanes: one ray against the children of a node.
    type Oct: Lanes;
    /// At most four lanes: one ray against the triangles of a leaf.
    type Quad: Lanes;
    /// Twice the lanes, up to sixteen: a packet that shares the cost of walking a BVH among more rays.
    type Double: Lanes;
    fn double(self) -> Self::Double;
    fn oct(self) -> Self::Oct;
    fn quad(self) -> Self::Quad;

    /// Runs `body`, which must be `#[inline(always)]`, compiled for this instruction set.
    fn enter<R>(self, body: impl FnOnce() -> R) -> R;

    /// The proof of the instruction set, for intrinsics. One lane has none.
    #[cfg(target_arch = "x86_64")]
    fn level(self) -> Option<fearless_simd::Level>;

    fn splat(self, value: f32) -> Self::F;
    fn load(self, values: &[f32]) -> Self::F;
    fn join<'a>(self, quad: impl Fn(usize) -> &'a [f32]) -> Self::F;
    fn store(a: Self::F, values: &mut [f32]);
    fn mul_add(a: Self::F, b: Self::F, c: Self::F) -> Self::F;
    fn min(a: Self::F, b: Self::F) -> Self::F;
    fn max(a: Self::F, b: Self::F) -> Self::F;
    fn sqrt(a: Self::F) -> Self::F;
    fn reduce_min(a: Self::F) -> f32;
    fn reduce_max(a: Self::F) -> f32;
    fn lt(a: Self::F, b: Self::F) -> Self::M;
    fn le(a: Self::F, b: Self::F) -> Self::M;
    fn eq(a: Self::F, b: Self::F) -> Self::M;
    fn select(mask: Self::M, a: Self::F, b: Self::F) -> Self::F;
    fn compress(a: Self::F, mask: Self::M) -> Self::F;
    fn expand(a: Self::F, mask: Self::M) -> Self::F;

    fn to_bits(a: Self::F) -> Self::U;
    fn from_bits(a: Self::U) -> Self::F;
    fn signed_to_float(a: Self::U) -> Self::F;
    fn shl(a: Self::U, count: u32) -> Self::U;
    fn shr(a: Self::U, count: u32) -> Self::U;
    fn shr_signed(a: Self::U, count: u32) -> Self::U;
    fn reverse_bits(a: Self::U) -> Self::U;
    fn int_eq(a: Self::U, b: Self::U) -> Self::M;
    fn signed_lt(a: Self::U, b: Self::U) -> Self::M;
    fn reduce_signed_min(a: Self::U) -> u32;

    fn mask_bits(mask: Self::M) -> u32;
}
