//! Ends the command with an error, and not an abort, when any allocation fails.

#![allow(unsafe_code, reason = "FFI: it forwards to the C library's allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};

use louver::ErrorKind;

use super::terminal;

/// The global allocator. Where no command is running, as in a Python program, it is the system's.
pub struct Allocator;

#[inline]
fn checked(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() && super::INVOCATION.get().is_some() { give_up(bytes) } else { memory }
}

#[cold]
fn give_up(bytes: usize) -> ! {
    static IS_SAID: AtomicBool = AtomicBool::new(false);
    // Other threads fail at the same time, and must not end the process before the first has spoken.
    while IS_SAID.swap(true, Ordering::Relaxed) {
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    terminal::error_without_allocating(format_args!(
        "out of memory: cannot allocate {} MiB more",
        bytes.div_ceil(1 << 20)
    ));
    signal_hook::low_level::exit(super::exit_code(ErrorKind::Device).into())
}

// SAFETY: each call goes to the system's allocator unchanged, and nothing here unwinds or allocates.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(memory, layout, bytes) }, bytes)
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}
