//! A GPU's thread reads whole elements, in the widest loads.
//!
//! No bounds are checked here: the CPU checks the same indices, and the tests' PTX interpreter every address.

use core::arch::asm;
use core::mem::MaybeUninit;

use bytemuck::Pod;

use super::{Array, gpu_stride};
use crate::simd::{Float, Lanes};

/// A copy in registers. The compiler drops the loads whose fields go unused.
#[derive(Clone, Copy)]
pub struct Element<'a, T>(T, core::marker::PhantomData<&'a T>);

impl<T> core::ops::Deref for Element<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// Loads through the read-only cache.
///
/// # Safety
/// `address` must be that of an element of an array on the GPU.
#[inline(always)]
unsafe fn load<T: Copy>(address: u64) -> T {
    let mut words = MaybeUninit::<[[u32; 4]; 18]>::uninit();
    let parts = words.as_mut_ptr().cast::<[u32; 4]>();
    // Written out, since a loop that stayed one would put the element on the stack.
    macro_rules! load_parts {
        ($($part:literal)*) => {$(
            if size_of::<T>() >= 16 && 16 * $part < size_of::<T>() {
                let (a, b, c, d): (u32, u32, u32, u32);
                asm!(
                    "ld.global.nc.v4.b32 {{{}, {}, {}, {}}}, [{}+{}];",
                    out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) address, const 16 * $part,
                    options(pure, nomem, nostack),
                );
                parts.add($part).write([a, b, c, d]);
            } else if size_of::<T>() == 8 && $part == 0 {
                let (a, b): (u32, u32);
                asm!(
                    "ld.global.nc.v2.b32 {{{}, {}}}, [{}];",
                    out(reg32) a, out(reg32) b, in(reg64) address,
                    options(pure, nomem, nostack),
                );
                parts.cast::<[u32; 2]>().write([a, b]);
            } else if matches!(size_of::<T>(), 4 | 12) && 4 * $part < size_of::<T>() {
                let word: u32;
                asm!(
                    "ld.global.nc.b32 {}, [{}+{}];",
                    out(reg32) word, in(reg64) address, const 4 * $part,
                    options(pure, nomem, nostack),
                );
                parts.cast::<u32>().add($part).write(word);
            }
        )*};
    }
    // SAFETY: the caller vouches for the address, nothing writes there during a launch, and every byte of the
    // element has been loaded.
    unsafe {
        load_parts!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17);
        assert!(size_of::<T>().is_multiple_of(4) && size_of::<T>() <= size_of_val(&words));
        parts.cast::<T>().read_unaligned()
    }
}

impl<'a, T: Copy> Array<'a, T> {
    #[inline(always)]
    fn read(self, index: usize) -> T {
        // SAFETY: see the module.
        unsafe { load(self.address as u64 + (index * gpu_stride::<T>()) as u64) }
    }

    #[inline(always)]
    pub fn at(self, index: u32) -> Element<'a, T> {
        Element(self.read(index as usize), core::marker::PhantomData)
    }

    #[inline(always)]
    pub fn run<const N: usize>(self, first: usize) -> [T; N] {
        core::array::from_fn(|index| self.read(first + index))
    }

    #[inline(always)]
    pub fn slice(self, first: u32, len: u32) -> Self {
        let address = self.address.wrapping_byte_add(first as usize * gpu_stride::<T>());
        Self { address, len: len as usize, ..self }
    }

    #[inline(always)]
    pub fn prefetch(self, _: usize) {}
}

impl<T: Pod> Array<'_, T> {
    #[inline(always)]
    pub fn gather<L: Lanes, const N: usize>(self, lanes: L, index: impl Fn(usize) -> u32) -> [Float<L>; N] {
        let elements = self.run::<2>(index(0) as usize);
        crate::simd::splat_each(lanes, bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&elements)[..4 * N]))
    }
}
