//! What decides the value of a sample, written once for the CPU's lanes and the GPU's threads.
//!
//! A stage is a loop over the packets of a batch of rays. On the CPU a batch has 256 rays; on the GPU each thread has
//! a batch of one, and the loops vanish. A device adds only its scheduling and its walk through the BVH.
//!
//! Kernels do no I/O, take no locks and allocate nothing. A ray's result never depends on the rays that share its
//! packet or its batch.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", allow(clippy::modulo_one, reason = "there, a batch is one ray"))]
#![allow(clippy::needless_borrow, reason = "an `Element` is a reference only on the CPU")]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math))]

// For square roots, and for finding out what the processor has.
#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod alpha;
pub mod array;
pub mod bsdf;
pub mod camera;
pub mod counting;
pub mod culling;
pub mod data;
pub mod dispersion;
pub mod distortion;
pub mod fresnel;
pub mod guiding;
pub mod layout;
pub mod lights;
pub mod mapping;
pub mod material;
pub mod math;
pub mod motion;
pub mod noise;
pub mod params;
pub mod path;
pub mod ray;
pub mod sampler;
pub mod shapes;
pub mod simd;
pub mod texture;
pub mod tile;
pub mod volume;
pub mod warp;
pub mod whitted;
pub mod wireframe;

/// Whether this is being compiled to PTX.
pub const ON_GPU: bool = cfg!(target_arch = "nvptx64");

/// The body of an out-of-line kernel function, compiled for the instruction set of `$lanes`.
#[macro_export]
macro_rules! in_lanes {
    ($lanes:expr, $body:block) => {
        $lanes.enter(
            #[inline(always)]
            move || $body,
        )
    };
}
