//! Ray queries: the renderer's traversal, for a caller's own rays.

use std::sync::Mutex;

use glam::Vec3;

use super::{Renderer, World};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::query::{Hit, Queries, Ray};
use crate::kernel::traverse::Geometry;
use crate::scene::{Environment, Instance, Integrator, Mesh, Scene, Settings, limits};
use crate::simd::{BATCH, Lanes, WithLanes};
use crate::storage::Storage;
use crate::world;

/// The rays that a thread takes at a time.
const SHARE: usize = 16 * BATCH;

impl Scene {
    /// One grey mesh under a white sky, set for the Whitted integrator. Each triangle is three corners,
    /// anticlockwise from its front.
    pub fn from_triangles(triangles: &[[[f32; 3]; 3]]) -> Result<Self> {
        let bad = |cause: String| Error::new(ErrorKind::Input, cause);
        if triangles.len() > limits::TRIANGLES {
            return Err(bad(format!("the mesh is past the limit of {} triangles", limits::TRIANGLES)));
        }
        let mut corners = Storage::zeroed(3 * triangles.len())?;
        for (wide, &corner) in corners.iter_mut().zip(triangles.as_flattened()) {
            *wide = Vec3::from(corner).as_dvec3();
        }
        let indices = (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        let meshes = vec![Mesh::checked(&corners, indices).map_err(bad)?];
        let (environment, settings) = (Environment::Uniform([1.0; 3]), Settings::of(Integrator::Whitted));
        Ok(Self { meshes, instances: vec![Instance::of(0)], environment, settings, ..Self::default() })
    }
}

impl World {
    /// The bytes of its trees, with the triangles in their leaves.
    pub fn tree_bytes(&self) -> usize {
        let (top, triangles) = (&self.arrays.top, &self.arrays.triangles);
        size_of_val(&**top) + size_of_val(&*triangles.nodes) + size_of_val(&*triangles.blocks)
    }
}

impl Renderer {
    /// Finds the nearest hit of each ray, on the CPU. Every surface counts, whatever its alpha.
    ///
    /// ```
    /// use louver::{Options, Ray, Renderer, Scene};
    ///
    /// let renderer = Renderer::new(&Options::default())?;
    /// let world = renderer.build(&Scene::from_triangles(&[[[-1., -1., 0.], [1., -1., 0.], [0., 1., 0.]]])?)?;
    /// let rays = [3.0, 1.0].map(|reach| Ray { origin: [0., 0., 2.], direction: [0., 0., -1.], reach });
    /// let mut hits = [None; 2];
    /// renderer.intersect(&world, &rays, &mut hits)?;
    /// assert_eq!(hits.map(|hit| hit.map(|hit| hit.distance)), [Some(2.0), None]);
    ///
    /// let mut blocked = [false; 2];
    /// renderer.occluded(&world, &rays, &mut blocked)?;
    /// assert!(blocked == [true, false] && world.tree_bytes() > 0);
    /// # Ok::<(), louver::Error>(())
    /// ```
    pub fn intersect(&self, world: &World, rays: &[Ray], hits: &mut [Option<Hit>]) -> Result<()> {
        self.answer(world, rays, hits)
    }

    /// Says whether each ray hits anything, which is quicker than finding what.
    pub fn occluded(&self, world: &World, rays: &[Ray], blocked: &mut [bool]) -> Result<()> {
        self.answer(world, rays, blocked)
    }

    /// The object id and the triangle slot that each of a few rays hits, on the calling thread.
    pub(super) fn identify(&self, world: &world::World, rays: &[Ray]) -> Vec<[u32; 2]> {
        let (mut hits, mut queries) = (vec![[0; 2]; rays.len()], bytemuck::zeroed_box());
        let share =
            Share { queries: &mut queries, geometry: &Geometry::new(world), rays, answers: &mut hits };
        self.cpu.simd.dispatch_variant::<false, _>(share);
        hits
    }

    fn answer<T: Answer>(&self, world: &World, rays: &[Ray], answers: &mut [T]) -> Result<()> {
        if rays.len() != answers.len() {
            let (rays, answers) = (rays.len(), answers.len());
            return Err(Error::usage(format_args!("there are {rays} rays, but room for {answers} answers")));
        }
        let (geometry, shares) =
            (&Geometry::new(&world.arrays), Mutex::new(rays.chunks(SHARE).zip(answers.chunks_mut(SHARE))));
        let next_share = || shares.lock().expect("taking a share cannot panic").next();
        self.cpu.pool.broadcast(|_| {
            let mut queries = None;
            while let Some((rays, answers)) = next_share() {
                let queries: &mut Box<Queries> = queries.get_or_insert_with(bytemuck::zeroed_box);
                self.cpu.simd.dispatch_variant::<false, _>(Share { queries, geometry, rays, answers });
            }
        });
        Ok(())
    }
}

trait Answer: Send + Sized {
    fn find<L: Lanes>(
        queries: &mut Queries,
        lanes: L,
        geometry: &Geometry,
        rays: &[Ray],
        answers: &mut [Self],
    );
}

impl Answer for Option<Hit> {
    fn find<L: Lanes>(
        queries: &mut Queries,
        lanes: L,
        geometry: &Geometry,
        rays: &[Ray],
        answers: &mut [Self],
    ) {
        queries.intersect(lanes, geometry, rays, answers);
    }
}

impl Answer for [u32; 2] {
    fn find<L: Lanes>(
        queries: &mut Queries,
        lanes: L,
        geometry: &Geometry,
        rays: &[Ray],
        answers: &mut [Self],
    ) {
        queries.identify(lanes, geometry, rays, answers);
    }
}

impl Answer for bool {
    fn find<L: Lanes>(
        queries: &mut Queries,
        lanes: L,
        geometry: &Geometry,
        rays: &[Ray],
        answers: &mut [Self],
    ) {
        queries.occluded(lanes, geometry, rays, answers);
    }
}

struct Share<'a, T> {
    queries: &'a mut Queries,
    geometry: &'a Geometry<'a>,
    rays: &'a [Ray],
    answers: &'a mut [T],
}

impl<T: Answer> WithLanes for Share<'_, T> {
    type Output = ();

    fn run<L: Lanes>(self, lanes: L) {
        for (rays, answers) in self.rays.chunks(BATCH).zip(self.answers.chunks_mut(BATCH)) {
            T::find(self.queries, lanes, self.geometry, rays, answers);
        }
    }
}
