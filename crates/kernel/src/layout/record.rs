//! Records that kernels read for every lane at once, each field into a register of its own.

use bytemuck::Pod;

use crate::array::Array;
use crate::simd::{Float, Keys, Lanes, MAX_WIDTH, Uint, Vector};

/// A field of a record, and its type with a value in each lane.
pub trait Field {
    type In<L: Lanes>: Copy;

    fn read<L: Lanes>(words: &[Float<L>]) -> Self::In<L>;
}

pub trait Record: Field + Pod {
    /// The element of `array` for each of the active `keys`, whose `index` follows from the key.
    fn load<L: Lanes>(
        lanes: L,
        active: Keys,
        keys: &[u32; MAX_WIDTH],
        array: Array<Self>,
        index: impl Fn(u32) -> u32,
    ) -> Self::In<L>;
}

macro_rules! fields {
    ($($type:ty => $lanes:ty = |$words:ident| $value:expr;)*) => {
        $(impl Field for $type {
            type In<L: Lanes> = $lanes;

            #[inline(always)]
            fn read<L: Lanes>($words: &[Float<L>]) -> $lanes {
                $value
            }
        })*
    };
}

fields! {
    f32 => Float<L> = |words| words[0];
    u32 => Uint<L> = |words| words[0].to_bits();
    [f32; 2] => [Float<L>; 2] = |words| [words[0], words[1]];
    [f32; 3] => Vector<L> = |words| Vector::at(words, 0);
    [f32; 4] => [Float<L>; 4] = |words| [words[0], words[1], words[2], words[3]];
    [[f32; 3]; 2] => [Vector<L>; 2] = |words| [Vector::at(words, 0), Vector::at(words, 3)];
    [[f32; 3]; 3] => [Vector<L>; 3] = |words| [Vector::at(words, 0), Vector::at(words, 3), Vector::at(words, 6)];
}

/// Declares a record, and its twin with a value of each field in each lane.
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident, $twin:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        #[derive(Clone, Copy)]
        pub struct $twin<L: $crate::simd::Lanes> {
            $(pub $field: <$type as $crate::layout::Field>::In<L>,)*
        }

        impl $name {
            pub const WORDS: usize = size_of::<Self>() / 4;

            #[inline(always)]
            pub fn words(self) -> [f32; Self::WORDS] {
                bytemuck::cast(self)
            }
        }

        impl $crate::layout::Field for $name {
            type In<L: $crate::simd::Lanes> = $twin<L>;

            #[inline(always)]
            fn read<L: $crate::simd::Lanes>(words: &[$crate::simd::Float<L>]) -> $twin<L> {
                $twin {
                    $($field: <$type as $crate::layout::Field>::read(&words[core::mem::offset_of!($name, $field) / 4..]),)*
                }
            }
        }

        impl $crate::layout::Record for $name {
            #[inline(always)]
            fn load<L: $crate::simd::Lanes>(
                lanes: L,
                active: $crate::simd::Keys,
                keys: &[u32; $crate::simd::MAX_WIDTH],
                array: $crate::array::Array<Self>,
                index: impl Fn(u32) -> u32,
            ) -> $twin<L> {
                <Self as $crate::layout::Field>::read(&active.words::<L, Self, { Self::WORDS }>(lanes, keys, array, index))
            }
        }
    };
}
pub(crate) use record;
