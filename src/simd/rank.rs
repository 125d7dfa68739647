//! Orders the children of a node that a ray enters.

use super::{Float, Lanes, Mask, Uint};

/// For each set of eight lanes and a nearest among them, the lanes in order with that one last.
static ORDERS: [[[u8; 8]; 8]; 256] = {
    let mut orders = [[[0; 8]; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (set, nearest) = (index / 8, index % 8);
        let (mut lane, mut count) = (0, 0);
        while lane < 8 {
            if set >> lane & 1 != 0 && lane != nearest {
                orders[set][nearest][count] = lane as u8;
                count += 1;
            }
            lane += 1;
        }
        orders[set][nearest][count] = nearest as u8;
        index += 1;
    }
    orders
};

impl<L: Lanes> Float<L> {
    /// Moves the lanes of `mask` to the front of each of `values`, with the one of the least key last among
    /// them. There must be eight lanes, and the keys must not be negative.
    #[inline(always)]
    pub(crate) fn rank(keys: Self, mask: Mask<L>, [a, b]: [Self; 2]) -> [Self; 2] {
        let tagged = ((keys.to_bits() & !7) | Uint::lane_indices(keys.lanes())).as_float();
        let nearest = mask.select(tagged, f32::INFINITY).reduce_min().to_bits() as usize;
        let order = &ORDERS[mask.bits() as usize % 256][nearest % 8];
        [a.permute(order), b.permute(order)]
    }
}
