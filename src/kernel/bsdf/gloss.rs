//! Reflection from microfacets, with Schlick's (1994) Fresnel term: metals, the shine of non-metals, and coats.

use super::facets::Facets;
use super::{Bounce, Scattering};
use crate::kernel::warp::Basis;
use crate::simd::{Float, Lanes, Mask, Vector};

#[derive(Clone, Copy)]
pub struct Gloss<L: Lanes> {
    pub basis: Basis<L>,
    pub facets: Facets<L>,
    /// The reflectance at normal and at grazing incidence, with every weight of the lobe in it.
    pub facing: Vector<L>,
    pub grazing: Vector<L>,
}

/// The share of the grazing reflectance in Schlick's term.
#[inline(always)]
pub fn schlick<L: Lanes>(cosine: Float<L>) -> Float<L> {
    let slant = cosine.complement().max(1e-6);
    (slant * slant) * (slant * slant) * slant
}

impl<L: Lanes> Gloss<L> {
    /// Given the parts of the albedo that go with each reflectance.
    #[inline(always)]
    pub fn reflectance(&self, [facing, grazing]: [Float<L>; 2]) -> Vector<L> {
        self.facing.scale_add(facing, self.grazing * grazing)
    }

    #[inline(always)]
    pub fn evaluate(&self, direction: Vector<L>) -> Scattering<L> {
        let (local, view) = (self.basis.local(direction), self.facets.view);
        let (normal, counts) = ((local + view).normalize(), local.z.gt(0.0) & !self.facets.sharp);
        let (density, slant) = (self.facets.density(normal) * 0.25, schlick(view.dot(normal)));
        let value = self.reflectance([slant.complement(), slant]) * (density * self.facets.unshadowed(local));
        Scattering { value: value.only(counts), density: density.only(counts) }
    }

    #[inline(always)]
    pub fn sample(&self, numbers: [Float<L>; 2]) -> Bounce<L> {
        let (local, slant) = (self.facets.reflect(self.facets.sample(numbers)), schlick(self.facets.view.z));
        Bounce {
            direction: self.basis.world(local),
            weight: self.reflectance([slant.complement(), slant]),
            valid: local.z.gt(0.0),
            sharp: self.facets.sharp,
            crosses: Mask::splat(local.lanes(), false),
        }
    }
}
