//! A register as groups of four lanes, each of which has a record of its own.

use super::{Float, Lanes, MAX_WIDTH, Vector, gather};

/// The most groups in a register.
pub const MAX_QUADS: usize = MAX_WIDTH / 4;

impl<L: Lanes> Float<L> {
    /// Each group is the start of the slice that `quad` gives for its number.
    #[inline(always)]
    pub fn join<'a>(lanes: L, quad: impl Fn(usize) -> &'a [f32]) -> Self {
        Self::from_register(lanes.join(quad), lanes)
    }

    /// Within each group, swaps the roles of lane and register. There must be four lanes or more.
    #[inline(always)]
    pub(super) fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let (ab, cd) = (a.shuffle::<0x44>(b), c.shuffle::<0x44>(d));
        let (ab_high, cd_high) = (a.shuffle::<0xee>(b), c.shuffle::<0xee>(d));
        [
            ab.shuffle::<0x88>(cd),
            ab.shuffle::<0xdd>(cd),
            ab_high.shuffle::<0x88>(cd_high),
            ab_high.shuffle::<0xdd>(cd_high),
        ]
    }

    /// The four `fields` of each lane, side by side. Filled up with zeros.
    #[inline(always)]
    pub fn records(fields: [Self; 4]) -> [[f32; 4]; MAX_WIDTH] {
        let mut records = [[0.0; 4]; MAX_WIDTH];
        if L::WIDTH == 1 {
            records[0] = fields.map(|field| field.lane(0));
            return records;
        }
        let turned = Self::transpose(fields);
        for lane in 0..L::WIDTH {
            records[lane] = turned[lane % 4].to_array().as_chunks().0[lane / 4];
        }
        records
    }
}

impl<L: Lanes> Vector<L> {
    /// All lanes of a group get the first three values of its `record`.
    #[inline(always)]
    pub fn spread<'a>(lanes: L, record: impl Fn(usize) -> &'a [f32]) -> Self {
        if L::WIDTH <= 4 {
            return Self::splat(lanes, [record(0)[0], record(0)[1], record(0)[2]]);
        }
        let all = Float::join(lanes, record);
        Self::new(all.shuffle::<0x00>(all), all.shuffle::<0x55>(all), all.shuffle::<0xaa>(all))
    }
}

/// The quickest, for records that lie in memory. Every lane must have one.
#[inline(always)]
pub fn gather_in_place<'a, L: Lanes, const N: usize>(
    lanes: L,
    record: impl Fn(usize) -> &'a [f32; N],
) -> [Float<L>; N] {
    if const { L::WIDTH < 4 || N < 4 } {
        return gather(
            lanes,
            (1 << L::WIDTH) - 1,
            #[inline(always)]
            |lane| *record(lane),
        );
    }
    let (mut records, mut registers) = ([record(0); MAX_WIDTH], [Float::splat(lanes, 0.0); N]);
    for (lane, own) in records[..L::WIDTH].iter_mut().enumerate() {
        *own = record(lane);
    }
    for part in 0..N.div_ceil(4) {
        // The last four may overlap those before.
        let first = (4 * part).min(N - 4);
        let mut rows = [Float::splat(lanes, 0.0); 4];
        for (i, row) in rows.iter_mut().enumerate() {
            *row = Float::join(
                lanes,
                #[inline(always)]
                |quad| &records[4 * quad + i][first..],
            );
        }
        registers[first..first + 4].copy_from_slice(&Float::transpose(rows));
    }
    registers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{WithLanes, on_every_lane_type};

    #[derive(Clone, Copy)]
    struct RoundTrip;

    impl WithLanes for RoundTrip {
        type Output = ();

        fn run<L: Lanes>(self, lanes: L) {
            let records: [[f32; 7]; MAX_WIDTH] =
                core::array::from_fn(|lane| core::array::from_fn(|field| (10 * lane + field) as f32));
            let fields = gather_in_place(lanes, |lane| &records[lane]);
            let stored = Float::records([fields[3], fields[4], fields[5], fields[6]]);
            let spread = Vector::spread(lanes, |quad| &records[quad]);
            for lane in 0..L::WIDTH {
                assert_eq!(fields.map(|field| field.lane(lane)), records[lane]);
                assert_eq!(stored[lane], records[lane][3..]);
                assert_eq!(
                    [spread.x, spread.y, spread.z].map(|axis| axis.lane(lane)),
                    records[lane / 4][..3]
                );
            }
        }
    }

    #[test]
    fn records_keep_their_lanes_and_fields() {
        on_every_lane_type(RoundTrip);
    }
}
