//! Constants that kernels share with the code that prepares their data.

/// Marks a `u32` index that refers to nothing.
pub const NONE: u32 = u32::MAX;

/// Sixteen times the relative error of one `f32` operation: room for the longest chain of roundings in
/// an intersection test. Boxes are padded, and spawned rays offset, by this share of their coordinates.
pub const ROUNDING_BOUND: f32 = 1.0 / (1 << 20) as f32;

/// Adding this to a number of less than 2²² leaves the nearest integer in the low bits of the sum. Taking it off
/// again leaves that integer as a float.
pub const ROUNDER: f32 = (3 << 22) as f32;

/// `bits` if `set`, else none.
#[inline(always)]
pub fn flag(set: bool, bits: u32) -> u32 {
    if set { bits } else { 0 }
}
