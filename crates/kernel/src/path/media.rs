//! The solids that each path is inside of, by priority (Schmidt and Budge 2002).

use bytemuck::Zeroable;

use crate::layout::medium::{self, DEPTH};
use crate::math::NONE;
use crate::simd::{Column, Columns, Lanes, Mask, Uint};

/// Each entry is a [`medium`]. The first is the one that counts: of those with the highest priority, the last that
/// was entered.
#[derive(Clone, Copy)]
pub struct Media<L: Lanes>(pub [Uint<L>; DEPTH]);

impl<L: Lanes> Media<L> {
    #[inline(always)]
    pub fn splat(lanes: L, media: [u32; DEPTH]) -> Self {
        let mut all = [Uint::splat(lanes, NONE); DEPTH];
        for (entry, medium) in all.iter_mut().zip(media) {
            *entry = Uint::splat(lanes, medium);
        }
        Self(all)
    }

    #[inline(always)]
    pub fn current(&self) -> Uint<L> {
        self.0[0]
    }

    #[inline(always)]
    pub fn has(&self, medium: Uint<L>) -> Mask<L> {
        let mut has = self.0[0].eq(medium);
        for entry in &self.0[1..] {
            has = has | entry.eq(medium);
        }
        has
    }

    #[inline(always)]
    pub fn where_else(mut self, mask: Mask<L>, other: Self) -> Self {
        for (entry, other) in self.0.iter_mut().zip(other.0) {
            *entry = mask.select_uint(*entry, other);
        }
        self
    }

    /// Nothing changes where `medium` is `NONE`.
    #[inline(always)]
    pub fn entering(mut self, medium: Uint<L>) -> Self {
        let (mut carried, is_solid) = (medium, !medium.eq(NONE));
        for entry in &mut self.0 {
            let moves = is_solid & !(medium | medium::MATERIAL).signed_lt(*entry);
            (*entry, carried) = (moves.select_uint(carried, *entry), moves.select_uint(*entry, carried));
        }
        self
    }

    /// Likewise. A path that is not in `medium` leaves its current one, since a solid's faces may differ in material.
    #[inline(always)]
    pub fn leaving(mut self, medium: Uint<L>) -> Self {
        let (mut moves, is_solid) = (!self.has(medium), !medium.eq(NONE));
        for index in 0..DEPTH {
            moves = moves | self.0[index].eq(medium);
            let outer = if index + 1 < DEPTH { self.0[index + 1] } else { medium | NONE };
            self.0[index] = (is_solid & moves).select_uint(outer, self.0[index]);
        }
        self
    }
}

/// The [`Media`] of a batch.
#[derive(Clone, Zeroable)]
pub struct MediumStack {
    levels: [Column<u32>; DEPTH],
    /// Zero until any are stored, as in a scene with no solids. Then the levels mean nothing, and cost nothing.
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
    pub fn current<L: Lanes>(&self, lanes: L, at: usize) -> Uint<L> {
        if self.is_used != 0 { self.levels[0].load(lanes, at) } else { Uint::splat(lanes, NONE) }
    }

    /// Counted outwards. Beyond the last, it is `NONE`.
    #[inline(always)]
    pub fn level<L: Lanes>(&self, lanes: L, at: usize, level: u32) -> Uint<L> {
        let mut medium = Uint::splat(lanes, NONE);
        // No indexing, which would move the stack out of a GPU's registers.
        for (column, own) in self.levels.iter().zip(0..) {
            if self.is_used != 0 && own == level {
                medium = column.load(lanes, at);
            }
        }
        medium
    }

    /// They must have been stored.
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Media<L> {
        let mut media = Media::splat(lanes, [NONE; DEPTH]);
        for (entry, level) in media.0.iter_mut().zip(&self.levels) {
            *entry = level.load(lanes, at);
        }
        media
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, media: Media<L>) {
        self.is_used = 1;
        for (level, entry) in self.levels.iter_mut().zip(media.0) {
            level.store(at, entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Scalar;

    /// A negative step leaves that medium. After each, the path must be in the `expected` one.
    fn walk(steps: &[i32], expected: &[u32]) {
        let one = Scalar::default();
        let mut media = Media::splat(one, [NONE; DEPTH]);
        for (&step, &expected) in steps.iter().zip(expected) {
            let medium = Uint::splat(one, step.unsigned_abs());
            media = if step > 0 { media.entering(medium) } else { media.leaving(medium) };
            assert_eq!(media.current().lane(0), expected, "after {step}");
        }
    }

    #[test]
    fn a_path_is_in_what_it_entered_last_and_has_not_left() {
        // Nested; overlapping; left by another material; and deeper than the stack.
        walk(
            &[1, 2, -2, 3, -1, -3, 4, -5, -5, 1, 2, 3, 4, 5, -5, -4, -3, -2],
            &[1, 2, 1, 3, 3, NONE, 4, NONE, NONE, 1, 2, 3, 4, 5, 4, 3, 2, NONE],
        );
    }

    #[test]
    fn a_higher_priority_counts_first() {
        let high = 1 << medium::RANK_SHIFT;
        let top = high as u32;
        walk(&[high, 2, 3, -high, high, -3, -high, -2], &[top, top, top, 3, top, top, 2, NONE]);
    }
}
