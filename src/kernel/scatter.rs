//! The mirror and refracted rays of Phong surfaces.

use super::fresnel;
use super::ray::{Ray, Rays};
use super::surface::{Patch, Surfaces};
use crate::simd::{Float, Lanes, Vector};
use crate::world::layout::{Material, lobe};

/// A new ray, and the share of its colour that the surface passes on.
pub struct Scattered<L: Lanes> {
    pub ray: Ray<L>,
    pub share: Vector<L>,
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
        materials: &[Material],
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
        let Boundary { ratio, cos_in, cos_out, reflectance } = self.boundary(at);
        let direction = surfaces
            .normal
            .load(lanes, at)
            .scale_add(ratio * cos_in - cos_out, rays.direction.load(lanes, at) * ratio);
        let origin = surfaces.position.load(lanes, at) - surfaces.escape(lanes, patch, at);
        Scattered {
            ray: Ray { origin, direction: direction.normalize() },
            share: self.transmit * reflectance.complement(),
        }
    }

    #[inline(always)]
    fn boundary(&self, at: usize) -> Boundary<L> {
        let (lanes, Self { rays, surfaces, ior, .. }) = (self.ior.lanes(), self);
        let ratio = surfaces.side.load(lanes, at).is_negative().select(ior.recip(), *ior);
        Boundary::new(ratio, -surfaces.normal.load(lanes, at).dot(rays.direction.load(lanes, at)))
    }
}

/// A ray meeting glass, from outside if it hit the front of the shape.
struct Boundary<L: Lanes> {
    /// The index of refraction on the ray's side, over that on the other.
    ratio: Float<L>,
    /// Negative where a shading normal faces away from the ray.
    cos_in: Float<L>,
    cos_out: Float<L>,
    reflectance: Float<L>,
}

impl<L: Lanes> Boundary<L> {
    #[inline(always)]
    fn new(ratio: Float<L>, cos_in: Float<L>) -> Self {
        // In this order it is exact for a ratio of 1, which makes a plain see-through surface.
        let cos_out_squared = (ratio * cos_in).mul_add(ratio * cos_in, (-ratio).mul_add(ratio, 1.0));
        let cos_out = cos_out_squared.max(0.0).sqrt();
        Self { ratio, cos_in, cos_out, reflectance: fresnel::reflectance(ratio, cos_in.abs(), cos_out) }
    }
}
