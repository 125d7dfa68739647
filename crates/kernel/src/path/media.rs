//! The solids that each path is inside of.

use bytemuck::Zeroable;

use crate::math::NONE;
use crate::simd::{Column, Columns, Lanes, Mask, Uint};

/// Deeper than this, a path forgets the outermost.
const DEPTH: usize = 4;

/// Each entry is a material, or `NONE`.
#[derive(Clone, Zeroable)]
pub struct MediumStack {
    /// The innermost first.
    levels: [Column<u32>; DEPTH],
    /// Zero if the scene has no solids. Then the levels mean nothing, and cost nothing.
    is_used: u32,
}

impl Columns for MediumStack {
    #[inline(always)]
    fn append<L: Lanes>(&mut self, to: usize, other: &Self, at: usize, mask: Mask<L>) {
        self.is_used = other.is_used;
        if self.is_used != 0 {
            for (level, from) in self.levels.iter_mut().zip(&other.levels) {
                level.append(to, from, at, mask);
            }
        }
    }
}

impl MediumStack {
    #[inline(always)]
    pub fn clear<L: Lanes>(&mut self, lanes: L, at: usize, scene_has_solids: bool) {
        self.is_used = scene_has_solids.into();
        if scene_has_solids {
            for level in &mut self.levels {
                level.store(at, Uint::splat(lanes, NONE));
            }
        }
    }

    #[inline(always)]
    pub fn innermost<L: Lanes>(&self, lanes: L, at: usize) -> Uint<L> {
        if self.is_used != 0 { self.levels[0].load(lanes, at) } else { Uint::splat(lanes, NONE) }
    }

    #[inline(always)]
    pub fn enter<L: Lanes>(&mut self, at: usize, mask: Mask<L>, medium: Uint<L>) {
        let mut inner = medium;
        for level in &mut self.levels {
            let own = level.load(mask.lanes(), at);
            level.store_where(at, mask, inner);
            inner = own;
        }
    }

    /// A path that is not in `medium` leaves the innermost, since a solid's faces may differ in material.
    #[inline(always)]
    pub fn leave<L: Lanes>(&mut self, at: usize, mask: Mask<L>, medium: Uint<L>) {
        let lanes = mask.lanes();
        let mut is_inside = Mask::splat(lanes, false);
        for level in &self.levels {
            is_inside = is_inside | level.load(lanes, at).eq(medium);
        }
        let mut moves = !is_inside;
        for index in 0..DEPTH {
            moves = moves | self.levels[index].load(lanes, at).eq(medium);
            let outer = if index + 1 < DEPTH {
                self.levels[index + 1].load(lanes, at)
            } else {
                Uint::splat(lanes, NONE)
            };
            self.levels[index].store_where(at, mask & moves, outer);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Scalar;

    #[test]
    fn a_path_is_in_what_it_entered_last_and_has_not_left() {
        let one = Scalar::default();
        let mut stack = MediumStack::zeroed();
        stack.clear(one, 0, true);
        // Nested; overlapping; left by another material; and deeper than the stack.
        let steps = [1, 2, -2, 3, -1, -3, 4, -5, -5, 1, 2, 3, 4, 5, -5, -4, -3, -2];
        let inside = [1, 2, 1, 3, 3, NONE, 4, NONE, NONE, 1, 2, 3, 4, 5, 4, 3, 2, NONE];
        for (step, expected) in steps.into_iter().zip(inside) {
            let medium = Uint::splat(one, i32::unsigned_abs(step));
            stack.enter(0, Mask::splat(one, step > 0), medium);
            stack.leave(0, Mask::splat(one, step < 0), medium);
            assert_eq!(stack.innermost(one, 0).lane(0), expected, "after {step}");
        }
    }
}
