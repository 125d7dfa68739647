//! The CPU's part of tracing: row bands on a rayon pool, batches, and the walk through the BVHs.

mod band;
mod caster;
mod enclosure;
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

pub(crate) use self::enclosure::media_around;
pub use self::pool::{Cpu, WORKER_NAME, usable_cpus};
pub use self::query::{Hit, Ray, SurfaceHit};
pub use self::sums::ADJACENT_SAMPLES;
pub(crate) use self::surveyor::Surveyor;
