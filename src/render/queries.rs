//! Ray queries: the renderer's traversal, for a caller's own rays.

use super::{Renderer, World};
use crate::{Error, Hit, Ray, RayCaster, Result, SurfaceHit};

impl World {
    /// The bytes of its BVHs, with the triangles in their leaves.
    pub fn tree_bytes(&self) -> usize {
        self.arrays.bvh_bytes()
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
        check_room(rays, hits).map(|()| {
            self.cpu.share_rays(&world.arrays, rays, hits, |caster, rays, own| caster.intersect(rays, own))
        })
    }

    /// Likewise, and says where on its surface each hit lies.
    ///
    /// ```
    /// use louver::{Options, Ray, Renderer, Scene};
    ///
    /// let renderer = Renderer::new(&Options::default())?;
    /// let world = renderer.build(&Scene::from_triangles(&[[[0., 0., 0.], [4., 0., 0.], [0., 4., 0.]]])?)?;
    /// let (ray, mut hits) = (Ray { origin: [1., 2., 5.], direction: [0., 0., -1.], reach: 9.0 }, [None]);
    /// renderer.intersect_surfaces(&world, &[ray], &mut hits)?;
    /// let hit = hits[0].unwrap();
    /// assert_eq!((hit.triangle, hit.barycentrics, hit.normal), (Some(0), [0.25, 0.5], [0., 0., 1.]));
    /// # Ok::<(), louver::Error>(())
    /// ```
    pub fn intersect_surfaces(
        &self,
        world: &World,
        rays: &[Ray],
        hits: &mut [Option<SurfaceHit>],
    ) -> Result<()> {
        check_room(rays, hits).map(|()| {
            self.cpu.share_rays(&world.arrays, rays, hits, |caster, rays, own| {
                caster.intersect_surfaces(rays, own)
            })
        })
    }

    /// For those same queries on a thread of the caller's.
    pub fn caster<'a>(&self, world: &'a World) -> RayCaster<'a> {
        self.cpu.caster(&world.arrays)
    }

    /// Says whether each ray hits anything, which is quicker than finding what.
    pub fn occluded(&self, world: &World, rays: &[Ray], blocked: &mut [bool]) -> Result<()> {
        check_room(rays, blocked).map(|()| {
            self.cpu.share_rays(&world.arrays, rays, blocked, |caster, rays, own| caster.occluded(rays, own))
        })
    }
}

fn check_room<T>(rays: &[Ray], answers: &[T]) -> Result<()> {
    let (rays, answers) = (rays.len(), answers.len());
    if rays != answers {
        return Err(Error::usage(format_args!("there are {rays} rays, but room for {answers} answers")));
    }
    Ok(())
}
