//! The GGX distribution (Walter et al. 2007), with height-correlated masking (Heitz 2014).

use std::f32::consts::PI;

use crate::kernel::warp;
use crate::simd::{Float, Lanes, Mask, Vector};
use crate::world::layout::SHARPEST;

/// Microfacets around +Z, seen from one direction above them.
#[derive(Clone, Copy)]
pub struct Facets<L: Lanes> {
    pub view: Vector<L>,
    /// The lanes that are perfect mirrors. Only `sample` means anything there.
    pub sharp: Mask<L>,
    /// Along x and y, then 1.
    widths: Vector<L>,
    narrowness: Vector<L>,
    /// The length of the view, scaled by the widths.
    stretch: Float<L>,
}

impl<L: Lanes> Facets<L> {
    /// `along` is at least `across`.
    #[inline(always)]
    pub fn new(view: Vector<L>, along: Float<L>, across: Float<L>) -> Self {
        let widths = Vector::new(along.max(SHARPEST), across.max(SHARPEST), along.like(1.0));
        let (narrowness, stretched) =
            (Vector::new(widths.x.recip(), widths.y.recip(), widths.z), view * widths);
        Self { view, sharp: along.lt(SHARPEST), widths, narrowness, stretch: stretched.dot(stretched).sqrt() }
    }

    /// A normal, with the chance that the view sees it (Dupuy and Benyoub 2023).
    #[inline(always)]
    pub fn sample(&self, numbers: [Float<L>; 2]) -> Vector<L> {
        let stretched = self.view * self.widths * self.stretch.recip();
        let normal = (warp::cone(stretched.z + 1.0, numbers) + stretched) * self.widths;
        let normal = Vector { z: normal.z.max(1e-10), ..normal }.normalize();
        Vector::splat(normal.lanes(), [0.0, 0.0, 1.0]).where_else(self.sharp, normal)
    }

    /// The density with which `sample` draws the unit vector `normal`, over its cosine to the view.
    #[inline(always)]
    pub fn density(&self, normal: Vector<L>) -> Float<L> {
        let slopes = normal * self.narrowness;
        let spread = slopes.dot(slopes);
        self.narrowness.x * self.narrowness.y * (2.0 / PI) / (spread * spread * (self.view.z + self.stretch))
    }

    /// The chance that a facet which the view sees is also seen from `direction`, on either side.
    #[inline(always)]
    pub fn unshadowed(&self, direction: Vector<L>) -> Float<L> {
        let (height, stretched) = (direction.z.abs(), direction * self.widths);
        let both = height.mul_add(self.stretch, self.view.z * stretched.dot(stretched).sqrt());
        height * (self.view.z + self.stretch) / both
    }

    #[inline(always)]
    pub fn reflect(&self, normal: Vector<L>) -> Vector<L> {
        normal.scale_add(self.view.dot(normal) * 2.0, -self.view)
    }
}
