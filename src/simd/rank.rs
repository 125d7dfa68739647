//! Orders the children of a node that a ray enters.

use super::{Float, Lanes, Uint};

/// For each of eight lanes and each set of them: the set's other lanes in order, then that one.
static ORDERS: [[[u8; 8]; 256]; 8] = {
    let mut orders = [[[0; 8]; 256]; 8];
    let mut index = 0;
    while index < 256 * 8 {
        let (set, nearest) = (index / 8, index % 8);
        let (mut lane, mut count) = (0, 0);
        while lane < 8 {
            if set >> lane & 1 != 0 && lane != nearest {
                orders[nearest][set][count] = lane as u8;
                count += 1;
            }
            lane += 1;
        }
        orders[nearest][set][count] = nearest as u8;
        index += 1;
    }
    orders
};

impl<L: Lanes> Float<L> {
    /// For [`Self::permute`]: the lanes of `set`, of eight.
    #[inline(always)]
    pub(crate) fn in_order(set: u32) -> &'static [u8; 8] {
        &ORDERS[7][set as usize % 256]
    }

    /// The lanes of `set`, with the least last. There must be eight, finite and not negative, with the least in `set`
    /// unless that is empty.
    #[inline(always)]
    pub(crate) fn least_last(self, set: u32) -> &'static [u8; 8] {
        let tagged = ((self.to_bits() & !7) | Uint::lane_indices(self.lanes())).as_float();
        &ORDERS[tagged.reduce_min().to_bits() as usize % 8][set as usize % 256]
    }
}
