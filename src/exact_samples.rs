//! Makes pprof keep each sample's own address.
//!
//! pprof merges samples whose frames lie in the same functions and keeps the first one's addresses, which
//! garbles the shares of inlined functions. It asks libgcc where each function starts; this answer comes
//! first at link time. It is part of the binary and of the tests, never of the library.

#![allow(unsafe_code, reason = "FFI")]

use std::ffi::c_void;

// SAFETY: the signature is libgcc's. Its own unwinder does not call this, and Rust's backtraces use the
// result only to tell frames apart.
#[unsafe(no_mangle)]
extern "C" fn _Unwind_FindEnclosingFunction(address: *mut c_void) -> *mut c_void {
    address
}
