//! Where the AOVs of a camera ray go.

use louver_kernel::path::aov::{self, Geometric, Guides};
use louver_kernel::simd::{Float, Thread, Vector};

use crate::layout::aov::*;

/// `write` takes the index of one of the sample's floats, which are in the order of a pixel's, and its value.
pub struct Sample<W> {
    pub aovs: u32,
    pub write: W,
}

impl<W: FnMut(u32, f32)> Sample<W> {
    #[inline(always)]
    fn set<const N: usize>(&mut self, aov: u32, values: [f32; N]) {
        if self.aovs & aov != 0 {
            let before = self.aovs & (aov - 1);
            let first = before.count_ones() + 2 * (before & VECTORS).count_ones();
            for (index, value) in values.into_iter().enumerate() {
                (self.write)(first + index as u32, value);
            }
        }
    }

    #[inline(always)]
    pub fn wants_guides(&self) -> bool {
        self.aovs & (ALBEDO | NORMAL | GUIDE_ALBEDO | GUIDE_NORMAL) != 0
    }

    #[inline(always)]
    pub fn finish(&mut self, color: Vector<Thread>, alpha: Float<Thread>) {
        self.set(COLOR, color.lane(0));
        self.set(ALPHA, [alpha.lane(0)]);
        self.set(MOMENT, [aov::moment(color).lane(0)]);
    }

    #[inline(always)]
    pub fn record_centre(&mut self, Geometric { depth, distance, id, mask, position }: Geometric) {
        self.set(DEPTH, [depth]);
        self.set(DISTANCE, [distance]);
        self.set(ID, [id]);
        self.set(MASK, [mask]);
        self.set(POSITION, position);
    }
}

impl<W: FnMut(u32, f32)> Guides for Sample<W> {
    #[inline(always)]
    fn set_first_hit(&mut self, _: u32, albedo: [f32; 3], normal: [f32; 3]) {
        self.set(ALBEDO, albedo);
        self.set(NORMAL, normal);
    }

    #[inline(always)]
    fn set_guides(&mut self, _: u32, albedo: [f32; 3], normal: [f32; 3]) {
        self.set(GUIDE_ALBEDO, albedo);
        self.set(GUIDE_NORMAL, normal);
    }
}
