//! Orders the children of a node that a ray enters.

use super::{Float, Lanes, Uint};

/// The lanes of each set of eight, in order.
static ORDERS: [[u8; 8]; 256] = {
    let mut orders = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (set, lane) = (index / 8, index % 8);
        if set >> lane & 1 != 0 {
            orders[set][(set & ((1 << lane) - 1)).count_ones() as usize] = lane as u8;
        }
        index += 1;
    }
    orders
};

/// For [`Float::permute`].
#[inline(always)]
pub fn order_of(set: u32) -> &'static [u8; 8] {
    &ORDERS[set as usize % 256]
}

impl<L: Lanes> Float<L> {
    /// There must be eight lanes, finite and not negative. Values within seven steps of rounding may be confused.
    #[inline(always)]
    pub fn least_lane(self) -> usize {
        // As integers: a tagged zero is a denormal float, and would lose its tag in a program that flushes those.
        let tagged = (self.to_bits() & !7) | Uint::lane_indices(self.lanes());
        tagged.reduce_signed_min() as usize % 8
    }
}
