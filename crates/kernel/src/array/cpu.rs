//! The CPU reads an array as a slice.

use bytemuck::Pod;

use super::Array;
use crate::simd::{Float, Lanes};

/// An element that has been read.
pub type Element<'a, T> = &'a T;

impl<'a, T: Copy> Array<'a, T> {
    #[inline(always)]
    pub fn as_slice(self) -> &'a [T] {
        // SAFETY: it was made of a slice, since an array on a GPU is not to be read here.
        unsafe { core::slice::from_raw_parts(self.address, self.len) }
    }

    #[inline(always)]
    pub fn at(self, index: u32) -> Element<'a, T> {
        &self.as_slice()[index as usize]
    }

    /// `N` elements from `first` on.
    #[inline(always)]
    pub fn run<const N: usize>(self, first: usize) -> [T; N] {
        *self.as_slice()[first..][..N].first_chunk().expect("the slice has that length")
    }

    #[inline(always)]
    pub fn slice(self, first: u32, len: u32) -> Self {
        Self::new(&self.as_slice()[first as usize..][..len as usize])
    }

    /// Any `index` will do.
    #[inline(always)]
    pub fn prefetch(self, index: usize) {
        crate::simd::prefetch(self.address.wrapping_add(index).cast());
    }
}

impl<T: Pod> Array<'_, T> {
    /// `N` words for each lane, from the element at its `index` on. They make one element or two.
    #[inline(always)]
    pub fn gather<L: Lanes, const N: usize>(self, lanes: L, index: impl Fn(usize) -> u32) -> [Float<L>; N] {
        crate::simd::gather_in_place(
            lanes,
            #[inline(always)]
            |lane| {
                let elements = &self.as_slice()[index(lane) as usize..][..4 * N / size_of::<T>()];
                bytemuck::cast_slice(elements).first_chunk().expect("the elements have that many words")
            },
        )
    }
}
