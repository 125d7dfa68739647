//! The CPU's part of tracing: row bands on a rayon pool, batches, and the walk through the BVHs.

mod band;
mod caster;
mod enclosure;
mod flow;
mod path;
mod pool;
mod query;
mod regroup;
mod samples;
mod shells;
mod silhouette;
mod sums;
mod surveyor;
mod tally;
#[cfg(test)]
mod tests;
mod traverse;
mod whitted;
mod workers;

pub(crate) use self::enclosure::{media_around, media_at_lamp};
pub use self::flow::Flow;
pub(crate) use self::path::Observer;
pub use self::pool::{Cpu, default_band_height, usable_cpus};
pub use self::query::{Hit, Ray, RayCaster, SurfaceHit};
pub use self::sums::ADJACENT_SAMPLES;
pub(crate) use self::surveyor::Surveyor;
pub use self::workers::WORKER_NAME;

/// In place, since a zeroed value would be made on the stack first.
macro_rules! write_zeroes {
    ($($place:expr),*) => { $(bytemuck::write_zeroes($place);)* };
}
use write_zeroes;
