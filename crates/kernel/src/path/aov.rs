//! What a camera ray brings back besides its colour.

use super::{Paths, Vertices};
use crate::data::Globals;
use crate::distortion::model;
use crate::shapes::{self, object};
use crate::simd::{Float, Lanes, Scalar, Vector};

/// Where a device keeps what guides a denoiser.
pub trait Guides {
    /// For the `source` of a path.
    fn set_first_hit(&mut self, source: u32, albedo: [f32; 3], normal: [f32; 3]);

    /// A later vertex may replace them.
    fn set_guides(&mut self, source: u32, albedo: [f32; 3], normal: [f32; 3]);
}

/// The square of the mean of a sample's red, green and blue.
#[inline(always)]
pub fn moment<L: Lanes>(color: Vector<L>) -> Float<L> {
    let mean = color.mean().min(1e16);
    mean * mean
}

/// All are 0 for a miss.
#[derive(Clone, Copy, Default)]
pub struct Geometric {
    /// Along the camera's axis, and along the ray. A panorama has no axis.
    pub depth: f32,
    pub distance: f32,
    pub id: f32,
    pub mask: f32,
    /// In the scene's coordinates.
    pub position: [f32; 3],
}

/// For a camera ray whose vertex has been found.
#[inline(always)]
pub fn geometric<L>(globals: &Globals<L>, paths: &Paths, vertices: &Vertices, ray: usize) -> Geometric {
    let (hit, lens) = (paths.hit(ray), &globals.params.lens);
    if hit.object == object::MISS {
        return Geometric::default();
    }
    let position = Vector::<Scalar>::of(vertices.position.get(ray));
    let span = position - Vector::of(paths.rays.origin.get(ray));
    let distance = span.dot(span).sqrt().lane(0) + paths.passed.get(ray);
    let depth = (position - Vector::of(lens.position)).dot(Vector::of(lens.forward)).lane(0);
    Geometric {
        depth: if lens.distortion.model == model::EQUIRECTANGULAR { distance } else { depth },
        distance,
        mask: 1.0,
        position: (position + Vector::of(globals.data.origin)).lane(0),
        id: shapes::number(globals.data, hit.object, hit.primitive) as f32,
    }
}
