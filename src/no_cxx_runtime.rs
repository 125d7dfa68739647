//! Keeps the system's C++ runtime out of the binary.
//!
//! A process gets one `libstdc++`, and conda-forge's Open Image Denoise needs a newer one than many systems
//! have. It brings that along, but only if none is loaded yet. All that ties us to the system's is one symbol
//! in the unwinding tables of meshoptimizer, whose decoders neither throw nor catch; this answers for it. It is
//! part of the binary, never of the library.

#![allow(unsafe_code, reason = "FFI")]

use std::ffi::c_int;

// Libraries that are loaded later must find the real one.
std::arch::global_asm!(".hidden __gxx_personality_v0");

// SAFETY: in the Itanium C++ ABI this result is valid whatever the arguments, which C's convention lets it ignore.
#[unsafe(no_mangle)]
extern "C" fn __gxx_personality_v0() -> c_int {
    const CONTINUE_UNWIND: c_int = 8;
    CONTINUE_UNWIND
}
