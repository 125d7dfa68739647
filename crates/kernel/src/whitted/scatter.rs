//! The mirror and refracted rays of Phong surfaces.

use super::{Patch, Surfaces};
use crate::array::Array;
use crate::fresnel;
use crate::layout::{Phong, lobe};
use crate::ray::{Ray, Rays};
use crate::simd::{Float, Lanes, Vector};

/// A ray that can change its pixel by no more than this is not traced. It bounds the tree of rays in glass,
/// which otherwise doubles with every bounce.
const LEAST_WEIGHT: f32 = 1.0 / (1 << 14) as f32;

/// A new ray, and the share of its colour that the surface passes on.
pub struct Scattered<L: Lanes> {
    pub ray: Ray<L>,
    pub share: Vector<L>,
}

impl<L: Lanes> Scattered<L> {
    /// The share of its colour that reaches the pixel, given its parent's; or zero if that is too little to trace it.
    #[inline(always)]
    pub fn weight(&self, parent: Float<L>) -> Float<L> {
        let weight = parent * self.share.max_component();
        weight.only(weight.gt(LEAST_WEIGHT))
    }
}

/// A patch of the `surfaces` that `rays` hit, with what its materials pass on.
pub struct Scatterer<'a, L: Lanes> {
    rays: &'a Rays,
    surfaces: &'a Surfaces,
    patch: Patch,
    reflect: Vector<L>,
    transmit: Vector<L>,
    ior: Float<L>,
}

impl<'a, L: Lanes> Scatterer<'a, L> {
    #[inline(always)]
    pub fn new(
        lanes: L,
        materials: Array<Phong>,
        rays: &'a Rays,
        surfaces: &'a Surfaces,
        patch: Patch,
    ) -> Self {
        let values: [_; 7] = surfaces.fetch(lanes, materials, &patch, |m| {
            let ([a, b, c], [d, e, f]) = (m.reflect, m.transmit);
            [a, b, c, d, e, f, m.ior]
        });
        Self {
            rays,
            surfaces,
            patch,
            reflect: Vector::at(&values, 0),
            transmit: Vector::at(&values, 3),
            ior: values[6],
        }
    }

    #[inline(always)]
    pub fn mirror(&self, at: usize) -> Scattered<L> {
        let (lanes, Self { rays, surfaces, patch, .. }) = (self.ior.lanes(), self);
        let mut share = self.reflect;
        if patch.lobes & lobe::GLASS != 0 {
            share = share * self.transmit.max_component().gt(0.0).select(self.boundary(at).reflectance, 1.0);
        }
        let origin = surfaces.position.load(lanes, at) + surfaces.escape(lanes, patch, at);
        Scattered {
            ray: Ray { origin, direction: surfaces.mirror(lanes, rays, patch, at).renormalize() },
            share,
        }
    }

    #[inline(always)]
    pub fn refracted(&self, at: usize) -> Scattered<L> {
        let (lanes, Self { rays, surfaces, patch, .. }) = (self.ior.lanes(), self);
        let Boundary { eta, cos_i, cos_t, reflectance } = self.boundary(at);
        let direction = surfaces
            .normal
            .load(lanes, at)
            .scale_add(eta * cos_i - cos_t, rays.direction.load(lanes, at) * eta);
        let origin = surfaces.position.load(lanes, at) - surfaces.escape(lanes, patch, at);
        Scattered {
            ray: Ray { origin, direction: direction.normalize() },
            share: self.transmit * reflectance.complement(),
        }
    }

    #[inline(always)]
    fn boundary(&self, at: usize) -> Boundary<L> {
        let (lanes, Self { rays, surfaces, ior, .. }) = (self.ior.lanes(), self);
        let eta = surfaces.side.load(lanes, at).is_negative().select(ior.recip(), *ior);
        Boundary::new(eta, -surfaces.normal.load(lanes, at).dot(rays.direction.load(lanes, at)))
    }
}

/// A ray meeting glass, from outside if it hit the front of the shape.
struct Boundary<L: Lanes> {
    /// The index of refraction on the ray's side, over that on the other.
    eta: Float<L>,
    /// Negative where a shading normal faces away from the ray.
    cos_i: Float<L>,
    cos_t: Float<L>,
    reflectance: Float<L>,
}

impl<L: Lanes> Boundary<L> {
    #[inline(always)]
    fn new(eta: Float<L>, cos_i: Float<L>) -> Self {
        // In this order it is exact for an eta of 1, which makes a plain see-through surface.
        let cos_t_squared = (eta * cos_i).mul_add(eta * cos_i, (-eta).mul_add(eta, 1.0));
        let cos_t = cos_t_squared.max(0.0).sqrt();
        Self { eta, cos_i, cos_t, reflectance: fresnel::dielectric(eta, cos_i.abs(), cos_t) }
    }
}
