//! Large arrays of plain data, on huge pages where the system has them.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::{Error, ErrorKind, Result};

/// A zeroed, page-aligned array. Huge pages spare most of the page faults of filling it and most of the
/// TLB misses of walking it at random.
pub struct Storage<T> {
    pages: MmapMut,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Storage<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        const HUGE_PAGE: usize = 2 << 20;
        let bytes = len.saturating_mul(size_of::<T>());
        // Linux aligns a mapping to huge pages only if its length is a multiple of their size.
        let mapped =
            if bytes < HUGE_PAGE / 2 { bytes } else { bytes.div_ceil(HUGE_PAGE).saturating_mul(HUGE_PAGE) };
        let pages = MmapMut::map_anon(mapped).map_err(|cause| {
            Error::new(ErrorKind::Device, format_args!("cannot allocate {} MiB: {cause}", bytes >> 20))
        })?;
        // Only advice: ordinary pages work too.
        #[cfg(target_os = "linux")]
        if mapped >= HUGE_PAGE {
            let _ = pages.advise(memmap2::Advice::HugePage);
        }
        Ok(Self { pages, len, element: PhantomData })
    }
}

impl<T: Pod> Deref for Storage<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.pages[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Storage<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.pages[..self.len * size_of::<T>()])
    }
}
