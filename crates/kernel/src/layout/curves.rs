//! The record of curves.

use bytemuck::{Pod, Zeroable};

use super::LEAF_SIZE;

/// Straight segments that lie close together. The first repeats to fill it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CurveBlock {
    /// By end, then x, y, z and radius, then segment.
    pub ends: [[[f32; LEAF_SIZE]; 4]; 2],
}
