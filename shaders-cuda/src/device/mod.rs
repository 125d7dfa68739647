//! The entry points. Each is compiled on its own, with every function inlined.

#![allow(unsafe_code, reason = "GPU")]

pub mod band;
pub mod glass;
pub mod path;
pub mod regeneration;
pub mod sample;
pub mod traverse;
pub mod warp;
pub mod whitted;

use louver_kernel::data::Globals;
use louver_kernel::params::KernelParams;
use louver_kernel::simd::Thread;

use self::band::RayCounts;
use crate::layout::{Band, Bvh, GpuWorld};

/// What a thread works with.
pub struct Context<'a> {
    pub globals: Globals<'a, Thread>,
    pub bvh: &'a Bvh<'a>,
    pub band: &'a Band,
    pub counts: &'a mut RayCounts,
}

macro_rules! entry_points {
    ($($kernel:literal: $name:ident = $body:path;)*) => {$(
        /// # Safety
        /// The memory that `world` and `band` point to must suit them, and the blocks have `BLOCK_SIZE` threads.
        #[cfg(kernel = $kernel)]
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn $name(world: GpuWorld, params: KernelParams, band: Band) {
            let globals = Globals { lanes: Thread::default(), data: &world.data, params: &params };
            let mut context = Context { globals, bvh: &world.bvh, band: &band, counts: warp::parked!(RayCounts) };
            *context.counts = RayCounts::default();
            $body(&mut context);
            context.counts.add_to(&band);
        }
    )*};
}

entry_points! {
    "path": render_path = path::render;
    "whitted": render_whitted = whitted::render;
    "whitted_aovs": render_whitted_aovs = whitted::render_with_aovs;
}
