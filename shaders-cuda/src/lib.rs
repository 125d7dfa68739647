//! The GPU's part of tracing: entry points, scheduling and the walk through the BVH. docs/gpu.md has the design.
//!
//! Compiled for the host, this crate is only the PTX, and the layouts that it is launched with.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, stdarch_nvptx))]

#[cfg(target_arch = "nvptx64")]
pub mod device;
pub mod layout;

/// One module for each kernel, so that the driver compiles only what a render needs. `make ptx` writes them, and
/// they are deflated here.
#[cfg(not(target_arch = "nvptx64"))]
pub mod ptx {
    pub const PATH: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/path.ptx"));
    pub const WHITTED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/whitted.ptx"));
    pub const WHITTED_AOVS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/whitted_aovs.ptx"));
}
