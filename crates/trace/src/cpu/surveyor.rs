//! Follows paths that make no picture, and tells of their vertices: photons, and the pilot paths that aim them.

use louver_kernel::data::{Globals, KernelData};
use louver_kernel::params::KernelParams;
use louver_kernel::path::Paths;
use louver_kernel::simd::{Column3, Lanes, Simd, WithLanes};
use louver_kernel::tile::Tile;

use super::path::{OnVertices, Tracer, Workspace};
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
    pub fn follow(&mut self, on_vertices: OnVertices) -> u64 {
        self.simd.dispatch(Task { surveyor: self, tile: None, on_vertices })
    }

    /// Returns the colours of the samples.
    pub fn sample(&mut self, tile: Tile, on_vertices: OnVertices) -> &Column3 {
        self.simd.dispatch(Task { surveyor: self, tile: Some(tile), on_vertices });
        &self.workspace.samples.color
    }
}

struct Task<'a, 'b, 'c> {
    surveyor: &'a mut Surveyor<'b>,
    tile: Option<Tile>,
    on_vertices: OnVertices<'c>,
}

impl WithLanes for Task<'_, '_, '_> {
    type Output = u64;

    fn run<L: Lanes>(self, lanes: L) -> u64 {
        let Surveyor { params, geometry, workspace, .. } = self.surveyor;
        let globals = Globals { lanes, data: &geometry.data, params };
        let (aovs, counts) = (Default::default(), RayCounts::default());
        let mut tracer = Tracer { globals, geometry, aovs, counts, on_vertices: Some(self.on_vertices) };
        match self.tile {
            Some(tile) => tracer.sample(workspace, tile, None),
            None => _ = tracer.follow(workspace, false),
        }
        tracer.counts.bounce
    }
}
