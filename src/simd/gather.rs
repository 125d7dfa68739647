//! Reads a record for each lane into one register for each field.

use bytemuck::Zeroable;

use super::{Float, Lanes, MAX_WIDTH, Mask, Uint, set_bits};

/// Calls `record` for each lane whose bit is set in `active`. The other lanes are zero.
#[inline(always)]
pub fn gather<L: Lanes, const N: usize>(
    lanes: L,
    active: u32,
    record: impl Fn(usize) -> [f32; N],
) -> [Float<L>; N] {
    let mut fields = [[0.0; MAX_WIDTH]; N];
    for lane in set_bits(active) {
        let lane = lane % L::WIDTH;
        for (field, value) in fields.iter_mut().zip(record(lane)) {
            field[lane] = value;
        }
    }
    let mut registers = [Float::splat(lanes, 0.0); N];
    for i in 0..N {
        registers[i] = Float::load(lanes, &fields[i]);
    }
    registers
}

/// Like [`gather`], and quicker if each record is copied whole from memory or comes from a register.
#[inline(always)]
pub fn gather_whole<L: Lanes, const N: usize>(
    lanes: L,
    active: u32,
    record: impl Fn(usize) -> [f32; N],
) -> [Float<L>; N] {
    if const { L::WIDTH < 8 || N < 4 } {
        return gather(lanes, active, record);
    }
    let mut records = [[0.0; N]; MAX_WIDTH];
    let records = &mut records[..L::WIDTH];
    for lane in set_bits(active) {
        records[lane % L::WIDTH] = record(lane % L::WIDTH);
    }
    gather_in_place(
        lanes,
        #[inline(always)]
        |lane| &records[lane],
    )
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

#[inline(always)]
fn splat_each<L: Lanes, const N: usize>(lanes: L, values: [f32; N]) -> [Float<L>; N] {
    let mut registers = [Float::splat(lanes, 0.0); N];
    for i in 0..N {
        registers[i] = Float::splat(lanes, values[i]);
    }
    registers
}

/// Whether the active lanes of a packet all ask for the same record, as neighbouring rays mostly do.
#[derive(Clone, Copy, Zeroable)]
pub struct Keys {
    active: u32,
    first: u32,
    uniform: bool,
}

impl Keys {
    /// At least one lane must be active.
    #[inline(always)]
    pub fn new<L: Lanes>(lanes: L, keys: &[u32; MAX_WIDTH], active: Mask<L>) -> Self {
        let active = active.bits();
        let first = keys[active.trailing_zeros() as usize % L::WIDTH];
        Self { active, first, uniform: active & !Uint::load(lanes, keys).eq(first).bits() == 0 }
    }

    /// The key of all active lanes, if they have the same one.
    #[inline(always)]
    pub fn only(self) -> Option<u32> {
        self.uniform.then_some(self.first)
    }

    #[inline(always)]
    pub fn active<L: Lanes>(self, lanes: L) -> Mask<L> {
        Mask::from_bits(lanes, self.active)
    }

    /// For the same lanes, when all of them have `key`.
    #[inline(always)]
    pub fn with_only(self, key: u32) -> Self {
        Self { first: key, uniform: true, ..self }
    }

    /// The `record` of each active lane's key. The other lanes are unspecified.
    #[inline(always)]
    pub fn fetch<L: Lanes, const N: usize>(
        self,
        lanes: L,
        keys: &[u32; MAX_WIDTH],
        record: impl Fn(u32) -> [f32; N],
    ) -> [Float<L>; N] {
        if L::WIDTH > 1 && !self.uniform {
            return gather(
                lanes,
                self.active,
                #[inline(always)]
                |lane| record(keys[lane]),
            );
        }
        splat_each(lanes, record(self.first))
    }

    /// Like [`Self::fetch`], and quicker if the lanes have only two or three keys among them.
    #[inline(always)]
    pub fn fetch_few<L: Lanes, const N: usize>(
        self,
        lanes: L,
        keys: &[u32; MAX_WIDTH],
        record: impl Fn(u32) -> [f32; N],
    ) -> [Float<L>; N] {
        let mut registers = splat_each(lanes, record(self.first));
        if L::WIDTH > 1 && !self.uniform {
            let all = Uint::load(lanes, keys);
            let mut left = self.active & !all.eq(self.first).bits();
            while left != 0 {
                let key = keys[left.trailing_zeros() as usize % L::WIDTH];
                let (same, values) = (all.eq(key), record(key));
                for i in 0..N {
                    registers[i] = same.select(values[i], registers[i]);
                }
                left &= !same.bits();
            }
        }
        registers
    }

    /// Like [`Self::fetch`], and quicker, for records that lie in memory.
    #[inline(always)]
    pub fn fetch_in_place<'a, L: Lanes, const N: usize>(
        self,
        lanes: L,
        keys: &[u32; MAX_WIDTH],
        record: impl Fn(u32) -> &'a [f32; N],
    ) -> [Float<L>; N] {
        if L::WIDTH == 1 || self.uniform {
            return splat_each(lanes, *record(self.first));
        }
        let keys = self.active(lanes).select_uint(Uint::load(lanes, keys), self.first).to_array();
        gather_in_place(
            lanes,
            #[inline(always)]
            |lane| record(keys[lane]),
        )
    }

    /// The union of the `flags` of the active lanes' keys.
    #[inline(always)]
    pub fn union(self, keys: &[u32; MAX_WIDTH], flags: impl Fn(u32) -> u32) -> u32 {
        if self.uniform {
            return flags(self.first);
        }
        set_bits(self.active).fold(0, |all, lane| all | flags(keys[lane % MAX_WIDTH]))
    }
}
