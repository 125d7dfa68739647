//! Optical flow. It needs the next pose of the scene, which no device has, so the host traces it for both.

use glam::Vec3;
use louver_kernel::data::Globals;
use louver_kernel::shapes::{self, object};
use louver_kernel::simd::{BATCH, Lanes, WithLanes};
use louver_kernel::tile::Tile;
use louver_scene::film::Aov;
use louver_scene::scene::{Motion, Projector};
use rayon::prelude::*;

use super::Cpu;
use super::path::{Tracer, Workspace};
use super::traverse::Geometry;
use crate::Launch;

/// What the next frame is like.
pub struct Flow {
    pub motion: Motion,
    pub next: Projector,
}

impl Cpu {
    /// Fills the launch's flow in those rows of `sums` that are `wanted`. With no next frame, it is zero.
    pub fn fill_flow(&self, launch: &Launch, flow: Option<&Flow>, sums: &mut [f32], wanted: &[bool]) {
        let Some(first) = launch.aovs.offset(Aov::Flow) else { return };
        let (window, pixel) = (launch.window, launch.aovs.width());
        let (geometry, own) = (Geometry::of(launch), launch.camera.projector(launch.size));
        let fill_row = |workspace: &mut Box<Workspace>, (row, values): (usize, &mut [f32])| {
            for (values, x) in values.chunks_mut(BATCH * pixel).zip((window.x..).step_by(BATCH)) {
                values.chunks_mut(pixel).for_each(|values| values[first..][..2].fill(0.0));
                let Some(Flow { motion, next }) = flow else { continue };
                let (y, width) = (window.y + launch.shard.row(row as u32), (values.len() / pixel) as u32);
                let tile = Tile { x, y, width, height: 1, first_sample: 0, samples: 1 };
                self.simd.dispatch(Probe { launch, geometry: &geometry, workspace, tile });
                for (ray, values) in values.chunks_mut(pixel).enumerate() {
                    let hit = workspace.paths[0].hit(ray);
                    if hit.object == object::MISS {
                        continue;
                    }
                    let point =
                        Vec3::from(workspace.vertices.position.get(ray)).as_dvec3() + launch.world.origin;
                    let origins = &launch.world.triangles.origins;
                    let triangle =
                        object::is_instance(hit.object).then(|| origins[hit.primitive as usize].index());
                    let moved = motion.carry(
                        shapes::number(&geometry.data, hit.object, hit.primitive),
                        triangle,
                        point,
                    );
                    let step = own.flow(point.into(), next, moved.into()).unwrap_or_default();
                    values[first..][..2].copy_from_slice(&step.map(|pixels| pixels as f32));
                }
            }
        };
        let rows = sums.par_chunks_mut(window.width as usize * pixel).enumerate().with_min_len(16);
        self.pool()
            .install(|| rows.filter(|&(row, _)| wanted[row]).for_each_init(bytemuck::zeroed_box, fill_row));
    }
}

struct Probe<'a> {
    launch: &'a Launch<'a>,
    geometry: &'a Geometry<'a>,
    workspace: &'a mut Workspace,
    tile: Tile,
}

impl WithLanes for Probe<'_> {
    type Output = ();

    fn run<L: Lanes>(self, lanes: L) {
        let Self { launch, geometry, workspace, tile } = self;
        let globals = Globals { lanes, data: &geometry.data, params: &launch.params.centred() };
        Tracer { globals, geometry, aovs: launch.aovs, counts: Default::default(), observer: None }
            .probe_centres(workspace, tile);
    }
}
