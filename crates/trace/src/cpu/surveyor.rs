//! Follows paths that make no picture, and tells of their vertices: photons, the pilot paths that aim them, and
//! training paths.

use louver_kernel::data::{Globals, KernelData};
use louver_kernel::params::KernelParams;
use louver_kernel::path::Paths;
use louver_kernel::simd::{Column3, Lanes, Simd, WithLanes};
use louver_kernel::tile::Tile;

use super::path::{Observer, Tracer, Workspace};
use super::traverse::Geometry;
use crate::Launch;
use crate::stats::RayCounts;

/// The working memory of one thread.
pub struct Surveyor<'a> {
    simd: Simd,
    params: &'a KernelParams,
    geometry: Geometry<'a>,
    workspace: Box<Workspace>,
}

impl<'a> Surveyor<'a> {
    pub fn new(simd: Simd, launch: &'a Launch) -> Self {
        Self {
            simd,
            params: &launch.params,
            geometry: Geometry::of(launch),
            workspace: bytemuck::zeroed_box(),
        }
    }

    pub fn data(&self) -> KernelData<'a> {
        self.geometry.data
    }

    /// To be started before [`Self::follow`].
    pub fn paths(&mut self) -> &mut Paths {
        &mut self.workspace.paths[0]
    }

    /// Returns the number of rays after the first of each path.
    pub fn follow(&mut self, observer: &mut dyn Observer) -> u64 {
        self.simd.dispatch(Task { surveyor: self, tile: None, observer }).bounce
    }

    /// Returns the colours of the samples, and their rays.
    pub fn sample(&mut self, tile: Tile, observer: &mut dyn Observer) -> (&Column3, RayCounts) {
        let rays = self.simd.dispatch(Task { surveyor: self, tile: Some(tile), observer });
        (&self.workspace.samples.color, RayCounts { camera: tile.ray_count().into(), ..rays })
    }
}

struct Task<'a, 'b, 'c> {
    surveyor: &'a mut Surveyor<'b>,
    tile: Option<Tile>,
    observer: &'c mut dyn Observer,
}

impl WithLanes for Task<'_, '_, '_> {
    type Output = RayCounts;

    fn run<L: Lanes>(self, lanes: L) -> RayCounts {
        let Surveyor { params, geometry, workspace, .. } = self.surveyor;
        let globals = Globals { lanes, data: &geometry.data, params };
        let (aovs, counts) = (Default::default(), RayCounts::default());
        let mut tracer = Tracer { globals, geometry, aovs, counts, observer: Some(self.observer) };
        match self.tile {
            Some(tile) => tracer.sample(workspace, tile, None),
            None => _ = tracer.follow(workspace, false),
        }
        tracer.counts
    }
}
