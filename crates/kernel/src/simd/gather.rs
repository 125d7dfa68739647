//! Reads a record for each lane into one register for each field.

use bytemuck::{Pod, Zeroable};

use super::{Float, Lanes, MAX_WIDTH, Mask, Uint, set_bits};
use crate::array::Array;

/// Calls `record` for each lane whose bit is set in `active`. The other lanes are zero.
#[inline(always)]
pub fn gather<L: Lanes, const N: usize>(
    lanes: L,
    active: u32,
    record: impl Fn(usize) -> [f32; N],
) -> [Float<L>; N] {
    if L::WIDTH == 1 {
        return splat_each(lanes, if active != 0 { record(0) } else { [0.0; N] });
    }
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
    #[cfg(not(target_arch = "nvptx64"))]
    if const { L::WIDTH >= 8 && N >= 4 } {
        let mut records = [[0.0; N]; MAX_WIDTH];
        let records = &mut records[..L::WIDTH];
        for lane in set_bits(active) {
            records[lane % L::WIDTH] = record(lane % L::WIDTH);
        }
        return super::gather_in_place(
            lanes,
            #[inline(always)]
            |lane| &records[lane],
        );
    }
    gather(lanes, active, record)
}

#[inline(always)]
pub fn splat_each<L: Lanes, const N: usize>(lanes: L, values: [f32; N]) -> [Float<L>; N] {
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
        Self {
            active,
            first,
            uniform: L::WIDTH == 1 || active & !Uint::load(lanes, keys).eq(first).bits() == 0,
        }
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

    /// The `N` words of each active lane's element of `array`, whose `index` follows from its key.
    #[inline(always)]
    pub fn words<L: Lanes, T: Pod, const N: usize>(
        self,
        lanes: L,
        keys: &[u32; MAX_WIDTH],
        array: Array<T>,
        index: impl Fn(u32) -> u32,
    ) -> [Float<L>; N] {
        if L::WIDTH == 1 || self.uniform {
            return splat_each(lanes, bytemuck::cast(*array.at(index(self.first))));
        }
        let keys = self.active(lanes).select_uint(Uint::load(lanes, keys), self.first).to_array();
        array.gather(
            lanes,
            #[inline(always)]
            |lane| index(keys[lane]),
        )
    }

    /// The union of the `flags` of the active lanes' keys.
    #[inline(always)]
    pub fn union(self, keys: &[u32; MAX_WIDTH], flags: impl Fn(u32) -> u32) -> u32 {
        if MAX_WIDTH == 1 || self.uniform {
            return flags(self.first);
        }
        set_bits(self.active).fold(0, |all, lane| all | flags(keys[lane % MAX_WIDTH]))
    }
}
