//! Read-only arrays, in the CPU's memory or the GPU's.

#![allow(unsafe_code, reason = "an array may lie on a GPU")]

#[cfg_attr(not(target_arch = "nvptx64"), path = "cpu.rs")]
#[cfg_attr(target_arch = "nvptx64", path = "gpu.rs")]
mod reads;

use core::marker::PhantomData;

pub use self::reads::Element;

/// A slice with a fixed layout, so that the host can hand one to a GPU.
#[repr(C)]
pub struct Array<'a, T> {
    address: *const T,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: it is a shared slice.
unsafe impl<T: Sync> Send for Array<'_, T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for Array<'_, T> {}

impl<T> Clone for Array<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Array<'_, T> {}

impl<T> Default for Array<'_, T> {
    fn default() -> Self {
        Self::new(&[])
    }
}

/// The bytes from one element to the next on a GPU. Large ones are padded, so that they come in whole 16-byte loads.
pub const fn gpu_stride<T>() -> usize {
    if size_of::<T>() < 16 { size_of::<T>() } else { size_of::<T>().next_multiple_of(16) }
}

impl<'a, T> Array<'a, T> {
    #[inline(always)]
    pub fn new(elements: &'a [T]) -> Self {
        Self { address: elements.as_ptr(), len: elements.len(), borrow: PhantomData }
    }

    /// # Safety
    /// Only a GPU may read it, and `len` elements must lie there at [`gpu_stride`], aligned for their widest loads.
    pub unsafe fn on_gpu(address: u64, len: usize) -> Self {
        Self { address: core::ptr::without_provenance(address as usize), len, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        self.len as u32
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

impl<T: Copy> Array<'_, T> {
    /// The last element of which `is_reached` holds, or else the first. It must hold of none after one that fails it.
    #[inline(always)]
    pub fn search(self, is_reached: impl Fn(&T) -> bool) -> u32 {
        let (mut index, mut left) = (0, self.len());
        // Every search takes as many steps, and none branches.
        while left > 1 {
            let middle = index + left / 2;
            index = core::hint::select_unpredictable(is_reached(&self.at(middle)), middle, index);
            left -= left / 2;
        }
        index
    }
}
