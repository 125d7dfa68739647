//! Shows where the time goes: sweeps, profiles and their reports.

mod counters;
pub(crate) mod figures;
mod machine;
#[cfg(unix)]
pub mod profile;
pub mod report;
mod summary;
pub mod sweep;
mod table;

pub use louver_trace::stats::timed;

pub use self::machine::Machine;
use crate::render::RenderJob;

/// Of every JSON report.
pub const SCHEMA: u32 = 1;

/// What a job renders, for the head of a report.
fn describe(job: &RenderJob, spp: u32) -> String {
    let (census, settings) = (job.scene.census(), job.settings());
    let instances = if census.instances > 1 { census.instances } else { 0 };
    let contents = [
        (census.triangles, "triangle"),
        (census.points, "point"),
        (census.curve_segments, "curve segment"),
        (instances as u64, "instance"),
        (census.spheres as u64, "sphere"),
        (census.rectangles as u64, "rectangle"),
        (census.lights as u64, "light"),
    ];
    let mut parts: Vec<_> = contents
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|&(count, noun)| figures::counted(count, noun))
        .collect();
    parts.push(format!("{}x{} at {spp} spp", settings.window().width, settings.window().height));
    parts.extend((settings.shard.count > 1).then(|| format!("shard {}", settings.shard)));
    parts.join(", ")
}
