//! Interference in a thin film, summed over the spectrum in Fourier space (Belcour and Barla 2017), as
//! KHR_materials_iridescence has it.

use core::f32::consts::TAU;

use crate::fresnel::{cos_transmitted, schlick};
use crate::simd::{Float, Lanes, Vector};

/// The Gaussians that fit the colour matching functions, over wavenumber: the part of X, Y and Z in each, its mean in
/// turns for each nanometre, and its variance likewise.
const GAUSSIANS: [([f32; 3], f32, f32); 4] = [
    ([0.846_59, 0.0, 0.0], 1.6810e-3, 4.3278e-9),
    ([0.153_87, 0.0, 0.0], 2.2399e-3, 4.5282e-9),
    ([0.0, 1.000_22, 0.0], 1.7953e-3, 9.3046e-9),
    ([0.0, 0.0, 1.001_12], 2.2084e-3, 6.6121e-9),
];
const XYZ_TO_RGB: [[f32; 3]; 3] = [
    [3.240_454, -1.537_138, -0.498_531],
    [-0.969_266, 1.876_011, 0.041_556],
    [0.055_643, -0.204_026, 1.057_225],
];

/// A film as one view sees it.
pub struct Film<L: Lanes> {
    ior: Float<L>,
    cos_t: Float<L>,
    /// Of its top.
    reflectance: Float<L>,
    /// What the eye makes of the light that has crossed it and come back once, and twice.
    fringes: [Vector<L>; 2],
}

#[inline(always)]
fn reflectance<L: Lanes>(ratio: Float<L>, cosine: Float<L>) -> Float<L> {
    let ([of_f0, of_f90], amplitude) = (schlick(cosine), (ratio - 1.0) / (ratio + 1.0));
    (amplitude * amplitude).mul_add(of_f0, of_f90)
}

impl<L: Lanes> Film<L> {
    /// The thickness is in nanometres, and the index at least 1.
    #[inline(always)]
    pub fn new(ior: Float<L>, thickness: Float<L>, cos_o: Float<L>) -> Self {
        let (lanes, cos_t) = (ior.lanes(), cos_transmitted(ior, cos_o));
        let mut fringes = [Vector::grey(ior.like(0.0)); 2];
        for (fringe, crossings) in fringes.iter_mut().zip([2.0, 4.0]) {
            let difference = ior * thickness * cos_t * crossings;
            for (parts, mean, variance) in GAUSSIANS {
                let turns = difference * mean;
                let fading = (difference * difference * (TAU * TAU * variance)).decay();
                let wave = (turns - (turns + 0.5).floor()).cos_sin()[0] * fading;
                *fringe = Vector::splat(lanes, parts).scale_add(wave, *fringe);
            }
            *fringe = fringe.by_rows(&Vector::splat_rows(lanes, XYZ_TO_RGB));
        }
        Self { ior, cos_t, reflectance: reflectance(ior, cos_o), fringes }
    }

    /// Over a base that would reflect `f0` at normal incidence.
    #[inline(always)]
    pub fn over(&self, f0: Vector<L>) -> Vector<L> {
        let [once, twice] = self.fringes;
        Vector::new(
            self.channel(f0.x, [once.x, twice.x]),
            self.channel(f0.y, [once.y, twice.y]),
            self.channel(f0.z, [once.z, twice.z]),
        )
    }

    /// Equation 10.
    #[inline(always)]
    fn channel(&self, f0: Float<L>, [once, twice]: [Float<L>; 2]) -> Float<L> {
        let root = f0.min(0.9999).sqrt();
        let ratio = (root + 1.0) / (root.complement() * self.ior);
        let (top, bottom) = (self.reflectance, reflectance(ratio, self.cos_t));
        let both = (top * bottom).max(1e-5).min(0.9999);
        let returned = top.complement() * top.complement() * bottom / both.complement();
        // A reflection from a denser medium turns the phase over.
        let fading = both.sqrt().flip_by(ratio.complement());
        let waves = twice.mul_add(fading, once) * fading * (returned - top.complement());
        waves.mul_add(2.0, top + returned).saturate()
    }
}
