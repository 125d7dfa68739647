//! Everything that runs for each ray, written once for every lane width.
//!
//! Kernels do no I/O, take no locks and, unless they count, allocate nothing. A ray's result never
//! depends on the rays that share its packet or its batch.

mod band;
pub mod bsdf;
pub mod camera;
pub mod culling;
mod cutout;
mod fresnel;
pub mod launch;
mod lighting;
pub mod lights;
mod mesh_surface;
mod paint;
pub mod path;
mod point;
pub mod query;
pub mod ray;
pub mod rectangle;
pub mod sampler;
mod scatter;
mod silhouette;
pub mod sphere;
mod surface;
pub mod tally;
pub mod tile;
pub mod traverse;
pub mod triangle;
mod warp;
pub mod whitted;

#[cfg(test)]
mod tests;

pub use band::{Band, Scratch, render_band};
pub use launch::Launch;

/// The body of an out-of-line kernel function, compiled for the instruction set of `$lanes`.
macro_rules! in_lanes {
    ($lanes:expr, $body:block) => {
        $lanes.enter(
            #[inline(always)]
            move || $body,
        )
    };
}
use in_lanes;
