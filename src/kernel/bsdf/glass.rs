//! Light through microfacets. A solid reflects and refracts (Walter et al. 2007). A thin sheet only transmits,
//! in the mirror image of a reflection; the gloss above it does the reflecting.

use super::facets::Facets;
use super::{Bounce, Scattering};
use crate::kernel::fresnel;
use crate::kernel::warp::Basis;
use crate::simd::{Float, Lanes, Mask, Vector};

#[derive(Clone, Copy)]
pub struct Glass<L: Lanes> {
    pub basis: Basis<L>,
    pub facets: Facets<L>,
    pub solid: Mask<L>,
    /// The index of refraction beyond the surface, over that on the view's side.
    pub ratio: Float<L>,
    /// Scales what a solid reflects, unless that is all of the light.
    pub specular: Float<L>,
    /// The weights of reflected and of transmitted light.
    pub reflected: Vector<L>,
    pub transmitted: Vector<L>,
}

impl<L: Lanes> Glass<L> {
    /// The share of light at `cosine` to a facet that it reflects, and the cosine of the rest beyond it.
    #[inline(always)]
    fn split(&self, cosine: Float<L>) -> (Float<L>, Float<L>) {
        let ratio = self.ratio;
        let beyond = ((cosine * cosine).complement() / (ratio * ratio)).complement().max(0.0).sqrt();
        let scale = beyond.gt(0.0).select(self.specular, 1.0);
        ((fresnel::reflectance(ratio, cosine, beyond) * scale).only(self.solid), beyond)
    }

    #[inline(always)]
    pub fn evaluate(&self, direction: Vector<L>) -> Scattering<L> {
        let (local, view) = (self.basis.local(direction), self.facets.view);
        let crosses = local.z.lt(0.0);
        let refracts = crosses & self.solid;
        let bent = (local * self.ratio).where_else(refracts, Vector { z: local.z.abs(), ..local });
        let sum = bent + view;
        let squared = sum.dot(sum).max(1e-30);
        let normal = sum * squared.recip_sqrt().flip_by(sum.z);
        let (cosine, onwards) = (view.dot(normal), bent.dot(normal));
        let counts = cosine.gt(0.0) & (onwards.lt(0.0) | !refracts) & !self.facets.sharp;

        let reflected = self.split(cosine).0;
        let jacobian = onwards.abs() * refracts.select(self.ratio, 1.0) / squared;
        let density = self.facets.density(normal)
            * cosine
            * jacobian
            * crosses.select(reflected.complement(), reflected);
        let value =
            self.transmitted.where_else(crosses, self.reflected) * (density * self.facets.unshadowed(local));
        Scattering { value: value.only(counts), density: density.only(counts) }
    }

    /// `choice` decides between reflection and transmission.
    #[inline(always)]
    pub fn sample(&self, numbers: [Float<L>; 2], choice: Float<L>) -> Bounce<L> {
        let (normal, view) = (self.facets.sample(numbers), self.facets.view);
        let (cosine, mirrored, inverse) = (view.dot(normal), self.facets.reflect(normal), self.ratio.recip());
        let (reflected, beyond) = self.split(cosine);
        let refracted = normal.scale_add(cosine * inverse - beyond, view * -inverse);
        let crosses = choice.ge(reflected);
        let through = refracted.where_else(self.solid, Vector { z: -mirrored.z, ..mirrored });
        let local = through.where_else(crosses, mirrored);
        Bounce {
            direction: self.basis.world(local),
            weight: self.transmitted.where_else(crosses, self.reflected),
            valid: crosses.select(-local.z, local.z).gt(0.0),
            sharp: self.facets.sharp,
            crosses,
        }
    }
}
